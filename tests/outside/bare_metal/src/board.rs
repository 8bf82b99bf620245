//! All that the program asks of its host. The `unsafe` here is for calls into C.

use core::ffi::{CStr, c_void};
use core::hint::black_box;
use core::mem::MaybeUninit;
use core::ptr::null_mut;

const STACK_BYTES: usize = 512 << 10;
const PAINT: u8 = 0xa5;

#[link(name = "c")]
unsafe extern "C" {}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    report(c"a check failed at line", info.location().map_or(0, |place| place.line() as usize));
    unsafe { libc::exit(1) }
}

pub fn report(what: &CStr, number: usize) {
    unsafe { libc::printf(c"%-28s %7zu\n".as_ptr(), what.as_ptr(), number) };
}

#[repr(align(4096))]
struct Stack([u8; STACK_BYTES]);

/// Runs a job on a painted stack, and gives how many bytes below its caller it has touched.
pub fn stack_used(job: &mut dyn FnMut()) -> usize {
    /// Gives the address at which the job's stack begins.
    extern "C" fn enter(job: *mut c_void) -> *mut c_void {
        let top = 0_u8;
        let top = black_box(&raw const top);
        unsafe { (*job.cast::<&mut dyn FnMut()>())() };
        top.cast_mut().cast()
    }
    let (mut stack, mut job, mut top) = (Stack([PAINT; STACK_BYTES]), job, null_mut());
    let (mut attributes, mut thread) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    unsafe {
        assert_eq!(libc::pthread_attr_init(attributes.as_mut_ptr()), 0);
        assert_eq!(libc::pthread_attr_setstack(attributes.as_mut_ptr(), stack.0.as_mut_ptr().cast(), STACK_BYTES), 0);
        assert_eq!(libc::pthread_create(thread.as_mut_ptr(), attributes.as_ptr(), enter, (&raw mut job).cast()), 0);
        assert_eq!(libc::pthread_join(thread.assume_init(), &raw mut top), 0);
    }
    let untouched = stack.0.iter().take_while(|byte| **byte == PAINT).count();
    top.addr() - stack.0[untouched..].as_ptr().addr()
}
