//! The caller's memory, and the wall that keeps errors and panics from crossing into C.

use core::ffi::{c_char, c_int};
use core::fmt::{self, Write};
use core::mem::MaybeUninit;

use flatmech_core::{Error, ErrorKind};

/// The header names these.
pub type Status = c_int;
pub const OK: Status = 0;
const MISUSE: Status = 1;
const INTERNAL: Status = 2;
const OTHER: Status = 3;

/// What a slot holds. Memory that was never started is most unlikely to begin with either.
const RUNNING: u64 = u64::from_le_bytes(*b"flat run");
const FAULT_ONLY: u64 = u64::from_le_bytes(*b"flat err");

pub enum Fault {
    Model(Error),
    Misuse(&'static str),
    #[cfg(feature = "std")]
    Panic,
}

pub type Outcome = Result<(), Fault>;

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Model(error)
    }
}

impl Fault {
    fn status(&self) -> Status {
        match self {
            Self::Misuse(_) => MISUSE,
            #[cfg(feature = "std")]
            Self::Panic => INTERNAL,
            Self::Model(error) => match error.kind() {
                ErrorKind::InvalidValue => 4,
                ErrorKind::OpenLoop => 5,
                ErrorKind::NoBalance => 6,
                ErrorKind::NoInertia => 7,
                ErrorKind::NoConvergence => 8,
                ErrorKind::UnsuitableMethod => 9,
                ErrorKind::Stopped => 10,
                ErrorKind::UnknownName => INTERNAL,
                _ => OTHER,
            },
        }
    }
}

fn guarded<T>(job: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    #[cfg(feature = "std")]
    return std::panic::catch_unwind(core::panic::AssertUnwindSafe(job)).unwrap_or(Err(Fault::Panic));
    #[cfg(not(feature = "std"))]
    job()
}

/// A simulation or a filter, with the last thing that went wrong. A generated model owns no other memory, so C may copy
/// one and need not free it.
#[repr(C)]
pub struct Slot<T> {
    mark: u64,
    fault: MaybeUninit<Option<Fault>>,
    content: MaybeUninit<T>,
}

impl<T> Slot<T> {
    /// Starts in memory that may hold anything.
    pub unsafe fn start(slot: *mut Self, start: impl FnOnce() -> Result<T, Fault>) -> Status {
        if slot.is_null() {
            return MISUSE;
        }
        let (mark, fault) = match guarded(start) {
            Ok(content) => {
                unsafe { (&raw mut (*slot).content).write(MaybeUninit::new(content)) };
                (RUNNING, None)
            }
            Err(fault) => (FAULT_ONLY, Some(fault)),
        };
        let status = fault.as_ref().map_or(OK, Fault::status);
        unsafe {
            (&raw mut (*slot).mark).write(mark);
            (&raw mut (*slot).fault).write(MaybeUninit::new(fault));
        }
        status
    }

    pub unsafe fn running<'s>(slot: *const Self) -> Option<&'s T> {
        unsafe { slot.as_ref().filter(|slot| slot.mark == RUNNING).map(|slot| slot.content.assume_init_ref()) }
    }

    pub unsafe fn read(slot: *const Self, job: impl FnOnce(&T) -> Outcome) -> Status {
        let Some(content) = (unsafe { Self::running(slot) }) else { return MISUSE };
        guarded(|| job(content)).map_or_else(|fault| fault.status(), |()| OK)
    }

    pub unsafe fn change(slot: *mut Self, job: impl FnOnce(&mut T) -> Outcome) -> Status {
        let Some(slot) = (unsafe { slot.as_mut() }).filter(|slot| slot.mark == RUNNING) else { return MISUSE };
        let Err(fault) = guarded(|| job(unsafe { slot.content.assume_init_mut() })) else { return OK };
        let status = fault.status();
        // A panic may have left it half changed.
        slot.mark = if status == INTERNAL { FAULT_ONLY } else { RUNNING };
        slot.fault.write(Some(fault));
        status
    }

    pub unsafe fn error_text(slot: *const Self, text: *mut c_char, size: usize) -> usize {
        let known = unsafe { slot.as_ref() }.filter(|slot| [RUNNING, FAULT_ONLY].contains(&slot.mark));
        let words: &dyn fmt::Display = match known.map(|slot| unsafe { slot.fault.assume_init_ref() }) {
            None => &"it has not been started",
            Some(None) => &"",
            Some(Some(Fault::Misuse(cause))) => cause,
            Some(Some(Fault::Model(error))) => error,
            #[cfg(feature = "std")]
            Some(Some(Fault::Panic)) => &"internal error; start again",
        };
        unsafe { write_text(words, text, size) }
    }
}

/// As `snprintf` does: writes what fits and a zero, and gives the length of the whole.
pub unsafe fn write_text(words: &dyn fmt::Display, text: *mut c_char, size: usize) -> usize {
    struct Buffer {
        text: *mut u8,
        room: usize,
        written: usize,
        length: usize,
    }
    impl Write for Buffer {
        fn write_str(&mut self, piece: &str) -> fmt::Result {
            let room = if self.written == self.length { self.room - self.written } else { 0 };
            let fits = (0..=piece.len().min(room)).rfind(|&end| piece.is_char_boundary(end)).unwrap_or(0);
            if fits > 0 {
                unsafe { self.text.add(self.written).copy_from_nonoverlapping(piece.as_ptr(), fits) };
            }
            (self.written, self.length) = (self.written + fits, self.length + piece.len());
            Ok(())
        }
    }
    let size = if text.is_null() { 0 } else { size };
    let mut buffer = Buffer { text: text.cast(), room: size.saturating_sub(1), written: 0, length: 0 };
    guarded(|| Ok(write!(buffer, "{words}"))).ok();
    if size > 0 {
        unsafe { buffer.text.add(buffer.written).write(0) };
    }
    buffer.length
}
