//! The derivatives of a run by some of its parameters, carried along with it.

use std::fmt;
use std::prelude::rust_2024::*;

use flatmech_dsl::seeds;
use flatmech_layout::{Query, Reduced};

use super::exact::{Exact, slot_change};
use super::{Model, by_name};
use crate::engine::Feed;
use crate::engine::dense::dot;
use crate::estimation::covariance::{identity_plus, invert};
use crate::estimation::reduction::{Reduction, indices, prefer_started};
use crate::{Error, Simulation};

/// The start is a search, and is differenced over this share of a parameter to either side.
const NUDGE: f64 = 1e-5;
/// A whole run is differenced over more, so that the choice of its substeps does not show.
const RUN_NUDGE: f64 = 1e-3;

/// A simulation that also gives the derivative of each output by some chosen parameters.
///
/// ```
/// let model = flatmech::generic::Model::parse("param lag = 2 s; state x = 1; der x = -x / lag; output y = x;")?;
/// let mut run = model.sensitivities(&[], &["lag"])?;
/// run.advance(1.0)?;
/// assert!((run.slope("y", "lag")? - 0.25 * f64::exp(-0.5)).abs() < 1e-6);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Sensitivities {
    simulation: Simulation<Model>,
    chosen: Vec<usize>,
    method: Method,
}

#[derive(Clone)]
enum Method {
    Tangents(Box<Tangents>),
    /// A parameter also moves the instant of an event, and what a dead time reads. A run to either side takes that in.
    Twins(Vec<Twins>),
}

/// Two runs that differ in one parameter, each with its value of that.
type Twins = [(f64, Simulation<Model>); 2];

impl Method {
    fn step(&mut self, simulation: &mut Simulation<Model>, feed: Feed<'_>) -> Result<(), Error> {
        match self {
            Self::Tangents(tangents) => tangents.step(simulation, feed),
            Self::Twins(all) => {
                let length = simulation.control.clock.step;
                for (_, twin) in all.iter_mut().flatten().filter(|twin| !twin.1.has_stopped()) {
                    twin.inputs.clone_from(&simulation.inputs);
                    twin.advance_fed(length, feed)?;
                }
                simulation.step_fed(feed)
            }
        }
    }
}

/// The derivatives by one parameter.
#[derive(Clone)]
struct Tangent {
    /// Of the point, by the columns of the partial derivatives, and how fast those grow.
    change: Vec<f64>,
    growth: Vec<f64>,
    /// Of the outputs.
    outputs: Vec<f64>,
}

#[derive(Clone)]
struct Tangents {
    list: Vec<Tangent>,
    /// For each, the derivatives of the slots that stand still in a step: parameters, `initial(..)`, inputs and samples.
    held: Vec<Vec<f64>>,
    reduced: Reduced,
    exact: Exact,
    independent: Vec<f64>,
    slopes: Vec<f64>,
}

impl Model {
    /// Starts a simulation as [`Self::start`] does, which also follows the derivatives by the
    /// `chosen` parameters. Those take in how the start itself depends on them.
    ///
    /// # Errors
    /// As [`Self::start`].
    pub fn sensitivities(&self, params: &[(&str, f64)], chosen: &[&str]) -> Result<Sensitivities, Error> {
        let chosen = chosen.iter().map(|name| by_name::find("parameter", name, &self.checked.description.params));
        Sensitivities::start(self, &self.param_values(params)?, &chosen.collect::<Result<Vec<_>, _>>()?)
    }
}

impl Sensitivities {
    fn start(model: &Model, params: &[f64], chosen: &[usize]) -> Result<Self, Error> {
        let (simulation, description) = (Simulation::start(model.clone(), params)?, &model.checked.description);
        let (layout, rank) = (description.layout, simulation.structure().independent_constraints);
        if layout.has_events() || layout.delays > 0 {
            let twins =
                chosen.iter().map(|&param| twins(&simulation, params, param, RUN_NUDGE)).collect::<Result<_, _>>()?;
            return Ok(Self { simulation, chosen: chosen.to_vec(), method: Method::Twins(twins) });
        }
        let reduced = Reduced { extras: chosen.len(), ..layout.filter(rank) };
        let mut tangents = Tangents {
            list: Vec::new(),
            held: Vec::new(),
            reduced,
            exact: Exact::for_run(model),
            independent: vec![0.0; reduced.freedoms],
            slopes: vec![0.0; reduced.sensor_values().end],
        };
        prefer_started(description, &mut tangents.independent);
        for &param in chosen {
            let [low, high] = twins(&simulation, params, param, NUDGE)?;
            let points = low.1.point().iter().zip(high.1.point());
            let mut slots: Vec<f64> = points.map(|(below, above)| (above - below) / (high.0 - low.0)).collect();
            // The seeds' columns are orthogonal, so each one's share is a projection.
            let (mut change, mut lengths) = (vec![0.0; layout.partial_columns()], vec![0.0; layout.partial_columns()]);
            for (seed, moved) in seeds(description, simulation.point()).into_iter().zip(&slots) {
                for (column, slope) in seed {
                    (change[column], lengths[column]) =
                        (change[column] + slope * moved, lengths[column] + slope * slope);
                }
            }
            change.iter_mut().zip(lengths).for_each(|(change, length)| *change /= length);
            slots[layout.positions().start..].fill(0.0);
            tangents.held.push(slots);
            tangents.list.push(Tangent { growth: vec![0.0; change.len()], change, outputs: Vec::new() });
        }
        tangents.catch_up(model, simulation.point(), 0.0);
        Ok(Self { simulation, chosen: chosen.to_vec(), method: Method::Tangents(Box::new(tangents)) })
    }

    /// The run itself.
    #[must_use]
    pub fn simulation(&self) -> &Simulation<Model> {
        &self.simulation
    }

    /// Changes how the run is solved, from the next step on.
    ///
    /// # Errors
    /// As [`Simulation::set_settings`].
    pub fn set_settings(&mut self, settings: crate::Settings) -> Result<(), Error> {
        if let Method::Twins(all) = &mut self.method {
            all.iter_mut().flatten().try_for_each(|twin| twin.1.set_settings(settings))?;
        }
        self.simulation.set_settings(settings)
    }

    /// Sets one input for the next step.
    ///
    /// # Errors
    /// If the name is unknown.
    pub fn set_input(&mut self, name: &str, value: f64) -> Result<(), Error> {
        self.simulation.set_input(name, value)
    }

    /// Takes one step with the inputs of the model's `cycle`.
    ///
    /// # Errors
    /// As [`Simulation::step`].
    pub fn step_cycle(&mut self) -> Result<(), Error> {
        self.method.step(&mut self.simulation, Feed::Cycle)
    }

    /// Moves on by exactly `duration` seconds, with the inputs as they stand.
    ///
    /// # Errors
    /// As [`Simulation::advance`].
    pub fn advance(&mut self, duration: f64) -> Result<(), Error> {
        self.simulation.advance_by(duration, |simulation| self.method.step(simulation, Feed::Given))
    }

    /// The derivative of an output by a chosen parameter, now, in SI units.
    ///
    /// # Errors
    /// If the output is unknown, or the parameter is not among those chosen.
    pub fn slope(&self, output: &str, param: &str) -> Result<f64, Error> {
        let description = self.simulation.description();
        let chosen: Vec<_> = self.chosen.iter().map(|&param| description.params[param].clone()).collect();
        let index = by_name::find("chosen parameter", param, &chosen)?;
        match &self.method {
            Method::Tangents(it) => Ok(it.list[index].outputs[by_name::find("output", output, &description.outputs)?]),
            Method::Twins(all) => {
                let [low, high] = &all[index];
                Ok((high.1.output(output)? - low.1.output(output)?) / (high.0 - low.0))
            }
        }
    }
}

/// The start with a parameter lower and higher by a share. At the edge of its range, one of them is the start itself.
fn twins(start: &Simulation<Model>, params: &[f64], param: usize, share: f64) -> Result<Twins, Error> {
    let nudged = |sign: f64| {
        let mut values = params.to_vec();
        values[param] += sign * share * if params[param] == 0.0 { 1.0 } else { params[param].abs() };
        Simulation::start(start.solver.clone(), &values).map(|nudged| (values[param], nudged))
    };
    match (nudged(-1.0), nudged(1.0)) {
        (Err(error), Err(_)) => Err(error),
        (low, high) => Ok([low, high].map(|side| side.unwrap_or_else(|_| (params[param], start.clone())))),
    }
}

impl Tangents {
    fn step(&mut self, simulation: &mut Simulation<Model>, feed: Feed<'_>) -> Result<(), Error> {
        let (mut before, mut substeps) = (simulation.point().to_vec(), Vec::new());
        simulation.step_observed(feed, |_, it| substeps.push((it.start.to_vec(), it.end.to_vec(), it.length)))?;
        for (start, end, length) in substeps {
            self.follow_jump(&simulation.solver, [&before, &start], length, feed);
            self.catch_up(&simulation.solver, &end, length);
            before = end;
        }
        Ok(())
    }

    /// Takes the derivatives of the inputs and samples for a substep, from the points before and after they were taken.
    fn follow_jump(&mut self, model: &Model, [before, after]: [&[f64]; 2], length: f64, feed: Feed<'_>) {
        let (layout, checked, held_before) = (self.reduced.layout, &model.checked, self.held.clone());
        let mut point = before.to_vec();
        point[layout.input_slots()].copy_from_slice(&after[layout.input_slots()]);
        for (tangent, held) in self.list.iter().zip(&mut self.held) {
            let mut change = slot_change(checked, &point, &tangent.change);
            change[..layout.positions().start].copy_from_slice(&held[..layout.positions().start]);
            point[layout.time()] += 0.5 * length;
            let cycle = self.exact.query(checked, Query::Cycle, &point, &change);
            point[layout.time()] = before[layout.time()];
            for (input, (slot, slope)) in layout.input_slots().zip(cycle).enumerate() {
                held[slot] = if feed.holds(input) { 0.0 } else { slope };
                change[slot] = held[slot];
            }
            held[layout.sample_slots()].copy_from_slice(&self.exact.query(checked, Query::Samples, &point, &change));
        }
        if after[layout.time()..] != before[layout.time()..] || self.held != held_before {
            self.catch_up(model, after, 0.0);
        }
    }

    /// Brings the derivatives to a point that lies `step` later, by the trapezoidal rule.
    fn catch_up(&mut self, model: &Model, point: &[f64], step: f64) {
        let (checked, reduced) = (&model.checked, self.reduced);
        let (size, mut room) = (reduced.size(), vec![0.0; Reduction::room(&reduced)]);
        self.exact.slopes(checked, point, &self.held, &mut self.slopes);
        let mut reduction =
            Reduction::new(&checked.description, reduced, &self.slopes, (&mut self.independent, true), &mut room);
        let (mut dynamics, mut implicit) = (vec![0.0; reduced.moving() * size], vec![0.0; size * size]);
        reduction.dynamics(point, &self.independent, &mut dynamics, |_, _| {});
        identity_plus(|| size, -0.5 * step, &dynamics, &mut implicit);
        invert(|| size, &mut implicit, &mut vec![0.0; size]);
        let (columns, count) = (reduced.columns(indices(&self.independent)), self.list.len());
        for (index, tangent) in self.list.iter_mut().enumerate() {
            let moving = columns.clone().take(reduced.moving());
            let carried = moving.map(|column| tangent.change[column] + 0.5 * step * tangent.growth[column]);
            let carried: Vec<f64> = carried.chain((0..count).map(|other| f64::from(other == index))).collect();
            reduction.follow(columns.clone().zip(implicit.chunks(size).map(|row| dot(row, &carried))));
            tangent.change.copy_from_slice(&reduction.change[..reduced.layout.partial_columns()]);
            for column in (0..reduced.layout.by_speeds().end).chain(reduced.layout.by_states()) {
                tangent.growth[column] = reduction.rate(point, column);
            }
            tangent.outputs = reduced.output_rows().map(|row| reduction.response(row)).collect();
        }
    }
}

impl fmt::Debug for Sensitivities {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sensitivities").field("simulation", &self.simulation).finish_non_exhaustive()
    }
}
