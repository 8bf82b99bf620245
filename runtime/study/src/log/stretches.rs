//! The stretches of a log in which its inputs barely change from row to row, or not at all.
//!
//! Within one, a cubic stands for the stairs of each input, so that a stride may cover many rows.

use std::ops::Range;

use nalgebra::{Matrix4, Vector4};

use super::Log;

/// An input may change by this many tolerances of its range in a row, if that lasts a step. The ripple which the stairs
/// would leave in a lag of a few steps is then about one tolerance.
const BARELY: f64 = 50.0;
const TERMS: usize = 4;

/// The coefficients of a polynomial in the share of the stretch, which goes from -1 to 1.
type Cubic = [f64; TERMS];

pub struct Stretch {
    pub start: f64,
    pub end: f64,
    /// The inputs that change in it.
    curves: Vec<(usize, Cubic)>,
}

impl Stretch {
    fn share(&self, time: f64) -> f64 {
        2.0 * (time - self.start) / (self.end - self.start) - 1.0
    }

    pub fn is_level(&self) -> bool {
        self.curves.is_empty()
    }

    /// Sets the inputs that change.
    pub fn drift(&self, time: f64, inputs: &mut [f64]) {
        self.curves.iter().for_each(|(input, cubic)| inputs[*input] = value(cubic, self.share(time)));
    }
}

fn value(cubic: &Cubic, x: f64) -> f64 {
    cubic.iter().rev().fold(0.0, |sum, term| sum * x + term)
}

/// The cubic of least squares through some points, each with a weight.
fn fitted(points: impl Iterator<Item = [f64; 3]>) -> Cubic {
    let (mut moments, mut cubic) = ([0.0; 2 * TERMS - 1], [0.0; TERMS]);
    for [x, y, mut weight] in points {
        for (power, moment) in moments.iter_mut().enumerate() {
            *moment += weight;
            cubic.get_mut(power).into_iter().for_each(|sum| *sum += weight * y);
            weight *= x;
        }
    }
    let normal = Matrix4::from_fn(|row, column| moments[row + column]);
    normal.lu().solve(&Vector4::from(cubic)).map_or([f64::NAN; TERMS], Into::into)
}

struct Search<'l> {
    log: &'l Log,
    step: f64,
    /// Each logged input, how far a cubic may stray from it, and its value before the rows that are looked at.
    inputs: Vec<(usize, f64, f64)>,
}

impl Search<'_> {
    fn time(&self, row: usize) -> f64 {
        self.log.time(row).unwrap_or(f64::INFINITY)
    }

    /// The stretch that some rows make, if they make one.
    fn stretch(&self, rows: Range<usize>) -> Option<Stretch> {
        let mut stretch = Stretch { start: self.time(rows.start), end: self.time(rows.end), curves: Vec::new() };
        for &(input, allowed, before) in &self.inputs {
            let first = self.log.input(input, rows.start).unwrap_or(before);
            if rows.clone().all(|row| self.log.input(input, row).is_none_or(|value| value == first)) {
                continue;
            }
            let stairs = rows.clone().scan(first, |held, row| {
                *held = self.log.input(input, row).unwrap_or(*held);
                Some(([row, row + 1].map(|row| stretch.share(self.time(row))), *held - first))
            });
            let mut cubic = fitted(stairs.clone().map(|([from, to], level)| [from.midpoint(to), level, to - from]));
            let in_steps = 0.5 * (stretch.end - stretch.start) / self.step;
            let follows = |([from, to], level): ([f64; 2], f64)| {
                let [early, middle, late] = [from, from.midpoint(to), to].map(|x| value(&cubic, x) - level);
                let change = (early.abs() + late.abs()) * ((to - from) * in_steps).max(1.0);
                middle.abs() <= allowed && change <= BARELY * allowed
            };
            stairs.clone().all(follows).then_some(())?;
            cubic[0] += first;
            stretch.curves.push((input, cubic));
        }
        Some(stretch)
    }

    /// Doubles a stretch's rows for as long as it holds, and then finds its last row by halving.
    fn longest(&self, rows: Range<usize>) -> Option<(Stretch, usize)> {
        let (mut best, mut too_far) = ((self.stretch(rows.clone())?, rows.end), self.log.measured.end + 1);
        while best.1 + 1 < too_far {
            let end = (2 * best.1 - rows.start).min(best.1.midpoint(too_far));
            match self.stretch(rows.start..end) {
                Some(stretch) => best = (stretch, end),
                None => too_far = end,
            }
        }
        Some(best)
    }
}

impl Log {
    /// Finds those that last at least `least` seconds, in their order.
    pub(crate) fn find_stretches(&mut self, step: f64, tolerance: f64, least: f64) {
        let (count, logged) = (self.measured.end, (0..self.inputs.len()).filter(|&input| self.has_input(input)));
        let inputs = logged.map(|input| {
            let values = (0..count).filter_map(|row| self.input(input, row));
            let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it), high.max(it)));
            (input, tolerance * (high - low), self.inputs[input].default)
        });
        let mut search = Search { log: self, step, inputs: inputs.collect() };
        let first = Stretch { start: 0.0, end: search.time(0), curves: Vec::new() };
        let (mut stretches, mut row) = (vec![first], 0);
        while row < count {
            let end = (row + 1..count).find(|&end| search.time(end) - search.time(row) >= least).unwrap_or(count);
            let found = search.longest(row..end);
            let next = found.as_ref().map_or(row + (end - row).div_ceil(4), |found| found.1);
            stretches.extend(found.map(|found| found.0));
            for (input, _, held) in &mut search.inputs {
                *held = (row..next).rev().find_map(|row| self.input(*input, row)).unwrap_or(*held);
            }
            row = next;
        }
        self.stretches = stretches;
    }

    /// The same with one row in each, so that each row's inputs act on their own.
    pub(crate) fn find_single_rows(&mut self, least: f64) {
        let rows = (0..self.measured.end).filter(|&row| (0..self.inputs.len()).any(|it| self.input(it, row).is_some()));
        let times: Vec<f64> =
            [0.0].into_iter().chain(rows.filter_map(|row| self.time(row))).chain([f64::INFINITY]).collect();
        let long = times.windows(2).filter(|ends| ends[1] - ends[0] >= least);
        self.stretches = long.map(|ends| Stretch { start: ends[0], end: ends[1], curves: Vec::new() }).collect();
    }

    /// The stretch that holds a time.
    pub(crate) fn stretch_at(&self, time: f64) -> Option<&Stretch> {
        let stretch = self.stretches.get(self.stretches.partition_point(|stretch| stretch.end <= time))?;
        (stretch.start <= time).then_some(stretch)
    }
}
