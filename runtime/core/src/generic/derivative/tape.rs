//! The linear operations that a derivative is made of. Each is done at once, and may be kept, to be transposed later.

use std::ops::Range;
use std::prelude::rust_2024::*;

use flatmech_codegen::{Function, Places};
use flatmech_layout::Query;

use super::maps::Evaluator;
use super::registers::Registers;

#[derive(Clone)]
enum Operation {
    Scale {
        registers: Range<u32>,
        factor: f64,
    },
    Add {
        to: u32,
        from: Range<u32>,
        weight: f64,
    },
    /// At the tape's next point.
    Map {
        function: Function,
        given: [f64; 2],
    },
    /// Sets a register to the derivative of something that the gradient is wanted by.
    Seed {
        to: u32,
        source: usize,
    },
    /// The time and the outputs make this row. So many operations and points before serve it alone.
    Row {
        number: usize,
        operations: u32,
        points: u32,
    },
}

/// A stretch of a run's derivative.
#[derive(Clone, Default)]
pub struct Tape {
    operations: Vec<Operation>,
    /// Each from its time on.
    points: Vec<f64>,
}

impl Tape {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.operations[..]) + size_of_val(&self.points[..])
    }
}

fn narrow(registers: &Range<usize>) -> Range<u32> {
    registers.start as u32..registers.end as u32
}

fn wide(registers: &Range<u32>) -> Range<usize> {
    registers.start as usize..registers.end as usize
}

#[derive(Clone)]
pub struct Linear {
    pub evaluator: Evaluator,
    pub tangents: Registers,
    count: usize,
    pub tape: Option<Tape>,
    /// Whether operations are only recorded, as the tangents have no use for them.
    is_in_row: bool,
}

impl Linear {
    pub fn new(evaluator: Evaluator, width: usize, records: bool) -> Self {
        let count = Places(&evaluator.layout).end();
        Self {
            evaluator,
            tangents: Registers::new(count, width),
            count,
            tape: records.then(Tape::default),
            is_in_row: false,
        }
    }

    /// Some more registers, which hold zero.
    pub fn allocate(&mut self, count: usize) -> Range<usize> {
        self.count += count;
        self.tangents.resize(self.count);
        self.count - count..self.count
    }

    /// Tells whether the operation is to be done too.
    fn record(&mut self, operation: Operation) -> bool {
        self.tape.iter_mut().for_each(|tape| tape.operations.push(operation.clone()));
        !self.is_in_row
    }

    pub fn scale(&mut self, registers: Range<usize>, factor: f64) {
        if !registers.is_empty() && self.record(Operation::Scale { registers: narrow(&registers), factor }) {
            self.tangents.scale(registers, factor);
        }
    }

    pub fn clear(&mut self, registers: Range<usize>) {
        self.scale(registers, 0.0);
    }

    pub fn add(&mut self, to: usize, from: Range<usize>, weight: f64) {
        let is_idle = from.is_empty() || weight == 0.0;
        if !is_idle && self.record(Operation::Add { to: to as u32, from: narrow(&from), weight }) {
            self.tangents.add(to, from, weight);
        }
    }

    pub fn copy(&mut self, to: usize, from: Range<usize>) {
        self.clear(to..to + from.len());
        self.add(to, from, 1.0);
    }

    pub fn seed(&mut self, to: usize, source: usize, direction: &[f64]) {
        self.record(Operation::Seed { to: to as u32, source });
        self.tangents.rows_mut(to..to + 1).copy_from_slice(direction);
    }

    pub fn map(&mut self, function: Function, point: &[f64], given: [f64; 2]) {
        self.tape.iter_mut().for_each(|tape| tape.points.extend(&point[self.evaluator.layout.time()..]));
        if self.record(Operation::Map { function, given }) {
            self.evaluator.apply(function, point, &given, &mut self.tangents);
        }
    }

    /// Differentiates a query, and gives the first register of its answer.
    pub fn query(&mut self, query: Query, point: &[f64]) -> usize {
        self.map(Function::Query(query), point, [0.0; 2]);
        Places(&self.evaluator.layout).columns().end
    }

    /// The operations from here to the row's end must write only what is written again before it is next read.
    pub fn begin_row(&mut self) -> [usize; 2] {
        self.is_in_row = true;
        self.lengths()
    }

    pub fn end_row(&mut self, before: [usize; 2], number: usize) {
        let [operations, points] = [0, 1].map(|k| (self.lengths()[k] - before[k]) as u32);
        self.record(Operation::Row { number, operations, points });
        self.is_in_row = false;
    }

    fn lengths(&self) -> [usize; 2] {
        self.tape.as_ref().map_or([0; 2], |tape| [tape.operations.len(), tape.points.len()])
    }
}

/// The derivatives of some weighted sums of rows by each register, on the way back through a run.
pub struct Adjoint {
    evaluator: Evaluator,
    adjoints: Registers,
    point: Vec<f64>,
}

impl Adjoint {
    pub(super) fn new(linear: &Linear, point: &[f64], width: usize) -> Self {
        Self {
            evaluator: linear.evaluator.clone(),
            adjoints: Registers::new(linear.count, width),
            point: point.to_vec(),
        }
    }

    /// Goes back through a tape, which must end where the last one began. `weigh` writes a row's weights on the time and
    /// on each output, each for all sums. `collect` is handed the gradients by a source.
    pub fn rewind(
        &mut self,
        tape: &Tape,
        weigh: &mut dyn FnMut(usize, &mut [f64]),
        collect: &mut dyn FnMut(usize, &[f64]),
    ) {
        let (layout, adjoints) = (self.evaluator.layout, &mut self.adjoints);
        let (time, outputs) = (layout.time(), Places(&layout).answers(Function::Query(Query::Outputs)));
        let mut weights = vec![0.0; (1 + outputs.len()) * adjoints.width];
        let (mut left, mut end) = (&tape.operations[..], tape.points.len());
        while let Some((operation, earlier)) = left.split_last() {
            left = earlier;
            match *operation {
                Operation::Scale { ref registers, factor } => adjoints.scale(wide(registers), factor),
                Operation::Add { to, ref from, weight } => {
                    adjoints.add(from.start as usize, to as usize..to as usize + from.len(), weight);
                }
                Operation::Map { function, ref given } => {
                    let moving = &mut self.point[time..];
                    end -= moving.len();
                    moving.copy_from_slice(&tape.points[end..end + moving.len()]);
                    self.evaluator.apply_back(function, &self.point, given, adjoints);
                }
                Operation::Seed { to, source } => {
                    collect(source, adjoints.rows(wide(&(to..to + 1))));
                    adjoints.scale(wide(&(to..to + 1)), 0.0);
                }
                Operation::Row { number, operations, points } => {
                    weights.fill(0.0);
                    weigh(number, &mut weights);
                    if weights.iter().all(|weight| *weight == 0.0) {
                        (left, end) = (&left[..left.len() - operations as usize], end - points as usize);
                        continue;
                    }
                    let (of_time, of_outputs) = weights.split_at(adjoints.width);
                    for (registers, weights) in [(time..time + 1, of_time), (outputs.clone(), of_outputs)] {
                        adjoints.rows_mut(registers).iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight);
                    }
                }
            }
        }
    }
}
