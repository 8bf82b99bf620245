//! The module `flatmech._native`. The package's Python code gives it its public face, and `_native.pyi` its types.

mod analysis;
mod design;
mod failure;
mod fit;
mod fleet;
mod graph;
mod log;
mod model;
mod run;
mod setup;
mod simulation;
mod soil;
mod statics;
mod watch;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::analysis::{linearize, sweep};
    #[pymodule_export]
    use crate::design::{differentiate, optimize};
    #[pymodule_export]
    use crate::fit::{fit, validate};
    #[pymodule_export]
    use crate::fleet::Fleet;
    #[pymodule_export]
    use crate::graph::graph;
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
    use crate::soil::{Site, Soil};
    #[pymodule_export]
    use crate::statics::study;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
