//! What each declared name stands for: each kind of definition, ports, and outputs.

use flatmech_layout::{Datum, Text, Variable};

use super::{events, params, sensors, states};
use crate::check::Checker;
use crate::check::checked::Exposed;
use crate::check::checker::COMPONENTS;
use crate::check::hydraulics::volumes;
use crate::check::mechanics::{axes, bodies, joints, solids};
use crate::check::value::Value;
use crate::dimension::Dimension;
use crate::expand::{Origin, SENSOR};
use crate::feedback::{Checked, Reported};
use crate::ids::BindingId;
use crate::resolve::PortKind;
use crate::source::Span;
use crate::syntax::ast::{Definition, Expr};
use crate::syntax::spelled;
use crate::term::Term;
use crate::units::Unit;

pub fn define<'a>(checker: &mut Checker<'_, 'a>, binding: BindingId) -> Checked<Value<'a>> {
    let (definition, given) = match checker.binding(binding).origin {
        Origin::Definition(definition, given) => (definition, given),
        Origin::Port(kind, argument) => {
            return checker.within(argument.scope, |checker| port(checker, kind, argument.syntax));
        }
        Origin::Counter(round) => return Ok(Value::of(Term::Literal(round as f64), Dimension::NONE)),
        Origin::Item(list, index) => {
            return Ok(checker.within(list.scope, |checker| checker.list(list.syntax))?[index].clone());
        }
    };
    let (span, in_model) = (checker.binding(binding).span, checker.names.is_in_model(checker.scope));
    match definition {
        Definition::Invalid | Definition::Part(_) => {
            checker.drafts.joint_lost = true;
            Err(Reported)
        }
        Definition::Param(_, None, _) if in_model => {
            Err(checker.error(span, "a model's own parameter needs a default value"))
        }
        Definition::Param(declared, default, fields) => {
            let value = match default.as_ref().filter(|_| in_model) {
                Some(default) => params::model_param(checker, binding, declared.as_ref(), default, given),
                None => params::part_field(checker, binding, declared.as_ref(), default.as_ref(), given),
            };
            params::choose_among(checker, binding, value?, fields, given.map_or(span, |given| given.syntax.span))
        }
        Definition::Input(default, fields) if in_model => params::input(checker, binding, default, fields, given),
        Definition::Input(..) => {
            Err(checker.error(span, "a component cannot have an `input`; make it a `param`, and pass the input to it"))
        }
        Definition::Let(value) => checker.evaluate_as_written(value),
        Definition::Output(expr, shown) => {
            let value = checker.evaluate(expr)?;
            let (terms, dimension, unit) = reportable(checker, (&value, span), expr, *shown)?;
            let mut outputs = expose(checker, binding, &vec![0.0; terms.len()], dimension, |_, i| terms[i]);
            outputs.iter_mut().for_each(|output| output.variable.shown_unit = unit.clone());
            checker.interface.outputs.extend(outputs);
            Ok(value)
        }
        Definition::State(start) => states::state(checker, binding, start),
        Definition::Discrete(start) => events::discrete(checker, binding, start),
        Definition::Sequence(steps) => events::sequence(checker, binding, steps),
        Definition::Sample(value, fields) => states::sample(checker, binding, value, fields),
        Definition::Sensor(value, fields) => sensors::sensor(checker, binding, value, fields),
        Definition::Body(construct) => bodies::body(checker, binding, construct),
        Definition::Solid(construct) => solids::define_solid(checker, binding, construct),
        Definition::Joint(construct) | Definition::Cut(construct) => {
            let joint = joints::joint(checker, binding, construct, matches!(definition, Definition::Cut(_)));
            checker.drafts.joint_lost |= joint.is_err();
            joint
        }
        Definition::Axis(value) => {
            let known = checker.drafts.axes.next_id();
            let axis = axes::axis(checker, value)?;
            if axis >= known && std::mem::take(&mut checker.drafts.axes[axis].anonymous) {
                checker.drafts.axes[axis].name = checker.binding(binding).name.clone();
            }
            Ok(Value::Axis(axis))
        }
        Definition::Source(pressure) => Ok(volumes::source(checker, binding, pressure)),
        Definition::Volume(fields) => Ok(volumes::volume(checker, binding, fields)),
    }
}

/// The numbers that an `output` of a model or a study reports, their dimension, and the unit in which they are shown.
pub fn reportable<'a>(
    checker: &mut Checker<'_, 'a>,
    (value, span): (&Value<'a>, Span),
    expr: &Expr,
    shown: Option<(Unit, Span)>,
) -> Checked<(Vec<Term<'a>>, Dimension, Option<Text>)> {
    let (terms, dimension) = match value {
        Value::Truth(holds) => (std::slice::from_ref(holds), None),
        other => other.numbers().ok_or_else(|| checker.mismatch(span, "a number or a vector to report", other))?,
    };
    if let Some((unit, _)) = shown {
        checker.fit(expr, dimension, unit.dimension, "this output's unit")?;
    }
    let unit = shown.map(|(_, unit)| Text::copy(&spelled(checker.names.text(unit)).replace(['[', ']', ' '], "")));
    Ok((terms.to_vec(), dimension.unwrap_or_default(), unit))
}

fn port<'a>(checker: &mut Checker<'_, 'a>, kind: Option<PortKind>, argument: &'a Expr) -> Checked<Value<'a>> {
    match kind.ok_or(Reported)? {
        PortKind::Volume => volumes::named(checker, argument).map(Value::Volume),
        PortKind::Axis => axes::axis(checker, argument).map(Value::Axis),
        PortKind::Solid => solids::solid(checker, argument).map(Value::Solid),
        PortKind::Solids => Ok(Value::List(solids::solids(checker, argument)?.into_iter().map(Value::Solid).collect())),
        PortKind::Frame => bodies::frame(checker, argument).map(Value::Frame),
    }
}

/// A part's field that has been made a parameter keeps its path, by which it was asked for.
pub fn variable_name(checker: &Checker<'_, '_>, binding: BindingId) -> String {
    let name = &checker.binding(binding).name;
    if checker.names.is_exposed(binding) { name.clone() } else { field_name(name) }
}

/// One entry for a number, or three for a vector.
pub fn expose<'a>(
    checker: &mut Checker<'_, 'a>,
    binding: BindingId,
    defaults: &[f64],
    dimension: Dimension,
    mut term: impl FnMut(&mut Checker<'_, 'a>, usize) -> Term<'a>,
) -> Vec<Exposed<'a>> {
    let (name, doc) = (variable_name(checker, binding), Text::copy(checker.binding(binding).doc));
    // As a parameter, mass over time is far more often a damping. As a result, it is a flow.
    let is_result = matches!(
        checker.binding(binding).origin,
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
            term: term(checker, i),
        }
    });
    entries.collect()
}

/// The name of a generated field: `arm.pin[2]` becomes `arm_pin_2`.
pub fn field_name(path: &str) -> String {
    path.replace(SENSOR, "").replace(['.', '['], "_").replace(']', "")
}
