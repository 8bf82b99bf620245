//! A model's start, step and filter, with no standard library and no allocator: if anything in them
//! needed one, this would not link. The C library only calls `main`, and tells of a failed check.
#![no_std]
#![no_main]

mod machine;

#[link(name = "c")]
unsafe extern "C" {}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    // SAFETY: calls into C, with a format that takes one unsigned number.
    unsafe {
        libc::printf(c"the check on line %u failed\n".as_ptr(), info.location().map_or(0, |place| place.line()));
        libc::exit(1)
    }
}

#[unsafe(no_mangle)]
extern "C" fn main() -> core::ffi::c_int {
    machine::run();
    0
}
