//! The value of each name, worked out on its first use.

use super::Checker;
use super::drafts::Lazy;
use super::functions::built_in_functions;
use super::value::Value;
use crate::dimension::Dimension;
use crate::ids::{BindingId, IdVec, ScopeId};
use crate::model::Leaf;
use crate::resolve::{Binding, BuiltIn, Category, Checked, Constants, FUNCTIONS, Meaning, Origin, Resolver};
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Expr, ExprKind, Name, Word};
use crate::term::Term;

/// How many names of a ring of definitions a message lists.
const RING_SHOWN: usize = 8;

#[derive(Default)]
struct Slot<'a> {
    value: Lazy<Value<'a>>,
    used: bool,
}

/// What is known of each binding. The list grows on demand, as names are declared while others are evaluated.
#[derive(Default)]
pub struct Values<'a>(IdVec<BindingId, Slot<'a>>);

impl<'a> Values<'a> {
    fn slot(&mut self, binding: BindingId) -> &mut Slot<'a> {
        while self.0.next_id() <= binding {
            self.0.push(Slot::default());
        }
        &mut self.0[binding]
    }

    /// The value, unless it has an error.
    pub fn known(&self, binding: BindingId) -> Option<&Value<'a>> {
        if let Lazy::Done(Ok(value)) = &self.0.get(binding.0)?.value { Some(value) } else { None }
    }

    pub fn is_used(&self, binding: BindingId) -> bool {
        self.0.get(binding.0).is_some_and(|slot| slot.used)
    }
}

impl<'a> Constants<'a> for Checker<'_, 'a> {
    fn resolver(&mut self) -> &mut Resolver<'a> {
        self.resolver
    }

    fn whole_number(&mut self, expr: &'a Expr, what: &str) -> Checked<usize> {
        self.count(expr, what)
    }

    fn length(&mut self, list: &'a Expr) -> Checked<usize> {
        // Indexed names are counted unread, as they may name what a block has yet to declare.
        if let ExprKind::Name(name) = &list.kind
            && name.index.is_none()
            && let Meaning::Family(members) = self.resolver.meaning(name, &name.word.text)?
        {
            return Ok(members.len());
        }
        Ok(self.list(list)?.len())
    }

    fn decide(&mut self, condition: &'a Expr) -> Checked<Option<bool>> {
        Ok(self.truth(condition)?.literal().map(|holds| holds > 0.5))
    }

    fn give_up(&mut self) {
        self.evaluations = usize::MAX / 2;
    }
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn binding(&self, binding: BindingId) -> &Binding<'a> {
        &self.resolver.names.bindings[binding]
    }

    pub(super) fn within<T>(&mut self, scope: ScopeId, job: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.resolver.scope, scope);
        let result = job(self);
        self.resolver.scope = outer;
        result
    }

    /// Gives a function's parameter its value, in the scope of one call.
    pub(super) fn bind_argument(&mut self, parameter: &Word, value: Value<'a>) {
        if let Ok(binding) = self.resolver.bind_word(parameter, Origin::Argument) {
            self.values.slot(binding).value = Lazy::Done(Ok(value));
        }
    }

    pub(super) fn look_up(&mut self, name: &'a Name) -> Checked<Value<'a>> {
        let (key, span) = (self.key(name)?, name.word.span);
        self.resolver.offer(span, Category::Function, built_in_functions());
        let meaning = self.resolver.meaning(name, &key)?;
        self.value_meant(meaning, span)
    }

    pub(super) fn value_meant(&mut self, meaning: Meaning<'a>, span: Span) -> Checked<Value<'a>> {
        match meaning {
            Meaning::Binding(binding) => self.use_binding(binding, span),
            Meaning::Family(members) => {
                let values = Vec::from_iter(members.into_iter().map(|member| self.use_binding(member, span)));
                self.spend(values.len(), span).and(values.into_iter().collect()).map(Value::List)
            }
            Meaning::Item(list, index) => self.use_binding(list, span).and_then(|list| self.item(&list, index, span)),
            Meaning::Function(closure) => self.within(FUNCTIONS, |this| this.evaluate(closure)),
            Meaning::BuiltIn(built_in) => Ok(match built_in {
                BuiltIn::Pi => Value::of(Term::Literal(std::f64::consts::PI), Dimension::NONE.with_any_angle()),
                BuiltIn::Time => Value::of(self.symbols.leaf(Leaf::Time), Dimension::TIME),
                BuiltIn::True => Value::Truth(Term::one()),
                BuiltIn::False => Value::Truth(Term::zero()),
                BuiltIn::Ground => self.structure.ground(),
                BuiltIn::Fluid => Value::Fluid,
                BuiltIn::Energy => Value::Energy,
            }),
        }
    }

    pub(super) fn use_binding(&mut self, binding: BindingId, used_at: Span) -> Checked<Value<'a>> {
        self.values.slot(binding).used = true;
        self.resolver.note_definition(used_at, self.binding(binding).span);
        self.value_of(binding, used_at)
    }

    pub(super) fn value_of(&mut self, binding: BindingId, used_at: Span) -> Checked<Value<'a>> {
        if let Some(inside) = self.binding(binding).inside {
            return Ok(Value::Part(inside));
        }
        match &self.values.slot(binding).value {
            Lazy::Done(value) => value.clone(),
            Lazy::Busy => {
                let ring = self.open_bindings.iter().skip_while(|&&open| open != binding).skip(1).take(RING_SHOWN);
                let through: Vec<String> = ring.map(|&open| format!("`{}`", self.binding(open).name)).collect();
                let through =
                    if through.is_empty() { String::new() } else { format!(", through {}", through.join(", ")) };
                Err(self.error(used_at, format!("`{}` refers to itself{through}", self.binding(binding).name)))
            }
            Lazy::Waiting => {
                self.values.slot(binding).value = Lazy::Busy;
                self.open_bindings.push(binding);
                let value = self.within(self.binding(binding).scope, |this| this.define(binding));
                self.open_bindings.pop();
                if let Ok(value) = &value {
                    self.resolver.note_value(self.binding(binding).span, || value.describe());
                }
                self.values.slot(binding).value = Lazy::Done(value.clone());
                value
            }
        }
    }

    /// The value in a slot, working it out if this is its first use.
    pub(super) fn lazily<T: Clone>(
        &mut self,
        slot: impl for<'c> Fn(&'c mut Self) -> &'c mut Lazy<T>,
        (what, used_at): (&str, Span),
        work: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        match slot(self).clone() {
            Lazy::Done(value) => value,
            Lazy::Busy => Err(self.error(used_at, format!("{what} refers to itself"))),
            Lazy::Waiting => {
                *slot(self) = Lazy::Busy;
                let value = work(self);
                *slot(self) = Lazy::Done(value.clone());
                value
            }
        }
    }
}
