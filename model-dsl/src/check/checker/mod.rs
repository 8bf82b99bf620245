//! The evaluator of expressions.

mod expression;
mod fields;
mod functions;
mod lists;
mod members;
mod offsets;
mod operators;
mod requirements;
mod scope;
mod tables;

pub use members::COMPONENTS;
pub use offsets::declared_as;
pub use scope::Values;

use std::sync::Arc;

use super::checked::Interface;
use super::drafts::Drafts;
use super::marks::{Marker, Marks};
use super::structure::Structure;
use super::value::{Arguments, Closure};
use crate::expand::{Constants, Names, Site};
use crate::feedback::{Checked, Reported, Reporter};
use crate::graph::Graph;
use crate::ids::{BindingId, ScopeId};
use crate::model::Leaf;
use crate::source::Span;
use crate::symbols::Symbols;
use crate::syntax::ast::{Document, Expr};
use crate::term::Term;

/// All that evaluating has found so far.
pub struct Evaluation<'a> {
    documents: &'a [Arc<Document>],
    pub symbols: Symbols<'a>,
    pub values: Values<'a>,
    structure: Structure<'a>,
    interface: Interface<'a>,
    pub drafts: Drafts<'a>,
    marker: Marker<'a>,
}

/// Evaluates expressions, and holds each to the type and dimension that its place needs. It only reads the names.
pub struct Checker<'r, 'a> {
    documents: &'a [Arc<Document>],
    pub names: &'r Names<'a>,
    pub reporter: Reporter<'r, 'a>,
    pub symbols: &'r mut Symbols<'a>,
    pub values: &'r mut Values<'a>,
    pub structure: &'r mut Structure<'a>,
    pub interface: &'r mut Interface<'a>,
    pub drafts: &'r mut Drafts<'a>,
    pub marker: &'r mut Marker<'a>,
    /// The part and the round of each loop that names are taken from now, and the arguments in sight there.
    pub scope: ScopeId,
    arguments: Arguments<'a>,
    depth: usize,
    /// The definitions being evaluated, outermost first.
    pub open_bindings: Vec<BindingId>,
    /// The functions being called.
    open_calls: Vec<Closure<'a>>,
}

impl<'a> Evaluation<'a> {
    pub fn new(graph: &'a Graph, documents: &'a [Arc<Document>]) -> Self {
        let (symbols, marker) = (Symbols::new(graph), Marker { graph, marks: Marks::default() });
        let (values, structure, interface, drafts) = Default::default();
        Self { documents, symbols, values, structure, interface, drafts, marker }
    }

    pub fn checker<'r>(&'r mut self, Site { names, scope, feedback }: Site<'r, 'a>) -> Checker<'r, 'a> {
        let Self { documents, symbols, values, structure, interface, drafts, marker } = self;
        let (reporter, (arguments, depth, open_bindings, open_calls)) =
            (feedback.reporter(names.caller(scope)), Default::default());
        Checker {
            documents,
            names,
            reporter,
            symbols,
            values,
            structure,
            interface,
            drafts,
            marker,
            scope,
            arguments,
            depth,
            open_bindings,
            open_calls,
        }
    }
}

impl<'a> Constants<'a> for Evaluation<'a> {
    fn whole_number(&mut self, site: Site<'_, 'a>, expr: &'a Expr, what: &str) -> Checked<usize> {
        self.checker(site).count(expr, what)
    }

    fn length(&mut self, site: Site<'_, 'a>, list: &'a Expr) -> Checked<usize> {
        self.checker(site).length(list)
    }

    fn decide(&mut self, site: Site<'_, 'a>, condition: &'a Expr) -> Checked<Option<bool>> {
        Ok(self.checker(site).truth(condition)?.literal().map(|holds| holds > 0.5))
    }

    fn has_counted(&self, scope: ScopeId, stem: &str) -> bool {
        self.values.counted.contains(&(scope, stem))
    }

    fn give_up(&mut self) {
        self.values.give_up();
    }
}

impl<'a> Checker<'_, 'a> {
    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.reporter.error(span, message)
    }

    /// The value, or a stand-in that lets checking go on.
    pub fn or_invalid(&mut self, term: Checked<Term<'a>>) -> Term<'a> {
        term.unwrap_or_else(|Reported| self.symbols.leaf(Leaf::Invalid))
    }
}
