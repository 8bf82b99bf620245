//! The derivatives of a start, by the implicit function theorem.
//!
//! Each of its searches ends where some equations hold, and where those leave a choice, nearest to the guesses.

use std::ops::Range;
use std::prelude::rust_2024::*;

use flatmech_codegen::{Function, Places};
use flatmech_layout::{Description, Lag, Query};
use nalgebra::{DMatrix, DVector, Matrix3, Vector3};

use super::maps::Evaluator;
use super::registers::Registers;
use crate::engine::{MULTIPLIER_SIZE, NEGLIGIBLE, PASSES, Solution, Stage, rotation_vector};
use crate::generic::Model;
use crate::generic::exact::slot_change;
use crate::generic::plant::Independent;
use crate::{Error, Settings, Simulation};

/// In usual sizes: how far to either side the exact slopes are compared, to find how the set of solutions curves.
const CURVE_STEP: f64 = 1e-5;

/// A simulation at its start, and how that moves with some unknowns.
#[derive(Clone)]
pub struct Origin {
    pub simulation: Simulation<Model>,
    /// A row for each register up to the answers, and a column for each unknown.
    pub slopes: DMatrix<f64>,
}

/// Where one search has ended.
struct Search {
    stage: Stage,
    point: Vec<f64>,
    /// Each unknown or parameter that could move, and its offset from its guess if it should stay near that.
    moves: Vec<(usize, Option<f64>)>,
    /// For each state, whether it had to rest.
    resting: Vec<bool>,
}

impl Search {
    fn of(description: &Description, Solution { stage, point, offsets, movable, must_rest }: Solution<'_>) -> Self {
        let (layout, welds) =
            (&description.layout, description.layout.closure_rows().start + description.layout.closures());
        let anchor = |index: usize| {
            (stage != Stage::Balance || !layout.closure_rows().contains(&index)).then_some(offsets[index])
        };
        let own = (0..movable.len()).filter(|&index| movable[index] == 1.0).map(|index| (index, anchor(index)));
        // What the engine works out directly for welded bodies is solved for here.
        let welded = match stage {
            Stage::Assembly => 0..0,
            Stage::Balance => welds..layout.closure_rows().end,
            Stage::Reassembly | Stage::Speeds => layout.joints()..layout.coordinates,
        };
        let moves = own.chain(welded.map(|index| (index, None))).collect();
        Self { stage, point: point.to_vec(), moves, resting: (0..layout.states).map(must_rest).collect() }
    }
}

/// How a ball's small turns follow its rotation vector: the right Jacobian of the rotations.
fn turning(description: &Description, point: &[f64], ball: usize) -> Matrix3<f64> {
    let vector = Vector3::from(rotation_vector(description, point, ball));
    let (angle, cross) = (vector.norm().max(1e-4), vector.cross_matrix());
    let bent = 2.0 * (0.5 * angle).sin().powi(2) / angle.powi(2);
    Matrix3::identity() - cross * bent + cross * cross * ((angle - angle.sin()) / angle.powi(3))
}

impl Origin {
    /// Starts a model. The unknowns are the `chosen` parameters.
    pub fn new(model: &Model, params: &[f64], settings: Settings, chosen: &[usize]) -> Result<Self, Error> {
        let (description, mut searches) = (&model.checked.description, Vec::<Search>::new());
        let mut simulation = Simulation::start_observed(model.clone(), params, &mut |solution| {
            searches.retain(|search| search.stage != solution.stage);
            searches.push(Search::of(description, solution));
        })?;
        simulation.set_settings(settings)?;
        let registers = Places(&description.layout).columns().end;
        let slopes =
            DMatrix::from_fn(registers, chosen.len(), |register, column| f64::from(register == chosen[column]));
        Self { simulation, slopes }.after(&searches)
    }

    /// A start that depends on nothing.
    pub fn fixed(simulation: Simulation<Model>) -> Self {
        Self { slopes: DMatrix::zeros(Places(&simulation.description().layout).columns().end, 0), simulation }
    }

    /// The row of the slopes that an independent value has.
    pub fn register(&self, state: &Independent) -> usize {
        let layout = &self.simulation.description().layout;
        let column = match state.unknown.checked_sub(layout.state_rows().start) {
            Some(first_order) => layout.by_states().start + first_order,
            None if state.index < layout.joints() => state.unknown,
            None => layout.by_speeds().start + state.unknown,
        };
        Places(layout).columns().start + column
    }

    /// The same with some independent values moved by so much, each of which is one more unknown.
    pub fn moved(&self, states: &[Independent], moves: &[f64]) -> Result<Self, Error> {
        let (simulation, known) = (self.simulation.moved(states, moves)?, self.slopes.ncols());
        let (description, layout) = (simulation.description(), simulation.description().layout);
        let (mut slopes, places) = (self.slopes.clone().insert_columns(known, states.len(), 0.0), Places(&layout));
        (known..).zip(states).for_each(|(column, state)| slopes[(self.register(state), column)] = 1.0);
        turn_balls(description, simulation.point(), slopes.view_range_mut(places.of(layout.by_positions()), known..));
        let searches = [(Stage::Reassembly, 0), (Stage::Speeds, layout.joints())].map(|(stage, first)| {
            let is_held =
                |index: &usize| *index < layout.joints() && states.iter().any(|state| state.index == first + index);
            let moves = layout.force_rows().filter(|index| !is_held(index)).map(|index| (index, Some(0.0))).collect();
            Search { stage, point: simulation.point().to_vec(), moves, resting: Vec::new() }
        });
        Self { simulation, slopes }.after(&searches)
    }

    fn after(mut self, searches: &[Search]) -> Result<Self, Error> {
        let (description, known) = (self.simulation.description(), self.slopes.ncols());
        let solves = searches.iter().any(|search| !search.moves.is_empty());
        let functions = [Function::Query(Query::Starts), Function::Rows, Function::Query(Query::Rates)];
        let evaluator = Evaluator::new(&self.simulation, functions.into_iter().take(if solves { 3 } else { 1 }))?;
        let mut solver =
            Solver { description, evaluator, assembled: DMatrix::zeros(description.layout.coordinates, known) };
        for search in searches.iter().filter(|_| known > 0) {
            self.slopes = solver.solve(search, &self.slopes);
        }
        Ok(self)
    }
}

/// Makes small turns of the changes in the balls' rotation vectors.
fn turn_balls(description: &Description, point: &[f64], mut positions: nalgebra::DMatrixViewMut<'_, f64>) {
    for (ball, &first) in description.balls.iter().enumerate() {
        let turns = turning(description, point, ball) * positions.fixed_rows::<3>(first);
        positions.fixed_rows_mut::<3>(first).copy_from(&turns);
    }
}

struct Solver<'d> {
    description: &'d Description,
    evaluator: Evaluator,
    /// How far the assembly has moved each position from its guess.
    assembled: DMatrix<f64>,
}

impl Solver<'_> {
    fn answer(&mut self, function: Function, point: &[f64], slopes: &DMatrix<f64>) -> DMatrix<f64> {
        let (places, width) = (Places(&self.description.layout), slopes.ncols());
        let mut registers = Registers::new(places.end(), width);
        registers.rows_mut(0..slopes.nrows()).copy_from_slice(slopes.transpose().as_slice());
        self.evaluator.apply(function, point, &[0.0; 2], &mut registers);
        DMatrix::from_row_slice(places.answers(function).len(), width, registers.rows(places.answers(function)))
    }

    /// What each of a search's moves adds to the registers by itself, in the columns after the `known` ones.
    fn offsets(&self, search: &Search, known: usize) -> DMatrix<f64> {
        let Description { layout, unknowns, params, .. } = self.description;
        let (first, mut offsets) =
            (Places(layout).columns().start, DMatrix::zeros(Places(layout).columns().end, known + search.moves.len()));
        for (column, &(index, _)) in (known..).zip(&search.moves) {
            let (register, size) = match index.checked_sub(layout.unknowns()) {
                Some(param) => (param, params[param].guess_size.unwrap_or(0.0)),
                None if search.stage == Stage::Speeds => {
                    (first + layout.by_speeds().start + index, unknowns[index].size)
                }
                None if index < layout.coordinates => (first + index, unknowns[index].size),
                None if layout.closure_rows().contains(&index) => {
                    (first + 2 * layout.coordinates + index, MULTIPLIER_SIZE * unknowns[index].force)
                }
                None => (first + 2 * layout.coordinates + index, unknowns[index].size),
            };
            offsets[(register, column)] = size;
        }
        offsets
    }

    /// The slopes of the registers and of a search's equations, by the known columns and then by its moves.
    fn respond(&mut self, search: &Search, point: &[f64], known: &DMatrix<f64>) -> [DMatrix<f64>; 2] {
        let Description { layout, unknowns, .. } = self.description;
        let offsets = self.offsets(search, known.ncols());
        let mut slopes = known.clone().insert_columns(known.ncols(), search.moves.len(), 0.0) + &offsets;
        for _ in (0..PASSES).take_while(|_| matches!(search.stage, Stage::Assembly | Stage::Balance)) {
            let before = slopes.clone();
            self.place(search.stage, point, &offsets, &mut slopes);
            if slopes == before {
                break;
            }
        }
        let mut equations = DMatrix::zeros(layout.unknowns(), slopes.ncols());
        if search.moves.is_empty() {
            return [slopes, equations];
        }
        let (rows, is_balance) = (self.answer(Function::Rows, point, &slopes), search.stage == Stage::Balance);
        let gaps = if search.stage == Stage::Speeds { layout.gap_speed_rows() } else { layout.gap_rows() };
        layout
            .closure_rows()
            .zip(gaps)
            .for_each(|(row, gap)| equations.set_row(row, &(rows.row(gap) / unknowns[row].size)));
        if is_balance {
            let rates = self.answer(Function::Query(Query::Rates), point, &slopes);
            layout.force_rows().for_each(|row| equations.set_row(row, &(rows.row(row) / unknowns[row].force)));
            for (state, row) in layout.state_rows().enumerate().filter(|it| search.resting[it.0]) {
                equations.set_row(row, &(rates.row(state) / unknowns[row].size));
            }
        }
        [slopes, equations]
    }

    /// One pass over the start values, which may read one another.
    fn place(&mut self, stage: Stage, point: &[f64], offsets: &DMatrix<f64>, slopes: &mut DMatrix<f64>) {
        let (description, layout) = (self.description, &self.description.layout);
        let (starts, places) = (self.answer(Function::Query(Query::Starts), point, slopes), Places(layout));
        let is_placed = |register: &usize| match register.checked_sub(layout.params) {
            _ if stage == Stage::Assembly => true,
            Some(initial) if initial < layout.initials => description.initial_follows_balance[initial],
            _ => !places.of(layout.by_speeds()).contains(register),
        };
        let held: [Range<usize>; 2] = [layout.sample_slots(), layout.discrete_slots()];
        let registers =
            (layout.initial_slots().chain(places.of(0..layout.by_speeds().end)).chain(places.of(layout.by_states())))
                .chain(held.into_iter().flatten())
                .chain(layout.delay_slots().skip(Lag::VALUE).step_by(Lag::COUNT));
        for (start, register) in registers.enumerate().filter(|it| is_placed(&it.1)) {
            slopes.set_row(register, &(starts.row(start) + offsets.row(register)));
        }
        let mut assembled = slopes.view_range_mut(places.of(layout.by_positions()), ..self.assembled.ncols());
        assembled += &self.assembled;
        turn_balls(description, point, slopes.view_range_mut(places.of(layout.by_positions()), ..));
    }

    /// The slopes of the registers after a search, from those before it.
    fn solve(&mut self, search: &Search, known: &DMatrix<f64>) -> DMatrix<f64> {
        let ([slopes, equations], (given, count)) =
            (self.respond(search, &search.point, known), (known.ncols(), search.moves.len()));
        if count == 0 {
            return slopes;
        }
        // As in the search itself, no equation's slope counts as more than one.
        let scales = DVector::from_iterator(
            equations.nrows(),
            equations.row_iter().map(|row| row.columns(given, count).amax().max(1.0).recip()),
        );
        let scaled = |mut rows: DMatrix<f64>| {
            rows.row_iter_mut().zip(&scales).for_each(|(mut row, scale)| row *= *scale);
            rows.map(|slope| if slope.is_finite() { slope } else { 0.0 })
        };
        let equations = scaled(equations);
        let (inverse, null_space) = invert(equations.columns(given, count).into());
        let mut moves = -&inverse * equations.columns(0, given);
        if null_space.ncols() > 0 {
            let anchors = DVector::from_iterator(count, search.moves.iter().map(|it| it.1.unwrap_or(0.0)));
            let multipliers = -inverse.tr_mul(&anchors);
            // How the pull toward the guesses changes along each free direction, where it must stay zero.
            let mut pulls = DMatrix::zeros(null_space.ncols(), given + count);
            for (mut pull, free) in pulls.row_iter_mut().zip(null_space.column_iter()) {
                (0..count).filter(|&at| search.moves[at].1.is_some()).for_each(|at| pull[given + at] = free[at]);
                for side in [-1.0, 1.0].into_iter().filter(|_| multipliers.amax() > 0.0) {
                    let beside =
                        self.shifted(&search.point, &(slopes.columns(given, count) * free * (side * CURVE_STEP)));
                    let [_, there] = self.respond(search, &beside, known);
                    pull += multipliers.tr_mul(&scaled(there)) * (0.5 * side / CURVE_STEP);
                }
            }
            let (inverse, _) = invert(pulls.columns(given, count) * &null_space);
            moves -= &null_space * (inverse * (pulls.columns(0, given) + pulls.columns(given, count) * &moves));
        }
        if search.stage == Stage::Assembly {
            let positions = Places(&self.description.layout).of(self.description.layout.by_positions());
            self.assembled = self.offsets(search, 0).rows_range(positions) * &moves;
        }
        slopes.columns(0, given) + slopes.columns(given, count) * moves
    }

    /// A point after a small change of its registers.
    fn shifted(&self, point: &[f64], change: &DVector<f64>) -> Vec<f64> {
        let (held, columns) = change.as_slice().split_at(self.description.layout.positions().start);
        let mut slots = slot_change(self.description, point, columns);
        slots[..held.len()].copy_from_slice(held);
        point.iter().zip(slots).map(|(slot, change)| slot + change).collect()
    }
}

/// A matrix's pseudo-inverse, and a basis of its null space.
fn invert(matrix: DMatrix<f64>) -> (DMatrix<f64>, DMatrix<f64>) {
    let (rows, columns) = matrix.shape();
    let svd = matrix.resize_vertically(rows.max(columns), 0.0).svd(true, true);
    let (rank, directions) = (svd.rank(NEGLIGIBLE), svd.v_t.as_ref().expect("it was asked for").transpose());
    let inverse = svd.pseudo_inverse(NEGLIGIBLE).expect("both factors were asked for");
    (inverse.columns(0, rows).into(), directions.columns(rank, columns - rank).into())
}
