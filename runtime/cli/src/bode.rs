//! What `linearize --bode` prints and writes.

use flatmech_core::generic::Model;
use flatmech_core::{Margin, Response, Simulation};
use flatmech_dsl::{Dimension, parse_quantity};
use flatmech_study::internal::short;

use crate::Failure;
use crate::destination::Destination;
use crate::output::Table;

/// In hertz.
const FREQUENCIES: std::ops::RangeInclusive<f64> = 1e-6..=1e6;

/// The frequency in hertz, the gain in SI, the gain in decibels, and the phase in degrees.
pub type Point = [f64; 4];

pub fn range(text: &str) -> Result<[f64; 2], String> {
    let frequency = |text: &str| {
        let quantity = parse_quantity(text).ok()?;
        // Radians per second have the dimension of hertz too.
        let is_hertz =
            quantity.unit.is_none_or(|unit| unit.dimension == Dimension::FREQUENCY && text.trim_end().ends_with("Hz"));
        (is_hertz && FREQUENCIES.contains(&quantity.value)).then_some(quantity.value)
    };
    let ends = text.split_once("..").and_then(|(low, high)| Some([frequency(low)?, frequency(high)?]));
    ends.filter(|[low, high]| low < high)
        .ok_or_else(|| "expected LOW..HIGH in Hz, from 1e-6 to 1e6, such as 0.1Hz..50Hz".to_owned())
}

pub fn points(response: &Response<'_>, [low, high]: [f64; 2]) -> Vec<Point> {
    let points = response.sweep(low, high).into_iter();
    points.map(|[frequency, gain, phase]| [frequency, gain, 20.0 * gain.log10(), phase.to_degrees()]).collect()
}

pub fn write(points: &[Point], destination: Destination) -> Result<(), Failure> {
    let mut table = Table::new(destination, ["frequency [Hz]", "gain", "gain [dB]", "phase [deg]"])?;
    points.iter().try_for_each(|point| table.row(point))?;
    table.finish()
}

/// What a report shows of a response.
#[cfg_attr(not(feature = "report"), expect(dead_code))]
pub struct Plot<'p> {
    pub facts: String,
    pub points: &'p [Point],
    pub response: &'p Response<'p>,
    /// At the operating point.
    pub simulation: &'p Simulation<Model>,
}

/// A line for each margin.
pub fn margins(response: &Response<'_>) -> [String; 2] {
    let gain = response.gain_margin().map(|Margin { value, frequency, .. }| {
        format!("{} ({:.2} dB) at {} Hz", short(value), 20.0 * value.log10(), short(frequency))
    });
    let phase =
        response.phase_margin().map(|it| format!("{:.2} deg at {} Hz", it.value.to_degrees(), short(it.frequency)));
    [
        format!("gain margin   {}", gain.as_deref().unwrap_or("none, as the phase never passes -180 deg")),
        format!("phase margin  {}", phase.as_deref().unwrap_or("none, as the gain never passes 1")),
    ]
}
