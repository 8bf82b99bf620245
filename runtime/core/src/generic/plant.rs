//! A model's exact derivatives in independent coordinates, with its sampled signals and dead times cut open.

use std::ops::Range;
use std::prelude::rust_2024::*;

use flatmech_layout::{Lag, Layout, Query, Reduced, Role};
use nalgebra::DMatrix;

use super::Model;
use super::exact::{Exact, slot_change, unit_change};
use crate::error::Fault;
use crate::estimation::reduction::{Reduction, indices, prefer_started};
use crate::{Error, Simulation, Solver, state};

/// A value of the state that can be set without opening a loop.
#[derive(Clone, Debug)]
pub struct Independent {
    pub name: String,
    /// Its place in [`Simulation::state_values`].
    pub index: usize,
    /// The unknown that it belongs to.
    pub unknown: usize,
    pub size: f64,
}

/// The matrices' columns are the states, then the inputs, then the values that the samples hold and the dead times give.
pub struct Plant {
    /// The positions, then their speeds, then the first-order states.
    pub states: Vec<Independent>,
    pub freedoms: usize,
    pub inputs: Range<usize>,
    pub held: Range<usize>,
    pub rates: DMatrix<f64>,
    pub outputs: DMatrix<f64>,
    /// Of all positions, speeds and first-order states, be they independent or not.
    pub whole_state: DMatrix<f64>,
    /// How many of the held values are samples.
    pub samples: usize,
    /// Of the values that the samples would take now, and of the dead times' signals.
    pub taken: DMatrix<f64>,
    /// Those values, and the periods and lags.
    pub taken_values: Vec<f64>,
    pub periods: Vec<f64>,
}

/// The slots that stand for a plant's inputs and held values.
pub fn outside_slots(layout: &Layout) -> impl Iterator<Item = usize> + use<> {
    let delays = layout.delay_slots().skip(Lag::VALUE).step_by(Lag::COUNT);
    layout.input_slots().chain(layout.sample_slots().step_by(2)).chain(delays)
}

impl Plant {
    pub fn at<S: Solver>(Model { checked, .. }: &Model, simulation: &Simulation<S>) -> Result<Self, Error> {
        let (description, point, layout) = (&checked.description, simulation.point(), checked.description.layout);
        let extras: Vec<Vec<f64>> = outside_slots(&layout).map(|slot| unit_change(checked, slot)).collect();
        let reduced = Reduced { extras: extras.len(), ..layout.filter(simulation.structure().independent_constraints) };
        let (size, moving, mut exact) = (reduced.size(), reduced.moving(), Exact::new(checked));
        let (mut slopes, mut room) = (vec![0.0; reduced.sensor_values().end], vec![0.0; Reduction::room(&reduced)]);
        exact.slopes(checked, point, &extras, &mut slopes);
        let (mut independent, mut due) = (vec![0.0; reduced.freedoms], point.to_vec());
        prefer_started(description, &mut independent);
        layout.sample_slots().skip(1).step_by(2).for_each(|next_time| due[next_time] = f64::MIN);

        let (mut rates, mut outputs) = (vec![0.0; moving * size], DMatrix::zeros(layout.outputs, size));
        let (mut taken, mut whole_state) =
            (DMatrix::zeros(layout.samples / 2 + layout.delays, size), DMatrix::zeros(simulation.state_count(), size));
        let mut reduction = Reduction::new(description, reduced, &slopes, (&mut independent, true), &mut room);
        reduction.dynamics(point, &independent, &mut rates, |entry, reduction| {
            reduced
                .output_rows()
                .enumerate()
                .for_each(|(output, row)| outputs[(output, entry)] = reduction.response(row));
            let columns =
                (0..layout.joints()).chain(layout.by_speeds().take(layout.joints())).chain(layout.by_states());
            columns.enumerate().for_each(|(index, column)| whole_state[(index, entry)] = reduction.change[column]);
            if taken.nrows() > 0 {
                let mut change = slot_change(description, point, reduction.change);
                if let Some(extra) = entry.checked_sub(moving) {
                    change.iter_mut().zip(&extras[extra]).for_each(|(slot, more)| *slot += more);
                }
                let slopes = exact.query(checked, Query::Samples, &due, &change).into_iter().step_by(2);
                let slopes =
                    slopes.chain(exact.query(checked, Query::Delayed, &due, &change).into_iter().take(layout.delays));
                slopes.enumerate().for_each(|(sample, slope)| taken[(sample, entry)] = slope);
            }
        });
        let rates = DMatrix::from_row_slice(moving, size, &rates);
        if [&rates, &outputs, &taken].into_iter().flatten().any(|entry| !entry.is_finite()) {
            return Err(simulation.error(Fault::Setting("the model has no finite derivative here")));
        }

        let speeds = indices(&independent).map(|coordinate| layout.joints() + coordinate);
        let places = indices(&independent).chain(speeds).chain(2 * layout.joints()..simulation.state_count());
        // The work along an axis is a state only where something reads it.
        let is_read =
            |entry: usize| [&rates, &outputs, &taken].iter().any(|it| it.column(entry).iter().any(|it| *it != 0.0));
        let (kept, states): (Vec<usize>, Vec<Independent>) = (places.enumerate())
            .map(|(entry, index)| {
                let unknown = state::unknown_of(&layout, index);
                let name = state::name(description, unknown, index < layout.joints());
                (entry, Independent { name, index, unknown, size: description.unknowns[unknown].size })
            })
            .filter(|(entry, state)| description.unknowns[state.unknown].role != Role::Work || is_read(*entry))
            .unzip();
        let columns: Vec<usize> = kept.iter().copied().chain(reduced.extra_states()).collect();
        let samples_at = |point: &[f64]| {
            let mut answer = vec![0.0; layout.samples];
            simulation.solver.query(Query::Samples, simulation.arrays().constants, point, &mut answer);
            answer.into_iter()
        };
        let mut signals = vec![0.0; layout.answer(Query::Delayed)];
        simulation.query(Query::Delayed, &mut signals);
        let lags = signals.split_off(layout.delays);
        let taken_values = samples_at(&due).step_by(2).chain(signals).collect();
        due[layout.time()] = 0.0;
        Ok(Self {
            freedoms: reduced.freedoms,
            inputs: kept.len()..kept.len() + layout.inputs,
            held: kept.len() + layout.inputs..columns.len(),
            rates: rates.select_rows(&kept).select_columns(&columns),
            outputs: outputs.select_columns(&columns),
            whole_state: whole_state.select_columns(&columns),
            taken: taken.select_columns(&columns),
            taken_values,
            periods: samples_at(&due).skip(1).step_by(2).chain(lags).collect(),
            samples: layout.samples / 2,
            states,
        })
    }

    pub fn speeds(&self) -> Range<usize> {
        self.freedoms..2 * self.freedoms
    }

    /// The held values that some state or input reaches. The others, such as noise, are in no loop.
    pub fn responsive_samples(&self) -> Vec<usize> {
        let mut reached: Vec<usize> = (0..self.held.start).collect();
        while let Some(column) = self.held.clone().find(|column| {
            !reached.contains(column) && reached.iter().any(|&from| self.taken[(column - self.held.start, from)] != 0.0)
        }) {
            reached.push(column);
        }
        (0..self.held.len()).filter(|sample| reached.contains(&(self.held.start + sample))).collect()
    }
}

impl<S: Solver> Simulation<S> {
    /// A copy in which these independent values have moved by so much. The others move to close the loops.
    #[doc(hidden)]
    pub fn moved(&self, states: &[Independent], moves: &[f64]) -> Result<Self, Error> {
        let mut values = vec![0.0; self.state_count()];
        self.state_values(&mut values);
        states.iter().zip(moves).for_each(|(state, amount)| values[state.index] += amount);
        self.with_state(&values, &|index| states.iter().any(|state| state.index == index))
    }
}

impl Simulation<Model> {
    #[doc(hidden)]
    pub fn independent_states(&self) -> Result<Vec<Independent>, Error> {
        Ok(Plant::at(&self.solver, self)?.states)
    }

    /// What users call an independent value, if that were `value`. It differs only for oil that holds air or a void.
    #[doc(hidden)]
    #[must_use]
    pub fn shown_value(&self, state: &Independent, value: f64) -> f64 {
        let (checked, layout) = (&*self.solver.checked, &self.description().layout);
        let own = &self.description().unknowns[state.unknown];
        let Some(volume) = checked.scene.volumes.iter().find(|it| own.role == Role::Pressure && it.name == *own.name)
        else {
            return value;
        };
        let (mut equations, mut point, mut pressure) =
            (flatmech_dsl::Equations::new(checked), self.point().to_vec(), [0.0]);
        point[layout.state_slots().start + state.unknown - layout.state_rows().start] = value;
        equations.prepare(checked, &point);
        equations.run(checked, &checked.program_for(vec![volume.pressure]), &point, &mut pressure);
        pressure[0]
    }
}
