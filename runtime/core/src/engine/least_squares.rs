//! Solves the start's equations, which may be too few, too many, or have no solution.
//!
//! Levenberg-Marquardt on a singular value decomposition by Jacobi's rotations. The unknowns are
//! offsets from the guesses, each in its usual size. The Jacobian is by central differences: the
//! start runs once, and its equations are solved to round-off all the same.

use super::dense::dot;
use crate::arrays::arrays;
use crate::math::sqrt;

/// Damped steps in one search. One that succeeds takes some tens.
const ITERATIONS: usize = 200;
/// Undamped steps that may go uphill before the watchdog takes them back.
const WATCHDOG_STEPS: usize = 20;
/// Moves along the null space toward the guesses. Each is a Newton step on a curved set of solutions.
const NULL_SPACE_STEPS: usize = 20;
/// Jacobi's method converges quadratically, in about ten sweeps.
const JACOBI_SWEEPS: usize = 30;
/// Near the cube root of the round-off, where central differences are most exact.
const INCREMENT: f64 = 1e-6;
/// A singular value below this is the differences' own error.
const NEGLIGIBLE: f64 = 1e-7;
/// Equations are solved when they are this close to a solution, in the unknowns' usual sizes.
const SOLVED: f64 = 1e-9;
/// In radians or usual sizes. A longer step could jump to another branch of a loop.
const LONGEST_MOVE: f64 = 0.5;

pub trait Problem {
    /// The equations at these offsets, each divided by its usual size.
    fn residual(&mut self, offsets: &[f64], residual: &mut [f64]);
    /// Linear equations can be solved in one move, however long.
    fn is_linear(&self) -> bool;
}

arrays! {
    pub struct Search(rows: usize, unknowns: usize) {
        offsets: unknowns,
        /// 1 for each unknown that may move, and for each that should stay near its guess.
        movable: unknowns,
        anchored: unknowns,
        /// The equations at the offsets. Each is scaled so that no slope of it exceeds one.
        residual: rows,
        scales: rows,
        /// Each column of the Jacobian, followed by its right singular vector.
        columns: unknowns * (rows + unknowns),
        /// Other offsets, and the equations there.
        trial: unknowns,
        trial_residual: rows,
        /// The offsets to go back to if the watchdog's steps fail, and if a step along the null space does.
        checkpoint: unknowns,
        last_solution: unknowns,
    }
}

pub type LeastSquares<'r> = Search<&'r mut [f64]>;

impl<'r> LeastSquares<'r> {
    pub fn new(mut room: &'r mut [f64], rows: usize, unknowns: usize) -> Self {
        room[..Search::length(rows, unknowns)].fill(0.0);
        Self::cut(&mut room, rows, unknowns)
    }

    /// Each singular triple: the left vector times the value, the value squared, and the right vector.
    fn triples(columns: &[f64], rows: usize, unknowns: usize) -> impl Iterator<Item = (&[f64], f64, &[f64])> {
        columns
            .chunks((rows + unknowns).max(1))
            .map(move |column| (&column[..rows], dot(&column[..rows], &column[..rows]), &column[rows..]))
    }

    fn decompose(&mut self, problem: &mut dyn Problem) {
        let (rows, length) = (self.residual.len(), self.residual.len() + self.offsets.len());
        self.columns.fill(0.0);
        self.scales.fill(1.0);
        for (index, column) in
            self.columns.chunks_mut(length).enumerate().filter(|(index, _)| self.movable[*index] == 1.0)
        {
            self.trial.copy_from_slice(self.offsets);
            self.trial[index] += INCREMENT;
            problem.residual(self.trial, &mut column[..rows]);
            self.trial[index] -= 2.0 * INCREMENT;
            problem.residual(self.trial, self.trial_residual);
            for row in 0..rows {
                let slope = (column[row] - self.trial_residual[row]) / (2.0 * INCREMENT);
                column[row] = if slope.is_finite() { slope } else { 0.0 };
                self.scales[row] = self.scales[row].min(1.0 / column[row].abs());
            }
            column[rows + index] = 1.0;
        }
        for column in self.columns.chunks_mut(length) {
            column.iter_mut().zip(&*self.scales).for_each(|(slope, scale)| *slope *= scale);
        }
        for _ in 0..JACOBI_SWEEPS {
            if !self.sweep(rows, length) {
                break;
            }
        }
    }

    /// Makes each pair of columns orthogonal. Tells whether any was not.
    fn sweep(&mut self, rows: usize, length: usize) -> bool {
        let mut turned = false;
        for split in 1..self.offsets.len() {
            let (before, after) = self.columns.split_at_mut(split * length);
            let b = &mut after[..length];
            for a in before.chunks_mut(length) {
                let overlap = dot(&a[..rows], &b[..rows]);
                if overlap.abs() < 1e-30 {
                    continue;
                }
                let (first, second) = (dot(&a[..rows], &a[..rows]), dot(&b[..rows], &b[..rows]));
                if overlap * overlap > 1e-26 * first * second {
                    let ratio = (second - first) / (2.0 * overlap);
                    let tan = 1.0_f64.copysign(ratio) / (ratio.abs() + sqrt(1.0 + ratio * ratio));
                    let cos = 1.0 / sqrt(1.0 + tan * tan);
                    a.iter_mut()
                        .zip(&mut *b)
                        .for_each(|(a, b)| (*a, *b) = (cos * (*a - tan * *b), cos * (*b + tan * *a)));
                    turned = true;
                }
            }
        }
        turned
    }

    /// The size of the equations at the trial offsets, which it leaves in `trial_residual`.
    fn measure(&mut self, problem: &mut dyn Problem) -> f64 {
        problem.residual(self.trial, self.trial_residual);
        self.trial_residual.iter_mut().zip(&*self.scales).for_each(|(value, scale)| *value *= scale);
        sqrt(dot(self.trial_residual, self.trial_residual))
    }

    /// Decomposes the Jacobian at the offsets, and gives the size of the equations there.
    fn linearise(&mut self, problem: &mut dyn Problem) -> f64 {
        self.decompose(problem);
        self.trial.copy_from_slice(self.offsets);
        let size = self.measure(problem);
        self.residual.copy_from_slice(self.trial_residual);
        size
    }

    /// Sets the trial offsets one damped step on.
    fn propose_step(&mut self, problem: &dyn Problem, damping: f64) {
        self.trial.fill(0.0);
        let triples = Self::triples(self.columns, self.residual.len(), self.offsets.len());
        for (left, square, right) in triples.filter(|triple| triple.1 > NEGLIGIBLE * NEGLIGIBLE) {
            let amount = dot(left, self.residual) / (square + damping);
            self.trial.iter_mut().zip(right).for_each(|(step, share)| *step -= amount * share);
        }
        let longest = self.trial.iter().fold(LONGEST_MOVE, |longest, step| longest.max(step.abs()));
        let longest = if problem.is_linear() { LONGEST_MOVE } else { longest };
        self.trial
            .iter_mut()
            .zip(&*self.offsets)
            .for_each(|(step, offset)| *step = offset + *step * LONGEST_MOVE / longest);
    }

    /// The watchdog technique of Chamberlain and others (1982): takes Gauss-Newton steps, uphill too,
    /// and keeps them only if they solve the equations. Damped steps crawl
    /// along a shut valve, which is a wall to them, and will lift a wheel to ease a boom.
    fn watchdog(&mut self, problem: &mut dyn Problem) {
        self.checkpoint.copy_from_slice(self.offsets);
        for _ in 0..WATCHDOG_STEPS {
            if self.linearise(problem) < SOLVED {
                return;
            }
            self.propose_step(problem, 0.0);
            self.offsets.copy_from_slice(self.trial);
        }
        self.offsets.copy_from_slice(self.checkpoint);
    }

    /// Moves the offsets downhill as far as they go. Tells whether that solved the equations.
    pub fn minimise(&mut self, problem: &mut dyn Problem) -> bool {
        let (mut damping, mut size, mut watched) = (0.0, 0.0, false);
        'outer: for _ in 0..ITERATIONS {
            size = self.linearise(problem);
            while size > 1e-15 && damping < 1e6 {
                self.propose_step(problem, damping);
                let next = self.measure(problem);
                if next < size * (1.0 - 1e-9) {
                    self.offsets.copy_from_slice(self.trial);
                    damping = if damping > 1e-11 { damping / 30.0 } else { 0.0 };
                    continue 'outer;
                }
                if size < SOLVED * 1e-3 {
                    break;
                }
                if !watched && size >= SOLVED {
                    watched = true;
                    self.watchdog(problem);
                    continue 'outer;
                }
                damping = (damping * 10.0).max(1e-12);
            }
            break;
        }
        size < SOLVED
    }

    /// From a solution, slides along the others toward the one nearest the guesses.
    pub fn approach_guesses(&mut self, problem: &mut dyn Problem) {
        let (rows, unknowns) = (self.residual.len(), self.offsets.len());
        let distance = |offsets: &[f64], anchored: &[f64]| {
            offsets.iter().zip(anchored).map(|(offset, anchored)| offset * offset * anchored).sum::<f64>()
        };
        for _ in 0..NULL_SPACE_STEPS {
            self.last_solution.copy_from_slice(self.offsets);
            for (_, _, right) in
                Self::triples(self.columns, rows, unknowns).filter(|triple| triple.1 <= NEGLIGIBLE * NEGLIGIBLE)
            {
                let amount: f64 =
                    (0..unknowns).map(|index| right[index] * self.last_solution[index] * self.anchored[index]).sum();
                self.offsets.iter_mut().zip(right).for_each(|(offset, share)| *offset -= amount * share);
            }
            let moved = self.offsets.iter().zip(&*self.last_solution).any(|(new, old)| (new - old).abs() > SOLVED);
            if !(moved
                && self.minimise(problem)
                && distance(self.offsets, self.anchored) < distance(self.last_solution, self.anchored))
            {
                self.offsets.copy_from_slice(self.last_solution);
                if moved {
                    self.decompose(problem);
                }
                return;
            }
        }
    }

    /// Evaluates the problem at the offsets once more, which leaves it standing there.
    pub fn evaluate(&mut self, problem: &mut dyn Problem) {
        problem.residual(self.offsets, self.trial_residual);
    }

    /// Whether the equations leave an unknown free to move.
    pub fn is_undetermined(&self, unknown: usize) -> bool {
        let free = Self::triples(self.columns, self.residual.len(), self.offsets.len())
            .filter(|triple| triple.1 <= NEGLIGIBLE * NEGLIGIBLE);
        free.map(|(_, _, right)| right[unknown] * right[unknown]).sum::<f64>() > 1e-8
    }

    /// The equation that is furthest off, among some.
    pub fn worst(&self, rows: impl Iterator<Item = usize>) -> Option<usize> {
        rows.max_by(|&a, &b| self.residual[a].abs().total_cmp(&self.residual[b].abs()))
    }
}
