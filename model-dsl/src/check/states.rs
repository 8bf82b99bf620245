//! First-order states and sampled signals.

use flatmech_layout::Role;

use super::Checker;
use super::checked::{self};
use super::drafts::Drafts;
use super::drafts::{Lazy, Sample, State};
use super::value::Value;
use crate::dimension::Dimension;
use crate::ids::{BindingId, IdVec, StateId};
use crate::load::LIBRARY;
use crate::model::Leaf;
use crate::feedback::{Checked};
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Expr, Field};
use crate::term::Term;

impl<'a> Drafts<'a> {
    pub(super) fn states(&self) -> IdVec<StateId, checked::State<'a>> {
        self.states.map(|&State { ref name, role, dimension, start, free, last_resort, ref rate, .. }| checked::State {
            name: name.clone(),
            role,
            dimension,
            start,
            free,
            last_resort,
            rate: rate.known(),
        })
    }
}

impl<'a> Checker<'_, 'a> {
    /// Adds a state that starts at zero.
    pub(super) fn add_state(&mut self, name: String, span: Span, role: Role, dimension: Dimension) -> StateId {
        let (start, scope) = (Term::zero(), self.scope);
        self.drafts.states.push(State {
            name,
            span,
            scope,
            role,
            dimension,
            start,
            free: false,
            last_resort: false,
            der: None,
            rate: Lazy::Waiting,
        })
    }

    pub(super) fn state(&mut self, binding: BindingId, start: &'a Expr) -> Checked<Value<'a>> {
        let (start, free) = start.without_guess();
        let (start, last_resort) =
            if start.span.file == LIBRARY { start.without_call("last_resort") } else { (start, false) };
        let (term, dimension) = self.any_number(start)?;
        self.keep_off_reactions(&[term], start.span, "a start value")?;
        let dimension = dimension.unwrap_or_default();
        let index =
            self.add_state(self.binding(binding).name.clone(), self.binding(binding).span, Role::State, dimension);
        let state = &mut self.drafts.states[index];
        (state.start, state.free, state.last_resort) = (term, free, last_resort);
        Ok(Value::of(self.symbols.state(index), dimension))
    }

    pub(super) fn connect_der(&mut self, target: &'a Expr, rate: &'a Expr) -> Checked<()> {
        let (term, _) = self.any_number(target)?;
        let state = match self.symbols.as_leaf(self.symbols.graph.id(term)) {
            Some(Leaf::State(index)) => {
                Some(StateId(index)).filter(|&state| self.drafts.states[state].role == Role::State)
            }
            _ => None,
        };
        let name = self.names.text(target.span);
        let index = state
            .ok_or_else(|| self.error(target.span, format!("`{name}` is not a `state`, so it cannot have a `der`")))?;
        let rate = self.here(rate);
        match self.drafts.states[index].der.replace(rate) {
            Some(_) => Err(self.error(target.span, format!("`{name}` already has a `der`"))),
            None => Ok(()),
        }
    }

    /// The rate of a `state`.
    pub(super) fn der(&mut self, index: StateId, used_at: Span) -> Checked<Term<'a>> {
        let State { span, scope, der, dimension, .. } = self.drafts.states[index];
        let name = self.names.text(span);
        let what = format!("the rate of `{name}`");
        self.lazily(
            |this| &mut this.drafts.states[index].rate,
            (&what, used_at),
            |this| match der {
                Some(der) => Ok(this.law(der, dimension.product(Dimension::TIME, -1).as_implied(), &what)),
                None => Err(this.within(scope, |this| {
                    this.error(span, format!("the state `{name}` has no rate; add `der {name} = ...;`"))
                })),
            },
        )
    }

    /// A sampled signal holds two numbers: its value, and the time of its next sample.
    pub(super) fn sample(&mut self, binding: BindingId, value: &'a Expr, fields: &'a [Field]) -> Checked<Value<'a>> {
        let fields = self.reporter.fields("sample", self.binding(binding).span, fields, &["period", "start"]);
        let period = self.needed_field(&fields, "period", Dimension::TIME);
        self.require(
            Term::zero().less(period),
            fields.span_of("period"),
            &self.binding(binding).name.clone(),
            "the period must be positive",
        );
        // With a `start`, the unit is known without the value, which may then read the signal itself.
        let (start, dimension) = self.any_number(fields.get("start").unwrap_or(value))?;
        let dimension = dimension.unwrap_or_default();
        self.drafts.samples.push(Sample { binding, value: self.here(value), dimension, period, start });
        Ok(Value::of(self.symbols.leaf(Leaf::Sample(2 * (self.drafts.samples.len() - 1))), dimension))
    }

    pub(super) fn samples(&mut self) -> Vec<checked::Sample<'a>> {
        let samples =
            self.drafts.samples.clone().into_iter().map(|Sample { binding, value, dimension, period, start }| {
                let value = self
                    .within(value.scope, |this| this.number(value.syntax, dimension, "this sample, by its `start`,"));
                checked::Sample {
                    name: self.binding(binding).name.clone(),
                    value: self.or_invalid(value),
                    period,
                    start,
                }
            });
        samples.collect()
    }

    pub(super) fn check_ders(&mut self) {
        for state in self.drafts.states.ids() {
            if self.drafts.states[state].role == Role::State {
                self.der(state, self.drafts.states[state].span).ok();
            }
        }
    }
}
