use flatmech::{Model, generic};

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

    /// The same model on the generic solver, if that is the one named.
    pub(crate) fn on_solver(self, solver: &str) -> Self {
        if solver == GENERIC { Self::generic(self.model.interpreted()) } else { self }
    }
}
