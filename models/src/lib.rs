//! The published cases, outside benchmarks and example machines that ship with flatmech.
//!
//! ```
//! use flatmech_models::four_bar;
//!
//! let params = four_bar::Params { pump_pressure: 9e6, ..Default::default() };
//! let mut sim = flatmech::Simulation::<four_bar::Model>::new(params)?;
//! let start = sim.outputs().length;
//! sim.inputs_mut().command = 10.0;
//! sim.advance(1.0)?;
//! assert!(sim.outputs().length > start + 0.05);
//! # Ok::<(), flatmech::Error>(())
//! ```
//!
//! To write a model of your own, see the [`flatmech`] crate.

use flatmech::__private::Subject;

macro_rules! ship {
    ($($(#[$attribute:ident])* $name:ident = $path:literal;)*) => {
        flatmech::mechanism! { $($(#[$attribute])* pub mod $name = $path;)* }

        /// Every shipped model.
        #[doc(hidden)]
        #[must_use]
        pub fn catalogue() -> Vec<Subject> {
            [$(Subject::generated::<$name::Model>()),*].into_iter().chain(flatmech_machines::catalogue()).collect()
        }
    };
}

ship! {
    #[batch]
    four_bar = "mech/four_bar.mech";
    four_bar_bengisu_akay = "mech/four_bar_bengisu_akay.mech";
    four_bar_lugre = "mech/four_bar_lugre.mech";
    four_bar_modified_lugre = "mech/four_bar_modified_lugre.mech";
    boom_linkage = "mech/boom_linkage.mech";
    quick_return = "mech/quick_return.mech";
    estimator_four_bar = "mech/estimator_four_bar.mech";
    #[batch]
    crane = "mech/crane.mech";
    crane_hanging_load = "mech/crane_hanging_load.mech";
    double_four_bar = "mech/double_four_bar.mech";
    bricard = "mech/bricard.mech";
    flyball = "mech/flyball.mech";
}
