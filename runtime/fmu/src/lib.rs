//! A generated model as an FMI co-simulation unit. `flatmech build --fmu` writes the crate that uses this.
//!
//! The C functions are declared here, from the standard's headers: `fmi-sys` needs libclang on
//! every user's machine, and `fmi-export` has neither FMI 2.0 nor saved states.

// Every function here is called from C, under the standard's rules for its pointers.
#![allow(unsafe_code, non_snake_case, clippy::missing_safety_doc)]

/// Exports C functions that take an instance and give a status.
macro_rules! exports {
    ($(fn $name:ident($instance:ident $(, $argument:ident: $type:ty)*) = $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($instance: *mut Instance $(, $argument: $type)*) -> Status {
            unsafe { $body }
        }
    )*};
}

mod derivatives;
mod fmi2;
mod fmi3;
mod instance;
mod log;
mod platform;
mod unit;

use flatmech_layout::Description;

pub use fmi2::{Callbacks, instantiate as instantiate2};
pub use fmi3::{Logger, instantiate as instantiate3};
pub use instance::Instance;
pub use log::CATEGORIES;
pub use platform::folder;

/// What a value reference stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Time,
    Step,
    Param(usize),
    Input(usize),
    Output(usize),
    /// A `guess`, as the start solved it.
    Solved(usize),
}

impl Slot {
    /// Every variable, in the order of the value references.
    pub fn all(description: &Description) -> impl Iterator<Item = Self> {
        let Description { layout, params, .. } = description;
        let guesses = (0..layout.params).filter(|&index| params[index].guess_size.is_some());
        ([Self::Time, Self::Step].into_iter())
            .chain((0..layout.params).map(Self::Param))
            .chain((0..layout.inputs).map(Self::Input))
            .chain((0..layout.outputs).map(Self::Output))
            .chain(guesses.map(Self::Solved))
    }

    fn at(description: &Description, reference: u32) -> Option<Self> {
        Self::all(description).nth(reference as usize)
    }

    /// The model's variable, unless this is the unit's own.
    pub fn variable(self, description: &Description) -> Option<&flatmech_layout::Variable> {
        match self {
            Self::Time | Self::Step => None,
            Self::Param(index) | Self::Solved(index) => Some(&description.params[index]),
            Self::Input(index) => Some(&description.inputs[index]),
            Self::Output(index) => Some(&description.outputs[index]),
        }
    }

    pub fn name(self, description: &Description) -> String {
        match (self, self.variable(description)) {
            (Self::Solved(_), Some(variable)) => format!("{}.solved", variable.name),
            (_, Some(variable)) => variable.name.to_string(),
            (Self::Time, None) => "time".to_owned(),
            (_, None) => "solver.step".to_owned(),
        }
    }
}

/// Writes the two functions that know the model. All others are exported by this crate.
#[doc(hidden)]
#[macro_export]
macro_rules! __export_fmu {
    ($model:ty, $token:literal) => {
        const _: () = {
            use ::core::ffi::{c_char, c_int, c_void};
            use $crate::{Callbacks, Instance, Logger, instantiate2, instantiate3};

            #[unsafe(no_mangle)]
            unsafe extern "C" fn fmi2Instantiate(
                name: *const c_char,
                kind: c_int,
                token: *const c_char,
                _resources: *const c_char,
                callbacks: *const Callbacks,
                _visible: c_int,
                logging: c_int,
            ) -> *mut Instance {
                unsafe { instantiate2::<$model>($token, token, name, kind, callbacks, logging != 0) }
            }

            #[unsafe(no_mangle)]
            unsafe extern "C" fn fmi3InstantiateCoSimulation(
                _name: *const c_char,
                token: *const c_char,
                _resources: *const c_char,
                _visible: bool,
                logging: bool,
                event_mode: bool,
                _early_return: bool,
                _intermediate: *const u32,
                _intermediate_count: usize,
                environment: *mut c_void,
                logger: Option<Logger>,
                _update: *const c_void,
            ) -> *mut Instance {
                unsafe { instantiate3::<$model>($token, token, environment, logger, logging, event_mode) }
            }
        };
    };
}
