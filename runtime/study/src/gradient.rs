//! A run that can give the gradient of any weighted sum of its rows.

use std::fmt;
use std::sync::Arc;

use flatmech_core::internal::{Derived, Strides, Tape, find};

use crate::error::Result;
use crate::log::Wanted;
use crate::run::{Course, Detail, Machine, Run};
use crate::{Progress, Source, Study, Table};

/// A longer tape is not kept. The run is then repeated from a checkpoint, a piece of this size at a time.
const TAPE_BYTES: usize = 64 << 20;
/// A change that grows so many times has left the linear range, however small it was.
const UNSTABLE: f64 = 1e8;

/// A run, with what it takes to go back through it.
pub struct Differentiable {
    /// Its rows.
    pub table: Table,
    /// Where each piece but the last begins.
    checkpoints: Vec<Course>,
    /// The tape of the start, and that of the last piece.
    tapes: [Tape; 2],
    end: Course,
}

/// The derivatives of one number, in SI.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gradient {
    /// By each parameter.
    pub params: Vec<(String, f64)>,
    /// By each input that the log holds, with one value for each of the log's rows.
    pub inputs: Vec<(String, Vec<f64>)>,
}

impl Gradient {
    /// The derivative by a parameter.
    #[must_use]
    pub fn param(&self, name: &str) -> Option<f64> {
        self.params.iter().find(|param| param.0 == name).map(|param| param.1)
    }

    /// Those by an input.
    #[must_use]
    pub fn input(&self, name: &str) -> Option<&[f64]> {
        self.inputs.iter().find(|input| input.0 == name).map(|input| &*input.1)
    }
}

/// Takes the tape, if it is full.
fn full_tape(course: &mut Course) -> Option<Tape> {
    course.machine.derived().filter(|derived| derived.tape_bytes() >= TAPE_BYTES).map(Derived::take_tape)
}

fn take_tape(course: &mut Course) -> Tape {
    course.machine.derived().map(Derived::take_tape).unwrap_or_default()
}

impl Study {
    /// Runs the model as [`Self::run`] does, so that gradients can be taken afterwards.
    ///
    /// # Errors
    /// As [`Self::run`], or if the model has a law that jumps and error control is off.
    pub fn differentiate(&self, log: Option<&Source>) -> Result<Differentiable> {
        self.check()?;
        if self.misses_switches() {
            return Err(
                "a gradient through this model's switches needs error control, which finds their instants".into()
            );
        }
        let mut log = log.map(|source| self.read_rows(source, Wanted::AnyMeasurements)).transpose()?;
        log.iter_mut().for_each(|log| log.find_single_rows(Strides::least_stretch(self.settings.step)));
        let (duration, own) = (self.duration_with(log.as_ref())?, self.for_log(log.as_ref())?);
        let origin = own.origin_for(log.as_ref(), &Vec::from_iter(0..self.param_values().len()))?;
        let machine = Machine::Derived(Box::new(Derived::recording(&origin)?));
        let course = Course::new(&own, machine, log.map(Arc::new), duration, self.progress.clone())?;
        let (mut run, mut checkpoints, mut first) =
            (Run::new(self, course, self.row_steps()?, Detail::Rows), Vec::new(), None);
        let mut unstable = None;
        let (mut table, outcome) = Table::of(&mut run, |Run { course, .. }| {
            course.record_row();
            if course.machine.derived().map(|derived| derived.growth()).is_some_and(|it| it > UNSTABLE || it.is_nan()) {
                unstable.get_or_insert(course.simulation().time());
            }
            if first.is_none() {
                first = Some(take_tape(course));
            } else if full_tape(course).is_none() {
                return;
            }
            checkpoints.push(course.clone());
        });
        outcome?;
        table.warnings.extend(unstable.map(|time| {
            format!(
                "by t = {} s, the least change grows without bound, as where a valve chatters; a gradient of the later \
                 rows means nothing",
                crate::wording::short(time)
            )
        }));
        checkpoints.pop();
        let tapes = [first.unwrap_or_default(), take_tape(&mut run.course)];
        Ok(Differentiable { table, checkpoints, tapes, end: run.course })
    }

    /// Whether some law jumps at an instant that the run does not find.
    pub(crate) fn misses_switches(&self) -> bool {
        self.description().layout.switches > 0
            && (self.settings.tolerance.is_none() || self.settings.max_iterations.is_some())
    }
}

impl Differentiable {
    /// The parameters, with each `guess` as it was solved.
    #[must_use]
    pub fn param_values(&self) -> &[f64] {
        self.end.simulation().param_values()
    }

    /// The gradient of the sum of weights times rows. Each column that counts comes with a weight for each row.
    ///
    /// # Errors
    /// If a column is unknown, or its weights are too many, too few or not finite.
    pub fn gradient(&self, weights: &[(&str, &[f64])]) -> Result<Gradient> {
        self.gradient_watched(weights, &Progress::default())
    }

    #[doc(hidden)]
    pub fn gradient_watched(&self, weights: &[(&str, &[f64])], progress: &Progress) -> Result<Gradient> {
        let (outputs, rows) = (&self.end.simulation().description().outputs, self.table.columns[0].len());
        let place = |&(name, weights): &(&str, &[f64])| match weights.len() {
            count if count != rows => Err(format!("`{name}` has {count} weights, but the run has {rows} rows").into()),
            _ if weights.iter().any(|it| !it.is_finite()) => {
                Err(format!("a weight of `{name}` is not a finite number").into())
            }
            _ => Ok(if name == "t" { 0 } else { 1 + find("output", name, outputs)? }),
        };
        let places = weights.iter().map(place).collect::<Result<Vec<_>>>()?;
        let mut weigh =
            |row: usize, own: &mut [f64]| places.iter().zip(weights).for_each(|(&at, it)| own[at] += it.1[row]);
        Ok(self.gradients(1, &mut weigh, progress)?.remove(0))
    }

    /// Those of several sums at once. `weigh` writes a row's weights on each column, each for all sums.
    pub(crate) fn gradients(
        &self,
        count: usize,
        weigh: &mut dyn FnMut(usize, &mut [f64]),
        progress: &Progress,
    ) -> Result<Vec<Gradient>> {
        let (description, log) = (self.end.simulation().description(), self.end.log());
        let Machine::Derived(derived) = &self.end.machine else { unreachable!("the run has kept a tape") };
        let (params, inputs, rows) =
            (description.params.len(), description.inputs.len(), log.map_or(0, |log| log.measured.end));
        let (mut adjoint, mut slopes) = (derived.adjoint(count), vec![0.0; (params + rows * inputs) * count]);
        let mut rewind = |tape: &Tape| {
            adjoint.rewind(tape, weigh, &mut |source, own| slopes[source * count..][..count].copy_from_slice(own))
        };
        rewind(&self.tapes[1]);
        for (done, checkpoint) in self.checkpoints.iter().rev().enumerate() {
            progress.reach(done as f64 / self.checkpoints.len() as f64);
            let mut course = checkpoint.clone();
            course.progress = progress.of_part();
            let tape = loop {
                let has_moved = course.advance(&mut |_| {})?;
                assert!(has_moved, "a piece ends where it did the first time");
                course.record_row();
                if let Some(tape) = full_tape(&mut course) {
                    break tape;
                }
            };
            rewind(&tape);
        }
        rewind(&self.tapes[0]);
        let gradient = |sum: usize| {
            let slope = |source: usize| slopes[source * count + sum];
            let logged = description.inputs.iter().enumerate().filter(|it| log.is_some_and(|log| log.has_input(it.0)));
            let by_rows = |input: usize| (0..rows).map(|row| slope(params + row * inputs + input)).collect();
            Gradient {
                params: description
                    .params
                    .iter()
                    .enumerate()
                    .map(|(at, param)| (param.name.to_string(), slope(at)))
                    .collect(),
                inputs: logged.map(|(at, input)| (input.name.to_string(), by_rows(at))).collect(),
            }
        };
        Ok((0..count).map(gradient).collect())
    }
}

impl fmt::Debug for Differentiable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Differentiable").field("table", &self.table).finish_non_exhaustive()
    }
}
