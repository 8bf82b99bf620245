//! A model's start, step and filter, with no standard library and no allocator: if anything in them
//! needed one, this would not link. The C library stands in for a board: it calls `main`, lends a
//! stack, and prints.
#![no_std]
#![no_main]

mod board;
#[cfg(feature = "simulation")]
mod machine;

#[unsafe(no_mangle)]
extern "C" fn main() -> core::ffi::c_int {
    board::report(c"stack of an empty job", board::stack_used(&mut || ()));
    #[cfg(feature = "simulation")]
    machine::run();
    0
}
