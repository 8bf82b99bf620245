//! The public face of the filter.

use core::fmt;

use super::belief::Belief;
use super::consistency::{self, TALLY};
use super::correction::is_gated;
use super::covariance::variance;
use super::{BAND, Tuning};
use crate::engine::{Feed, Observer};
use crate::error::Error;
use crate::model::{Model, Record, Sensed, Solver};
use crate::variable::{self, Variable};
use crate::{Simulation, Warning, math};

/// How far a reading was from what the filter expected.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Innovation {
    /// The reading less the prediction.
    pub value: f64,
    /// The standard deviation that the filter expected of that.
    pub spread: f64,
    /// Whether the gate left the reading out.
    pub gated: bool,
}

/// A simulation that follows a real machine by its sensors: an error-state extended Kalman filter, which learns how
/// far to trust its model.
///
/// On a generated model it never allocates or panics.
///
/// ```
/// flatmech::mechanism! {
///     mod cart {
///         param push = 0 N;
///         estimate push { spread: 10 N };
///         body cart = rigid { mass: 2 kg };
///         joint rail = prismatic(ground, cart);
///         force rail = push;
///         sensor place = rail.position { noise: 1 mm };
///         output speed = rail.speed;
///     }
/// }
///
/// # fn main() -> Result<(), flatmech::Error> {
/// let simulation = flatmech::Simulation::<cart::Model>::new(Default::default())?;
/// let mut filter = flatmech::Filter::new(simulation, flatmech::Tuning::default())?;
/// for _ in 0..1000 {
///     filter.step()?;
///     filter.correct(&cart::Readings { place: filter.time().powi(2) })?;
/// }
/// assert!((filter.outputs().speed - 2.0).abs() < filter.bands().speed);
/// assert!((filter.params().push - 4.0).abs() < 0.1);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Filter<S: Solver> {
    pub(super) simulation: Simulation<S>,
    pub(super) belief: Belief<S>,
}

impl<M: Sensed> Filter<M> {
    /// Corrects the state by readings taken now. One that is NaN, as all are by default, or
    /// infinite counts as missing.
    ///
    /// # Errors
    /// If the readings ask for a state that the model cannot reach. They are then left out.
    #[inline]
    pub fn correct(&mut self, readings: &M::Readings) -> Result<(), Error> {
        self.correct_values(readings.to_values().as_ref())
    }
}

impl<M: Model> Filter<M> {
    /// The inputs for the next step, which stay until they are set again.
    pub fn inputs_mut(&mut self) -> &mut M::Inputs {
        self.simulation.inputs_mut()
    }

    /// The estimate of each output.
    #[must_use]
    pub fn outputs(&self) -> M::Outputs {
        self.simulation.outputs()
    }

    /// How far to either side of each output's estimate its 95% band reaches.
    #[must_use]
    pub fn bands(&self) -> M::Outputs {
        let mut values = M::Outputs::default().to_values();
        self.band_values(values.as_mut());
        M::Outputs::from_values(&values)
    }

    /// The parameters, with the estimates of those marked with `estimate`.
    #[must_use]
    pub fn params(&self) -> M::Params {
        self.simulation.params()
    }
}

impl<S: Solver> Filter<S> {
    /// Starts from a simulation's state and settings.
    ///
    /// # Errors
    /// If the model has no sensors, or the tuning is out of range.
    pub fn new(mut simulation: Simulation<S>, tuning: Tuning) -> Result<Self, Error> {
        let belief = Belief::new(&simulation, tuning).map_err(|fault| simulation.error(fault))?;
        // Corrections move the mechanism without doing work, so its energy balance tells nothing.
        simulation.work().state.energy_in_play[0] = f64::INFINITY;
        Ok(Self { simulation, belief })
    }

    /// The estimated machine.
    #[must_use]
    pub fn simulation(&self) -> &Simulation<S> {
        &self.simulation
    }

    /// The time of the estimate, in seconds.
    #[must_use]
    pub fn time(&self) -> f64 {
        self.simulation.time()
    }

    /// Predicts one step ahead, with the inputs as they stand.
    ///
    /// # Errors
    /// As [`Simulation::step`].
    #[inline]
    pub fn step(&mut self) -> Result<(), Error> {
        self.belief.predict(&mut self.simulation, Feed::Given, |_| {})
    }

    /// Predicts one step ahead, with the inputs of the model's `cycle`.
    ///
    /// # Errors
    /// As [`Simulation::step`].
    #[inline]
    pub fn step_cycle(&mut self) -> Result<(), Error> {
        self.belief.predict(&mut self.simulation, Feed::Cycle, |_| {})
    }

    /// Predicts exactly `duration` seconds ahead, in equal steps no longer than the set one.
    ///
    /// # Errors
    /// As [`Simulation::advance`].
    pub fn advance(&mut self, duration: f64) -> Result<(), Error> {
        self.advance_observed(duration, Feed::Given, &mut |_| {})
    }

    #[doc(hidden)]
    pub fn advance_observed(&mut self, duration: f64, feed: Feed<'_>, observe: Observer<'_>) -> Result<(), Error> {
        self.simulation.advance_by(duration, |simulation| self.belief.predict(simulation, feed, &mut *observe))
    }

    /// The sensors, in the order of [`Self::correct_values`] and [`Self::innovations`].
    pub fn sensor_list(&self) -> impl ExactSizeIterator<Item = Variable<'_>> {
        variable::list(&self.simulation.description().sensors)
    }

    /// Sets every input for the next step.
    ///
    /// # Panics
    /// If there is not one value for each input.
    pub fn set_input_values(&mut self, values: &[f64]) {
        self.simulation.set_input_values(values);
    }

    /// Corrects the state by readings taken now. One that is not finite counts as missing.
    ///
    /// # Errors
    /// If the readings ask for a state that the model cannot reach. They are then left out.
    ///
    /// # Panics
    /// If there is not one reading for each sensor.
    #[inline]
    pub fn correct_values(&mut self, readings: &[f64]) -> Result<(), Error> {
        assert_eq!(readings.len(), self.simulation.description().layout.sensors, "one reading for each sensor");
        let result = match self.belief.is_plain(&self.simulation.solver) {
            true => self.belief.correct::<true>(&mut self.simulation, readings),
            false => self.belief.correct::<false>(&mut self.simulation, readings),
        };
        result.map_err(|fault| self.simulation.error(fault))
    }

    /// Each sensor's innovation in the last correction, if it had a reading there.
    pub fn innovations(&self) -> impl ExactSizeIterator<Item = Option<Innovation>> {
        let known = self.belief.known(&self.simulation.solver);
        (0..known.innovations.len()).map(move |sensor| {
            let (value, spread) = (known.innovations[sensor], math::sqrt(known.innovation_variances[sensor]));
            value.is_finite().then_some(Innovation { value, spread, gated: is_gated(known.gated_counts[sensor]) })
        })
    }

    /// The reasons to doubt the estimates so far: the simulation's own warnings, and one for each sensor whose
    /// innovations are biased, too large or correlated. Asking allocates nothing.
    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        self.simulation.warnings().chain(self.sensor_warnings())
    }

    #[doc(hidden)]
    pub fn sensor_warnings(&self) -> impl Iterator<Item = Warning> {
        let tallies = self.belief.known(&self.simulation.solver).tallies.chunks(TALLY);
        self.simulation.description().sensors.iter().zip(tallies).filter_map(|(sensor, tally)| {
            consistency::failure(tally)
                .map(|(kind, time, worst)| Warning::of_sensor(kind, sensor.name.clone(), time, worst))
        })
    }

    /// Writes how far to either side of each output's estimate its 95% band reaches.
    ///
    /// # Panics
    /// If there is not one place for each output.
    pub fn band_values(&self, bands: &mut [f64]) {
        assert_eq!(bands.len(), self.simulation.description().layout.outputs, "one place for each output");
        let (covariance, size) = self.covariance();
        self.belief.each_output_slopes(self.simulation.view(), &mut |output, slopes| {
            bands[output] = BAND * math::sqrt(variance(size, slopes, covariance).max(0.0));
        });
    }

    /// Each parameter marked with `estimate`: its name, its estimate, and how far to either side
    /// its 95% band reaches.
    pub fn param_estimates(&self) -> impl ExactSizeIterator<Item = (&str, f64, f64)> {
        let (description, (covariance, size)) = (self.simulation.description(), self.covariance());
        let entries = self.belief.reduced::<false>(&self.simulation.solver).extra_states();
        description.estimated.iter().zip(entries).map(move |(estimated, entry)| {
            let band = BAND * math::sqrt(covariance[entry * size + entry]);
            (&*description.params[estimated.param].name, self.simulation.param_values()[estimated.param], band)
        })
    }

    /// The share of the tuning's noises that the readings show the model to need. It is at least `least_noise`. Beyond 1,
    /// only the hinges with long arms get more.
    #[must_use]
    pub fn noise_share(&self) -> f64 {
        math::sqrt(self.belief.known(&self.simulation.solver).noise_share[0])
    }

    /// The covariance, by rows, and its width.
    #[doc(hidden)]
    #[must_use]
    pub fn covariance(&self) -> (&[f64], usize) {
        let solver = &self.simulation.solver;
        (self.belief.known(solver).covariance, self.belief.reduced::<false>(solver).size())
    }
}

impl<S: Solver> fmt::Debug for Filter<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Filter").field("simulation", &self.simulation).finish_non_exhaustive()
    }
}
