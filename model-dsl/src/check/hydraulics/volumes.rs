//! Volumes and flows.

use flatmech_layout::Role;

use super::{fluid, oil};
use crate::check::Checker;
use crate::check::checked::Space;
use crate::check::drafts::{Flow, Lazy, Volume};
use crate::check::value::Value;
use crate::check::variables::states;
use crate::dimension::Dimension as D;
use crate::expand::{Binding, Origin};
use crate::feedback::{Checked, Fields};
use crate::ids::{BindingId, StateId, VolumeId};
use crate::load::LIBRARY;
use crate::model::Leaf;
use crate::physics::cavitation::Cavitation;
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Definition, Expr, Field, Word};
use crate::term::Term;
use crate::units::ATMOSPHERE;

/// In pascals. No shaft seal bears more, so a pump's case does not drain to a source above this.
const HIGHEST_TANK_PRESSURE: f64 = 12e5;

fn add_volume<'a>(
    checker: &mut Checker<'_, 'a>,
    binding: BindingId,
    pressure: Term<'a>,
    state: Option<StateId>,
    own: Space<'a>,
) -> Value<'a> {
    let (name, span, scope) = (checker.binding(binding).name.clone(), checker.binding(binding).span, checker.scope);
    let volume = checker.drafts.volumes.push(Volume {
        name,
        span,
        scope,
        pressure,
        state,
        own,
        chambers: Vec::new(),
        users: Vec::new(),
        readers: Vec::new(),
    });
    Value::Volume(volume)
}

pub fn source<'a>(checker: &mut Checker<'_, 'a>, binding: BindingId, pressure: &'a Expr) -> Value<'a> {
    let (name, term) =
        (checker.binding(binding).name.clone(), checker.law(checker.here(pressure), D::PRESSURE, "a `source`"));
    require_absolute(checker, term, pressure.span, &name);
    if term.is_zero() && fluid::is_real_oil(checker) && checker.names.fluid_field("ambient").is_none() {
        let message = "pressures are absolute, so this is a vacuum; write `0 barg` for a tank that is open to the air";
        checker.caution(pressure.span, &name, message);
    }
    let term =
        fluid::vapour_pressure(checker).map_or(term, |least| if least.is_zero() { term } else { term.max(least) });
    add_volume(checker, binding, term, None, Space { size: Term::zero(), wall_compliance: Term::zero() })
}

/// The lowest of the model's fixed sources, if that is low enough to be a tank, and else the pressure outside.
pub fn tank_pressure<'a>(checker: &mut Checker<'_, 'a>, used_at: Span) -> Checked<Term<'a>> {
    let mut lowest = Term::Literal(HIGHEST_TANK_PRESSURE);
    for id in checker.names.bindings.ids() {
        let Binding { origin, span, .. } = *checker.binding(id);
        let is_own_source = matches!(origin, Origin::Definition(Definition::Source(_), _)) && span.file != LIBRARY;
        if is_own_source
            && !checker.open_bindings.contains(&id)
            && let Value::Volume(volume) = checker.value_of(id, used_at)?
            && checker.drafts.volumes[volume].pressure.reads().is_fixed()
        {
            lowest = lowest.min(checker.drafts.volumes[volume].pressure);
        }
    }
    Ok(lowest.if_less(Term::Literal(HIGHEST_TANK_PRESSURE), lowest, fluid::number(checker, "ambient", used_at)?))
}

fn require_absolute<'a>(checker: &mut Checker<'_, 'a>, pressure: Term<'a>, span: Span, owner: &str) {
    checker.require(Term::zero().at_most(pressure), span, owner, "a pressure is absolute, and cannot be negative");
}

pub fn volume<'a>(checker: &mut Checker<'_, 'a>, binding: BindingId, fields: &'a [Field]) -> Value<'a> {
    let (name, span) = (checker.binding(binding).name.clone(), checker.binding(binding).span);
    let fields = checker.reporter.fields("volume", span, fields, &["size", "wall_modulus", "start", "guess"]);
    let mut size = checker.fixed_field(&fields, "size", D::VOLUME).unwrap_or(Term::zero());
    if fields.misspelt {
        size = checker.symbols.leaf(Leaf::Invalid);
    }
    checker.require(Term::zero().at_most(size), fields.span_of("size"), &name, "the size cannot be negative");
    let own = Space { size, wall_compliance: wall_compliance(checker, &fields, &name) };
    let [start, guess] = ["start", "guess"].map(|field| checker.varying_field(&fields, field, D::PRESSURE));
    if start.is_some() && guess.is_some() {
        checker.error(fields.span_of("guess"), "a `start` is held, so it takes no `guess`");
    }
    let first = start.or(guess).unwrap_or(Term::Literal(ATMOSPHERE));
    require_absolute(checker, first, fields.span_of(if start.is_some() { "start" } else { "guess" }), &name);
    let state = states::add_state(checker, name, span, Role::Pressure, D::PRESSURE);
    let held = checker.symbols.state(state);
    let cavitation = oil::cavitation(checker, span).unwrap_or(Cavitation::Never);
    let (first, pressure) = (cavitation.state(first), cavitation.pressure(held));
    (checker.drafts.states[state].start, checker.drafts.states[state].free) = (first, start.is_none());
    add_volume(checker, binding, pressure, Some(state), own)
}

/// The reciprocal of the walls' modulus. A modulus of zero stands for rigid walls.
pub fn wall_compliance<'a>(checker: &mut Checker<'_, 'a>, fields: &Fields<'a>, owner: &str) -> Term<'a> {
    let modulus = checker.fixed_field(fields, "wall_modulus", D::PRESSURE).unwrap_or(Term::zero());
    checker.require(
        Term::zero().at_most(modulus),
        fields.span_of("wall_modulus"),
        owner,
        "`wall_modulus` cannot be negative",
    );
    modulus.reciprocal_or_zero()
}

pub fn named<'a>(checker: &mut Checker<'_, 'a>, expr: &'a Expr) -> Checked<VolumeId> {
    match checker.evaluate(expr)? {
        Value::Volume(volume) => Ok(volume),
        other => Err(checker.mismatch(expr.span, "a volume or a source", &other)),
    }
}

pub fn member<'a>(checker: &mut Checker<'_, 'a>, volume: VolumeId, word: &Word) -> Checked<Value<'a>> {
    checker.reporter.pick(word, "a volume", &["pressure", "viscosity", "bulk_modulus"])?;
    checker.drafts.volumes[volume].readers.push(checker.scope);
    let (pressure, at) = (checker.drafts.volumes[volume].pressure, word.span);
    Ok(match word.text.as_str() {
        "pressure" => Value::of(pressure, D::PRESSURE),
        "viscosity" => Value::of(
            fluid::number(checker, "viscosity", at)? * oil::thickening(checker, [pressure; 2], at)?,
            D::KINEMATIC_VISCOSITY,
        ),
        name => {
            fluid::value(checker, name, at)?;
            Value::of(Term::one() / oil::compression(checker, pressure, at)?.compressibility, D::PRESSURE)
        }
    })
}

pub fn connect_flow<'a>(checker: &mut Checker<'_, 'a>, [from, to]: [&'a Expr; 2], rate: &'a Expr) -> Checked<()> {
    let ends = [named(checker, from), named(checker, to)];
    let ends = [ends[0]?, ends[1]?];
    ends.iter().for_each(|&end| checker.drafts.volumes[end].users.push(checker.scope));
    checker.drafts.flows.push(Flow { ends, rate: checker.here(rate), value: Lazy::Waiting });
    Ok(())
}

pub fn connect_chamber<'a>(checker: &mut Checker<'_, 'a>, target: &'a Expr, fields: &'a [Field]) -> Checked<()> {
    let (volume, chamber) = (named(checker, target)?, (target.span, checker.here(fields)));
    checker.drafts.volumes[volume].chambers.push(chamber);
    checker.drafts.volumes[volume].users.push(checker.scope);
    Ok(())
}

pub fn flow_rate<'a>(checker: &mut Checker<'_, 'a>, index: usize, used_at: Span) -> Checked<Term<'a>> {
    let rate = checker.drafts.flows[index].rate;
    checker.lazily(
        |checker| &mut checker.drafts.flows[index].value,
        ("a `flow`", used_at),
        |checker| Ok(checker.law(rate, D::FLOW, "a `flow`")),
    )
}
