//! First-order states and sampled signals.

use flatmech_layout::Role;

use crate::check::Checker;
use crate::check::checked;
use crate::check::drafts::{Drafts, Lazy, Sample, State};
use crate::check::value::Value;
use crate::dimension::Dimension;
use crate::feedback::Checked;
use crate::ids::{BindingId, IdVec, StateId};
use crate::load::LIBRARY;
use crate::model::Leaf;
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Expr, Field};
use crate::term::Term;

impl<'a> Drafts<'a> {
    pub fn states(&self) -> IdVec<StateId, checked::State<'a>> {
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

/// Adds a state that starts at zero.
pub fn add_state(checker: &mut Checker<'_, '_>, name: String, span: Span, role: Role, dimension: Dimension) -> StateId {
    let (start, scope) = (Term::zero(), checker.scope);
    checker.drafts.states.push(State {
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

pub fn state<'a>(checker: &mut Checker<'_, 'a>, binding: BindingId, start: &'a Expr) -> Checked<Value<'a>> {
    let (start, free) = start.without_guess();
    let (start, last_resort) =
        if start.span.file == LIBRARY { start.without_call("last_resort") } else { (start, false) };
    let (term, dimension) = checker.any_number(start)?;
    checker.keep_off_reactions(&[term], start.span, "a start value")?;
    let dimension = dimension.unwrap_or_default();
    let index = add_state(
        checker,
        checker.binding(binding).name.clone(),
        checker.binding(binding).span,
        Role::State,
        dimension,
    );
    let state = &mut checker.drafts.states[index];
    (state.start, state.free, state.last_resort) = (term, free, last_resort);
    Ok(Value::of(checker.symbols.state(index), dimension))
}

pub fn connect_der<'a>(checker: &mut Checker<'_, 'a>, target: &'a Expr, rate: &'a Expr) -> Checked<()> {
    let (term, _) = checker.any_number(target)?;
    let state = match checker.symbols.as_leaf(checker.symbols.graph.id(term)) {
        Some(Leaf::State(index)) => {
            Some(StateId(index)).filter(|&state| checker.drafts.states[state].role == Role::State)
        }
        _ => None,
    };
    let name = checker.names.text(target.span);
    let index = state
        .ok_or_else(|| checker.error(target.span, format!("`{name}` is not a `state`, so it cannot have a `der`")))?;
    let rate = checker.here(rate);
    match checker.drafts.states[index].der.replace(rate) {
        Some(_) => Err(checker.error(target.span, format!("`{name}` already has a `der`"))),
        None => Ok(()),
    }
}

/// The rate of a `state`.
pub fn der<'a>(checker: &mut Checker<'_, 'a>, index: StateId, used_at: Span) -> Checked<Term<'a>> {
    let State { span, scope, der, dimension, .. } = checker.drafts.states[index];
    let name = checker.names.text(span);
    let what = format!("the rate of `{name}`");
    checker.lazily(
        |checker| &mut checker.drafts.states[index].rate,
        (&what, used_at),
        |checker| match der {
            Some(der) => Ok(checker.law(der, dimension.product(Dimension::TIME, -1).as_implied(), &what)),
            None => Err(checker.within(scope, |checker| {
                checker.error(span, format!("the state `{name}` has no rate; add `der {name} = ...;`"))
            })),
        },
    )
}

/// A sampled signal holds two numbers: its value, and the time of its next sample.
pub fn sample<'a>(
    checker: &mut Checker<'_, 'a>,
    binding: BindingId,
    value: &'a Expr,
    fields: &'a [Field],
) -> Checked<Value<'a>> {
    let fields = checker.reporter.fields("sample", checker.binding(binding).span, fields, &["period", "start"]);
    let period = checker.needed_field(&fields, "period", Dimension::TIME);
    checker.require(
        Term::zero().less(period),
        fields.span_of("period"),
        &checker.binding(binding).name.clone(),
        "the period must be positive",
    );
    // With a `start`, the unit is known without the value, which may then read the signal itself.
    let (start, dimension) = checker.any_number(fields.get("start").unwrap_or(value))?;
    let dimension = dimension.unwrap_or_default();
    checker.drafts.samples.push(Sample { binding, value: checker.here(value), dimension, period, start });
    Ok(Value::of(checker.symbols.leaf(Leaf::Sample(2 * (checker.drafts.samples.len() - 1))), dimension))
}

pub fn samples<'a>(checker: &mut Checker<'_, 'a>) -> Vec<checked::Sample<'a>> {
    let samples =
        checker.drafts.samples.clone().into_iter().map(|Sample { binding, value, dimension, period, start }| {
            let value = checker
                .within(value.scope, |checker| checker.number(value.syntax, dimension, "this sample, by its `start`,"));
            checked::Sample {
                name: checker.binding(binding).name.clone(),
                value: checker.or_invalid(value),
                period,
                start,
            }
        });
    samples.collect()
}

pub fn check_ders(checker: &mut Checker<'_, '_>) {
    for state in checker.drafts.states.ids() {
        if checker.drafts.states[state].role == Role::State {
            der(checker, state, checker.drafts.states[state].span).ok();
        }
    }
}
