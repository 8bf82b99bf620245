//! The bending shapes of a uniform Euler-Bernoulli beam of unit length, clamped at 0 and free at 1.

use std::f64::consts::PI;

use crate::series::{Grid, Series};

/// The first modes, and with `corrected`, what they leave out of the shape under a moment at the tip.
/// Each is 1 at the tip, and they are orthogonal in mass and in stiffness.
pub fn shapes(grid: &Grid, modes: usize, corrected: bool) -> Vec<Series> {
    let mut samples: Vec<_> = (0..modes).map(|index| grid.sample(mode(index))).collect();
    if corrected {
        let (mut rest, mut tip) = (grid.sample(|place| place * place), 1.0);
        for mode in &samples {
            let share = grid.inner(&rest, mode) / grid.inner(mode, mode);
            rest.iter_mut().zip(mode).for_each(|(rest, mode)| *rest -= share * mode);
            tip -= share;
        }
        samples.push(rest.into_iter().map(|value| value / tip).collect());
    }
    samples.iter().map(|samples| grid.fit(samples)).collect()
}

fn mode(index: usize) -> impl Fn(f64) -> f64 {
    // Newton's method on `cos r + 1 / cosh r = 0`.
    let root =
        (0..8).fold(PI * (index as f64 + 0.5), |r, _| r + (r.cos() + 1.0 / r.cosh()) / (r.sin() + r.tanh() / r.cosh()));
    // The usual form takes `sinh` from `cosh`, which loses the digits of a high mode.
    let growing = (root.sin() - root.cos() - (-root).exp()) / (root.sinh() + root.sin());
    let shape =
        move |x: f64| 0.5 * (growing * x.exp() + (2.0 - growing) * (-x).exp()) - x.cos() + (1.0 - growing) * x.sin();
    move |place| shape(root * place) / shape(root)
}

/// Twice how far each point draws back toward the root, per unit of the product of two shapes' amplitudes.
pub fn shortening(grid: &Grid, a: &Series, b: &Series) -> Series {
    let (a, b) = (a.derivative(), b.derivative());
    grid.fit(&grid.sample(|place| a.at(place) * b.at(place))).integral()
}
