//! The names that are in sight at some place in the text, and which of them a word means.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::built_in::{BuiltIn, arity, built_in_functions};
use super::{Referent, Resolver};
use crate::feedback::Category;
use crate::limits;
use crate::load::{LIBRARY, ROOT};
use crate::source::{Span, suggest, suggest_nearest};
use crate::syntax::ast::{Definition, Name, Statement, StatementKind, Word};

/// Where a name is first defined.
#[derive(Clone, Copy)]
pub struct Defined {
    span: Span,
    /// If there are more, as in the two branches of an `if`, only the expanded model tells which is meant.
    is_sole: bool,
}

#[derive(Default)]
pub struct Block<'a>(BTreeMap<&'a str, Defined>);

impl<'a> Block<'a> {
    pub fn add(&mut self, word: &'a Word) {
        let first = Defined { span: word.span, is_sole: true };
        self.0.entry(&word.text).and_modify(|first| first.is_sole = false).or_insert(first);
    }

    /// Adds the names that some statements define without an index, or those with one. Only the latter reach out of a loop.
    pub fn add_all(&mut self, statements: impl IntoIterator<Item = &'a Statement>, is_indexed: bool) {
        for statement in statements {
            match &statement.kind {
                StatementKind::Define(_, Definition::Sensor(..)) => {}
                StatementKind::Define(name, _) if name.index.is_some() == is_indexed => self.add(&name.word),
                StatementKind::Replace(new) => self.add_all(std::slice::from_ref(&**new), is_indexed),
                StatementKind::If { then, otherwise, .. } => {
                    self.add_all(then, is_indexed);
                    self.add_all(otherwise, is_indexed);
                }
                StatementKind::For { body, .. } | StatementKind::ForEach { body, .. } if is_indexed => {
                    self.add_all(body, is_indexed);
                }
                _ => {}
            }
        }
    }
}

/// The names of a whole model or a component.
#[derive(Default)]
pub struct Declarations<'a> {
    pub plain: Block<'a>,
    pub indexed: Block<'a>,
}

impl<'a> Declarations<'a> {
    pub fn of(statements: impl Iterator<Item = &'a Statement> + Clone) -> Self {
        let mut declarations = Self::default();
        declarations.plain.add_all(statements.clone(), false);
        declarations.indexed.add_all(statements, true);
        declarations
    }
}

/// The lists run from the outermost.
#[derive(Default)]
pub struct Sight<'a> {
    pub home: Rc<Declarations<'a>>,
    pub loops: Vec<Block<'a>>,
    /// The parameters of each function, with their places in its list and in the text.
    pub calls: Vec<BTreeMap<&'a str, (usize, Span)>>,
}

impl<'a> Sight<'a> {
    fn blocks(&self) -> impl Iterator<Item = &Block<'a>> {
        self.loops.iter().rev().chain([&self.home.plain])
    }

    /// The definitions of a name without an index, from the innermost.
    fn plain(&self, word: &str) -> impl Iterator<Item = (Referent<'a>, Defined)> {
        let arguments = self.calls.iter().rev().enumerate().filter_map(move |(outward, parameters)| {
            let &(place, span) = parameters.get(word)?;
            Some((Referent::Argument { outward, place }, Defined { span, is_sole: true }))
        });
        let declared = self.blocks().enumerate();
        arguments.chain(declared.filter_map(move |(outward, it)| Some((Referent::Plain { outward }, *it.0.get(word)?))))
    }

    fn all(&self) -> impl Iterator<Item = (&'a str, Span)> {
        let declared = self.blocks().chain([&self.home.indexed]).flat_map(|block| &block.0);
        self.calls
            .iter()
            .flatten()
            .map(|(&name, it)| (name, it.1))
            .chain(declared.map(|(&name, defined)| (name, defined.span)))
    }
}

impl<'a> Resolver<'_, 'a> {
    pub(super) fn name(&mut self, Name { word, index }: &'a Name, is_called: bool) {
        let (text, is_function) = (word.text.as_str(), is_called && index.is_none());
        let plain = self.sight.plain(text).map(|(referent, defined)| (referent, Some(defined)));
        let indexed = self.sight.home.indexed.0.get(text).map(|&defined| (Referent::Indexed, Some(defined)));
        let shared = self.globals.functions.get(text).filter(|_| word.span.file != LIBRARY);
        let shared = shared.map(|&it| (Referent::Function(it), Some(Defined { span: it.span, is_sole: true })));
        let found: Vec<_> = if index.is_some() {
            indexed.into_iter().chain(plain).collect()
        } else if is_function {
            // The library has further functions of its own.
            let is_built_in = arity(text).is_some() || word.span.file == LIBRARY;
            plain.chain(shared).chain(is_built_in.then_some((Referent::BuiltInFunction, None))).collect()
        } else {
            plain
                .chain(shared)
                .chain(BuiltIn::named(text).map(|it| (Referent::BuiltIn(it), None)))
                .chain(indexed)
                .collect()
        };
        match found.first() {
            None => self.unknown(word, is_function),
            // A value may share its name with a built-in function, and only the check can tell which is called.
            Some((_, Some(Defined { span, is_sole: true }))) if !is_function || arity(text).is_none() => {
                self.feedback.note_definition(word.span, *span);
            }
            Some(_) => {}
        }
        self.found.mentioned.extend(found.iter().find_map(|it| it.1).map(|defined| defined.span));
        self.found.names.insert(word.span, found.into_iter().map(|it| it.0).collect());
    }

    fn unknown(&mut self, word: &Word, is_function: bool) {
        let (built_in, Word { text, span }) = (BuiltIn::NAMED.map(|known| known.0), word);
        if !self.found.words.contains(span) {
            let functions = self.globals.functions.iter().map(|(&name, closure)| (name, Some(closure.span)));
            self.feedback.offer_defined(*span, Category::Name, self.sight.all().map(|it| (it.0, Some(it.1))));
            self.feedback.offer_defined(*span, Category::Function, functions);
            self.feedback.offer(*span, Category::Name, built_in);
            self.feedback.offer(*span, Category::Function, built_in_functions());
        }
        // Advice takes a look at every name, so none is sought past the errors that can be shown.
        let is_advised = self.found.faults.len() <= limits::ERRORS;
        let top = self.globals.tops.get(&ROOT).filter(|top| !Rc::ptr_eq(top, &self.sight.home));
        let message = if is_function {
            let known = built_in_functions().chain(self.globals.functions.keys().copied());
            format!("unknown function `{text}`{}", if is_advised { suggest(text, known) } else { String::new() })
        } else if top.is_some_and(|top| [&top.plain, &top.indexed].iter().any(|it| it.0.contains_key(text.as_str()))) {
            format!("a component cannot see `{text}` outside it; pass it as a port or a field")
        } else {
            let advice = is_advised.then(|| suggest_nearest(text, self.sight.all().map(|it| it.0).chain(built_in)));
            format!("unknown name `{text}`{}", advice.unwrap_or_default())
        };
        self.noting_faults(*span, |reporter| reporter.error(*span, message));
    }
}
