//! Finds a steady state: one in which no speed, pressure or other state changes.
//!
//! The fast states first settle in a short run, with the pose pinned. Newton's method then does the rest. A joint
//! that something pulls back to a place comes to rest there. Any other keeps its position, and finds its speed.

use std::prelude::rust_2024::*;

use flatmech_layout::Variable;
use nalgebra::{DMatrix, DVector};

use super::Model;
use super::by_name::find;
use super::plant::{Plant, outside_slots};
use crate::error::Fault;
use crate::system::System;
use crate::{Error, Simulation};

/// The settling run has this many stretches of so many seconds. That is some lags of the slowest spool.
const STRETCHES: usize = 50;
const STRETCH: f64 = 0.02;
/// A valve has no gain within its dead band, so a free input starts from each of these offsets in turn.
const OFFSETS: [f64; 9] = [0.0, 0.3, -0.3, 1.0, -1.0, 3.0, -3.0, 10.0, -10.0];
/// In usual sizes: a place of rest that is further off is not the one that is meant, and what counts as solved.
const FURTHEST_REST: f64 = 0.5;
const SOLVED: f64 = 1e-9;
const SOLVABLE: f64 = 1e-6;
/// Added to the squares of the scaled singular values, so that what no equation fixes stays as it is.
const REGULARISATION: f64 = 1e-14;
const MOST_ITERATIONS: usize = 50;
const MOST_HALVINGS: i32 = 20;
const MISSED: Fault = Fault::Setting("no steady state that the free inputs reach has the values asked for");

#[derive(Clone, Copy)]
enum Aim {
    Output(usize),
    /// A place in the whole state.
    State(usize),
}

struct Trim {
    targets: Vec<(Aim, f64)>,
    free: Vec<usize>,
}

/// One of the equations, each of which is to be zero.
#[derive(Clone, Copy, PartialEq)]
enum Row {
    /// The rate of one of the plant's states.
    Rate(usize),
    /// What a sample would take less what it holds, or the same for a dead time.
    Sample(usize),
    Target(usize),
}

/// The equations near one point, in usual sizes.
struct Newton {
    rows: Vec<Row>,
    scales: Vec<f64>,
    /// The plant's column of each unknown, and its usual size.
    columns: Vec<(usize, f64)>,
    matrix: DMatrix<f64>,
}

impl Simulation<Model> {
    /// Moves to a steady state under the inputs as they stand, in which no speed, pressure or other state changes.
    /// A joint that nothing pulls back to a place keeps its position, and may move at a constant speed.
    ///
    /// Each of `targets` gives an output, or a joint's position or speed, the value that it is to have. The inputs
    /// that `free` names are changed to meet them. The simulation's time moves on by a second.
    ///
    /// ```
    /// let text = "input push = 0 N; body cart = rigid { mass: 2 kg }; joint rail = prismatic(ground, cart);
    ///             force rail = push - 50 [N*s/m] * rail.speed; output force = push;";
    /// let mut sim = flatmech::generic::Model::parse(text)?.start(&[])?;
    /// sim.trim(&[("rail.speed", 0.2)], &["push"])?;
    /// assert!((sim.output("force")? - 10.0).abs() < 1e-6);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If a name is unknown, or no such state is found. Nothing is changed then.
    pub fn trim(&mut self, targets: &[(&str, f64)], free: &[&str]) -> Result<(), Error> {
        let (description, states) = (self.description(), self.state_names());
        let aim = |name: &str| match states.iter().position(|state| state == name) {
            Some(index) => Ok(Aim::State(index)),
            None => find("output", name, &description.outputs).map(Aim::Output),
        };
        let trim = Trim {
            targets: targets.iter().map(|&(name, value)| Ok((aim(name)?, value))).collect::<Result<_, Error>>()?,
            free: free.iter().map(|name| find("input", name, &description.inputs)).collect::<Result<_, _>>()?,
        };
        if free.len() != targets.len() {
            return Err(self.error(Fault::Setting("a trim needs one free input for each value that it is to meet")));
        }
        let mut outcome = trim.from(self, 0.0);
        for &offset in OFFSETS[1..].iter().filter(|_| !free.is_empty()) {
            outcome = outcome.or_else(|error| trim.from(self, offset).map_err(|_| error));
        }
        *self = outcome.map_err(Error::without_time)?;
        // With no history, a dead time takes its present output for all its past.
        self.work().state.histories.fill(0.0);
        Ok(())
    }

    /// The name and SI unit of something that [`Self::trim`] can aim at.
    #[doc(hidden)]
    pub fn trim_target(&self, name: &str) -> Result<Variable, Error> {
        let description = self.description();
        let Some(index) = self.state_names().iter().position(|state| state == name) else {
            return Ok(description.outputs[find("output", name, &description.outputs)?].clone());
        };
        let (count, unit) = (
            description.layout.joints(),
            &description.unknowns[crate::state::unknown_of(&description.layout, index)].unit,
        );
        let unit = if (count..2 * count).contains(&index) { format!("{unit}/s") } else { unit.to_string() };
        let [name, unit, doc] = [name, &unit, ""].map(flatmech_layout::Text::copy);
        Ok(Variable {
            name,
            unit,
            doc,
            default: 0.0,
            guess_size: None,
            datum: flatmech_layout::Datum::Unknown,
            shown_unit: None,
        })
    }
}

impl Trim {
    fn from(&self, start: &Simulation<Model>, offset: f64) -> Result<Simulation<Model>, Error> {
        let (mut simulation, pose) = (start.clone(), Plant::at(&start.solver, start)?);
        self.free.iter().for_each(|&input| simulation.inputs[input] += offset * input_size(start, input));
        let positions = &pose.states[..pose.freedoms];
        for _ in 0..STRETCHES {
            simulation.advance(STRETCH)?;
            let back: Vec<f64> =
                positions.iter().map(|it| start.state_value(it.index) - simulation.state_value(it.index)).collect();
            simulation = simulation.moved(&pose.states, &back)?;
        }
        let moving = self.moving_joints(&simulation)?;
        let solved = self.solve(simulation.clone(), &moving);
        solved.or_else(
            |error| if moving.is_empty() { Err(error) } else { self.solve(simulation, &[]).map_err(|_| error) },
        )
    }

    /// The places in the state of the positions that have no rest nearby, as far as the linear model can tell.
    fn moving_joints(&self, simulation: &Simulation<Model>) -> Result<Vec<usize>, Error> {
        let (plant, mut moving) = (Plant::at(&simulation.solver, simulation)?, Vec::new());
        loop {
            let newton = self.newton(simulation, &plant, &moving);
            let residual = self.residual(simulation, &plant, &newton);
            let step = newton.step(&residual);
            let left = &residual + &newton.matrix * &step;
            // The positions that are to rest come first among both the rows and the columns.
            let largest = |values: &DVector<f64>| {
                (0..plant.freedoms - moving.len()).max_by(|&a, &b| values[a].abs().total_cmp(&values[b].abs()))
            };
            let unsolvable = largest(&left).filter(|_| left.iter().any(|entry| entry.abs() > SOLVABLE));
            match unsolvable.or(largest(&step).filter(|&at| step[at].abs() > FURTHEST_REST)) {
                Some(at) => moving.push(plant.states[newton.columns[at].0].index),
                None => return Ok(moving),
            }
        }
    }

    fn solve(&self, mut simulation: Simulation<Model>, moving: &[usize]) -> Result<Simulation<Model>, Error> {
        let mut plant = Plant::at(&simulation.solver, &simulation)?;
        for iteration in 0.. {
            let newton = self.newton(&simulation, &plant, moving);
            let residual = self.residual(&simulation, &plant, &newton);
            if residual.iter().all(|entry| entry.abs() < SOLVED) {
                break;
            }
            let step = newton.step(&residual);
            let better = (0..MOST_HALVINGS).filter(|_| iteration < MOST_ITERATIONS).find_map(|halvings| {
                let trial = newton.take(&simulation, &plant, &(&step * 0.5_f64.powi(halvings))).ok()?;
                let there = Plant::at(&trial.solver, &trial).ok().filter(|it| it.states.len() == plant.states.len())?;
                (self.residual(&trial, &there, &newton).norm() < 0.9999 * residual.norm()).then_some((trial, there))
            });
            match better {
                Some(better) => (simulation, plant) = better,
                None if residual.amax() < SOLVABLE => break,
                None => {
                    let worst = newton.rows[residual.iamax()];
                    return Err(simulation.error(match worst {
                        _ if !self.targets.is_empty() => MISSED,
                        Row::Rate(entry) if entry >= plant.freedoms => {
                            Fault::Unsteady(plant.states[entry].unknown, self.value(&simulation, &plant, worst))
                        }
                        _ => Fault::Setting("no steady state is near these inputs and this pose"),
                    }));
                }
            }
        }
        Ok(simulation)
    }

    fn value(&self, simulation: &Simulation<Model>, plant: &Plant, row: Row) -> f64 {
        let (layout, point) = (&simulation.description().layout, simulation.point());
        match row {
            Row::Rate(entry) => {
                let mut slots = layout.speeds().chain(layout.accelerations()).chain(layout.rates());
                slots.nth(plant.states[entry].index).map_or(f64::NAN, |slot| point[slot])
            }
            Row::Sample(sample) => {
                let slot = outside_slots(layout).nth(layout.inputs + sample);
                plant.taken_values[sample] - slot.map_or(f64::NAN, |slot| point[slot])
            }
            Row::Target(target) => match self.targets[target] {
                (Aim::State(index), value) => simulation.state_value(index) - value,
                (Aim::Output(output), value) => {
                    let mut outputs = vec![0.0; layout.outputs];
                    simulation.output_values(&mut outputs);
                    outputs[output] - value
                }
            },
        }
    }

    fn residual(&self, simulation: &Simulation<Model>, plant: &Plant, newton: &Newton) -> DVector<f64> {
        let scaled =
            newton.rows.iter().zip(&newton.scales).map(|(&row, scale)| self.value(simulation, plant, row) * scale);
        DVector::from_iterator(newton.rows.len(), scaled)
    }

    fn newton(&self, simulation: &Simulation<Model>, plant: &Plant, moving: &[usize]) -> Newton {
        // A state that only counts, as that of the fuel used does, may go on counting.
        let is_read =
            |entry: usize| plant.rates.column(entry).iter().chain(&plant.taken.column(entry)).any(|it| *it != 0.0);
        let is_pressure = |entry: usize| {
            simulation.description().unknowns[plant.states[entry].unknown].role == flatmech_layout::Role::Pressure
        };
        let states = (0..plant.states.len()).filter(|&entry| match entry < plant.speeds().end {
            true => !moving.contains(&plant.states[entry].index),
            false => is_read(entry) || is_pressure(entry),
        });
        let samples = plant.responsive_samples();
        let rows = states.clone().map(Row::Rate).chain(samples.iter().copied().map(Row::Sample));
        let rows: Vec<Row> = rows.chain((0..self.targets.len()).map(Row::Target)).collect();
        let columns: Vec<(usize, f64)> = (states.map(|entry| (entry, plant.states[entry].size)))
            .chain(self.free.iter().map(|&input| (plant.inputs.start + input, input_size(simulation, input))))
            .chain(samples.iter().map(|&sample| (plant.held.start + sample, plant.taken_values[sample].abs().max(1.0))))
            .collect();
        let slope = |row: Row, column: usize| match row {
            Row::Rate(entry) => plant.rates[(entry, column)],
            Row::Sample(sample) => plant.taken[(sample, column)] - f64::from(column == plant.held.start + sample),
            Row::Target(target) => match self.targets[target].0 {
                Aim::Output(output) => plant.outputs[(output, column)],
                Aim::State(index) => plant.whole_state[(index, column)],
            },
        };
        let mut matrix =
            DMatrix::from_fn(rows.len(), columns.len(), |i, j| slope(rows[i], columns[j].0) * columns[j].1);
        let scales: Vec<f64> =
            matrix.row_iter().map(|row| if row.norm() > 0.0 { 1.0 / row.norm() } else { 1.0 }).collect();
        matrix.row_iter_mut().zip(&scales).for_each(|(mut row, scale)| row *= *scale);
        Newton { rows, scales, columns, matrix }
    }
}

fn input_size(simulation: &Simulation<Model>, input: usize) -> f64 {
    let input = &simulation.solver.description().inputs[input];
    flatmech_dsl::parse_unit(&input.unit).map_or(1.0, |unit| unit.dimension.usual_size())
}

impl Newton {
    /// The shortest of the moves that leave the least residual.
    fn step(&self, residual: &DVector<f64>) -> DVector<f64> {
        let (count, transposed) = (self.columns.len(), self.matrix.transpose());
        let normal = &transposed * &self.matrix + DMatrix::identity(count, count) * REGULARISATION;
        normal.try_inverse().map_or_else(|| DVector::zeros(count), |inverse| -(inverse * (transposed * residual)))
    }

    fn take(
        &self,
        simulation: &Simulation<Model>,
        plant: &Plant,
        step: &DVector<f64>,
    ) -> Result<Simulation<Model>, Error> {
        let (mut moves, mut trial, layout) =
            (vec![0.0; plant.held.end], simulation.clone(), simulation.description().layout);
        self.columns.iter().zip(step).for_each(|(&(column, size), share)| moves[column] = share * size);
        trial.inputs.iter_mut().zip(&moves[plant.inputs.clone()]).for_each(|(input, amount)| *input += amount);
        for (slot, amount) in outside_slots(&layout).zip(&moves[plant.inputs.start..]) {
            trial.work().state.point[slot] += amount;
        }
        trial.moved(&plant.states, &moves)
    }
}
