//! The value of each name, worked out on its first use.

use std::collections::BTreeSet;

use crate::check::Checker;
use crate::check::drafts::Lazy;
use crate::check::value::{Arguments, Value};
use crate::check::variables::definitions;
use crate::dimension::Dimension;
use crate::expand::{Binding, FUNCTIONS, Found, Meaning, Scoped, key};
use crate::feedback::Checked;
use crate::ids::{BindingId, IdVec, ScopeId};
use crate::model::Leaf;
use crate::resolve::BuiltIn;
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
pub struct Values<'a> {
    slots: IdVec<BindingId, Slot<'a>>,
    /// The indexed names that have been read together as a list.
    pub counted: BTreeSet<(ScopeId, &'a str)>,
    /// Work done so far, against the limit.
    pub evaluations: usize,
}

impl<'a> Values<'a> {
    fn slot(&mut self, binding: BindingId) -> &mut Slot<'a> {
        while self.slots.next_id() <= binding {
            self.slots.push(Slot::default());
        }
        &mut self.slots[binding]
    }

    /// The value, unless it has an error.
    pub fn known(&self, binding: BindingId) -> Option<&Value<'a>> {
        if let Lazy::Done(Ok(value)) = &self.slots.get(binding.0)?.value { Some(value) } else { None }
    }

    pub fn is_used(&self, binding: BindingId) -> bool {
        self.slots.get(binding.0).is_some_and(|slot| slot.used)
    }

    pub fn give_up(&mut self) {
        self.evaluations = usize::MAX / 2;
    }
}

impl<'r, 'a> Checker<'r, 'a> {
    pub fn binding(&self, binding: BindingId) -> &'r Binding<'a> {
        &self.names.bindings[binding]
    }

    pub fn here<T: ?Sized>(&self, syntax: &'a T) -> Scoped<'a, T> {
        Scoped { scope: self.scope, syntax }
    }

    /// Does a job among the statements of a scope.
    pub fn within<T>(&mut self, scope: ScopeId, job: impl FnOnce(&mut Self) -> T) -> T {
        self.within_call(scope, Arguments::default(), job)
    }

    /// The same inside functions, with their arguments.
    pub fn within_call<T>(&mut self, scope: ScopeId, arguments: Arguments<'a>, job: impl FnOnce(&mut Self) -> T) -> T {
        use std::mem::replace;
        let caller = replace(&mut self.reporter.caller, self.names.caller(scope));
        let outer = (replace(&mut self.scope, scope), replace(&mut self.arguments, arguments), caller);
        let result = job(self);
        (self.scope, self.arguments, self.reporter.caller) = outer;
        result
    }

    pub fn key(&mut self, Name { word, index }: &'a Name) -> Checked<String> {
        Ok(key(&word.text, index.as_ref().map(|index| self.count(index, "an index")).transpose()?))
    }

    pub fn look_up(&mut self, name: &'a Name) -> Checked<Value<'a>> {
        let key = self.key(name)?;
        match self.names.meaning(self.scope, name, &key) {
            Some(found) => self.value_found(found, &name.word),
            None => Err(self.names.missing(self.scope, name, &key, &mut self.reporter)),
        }
    }

    /// How many items a list has. Indexed names are counted unread, as they may name what a block has yet to declare.
    pub fn length(&mut self, list: &'a Expr) -> Checked<usize> {
        if let ExprKind::Name(name) = &list.kind
            && let Some((Meaning::Family(scope, members), _)) = self.names.meaning(self.scope, name, "")
        {
            self.values.counted.insert((scope, &name.word.text));
            return Ok(members.len());
        }
        Ok(self.list(list)?.len())
    }

    pub fn value_found(&mut self, (meaning, index): Found<'a>, word: &'a Word) -> Checked<Value<'a>> {
        let whole = self.value_meant(meaning, word)?;
        if let Some(index) = index { self.item(&whole, index, word.span) } else { Ok(whole) }
    }

    fn value_meant(&mut self, meaning: Meaning<'a>, &Word { ref text, span }: &'a Word) -> Checked<Value<'a>> {
        match meaning {
            Meaning::Binding(binding) => self.use_binding(binding, span),
            Meaning::Family(scope, members) => {
                self.values.counted.insert((scope, text));
                let values = Vec::from_iter(members.into_iter().map(|member| self.use_binding(member, span)));
                self.spend(values.len(), span).and(values.into_iter().collect()).map(Value::List)
            }
            Meaning::Argument { outward, place } => Ok(self.arguments.get(outward, place)),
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

    pub fn use_binding(&mut self, binding: BindingId, used_at: Span) -> Checked<Value<'a>> {
        self.values.slot(binding).used = true;
        self.reporter.feedback.note_definition(used_at, self.binding(binding).span);
        self.value_of(binding, used_at)
    }

    pub fn value_of(&mut self, binding: BindingId, used_at: Span) -> Checked<Value<'a>> {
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
                let value = self.within(self.binding(binding).scope, |this| definitions::define(this, binding));
                self.open_bindings.pop();
                if let Ok(value) = &value {
                    self.reporter.feedback.note_value(self.binding(binding).span, || value.describe());
                }
                self.values.slot(binding).value = Lazy::Done(value.clone());
                value
            }
        }
    }

    /// The value in a slot, working it out if this is its first use.
    pub fn lazily<T: Clone>(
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
