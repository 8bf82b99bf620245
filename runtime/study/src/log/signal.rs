//! What a log has measured.

use std::f64::consts::{PI, TAU};

use flatmech_core::Simulation;
use flatmech_core::generic::Model;
use flatmech_layout::{Datum, Description, Query, Variable};

use super::Agreement;

/// Readings that are this many times too large or too small are in another unit. Degrees are 57 times radians.
const OTHER_UNIT: f64 = 30.0;

/// What a study reads from a log, besides the inputs.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Nothing,
    Sensors,
    /// The sensors and the outputs, of which the log must hold some.
    Measurements,
    /// The same, if it holds any.
    AnyMeasurements,
}

/// A sensor or an output, and what the log holds of it.
#[derive(Clone)]
pub struct Signal {
    pub variable: Variable,
    /// Its place among [`Signal::predictions`], and that of its noise if it is a sensor.
    pub place: usize,
    pub noise: Option<usize>,
    pub count: u64,
    pub has_unit: bool,
    first: f64,
    latest: f64,
    range: [f64; 2],
    largest_jump: f64,
}

impl Signal {
    pub fn list(description: &Description, wanted: Wanted) -> Vec<Self> {
        let count = description.sensors.len();
        let sensors = description.sensors.iter().enumerate().map(|(place, it)| (it, place, Some(count + place)));
        let is_own = |output: &&Variable| {
            description.sensors.iter().chain(description.inputs.iter()).all(|it| it.name != output.name)
        };
        let outputs =
            description.outputs.iter().zip(2 * count..).filter(|it| is_own(&it.0) && wanted != Wanted::Sensors);
        let all = sensors.chain(outputs.map(|(it, place)| (it, place, None))).filter(|_| wanted != Wanted::Nothing);
        let blank = |(variable, place, noise): (&Variable, _, _)| Self {
            variable: variable.clone(),
            place,
            noise,
            count: 0,
            has_unit: false,
            first: f64::NAN,
            latest: f64::NAN,
            range: [f64::NAN; 2],
            largest_jump: 0.0,
        };
        all.map(blank).collect()
    }

    /// Takes note of the next reading.
    pub fn add(&mut self, value: f64) {
        self.first = if self.count == 0 { value } else { self.first };
        self.largest_jump = self.largest_jump.max((value - std::mem::replace(&mut self.latest, value)).abs());
        (self.count, self.range) = (self.count + 1, [self.range[0].min(value), self.range[1].max(value)]);
    }

    /// Writes what the sensors should read, then their noises, then the outputs.
    pub fn predictions(simulation: &Simulation<Model>, values: &mut Vec<f64>) {
        let layout = &simulation.description().layout;
        values.resize(2 * layout.sensors + layout.outputs, 0.0);
        let (readings, outputs) = values.split_at_mut(2 * layout.sensors);
        simulation.sensor_values(readings);
        simulation.output_values(outputs);
    }

    /// From its least reading to its greatest.
    pub fn span(&self) -> f64 {
        self.range[1] - self.range[0]
    }

    /// The query that gives it, and its place in the answer.
    pub fn answer(&self, description: &Description) -> (Query, usize) {
        self.place
            .checked_sub(2 * description.sensors.len())
            .map_or((Query::Sensors, self.place), |it| (Query::Outputs, it))
    }

    /// Whether it is an angle that stays within a turn, but for its noise, by jumping back.
    pub fn wraps(&self) -> bool {
        self.variable.datum == Datum::Angle && self.largest_jump > PI && self.range[1] - self.range[0] < 1.02 * TAU
    }

    /// The unit that its readings seem to be in, if that is not the SI one.
    pub fn likelier_unit(&self, start: &[f64], run: Option<&Agreement>) -> Option<&str> {
        let (unit, expected) = (&*self.variable.unit, start[self.place].abs());
        let (largest, noise) =
            (self.range[0].abs().max(self.range[1].abs()), self.noise.map_or(0.0, |place| start[place]));
        let is_small = expected > OTHER_UNIT * largest.max(noise) && largest > 0.0;
        let is_large = self.first.abs() > OTHER_UNIT * expected.max(noise).max(1.0);
        let at_start = ((is_small || is_large) && !unit.is_empty()).then(|| {
            let mut first = Agreement::default();
            first.add(self.first, start[self.place]);
            first.likelier_unit(unit).unwrap_or(flatmech_dsl::customary_unit(unit, expected).0)
        });
        run.and_then(|run| run.likelier_unit(unit)).or(at_start)
    }
}
