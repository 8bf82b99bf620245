//! Gradients of whole runs, against closed forms and against differences of tight runs.

use std::fmt::Write;

use flatmech::generic::Model;
use flatmech::study::{Source, Study};
use flatmech_tests::{assert_close, random_machine};

fn study(text: &str) -> Study {
    Study::new(Model::parse(text).unwrap().compiled().unwrap())
}

/// The slopes of a column's last value by some parameters.
fn final_slopes<const N: usize>(study: &Study, column: &str, params: [&str; N]) -> [f64; N] {
    let run = study.differentiate(None).unwrap();
    let mut weights = vec![0.0; run.table.columns[0].len()];
    *weights.last_mut().unwrap() = 1.0;
    let gradient = run.gradient(&[(column, &weights)]).unwrap();
    params.map(|param| gradient.param(param).unwrap())
}

/// How far the gradient of a sum of all outputs is from central differences of tight runs, as a share of its length.
/// Each parameter counts by its own size. With it comes how far two such differences are apart.
fn disagreement(study: &Study, params: &[&str], nudge: f64) -> [f64; 2] {
    let run = study.differentiate(None).unwrap();
    let weigh = |(index, column): (usize, &Vec<f64>)| {
        let size = column.iter().fold(1e-6, |size: f64, value| size.max(value.abs()));
        Vec::from_iter(
            (0..column.len()).map(|row| (1.5 + (index as f64 + 9.0 * row as f64 / column.len() as f64).sin()) / size),
        )
    };
    let weights = Vec::from_iter(run.table.columns.iter().enumerate().skip(1).map(weigh));
    let named = Vec::from_iter(run.table.titles[1..].iter().zip(&weights).map(|(title, own)| (&**title, &own[..])));
    let (gradient, mut sums) = (run.gradient(&named).unwrap(), [0.0; 3]);
    for name in params {
        let value = study.param_values()[study.model().param_list().position(|it| it.name == *name).unwrap()];
        let sum = |share: f64| {
            let mut tight = study.clone();
            tight.settings.tolerance = Some(1e-8);
            tight.set_param(name, value * (1.0 + share)).unwrap();
            let table = tight.run(None).unwrap();
            table.columns[1..]
                .iter()
                .flatten()
                .zip(weights.iter().flatten())
                .map(|(cell, weight)| cell * weight)
                .sum::<f64>()
        };
        let [near, far] = [nudge, 2.0 * nudge].map(|share| (sum(share) - sum(-share)) / (2.0 * share));
        // By Richardson's extrapolation.
        let each = [gradient.param(name).unwrap() * value - (4.0 * near - far) / 3.0, far - near, near];
        sums.iter_mut().zip(each).for_each(|(sum, own)| *sum += own * own);
    }
    [0, 1].map(|k| (sums[k] / sums[2]).sqrt())
}

fn tightened(mut study: Study) -> Study {
    (study.settings.tolerance, study.every) = (Some(1e-7), Some(0.01));
    study
}

/// A linkage on a cylinder, with a hanging load, which starts at rest and touches no stop and no valve's edge.
fn smooth_machine(seed: u64) -> String {
    let (mut random, mut text) = (fastrand::Rng::with_seed(seed), String::new());
    for (name, low, high, unit) in SMOOTH {
        writeln!(text, "param {name} = {:.3} {unit};", low + (high - low) * random.f64()).unwrap();
    }
    text += "gravity [0, -9.81] [m/s^2]; fluid { density: 860 [kg/m^3], bulk_modulus: 1500 MPa, air: 0.1% };
        body boom = beam { mass, length }; joint pivot = revolute(ground, boom) { start: angle };
        volume a { size: 2 L, guess: 50 bar }; volume b { size: 2 L, guess: 40 bar }; input lever = 0;
        let axis = distance(ground.at([0.6, -0.9] m), boom.at([1.2, 0] m));
        part ram = cylinder(axis, a, b) { bore, rod: 50 mm, stroke: 1 m, start: 0.5 m };
        part seals = damper(axis) { damping }; flow b -> a = lever * 3 [L/min];
        start at_rest; cycle { duration: 2 s, lever: amplitude * sin(time * 5 [rad/s]) };
        output angle_now = pivot.position; output p = a.pressure; output pin = pivot.reaction.force.y;";
    text + [
        "body link = beam { mass: 40 kg, length: 1 m }; body stay = beam { mass: 30 kg, length: 2.5 m };
         joint head = revolute(boom.tip, link) { guess: 60 deg }; joint foot = revolute(ground.at([0, 1] m), stay) { guess: 30 deg };
         cut closure = revolute(link.tip, stay.tip); output turn = head.position;",
        "body load = rigid { mass: 80 kg, center: [0, -1, 0.1] m, inertia: [3, 2, 4] [kg*m^2] };
         joint hook = spherical(boom.tip, load); output swing = load.at([0, -1, 0] m).position;",
        "part lagged = low_pass { signal: pivot.speed, lag: 0.1 s }; force pivot = -lagged.output * 200 [N*m*s];",
    ][seed as usize % 3]
}

const SMOOTH: [(&str, f64, f64, &str); 6] = [
    ("mass", 100.0, 400.0, "kg"),
    ("length", 2.3, 2.7, "m"),
    ("angle", 20.0, 40.0, "deg"),
    ("bore", 90.0, 120.0, "mm"),
    ("damping", 2e4, 2e5, "[N*s/m]"),
    ("amplitude", 0.3, 1.0, ""),
];

#[test]
fn smooth_random_machines_agree_with_differences() {
    for seed in 0..6 {
        let mut study = study(&smooth_machine(seed));
        study.every = Some(0.01);
        let worst =
            |study: Study| SMOOTH.iter().map(|param| disagreement(&study, &[param.0], 5e-3)[0]).fold(0.0, f64::max);
        let [usual, tight] = [study.clone(), tightened(study)].map(worst);
        println!("smooth {seed}: {usual:.1e} by default, {tight:.1e} when tight");
        assert!(usual < 1e-2 && tight < 1e-4, "seed {seed}: {usual:e}, {tight:e}");
    }
}

/// Gives the share that is within 1%, of those whose differences agree with each other to a tenth of that.
fn share_of_rough_machines(seeds: std::ops::Range<u64>) -> f64 {
    let errors = seeds.filter_map(|seed| {
        let text = random_machine(seed).replace("1500 MPa", "oil").replace("rated_flow: ", "rated_flow: rating * ");
        let text =
            text.replace("mass: ", "mass: weight * ") + "param oil = 1500 MPa; param rating = 1; param weight = 1;";
        let [error, doubt] = disagreement(&tightened(study(&text)), &["oil", "rating", "weight"], 5e-4);
        println!("rough {seed}: {error:.1e}, with differences {doubt:.1e} apart");
        (doubt < 1e-3).then_some(error)
    });
    let errors = Vec::from_iter(errors);
    errors.iter().filter(|error| **error < 0.01).count() as f64 / errors.len() as f64
}

#[test]
fn random_machines_agree_with_differences_through_stops_and_switches() {
    assert_eq!(share_of_rough_machines(0..6), 1.0);
}

#[test]
#[ignore = "takes minutes"]
fn many_random_machines_agree_with_differences() {
    assert!(share_of_rough_machines(6..106) >= 0.95);
}

#[test]
fn a_machine_at_rest_answers_each_row_of_its_input() {
    let text = "param stiffness = 400 [N/m]; input push = 0 N; body cart = rigid { mass: 1 kg };
        joint rail = prismatic(ground, cart); force rail = push - stiffness * rail.position; output x = rail.position;";
    for (model, rows) in [(study(text), 8), (study(text), 400), (Study::new(Model::parse(text).unwrap()), 2)] {
        let times = Vec::from_iter((0..=rows).map(|row| 2.0 * f64::from(row) / f64::from(rows)));
        let run = model
            .differentiate(Some(&Source::columns([("t", times.clone()), ("push", vec![0.0; times.len()])])))
            .unwrap();
        let weights = Vec::from_iter(run.table.column("t").unwrap().iter().map(|time| f64::from(*time == 2.0)));
        let gradient = run.gradient(&[("x", &weights)]).unwrap();
        let answer = |time: f64| (20.0 * (2.0 - time)).cos() / 400.0;
        let largest = times.windows(2).map(|span| (answer(span[1]) - answer(span[0])).abs()).fold(0.0, f64::max);
        for (span, slope) in times.windows(2).zip(gradient.input("push").unwrap()) {
            assert!(
                (slope - answer(span[1]) + answer(span[0])).abs() < 0.01 * largest,
                "{rows} rows, from {} s",
                span[0]
            );
        }
    }
}

#[test]
fn a_hose_with_no_drop_passes_a_change_on_from_either_end() {
    for ends in ["main, line", "line, main"] {
        let filled = study(&format!(
            "param supply = 100 bar; fluid {{ density: 860 [kg/m^3], bulk_modulus: 1500 MPa, viscosity: 46 cSt }};
             source main = supply; volume line {{ size: 0.01 L, start: 100 bar }}; output p = line.pressure;
             part feed = hose({ends}) {{ diameter: 16 mm, length: 2 m }}; cycle {{ duration: 0.1 s }};"
        ));
        assert_close(final_slopes(&filled, "p", ["supply"])[0], 1.0, 1e-4);
    }
}

#[test]
fn a_run_in_which_any_change_grows_without_bound_warns() {
    // The slope is exp(10 t).
    let mut poised = study("param first = 0; state x = first; der x = 10 * x / 1 s; output y = x;");
    for (duration, warnings) in [(1.5, 0), (2.5, 1)] {
        poised.duration = Some(duration);
        assert_eq!(poised.differentiate(None).unwrap().table.warnings.len(), warnings);
    }
}

#[test]
fn a_bouncing_ball_stops_when_its_closed_form_says() {
    // The third impact is at sqrt(2 h / g) (1 + 2 e + 2 e²).
    let ball = study(
        "param height = 2 m; param bounce = 0.7; state y = height; state v = 0 [m/s]; der y = v; der v = -10 [m/s^2];
         discrete count = 0; when y < 0 m { v = -bounce * v; count = count + 1; } stop when count > 2.5;
         cycle { duration: 5 s }; output speed = v;",
    );
    let [by_height, by_bounce] = final_slopes(&ball, "t", ["height", "bounce"]);
    assert_close(by_height, (1.0 + 1.4 + 0.98) / f64::sqrt(40.0), 1e-4);
    assert_close(by_bounce, f64::sqrt(0.4) * (2.0 + 2.8), 1e-4);
    assert_close(final_slopes(&ball, "speed", ["bounce"])[0], 3.0 * 0.49 * f64::sqrt(40.0), 1e-4);
}

#[test]
fn an_instant_moves_with_its_parameter() {
    // Each fills a tank at 2 a second, from an instant at 0.4321 s that rises with the parameter at the given rate.
    for (statements, rate) in [
        ("param p = 0.4321 s; let on = if time > p { 1 } else { 0 };", 1.0),
        ("param p = 0.4321 s; input on = 0; cycle { duration: 1 s, on: steps { p => 1 } };", 1.0),
        ("param p = 0.8642; state ramp = 0; der ramp = 2 / 1 s; let on = if ramp > p { 1 } else { 0 };", 0.5),
        (
            "param p = 0.8642; input ramp = 0; cycle { duration: 1 s, ramp: time / 1 s }; state s = 0; der s = 1 / 1 s;
          let on = if ramp + s > p { 1 } else { 0 };",
            0.5,
        ),
        (
            "param p = 0.2321 s; sequence job { one until elapsed > p; two until elapsed > 0.2 s; } let on = if job.done { 1 } else { 0 };",
            1.0,
        ),
        ("param p = 0.21605 s; sample on = if time > 0.3 s { 1 } else { 0 } { period: p };", 2.0),
        (
            "param p = 0.2321 s; part late = delay { signal: if time > 0.2 s { 1 } else { 0 }, lag: p }; let on = late.output^2;",
            1.0,
        ),
        (
            "param p = 0.2321 s; part late = delay { signal: if time > p { 1 } else { 0 }, lag: 0.2 s }; let on = late.output;",
            1.0,
        ),
    ] {
        let mut tank = study(&format!("{statements} state x = 0; der x = 2 * on / 1 s; output level = x;"));
        tank.duration = Some(1.0);
        let [slope] = final_slopes(&tank, "level", ["p"]);
        assert!((slope + 2.0 * rate).abs() < 1e-3, "{slope} for {statements}");
    }
}

#[test]
fn a_loop_through_a_dead_time_agrees_with_differences() {
    let text = "param gain = 3 [1/s]; param lag = 0.23 s; param first = 1; state x = first;
        part late = delay { signal: x, lag }; der x = -gain * late.output; cycle { duration: 3 s }; output y = x;";
    assert!(disagreement(&tightened(study(text)), &["gain", "lag", "first"], 1e-3)[0] < 1e-3);
}

#[test]
fn shipped_machines_agree_with_differences() {
    for (path, params) in [
        ("mech/excavator", ["boom_start", "engine_speed", "cutting_resistance"]),
        ("mech/tractor", ["start_fuel", "lift_start", "viscosity"]),
        ("mech/log_crane", ["log_mass", "jib_start", "viscosity"]),
    ] {
        let model = Model::load(format!("{}/../models/{path}.mech", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let mut study = Study::new(model.compiled().unwrap());
        (study.duration, study.every) = (Some(6.0), Some(0.01));
        let [error, doubt] = disagreement(&study, &params, 1e-3);
        println!("{path}: {error:.1e}, with differences {doubt:.1e} apart");
        assert!(error < 0.01 + doubt, "{path}: {error:e}");
    }
}

#[test]
fn a_long_run_goes_back_through_its_checkpoints() {
    // The mean of x over T is g (1 − τ / T).
    let mut lag = study("param tau = 2 s; param gain = 3; state x = 0; der x = (gain - x) / tau; output y = x;");
    (lag.duration, lag.clocked) = (Some(400.0), true);
    let run = lag.differentiate(None).unwrap();
    let gradient = run.gradient(&[("y", &vec![1.0 / 400_000.0; 400_001])]).unwrap();
    assert_close(gradient.param("tau").unwrap(), -3.0 / 400.0, 1e-4);
    assert_close(gradient.param("gain").unwrap(), 1.0 - 2.0 / 400.0, 1e-4);
}

#[test]
fn bad_weights_and_unseen_switches_are_refused() {
    let mut switched =
        study("state x = 0; der x = if x < 0.5 { 1 } else { 2 } / 1 s; output y = x; cycle { duration: 1 s };");
    let run = switched.differentiate(None).unwrap();
    for (name, weights, cause) in
        [("y", vec![1.0], "1001 rows"), ("z", vec![1.0; 1001], "`z`"), ("y", vec![f64::NAN; 1001], "finite")]
    {
        assert!(run.gradient(&[(name, &weights)]).unwrap_err().to_string().contains(cause));
    }
    switched.settings.tolerance = None;
    assert!(switched.differentiate(None).unwrap_err().to_string().contains("needs error control"));
}
