use flatmech_tests::{assert_close, assert_near};

use super::{BAR, LITRES_A_MINUTE, assert_flow, assert_flows, assert_refused, oiled, read};

#[test]
fn a_check_valve_cracks_passes_its_rated_flow_and_seals_backward() {
    let fields = "cracking_pressure: 1 bar, rated_flow: 60 [L/min], rated_drop: 5 bar";
    for (drop, flow) in
        [(-200.0, 0.0), (0.0, 0.0), (1.0, 0.0), (3.0, 30.0 * 0.6_f64.sqrt()), (5.0, 60.0), (20.0, 120.0)]
    {
        assert_flow("check_valve", fields, [210.0 + drop, 210.0], flow);
    }
}

#[test]
fn a_pilot_check_valve_opens_backward_by_its_pilot_ratio() {
    let fields = "pilot_ratio: 4, cracking_pressure: 1 bar, rated_flow: 60 [L/min], rated_drop: 5 bar";
    // 80 bar of load and the spring take (80 + 1) / 4 bar of pilot.
    let points = [
        ([15.0, 10.0, 10.0], 60.0),
        ([10.0, 10.0, 90.0], 0.0),
        ([10.0, 90.0, 30.2], 0.0),
        ([10.0, 90.0, 31.25], -240.0),
    ];
    for (pressures, flow) in points {
        assert_flow("pilot_check_valve", fields, pressures, flow);
    }
}

#[test]
fn a_relief_valve_meets_its_two_points_and_seals_backward() {
    for lag in ["", ", lag: 5 ms"] {
        let fields = format!("cracking_pressure: 200 bar, rated_flow: 100 [L/min], rated_drop: 215 bar {lag}");
        for (drop, flow) in [(-250.0, 0.0), (0.0, 0.0), (199.99, 0.0), (215.0, 100.0)] {
            assert_flow("relief_valve", &fields, [260.0 + drop, 260.0], flow);
        }
    }
}

#[test]
fn a_reducing_valve_shuts_at_its_setting_above_the_drain() {
    let fields = "setting: 40 bar, droop: 4 bar, rated_flow: 30 [L/min], rated_drop: 10 bar";
    let points = [
        ([30.0, 20.0, 2.0], 30.0),
        ([20.0, 30.0, 2.0], -30.0),
        ([20.0, 20.0, 2.0], 0.0),
        ([200.0, 40.0, 2.0], 60.0),
        ([200.0, 42.01, 2.0], 0.0),
    ];
    for (pressures, flow) in points {
        assert_flow("reducing_valve", fields, pressures, flow);
        assert_flow("compensator", fields, pressures, flow);
    }
}

#[test]
fn a_compensator_makes_a_flow_independent_of_the_load() {
    for load in [20, 100, 220] {
        let mut sim = oiled(&format!(
            "source supply = 250 bar; source load = {load} bar; volume between {{ size: 50 mL }};
             part hold = compensator(supply, between, load) {{ setting: 10 bar, droop: 0.5 bar, rated_flow: 100 [L/min], rated_drop: 5 bar }};
             part edge = orifice(between, load) {{ rated_flow: 40 [L/min], rated_drop: 10 bar }};
             start at_rest; output flow = edge.flow;"
        ));
        sim.advance(0.1).unwrap();
        assert_near(read(&sim, "flow"), 40.0 * LITRES_A_MINUTE, 0.006);
    }
}

#[test]
fn a_counterbalance_valve_opens_by_load_and_pilot_together() {
    let fields = "cracking_pressure: 210 bar, pilot_ratio: 3, span: 60 bar, rated_flow: 50 [L/min], rated_drop: 10 bar";
    let points = [
        ([20.0, 10.0, 0.0], 50.0),
        ([10.0, 10.0, 200.0], 0.0),
        ([10.0, 219.99, 10.0], 0.0),
        ([10.0, 260.0, 10.0], -50.0 * 5.0 * 40.0 / 60.0),
        ([10.0, 100.0, 49.99], 0.0),
        ([10.0, 100.0, 60.0], -75.0),
        ([10.0, 100.0, 150.0], -150.0),
    ];
    for (pressures, flow) in points {
        assert_flow("counterbalance_valve", fields, pressures, flow);
    }
}

#[test]
fn a_shuttle_valve_joins_the_higher_side_either_way() {
    let points = [
        ([50.0, 10.0, 45.0], [10.0, 0.0, -10.0]),
        ([10.0, 50.0, 45.0], [0.0, 10.0, -10.0]),
        ([50.0, 10.0, 55.0], [-10.0, 0.0, 10.0]),
        ([50.0, 50.0, 45.0], [5.0, 5.0, -10.0]),
        ([50.0, 50.0, 50.0], [0.0; 3]),
    ];
    for (pressures, flows) in points {
        assert_flows("shuttle_valve", "rated_flow: 10 [L/min], rated_drop: 5 bar", "flow_a", pressures, flows);
    }
}

#[test]
fn a_pump_against_a_relief_valve_starts_at_the_rated_point() {
    let sim = oiled(
        "source tank = 1 bar; volume line { size: 1 L };
         part supply = pump(tank, line) { displacement: 40 [mL/rev], speed: 1500 rpm };
         part relief = relief_valve(line, tank) { cracking_pressure: 200 bar, rated_flow: 60 [L/min] };
         start at_rest; output pressure = line.pressure;",
    );
    assert_close(read(&sim, "pressure"), 221.0 * BAR, 1.0);
}

#[test]
fn a_rating_below_the_cracking_pressure_is_refused() {
    assert_refused(
        "source a = 1 bar; source b = 1 bar;
         part main = relief_valve(a, b) { cracking_pressure: 200 bar, rated_flow: 60 [L/min], rated_drop: 15 bar };",
        "`main`: the rated drop must be above the cracking pressure",
    );
}
