//! What a sweep's report holds beside its runs: a row for each case.

use flatmech_dsl::shown_unit;
use flatmech_layout::Variable;
use serde_json::{Value, json};

use crate::page;
use crate::thinning::Picks;

/// A larger sweep is shown by evenly spaced cases.
const MOST_CASES: usize = 4000;
/// They take 2 MB as text.
const MOST_NUMBERS: usize = 100_000;

/// The varied parameters and the statistics of a sweep's cases.
pub struct Cases {
    /// Each parameter's index.
    varied: Vec<usize>,
    statistics: Vec<Variable>,
    rows: Picks<(u64, Vec<Option<f64>>, Option<String>)>,
    count: u64,
}

impl Cases {
    pub fn new(varied: Vec<usize>, statistics: Vec<Variable>) -> Self {
        let rows = Picks::new(MOST_CASES.min(MOST_NUMBERS / (varied.len() + statistics.len())));
        Self { varied, statistics, rows, count: 0 }
    }

    pub fn add(&mut self, case: u64, params: &[f64], statistics: &[Option<f64>], error: Option<&str>) {
        let values = self.varied.iter().map(|&param| Some(params[param])).chain(statistics.iter().copied());
        self.rows.offer(|| (case, values.collect(), error.map(str::to_owned)));
        self.count += 1;
    }

    /// At most so many of the cases that did not fail, evenly spread from the first to the last.
    pub fn spread(&self, most: usize) -> Vec<u64> {
        let sound = Vec::from_iter(self.rows.kept.iter().filter(|row| row.2.is_none()).map(|row| row.0));
        let count = most.min(sound.len());
        (0..count).map(|k| sound[k * (sound.len() - 1) / (count - 1).max(1)]).collect()
    }

    /// `page/sweep.js` has the types.
    pub(crate) fn to_value(&self, model: &flatmech_dsl::Model) -> Value {
        let params = &model.description.params;
        let variables = self.varied.iter().map(|&param| &params[param]).chain(&self.statistics);
        let columns = variables.enumerate().map(|(column, variable)| {
            let values = self.rows.kept.iter().map(|row| row.1[column]);
            let size = values.clone().flatten().map(f64::abs).fold(0.0, f64::max);
            let (name, unit) = match self.varied.get(column) {
                Some(&param) => page::param_unit(model, param, size),
                None => shown_unit(variable, size),
            };
            json!({ "name": &*variable.name, "unit": name, "values": Value::from_iter(values.map(|it| it.map(|it| unit.express(it)))) })
        });
        json!({
            "count": self.count,
            "varied": self.varied.len(),
            "cases": Value::from_iter(self.rows.kept.iter().map(|row| row.0)),
            "errors": Value::from_iter(self.rows.kept.iter().map(|row| row.2.clone())),
            "columns": Value::from_iter(columns),
        })
    }
}
