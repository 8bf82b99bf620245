//! The published cases, outside benchmarks and example machines that ship with flatmech.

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
