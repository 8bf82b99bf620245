//! What the C functions of both versions share: pointers, errors, and a wall against panics.

use std::any::Any;
use std::ffi::{CStr, CString, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{ptr, slice};

use crate::unit::{Outcome, Unit};

/// Both versions number these alike.
pub type Status = c_int;
pub const OK: Status = 0;
const WARNING: Status = 1;
pub const DISCARD: Status = 2;
pub const ERROR: Status = 3;

/// Hands the importer a message, after its status and its category.
pub type Log = dyn Fn(Status, &CStr, &CStr);

pub type Saved = *mut Box<dyn Unit>;

/// All that one instance has. Instances share nothing.
pub struct Instance {
    unit: Box<dyn Unit>,
    log: Box<Log>,
}

fn c_text(message: &str) -> CString {
    CString::new(message.replace('\0', " ")).unwrap_or_default()
}

/// Runs a job, and tells the importer of its error or its panic.
fn guarded<T>(log: &dyn Fn(Status, &CStr, &CStr), job: impl FnOnce() -> Outcome<T>) -> Option<T> {
    let outcome = catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(format!("internal error: {}", text.unwrap_or("a panic")))
    });
    outcome.map_err(|message| log(ERROR, c"logStatusError", &c_text(&message))).ok()
}

pub unsafe fn create(
    (expected, token): (&str, *const c_char),
    log: Box<Log>,
    unit: impl FnOnce() -> Outcome<Box<dyn Unit>>,
) -> *mut Instance {
    let matches = !token.is_null() && unsafe { CStr::from_ptr(token) }.to_bytes() == expected.as_bytes();
    let unit =
        guarded(&log, || if matches { unit() } else { Err("the model description is not this binary's".into()) });
    unit.map_or(ptr::null_mut(), |unit| Box::into_raw(Box::new(Instance { unit, log })))
}

pub unsafe fn free<T>(pointer: *mut T) {
    if !pointer.is_null() {
        drop(unsafe { Box::from_raw(pointer) });
    }
}

pub unsafe fn call(instance: *mut Instance, job: impl FnOnce(&mut Box<dyn Unit>) -> Outcome) -> Status {
    let done = unsafe { instance.as_mut() }.and_then(|Instance { unit, log }| guarded(log, || job(unit)));
    done.map_or(ERROR, |()| OK)
}

/// Runs a job that steps. A warning is logged, but leaves the status as it is: some importers stop at any other than OK.
pub unsafe fn step(instance: *mut Instance, job: impl FnOnce(&mut Box<dyn Unit>) -> Outcome) -> Status {
    let status = unsafe { call(instance, job) };
    if let Some(Instance { unit, log }) = unsafe { instance.as_mut() } {
        for warning in guarded(log, || Ok(unit.new_warnings())).unwrap_or_default() {
            log(WARNING, c"logStatusWarning", &c_text(&warning.to_string()));
        }
    }
    status
}

pub unsafe fn refuse(instance: *mut Instance, function: &str) -> Status {
    unsafe { call(instance, |_| Err(format!("this unit does not support {function}"))) }
}

/// For the types that no variable has. Some importers ask for an empty list of each.
pub unsafe fn no_variables(instance: *mut Instance, count: usize) -> Status {
    unsafe { call(instance, |_| if count == 0 { Ok(()) } else { Err("every variable is a 64-bit real".into()) }) }
}

/// Runs a job on a list of references, once it is clear that as many values can be reached.
unsafe fn on_list(
    instance: *mut Instance,
    (references, count): (*const u32, usize),
    (values, room): (*const f64, usize),
    job: impl FnOnce(&mut dyn Unit, &[u32]) -> Outcome,
) -> Status {
    let checked = |unit: &mut Box<dyn Unit>| match count {
        0 => Ok(()),
        _ if references.is_null() || values.is_null() || room != count => Err("each reference needs one value".into()),
        _ => job(&mut **unit, unsafe { slice::from_raw_parts(references, count) }),
    };
    unsafe { call(instance, checked) }
}

pub unsafe fn get(instance: *mut Instance, references: (*const u32, usize), values: *mut f64, room: usize) -> Status {
    unsafe {
        on_list(instance, references, (values, room), |unit, references| {
            unit.get(references, slice::from_raw_parts_mut(values, room))
        })
    }
}

pub unsafe fn set(instance: *mut Instance, references: (*const u32, usize), values: *const f64, room: usize) -> Status {
    unsafe {
        on_list(instance, references, (values, room), |unit, references| {
            unit.set(references, slice::from_raw_parts(values, room))
        })
    }
}

pub unsafe fn reset(instance: *mut Instance) -> Status {
    let reset = |unit: &mut Box<dyn Unit>| {
        unit.reset();
        Ok(())
    };
    unsafe { call(instance, reset) }
}

/// A state that is handed in again is overwritten, as the standard asks.
pub unsafe fn save(instance: *mut Instance, state: *mut Saved) -> Status {
    unsafe {
        call(instance, |unit| {
            let state = state.as_mut().ok_or("there is no place for the state")?;
            match state.as_mut() {
                Some(old) => *old = unit.copy(),
                None => *state = Box::into_raw(Box::new(unit.copy())),
            }
            Ok(())
        })
    }
}

pub unsafe fn restore(instance: *mut Instance, state: Saved) -> Status {
    let kind = |unit: &dyn Any| unit.type_id();
    unsafe {
        call(instance, |unit| {
            let state = state.as_ref().filter(|state| kind(&***state) == kind(&**unit));
            *unit = state.ok_or("the state was not saved from this model")?.copy();
            Ok(())
        })
    }
}

pub unsafe fn forget(state: *mut Saved) -> Status {
    if let Some(state) = unsafe { state.as_mut() } {
        unsafe { free(std::mem::replace(state, ptr::null_mut())) };
    }
    OK
}

/// Exports functions that the standard requires and this unit has no use for. Under the C calling
/// convention, the arguments that they leave undeclared do no harm.
macro_rules! unused {
    (refused: $($refused:ident)*; without variables: $($typed:ident)*;) => {
        $(#[unsafe(no_mangle)]
        unsafe extern "C" fn $refused(instance: *mut Instance) -> Status {
            unsafe { instance::refuse(instance, stringify!($refused)) }
        })*
        $(#[unsafe(no_mangle)]
        unsafe extern "C" fn $typed(instance: *mut Instance, _: *const u32, count: usize) -> Status {
            unsafe { instance::no_variables(instance, count) }
        })*
    };
}
pub(crate) use unused;

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn a_panic_becomes_a_logged_error() {
        let heard = RefCell::new(Vec::new());
        let log = |_, _: &CStr, message: &CStr| heard.borrow_mut().push(message.to_owned());
        assert_eq!(guarded::<()>(&log, || std::panic!("out of {}\0", heard.borrow().len())), None);
        assert_eq!(heard.into_inner(), [c"internal error: out of 0 ".to_owned()]);
    }
}
