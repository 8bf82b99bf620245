//! The published cases, outside benchmarks and example machines that ship with flatmech.

use flatmech::__private::Subject;

macro_rules! ship {
    ($($name:ident = $path:literal;)*) => {
        flatmech::mechanism! { $(pub mod $name = $path;)* }

        /// Every shipped model.
        #[doc(hidden)]
        #[must_use]
        pub fn catalogue() -> Vec<Subject> {
            vec![$(Subject::generated::<$name::Model>()),*]
        }
    };
}

ship! {
    four_bar = "mech/four_bar.mech";
    crane = "mech/crane.mech";
}
