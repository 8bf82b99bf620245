//! Fits an excavator with tabled valves to 14 logs of a machine that it does not quite match, and predicts 14 others.
//!
//! A number as its argument is the seed of the logs and of the first values.

use std::time::Instant;

use fastrand::Rng;
use flatmech::generic::Model;
use flatmech::study::{Fit, Source, Study};
use flatmech_tests::figure;

const JOINTS: [&str; 3] = ["boom", "arm", "bucket"];
/// The angles within which the operator works, and the lever's sign that raises each.
const RANGES: [(f64, f64, f64); 3] = [(0.0, 0.7, 1.0), (-1.9, -0.9, -1.0), (-1.2, -0.2, -1.0)];
const LOGS: usize = 14;
const PERIOD: f64 = 0.01;
const FLOW_FORCE: f64 = 0.15;
const FITTED: [&str; 7] =
    ["*_fill_?", "*_drain_?", "*_lag", "*_mass", "wall_modulus", "pump_pressure", "*_angle.offset"];

fn normal(random: &mut Rng) -> f64 {
    (0..12).map(|_| random.f64()).sum::<f64>() - 6.0
}

/// From a pose of its own, each lever goes to random places, and back if its joint leaves its range.
fn record(model: &Model, seconds: f64, random: &mut Rng) -> Source {
    let names = JOINTS.map(|joint| format!("{joint}_start"));
    let starts = names.iter().zip(RANGES).map(|(name, (low, high, _))| (&**name, low + (high - low) * random.f64()));
    let mut machine = model.start(&Vec::from_iter(starts.chain([("flow_force", FLOW_FORCE)]))).expect("it starts");
    let sensors = Vec::from_iter(machine.description().sensors.iter().map(|sensor| sensor.name.to_string()));
    let titles =
        ["t".to_owned()].into_iter().chain(JOINTS.map(|joint| format!("{joint}_lever"))).chain(sensors.clone());
    let mut columns = Vec::from_iter(titles.map(|title| (title, Vec::new())));
    let (mut levers, mut goals, mut values) = ([0.0_f64; 3], [0.0; 3], vec![0.0; 2 * sensors.len()]);
    for row in 0..=(seconds / PERIOD) as usize {
        machine.sensor_values(&mut values);
        for (joint, (low, high, sign)) in RANGES.into_iter().enumerate() {
            let way = f64::from(values[joint] < low) - f64::from(values[joint] > high);
            if random.f64() < PERIOD / 1.5 || way != 0.0 && way * sign * goals[joint] <= 0.0 {
                goals[joint] = if way == 0.0 { [0.0, 1.0, -1.0][random.usize(..3)] } else { way * sign } * random.f64();
            }
            levers[joint] += (goals[joint] - levers[joint]).clamp(-3.0 * PERIOD, 3.0 * PERIOD);
        }
        let (readings, noises) = values.split_at(sensors.len());
        let noisy = readings.iter().zip(noises).map(|(reading, noise)| reading + noise * normal(random));
        let cells = [row as f64 * PERIOD].into_iter().chain(levers).chain(noisy);
        columns.iter_mut().zip(cells).for_each(|(column, cell)| column.1.push(cell));
        machine.set_input_values(&levers);
        machine.advance(PERIOD).expect("the steps succeed");
    }
    Source::columns(columns)
}

fn main() {
    let mut random = Rng::with_seed(std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(0));
    let model = Model::parse(include_str!("../../tools/python/examples/twin.mech")).expect("the model is sound");
    let model = model.compiled().expect("it compiles");
    let mut logs = || {
        Vec::from_iter((0..LOGS).map(|log| record(&model, 5.0 + 55.0 * log as f64 / (LOGS - 1) as f64, &mut random)))
    };
    let (known, others) = (logs(), logs());

    // Each table is off as a whole, by up to three times, and so is each other value.
    let (mut study, mut factor, mut table) = (Study::new(model.clone()), 1.0, "");
    for param in model.param_list().take_while(|param| param.name != "flow_force") {
        let own = param.name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        factor =
            if std::mem::replace(&mut table, own) == own { factor } else { 3.0_f64.powf(2.0 * random.f64() - 1.0) };
        study.set_param(param.name, param.default * factor).expect("it has the parameter");
    }
    let errors = |study: &Study, when: &str| {
        let validation = study.validate(&others).expect("the logs are sound");
        for (name, error) in validation.means().into_iter().take(4) {
            let (value, unit) =
                if name.ends_with("angle") { (error.to_degrees(), "deg") } else { (error / 1e5, "bar") };
            figure(&format!("{name} in the other logs, {when}"), value, unit);
        }
        figure(
            &format!("failed runs, {when}"),
            validation.logs.iter().filter(|log| log.failure.is_some()).count() as f64,
            "",
        );
    };
    errors(&study, "at first");
    study.threads = Some(2);
    let began = Instant::now();
    let fitted = study.fit(&known, &Fit::of(FITTED)).expect("the fit succeeds");
    figure(
        &format!("{} parameters, in {} iterations", fitted.names.len(), fitted.iterations),
        began.elapsed().as_secs_f64(),
        "s",
    );
    study.take_found(&fitted.found).expect("they are the model's own");
    errors(&study, "fitted");
    errors(&Study::new(model), "with the true values but no flow force");
}
