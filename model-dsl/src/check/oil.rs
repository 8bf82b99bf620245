//! The oil as it is at some pressure, and as it warms.

use flatmech_layout::Role;

use super::circuit::Warming;
use super::drafts::Lazy;
use super::value::Value;
use super::{Checker, TOP};
use crate::dimension::Dimension as D;
use crate::physics::cavitation::{Aeration, Cavitation};
use crate::physics::compression::Compression;
use crate::physics::{edge, oil};
use crate::expand::{MODEL};
use crate::feedback::{Checked};
use crate::scalar::Scalar;
use crate::source::Span;
use crate::term::Term;
use crate::units::ATMOSPHERE;

/// In seconds: how far the oil's swelling lags behind its temperature.
const SWELLING_LAG: f64 = 0.01;

impl<'a> Checker<'_, 'a> {
    pub(super) fn viscosity_or_usual(&mut self, used_at: Span) -> Checked<Term<'a>> {
        match self.names.fluid_field("viscosity").or(self.names.fluid_field("grade")) {
            Some(_) => self.fluid_number("viscosity", used_at),
            None => Ok(Term::Literal(oil::USUAL_VISCOSITY)),
        }
    }

    /// How many times as viscous the oil is between two pressures as at one atmosphere.
    pub(super) fn thickening(&mut self, pressures: [Term<'a>; 2], used_at: Span) -> Checked<Term<'a>> {
        if !self.is_graded("viscosity") {
            return Ok(Term::one());
        }
        let dynamic = self.fluid_number("viscosity", used_at)? * self.fluid_number("density", used_at)?;
        Ok(oil::thickening(dynamic, pressures))
    }

    /// Oil between sources alone needs no modulus, and then counts as stiff.
    pub(super) fn compression(&mut self, pressure: Term<'a>, used_at: Span) -> Checked<Compression<'a>> {
        match self.known_of_fluid("bulk_modulus", used_at)? {
            None => Ok(Compression::NONE),
            Some((law @ Value::Function(_), span)) => Compression::integrated(pressure, |at| {
                let modulus = self.apply(&law, &[(Value::of(at, D::PRESSURE), span)], span)?;
                let (modulus, found) = self.as_number(&modulus, span)?;
                self.agree(Some(D::PRESSURE), found, span, "the modulus and a pressure")?;
                Ok(Term::one() / modulus)
            }),
            Some((modulus, span)) => {
                let (modulus, _) = self.as_number(&modulus, span)?;
                Ok(match self.is_graded("bulk_modulus") {
                    true => Compression::mineral(pressure, modulus),
                    false => Compression::linear(pressure, Term::one() / modulus),
                })
            }
        }
    }

    pub(super) fn cavitation(&mut self, used_at: Span) -> Checked<Cavitation<'a>> {
        let vapour_pressure = self.vapour_pressure()?;
        if let Some(field) = self.names.fluid_field("air") {
            let air = self.fluid_number("air", used_at)?;
            if !air.is_zero() {
                self.keep_fixed(&[air], field.span, "`air`")?;
                // This modulus only scales the state, so where the oil's own changes with time, any other serves.
                let own = self.compression(Term::Literal(ATMOSPHERE), used_at)?.compressibility;
                let scale = if own.reads().is_fixed() && !own.is_zero() {
                    own
                } else {
                    Term::Literal(1.0 / oil::USUAL_MODULUS)
                };
                return Ok(Cavitation::Air(Aeration::new(air, scale, vapour_pressure)));
            }
        }
        Ok(if self.is_real_oil() { Cavitation::Vapour(vapour_pressure) } else { Cavitation::Never })
    }

    pub(super) fn root(&mut self, drop: Term<'a>) -> Term<'a> {
        let laminar = if self.is_real_oil() { edge::LEAST_LAMINAR_DROP } else { edge::IDEAL_LAMINAR_DROP };
        edge::root(drop, Term::Literal(laminar))
    }

    /// The oil's temperature, if the model gives it one. A grade's own is only that at which it is graded.
    pub(super) fn stated_temperature(&mut self, used_at: Span) -> Checked<Option<Term<'a>>> {
        let is_stated = self.names.fluid_field("temperature").is_some()
            || !self.library_members("tank", "temperature", used_at)?.is_empty();
        is_stated.then(|| self.fluid_number("temperature", used_at)).transpose()
    }

    /// The temperature from which coolers take their heat, and to which losses add theirs.
    pub(super) fn tank_temperature(&mut self, used_at: Span) -> Checked<Term<'a>> {
        match self.library_members("tank", "temperature", used_at)?[..] {
            [temperature] => Ok(temperature),
            _ => self.fluid_number("temperature", used_at),
        }
    }

    /// The oil swells by the rate of a state that follows its temperature closely. That serves an input, which has no
    /// rate, keeps each volume's equation from reading all the losses that heat a tank, and lets a start be at rest.
    pub(super) fn warming(&mut self, used_at: Span) -> Checked<Warming<'a>> {
        if let Some(warming) = self.drafts.warming {
            return Ok(warming);
        }
        let temperature = self.stated_temperature(used_at)?.filter(|it| !it.reads().is_fixed());
        let Some(temperature) = temperature.filter(|_| self.is_real_oil()) else { return Ok(Warming::NONE) };
        let name = "fluid.lagged_temperature".to_owned();
        let state = self.within(MODEL, |this| this.add_state(name, TOP, Role::State, D::TEMPERATURE));
        let rate = (temperature - self.symbols.state(state)) / Term::Literal(SWELLING_LAG);
        (self.drafts.states[state].start, self.drafts.states[state].rate) = (temperature, Lazy::Done(Ok(rate)));
        let softening = if self.is_graded("bulk_modulus") { oil::SOFTENING } else { 0.0 };
        let swelling = self.fluid_number("expansion", used_at)? * rate;
        Ok(*self.drafts.warming.insert(Warming { swelling, softening: Term::Literal(softening) * rate }))
    }
}
