//! The C functions of FMI 3.0, which asks that those of every kind of unit be there.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use flatmech_core::Model;

use crate::instance::{self, Instance, Saved, Status, call};
use crate::log::{Log, c_text};
use crate::unit::Unit;

pub type Logger = unsafe extern "C" fn(*mut c_void, Status, *const c_char, *const c_char);

pub unsafe fn instantiate<M: Model>(
    expected: &str,
    token: *const c_char,
    environment: *mut c_void,
    logger: Option<Logger>,
    is_logging: bool,
    uses_events: bool,
) -> *mut Instance {
    let log = move |status: Status, category: &CStr, message: &str| {
        if let Some(logger) = logger {
            unsafe { logger(environment, status, category.as_ptr(), c_text(message).as_ptr()) };
        }
    };
    let create = || if uses_events { Err("this unit has no event mode".into()) } else { Ok(Unit::of::<M>()) };
    unsafe { instance::create((expected, token), Log::new(is_logging, log), create) }
}

#[unsafe(no_mangle)]
extern "C" fn fmi3GetVersion() -> *const c_char {
    c"3.0".as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn fmi3InstantiateModelExchange() -> *mut Instance {
    ptr::null_mut()
}

#[unsafe(no_mangle)]
extern "C" fn fmi3InstantiateScheduledExecution() -> *mut Instance {
    ptr::null_mut()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fmi3FreeInstance(this: *mut Instance) {
    unsafe { instance::free(this) }
}

exports! {
    fn fmi3SetDebugLogging(this, is_on: bool, count: usize, categories: *const *const c_char) =
        instance::switch_log(this, is_on, (categories, count));
    fn fmi3EnterInitializationMode(this, _has_tolerance: bool, _tolerance: f64, start: f64, has_stop: bool, stop: f64) =
        call(this, |unit| unit.set_span(start, has_stop.then_some(stop)));
    fn fmi3ExitInitializationMode(this) = call(this, |unit| unit.initialise());
    fn fmi3Terminate(this) = call(this, |_| Ok(()));
    fn fmi3Reset(this) = instance::reset(this);
    fn fmi3GetFloat64(this, references: *const u32, count: usize, values: *mut f64, room: usize) =
        instance::get(this, (references, count), (values, room));
    fn fmi3SetFloat64(this, references: *const u32, count: usize, values: *const f64, room: usize) =
        instance::set(this, (references, count), (values, room));
    fn fmi3GetFMUState(this, state: *mut Saved) = instance::save(this, state);
    fn fmi3SetFMUState(this, state: Saved) = instance::restore(this, state);
    fn fmi3FreeFMUState(_this, state: *mut Saved) = instance::forget(state);
    fn fmi3SerializedFMUStateSize(this, state: Saved, size: *mut usize) = instance::measure(this, state, size);
    fn fmi3SerializeFMUState(this, state: Saved, bytes: *mut u8, size: usize) =
        instance::serialise(this, state, (bytes, size));
    fn fmi3DeserializeFMUState(this, bytes: *const u8, size: usize, state: *mut Saved) =
        instance::deserialise(this, (bytes, size), state);
    fn fmi3GetDirectionalDerivative(
        this, unknowns: *const u32, rows: usize, knowns: *const u32, columns: usize,
        seed: *const f64, seeds: usize, changes: *mut f64, room: usize
    ) = instance::differentiate(this, [(unknowns, rows), (knowns, columns)], (seed, seeds), (changes, room));
    fn fmi3DoStep(
        this, from: f64, length: f64, _no_return: bool,
        has_event: *mut bool, wants_end: *mut bool, returned_early: *mut bool, reached: *mut f64
    ) = instance::step(this, |unit| {
        let outcome = unit.step(from, length);
        [has_event, wants_end, returned_early].into_iter().filter(|flag| !flag.is_null()).for_each(|flag| *flag = false);
        if !wants_end.is_null() {
            *wants_end = unit.has_stopped();
        }
        if !reached.is_null() {
            *reached = unit.time();
        }
        outcome
    });
}

instance::unused! {
    refused: fmi3EnterEventMode fmi3GetNumberOfVariableDependencies fmi3GetVariableDependencies
        fmi3GetAdjointDerivative fmi3EnterConfigurationMode fmi3ExitConfigurationMode fmi3GetIntervalDecimal
        fmi3GetIntervalFraction fmi3GetShiftDecimal fmi3GetShiftFraction fmi3SetIntervalDecimal fmi3SetIntervalFraction
        fmi3SetShiftDecimal fmi3SetShiftFraction fmi3EvaluateDiscreteStates fmi3UpdateDiscreteStates
        fmi3EnterContinuousTimeMode fmi3CompletedIntegratorStep fmi3SetTime fmi3SetContinuousStates
        fmi3GetContinuousStateDerivatives fmi3GetEventIndicators fmi3GetContinuousStates
        fmi3GetNominalsOfContinuousStates fmi3GetNumberOfEventIndicators fmi3GetNumberOfContinuousStates
        fmi3EnterStepMode fmi3GetOutputDerivatives fmi3ActivateModelPartition;
    without variables: fmi3GetFloat32 fmi3GetInt8 fmi3GetUInt8 fmi3GetInt16 fmi3GetUInt16 fmi3GetInt32 fmi3GetUInt32
        fmi3GetInt64 fmi3GetUInt64 fmi3GetBoolean fmi3GetString fmi3GetBinary fmi3GetClock
        fmi3SetFloat32 fmi3SetInt8 fmi3SetUInt8 fmi3SetInt16 fmi3SetUInt16 fmi3SetInt32 fmi3SetUInt32
        fmi3SetInt64 fmi3SetUInt64 fmi3SetBoolean fmi3SetString fmi3SetBinary fmi3SetClock;
}
