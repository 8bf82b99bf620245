//! Names, and finding what they stand for.

use std::collections::BTreeMap;

use super::drafts::{Lazy, Scoped};
use super::value::Value;
use super::{Checked, Checker};
use crate::dimension::Dimension;
use crate::model::Leaf;
use crate::scalar::Scalar;
use crate::source::{Span, suggest};
use crate::syntax::ast::{Construct, Definition, Expr, Name, Word};
use crate::term::Term;

/// The scope of the model's own statements.
pub const MODEL: usize = 0;
const BUILT_IN: [&str; 7] = ["pi", "time", "true", "false", "ground", "fluid", "energy"];

/// The part that a scope is the inside of.
#[derive(Clone, Copy)]
pub struct Instance<'a> {
    pub construct: &'a Construct,
    /// Where the component is defined, which tells components apart.
    pub component: Span,
    /// Where the part is declared.
    pub outer: usize,
}

#[derive(Default)]
pub struct Scope<'a> {
    pub names: BTreeMap<String, usize>,
    /// The scope around a loop's body or a function's. A part has none: it sees nothing outside.
    pub parent: Option<usize>,
    pub instance: Option<Instance<'a>>,
    /// What stands before and after its names in messages, as in `boom.pin[2]`.
    pub prefix: String,
    pub suffix: String,
}

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// A statement, with what the part's fields give for it.
    Definition(&'a Definition, Option<Scoped<'a, Expr>>),
    /// A port of some kind, with its argument.
    Port(&'a Word, Scoped<'a, Expr>),
    Known,
}

pub struct Binding<'a> {
    /// The full name.
    pub name: String,
    pub span: Span,
    pub doc: &'a str,
    pub scope: usize,
    pub origin: Origin<'a>,
    pub value: Lazy<Value<'a>>,
    pub used: bool,
}

impl<'a> Checker<'a> {
    pub(super) fn within<T>(&mut self, scope: usize, job: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = job(self);
        self.scope = outer;
        result
    }

    pub(super) fn here<T: ?Sized>(&self, syntax: &'a T) -> Scoped<'a, T> {
        Scoped { scope: self.scope, syntax }
    }

    fn enclosing(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    /// The model's or the part's scope that holds this one.
    pub(super) fn home(&self, scope: usize) -> usize {
        self.enclosing(scope).last().unwrap_or(scope)
    }

    pub(super) fn instance_of(&self, scope: usize) -> Option<Instance<'a>> {
        self.scopes[self.home(scope)].instance
    }

    /// A new scope inside `parent`, in which some names have known values.
    pub(super) fn inner_scope(&mut self, parent: usize, suffix: &str, known: Vec<(&Word, Value<'a>)>) -> usize {
        let (prefix, suffix) = (self.scopes[parent].prefix.clone(), self.scopes[parent].suffix.clone() + suffix);
        self.scopes.push(Scope { parent: Some(parent), prefix, suffix, ..Scope::default() });
        let scope = self.scopes.len() - 1;
        for (word, value) in known {
            if let Ok(binding) = self.within(scope, |this| this.bind(word.text.clone(), word.span, "", Origin::Known)) {
                self.bindings[binding].value = Lazy::Done(Ok(value));
            }
        }
        scope
    }

    /// Declares a name. One with an index belongs to the whole model or part, not to its loop.
    pub(super) fn bind(&mut self, key: String, span: Span, doc: &'a str, origin: Origin<'a>) -> Checked<usize> {
        let owner = if key.ends_with(']') { self.home(self.scope) } else { self.scope };
        if BUILT_IN[..6].contains(&key.as_str()) || key == "if" {
            return Err(self.error(span, format!("`{key}` is built in; choose another name")));
        }
        if let Some(&first) = self.scopes[owner].names.get(&key) {
            let first = self.bindings[first].span;
            let place = match first.file == span.file {
                true => String::new(),
                false => format!(", first in {}", self.files[first.file].path),
            };
            return Err(self.error(span, format!("`{key}` is defined twice{place}")));
        }
        let Scope { prefix, suffix, names, .. } = &mut self.scopes[owner];
        let name = format!("{prefix}{key}{suffix}");
        names.insert(key, self.bindings.len());
        self.bindings.push(Binding { name, span, doc, scope: self.scope, origin, value: Lazy::Waiting, used: false });
        Ok(self.bindings.len() - 1)
    }

    /// A name as scopes hold it, with its index worked out.
    pub(super) fn key(&mut self, name: &'a Name) -> Checked<String> {
        match &name.index {
            None => Ok(name.word.text.clone()),
            Some(index) => Ok(format!("{}[{}]", name.word.text, self.count(index, "an index")?)),
        }
    }

    pub(super) fn find(&self, key: &str) -> Option<usize> {
        self.enclosing(self.scope).find_map(|scope| self.scopes[scope].names.get(key).copied())
    }

    pub(super) fn look_up(&mut self, name: &'a Name) -> Checked<Value<'a>> {
        let (key, span) = (self.key(name)?, name.word.span);
        if let Some(binding) = self.find(&key) {
            return self.use_binding(binding, span);
        }
        Ok(match key.as_str() {
            "pi" => Value::of(Term::Literal(std::f64::consts::PI), Dimension::NONE),
            "time" => Value::of(self.leaf(Leaf::Time), Dimension::TIME),
            "true" => Value::Truth(Term::one()),
            "false" => Value::Truth(Term::zero()),
            "ground" => self.ground(),
            "fluid" => Value::Fluid,
            "energy" => Value::Energy,
            _ if self.scopes[MODEL].names.contains_key(&key) => {
                let message = format!("a component cannot see `{key}` outside it; pass it as a port or a field");
                return Err(self.error(span, message));
            }
            _ => {
                let visible = self.enclosing(self.scope).flat_map(|scope| self.scopes[scope].names.keys());
                let advice = suggest(&key, visible.map(String::as_str).chain(BUILT_IN));
                let advice = if advice.ends_with('?') { advice.as_str() } else { "" };
                return Err(self.error(span, format!("unknown name `{key}`{advice}")));
            }
        })
    }

    pub(super) fn use_binding(&mut self, binding: usize, used_at: Span) -> Checked<Value<'a>> {
        self.bindings[binding].used = true;
        self.resolve(binding, used_at)
    }

    pub(super) fn resolve(&mut self, binding: usize, used_at: Span) -> Checked<Value<'a>> {
        match &self.bindings[binding].value {
            Lazy::Done(value) => value.clone(),
            Lazy::Busy => {
                let ring = self.open_bindings.iter().skip_while(|&&open| open != binding).skip(1).take(8);
                let through: Vec<String> = ring.map(|&open| format!("`{}`", self.bindings[open].name)).collect();
                let through =
                    if through.is_empty() { String::new() } else { format!(", through {}", through.join(", ")) };
                Err(self.error(used_at, format!("`{}` refers to itself{through}", self.bindings[binding].name)))
            }
            Lazy::Waiting => {
                self.bindings[binding].value = Lazy::Busy;
                self.open_bindings.push(binding);
                let value = self.within(self.bindings[binding].scope, |this| this.define(binding));
                self.open_bindings.pop();
                self.bindings[binding].value = Lazy::Done(value.clone());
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

impl Binding<'_> {
    /// Whether it is a port whose argument was wrong, so that a connection may be missing.
    pub fn is_failed_port(&self) -> bool {
        matches!((self.origin, &self.value), (Origin::Port(..), Lazy::Done(Err(_))))
    }
}
