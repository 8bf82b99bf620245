//! The shipped cases as generated code under the other methods.
#![allow(dead_code)]

macro_rules! variants {
    ($($name:ident: $file:literal { $($fields:tt)* })*) => {
        flatmech::mechanism! { $(pub mod $name { include $file; solver { $($fields)* }; })* }
    };
}

variants! {
    four_bar_double_step: "../models/mech/four_bar.mech" { method: double_step }
    bengisu_akay_double_step: "../models/mech/four_bar_bengisu_akay.mech" { method: double_step }
    lugre_double_step: "../models/mech/four_bar_lugre.mech" { method: double_step }
    modified_lugre_double_step: "../models/mech/four_bar_modified_lugre.mech" { method: double_step }
    boom_linkage_double_step: "../models/mech/boom_linkage.mech" { method: double_step }
    quick_return_double_step: "../models/mech/quick_return.mech" { method: double_step }
    estimator_double_step: "../models/mech/estimator_four_bar.mech" { method: double_step }
    crane_double_step: "../models/mech/crane.mech" { method: double_step }
    four_bar_penalty: "../models/mech/four_bar.mech" { method: penalty }
    four_bar_iterated_penalty: "../models/mech/four_bar.mech" { method: iterated_penalty }
    four_bar_lagrange: "../models/mech/four_bar.mech" { method: lagrange_multipliers }
    four_bar_rk4: "../models/mech/four_bar.mech" { method: iterated_penalty, integrator: rk4, step: 0.02 ms }
    crane_euler: "../models/mech/crane.mech" { hydraulics: euler, substeps: 50 }
    crane_substeps: "../models/mech/crane.mech" { hydraulics: trapezoidal, substeps: 4 }
}
