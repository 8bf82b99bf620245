//! A model as a linear system, and its modes.

use std::prelude::rust_2024::*;

use flatmech_layout::{Reduced, Role};
use nalgebra::linalg::balancing::balance_parlett_reinsch;
use nalgebra::{DMatrix, Schur};

use super::Model;
use super::exact::{Exact, unit_change};
use crate::error::Fault;
use crate::estimation::reduction::{Reduction, indices, prefer_started};
use crate::{Error, Simulation, Solver};

/// An eigenvalue below this share of the largest is round-off.
const NEGLIGIBLE: f64 = 1e-12;

/// How small changes behave near one state: `dx/dt = A x + B u` and `y = C x + D u`, in SI units.
/// Each matrix is a list of rows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Linearization {
    /// The names in `x`: the independent positions, their speeds, then the pressures and other states.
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

fn linearize<S: Solver>(Model { checked, .. }: &Model, simulation: &Simulation<S>) -> Result<Linearization, Error> {
    let (description, point) = (&checked.description, simulation.point());
    let layout = description.layout;
    let reduced = Reduced { extras: layout.inputs, ..layout.filter(simulation.structure().independent_constraints) };
    let (size, moving) = (reduced.size(), reduced.moving());
    let inputs: Vec<Vec<f64>> = layout.input_slots().map(|slot| unit_change(checked, slot)).collect();
    let (mut slopes, mut room) = (vec![0.0; reduced.sensor_values().end], vec![0.0; Reduction::room(&reduced)]);
    Exact::new(checked).slopes(checked, point, &inputs, &mut slopes);
    let mut independent = vec![0.0; reduced.freedoms];
    prefer_started(description, &mut independent);
    let (mut dynamics, mut outputs) = (vec![0.0; moving * size], vec![0.0; layout.outputs * size]);
    let mut reduction = Reduction::new(description, reduced, &slopes, (&mut independent, true), &mut room);
    reduction.dynamics(point, &independent, &mut dynamics, |entry, reduction| {
        for (output, row) in reduced.output_rows().enumerate() {
            outputs[output * size + entry] = reduction.response(row);
        }
    });
    let failure = |complaint| simulation.error(Fault::Setting(complaint));
    if !dynamics.iter().chain(&outputs).all(|entry| entry.is_finite()) {
        return Err(failure("the model has no finite derivative here"));
    }

    // The work along an axis is a state only where something reads it.
    let is_read = |entry: usize| dynamics.iter().chain(&outputs).skip(entry).step_by(size).any(|slope| *slope != 0.0);
    let unknown_of = |entry: usize| match entry.checked_sub(reduced.states().start) {
        Some(state) => layout.state_rows().start + state,
        None => indices(&independent).cycle().nth(entry).unwrap_or(0),
    };
    let kept: Vec<usize> = (0..moving)
        .filter(|&entry| description.unknowns[unknown_of(entry)].role != Role::Work || is_read(entry))
        .collect();
    let (extras, all_outputs): (Vec<usize>, Vec<usize>) =
        (reduced.extra_states().collect(), (0..layout.outputs).collect());
    let block = |matrix: &[f64], rows: &[usize], columns: &[usize]| -> Vec<Vec<f64>> {
        rows.iter().map(|row| columns.iter().map(|column| matrix[row * size + column] + 0.0).collect()).collect()
    };
    let names = |list: &[flatmech_layout::Variable]| list.iter().map(|variable| variable.name.to_string()).collect();
    let a = block(&dynamics, &kept, &kept);
    let sizes: Vec<f64> = kept.iter().map(|&entry| description.unknowns[unknown_of(entry)].size).collect();
    Ok(Linearization {
        states: kept
            .iter()
            .map(|&entry| crate::state::name(description, unknown_of(entry), entry < reduced.freedoms))
            .collect(),
        inputs: names(&description.inputs),
        outputs: names(&description.outputs),
        modes: modes(&a, &sizes).ok_or_else(|| failure("the search for the eigenvalues does not converge"))?,
        a,
        b: block(&dynamics, &kept, &extras),
        c: block(&outputs, &all_outputs, &kept),
        d: block(&outputs, &all_outputs, &extras),
    })
}

fn modes(a: &[Vec<f64>], sizes: &[f64]) -> Option<Vec<Mode>> {
    // A state that nothing reads, or that reads nothing, is a mode of its own. Taking those out keeps
    // a chain of integrators, which round-off would scatter, exactly at zero.
    let (mut coupled, mut values): (Vec<usize>, _) = ((0..a.len()).collect(), Vec::new());
    while let Some(place) = coupled.iter().position(|&i| {
        let others = || coupled.iter().filter(move |&&j| j != i);
        others().all(|&j| a[i][j] == 0.0) || others().all(|&j| a[j][i] == 0.0)
    }) {
        let alone = coupled.remove(place);
        values.push((a[alone][alone], 0.0));
    }
    if !coupled.is_empty() {
        let scaled = |i: usize, j: usize| a[coupled[i]][coupled[j]] * sizes[coupled[j]] / sizes[coupled[i]];
        let mut matrix = DMatrix::from_fn(coupled.len(), coupled.len(), scaled);
        balance_parlett_reinsch(&mut matrix);
        // Undamped modes lie symmetrically about zero, where the QR iteration can stall. A shift breaks that.
        let shift = matrix.amax();
        let shifted = matrix + DMatrix::identity(coupled.len(), coupled.len()) * shift;
        let found = Schur::try_new(shifted, 4.0 * f64::EPSILON, 1000 * coupled.len())?.complex_eigenvalues();
        let clean = |part: f64| if part.abs() < NEGLIGIBLE * shift { 0.0 } else { part };
        values.extend(found.iter().map(|value| (clean(value.re - shift), clean(value.im))));
    }
    let mode = |(real, imaginary): (f64, f64)| {
        let (size, damping) = (real.hypot(imaginary), if real == 0.0 { 0.0 } else { -real / real.hypot(imaginary) });
        Mode { real, imaginary, frequency: size / std::f64::consts::TAU, damping }
    };
    let mut modes: Vec<Mode> = values.into_iter().filter(|value| value.1 >= 0.0).map(mode).collect();
    modes.sort_by(|a, b| a.frequency.total_cmp(&b.frequency));
    Some(modes)
}
