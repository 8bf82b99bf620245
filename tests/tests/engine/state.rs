//! A simulation's state: read, set, and stored as bytes.

use flatmech::{ErrorKind, RestoreError, Settings, Simulation, Solver, generic};
use flatmech_tests::state_of;

flatmech::mechanism! {
    // The stored sample is of this model, so it must keep its variables.
    mod slider {
        param mass = 3 kg;
        input torque = 0 Nm;
        body crank = beam { mass: 1 kg, length: 0.1 m };
        body rod = beam { mass: 2 kg, length: 0.3 m };
        body block = rigid { mass };
        joint pin = revolute(ground, crank) { start: 30 deg };
        joint elbow = revolute(crank.tip, rod) { guess: -40 deg };
        joint rail = prismatic(ground, block) { guess: 0.4 m };
        cut wrist = revolute(rod.tip, block);
        force pin = torque;
        state lag = 1;
        der lag = -lag / 2 s;
        sample count = count + 1 { period: 0.1 s, start: 0 };
        output angle = pin.position;
        output x = rail.position;
        output v = rail.speed;
        output decayed = lag;
        output counted = count;
    }

    mod hoist {
        param hold = guess(100 N);
        gravity [-10, 0] [m/s^2];
        body load = rigid { mass: 50 kg };
        joint rail = prismatic(ground, load) { start: 0 m };
        force rail = hold;
        start at_rest;
        output speed = rail.speed;
    }
}

/// Where the block stands with the crank at an angle.
fn block_at(angle: f64) -> f64 {
    0.1 * angle.cos() + (0.09 - 0.01 * angle.sin().powi(2)).sqrt()
}

fn driven_slider() -> Simulation<slider::Model> {
    let mut sim = Simulation::<slider::Model>::new(slider::Params { mass: 4.0 }).unwrap();
    let mut settings = sim.settings();
    (settings.step, settings.damping) = (5e-4, 0.1);
    sim.set_settings(settings).unwrap();
    sim.inputs_mut().torque = 0.2;
    sim.advance(0.55).unwrap();
    sim
}

#[test]
fn setting_a_joint_moves_the_others_to_close_the_loop() {
    let mut sim = Simulation::<slider::Model>::new(Default::default()).unwrap();
    sim.set_state(&[("pin.position", 1.0), ("pin.speed", 2.0), ("lag", 5.0)]).unwrap();
    let slope = (block_at(1.0 + 1e-6) - block_at(1.0 - 1e-6)) / 2e-6;
    assert_eq!((sim.state("pin.position").unwrap(), sim.outputs().decayed), (1.0, 5.0));
    assert!((sim.outputs().x - block_at(1.0)).abs() < 1e-9 && (sim.outputs().v - 2.0 * slope).abs() < 1e-8);
    let kinetic = sim.energy().kinetic;
    sim.advance(1.0).unwrap();
    assert!((sim.energy().kinetic / kinetic - 1.0).abs() < 1e-4 && sim.energy().drift.abs() < 1e-4 * kinetic);
    assert!((sim.outputs().decayed - 5.0 * (-0.5_f64).exp()).abs() < 1e-6);
}

#[test]
fn a_state_that_cannot_be_is_refused_and_changes_nothing() {
    let mut sim = driven_slider();
    let before = sim.to_bytes();
    let refusals = [
        (&[("rail.position", 1.0)][..], ErrorKind::OpenLoop, "`wrist`"),
        (&[("pin.position", 0.0), ("rail.position", 0.3)], ErrorKind::OpenLoop, "`wrist`"),
        (&[("pin.speed", f64::NAN)], ErrorKind::InvalidValue, "`pin`"),
        (&[("pin.sped", 0.0)], ErrorKind::UnknownName, "did you mean `pin.speed`"),
    ];
    for (given, kind, words) in refusals {
        let error = sim.set_state(given).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
    }
    assert_eq!(sim.to_bytes(), before);
}

#[test]
fn a_whole_state_passes_from_one_solver_to_the_other() {
    let generated = driven_slider();
    let mut other = generic::Model::of::<slider::Model>().start(&[]).unwrap();
    other.set_state_values(&state_of(&generated)).unwrap();
    assert_eq!(other.state_names(), generated.state_names());
    assert!(state_of(&other).iter().zip(state_of(&generated)).all(|(new, old)| (new - old).abs() < 1e-6));
}

#[test]
fn a_free_rotation_is_set_by_its_rotation_vector() {
    let text = "body top = rigid { mass: 1 kg, inertia: 1 [kg*m^2] }; joint ball = spherical(ground, top);
                output nose = top.x_axis;";
    let mut sim = generic::Model::parse(text).unwrap().start(&[]).unwrap();
    sim.set_state(&[("ball.position.z", 2.5), ("ball.speed.z", 1.0)]).unwrap();
    assert!((sim.output("nose.y").unwrap() - 2.5_f64.sin()).abs() < 1e-12);
    sim.advance(1.0).unwrap();
    assert!((sim.state("ball.position.z").unwrap() - (3.5 - std::f64::consts::TAU)).abs() < 1e-9);
}

#[test]
fn a_restored_simulation_goes_on_to_the_bit() {
    fn check<S: Solver>(mut original: Simulation<S>, mut restored: Simulation<S>) {
        restored.restore(&original.to_bytes()).unwrap();
        original.advance(0.5).and(restored.advance(0.5)).unwrap();
        assert_eq!(state_of(&restored), state_of(&original));
        assert_eq!(restored.to_bytes(), original.to_bytes());
    }
    check(driven_slider(), Simulation::new(Default::default()).unwrap());
    let fresh = generic::Model::of::<slider::Model>().start(&[]).unwrap();
    let mut generic = fresh.clone();
    generic.restore(&driven_slider().to_bytes()).unwrap();
    generic.advance(0.0123).unwrap();
    check(generic, fresh);
}

/// What [`driven_slider`] holds, by closed forms.
fn assert_is_the_driven_slider<S: Solver>(mut sim: Simulation<S>) {
    assert!((sim.time() - 0.55).abs() < 1e-12);
    assert_eq!((sim.param_values(), sim.settings().step, sim.settings().damping), (&[4.0][..], 5e-4, 0.1));
    assert_eq!((sim.statistics().steps, sim.output("counted").unwrap()), (1100, 6.0));
    sim.advance(0.5).unwrap();
    let (angle, energy) = (sim.output("angle").unwrap(), sim.energy());
    assert!((sim.output("x").unwrap() - block_at(angle)).abs() < 1e-8);
    assert!((sim.output("decayed").unwrap() - (-0.525_f64).exp()).abs() < 1e-6);
    assert!((energy.kinetic / (0.2 * (angle - 30_f64.to_radians())) - 1.0).abs() < 1e-3 && energy.drift.abs() < 1e-3);
    assert_eq!(sim.output("counted").unwrap(), 11.0);
}

#[test]
fn version_1_opens_on_both_solvers() {
    let bytes = include_bytes!("../../data/state_1.bin");
    let mut generated = Simulation::<slider::Model>::new(Default::default()).unwrap();
    let mut generic = generic::Model::of::<slider::Model>().start(&[]).unwrap();
    generated.restore(bytes).and(generic.restore(bytes)).unwrap();
    assert_is_the_driven_slider(generated);
    assert_is_the_driven_slider(generic);
}

#[test]
fn version_1_opens_although_the_parts_have_gained_states() {
    let mut sim = flatmech_tests::start(include_str!("../../data/parts_state_1.mech"));
    sim.restore(include_bytes!("../../data/parts_state_1.bin")).unwrap();
    let (pressure, temperature) = (sim.output("pressure").unwrap(), sim.output("temperature").unwrap());
    assert!((sim.time() - 5.0).abs() < 1e-9 && temperature > 303.15);
    assert_eq!(sim.state("fluid.lagged_temperature").unwrap(), temperature);
    // The accumulator settles on its new gas law. The pump then turns the motor at a fifth of its own 1500 rpm, as before.
    sim.advance(3.0).unwrap();
    assert!((sim.output("speed").unwrap() / (10.0 * std::f64::consts::PI) - 1.0).abs() < 2e-3);
    assert!((sim.output("pressure").unwrap() / pressure - 1.0).abs() < 2e-3);
}

#[test]
fn bytes_that_are_not_a_whole_state_of_this_model_are_refused() {
    let (bytes, mut sim) = (driven_slider().to_bytes(), Simulation::<slider::Model>::new(Default::default()).unwrap());
    let before = sim.to_bytes();
    assert_eq!(sim.restore(b"t,angle\n0,1\n"), Err(RestoreError::NotAState));
    assert_eq!(sim.restore(b"flatmech state\n\x09"), Err(RestoreError::LaterVersion(9)));
    for place in 0..bytes.len() {
        let mut altered = bytes.clone();
        altered[place] ^= 0x81;
        assert!(sim.restore(&altered).is_err() && sim.restore(&bytes[..place]).is_err(), "byte {place}");
    }
    assert_eq!(sim.to_bytes(), before);
    let error = Simulation::<hoist::Model>::new(Default::default()).unwrap().restore(&bytes).unwrap_err();
    assert_eq!(error.to_string(), "the state is from another model: it lacks the parameter `hold`");
}

#[test]
fn a_guess_can_be_set_back_to_its_first_value() {
    let mut sim = Simulation::<hoist::Model>::new(Default::default()).unwrap();
    sim.set_params(Default::default()).unwrap();
    assert!((sim.params().hold - 500.0).abs() < 1e-6, "a guess that was never touched stays solved");
    sim.set_params(hoist::Params { hold: 700.0 }).unwrap();
    sim.set_params(hoist::Params { hold: 100.0 }).unwrap();
    sim.advance(1.0).unwrap();
    assert!((sim.outputs().speed + 8.0).abs() < 1e-9);

    let mut by_name = Simulation::<hoist::Model>::new(Default::default()).unwrap();
    by_name.set_param("hold", 100.0).unwrap();
    assert_eq!(by_name.params().hold, 100.0);
}

#[test]
fn the_default_settings_are_those_of_a_model_with_no_solver_statement() {
    assert_eq!(Simulation::<hoist::Model>::new(Default::default()).unwrap().settings(), Settings::default());
}

#[test]
fn threads_share_a_generic_model() {
    let model = &generic::Model::of::<slider::Model>();
    std::thread::scope(|scope| {
        for mass in [1.0, 2.0, 3.0] {
            scope.spawn(move || {
                let mut sim = model.start(&[("mass", mass)]).unwrap();
                sim.advance(0.2).unwrap();
                assert!((sim.output("decayed").unwrap() - (-0.1_f64).exp()).abs() < 1e-7);
            });
        }
    });
}

#[test]
fn a_load_error_gives_its_places_as_data() {
    let error = generic::Model::parse("param a = 1 m;\n  output b = c;").unwrap_err();
    let [problem] = error.problems() else { panic!("{error}") };
    assert_eq!((&*problem.file, problem.line, problem.column), ("<text>", 2, 14));
    assert!(problem.message.contains("`c`") && error.to_string().contains(&problem.message));
    let missing = generic::Model::load("no/such.mech").unwrap_err();
    assert_eq!((&*missing.problems()[0].file, missing.problems()[0].line), ("no/such.mech", 0));
}

#[test]
fn values_follow_their_names_when_a_model_is_reordered() {
    let laws = "output y = a + 10 * b + 100 * u + 1000 * v; der p = 0 [1/s]; der q = 0 [1/s];";
    let statements =
        [["param a = 1;", "param b = 2;"], ["input u = 3;", "input v = 4;"], ["state p = 5;", "state q = 6;"]];
    let mut first = flatmech_tests::start(&(statements.concat().concat() + laws));
    first.step().unwrap();
    for swapped in 0..statements.len() {
        let mut statements = statements;
        statements[swapped].reverse();
        let mut second = flatmech_tests::start(&(statements.concat().concat() + laws));
        second.restore(&first.to_bytes()).unwrap();
        assert_eq!([second.output("y"), second.state("p"), second.state("q")], [Ok(4321.0), Ok(5.0), Ok(6.0)]);
    }
}
