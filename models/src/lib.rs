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
    pub mod four_bar = "mech/four_bar.mech";
    pub mod four_bar_bengisu_akay = "mech/four_bar_bengisu_akay.mech";
    pub mod four_bar_lugre = "mech/four_bar_lugre.mech";
    pub mod four_bar_modified_lugre = "mech/four_bar_modified_lugre.mech";
    pub mod boom_linkage = "mech/boom_linkage.mech";
    pub mod quick_return = "mech/quick_return.mech";
    pub mod estimator_four_bar = "mech/estimator_four_bar.mech";
    #[batch]
    pub mod crane = "mech/crane.mech";
    pub mod crane_hanging_load = "mech/crane_hanging_load.mech";
    pub mod double_four_bar = "mech/double_four_bar.mech";
    pub mod bricard = "mech/bricard.mech";
    pub mod flyball = "mech/flyball.mech";
}
