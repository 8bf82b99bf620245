//! What the engine asks of a model, whether generated or read at run time.

use flatmech_layout::{Description, Query};

use crate::engine::{Phase, Scratch, State};

/// The lengths of a system's own arrays, and what its work costs.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub constants: usize,
    pub entries: usize,
    pub factors: usize,
    /// Operations in one more Newton iteration.
    pub iteration_cost: usize,
    /// Operations in one more tangent.
    pub tangent_cost: usize,
    /// Whether it has a lean tangent besides the exact one.
    pub is_lean: bool,
}

/// A model's arithmetic. All but `prepare` read the constants that `prepare` wrote.
pub trait Arithmetic<R> {
    /// Works out what depends only on the fixed part of the point.
    fn prepare(&self, constants: &mut [R], point: &[R]);
    /// The Newton system's rows, then the gaps with their rates and accelerations.
    fn evaluate(&self, constants: &[R], point: &[R], rows: &mut [R]);
    /// The same, and the Jacobian's entries.
    fn linearise(&self, constants: &[R], point: &[R], rows: &mut [R], entries: &mut [R]);
    /// The same with a lean tangent, which leaves out small terms that are costly, if the model has one.
    #[inline(always)]
    fn approximate(&self, constants: &[R], point: &[R], rows: &mut [R], entries: &mut [R]) {
        self.linearise(constants, point, rows, entries);
    }
    /// Factorises the Jacobian, with each constraint's compliance on its diagonal.
    fn factor(&self, constants: &[R], point: &[R], entries: &[R], factors: &mut [R]);
    fn solve(&self, constants: &[R], point: &[R], factors: &[R], given: &[R], solution: &mut [R]);
    /// The solution, less its states' part, for a right-hand side in the constraints' rows alone.
    fn project(&self, constants: &[R], point: &[R], factors: &[R], gaps: &[R], solution: &mut [R]);
    /// Every row's derivative by every part of the point, if the layout needs them. Entries that
    /// are always zero may be left as they are.
    fn partials(&self, _constants: &[R], _point: &[R], _partials: &mut [R]) {}
    /// The slopes of a model with sensors, as `Reduced` lays them out, with its estimated parameters
    /// as the extras. Entries that are always zero may be left as they are.
    ///
    /// This and `local` are left out of `dyn System`, so that a program without a filter does not link them.
    fn slopes(&self, _constants: &[R], _point: &[R], _slopes: &mut [R])
    where
        Self: Sized,
    {
    }
    /// The same for the filter's local model, if the model has code for it.
    fn local(&self, _constants: &[R], _point: &[R], _local: &mut [R])
    where
        Self: Sized,
    {
    }
    fn query(&self, query: Query, constants: &[R], point: &[R], answer: &mut [R]);
}

/// A model's quickest code for the arithmetic of a step.
pub trait Phases<R>: Arithmetic<R> {
    /// Gives the same bits as [`Phase::in_loops`].
    fn phase<'m>(
        &self,
        phase: Phase,
        given: &[R],
        state: &mut State<&'m mut [R]>,
        scratch: &mut Scratch<&'m mut [R]>,
    ) -> R;
}

/// A model, ready to be solved.
pub trait System: Phases<f64> {
    fn description(&self) -> &Description;
    fn sizes(&self) -> Sizes;
    /// For each coordinate, if known, whether its travel leaves the tangent as good as it was, as for a wheel.
    fn neutral(&self) -> &[bool];
    /// The row and column of one of the Jacobian's entries.
    fn entry(&self, index: usize) -> (usize, usize);
}

/// A slice as the array that a kernel takes. The check folds away, as the layout is constant.
#[inline(always)]
pub fn sized<R, const N: usize>(slice: &[R]) -> &[R; N] {
    slice.first_chunk().expect("the layout gives each kernel its arrays")
}

#[inline(always)]
pub fn sized_mut<R, const N: usize>(slice: &mut [R]) -> &mut [R; N] {
    slice.first_chunk_mut().expect("the layout gives each kernel its arrays")
}

/// A model at a point, for those who only look.
pub struct View<'a, S: ?Sized> {
    pub system: &'a S,
    pub constants: &'a [f64],
    pub point: &'a [f64],
}

impl<S: ?Sized> Clone for View<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: ?Sized> Copy for View<'_, S> {}
