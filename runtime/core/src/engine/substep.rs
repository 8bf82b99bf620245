//! The stream of accepted substeps, which all who follow a run read.

use flatmech_layout::Query;

use crate::system::System;

/// A whole step, or a piece of one. Nothing jumps within it.
#[derive(Clone, Copy)]
pub struct Substep<'a> {
    pub system: &'a dyn System,
    pub constants: &'a [f64],
    /// The point at its start, after any jump of the inputs and any event there.
    pub start: &'a [f64],
    /// The point at its end, before any.
    pub end: &'a [f64],
    pub length: f64,
    /// Whether the step ends with it.
    pub is_last: bool,
}

pub type Observer<'o> = &'o mut dyn FnMut(Substep<'_>);

impl Substep<'_> {
    /// When it ends.
    #[must_use]
    pub fn time(&self) -> f64 {
        self.end[self.system.description().layout.time()]
    }

    /// Writes the outputs at its end.
    pub fn outputs(&self, values: &mut [f64]) {
        self.system.query(Query::Outputs, self.constants, self.end, values);
    }
}
