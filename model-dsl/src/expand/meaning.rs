//! Which of the expanded model's names a reference leads to, from one part and one round of each loop.

use super::{Names, SENSOR};
use crate::feedback::{Category, Checked, Reported, Reporter};
use crate::ids::{BindingId, ScopeId};
use crate::limits;
use crate::load::LIBRARY;
use crate::resolve::{BuiltIn, Referent};
use crate::source::{suggest, suggest_nearest};
use crate::syntax::ast::{Expr, ExprKind, Name};

pub enum Meaning<'a> {
    Binding(BindingId),
    /// `x`, as the list of `x[0]`, `x[1]` and so on in a scope.
    Family(ScopeId, Vec<BindingId>),
    /// A parameter of the function so many functions further out.
    Argument {
        outward: usize,
        place: usize,
    },
    /// The closure of a `function`.
    Function(&'a Expr),
    BuiltIn(BuiltIn),
}

/// A meaning, and an index that is yet to be applied to its value.
pub type Found<'a> = (Meaning<'a>, Option<&'a Expr>);

impl<'a> Names<'a> {
    /// A name that stands alone, if it exists. `key` is that name with its index.
    pub fn meaning(&self, scope: ScopeId, name: &'a Name, key: &str) -> Option<Found<'a>> {
        self.references.referents(name).iter().find_map(|&referent| match referent {
            Referent::Argument { outward, place } => Some((Meaning::Argument { outward, place }, name.index.as_ref())),
            Referent::Plain { outward } => self.plain(self.enclosing(scope).nth(outward)?, name),
            Referent::Indexed => self.indexed(self.home(scope), name, key),
            Referent::Function(closure) => Some((Meaning::Function(closure), None)),
            // The library's own shafts and the like stay on the true ground.
            Referent::BuiltIn(BuiltIn::Ground) if name.word.span.file != LIBRARY => {
                Some((self.mount_of(scope).map_or(Meaning::BuiltIn(BuiltIn::Ground), Meaning::Binding), None))
            }
            Referent::BuiltIn(built_in) => Some((Meaning::BuiltIn(built_in), None)),
            Referent::BuiltInFunction => None,
        })
    }

    /// The binding that a name without an index stands for, if it stands for one.
    pub fn binding_named(&self, scope: ScopeId, expr: &'a Expr) -> Option<BindingId> {
        let ExprKind::Name(name) = &expr.kind else { return None };
        if let (Meaning::Binding(binding), None) = self.meaning(scope, name, "")? { Some(binding) } else { None }
    }

    /// A name inside a part.
    pub fn member(
        &self,
        part: ScopeId,
        name: &'a Name,
        key: &str,
        reporter: &mut Reporter<'_, 'a>,
    ) -> Checked<Found<'a>> {
        let (plain, indexed) = (|| self.plain(part, name), || self.indexed(part, name, key));
        let found = if name.index.is_some() { indexed().or_else(plain) } else { plain().or_else(indexed) };
        found.ok_or_else(|| {
            let all = self.scopes[part].names.iter().map(|(key, &binding)| (key.as_str(), &self.bindings[binding]));
            let advice = suggest(key, all.clone().filter(|it| !it.1.is_port()).map(|it| it.0));
            let stems = all.filter(|it| !it.0.starts_with(SENSOR));
            let stems = stems.map(|(key, binding)| (key.split('[').next().unwrap_or(key), Some(binding.span)));
            reporter.feedback.offer_defined(name.word.span, Category::Member, stems);
            reporter.error(name.word.span, format!("`{}` has no `{key}`{advice}", self.part_name(part)))
        })
    }

    fn plain(&self, scope: ScopeId, name: &'a Name) -> Option<Found<'a>> {
        Some((Meaning::Binding(*self.scopes[scope].names.get(&name.word.text)?), name.index.as_ref()))
    }

    fn indexed(&self, scope: ScopeId, name: &Name, key: &str) -> Option<Found<'a>> {
        let names = &self.scopes[scope].names;
        if name.index.is_some() {
            return Some((Meaning::Binding(*names.get(key)?), None));
        }
        let prefix = format!("{}[", name.word.text);
        let mut members = Vec::from_iter(names.range(prefix.clone()..).take_while(|(key, _)| key.starts_with(&prefix)));
        // The keys of one length are in order already.
        members.sort_by_key(|member| member.0.len());
        (!members.is_empty()).then(|| (Meaning::Family(scope, members.into_iter().map(|it| *it.1).collect()), None))
    }

    /// Reports a name that has no meaning here.
    pub fn missing(&self, scope: ScopeId, name: &Name, key: &str, reporter: &mut Reporter<'_, 'a>) -> Reported {
        let (span, errors) = (name.word.span, reporter.feedback.errors.len());
        // In the library, a name is missing only if the loop that declares it has had an error.
        if errors > limits::ERRORS || span.file == LIBRARY && errors > 0 {
            Reported
        } else if self.references.referents(name).is_empty() {
            reporter.raise(self.references.faults(span))
        } else if name.index.is_some() {
            let advice = suggest_nearest(key, self.scopes[self.home(scope)].names.keys().map(String::as_str));
            reporter.error(span, format!("unknown name `{key}`{advice}"))
        } else {
            reporter
                .error(span, format!("`{key}` does not exist here, as the block that defines it has not been taken"))
        }
    }
}
