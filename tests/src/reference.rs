use std::collections::BTreeMap;
use std::path::Path;

use flatmech::study::Table;
use flatmech::{Simulation, Solver};

use crate::Strict;

/// A table of expected outputs, whose first column is the time.
pub struct Reference {
    columns: Vec<String>,
    rows: Vec<Vec<f64>>,
}

impl Reference {
    /// One of the tables in `tests/data`.
    ///
    /// # Panics
    /// If the table cannot be read.
    #[must_use]
    pub fn load(name: &str) -> Self {
        let file = format!("{}/data/{name}.csv", env!("CARGO_MANIFEST_DIR"));
        Self::parse(&std::fs::read_to_string(file).expect("the table exists"))
    }

    /// A table with a title above its header, of which these columns are kept, under new names. The first is the time.
    ///
    /// # Panics
    /// If the table cannot be read, or lacks a column.
    #[must_use]
    pub fn published(file: &Path, columns: &[(&str, &str)]) -> Self {
        let text = std::fs::read_to_string(file).expect("the table exists");
        let whole = Self::parse(text.split_once('\n').expect("it has a title").1);
        let place = |old: &str| whole.columns.iter().position(|name| name == old).expect("it has the column");
        let rows = whole.rows.iter().map(|row| columns.iter().map(|(old, _)| row[place(old)]).collect()).collect();
        Self { columns: columns.iter().map(|(_, new)| (*new).to_owned()).collect(), rows }
    }

    fn parse(text: &str) -> Self {
        let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(text.as_bytes());
        let columns = reader.headers().expect("it has a header").iter().map(str::to_owned).collect();
        let rows: Vec<_> = reader.deserialize().collect::<Result<_, _>>().expect("it holds numbers");
        assert!(rows.len() > 1, "the table has no rows after the start");
        Self { columns, rows }
    }

    /// The largest error of each of a run's outputs that has a column of its name.
    ///
    /// # Panics
    /// If the run misses a row.
    #[must_use]
    pub fn errors_of(&self, run: &Table) -> BTreeMap<String, f64> {
        let places = self.rows.iter().map(|row| run.columns[0].iter().position(|time| (time - row[0]).abs() < 1e-9));
        let places: Vec<usize> = places.collect::<Option<_>>().expect("the run has each row");
        let errors = self.columns.iter().enumerate().filter_map(|(index, name)| {
            let found = run.column(name)?;
            let errors = places.iter().zip(&self.rows).map(|(&place, row)| (found[place] - row[index]).abs());
            Some((name.clone(), errors.fold(0.0, f64::strict_max)))
        });
        errors.collect()
    }

    /// Follows the cycle to the table's end, at this step. Gives the largest error of each output
    /// that has a column of its name, and calls `watch` after every step.
    ///
    /// # Panics
    /// If a step fails, or the steps miss a row.
    pub fn errors<S: Solver>(
        &self,
        sim: &mut Simulation<S>,
        step: f64,
        mut watch: impl FnMut(&Simulation<S>),
    ) -> BTreeMap<String, f64> {
        let mut settings = sim.settings();
        settings.step = step;
        sim.set_settings(settings).expect("the step is valid");
        let mut errors = BTreeMap::new();
        for row in &self.rows {
            while sim.time() < row[0] - step / 2.0 {
                sim.step_cycle().expect("the step succeeds");
                watch(sim);
            }
            assert!((sim.time() - row[0]).abs() < 1e-9, "the steps miss the row at {} s", row[0]);
            for (name, expected) in self.columns.iter().zip(row) {
                if let Ok(found) = sim.output(name) {
                    let error: &mut f64 = errors.entry(name.clone()).or_default();
                    *error = error.strict_max((found - expected).abs());
                }
            }
        }
        errors
    }
}
