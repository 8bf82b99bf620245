//! The C functions of FMI 2.0 for co-simulation.

use std::ffi::{CStr, CString, c_char, c_int, c_void};

use flatmech_core::Model;

use crate::instance::{self, DISCARD, Instance, Saved, Status, call};
use crate::log::{Log, c_text};
use crate::unit::Unit;

const CO_SIMULATION: c_int = 1;
const LAST_SUCCESSFUL_TIME: c_int = 2;
const TERMINATED: c_int = 3;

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
    is_logging: bool,
) -> *mut Instance {
    let name = if name.is_null() { CString::default() } else { unsafe { CStr::from_ptr(name) }.to_owned() };
    let logger = unsafe { callbacks.as_ref() }.and_then(|given| Some((given.logger?, given.environment)));
    let log = move |status: Status, category: &CStr, message: &str| {
        // The importer reads the message as a format for printf.
        let text = c_text(&message.replace('%', "%%"));
        if let Some((logger, environment)) = logger {
            unsafe { logger(environment, name.as_ptr(), status, category.as_ptr(), text.as_ptr()) };
        }
    };
    let create =
        || if kind == CO_SIMULATION { Ok(Unit::of::<M>()) } else { Err("this unit is for co-simulation".into()) };
    unsafe { instance::create((expected, token), Log::new(is_logging, log), create) }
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
    fn fmi2SetDebugLogging(this, is_on: c_int, count: usize, categories: *const *const c_char) =
        instance::switch_log(this, is_on != 0, (categories, count));
    fn fmi2SetupExperiment(this, _has_tolerance: c_int, _tolerance: f64, start: f64, has_stop: c_int, stop: f64) =
        call(this, |unit| unit.set_span(start, (has_stop != 0).then_some(stop)));
    fn fmi2EnterInitializationMode(this) = call(this, |_| Ok(()));
    fn fmi2ExitInitializationMode(this) = call(this, |unit| unit.initialise());
    fn fmi2Terminate(this) = call(this, |_| Ok(()));
    fn fmi2Reset(this) = instance::reset(this);
    fn fmi2GetReal(this, references: *const u32, count: usize, values: *mut f64) =
        instance::get(this, (references, count), (values, count));
    fn fmi2SetReal(this, references: *const u32, count: usize, values: *const f64) =
        instance::set(this, (references, count), (values, count));
    fn fmi2GetFMUstate(this, state: *mut Saved) = instance::save(this, state);
    fn fmi2SetFMUstate(this, state: Saved) = instance::restore(this, state);
    fn fmi2FreeFMUstate(_this, state: *mut Saved) = instance::forget(state);
    fn fmi2SerializedFMUstateSize(this, state: Saved, size: *mut usize) = instance::measure(this, state, size);
    fn fmi2SerializeFMUstate(this, state: Saved, bytes: *mut u8, size: usize) =
        instance::serialise(this, state, (bytes, size));
    fn fmi2DeSerializeFMUstate(this, bytes: *const u8, size: usize, state: *mut Saved) =
        instance::deserialise(this, (bytes, size), state);
    fn fmi2GetDirectionalDerivative(
        this, unknowns: *const u32, rows: usize, knowns: *const u32, columns: usize, seed: *const f64, changes: *mut f64
    ) = instance::differentiate(this, [(unknowns, rows), (knowns, columns)], (seed, columns), (changes, rows));
    fn fmi2DoStep(this, from: f64, length: f64, _no_return: c_int) = {
        let mut has_stopped = false;
        let status = instance::step(this, |unit| unit.step(from, length).map(|()| has_stopped = unit.has_stopped()));
        if has_stopped { DISCARD } else { status }
    };
    fn fmi2GetBooleanStatus(this, kind: c_int, flag: *mut c_int) = match flag.as_mut() {
        Some(flag) if kind == TERMINATED => call(this, |unit| {
            *flag = unit.has_stopped().into();
            Ok(())
        }),
        _ => DISCARD,
    };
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

/// A status that is not available is discarded, and is no error.
macro_rules! unavailable {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> Status {
            DISCARD
        }
    )*};
}

unavailable!(fmi2GetStatus fmi2GetIntegerStatus fmi2GetStringStatus);

instance::unused! {
    refused: fmi2SetRealInputDerivatives fmi2GetRealOutputDerivatives fmi2CancelStep;
    without variables: fmi2GetInteger fmi2GetBoolean fmi2GetString fmi2SetInteger fmi2SetBoolean fmi2SetString;
}
