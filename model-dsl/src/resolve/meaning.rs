//! What a name in an expression means. Its index has been worked out, and nothing else needs a value.

use super::{Category, Checked, MODEL, Reported, Resolver};
use crate::ids::{BindingId, ScopeId};
use crate::limits;
use crate::load::LIBRARY;
use crate::source::{Span, suggest};
use crate::syntax::ast::{Expr, Name};

#[derive(Clone, Copy)]
pub enum BuiltIn {
    Pi,
    Time,
    True,
    False,
    Ground,
    Fluid,
    Energy,
}

impl BuiltIn {
    const NAMED: [(&str, Self); 7] = [
        ("pi", Self::Pi),
        ("time", Self::Time),
        ("true", Self::True),
        ("false", Self::False),
        ("ground", Self::Ground),
        ("fluid", Self::Fluid),
        ("energy", Self::Energy),
    ];

    fn named(name: &str) -> Option<Self> {
        Self::NAMED.iter().find(|known| known.0 == name).map(|known| known.1)
    }

    /// Whether a name cannot be defined anew. A model's own `energy` hides the built-in one.
    pub(super) fn is_reserved(name: &str) -> bool {
        Self::named(name).is_some_and(|built_in| !matches!(built_in, Self::Energy))
    }
}

pub enum Meaning<'a> {
    Binding(BindingId),
    /// `x`, as the list of `x[0]`, `x[1]` and so on.
    Family(Vec<BindingId>),
    /// `x[i]`, as an item of the list `x`.
    Item(BindingId, &'a Expr),
    /// The closure of a `function`.
    Function(&'a Expr),
    BuiltIn(BuiltIn),
}

impl<'a> Resolver<'a> {
    /// A name that stands alone. `key` is that name with its index.
    pub fn meaning(&mut self, name: &'a Name, key: &str) -> Checked<Meaning<'a>> {
        let span = name.word.span;
        // The library's own shafts and the like stay on the true ground.
        let mount = || self.names.mount_of(self.scope).filter(|_| key == "ground" && span.file != LIBRARY);
        if let Some(binding) = self.find(key).or_else(mount) {
            return Ok(Meaning::Binding(binding));
        }
        if let Some(closure) = self.names.shared_function(&name.word) {
            self.note_definition(span, closure.span);
            return Ok(Meaning::Function(closure));
        }
        if let Some(built_in) = BuiltIn::named(key) {
            return Ok(Meaning::BuiltIn(built_in));
        }
        let scopes = Vec::from_iter(self.names.enclosing(self.scope));
        self.in_lists(name, &scopes).ok_or_else(|| self.unknown_name(key, span, &scopes))
    }

    /// A name inside a part.
    pub fn member(&mut self, part: ScopeId, name: &'a Name, key: &str) -> Checked<Meaning<'a>> {
        let own = self.names.scopes[part].names.get(key).map(|&binding| Meaning::Binding(binding));
        own.or_else(|| self.in_lists(name, &[part])).ok_or_else(|| {
            let scope = &self.names.scopes[part];
            let offered = scope.names.iter().filter(|(_, binding)| !self.names.bindings[**binding].is_port());
            let advice = suggest(key, offered.map(|(name, _)| name.as_str()));
            let message = format!("`{}` has no `{key}`{advice}", scope.prefix.trim_end_matches('.'));
            self.offer_names(name.word.span, Category::Member, &[part]);
            self.error(name.word.span, message)
        })
    }

    /// A name that no statement in these scopes declares as it stands.
    fn in_lists(&mut self, Name { word, index }: &'a Name, scopes: &[ScopeId]) -> Option<Meaning<'a>> {
        scopes.iter().find_map(|&scope| match index {
            None => Some(self.family(scope, &word.text)).filter(|members| !members.is_empty()).map(Meaning::Family),
            Some(index) => self.names.scopes[scope].names.get(&word.text).map(|&list| Meaning::Item(list, index)),
        })
    }

    /// All the names `stem[0]`, `stem[1]` and so on in a scope, by their index.
    fn family(&mut self, scope: ScopeId, stem: &str) -> Vec<BindingId> {
        let (scope, prefix) = (&mut self.names.scopes[scope], format!("{stem}["));
        let members = scope.names.range(prefix.clone()..).take_while(|(key, _)| key.starts_with(&prefix));
        let mut members: Vec<_> = members.map(|(key, &binding)| (key.len(), binding)).collect();
        // The keys of one length are in order already.
        members.sort_by_key(|member| member.0);
        scope.closed.extend(members.first().map(|_| stem.to_owned()));
        members.into_iter().map(|member| member.1).collect()
    }

    /// Reports a name that is neither in sight nor built in.
    fn unknown_name(&mut self, key: &str, span: Span, in_sight: &[ScopeId]) -> Reported {
        let built_in = BuiltIn::NAMED.map(|known| known.0);
        self.offer_names(span, Category::Name, in_sight);
        self.offer(span, Category::Name, built_in);
        let functions = Vec::from_iter(self.names.functions.iter().map(|(&name, closure)| (name, Some(closure.span))));
        self.offer_defined(span, Category::Function, functions);
        // Advice takes a look at every name, so none is sought for an error that will not be shown.
        // In the library, a name is missing only if the loop that declares it has had an error.
        if self.errors.len() > limits::ERRORS || span.file == LIBRARY && !self.errors.is_empty() {
            return Reported;
        }
        let scopes = &self.names.scopes;
        if scopes[MODEL].names.contains_key(key) {
            return self
                .error(span, format!("a component cannot see `{key}` outside it; pass it as a port or a field"));
        }
        let visible = in_sight.iter().flat_map(|&scope| scopes[scope].names.keys());
        let advice = suggest(key, visible.map(String::as_str).chain(built_in));
        let advice = if advice.ends_with('?') { advice.as_str() } else { "" };
        self.error(span, format!("unknown name `{key}`{advice}"))
    }
}
