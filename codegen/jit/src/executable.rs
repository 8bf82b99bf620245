//! Machine code in memory that may be executed. This is the crate's only `unsafe`.

use std::ops::Range;
use std::ptr::{null_mut, with_exposed_provenance, with_exposed_provenance_mut};
use std::sync::Mutex;

use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::{Linkage, Module, default_libcall_names};
use flatmech_codegen::{Array, Kernel, KernelKind, Plan};
use flatmech_dsl::graph::Node;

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

/// A kernel's function, and those that it calls.
fn assemble(code: &Code, plan: &Plan, kernel: &Kernel) -> Result<(Loaded, Vec<Loaded>), String> {
    match code.assembler {
        Assembler::Avx => {
            let bytes = avx::kernel(plan, kernel, code.math);
            Ok((Loaded::new(kernel.kind, &bytes, avx::ALIGNMENT, &code.target)?, Vec::new()))
        }
        Assembler::Cranelift => portable::kernel(plan, kernel, code.math, &code.target),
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
        let kernel = code.plan.kernel(kind).ok_or("the model has no such kernel")?;
        let (function, parts) = assemble(code, &code.plan, kernel)?;
        let (lengths, arrays) = (code.plan.lengths(kernel, code.point), crate::arguments(kind));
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
        let mut x = [null_mut(); ARGUMENTS];
        for (index, (pointer, length)) in read.into_iter().chain(written).enumerate() {
            assert!(length >= self.lengths[index], "the layout gives each kernel its arrays");
            x[index] = pointer;
        }
        let address = with_exposed_provenance(self.function.address);
        // SAFETY: The memory holds one whole function of this type, in the platform's C convention, and lives as
        // long as `self`, as do the parts that it calls. The function reads and writes only within the lengths that were just checked, and writes only
        // the arrays that are borrowed mutably.
        unsafe { std::mem::transmute::<*const u8, Entry>(address)(x[0], x[1], x[2], x[3], x[4]) }
    }
}

/// Traced code, which changes some arrays of one block of memory in place. It finds them all from the block's address.
pub struct Routine {
    function: Loaded,
    _parts: Vec<Loaded>,
    /// How many bytes into the block each array begins, and its length.
    arrays: Vec<(usize, usize)>,
    given: usize,
}

impl Routine {
    pub(crate) fn of(code: &Code, plan: &Plan, spans: &[Range<usize>]) -> Result<Self, String> {
        let (kernel, mut given) = (&plan.kernels[0], 0);
        let needed = plan.nodes.needed_by(kernel.writes.iter().map(|write| write.2));
        let read = needed.into_iter().filter_map(|id| match plan.nodes.list[id.index()] {
            Node::Leaf(number) => Some(Array::of_leaf(number)),
            _ => None,
        });
        for (array, index) in read.chain(kernel.writes.iter().map(|write| (write.0, write.1))) {
            match array {
                Array::Given => given = given.max(index + 1),
                Array::Result if index == 0 => {}
                Array::Point if spans.iter().any(|span| span.contains(&index)) => {}
                _ => return Err(format!("it would touch place {index}, which is in none of its arrays")),
            }
        }
        let (function, parts) = assemble(code, plan, kernel)?;
        let arrays = spans.iter().map(|span| (span.start * size_of::<f64>(), span.len())).collect();
        Ok(Self { function, _parts: parts, arrays, given })
    }

    /// Runs it, and gives its answer.
    ///
    /// # Panics
    /// If the arrays do not lie as they did in the trace.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn call(&self, given: &[f64], arrays: &mut [&mut [f64]]) -> f64 {
        assert!(
            arrays.len() == self.arrays.len() && given.len() >= self.given,
            "a routine takes what it was traced with"
        );
        let block = arrays[0].as_ptr().addr().wrapping_sub(self.arrays[0].0);
        for (array, &(offset, length)) in arrays.iter_mut().zip(&self.arrays) {
            let is_in_place = array.as_mut_ptr().expose_provenance() == block.wrapping_add(offset);
            assert!(is_in_place && array.len() == length, "a routine's arrays are cut from one block");
        }
        let (mut answer, address) = (0.0, with_exposed_provenance(self.function.address));
        let (given, block) = (given.as_ptr().cast_mut(), with_exposed_provenance_mut(block));
        // SAFETY: The function is as for `Executable`. `Self::of` has checked that it touches only the arrays, which
        // are borrowed mutably and exposed, and lie where it looks for them. It only reads `given`.
        unsafe {
            std::mem::transmute::<*const u8, Entry>(address)(given, block, &raw mut answer, null_mut(), null_mut())
        };
        answer
    }
}
