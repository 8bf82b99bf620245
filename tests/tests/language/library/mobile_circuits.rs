//! Regeneration, flushing, the two-speed motor and the closed-circuit drive.

use std::f64::consts::{PI, TAU};

use flatmech::Metered;
use flatmech_tests::{assert_close, assert_near};

use super::{BAR, LITRES_A_MINUTE, Sim, assert_flows, assert_refused, flows, oiled, read};

#[test]
fn a_regenerating_cylinder_runs_on_its_rods_area_until_the_load_ends_that() {
    let [piston, rod] = [0.1_f64, 0.06].map(|diameter| PI / 4.0 * diameter * diameter);
    for (command, load, area) in [(1.0, 5.0, rod), (0.0, 5.0, piston), (1.0, 120.0, piston)] {
        let mut sim = oiled(&format!(
            "source t = 0 bar; volume head {{ size: 1 L }}; volume annulus {{ size: 1 L }}; flow t -> head = 30 [L/min];
             body m = rigid {{ mass: 100 kg }}; joint slide = prismatic(ground, m); force slide = -{load} kN * min(time / 0.5 s, 1);
             part seals = damper(slide) {{ damping: 20 [kN*s/m] }};
             part ram = cylinder(slide, head, annulus) {{ bore: 100 mm, rod: 60 mm, stroke: 1 m, start: 0.1 m }};
             part it = regeneration_valve(annulus, head, t) {{ command: {command}, setting: 100 bar, rated_flow: 100 [L/min] }};
             output speed = slide.speed;"
        ));
        sim.advance(2.0).unwrap();
        assert_near(read(&sim, "speed"), 30.0 * LITRES_A_MINUTE / area, 1e-3);
    }
}

#[test]
fn a_flushing_valve_relieves_the_lower_line_and_only_under_load() {
    let fields = "cracking_pressure: 16 bar, rated_drop: 20 bar, rated_flow: 12 [L/min]";
    assert_flows("flushing_valve", fields, "flow_a", [21.0, 200.0, 1.0], [12.0, 0.0, -12.0]);
    assert_flows("flushing_valve", fields, "flow_a", [21.0, 27.0, 1.0], [0.0; 3]);
    assert_flows("flushing_valve", fields, "flow_a", [16.0, 200.0, 1.0], [0.0; 3]);
    let (drawn, offered) = flows("flushing_valve", fields, [31.5, 21.0, 1.0], "it.flow");
    assert_close(drawn[1], 6.0, 0.01);
    assert_close(offered / LITRES_A_MINUTE, 6.0, 0.01);
}

#[test]
fn a_two_speed_motor_shifts_down_under_load_and_up_again_only_well_below_it() {
    let mut sim = oiled(
        "source t = 0 bar; volume a { size: 0.2 L }; flow t -> a = 60 [L/min]; input asked = 0; input load = 0 Nm;
         part wheel = shaft { inertia: 0.01 [kg*m^2] }; part drag = damper(wheel.axis) { damping: 0.2 [N*m*s] };
         part eased = low_pass { signal: load, lag: 0.1 s }; force wheel.axis = -eased.output;
         part it = two_speed_motor(wheel.axis, a, t) {
             displacement: 100 [mL/rev], min_displacement: 50 [mL/rev], fast: asked > 0.5, shift_pressure: 200 bar, lag: 0.1 s,
         };
         output speed = wheel.speed;",
    );
    // With the drag, it shifts down at a load of 134 Nm, and up at 115 Nm.
    for (asked, load, rpm) in [
        (0.0, 20.0, 600.0),
        (1.0, 20.0, 1200.0),
        (1.0, 125.0, 1200.0),
        (1.0, 140.0, 600.0),
        (1.0, 125.0, 600.0),
        (1.0, 105.0, 1200.0),
    ] {
        sim.set_input("asked", asked).and(sim.set_input("load", load)).and_then(|()| sim.advance(2.0)).unwrap();
        assert_near(read(&sim, "speed"), rpm * TAU / 60.0, 1e-4);
    }
}

#[test]
fn a_motor_that_would_hunt_is_refused() {
    assert_refused(
        "source s = 1 bar; part w = shaft { inertia: 1 [kg*m^2] }; part it = two_speed_motor(w.axis, s, s) {
             displacement: 100 [mL/rev], min_displacement: 50 [mL/rev], shift_pressure: 200 bar, reset: 150 bar };",
        "would hunt",
    );
}

fn transmission(command: f64, fields: &str) -> Sim {
    oiled(&format!(
        "use \"flatmech:assemblies\"; source t = 0 bar;
         part engine = shaft {{ inertia: 1 [kg*m^2] }}; drive engine.axis = 2000 rpm * time;
         part wheel = shaft {{ inertia: 0.2 [kg*m^2] }}; part road = damper(wheel.axis) {{ damping: 2 [N*m*s] }};
         part it = closed_circuit_drive(engine.axis, wheel.axis, t) {{
             command: {command} * min(time / 1 s, 1), pump_displacement: 50 [mL/rev], motor_displacement: 100 [mL/rev],
             rated_speed: 2000 rpm, max_pressure: 400 bar, lag: 0.1 s, {fields}
         }};
         output speed = wheel.speed; output a = it.a.pressure; output b = it.b.pressure; output flushed = it.flushing.flow;
         output leaked = it.pump.case_flow + it.motor.case_flow; output spilled = it.charge_relief.flow;"
    ))
}

#[test]
fn a_closed_circuit_turns_its_output_by_the_ratio_of_the_displacements_either_way() {
    for command in [0.8, -0.5] {
        let mut sim = transmission(command, "volumetric_efficiency: 1, mechanical_efficiency: 1");
        sim.advance(3.0).unwrap();
        let speed = command * 1000.0 * TAU / 60.0;
        assert_near(read(&sim, "speed"), speed, 1e-4);
        assert_near(read(&sim, "a") - read(&sim, "b"), 2.0 * speed * TAU / 100e-6, 1e-4);
    }
}

#[test]
fn its_charge_pump_makes_up_the_leaks_and_the_flushing_and_its_energy_balances() {
    let mut metered = Metered::new(transmission(0.8, ""));
    metered.advance(3.0).unwrap();
    let [supplied, useful, stored, lost] = metered.balance().totals();
    assert_near(useful + stored + lost, supplied, 1e-4);
    let mut sim = transmission(0.8, "");
    sim.advance(3.0).unwrap();
    let flows = ["flushed", "leaked", "spilled"].map(|name| read(&sim, name) / LITRES_A_MINUTE);
    assert!(flows.iter().all(|flow| *flow > 1.0) && read(&sim, "b") > 20.0 * BAR, "{flows:?}");
    assert_near(flows.iter().sum(), 0.25 * 100.0, 1e-4);
}
