//! The API that users drive, and what it says when a run goes wrong.

use flatmech::{ErrorKind, Simulation, generic};
use flatmech_models::{crane, four_bar};
use flatmech_tests::{assert_close, start};

flatmech::mechanism! {
    #[allow(dead_code)]
    mod cart {
        //! A doc comment stays text:
        //! ```
        //! not Rust, and never run
        //! ```
        param mass = 2 kg;
        param type = [1, 2] m;
        /// Up to `10 N`; [not a link].
        input push = 0 N;
        input root = 1;
        require abs(push) <= 10 N, "the push is at most 10 N";
        body car = rigid { mass };
        joint rail = prismatic(ground.at(type), car);
        force rail = push * sqrt(root);
        output at = car.position;
        output speed = rail.speed;
    }
}

#[test]
fn the_four_bar_is_driven_as_the_design_shows() {
    fn is_portable<T: Clone + Send>(_: &T) {}
    let mut sim =
        Simulation::<four_bar::Model>::new(four_bar::Params { pump_pressure: 9e6, ..Default::default() }).unwrap();
    is_portable(&sim);
    assert_close(sim.outputs().angle, 60_f64.to_radians(), 1e-15);
    sim.inputs_mut().command = 10.0;
    sim.advance(0.1).unwrap();
    let mut copy = sim.clone();
    sim.step().and(copy.step()).unwrap();
    assert!(sim.outputs() == copy.outputs() && sim.outputs().length > 3_f64.sqrt() + 1e-3);
    assert_close(sim.time(), 0.101, 1e-15);
}

#[test]
fn advance_lands_on_any_time_and_vectors_are_arrays() {
    let mut sim =
        Simulation::<cart::Model>::new(cart::Params { r#type: [3.0, 4.0, 5.0], ..Default::default() }).unwrap();
    sim.inputs_mut().push = 4.0;
    (0..7).try_for_each(|_| sim.advance(0.0123456)).unwrap();
    assert_close(sim.time(), 7.0 * 0.0123456, 1e-14);
    assert_close(sim.outputs().at[0], 3.0 + sim.time().powi(2), 1e-12);
    assert_eq!((sim.outputs().at[2], sim.settings().step), (5.0, 1e-3));
    assert!([f64::NAN, -1.0, f64::INFINITY].iter().all(|&duration| sim.advance(duration).is_err()));
    let push = sim.input_list().next().unwrap();
    assert_eq!((push.name, push.unit, push.doc), ("push", "N", "Up to `10 N`; [not a link]."));
}

#[test]
fn new_parameters_keep_the_state_and_the_solved_guesses() {
    let mut sim = Simulation::<crane::Model>::new(Default::default()).unwrap();
    let (neutral, before) = (sim.params().neutral, sim.outputs());
    sim.set_params(crane::Params { payload_mass: 300.0, ..Default::default() }).unwrap();
    assert_eq!((sim.params().neutral, sim.outputs()), (neutral, before));
    sim.advance(1.0).unwrap();
    assert!(sim.outputs().angle < before.angle - 1e-3 && sim.energy().drift.abs() < 0.1);

    let error = sim.set_params(crane::Params { payload_mass: -1.0, ..sim.params() }).unwrap_err();
    assert_eq!((error.kind(), error.name(), sim.params().payload_mass), (ErrorKind::InvalidValue, "payload", 300.0));
}

const LOOP: &str = "param reach = 1.5 m;
    body a = beam { mass: 1 kg, length: 1 m }; body b = beam { mass: 1 kg, length: 1 m };
    joint j = revolute(ground, a); joint k = revolute(a.tip, b);
    cut closure = revolute(b.tip, ground.at([reach, 0]));
    output elbow = k.position;";

#[test]
fn a_loop_closes_from_straight_guesses_and_again_when_its_geometry_changes() {
    let mut sim = start(LOOP);
    assert_close(sim.output("elbow").unwrap().abs(), 2.0 * 0.75_f64.acos(), 1e-10);
    sim.set_param("reach", 1.0).unwrap();
    sim.advance(0.01).unwrap();
    assert_close(sim.output("elbow").unwrap().abs(), 2.0 * 0.5_f64.acos(), 1e-10);
}

#[track_caller]
fn fails(text: &str, params: &[(&str, f64)], kind: ErrorKind, name: &str, words: &str) {
    let error = generic::Model::parse(text).unwrap().start(params).and_then(|mut sim| sim.advance(3.0)).unwrap_err();
    assert!(error.kind() == kind && error.name() == name && error.to_string().contains(words), "{error:?}");
}

#[test]
fn a_start_that_is_impossible_names_the_part_and_the_amount() {
    fails(LOOP, &[("reach", 2.25)], ErrorKind::OpenLoop, "closure", "stays 0.250 m open");
    fails(LOOP, &[("reach", f64::NAN)], ErrorKind::InvalidValue, "reach", "not a finite number");
    fails(LOOP, &[("raech", 1.0)], ErrorKind::UnknownName, "raech", "did you mean `reach`?");
    fails(
        &LOOP.replace("(ground, a)", "(ground, a) { speed: 1 rpm }"),
        &[],
        ErrorKind::OpenLoop,
        "closure",
        "`speed`s given",
    );
    let hanging = "gravity [-10, 0] [m/s^2]; body b = rigid { mass: 500 kg }; joint j = prismatic(ground, b) { start: 1 m }; start at_rest;";
    fails(hanging, &[], ErrorKind::NoBalance, "j", "out of balance by 5.00e3 N");
    let sucked = format!(
        "{hanging} fluid {{ bulk_modulus: 1 GPa }}; volume v {{ size: 1 L }}; force j = -v.pressure * 1 [cm^2];"
    );
    fails(&sucked, &[], ErrorKind::NoBalance, "v", "below vacuum");
    fails(
        "body b = rigid { mass: 1 kg }; joint j = revolute(ground, b); force j = 1 Nm;",
        &[],
        ErrorKind::NoInertia,
        "j",
        "moves no mass",
    );
}

#[test]
fn a_step_that_cannot_be_solved_names_the_time_and_the_variable() {
    fails("state x = 1; der x = x^2 / 1 s;", &[], ErrorKind::NoConvergence, "x", "at t = 0.99");
    fails(
        "state x = 0; der x = sqrt(1 - time / 2 s) / 1 s;",
        &[],
        ErrorKind::NoConvergence,
        "x",
        "at t = 2 s, the equation of the state `x`",
    );
    let overreach = "body a = beam { mass: 1 kg, length: 1 m }; joint j = revolute(ground, a) { guess: 1 rad };
        axis ram = distance(ground.at([1, 0] m), a.tip); drive ram = 1 m + 0.4 [m/s] * time;";
    let error = start(overreach).advance(3.0).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NoConvergence);
    assert_close(error.time(), 2.5, 0.0011);
}

#[test]
fn a_bad_input_leaves_the_last_good_state() {
    let mut sim = Simulation::<cart::Model>::new(Default::default()).unwrap();
    sim.inputs_mut().push = 4.0;
    sim.advance(0.5).unwrap();
    let good = (sim.time(), sim.outputs());
    let cases = [
        (f64::NAN, 1.0, "the input `push` is not a finite"),
        (11.0, 1.0, "at most 10 N"),
        (1.0, -1.0, "the joint `rail` gives no finite"),
    ];
    for (push, root, words) in cases {
        *sim.inputs_mut() = cart::Inputs { push, root };
        let error = sim.step().unwrap_err();
        assert!(error.to_string().contains(words) && error.time() == 0.5, "{error}");
        assert_eq!((sim.time(), sim.outputs()), good);
    }
    *sim.inputs_mut() = cart::Inputs { push: 4.0, root: 1.0 };
    sim.advance(0.5).unwrap();
    assert_close(sim.outputs().speed, 2.0, 1e-10);
}

#[test]
fn settings_out_of_range_are_refused() {
    let mut sim = Simulation::<cart::Model>::new(Default::default()).unwrap();
    let good = sim.settings();
    let changes: [fn(&mut flatmech::Settings); 4] =
        [|s| s.step = 0.0, |s| s.step = f64::NAN, |s| s.damping = 1.5, |s| s.max_iterations = Some(0)];
    for change in changes {
        let mut settings = good;
        change(&mut settings);
        assert_eq!((sim.set_settings(settings).unwrap_err().kind(), sim.settings()), (ErrorKind::InvalidValue, good));
    }
}

#[test]
fn expressions_mean_what_the_language_says() {
    let cases = [
        ("1 + 2 * 3^2", 19.0),
        ("-2^2 + 2^-1 + 2^3^2", 508.5),
        ("10 V / 5 V + 0bar / 1 Pa", 2.0),
        ("1 barg - -0.5 barg", 1.5e5),
        ("0 psig", 101_325.0),
        ("75 [mL/rev] * 1200 rpm", 1.5e-3),
        ("2 inch + 1_000 um + 1e1mm", 0.0618),
        ("norm([3, 4] m) + dot(cross([1, 0], [0, 1]), [0, 0, 2] m)", 7.0),
        ("if 1 < 2 && !(2 <= 1) || false { 1 } else { 2 }", 1.0),
        ("clamp(5, 0, 2) + min(1, 2) + max(1, 2) + sign(-3) + abs(-3) + smoothstep(0, 2, 0.5)", 7.156_25),
        ("root(-8 bar) / root(1 bar)", -(8_f64.sqrt())),
        ("table { 0 V => 0, 10 V => 1, 20 V => 5 }(15 V) + table { 1 => 7 }(-9)", 10.0),
        ("table { 0 => table { 0 => 0, 1 => 1 }, 2 => table { 0 => 10, 1 => 31 } }(1, 0.5)", 10.5),
        ("(|x, y| x - y)(5, 3) + 50%", 2.5),
        ("rate(3 m * sin(2 [rad/s] * time))", 6.0),
    ];
    for (expression, value) in cases {
        assert_close(start(&format!("output y = {expression};")).output("y").unwrap(), value, 1e-12 * f64::abs(value));
    }
}

#[test]
fn mass_over_time_is_a_damping_as_a_parameter_and_a_flow_as_an_output() {
    let sim = flatmech_tests::start("param c = 2 [N*s/m]; output rate = c;");
    assert!(sim.param_list().chain(sim.output_list()).map(|variable| variable.unit).eq(["N*s/m", "kg/s"]));
}

#[test]
fn parameters_and_inputs_are_listed_in_the_order_of_the_text_though_read_in_another() {
    let mut sim = flatmech_tests::start(
        "param a = 1; input u = 2; param b = [3, 4, 5] m; input v = 6 N; param c = 7 kg;
         body cart = rigid { mass: c }; joint rail = prismatic(ground.at(b), cart); force rail = v * u * a;
         cycle { duration: 1 s, v: 14 N }; output pace = rail.acceleration;",
    );
    assert!(sim.param_list().map(|param| param.name).eq(["a", "b.x", "b.y", "b.z", "c"]));
    assert!(sim.input_list().map(|input| input.name).eq(["u", "v"]));
    sim.step_cycle().unwrap();
    assert_close(sim.output("pace").unwrap(), 4.0, 1e-9);
}
