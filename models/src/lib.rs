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

/// Compiles the models of this crate for a program, and lists them with the large machines for the command and
/// Python. Those hold them all as text, since compiling them would take longer than the rest of the installation.
macro_rules! ship {
    ({ $($(#[$attribute:ident])* $name:ident = $path:literal;)* } $parts:tt $($package:ident::$module:ident;)*) => {
        #[cfg(feature = "generated")]
        flatmech::mechanism! { $($(#[$attribute])* pub mod $name = $path;)* }

        #[cfg(feature = "texts")]
        const FILES: &[(&str, &str)] = texts!([$($path),*] $parts);

        /// Each shipped model's name, with the path and text of its own file and those beside it.
        #[cfg(feature = "texts")]
        #[doc(hidden)]
        pub static MODELS: &[(&str, &[(&str, &str)])] =
            &[$((stringify!($name), FILES),)* $((stringify!($module), $package::FILES),)*];
    };
}

#[cfg(feature = "texts")]
macro_rules! texts {
    ($([$($path:literal),*])*) => { &[$($(($path, include_str!(concat!("../", $path))),)*)*] };
}

ship! {
    {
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
    ["mech/parts/four_bar_without_seal.mech", "mech/parts/long_cylinder.mech", "mech/parts/paper_circuit.mech"]
    flatmech_machines::excavator;
    flatmech_machines::excavator_yard;
    flatmech_machines::log_crane;
    flatmech_machines::telehandler;
    flatmech_tractor::tractor;
    flatmech_harvester::harvester;
    flatmech_mobile_crane::mobile_crane;
    flatmech_mobile_crane::reeved_crane;
    flatmech_mine_loader::mine_loader;
    flatmech_concrete_sprayer::concrete_sprayer;
}
