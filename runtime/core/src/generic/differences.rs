//! Derivatives by forward differences, with the papers' increment.

use std::prelude::rust_2024::*;

use flatmech_dsl::Leaf;
use flatmech_layout::{Description, Integrator, Role};

use crate::engine::displace;

type Evaluate<'e> = &'e mut dyn FnMut(&[f64], &mut [f64]);

fn increment(value: f64) -> f64 {
    1e-8 * value.abs().max(1e-2)
}

#[derive(Clone)]
pub struct Differences {
    moved: Vec<f64>,
    base: Vec<f64>,
    rows: Vec<f64>,
    direction: Vec<f64>,
    /// For each unknown, whether its column is known without evaluating anything.
    known: Vec<bool>,
}

impl Differences {
    pub fn new(model: &flatmech_dsl::Model) -> Self {
        let Description { layout, unknowns, .. } = &model.description;
        let known = unknowns.iter().enumerate().map(|(index, unknown)| match unknown.role {
            Role::Loop => layout.method.closes_positions(),
            Role::Work => !model.rows_read(Leaf::State(index - layout.state_rows().start)),
            _ => false,
        });
        let zeros = |length| vec![0.0; length];
        Self {
            moved: zeros(layout.point()),
            base: zeros(layout.rows()),
            rows: zeros(layout.rows()),
            direction: zeros(layout.coordinates),
            known: known.collect(),
        }
    }

    fn turn(&mut self, description: &Description, coordinate: usize, amount: f64) {
        self.direction.fill(0.0);
        self.direction[coordinate] = amount;
        displace(description, &mut self.moved, &self.direction, 1.0);
    }

    /// The rows, and the Newton matrix by columns.
    pub fn tangent(
        &mut self,
        description: &Description,
        point: &[f64],
        rows: &mut [f64],
        entries: &mut [f64],
        evaluate: Evaluate<'_>,
    ) {
        let layout = &description.layout;
        let (size, gain, implicit) =
            (layout.unknowns(), point[layout.gain()], layout.integrator == Integrator::Implicit);
        evaluate(point, rows);
        for column in 0..size {
            let unknown = &description.unknowns[column];
            if self.known[column] {
                // A loop's multipliers act through the transpose of its Jacobian, and nothing reads the work.
                for row in 0..size {
                    let transposed = unknown.role == Role::Loop && row < layout.coordinates;
                    let own = if unknown.role == Role::Work && row == column { gain } else { 0.0 };
                    entries[column * size + row] = if transposed { entries[row * size + column] } else { own };
                }
                continue;
            }
            self.moved.copy_from_slice(point);
            // The rows are linear in multipliers and in the highest rates, so a large increment is the most exact.
            let amount = match unknown.role {
                Role::Loop | Role::Drive => {
                    self.moved[layout.multipliers().start + column - layout.coordinates] += unknown.force;
                    unknown.force
                }
                Role::Coordinate => {
                    let amount = if implicit {
                        increment(point[layout.positions().start + column])
                    } else {
                        1.0 / (gain * gain)
                    };
                    if implicit {
                        self.turn(description, column, amount);
                        self.moved[layout.speeds().start + column] += gain * amount;
                    }
                    self.moved[layout.accelerations().start + column] += gain * gain * amount;
                    amount
                }
                _ => {
                    let index = column - layout.state_rows().start;
                    let amount = increment(point[layout.state_slots().start + index].abs().max(unknown.size * 1e-2));
                    self.moved[layout.state_slots().start + index] += if implicit { amount } else { 0.0 };
                    self.moved[layout.rates().start + index] += gain * amount;
                    amount
                }
            };
            evaluate(&self.moved, &mut self.rows);
            let reciprocal = 1.0 / amount;
            (0..size).for_each(|row| entries[column * size + row] = (self.rows[row] - rows[row]) * reciprocal);
        }
    }

    /// Every row's derivative by every part of the point, by rows.
    pub fn partials(&mut self, description: &Description, point: &[f64], partials: &mut [f64], evaluate: Evaluate<'_>) {
        let (layout, width) = (&description.layout, description.layout.partial_columns());
        evaluate(point, &mut self.base);
        for (column, slot) in layout.positions().chain(layout.speeds().start..layout.point()).enumerate() {
            self.moved.copy_from_slice(point);
            let is_linear = (layout.by_accelerations().start..layout.by_multipliers().end).contains(&column)
                || layout.by_rates().contains(&column);
            let amount = if is_linear { point[slot].abs().max(1.0) } else { increment(point[slot].abs().max(1.0)) };
            match column < layout.coordinates {
                true => self.turn(description, column, amount),
                false => self.moved[slot] += amount,
            }
            evaluate(&self.moved, &mut self.rows);
            (0..layout.rows())
                .for_each(|row| partials[row * width + column] = (self.rows[row] - self.base[row]) / amount);
        }
    }
}
