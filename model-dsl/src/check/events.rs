//! What happens at instants: `discrete`, `when`, `stop when` and `sequence`. Also dead times.

use flatmech_layout::{Effect, Lag, Role, Text, Trigger};

use super::Checker;
use super::checked::{Delay, Discrete, Target, When};
use super::drafts::Sequence;
use super::value::{Arguments, Value};
use crate::resolve::ELAPSED;
use crate::dimension::Dimension;
use crate::ids::{BindingId, StateId};
use crate::model::Leaf;
use crate::feedback::{Checked};
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Expr, Word};
use crate::syntax::spelled;
use crate::term::Term;

/// What a sequence is at after its last step.
const DONE: &str = "done";
/// Far above any use. It keeps a slip of the pen from filling the stack.
const MOST_POINTS: usize = 100_000;

impl<'a> Checker<'_, 'a> {
    fn add_discrete(&mut self, name: String, start: Term<'a>) -> (usize, Term<'a>) {
        let index = self.drafts.discretes.len();
        self.drafts.discretes.push(Discrete { name, start });
        (index, self.symbols.leaf(Leaf::Discrete(index)))
    }

    pub(super) fn discrete(&mut self, binding: BindingId, start: &'a Expr) -> Checked<Value<'a>> {
        let (name, first) = (self.binding(binding).name.clone(), self.evaluate(start)?);
        let (Value::Truth(term) | Value::Number(term, _)) = first else {
            return Err(self.mismatch(start.span, "a number or a condition", &first));
        };
        self.keep_off_reactions(&[term], start.span, "a start value")?;
        let (_, held) = self.add_discrete(name, term);
        Ok(match first {
            Value::Number(_, dimension) => Value::of(held, dimension.unwrap_or_default()),
            _ => Value::Truth(held),
        })
    }

    pub(super) fn when(&mut self, condition: &'a Expr, assignments: &'a [[Expr; 2]]) -> Checked<()> {
        let (holds, mut sets) = (self.truth(condition), Vec::new());
        for [target, value] in assignments {
            let Ok(set) = self.assignment(target, value) else { continue };
            if sets.iter().any(|earlier: &(Target, Term<'a>)| earlier.0 == set.0) {
                let name = self.names.text(target.span);
                self.error(target.span, format!("this `when` sets `{name}` twice"));
            }
            sets.push(set);
        }
        let trigger = self.trigger("when", condition, Effect::Set);
        self.drafts.whens.push(When { trigger, holds: holds?, sets });
        Ok(())
    }

    pub(super) fn stop(&mut self, condition: &'a Expr) -> Checked<()> {
        let (holds, trigger) = (self.truth(condition)?, self.trigger("stop when", condition, Effect::Stop));
        self.drafts.whens.push(When { trigger, holds, sets: Vec::new() });
        Ok(())
    }

    /// It is called by its own words, after the part and the round of a `for` that it stands in.
    fn trigger(&self, keyword: &str, condition: &Expr, effect: Effect) -> Trigger {
        let scope = &self.names.scopes[self.scope];
        let owner = format!("{}{}", scope.prefix.trim_end_matches('.'), scope.suffix);
        let words = spelled(self.names.text(condition.span));
        let name = format!("{owner}{}{keyword} {words}", if owner.is_empty() { "" } else { ": " });
        Trigger { name: Text::copy(&name), effect }
    }

    fn assignment(&mut self, target: &'a Expr, value: &'a Expr) -> Checked<(Target, Term<'a>)> {
        let (old, name) = (self.evaluate(target)?, self.names.text(target.span));
        let leaf = match old {
            Value::Truth(term) | Value::Number(term, _) => self.symbols.as_leaf(self.symbols.graph.id(term)),
            _ => None,
        };
        let set = match leaf {
            Some(Leaf::Discrete(index)) => Target::Discrete(index),
            Some(Leaf::State(index)) if self.drafts.states[StateId(index)].role == Role::State => {
                self.drafts.jumping_states.push((index, target.span));
                Target::State(index)
            }
            _ => {
                let message = format!("`{name}` is neither a `discrete` nor a `state`, so a `when` cannot set it");
                return Err(self.error(target.span, message));
            }
        };
        let new = match old {
            Value::Number(_, dimension) => self.number(value, dimension.unwrap_or_default(), &format!("`{name}`")),
            _ => self.truth(value),
        };
        Ok((set, new?))
    }

    /// A sequence holds the number of its step, and when that began. Its conditions may read it, so they wait.
    pub(super) fn sequence(&mut self, binding: BindingId, steps: &'a [(Word, Expr)]) -> Checked<Value<'a>> {
        let (name, span) = (self.binding(binding).name.clone(), self.binding(binding).span);
        if steps.is_empty() {
            return Err(self.error(span, "a sequence needs a step, as in `{ wait until elapsed > 1 s; }`"));
        }
        for (index, (Word { text, span }, _)) in steps.iter().enumerate() {
            if [DONE, ELAPSED].contains(&text.as_str()) || steps[..index].iter().any(|step| step.0.text == *text) {
                return Err(self.error(*span, format!("the sequence already has a `{text}`; choose another name")));
            }
        }
        let (counter, number) = self.add_discrete(format!("{name}.step"), Term::zero());
        let (clock, began) = self.add_discrete(format!("{name}.began"), Term::zero());
        let elapsed = Value::of(self.symbols.leaf(Leaf::Time) - began, Dimension::TIME);
        let names = steps.iter().map(|step| step.0.text.as_str()).chain([DONE]);
        let members = names.enumerate().map(|(index, name)| (name, Value::Truth(is_at(number, index))));
        let members = members.chain([(ELAPSED, elapsed.clone())]).collect();
        self.drafts.sequences.push(Sequence { name, steps: self.here(steps), counter, clock, elapsed });
        Ok(Value::Record("a sequence", members))
    }

    fn check_sequence(&mut self, Sequence { name, steps, counter, clock, elapsed }: Sequence<'a>) {
        let (number, now) = (self.symbols.leaf(Leaf::Discrete(counter)), self.symbols.leaf(Leaf::Time));
        self.within_call(steps.scope, Arguments::default().with(vec![elapsed]), |this| {
            for (index, (_, until)) in steps.syntax.iter().enumerate() {
                let Ok(ends) = this.truth(until) else { continue };
                let next = steps.syntax.get(index + 1).map_or(DONE, |step| &step.0.text);
                this.drafts.whens.push(When {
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
    pub(super) fn whens(&mut self) -> Vec<When<'a>> {
        std::mem::take(&mut self.drafts.sequences).into_iter().for_each(|sequence| self.check_sequence(sequence));
        let followed = self.symbols.leaves_of(self.drafts.constraints.iter().map(|drive| drive.gap[0]));
        for (state, span) in std::mem::take(&mut self.drafts.jumping_states) {
            if followed.contains(&Leaf::State(state)) {
                self.error(span, "a `drive` follows this state, and cannot jump with it; let the `when` set its rate");
            }
        }
        // Events at one instant are listed in this order.
        self.drafts.whens.sort_by_key(|when| when.trigger.effect == Effect::Stop);
        std::mem::take(&mut self.drafts.whens)
    }

    /// `delayed(signal, lag, points)`: the signal as it was so long ago.
    pub(super) fn delayed(&mut self, arguments: &'a [Expr], span: Span) -> Checked<Value<'a>> {
        let (signal, dimension) = self.any_number(&arguments[0])?;
        let lag = self.fixed_number(&arguments[1], Dimension::TIME, "`lag`")?;
        let points = self.count(&arguments[2], "`points`")?;
        if points > MOST_POINTS {
            return Err(self.error(span, format!("`points` can be at most {MOST_POINTS}")));
        }
        let (name, samples_before) = (Text::copy(self.names.part_name(self.scope)), self.drafts.samples.len());
        let first = Lag::COUNT * self.drafts.delays.len();
        self.drafts.delays.push(Delay {
            signal,
            lag,
            description: flatmech_layout::Delay { name, points, samples_before },
        });
        let [value, since, slope] =
            [Lag::VALUE, Lag::SINCE, Lag::SLOPE].map(|k| self.symbols.leaf(Leaf::Delay(first + k)));
        Ok(Value::of(value + (self.symbols.leaf(Leaf::Time) - since) * slope, dimension.unwrap_or_default()))
    }
}

fn is_at(number: Term<'_>, step: usize) -> Term<'_> {
    (number - Term::Literal(step as f64)).abs().at_most(Term::zero())
}
