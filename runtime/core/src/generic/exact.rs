//! Exact derivatives of a model that is read at run time, by dual numbers.

use std::prelude::rust_2024::*;

use flatmech_dsl::{Dual, Equations, Model, Scalar, seeds};
use flatmech_layout::{Description, Query, Reduced};

#[derive(Clone)]
pub struct Exact {
    equations: Equations<Dual>,
    point: Vec<Dual>,
}

/// The change of a point in which one slot rises by one.
pub fn unit_change(model: &Model, slot: usize) -> Vec<f64> {
    (0..model.description.layout.point()).map(|other| f64::from(other == slot)).collect()
}

/// The change of a point's slots that goes with a change by the columns of the partial derivatives.
pub fn slot_change(description: &Description, point: &[f64], change: &[f64]) -> Vec<f64> {
    let slots = seeds(description, point).into_iter();
    slots.map(|seed| seed.into_iter().map(|(column, slope)| slope * change[column]).sum()).collect()
}

impl Exact {
    pub fn new(model: &Model) -> Self {
        Self { equations: Equations::new(model), point: vec![Dual::zero(); model.description.layout.point()] }
    }

    fn place(&mut self, model: &Model, point: &[f64], change: &[f64]) {
        for (slot, dual) in self.point.iter_mut().enumerate() {
            *dual = Dual { value: point[slot], slope: change[slot] };
        }
        self.equations.prepare(model, &self.point);
    }

    /// How the answer to a query changes with a change of the point's slots.
    pub fn query(&mut self, model: &Model, query: Query, point: &[f64], change: &[f64]) -> Vec<f64> {
        let mut answer = vec![Dual::zero(); model.description.layout.answer(query)];
        self.place(model, point, change);
        self.equations.run(model, model.program(query), &self.point, &mut answer);
        answer.iter().map(|dual| dual.slope).collect()
    }

    /// The slopes, as [`Reduced`] lays them out. Each extra is a change of the point's slots.
    pub fn slopes(&mut self, model: &Model, point: &[f64], extras: &[Vec<f64>], slopes: &mut [f64]) {
        let layout = model.description.layout;
        let reduced = Reduced { layout, freedoms: 0, extras: extras.len() };
        let (seeds, width) = (seeds(&model.description, point), reduced.slope_columns());
        let (mut rows, mut sensors) =
            (vec![Dual::zero(); reduced.output_rows().end], vec![Dual::zero(); 2 * layout.sensors]);
        self.place(model, point, &vec![0.0; point.len()]);
        for column in 0..width {
            match column.checked_sub(layout.partial_columns()) {
                Some(extra) => self.place(model, point, &extras[extra]),
                None => self.point.iter_mut().zip(&seeds).for_each(|(dual, seed)| {
                    dual.slope = seed.iter().find(|entry| entry.0 == column).map_or(0.0, |entry| entry.1);
                }),
            }
            self.equations.evaluate(model, &self.point, &mut rows[..layout.rows()]);
            self.equations.run(model, model.program(Query::Sensors), &self.point, &mut sensors);
            self.equations.run(model, model.program(Query::Outputs), &self.point, &mut rows[reduced.output_rows()]);
            rows[reduced.sensor_rows()].copy_from_slice(&sensors[..layout.sensors]);
            rows.iter().enumerate().for_each(|(row, dual)| slopes[row * width + column] = dual.slope);
        }
        self.equations.run(model, model.program(Query::Sensors), &self.point, &mut sensors);
        slopes[reduced.sensor_values()].iter_mut().zip(sensors).for_each(|(value, dual)| *value = dual.value);
    }
}
