//! Statics: a model's `study` statements.
//!
//! The `machine` is the model as it stands at its start, lifted off the ground and cut off from its valves. The `plan`
//! decides what is unknown in it, and traces its equations onto a `tape`. The `balance` carries one solution of those
//! over into another, which is how the `grid` is walked, and how the `capacity` is found at each of its points.

mod balance;
mod capacity;
mod grid;
mod machine;
mod plan;
mod sheet;
mod tape;

use flatmech_dsl::statics::Study as Statement;
use flatmech_dsl::suggest;

use crate::Study;
use crate::error::Result;
use balance::Balance;
use grid::Grid;
use machine::Machine;
use plan::Plan;
pub use sheet::{Extreme, Sheet};

impl Study {
    /// The names of the model's `study` statements.
    pub fn sheet_names(&self) -> impl Iterator<Item = &str> {
        self.model().checked().statics.studies.iter().map(|study| study.name.as_str())
    }

    /// Works out one of the model's `study` statements.
    ///
    /// # Errors
    /// If there is no such study, the model does not start, or the study asks for what statics cannot tell. A point that
    /// is out of reach is no error.
    pub fn sheet(&self, name: &str) -> Result<Sheet> {
        let Some(index) = self.sheet_names().position(|known| known == name) else {
            return Err(match self.sheet_names().next() {
                Some(_) => format!("the model has no study `{name}`{}", suggest(name, self.sheet_names())).into(),
                None => "the model has no `study`".into(),
            });
        };
        if self.description().layout.welded > 0 {
            let jointed = self.model().with("solver { coordinates: joint };").map_err(|error| error.to_string())?;
            let mut study = Self::new(jointed);
            study.param_values_mut().copy_from_slice(self.param_values());
            study.progress = self.progress.clone();
            return study.sheet(name);
        }
        let worked = self.work_out(&self.model().checked().statics.studies[index]);
        worked.map_err(|error| {
            let message = format!("in the study `{name}`: {error}");
            error.reworded(message)
        })
    }

    fn work_out(&self, statement: &Statement) -> Result<Sheet> {
        let machine = Machine::new(self.model().checked(), statement, self.start()?.point());
        let (grid, plan) = (Grid::of(statement, &machine)?, Plan::of(statement, &machine)?);
        let mut balance = Balance::new(&plan);
        let home = balance.settle().map_err(|row| {
            let remedy =
                if self.description().at_rest { "" } else { "; if it must settle first, add `start at_rest;`" };
            format!("at the model's start, no cylinder or motor holds `{}` in balance{remedy}", plan.row_names[row])
        })?;
        let mut sheet = Sheet::new(self.model(), statement, &machine, &plan, &grid);
        let poses = grid.walk(&mut balance, &home, &self.progress)?;
        for (row, pose) in poses.into_iter().enumerate() {
            self.progress.check()?;
            self.progress.reach(0.5 + 0.5 * row as f64 / grid.count() as f64);
            let rated = match (pose, plan.load) {
                (Some(pose), Some(load)) => capacity::rate(&mut balance, pose, load),
                (pose, _) => pose.map(capacity::Rated::unloaded),
            };
            sheet.add(statement, &grid.values(row), rated, &mut balance);
        }
        Ok(sheet.finished())
    }
}
