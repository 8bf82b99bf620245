//! The text of the shipped models. The command and Python run them from it, and any model can include them.
//!
//! This crate is internal to flatmech, and depends on nothing, so that the language itself may use it.
//! The files lie beside it, as a packaged crate holds nothing from outside its folder.
#![no_std]

/// The models, and then the files that those only include.
macro_rules! ship {
    ($($model:literal)*; $($part:literal)*) => {
        /// The models' names.
        pub static NAMES: &[&str] = &[$($model,)*];
        /// The path and text of every file.
        pub static FILES: &[(&str, &str)] = &[$(ship!($model),)* $(ship!($part),)*];
    };
    ($name:literal) => {
        (concat!("mech/", $name, ".mech"), include_str!(concat!($name, ".mech")))
    };
}

ship! {
    "four_bar" "four_bar_bengisu_akay" "four_bar_lugre" "four_bar_modified_lugre" "boom_linkage" "quick_return"
    "estimator_four_bar" "crane" "crane_hanging_load" "double_four_bar" "bricard" "flyball"
    "excavator" "excavator_yard" "log_crane" "log_loader" "telehandler" "telehandler_sheet"
    "crawler_excavator" "crawler_yard" "crawler_sheet" "tractor" "harvester"
    "mobile_crane" "reeved_crane" "crane_sheet" "mine_loader" "concrete_sprayer";
    "parts/four_bar_without_seal" "parts/long_cylinder" "parts/paper_circuit" "excavator_machine" "crane_machine"
}
