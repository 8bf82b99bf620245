//! What a run with its gradient costs, in plain runs of the same model.

use flatmech::generic::Model;
use flatmech::study::{Source, Study};
use flatmech_tests::{Race, figure};

/// The gradient is that of the sum of every cell, with a row each 10 ms.
fn race(name: &str, model: &Model, log: Option<&Source>) {
    let mut study = Study::new(model.compiled().expect("it compiles"));
    study.every = Some(0.01);
    let table = study.run(log).expect("the run succeeds");
    let ones = vec![1.0; table.columns[0].len()];
    let weights = Vec::from_iter(table.titles.iter().map(|title| (&**title, &ones[..])));
    let gradient = || study.differentiate(log).and_then(|run| run.gradient(&weights)).expect("it has a gradient");
    let count = model.param_list().len() + gradient().inputs.iter().map(|input| input.1.len()).sum::<usize>();
    let [plain, both] = Race::default().job(1, || drop(study.run(log))).job(1, || drop(gradient())).run();
    figure(&format!("{name}, by {count} values, in runs of {:.1} ms", plain / 1e3), both / plain, "times");
}

/// Each input jumps at each row to a value between these two.
fn schedule(model: &Model, rows: usize, level: impl Fn(f64, f64) -> f64) -> Source {
    let times = Vec::from_iter((0..=rows).map(|row| 10.0 * row as f64 / rows as f64));
    let inputs = model.checked().description.inputs.iter().enumerate();
    let columns = inputs
        .map(|(index, input)| (input.name.to_string(), times.iter().map(|time| level(*time, index as f64)).collect()));
    Source::columns([("t".to_owned(), times.clone())].into_iter().chain(columns))
}

fn main() {
    let load = |path: &str| Model::load(format!("{}/../{path}.mech", env!("CARGO_MANIFEST_DIR"))).expect("it is sound");
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    for name in ["four_bar", "excavator", "log_crane", "telehandler", "harvester"] {
        if name.contains(&wanted) {
            race(&format!("{name}'s cycle"), &load(&format!("models/mech/{name}")), None);
        }
    }
    let twin = load("tools/python/examples/twin")
        .with_outputs(&["boom.hinge.position", "boom_valve.a.pressure"])
        .expect("it has them");
    for rows in [20, 1000, 10_000].into_iter().filter(|_| "twin".contains(&wanted)) {
        let log = schedule(&twin, rows, |time, index| 0.5 * (2.0 * time + index).sin());
        race(&format!("tabled excavator under {rows} rows"), &twin, Some(&log));
    }
}
