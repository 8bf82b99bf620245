//! What each declared name stands for: each kind of definition, ports, and outputs.

use flatmech_layout::{Datum, Text, Variable};

use super::Checker;
use super::checked::Exposed;
use super::members::COMPONENTS;
use super::value::Value;
use crate::dimension::Dimension;
use crate::ids::BindingId;
use crate::model::Leaf;
use crate::expand::{Origin, SENSOR};
use crate::feedback::{Checked, Reported};
use crate::resolve::{PortKind};
use crate::syntax::ast::{Definition, Expr};
use crate::syntax::spelled;
use crate::term::Term;

impl<'a> Checker<'_, 'a> {
    pub(super) fn define(&mut self, binding: BindingId) -> Checked<Value<'a>> {
        let (definition, given) = match self.binding(binding).origin {
            Origin::Definition(definition, given) => (definition, given),
            Origin::Port(kind, argument) => {
                return self.within(argument.scope, |this| this.port(kind, argument.syntax));
            }
            Origin::Counter(round) => return Ok(Value::of(Term::Literal(round as f64), Dimension::NONE)),
            Origin::Item(list, index) => {
                return Ok(self.within(list.scope, |this| this.list(list.syntax))?[index].clone());
            }
        };
        let (span, in_model) = (self.binding(binding).span, self.names.is_in_model(self.scope));
        match definition {
            Definition::Invalid | Definition::Part(_) => {
                self.drafts.joint_lost = true;
                Err(Reported)
            }
            Definition::Param(_, None, _) if in_model => {
                Err(self.error(span, "a model's own parameter needs a default value"))
            }
            Definition::Param(declared, default, fields) => {
                let value = match default.as_ref().filter(|_| in_model) {
                    Some(default) => self.model_param(binding, declared.as_ref(), default, given),
                    None => self.part_field(binding, declared.as_ref(), default.as_ref(), given),
                };
                self.choose_among(binding, value?, fields, given.map_or(span, |given| given.syntax.span))
            }
            Definition::Input(default, fields) if in_model => self.input(binding, default, fields, given),
            Definition::Input(..) => {
                Err(self.error(span, "a component cannot have an `input`; make it a `param`, and pass the input to it"))
            }
            Definition::Let(value) => self.evaluate_as_written(value),
            Definition::Output(expr, shown) => {
                let value = self.evaluate(expr)?;
                let (terms, dimension) = match &value {
                    Value::Truth(holds) => (std::slice::from_ref(holds), None),
                    other => {
                        other.numbers().ok_or_else(|| self.mismatch(span, "a number or a vector to report", other))?
                    }
                };
                if let Some((unit, _)) = shown {
                    self.fit(expr, dimension, unit.dimension, "this output's unit")?;
                }
                let mut outputs =
                    self.expose(binding, &vec![0.0; terms.len()], dimension.unwrap_or_default(), |_, i| terms[i]);
                let unit = shown.map(|(_, unit)| spelled(self.names.text(unit)).replace(['[', ']', ' '], ""));
                outputs.iter_mut().for_each(|output| output.variable.shown_unit = unit.as_deref().map(Text::copy));
                self.interface.outputs.extend(outputs);
                Ok(value)
            }
            Definition::State(start) => self.state(binding, start),
            Definition::Discrete(start) => self.discrete(binding, start),
            Definition::Sequence(steps) => self.sequence(binding, steps),
            Definition::Sample(value, fields) => self.sample(binding, value, fields),
            Definition::Sensor(value, fields) => self.sensor(binding, value, fields),
            Definition::Body(construct) => self.body(binding, construct),
            Definition::Solid(construct) => self.define_solid(binding, construct),
            Definition::Joint(construct) | Definition::Cut(construct) => {
                let joint = self.joint(binding, construct, matches!(definition, Definition::Cut(_)));
                self.drafts.joint_lost |= joint.is_err();
                joint
            }
            Definition::Axis(value) => {
                let known = self.drafts.axes.next_id();
                let axis = self.axis(value)?;
                if axis >= known && std::mem::take(&mut self.drafts.axes[axis].anonymous) {
                    self.drafts.axes[axis].name = self.binding(binding).name.clone();
                }
                Ok(Value::Axis(axis))
            }
            Definition::Source(pressure) => Ok(self.source(binding, pressure)),
            Definition::Volume(fields) => Ok(self.volume(binding, fields)),
        }
    }

    fn port(&mut self, kind: Option<PortKind>, argument: &'a Expr) -> Checked<Value<'a>> {
        match kind.ok_or(Reported)? {
            PortKind::Volume => self.volume_named(argument).map(Value::Volume),
            PortKind::Axis => self.axis(argument).map(Value::Axis),
            PortKind::Solid => self.solid(argument).map(Value::Solid),
            PortKind::Solids => Ok(Value::List(self.solids(argument)?.into_iter().map(Value::Solid).collect())),
            PortKind::Frame => self.frame(argument).map(Value::Frame),
        }
    }

    /// Puts the parameters and the inputs in the order of the text, whatever order they were first read in.
    pub(super) fn sort_variables(&mut self) {
        let [params, inputs] = [&mut self.interface.params, &mut self.interface.inputs].map(|list| {
            let mut order: Vec<usize> = (0..list.len()).collect();
            order.sort_by_key(|&old| list[old].binding);
            let mut places = vec![0; list.len()];
            order.into_iter().enumerate().for_each(|(new, old)| places[old] = new);
            list.sort_by_key(|exposed| exposed.binding);
            places
        });
        self.symbols.rename(|leaf| match leaf {
            Leaf::Param(index) => Leaf::Param(params[index]),
            Leaf::Input(index) => Leaf::Input(inputs[index]),
            other => other,
        });
        self.interface.estimated.iter_mut().for_each(|estimated| estimated.param = params[estimated.param]);
    }

    /// A part's field that has been made a parameter keeps its path, by which it was asked for.
    pub(super) fn variable_name(&self, binding: BindingId) -> String {
        let name = &self.binding(binding).name;
        if self.names.is_exposed(binding) { name.clone() } else { field_name(name) }
    }

    /// One entry for a number, or three for a vector.
    pub(super) fn expose(
        &mut self,
        binding: BindingId,
        defaults: &[f64],
        dimension: Dimension,
        mut term: impl FnMut(&mut Self, usize) -> Term<'a>,
    ) -> Vec<Exposed<'a>> {
        let (name, doc) = (self.variable_name(binding), Text::copy(self.binding(binding).doc));
        // As a parameter, mass over time is far more often a damping. As a result, it is a flow.
        let is_result = matches!(
            self.binding(binding).origin,
            Origin::Definition(Definition::Output(..) | Definition::Sensor(..), _)
        );
        let is_flow = is_result && dimension == Dimension::MASS.per(Dimension::TIME);
        let unit = Text::copy(&if is_flow { "kg/s".to_owned() } else { dimension.to_string() });
        let datum = match dimension {
            _ if dimension == Dimension::TEMPERATURE && dimension.has_offset() => Datum::Temperature,
            _ if dimension.is_angle() => Datum::Angle,
            _ => Datum::Unknown,
        };
        let entries = defaults.iter().enumerate().map(|(i, &default)| {
            let name = if defaults.len() == 1 { name.clone() } else { format!("{name}.{}", COMPONENTS[i]) };
            let (name, unit) = (Text::copy(&name), unit.clone());
            Exposed {
                binding,
                variable: Variable { name, unit, doc: doc.clone(), default, guess_size: None, datum, shown_unit: None },
                term: term(self, i),
            }
        });
        entries.collect()
    }
}

/// The name of a generated field: `arm.pin[2]` becomes `arm_pin_2`.
pub fn field_name(path: &str) -> String {
    path.replace(SENSOR, "").replace(['.', '['], "_").replace(']', "")
}
