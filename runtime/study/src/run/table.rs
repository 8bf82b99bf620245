use flatmech_core::Statistics;

use super::Run;
use crate::error::Result;
use crate::wording::Caution;

/// The rows of a run, as columns of numbers in SI.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// `t`, and each output's name. An estimate also has each `NAME_band`, its parameters, and each `NAME_innovation`.
    pub titles: Vec<String>,
    /// One for each title. A cell with no value is NaN.
    pub columns: Vec<Vec<f64>>,
    /// Each event's time and name, in their order, up to 100,000 of them.
    pub events: Vec<(f64, String)>,
    /// The reasons to doubt the run.
    pub warnings: Vec<String>,
    /// The same, with their times.
    #[doc(hidden)]
    pub cautions: Vec<Caution>,
    /// How the log was read, and how well the run agrees with it.
    pub notes: String,
    /// What the solver has done.
    pub statistics: Statistics,
}

impl Table {
    /// The column with this title.
    #[must_use]
    pub fn column(&self, title: &str) -> Option<&[f64]> {
        self.titles.iter().position(|own| own == title).map(|index| &*self.columns[index])
    }

    /// Follows a run to its end or its failure, and shows it to `each` at every step.
    #[doc(hidden)]
    pub fn of(run: &mut Run<'_>, mut each: impl FnMut(&mut Run<'_>)) -> (Self, Result<()>) {
        let titles = run.titles();
        let mut columns = vec![Vec::new(); titles.len()];
        let mut follow = || {
            while run.advance()? {
                each(run);
                if run.is_row() {
                    columns.iter_mut().zip(run.row()).for_each(|(column, cell)| column.push(cell.unwrap_or(f64::NAN)));
                }
            }
            Ok(())
        };
        let outcome = follow();
        let cautions = Vec::from_iter(run.start_warnings.iter().cloned().map(Caution::from).chain(run.warnings()));
        (
            Self {
                titles,
                columns,
                events: run.event_list(),
                warnings: cautions.iter().map(|caution| caution.text.clone()).collect(),
                cautions,
                notes: run.notes(),
                statistics: run.simulation().statistics(),
            },
            outcome,
        )
    }
}
