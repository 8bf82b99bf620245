//! The module `flatmech._native`. The package's Python code gives it its public face, and `_native.pyi` its types.

mod analysis;
mod failure;
mod fleet;
mod log;
mod model;
mod run;
mod setup;
mod simulation;
mod watch;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::analysis::{fit, linearize, sweep};
    #[pymodule_export]
    use crate::fleet::Fleet;
    #[pymodule_export]
    use crate::log::is_time_title;
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::run::{estimate, run};
    #[pymodule_export]
    use crate::setup::{Setup, seconds};
    #[pymodule_export]
    use crate::simulation::{Simulation, Values};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
