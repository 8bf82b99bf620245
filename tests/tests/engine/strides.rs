//! Runs that are free of the clock, against closed forms and the references.

use flatmech::generic::Model;
use flatmech::study::{Cases, Source, Study, Table};
use flatmech_models as shipped;
use flatmech_tests::{Reference, Strict, assert_close, assert_near};

fn study(text: &str) -> Study {
    Study::new(Model::parse(text).unwrap().compiled().unwrap())
}

/// The largest distance of an output from a function of the time.
fn distance(table: &Table, output: &str, right: impl Fn(f64) -> f64) -> f64 {
    let rows = table.column("t").unwrap().iter().zip(table.column(output).unwrap());
    rows.map(|(&time, value)| (value - right(time)).abs()).fold(0.0, f64::strict_max)
}

fn last(table: &Table, output: &str) -> f64 {
    *table.column(output).unwrap().last().unwrap()
}

const SPRING: &str = "body block = rigid { mass: 1 kg }; joint rail = prismatic(ground, block) { start: 1 m };
    force rail = -9 [N/m] * rail.position; cycle { duration: 10 s };
    output x = rail.position; output pull = rail.acceleration;";

#[test]
fn rows_between_strides_follow_the_closed_form_and_do_not_hang_on_their_spacing() {
    let mut study = study(SPRING);
    let dense = study.run(None).unwrap();
    assert_eq!(dense.columns[0].len(), 10_001);
    assert!(dense.statistics.steps < 1000 && dense.statistics.strides == dense.statistics.steps);
    assert_close(distance(&dense, "x", |t| (3.0 * t).cos()), 0.0, 2e-5);
    assert_close(distance(&dense, "pull", |t| -9.0 * (3.0 * t).cos()), 0.0, 1e-3);
    study.every = Some(0.25);
    let sparse = study.run(None).unwrap();
    assert!(sparse.columns[1].iter().eq(dense.columns[1].iter().step_by(250)));
}

#[test]
fn the_clock_serves_where_it_is_asked_for_or_the_model_needs_it() {
    let strides = |study: Study| study.run(None).unwrap().statistics.strides;
    for settings in ["tolerance: off", "max_iterations: 3", "method: double_step"] {
        assert_eq!(strides(study(&format!("{SPRING} solver {{ {settings} }};"))), 0, "{settings}");
    }
    let counting = study("input n = 0; cycle { duration: 1 s, n: n + 1 }; output count = n;");
    assert_eq!(last(&counting.run(None).unwrap(), "count"), 1000.0);

    let mut clocked = study(SPRING);
    clocked.clocked = true;
    let mut sim = clocked.start().unwrap();
    sim.advance_cycle(10.0).unwrap();
    assert_eq!(last(&clocked.run(None).unwrap(), "x"), sim.output("x").unwrap());
}

#[test]
fn they_are_nearer_to_the_references_than_the_clock_is() {
    for (model, reference) in [
        (Model::generated::<shipped::four_bar::Model>(), "four_bar_brown_mcphee"),
        (Model::generated::<shipped::four_bar_lugre::Model>(), "four_bar_lugre"),
        (Model::generated::<shipped::quick_return::Model>(), "quick_return"),
    ] {
        let [free, clocked] = [false, true].map(|clocked| {
            let mut study = Study::new(model.clone());
            study.clocked = clocked;
            let table = study.run(None).unwrap();
            (Reference::load(reference).errors_of(&table), table.statistics.iterations)
        });
        assert!(free.1 < clocked.1, "{reference}: {} iterations against {}", free.1, clocked.1);
        for output in ["angle", "p1", "p2"] {
            assert!(free.0[output] < clocked.0[output], "{reference}: {:?} against {:?}", free.0, clocked.0);
        }
    }
}

#[test]
fn a_tumbling_body_keeps_its_angular_momentum() {
    let table = study(
        "body top = rigid { mass: 1 kg, inertia: [1, 2, 2.5] [kg*m^2] };
         joint ball = spherical(ground, top) { speed: [0.3, 2, 0.2] [rad/s] }; cycle { duration: 20 s };
         let about = |axis| axis * dot(axis, top.angular_velocity);
         let arm = |tip| (top.at(tip).position - top.position) / 1 m;
         output h = about(arm([1, 0, 0] m)) + 2 * about(arm([0, 1, 0] m)) + 2.5 * about(arm([0, 0, 1] m));",
    );
    let table = table.run(None).unwrap();
    assert!(table.statistics.steps < 2000);
    for (output, right) in [("h.x", 0.3), ("h.y", 4.0), ("h.z", 0.5)] {
        assert_close(distance(&table, output, |_| right), 0.0, 1e-4);
    }
}

#[test]
fn a_narrow_window_is_not_passed_over_after_a_long_quiet_time() {
    let root_pi = std::f64::consts::PI.sqrt();
    for (window, area) in [
        ("exp(-((x - 77.7) / 0.01)^2)", 0.01 * root_pi),
        ("exp(-((time / 1 s - 77.7) / 0.01)^2)", 0.01 * root_pi),
        ("max(0, 1 - abs(x - 77.7) / 0.01)", 0.01),
        ("smoothstep(77.7, 77.71, x) - smoothstep(77.72, 77.73, x)", 0.02),
        ("tanh((x - 77.7) / 0.005) - tanh((x - 77.72) / 0.005)", 0.04),
        ("if (x - 77.7)^2 < 1e-4 { 1 } else { 0 }", 0.02),
        ("(table { 77.7 => 0, 77.71 => 1, 77.72 => 0 })(x)", 0.01),
    ] {
        for (law, cycle) in [(window, String::new()), ("u", format!(", u: {window}"))] {
            let mut study = study(&format!(
                "input u = 0; state x = 0; der x = 1 / 1 s; state sum = 0; der sum = ({law}) / 1 s;
                 cycle {{ duration: 100 s{cycle} }}; output area = sum;"
            ));
            study.every = Some(100.0);
            let table = study.run(None).unwrap();
            assert!(table.statistics.steps < 2000, "{law}{cycle}: {:?}", table.statistics);
            assert!((last(&table, "area") / area - 1.0).abs() < 5e-3, "{law}{cycle}: {}", last(&table, "area"));
        }
    }
}

#[test]
fn events_and_warnings_have_their_own_times() {
    let table = study(
        "state x = 1; der x = -x / 10 s; watch x > 0.5, \"it is low\"; output y = x;
         when x < 0.25 { x = 0.2; } stop when x < 0.1; cycle { duration: 60 s };",
    );
    let (table, half_life) = (table.run(None).unwrap(), 10.0 * 2.0_f64.ln());
    assert!(table.statistics.steps < 500);
    assert!(table.warnings[0].contains("t = 6.932 s"), "{:?}", table.warnings);
    assert_close(table.events[0].0, 2.0 * half_life, 1e-4);
    assert_close(last(&table, "t"), 3.0 * half_life, 1e-4);
    assert_near(last(&table, "y"), 0.1, 1e-8);
}

#[test]
fn an_operator_in_the_cycle_acts_at_once() {
    let text =
        "input lever = 0; state x = 0; der x = lever / 1 s; cycle { duration: 5 s, lever: 2 * (1 - x) }; output y = x;";
    assert_close(distance(&study(text).run(None).unwrap(), "y", |t| 1.0 - (-2.0 * t).exp()), 0.0, 1e-5);
}

#[test]
fn a_sweep_sees_the_peaks_and_means_between_strides() {
    let mut study = study(&format!("param unused = 0; {SPRING}"));
    study.duration = Some(2.0);
    let cases = Cases::listed(&study, &["unused"], vec![vec![0.0]]).unwrap();
    let case = study.sweep(&cases, &["min:x", "mean:x", "reach:x=0m"], None).unwrap().next().unwrap();
    let right = [-1.0, 6.0_f64.sin() / 6.0, std::f64::consts::FRAC_PI_6];
    case.statistics.iter().zip(right).for_each(|(found, right)| assert_close(found.unwrap(), right, 4e-4));
}

#[test]
fn a_dense_log_forces_steps_only_where_its_inputs_truly_jump() {
    let study = study("input u = 0; state x = 0; der x = (u - x) / 0.2 s; output y = x; output given = u;");
    let mut noise = fastrand::Rng::with_seed(1);
    let times: Vec<f64> = (0..=20_000).map(|row| f64::from(row) * 1e-3).collect();
    let level = |row: usize| times[row].sin() + f64::from(row == 7777) + f64::from(row > 15_000);
    let levels: Vec<f64> = (0..times.len()).map(|row| level(row) + 1e-4 * (noise.f64() - 0.5)).collect();
    let table = study.run(Some(&Source::columns([("t", times.clone()), ("u", levels.clone())]))).unwrap();
    assert!(table.statistics.steps < 2500, "{:?}", table.statistics);
    // Each row holds for a millisecond, in which the lag has a closed form.
    let mut right = 0.0;
    for (row, level) in levels[..20_000].iter().enumerate() {
        right = level + (right - level) * (-1e-3 / 0.2_f64).exp();
        assert_close(table.column("y").unwrap()[row + 1], right, 2e-4);
        assert_eq!(table.column("given").unwrap()[row + 1], *level);
    }
}
