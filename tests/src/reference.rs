use std::collections::BTreeMap;

use flatmech::{Simulation, Solver};

/// One of the tables in `tests/data`, whose first column is the time.
pub struct Reference {
    columns: Vec<String>,
    rows: Vec<Vec<f64>>,
}

impl Reference {
    /// # Panics
    /// If the table cannot be read.
    #[must_use]
    pub fn load(name: &str) -> Self {
        let mut reader = csv::Reader::from_path(format!("{}/data/{name}.csv", env!("CARGO_MANIFEST_DIR")))
            .expect("the table exists");
        let columns = reader.headers().expect("it has a header").iter().map(str::to_owned).collect();
        Self { columns, rows: reader.deserialize().collect::<Result<_, _>>().expect("it holds numbers") }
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
                    *error = if found.is_nan() { f64::INFINITY } else { error.max((found - expected).abs()) };
                }
            }
        }
        errors
    }
}
