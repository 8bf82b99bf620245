//! The state in which a log begins: the model's own, one that a fit has stored, or the one that its first row shows.

mod first_row;

use flatmech_core::Simulation;
use flatmech_core::generic::Model;
use flatmech_core::internal::{Independent, Origin, find, state_names};
use flatmech_layout::{Datum, Description, Role, Text, Variable};
use nalgebra::DMatrix;

pub use first_row::{FirstRow, stays_off};

use crate::Study;
use crate::error::Result;
use crate::log::Log;

/// What the name of a start's value begins with.
pub const PREFIX: &str = "start:";
/// The share of its usual size by which a position moves at once, so that each linkage keeps to its branch.
pub const LONGEST_MOVE: f64 = 0.3;
/// In pascals. A start has no void, and so no pressure below this.
const LEAST_PRESSURE: f64 = 1e4;
/// Enough to find the state of oil for a pressure to round-off.
const BISECTIONS: usize = 60;

/// How a log begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Start {
    /// As the model does.
    Model,
    /// With the pose and the pressures that its first row has measured. If the model starts at rest, the pressures that
    /// are not measured hold it there.
    FirstRow,
    /// A fit finds its positions, speeds and pressures.
    Fitted,
}

/// The value of a start that bears this name.
pub fn variable(description: &Description, name: &str) -> Result<Variable> {
    let layout = &description.layout;
    let units = (description.unknowns[..layout.joints()].iter().map(|joint| joint.unit.to_string()))
        .chain(description.unknowns[..layout.joints()].iter().map(|joint| format!("{}/s", joint.unit)))
        .chain(description.unknowns[layout.state_rows()].iter().map(|state| state.unit.to_string()));
    let all = state_names(description).into_iter().zip(units).map(|(own, unit)| {
        let name = format!("{PREFIX}{}", own.replace(".equivalent_pressure", ".pressure"));
        let [name, unit, doc] = [&*name, &unit, ""].map(Text::copy);
        Variable { name, unit, doc, default: 0.0, guess_size: None, datum: Datum::Unknown, shown_unit: None }
    });
    let mut all: Vec<Variable> = all.collect();
    Ok(all.swap_remove(find("value of the start", &format!("{PREFIX}{name}"), &all)?))
}

pub fn value_of(simulation: &Simulation<Model>, state: &Independent) -> f64 {
    let mut values = vec![0.0; simulation.state_count()];
    simulation.state_values(&mut values);
    values[state.index]
}

fn is_pressure(description: &Description, state: &Independent) -> bool {
    description.unknowns[state.unknown].role == Role::Pressure
}

/// The state that users know as this value. That of oil with air in it lies below its pressure.
fn state_for(simulation: &Simulation<Model>, state: &Independent, shown: f64) -> f64 {
    if !(is_pressure(simulation.description(), state) && simulation.description().holds_air) {
        return shown;
    }
    let mut ends = [-1e10, 1e10];
    for _ in 0..BISECTIONS {
        let middle = 0.5 * (ends[0] + ends[1]);
        ends[usize::from(simulation.shown_value(state, middle) > shown)] = middle;
    }
    ends[0]
}

/// The independent values of a model's state.
pub struct States {
    pub list: Vec<Independent>,
    /// The least that each can physically be.
    pub least: Vec<f64>,
}

impl States {
    pub fn of(start: &Simulation<Model>) -> Result<Self> {
        let list = start.independent_states()?;
        let least = |state| {
            if is_pressure(start.description(), state) {
                state_for(start, state, LEAST_PRESSURE)
            } else {
                f64::NEG_INFINITY
            }
        };
        Ok(Self { least: list.iter().map(least).collect(), list })
    }

    /// The same moves, but for what would take a value below its least.
    pub fn physical(&self, simulation: &Simulation<Model>, moves: &[f64]) -> Vec<f64> {
        let each = self.list.iter().zip(&self.least).zip(moves);
        each.map(|((state, least), amount)| amount.max((least - value_of(simulation, state)).min(0.0))).collect()
    }

    /// How many times the longest move of a position is too long.
    pub fn excess(&self, description: &Description, moves: &[f64]) -> f64 {
        let positions = self.list.iter().zip(moves).filter(|it| it.0.index < description.layout.joints());
        positions.map(|(state, amount)| amount.abs() / (LONGEST_MOVE * state.size)).fold(1.0, f64::max)
    }

    /// A start with these values moved by so much.
    pub fn moved(&self, start: Simulation<Model>, moves: &[f64]) -> Result<Simulation<Model>> {
        let count = self.excess(start.description(), moves).ceil().min(100.0);
        let share: Vec<f64> = moves.iter().map(|amount| amount / count).collect();
        Ok((0..count as usize).try_fold(start, |start, _| start.moved(&self.list, &share))?)
    }

    /// The slopes of a start that has been moved to `simulation`, with a column more for each value.
    pub fn slopes_at(&self, origin: &Origin, simulation: Simulation<Model>) -> Result<Origin> {
        Ok(Origin { simulation, slopes: origin.slopes.clone() }.moved(&self.list, &vec![0.0; self.list.len()])?)
    }

    /// A start with the values that a log has stored, which depend on no parameter.
    fn stored(&self, origin: &Origin, log: &Log) -> Result<Origin> {
        let (mut moves, mut ties) =
            (vec![0.0; self.list.len()], DMatrix::zeros(self.list.len(), origin.slopes.ncols()));
        for (name, value) in log.own.iter().filter_map(|(name, value)| Some((name.strip_prefix(PREFIX)?, *value))) {
            let Some(place) = self.list.iter().position(|state| state.name == name) else {
                let names: Vec<&str> = self.list.iter().map(|state| &*state.name).collect();
                return Err(format!(
                    "`{name}` follows from the other values of the start; set {}",
                    crate::wording::listed(&names)
                )
                .into());
            };
            let state = &self.list[place];
            moves[place] = state_for(&origin.simulation, state, value) - value_of(&origin.simulation, state);
            ties.set_row(place, &-origin.slopes.row(origin.register(state)));
        }
        Ok(tied(self.slopes_at(origin, self.moved(origin.simulation.clone(), &moves)?)?, &ties))
    }
}

/// Lets an origin's last columns follow the others, by a row of `ties` for each.
fn tied(Origin { simulation, slopes }: Origin, ties: &DMatrix<f64>) -> Origin {
    Origin { simulation, slopes: slopes.columns(0, ties.ncols()) + slopes.columns(ties.ncols(), ties.nrows()) * ties }
}

pub fn has_stored_start(log: &Log) -> bool {
    log.own.iter().any(|(name, _)| name.starts_with(PREFIX))
}

/// What a start is differentiated by.
#[derive(Clone, Default, PartialEq)]
pub struct Columns {
    pub params: Vec<usize>,
    /// The places of some of the log's signals, for their offsets.
    pub offsets: Vec<usize>,
}

impl Study {
    /// The study must have the log's own parameters.
    pub(crate) fn start_for(&self, log: Option<&Log>) -> Result<Simulation<Model>> {
        Ok(self.origin_for(log, &[])?.simulation)
    }

    /// The same, with its slopes by some parameters.
    pub(crate) fn origin_for(&self, log: Option<&Log>, params: &[usize]) -> Result<Origin> {
        let columns = Columns { params: params.to_vec(), offsets: Vec::new() };
        let origin = self.origin(&columns)?;
        match log.filter(|log| log.start == Some(Start::FirstRow) || has_stored_start(log)) {
            Some(log) => self.placed(&States::of(&origin.simulation)?, origin, (log, log.start), &columns),
            None => Ok(origin),
        }
    }

    /// The model's own start.
    pub(crate) fn origin(&self, Columns { params, offsets }: &Columns) -> Result<Origin> {
        let Origin { simulation, slopes } = match params.is_empty() {
            true => Origin::fixed(self.start()?),
            false => Origin::new(self.model(), self.param_values(), self.settings, params)?,
        };
        Ok(Origin { simulation, slopes: slopes.insert_columns(params.len(), offsets.len(), 0.0) })
    }

    /// Moves that to where a log begins.
    pub(crate) fn placed(
        &self,
        states: &States,
        origin: Origin,
        (log, start): (&Log, Option<Start>),
        columns: &Columns,
    ) -> Result<Origin> {
        let origin = if start == Some(Start::FirstRow) {
            FirstRow::of(self, log).place(states, &origin, columns)?
        } else {
            origin
        };
        if has_stored_start(log) { states.stored(&origin, log) } else { Ok(origin) }
    }

    /// What to say if a run begins far from its log, without having been told how to begin. A stored start may be that
    /// of another log of the same name.
    pub(crate) fn far_start(&self, start: &Simulation<Model>, log: &Log) -> Option<String> {
        let far = FirstRow::of(self, log).far_reading(start).filter(|_| log.start.is_none())?;
        let remedy = (self.advice)(crate::wording::Remedy::StartFromLog);
        Some(format!(
            "the model starts far from `{}`: {far}; if the machine stood elsewhere, {remedy}",
            log.path.display()
        ))
    }
}
