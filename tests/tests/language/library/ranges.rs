//! A part that leaves the range of its law says so, and one that keeps within it does not.

use flatmech_tests::{assert_close, read, start};

/// `text` has a `#` for a value. Within two seconds, the second value makes `it` warn with these words, and the first does not.
#[track_caller]
fn assert_warns_only_past(text: &str, values: [&str; 2], words: &str) {
    let [within, past] = values.map(|value| {
        let mut sim = start(&text.replace('#', value));
        sim.advance(2.0).unwrap();
        sim.warnings().map(|warning| warning.to_string()).collect::<Vec<_>>()
    });
    assert_eq!(within, [""; 0]);
    assert!(past.iter().any(|said| said.contains("`it") && said.contains(words)), "{past:?}");
}

#[test]
fn a_rope_that_runs_out() {
    let text = "gravity [0, -9.81] [m/s^2]; part drum = shaft { inertia: 1 [kg*m^2] }; drive drum.axis = # * 1 rad * smoothstep(0 s, 2 s, time);
                body load = rigid { mass: 100 kg }; joint rail = prismatic(ground, load) { axis: [0, 1] };
                part it = winch(drum.axis, distance(ground.at([0.5, 3] m), load)) { radius: 0.1 m, rope_stiffness: 2 MN };";
    assert_warns_only_past(text, ["20", "31"], "all the rope");
}

#[test]
fn a_beam_that_is_bent_too_far() {
    for stiffness in ["bending_stiffness", "lateral_stiffness"] {
        let text = format!(
            "body it = flexible_beam {{ mass: 3 kg, length: 6 m, {stiffness}: 24 [kN*m^2] }}; joint root = fixed(ground, it);
             force it.tip = [0, -#, #] N; start at_rest;"
        );
        assert_warns_only_past(&text, ["200", "1333"], "bends too far");
    }
}

#[test]
fn a_slider_that_leaves_its_beam() {
    let text = "body boom = flexible_beam { mass: 90 kg, length: 2 m, bending_stiffness: 1 [MN*m^2] }; joint root = fixed(ground, boom);
                body shoe = rigid { mass: 1 kg }; joint it = telescopic(boom, shoe) { start: 1 m, speed: # [m/s] };";
    assert_warns_only_past(text, ["0.5", "0.6"], "off its beam");
    assert_warns_only_past(text, ["-0.5", "-0.6"], "off its beam");
}

#[test]
fn a_hub_or_a_solid_under_the_ground() {
    let held = "gravity [0, -9.81] [m/s^2]; body wheel = rigid { mass: 9 kg, inertia: 1 [kg*m^2] }; joint axle = revolute(ground.at([0, #] m), wheel);";
    let tyre = "part it = tyre(wheel) { radius: 0.5 m, width: 0.2 m, stiffness: 100 [kN/m] };";
    for ground in ["", "terrain { height: |at| 1 mm * sin(at.x / 1 m) };"] {
        assert_warns_only_past(&format!("{held} {tyre} {ground}"), ["0.45", "-0.1"], "its hub");
    }
    let ball = "solid ball = sphere(wheel) { diameter: 1 m }; part it = contact(ball, ground) { stiffness: 1 [kN/m] };";
    assert_warns_only_past(&format!("{held} {ball}"), ["0.45", "-0.1"], "half-way through");
}

#[test]
fn a_map_that_is_read_beyond_its_points() {
    let rows = "table { 1000 rpm => table { 100 bar => 0.95, 200 bar => 0.9 }, 2000 rpm => table { 100 bar => 0.97, 300 bar => 0.9 } }";
    let pump = |map: &str, speed: &str, drop: &str| {
        format!(
            "source a = 0 barg; source b = {drop} barg; part it = pump(a, b) {{ displacement: 50 [mL/rev], speed: {speed} rpm, {map}: {rows} }};"
        )
    };
    for map in ["volumetric_map", "mechanical_map"] {
        assert_warns_only_past(&pump(map, "#", "150"), ["2000", "2200"], map);
        assert_warns_only_past(&pump(map, "#", "280"), ["2000", "1000"], map);
    }
    assert_warns_only_past(&pump("mechanical_map", "#", "150"), ["-1000", "200"], "mechanical_map");

    let engine = |map: &str| {
        format!(
            "part crank = shaft {{ inertia: 1 [kg*m^2], start_speed: # rpm }};
             part it = diesel_engine(crank.axis) {{ rated_power: 90 kW, rated_speed: 2200 rpm, set_speed: # rpm, {map} }};"
        )
    };
    for map in ["torque_map", "drag_map"] {
        let text = engine(&format!("{map}: table {{ 1200 rpm => 100 Nm, 2200 rpm => 110 Nm }}"));
        assert_warns_only_past(&text, ["1500", "1000"], map);
    }
    let fuel = "fuel_map: table { 1200 rpm => table { 0 Nm => 1 [g/s], 500 Nm => 4 [g/s] }, 2200 rpm => table { 0 Nm => 2 [g/s], 500 Nm => 8 [g/s] } }";
    assert_warns_only_past(&engine(fuel), ["1500", "1000"], "fuel_map");
}

#[test]
fn a_battery_that_is_overcharged_or_empty_or_off_its_map() {
    let battery = |more: &str| {
        format!(
            "part it = battery {{ load: # W, capacity: 0.01 Ah, rated_voltage: 100 V, resistance: 0.1 ohm, start_charge: 0.5, {more} }};"
        )
    };
    assert_warns_only_past(&battery(""), ["-500", "-1500"], "past full");
    assert_warns_only_past(&battery(""), ["500", "1500"], "empty");
    assert_warns_only_past(&battery("voltage_map: table { 0.4 => 95 V, 0.9 => 110 V }"), ["100", "500"], "voltage_map");
}

#[test]
fn gas_and_a_hose_past_their_laws() {
    assert_warns_only_past(
        "source a = # bar; part it = accumulator(a) { size: 1 L, precharge: 300 bar };",
        ["700", "900"],
        "the gas",
    );
    let main = "fluid { density: 1000 [kg/m^3], viscosity: 1 cSt }; source a = # bar; source b = 1 bar;
                part it = hose(a, b) { diameter: 100 mm, length: 10 m };";
    assert_warns_only_past(main, ["1.01", "2"], "Blasius");
}

#[test]
fn a_gear_that_is_not_listed_is_neutral() {
    for (gear, speed) in [(0, 0.0), (3, 0.0), (-2, 0.0), (2, 40.0)] {
        let mut sim = start(&format!(
            "part a = shaft {{ inertia: 1 [kg*m^2], start_speed: 100 [rad/s] }}; part b = shaft {{ inertia: 1 [kg*m^2] }}; output w = b.speed;
             part it = gearbox(a.axis, b.axis) {{ gear: {gear}, ratios: table {{ -1 => -3, 1 => 4, 2 => 2 }}, capacity: 100 Nm }};"
        ));
        sim.advance(4.0).unwrap();
        assert_close(read(&sim, "w"), speed, 0.01);
    }
}
