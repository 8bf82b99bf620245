//! The second back end: a model's [`Plan`] as machine code, made in this process.
//!
//! Nothing is fused or reordered, so the results equal those of `mechanism!` to the bit.
//! This crate is internal to flatmech. Depend on `flatmech` instead, with its feature `jit`.

mod avx;
mod executable;
mod portable;
mod trace;

use std::ops::Range;
use std::sync::OnceLock;

use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use flatmech_codegen::{Array, KernelKind};
pub use flatmech_codegen::{KernelKind as Kind, Plan};
use flatmech_dsl::graph::{Id, Node};
use flatmech_dsl::{Binary, Lookup, Scalar, Unary};
use flatmech_layout::Layout;

use executable::Executable;
pub use executable::Routine;
pub use trace::{Trace, Traced};

/// The functions that are more than an instruction. The runtime hands over those that generated Rust calls.
#[derive(Clone, Copy)]
pub struct Math {
    /// Those of one number.
    pub unary: fn(Unary) -> extern "C" fn(f64) -> f64,
    /// Those of two.
    pub binary: fn(Binary) -> extern "C" fn(f64, f64) -> f64,
}

/// What writes the machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assembler {
    /// Our own, for x86-64 with AVX under Unix. It knows straight-line arithmetic alone, and so is many times quicker.
    Avx,
    /// Cranelift, which serves everywhere else.
    Cranelift,
}

impl Assembler {
    /// The quickest on this machine.
    pub fn best() -> Self {
        #[cfg(all(target_arch = "x86_64", unix))]
        if std::arch::is_x86_feature_detected!("avx") {
            return Self::Avx;
        }
        Self::Cranelift
    }
}

/// A plan's kernels, each compiled when it is first called. Dropping it frees their memory.
pub struct Code {
    plan: Plan,
    point: usize,
    math: Math,
    target: OwnedTargetIsa,
    assembler: Assembler,
    /// By [`KernelKind::index`].
    kernels: [OnceLock<Executable>; KernelKind::COUNT],
}

impl Code {
    /// Fails if this processor has no back end, or the system refuses executable memory.
    pub fn new(plan: Plan, layout: &Layout, math: Math, assembler: Assembler) -> Result<Self, String> {
        if ![Assembler::best(), Assembler::Cranelift].contains(&assembler) {
            return Err(format!("this processor cannot run {assembler:?}"));
        }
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
        let code = Self {
            plan,
            point: layout.point(),
            math,
            target,
            assembler,
            kernels: std::array::from_fn(|_| OnceLock::new()),
        };
        // Whatever would stop every kernel shows in the first.
        let first = Executable::of(&code, KernelKind::Prepare)?;
        code.kernels[KernelKind::Prepare.index()].get_or_init(|| first);
        Ok(code)
    }

    /// What it was made from.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Compiles what was traced, from the `memory` as it was left. It may touch only the `spans` of that.
    pub fn routine<'t>(
        &self,
        trace: &'t Trace,
        memory: &[Traced<'t>],
        answer: Traced<'t>,
        spans: &[Range<usize>],
    ) -> Result<Routine, String> {
        Routine::of(self, &trace.plan(memory, answer), spans)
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
        let compile =
            || Executable::of(self, kind).unwrap_or_else(|reason| panic!("cannot compile {kind:?}: {reason}"));
        self.kernels[kind.index()].get_or_init(compile).call(read, written);
    }
}

/// A kernel's arrays in the order of its arguments, which has those that it reads first.
fn arguments(kind: KernelKind) -> Vec<Array> {
    let of = |wanted: bool| kind.signature().iter().filter(move |array| array.1 == wanted).map(|array| array.0);
    of(false).chain(of(true)).collect()
}

/// Where a kernel reads a node from, if it stands in an array.
fn slot(plan: &Plan, kind: KernelKind, id: Id) -> Option<(Array, usize)> {
    match plan.nodes.list[id.index()] {
        Node::Leaf(number) => Some(Array::of_leaf(number)),
        _ if kind != KernelKind::Prepare && plan.nodes.reads[id.index()].is_fixed() => {
            plan.constants.get(&id).map(|&slot| (Array::Constants, slot))
        }
        _ => None,
    }
}

/// Whether a kernel reads a node without computing it.
fn is_given(plan: &Plan, kind: KernelKind, id: Id) -> bool {
    matches!(plan.nodes.list[id.index()], Node::Literal(_)) || slot(plan, kind, id).is_some()
}

/// The address of a function that reads one of the plan's lookups, and its second argument. That lives as long as the
/// plan, which [`Code`] owns and never changes.
fn lookup_call(plan: &Plan, number: u32) -> (usize, usize) {
    extern "C" fn look_up(x: f64, lookup: &Lookup) -> f64 {
        x.look_up(lookup)
    }
    let lookup = std::ptr::from_ref(&plan.nodes.lookups[number as usize]);
    ((look_up as *const ()).expose_provenance(), lookup.expose_provenance())
}
