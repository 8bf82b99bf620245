//! The Kalman filter, against its paper, closed forms, and machines whose truth is known.

use flatmech::{ErrorKind, Filter, Simulation, Solver, Tuning, generic};
use flatmech_models::estimator_four_bar::{Model as FourBar, Params, Readings};
use flatmech_tests::kalman_paper::{STEPS, errors, measured, noisy, normal, truth, wrong_model};
use flatmech_tests::{Strict, assert_close, fixed_step, start};

fn tuned(change: impl FnOnce(&mut Tuning)) -> Tuning {
    let mut tuning = Tuning::default();
    change(&mut tuning);
    tuning
}

fn four_bar(params: Params, tuning: Tuning) -> Filter<FourBar> {
    Filter::new(Simulation::new(params).unwrap(), tuning).unwrap()
}

fn outputs<S: Solver>(sim: &Simulation<S>) -> Vec<f64> {
    let mut values = vec![0.0; sim.output_list().len()];
    sim.output_values(&mut values);
    values
}

fn bands<S: Solver>(filter: &Filter<S>) -> Vec<f64> {
    let mut values = outputs(filter.simulation());
    filter.band_values(&mut values);
    values
}

/// Follows a machine whose sensors have the names of outputs, and calls `each` after every correction.
fn track<S: Solver>(
    mut machine: Simulation<generic::Model>,
    filter: &mut Filter<S>,
    noises: &[f64],
    steps: usize,
    mut each: impl FnMut(&Simulation<generic::Model>, &Filter<S>),
) {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..steps {
        machine.step_cycle().unwrap();
        filter.step_cycle().unwrap();
        let sensors = filter.sensor_list().zip(noises);
        let readings: Vec<f64> =
            sensors.map(|(sensor, noise)| machine.output(sensor.name).unwrap() + noise * normal(&mut random)).collect();
        filter.correct_values(&readings).unwrap();
        each(&machine, filter);
    }
}

#[test]
fn the_papers_filter_comes_within_a_factor_of_two_of_its_errors() {
    let truth = truth();
    for (set, published) in [(1, [0.23, 12.02, 0.34, 0.33, 0.28]), (2, [0.10, 0.28, 0.34, 0.33, 0.28])] {
        let found = errors(&truth, Tuning::paper(), set, 1000, 4).unwrap();
        assert!(
            found.iter().zip(published).all(|(found, published)| (0.5..2.0).contains(&(found / published))),
            "{found:?}"
        );
    }
}

#[test]
fn the_default_filter_does_as_well_as_the_papers_and_converges_where_that_fails() {
    let truth = truth();
    for (set, hertz) in [(1, 1000), (2, 1000), (3, 200)] {
        let [ours, papers] =
            [Tuning::default(), Tuning::paper()].map(|tuning| errors(&truth, tuning, set, hertz, 20).unwrap());
        assert!(
            ours.iter().zip(papers).all(|(ours, papers)| *ours <= 1.1 * papers),
            "set {set}: {ours:?} against {papers:?}"
        );
    }
    // The encoder alone is 1.67% off.
    assert!(errors(&truth, Tuning::default(), 1, 100, 2).unwrap()[0] < 0.4);
    assert!(!errors(&truth, Tuning::paper(), 1, 100, 2).is_ok_and(|errors| errors[0] < 1.67));
}

#[test]
fn the_default_tuning_tolerates_a_wrong_pump_pressure_that_it_may_not_estimate() {
    let errors = errors(&truth(), tuned(|tuning| tuning.estimate_params = false), 1, 1000, 2).unwrap();
    // It still does better than the encoder alone.
    assert!(errors[0] < 1.67, "{errors:?}");
}

flatmech::mechanism! {
    // With white noise on the crank's acceleration and on each pressure's rate, held over a step.
    mod disturbed {
        include "../models/mech/estimator_four_bar.mech";
        input jolt = 0 [1/s^2];
        let a = z1.position; let b = a + z2.position; let c = b + z3.position;
        let r2 = -2 * sin(a - c) / (8 * sin(b - c));
        let r3 = -2 * sin(a - b) / (5 * sin(c - b));
        force z1 = jolt * (2 * 4 / 3 + 8 * (4 + 64 * r2^2 / 3 + 16 * r2 * cos(a - b)) + 5 * 25 * r3^2 / 3) * 1 [kg*m^2];
        input d1 = 0 [Pa/s]; input d2 = 0 [Pa/s]; input d3 = 0 [Pa/s];
        let hose = 1 / 1500 MPa + 1 / 550 MPa; let barrel = 1 / 1500 MPa + 1 / 31.5 GPa;
        flow tank -> line = d1 * 47.1 mL * hose;
        flow tank -> piston_side = d2 * (31.4 mL * hose + lift.piston_area * lift.travel * barrel);
        flow tank -> rod_side = d3 * (78.5 mL * hose + lift.annulus_area * (0.9 m - lift.travel) * barrel);
    }
}

#[test]
fn the_band_holds_the_truth_nineteen_times_in_twenty_under_the_noise_that_the_filter_assumes() {
    let tuning = tuned(|tuning| (tuning.flow_noise, tuning.state_noise, tuning.estimate_params) = (0.0, 0.0, false));
    let arm = Simulation::<FourBar>::new(Params::default()).unwrap().description().unknowns[0].arm;
    // The angle's error changes so slowly that a run is about one sample of it.
    let (mut held, seeds) = ([0.0; 5], 150);
    for seed in 0..seeds {
        let mut machine = fixed_step(Simulation::<disturbed::Model>::new(Default::default()).unwrap());
        let (mut filter, mut random) = (four_bar(Params::default(), tuning), fastrand::Rng::with_seed(seed));
        for step in 0..STEPS {
            let noises =
                [tuning.speed_noise / arm, tuning.pressure_noise, tuning.pressure_noise, tuning.pressure_noise];
            let [jolt, d1, d2, d3] = noises.map(|noise| noise / 1e-3_f64.sqrt() * normal(&mut random));
            *machine.inputs_mut() = disturbed::Inputs { jolt, d1, d2, d3, command: 0.0 };
            machine.step_cycle().unwrap();
            filter.step_cycle().unwrap();
            let all = outputs(&machine);
            let truth = [0, 1, 3, 4, 5].map(|index| all[index]);
            filter.correct_values(&noisy(&truth, &mut random)).unwrap();
            if step % 100 == 50 {
                let (estimate, band) = (measured(filter.outputs()), measured(filter.bands()));
                (0..5).for_each(|i| held[i] += f64::from((estimate[i] - truth[i]).abs() <= band[i]));
            }
        }
    }
    let shares = held.map(|count| count / (seeds as f64 * (STEPS / 100) as f64));
    println!("the bands held {shares:?}");
    assert!(shares.iter().all(|share| (0.90..=0.99).contains(share)), "{shares:?}");
}

#[test]
fn a_free_cart_settles_at_the_closed_form_covariance() {
    let cart = "body cart = rigid { mass: 2 kg }; joint rail = prismatic(ground, cart);
                sensor x = rail.position { noise: 10 mm }; output x = rail.position; output v = rail.speed;";
    for mut tuning in [Tuning::default(), Tuning::paper()] {
        (tuning.speed_noise, tuning.least_noise) = (0.01, 1.0);
        let mut filter = Filter::new(start(cart), tuning).unwrap();
        track(start(cart), &mut filter, &[0.01], 3000, |_, _| {});
        // The double integrator's Riccati equation, with the densities q of the acceleration and r of the sensor.
        let (q, r): (f64, f64) = (1e-4, 1e-4 * 1e-3);
        let expected =
            [q.powf(0.25) * r.powf(0.75), q.powf(0.75) * r.powf(0.25)].map(|p| 1.96 * (2_f64.sqrt() * p).sqrt());
        bands(&filter).into_iter().zip(expected).for_each(|(band, expected)| assert_close(band / expected, 1.0, 0.005));
    }
}

#[test]
fn the_transition_is_the_derivative_of_the_step() {
    // With no other doubt and no readings, a band is the pump's own, times the output's slope by it.
    let certain = tuned(|tuning| {
        (tuning.position_spread, tuning.speed_spread, tuning.pressure_spread, tuning.state_spread) =
            (0.0, 0.0, 0.0, 0.0);
        (tuning.speed_noise, tuning.pressure_noise, tuning.flow_noise, tuning.state_noise) = (0.0, 0.0, 0.0, 0.0);
    });
    // The transition is of first order where the model changes, as it does when the valve opens.
    let start = |pump_pressure| {
        let mut sim = fixed_step(Simulation::<FourBar>::new(Params { pump_pressure, ..Params::default() }).unwrap());
        let mut settings = sim.settings();
        settings.step = 5e-5;
        sim.set_settings(settings).map(|()| sim).unwrap()
    };
    let (mut filter, mut sides) = (Filter::new(start(7.6e6), certain).unwrap(), [7.59e6, 7.61e6].map(start));
    for steps in [1010, 20, 970] {
        for _ in 0..20 * steps {
            filter.step_cycle().unwrap();
            sides.iter_mut().for_each(|side| side.step_cycle().unwrap());
        }
        let (pump_band, [low, high]) = (filter.param_estimates().next().unwrap().2, sides.each_ref().map(outputs));
        // Just after the valve opens, the force and its work are small differences of the pressures.
        let (within, compared) = if filter.time() < 1.1 { (1e-2, 6) } else { (2e-3, 8) };
        for (index, band) in bands(&filter).into_iter().enumerate().take(compared) {
            assert_close(band / pump_band / ((high[index] - low[index]) / 2e4).abs(), 1.0, within);
        }
    }
}

#[test]
fn generated_code_and_dual_numbers_give_the_same_filter() {
    let wrong = [("g", 8.81), ("pump_pressure", 5.6e6), ("start_angle", 71_f64.to_radians()), ("start_pressure", 3e6)];
    // With error control, the two could split a step differently.
    let generic = fixed_step(generic::Model::of::<FourBar>().start(&wrong).unwrap());
    let generated = fixed_step(wrong_model(Tuning::default()).simulation().clone());
    let (mut generic, mut random) = (Filter::new(generic, Tuning::default()).unwrap(), fastrand::Rng::with_seed(2));
    let mut generated = Filter::new(generated, Tuning::default()).unwrap();
    for row in &truth()[1..1500] {
        let readings = noisy(row, &mut random);
        generated.step_cycle().and_then(|()| generated.correct_values(&readings)).unwrap();
        generic.step_cycle().and_then(|()| generic.correct_values(&readings)).unwrap();
    }
    for (index, band) in bands(&generated).into_iter().enumerate() {
        assert_close(bands(&generic)[index] / band, 1.0, 1e-4);
        assert_close(outputs(generic.simulation())[index], outputs(generated.simulation())[index], 1e-3 * band);
    }
}

#[test]
fn the_cranes_payload_is_found_from_its_angle_and_pressures() {
    let sensors = "sensor angle = luff.position { noise: 0.5 deg };
                   sensor p1 = upper.pressure { noise: 0.15 bar };
                   sensor p2 = lower.pressure { noise: 0.15 bar };
                   estimate payload_mass;";
    let crane = generic::Model::of::<flatmech_models::crane::Model>().with(sensors).unwrap();
    for guess in [100.0, 400.0] {
        let mut filter = Filter::new(crane.start(&[("payload_mass", guess)]).unwrap(), Tuning::default()).unwrap();
        let mut worst: f64 = 0.0;
        track(crane.start(&[]).unwrap(), &mut filter, &[0.0087, 0.15e5, 0.15e5], 1000, |_, filter| {
            let error = (filter.param_estimates().next().unwrap().1 / 250.0 - 1.0).abs();
            worst = if filter.time() > 5.0 { worst.strict_max(error) } else { 0.0 };
        });
        println!("from {guess} kg: at worst {worst}, at last {:?}", filter.param_estimates().next());
        assert!(filter.time() > 5.0 && worst < 0.02, "{worst}");
    }
}

#[test]
fn an_accelerometer_finds_an_unknown_force_without_delay() {
    let model = generic::Model::parse(
        "param push = 0 N; estimate push { spread: 100 N };
         body cart = rigid { mass: 4 kg }; joint rail = prismatic(ground, cart); force rail = push;
         sensor shaken = cart.acceleration { noise: 0.01 [m/s^2] };",
    );
    let mut filter = Filter::new(model.unwrap().start(&[]).unwrap(), Tuning::default()).unwrap();
    filter.correct_values(&[3.0, 0.0, f64::NAN]).unwrap();
    let (_, push, band) = filter.param_estimates().next().unwrap();
    assert_close(push, 12.0, 1e-4);
    assert_close(band, 1.96 * 0.04, 1e-4);
    let innovations: Vec<_> =
        filter.innovations().map(|innovation| innovation.map(|it| (it.value, it.spread.round()))).collect();
    assert_eq!(innovations, [Some((3.0, 25.0)), Some((0.0, 0.0)), None]);
}

#[test]
fn the_loop_is_closed_on_its_own_branch_after_a_large_correction() {
    let mut filter = four_bar(Params::default(), tuned(|tuning| tuning.position_spread = 100.0));
    let start_angle = 10_f64.to_radians();
    filter.correct(&Readings { angle: start_angle, ..Readings::default() }).unwrap();
    assert!(filter.simulation().loop_gap() < 1e-9);
    let assembled = Simulation::<FourBar>::new(Params { start_angle, ..Params::default() }).unwrap();
    assert_close(filter.simulation().energy().potential, assembled.energy().potential, 1e-4);
    filter.step().unwrap();
}

#[test]
fn a_crank_is_followed_through_the_dead_points_of_the_coordinate_that_it_started_from() {
    let text = "param swing = 1 [rad/s];
        body rocker = beam { mass: 1 kg, length: 3 m }; body coupler = beam { mass: 1 kg, length: 4 m };
        body crank = beam { mass: 300 kg, length: 1 m };
        joint a = revolute(ground, rocker) { start: 75 deg, speed: swing };
        joint b = revolute(rocker.tip, coupler) { guess: -110 deg };
        joint c = revolute(coupler.tip, crank) { guess: -80 deg };
        cut d = revolute(crank.tip, ground.at([4, 0] m));
        solver { step: 2 ms };
        sensor angle = a.position { noise: 0.2 deg };
        output angle = a.position; output turn = a.position + b.position + c.position;";
    let model = generic::Model::parse(text).unwrap();
    let mut filter = Filter::new(model.start(&[("swing", 1.1)]).unwrap(), Tuning::default()).unwrap();
    let (mut missed, mut turned) = (0, 0.0);
    track(start(text), &mut filter, &[0.0035], 2500, |machine, filter| {
        turned = outputs(machine)[1];
        missed += usize::from((outputs(filter.simulation())[1] - turned).abs() > bands(filter)[1]);
        assert!(filter.simulation().loop_gap() < 1e-7 && bands(filter)[1] < 0.1);
    });
    assert!(turned.abs() > 10.0 && missed < 125, "turned {turned}, missed {missed}");
}

#[test]
fn redundant_constraints_and_every_method_can_be_filtered() {
    let truth = truth();
    let four_bar = generic::Model::of::<FourBar>();
    let twice = "cut again = revolute(rocker.tip, ground.at([10, 0] m));";
    let methods =
        ["method: double_step", "method: penalty", "integrator: generalized_alpha", "hydraulics: trapezoidal"];
    for change in methods.map(|fields| format!("solver {{ {fields} }};")).into_iter().chain([twice.to_owned()]) {
        let wrong = four_bar.with(&change).unwrap().start(&[("start_angle", 1.2), ("pump_pressure", 6e6)]).unwrap();
        let (mut filter, mut random) = (Filter::new(wrong, Tuning::default()).unwrap(), fastrand::Rng::with_seed(3));
        for row in &truth[1..1300] {
            filter.step_cycle().and_then(|()| filter.correct_values(&noisy(row, &mut random))).expect(&change);
        }
        assert_close(outputs(filter.simulation())[0], truth[1299][0], 2e-3);
        assert_close(filter.simulation().param("pump_pressure").unwrap(), 7.6e6, 0.4e6);
    }
}

#[test]
fn missing_and_gated_readings_change_nothing_and_a_lasting_one_is_believed() {
    let mut filter = four_bar(Params::default(), tuned(|tuning| tuning.gate = Some(5.0)));
    for row in &truth()[..100] {
        filter.step().and_then(|()| filter.correct_values(row)).unwrap();
    }
    let before = (filter.outputs(), filter.bands());
    filter.correct(&Readings { rate: f64::INFINITY, ..Readings::default() }).unwrap();
    assert!(filter.innovations().all(|innovation| innovation.is_none()));
    let spike = Readings { p3: 4e6, ..Readings::default() };
    for _ in 0..9 {
        filter.correct(&spike).unwrap();
        assert!(filter.innovations().last().flatten().unwrap().gated);
    }
    assert_eq!((filter.outputs(), filter.bands()), before);
    filter.correct(&spike).unwrap();
    assert!(!filter.innovations().last().flatten().unwrap().gated && filter.outputs().p3 > before.0.p3 + before.1.p3);
}

#[test]
fn readings_out_of_reach_are_refused_and_lose_nothing() {
    let mut filter = four_bar(Params::default(), Tuning::default());
    let before = (filter.outputs(), filter.bands());
    for angle in [1e3, 1e300] {
        let error = filter.correct(&Readings { angle, ..Readings::default() }).unwrap_err();
        assert!(error.kind() == ErrorKind::InvalidValue && error.to_string().contains("check their units"));
        assert_eq!((filter.outputs(), filter.bands()), before);
    }
    filter.step().unwrap();
}

/// Works the machine to and fro with sensors that come and go, and factorises the covariance as it goes.
fn soak(seconds: usize) {
    let (mut machine, mut filter) =
        (Simulation::<FourBar>::new(Params::default()).unwrap(), wrong_model(Tuning::default()));
    let mut random = fastrand::Rng::with_seed(4);
    for step in 0..seconds * 1000 {
        let (second, angle) = (step / 1000, machine.outputs().angle);
        let command = (100.0 * (angle - [0.8, 1.0, 1.2][second / 2 % 3])).clamp(-10.0, 10.0);
        (machine.inputs_mut().command, filter.inputs_mut().command) = (command, command);
        machine.step().and_then(|()| filter.step()).unwrap();
        let readings = noisy(&measured(machine.outputs()), &mut random);
        let present = |i: usize| step % (i + 1) == 0 && second % 7 != i + 1;
        filter
            .correct_values(&std::array::from_fn::<_, 5, _>(|i| if present(i) { readings[i] } else { f64::NAN }))
            .unwrap();
        if step % 997 == 996 {
            let (covariance, size) = filter.covariance();
            let mut rest = covariance.to_vec();
            for k in 0..size {
                assert!(rest[k * size + k] > 0.0, "pivot {k} at {second} s");
                for (i, j) in (k + 1..size).flat_map(|i| (k..size).rev().map(move |j| (i, j))) {
                    assert_eq!(covariance[i * size + j], covariance[j * size + i]);
                    rest[i * size + j] -= rest[i * size + k] / rest[k * size + k] * rest[k * size + j];
                }
            }
            assert!(filter.simulation().loop_gap() < 1e-7 && (filter.outputs().angle - angle).abs() < 0.05);
        }
    }
    assert_close(filter.params().pump_pressure, 7.6e6, 0.4e6);
}

#[test]
fn the_covariance_stays_symmetric_and_positive_for_minutes() {
    soak(120);
}

#[test]
#[ignore = "four hours of machine time; run it with --release -- --ignored"]
fn the_covariance_stays_symmetric_and_positive_for_hours() {
    soak(4 * 3600);
}

#[test]
fn faults_in_sensors_estimates_and_tuning_are_named() {
    for (statements, message) in [
        ("sensor s = x;", "`sensor` needs `noise`"),
        ("sensor s = x { noise: 1 bar };", "`noise` needs a length"),
        ("sensor s = x { noise: 0 m };", "`s`: the noise must be positive"),
        ("sensor t = x { noise: 1 m };", "`t` is the name of the time column"),
        ("sensor s = x { noise: 1 m }; sensor s = x { noise: 1 m };", "`sensor s` is defined twice"),
        ("estimate x;", "`x` is not a `param`"),
        ("estimate lag; estimate lag;", "`lag` is already estimated"),
        ("estimate lag { drift: -1 s };", "`drift` cannot be negative"),
    ] {
        let error = generic::Model::parse(&format!("param lag = 1 s; state x = 1 m; der x = -x / lag; {statements}"));
        let error = error.unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    assert!(Filter::new(start(""), Tuning::default()).unwrap_err().to_string().contains("no sensors"));
    let sim = Simulation::<FourBar>::new(Params::default()).unwrap();
    for change in [|it: &mut Tuning| it.flow_noise = f64::NAN, |it: &mut Tuning| it.least_noise = 0.0] {
        assert!(Filter::new(sim.clone(), tuned(change)).is_err());
    }
}
