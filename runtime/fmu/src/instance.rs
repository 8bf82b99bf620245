//! What the C functions of both versions share: pointers, errors, and a wall against panics.

use std::ffi::{CStr, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{ptr, slice};

use crate::derivatives;
use crate::log::Log;
use crate::unit::{Outcome, Unit};

/// Both versions number these alike.
pub type Status = c_int;
pub const OK: Status = 0;
pub const WARNING: Status = 1;
pub const DISCARD: Status = 2;
pub const ERROR: Status = 3;

pub type Saved = *mut Unit;

/// All that one instance has. Instances share nothing.
pub struct Instance {
    unit: Unit,
    log: Log,
}

/// Runs a job, and tells the importer of its error or its panic.
fn guarded<T>(log: &Log, job: impl FnOnce() -> Outcome<T>) -> Option<T> {
    let outcome = catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(format!("internal error: {}", text.unwrap_or("a panic")))
    });
    outcome.map_err(|message| log.say(ERROR, &message)).ok()
}

pub unsafe fn create(
    (expected, token): (&str, *const c_char),
    log: Log,
    unit: impl FnOnce() -> Outcome<Unit>,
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

pub unsafe fn call(instance: *mut Instance, job: impl FnOnce(&mut Unit) -> Outcome) -> Status {
    let done = unsafe { instance.as_mut() }.and_then(|Instance { unit, log }| guarded(log, || job(unit)));
    done.map_or(ERROR, |()| OK)
}

/// Runs a job that steps. A warning is logged, but leaves the status as it is: some importers stop at any other than OK.
pub unsafe fn step(instance: *mut Instance, job: impl FnOnce(&mut Unit) -> Outcome) -> Status {
    let status = unsafe { call(instance, job) };
    if let Some(Instance { unit, log }) = unsafe { instance.as_mut() } {
        for warning in guarded(log, || Ok(unit.new_warnings())).unwrap_or_default() {
            log.say(WARNING, &warning.to_string());
        }
    }
    status
}

/// A list that the importer has handed over. One that is empty need not have an address.
unsafe fn list<'l, T>((first, count): (*const T, usize)) -> Outcome<&'l [T]> {
    match count {
        0 => Ok(&[]),
        _ if first.is_null() => Err("a list is missing".into()),
        _ => Ok(unsafe { slice::from_raw_parts(first, count) }),
    }
}

unsafe fn room<'l, T>((first, count): (*mut T, usize)) -> Outcome<&'l mut [T]> {
    match count {
        0 => Ok(&mut []),
        _ if first.is_null() => Err("there is no place for the answer".into()),
        _ => Ok(unsafe { slice::from_raw_parts_mut(first, count) }),
    }
}

pub unsafe fn switch_log(instance: *mut Instance, is_on: bool, categories: (*const *const c_char, usize)) -> Status {
    let Some(Instance { log, .. }) = (unsafe { instance.as_mut() }) else { return ERROR };
    let outcome = unsafe { list(categories) }.and_then(|names| {
        let names = names.iter().map(|&name| if name.is_null() { c"" } else { unsafe { CStr::from_ptr(name) } });
        log.switch(is_on, &Vec::from_iter(names))
    });
    guarded(log, || outcome).map_or(ERROR, |()| OK)
}

pub unsafe fn refuse(instance: *mut Instance, function: &str) -> Status {
    unsafe { call(instance, |_| Err(format!("this unit does not support {function}"))) }
}

/// For the types that no variable has. Some importers ask for an empty list of each.
pub unsafe fn no_variables(instance: *mut Instance, count: usize) -> Status {
    unsafe { call(instance, |_| if count == 0 { Ok(()) } else { Err("every variable is a 64-bit real".into()) }) }
}

fn paired(references: usize, values: usize) -> Outcome {
    if references == values { Ok(()) } else { Err("each reference needs one value".into()) }
}

pub unsafe fn get(instance: *mut Instance, references: (*const u32, usize), values: (*mut f64, usize)) -> Status {
    unsafe {
        call(instance, |unit| paired(references.1, values.1).and_then(|()| unit.get(list(references)?, room(values)?)))
    }
}

pub unsafe fn set(instance: *mut Instance, references: (*const u32, usize), values: (*const f64, usize)) -> Status {
    unsafe {
        call(instance, |unit| paired(references.1, values.1).and_then(|()| unit.set(list(references)?, list(values)?)))
    }
}

pub unsafe fn differentiate(
    instance: *mut Instance,
    [unknowns, knowns]: [(*const u32, usize); 2],
    seed: (*const f64, usize),
    changes: (*mut f64, usize),
) -> Status {
    unsafe {
        call(instance, |unit| {
            paired(unknowns.1, changes.1).and(paired(knowns.1, seed.1))?;
            derivatives::directional(unit, list(unknowns)?, list(knowns)?, list(seed)?, room(changes)?)
        })
    }
}

pub unsafe fn reset(instance: *mut Instance) -> Status {
    let reset = |unit: &mut Unit| {
        *unit = unit.afresh();
        Ok(())
    };
    unsafe { call(instance, reset) }
}

/// A state that is handed in again is overwritten, as the standard asks.
unsafe fn keep(state: *mut Saved, unit: Unit) -> Outcome {
    let state = unsafe { state.as_mut() }.ok_or("there is no place for the state")?;
    match unsafe { state.as_mut() } {
        Some(old) => *old = unit,
        None => *state = Box::into_raw(Box::new(unit)),
    }
    Ok(())
}

/// A state, if it was saved from a unit of the same model as this one.
unsafe fn kept<'s>(state: Saved, unit: &Unit) -> Outcome<&'s Unit> {
    let state = unsafe { state.as_ref() }.filter(|state| state.kind == unit.kind);
    state.ok_or_else(|| "the state was not saved from this model".into())
}

pub unsafe fn save(instance: *mut Instance, state: *mut Saved) -> Status {
    unsafe { call(instance, |unit| keep(state, unit.clone())) }
}

pub unsafe fn restore(instance: *mut Instance, state: Saved) -> Status {
    unsafe { call(instance, |unit| kept(state, unit).map(|state| *unit = state.clone())) }
}

pub unsafe fn measure(instance: *mut Instance, state: Saved, size: *mut usize) -> Status {
    unsafe {
        call(instance, |unit| {
            room((size, 1)).and_then(|size| kept(state, unit).map(|it| size[0] = it.to_bytes().len()))
        })
    }
}

pub unsafe fn serialise(instance: *mut Instance, state: Saved, place: (*mut u8, usize)) -> Status {
    unsafe {
        call(instance, |unit| {
            let bytes = kept(state, unit)?.to_bytes();
            let place =
                room(place)?.get_mut(..bytes.len()).ok_or_else(|| format!("the state needs {} bytes", bytes.len()))?;
            place.copy_from_slice(&bytes);
            Ok(())
        })
    }
}

/// The place for the state is only written, as importers need not have cleared it.
pub unsafe fn deserialise(instance: *mut Instance, bytes: (*const u8, usize), state: *mut Saved) -> Status {
    unsafe {
        call(instance, |unit| {
            let (restored, state) =
                (unit.restored(list(bytes)?)?, ptr::NonNull::new(state).ok_or("there is no place for the state")?);
            state.write(Box::into_raw(Box::new(restored)));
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
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn a_panic_becomes_a_logged_error() {
        let (speaker, heard) = mpsc::channel();
        let log = Log::new(true, move |status, _, message| speaker.send((status, message.to_owned())).unwrap());
        assert_eq!(guarded::<()>(&log, || std::panic!("out of #{}", heard.try_iter().count())), None);
        assert_eq!(Vec::from_iter(heard.try_iter()), [(ERROR, "internal error: out of ##0".to_owned())]);
    }
}
