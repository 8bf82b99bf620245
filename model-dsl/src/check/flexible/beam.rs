//! The fields of a `flexible_beam`.

use crate::check::Checker;
use crate::dimension::Dimension as D;
use crate::limits;
use crate::physics::beam::Design;
use crate::physics::flexible::Flexible;
use crate::feedback::{Checked, Fields};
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

impl<'a> Checker<'_, 'a> {
    pub(in crate::check) fn flexible_beam(
        &mut self,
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
            let stiffness = self.fixed_field(fields, field, dimension)?;
            let message = "a stiffness must be positive; leave it out to make the beam rigid that way";
            self.require(Term::zero().less(stiffness), fields.span_of(field), name, message);
            Some(stiffness)
        });
        self.require(Term::zero().less(mass), fields.span_of("mass"), name, "a flexible beam needs a mass");
        if torsional.is_some() {
            let message = "a beam that twists needs a positive `roll_inertia`";
            self.require(Term::zero().less(roll_inertia), fields.span_of("roll_inertia"), name, message);
        }
        let damping = self.damping_ratio(fields, name);
        let count = self.mode_count(fields, "modes", DEFAULT_MODES);
        let lateral_count = self.mode_count(fields, "lateral_modes", count.unwrap_or(DEFAULT_MODES));
        let [corrected, stiffening] = ["static_correction", "stiffening"].map(|field| self.switch(fields, field));
        let (count, lateral_count, corrected, stiffening) = (count?, lateral_count?, corrected?, stiffening?);
        if bending.or(lateral).or(axial).or(torsional).is_none() {
            return Err(self.reporter.missing(fields, "bending_stiffness"));
        }

        let planes = [bending.map(|rigidity| (rigidity, count)), lateral.map(|rigidity| (rigidity, lateral_count))];
        Ok(Design { mass, length, roll_inertia, planes, axial, torsional, corrected, stiffening, damping }.build())
    }

    pub(super) fn damping_ratio(&mut self, fields: &Fields<'a>, name: &str) -> Term<'a> {
        let damping = self.fixed_field(fields, "damping", D::NONE).unwrap_or(Term::zero());
        self.require(Term::zero().at_most(damping), fields.span_of("damping"), name, "the damping cannot be negative");
        damping
    }

    fn mode_count(&mut self, fields: &Fields<'a>, field: &str, default: usize) -> Checked<usize> {
        let Some(expr) = fields.get(field) else { return Ok(default) };
        match self.count(expr, &format!("`{field}`"))? {
            count @ 1..=limits::BEAM_MODES => Ok(count),
            _ => Err(self.error(expr.span, format!("a beam has from 1 to {} modes in each plane", limits::BEAM_MODES))),
        }
    }

    /// A choice that is on unless the field turns it off.
    fn switch(&mut self, fields: &Fields<'a>, field: &str) -> Checked<bool> {
        let Some(expr) = fields.get(field) else { return Ok(true) };
        let holds = self.truth(expr)?.literal().map(|holds| holds > 0.5);
        holds.ok_or_else(|| self.error(expr.span, format!("`{field}` must be known at build time")))
    }
}
