//! The C functions of FMI 2.0 for co-simulation.

use std::ffi::{CStr, CString, c_char, c_int, c_void};

use flatmech_core::Model;

use crate::instance::{self, DISCARD, Instance, Saved, Status, call};
use crate::unit::unit;

const CO_SIMULATION: c_int = 1;
const LAST_SUCCESSFUL_TIME: c_int = 2;

#[repr(C)]
pub struct Callbacks {
    logger: Option<unsafe extern "C" fn(*mut c_void, *const c_char, Status, *const c_char, *const c_char, ...)>,
    unused: [*const c_void; 3],
    environment: *mut c_void,
}

pub unsafe fn instantiate<M: Model>(
    expected: &str,
    token: *const c_char,
    name: *const c_char,
    kind: c_int,
    callbacks: *const Callbacks,
) -> *mut Instance {
    let name = if name.is_null() { CString::default() } else { unsafe { CStr::from_ptr(name) }.to_owned() };
    let logger = unsafe { callbacks.as_ref() }.and_then(|given| Some((given.logger?, given.environment)));
    let log = move |status: Status, category: &CStr, message: &CStr| {
        // The importer reads the message as a format for printf, with `#` for a variable's name.
        let text = CString::new(message.to_string_lossy().replace('%', "%%").replace('#', "##")).unwrap_or_default();
        if let Some((logger, environment)) = logger {
            unsafe { logger(environment, name.as_ptr(), status, category.as_ptr(), text.as_ptr()) };
        }
    };
    let create = || if kind == CO_SIMULATION { Ok(unit::<M>()) } else { Err("this unit is for co-simulation".into()) };
    unsafe { instance::create((expected, token), Box::new(log), create) }
}

#[unsafe(no_mangle)]
extern "C" fn fmi2GetTypesPlatform() -> *const c_char {
    c"default".as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn fmi2GetVersion() -> *const c_char {
    c"2.0".as_ptr()
}

exports! {
    fn fmi2SetDebugLogging(this, _on: c_int, _count: usize, _categories: *const c_void) = call(this, |_| Ok(()));
    fn fmi2SetupExperiment(this, _has_tolerance: c_int, _tolerance: f64, start: f64, _has_stop: c_int, _stop: f64) =
        call(this, |unit| unit.set_start_time(start));
    fn fmi2EnterInitializationMode(this) = call(this, |_| Ok(()));
    fn fmi2ExitInitializationMode(this) = call(this, |unit| unit.initialise());
    fn fmi2Terminate(this) = call(this, |_| Ok(()));
    fn fmi2Reset(this) = instance::reset(this);
    fn fmi2GetReal(this, references: *const u32, count: usize, values: *mut f64) =
        instance::get(this, (references, count), values, count);
    fn fmi2SetReal(this, references: *const u32, count: usize, values: *const f64) =
        instance::set(this, (references, count), values, count);
    fn fmi2GetFMUstate(this, state: *mut Saved) = instance::save(this, state);
    fn fmi2SetFMUstate(this, state: Saved) = instance::restore(this, state);
    fn fmi2FreeFMUstate(_this, state: *mut Saved) = instance::forget(state);
    fn fmi2DoStep(this, from: f64, length: f64, _no_return: c_int) =
        instance::step(this, |unit| unit.step(from, length));
    fn fmi2GetRealStatus(this, kind: c_int, time: *mut f64) = match time.as_mut() {
        Some(time) if kind == LAST_SUCCESSFUL_TIME => call(this, |unit| {
            *time = unit.time();
            Ok(())
        }),
        _ => DISCARD,
    };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fmi2FreeInstance(this: *mut Instance) {
    unsafe { instance::free(this) }
}

instance::unused! {
    refused: fmi2SerializedFMUstateSize fmi2SerializeFMUstate fmi2DeSerializeFMUstate fmi2GetDirectionalDerivative
        fmi2SetRealInputDerivatives fmi2GetRealOutputDerivatives fmi2CancelStep fmi2GetStatus fmi2GetIntegerStatus
        fmi2GetBooleanStatus fmi2GetStringStatus;
    without variables: fmi2GetInteger fmi2GetBoolean fmi2GetString fmi2SetInteger fmi2SetBoolean fmi2SetString;
}
