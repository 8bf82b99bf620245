//! A simulation's arrays, and the model's kernels applied to them.

use flatmech_layout::{Description, Layout, Query};

use super::{double_step, explicit, loops, multirate};
use crate::real::Real;
use crate::system::{Arithmetic, Sizes, System};

/// Declares [`Work`]'s arrays in the order in which they lie in memory, each with its length.
macro_rules! arrays {
    ($layout:ident, $sizes:ident; $($(#[$doc:meta])* $name:ident: $length:expr,)*) => {
        pub struct Work<'a, S: ?Sized, R> {
            pub system: &'a S,
            $($(#[$doc])* pub $name: &'a mut [R],)*
        }

        /// How many numbers a simulation keeps.
        pub const fn memory_length($layout: &Layout, $sizes: &Sizes) -> usize {
            0 $(+ $length)*
        }

        impl<'a, S: System + ?Sized, R> Work<'a, S, R> {
            #[inline(always)]
            pub fn new(system: &'a S, memory: &'a mut [R]) -> Self {
                let ($layout, $sizes) = (&system.description().layout, system.sizes());
                $(let ($name, memory) = memory.split_at_mut($length);)*
                debug_assert!(memory.is_empty());
                Self { system, $($name),* }
            }
        }
    };
}

arrays! { layout, sizes;
    /// The state, and during a step the iterate.
    point: layout.point(),
    constants: sizes.constants,
    /// The point at the start of the step. Its parameters are those that the user gave, with
    /// their guesses unsolved.
    saved: layout.point(),
    /// The same while a step is being split.
    origin: layout.point(),
    /// The iterate and the correction that a line search goes back to.
    iterate: layout.point(),
    direction: layout.unknowns(),
    /// How the accelerations, multipliers and rates changed in the last step, before its
    /// projection, and how they are expected to change in the next.
    change: layout.unknowns(),
    trend: layout.unknowns(),
    /// The generalised-α method's own speeds, accelerations and rates.
    lagged: 2 * layout.coordinates + layout.states,
    /// The reciprocal of each unknown's tolerance.
    weights: layout.unknowns(),
    rows: layout.rows(),
    correction: layout.unknowns(),
    entries: sizes.entries,
    factors: sizes.factors,
    /// Room for what only some methods need.
    for_loops: loops::room(layout),
    for_method: double_step::room(layout) + explicit::room(layout) + multirate::room(layout),
    /// For each unknown and then each parameter, 1 if the balance left it undetermined. It stays last.
    undetermined: layout.unknowns() + layout.params,
}

impl<'a, S: System + Arithmetic<R> + ?Sized, R: Real> Work<'a, S, R> {
    #[inline(always)]
    pub fn description(&self) -> &'a Description {
        self.system.description()
    }

    #[inline(always)]
    pub fn layout(&self) -> &'a Layout {
        &self.system.description().layout
    }

    #[inline(always)]
    pub fn save(&mut self) {
        let moving = self.layout().time()..;
        self.saved[moving.clone()].copy_from_slice(&self.point[moving]);
    }

    #[inline(always)]
    pub fn restore(&mut self) {
        let moving = self.layout().time()..;
        self.point[moving.clone()].copy_from_slice(&self.saved[moving]);
    }

    pub fn prepare(&mut self) {
        self.system.prepare(self.constants, self.point);
    }

    pub fn set_gain(&mut self, gain: f64) {
        self.point[self.layout().gain()] = R::of(gain);
        self.prepare();
    }

    #[inline(always)]
    pub fn evaluate(&mut self) {
        self.system.evaluate(self.constants, self.point, self.rows);
    }

    #[inline(always)]
    pub fn linearise(&mut self) {
        self.system.linearise(self.constants, self.point, self.rows, self.entries);
    }

    #[inline(always)]
    pub fn factor(&mut self) {
        self.system.factor(self.constants, self.point, self.entries, self.factors);
    }

    /// Solves for the correction that cancels the rows.
    #[inline(always)]
    pub fn solve(&mut self) {
        self.system.solve(
            self.constants,
            self.point,
            self.factors,
            &self.rows[..self.correction.len()],
            self.correction,
        );
    }

    /// The answer to a query that has one number for an answer.
    #[inline(always)]
    pub fn ask(&self, query: Query) -> R {
        let mut answer = [R::of(0.0)];
        self.system.query(query, self.constants, self.point, &mut answer);
        answer[0]
    }

    /// Leaves the first-order states' rates in the correction's state rows.
    #[inline(always)]
    pub fn find_rates(&mut self) {
        let states = self.layout().state_rows();
        self.system.query(Query::Rates, self.constants, self.point, &mut self.correction[states]);
    }

    /// Replaces the inputs that the cycle sets by their values at the middle of the coming step,
    /// which keeps a ramp second order.
    #[inline(always)]
    pub fn follow_cycle(&mut self, step: f64, inputs: &mut [R]) {
        let (layout, now) = (self.layout(), self.point[self.layout().time()]);
        // The cycle passes on any input that it does not set, so it must see those that the user did.
        self.saved[layout.input_slots()].copy_from_slice(&self.point[layout.input_slots()]);
        self.point[layout.input_slots()].copy_from_slice(inputs);
        self.point[layout.time()] = now + 0.5 * step;
        self.system.query(Query::Cycle, self.constants, self.point, inputs);
        self.point[layout.time()] = now;
        self.point[layout.input_slots()].copy_from_slice(&self.saved[layout.input_slots()]);
    }
}

impl<S: System + ?Sized> Work<'_, S, f64> {
    pub fn each_entry(&self, mut each: impl FnMut(usize, usize, f64)) {
        for (index, value) in self.entries.iter().enumerate() {
            let (row, column) = self.system.entry(index);
            each(row, column, *value);
        }
    }
}
