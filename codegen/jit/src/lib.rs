//! The second back end: a model's [`Plan`] as machine code, made in this process by Cranelift.
//!
//! Each node becomes one instruction, so the results equal those of `mechanism!` to the bit.
//! This crate is internal to flatmech. Depend on `flatmech` instead, with its feature `jit`.

mod executable;
mod schedule;
mod translate;

use std::sync::OnceLock;

use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use flatmech_codegen::{Array, KernelKind};
pub use flatmech_codegen::{KernelKind as Kind, Plan};
use flatmech_dsl::{Binary, Unary};
use flatmech_layout::Layout;

use executable::Executable;

/// The functions that are more than an instruction. The runtime hands over those that generated Rust calls.
#[derive(Clone, Copy)]
pub struct Math {
    /// Those of one number.
    pub unary: fn(Unary) -> extern "C" fn(f64) -> f64,
    /// Those of two.
    pub binary: fn(Binary) -> extern "C" fn(f64, f64) -> f64,
}

/// A plan's kernels, each compiled when it is first called. Dropping it frees their memory.
pub struct Code {
    plan: Plan,
    point: usize,
    math: Math,
    target: OwnedTargetIsa,
    /// By [`KernelKind::index`].
    kernels: [OnceLock<Executable>; KernelKind::COUNT],
}

impl Code {
    /// Fails if this processor has no back end, or the system refuses executable memory.
    pub fn new(plan: Plan, layout: &Layout, math: Math) -> Result<Self, String> {
        let mut flags = settings::builder();
        // The plan has already folded and shared all that it may. A large kernel's frame passes the stack's guard page.
        for (name, value) in [
            ("opt_level", "none"),
            ("enable_verifier", "false"),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
        ] {
            flags.set(name, value).map_err(|error| error.to_string())?;
        }
        let target =
            cranelift_native::builder()?.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())?;
        let code =
            Self { plan, point: layout.point(), math, target, kernels: std::array::from_fn(|_| OnceLock::new()) };
        // Whatever would stop every kernel shows in the first.
        let first = code.compile(KernelKind::Prepare)?;
        code.kernels[KernelKind::Prepare.index()].get_or_init(|| first);
        Ok(code)
    }

    /// What it was made from.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    fn compile(&self, kind: KernelKind) -> Result<Executable, String> {
        let kernel = self.plan.kernel(kind).ok_or("the model has no such kernel")?;
        let lengths = self.plan.lengths(kernel, self.point);
        let arrays = kind.signature().iter().map(|&(array, written)| (lengths[array as usize], written));
        let (memory, parts) = translate::kernel(&self.plan, kernel, self.math, &*self.target)?;
        Ok(Executable::new(memory, parts, arrays.collect()))
    }

    /// Runs a kernel on the arrays of its signature: those that it reads, and then those that it writes.
    ///
    /// # Panics
    /// If an array is too short, the plan has no such kernel, or no memory is left for its code.
    #[inline(always)]
    pub fn call<const READ: usize, const WRITTEN: usize>(
        &self,
        kind: KernelKind,
        read: [&[f64]; READ],
        written: [&mut [f64]; WRITTEN],
    ) {
        let compile = || self.compile(kind).unwrap_or_else(|reason| panic!("cannot compile {kind:?}: {reason}"));
        self.kernels[kind.index()].get_or_init(compile).call(read, written);
    }
}

/// A kernel's arrays in the order of its arguments, which has those that it reads first.
fn arguments(kind: KernelKind) -> Vec<Array> {
    let of = |wanted: bool| kind.signature().iter().filter(move |array| array.1 == wanted).map(|array| array.0);
    of(false).chain(of(true)).collect()
}
