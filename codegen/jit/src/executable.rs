//! Machine code in memory that may be executed. This is the crate's only `unsafe`.

use cranelift_codegen::Context;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::TargetIsa;
use memmap2::{Mmap, MmapMut};

/// Every kernel takes this many pointers, and ignores those that it has no array for.
pub const ARGUMENTS: usize = 5;

type Entry = unsafe extern "C" fn(*mut f64, *mut f64, *mut f64, *mut f64, *mut f64);

pub struct Executable {
    memory: Mmap,
    /// The functions that it calls.
    _parts: Vec<Mmap>,
    /// The least length of each array, and how many of them are only read.
    lengths: [usize; ARGUMENTS],
    counts: (usize, usize),
}

/// Compiles a function into pages of its own.
pub fn load(function: Function, target: &dyn TargetIsa) -> Result<Mmap, String> {
    let mut context = Context::for_function(function);
    let code = context.compile(target, &mut Default::default()).map_err(|error| error.inner.to_string())?;
    if !code.buffer.relocs().is_empty() {
        return Err("the code for this processor needs a linker".to_owned());
    }
    // The pages are never writable and executable at once.
    let memory = MmapMut::map_anon(code.code_buffer().len()).and_then(|mut pages| {
        pages.copy_from_slice(code.code_buffer());
        pages.make_exec()
    });
    memory.map_err(|error| format!("the system refuses executable memory: {error}"))
}

impl Executable {
    /// The function in `memory` and its `parts` must touch nothing but its `arrays`, each given by its length and
    /// whether it is written.
    pub fn new(memory: Mmap, parts: Vec<Mmap>, mut arrays: Vec<(usize, bool)>) -> Self {
        arrays.sort_by_key(|&(_, written)| written);
        let read = arrays.iter().filter(|&&(_, written)| !written).count();
        let lengths = std::array::from_fn(|index| arrays.get(index).map_or(0, |array| array.0));
        Self { memory, _parts: parts, lengths, counts: (read, arrays.len() - read) }
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn call<const READ: usize, const WRITTEN: usize>(&self, read: [&[f64]; READ], written: [&mut [f64]; WRITTEN]) {
        assert!(self.counts == (READ, WRITTEN), "a kernel takes the arrays of its signature");
        let read = read.map(|array| (array.as_ptr().cast_mut(), array.len()));
        let written = written.map(|array| (array.as_mut_ptr(), array.len()));
        let mut x = [std::ptr::null_mut(); ARGUMENTS];
        for (index, (pointer, length)) in read.into_iter().chain(written).enumerate() {
            assert!(length >= self.lengths[index], "the layout gives each kernel its arrays");
            x[index] = pointer;
        }
        // SAFETY: The memory holds one whole function of this type, in the platform's C convention, and lives as
        // long as `self`, as do the parts that it calls. The function reads and writes only within the lengths that were just checked, and writes only
        // the arrays that are borrowed mutably.
        unsafe { std::mem::transmute::<*const u8, Entry>(self.memory.as_ptr())(x[0], x[1], x[2], x[3], x[4]) }
    }
}
