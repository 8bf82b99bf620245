//! Decides what a study solves for, and from which equations.

use flatmech_dsl::graph::{Graph, Id};
use flatmech_dsl::statics::{Column, Study as Statement, Varied};
use flatmech_dsl::{Leaf, Term};
use flatmech_layout::{Query, Role};
use nalgebra::{DMatrix, DVector};

use super::machine::{Machine, Variable};
use super::tape::{Differentiator, Tape, variables_under};
use crate::error::Result;

/// A slope that is this small beside the others of its kind is round-off.
const ROUND_OFF: f64 = 1e-8;

/// How a study sets one of its `over`s.
#[derive(Clone, Copy)]
pub enum Handle {
    Variable(usize),
    /// By what one of the equations must come to.
    Row(usize),
}

/// The parameter of `largest`.
#[derive(Clone, Copy)]
pub struct Load {
    pub variable: usize,
    /// As much of it as the machine's own weight makes up.
    pub usual: f64,
}

pub struct Plan {
    /// The unknowns, and then the parameters that the study sets.
    pub variables: Vec<Variable>,
    pub first_values: Vec<f64>,
    /// The usual size of each unknown.
    pub sizes: Vec<f64>,
    /// How many of the unknowns make up the pose. They come first.
    pub geometric: usize,
    /// The equations, each over its usual size: the forces, the gaps, and then those of the study.
    pub rows: Tape,
    pub row_names: Vec<String>,
    pub row_sizes: Vec<f64>,
    pub first_gap: usize,
    pub first_aim: usize,
    pub handles: Vec<Handle>,
    pub load: Option<Load>,
    /// How far each limit is exceeded, and its share.
    pub excesses: Tape,
    pub shares: Vec<f64>,
    /// How far each stop is passed, and then 0 unless a `require` fails.
    pub bounds: Tape,
    /// The unknowns of `solve`, and then the outputs.
    pub columns: Vec<Column>,
    pub results: Tape,
    /// The whole point, for drawing.
    pub point: Tape,
}

/// The slopes of the forces, the gaps and the study's own values at the start, by all that could be unknown.
struct Survey {
    variables: Vec<Variable>,
    /// Each row and each column is in its usual size.
    slopes: DMatrix<f64>,
    coordinates: usize,
    constraints: usize,
}

fn axes(statement: &Statement) -> impl Iterator<Item = &Varied> {
    statement.grid.iter().map(|over| &over.0).chain(&statement.solved).filter(|varied| varied.param.is_none())
}

/// The study's own equations: the position of each axis in the grid, and those of `solve`.
fn aims(statement: &Statement) -> Vec<Id> {
    let positions = statement.grid.iter().filter(|over| over.0.param.is_none()).map(|over| over.0.column.value);
    positions.chain(statement.aims.iter().copied()).collect()
}

impl Machine {
    /// That of a force or a pressure does not matter here, as its own slopes give it one later.
    fn usual_size(&self, variable: Variable) -> f64 {
        match variable {
            Variable::Move(index) => self.model.description.unknowns[index].size,
            Variable::Param(index) if &*self.model.description.params[index].unit == "rad" => 1.0,
            _ => self.first_value(variable).abs().max(1.0),
        }
    }

    fn row_sizes(&self) -> impl Iterator<Item = f64> {
        let (unknowns, layout) = (&self.model.description.unknowns, &self.model.description.layout);
        let forces = unknowns[layout.force_rows()].iter().map(|it| it.force);
        forces.chain(unknowns[layout.closure_rows()].iter().map(|it| it.size))
    }
}

impl Survey {
    fn of(statement: &Statement, machine: &Machine) -> Self {
        let (model, layout) = (&machine.model, &machine.model.description.layout);
        let pushing = model.leaves_of_forces();
        let lines = model.statics.oil.iter().filter(|oil| pushing.contains(&Leaf::State(oil.state)));
        let guessed = (0..layout.params).filter(|&index| model.description.params[index].guess_size.is_some());
        let mut variables = Vec::from_iter((0..layout.coordinates).map(Variable::Move));
        variables.extend((0..layout.constraints).map(Variable::Multiplier));
        let params = statement.varied().filter_map(|it| it.param).chain(guessed).map(Variable::Param);
        for variable in lines.map(|oil| Variable::Pressure(oil.line)).chain(params) {
            variables.extend((!variables.contains(&variable)).then_some(variable));
        }
        let (graph, own) =
            (Graph::default(), [aims(statement), axes(statement).map(|it| it.column.value).collect()].concat());
        let traced = machine.trace(&graph, &variables, own.clone());
        let rows = [&traced.forces[..], &traced.gaps, &Vec::from_iter(own.iter().map(|&id| traced.value(id)))].concat();
        let [values, sizes] = [Machine::first_value, Machine::usual_size]
            .map(|of| Vec::from_iter(variables.iter().map(|&it| of(machine, it))));
        let mut slopes =
            Differentiator::new(&Tape::new(&graph, &rows, |number| number), sizes.len()).slopes(&values, &sizes);
        slopes.row_iter_mut().zip(machine.row_sizes()).for_each(|(mut row, size)| row /= size);
        Self { variables, slopes, coordinates: layout.coordinates, constraints: layout.constraints }
    }

    /// What one variable does to the forces.
    fn push_of(&self, variable: Variable) -> DVector<f64> {
        let column = self.variables.iter().position(|it| *it == variable);
        DVector::from_fn(self.coordinates, |row, _| column.map_or(0.0, |column| self.slopes[(row, column)]))
    }

    /// In each column, how all coordinates move when that one is moved, and those that are `loose` close the loops.
    fn motions(&self, loose: &[bool]) -> DMatrix<f64> {
        let gaps = self.slopes.view((self.coordinates, 0), (self.constraints, self.coordinates));
        let by_loose =
            DMatrix::from_fn(self.constraints, self.coordinates, |i, j| if loose[j] { gaps[(i, j)] } else { 0.0 });
        let identity = DMatrix::identity(self.coordinates, self.coordinates);
        match (!by_loose.is_empty()).then(|| by_loose.pseudo_inverse(ROUND_OFF)) {
            Some(Ok(inverse)) => identity - inverse * gaps,
            _ => identity,
        }
    }
}

/// Among some coordinates, the one whose motion does the most work against a push, if any does work.
fn hardest_working(motions: &DMatrix<f64>, push: &DVector<f64>, among: impl Fn(usize) -> bool) -> Option<usize> {
    let work = motions.tr_mul(push);
    let working = (0..work.len()).filter(|&index| among(index) && work[index].abs() > ROUND_OFF * push.norm());
    working.max_by(|&a, &b| work[a].abs().total_cmp(&work[b].abs()))
}

/// For each coordinate, whether it is unknown, and whether its forces must balance.
struct Roles {
    moves: Vec<bool>,
    balances: Vec<bool>,
}

impl Roles {
    fn of(statement: &Statement, machine: &Machine, survey: &Survey, holders: &[Variable]) -> Result<Self> {
        let (count, unknowns) = (survey.coordinates, &machine.model.description.unknowns);
        let standing = machine.model.standing_coordinates();
        let is_spinning = |index: usize| machine.is_running[index] && !unknowns[index].free_speed;
        let is_fixed = |index: usize| standing.contains(&index) || is_spinning(index);
        let mut loose =
            Vec::from_iter((0..count).map(|it| unknowns[it].free && !unknowns[it].elastic && !is_fixed(it)));
        let mut motions = survey.motions(&loose);
        // Oil holds a joint where it is, even if no `start` has put it there.
        for push in holders.iter().filter(|it| matches!(it, Variable::Pressure(_))).map(|&it| survey.push_of(it)) {
            while let Some(held) = hardest_working(&motions, &push, |index| loose[index]) {
                loose[held] = false;
                motions = survey.motions(&loose);
            }
        }
        let mut moves = Vec::from_iter((0..count).map(|index| loose[index] || unknowns[index].elastic));
        let pushes = Vec::from_iter(holders.iter().map(|&holder| survey.push_of(holder)));
        let is_turned = |index| pushes.iter().any(|push| hardest_working(&motions, push, |it| it == index).is_some());
        let balances = Vec::from_iter((0..count).map(|index| moves[index] || !is_fixed(index) && is_turned(index)));

        let first = count + survey.constraints + aims(statement).len();
        for (row, axis) in (first..).zip(axes(statement)) {
            let slope = DVector::from_fn(count, |index, _| survey.slopes[(row, index)]);
            let name = &axis.column.variable.name;
            let complaint =
                || format!("`{name}` cannot be moved: it needs a joint of its own that has a `start` or a cylinder");
            let joint = hardest_working(&motions, &slope, |index| !moves[index]).ok_or_else(complaint)?;
            moves[joint] = true;
        }
        Ok(Self { moves, balances })
    }
}

/// The study's outputs, or else those of the model's that statics can tell.
fn columns(statement: &Statement, machine: &Machine, unknowns: &[Variable]) -> Result<Vec<Column>> {
    let (model, description) = (&machine.model, &machine.model.description);
    let is_solved =
        |state| model.statics.oil.iter().any(|it| it.state == state && unknowns.contains(&Variable::Pressure(it.line)));
    let state = |index: usize| &description.unknowns[description.layout.state_rows()][index];
    let limits = statement.limits.iter().map(|limit| (limit.name.as_str(), limit.excess));
    for (name, id) in limits.chain(statement.outputs.iter().map(|output| (&*output.variable.name, output.value))) {
        let leaves = model.leaves_under([id]);
        // A machine's support is right without the ground, as its first joint then bears all.
        if leaves.iter().any(|leaf| matches!(leaf, Leaf::Reaction(..))) {
            continue;
        }
        for leaf in leaves {
            let cause = match leaf {
                Leaf::State(index) if state(index).role == Role::Pressure && !is_solved(index) => {
                    format!(
                        "the pressure in `{}`, which holds no load; read that in a cylinder or a motor",
                        state(index).name
                    )
                }
                Leaf::Ground(_) => "a contact with the ground, which a study leaves out; use a `footing`".to_owned(),
                _ => continue,
            };
            return Err(format!("`{name}` reads {cause}").into());
        }
    }
    let mut columns = Vec::from_iter(statement.solved.iter().map(|it| &it.column).chain(&statement.outputs).cloned());
    let taken = Vec::from_iter(statement.varied().map(|it| &*it.column.variable.name).chain(["limit"]));
    let outputs = description.outputs.iter().zip(&model.program(Query::Outputs).roots);
    for (variable, &value) in outputs.filter(|_| statement.outputs.is_empty()) {
        let is_known = |leaf: Leaf| match leaf {
            Leaf::State(index) => is_solved(index),
            other => !matches!(other, Leaf::Ground(_) | Leaf::Sample(_) | Leaf::Delay(_) | Leaf::Rate(_)),
        };
        if !taken.contains(&&*variable.name) && model.leaves_under([value]).into_iter().all(is_known) {
            columns.push(Column { variable: variable.clone(), value });
        }
    }
    Ok(columns)
}

/// Adds to `needed` the unknowns that share an equation with one of them, and tells which equations those are.
fn spread(needed: &mut [bool], reads: &[Vec<usize>]) -> Vec<bool> {
    let mut is_kept = vec![false; reads.len()];
    while let Some(row) = (0..reads.len()).find(|&row| !is_kept[row] && reads[row].iter().any(|&it| needed[it])) {
        is_kept[row] = true;
        reads[row].iter().for_each(|&variable| needed[variable] = true);
    }
    is_kept
}

impl Plan {
    pub fn of(statement: &Statement, machine: &Machine) -> Result<Self> {
        let (survey, description) = (Survey::of(statement, machine), &machine.model.description);
        let param = |varied: &Varied| varied.param.map(Variable::Param);
        let set = Vec::from_iter(statement.grid.iter().map(|over| &over.0).chain(&statement.largest).filter_map(param));
        let solved = Vec::from_iter(statement.solved.iter().filter_map(param));
        let mut holders = survey.variables[survey.coordinates..].to_vec();
        holders.retain(|variable| !set.contains(variable) && !solved.contains(variable));
        let Roles { moves, balances } = Roles::of(statement, machine, &survey, &holders)?;
        let strength = |variable| {
            let push = survey.push_of(variable);
            push.iter().zip(&balances).filter(|it| *it.1).map(|it| it.0 * it.0).sum::<f64>().sqrt()
        };
        holders.retain(|&holder| strength(holder) > 0.0);
        let pose = Vec::from_iter((0..moves.len()).filter(|&index| moves[index]).map(Variable::Move).chain(solved));
        let (all, columns) = ([&pose[..], &holders, &set].concat(), columns(statement, machine, &holders)?);

        let (graph, aims) = (Graph::default(), aims(statement));
        let excesses = Vec::from_iter(statement.limits.iter().map(|limit| limit.excess));
        let overruns = Vec::from_iter(machine.model.statics.stops.iter().map(|stop| stop.overrun));
        let results = Vec::from_iter(columns.iter().map(|column| column.value));
        let traced = machine.trace(&graph, &all, [&aims[..], &excesses, &overruns, &results].concat());
        let [aims, excesses, mut bounds, results] =
            [aims, excesses, overruns, results].map(|ids| Vec::from_iter(ids.into_iter().map(|id| traced.value(id))));
        // What the study cannot move may well rest on a stop.
        bounds.retain(|overrun| overrun.literal().is_none());
        bounds.push(traced.broken + Term::Literal(1.0));

        // A part of the machine that nothing here changes or reads stays as it started.
        let (rows, first_aim) =
            ([&traced.forces[..], &traced.gaps, &aims].concat(), survey.coordinates + survey.constraints);
        let is_equation = |row: usize| balances.get(row).is_none_or(|it| *it);
        let reads =
            Vec::from_iter((0..rows.len()).map(|row| variables_under(&graph, is_equation(row).then_some(rows[row]))));
        let read = variables_under(&graph, [&aims[..], &excesses, &results].concat());
        let mut needed = Vec::from_iter((0..all.len()).map(|index| read.contains(&index) || set.contains(&all[index])));
        let is_kept = spread(&mut needed, &reads);
        let kept = Vec::from_iter((0..rows.len()).filter(|&row| is_kept[row] || row >= first_aim));
        let is_unknown = |index: usize| needed[index] && !set.contains(&all[index]);
        let mut order = Vec::from_iter(0..all.len());
        order.sort_by_key(|&index| !is_unknown(index));
        let variables = Vec::from_iter(order.iter().map(|&index| all[index]));
        let place = |variable| variables.iter().position(|it| *it == variable).unwrap_or_default();
        let tape = |terms: &[Term<'_>]| Tape::new(&graph, terms, |number| place(all[number]));
        let unknowns = &variables[..(0..all.len()).filter(|&index| is_unknown(index)).count()];

        let is_in_pose = |column: &usize| pose.contains(&survey.variables[*column]);
        let aim_size = |row: usize| {
            let steepest = (0..survey.variables.len()).filter(is_in_pose).map(|it| survey.slopes[(row, it)].abs());
            Some(steepest.fold(0.0, f64::max)).filter(|size| *size > ROUND_OFF).unwrap_or(1.0)
        };
        let row_sizes = Vec::from_iter(machine.row_sizes().chain((first_aim..rows.len()).map(aim_size)));
        let name =
            |row: usize| if row < first_aim { description.unknowns[row].name.to_string() } else { "solve".to_owned() };
        let size = |&it: &Variable| machine.usual_size(it) / if pose.contains(&it) { 1.0 } else { strength(it) };
        let load = statement.largest.as_ref().and_then(param).map(|load| {
            let weight = Some(survey.push_of(load).norm()).filter(|weight| *weight > 0.0).unwrap_or(1.0);
            Load { variable: place(load), usual: machine.usual_size(load) / weight }
        });
        let (first_gap, first_aim) =
            (kept.partition_point(|&row| row < survey.coordinates), kept.partition_point(|&row| row < first_aim));
        let mut positions = (first_aim..).map(Handle::Row);
        let handles = statement
            .grid
            .iter()
            .filter_map(|over| param(&over.0).map(place).map(Handle::Variable).or_else(|| positions.next()));
        Ok(Self {
            first_values: variables.iter().map(|&variable| machine.first_value(variable)).collect(),
            sizes: unknowns.iter().map(size).collect(),
            geometric: unknowns.iter().filter(|unknown| pose.contains(unknown)).count(),
            rows: tape(&Vec::from_iter(kept.iter().map(|&row| rows[row] / Term::Literal(row_sizes[row])))),
            row_names: kept.iter().copied().map(name).collect(),
            row_sizes: kept.iter().map(|&row| row_sizes[row]).collect(),
            first_gap,
            first_aim,
            handles: handles.collect(),
            load,
            excesses: tape(&excesses),
            shares: statement.limits.iter().map(|limit| machine.constant(limit.share)).collect(),
            bounds: tape(&bounds),
            columns,
            results: tape(&results),
            point: tape(&traced.point),
            variables,
        })
    }
}
