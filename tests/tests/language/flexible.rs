//! The built-in flexible beam, against closed forms and published figures.

use std::f64::consts::TAU;

use flatmech::{Energy, Simulation, generic};
use flatmech_tests::{Strict, assert_close, assert_near, start};

const ARM: &str = "mass: 12 kg, length: 10 m, bending_stiffness: 14 [kN*m^2]";
const RIGIDITY: f64 = 1.4e4;

type Sim = Simulation<generic::Model>;

fn frequencies(sim: &Sim) -> Vec<f64> {
    sim.linearize().unwrap().modes.iter().map(|mode| TAU * mode.frequency).filter(|omega| *omega > 1e-3).collect()
}

fn vector(sim: &Sim, name: &str) -> [f64; 3] {
    ["x", "y", "z"].map(|axis| sim.output(&format!("{name}.{axis}")).unwrap())
}

#[test]
fn a_cantilever_has_its_closed_form_frequencies_at_any_length() {
    let mut sim = start(
        "param length = 10 m;
         body arm = flexible_beam { mass: length * 1.2 [kg/m], length, bending_stiffness: 14 [kN*m^2], modes: 4 };
         joint root = fixed(ground, arm);",
    );
    for scale in [1.0, 2.0] {
        sim.set_param("length", 10.0 * scale).unwrap();
        let found = frequencies(&sim);
        assert_eq!(found.len(), 5);
        for (found, expected) in found.into_iter().zip([3.79773054, 23.79997104, 66.64060807, 130.58899465]) {
            assert_near(found, expected / (scale * scale), 1e-7);
        }
    }
}

#[test]
fn the_most_modes_keep_their_digits() {
    let found = frequencies(&start(&format!(
        "body arm = flexible_beam {{ {ARM}, modes: 10 }}; joint root = fixed(ground, arm);"
    )));
    assert_near(found[9], (4.75 * TAU).powi(2) * (RIGIDITY / 1.2e4).sqrt(), 1e-7);
}

#[test]
fn a_spinning_cantilever_stiffens_as_published() {
    // Rodrigues et al., arXiv:2401.17519, table 5.
    for (spin, mode, expected) in [(0, 0, 3.5160), (3, 0, 4.7973), (6, 0, 7.3604), (12, 0, 13.1702), (12, 2, 79.6145)] {
        let sim = start(&format!(
            "body blade = flexible_beam {{ mass: 1 kg, length: 1 m, lateral_stiffness: 1 [N*m^2], modes: 4 }};
             joint hub = revolute(ground, blade); drive hub = {spin} [rad/s] * time;"
        ));
        assert_near(frequencies(&sim)[mode], expected, 0.002);
    }
}

#[test]
fn a_beam_held_at_any_point_or_between_pins_has_its_own_frequencies() {
    let scale = (RIGIDITY / 1.2e4).sqrt();
    let beam = format!("body arm = flexible_beam {{ {ARM}, modes: 5 }};");
    let pinned = start(&format!(
        "{beam} joint a = revolute(ground, arm); cut b = planar(arm.tip, ground) {{ axis: [0, 1, 0] }};"
    ));
    // That cut also keeps the tip level: pinned and clamped.
    assert_near(frequencies(&pinned)[0], 3.926602312f64.powi(2) * scale, 1e-3);
    let free = start(&format!("{beam} joint a = planar(ground, arm.at([3, 0] m));"));
    assert_near(frequencies(&free)[0], 4.730040745f64.powi(2) * scale, 1e-3);
    let hinged = start(&format!("{beam} joint a = revolute(ground, arm.tip);"));
    assert_near(frequencies(&hinged)[0], 3.926602312f64.powi(2) * scale, 1e-3);
}

fn spin_up(fields: &str) -> Sim {
    start(&format!(
        "body arm = flexible_beam {{ {ARM}, {fields} }};
         joint hub = revolute(ground, arm);
         let t = time / 1 s;
         drive hub = if t < 15 {{ 0.2 * t^2 + 22.5 / pi^2 * (cos(2 * pi * t / 15) - 1) }} else {{ 6 * t - 45 }};
         output lateral = dot(arm.tip.position, arm.y_axis);
         output stretch = dot(arm.tip.position, arm.x_axis) - 10 m;
         solver {{ step: 5 ms }};"
    ))
}

#[test]
fn the_spin_up_follows_its_reference_and_diverges_without_stiffening() {
    let (mut sim, mut worst, mut peak) = (spin_up("axial_stiffness: 28 MN"), 0.0_f64, 0.0_f64);
    for row in include_str!("../../data/beam_spinup_computed.csv").lines().skip(1) {
        let (time, expected) = row.split_once(',').unwrap();
        sim.advance(time.parse::<f64>().unwrap() - sim.time()).unwrap();
        let lateral = sim.output("lateral").unwrap();
        (worst, peak) =
            (worst.strict_max((lateral - expected.parse::<f64>().unwrap()).abs()), peak.strict_min(lateral));
    }
    println!("the largest error is {worst} m");
    assert_close(sim.time(), 20.0, 1e-9);
    assert!(worst < 0.01 * 0.5744);
    assert_near(peak, -0.5744, 0.01);
    assert_near(sim.output("stretch").unwrap(), 5.14317e-4, 0.01);

    let mut limp = spin_up("stiffening: false");
    limp.advance(10.0).unwrap();
    assert!(limp.output("lateral").unwrap().abs() > 2.0);
}

#[test]
fn loads_at_the_tip_give_the_textbook_deflections() {
    let loaded = |load: &str| {
        let sim = start(&format!(
            "body arm = flexible_beam {{ {ARM}, lateral_stiffness: 28 [kN*m^2], axial_stiffness: 1 MN,
                 torsional_stiffness: 5 [kN*m^2], roll_inertia: 0.1 [kg*m^2] }};
             joint root = fixed(ground, arm); {load} start at_rest;
             output moved = arm.tip.position - [10, 0] m; output y = arm.tip.y_axis; output held = root.reaction.torque;"
        ));
        ["moved", "y", "held"].map(|name| vector(&sim, name))
    };
    let [moved, _, held] = loaded("force arm.tip = [0, 0.1, 0.1] N;");
    assert_near(moved[1], 100.0 / (3.0 * RIGIDITY), 0.002);
    assert_near(moved[2], 100.0 / (6.0 * RIGIDITY), 0.002);
    assert_near(held[2], -1.0, 1e-6);
    let [moved, y, _] = loaded("torque arm.tip = [0, 0, 1] Nm;");
    assert_near(moved[1], 100.0 / (2.0 * RIGIDITY), 1e-6);
    assert_near(-y[0], 10.0 / RIGIDITY, 1e-6);
    assert_near(loaded("torque arm.tip = [1, 0, 0] Nm;")[1][2], 10.0 / 5e3, 1e-5);
    assert_near(loaded("force arm.tip = [100, 0] N;")[0][0], 1e-3, 1e-6);
    assert_near(loaded("gravity [0, -0.01] [m/s^2];")[0][1], -0.012 * 1e4 / (8.0 * RIGIDITY), 0.002);
}

#[test]
fn a_column_buckles_at_eulers_load() {
    let critical = TAU * TAU / 16.0 * RIGIDITY / 100.0;
    let grows = |share: f64| {
        let load = share * critical;
        let sim = start(&format!(
            "body arm = flexible_beam {{ {ARM} }}; joint root = fixed(ground, arm); force arm.tip = [-{load}, 0] N;"
        ));
        sim.linearize().unwrap().modes.iter().any(|mode| mode.real > 1e-6)
    };
    assert_eq!([grows(0.995), grows(1.005)], [false, true]);
}

#[test]
fn damping_is_the_ratio_given_and_its_work_is_counted() {
    let mut sim = start(&format!(
        "gravity [0, -1] [m/s^2]; body arm = flexible_beam {{ {ARM}, damping: 5% }}; joint root = fixed(ground, arm);"
    ));
    sim.linearize().unwrap().modes.iter().for_each(|mode| assert_near(mode.damping, 0.05, 1e-6));
    sim.advance(2.0).unwrap();
    let energy = sim.energy();
    assert!(energy.work < -0.1 && energy.drift.abs() < 1e-4 * energy.work.abs(), "{energy:?}");
}

fn norm(vector: [f64; 3]) -> f64 {
    vector.iter().map(|x| x * x).sum::<f64>().sqrt()
}

/// The momenta and the kinetic energy are summed over Gauss points, from their motion alone.
#[test]
fn a_free_beam_keeps_its_energy_and_momenta_however_it_bends() {
    let rule = [
        (0.1834346424956498, 0.362683783378362),
        (0.525532409916329, 0.3137066458778873),
        (0.7966664774136267, 0.2223810344533745),
        (0.9602898564975363, 0.1012285362903763),
    ];
    let points = rule
        .iter()
        .flat_map(|&(t, weight)| [-t, t].map(|t| (format!("arm.at([{}, 0] m)", 5.0 + 5.0 * t), 6.0 * weight)));
    let sum = |law: &str| {
        Vec::from_iter(points.clone().map(|(point, mass)| format!("{mass} kg * {}", law.replace('@', &point))))
            .join(" + ")
    };
    let model = generic::Model::parse(&format!(
        "input kick = 1;
         body arm = flexible_beam {{ {ARM}, lateral_stiffness: 20 [kN*m^2], axial_stiffness: 100 kN,
             roll_inertia: 0.5 [kg*m^2], lateral_modes: 1, static_correction: false }};
         joint flight = free(ground, arm.at([4, 0.5] m)) {{ speed: {{ x: 1 [m/s], turn: [2, 1, -1.5] [rad/s] }} }};
         force arm.at([5, 0] m) = kick * [0, 900, 700] N;
         let roll = dot(arm.angular_velocity, arm.x_axis);
         output momentum = {};
         output angular = 0.5 [kg*m^2] * roll * arm.x_axis + {};
         output kinetic = 0.25 [kg*m^2] * roll^2 + {};
         output bent = norm(cross(arm.tip.position - arm.position, arm.x_axis));",
        sum("@.velocity"),
        sum("cross(@.position, @.velocity)"),
        sum("norm(@.velocity)^2 / 2"),
    ));
    let drifts = |step: &str| {
        let mut sim = model.as_ref().unwrap().with(&format!("solver {{ step: {step} }};")).unwrap().start(&[]).unwrap();
        sim.advance(0.1).unwrap();
        sim.set_input("kick", 0.0).unwrap();
        let held = |sim: &Sim| {
            let Energy { kinetic, potential, .. } = sim.energy();
            assert_close(sim.output("kinetic").unwrap(), kinetic, 1e-5 * kinetic);
            [[kinetic + potential, 0.0, 0.0], vector(sim, "momentum"), vector(sim, "angular")]
        };
        let (first, mut drifts, mut bent) = (held(&sim), [0.0_f64; 3], 0.0_f64);
        for _ in 0..20 {
            sim.advance(0.025).unwrap();
            for ((drift, first), now) in drifts.iter_mut().zip(first).zip(held(&sim)) {
                *drift = drift.strict_max(norm([0, 1, 2].map(|k| now[k] - first[k])) / norm(first));
            }
            bent = bent.strict_max(sim.output("bent").unwrap());
        }
        println!("at {step}, bent by {bent} m: energy, momentum and angular momentum drift by {drifts:?}");
        assert!(bent > 1.0);
        drifts
    };
    // What drift there is comes from the integrator, as it falls with the square of the step.
    for (coarse, fine) in drifts("0.5 ms").into_iter().zip(drifts("0.25 ms")) {
        assert!(fine < 1e-4 && fine < coarse / 3.0);
    }
}

#[test]
fn a_telescopic_joint_rides_on_the_bent_beam() {
    let text = |joint: &str, more: &str| {
        format!(
            "body arm = flexible_beam {{ {ARM}, modes: 4 }}; joint root = fixed(ground, arm);
             body rider = rigid {{ mass: 5 kg, inertia: 1 [kg*m^2] }};
             joint slide = telescopic(arm, rider) {{ {joint} }};
             output at = rider.position; output slope = rider.x_axis.y; {more}"
        )
    };
    let sim = start(&text(
        "start: 6 m",
        "drive slide = 6 m; force rider = [0, -1] N; start at_rest; output push = slide.drive_force;",
    ));
    assert_near(sim.output("at.y").unwrap(), -216.0 / (3.0 * RIGIDITY), 0.003);
    assert_near(sim.output("slope").unwrap(), -36.0 / (2.0 * RIGIDITY), 0.01);
    assert_near(sim.output("push").unwrap(), -36.0 / (2.0 * RIGIDITY), 0.01);

    let mut sim = start(&text("start: 1 m, speed: 5 [m/s]", "gravity [0, -9.81] [m/s^2]; solver { step: 0.5 ms };"));
    sim.advance(1.5).unwrap();
    let energy = sim.energy();
    assert!(sim.output("at.y").unwrap() < -0.5 && energy.drift.abs() < 1e-5 * energy.kinetic, "{energy:?}");
}

#[test]
fn a_loop_closes_by_its_joints_and_bends_only_if_it_must() {
    let sim = start(&format!(
        "body crank = beam {{ mass: 1 kg, length: 3 m }}; body arm = flexible_beam {{ {ARM} }}; body block = rigid {{ mass: 1 kg }};
         joint a = revolute(ground, crank) {{ start: 90 deg, speed: 1 [rad/s] }}; joint b = revolute(crank.tip, arm) {{ guess: -70 deg }};
         joint rail = prismatic(ground, block) {{ guess: 7 m }}; cut c = revolute(arm.tip, block);
         output x = rail.position;"
    ));
    assert_close(sim.output("x").unwrap(), 91f64.sqrt(), 1e-7);
    assert_eq!(sim.energy().potential, 0.0);

    let sim = start(&format!(
        "body arm = flexible_beam {{ {ARM}, axial_stiffness: 1 MN }}; joint root = fixed(ground, arm);
         cut prop = revolute(arm.tip, ground.at([10, 0.001] m)); start at_rest; output pull = prop.reaction.force.y;"
    ));
    assert_near(sim.output("pull").unwrap(), -3.0 * RIGIDITY * 1e-3 / 1e3, 0.003);
}

#[test]
fn a_flat_beam_in_a_flat_loop_does_flat_work() {
    let model = generic::Model::parse(&format!(
        "body arm = flexible_beam {{ {ARM} }}; joint root = revolute(ground, arm); cut end = revolute(arm.tip, ground.at([10, 0] m));"
    ));
    assert_eq!(model.unwrap().checked().summary.vanishing_constraints, 3);
}

#[test]
fn mistakes_are_named() {
    let beam = |fields: &str| {
        format!("body arm = flexible_beam {{ mass: 1 kg, length: 1 m, {fields} }}; joint root = fixed(ground, arm);")
    };
    let sound = beam("bending_stiffness: 1 [N*m^2]") + "body rider = rigid { mass: 1 kg };";
    for (text, message) in [
        (beam(""), "needs `bending_stiffness`"),
        (beam("bending_stiffness: 0"), "a stiffness must be positive"),
        (beam("bending_stiffness: 1 [N/m]"), "`bending_stiffness` needs"),
        (beam("bending_stiffness: 1 [N*m^2], modes: 11"), "from 1 to 10 modes"),
        (beam("bending_stiffness: 1 [N*m^2], damping: -1%"), "cannot be negative"),
        (beam("torsional_stiffness: 1 [N*m^2]"), "needs a positive `roll_inertia`"),
        (format!("{sound} joint slide = telescopic(arm.tip, rider);"), "must be the beam itself"),
        (format!("{sound} joint j = free(ground, rider); cut slide = telescopic(arm, rider);"), "cannot be a cut"),
    ] {
        let error = generic::Model::parse(&text).err().unwrap().to_string();
        assert!(error.contains(message), "{error}");
    }
}

flatmech::mechanism! {
    mod luffing {
        gravity [0, -9.81] [m/s^2];
        param length = 4 m;
        body turret = rigid { mass: 10 kg, inertia: 20 [kg*m^2] };
        joint slew = revolute(ground, turret) { axis: [0, 1, 0], speed: 1 [rad/s] };
        body outer = flexible_beam {
            mass: 20 kg, length, bending_stiffness: 40 [kN*m^2], lateral_stiffness: 20 [kN*m^2], modes: 1, damping: 2%,
        };
        joint pivot = revolute(turret, outer.at([0.5, 0] m));
        part strut = spring(distance(turret.at([0, -1] m), outer.at([2, -0.1] m))) { stiffness: 50 [kN/m], rest: 1.8 m };
        body inner = beam { mass: 5 kg, length: 2 m };
        joint slide = telescopic(outer, inner) { start: 2 m };
        part ram = spring(slide) { stiffness: 200 [N/m], rest: 2.5 m };
        output tip = inner.tip.position;
        output held = pivot.reaction.force;
    }
}

#[test]
fn generated_code_agrees_with_the_generic_solver() {
    let mut generated = Simulation::<luffing::Model>::new(luffing::Params { length: 4.5 }).unwrap();
    let mut generic = generic::Model::of::<luffing::Model>().start(&[("length", 4.5)]).unwrap();
    generated.advance(1.0).unwrap();
    generic.advance(1.0).unwrap();
    let outputs = generated.outputs();
    for k in 0..3 {
        assert_near(outputs.tip[k], vector(&generic, "tip")[k], 1e-5);
        assert_near(outputs.held[k], vector(&generic, "held")[k], 1e-3);
    }
    assert!(generated.energy().drift.abs() < 1e-3 * generated.energy().kinetic);
}
