//! Solves the start's equations, which may be too few, too many, or have no solution.
//!
//! By Levenberg-Marquardt. The unknowns are offsets from the guesses, each in its usual size.

use super::damped::Triangle;
use super::dense::dot;
use crate::arrays::arrays;
use crate::math::sqrt;

/// Damped steps in one search. One that succeeds takes some tens.
const ITERATIONS: usize = 200;
/// Undamped steps that may go uphill before the watchdog takes them back.
const WATCHDOG_STEPS: usize = 20;
/// Moves along the null space toward the guesses. Each is a Newton step on a curved set of solutions.
const NULL_SPACE_STEPS: usize = 20;
/// Steps that bring a pose near to one that its equations do not quite allow.
const ROUGH_STEPS: usize = 5;
/// Near the cube root of the round-off, where central differences are most exact.
pub const INCREMENT: f64 = 1e-6;
/// An unknown is undetermined if it has this share in a move that changes no equation.
const UNDETERMINED: f64 = 1e-5;
/// Equations are solved when they are this close to a solution, in the unknowns' usual sizes.
const SOLVED: f64 = 1e-9;
/// In radians or usual sizes. A longer step could jump to another branch of a loop.
pub const LONGEST_MOVE: f64 = 0.5;

pub trait Problem {
    /// The equations at these offsets, each divided by its usual size.
    fn residual(&mut self, offsets: &[f64], residual: &mut [f64]);
    /// Linear equations can be solved in one move, however long.
    fn is_linear(&self) -> bool;
}

/// A number between -1 and 1 that follows no pattern in its arguments, for moves that must favour no direction.
pub fn scattered(seed: usize, index: usize) -> f64 {
    crate::math::sin((seed * (index + 1) * (index + 3)) as f64)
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
        /// The scaled Jacobian by rows, and its factors.
        jacobian: rows * unknowns,
        factors: Triangle::room(unknowns),
        null_part: unknowns,
        other_residual: rows,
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
        let search = Self::cut(&mut room, rows, unknowns);
        search.scales.fill(1.0);
        search
    }

    fn differentiate(&mut self, problem: &mut dyn Problem) {
        let count = self.offsets.len();
        self.jacobian.fill(0.0);
        for index in (0..count).filter(|&index| self.movable[index] == 1.0) {
            self.trial.copy_from_slice(self.offsets);
            self.trial[index] += INCREMENT;
            problem.residual(self.trial, self.other_residual);
            self.trial[index] -= 2.0 * INCREMENT;
            problem.residual(self.trial, self.trial_residual);
            for (row, (ahead, behind)) in self.other_residual.iter().zip(&*self.trial_residual).enumerate() {
                self.jacobian[row * count + index] = (ahead - behind) / (2.0 * INCREMENT);
            }
        }
        for (row, scale) in self.jacobian.chunks_mut(count.max(1)).zip(&mut *self.scales) {
            row.iter_mut().for_each(|slope| *slope = if slope.is_finite() { *slope } else { 0.0 });
            *scale = 1.0 / row.iter().fold(1.0, |largest: f64, slope| largest.max(slope.abs()));
            row.iter_mut().for_each(|slope| *slope *= *scale);
        }
    }

    /// The size of the equations at the trial offsets, which it leaves in `trial_residual`.
    fn measure(&mut self, problem: &mut dyn Problem) -> f64 {
        problem.residual(self.trial, self.trial_residual);
        self.trial_residual.iter_mut().zip(&*self.scales).for_each(|(value, scale)| *value *= scale);
        sqrt(dot(self.trial_residual, self.trial_residual))
    }

    /// Finds the Jacobian at the offsets, and gives the size of the equations there.
    fn linearise(&mut self, problem: &mut dyn Problem) -> f64 {
        self.differentiate(problem);
        self.trial.copy_from_slice(self.offsets);
        let size = self.measure(problem);
        self.residual.copy_from_slice(self.trial_residual);
        size
    }

    /// Sets the trial offsets one damped step on.
    fn propose_step(&mut self, problem: &dyn Problem, damping: f64) {
        let mut factors = Triangle::new(self.factors, self.offsets.len());
        factors.factor(self.jacobian, self.residual, damping);
        factors.solve(self.trial);
        if damping == 0.0 {
            // What round-off has put in the null space would lead away from the guesses.
            self.null_part.copy_from_slice(self.trial);
            factors.keep_null_part(self.null_part);
            self.trial.iter_mut().zip(&*self.null_part).for_each(|(step, stray)| *step -= stray);
        }
        let longest = self.trial.iter().fold(LONGEST_MOVE, |longest, step| longest.max(step.abs()));
        let longest = if problem.is_linear() { LONGEST_MOVE } else { longest };
        self.trial
            .iter_mut()
            .zip(&*self.offsets)
            .for_each(|(step, offset)| *step = offset - *step * LONGEST_MOVE / longest);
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

    /// Takes a few steps toward the least residual, which need not be zero.
    pub fn improve(&mut self, problem: &mut dyn Problem) {
        for _ in 0..ROUGH_STEPS {
            let size = self.linearise(problem);
            self.propose_step(problem, size * size);
            self.offsets.copy_from_slice(self.trial);
        }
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
                    if next < SOLVED {
                        // The last digits need no new Jacobian.
                        self.residual.copy_from_slice(self.trial_residual);
                        size = next;
                        continue;
                    }
                    continue 'outer;
                }
                if size < SOLVED {
                    break;
                }
                if !watched {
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

    /// Makes ready for [`Self::keep_null_part`] at the offsets.
    pub fn find_null_space(&mut self, problem: &mut dyn Problem) {
        self.differentiate(problem);
        Triangle::new(self.factors, self.offsets.len()).factor(self.jacobian, self.residual, 0.0);
    }

    /// Leaves of a move the part that changes no equation.
    pub fn keep_null_part(&mut self, values: &mut [f64]) {
        Triangle::new(self.factors, self.offsets.len()).keep_null_part(values);
    }

    /// From a solution, slides along the others toward the one nearest the guesses.
    pub fn approach_guesses(&mut self, problem: &mut dyn Problem) {
        let distance = |offsets: &[f64], anchored: &[f64]| {
            offsets.iter().zip(anchored).map(|(offset, anchored)| offset * offset * anchored).sum::<f64>()
        };
        for _ in 0..NULL_SPACE_STEPS {
            self.last_solution.copy_from_slice(self.offsets);
            self.find_null_space(problem);
            for (index, part) in self.null_part.iter_mut().enumerate() {
                *part = self.offsets[index] * self.anchored[index] * self.movable[index];
            }
            Triangle::new(self.factors, self.offsets.len()).keep_null_part(self.null_part);
            self.offsets.iter_mut().zip(&*self.null_part).for_each(|(offset, part)| *offset -= part);
            let moved = self.null_part.iter().any(|part| part.abs() > SOLVED);
            if !(moved
                && self.minimise(problem)
                && distance(self.offsets, self.anchored) < distance(self.last_solution, self.anchored))
            {
                self.offsets.copy_from_slice(self.last_solution);
                if !moved {
                    return;
                }
                break;
            }
        }
        self.find_null_space(problem);
    }

    /// Evaluates the problem at the offsets once more, which leaves it standing there.
    pub fn evaluate(&mut self, problem: &mut dyn Problem) {
        problem.residual(self.offsets, self.trial_residual);
    }

    /// Writes 1 for each anchored unknown that the equations leave free to move, and 0 for the others.
    pub fn flag_undetermined(&mut self, flags: &mut [f64]) {
        flags
            .iter_mut()
            .enumerate()
            .for_each(|(index, flag)| *flag = (2.0 + scattered(1, index)) * self.movable[index]);
        self.keep_null_part(flags);
        flags
            .iter_mut()
            .zip(&*self.anchored)
            .for_each(|(flag, anchored)| *flag = anchored * f64::from(flag.abs() > UNDETERMINED));
    }

    /// The equation that is furthest off, among some.
    pub fn worst(&self, rows: impl Iterator<Item = usize>) -> Option<usize> {
        rows.max_by(|&a, &b| self.residual[a].abs().total_cmp(&self.residual[b].abs()))
    }
}
