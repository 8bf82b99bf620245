use std::f64::consts::{PI, TAU};

use flatmech_tests::{assert_close, assert_near, read, start};

use super::{BAR, LITRES_A_MINUTE, REAL, steady, value};

#[test]
fn a_pump_delivers_its_rated_flow_at_its_outlet() {
    let area = PI / 4.0 * 0.1 * 0.1;
    for (losses, flow) in [("", 100.0), ("volumetric_efficiency: 0.95, rated_drop: 350 bar", 95.0)] {
        let mut sim = start(&format!(
            "fluid {{ grade: \"ISO VG 46\" }}; source tank = 0 barg; volume line {{ size: 0.1 L, start: 350 barg }};
             part feed = pump(tank, line) {{ displacement: 50 [mL/rev], speed: 2000 rpm, {losses} }};
             body car = rigid {{ mass: 1 t }}; joint rail = prismatic(ground, car); output v = rail.speed; output loss = feed.loss;
             part ram = single_acting_cylinder(rail, line) {{ bore: 100 mm, stroke: 1 m, start: 0.1 m }};
             force rail = -350 bar * ram.piston_area - 200 [kN*s/m] * (rail.speed - {flow} lpm / ram.piston_area);"
        ));
        sim.advance(1.0).unwrap();
        assert_near(read(&sim, "v") * area, flow * LITRES_A_MINUTE, 1e-4);
        assert!(read(&sim, "loss") > -1e-6);
    }
}

#[test]
fn a_closed_circuit_leaks_to_its_cases_and_so_stands_on_its_charge() {
    let unit = "displacement: 50 [mL/rev], volumetric_efficiency: 0.95, rated_drop: 300 bar, rated_speed: 2000 rpm";
    let mut sim = start(&format!(
        "{REAL} source sump = 0 barg; source charge = 20 barg; volume a {{ size: 1 L }}; volume b {{ size: 1 L }};
         part fill_a = check_valve(charge, a) {{ rated_flow: 40 lpm, rated_drop: 3 bar }};
         part fill_b = check_valve(charge, b) {{ rated_flow: 40 lpm, rated_drop: 3 bar }};
         part main = pump(b, a) {{ {unit}, speed: 2000 rpm, swash: min(time / 1 s, 1) }};
         part wheel = shaft {{ inertia: 0.1 [kg*m^2] }}; part travel = motor(wheel.axis, a, b) {{ {unit} }};
         force wheel.axis = -100 Nm * tanh(wheel.speed / 10 rpm); start at_rest;
         output low = b.pressure - 1 atm; output drop = a.pressure - b.pressure; output made_up = fill_b.flow;"
    ));
    sim.advance(3.0).unwrap();
    let drop = 100.0 * TAU / 50e-6;
    assert_near(read(&sim, "drop"), drop, 1e-3);
    assert_close(read(&sim, "low"), 19.2 * BAR, 0.3 * BAR);
    let rated_leaks = (5.0 + 100.0 / 0.95 - 100.0) * LITRES_A_MINUTE / (300.0 * BAR);
    assert_near(read(&sim, "made_up"), 0.75 * rated_leaks * (drop + 2.0 * read(&sim, "low")), 0.01);
}

#[test]
fn a_case_drains_to_the_tank_if_there_is_one() {
    let pump = "part it = pump(a, a) { displacement: 50 [mL/rev], speed: 0 rpm };";
    assert_near(value(&format!("source a = 3 bar; source b = 90 bar; {pump}"), "it.case_pressure"), 3.0 * BAR, 1e-12);
    assert_near(value(&format!("source a = 25 bar; {pump}"), "it.case_pressure / 1 atm"), 1.0, 1e-12);
}

#[test]
fn below_a_volumetric_maps_points_the_gaps_stay_as_they_were() {
    let map = "volumetric_map: table {
        1000 rpm => table { 100 bar => 0.95, 200 bar => 0.9 }, 2000 rpm => table { 100 bar => 0.975, 200 bar => 0.95 },
    }";
    for (speed, drop, flow) in [(200, 200.0, 5.0), (0, 200.0, -5.0), (1000, 20.0, 49.5)] {
        let fields = format!("displacement: 50 [mL/rev], speed: {speed} rpm, {map}");
        assert_near(steady("pump", &fields, &[0.0, drop], "flow"), flow * LITRES_A_MINUTE, 1e-9);
    }
}
