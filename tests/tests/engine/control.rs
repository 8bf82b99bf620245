//! Steady states, frequency responses and sampled loops, against closed forms and sine sweeps.

use std::f64::consts::TAU;

use flatmech::{Simulation, generic};
use flatmech_tests::{assert_close, start};

const RIG: &str = r#"fluid { density: 860 [kg/m^3], bulk_modulus: 1.4 GPa, laws: "ideal" };
    source supply = 210 bar; source tank = 0 bar;
    volume a { size: 0.2 L, start: 105 bar }; volume b { size: 0.2 L, start: 105 bar };
    body table = rigid { mass: 500 kg }; joint rail = prismatic(ground, table);
    part ram = double_rod_cylinder(rail, a, b) { bore: 50 mm, rod: 30 mm, stroke: 0.4 m, start: 0.2 m };
    output position = rail.position;"#;
const SERVO: &str = "part valve = servo_valve(supply, tank, a, b) { command, rated_flow: 40 lpm, frequency: 80 Hz, null_leakage: 1 lpm };
    part seals = damper(rail) { damping: 30 [kN*s/m] };";

/// The gain and the phase of `position`, in a run with a sine at the input `u`. An input that acts
/// throughout a step is taken half a step `ahead`, and one that is sampled at its start is not.
fn swept(mut sim: Simulation<generic::Model>, frequency: f64, (amplitude, ahead): (f64, f64)) -> (f64, f64) {
    let (step, mut sums) = (1e-4, [0.0; 2]);
    for count in 0..20_000 {
        sim.set_input("u", amplitude * (TAU * frequency * (sim.time() + ahead * step)).sin()).unwrap();
        sim.advance(step).unwrap();
        let (place, angle) =
            (sim.output("position").unwrap() * f64::from(count >= 10_000), TAU * frequency * sim.time());
        sums = [sums[0] + place * angle.sin(), sums[1] + place * angle.cos()];
    }
    (sums[0].hypot(sums[1]) * 2.0 * step / amplitude, sums[1].atan2(sums[0]))
}

#[test]
fn a_frequency_response_matches_a_sine_sweep_with_and_without_a_sampled_loop() {
    let sampled = "input u = 0 m; let miss = u - rail.position;
                   sample sum = sum + 2 ms * miss { period: 2 ms, start: 0 [m*s] };
                   sample command = 30 [1/m] * (miss + sum / 0.1 s) { period: 2 ms };";
    for (control, sine) in [("input u = 0; let command = u;", (1e-4, 0.5)), (sampled, (1e-6, 0.0))] {
        let sim = start(&format!("{RIG}{SERVO}{control}"));
        let linear = sim.linearize().unwrap();
        assert!(linear.warnings.is_empty(), "{:?}", linear.warnings);
        for frequency in [2.0, 10.0, 25.0, 50.0] {
            let (expected, found) =
                (swept(sim.clone(), frequency, sine), linear.response("u", "position").unwrap().at(frequency));
            assert_close(found.0 / expected.0, 1.0, 0.02);
            assert_close((found.1 - expected.1).sin(), 0.0, 0.02);
        }
    }
}

#[test]
fn a_sampled_loop_has_the_pole_of_its_difference_equation_and_noise_adds_none() {
    let text =
        "param gain = 20 [1/s]; state x = 0; der x = u + hiss.output / 1 s; sample u = -gain * x { period: 10 ms };
                part hiss = noise { deviation: 1e-9, period: 10 ms };";
    let model = generic::Model::parse(text).unwrap();
    let linear = model.start(&[]).unwrap().linearize().unwrap();
    assert_eq!(linear.states, ["x", "u", "u.rate"]);
    assert_close(linear.modes[0].real / (f64::ln(1.0 - 0.2) / 0.01), 1.0, 0.01);
    let unstable = model.start(&[("gain", 210.0)]).unwrap().linearize().unwrap();
    assert!(unstable.warnings[0].contains("too near its sampling rate"));
}

#[test]
fn the_lever_for_a_speed_is_found_through_a_dead_band() {
    let valve = "input lever = 0; force rail = -10 kN;
        part valve = directional_valve(supply, tank, a, b) { command: lever, rated_flow: 40 lpm, rated_drop: 35 bar, dead_band: 0.2 };
        part seals = damper(rail) { damping: 30 [kN*s/m] }; output opening = lever;";
    let mut sim = start(&format!("{RIG}{valve}"));
    sim.trim(&[("rail.speed", 0.1)], &["lever"]).unwrap();
    let area = TAU / 8.0 * (0.05_f64.powi(2) - 0.03_f64.powi(2));
    let edge_drop = 0.5 * (210e5 - (10e3 + 3e3) / area);
    let lever = 0.2 + 0.8 * area * 0.1 / (40e-3 / 60.0 * f64::sqrt(edge_drop / 35e5));
    assert_close(sim.output("opening").unwrap(), lever, 1e-6);
    assert_close(sim.output("position").unwrap(), 0.0, 1e-9);

    let mut sim = start(&format!("{RIG}{valve}"));
    sim.set_input("lever", lever).unwrap();
    sim.trim(&[], &[]).unwrap();
    assert_close(sim.state("rail.speed").unwrap(), 0.1, 1e-6);
}

#[test]
fn a_joint_that_is_pulled_back_comes_to_rest_while_another_spins() {
    let mut sim = start(
        "gravity [0, -9.81] [m/s^2]; body bob = rigid { mass: 2 kg, center: [0, -1] m }; joint pin = revolute(ground, bob);
         force pin = 9.81 Nm; body wheel = rigid { mass: 1 kg, inertia: 1 [kg*m^2] }; joint shaft = revolute(ground, wheel);
         force shaft = 3 Nm - 0.1 [N*m*s] * shaft.speed; state used = 0; der used = shaft.speed;",
    );
    sim.trim(&[], &[]).unwrap();
    assert_close(sim.state("pin.position").unwrap(), TAU / 12.0, 1e-7);
    assert_close(sim.state("pin.speed").unwrap(), 0.0, 1e-7);
    assert_close(sim.state("shaft.speed").unwrap(), 30.0, 1e-6);
}

#[test]
fn damping_that_comes_from_friction_at_rest_is_called_out() {
    let sim = start(
        "body cart = rigid { mass: 100 kg }; joint rail = prismatic(ground, cart); force rail = -1 [MN/m] * rail.position;
         part seal = brown_mcphee(rail) { coulomb: 20 N, stribeck_speed: 5 [mm/s], viscous: 1000 [N*s/m] };",
    );
    let linear = sim.linearize().unwrap();
    // In motion only the viscous part damps: 1000 / (2 √(1e6 · 100)).
    assert!(linear.modes[0].damping > 0.5 && linear.warnings[0].contains("a damping ratio of 0.05"), "{linear:?}");
    linear.participation(&linear.modes[0]).into_iter().for_each(|share| assert_close(share, 0.5, 1e-5));
}
