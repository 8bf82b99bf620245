//! Judges a model as a whole, once all its expressions are evaluated. Nothing here changes it.

mod commas;
mod lints;
mod outline;
mod topology;
mod validation;

pub use outline::Outline;

use std::sync::Arc;

use super::checked::CheckedModel;
use super::checker::Values;
use super::drafts::Drafts;
use crate::expand::Names;
use crate::ids::JointId;
use crate::source::Diagnostic;
use crate::symbols::Symbols;
use crate::syntax::ast::Document;

pub struct Review<'r, 'a> {
    pub documents: &'a [Arc<Document>],
    pub names: &'r Names<'a>,
    pub values: &'r Values<'a>,
    /// For where in the text each connection was made.
    pub drafts: &'r Drafts<'a>,
    pub model: &'r CheckedModel<'a>,
    pub symbols: &'r Symbols<'a>,
}

/// What the review learns of a model that it lets pass.
pub struct Findings<'a> {
    /// The tree's joints, parents first.
    pub joint_order: Vec<JointId>,
    pub warnings: Vec<Diagnostic>,
    pub outline: Outline<'a>,
}

impl<'a> Review<'_, 'a> {
    pub fn run(&self) -> Result<Findings<'a>, Vec<Diagnostic>> {
        let (joint_order, mut errors) = topology::spanning_tree(&self.model.structure, self.drafts.joint_lost);
        errors.extend(self.bad_field_names().into_iter().chain(self.broken_requirements()).chain(self.excess_size()));
        match errors.is_empty() {
            true => Ok(Findings { joint_order, warnings: self.warnings(), outline: self.outline() }),
            false => Err(errors),
        }
    }
}
