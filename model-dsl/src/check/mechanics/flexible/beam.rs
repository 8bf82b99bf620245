//! The fields of a `flexible_beam`.

use crate::check::Checker;
use crate::dimension::Dimension as D;
use crate::feedback::{Checked, Fields};
use crate::limits;
use crate::physics::beam::Design;
use crate::physics::flexible::Flexible;
use crate::scalar::Scalar;
use crate::term::Term;

pub const BEAM_FIELDS: &[&str] = &[
    "mass",
    "length",
    "bending_stiffness",
    "lateral_stiffness",
    "axial_stiffness",
    "torsional_stiffness",
    "roll_inertia",
    "modes",
    "lateral_modes",
    "static_correction",
    "stiffening",
    "damping",
];

const RIGIDITY: D = D::ENERGY.times(D::LENGTH);
const DEFAULT_MODES: usize = 2;

pub fn flexible_beam<'a>(
    checker: &mut Checker<'_, 'a>,
    fields: &Fields<'a>,
    name: &str,
    [mass, length, roll_inertia]: [Term<'a>; 3],
) -> Checked<Flexible<'a>> {
    let stiffnesses = [
        ("bending_stiffness", RIGIDITY),
        ("lateral_stiffness", RIGIDITY),
        ("axial_stiffness", D::FORCE),
        ("torsional_stiffness", RIGIDITY),
    ];
    let [bending, lateral, axial, torsional] = stiffnesses.map(|(field, dimension)| {
        let stiffness = checker.fixed_field(fields, field, dimension)?;
        let message = "a stiffness must be positive; leave it out to make the beam rigid that way";
        checker.require(Term::zero().less(stiffness), fields.span_of(field), name, message);
        Some(stiffness)
    });
    checker.require(Term::zero().less(mass), fields.span_of("mass"), name, "a flexible beam needs a mass");
    if torsional.is_some() {
        let message = "a beam that twists needs a positive `roll_inertia`";
        checker.require(Term::zero().less(roll_inertia), fields.span_of("roll_inertia"), name, message);
    }
    let damping = damping_ratio(checker, fields, name);
    let count = mode_count(checker, fields, "modes", DEFAULT_MODES);
    let lateral_count = mode_count(checker, fields, "lateral_modes", count.unwrap_or(DEFAULT_MODES));
    let [corrected, stiffening] = ["static_correction", "stiffening"].map(|field| switch(checker, fields, field));
    let (count, lateral_count, corrected, stiffening) = (count?, lateral_count?, corrected?, stiffening?);
    if bending.or(lateral).or(axial).or(torsional).is_none() {
        return Err(checker.reporter.missing(fields, "bending_stiffness"));
    }

    let planes = [bending.map(|rigidity| (rigidity, count)), lateral.map(|rigidity| (rigidity, lateral_count))];
    Ok(Design { mass, length, roll_inertia, planes, axial, torsional, corrected, stiffening, damping }.build())
}

pub fn damping_ratio<'a>(checker: &mut Checker<'_, 'a>, fields: &Fields<'a>, name: &str) -> Term<'a> {
    let damping = checker.fixed_field(fields, "damping", D::NONE).unwrap_or(Term::zero());
    checker.require(Term::zero().at_most(damping), fields.span_of("damping"), name, "the damping cannot be negative");
    damping
}

fn mode_count<'a>(checker: &mut Checker<'_, 'a>, fields: &Fields<'a>, field: &str, default: usize) -> Checked<usize> {
    let Some(expr) = fields.get(field) else { return Ok(default) };
    match checker.count(expr, &format!("`{field}`"))? {
        count @ 1..=limits::BEAM_MODES => Ok(count),
        _ => Err(checker.error(expr.span, format!("a beam has from 1 to {} modes in each plane", limits::BEAM_MODES))),
    }
}

/// A choice that is on unless the field turns it off.
fn switch<'a>(checker: &mut Checker<'_, 'a>, fields: &Fields<'a>, field: &str) -> Checked<bool> {
    let Some(expr) = fields.get(field) else { return Ok(true) };
    let holds = checker.truth(expr)?.literal().map(|holds| holds > 0.5);
    holds.ok_or_else(|| checker.error(expr.span, format!("`{field}` must be known at build time")))
}
