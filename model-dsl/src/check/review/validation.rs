//! Errors that show only in the whole model.

use super::Review;
use crate::check::TOP;
use crate::check::checked::CheckedModel;
use crate::check::variables::definitions::field_name;
use crate::graph::Reads;
use crate::ids::BindingId;
use crate::limits;
use crate::source::Diagnostic;

/// Words that not even a raw identifier can be.
const RESERVED: [&str; 5] = ["self", "Self", "super", "crate", "_"];

impl Review<'_, '_> {
    /// Names that Rust or a CSV file cannot take.
    pub(super) fn bad_field_names(&self) -> Vec<Diagnostic> {
        let mut complaints = Vec::new();
        for (list, is_output) in [
            (&self.model.interface.params, false),
            (&self.model.interface.inputs, false),
            (&self.model.interface.outputs, true),
            (&self.model.interface.sensors, true),
        ] {
            let mut bindings: Vec<BindingId> = list.iter().map(|exposed| exposed.binding).collect();
            bindings.dedup();
            let mut seen = std::collections::BTreeSet::new();
            let is_table_value = |name: &str| {
                let mut values = self.model.interface.tables.iter().flat_map(|table| &table.values);
                std::ptr::eq(list, &self.model.interface.params) && values.any(|value| value.0 == name)
            };
            for binding in bindings.into_iter().map(|binding| &self.names.bindings[binding]) {
                let name = field_name(&binding.name);
                let problem = match name.as_str() {
                    "t" if is_output => "is the name of the time column",
                    _ if RESERVED.contains(&name.as_str()) || !name.is_ascii() => {
                        "cannot be the name of a generated field"
                    }
                    _ if !seen.insert(name.clone()) || is_table_value(&name) => "is the generated field of two names",
                    _ => continue,
                };
                complaints.push(Diagnostic::new(binding.span, format!("`{name}` {problem}; choose another name")));
            }
        }
        complaints
    }

    /// Each requirement that the default parameters break.
    pub(super) fn broken_requirements(&self) -> Vec<Diagnostic> {
        let decided = self.model.requirements.iter().filter(|requirement| requirement.holds.reads().only(Reads::PARAM));
        let decided: Vec<_> =
            decided.map(|requirement| (self.symbols.graph.id(requirement.holds), requirement)).collect();
        let values = self.model.interface.defaults(self.symbols);
        let broken = decided.into_iter().filter(|(holds, _)| values[holds.index()] < 0.5);
        broken.map(|(_, requirement)| requirement.diagnostic.clone()).collect()
    }

    pub(super) fn excess_size(&self) -> Option<Diagnostic> {
        let CheckedModel { structure, states, drives, .. } = self.model;
        let joints: usize =
            structure.joints.iter().map(|joint| joint.freedoms.len().max(joint.locks.len()).max(1)).sum();
        let modes: usize = structure.bodies.iter().flat_map(|body| &body.flexible).map(|body| body.modes.len()).sum();
        let message = format!("the model has more than {} coordinates, constraints and states", limits::UNKNOWNS);
        (joints + modes + states.len() + drives.len() > limits::UNKNOWNS).then(|| Diagnostic::new(TOP, message))
    }
}
