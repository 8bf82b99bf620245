//! The derivatives at the ends of the last steps, and the multistep rules that go on from them.

use std::collections::VecDeque;
use std::ops::Range;
use std::prelude::rust_2024::*;

use flatmech_codegen::Places;
use flatmech_layout::{Description, Layout, Role};

use super::tape::Linear;

/// Enough to tell the error of the fifth order.
const NODES: usize = 7;
/// The second order is the trapezoidal rule with this share of the backward formula. A stiff state's ringing then loses
/// 30% in each step, and the error is half as large again.
const BACKWARD_SHARE: f64 = 0.25;
/// A derivative that is below this share of the largest, each in its usual size, is too small to matter.
const SLIGHT: f64 = 1e-3;

#[derive(Clone, Copy)]
struct Node {
    /// The first of its registers, which are in the order of the columns.
    register: usize,
    /// How long ago it was.
    age: f64,
}

#[derive(Clone)]
pub struct History {
    layout: Layout,
    /// The registers that the maps work on.
    columns: Range<usize>,
    /// The newest first.
    nodes: VecDeque<Node>,
    /// How many of them have positions, speeds and states since the last jump, and how many have their rates too.
    known: usize,
    solved: usize,
    order: usize,
    /// The column and the usual size of each position, speed and state, and the largest that the probe has made it.
    ranges: Vec<(usize, f64, f64)>,
}

/// The weight of one node in the polynomial through some, at a time from now.
fn lagrange(nodes: impl Iterator<Item = Node>, own: Node, time: f64) -> f64 {
    nodes.filter(|it| it.register != own.register).map(|it| (time + it.age) / (it.age - own.age)).product()
}

impl History {
    pub fn new(Description { layout, unknowns, .. }: &Description, linear: &mut Linear) -> Self {
        let nodes = (0..NODES).map(|_| Node { register: linear.allocate(layout.partial_columns()).start, age: 0.0 });
        let rows = layout.force_rows().chain(layout.force_rows()).chain(layout.state_rows());
        let values = (0..layout.by_speeds().end).chain(layout.by_states()).zip(rows);
        let ranges =
            values.filter(|it| unknowns[it.1].role != Role::Work).map(|(at, row)| (at, unknowns[row].size, 0.0));
        let (columns, nodes, ranges) = (Places(layout).columns(), nodes.collect(), ranges.collect());
        Self { layout: *layout, columns, nodes, known: 0, solved: 0, order: 2, ranges }
    }

    fn newest(&self, count: usize) -> impl Iterator<Item = Node> + Clone {
        self.nodes.iter().copied().take(count)
    }

    /// Adds a multiple of some of a node's columns to those from `to` on.
    fn add(&self, linear: &mut Linear, to: usize, node: Node, from: Range<usize>, weight: f64) {
        linear.add(self.columns.start + to, node.register + from.start..node.register + from.end, weight);
    }

    fn add_values(&self, linear: &mut Linear, node: Node, weight: f64) {
        for values in [0..self.layout.by_speeds().end, self.layout.by_states()] {
            self.add(linear, values.start, node, values, weight);
        }
    }

    /// Whether a jump has left only the values to go on from.
    pub fn has_jumped(&self) -> bool {
        self.known < 2
    }

    /// Keeps the registers as the end of a step of this length.
    pub fn push(&mut self, linear: &mut Linear, length: f64) {
        self.nodes.rotate_right(1);
        self.nodes.iter_mut().for_each(|node| node.age += length);
        self.nodes[0].age = 0.0;
        linear.copy(self.nodes[0].register, self.columns.clone());
        (self.known, self.solved) = (NODES.min(self.known + 1), NODES.min(self.solved + 1));
    }

    /// Keeps them as what a jump has left.
    pub fn begin_anew(&mut self, linear: &mut Linear, has_rates: bool) {
        self.push(linear, 0.0);
        (self.known, self.solved, self.order) = (1, usize::from(has_rates), 2);
    }

    /// Sets the registers for a time in or after the last step, which is counted from its end.
    pub fn interpolate(&self, linear: &mut Linear, time: f64) {
        let nodes = self.newest(if time == 0.0 { 1 } else { self.solved.clamp(1, self.order + 1) });
        linear.clear(self.columns.clone());
        for node in nodes.clone() {
            self.add(linear, 0, node, 0..self.columns.len(), lagrange(nodes.clone(), node, time));
        }
    }

    /// Moves the values in the registers this many times as far from the newest node's.
    pub fn extend(&self, linear: &mut Linear, ratio: f64) {
        let places = Places(&self.layout);
        linear.scale(places.of(0..self.layout.by_speeds().end), ratio);
        linear.scale(places.of(self.layout.by_states()), ratio);
        self.add_values(linear, self.nodes[0], 1.0 - ratio);
    }

    /// Sets the bases for a step, and gives its reach. `spins` are the speeds at its start.
    pub fn predict(
        &mut self,
        linear: &mut Linear,
        description: &Description,
        (length, order): (f64, usize),
        spins: &[f64],
        is_damped: bool,
    ) -> f64 {
        self.order = order.min(self.known).max(2);
        let (layout, newest, nodes) = (&self.layout, self.nodes[0], self.newest(self.order.min(self.known)));
        linear.clear(self.columns.clone());
        self.add(linear, layout.by_multipliers().start, newest, layout.by_multipliers(), 1.0);
        let backward_reach = nodes.clone().map(|node| (length + node.age).recip()).sum::<f64>().recip();
        let share = if self.order > 2 { 1.0 } else { BACKWARD_SHARE * f64::from(is_damped) };
        for node in nodes.clone() {
            let weight = share * lagrange(nodes.clone(), node, length) * backward_reach / (length + node.age);
            self.add_values(linear, node, weight + if node.register == newest.register { 1.0 - share } else { 0.0 });
        }
        let half = (1.0 - share) * 0.5 * length;
        self.add(linear, 0, newest, layout.by_speeds().start..layout.by_accelerations().end, half);
        self.add(linear, layout.by_states().start, newest, layout.by_rates(), half);
        for turn in description.balls.iter().flat_map(|&first| first..first + 3) {
            let Some((i, j)) = description.across_ball(turn) else { continue };
            self.add(linear, turn, newest, j..j + 1, -half * spins[i]);
            self.add(linear, turn, newest, i..i + 1, half * spins[j]);
        }
        share * backward_reach + half
    }

    /// The most that the probe now moves a position, a speed or a state, in its usual size.
    pub fn largest(&self, linear: &Linear) -> f64 {
        let values = linear.tangents.rows(self.nodes[0].register..self.nodes[0].register + self.columns.len());
        self.ranges.iter().map(|&(column, size, _)| (values[column] / size).abs()).max_by(f64::total_cmp).unwrap_or(0.0)
    }

    /// The length at which the probe's next step would err by this share of its ranges, if the nodes can tell.
    pub fn length_for(&mut self, linear: &Linear, order: usize, error: f64) -> Option<f64> {
        let value =
            |node: Node, column: usize| linear.tangents.rows(node.register + column..node.register + column + 1)[0];
        self.ranges.iter_mut().for_each(|(column, _, range)| *range = range.max(value(self.nodes[0], *column).abs()));
        let order = order.max(2).min(self.known.checked_sub(2).filter(|most| *most >= 2)?);
        let (nodes, mut weights) = (self.newest(order + 2), [0.0; NODES]);
        for (weight, own) in weights.iter_mut().zip(nodes.clone()) {
            let others = nodes.clone().filter(|other| other.register != own.register);
            *weight = others.map(|other| other.age - own.age).product::<f64>().recip();
        }
        let least = SLIGHT * self.ranges.iter().map(|(_, size, range)| range / size).fold(0.0, f64::max);
        let differences = self.ranges.iter().map(|&(column, size, range)| {
            let difference: f64 = nodes.clone().zip(weights).map(|(node, weight)| weight * value(node, column)).sum();
            difference.abs() / (range + least * size)
        });
        let factorial: f64 = (1..=order).map(|factor| factor as f64).product();
        Some((error / (factorial * differences.fold(0.0, f64::max))).powf(1.0 / (order + 1) as f64))
    }
}
