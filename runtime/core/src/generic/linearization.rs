//! A model as a linear system, and its modes.

use std::prelude::rust_2024::*;

use nalgebra::{Complex, DMatrix};

use super::Model;
use super::modes::modes;
use super::plant::Plant;
use super::sampled::{Closed, close};
use crate::error::Fault;
use crate::{Error, Simulation, Solver};

/// In m/s or rad/s: a speed at which seals and bearings slide, and one at which they count as at rest.
const SLIDING: f64 = 0.05;
const RESTING: f64 = 1e-3;
/// Friction at rest is worth a warning if it adds this much to a mode's damping ratio, and more than doubles it.
const MUCH_DAMPING: f64 = 0.05;
/// The share of the sampling rate above which the continuous form of a sampled loop is no longer good to some percent.
const WELL_SAMPLED: f64 = 0.2;
/// A hold's own mode has a damping ratio of 0.87. One with less than this belongs to the loop.
const RINGING: f64 = 0.6;
/// How far beside an eigenvalue its participation is taken, as a share of it or else per second.
const BESIDE: f64 = 1e-7;

/// How small changes behave near one state: `dx/dt = A x + B u` and `y = C x + D u`, in SI units.
/// Each matrix is a list of rows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Linearization {
    /// The names in `x`: the independent positions, their speeds, the pressures and other states, and then
    /// those that stand for sampled signals and dead times.
    pub states: Vec<String>,
    /// The names in `u`.
    pub inputs: Vec<String>,
    /// The names in `y`.
    pub outputs: Vec<String>,
    /// The state's rate by the state.
    pub a: Vec<Vec<f64>>,
    /// The state's rate by the inputs.
    pub b: Vec<Vec<f64>>,
    /// The outputs by the state.
    pub c: Vec<Vec<f64>>,
    /// The outputs by the inputs.
    pub d: Vec<Vec<f64>>,
    /// The eigenvalues of `A`, slowest first. A complex pair stands once.
    pub modes: Vec<Mode>,
    /// The reasons why the machine may not behave like this model.
    pub warnings: Vec<String>,
    /// The states' usual sizes.
    pub(super) sizes: Vec<f64>,
}

/// An eigenvalue of a [`Linearization`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mode {
    /// Its real part, per second; positive if the mode grows.
    pub real: f64,
    /// Its imaginary part, in radians per second; zero unless the mode oscillates.
    pub imaginary: f64,
    /// The undamped natural frequency, in hertz.
    pub frequency: f64,
    /// The damping ratio: 1 for a plain decay, and 0 for a mode that neither grows nor decays.
    pub damping: f64,
}

impl<M: crate::Model> Simulation<M> {
    /// The model linearised at its present state and the inputs of the last step, by exact derivatives.
    ///
    /// # Errors
    /// If a derivative is not finite there.
    pub fn linearize(&self) -> Result<Linearization, Error> {
        linearize(&Model::of::<M>(), self)
    }
}

impl Simulation<Model> {
    /// The model linearised at its present state and the inputs of the last step, by exact derivatives.
    ///
    /// # Errors
    /// If a derivative is not finite there.
    pub fn linearize(&self) -> Result<Linearization, Error> {
        linearize(&self.solver, self)
    }
}

impl Linearization {
    /// The states that take most part in a mode, each with its share.
    #[doc(hidden)]
    #[must_use]
    pub fn carriers(&self, mode: &Mode) -> Vec<(String, f64)> {
        const LEAST_SHARE: f64 = 0.1;
        const MOST_NAMED: usize = 4;
        let mut shares: Vec<(String, f64)> = self.states.iter().cloned().zip(self.participation(mode)).collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        let named = shares.into_iter().enumerate().take_while(|(rank, share)| *rank == 0 || share.1 >= LEAST_SHARE);
        named.take(MOST_NAMED).map(|(_, share)| share).collect()
    }

    /// Each state's share in a mode: its participation factor, which does not depend on units. The shares add up to 1.
    #[must_use]
    pub fn participation(&self, mode: &Mode) -> Vec<f64> {
        // Beside an eigenvalue, the diagonal of (sI − A)⁻¹ is all but the product of its left and right eigenvectors.
        let beside = Complex::new(mode.real + BESIDE * mode.real.hypot(mode.imaginary).max(1.0), mode.imaginary);
        let inverse = self.resolvent_times(beside, DMatrix::identity(self.a.len(), self.a.len()));
        let factors: Vec<f64> = (0..self.a.len()).map(|k| inverse[(k, k)].re.hypot(inverse[(k, k)].im)).collect();
        factors.iter().map(|factor| factor / factors.iter().sum::<f64>()).collect()
    }

    /// (sI − A)⁻¹ times some columns, with each state in its usual size. It is NaN at an eigenvalue.
    pub(super) fn resolvent_times(&self, s: Complex<f64>, mut columns: DMatrix<Complex<f64>>) -> DMatrix<Complex<f64>> {
        let entry = |i: usize, j: usize| s * f64::from(i == j) - self.a[i][j] * self.sizes[j] / self.sizes[i];
        if !self.a.is_empty() && !DMatrix::from_fn(self.a.len(), self.a.len(), entry).lu().solve_mut(&mut columns) {
            columns.fill(f64::NAN.into());
        }
        columns
    }

    fn of<S: Solver>(model: &Model, plant: &Plant, simulation: &Simulation<S>) -> Result<Self, Error> {
        let failure = |complaint| simulation.error(Fault::Setting(complaint));
        let delays = model.checked.description.delays.iter().map(|delay| delay.name.to_string());
        let held: Vec<String> = model.checked.summary.samples.iter().cloned().chain(delays).collect();
        let Closed { added, rates, outputs } = close(plant, &held).ok_or_else(|| {
            failure("a sampled signal flips its sign in each period, which no continuous model can do")
        })?;
        let (description, size) = (&model.checked.description, rates.nrows());
        let block = |matrix: &DMatrix<f64>, columns: std::ops::Range<usize>| -> Vec<Vec<f64>> {
            matrix.row_iter().map(|row| columns.clone().map(|column| row[column] + 0.0).collect()).collect()
        };
        let names =
            |list: &[flatmech_layout::Variable]| list.iter().map(|variable| variable.name.to_string()).collect();
        let sizes: Vec<f64> = plant.states.iter().map(|state| state.size).chain(added.iter().map(|_| 1.0)).collect();
        let a = block(&rates, 0..size);
        Ok(Self {
            states: plant.states.iter().map(|state| state.name.clone()).chain(added).collect(),
            inputs: names(&description.inputs),
            outputs: names(&description.outputs),
            modes: modes(&a, &sizes).ok_or_else(|| failure("the search for the eigenvalues does not converge"))?,
            a,
            b: block(&rates, size..rates.ncols()),
            c: block(&outputs, 0..size),
            d: block(&outputs, size..rates.ncols()),
            warnings: Vec::new(),
            sizes,
        })
    }
}

fn linearize<S: Solver>(model: &Model, simulation: &Simulation<S>) -> Result<Linearization, Error> {
    let plant = Plant::at(model, simulation)?;
    let mut linear = Linearization::of(model, &plant, simulation)?;
    linear.warnings = friction_warnings(model, &plant, simulation).unwrap_or_default();
    linear.warnings.extend(sampling_warning(&plant, &linear));
    Ok(linear)
}

/// At rest, a smooth friction law acts as a stiff damper, which is gone once the machine moves.
fn friction_warnings<S: Solver>(model: &Model, plant: &Plant, simulation: &Simulation<S>) -> Option<Vec<String>> {
    let is_resting = |entry: usize| simulation.state_value(plant.states[entry].index).abs() < RESTING;
    let resting: Vec<usize> =
        plant.speeds().filter(|&entry| is_resting(entry) && plant.rates[(entry, entry)] < 0.0).collect();
    resting.first()?;
    let moves: Vec<f64> = (0..plant.states.len()).map(|entry| SLIDING * f64::from(resting.contains(&entry))).collect();
    let moved = simulation.moved(&plant.states, &moves).ok()?;
    let sliding = Linearization::of(model, &Plant::at(model, &moved).ok()?, &moved).ok()?;
    let shares: Vec<Vec<f64>> = sliding.modes.iter().map(|mode| sliding.participation(mode)).collect();
    let warning = |entry: usize| {
        let (at_rest, in_motion) = (-plant.rates[(entry, entry)], -sliding.a.get(entry)?[entry]);
        let (mode, _) = sliding.modes.iter().zip(&shares).max_by(|a, b| a.1[entry].total_cmp(&b.1[entry]))?;
        let added = (at_rest - in_motion) / (2.0 * mode.real.hypot(mode.imaginary));
        let unknown = &model.checked.description.unknowns[plant.states[entry].unknown];
        (at_rest > 2.0 * in_motion && added > MUCH_DAMPING).then(|| {
            format!(
                "`{}` is damped mostly by the slope of its friction at rest, which holds only for tiny motions; at \
                 {SLIDING} {}/s its mode has {:.2} Hz and a damping ratio of {:.2}, so linearise in motion too",
                unknown.name, unknown.unit, mode.frequency, mode.damping
            )
        })
    };
    Some(resting.into_iter().filter_map(warning).collect())
}

fn sampling_warning(plant: &Plant, linear: &Linearization) -> Option<String> {
    let period = plant
        .responsive_samples()
        .into_iter()
        .filter(|&held| held < plant.samples)
        .map(|sample| plant.periods[sample])
        .reduce(f64::max)?;
    let is_in_loop = |mode: &Mode| linear.participation(mode)[plant.states.len()..].iter().sum::<f64>() > WELL_SAMPLED;
    let mut fast = linear.modes.iter().filter(|mode| mode.frequency * period > WELL_SAMPLED && mode.damping < RINGING);
    fast.find(|mode| is_in_loop(mode)).map(|mode| {
        format!(
            "a sampled loop rings at {:.1} Hz, too near its sampling rate of {:.1} Hz for a continuous model to tell \
             whether it is stable; simulate it, or sample faster",
            mode.frequency,
            1.0 / period
        )
    })
}
