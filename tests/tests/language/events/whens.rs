//! `discrete`, `when`, `stop when` and `sequence`.

use flatmech::ErrorKind;
use flatmech::generic::Model;
use flatmech::study::Study;
use flatmech_tests::{assert_close, read, start};

use super::{last, run};

const BALL: &str = "state y = 1 m; state v = 0 [m/s]; der y = v; der v = -9.81 [m/s^2]; when y < 0 { v = -0.8 * v; }";

#[test]
fn a_ball_bounces_when_its_closed_form_says() {
    let fall = (2.0 / 9.81_f64).sqrt();
    // The trapezoidal rule is exact in free fall. Strides begin at first order, and keep within the tolerance.
    let ways = [(true, 1e-6), (false, 1e-4)];
    for (step, (clocked, within)) in [1e-3, 0.01, 0.7].into_iter().flat_map(|step| ways.map(|way| (step, way))) {
        let mut study = Study::new(Model::parse(&format!("{BALL} cycle {{ duration: 3.5 s }};")).unwrap());
        (study.settings.step, study.clocked) = (step, clocked);
        let events = study.run(None).unwrap().events;
        assert_eq!(events.len(), 9);
        for (bounce, (time, name)) in events.iter().enumerate() {
            assert_close(*time, fall * (9.0 - 8.0 * 0.8_f64.powi(bounce as i32)), within);
            assert_eq!(name, "when y < 0");
        }
    }
}

#[test]
fn events_without_end_are_an_error_that_names_one() {
    let flipping = "discrete a = false; when time > 0.5 s && !a { a = true; } when a { a = false; }";
    let gapless = "discrete up = true; state x = 0; der x = if up { 1 Hz } else { -1 Hz };
                   when x > 1 { up = false; } when x < 1 { up = true; }";
    // The ball comes to rest after nine times its first fall.
    for (text, time, name) in [(BALL, 4.063, "when y < 0"), (flipping, 0.5, "when "), (gapless, 1.0, "when x")] {
        let mut sim = start(text);
        let error = sim.advance(5.0).unwrap_err();
        assert!(error.to_string().contains("without end") && error.name().starts_with(name), "{error}");
        assert_close(sim.time(), time, 1.1e-3);
    }
}

#[test]
fn a_pressure_switch_keeps_a_line_between_its_limits_until_the_run_stops() {
    // 0.5 L/min moves the pressure by 25 bar/s.
    let text = r#"fluid { density: 860 [kg/m^3], bulk_modulus: 1.5 GPa, laws: "ideal" };
                  source sump = 1 bar; volume line { size: 5 L, start: 150 bar };
                  part full = pressure_switch(line) { setting: 160 bar, reset: 140 bar };
                  flow sump -> line = if full.on { -0.5 lpm } else { 0.5 lpm };
                  discrete stops = 0; when full.on { stops = stops + 1; } stop when stops > 2.5;
                  output p = line.pressure; cycle { duration: 10 s };"#;
    for step in [1e-3, 0.3] {
        let table = run(text, step);
        let turns: Vec<f64> = table.events.iter().filter(|it| it.1.starts_with("full: when")).map(|it| it.0).collect();
        assert_eq!(turns.len(), 5);
        turns.iter().zip([0.4, 1.2, 2.0, 2.8, 3.6]).for_each(|(time, right)| assert_close(*time, right, 1e-7));
        assert_close(last(&table, "t"), 3.6, 1e-7);
        assert_close(last(&table, "p"), 160e5, 1.0);
    }
}

#[test]
fn a_stopped_run_takes_no_step_until_its_cause_is_gone() {
    let mut sim = start("param most = 0.2505; state x = 0; der x = 1 Hz; stop when x > most;");
    sim.advance(1.0).unwrap();
    assert!(sim.has_stopped());
    assert_close(sim.time(), 0.2505, 1e-8);
    let error = sim.step().unwrap_err();
    assert_eq!((error.kind(), error.name()), (ErrorKind::Stopped, "stop when x > most"));
    sim.set_param("most", 9.0).and(sim.advance(1.0)).unwrap();
    assert_close(sim.time(), 1.2505, 1e-8);
    assert_close(sim.state("x").unwrap(), sim.time(), 1e-12);
}

#[test]
fn a_when_sets_all_from_the_values_before_and_not_at_the_start() {
    let mut sim = start(
        "discrete a = 1; discrete b = 2; discrete early = false; input go = 0;
         when go > 0.5 { a = b; b = a; } when time < 1 s { early = true; } output y = 10 * a + b; output z = early;",
    );
    for (go, right) in [(0.0, 12.0), (1.0, 21.0), (1.0, 21.0), (0.0, 21.0), (1.0, 12.0)] {
        sim.set_input("go", go).and(sim.step()).unwrap();
        assert_eq!([read(&sim, "y"), read(&sim, "z")], [right, 0.0]);
    }
    assert_eq!(sim.events().map(|it| (it.name, it.count, it.time)).collect::<Vec<_>>(), [("when go > 0.5", 2, 0.004)]);
}

#[test]
fn a_sequence_drives_the_cycle_and_a_latch_remembers() {
    let text = "input lever = 0; state x = 0 m; der x = lever * 2 [m/s];
                sequence job { raise until x > 1.5 m; pause until elapsed > 0.4 s; lower until x < 0.5 m; }
                part was_high = latch { set: x > 1.4 m, reset: job.done }; output high = was_high.on; output y = x;
                cycle { duration: 2 s, lever: if job.raise { 1 } else if job.lower { -1 } else { 0 } };";
    for step in [1e-3, 0.5] {
        let table = run(text, step);
        let steps: Vec<_> = table.events.iter().filter(|event| event.1.starts_with("job")).collect();
        assert_eq!(steps.iter().map(|event| &event.1).collect::<Vec<_>>(), ["job.pause", "job.lower", "job.done"]);
        steps.iter().zip([0.75, 1.15, 1.65]).for_each(|(event, right)| assert_close(event.0, right, 1e-7));
        assert_close(last(&table, "y"), 0.5, 1e-7);
        let high = |time: f64| table.column("high").unwrap()[(time / step).round() as usize];
        assert_eq!([0.5, 1.5, 2.0].map(high), [0.0, 1.0, 0.0]);
    }
}

#[test]
fn a_pin_shears_at_its_load_even_within_a_step() {
    // The spring swings the mass at 1000 rad/s, and the pin's load first reaches half its peak after a twelfth of a period.
    let text = "body m = rigid { mass: 1 kg }; joint j = prismatic(ground, m) { start: 0 m, speed: 1 [m/s] };
                discrete whole = true; force j = if whole { -1e6 [N/m] * j.position } else { 0 };
                when -j.acceleration > 500 [m/s^2] { whole = false; } output v = j.speed; cycle { duration: 0.1 s };";
    let table = run(text, 0.0125);
    assert_close(table.events[0].0, std::f64::consts::FRAC_PI_6 * 1e-3, 1e-6);
    assert_close(last(&table, "v"), 0.75_f64.sqrt(), 1e-3);
}

#[test]
fn without_error_control_an_event_waits_for_the_end_of_its_step() {
    for solver in ["tolerance: off", "max_iterations: 3"] {
        let mut sim = start(&format!("state x = 0; der x = 1 Hz; when x > 0.0104 {{ x = 0; }} solver {{ {solver} }};"));
        sim.advance(0.015).unwrap();
        assert_eq!((sim.events().next().unwrap().time, sim.statistics().splits), (0.011, 0));
        assert_close(sim.state("x").unwrap(), 0.004, 1e-12);
    }
}

#[test]
fn a_requirement_on_a_state_ends_the_run_with_its_message() {
    let mut sim = start(r#"state x = 0; der x = 1 Hz; require abs(x - 0.5004) > 1e-5, "it passes the mark";"#);
    let error = sim.advance(1.0).unwrap_err();
    assert_eq!((error.kind(), &*error.to_string()), (ErrorKind::InvalidValue, "at t = 0.5 s, it passes the mark"));
}

#[test]
fn mistakes_in_events_are_named() {
    let slide = "body b = rigid { mass: 1 kg }; joint j = prismatic(ground, b);";
    for (text, complaint) in [
        ("param p = 1; when time > 1 s { p = 2; }", "`p` is neither a `discrete` nor a `state`"),
        ("discrete d = 1 m; when time > 1 s { d = 2 s; }", "`d` needs a length"),
        ("discrete d = true; when time > 1 s { d = 1; }", "expected a condition"),
        ("discrete d = 0; when time > 1 s { d = 1; d = 2; }", "sets `d` twice"),
        ("discrete d = [1, 2];", "expected a number or a condition"),
        ("stop when time;", "expected a condition"),
        ("stop time > 1 s;", "expected `when`"),
        ("sequence job { }", "needs a step"),
        ("sequence job { go until true; go until true; }", "already has a `go`"),
        ("sequence job { go; } output y = job.go;", "expected `until`"),
        ("sequence job { raise until true; } output y = job.rise;", "did you mean `raise`"),
        (&format!("{slide} discrete d = 0 m; drive j = d;"), "cannot jump with a `discrete`"),
        (
            &format!("{slide} state x = 0 m; der x = 0; drive j = x; when time > 1 s {{ x = 1 m; }}"),
            "a `drive` follows",
        ),
    ] {
        let errors = Model::parse(text).expect_err(text).to_string();
        assert!(errors.contains(complaint) && errors.matches("<text>:").count() == 1, "{text}: {errors}");
    }
    let error = start("discrete d = 0; when time > 1 ms { d = 1 / d; }").advance(1.0).unwrap_err();
    assert!(error.to_string().contains("sets a value that is not a finite number"), "{error}");
}
