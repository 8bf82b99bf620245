use flatmech::{Model, generic};

use crate::signals::Digest;

const GENERIC: &str = "the generic solver";

pub type Simulation = flatmech::Simulation<generic::Model>;

/// A model that can be driven.
#[derive(Clone, Debug)]
pub struct Machine {
    pub(crate) model: generic::Model,
}

impl Machine {
    /// A model that [`flatmech::mechanism!`] has compiled.
    #[must_use]
    pub fn generated<M: Model>() -> Self {
        Self::generic(generic::Model::generated::<M>())
    }

    /// A model that was read at run time, be it compiled since or on the generic solver.
    #[must_use]
    pub fn generic(model: generic::Model) -> Self {
        Self { model }
    }

    /// The two solvers agree closely, but not to the bit.
    pub(crate) fn solver(&self) -> &'static str {
        if self.model.is_compiled() { "generated code" } else { GENERIC }
    }

    /// Stands for the words of the model's files. Comments and the breaks between lines do not count.
    pub(crate) fn digest(&self) -> String {
        let lines = self.model.texts().flat_map(str::lines).filter_map(|line| line.split("//").next());
        Digest::of_text(&Vec::from_iter(lines.flat_map(str::split_whitespace)).join(" "))
    }

    /// The same model on the generic solver, if that is the one named.
    pub(crate) fn on_solver(self, solver: &str) -> Self {
        if solver == GENERIC { Self::generic(self.model.interpreted()) } else { self }
    }
}
