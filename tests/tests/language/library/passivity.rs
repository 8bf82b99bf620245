//! Each part of the library is left alone with charged volumes and moving masses, under commands far out of range.
//! What they hold may then only fall.

use std::collections::BTreeSet;

use fastrand::Rng;
use flatmech::Metered;
use flatmech::generic::Model;

/// Each part as it is set into the rig. `#` is a command, which starts at 1/2 and then swings to some times that, either way.
/// `$` stands for the rating of an edge.
const PARTS: &[&str] = &[
    "throttle(a, b) { area: # * 1 [mm^2], discharge: # }",
    "orifice(a, b) { rated_flow: # * 9 lpm, rated_drop: 50 bar, opening: # }",
    "leakage(a, b) { rated_flow: # * 3 lpm, rated_drop: 50 bar, rated_viscosity: 30 cSt }",
    "hose(a, b) { diameter: 2 mm, length: 9 m }",
    "hose(a, b) { diameter: 3 mm, length: 9 m, segments: 2 }",
    "accumulator(a) { size: 0.2 L, precharge: 60 bar, rated_flow: # * 9 lpm }; part jet = orifice(a, b) { $ }",
    "accumulator(a) { size: 0.2 L, precharge: 60 bar, thermal_lag: 0.1 s }; part jet = orifice(a, b) { $ }",
    "directional_valve(a, b, c, d) { command: #, $, dead_band: 0.1, center: \"open\", metering: |x| x - 2 * x^2 }",
    "directional_valve(a, b, c, d) { command: #, $, compensation: 9 bar }",
    "load_sensing_valve(a, b, c, d, e) { command: #, $, sensing_flow: # * 1 lpm }",
    "servo_valve(a, b, c, d) { command: #, $, frequency: 30 Hz, overlap: -0.05, null_leakage: 1 lpm }",
    "spool(a, b) { diameter: 9 mm, stroke: 5 mm, start_pressure: 9 bar, end_pressure: 90 bar }; part jet = orifice(a, b) { $ }",
    "spool_edge(a, b) { position: # * 1 mm, area: |x| abs(x) * 0.2 mm, discharge: #, check_pressure: # * 9 bar }",
    "open_center_valve(a, b, c, d, a, e, c, d) { $, check_pressure: # * 9 bar }",
    "pilot_valve(a, b, c) { $, setting: # * 50 bar }",
    "joystick(a, b, c, d) { $, lever: # }",
    "proportional_pilot_valve(a, b, c) { $, command: #, max_pressure: 90 bar }",
    "regeneration_valve(a, b, c) { $, command: #, setting: # * 200 bar, span: 9 bar }",
    "flushing_valve(a, b, c) { $, cracking_pressure: # * 2 bar }",
    "check_valve(a, b) { $, cracking_pressure: # * 2 bar }",
    "pilot_check_valve(a, b, c) { $, pilot_ratio: # }",
    "relief_valve(a, b) { $, cracking_pressure: # * 2 bar, lag: 20 ms }",
    "sequence_valve(a, b, c) { $, setting: # * 50 bar, span: 9 bar }",
    "unloading_valve(a, b, c) { $, setting: # * 50 bar, reset: 9 bar, span: 9 bar }",
    "reducing_valve(a, b, c) { $, setting: # * 50 bar, droop: 9 bar }",
    "compensator(a, b, c) { $, setting: # * 50 bar, droop: 9 bar }",
    "counterbalance_valve(a, b, c) { $, cracking_pressure: # * 50 bar, span: 9 bar, pilot_ratio: # }",
    "shuttle_valve(a, b, c) { $, switching_pressure: 200 bar }",
    "flow_control(a, b) { setting: # * 2 lpm }",
    "flow_divider(a, b, c) { $, share: #, error: # }",
    "priority_valve(a, b, c, d) { $, margin: # * 20 bar, span: 9 bar }",
    "cooler(a, b) { rating: 0.01 [kW/K], $ }",
    "filter(a, b) { $, clogging: #, bypass_pressure: 90 bar }",
    "pump(a, b) { displacement: 1 [mL/rev], speed: turn.speed, swash: # }; force turn = -it.torque",
    "pump(a, b) { displacement: 1 [mL/rev], speed: turn.speed, swash: #, mechanical_efficiency: #, volumetric_efficiency: #,
                  rated_speed: 900 rpm, rated_drop: 200 bar, case_share: # }; force turn = -it.torque",
    "variable_pump(a, b) { displacement: 1 [mL/rev], speed: turn.speed, command: #, max_pressure: # * 300 bar }; force turn = -it.torque",
    "variable_pump(a, b) { displacement: 1 [mL/rev], speed: turn.speed, command: #, over_center: true }; force turn = -it.torque",
    "motor(turn, a, b) { displacement: 1 [mL/rev], swash: # }",
    "two_speed_motor(turn, a, b) { displacement: 1 [mL/rev], min_displacement: 0.4 [mL/rev], fast: # > 0, shift_pressure: 90 bar }",
    "motor(turn, a, b) { displacement: 1 [mL/rev], swash: #, mechanical_map: |n, p| #, volumetric_map: |n, p| 0.45 + # }",
    "cylinder(slide, a, b) { bore: 9 mm, rod: 5 mm, stroke: 0.1 m, start: 0.05 m, cushion_length: 9 mm, cushion_hole: 0.5 mm }",
    "single_acting_cylinder(slide, a) { bore: 9 mm, stroke: 0.1 m, start: 0.05 m }",
    "double_rod_cylinder(slide, a, b) { bore: 9 mm, rod: 5 mm, stroke: 0.1 m, start: 0.05 m }",
    "telescopic_cylinder(slide, a) { stages: 2, bores: table { 1 => 9 mm, 2 => 6 mm }, stroke: 0.1 m, start: 0.02 m }",
    "spring(slide) { stiffness: 9 [kN/m] }",
    "damper(slide) { damping: # * 200 [N*s/m] }",
    "joint_limit(slide) { lower: -5 cm, upper: 5 cm, stiffness: 1 [MN/m] }",
    "gear(turn, other) { ratio: 2 }",
    "winch(turn, distance(ground.at([-3, 0] m), cart)) { radius: 2 cm, rope_stiffness: 90 kN }",
    "rope(turn, ground.at([-3, 1] m), cart, ground.at([-3, 0] m), cart) { radius: 2 cm, rope_stiffness: 90 kN, efficiency: # }",
    "rope(turn, ground.at([-3, 1] m), cart) { radius: 2 cm, rope_stiffness: 90 kN, mass_per_length: 1 [kg/m], segments: 3 }",
    "brown_mcphee(slide) { coulomb: # * 99 N, stiction: # * 99 N + 50 N, stribeck_speed: 0.1 [m/s], viscous: # * 99 [N*s/m] }",
    "bengisu_akay(slide) { coulomb: # * 99 N, stiction: # * 99 N + 50 N, stribeck_speed: 0.1 [m/s], decay: 9 [s/m], viscous: # * 99 [N*s/m] }",
    "lugre(slide) { coulomb: # * 99 N, stiction: 200 N, stribeck_speed: 0.1 [m/s], bristle_stiffness: 9 [MN/m], viscous: # * 99 [N*s/m] }",
    "modified_lugre(slide) { coulomb: 99 N, stiction: 200 N, stribeck_speed: 0.1 [m/s], bristle_stiffness: 9 [MN/m], viscous: # * 99 [N*s/m],
                             film_speed: 0.5 [m/s], rise_time: 0.1 s, fall_time: 0.2 s, dwell_time: 9 s }",
    "efficiency(slide) { load: # * 300 N, efficiency: # }",
    "elastic_shaft(turn, other) { stiffness: 9 [N*m/rad], damping: # * 0.1 [N*m*s] }",
    "clutch(turn, other) { capacity: 2 Nm, engagement: # }",
    "brake(turn) { capacity: # * 2 Nm, engagement: #, give: 1 mrad }",
    "gearbox(turn, other) { gear: #, ratios: table { -1 => -2, 1 => 2 }, capacity: 2 Nm, engagement: #, efficiency: # }",
    "differential(turn, other, third.axis) { lock_capacity: 1 Nm, lock: # }; part third = shaft { inertia: 0.01 [kg*m^2] }",
    "diesel_engine(turn) { rated_power: 2 kW, rated_speed: 2000 rpm, throttle: #, running: false }",
    "generator(turn) { demand: # * 99 W, rated_power: 99 W, rated_speed: 900 rpm, efficiency: # }; part pack = battery { load: -it.electric_power, $$ }",
    "pm_motor(turn) { demand: # * 2 Nm, voltage: pack.voltage, rated_power: 200 W, rated_speed: 2000 rpm, rated_voltage: 48 V };
     part pack = battery { load: it.electric_power, $$ }",
    "tyre(wheel) { radius: 0.3 m, width: 0.1 m, stiffness: 90 [kN/m], friction: #, rolling_resistance: # / 9, damping: # * 99 [N*s/m] }",
    "contact(ball, ground) { friction: #, stiffness: 90 [kN/m] }",
    "contacts(ball, [ground]) { friction: 0.5, stiffness: 90 [kN/m] }",
    "track(wheel, belt.axis) { length: 0.6 m, width: 0.1 m, radius: 0.3 m, stiffness: 900 [kN/m], rolling_resistance: # / 9 };
     part belt = shaft { inertia: 0.5 [kg*m^2], start_speed: 50 rpm }",
];
/// These exchange no power with the machine, or only serve the parts above.
const POWERLESS: [&str; 14] = [
    "low_pass",
    "pid",
    "delay",
    "pressure_switch",
    "latch",
    "noise",
    "tank",
    "footing",
    "dry_friction",
    "clearance",
    "gas_law",
    "hinge_stops",
    "wound_rope",
    "hanging_span",
];

fn rig(part: &str, random: &mut Rng) -> String {
    let mut between = |least: f64, most: f64| least + (most - least) * random.f64();
    let mut part = part
        .replace("$$", "capacity: 1 Ah, rated_voltage: 48 V, start_charge: 0.5")
        .replace('$', "rated_flow: 2 lpm, rated_drop: 30 bar");
    while part.contains('#') {
        part = part.replacen(
            '#',
            &format!("(0.5 + {} * sin({} [rad/s] * time))", between(2.0, 5.0), between(-40.0, 40.0)),
            1,
        );
    }
    let volumes = ["a", "b", "c", "d", "e"]
        .map(|name| format!("volume {name} {{ size: 2 L, start: {} bar }};", between(1.0, 300.0)));
    let other_speed =
        if part.starts_with("gear(") { String::new() } else { format!("speed: {} [rad/s]", between(-99.0, 99.0)) };
    let mechanism = match part.contains("(wheel") || part.contains("(ball,") {
        true => format!(
            "gravity [0, -9.81] [m/s^2]; body wheel = rigid {{ mass: 20 kg, inertia: 0.9 [kg*m^2] }}; solid ball = sphere(wheel) {{ diameter: 0.6 m }};
             joint travel = planar(ground, wheel) {{ start: {{ y: 0.3 m }}, speed: {{ x: {} [m/s], turn: {} [rad/s] }} }};",
            between(-3.0, 3.0),
            between(-9.0, 9.0)
        ),
        false => format!(
            "body cart = rigid {{ mass: 50 kg }}; joint slide = prismatic(ground, cart) {{ speed: {} [m/s] }};
             body first = rigid {{ mass: 1 kg, inertia: 0.01 [kg*m^2] }}; joint turn = revolute(ground, first) {{ speed: {} [rad/s] }};
             body second = rigid {{ mass: 1 kg, inertia: 0.01 [kg*m^2] }}; joint other = revolute(ground, second) {{ {other_speed} }};",
            between(-2.0, 2.0),
            between(-99.0, 99.0)
        ),
    };
    format!("fluid {{ grade: \"ISO VG 46\" }}; {} {mechanism} part it = {part};", volumes.concat())
}

#[test]
fn no_part_makes_energy_whatever_its_command() {
    let mut faults = Vec::new();
    for (part, seed) in PARTS.iter().flat_map(|part| (0..4).map(move |seed| (part, seed))) {
        let text = rig(part, &mut Rng::with_seed(seed));
        let model = Model::parse(&text).unwrap_or_else(|error| panic!("{error}"));
        let mut metered = Metered::new(model.start(&[]).unwrap_or_else(|error| panic!("{error} in {text}")));
        let (mut least, mut regained, mut moved) = (0.0_f64, 0.0_f64, 0.0_f64);
        for _ in 0..100 {
            metered.advance(5e-3).unwrap_or_else(|error| panic!("{error} in {text}"));
            let balance = metered.balance();
            let held = balance.totals()[2];
            (least, regained) = (least.min(held), regained.max(held - least));
            moved = moved.max(balance.stored.iter().map(|entry| entry.energy.abs()).sum());
        }
        // A tyre and a contact do not say what their springs hold, so they may give back what they took.
        let gain = if text.contains("gravity") { regained + least } else { regained };
        if gain.is_nan() || gain > 2e-3 * moved + 1e-3 {
            faults.push(format!("seed {seed}: {gain} J of {moved} J from {part}"));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn that_covers_every_part_of_the_library() {
    let library = Model::parse("").unwrap().checked().files[0].text.to_string();
    let kinds: BTreeSet<&str> =
        library.split("\ncomponent ").skip(1).filter_map(|rest| rest.split(['(', ' ']).next()).collect();
    let is_tried = |kind: &str| {
        PARTS.iter().any(|part| part.starts_with(&format!("{kind}(")) || part.contains(&format!("= {kind} {{")))
    };
    assert_eq!(kinds.into_iter().filter(|kind| !is_tried(kind)).collect::<BTreeSet<_>>(), POWERLESS.into());
}
