use std::f64::consts::{PI, TAU};

use flatmech_tests::{Strict, assert_close, assert_near, range, read, shared, start};

use super::{BAR, LITRES_A_MINUTE, REAL, steady, value};

#[track_caller]
fn assert_passes(kind: &str, fields: &str, pressures: &[f64], member: &str, litres: f64) {
    assert_close(steady(kind, fields, pressures, member) / LITRES_A_MINUTE, litres, 2e-3 * litres.abs() + 1e-9);
}

#[test]
fn a_servo_valve_meets_its_rated_flow_its_overlap_and_its_null_leakage() {
    let valve = |more: &str| format!("rated_flow: 40 [L/min], frequency: 100 Hz, {more}");
    let unloaded = [70.0, 0.0, 35.0, 35.0];
    assert_passes("servo_valve", &valve("command: 1"), &unloaded, "flow_a", 40.0);
    assert_passes("servo_valve", &valve("command: -0.55, overlap: 0.1"), &unloaded, "flow_b", -20.0);
    assert_passes("servo_valve", &valve("command: 0.09, overlap: 0.1"), &unloaded, "flow_p", 0.0);
    for overlap in [0.0, 0.02] {
        let leaking = valve(&format!("command: 0, overlap: {overlap}, null_leakage: 1.2 [L/min]"));
        assert_passes("servo_valve", &leaking, &[210.0, 0.0, 105.0, 105.0], "flow_p", 1.2);
    }
}

#[test]
fn a_servo_valves_spool_is_of_second_order() {
    let mut sim = start(&format!(
        "{REAL} source s = 1 bar; output x = it.spool; solver {{ step: 0.05 ms }};
         part it = servo_valve(s, s, s, s) {{ command: 0.5, rated_flow: 1 lpm, frequency: 50 Hz, damping_ratio: 0.5 }};"
    ));
    let peak_time = PI / (TAU * 50.0 * 0.75_f64.sqrt());
    sim.advance(peak_time).unwrap();
    assert_near(read(&sim, "x"), 0.5 * (1.0 + (-PI * 0.5 / 0.75_f64.sqrt()).exp()), 1e-3);
}

#[test]
fn the_position_servo_follows_hopsan() {
    let Some(path) = shared("benchmarks/hopsan/position_servo.csv") else { return };
    // Hopsan's oil cavitates. Its relief has a lag of 1 ms, and by its logged coefficient passes the pump's flow at 218.8 bar.
    let mut sim = start(
        "fluid { laws: \"ideal\", density: 890 [kg/m^3], bulk_modulus: 1 GPa, air: 0.01% };
         body mass = rigid { mass: 100 kg }; joint rail = prismatic(ground, mass);
         source tank = 1 bar; volume supply { size: 1 L, start: 1 bar };
         volume a { size: 0.3 L, start: 1 bar }; volume b { size: 0.3 L, start: 1 bar };
         part feed = pump(tank, supply) { displacement: 250 [mL/rev], speed: 200 [rad/s] };
         part relief = relief_valve(supply, tank) { cracking_pressure: 200 bar, rated_drop: 218.8 bar, rated_flow: feed.swept_flow, lag: 1 ms };
         part control = pid { error: 0.2 m - rail.position, kp: 0.0264249 / 10 mm, ki: 0.000672426 [1/s] / 10 mm };
         part valve = servo_valve(supply, tank, a, b) {
             command: control.output, overlap: 0.01, frequency: 200 Hz / (2 * pi), damping_ratio: 1,
             rated_flow: 0.67 * pi * 10 mm * 9.9 mm * sqrt(2 * 35 bar / fluid.density),
         };
         part ram = double_rod_cylinder(rail, a, b) { bore: sqrt(4 / pi * 0.001 [m^2] + (20 mm)^2), rod: 20 mm, stroke: 1 m, start: 0 m };
         part load = spring(rail) { stiffness: 100 [N/m] };
         output position = rail.position; output spool = valve.spool * 10 mm;",
    );
    let text = std::fs::read_to_string(path).unwrap();
    let rows = text.lines().map(|line| line.split(',').map(|cell| cell.trim().parse().unwrap()).collect::<Vec<f64>>());
    let (rows, signals) = (Vec::from_iter(rows.take_while(|row| row[0] <= 0.4)), [("position", 1), ("spool", 3)]);
    let mut errors = [0.0_f64; 2];
    for row in &rows {
        sim.advance((row[0] - sim.time()).max(0.0)).unwrap();
        for (error, (name, column)) in errors.iter_mut().zip(signals) {
            *error = error.strict_max((read(&sim, name) - row[column]).abs());
        }
    }
    for (error, (name, column)) in errors.into_iter().zip(signals) {
        let logged = rows.iter().map(|row| row[column]);
        let range = logged.clone().fold(f64::MIN, f64::max) - logged.fold(f64::MAX, f64::min);
        println!("`{name}` is {:.2}% of its range off", 100.0 * error / range);
        assert!(error < 0.02 * range, "`{name}` is {error} off, in a range of {range}");
    }
}

#[test]
fn a_flow_control_holds_its_flow_above_its_least_drop() {
    for (drop, flow) in [(200.0, 30.0), (8.0, 30.0), (2.0, 15.0), (-32.0, -60.0)] {
        assert_passes("flow_control", "setting: 30 [L/min], least_drop: 8 bar", &[50.0 + drop, 50.0], "flow", flow);
    }
}

#[test]
fn a_flow_divider_keeps_its_shares_under_unequal_loads_both_ways() {
    let divider = "share: 0.25, rated_flow: 40 [L/min], rated_drop: 10 bar";
    assert_passes("flow_divider", divider, &[160.0, 20.0, 150.0], "flow_a", 10.0);
    assert_passes("flow_divider", divider, &[160.0, 150.0, 20.0], "flow_b", 30.0);
    assert_passes("flow_divider", divider, &[10.0, 20.0, 150.0], "flow_b", -30.0);
    assert_passes("flow_divider", &format!("{divider}, error: 2%"), &[160.0, 50.0, 150.0], "flow_a", 10.8);
}

#[test]
fn a_priority_valve_serves_its_priority_port_whatever_the_other_load() {
    for (pumped, other_load, served) in [(60.0, 20.0, 10.0), (60.0, 180.0, 10.0), (6.0, 180.0, 6.0)] {
        let mut sim = start(&format!(
            "{REAL} source t = 0 barg; source steering = 80 barg; source work = {other_load} barg;
             volume p {{ size: 2 L, start: 90 bar }}; volume first {{ size: 1 L, start: 90 bar }}; volume rest {{ size: 1 L, start: {other_load} barg }};
             flow t -> p = {pumped} [L/min]; output served = wheel.flow;
             part it = priority_valve(p, first, rest, steering) {{ margin: 10 bar, span: 2 bar, rated_flow: 60 [L/min], rated_drop: 5 bar }};
             part wheel = orifice(first, steering) {{ rated_flow: 10 [L/min], rated_drop: 11 bar }};
             part check = check_valve(rest, work) {{ rated_flow: 60 [L/min], rated_drop: 3 bar }};"
        ));
        sim.advance(2.0).unwrap();
        // Across its span, the margin moves the flow by 5% each way.
        let (least, most) = range(&mut sim, "served", 0.2);
        [least, most].into_iter().for_each(|flow| assert_near(flow / LITRES_A_MINUTE, served, 0.05));
    }
}

#[test]
fn a_sequence_valve_opens_by_its_inlet_alone() {
    let valve = "setting: 100 bar, rated_flow: 50 [L/min], rated_drop: 10 bar";
    assert_passes("sequence_valve", valve, &[99.0, 0.0, 0.0], "flow", 0.0);
    assert_passes("sequence_valve", valve, &[105.0, 95.0, 0.0], "flow", 25.0);
    assert_passes("sequence_valve", valve, &[200.0, 190.0, 0.0], "flow", 50.0);
}

#[test]
fn an_unloading_valve_keeps_an_accumulator_between_its_two_pressures() {
    let valve = "setting: 150 bar, rated_flow: 30 [L/min], rated_drop: 4 bar";
    assert_passes("unloading_valve", valve, &[4.0, 0.0, 149.0], "flow", 0.0);
    assert_passes("unloading_valve", valve, &[4.0, 0.0, 154.0], "flow", 30.0);
    let mut sim = start(&format!(
        "{REAL} source t = 0 barg; volume p {{ size: 0.5 L }}; volume store {{ size: 0.5 L, start: 130 barg }};
         flow t -> p = 20 [L/min]; flow store -> t = 5 [L/min]; output stored = store.pressure - 1 atm;
         part it = unloading_valve(p, t, store) {{ {valve}, reset: 120 bar }};
         part check = check_valve(p, store) {{ rated_flow: 30 [L/min], rated_drop: 3 bar }};
         part bottle = accumulator(store) {{ size: 4 L, precharge: 90 bar }};"
    ));
    let (least, most) = range(&mut sim, "stored", 12.0);
    assert_close(least, 120.0 * BAR, 1.0 * BAR);
    assert_close(most, 150.0 * BAR, 1.0 * BAR);
}

#[test]
fn a_filter_follows_the_viscosity_and_the_clogging_until_its_bypass_opens() {
    let filter = "rated_flow: 92 [L/min], rated_drop: 0.5 bar, rated_viscosity: 23 cSt, bypass_pressure: 2 bar";
    assert_passes("filter", filter, &[1.0, 0.0], "flow", 92.0);
    assert_passes("filter", &format!("{filter}, clogging: 75%"), &[1.0, 0.0], "flow", 23.0);
    assert_passes("filter", &format!("{filter}, clogging: 1"), &[3.0, 0.0], "flow", 92.0);
}

const SLIDE: &str = "body car = rigid { mass: 1000 kg }; output x = rail.position; output v = rail.speed;";

#[test]
fn a_double_rod_cylinder_has_the_same_area_on_both_sides() {
    let model = format!(
        "{REAL} {SLIDE} joint rail = prismatic(ground, car); source a = 100 bar; source b = 40 bar;
         part ram = double_rod_cylinder(rail, a, b) {{ bore: 50 mm, rod: 30 mm, stroke: 1 m, start: 0.5 m }};"
    );
    assert_near(value(&model, "ram.force"), 60.0 * BAR * PI / 4.0 * 0.04 * 0.04, 1e-12);
}

#[test]
fn a_telescopic_cylinder_speeds_up_and_needs_more_pressure_with_each_stage() {
    let mut sim = start(&format!(
        "{REAL} {SLIDE} joint rail = prismatic(ground, car); gravity [-10, 0] [m/s^2]; source t = 0 barg; volume oil {{ size: 0.1 L }};
         part ram = telescopic_cylinder(rail, oil) {{ stages: 3, bores: table {{ 1 => 100 mm, 3 => 60 mm }}, stroke: 1.5 m, start: 0.01 m }};
         part seals = damper(rail) {{ damping: 50 [kN*s/m] }}; flow t -> oil = 1 [L/s] * min(time / 1 ms, 1); start at_rest;
         output p = oil.pressure - 1 atm;"
    ));
    for (time, bore) in [(3.0, 0.1), (5.5, 0.08), (7.2, 0.06)] {
        sim.advance(time - sim.time()).unwrap();
        let area = PI / 4.0 * bore * bore;
        assert_near(read(&sim, "v"), 1e-3 / area, 5e-3);
        assert_near(read(&sim, "p"), (1e4 + 50e3 * 1e-3 / area) / area, 5e-3);
    }
}

#[test]
fn a_cushion_slows_a_coasting_mass_by_the_exponential_of_its_way() {
    for (speed, area) in [(1.0, PI / 4.0 * 0.04 * 0.04), (-1.0, PI / 4.0 * 0.05 * 0.05_f64)] {
        let mut sim = start(&format!(
            "{REAL} {SLIDE} joint rail = prismatic(ground, car) {{ speed: {speed} [m/s] }}; source t = 0 barg;
             part ram = cylinder(rail, t, t) {{ bore: 50 mm, rod: 30 mm, stroke: 0.2 m, start: 0.1 m, cushion_length: 40 mm, cushion_hole: 4 mm }};"
        ));
        while read(&sim, "x").abs() < 0.09 {
            sim.step().unwrap();
        }
        let drag = 430.0 * area.powi(3) / (0.67 * PI / 4.0 * 16e-6_f64).powi(2);
        assert_near(read(&sim, "v"), speed * (-drag / 1000.0 * (read(&sim, "x").abs() - 0.061)).exp(), 2e-3);
    }
}

#[test]
fn a_pump_has_drag_that_follows_speed_and_viscosity_and_keeps_its_rated_efficiency() {
    let pump = |more: &str| {
        format!(
            "displacement: 60 [mL/rev], mechanical_efficiency: 0.9, rated_drop: 250 bar, rated_speed: 2000 rpm, {more}"
        )
    };
    let (ideal, torque) =
        (250.0 * BAR * 60e-6 / TAU, |more: &str, rise| steady("pump", &pump(more), &[0.0, rise], "torque"));
    assert_near(torque("speed: 2000 rpm", 250.0), ideal / 0.9, 1e-9);
    assert_near(torque("speed: 2000 rpm, swash: 0", 250.0), ideal / 0.9 - ideal, 1e-9);
    assert_near(torque("speed: 1000 rpm, drag: 4 Nm, rated_viscosity: 23 cSt", 0.0), 4.0 * 0.5 * 2.0, 1e-9);
    // What it spends on squeezing the oil is not lost.
    let squeezed = ideal * (1.0 + (250.0 * BAR / (2.0 * 1.5e9)).tanh());
    assert_near(
        steady("pump", &pump("speed: 2000 rpm"), &[0.0, 250.0], "loss"),
        (ideal / 0.9 - squeezed) * 2000.0 * TAU / 60.0,
        1e-6,
    );
}

#[test]
fn efficiency_maps_hold_at_their_points_for_a_pump_and_a_motor() {
    let maps = "displacement: 60 [mL/rev], mechanical_map: |speed, drop| 0.8,
                volumetric_map: table { 1000 rpm => table { 0 bar => 1, 200 bar => 0.9 }, 2000 rpm => table { 0 bar => 1, 200 bar => 0.95 } }";
    let (fields, ideal) = (format!("{maps}, speed: 1500 rpm"), 200.0 * BAR * 60e-6 / TAU);
    assert_passes("pump", &fields, &[0.0, 200.0], "flow", 90.0 * 0.925);
    assert_near(steady("pump", &fields, &[0.0, 200.0], "torque"), ideal / 0.8, 1e-9);
    let motor = format!(
        "{REAL} part rotor = shaft {{ inertia: 1 [kg*m^2], start_speed: 1000 rpm }}; source a = 200 barg; source b = 0 barg;
         part it = motor(rotor.axis, a, b) {{ {maps} }};"
    );
    assert_near(value(&motor, "it.flow"), 60.0 / 0.9 * LITRES_A_MINUTE, 1e-9);
    assert_near(value(&motor, "it.torque"), 0.8 * ideal, 1e-9);
}

#[test]
fn a_delay_gives_its_signal_later() {
    for (lag, solver) in [(0.0075, ""), (0.1234, ""), (0.1234, "solver { tolerance: off };")] {
        let mut sim = start(&format!(
            "part it = delay {{ signal: sin(10 Hz * time), lag: {lag} s }}; output y = it.output; {solver}"
        ));
        for _ in 0..500 {
            sim.step().unwrap();
            assert_close(read(&sim, "y"), (10.0 * (sim.time() - lag).max(0.0)).sin(), 1e-3);
        }
    }
}

#[test]
fn noise_is_gaussian_white_and_the_same_for_the_same_seed() {
    let draw = |seed: u32| {
        let mut sim =
            start(&format!("part it = noise {{ deviation: 2 bar, seed: {seed} }}; output y = it.output / 2 bar;"));
        (0..20_000).map(|_| sim.step().map(|()| read(&sim, "y")).unwrap()).collect::<Vec<f64>>()
    };
    let (first, second) = (draw(1), draw(2));
    let mean = |terms: &mut dyn Iterator<Item = f64>| terms.sum::<f64>() / 20_000.0;
    assert_eq!(first, draw(1));
    // Each bound is four standard errors.
    assert_close(mean(&mut first.iter().copied()), 0.0, 0.03);
    assert_close(mean(&mut first.iter().map(|x| x * x)), 1.0, 0.04);
    assert_close(mean(&mut first.iter().map(|x| x.powi(4))), 3.0, 0.28);
    assert_close(mean(&mut first.windows(2).map(|pair| pair[0] * pair[1])), 0.0, 0.03);
    assert_close(mean(&mut first.iter().zip(&second).map(|(a, b)| a * b)), 0.0, 0.03);
}

#[test]
fn a_models_noise_stream_gives_all_its_parts_other_numbers() {
    let numbers = |stream: &str| {
        let mut sim = start(&format!("{stream} part it = noise {{ deviation: 1 }}; output y = it.output;"));
        Vec::from_iter((0..2000).map(|_| sim.step().map(|()| read(&sim, "y")).unwrap()))
    };
    let [plain, zero, other] = ["", "param noise_stream = 0;", "param noise_stream = 1;"].map(numbers);
    assert_eq!(plain, zero);
    // The mean product of independent numbers has a deviation of 1/√2000.
    assert_close(plain.iter().zip(other).map(|(a, b)| a * b).sum::<f64>() / 2000.0, 0.0, 0.07);
}
