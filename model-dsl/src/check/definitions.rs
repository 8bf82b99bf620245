//! What each declared name stands for: parameters, ports, inputs and outputs.

use flatmech_layout::{Datum, Text, Variable};

use super::Checker;
use super::checked::Exposed;
use super::members::COMPONENTS;
use super::offsets::declared_as;
use super::value::{Function, Loose, Value};
use crate::dimension::Dimension;
use crate::graph::Reads;
use crate::ids::BindingId;
use crate::model::Leaf;
use crate::resolve::{Checked, MODEL, Origin, PortKind, Reported, SENSOR, Scoped};
use crate::source::Span;
use crate::syntax::ast::{Declared, Definition, Expr, Field};
use crate::term::Term;

impl<'a> Checker<'a> {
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
            Origin::Argument => return Err(Reported),
        };
        let (span, in_model) = (self.binding(binding).span, self.resolver.names.home(self.resolver.scope) == MODEL);
        match definition {
            Definition::Invalid | Definition::Part(_) => {
                self.drafts.joint_lost = true;
                Err(Reported)
            }
            Definition::Param(declared, Some(default)) if in_model => {
                self.model_param(binding, declared.as_ref(), default)
            }
            Definition::Param(..) if in_model => Err(self.error(span, "a model's own parameter needs a default value")),
            Definition::Param(declared, default) => {
                self.part_field(binding, declared.as_ref(), default.as_ref(), given)
            }
            Definition::Input(default, fields) if in_model => self.input(binding, default, fields),
            Definition::Input(..) => {
                Err(self.error(span, "a component cannot have an `input`; make it a `param`, and pass the input to it"))
            }
            Definition::Let(value) => self.evaluate_as_written(value),
            Definition::Output(value) => {
                let value = self.evaluate(value)?;
                let (terms, dimension) = match &value {
                    Value::Truth(holds) => (std::slice::from_ref(holds), None),
                    other => {
                        other.numbers().ok_or_else(|| self.mismatch(span, "a number or a vector to report", other))?
                    }
                };
                let outputs =
                    self.expose(binding, &vec![0.0; terms.len()], dimension.unwrap_or_default(), |_, i| terms[i]);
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

    pub(super) fn default_value(&mut self, value: &Value<'a>, span: Span) -> Checked<(Vec<f64>, Dimension)> {
        let (terms, dimension) = value.numbers().ok_or_else(|| self.mismatch(span, "a number or a vector", value))?;
        let message = match terms.iter().map(|term| term.literal()).collect() {
            Some(values) => return Ok((values, dimension.unwrap_or_default())),
            None if terms.iter().all(|term| term.reads().only(Reads::PARAM)) => {
                "a default may not depend on a parameter, as it would go stale when that is set; use `let`"
            }
            None => "a default must be known at build time; use `let`",
        };
        Err(self.error(span, message))
    }

    fn input(&mut self, binding: BindingId, default: &'a Expr, fields: &'a [Field]) -> Checked<Value<'a>> {
        let value = self.evaluate(default)?;
        let (defaults, dimension) = self.default_value(&value, default.span)?;
        if let Ok(Some(range)) = self.input_range(binding, fields, &defaults, dimension) {
            self.interface.input_ranges.insert(binding, range);
        }
        let first = self.interface.inputs.len();
        let inputs = self.expose(binding, &defaults, dimension, |this, i| this.symbols.leaf(Leaf::Input(first + i)));
        Ok(extend(&mut self.interface.inputs, inputs, dimension))
    }

    fn input_range(
        &mut self,
        binding: BindingId,
        fields: &'a [Field],
        defaults: &[f64],
        dimension: Dimension,
    ) -> Checked<Option<[f64; 2]>> {
        if fields.is_empty() {
            return Ok(None);
        }
        let fields = self.resolver.fields("input", self.binding(binding).span, fields, &["min", "max"]);
        let [min, max] = ["min", "max"].map(|name| {
            let end = fields.get(name).ok_or_else(|| self.resolver.missing(&fields, name))?;
            self.literal(end, dimension, &format!("`{name}`"))
        });
        let (min, max) = (min?, max?);
        if !(min < max && (max - min).is_finite()) {
            return Err(self.error(fields.span_of("max"), "`max` must be above `min`, and both must be finite"));
        }
        if !defaults.iter().all(|default| (min..=max).contains(default)) {
            return Err(self.error(fields.span, "an input's default must lie between its `min` and its `max`"));
        }
        Ok(Some([min, max]))
    }

    fn declared(&mut self, declared: &'a Declared) -> Checked<Dimension> {
        match declared {
            Declared::Unit(unit) | Declared::Difference(unit) => Ok(unit.dimension),
            Declared::Like(expr) => Ok(self.numbers(expr)?.1.unwrap_or_default().as_implied()),
        }
    }

    fn model_param(
        &mut self,
        binding: BindingId,
        declared: Option<&'a Declared>,
        default: &'a Expr,
    ) -> Checked<Value<'a>> {
        let (default, guessed) = default.without_guess();
        let value = self.evaluate_as_written(default)?;
        if let (Value::Function(Function::Table(table)), None, false) = (&value, declared, guessed) {
            return self.table_param(binding, table, default.span);
        }
        let (defaults, mut dimension) = self.default_value(&value, default.span)?;
        if let Some(declared) = declared {
            let found = defaults.iter().any(|value| *value != 0.0).then_some(dimension);
            let declared = self.declared(declared)?;
            self.fit(default, found, declared, "this parameter")?;
            dimension = declared_as(declared, found);
        }
        let first = self.interface.params.len();
        let mut params =
            self.expose(binding, &defaults, dimension, |this, i| this.symbols.leaf(Leaf::Param(first + i)));
        for Exposed { variable, .. } in params.iter_mut().filter(|_| guessed) {
            variable.guess_size =
                Some(if variable.default == 0.0 { dimension.usual_size() } else { variable.default.abs() });
        }
        Ok(extend(&mut self.interface.params, params, dimension).written_as(&value))
    }

    /// A component's `param`: what the part gives, held to the declared unit or to the default's.
    fn part_field(
        &mut self,
        binding: BindingId,
        declared: Option<&'a Declared>,
        default: Option<&'a Expr>,
        given: Option<Scoped<'a, Expr>>,
    ) -> Checked<Value<'a>> {
        let span = self.binding(binding).span;
        if self.resolver.names.scopes[self.resolver.scope].instance.is_none() {
            return Err(self.error(span, "a component's `param` cannot stand inside `for`"));
        }
        let fallback = default.map(|default| self.evaluate(default)).transpose()?;
        let wanted: Loose = match declared {
            Some(declared) => Some(self.declared(declared)?),
            None => fallback.as_ref().and_then(|value| value.numbers()?.1),
        };
        // A missing field was reported with the part.
        let source = given.or(default.map(|default| self.resolver.here(default))).ok_or(Reported)?;
        let what = format!("`{}`", self.resolver.names.text(span));
        self.within(source.scope, |this| {
            let value = this.evaluate_as_written(source.syntax)?;
            // Any list may stand for another, of whatever length.
            let kind = |value: &Value<'a>| value.items().is_none().then(|| std::mem::discriminant(value));
            match (value.numbers(), wanted, &fallback) {
                (_, _, Some(fallback)) if kind(fallback) != kind(&value) => Err(this.error(
                    source.syntax.span,
                    format!("{what} needs {}, found {}", fallback.describe(), value.describe()),
                )),
                (Some((terms, found)), Some(wanted), _) => {
                    this.fit(source.syntax, found, wanted, &what)?;
                    match (declared, terms) {
                        (Some(Declared::Difference(_)), &[term]) => this.difference(term, found, source.syntax, &what),
                        _ => Ok(Value::of_numbers(terms, Some(declared_as(wanted, found))).written_as(&value)),
                    }
                }
                (None, Some(wanted), _) => {
                    let span = source.syntax.span;
                    let items = value.items().ok_or_else(|| this.mismatch(span, &wanted.describe(), &value))?;
                    for item in items.iter() {
                        let (_, found) = item.numbers().ok_or_else(|| this.mismatch(span, &wanted.describe(), item))?;
                        this.fit(source.syntax, found, wanted, &what)?;
                    }
                    Ok(value)
                }
                _ => Ok(value),
            }
        })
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

    /// One entry for a number, or three for a vector.
    pub(super) fn expose(
        &mut self,
        binding: BindingId,
        defaults: &[f64],
        dimension: Dimension,
        mut term: impl FnMut(&mut Self, usize) -> Term<'a>,
    ) -> Vec<Exposed<'a>> {
        let (name, doc) = (field_name(&self.binding(binding).name), Text::copy(self.binding(binding).doc));
        // As a parameter, mass over time is far more often a damping. As a result, it is a flow.
        let is_result = matches!(
            self.binding(binding).origin,
            Origin::Definition(Definition::Output(_) | Definition::Sensor(..), _)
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
                variable: Variable { name, unit, doc: doc.clone(), default, guess_size: None, datum },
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

fn extend<'a>(list: &mut Vec<Exposed<'a>>, added: Vec<Exposed<'a>>, dimension: Dimension) -> Value<'a> {
    let terms: Vec<Term<'a>> = added.iter().map(|exposed| exposed.term).collect();
    list.extend(added);
    Value::of_numbers(&terms, Some(dimension))
}
