//! The text of the shipped models. The command and Python run them from it, and any model can include them.
//!
//! This crate is internal to flatmech, and depends on nothing, so that the language itself may use it.
#![no_std]

/// Each folder has its models, and then the files that those only include.
macro_rules! ship {
    ($($folder:literal: $($model:literal)* [$($part:literal)*];)*) => {
        /// The models' names.
        pub static NAMES: &[&str] = &[$($($model,)*)*];
        /// The path and text of every file. No two have the same name.
        pub static FILES: &[(&str, &str)] = &[$($(ship!($folder, $model),)* $(ship!($folder, $part),)*)*];
    };
    ($folder:literal, $name:literal) => {
        (concat!("mech/", $name, ".mech"), include_str!(concat!("../../", $folder, "/", $name, ".mech")))
    };
}

ship! {
    "mech":
        "four_bar" "four_bar_bengisu_akay" "four_bar_lugre" "four_bar_modified_lugre" "boom_linkage" "quick_return"
        "estimator_four_bar" "crane" "crane_hanging_load" "double_four_bar" "bricard" "flyball"
        ["parts/four_bar_without_seal" "parts/long_cylinder" "parts/paper_circuit"];
    "machines/mech": "excavator" "excavator_yard" "log_crane" "log_loader" "telehandler" "telehandler_sheet" ["excavator_machine"];
    "crawler_excavator/mech": "crawler_excavator" "crawler_yard" "crawler_sheet" [];
    "tractor/mech": "tractor" [];
    "harvester/mech": "harvester" [];
    "mobile_crane/mech": "mobile_crane" "reeved_crane" "crane_sheet" ["crane_machine"];
    "mine_loader/mech": "mine_loader" [];
    "concrete_sprayer/mech": "concrete_sprayer" [];
}
