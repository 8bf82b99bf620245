//! Joints, reactions, drives and friction against closed forms.

use std::f64::consts::PI;

use flatmech::Simulation;
use flatmech::generic::Model;
use flatmech_tests::{assert_close, start};

const G: f64 = 9.81;

fn out(sim: &Simulation<Model>, name: &str) -> f64 {
    sim.output(name).unwrap()
}

fn after(text: &str, duration: f64) -> Simulation<Model> {
    let mut sim = start(text);
    sim.advance(duration).unwrap();
    sim
}

#[test]
fn a_free_body_falls_and_spins_through_every_attitude() {
    // A symmetric top: its axis circles the angular momentum at that momentum over the cross inertia.
    for solver in ["step: 0.2 ms", "method: penalty, integrator: rk4, step: 2 ms"] {
        let sim = after(
            &format!(
                "gravity [0, 0, -9.81] [m/s^2];
                 body top = rigid {{ mass: 2 kg, inertia: [2, 2, 3] [kg*m^2] }};
                 joint j = free(ground, top) {{ speed: {{ x: 1 [m/s], turn: [6, 0, 1] [rad/s] }} }};
                 solver {{ {solver} }};
                 output at = top.position;
                 output axis = top.z_axis;"
            ),
            2.0,
        );
        assert_close(out(&sim, "at.x"), 2.0, 1e-9);
        assert_close(out(&sim, "at.z"), -2.0 * G, 1e-9);
        let (momentum, tolerance) = (153_f64.sqrt(), if solver.contains("rk4") { 1e-8 } else { 1e-5 });
        let (x, z, (sin, cos)) = (12.0 / momentum, 3.0 / momentum, (momentum / 2.0 * 2.0).sin_cos());
        assert_close(out(&sim, "axis.x"), x * z * (1.0 - cos), tolerance);
        assert_close(out(&sim, "axis.y"), -x * sin, tolerance);
        assert_close(out(&sim, "axis.z"), cos + z * z * (1.0 - cos), tolerance);
    }
}

#[test]
fn a_conical_pendulum_keeps_its_circle_and_pulls_as_statics_says() {
    let (angle, length) = (0.6_f64, 1.5);
    let spin = (G / (length * angle.cos())).sqrt();
    let sim = after(
        &format!(
            "gravity [0, 0, -9.81] [m/s^2];
             body bob = rigid {{ mass: 3 kg, center: [0, 0, -1.5] m, inertia: 1e-9 [kg*m^2] }};
             joint j = spherical(ground, bob) {{ start: [0, 0.6, 0] rad, speed: [-sin(0.6), 0, cos(0.6)] * {spin} [rad/s] }};
             output at = bob.at([0, 0, -1.5] m).position;
             output pull = j.reaction.force;"
        ),
        3.0,
    );
    assert_close(out(&sim, "at.z"), -length * angle.cos(), 1e-5);
    assert_close(out(&sim, "at.x"), -length * angle.sin() * (3.0 * spin).cos(), 1e-4);
    assert_close(out(&sim, "pull.z"), 3.0 * G, 1e-3);
    assert_close(out(&sim, "pull.x").hypot(out(&sim, "pull.y")), 3.0 * G * angle.tan(), 1e-3);
}

#[test]
fn each_kind_of_cut_acts_as_the_same_kind_of_joint() {
    for kind in ["revolute", "prismatic", "fixed", "universal", "spherical", "cylindrical", "planar", "free"] {
        let fields = if ["fixed", "spherical", "free"].contains(&kind) { "" } else { "{ axis: [1, 2, 3] }" };
        let run = |connection: &str| {
            let text = format!(
                "gravity [1, -9, 3] [m/s^2];
                 body arm = beam {{ mass: 5 kg, length: 1 m }};
                 body b = rigid {{ mass: 2 kg, center: [0.3, 0.2, -0.1] m, inertia: {{ xx: 0.3 [kg*m^2], yy: 0.4 [kg*m^2], zz: 0.5 [kg*m^2], xy: 0.05 [kg*m^2] }} }};
                 joint shoulder = revolute(ground, arm);
                 {connection} j = {kind}(arm.tip, b) {fields};
                 solver {{ step: 0.2 ms }};
                 output at = b.at([1, 1, 1] m).position;
                 output force = j.reaction.force;
                 output torque = j.reaction.torque;"
            );
            let mut values = [0.0; 9];
            after(&text, 0.4).output_values(&mut values);
            values
        };
        let (joint, cut) = (run("joint"), run("joint loose = free(ground.at([1, 0] m), b); cut"));
        assert!(joint.iter().zip(cut).all(|(a, b)| (a - b).abs() < 2e-4), "{kind}:\n{joint:?}\n{cut:?}");
        assert!((joint[1] - 1.0).abs() > 0.1, "{kind} did not move");
    }
}

#[test]
fn redundant_hinges_share_a_doors_weight_equally() {
    let sim = after(
        "gravity [0, 0, -9.81] [m/s^2];
         body door = rigid { mass: 40 kg, center: [0.5, 0, 1] m, inertia: 3 [kg*m^2] };
         joint loose = free(ground, door);
         cut lower = spherical(ground, door);
         cut upper = spherical(ground.at([0, 0, 2] m), door.at([0, 0, 2] m));
         torque door = [0, 0, 20] [N*m];
         output below = lower.reaction.force;
         output above = upper.reaction.force;
         output gap = upper.gap;",
        0.5,
    );
    assert_close(out(&sim, "below.z"), 20.0 * G, 1e-2);
    assert_close(out(&sim, "above.z"), 20.0 * G, 1e-2);
    assert!(out(&sim, "gap") < 1e-9);
}

#[test]
fn a_pendulum_swings_with_its_elliptic_period() {
    // From level, a quarter period is K(1/2) / w, with K(1/2) = 1.8540746773.
    let quarter = 1.854_074_677_3 / (3.0 * G / 4.0).sqrt();
    let text = "gravity [0, -9.81] [m/s^2]; body b = beam { mass: 1 kg, length: 2 m }; joint j = revolute(ground, b); output a = j.position;";
    assert_close(out(&after(text, quarter), "a"), -PI / 2.0, 3e-6);
    assert_close(out(&start(&format!("{text} start at_rest;")), "a"), -PI / 2.0, 1e-9);
}

#[test]
fn a_drive_reports_the_force_that_it_takes() {
    for method in ["augmented_lagrangian", "double_step", "iterated_penalty", "lagrange_multipliers, integrator: rk4"] {
        let sim = after(
            &format!(
                "gravity [-9.81, 0] [m/s^2];
                 body car = rigid {{ mass: 10 kg }};
                 joint lift = prismatic(ground, car);
                 drive lift = 0.5 m * sin(3 [rad/s] * time);
                 part friction = damper(lift) {{ damping: 4 [N*s/m] }};
                 solver {{ method: {method} }};
                 output needed = lift.drive_force;
                 output total = lift.force;"
            ),
            0.7,
        );
        let (speed, acceleration) = (1.5 * 2.1_f64.cos(), -4.5 * 2.1_f64.sin());
        assert_close(out(&sim, "needed"), 10.0 * (G + acceleration) + 4.0 * speed, 2e-3);
        assert_close(out(&sim, "total"), 10.0 * (G + acceleration), 2e-3);
        assert_close(sim.energy().drift, 0.0, 1e-3);
    }
}

flatmech::mechanism! {
    mod guided_boom {
        input speed = 0 [m/s];
        gravity [0, -9.81] [m/s^2];
        body boom = beam { mass: 200 kg, length: 1 m };
        body payload = rigid { mass: 250 kg };
        joint luff = revolute(ground, boom) { guess: 25 deg };
        joint hook = fixed(boom.tip, payload);
        axis ram = distance(ground.at([sqrt(3) / 2 * 1 m, 0]), boom.at([0.5, 0] m));
        state length = 0.5 m;
        der length = speed;
        drive ram = length;
        output force = ram.drive_force;
        output angle = luff.position;
    }
}

#[test]
fn kinematic_guidance_of_nayas_boom_follows_an_input() {
    let mut sim = Simulation::<guided_boom::Model>::new(Default::default()).unwrap();
    assert_close(sim.outputs().force, 700.0 * G, 1e-6);
    sim.inputs_mut().speed = 0.002;
    sim.advance(10.0).unwrap();
    let angle = ((1.0 - 0.52_f64.powi(2)) / 0.75_f64.sqrt()).acos();
    assert_close(sim.outputs().angle, angle, 1e-9);
    assert_close(sim.outputs().force, 350.0 * G * angle.cos() * 0.52 / (0.75_f64.sqrt() / 2.0 * angle.sin()), 0.1);
}

#[test]
fn a_jump_in_a_force_is_not_smeared_over_a_step() {
    let mut sim = start(
        "input push = 0 N; body b = rigid { mass: 2 kg }; joint j = prismatic(ground, b); force j = push; output x = j.position;",
    );
    sim.advance(0.1).unwrap();
    sim.set_input("push", 4.0).unwrap();
    sim.advance(1.0).unwrap();
    assert_close(out(&sim, "x"), 1.0, 1e-10);
    assert_eq!(sim.works().map(|(name, work)| (name, work.round())).collect::<Vec<_>>(), [("j", 4.0)]);
}

#[test]
fn bodies_of_one_name_in_two_loops_each_keep_their_own_work() {
    let pushed = |newtons: u32| {
        format!(
            "for i in 0..1 {{ body b = rigid {{ mass: 2 kg }}; joint j = prismatic(ground, b); force b = [{newtons}, 0] N; }}"
        )
    };
    let sim = after(&(pushed(2) + &pushed(4)), 1.0);
    assert_eq!(sim.works().map(|(_, work)| work.round()).collect::<Vec<_>>(), [1.0, 4.0]);
}

fn steady_friction(law: &str, speed: f64, duration: f64) -> f64 {
    let text = format!(
        "body b = rigid {{ mass: 1 kg }}; joint j = prismatic(ground, b); drive j = {speed} [m/s] * time;
         let coulomb = 210 N; let stiction = 830 N; let stribeck_speed = 12.5 [mm/s]; let viscous = 330 [N*s/m];
         part seal = {law}; output force = seal.force; solver {{ step: 5 ms, integrator: generalized_alpha }};"
    );
    -out(&after(&text, duration), "force")
}

#[test]
fn each_friction_law_gives_its_curve_in_both_directions() {
    let with = |law: &str, more: &str| format!("{law}(j) {{ coulomb, stiction, stribeck_speed, viscous, {more} }}");
    let film =
        "bristle_stiffness: 7e6 [N/m], film_speed: 0.7 [m/s], rise_time: 0.25 s, fall_time: 1.5 s, dwell_time: 40 s";
    for v in [-0.3_f64, -0.005, 0.0, 0.0125, 0.04] {
        let (r, sign) = (v / 0.0125, if v == 0.0 { 0.0 } else { v.signum() });
        let brown = 210.0 * (4.0 * r).tanh() + 620.0 * r / (r * r / 4.0 + 0.75).powi(2) + 330.0 * v * 4_f64.tanh();
        assert_close(steady_friction(&with("brown_mcphee", ""), v, 0.1), brown, 1e-6);
        let akay = if r.abs() < 1.0 {
            830.0 * r * (2.0 - r.abs())
        } else {
            sign * (210.0 + 620.0 * (-50.0 * (v.abs() - 0.0125)).exp())
        };
        assert_close(steady_friction(&with("bengisu_akay", "decay: 50 [s/m]"), v, 0.1), akay + 330.0 * v, 1e-6);
        let stribeck = |stiction: f64| sign * (210.0 + (stiction - 210.0) * (-r.abs().sqrt()).exp()) + 330.0 * v;
        assert_close(steady_friction(&with("lugre", "bristle_stiffness: 7e6 [N/m]"), v, 2.0), stribeck(830.0), 1e-4);
        let thinned = 830.0 - 620.0 * (v.abs() / 0.7).powf(2.0 / 3.0);
        assert_close(steady_friction(&with("modified_lugre", film), v, 5.0), stribeck(thinned), 1e-3);
        let law = "efficiency(j) { load: -2 kN, efficiency: 88%, breakaway_speed: 0 [m/s],
                   shape: table { 0 => 0, 10 [mm/s] => 1.5, 20 [mm/s] => 1 } }";
        let shape = if v.abs() < 0.01 { 150.0 * v.abs() } else { (2.0 - 50.0 * v.abs()).max(1.0) };
        assert_close(steady_friction(law, v, 0.1), 240.0 * shape * sign, 1e-6);
    }
}

#[test]
fn friction_acts_about_a_hinge_too() {
    let sim = after(
        "body wheel = rigid { mass: 0, inertia: 2 [kg*m^2] };
         joint j = revolute(ground, wheel) { speed: 10 [rad/s] };
         part brake = lugre(j) { coulomb: 4 [N*m], stribeck_speed: 1 rpm, bristle_stiffness: 1e6 [N*m/rad] };
         output speed = j.speed;",
        2.0,
    );
    assert_close(out(&sim, "speed"), 6.0, 5e-3);
}

#[test]
fn the_balance_is_the_one_nearest_the_guesses() {
    let sim = start(
        "gravity [-10, 0] [m/s^2];
         fluid { bulk_modulus: 1 GPa };
         body load = rigid { mass: 100 kg };
         joint j = prismatic(ground, load) { start: 0.5 m };
         volume under { size: 1 L, guess: 3 MPa };
         volume over { size: 1 L, guess: 4 MPa };
         force j = (under.pressure - over.pressure) * 1 [cm^2] * 10;
         start at_rest;
         output p = under.pressure;",
    );
    assert_close(out(&sim, "p"), 4e6, 1e-2);
    assert_eq!(sim.structure().undetermined().collect::<Vec<_>>(), ["under", "over"]);
}
