//! The published cases, outside benchmarks and example machines that ship with flatmech. The feature `generated` gives a
//! module for each of the small ones.
//!
//! ```
//! # #[cfg(feature = "generated")] {
//! use flatmech_models::four_bar;
//!
//! let params = four_bar::Params { pump_pressure: 9e6, ..Default::default() };
//! let mut sim = flatmech::Simulation::<four_bar::Model>::new(params)?;
//! let start = sim.outputs().length;
//! sim.inputs_mut().command = 10.0;
//! sim.advance(1.0)?;
//! assert!(sim.outputs().length > start + 0.05);
//! # }
//! # Ok::<(), flatmech::Error>(())
//! ```
//!
//! To write a model of your own, see the `flatmech` crate.

#[cfg(feature = "generated")]
flatmech::mechanism! {
    #[batch]
    pub mod four_bar { include "flatmech:four_bar"; }
    pub mod four_bar_bengisu_akay { include "flatmech:four_bar_bengisu_akay"; }
    pub mod four_bar_lugre { include "flatmech:four_bar_lugre"; }
    pub mod four_bar_modified_lugre { include "flatmech:four_bar_modified_lugre"; }
    pub mod boom_linkage { include "flatmech:boom_linkage"; }
    pub mod quick_return { include "flatmech:quick_return"; }
    pub mod estimator_four_bar { include "flatmech:estimator_four_bar"; }
    #[batch]
    pub mod crane { include "flatmech:crane"; }
    pub mod crane_hanging_load { include "flatmech:crane_hanging_load"; }
    pub mod double_four_bar { include "flatmech:double_four_bar"; }
    pub mod bricard { include "flatmech:bricard"; }
    pub mod flyball { include "flatmech:flyball"; }
}
