//! Fits and estimates from logs that are made of closed forms, with the faults of real ones.

use std::f64::consts::TAU;

use crate::{Folder, assert_holds};

const SPRING: &str = "param stiffness = 400 [N/m]; param drag = 1 [N*s/m]; param gain = 1; input push = 0 N;
    require drag >= 0, \"drag cannot be negative\";
    body cart = rigid { mass: 1 kg }; joint rail = prismatic(ground, cart);
    force rail = gain * push - stiffness * rail.position - drag * rail.speed;
    sensor x = rail.position { noise: 1 mm }; output x = rail.position;";

/// The spring's answer to a push from rest.
fn step_response(push: f64, drag: f64) -> impl Fn(f64) -> f64 {
    let (decay, turn) = (0.5 * drag, f64::sqrt(400.0 - 0.25 * drag * drag));
    move |t| push / 400.0 * (1.0 - (-decay * t).exp() * ((turn * t).cos() + decay / turn * (turn * t).sin()))
}

/// 100 rows a second, with noise of a millimetre that keeps `memory` of itself from row to row.
fn log(seconds: u32, push: f64, (seed, memory): (u64, f64), place: impl Fn(f64) -> f64) -> String {
    let (mut random, mut noise) = (fastrand::Rng::with_seed(seed), 0.0);
    let rows = (0..=100 * seconds).map(|row| {
        noise = memory * noise + f64::sqrt(1.0 - memory * memory) * ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0);
        format!("{},{push},{}\n", f64::from(row) / 100.0, place(f64::from(row) / 100.0) + 1e-3 * noise)
    });
    "t,push,x\n".to_owned() + &rows.collect::<String>()
}

/// A parameter's value and standard error in `p.csv`.
fn fitted(folder: &Folder, name: &str) -> [f64; 2] {
    let table = folder.read("p.csv");
    let row: Vec<&str> = table.lines().find(|line| line.starts_with(name)).unwrap().split(',').collect();
    [1, 2].map(|cell| row[cell].parse().unwrap())
}

#[track_caller]
fn assert_finds_the_spring(folder: &Folder, arguments: &str) -> String {
    let said = folder.run(&format!("fit m.mech {arguments} --estimate stiffness,drag --out p.csv --strict"));
    let [stiffness, drag] = ["stiffness", "drag"].map(|name| fitted(folder, name)[0]);
    assert!((stiffness - 400.0).abs() < 1.0 && (drag - 1.0).abs() < 0.03, "{said}");
    said
}

#[test]
fn a_ringing_machine_is_found_from_values_ten_times_off_and_then_validated() {
    let logs = [40.0, -20.0].map(|push| log(5, push, (1, 0.0), step_response(push, 1.0)));
    let folder = Folder::with(&[("m.mech", SPRING), ("a.csv", &logs[0]), ("b.csv", &logs[1])]);
    assert_finds_the_spring(&folder, "a.csv --set stiffness=40N/m --set drag=10N*s/m");
    let said = assert_finds_the_spring(&folder, "a.csv b.csv --set stiffness=4000N/m --set drag=0.1N*s/m");
    assert!(said.contains("in 1002 samples") && !said.contains("fitted start"), "{said}");

    let folder = Folder::with(&[
        ("m.mech", &SPRING.replace("400", "90")),
        ("b.csv", &logs[1]),
        ("p.csv", &folder.read("p.csv")),
    ]);
    let said = folder.run("run m.mech --inputs b.csv --params p.csv --report r.html");
    let rms: f64 = said.split_once("error         x: ").unwrap().1.split(' ').next().unwrap().parse().unwrap();
    assert!((rms - 1e-3).abs() < 1e-4, "{said}");
    assert_holds(&folder.read("r.html"), &["Against the log", "\"measured\""]);
    folder.refuses("run m.mech --inputs b.csv --params p.csv --out p.csv", "one of this command's inputs");
}

#[test]
fn a_window_that_begins_in_motion_gets_its_start_fitted() {
    let folder = Folder::with(&[("m.mech", SPRING), ("a.csv", &log(5, 40.0, (2, 0.0), step_response(40.0, 1.0)))]);
    let said = assert_finds_the_spring(&folder, "a.csv --from 1.07s --until 4s --set stiffness=300N/m");
    let place: f64 = said.split_once("rail.position = ").unwrap().1.split(',').next().unwrap().parse().unwrap();
    assert!((place - step_response(40.0, 1.0)(1.07)).abs() < 1e-3, "{said}");
    let said = folder.run("fit m.mech a.csv --from 1.07s --estimate drag --start model");
    assert_holds(&said, &["times its declared noise"]);
}

#[test]
fn an_optimum_may_lie_on_a_bound() {
    let folder = Folder::with(&[("m.mech", SPRING), ("a.csv", &log(2, 40.0, (3, 0.0), step_response(40.0, -0.1)))]);
    for (range, drag) in [("", 0.0), ("=..", 0.0), ("=0.25N*s/m..2N*s/m", 0.25)] {
        let said = folder.run(&format!("fit m.mech a.csv --start model --estimate stiffness,drag{range} --out p.csv"));
        let [found, error] = fitted(&folder, "drag");
        assert!((drag..drag + error).contains(&found) && error < 0.1, "{said}");
        assert!((fitted(&folder, "stiffness")[0] - 400.0).abs() < 2.0, "{said}");
        assert_holds(&said, &["`drag` ends", "its lower bound"]);
    }
    let folder = Folder::with(&[("m.mech", SPRING), ("a.csv", &log(2, 40.0, (3, 0.0), step_response(-40.0, 1.0)))]);
    // The prior keeps a positive parameter just above zero.
    assert_holds(&folder.run("fit m.mech a.csv --start model --estimate gain --out p.csv"), &["near its lower bound"]);
    assert!((0.0..0.1).contains(&fitted(&folder, "gain")[0]));
    folder.run("fit m.mech a.csv --start model --estimate gain=-5..5 --out p.csv");
    assert!((fitted(&folder, "gain")[0] + 1.0).abs() < 0.002);
}

#[test]
fn spikes_are_called_out_and_the_robust_loss_ignores_them() {
    let spiked = |t: f64| step_response(40.0, 1.0)(t) + f64::from((100.0 * t).round() % 50.0 == 25.0);
    let folder = Folder::with(&[("m.mech", SPRING), ("a.csv", &log(5, 40.0, (4, 0.0), spiked))]);
    assert_holds(&folder.run("fit m.mech a.csv --estimate gain"), &["`x` has spikes"]);
    assert_finds_the_spring(&folder, "a.csv --robust --set stiffness=300N/m");
}

#[test]
fn the_standard_error_allows_for_correlated_noise() {
    // The mean of n readings of first-order noise has the variance σ²/n · (1 + ρ)/(1 − ρ).
    let level = "param level = 1 m; input push = 0 N; solver { step: 10 ms }; output x = level;";
    let folder = Folder::with(&[("m.mech", level), ("a.csv", &log(200, 0.0, (5, 0.9), |_| 2.0))]);
    folder.run("fit m.mech a.csv --estimate level --out p.csv");
    let expected = 1e-3 * f64::sqrt(19.0 / 20_001.0);
    assert!((fitted(&folder, "level")[1] / expected - 1.0).abs() < 0.2, "{}", folder.read("p.csv"));
}

#[test]
fn a_sample_beside_an_impact_does_not_shrink_the_standard_error() {
    let model = "param speed = 0.21 [m/s]; input push = 0 N; state x = 0 m; der x = speed;
        sensor x = x { noise: 1 mm }; sensor switch = if x > 0.9 m { 1 } else { 0 } { noise: 0.001 };";
    // The switch closes just before a row, so a small nudge one way changes that row, and none the other way does.
    let truth = 0.9 / 4.499;
    let rows = log(5, 0.0, (1, 0.0), |t| truth * t);
    let switched = rows.lines().skip(1).enumerate().map(|(row, line)| format!("{line},{}\n", u8::from(row >= 450)));
    let folder =
        Folder::with(&[("m.mech", model), ("a.csv", &format!("t,push,x,switch\n{}", switched.collect::<String>()))]);
    let said = folder.run("fit m.mech a.csv --estimate speed --out p.csv");
    let of_a_line = 1e-3 / (0..=500).map(|row| f64::from(row * row) / 1e4).sum::<f64>().sqrt();
    let [speed, error] = fitted(&folder, "speed");
    assert!((speed - truth).abs() < 3.0 * error && (error / of_a_line - 1.0).abs() < 0.2, "{said}");
}

#[test]
fn a_missing_input_is_named_as_the_cause() {
    let renamed = log(1, 40.0, (6, 0.0), step_response(40.0, 1.0)).replace("push", "F1");
    let said =
        Folder::with(&[("m.mech", SPRING), ("a.csv", &renamed)]).run("fit m.mech a.csv --start model --estimate gain");
    assert_holds(&said, &["do not determine `gain`", "no column for the input `push`", "among `F1`", "gain = 1.0"]);
}

#[test]
fn an_encoder_that_wraps_is_followed_and_fitted() {
    let rotor = "param drag = 20 [N*m*s/rad]; input torque = 0 Nm; estimate drag;
        body rotor = rigid { mass: 100 kg, inertia: 20 [kg*m^2] }; joint shaft = revolute(ground, rotor);
        force shaft = torque - drag * shaft.speed; sensor angle = shaft.position { noise: 0.2 deg };";
    let angle = |t: f64| (2.0 * (t - (1.0 - (-1.5 * t).exp()) / 1.5) - 0.001).rem_euclid(TAU);
    let rows = (0..200).map(|row| format!("{},60,{}\n", f64::from(row) / 20.0, angle(f64::from(row) / 20.0)));
    let folder =
        Folder::with(&[("m.mech", rotor), ("a.csv", &("t,torque,angle\n".to_owned() + &rows.collect::<String>()))]);
    for (command, label) in [("estimate", "estimated     drag = "), ("fit", "fitted        drag = ")] {
        let said = folder.run(&format!("{command} m.mech a.csv"));
        let drag: f64 = said.split_once(label).unwrap().1.split(' ').next().unwrap().parse().unwrap();
        assert!((drag - 30.0).abs() < 1.5, "{said}");
    }
}

#[test]
fn a_filter_names_the_sensor_that_it_cannot_follow_and_what_to_estimate() {
    let folder = Folder::with(&[("m.mech", SPRING), ("a.csv", &log(5, 40.0, (7, 0.0), step_response(40.0, 1.0)))]);
    folder.run("estimate m.mech a.csv --strict");
    let said = folder.run("estimate m.mech a.csv --set gain=0.7");
    assert_holds(&said, &["the sensor `x` keeps reading above", "share of the innovations: `gain`"]);
    let noisier = Folder::with(&[("m.mech", &SPRING.replace("1 mm", "0.1 mm")), ("a.csv", &folder.read("a.csv"))]);
    assert_holds(&noisier.run("estimate m.mech a.csv"), &["the sensor `x` is ", "times as far"]);
    let undamped = Folder::with(&[("m.mech", SPRING), ("a.csv", &log(5, 40.0, (7, 0.0), step_response(40.0, 0.0)))]);
    let said = undamped.run("estimate m.mech a.csv --set drag=2.3N*s/m");
    assert_holds(&said, &["the sensor `x` follows a course", "share of the innovations: `drag`"]);
}

#[test]
fn the_shared_cases_are_right() {
    let Some(cases) = crate::shared("cases/logs") else { return };
    let files = std::fs::read_dir(cases).unwrap();
    let folder = Folder::with(&[]);
    for file in files.map(Result::unwrap).filter(|file| file.path().is_file()) {
        std::fs::copy(file.path(), folder.0.path().join(file.file_name())).unwrap();
    }
    let flags = "--set return_drop=0.1bar --set stiction_ratio=1 --estimate valve_flow,dead_band,spool_lag,coulomb,hose_modulus";
    folder.run(&format!("fit far_start.mech far_start.csv --step 10ms {flags} --out p.csv"));
    assert!(
        (fitted(&folder, "hose_modulus")[0] - 62e6).abs() < 5e6
            && (fitted(&folder, "coulomb")[0] - 4700.0).abs() < 400.0
    );
    folder.run("fit bound.mech bound.csv --step 10ms --estimate drag,push --out p.csv");
    assert!((fitted(&folder, "push")[0] - 41.66).abs() < 0.1 && fitted(&folder, "drag")[0] == 0.0);
    let said =
        folder.run("estimate unknown_force.mech unknown_force.csv --estimate payload --step 10ms --set payload=100kg");
    assert_holds(&said, &["the sensor `p3`", "`tilt_bias`"]);
}

#[test]
fn a_parts_field_is_set_swept_and_fitted_with_no_param_for_it() {
    let model = "param stiff = false; input push = 0 N; body cart = rigid { mass: 1 kg }; joint rail = prismatic(ground, cart);
        part coil = spring(rail) { stiffness: if stiff { 900 [N/m] } else { 300 [N/m] } };
        force rail = push - 1 [N*s/m] * rail.speed; sensor x = rail.position { noise: 1 mm }; output k = coil.stiffness;";
    let folder = Folder::with(&[("m.mech", model), ("a.csv", &log(5, 40.0, (1, 0.0), step_response(40.0, 1.0)))]);
    let last = |arguments: &str| -> f64 {
        folder.run(&format!("{arguments} --duration 1ms --out it.csv"));
        folder.read("it.csv").trim_end_matches([',', '\n']).rsplit(',').next().unwrap().parse().unwrap()
    };
    assert_eq!(last("run m.mech --set stiff=true"), 900.0);
    assert_eq!(last("run m.mech --set coil.stiffness=2kN/m"), 2000.0);
    assert_eq!(last("sweep m.mech --vary coil.stiffness=1N/m,7N/m --stat final:k"), 7.0);
    folder.run("fit m.mech a.csv --estimate coil.stiffness --out p.csv");
    assert!((last("run m.mech --params p.csv") - 400.0).abs() < 1.0);
    folder.refuses("run m.mech --set coil.stifness=1N/m", "did you mean `coil.stiffness`?");
}
