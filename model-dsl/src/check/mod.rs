//! Types and dimensions: from expanded names to a [`CheckedModel`].
//!
//! Statements come in any order, so the [`Checker`] evaluates each definition on its first use. It connects each
//! `force`, `flow` and the like to its target, evaluates what is left, and hands over the result. The `review` then
//! judges that as a whole, and changes nothing.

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
use crate::expand::{Constants, MODEL, Names, Site, Unnamed, expand};
use crate::feedback::{Checked, Feedback, Reported, Reporter};
use crate::resolve::resolve;
use crate::source::Span;
use crate::symbols::Symbols;
use crate::syntax::ast::{Document, Expr};
use crate::term::Term;
use checked::{CheckedModel, Interface};
use drafts::Drafts;
use marks::{Marker, Marks};
use review::Review;
use scope::Values;
use structure::Structure;
use value::{Arguments, Closure};

/// Where an error of the whole model is reported.
const TOP: Span = Span { file: ROOT, start: 0, end: 0 };

/// A model without errors.
pub struct Approved<'a> {
    pub model: CheckedModel<'a>,
    pub symbols: Symbols<'a>,
    pub findings: Findings<'a>,
}

/// All that evaluating has found so far.
struct Evaluation<'a> {
    documents: &'a [Arc<Document>],
    symbols: Symbols<'a>,
    values: Values<'a>,
    structure: Structure<'a>,
    interface: Interface<'a>,
    drafts: Drafts<'a>,
    marker: Marker<'a>,
}

/// Evaluates expressions, and holds each to the type and dimension that its place needs. It only reads the names.
struct Checker<'r, 'a> {
    documents: &'a [Arc<Document>],
    names: &'r Names<'a>,
    reporter: Reporter<'r, 'a>,
    symbols: &'r mut Symbols<'a>,
    values: &'r mut Values<'a>,
    structure: &'r mut Structure<'a>,
    interface: &'r mut Interface<'a>,
    drafts: &'r mut Drafts<'a>,
    marker: &'r mut Marker<'a>,
    /// The part and the round of each loop that names are taken from now, and the arguments in sight there.
    scope: ScopeId,
    arguments: Arguments<'a>,
    depth: usize,
    /// The definitions being evaluated, outermost first.
    open_bindings: Vec<BindingId>,
    /// The functions being called.
    open_calls: Vec<Closure<'a>>,
}

impl<'a> Evaluation<'a> {
    fn checker<'r>(&'r mut self, Site { names, scope, feedback }: Site<'r, 'a>) -> Checker<'r, 'a> {
        let Self { documents, symbols, values, structure, interface, drafts, marker } = self;
        let (reporter, (arguments, depth, open_bindings, open_calls)) = (feedback.reporter(names.caller(scope)), Default::default());
        Checker { documents, names, reporter, symbols, values, structure, interface, drafts, marker, scope, arguments, depth, open_bindings, open_calls }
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

/// Takes a model's syntax through all stages before lowering. If it does not pass, `feedback` has the errors.
pub fn check<'a>(graph: &'a Graph, documents: &'a [Arc<Document>], feedback: &mut Feedback<'a>) -> Option<Approved<'a>> {
    let references = resolve(documents, feedback);

    let (symbols, marker) = (Symbols::new(graph), Marker { graph, marks: Marks::default() });
    let (values, structure, interface, drafts) = Default::default();
    let mut evaluation = Evaluation { documents, symbols, values, structure, interface, drafts, marker };
    let (names, Unnamed { actions, conditions }) = expand(documents, references, &mut evaluation, feedback);

    let mut checker = evaluation.checker(Site { names: &names, scope: MODEL, feedback });
    checker.connect(actions);
    for (id, binding) in names.bindings.entries() {
        checker.value_of(id, binding.span).ok();
    }
    checker.sort_variables();
    checker.check_conditions(conditions);
    let doc = documents[ROOT..].iter().map(|document| document.doc.as_str()).find(|doc| !doc.is_empty());
    let model = checker.finish(doc.unwrap_or(""));

    let Evaluation { symbols, values, drafts, .. } = evaluation;
    match (Review { documents, names: &names, values: &values, drafts: &drafts, model: &model, symbols: &symbols }).run() {
        Ok(findings) if feedback.errors.is_empty() => return Some(Approved { model, symbols, findings }),
        Ok(_) => {}
        Err(errors) => _ = feedback.reporter(None).raise(&errors),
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
            structure: std::mem::take(self.structure),
            interface: std::mem::take(self.interface),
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
            at_rest: !self.names.settings.at_rest.is_empty(),
        }
    }

    fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.reporter.error(span, message)
    }

    /// The value, or a stand-in that lets checking go on.
    fn or_invalid(&mut self, term: Checked<Term<'a>>) -> Term<'a> {
        term.unwrap_or_else(|Reported| self.symbols.leaf(Leaf::Invalid))
    }
}
