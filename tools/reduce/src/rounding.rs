//! What a stiffness matrix loses when it is written with few digits, and how most of that is won back.
//!
//! The entries in a row cancel under a rigid motion. Once rounded they do not, and each node hangs on a spring to the
//! ground. A slender body's lowest modes are nearly rigid over any one element, so those springs can outweigh all its bending.
//! They are removed by the least change of the entries that keeps the matrix symmetric and lets it move freely again.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::eigen::Mode;
use crate::sparse::Symmetric;
use crate::structure::{Point, Structure};

/// A node's own entries may change as if they were at least this share of their diagonal entries' geometric mean. Some
/// are zero only where its neighbours are equally far, and the nodes' positions may be rounded too.
const LEAST_OWN: f64 = 0.1;
/// A rigid motion adds nothing to those before it if less than this share of it is left.
const DEPENDENT: f64 = 1e-7;
/// The search ends when the springs have shrunk to this share, or after visiting this many entries.
const SETTLED: f64 = 1e-7;
const MOST_WORK: usize = 100_000_000;
const LEAST_ITERATIONS: usize = 20;
/// An error in the entries that is well above that of the arithmetic.
const VISIBLE: f64 = 1e-14;
/// How often the rounding is imitated, to see what it does to the frequencies.
const TRIALS: u64 = 3;

/// The most significant digits that any entry has.
pub fn digits(matrix: &Symmetric) -> usize {
    let count =
        |value: f64| format!("{value:e}").bytes().take_while(|byte| *byte != b'e').filter(u8::is_ascii_digit).count();
    matrix.entries().map(|entry| count(entry.2)).max().unwrap_or(0)
}

/// The entries that may change, each in units of its own size, as rounding is in proportion to that.
struct Pattern {
    /// Each entry's row and column, row by row.
    places: Vec<(usize, usize)>,
    /// The index of each entry's mirror image.
    mirrors: Vec<usize>,
    sizes: Vec<f64>,
    /// For each row, its first entry, and orthonormal rigid motions over its entries.
    rigid: Vec<(usize, Vec<Vec<f64>>)>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add(to: &mut [f64], scale: f64, other: &[f64]) {
    to.iter_mut().zip(other).for_each(|(to, other)| *to += scale * other);
}

impl Pattern {
    fn of(structure: &Structure) -> Self {
        let stiffness = &structure.stiffness;
        let size = |(row, column): (usize, usize)| {
            let own = if row / 6 == column / 6 {
                (stiffness.get(row, row) * stiffness.get(column, column)).sqrt()
            } else {
                0.0
            };
            stiffness.get(row, column).abs().max(LEAST_OWN * own)
        };
        let own = (0..stiffness.size()).flat_map(|row| (0..6).map(move |freedom| (row, row - row % 6 + freedom)));
        let mut places = Vec::from_iter(stiffness.entries().map(|(row, column, _)| (row, column)).chain(own));
        places.retain(|&place| size(place) > 0.0);
        places.sort_unstable();
        places.dedup();
        let mirrors =
            places.iter().map(|&(row, column)| places.partition_point(|place| *place < (column, row))).collect();
        let (mut rigid, mut first) = (Vec::new(), 0);
        for row in places.chunk_by(|a, b| a.0 == b.0) {
            let mut motions: Vec<Vec<f64>> = Vec::new();
            for freedom in 0..6 {
                let moved = |&(row, column): &(usize, usize)| {
                    let arm = structure.positions[column / 6] - structure.positions[row / 6];
                    let swung = if freedom >= 3 && column % 6 < 3 {
                        Point::ith(freedom - 3, 1.0).cross(&arm)[column % 6]
                    } else {
                        0.0
                    };
                    (f64::from(column % 6 == freedom) + swung) * size((row, column))
                };
                let mut motion = Vec::from_iter(row.iter().map(moved));
                let length = dot(&motion, &motion).sqrt();
                // The second pass removes the first one's round-off.
                for known in motions.iter().chain(&motions) {
                    let share = dot(&motion, known);
                    add(&mut motion, -share, known);
                }
                let left = dot(&motion, &motion).sqrt();
                motions.extend((left > DEPENDENT * length).then(|| motion.iter().map(|part| part / left).collect()));
            }
            rigid.push((first, motions));
            first += row.len();
        }
        Self { sizes: places.iter().copied().map(size).collect(), places, mirrors, rigid }
    }

    /// The part of each row that resists a rigid motion.
    fn grounded(&self, entries: &[f64]) -> Vec<f64> {
        let mut part = vec![0.0; entries.len()];
        for (first, motion) in
            self.rigid.iter().flat_map(|(first, motions)| motions.iter().map(move |motion| (*first, motion)))
        {
            add(&mut part[first..], dot(&entries[first..], motion), motion);
        }
        part
    }

    fn symmetric(&self, entries: &[f64]) -> Vec<f64> {
        entries.iter().zip(&self.mirrors).map(|(entry, &mirror)| (entry + entries[mirror]) / 2.0).collect()
    }

    /// The least symmetric change that frees the entries, by the method of conjugate residuals.
    fn correction(&self, entries: &[f64]) -> Vec<f64> {
        let effect = |change: &[f64]| self.grounded(&self.symmetric(change));
        let (mut change, mut residual) = (vec![0.0; entries.len()], self.grounded(entries));
        let (mut direction, mut pushed) = (residual.clone(), effect(&residual));
        let (mut energy, goal) = (dot(&residual, &pushed), SETTLED * SETTLED * dot(&residual, &residual));
        for _ in 0..(MOST_WORK / entries.len()).min(10 * self.rigid.len()).max(LEAST_ITERATIONS) {
            if dot(&residual, &residual) <= goal || energy <= 0.0 {
                break;
            }
            let length = energy / dot(&pushed, &pushed);
            add(&mut change, -length, &direction);
            add(&mut residual, -length, &pushed);
            let (mut next, mut next_pushed) = (residual.clone(), effect(&residual));
            let share = dot(&residual, &next_pushed) / energy;
            add(&mut next, share, &direction);
            add(&mut next_pushed, share, &pushed);
            (direction, pushed, energy) = (next, next_pushed, share * energy);
        }
        // Taking what is left out of each row alone leaves no energy in a rigid motion, if the search ended early.
        add(&mut change, -1.0, &residual);
        self.symmetric(&change)
    }

    fn scaled(&self, matrix: &Symmetric) -> Vec<f64> {
        self.places.iter().zip(&self.sizes).map(|(&(row, column), size)| matrix.get(row, column) / size).collect()
    }

    fn unscaled(&self, entries: &[f64]) -> impl Iterator<Item = (usize, usize, f64)> {
        self.places
            .iter()
            .zip(&self.sizes)
            .zip(entries)
            .map(|((&(row, column), size), entry)| (row, column, entry * size))
    }
}

/// How finely a stiffness matrix was written, and what has been done about it.
pub struct Rounding {
    digits: usize,
    /// The entries that were changed, if any were.
    pattern: Option<Pattern>,
    /// About how far an entry may be off, as a share of its value.
    error: f64,
}

impl Rounding {
    /// For a matrix that is taken as it was written.
    pub fn left(structure: &Structure) -> Self {
        let digits = structure.digits;
        Self { digits, pattern: None, error: 10_f64.powi(-(digits as i32)).max(f64::EPSILON / 2.0) }
    }

    /// Takes the rigid motion out of a structure's stiffness.
    pub fn mend(structure: &mut Structure) -> Self {
        let pattern = Pattern::of(structure);
        let entries = pattern.scaled(&structure.stiffness);
        let change = pattern.correction(&entries);
        let size = structure.stiffness.size();
        structure.stiffness = Symmetric::new(size, structure.stiffness.entries().chain(pattern.unscaled(&change)));
        // Round numbers have few digits and yet are exact, so the error is told by how much had to be changed.
        let error = 2.0 * (dot(&change, &change) / dot(&entries, &entries)).sqrt();
        Self { digits: structure.digits, pattern: Some(pattern), error }
    }

    /// By what share the rounding may have moved the frequency of any of these modes.
    pub fn doubt(&self, stiffness: &Symmetric, modes: &[Mode]) -> f64 {
        let shifts = (0..TRIALS).flat_map(|trial| {
            // Equal entries are rounded alike, and in a regular mesh their errors add up.
            let slip = |value: f64| {
                let mut hasher = DefaultHasher::new();
                (trial, (value.abs() as f32).to_bits() >> 10).hash(&mut hasher);
                value * self.error * (2.0 * hasher.finish() as f64 / u64::MAX as f64 - 1.0)
            };
            let mut slips = Symmetric::new(
                stiffness.size(),
                stiffness.entries().map(|(row, column, value)| (row, column, slip(value))),
            );
            if let Some(pattern) = &self.pattern {
                let change = pattern.correction(&pattern.scaled(&slips));
                slips = Symmetric::new(slips.size(), slips.entries().chain(pattern.unscaled(&change)));
            }
            // Each mode has a stiffness of one.
            Vec::from_iter(modes.iter().map(|mode| mode.shape.dot(&slips.times(&mode.shape)).abs() / 2.0))
        });
        shifts.fold(0.0, f64::max)
    }

    /// Adds to the message of a body that does not hold together, if rounding may be why.
    pub fn explain(&self, cause: String) -> String {
        if self.error > VISIBLE { format!("{cause}. That may come of rounding, as {}", self.advice()) } else { cause }
    }

    /// What to do if the digits are too few.
    pub fn advice(&self) -> String {
        let remedy = if self.digits < 16 { "write it with 17, or use" } else { "use" };
        format!("the stiffness matrix has {} significant digits; {remedy} fewer and longer elements", self.digits)
    }
}
