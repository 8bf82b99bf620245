//! First-order states and sampled signals.

use flatmech_layout::Role;

use super::drafts::{Lazy, Sample, State};
use super::value::Value;
use super::{Checked, Checker};
use crate::dimension::Dimension;
use crate::graph::Node;
use crate::model::Leaf;
use crate::scalar::{Scalar, Unary};
use crate::source::Span;
use crate::syntax::ast::{Expr, Field};
use crate::term::Term;

impl<'a> Checker<'a> {
    /// Adds a state that starts at zero, and gives its index.
    pub(super) fn add_state(&mut self, name: String, span: Span, role: Role, dimension: Dimension) -> usize {
        let (start, capacity, scope) = (Term::zero(), Term::one(), self.scope);
        self.drafts.states.push(State {
            name,
            span,
            scope,
            role,
            dimension,
            start,
            free: false,
            der: None,
            inflow: Lazy::Waiting,
            capacity,
        });
        self.drafts.states.len() - 1
    }

    pub(super) fn state(&mut self, binding: usize, start: &'a Expr) -> Checked<Value<'a>> {
        let (start, free) = start.without_guess();
        let (term, dimension) = self.any_number(start)?;
        self.keep_off_reactions(&[term], start.span, "a start value")?;
        let dimension = dimension.unwrap_or_default();
        let index =
            self.add_state(self.bindings[binding].name.clone(), self.bindings[binding].span, Role::State, dimension);
        (self.drafts.states[index].start, self.drafts.states[index].free) = (term, free);
        Ok(Value::of(self.leaf(Leaf::State(index)), dimension))
    }

    pub(super) fn connect_der(&mut self, target: &'a Expr, rate: &'a Expr) -> Checked<()> {
        let (term, _) = self.any_number(target)?;
        let state = match self.graph.node(self.graph.id(term)) {
            Node::Leaf(number) => match self.leaves[number as usize] {
                Leaf::State(index) if self.drafts.states[index].role == Role::State => Some(index),
                _ => None,
            },
            _ => None,
        };
        let name = self.text(target.span);
        let index = state
            .ok_or_else(|| self.error(target.span, format!("`{name}` is not a `state`, so it cannot have a `der`")))?;
        let rate = self.here(rate);
        match self.drafts.states[index].der.replace(rate) {
            Some(_) => Err(self.error(target.span, format!("`{name}` already has a `der`"))),
            None => Ok(()),
        }
    }

    /// The rate of a `state`.
    pub(super) fn der(&mut self, index: usize, used_at: Span) -> Checked<Term<'a>> {
        let State { span, scope, der, dimension, .. } = self.drafts.states[index];
        let name = self.text(span);
        let what = format!("the rate of `{name}`");
        self.lazily(
            |this| &mut this.drafts.states[index].inflow,
            (&what, used_at),
            |this| match der {
                Some(der) => Ok(this.law(der, dimension.per(Dimension::TIME).without_angle_below(), &what)),
                None => Err(this.within(scope, |this| {
                    this.error(span, format!("the state `{name}` has no rate; add `der {name} = ...;`"))
                })),
            },
        )
    }

    /// A sampled signal holds two numbers: its value, and the time of its next sample.
    pub(super) fn sample(&mut self, binding: usize, value: &'a Expr, fields: &'a [Field]) -> Checked<Value<'a>> {
        let fields = self.fields("sample", self.bindings[binding].span, fields, &["period", "start"]);
        let period = self.needed_field(&fields, "period", Dimension::TIME);
        self.require(
            Term::zero().less(period),
            fields.span_of("period"),
            &self.bindings[binding].name.clone(),
            "the period must be positive",
        );
        // With a `start`, the unit is known without the value, which may then read the signal itself.
        let (start, dimension) = self.any_number(fields.get("start").unwrap_or(value))?;
        let dimension = dimension.unwrap_or_default();
        self.drafts.samples.push(Sample { value: self.here(value), dimension, period, start });
        Ok(Value::of(self.leaf(Leaf::Sample(2 * (self.drafts.samples.len() - 1))), dimension))
    }

    /// What the sampled signals hold from now on.
    pub(super) fn next_samples(&mut self) -> Vec<Term<'a>> {
        let mut held = Vec::new();
        for (index, Sample { value, dimension, period, .. }) in self.drafts.samples.clone().into_iter().enumerate() {
            let fresh =
                self.within(value.scope, |this| this.number(value.syntax, dimension, "this sample, by its `start`,"));
            let (fresh, [old, next]) = (self.or_invalid(fresh), [0, 1].map(|k| self.leaf(Leaf::Sample(2 * index + k))));
            // The margin lets a step that lands on the period, but for round-off, take the sample.
            let periods = self.leaf(Leaf::Time) / period + Term::Literal(1e-6);
            let following = (periods.unary(Unary::Floor) + Term::one()) * period;
            held.extend([(periods * period).if_less(next, old, fresh), following]);
        }
        held
    }
}
