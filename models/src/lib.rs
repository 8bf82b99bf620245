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

/// Compiles the models of this crate, and lists them with the large machines. Those ship as text, since compiling
/// them all would take longer than the rest of the installation.
macro_rules! ship {
    ({ $($(#[$attribute:ident])* $name:ident = $path:literal;)* } $($package:ident::$module:ident;)*) => {
        flatmech::mechanism! { $($(#[$attribute])* pub mod $name = $path;)* }

        /// Every shipped model, for the command.
        #[cfg(feature = "command")]
        #[doc(hidden)]
        pub static MODELS: &[flatmech_command::Entry] = &[
            $(flatmech_command::Entry::of::<$name::Model>(),)*
            $(flatmech_command::Entry::text(stringify!($module), $package::FILES),)*
        ];
    };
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
    flatmech_machines::excavator;
    flatmech_machines::excavator_yard;
    flatmech_machines::log_crane;
    flatmech_machines::telehandler;
    flatmech_tractor::tractor;
    flatmech_harvester::harvester;
    flatmech_mobile_crane::mobile_crane;
    flatmech_mine_loader::mine_loader;
}
