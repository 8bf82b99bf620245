//! What happens inside a step, against closed forms.

mod delays;
mod switches;
mod whens;

use flatmech::generic::Model;
use flatmech::study::{Study, Table};

/// The rows of a model's cycle at a step, which must give no warning.
#[track_caller]
fn run(text: &str, step: f64) -> Table {
    let mut study = Study::new(Model::parse(text).unwrap());
    study.settings.step = step;
    let table = study.run(None).unwrap();
    assert_eq!(table.warnings, [""; 0]);
    table
}

#[track_caller]
fn last(table: &Table, title: &str) -> f64 {
    *table.column(title).unwrap().last().unwrap()
}
