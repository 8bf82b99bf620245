//! Finds the state that a log's first row has measured.

use flatmech_core::Simulation;
use flatmech_core::generic::Model;
use flatmech_core::internal::{Derived, Feed, Origin, whole_turns};
use flatmech_layout::{Datum, Query};
use nalgebra::{DMatrix, DVector};

use super::{Columns, States, is_pressure, tied};
use crate::Study;
use crate::error::Result;
use crate::log::{Log, Signal};
use crate::wording::shown;

/// In seconds: a slow sensor's first reading still counts if it comes this soon after the log's.
const GRACE: f64 = 0.1;
/// The readings from which the noise is judged, and the least that it is, as a share of the signal's size.
const NOISE_READINGS: usize = 32;
const LEAST_NOISE: f64 = 1e-4;
/// A reading is off if it is so many times its noise from the model, and this share of its span. It is far at the third.
const OFF: (f64, f64, f64) = (5.0, 0.01, 0.2);
/// A value is measured if its usual size moves a reading by this many times its noise.
const MEASURED: f64 = 3.0;
/// A pressure holds a joint if its usual size gives that this acceleration, in usual sizes.
const HOLDING: f64 = 1e-2;
const ITERATIONS: usize = 30;
/// In usual sizes.
const SETTLED: f64 = 1e-7;

struct Reading {
    signal: usize,
    value: f64,
    noise: f64,
}

pub struct FirstRow<'l> {
    log: &'l Log,
    readings: Vec<Reading>,
}

/// The model's distance from each reading in its noise, and each acceleration in its usual size. The first column has the
/// values, and the others their slopes.
struct Linear {
    readings: DMatrix<f64>,
    accelerations: DMatrix<f64>,
}

fn solve(matrix: DMatrix<f64>, given: &DMatrix<f64>, least: f64) -> DMatrix<f64> {
    let nothing = DMatrix::zeros(matrix.ncols(), given.ncols());
    let is_sound = !matrix.is_empty() && matrix.iter().all(|entry| entry.is_finite());
    is_sound.then(|| matrix.svd(true, true).solve(given, least).ok()).flatten().unwrap_or(nothing)
}

impl<'l> FirstRow<'l> {
    pub fn of(study: &Study, log: &'l Log) -> Self {
        let first = log.time(log.measured.start).unwrap_or(0.0);
        let readings = log.signals.iter().enumerate().filter(|it| it.1.count > 0).filter_map(|(signal, own)| {
            let early: Vec<(f64, f64)> = log.readings(signal).take(NOISE_READINGS).collect();
            let &(_, value) = early.first().filter(|reading| reading.0 <= first + GRACE)?;
            // The second differences of white noise have six times its variance.
            let bends = early.windows(3).map(|near| (near[0].1 - 2.0 * near[1].1 + near[2].1).powi(2));
            let noise = (bends.sum::<f64>() / (6 * early.len()) as f64).sqrt();
            let least = LEAST_NOISE
                * own.span().max(value.abs()).max(LEAST_NOISE * flatmech_core::internal::usual_size(&own.variable));
            Some(Reading { signal, value: value - study.offset(&own.variable.name), noise: noise.max(least) })
        });
        Self { log, readings: readings.collect() }
    }

    /// How far the model is above each reading.
    fn errors(&self, simulation: &Simulation<Model>) -> Vec<f64> {
        let mut values = Vec::new();
        Signal::predictions(simulation, &mut values);
        let error = |reading: &Reading| {
            let signal = &self.log.signals[reading.signal];
            let turns = if signal.variable.datum == Datum::Angle {
                whole_turns(reading.value, values[signal.place])
            } else {
                0.0
            };
            values[signal.place] - reading.value - turns
        };
        self.readings.iter().map(error).collect()
    }

    /// The error beyond which a reading is off by this share of its span.
    fn allowed(&self, reading: &Reading, share: f64) -> f64 {
        OFF.0 * reading.noise + share * self.log.signals[reading.signal].span()
    }

    /// The reading that a start is furthest from, in words, if that is far. A log that begins late tells nothing of it.
    pub fn far_reading(&self, start: &Simulation<Model>) -> Option<String> {
        let errors = self.readings.iter().zip(self.errors(start)).filter(|_| self.is_at_start());
        let excesses = errors.map(|(reading, error)| (reading, error, error.abs() / self.allowed(reading, OFF.2)));
        let (reading, error, _) = excesses.filter(|it| it.2 > 1.0).max_by(|a, b| a.2.total_cmp(&b.2))?;
        let variable = &self.log.signals[reading.signal].variable;
        let [own, logged] = [reading.value + error, reading.value].map(|value| shown(variable, value));
        Some(format!("`{}` is {own} there, and {logged} in the first row", variable.name))
    }

    fn is_at_start(&self) -> bool {
        self.log.time(self.log.measured.start).is_some_and(|time| time <= GRACE)
    }

    /// For each reading, the model's error and then its slopes by the origin's columns, all in what is allowed of it.
    pub fn misses(&self, origin: &Origin, columns: &Columns) -> Result<DMatrix<f64>> {
        let mut misses = self.linear(origin, columns)?.readings;
        for (mut row, reading) in misses.row_iter_mut().zip(&self.readings) {
            row *= f64::from(self.is_at_start()) * reading.noise / self.allowed(reading, OFF.1);
        }
        Ok(misses)
    }

    fn linear(&self, origin: &Origin, columns: &Columns) -> Result<Linear> {
        let (simulation, width) = (&origin.simulation, origin.slopes.ncols());
        let (description, mut derived) = (simulation.description(), Derived::forward(origin)?);
        let [of_sensors, of_outputs] =
            [Query::Sensors, Query::Outputs].map(|it| derived.slopes(it, Feed::Given).to_vec());
        let errors = self.errors(simulation);
        let readings = DMatrix::from_fn(self.readings.len(), 1 + width, |row, column| {
            let Reading { signal, noise, .. } = self.readings[row];
            let Some(column) = column.checked_sub(1) else { return errors[row] / noise };
            let (query, place) = self.log.signals[signal].answer(description);
            let is_own =
                column.checked_sub(columns.params.len()).and_then(|it| columns.offsets.get(it)) == Some(&signal);
            ((if query == Query::Sensors { &of_sensors } else { &of_outputs })[place * width + column]
                + f64::from(is_own))
                / noise
        });
        let (now, slopes) = (&simulation.point()[description.layout.accelerations()], derived.acceleration_slopes());
        let accelerations = DMatrix::from_fn(description.layout.joints(), 1 + width, |row, column| {
            column.checked_sub(1).map_or(now[row], |column| slopes[row * width + column])
                / description.unknowns[row].size
        });
        Ok(Linear { readings, accelerations })
    }

    /// The least moves of the states that meet the readings, and then of the pressures that nothing measures, to hold the
    /// joints. The origin's last columns are the states. There is a column of moves for the errors, and one for each other.
    fn moves(&self, states: &States, origin: &Origin, columns: &Columns) -> Result<DMatrix<f64>> {
        let (Linear { readings, accelerations }, count) = (self.linear(origin, columns)?, states.list.len());
        let (description, known) = (origin.simulation.description(), readings.ncols() - count);
        let sizes = DMatrix::from_diagonal(&DVector::from_iterator(count, states.list.iter().map(|state| state.size)));
        let (sensed, mut pushes) =
            (readings.columns(known, count) * &sizes, accelerations.columns(known, count) * &sizes);
        let mut moves = -solve(sensed.clone(), &readings.columns(0, known).into(), MEASURED);
        if description.at_rest {
            let left = accelerations.columns(0, known) + &pushes * &moves;
            for ((mut push, sensed), state) in pushes.column_iter_mut().zip(sensed.column_iter()).zip(&states.list) {
                let is_free = is_pressure(description, state) && description.unknowns[state.unknown].free;
                push *= f64::from(is_free && sensed.norm() < MEASURED);
            }
            moves -= solve(pushes, &left, HOLDING);
        }
        Ok(sizes * moves)
    }

    pub fn place(&self, states: &States, origin: &Origin, columns: &Columns) -> Result<Origin> {
        let mut local = states.slopes_at(&Origin::fixed(origin.simulation.clone()), origin.simulation.clone())?;
        for _ in 0..ITERATIONS {
            let moves = self.moves(states, &local, &Columns::default())?;
            let moves = &moves / states.excess(origin.simulation.description(), moves.as_slice());
            let moves = states.physical(&local.simulation, moves.as_slice());
            if states.list.iter().zip(&moves).all(|(state, amount)| amount.abs() <= SETTLED * state.size) {
                break;
            }
            local = Origin::fixed(local.simulation).moved(&states.list, &moves).map_err(|error| {
                format!("the model cannot reach the first row of `{}`: {error}", self.log.path.display())
            })?;
        }
        if origin.slopes.ncols() == 0 {
            return Ok(Origin::fixed(local.simulation));
        }
        let placed = states.slopes_at(origin, local.simulation)?;
        let ties = self.moves(states, &placed, columns)?.remove_column(0);
        Ok(tied(placed, &ties))
    }

    /// Whether some reading is off at a start.
    pub fn is_off(&self, start: &Simulation<Model>) -> bool {
        let mut errors = self.readings.iter().zip(self.errors(start));
        self.is_at_start() && errors.any(|(reading, error)| error.abs() > self.allowed(reading, OFF.1))
    }
}

/// Whether some reading stays off, whatever the unknowns are. Each row has an error and its slopes, as in
/// [`FirstRow::misses`].
pub fn stays_off(mut misses: DMatrix<f64>) -> bool {
    misses.column_iter_mut().skip(1).for_each(|mut slopes| slopes /= slopes.norm().max(f64::MIN_POSITIVE));
    let (errors, slopes): (DMatrix<f64>, DMatrix<f64>) = (misses.columns(0, 1).into(), misses.remove_column(0));
    (&errors - &slopes * solve(slopes.clone(), &errors, LEAST_NOISE)).iter().any(|left| left.abs() > 1.0)
}
