//! The frequency response from one input to one output, and the margins of a loop that is closed around it.

use std::f64::consts::{PI, TAU};
use std::prelude::rust_2024::*;

use nalgebra::{Complex, DMatrix};

use super::linearization::Linearization;
use crate::Error;

const POINTS_IN_A_DECADE: f64 = 40.0;
/// Points are added until the phase moves by no more than this many radians between two, or they are this close.
const LONGEST_TURN: f64 = 0.1;
const CLOSEST: f64 = 1.0 + 1e-4;
/// The frequencies, in hertz, between which margins are looked for.
const SEARCHED: [f64; 2] = [1e-6, 1e5];
const BISECTIONS: usize = 40;

/// How an output of a [`Linearization`] follows a sine at one input.
///
/// ```
/// let model = flatmech::generic::Model::parse("input u = 0; state x = 0; der x = (u - x) / 1 s; output y = x;")?;
/// let linear = model.start(&[])?.linearize()?;
/// let (gain, phase) = linear.response("u", "y")?.at(1.0 / std::f64::consts::TAU);
/// assert!((gain - 0.5_f64.sqrt()).abs() < 1e-9 && (phase.to_degrees() + 45.0).abs() < 1e-9);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Response<'a> {
    linear: &'a Linearization,
    input: usize,
    output: usize,
}

/// How far a loop is from oscillating, when the output is fed back to the input with a gain of −1 in SI units.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Margin {
    /// A factor for the gain, or radians for the phase.
    pub value: f64,
    /// Where it would oscillate, in hertz.
    pub frequency: f64,
}

impl Linearization {
    /// The frequency response between an input and an output.
    ///
    /// # Errors
    /// If a name is unknown.
    pub fn response(&self, input: &str, output: &str) -> Result<Response<'_>, Error> {
        let find = |kind, name: &str, names: &[String]| {
            let place = names.iter().position(|known| known == name);
            place.ok_or_else(|| Error::unknown_name(kind, name, names.iter().map(String::as_str)))
        };
        Ok(Response {
            linear: self,
            input: find("input", input, &self.inputs)?,
            output: find("output", output, &self.outputs)?,
        })
    }
}

/// The same angle, within half a turn of `near`.
fn nearest(angle: f64, near: f64) -> f64 {
    angle + TAU * ((near - angle) / TAU).round()
}

impl Response<'_> {
    /// The gain in SI units, and the phase in radians from −π to π, at a frequency in hertz.
    #[must_use]
    pub fn at(&self, frequency: f64) -> (f64, f64) {
        let Linearization { b, c, d, sizes, .. } = self.linear;
        let pushed = DMatrix::from_fn(b.len(), 1, |row, _| (b[row][self.input] / sizes[row]).into());
        let states = self.linear.resolvent_times(Complex::new(0.0, TAU * frequency), pushed);
        let terms = states.iter().zip(&c[self.output]).zip(sizes).map(|((state, slope), size)| state * (slope * size));
        let value = terms.sum::<Complex<f64>>() + d[self.output][self.input];
        (value.re.hypot(value.im), value.im.atan2(value.re))
    }

    /// The frequency, the gain and the phase at enough points to draw them. The phase does not wrap.
    ///
    /// # Panics
    /// Unless `0 < lowest < highest < ∞`.
    #[must_use]
    pub fn sweep(&self, lowest: f64, highest: f64) -> Vec<[f64; 3]> {
        assert!(0.0 < lowest && lowest < highest && highest.is_finite(), "a range of positive frequencies");
        let [low, high] = [lowest, highest].map(f64::log10);
        let count = (POINTS_IN_A_DECADE * (high - low)).ceil();
        let grid = (1..count as usize).map(|point| 10_f64.powf(low + (high - low) * point as f64 / count));
        // A narrow resonance could hide between two points.
        let resonances =
            self.linear.modes.iter().filter(|mode| mode.imaginary > 0.0).map(|mode| mode.frequency * CLOSEST);
        let mut ahead: Vec<f64> =
            grid.chain(resonances.filter(|it| lowest < *it && *it < highest)).chain([highest]).collect();
        ahead.sort_by(|a, b| b.total_cmp(a));

        // The phase begins near that of as many integrators as the gain's slope shows.
        let (gain, phase) = self.at(lowest);
        let integrators = (gain / self.at(2.0 * lowest).0).log2().round();
        let expected = if integrators.is_finite() { -0.5 * PI * (integrators + 1.0) } else { 0.0 };
        let (mut points, mut spare) = (vec![[lowest, gain, nearest(phase, expected)]], 4 * ahead.len() + 1000);
        while let (Some(&frequency), Some(&[before, _, phase_before])) = (ahead.last(), points.last()) {
            let (gain, phase) = self.at(frequency);
            let phase = nearest(phase, phase_before);
            if (phase - phase_before).abs() > LONGEST_TURN && frequency > CLOSEST * before && spare > 0 {
                spare -= 1;
                ahead.push((before * frequency).sqrt());
            } else {
                points.extend(gain.is_finite().then_some([frequency, gain, phase]));
                ahead.pop();
            }
        }
        points
    }

    /// The frequencies at which a function of the gain and the phase changes its sign.
    fn crossings(&self, level: impl Fn((f64, f64)) -> f64) -> Vec<f64> {
        let points = self.sweep(SEARCHED[0], SEARCHED[1]);
        let pairs =
            points.windows(2).filter(|pair| level((pair[0][1], pair[0][2])) * level((pair[1][1], pair[1][2])) < 0.0);
        let bisected = pairs.map(|pair| {
            let (sign, mut ends) = (level((pair[0][1], pair[0][2])), [pair[0][0], pair[1][0]]);
            for _ in 0..BISECTIONS {
                let middle = 0.5 * (ends[0] + ends[1]);
                ends[usize::from(sign * level(self.at(middle)) < 0.0)] = middle;
            }
            ends[0]
        });
        bisected.collect()
    }

    /// The factor on the gain, nearest to 1, at which the loop would oscillate, if there is one.
    #[must_use]
    pub fn gain_margin(&self) -> Option<Margin> {
        let opposed = self.crossings(|(_, phase)| if phase.cos() < 0.0 { phase.sin() } else { 0.0 });
        let margins = opposed.into_iter().map(|frequency| Margin { value: 1.0 / self.at(frequency).0, frequency });
        margins
            .filter(|margin| margin.value.is_finite())
            .min_by(|a, b| a.value.ln().abs().total_cmp(&b.value.ln().abs()))
    }

    /// The least added lag at which the loop would oscillate, if the gain is 1 anywhere.
    #[must_use]
    pub fn phase_margin(&self) -> Option<Margin> {
        let margin = |frequency| Margin { value: nearest(self.at(frequency).1 + PI, 0.0), frequency };
        self.crossings(|(gain, _)| gain - 1.0)
            .into_iter()
            .map(margin)
            .min_by(|a, b| a.value.abs().total_cmp(&b.value.abs()))
    }
}
