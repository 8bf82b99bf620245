//! What happens at instants: `discrete`, `when`, `stop when` and `sequence`. Also dead times.

use flatmech_layout::{Effect, Lag, Role, Text, Trigger};

use crate::check::Checker;
use crate::check::checked::{Delay, Discrete, Target, When};
use crate::check::drafts::Sequence;
use crate::check::value::{Arguments, Value};
use crate::dimension::Dimension;
use crate::feedback::Checked;
use crate::ids::{BindingId, StateId};
use crate::model::Leaf;
use crate::resolve::ELAPSED;
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Expr, Word};
use crate::syntax::spelled;
use crate::term::Term;

/// What a sequence is at after its last step.
const DONE: &str = "done";
/// Far above any use. It keeps a slip of the pen from filling the stack.
const MOST_POINTS: usize = 100_000;

fn add_discrete<'a>(checker: &mut Checker<'_, 'a>, name: String, start: Term<'a>) -> (usize, Term<'a>) {
    let index = checker.drafts.discretes.len();
    checker.drafts.discretes.push(Discrete { name, start });
    (index, checker.symbols.leaf(Leaf::Discrete(index)))
}

pub fn discrete<'a>(checker: &mut Checker<'_, 'a>, binding: BindingId, start: &'a Expr) -> Checked<Value<'a>> {
    let (name, first) = (checker.binding(binding).name.clone(), checker.evaluate(start)?);
    let (Value::Truth(term) | Value::Number(term, _)) = first else {
        return Err(checker.mismatch(start.span, "a number or a condition", &first));
    };
    checker.keep_off_reactions(&[term], start.span, "a start value")?;
    let (_, held) = add_discrete(checker, name, term);
    Ok(match first {
        Value::Number(_, dimension) => Value::of(held, dimension.unwrap_or_default()),
        _ => Value::Truth(held),
    })
}

pub fn when<'a>(checker: &mut Checker<'_, 'a>, condition: &'a Expr, assignments: &'a [[Expr; 2]]) -> Checked<()> {
    let (holds, mut sets) = (checker.truth(condition), Vec::new());
    for [target, value] in assignments {
        let Ok(set) = assignment(checker, target, value) else { continue };
        if sets.iter().any(|earlier: &(Target, Term<'a>)| earlier.0 == set.0) {
            let name = checker.names.text(target.span);
            checker.error(target.span, format!("this `when` sets `{name}` twice"));
        }
        sets.push(set);
    }
    let trigger = trigger(checker, "when", condition, Effect::Set);
    checker.drafts.whens.push(When { trigger, holds: holds?, sets });
    Ok(())
}

pub fn stop<'a>(checker: &mut Checker<'_, 'a>, condition: &'a Expr) -> Checked<()> {
    let (holds, trigger) = (checker.truth(condition)?, trigger(checker, "stop when", condition, Effect::Stop));
    checker.drafts.whens.push(When { trigger, holds, sets: Vec::new() });
    Ok(())
}

/// It is called by its own words, after the part and the round of a `for` that it stands in.
fn trigger(checker: &Checker<'_, '_>, keyword: &str, condition: &Expr, effect: Effect) -> Trigger {
    let owner = format!("{}{}", checker.names.part_name(checker.scope), checker.names.scopes[checker.scope].suffix);
    let words = spelled(checker.names.text(condition.span));
    let name = format!("{owner}{}{keyword} {words}", if owner.is_empty() { "" } else { ": " });
    Trigger { name: Text::copy(&name), effect }
}

fn assignment<'a>(checker: &mut Checker<'_, 'a>, target: &'a Expr, value: &'a Expr) -> Checked<(Target, Term<'a>)> {
    let (old, name) = (checker.evaluate(target)?, checker.names.text(target.span));
    let leaf = match old {
        Value::Truth(term) | Value::Number(term, _) => checker.symbols.as_leaf(checker.symbols.graph.id(term)),
        _ => None,
    };
    let set = match leaf {
        Some(Leaf::Discrete(index)) => Target::Discrete(index),
        Some(Leaf::State(index)) if checker.drafts.states[StateId(index)].role == Role::State => {
            checker.drafts.jumping_states.push((index, target.span));
            Target::State(index)
        }
        _ => {
            let message = format!("`{name}` is neither a `discrete` nor a `state`, so a `when` cannot set it");
            return Err(checker.error(target.span, message));
        }
    };
    let new = match old {
        Value::Number(_, dimension) => checker.number(value, dimension.unwrap_or_default(), &format!("`{name}`")),
        _ => checker.truth(value),
    };
    Ok((set, new?))
}

/// A sequence holds the number of its step, and when that began. Its conditions may read it, so they wait.
pub fn sequence<'a>(
    checker: &mut Checker<'_, 'a>,
    binding: BindingId,
    steps: &'a [(Word, Expr)],
) -> Checked<Value<'a>> {
    let (name, span) = (checker.binding(binding).name.clone(), checker.binding(binding).span);
    if steps.is_empty() {
        return Err(checker.error(span, "a sequence needs a step, as in `{ wait until elapsed > 1 s; }`"));
    }
    for (index, (Word { text, span }, _)) in steps.iter().enumerate() {
        if [DONE, ELAPSED].contains(&text.as_str()) || steps[..index].iter().any(|step| step.0.text == *text) {
            return Err(checker.error(*span, format!("the sequence already has a `{text}`; choose another name")));
        }
    }
    let (counter, number) = add_discrete(checker, format!("{name}.step"), Term::zero());
    let (clock, began) = add_discrete(checker, format!("{name}.began"), Term::zero());
    let elapsed = Value::of(checker.symbols.leaf(Leaf::Time) - began, Dimension::TIME);
    let names = steps.iter().map(|step| step.0.text.as_str()).chain([DONE]);
    let members = names.enumerate().map(|(index, name)| (name, Value::Truth(is_at(number, index))));
    let members = members.chain([(ELAPSED, elapsed.clone())]).collect();
    checker.drafts.sequences.push(Sequence { name, steps: checker.here(steps), counter, clock, elapsed });
    Ok(Value::Record("a sequence", members))
}

fn check_sequence<'a>(checker: &mut Checker<'_, 'a>, Sequence { name, steps, counter, clock, elapsed }: Sequence<'a>) {
    let (number, now) = (checker.symbols.leaf(Leaf::Discrete(counter)), checker.symbols.leaf(Leaf::Time));
    checker.within_call(steps.scope, Arguments::default().with(vec![elapsed]), |checker| {
        for (index, (_, until)) in steps.syntax.iter().enumerate() {
            let Ok(ends) = checker.truth(until) else { continue };
            let next = steps.syntax.get(index + 1).map_or(DONE, |step| &step.0.text);
            checker.drafts.whens.push(When {
                trigger: Trigger { name: Text::copy(&format!("{name}.{next}")), effect: Effect::Advance },
                holds: is_at(number, index).choose(ends, Term::zero()),
                sets: vec![
                    (Target::Discrete(counter), Term::Literal((index + 1) as f64)),
                    (Target::Discrete(clock), now),
                ],
            });
        }
    });
}

/// All the `when`s, once the drives are known.
pub fn whens<'a>(checker: &mut Checker<'_, 'a>) -> Vec<When<'a>> {
    std::mem::take(&mut checker.drafts.sequences).into_iter().for_each(|sequence| check_sequence(checker, sequence));
    let followed = checker.symbols.leaves_of(checker.drafts.constraints.iter().map(|drive| drive.gap[0]));
    for (state, span) in std::mem::take(&mut checker.drafts.jumping_states) {
        if followed.contains(&Leaf::State(state)) {
            checker.error(span, "a `drive` follows this state, and cannot jump with it; let the `when` set its rate");
        }
    }
    // Events at one instant are listed in this order.
    checker.drafts.whens.sort_by_key(|when| when.trigger.effect == Effect::Stop);
    std::mem::take(&mut checker.drafts.whens)
}

/// `delayed(signal, lag, points)`: the signal as it was so long ago.
pub fn delayed<'a>(checker: &mut Checker<'_, 'a>, arguments: &'a [Expr], span: Span) -> Checked<Value<'a>> {
    let (signal, dimension) = checker.any_number(&arguments[0])?;
    let lag = checker.fixed_number(&arguments[1], Dimension::TIME, "`lag`")?;
    let points = checker.count(&arguments[2], "`points`")?;
    if points > MOST_POINTS {
        return Err(checker.error(span, format!("`points` can be at most {MOST_POINTS}")));
    }
    let (name, samples_before) = (Text::copy(checker.names.part_name(checker.scope)), checker.drafts.samples.len());
    let first = Lag::COUNT * checker.drafts.delays.len();
    checker.drafts.delays.push(Delay {
        signal,
        lag,
        description: flatmech_layout::Delay { name, points, samples_before },
    });
    let [value, since, slope] =
        [Lag::VALUE, Lag::SINCE, Lag::SLOPE].map(|k| checker.symbols.leaf(Leaf::Delay(first + k)));
    Ok(Value::of(value + (checker.symbols.leaf(Leaf::Time) - since) * slope, dimension.unwrap_or_default()))
}

fn is_at(number: Term<'_>, step: usize) -> Term<'_> {
    (number - Term::Literal(step as f64)).abs().at_most(Term::zero())
}
