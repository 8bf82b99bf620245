//! The eigenvalues of a linear system.

use std::prelude::rust_2024::*;

use nalgebra::linalg::balancing::balance_parlett_reinsch;
use nalgebra::{DMatrix, Schur};

use super::linearization::Mode;

/// An eigenvalue below this share of the largest is round-off.
const NEGLIGIBLE: f64 = 1e-12;

/// `sizes` are the states' usual sizes.
pub fn modes(a: &[Vec<f64>], sizes: &[f64]) -> Option<Vec<Mode>> {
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
