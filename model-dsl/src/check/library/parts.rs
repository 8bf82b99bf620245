//! What the check reads of the library's parts, by the names in them.

use crate::check::Checker;
use crate::check::value::Value;
use crate::dimension::Dimension;
use crate::feedback::{Checked, Reported};
use crate::ids::{AxisId, ScopeId};
use crate::scalar::Scalar;
use crate::source::Span;
use crate::term::Term;

/// The library's parts that turn pressure into force. Each has its axis as its first port.
const ACTUATORS: [(&str, &str, &[&str]); 3] = [
    ("cylinder", "axis", &["piston_side", "rod_side"]),
    ("telescopic_cylinder", "axis", &["port"]),
    ("motor", "shaft", &["a", "b"]),
];

/// A name in a part, if it has one of this dimension.
pub fn stated<'a>(checker: &mut Checker<'_, 'a>, part: ScopeId, name: &str, dimension: Dimension) -> Option<Term<'a>> {
    match member_of(checker, part, name) {
        Ok(Value::Number(term, found)) if found == Some(dimension) => Some(term),
        _ => None,
    }
}

/// One number of each of those.
pub fn numbers_of_all<'a>(
    checker: &mut Checker<'_, 'a>,
    kind: &str,
    name: &str,
    used_at: Span,
) -> Checked<Vec<Term<'a>>> {
    let member = |part: ScopeId| checker.names.scopes[part].names.get(name).copied();
    let bindings: Vec<_> = checker.names.library_parts(kind).into_iter().filter_map(member).collect();
    let number = |binding| checker.value_of(binding, used_at).and_then(|value| checker.as_number(&value, used_at));
    bindings.into_iter().map(number).map(|number| Ok(number?.0)).collect()
}

pub fn member_of<'a>(checker: &mut Checker<'_, 'a>, part: ScopeId, name: &str) -> Checked<Value<'a>> {
    let binding = *checker.names.scopes[part].names.get(name).ok_or(Reported)?;
    checker.value_of(binding, checker.binding(binding).span)
}

pub fn number_in<'a>(checker: &mut Checker<'_, 'a>, part: ScopeId, name: &str) -> Checked<Term<'a>> {
    Ok(member_of(checker, part, name)?.numbers().ok_or(Reported)?.0[0])
}

/// The library's cylinders and motors on an axis, each with the names of its ports to the oil.
pub fn actuators_on(checker: &mut Checker<'_, '_>, axis: AxisId) -> Vec<(ScopeId, &'static [&'static str])> {
    let mut found = Vec::new();
    for (kind, port, sides) in ACTUATORS {
        let parts = checker.names.library_parts(kind).into_iter();
        let own = parts.filter(|&part| matches!(member_of(checker, part, port), Ok(Value::Axis(it)) if it == axis));
        found.extend(own.map(|part| (part, sides)));
    }
    found
}

/// `axis.pressure`: the highest in the cylinders and motors on it.
pub fn highest_pressure<'a>(checker: &mut Checker<'_, 'a>, axis: AxisId, span: Span) -> Checked<Value<'a>> {
    let mut pressures = Vec::new();
    for (part, sides) in actuators_on(checker, axis) {
        for side in sides {
            let Value::Volume(volume) = member_of(checker, part, side)? else { continue };
            pressures.push(checker.drafts.volumes[volume].pressure);
        }
    }
    let message = format!("`{}` has no cylinder or motor on it, and so no pressure", checker.drafts.axes[axis].name);
    let highest = pressures.into_iter().reduce(Term::max).ok_or_else(|| checker.error(span, message))?;
    Ok(Value::of(highest, Dimension::PRESSURE))
}
