//! Types and dimensions: from expanded names to a [`CheckedModel`].
//!
//! - The `checker` evaluates expressions. Statements come in any order, so it evaluates each definition on its first use.
//! - `variables`, `mechanics`, `hydraulics` and `library` say what each kind of definition and member means. They are
//!   functions over the checker, and fill the `drafts` and the `structure`.
//! - `assemble` evaluates what is left, and hands over the result.
//! - The `review` judges that as a whole, and changes nothing.

mod assemble;
pub mod checked;
mod checker;
mod circuit;
mod drafts;
mod hydraulics;
mod library;
pub mod marks;
mod mechanics;
mod review;
pub mod structure;
mod value;
mod variables;

pub use mechanics::axes::dimensions;
pub use review::{Findings, Outline};
pub use variables::definitions::field_name;

use std::sync::Arc;

use crate::expand::{MODEL, Site, expand};
use crate::feedback::Feedback;
use crate::graph::Graph;
use crate::load::ROOT;
use crate::resolve::resolve;
use crate::source::Span;
use crate::symbols::Symbols;
use crate::syntax::ast::Document;
use checked::CheckedModel;
use checker::{Checker, Evaluation};
use review::Review;

/// Where an error of the whole model is reported.
const TOP: Span = Span { file: ROOT, start: 0, end: 0 };

/// A model without errors.
pub struct Approved<'a> {
    pub model: CheckedModel<'a>,
    pub symbols: Symbols<'a>,
    pub findings: Findings<'a>,
}

/// Takes a model's syntax through all stages before lowering. If it does not pass, `feedback` has the errors.
pub fn check<'a>(
    graph: &'a Graph,
    documents: &'a [Arc<Document>],
    feedback: &mut Feedback<'a>,
) -> Option<Approved<'a>> {
    let references = resolve(documents, feedback);
    let mut evaluation = Evaluation::new(graph, documents);
    let (names, unnamed) = expand(documents, references, &mut evaluation, feedback);

    let doc = documents[ROOT..].iter().map(|document| document.doc.as_str()).find(|doc| !doc.is_empty());
    let mut checker = evaluation.checker(Site { names: &names, scope: MODEL, feedback });
    let model = assemble::assemble(&mut checker, unnamed, doc.unwrap_or(""));

    let Evaluation { symbols, values, drafts, .. } = evaluation;
    match (Review { documents, names: &names, values: &values, drafts: &drafts, model: &model, symbols: &symbols })
        .run()
    {
        Ok(findings) if feedback.errors.is_empty() => return Some(Approved { model, symbols, findings }),
        Ok(_) => {}
        Err(errors) => _ = feedback.reporter(None).raise(&errors),
    }
    None
}
