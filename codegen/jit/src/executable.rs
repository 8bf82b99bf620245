//! Machine code in memory that may be executed. This is the crate's only `unsafe`.

use std::sync::Mutex;

use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::{Linkage, Module, default_libcall_names};
use flatmech_codegen::KernelKind;

use crate::{Assembler, Code, avx, portable};

/// Every kernel takes this many pointers, and ignores those that it has no array for.
pub const ARGUMENTS: usize = 5;

type Entry = unsafe extern "C" fn(*mut f64, *mut f64, *mut f64, *mut f64, *mut f64);

/// One function in pages of its own, which are never writable and executable at once.
pub struct Loaded {
    /// It is only ever freed, but is not `Sync` by itself.
    module: Mutex<Option<JITModule>>,
    pub address: usize,
}

impl Loaded {
    /// A profiler shows it by its `kind`.
    pub fn new(kind: KernelKind, code: &[u8], alignment: u64, target: &OwnedTargetIsa) -> Result<Self, String> {
        let load = || -> Result<_, Box<dyn std::error::Error>> {
            let mut builder = JITBuilder::with_isa(target.clone(), default_libcall_names());
            builder.memory_provider(Box::new(ArenaMemoryProvider::new_with_size(code.len())?));
            let mut module = JITModule::new(builder);
            let id = module.declare_function(&format!("{kind:?}"), Linkage::Local, &module.make_signature())?;
            module.define_function_bytes(id, alignment, code, &[])?;
            module.finalize_definitions()?;
            Ok(Self {
                address: module.get_finalized_function(id).expose_provenance(),
                module: Mutex::new(Some(module)),
            })
        };
        load().map_err(|error| format!("the system refuses executable memory: {error}"))
    }
}

impl Drop for Loaded {
    #[allow(unsafe_code)]
    fn drop(&mut self) {
        if let Some(module) = self.module.get_mut().ok().and_then(Option::take) {
            // SAFETY: Only the `Executable` that owns this calls the function, while it is borrowed.
            unsafe { module.free_memory() };
        }
    }
}

pub struct Executable {
    function: Loaded,
    /// The functions that it calls.
    _parts: Vec<Loaded>,
    /// The least length of each array, and how many of them are only read.
    lengths: [usize; ARGUMENTS],
    counts: (usize, usize),
}

impl Executable {
    /// The code and the lengths of its arrays come from the same plan, so that no caller can make them disagree.
    pub fn of(code: &Code, kind: KernelKind) -> Result<Self, String> {
        let Code { ref plan, point, math, ref target, assembler, .. } = *code;
        let kernel = plan.kernel(kind).ok_or("the model has no such kernel")?;
        let (function, parts) = match assembler {
            Assembler::Avx => {
                (Loaded::new(kind, &avx::kernel(plan, kernel, math), avx::ALIGNMENT, target)?, Vec::new())
            }
            Assembler::Cranelift => portable::kernel(plan, kernel, math, target)?,
        };
        let (lengths, arrays) = (plan.lengths(kernel, point), crate::arguments(kind));
        let lengths = std::array::from_fn(|index| arrays.get(index).map_or(0, |&array| lengths[array as usize]));
        let read = kind.signature().iter().filter(|&&(_, is_written)| !is_written).count();
        Ok(Self { function, _parts: parts, lengths, counts: (read, arrays.len() - read) })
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
        let address = std::ptr::with_exposed_provenance(self.function.address);
        // SAFETY: The memory holds one whole function of this type, in the platform's C convention, and lives as
        // long as `self`, as do the parts that it calls. The function reads and writes only within the lengths that were just checked, and writes only
        // the arrays that are borrowed mutably.
        unsafe { std::mem::transmute::<*const u8, Entry>(address)(x[0], x[1], x[2], x[3], x[4]) }
    }
}
