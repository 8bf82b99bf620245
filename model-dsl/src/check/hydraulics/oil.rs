//! The oil as it is at some pressure, and as it warms.

use flatmech_layout::Role;

use super::fluid;
use crate::check::circuit::Warming;
use crate::check::drafts::Lazy;
use crate::check::library::parts;
use crate::check::value::Value;
use crate::check::variables::states;
use crate::check::{Checker, TOP};
use crate::dimension::Dimension as D;
use crate::expand::MODEL;
use crate::feedback::Checked;
use crate::physics::cavitation::{Aeration, Cavitation};
use crate::physics::compression::Compression;
use crate::physics::{edge, oil};
use crate::scalar::Scalar;
use crate::source::Span;
use crate::term::Term;
use crate::units::ATMOSPHERE;

/// In seconds: how far the oil's swelling lags behind its temperature.
const SWELLING_LAG: f64 = 0.01;

pub fn viscosity_or_usual<'a>(checker: &mut Checker<'_, 'a>, used_at: Span) -> Checked<Term<'a>> {
    match checker.names.fluid_field("viscosity").or(checker.names.fluid_field("grade")) {
        Some(_) => fluid::number(checker, "viscosity", used_at),
        None => Ok(Term::Literal(oil::USUAL_VISCOSITY)),
    }
}

/// How many times as viscous the oil is between two pressures as at one atmosphere.
pub fn thickening<'a>(checker: &mut Checker<'_, 'a>, pressures: [Term<'a>; 2], used_at: Span) -> Checked<Term<'a>> {
    if !fluid::is_graded(checker, "viscosity") {
        return Ok(Term::one());
    }
    let dynamic = fluid::number(checker, "viscosity", used_at)? * fluid::number(checker, "density", used_at)?;
    Ok(oil::thickening(dynamic, pressures))
}

/// Oil between sources alone needs no modulus, and then counts as stiff.
pub fn compression<'a>(checker: &mut Checker<'_, 'a>, pressure: Term<'a>, used_at: Span) -> Checked<Compression<'a>> {
    match fluid::known(checker, "bulk_modulus", used_at)? {
        None => Ok(Compression::NONE),
        Some((law @ Value::Function(_), span)) => Compression::integrated(pressure, |at| {
            let modulus = checker.apply(&law, &[(Value::of(at, D::PRESSURE), span)], span)?;
            let (modulus, found) = checker.as_number(&modulus, span)?;
            checker.agree(Some(D::PRESSURE), found, span, "the modulus and a pressure")?;
            Ok(Term::one() / modulus)
        }),
        Some((modulus, span)) => {
            let (modulus, _) = checker.as_number(&modulus, span)?;
            Ok(match fluid::is_graded(checker, "bulk_modulus") {
                true => Compression::mineral(pressure, modulus),
                false => Compression::linear(pressure, Term::one() / modulus),
            })
        }
    }
}

pub fn cavitation<'a>(checker: &mut Checker<'_, 'a>, used_at: Span) -> Checked<Cavitation<'a>> {
    let vapour_pressure = fluid::vapour_pressure(checker)?;
    if let Some(field) = checker.names.fluid_field("air") {
        let air = fluid::number(checker, "air", used_at)?;
        if !air.is_zero() {
            checker.keep_fixed(&[air], field.span, "`air`")?;
            // This modulus only scales the state, so where the oil's own changes with time, any other serves.
            let own = compression(checker, Term::Literal(ATMOSPHERE), used_at)?.compressibility;
            let scale =
                if own.reads().is_fixed() && !own.is_zero() { own } else { Term::Literal(1.0 / oil::USUAL_MODULUS) };
            return Ok(Cavitation::Air(Aeration::new(air, scale, vapour_pressure)));
        }
    }
    Ok(if fluid::is_real_oil(checker) { Cavitation::Vapour(vapour_pressure) } else { Cavitation::Never })
}

pub fn root<'a>(checker: &mut Checker<'_, 'a>, drop: Term<'a>) -> Term<'a> {
    let laminar = if fluid::is_real_oil(checker) { edge::LEAST_LAMINAR_DROP } else { edge::IDEAL_LAMINAR_DROP };
    edge::root(drop, Term::Literal(laminar))
}

/// The oil's temperature, if the model gives it one. A grade's own is only that at which it is graded.
pub fn stated_temperature<'a>(checker: &mut Checker<'_, 'a>, used_at: Span) -> Checked<Option<Term<'a>>> {
    let is_stated = checker.names.fluid_field("temperature").is_some()
        || !parts::numbers_of_all(checker, "tank", "temperature", used_at)?.is_empty();
    is_stated.then(|| fluid::number(checker, "temperature", used_at)).transpose()
}

/// The temperature from which coolers take their heat, and to which losses add theirs.
pub fn tank_temperature<'a>(checker: &mut Checker<'_, 'a>, used_at: Span) -> Checked<Term<'a>> {
    match parts::numbers_of_all(checker, "tank", "temperature", used_at)?[..] {
        [temperature] => Ok(temperature),
        _ => fluid::number(checker, "temperature", used_at),
    }
}

/// The oil swells by the rate of a state that follows its temperature closely. That serves an input, which has no
/// rate, keeps each volume's equation from reading all the losses that heat a tank, and lets a start be at rest.
pub fn warming<'a>(checker: &mut Checker<'_, 'a>, used_at: Span) -> Checked<Warming<'a>> {
    if let Some(warming) = checker.drafts.warming {
        return Ok(warming);
    }
    let temperature = stated_temperature(checker, used_at)?.filter(|it| !it.reads().is_fixed());
    let Some(temperature) = temperature.filter(|_| fluid::is_real_oil(checker)) else { return Ok(Warming::NONE) };
    let name = "fluid.lagged_temperature".to_owned();
    let state = checker.within(MODEL, |checker| states::add_state(checker, name, TOP, Role::State, D::TEMPERATURE));
    let rate = (temperature - checker.symbols.state(state)) / Term::Literal(SWELLING_LAG);
    (checker.drafts.states[state].start, checker.drafts.states[state].rate) = (temperature, Lazy::Done(Ok(rate)));
    let softening = if fluid::is_graded(checker, "bulk_modulus") { oil::SOFTENING } else { 0.0 };
    let swelling = fluid::number(checker, "expansion", used_at)? * rate;
    Ok(*checker.drafts.warming.insert(Warming { swelling, softening: Term::Literal(softening) * rate }))
}
