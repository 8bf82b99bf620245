//! The event functions, what a `when` sets, and how near the next event is.

use std::collections::HashMap;

use flatmech_layout::{Crossing, Effect, Horizon, Switch, Text, Trigger, When};

use super::switches::{Comparison, Pace, Switches};
use crate::check::checked::{self, CheckedModel, Target};
use crate::check::marks::Obstacle;
use crate::model::Leaf;
use crate::scalar::Scalar;
use crate::symbols::Symbols;
use crate::term::Term;

/// The least scale of a comparison, as a share of the usual size of its sides.
const LEAST_SCALE: f64 = 1e-3;

/// Gives a `when` to each of the model's own requirements that a run can break. Those on inputs are tested as they are set.
pub fn follow_requirements<'a>(model: &mut CheckedModel<'a>, symbols: &Symbols<'a>) {
    for (index, requirement) in model.requirements.iter().enumerate().filter(|it| it.1.is_stated) {
        let moves = |leaf: Leaf| !leaf.reads().is_fixed() && !matches!(leaf, Leaf::Input(_));
        if symbols.leaves_of([requirement.holds]).into_iter().any(moves) {
            let name = Text::copy(&requirement.description.to_string());
            model.whens.push(checked::When {
                trigger: Trigger { name, effect: Effect::Break(index) },
                holds: requirement.holds.choose(Term::zero(), Term::one()),
                sets: Vec::new(),
            });
        }
    }
}

/// The rate of a term along the run, or zero if it reads an acceleration or a force.
pub fn rate<'a>(term: Term<'a>, symbols: &mut Symbols<'a>) -> Term<'a> {
    let slopes = symbols.leaves_of([term]).into_iter().map(|leaf| match leaf {
        Leaf::State(state) => Some((leaf, symbols.leaf(Leaf::Rate(state)))),
        _ => Some((leaf, symbols.rate_of(leaf)?)),
    });
    slopes.collect::<Option<HashMap<_, _>>>().map_or(Term::zero(), |slopes| symbols.derivative(term, &slopes))
}

pub fn crossings<'a>(switches: &mut Switches<'a>, symbols: &mut Symbols<'a>) -> Vec<[Term<'a>; Crossing::COUNT]> {
    let (zero, one, locks) = (Term::zero(), Term::one(), switches.locks);
    let crossings =
        switches.comparisons(symbols).into_iter().enumerate().map(|(number, Comparison { sides: [a, b], size })| {
            let mut slot = |k: usize| symbols.leaf(Leaf::Switch(Switch::COUNT * number + k));
            let (side, sharpness) = (slot(Switch::SIDE), if number < locks { slot(Switch::SHARPNESS) } else { zero });
            let (now, within_band) = (a.if_less(b, one, -one), Term::Literal(0.5) / sharpness - (b - a).abs());
            let mut crossing = [zero; Crossing::COUNT];
            crossing[Crossing::SIDE] = now;
            crossing[Crossing::CROSSED] = zero.if_less(sharpness, within_band.less(zero), (now * side).at_most(zero));
            crossing[Crossing::MARGIN] = zero.if_less(sharpness, within_band, side * (b - a));
            // A blend is stiff, so its rate may ring.
            crossing[Crossing::RATE] = zero.if_less(sharpness, zero, side * rate(b - a, symbols));
            crossing[Crossing::SCALE] = a.abs().max(b.abs()).max(Term::Literal(LEAST_SCALE * size));
            crossing
        });
    crossings.collect()
}

pub fn horizon<'a>(
    model: &CheckedModel<'a>,
    switches: &mut Switches<'a>,
    symbols: &mut Symbols<'a>,
) -> [Term<'a>; Horizon::COUNT] {
    let (zero, mut horizon) = (Term::zero(), [Term::zero(); Horizon::COUNT]);
    // A NaN fails the comparison in `max`, and so raises nothing.
    let mut raise = |place: usize, term: Term<'a>| horizon[place] = horizon[place].max(term);
    for pace in switches.paces.clone() {
        let pace = match pace {
            Pace::Travel(value, most) => rate(value, symbols).abs() / Term::Literal(most),
            Pace::Obstacle(obstacle) => approach(obstacle, symbols),
        };
        raise(Horizon::PACE, pace);
    }
    for crossing in crossings(switches, symbols) {
        let (margin, round_off) =
            (crossing[Crossing::MARGIN], crossing[Crossing::SCALE] * Term::Literal(Crossing::ROUND_OFF));
        let past = margin + round_off * Term::Literal(0.5);
        raise(Horizon::APPROACH, round_off.if_less(margin, -crossing[Crossing::RATE] / past, zero));
        raise(Horizon::CROSSED, crossing[Crossing::CROSSED]);
    }
    for (index, when) in model.whens.iter().enumerate() {
        raise(Horizon::TRIGGERED, (when.holds - symbols.leaf(Leaf::When(When::COUNT * index + When::HOLDS))).abs());
    }
    horizon
}

/// The answer to `Query::Updates`. Of two that fire together and set one value, the later holds.
pub fn updates<'a>(model: &CheckedModel<'a>, symbols: &mut Symbols<'a>) -> Vec<Term<'a>> {
    if model.whens.is_empty() {
        return Vec::new();
    }
    let mut discretes: Vec<_> = (0..model.discretes.len()).map(|index| symbols.leaf(Leaf::Discrete(index))).collect();
    let (mut states, mut memories): (Vec<_>, _) =
        (model.states.ids().map(|id| symbols.state(id)).collect(), Vec::new());
    for (index, when) in model.whens.iter().enumerate() {
        let mut memory: [_; When::COUNT] = std::array::from_fn(|k| symbols.leaf(Leaf::When(When::COUNT * index + k)));
        let fires = memory[When::HOLDS].less(when.holds);
        memory[When::HOLDS] = when.holds;
        memory[When::FIRINGS] = memory[When::FIRINGS] + fires;
        memory[When::FIRED_AT] = fires.choose(symbols.leaf(Leaf::Time), memory[When::FIRED_AT]);
        memories.extend(memory);
        for &(target, value) in &when.sets {
            let old = match target {
                Target::Discrete(index) => &mut discretes[index],
                Target::State(index) => &mut states[index],
            };
            *old = fires.choose(value, *old);
        }
    }
    [discretes, memories, states].concat()
}

/// The reciprocal of the time in which an obstacle would be passed.
pub fn approach<'a>(Obstacle { gap, slack }: Obstacle<'a>, symbols: &mut Symbols<'a>) -> Term<'a> {
    -rate(gap, symbols) / (gap.max(Term::zero()) + slack)
}
