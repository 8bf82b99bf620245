//! A simulation's arrays, and the model's kernels applied to them.

use flatmech_layout::{Breakpoints, Description, Layout, Query, SURFACE};

use super::{Concern, RECORD, delays, double_step, explicit, loops, multirate, switches};
use crate::arrays::arrays;
use crate::real::Real;
use crate::system::{Phases, Sizes, System};

arrays! {
    /// What one step hands to the next.
    pub struct State(layout: &Layout, sizes: &Sizes) {
        /// All that the equations read. During a step it is the iterate.
        point: layout.point(),
        /// What depends on the parameters and the step alone.
        constants: sizes.constants,
        /// The factorised tangent.
        factors: sizes.factors,
        /// The reciprocal of each unknown's tolerance in Newton's method.
        weights: layout.unknowns(),

        /// How the accelerations, multipliers and rates changed in the last step, before its projection.
        change: layout.unknowns(),
        /// How they are expected to change in the next.
        trend: layout.unknowns(),
        /// The generalised-α method's own speeds, accelerations and rates.
        lagged_speeds: layout.coordinates,
        lagged_accelerations: layout.coordinates,
        lagged_rates: layout.states,
        /// The smooth part of what projections take off the speeds and the accelerations.
        defects: if layout.projects_speeds() { 2 * layout.coordinates } else { 0 },
        /// The time from which on the next tangent is searched for a singular pose.
        next_look: 1,
        /// The ground before it was last laid, and then the time at which that was.
        replaced_ground: SURFACE * layout.probes + 1,

        /// For error control: how each acceleration, rate and speed changed in the last substep, the largest that each
        /// speed, state and curved input has been, and the longest that the next substep may be.
        rate_changes: layout.unknowns(),
        speed_changes: layout.coordinates,
        ranges: layout.unknowns(),
        input_ranges: layout.inputs,
        longest_substep: 1,
        /// The least range of a speed, in its joint's usual size per second.
        briskness: 1,
        /// When that length last grew, and until when it is to stay as it is.
        grown_at: 1,
        steady_until: 1,
        /// How often in a row it has had to shrink again after growing, and when it last did.
        reversals: 1,
        reversed_at: 1,
        /// The last answer to [`Query::Breakpoints`].
        breakpoints: Breakpoints::COUNT,
        /// A time just past the last instant at which the time made an equation jump.
        past_jump: 1,
        /// What tells whether each switch in the equations chatters.
        last_crossings: switches::MEMORY * layout.locks,
        /// The past of each dead time's signal.
        histories: delays::history_length(layout) * layout.delays,

        /// The parameters as the start was given them, with their guesses unsolved. NaN once a guess is overruled.
        given_params: layout.params,
        /// For each unknown and then each parameter, 1 if the balance left it undetermined.
        undetermined: layout.unknowns() + layout.params,

        /// A record of each concern.
        warnings: RECORD * Concern::count(layout),
        /// The most energy that has been in play, which the drift is held against.
        energy_in_play: 1,
    }
}

arrays! {
    /// What is written before it is read, within one step or call.
    pub struct Scratch(layout: &Layout, sizes: &Sizes, lanes: usize) {
        /// The point at the start of the step, or of the substep that is being tried.
        saved: layout.point(),
        /// The residual, and after it the gaps with their rates and accelerations.
        rows: layout.rows(),
        /// The tangent's entries.
        entries: sizes.entries,
        /// The solution of the last linear system.
        correction: layout.unknowns(),
        /// A move of each coordinate.
        displacement: layout.coordinates,
        /// The defects as they will be if this step is accepted.
        next_defects: if layout.projects_speeds() { 2 * layout.coordinates } else { 0 },

        /// The row of the unknown whose error was the largest.
        worst_row: 1,

        /// The answers to queries.
        rates: layout.states,
        samples: layout.samples,
        probes: layout.answer(Query::Probes),
        watched: 2 * layout.watches,
        updates: layout.answer(Query::Updates),
        delayed: layout.answer(Query::Delayed),
        /// At the start of an attempt, and at its end.
        crossings: 2 * layout.answer(Query::Crossings),
        /// The ground under the probes, until all of it has proved sound, and while the old ground is in its place.
        surfaces: SURFACE * layout.probes,
        /// The last step's inputs, while the cycle is asked for the next.
        last_inputs: layout.inputs,
        /// The cycle's inputs away from the middle of a step.
        probed_inputs: layout.inputs,

        /// The solved point, less the error that its estimate has found.
        smoothed: layout.point(),

        /// The point at the start of a step that is being split.
        before_split: layout.point(),
        /// Where a line search starts, and its direction.
        search_origin: layout.point(),
        search_direction: layout.unknowns(),

        /// Only some methods need these.
        constraint_matrix: loops::room(layout),
        for_double_step: double_step::room(layout),
        for_runge_kutta: explicit::room(layout),
        for_substeps: multirate::room(layout),

        /// Only lanes need these: new factors, which only some will take, and each one's last gaps.
        new_factors: if lanes > 1 { sizes.factors } else { 0 },
        last_gaps: if lanes > 1 { layout.rows() - layout.unknowns() } else { 0 },
    }
}

/// How many numbers a simulation keeps.
#[inline(always)]
pub const fn memory_length(layout: &Layout, sizes: &Sizes) -> usize {
    State::length(layout, sizes) + Scratch::length(layout, sizes, 1)
}

pub struct Work<'a, S: ?Sized, R> {
    pub system: &'a S,
    pub state: State<&'a mut [R]>,
    pub scratch: Scratch<&'a mut [R]>,
}

impl<'a, S: System + Phases<R> + ?Sized, R: Real> Work<'a, S, R> {
    #[cfg_attr(not(for_size), inline(always))]
    pub fn new(system: &'a S, mut memory: &'a mut [R]) -> Self {
        let (layout, sizes) = (&system.description().layout, &system.sizes());
        let state = State::cut(&mut memory, layout, sizes);
        Self { system, state, scratch: Scratch::cut(&mut memory, layout, sizes, R::LANES) }
    }

    /// A copy to hand to a function that is not inlined. If that had the address of the original, the compiler
    /// would no longer know the arrays' lengths anywhere in the step, which then takes half as long again.
    #[inline(always)]
    pub fn apart(&mut self) -> Work<'_, S, R> {
        Work { system: self.system, state: self.state.reborrow(), scratch: self.scratch.reborrow() }
    }

    #[inline(always)]
    pub fn description(&self) -> &'a Description {
        self.system.description()
    }

    #[inline(always)]
    pub fn layout(&self) -> &'a Layout {
        &self.system.description().layout
    }

    /// For each unknown, the slot of its acceleration, its multiplier or its rate.
    #[inline(always)]
    pub fn highest_slots(&self) -> impl Iterator<Item = usize> + use<S, R> {
        let layout = self.layout();
        (layout.accelerations().start..layout.multipliers().end).chain(layout.rates())
    }

    #[cfg_attr(not(for_size), inline(always))]
    pub fn save(&mut self) {
        let moving = self.layout().time()..;
        self.scratch.saved[moving.clone()].copy_from_slice(&self.state.point[moving]);
    }

    /// The saved point, completed with the slots that stand still.
    pub fn saved_point(&mut self) -> &[R] {
        let fixed = ..self.layout().time();
        self.scratch.saved[fixed].copy_from_slice(&self.state.point[fixed]);
        self.scratch.saved
    }

    #[cfg_attr(not(for_size), inline(always))]
    pub fn restore(&mut self) {
        let moving = self.layout().time()..;
        self.state.point[moving.clone()].copy_from_slice(&self.scratch.saved[moving]);
    }

    #[cfg(feature = "batch")]
    #[inline(always)]
    pub fn restore_in(&mut self, lanes: R::Mask) {
        let moving = self.layout().time()..;
        crate::real::blend(lanes, &mut self.state.point[moving.clone()], &self.scratch.saved[moving]);
    }

    pub fn prepare(&mut self) {
        self.system.prepare(self.state.constants, self.state.point);
    }

    pub fn set_gain(&mut self, gain: f64) {
        self.state.point[self.system.description().layout.gain()] = R::of(gain);
        self.prepare();
    }

    #[cfg_attr(not(for_size), inline(always))]
    pub fn evaluate(&mut self) {
        self.system.evaluate(self.state.constants, self.state.point, self.scratch.rows);
    }

    #[cfg_attr(not(for_size), inline(always))]
    pub fn linearise(&mut self) {
        self.system.linearise(self.state.constants, self.state.point, self.scratch.rows, self.scratch.entries);
    }

    #[cfg_attr(not(for_size), inline(always))]
    pub fn approximate(&mut self) {
        self.system.approximate(self.state.constants, self.state.point, self.scratch.rows, self.scratch.entries);
    }

    #[cfg_attr(not(for_size), inline(always))]
    pub fn factor(&mut self) {
        self.system.factor(self.state.constants, self.state.point, self.scratch.entries, self.state.factors);
    }

    /// The answer to a query that has one number for an answer.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn ask(&self, query: Query) -> R {
        let mut answer = [R::of(0.0)];
        self.system.query(query, self.state.constants, self.state.point, &mut answer);
        answer[0]
    }

    /// Works out the first-order states' rates, and leaves them in the scratch.
    #[inline(always)]
    pub fn find_rates(&mut self) {
        self.system.query(Query::Rates, self.state.constants, self.state.point, self.scratch.rates);
    }

    /// Moves the pose by `scale` times the displacement.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn displace(&mut self, scale: R) {
        super::displace(self.description(), self.state.point, self.scratch.displacement, scale);
    }

    /// Moves the pose by `scale` times the correction.
    #[inline(always)]
    pub fn correct_pose(&mut self, scale: R) {
        super::displace(self.description(), self.state.point, self.scratch.correction, scale);
    }
}

impl<S: System + ?Sized> Work<'_, S, f64> {
    pub fn now(&self) -> f64 {
        self.state.point[self.layout().time()]
    }

    /// Sets the pose to the displacement, from zero.
    pub fn place_pose(&mut self) {
        super::pose::clear(self.description(), self.state.point, 0);
        self.displace(1.0);
    }

    pub fn each_entry(&self, mut each: impl FnMut(usize, usize, f64)) {
        for (index, value) in self.scratch.entries.iter().enumerate() {
            let (row, column) = self.system.entry(index);
            each(row, column, *value);
        }
    }
}
