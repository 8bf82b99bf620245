//! The derivatives of a whole run, forward and in reverse.
//!
//! A [`Derivation`] follows the accepted steps, and integrates the linearised equations through the same points. It
//! says what that takes as linear operations on registers. Done at once, they give sensitivities. Kept on a [`Tape`]
//! and done backwards, they give the adjoint, so the two modes cannot disagree.
//!
//! - `origin` differentiates the start.
//! - `steps` follows a step by the rules in `history`, `instants` what happens between two, and `delays` the dead times.
//! - `tape` records and does the operations, on `registers`, with the model's `maps`.

mod delays;
mod history;
mod instants;
mod maps;
mod origin;
mod registers;
mod steps;
mod tape;

use std::ops::Range;
use std::prelude::rust_2024::*;

use flatmech_codegen::{Function, Places};
use flatmech_layout::{Description, Layout, Query, Variable};

use super::Model;
use crate::engine::{Feed, Follower, Observer};
use crate::system::System;
use crate::{Error, Simulation};
use delays::Delays;
use history::History;
use maps::Evaluator;
pub use maps::Maps;
pub use origin::Origin;
use tape::Linear;
pub use tape::{Adjoint, Tape};

/// A simulation, and the derivatives that follow it.
#[derive(Clone)]
pub struct Derived {
    simulation: Simulation<Model>,
    derivation: Derivation,
}

#[derive(Clone)]
struct Derivation {
    /// A copy of the start, with which to ask after other points.
    spare: Simulation<Model>,
    layout: Layout,
    linear: Linear,
    history: History,
    delays: Delays,
    /// The register of how far an instant moves in time, and those of the inputs that are given from outside.
    shift: usize,
    given: Range<usize>,
    has_new_inputs: bool,
    /// On a tape, how far the probe moves each input.
    input_sizes: Vec<f64>,
    /// The points at the start and at the end of the last step, and its length.
    earlier: Vec<f64>,
    last: Vec<f64>,
    last_length: f64,
    /// The clock's step.
    step: f64,
    /// How many rows have been read.
    rows: usize,
}

impl Derived {
    /// Carries the derivatives by each of the origin's columns.
    pub fn forward(origin: &Origin) -> Result<Self, Error> {
        let width = origin.slopes.ncols();
        Self::new(origin, width, false, |column| (0..width).map(|other| f64::from(other == column)).collect())
    }

    /// Keeps a tape. The origin's columns must be all parameters, which are its first sources.
    ///
    /// It carries one derivative, in a direction that follows no pattern. That one's error limits the strides, which
    /// a machine at rest would otherwise make far too long for its response.
    pub fn recording(origin: &Origin) -> Result<Self, Error> {
        let (description, values) = (origin.simulation.description(), origin.simulation.param_values());
        let size =
            |param: usize| if values[param] == 0.0 { usual_size(&description.params[param]) } else { values[param] };
        let mut derived = Self::new(origin, 1, true, |param| vec![probe(param) * size(param)])?;
        derived.derivation.input_sizes = description.inputs.iter().map(usual_size).collect();
        Ok(derived)
    }

    fn new(origin: &Origin, width: usize, records: bool, direction: impl Fn(usize) -> Vec<f64>) -> Result<Self, Error> {
        let (simulation, layout) = (origin.simulation.clone(), origin.simulation.description().layout);
        let queries = [Query::Outputs, Query::Sensors, Query::Cycle, Query::Samples, Query::Updates];
        let queries = queries.into_iter().chain([Query::Crossings, Query::Delayed, Query::Breakpoints]);
        let evaluator = Evaluator::new(&simulation, queries.map(Function::Query).chain([Function::Stage]))?;
        let mut linear = Linear::new(evaluator, width, records);
        let (shift, given) = (linear.allocate(1).start, linear.allocate(layout.inputs));
        for (source, column) in origin.slopes.column_iter().enumerate() {
            linear.seed(shift, source, &direction(source));
            let slopes = column.iter().enumerate().filter(|entry| *entry.1 != 0.0);
            slopes.for_each(|(register, slope)| linear.add(register, shift..shift + 1, *slope));
        }
        let (history, point) = (History::new(simulation.description(), &mut linear), simulation.point().to_vec());
        let mut derivation = Derivation {
            delays: Delays::new(&layout, &point, &mut linear),
            step: simulation.settings().step,
            spare: simulation.clone(),
            layout,
            linear,
            history,
            shift,
            given,
            has_new_inputs: false,
            input_sizes: Vec::new(),
            earlier: point.clone(),
            last: point,
            last_length: 0.0,
            rows: 0,
        };
        derivation.settle(simulation.point());
        Ok(Self { simulation, derivation })
    }

    pub fn simulation(&self) -> &Simulation<Model> {
        &self.simulation
    }

    /// For its inputs and settings alone.
    pub(super) fn simulation_mut(&mut self) -> &mut Simulation<Model> {
        &mut self.simulation
    }

    pub fn advance_observed(&mut self, duration: f64, feed: Feed<'_>, observe: Observer<'_>) -> Result<(), Error> {
        self.derivation.step = self.simulation.settings().step;
        self.simulation.advance_observed(duration, feed, &mut |substep| {
            self.derivation.follow(substep, feed, None);
            observe(substep);
        })
    }

    /// Lets a job take strides, which it must show to the follower.
    pub fn stride(&mut self, feed: Feed<'_>, job: impl FnOnce(&mut Simulation<Model>, Follower<'_>)) {
        job(&mut self.simulation, &mut |stride, order| {
            self.derivation.follow(stride, feed, Some(order));
            self.derivation.longest_stride(order)
        });
    }

    /// On a tape, makes an input's value in a log's row a source, from the next step on. The sources after the
    /// parameters are each row's inputs in turn.
    pub fn seed_input(&mut self, input: usize, row: usize) {
        let Derivation { layout, linear, given, input_sizes, has_new_inputs, .. } = &mut self.derivation;
        if let Some(size) = input_sizes.get(input) {
            let source = layout.params + row * layout.inputs + input;
            linear.seed(given.start + input, source, &[probe(source) * size]);
            *has_new_inputs = true;
        }
    }

    /// How many derivatives it carries.
    pub fn width(&self) -> usize {
        self.derivation.linear.tangents.width
    }

    /// Whether it keeps a tape.
    pub fn records(&self) -> bool {
        self.derivation.linear.tape.is_some()
    }

    /// The derivatives of the outputs or the sensors now, with those of each one together.
    pub fn slopes(&mut self, query: Query, feed: Feed<'_>) -> &[f64] {
        let (derivation, point) = (&mut self.derivation, self.simulation.point());
        derivation.catch_up(point);
        derivation.read(query, point, feed);
        derivation.linear.tangents.rows(derivation.places().answers(Function::Query(query)))
    }

    /// The same for the accelerations, at the end of a step.
    pub fn acceleration_slopes(&mut self) -> &[f64] {
        let derivation = &mut self.derivation;
        derivation.history.interpolate(&mut derivation.linear, 0.0);
        derivation.linear.tangents.rows(derivation.places().of(derivation.layout.by_accelerations()))
    }

    /// Puts the time and the outputs on the tape, as its next row.
    pub fn record_row(&mut self, feed: Feed<'_>) {
        let (derivation, point) = (&mut self.derivation, self.simulation.point());
        derivation.catch_up(point);
        let first = derivation.linear.begin_row();
        derivation.read(Query::Outputs, point, feed);
        derivation.linear.end_row(first, derivation.rows);
        derivation.rows += 1;
    }

    /// On a tape, about how many times a small change of the parameters and inputs has grown by now.
    pub fn growth(&self) -> f64 {
        self.derivation.history.largest(&self.derivation.linear)
    }

    /// The size of the tape.
    pub fn tape_bytes(&self) -> usize {
        self.derivation.linear.tape.as_ref().map_or(0, Tape::bytes)
    }

    /// Takes the tape, and goes on with an empty one.
    pub fn take_tape(&mut self) -> Tape {
        self.derivation.linear.tape.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// What rewinds the tapes up to now, for so many sums at once.
    pub fn adjoint(&self, width: usize) -> Adjoint {
        Adjoint::new(&self.derivation.linear, self.simulation.point(), width)
    }
}

/// How far the probe moves a source, in its size.
fn probe(source: usize) -> f64 {
    let scattered = crate::engine::scattered(1, source % 1009);
    0.5_f64.copysign(scattered) + scattered
}

/// That of the variable's dimension.
pub fn usual_size(variable: &Variable) -> f64 {
    flatmech_dsl::parse_unit(&variable.unit).map_or(1.0, |unit| unit.dimension.usual_size())
}

impl Derivation {
    fn description(&self) -> &Description {
        self.spare.solver.description()
    }

    fn places(&self) -> Places<'_> {
        Places(&self.layout)
    }

    /// The answer to a query at any point of the run.
    fn ask(&self, query: Query, point: &[f64]) -> Vec<f64> {
        let mut answer = vec![0.0; self.layout.answer(query)];
        crate::system::Arithmetic::query(&self.spare.solver, query, self.spare.arrays().constants, point, &mut answer);
        answer
    }
}
