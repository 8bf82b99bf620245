//! A model that was read at run time, as machine code.

use std::fmt;
use std::prelude::rust_2024::*;
use std::sync::{Arc, OnceLock};

use flatmech_dsl::{Binary, Unary};
use flatmech_jit::{Assembler, Code, Kind, Math, Plan, Routine, Trace, Traced};
use flatmech_layout::{Description, Query};

use super::{Backend, Model};
use crate::engine::{Arrays, Linear, Phase, Scratch, State, memory_length};
use crate::math;
use crate::real::Number;
use crate::system::{Arithmetic, Sizes};

/// Why a model cannot be compiled at run time. It still runs on the generic solver.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompileError(String);

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for CompileError {}

impl Model {
    /// The same model as machine code, made now and with no Rust compiler. It gives the same bits as
    /// `mechanism!` would. Its copies and simulations share the code, and the last of them frees it.
    ///
    /// ```
    /// let model = flatmech::generic::Model::parse("state x = 1; der x = -x / 1 s; output y = x;")?.compiled()?;
    /// let mut sim = model.start(&[])?;
    /// sim.advance(1.0)?;
    /// assert!((sim.output("y")? - f64::exp(-1.0)).abs() < 1e-6);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the model is too large, the processor is not supported, or the system refuses executable memory.
    pub fn compiled(&self) -> Result<Self, CompileError> {
        if self.is_compiled() {
            return Ok(self.clone());
        }
        self.compiled_by(Assembler::best())
    }

    /// The same by the assembler that other processors use, so that any machine can test it.
    #[doc(hidden)]
    pub fn compiled_portably(&self) -> Result<Self, CompileError> {
        self.compiled_by(Assembler::Cranelift)
    }

    fn compiled_by(&self, assembler: Assembler) -> Result<Self, CompileError> {
        let checked = self.checked.for_generated_code().map_or_else(|| self.checked.clone(), Arc::new);
        let description = &checked.description;
        let plan = Plan::new(&checked).map_err(|error| CompileError(error.to_string()))?;
        let ([iteration_cost, tangent_cost], neutral) = (plan.costs(), plan.neutral_coordinates(description));
        let (constants, entries, factors) = (plan.constants.len(), plan.pattern.len(), plan.factors);
        let is_lean = plan.kernel(Kind::Approximate).is_some();
        let sizes = Sizes { constants, entries, factors, iteration_cost, tangent_cost, is_lean };
        let is_small = plan.kernel(Kind::Solve).is_some_and(|solve| !plan.is_long(solve));
        let code = Code::new(plan, &description.layout, MATH, assembler).map_err(CompileError)?;
        let compiled = Compiled { code, sizes, neutral, is_small, phases: Default::default() };
        Ok(Self { checked, backend: Backend::Compiled(Arc::new(compiled)), maps: Arc::default() })
    }
}

pub struct Compiled {
    pub code: Code,
    pub sizes: Sizes,
    pub neutral: Vec<bool>,
    /// Whether its phases are worth writing out. Long loops are quicker as they are, in SIMD instructions.
    pub is_small: bool,
    /// By [`Phase::index`], each made when it is first needed.
    phases: [OnceLock<Routine>; Phase::COUNT],
}

impl Compiled {
    #[inline(always)]
    pub fn phase<'m>(
        &self,
        phase: Phase,
        description: &Description,
        given: &[f64],
        state: &mut State<&'m mut [f64]>,
        scratch: &mut Scratch<&'m mut [f64]>,
    ) -> f64 {
        let routine = self.phases[phase.index()].get_or_init(|| self.write_out(phase, description, given.len()));
        phase.with_arrays(
            state,
            scratch,
            #[inline(always)]
            |arrays| routine.call(given, arrays),
        )
    }

    /// Runs a phase on numbers that note what is done to them, and compiles that.
    fn write_out(&self, phase: Phase, description: &Description, given: usize) -> Routine {
        let (layout, trace) = (&description.layout, Trace::default());
        let mut memory = trace.memory(memory_length(layout, &self.sizes));
        let (first, mut rest) = (memory.as_ptr().addr(), &mut memory[..]);
        let (state, scratch) =
            (&mut State::cut(&mut rest, layout, &self.sizes), &mut Scratch::cut(&mut rest, layout, &self.sizes, 1));
        let span = |array: &[Traced<'_>]| {
            let start = (array.as_ptr().addr() - first) / size_of::<Traced<'_>>();
            start..start + array.len()
        };
        let spans: Vec<_> = phase.with_arrays(state, scratch, |arrays| arrays.iter().map(|it| span(it)).collect());
        let answer =
            Arrays { description, state, scratch }.run(phase, &trace.given(given), |system, read, solution| {
                let kind = if system == Linear::Newton { Kind::Solve } else { Kind::Project };
                trace.replay(self.code.plan(), kind, &read, solution);
            });
        let routine = self.code.routine(&trace, &memory, answer, &spans);
        routine.unwrap_or_else(|reason| std::panic!("cannot compile {phase:?}: {reason}"))
    }
}

impl Number for Traced<'_> {
    fn of(value: f64) -> Self {
        Self::Literal(value)
    }

    fn magnitude(self) -> Self {
        self.abs()
    }

    fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
        self.if_less(limit, then, otherwise)
    }
}

/// The function of [`math`] for each operation, in the C convention.
macro_rules! functions {
    ($op:ident: $kind:ident $arguments:tt as $values:tt { $($variant:ident => $name:ident),* }) => {
        match $op {
            $($kind::$variant => {
                extern "C" fn function $arguments -> f64 { math::$name $values }
                function
            })*
            _ => unreachable!("it is one instruction"),
        }
    };
}

pub const MATH: Math = Math {
    unary: |op| {
        functions!(op: Unary (x: f64) as (x) {
            Sin => sin, Cos => cos, Tan => tan, Asin => asin, Acos => acos, Exp => exp, Ln => ln, Tanh => tanh, Floor => floor
        })
    },
    binary: |op| functions!(op: Binary (x: f64, y: f64) as (x, y) { Pow => pow, Atan2 => atan2 }),
};

impl Arithmetic<f64> for Compiled {
    fn prepare(&self, constants: &mut [f64], point: &[f64]) {
        self.code.call(Kind::Prepare, [point], [constants]);
    }

    #[inline]
    fn evaluate(&self, constants: &[f64], point: &[f64], rows: &mut [f64]) {
        self.code.call(Kind::Evaluate, [constants, point], [rows]);
    }

    fn linearise(&self, constants: &[f64], point: &[f64], rows: &mut [f64], entries: &mut [f64]) {
        self.code.call(Kind::Linearise, [constants, point], [rows, entries]);
    }

    fn approximate(&self, constants: &[f64], point: &[f64], rows: &mut [f64], entries: &mut [f64]) {
        self.code.call(
            if self.sizes.is_lean { Kind::Approximate } else { Kind::Linearise },
            [constants, point],
            [rows, entries],
        );
    }

    fn factor(&self, constants: &[f64], point: &[f64], entries: &[f64], factors: &mut [f64]) {
        self.code.call(Kind::Factor, [constants, point, entries], [factors]);
    }

    #[inline]
    fn solve(&self, constants: &[f64], point: &[f64], factors: &[f64], given: &[f64], solution: &mut [f64]) {
        self.code.call(Kind::Solve, [constants, point, factors, given], [solution]);
    }

    #[inline]
    fn project(&self, constants: &[f64], point: &[f64], factors: &[f64], gaps: &[f64], solution: &mut [f64]) {
        self.code.call(Kind::Project, [constants, point, factors, gaps], [solution]);
    }

    fn partials(&self, constants: &[f64], point: &[f64], partials: &mut [f64]) {
        self.code.call(Kind::Partials, [constants, point], [partials]);
    }

    fn slopes(&self, constants: &[f64], point: &[f64], slopes: &mut [f64]) {
        self.code.call(Kind::Slopes, [constants, point], [slopes]);
    }

    fn local(&self, constants: &[f64], point: &[f64], local: &mut [f64]) {
        self.code.call(Kind::Local, [constants, point], [local]);
    }

    #[inline]
    fn query(&self, query: Query, constants: &[f64], point: &[f64], answer: &mut [f64]) {
        self.code.call(Kind::Query(query), [constants, point], [answer]);
    }
}
