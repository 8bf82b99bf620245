//! Modes of vibration. Everything is measured in the stiffness, so the mass may be singular.

use nalgebra::DMatrix;

use crate::Result;
use crate::sparse::{Column, Symmetric};

/// A vector adds nothing to a basis that leaves less than this share of it.
const DEPENDENT: f64 = 1e-10;
/// A squared frequency this many times the lowest is infinite, but for round-off.
const MASSLESS: f64 = 1e13;
/// How far an eigenvalue may still fall in the last iteration.
const SETTLED: f64 = 1e-12;
const ITERATIONS: usize = 500;

pub struct Mode {
    /// The square of the angular frequency.
    pub eigenvalue: f64,
    /// Scaled to a modal stiffness of one.
    pub shape: Column,
}

/// Displacements that are orthonormal in the stiffness.
#[derive(Clone)]
pub struct Basis<'k> {
    stiffness: &'k Symmetric,
    pub vectors: Vec<Column>,
}

impl<'k> Basis<'k> {
    pub fn new(stiffness: &'k Symmetric) -> Self {
        Self { stiffness, vectors: Vec::new() }
    }

    /// Adds what is new in a vector, and tells whether anything was.
    pub fn add(&mut self, mut vector: Column) -> bool {
        let mut load = self.stiffness.times(&vector);
        let energy = vector.dot(&load);
        // The second pass removes the first one's round-off.
        for _ in 0..2 {
            self.vectors.iter().for_each(|known| vector.axpy(-known.dot(&load), known, 1.0));
            load = self.stiffness.times(&vector);
        }
        let left = vector.dot(&load);
        let is_new = left > DEPENDENT * DEPENDENT * energy.abs();
        self.vectors.extend(is_new.then(|| vector / left.sqrt()));
        is_new
    }

    /// The best modes that the basis holds, lowest first, without those that move no mass.
    pub fn modes(&self, mass: &Symmetric) -> Result<Vec<Mode>> {
        let count = self.vectors.len();
        if count == 0 {
            return Ok(Vec::new());
        }
        let momenta: Vec<Column> = self.vectors.iter().map(|vector| mass.times(vector)).collect();
        let projected = DMatrix::from_fn(count, count, |i, j| self.vectors[i].dot(&momenta[j]));
        let found =
            projected.try_symmetric_eigen(f64::EPSILON, 1000 * count).ok_or("the search for the modes fails")?;
        let least = found.eigenvalues.amax() / MASSLESS;
        if found.eigenvalues.min() < -1e4 * least {
            return Err("the mass matrix gives some motion a negative energy".into());
        }
        let modes = (0..count).filter(|&mode| found.eigenvalues[mode] > least).map(|mode| {
            let mut shape = Column::zeros(mass.size());
            (0..count).for_each(|k| shape.axpy(found.eigenvectors[(k, mode)], &self.vectors[k], 1.0));
            Mode { eigenvalue: 1.0 / found.eigenvalues[mode], shape }
        });
        let mut modes: Vec<Mode> = modes.collect();
        modes.sort_by(|a, b| a.eigenvalue.total_cmp(&b.eigenvalue));
        Ok(modes)
    }
}

/// At most `count` modes, by subspace iteration. `solve` gives the displacement under a load.
pub fn lowest_modes(
    stiffness: &Symmetric,
    mass: &Symmetric,
    solve: &dyn Fn(&Column) -> Column,
    count: usize,
) -> Result<Vec<Mode>> {
    let mut random = fastrand::Rng::with_seed(1);
    let trial = |_| Mode { eigenvalue: f64::INFINITY, shape: Column::from_fn(mass.size(), |_, _| random.f64() - 0.5) };
    let mut modes: Vec<Mode> = (0..2 * count + 8).map(trial).collect();
    // An eigenvalue only falls until round-off takes over, so one that has stopped has settled.
    let mut settled = vec![false; count];
    for _ in 0..ITERATIONS {
        let mut basis = Basis::new(stiffness);
        for mode in &modes {
            basis.add(solve(&mass.times(&mode.shape)));
        }
        let before = std::mem::replace(&mut modes, basis.modes(mass)?);
        settled.truncate(modes.len());
        for ((settled, old), new) in settled.iter_mut().zip(&before).zip(&modes) {
            *settled |= new.eigenvalue > (1.0 - SETTLED) * old.eigenvalue;
        }
        if settled.iter().all(|settled| *settled) {
            modes.truncate(count);
            return Ok(modes);
        }
    }
    Err(format!("the lowest {count} modes do not converge in {ITERATIONS} iterations"))
}
