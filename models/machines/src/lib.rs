//! Two whole machines. They have a crate of their own because they take the longest to compile.

use flatmech::__private::Subject;

flatmech::mechanism! {
    pub mod excavator = "mech/excavator.mech";
    pub mod log_crane = "mech/log_crane.mech";
}

/// Both machines, for the command line.
#[doc(hidden)]
#[must_use]
pub fn catalogue() -> Vec<Subject> {
    vec![Subject::generated::<excavator::Model>(), Subject::generated::<log_crane::Model>()]
}
