//! A sweep's report: a row for each case, and a few cases that are run again for their curves.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;

use flatmech_dsl::shown_unit;
use flatmech_layout::Variable;
use flatmech_study::internal::{Caution, Run};
use serde_json::{Value, json};

use crate::{Recording, page};

/// A larger sweep is shown by a sample.
const MOST_CASES: usize = 4000;
/// They take 2 MB as text.
const MOST_NUMBERS: usize = 100_000;

struct Row {
    case: u64,
    /// The varied parameters, and then the statistics.
    values: Vec<Option<f64>>,
    error: Option<String>,
}

/// A column's least or greatest value, with the first row that has it.
#[derive(Clone)]
struct Extreme(f64, Rc<Row>);

/// A case that has been run again, with all its steps.
pub struct Rerun<'s> {
    pub case: u64,
    pub run: Run<'s>,
    pub recording: Recording,
}

/// The varied parameters and the statistics of a sweep's cases.
pub struct Cases {
    /// Each parameter's index.
    varied: Vec<usize>,
    statistics: Vec<Variable>,
    most_rows: usize,
    /// The rows whose numbers hash lowest. Evenly spaced ones would keep in step with a parameter of the grid.
    sample: BTreeMap<(u64, u64), Rc<Row>>,
    /// Each column's, among all the cases.
    extremes: Vec<Option<[Extreme; 2]>>,
    /// The first and the last case that did not fail.
    sound_ends: Option<[u64; 2]>,
    first_failure: Option<Rc<Row>>,
    count: u64,
    failures: u64,
}

impl Cases {
    pub fn new(varied: Vec<usize>, statistics: Vec<Variable>) -> Self {
        let columns = varied.len() + statistics.len();
        Self {
            varied,
            statistics,
            most_rows: MOST_CASES.min(MOST_NUMBERS / columns).max(1),
            sample: BTreeMap::new(),
            extremes: vec![None; columns],
            sound_ends: None,
            first_failure: None,
            count: 0,
            failures: 0,
        }
    }

    pub fn add(&mut self, case: u64, params: &[f64], statistics: &[Option<f64>], error: Option<&str>) {
        let values = self.varied.iter().map(|&param| Some(params[param])).chain(statistics.iter().copied());
        let row = Rc::new(Row { case, values: values.collect(), error: error.map(str::to_owned) });
        for (extremes, value) in self.extremes.iter_mut().zip(&row.values) {
            let Some(value) = value.filter(|value| value.is_finite()) else { continue };
            let own = || Extreme(value, row.clone());
            match extremes.get_or_insert_with(|| [own(), own()]) {
                [least, _] if value < least.0 => *least = own(),
                [_, greatest] if value > greatest.0 => *greatest = own(),
                _ => {}
            }
        }
        self.count += 1;
        if error.is_some() {
            self.failures += 1;
            self.first_failure.get_or_insert_with(|| row.clone());
        } else {
            self.sound_ends = Some([self.sound_ends.map_or(case, |ends| ends[0]), case]);
        }
        self.sample.insert((BuildHasherDefault::<DefaultHasher>::new().hash_one(case), case), row);
        if self.sample.len() > self.most_rows {
            self.sample.pop_last();
        }
    }

    /// At most so many cases that did not fail, in their order. The `wanted` take up to half of the places, and the
    /// rest are evenly spread from the first case to the last.
    pub fn choose(&self, most: usize, wanted: impl Iterator<Item = u64>) -> Vec<u64> {
        let sampled = self.sample.values().filter(|row| row.error.is_none()).map(|row| row.case);
        let mut sound = BTreeSet::from_iter(sampled.chain(self.sound_ends.into_iter().flatten()));
        let mut chosen = BTreeSet::new();
        for case in wanted {
            if chosen.len() < most / 2 {
                chosen.insert(case);
                sound.remove(&case);
            }
        }
        let (sound, places) = (Vec::from_iter(sound), most - chosen.len());
        let count = places.min(sound.len());
        chosen.extend((0..count).map(|k| sound[k * (sound.len() - 1) / (count - 1).max(1)]));
        chosen.into_iter().collect()
    }

    /// The page. The `first` case is shown whole, and the plots of the others over it.
    pub fn html(&self, first: &mut Rerun<'_>, others: &[Rerun<'_>], warnings: &[Caution]) -> String {
        let labelled = |case: u64, mut run: Value| {
            run["label"] = format!("Case {case}").into();
            run
        };
        let shown = Vec::from_iter([first.case].into_iter().chain(others.iter().map(|other| other.case)));
        let mut run = labelled(first.case, first.recording.whole(&first.run, self.failure(), warnings, &shown));
        run["facts"] = format!("Case {}: {}", first.case, run["facts"].as_str().unwrap_or_default()).into();
        run["others"] = others.iter().map(|it| labelled(it.case, it.recording.plotted(&it.run))).collect();
        run["sweep"] = self.to_value(first.run.model().checked());
        page::html(first.run.model(), run)
    }

    fn failure(&self) -> Option<String> {
        let Row { case, error, .. } = self.first_failure.as_deref()?;
        Some(format!(
            "{} of {} cases failed. The first was case {case}, which {}",
            self.failures,
            self.count,
            error.as_ref()?
        ))
    }

    /// In their order. The extremes come before the sample, but leave it half of the room.
    fn shown_rows(&self) -> Vec<&Row> {
        let extremes = self.extremes.iter().flatten().flatten().map(|extreme| &extreme.1).take(self.most_rows / 2);
        let mut rows = BTreeMap::new();
        for row in extremes.chain(self.sample.values()) {
            if rows.len() < self.most_rows {
                rows.insert(row.case, &**row);
            }
        }
        rows.into_values().collect()
    }

    /// `page/sweep.js` has the types.
    fn to_value(&self, model: &flatmech_dsl::Model) -> Value {
        let (params, rows) = (&model.description.params, self.shown_rows());
        let variables = self.varied.iter().map(|&param| &params[param]).chain(&self.statistics);
        let columns = variables.zip(&self.extremes).enumerate().map(|(column, (variable, extremes))| {
            let size = extremes.iter().flatten().map(|extreme| extreme.0.abs()).fold(0.0, f64::max);
            let (name, unit) = match self.varied.get(column) {
                Some(&param) => page::param_unit(model, param, size),
                None => shown_unit(variable, size),
            };
            let described = |Extreme(value, row): &Extreme| json!([unit.express(*value), row.case]);
            json!({
                "name": &*variable.name,
                "unit": name,
                "values": Value::from_iter(rows.iter().map(|row| row.values[column].map(|it| unit.express(it)))),
                "extremes": extremes.as_ref().map(|both| both.each_ref().map(described)),
            })
        });
        json!({
            "count": self.count,
            "varied": self.varied.len(),
            "cases": Value::from_iter(rows.iter().map(|row| row.case)),
            "errors": Value::from_iter(rows.iter().map(|row| row.error.clone())),
            "columns": Value::from_iter(columns),
        })
    }
}
