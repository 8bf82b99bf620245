use flatmech_tests::assert_near;

use super::{BAR, assert_flows, assert_refused, flows, oiled, read};

const RATING: &str = "rated_flow: 60 [L/min], rated_drop: 10 bar";
/// At `p`, `t`, `a` and `b`: roots of 1 from `p` to `a`, 2 from `b` to `t`, and so on below.
const FORWARD: [f64; 4] = [170.0, 10.0, 160.0, 50.0];
const BACKWARD: [f64; 4] = [170.0, 10.0, 50.0, 160.0];

#[track_caller]
fn assert_valve(fields: &str, pressures: [f64; 4], expected: [f64; 4]) {
    assert_flows("directional_valve", &format!("{RATING}, {fields}"), "flow_p", pressures, expected);
}

#[test]
fn each_path_passes_its_rated_flow_either_way() {
    assert_valve("command: 1", FORWARD, [60.0, -120.0, -60.0, 120.0]);
    assert_valve("command: -3", BACKWARD, [60.0, -120.0, 120.0, -60.0]);
    assert_valve("command: 0.5", [10.0, 50.0, 20.0, 10.0], [-30.0, 60.0, 30.0, -60.0]);
    assert_valve("command: 1", [50.0; 4], [0.0; 4]);
    assert_valve("command: 0", FORWARD, [0.0; 4]);
}

#[test]
fn nothing_flows_within_the_dead_band() {
    assert_valve("command: 0.2, dead_band: 0.2", FORWARD, [0.0; 4]);
    assert_valve("command: -0.19, dead_band: 0.2", BACKWARD, [0.0; 4]);
    assert_valve("command: 0.6, dead_band: 0.2", FORWARD, [30.0, -60.0, -30.0, 60.0]);
    assert_valve("command: -1, dead_band: 0.2", BACKWARD, [60.0, -120.0, 120.0, -60.0]);
}

#[test]
fn each_path_follows_its_metering_table() {
    let tables = "metering: table { 0 => 0, 0.5 => 0.2, 1 => 1 }, a_to_t: table { 0 => 0, 1 => 0.1 }, b_to_t: |x| x^2";
    assert_valve(&format!("command: 0.5, {tables}"), FORWARD, [12.0, -30.0, -12.0, 30.0]);
    assert_valve(&format!("command: -0.75, {tables}"), BACKWARD, [36.0, -9.0, 9.0, -36.0]);
}

#[test]
fn each_center_joins_its_ports_until_the_spool_moves() {
    let pressures = [20.0, 10.0, 50.0, 100.0];
    let centers = [
        ("closed", [0.0; 4]),
        ("tandem", [60.0, -60.0, 0.0, 0.0]),
        ("float", [0.0, -300.0, 120.0, 180.0]),
        ("open", [60.0, -360.0, 120.0, 180.0]),
    ];
    for (center, flows) in centers {
        assert_valve(&format!("command: 0, center: \"{center}\""), pressures, flows);
        assert_valve(
            &format!("command: -0.1, dead_band: 0.2, center: \"{center}\""),
            pressures,
            flows.map(|flow| 0.75 * flow),
        );
        assert_valve(&format!("command: 0, center: \"{center}\""), [10.0; 4], [0.0; 4]);
        assert_valve(&format!("command: 1, center: \"{center}\""), FORWARD, [60.0, -120.0, -60.0, 120.0]);
    }
    assert_refused(
        &format!(
            "source s = 1 bar; part v = directional_valve(s, s, s, s) {{ {RATING}, command: 0, center: \"opne\" }};"
        ),
        "`center` must be \"closed\", \"open\", \"float\" or \"tandem\"",
    );
}

#[test]
fn a_compensated_valve_ignores_the_load_and_lets_none_back() {
    for (load, flow) in [(20.0, 60.0), (160.0, 60.0), (167.5, 30.0), (250.0, 0.0)] {
        assert_valve("command: 1, compensation: 10 bar", [170.0, 10.0, load, 10.0], [flow, 0.0, -flow, 0.0]);
    }
}

#[test]
fn the_sensing_port_draws_from_the_port_that_is_fed() {
    let fields = |command: f64| format!("{RATING}, command: {command}, sensing_flow: 2 [L/min]");
    let check = |command, [p, t, a, b]: [f64; 4], ls, expected| {
        assert_flows("load_sensing_valve", &fields(command), "flow_p", [p, t, a, b, ls], expected);
    };
    check(1.0, FORWARD, 150.0, [60.0, -120.0, -58.0, 120.0, -2.0]);
    check(-1.0, BACKWARD, 150.0, [60.0, -120.0, 120.0, -58.0, -2.0]);
    check(1.0, FORWARD, 200.0, [60.0, -120.0, -60.0, 120.0, 0.0]);
    check(0.0, FORWARD, 10.0, [0.0; 5]);
    check(1.0, [50.0; 4], 50.0, [0.0; 5]);
    check(0.5, [10.0, 50.0, 20.0, 10.0], 20.0, [-30.0, 60.0, 30.0, -60.0, 0.0]);
    for (command, sensed) in [(1.0, 160.0), (-1.0, 50.0), (0.0, 10.0)] {
        let (_, found) =
            flows("load_sensing_valve", &fields(command), [170.0, 10.0, 160.0, 50.0, 10.0], "it.load_pressure");
        assert_near(found, sensed * BAR, 1e-5);
    }
}

#[test]
fn the_spool_lags_its_command() {
    let mut sim = oiled(&format!(
        "source s = 1 bar; part v = directional_valve(s, s, s, s) {{ {RATING}, command: 1, lag: 50 ms }}; output x = v.spool;"
    ));
    sim.advance(0.05).unwrap();
    assert_near(read(&sim, "x"), 1.0 - (-1.0_f64).exp(), 1e-4);
}
