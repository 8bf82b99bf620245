//! Circuits and mechanisms that a fixed step gets wrong, on each solver.

use flatmech::batch::Batch;
use flatmech::generic::Model;
use flatmech::{Filter, Simulation, Tuning, WarningKind};
use flatmech_tests::{Plain, assert_close, assert_near, fixed_step, start};

use super::{BAR, OIL, range, read, run, warned};

flatmech::mechanism! {
    #[batch]
    mod trap {
        param level = 100 bar;
        fluid { density: 860 [kg/m^3], bulk_modulus: 1500 MPa };
        source feed = if time < 0.1 s { 1 bar } else { level };
        volume held { size: 0.1 L };
        part valve = check_valve(feed, held) { rated_flow: 60 [L/min], rated_drop: 3 bar };
        output p = held.pressure;
        sensor gauge = held.pressure { noise: 1 bar };
        estimate level { spread: 5 bar };
    }
}

/// The check valve's default cracking pressure.
const CRACKING: f64 = 0.5 * BAR;

#[test]
fn a_check_valve_traps_no_more_than_its_source_gives_on_every_solver() {
    let generated = || Simulation::<trap::Model>::new(Default::default()).unwrap();
    let (mut flat, mut generic) = (generated(), Model::of::<trap::Model>().start(&[]).unwrap());
    let (mut filter, mut fixed) = (Filter::new(generated(), Tuning::default()).unwrap(), fixed_step(generated()));
    let count = allocation_counter::measure(|| {
        for _ in 0..200 {
            flat.step_cycle().and(generic.step_cycle()).and(filter.step_cycle()).and(fixed.step_cycle()).unwrap();
        }
    });
    assert_eq!(count.count_total, 0);
    for pressure in [flat.outputs().p, read(&generic, "p"), filter.simulation().outputs().p] {
        assert_close(pressure, 100.0 * BAR - CRACKING, 0.2 * BAR);
    }
    // The pressure is the source's less a constant, and so is as uncertain.
    assert_near(filter.bands().p, filter.param_estimates().next().unwrap().2, 0.02);
    assert!(
        (fixed.outputs().p - 100.0 * BAR).abs() > 10.0 * BAR,
        "the fixed step must fail here, or this tests nothing"
    );

    let levels = [20.0, 60.0, 100.0, 250.0, 350.0].map(|level| level * BAR);
    let mut cases = levels.map(|level| Plain::<trap::Model>(trap::Params { level }));
    for (level, result) in levels.into_iter().zip(Batch::new(0.2).following_cycle().run(&mut cases)) {
        assert_near(result.unwrap().p, level - CRACKING, 2e-3);
    }
}

#[test]
fn sensitivities_follow_the_parts_of_a_step() {
    let mut trapped = Model::of::<trap::Model>().sensitivities(&[], &["level"]).unwrap();
    (0..200).try_for_each(|_| trapped.step_cycle()).unwrap();
    assert_close(trapped.slope("p", "level").unwrap(), 1.0, 0.02);

    // A whole step is two thirds of the time constant.
    let text = "param lag = 1.5 ms; state x = 1; der x = -x / lag; output left = x;";
    let mut decay = Model::parse(text).unwrap().sensitivities(&[], &["lag"]).unwrap();
    (0..2).try_for_each(|_| decay.step_cycle()).unwrap();
    assert!(decay.simulation().statistics().splits > 0);
    assert_near(decay.slope("left", "lag").unwrap(), 2e-3 / 1.5e-3_f64.powi(2) * (-2.0 / 1.5_f64).exp(), 2e-3);
}

#[test]
fn real_time_mode_splits_nothing_and_tells_what_it_missed() {
    let mut sim = Model::of::<trap::Model>().with("solver { max_iterations: 6 };").unwrap().start(&[]).unwrap();
    sim.advance_cycle(0.2).unwrap();
    let statistics = sim.statistics();
    assert!(statistics.most_iterations <= 6 && statistics.splits == 0 && statistics.misses > 0, "{statistics:?}");
    assert_eq!(warned(&sim), [(WarningKind::Tolerance, "held".into())]);
}

#[test]
fn pressure_valves_close_at_their_settings() {
    for step in ["1 ms", "10 ms"] {
        let circuit = |parts: &str| {
            format!("{OIL} source tank = 1 bar; {parts} output p = line.pressure; solver {{ step: {step} }};")
        };
        let reducing = circuit(
            "source supply = 200 bar; volume line { size: 0.1 L };
             part valve = reducing_valve(supply, line, tank) { setting: 30 bar, rated_flow: 20 [L/min], rated_drop: 5 bar };",
        );
        assert_close(read(&run(&reducing, 0.2), "p"), 31.0 * BAR, BAR);
        let relief = circuit(
            "input on = 0; volume line { size: 0.05 L }; cycle { duration: 0.5 s, on: steps { 0.1 s => 1, 0.3 s => 0 } };
             part feed = pump(tank, line) { displacement: 28 [mL/rev], speed: 1500 rpm, swash: on };
             part valve = relief_valve(line, tank) { cracking_pressure: 180 bar, rated_flow: 60 [L/min] };",
        );
        assert_close(read(&run(&relief, 0.5), "p"), 181.0 * BAR, BAR);
    }
}

#[test]
fn a_mass_leaves_a_stiff_stop_no_faster_than_its_damping_speed() {
    let mut sim = start(
        "gravity [-9.81, 0] [m/s^2]; body m = rigid { mass: 10 kg }; joint j = prismatic(ground, m) { start: 1 m };
         part stop = joint_limit(j) { lower: 0 m, stiffness: 1e9 [N/m] }; output v = j.speed;",
    );
    let (falling, leaving) = range(&mut sim, "v", 2.0);
    assert!(falling < -4.4 && leaving < 0.12, "{falling}, {leaving}");
    assert_eq!(warned(&sim), []);
}

#[test]
fn a_piston_rebounds_gently_from_its_default_stop() {
    let mut sim = start(&format!(
        "{OIL} input lever = 0; source pump = 120 bar; source tank = 0 barg;
         body car = rigid {{ mass: 50 kg }}; joint rail = prismatic(ground, car) {{ start: 0 m }};
         volume below {{ size: 0.1 L }}; volume above {{ size: 0.1 L, start: 10 bar }};
         part valve = directional_valve(pump, tank, below, above) {{ command: lever, rated_flow: 60 [L/min], rated_drop: 35 bar }};
         part ram = cylinder(rail, below, above) {{ bore: 63 mm, rod: 36 mm, stroke: 0.3 m, start: 0.1 m }};
         start at_rest; cycle {{ duration: 1 s, lever: steps {{ 0.1 s => 1 }} }}; output v = rail.speed; output x = rail.position;"
    ));
    assert!(range(&mut sim, "v", 1.0).0 > -0.08);
    assert_close(read(&sim, "x"), 0.2, 1e-3);
}

#[test]
fn a_step_ends_at_each_point_of_the_cycle_and_each_sample() {
    let pulse = "input f = 0 N; body m = rigid { mass: 1 kg }; joint j = prismatic(ground, m); force j = f;
                 cycle { duration: 0.5 s, f: steps { 0.1 s => 1000 N, 0.1004 s => 0 N } }; output v = j.speed;";
    assert_close(read(&run(pulse, 0.5), "v"), 0.4, 1e-9);
    let counter = "sample n = n + 1 { period: 2.5 ms, start: 0 }; solver { step: 5 ms }; output count = n;";
    assert_close(read(&run(counter, 1.0), "count"), 400.0, 1.0);
}

flatmech::mechanism! {
    mod slider_crank {
        param first_speed = 1500 rpm;
        body crank = beam { mass: 1 kg, length: 0.1 m };
        body rod = beam { mass: 2 kg, length: 0.3 m };
        body slider = rigid { mass: 3 kg };
        joint main = revolute(ground, crank) { start: 0 deg, speed: first_speed };
        joint pin = revolute(crank.tip, rod);
        joint guide = prismatic(ground, slider) { guess: 0.4 m };
        cut wrist = revolute(rod.tip, slider);
    }
}

#[test]
fn a_free_slider_crank_keeps_its_energy() {
    for rpm in [500.0, 1500.0, 3000.0] {
        let first_speed = rpm * std::f64::consts::TAU / 60.0;
        let mut sim = Simulation::<slider_crank::Model>::new(slider_crank::Params { first_speed }).unwrap();
        sim.advance(10.0).unwrap();
        // At dead centre the slider stands, and the rod turns about it: together, a third of 3 kg at the crank pin.
        assert_near(sim.energy().kinetic, 0.5 * (0.1 * first_speed).powi(2), 0.02);
        assert_eq!(sim.warnings().count(), 0);
    }
}

#[test]
fn a_finer_step_does_no_harm_at_a_singular_pose() {
    for step in [1e-3, 8e-5, 5e-5, 2e-5] {
        let mut sim = Simulation::<flatmech_models::double_four_bar::Model>::new(Default::default()).unwrap();
        let mut settings = sim.settings();
        settings.step = step;
        sim.set_settings(settings).unwrap();
        sim.advance(10.0).unwrap();
        assert_close(sim.energy().drift, 0.0, 1e-3);
    }
}
