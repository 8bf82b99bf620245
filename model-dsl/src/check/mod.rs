//! Types and dimensions: from resolved names to a [`CheckedModel`].
//!
//! Statements come in any order, so the [`Checker`] evaluates each definition on its first use. It connects each
//! `force`, `flow` and the like to its target, evaluates what is left, and hands over the result. The `review` then
//! judges that as a whole, and changes nothing.
//!
//! The checker borrows the resolver, which says what each name means. Work that evaluates nothing is not the checker's:
//! it is a method of what it reads or fills, such as the `Structure`, the `Drafts` or the `Marker`.

mod accounts;
mod axes;
mod bodies;
pub mod checked;
mod circuit;
mod cycle;
mod definitions;
mod drafts;
mod evenness;
mod events;
mod expression;
mod fields;
mod flexible;
mod fluid;
mod frames;
mod functions;
mod hinged_lines;
mod hydraulics;
mod intrinsics;
mod joints;
mod lists;
mod losses;
pub mod marks;
mod masses;
mod members;
mod offsets;
mod oil;
mod operators;
mod params;
mod ranges;
mod rates;
mod requirements;
mod review;
mod scope;
mod sensors;
mod settings;
mod shapes;
mod solids;
mod states;
pub mod structure;
mod studies;
mod table_params;
mod tables;
mod terrain;
mod value;

pub use axes::dimensions;
pub use definitions::field_name;
pub use review::{Findings, Outline};

use std::sync::Arc;

use crate::graph::Graph;
use crate::ids::{BindingId, ScopeId};
use crate::load::ROOT;
use crate::model::Leaf;
use crate::resolve::{Checked, Reported, Resolver, Unnamed, expand};
use crate::source::Span;
use crate::symbols::Symbols;
use crate::syntax::ast::Document;
use crate::term::Term;
use checked::{CheckedModel, Interface};
use drafts::Drafts;
use marks::{Marker, Marks};
use review::Review;
use scope::Values;
use structure::Structure;

/// Where an error of the whole model is reported.
const TOP: Span = Span { file: ROOT, start: 0, end: 0 };

/// A model without errors.
pub struct Approved<'a> {
    pub model: CheckedModel<'a>,
    pub symbols: Symbols<'a>,
    pub findings: Findings<'a>,
}

/// Evaluates expressions, and holds each to the type and dimension that its place needs.
struct Checker<'r, 'a> {
    documents: &'a [Arc<Document>],
    resolver: &'r mut Resolver<'a>,
    symbols: Symbols<'a>,
    values: Values<'a>,
    structure: Structure<'a>,
    interface: Interface<'a>,
    drafts: Drafts<'a>,
    marker: Marker<'a>,
    /// Work done so far, against the limits.
    evaluations: usize,
    depth: usize,
    /// The definitions being evaluated, outermost first.
    open_bindings: Vec<BindingId>,
    /// The functions being called, by body and scope.
    open_calls: Vec<(Span, ScopeId)>,
}

/// The errors of a model that does not pass stay with the resolver.
pub fn check<'a>(
    graph: &'a Graph,
    resolver: &mut Resolver<'a>,
    documents: &'a [Arc<Document>],
) -> Option<Approved<'a>> {
    let mut checker = Checker {
        documents,
        resolver,
        symbols: Symbols::new(graph),
        values: Values::default(),
        structure: Structure::default(),
        interface: Interface::default(),
        drafts: Drafts::default(),
        marker: Marker { graph, marks: Marks::default() },
        evaluations: 0,
        depth: 0,
        open_bindings: Vec::new(),
        open_calls: Vec::new(),
    };
    let Unnamed { actions, conditions } = expand(documents, &mut checker);
    checker.expose_studied_fields(&conditions);
    checker.connect(actions);
    for binding in checker.resolver.names.bindings.ids() {
        checker.value_of(binding, checker.binding(binding).span).ok();
    }
    checker.sort_variables();
    checker.check_conditions(conditions);
    let doc = documents[ROOT..].iter().map(|document| document.doc.as_str()).find(|doc| !doc.is_empty());
    let model = checker.finish(doc.unwrap_or(""));

    let Checker { resolver, symbols, values, drafts, .. } = checker;
    let review = Review {
        documents,
        names: &resolver.names,
        values: &values,
        drafts: &drafts,
        model: &model,
        symbols: &symbols,
    };
    match review.run() {
        Ok(findings) if resolver.errors.is_empty() => return Some(Approved { model, symbols, findings }),
        Ok(_) => {}
        Err(errors) => errors.into_iter().for_each(|error| _ = resolver.error(error.span, error.message)),
    }
    None
}

impl<'a> Checker<'_, 'a> {
    /// Evaluates the laws that no definition has needed, and hands over all that is known.
    fn finish(&mut self, doc: &'a str) -> CheckedModel<'a> {
        self.check_terrain();
        let (gravity, solver, (duration, cycle)) = (self.gravity(), self.solver(), self.cycle());
        let (samples, circuit) = (self.samples(), self.circuit());
        self.check_ders();
        let loads = self.frame_loads();
        self.check_axis_forces();
        let dampers = self.modal_dampers();
        self.watch_ranges();
        let accounts = self.accounts(&circuit, &loads);
        self.interface.estimate_guesses();
        let (whens, statics) = (self.whens(), self.statics());
        self.structure.terrain = self.drawn_terrain();
        CheckedModel {
            doc,
            structure: std::mem::take(&mut self.structure),
            interface: std::mem::take(&mut self.interface),
            gravity,
            axes: self.drafts.axes(),
            loads,
            dampers,
            drives: std::mem::take(&mut self.drafts.constraints),
            states: self.drafts.states(),
            circuit,
            accounts,
            initials: std::mem::take(&mut self.drafts.initials),
            samples,
            discretes: std::mem::take(&mut self.drafts.discretes),
            whens,
            delays: std::mem::take(&mut self.drafts.delays),
            marks: std::mem::take(&mut self.marker.marks),
            requirements: std::mem::take(&mut self.drafts.requirements),
            expectations: std::mem::take(&mut self.drafts.expectations),
            watches: std::mem::take(&mut self.drafts.watches),
            statics,
            solver,
            cycle,
            duration,
            at_rest: !self.resolver.names.settings.at_rest.is_empty(),
        }
    }

    fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.resolver.error(span, message)
    }

    /// The value, or a stand-in that lets checking go on.
    fn or_invalid(&mut self, term: Checked<Term<'a>>) -> Term<'a> {
        term.unwrap_or_else(|Reported| self.symbols.leaf(Leaf::Invalid))
    }
}
