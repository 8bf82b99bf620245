//! A pilot-operated spool with its edges, and the open-centre section that is made of them.

use std::f64::consts::PI;

use flatmech::Metered;
use flatmech_tests::{assert_close, assert_near};

use super::{BAR, LITRES_A_MINUTE, Sim, assert_flows, assert_refused, oiled, read};

const END_AREA: f64 = PI / 4.0 * 0.02 * 0.02;
/// The centring springs', which take 16 bar more over 8 mm.
const STIFFNESS: f64 = 16.0 * BAR * END_AREA / 0.008;

/// Bernoulli's flow through some square millimetres, at a drop in bar.
fn jet(area: f64, drop: f64) -> f64 {
    0.67 * area * 1e-6 * (2.0 * drop * BAR / 860.0).sqrt()
}

/// A spool whose pilots differ by some bar, between a supply and a tank that differ by 100.
fn piloted(pilot: f64, rest: &str) -> Sim {
    oiled(&format!(
        "source xa = {} bar; source xb = 50 bar; source p = 101 bar; source t = 1 bar;
         part main = spool(xa, xb) {{ diameter: 20 mm, stroke: 8 mm, start_pressure: 4 bar, end_pressure: 20 bar, lag: 50 ms }};
         output x = main.position; {rest}",
        50.0 + pilot
    ))
}

#[test]
fn a_spool_follows_its_springs_line_with_its_lag() {
    for (pilot, millimetres) in [(3.9, 0.0), (12.0, 4.0), (-8.0, -2.0), (40.0, 8.0), (-40.0, -8.0)] {
        assert_close(read(&piloted(pilot, "start at_rest;"), "x"), millimetres * 1e-3, 1e-10);
        let mut sim = piloted(pilot, "");
        sim.advance(0.05).unwrap();
        assert_close(read(&sim, "x"), millimetres * 1e-3 * (1.0 - (-1.0_f64).exp()), 1e-6);
    }
}

#[test]
fn each_edges_jet_is_a_spring_that_closes_it() {
    // Von Mises's force on an edge that is 5 mm wide, for each metre that it is open.
    let jet_stiffness = 2.0 * 0.67 * 0.005 * 100.0 * BAR * 69_f64.to_radians().cos();
    let edge = |name: &str, position: &str, ends: &str| {
        format!(
            "part {name} = spool_edge({ends}) {{ position: {position}, area: table {{ 0 mm => 0, 8 mm => 40 [mm^2] }} }};"
        )
    };
    // Two open forward, with the oil running either way, and one backward. The last is on no spool.
    let edges = [
        ("e0", "main.position", "p, t"),
        ("e1", "main.position", "t, p"),
        ("e2", "-main.position", "p, t"),
        ("e3", "2 mm", "p, t"),
    ];
    let edges = edges.map(|(name, position, ends)| edge(name, position, ends)).concat();
    for (way, open_edges, flow) in [(1.0, 2.0, "e0.flow"), (-1.0, 1.0, "e2.flow")] {
        let sim = piloted(way * 12.0, &format!("{edges} start at_rest; output q = {flow};"));
        let travel = 8.0 * BAR * END_AREA / (STIFFNESS + open_edges * jet_stiffness);
        assert_near(read(&sim, "x"), way * travel, 1e-8);
        assert_near(read(&sim, "q"), jet(5000.0 * travel, 100.0), 1e-8);
    }
}

#[test]
fn a_bypasss_jet_helps_to_close_it_either_way() {
    let bypass = "part e = spool_edge(p, t) { position: main.position, area: table { -8 mm => 0, 0 mm => 8 [mm^2], 8 mm => 0 } }; start at_rest;";
    let slope = 2.0 * 0.67 * 0.001 * 100.0 * BAR * 69_f64.to_radians().cos();
    let travel = (8.0 * BAR * END_AREA + slope * 0.008) / (STIFFNESS + slope);
    for way in [1.0, -1.0, 0.0] {
        assert_close(read(&piloted(way * 12.0, bypass), "x"), way * travel, 1e-10);
    }
}

#[test]
fn the_pilots_work_is_in_the_springs_or_lost() {
    let mut metered = Metered::new(piloted(12.0, ""));
    metered.advance(1.0).unwrap();
    let (work, stored) =
        (12.0 * BAR * END_AREA * 0.004, 4.0 * BAR * END_AREA * 0.004 + STIFFNESS * 0.004 * 0.004 / 2.0);
    let [supplied, useful, held, lost] = metered.balance().totals();
    assert_near(supplied - useful, work, 1e-3);
    assert_near(held, stored, 1e-3);
    assert_near(lost, work - stored, 1e-2);
}

/// A pump of 60 L/min on a section that lifts a load of some bar, with its spool half-way.
fn section_lifting(load: f64, pilot: f64) -> Sim {
    oiled(&format!(
        "source t = 0 bar; source load = {load} bar; source x = {pilot} bar; volume p {{ size: 1 L, guess: 50 bar }};
         part feed = pump(t, p) {{ displacement: 40 [mL/rev], speed: 1500 rpm }};
         part valve = open_center_valve(p, t, load, t, p, t, x, t) {{
             rated_flow: 60 [L/min], jet_angle: 90 deg, check_pressure: 2 bar,
             p_to_a: table {{ 2 mm => 0, 8 mm => 30 [mm^2] }}, bypass: table {{ 0 mm => 40 [mm^2], 4 mm => 10 [mm^2], 6 mm => 0 }},
         }};
         start at_rest; output pressure = p.pressure; output lifting = valve.flow_a; output bypassed = valve.bypass_flow;"
    ))
}

#[test]
fn an_open_centre_divides_the_pumps_flow_by_the_load_and_the_load_check_holds() {
    let pump = 60.0 * LITRES_A_MINUTE;
    let through = |area: f64| (pump / jet(area, 1.0)).powi(2) * BAR;
    assert_near(read(&section_lifting(40.0, 0.0), "pressure"), through(40.0), 1e-8);
    // Two equal areas: the roots of the drops have a known sum, and a known difference of their squares.
    let (sum, sim) = (pump / jet(10.0, 1.0), section_lifting(40.0, 12.5));
    let root = (sum + 42.0 / sum) / 2.0;
    assert_near(read(&sim, "pressure"), root * root * BAR, 1e-8);
    assert_near(read(&sim, "lifting"), pump * (1.0 - root / sum), 1e-8);
    assert_near(read(&sim, "bypassed"), pump * root / sum, 1e-8);

    let too_heavy = section_lifting(150.0, 12.5);
    assert_near(read(&too_heavy, "pressure"), through(10.0), 1e-8);
    assert_eq!(read(&too_heavy, "lifting"), 0.0);
}

#[test]
fn a_section_passes_its_rated_flow_on_each_path() {
    let fields = "rated_flow: 100 [L/min], rated_drop: 4 bar, lag: 5 ms";
    let check = |pressures, drawn| assert_flows("open_center_valve", fields, "flow_p", pressures, drawn);
    check([54.5, 1.0, 50.0, 17.0, 5.0, 1.0, 31.0, 1.0], [100.0, -200.0, -100.0, 200.0, 0.0, 0.0, 0.0, 0.0]);
    check([54.5, 1.0, 17.0, 50.0, 5.0, 1.0, 1.0, 31.0], [100.0, -200.0, 200.0, -100.0, 0.0, 0.0, 0.0, 0.0]);
    check([54.5, 1.0, 17.0, 50.0, 5.0, 1.0, 1.0, 1.0], [0.0, 0.0, 0.0, 0.0, 100.0, -100.0, 0.0, 0.0]);
}

#[test]
fn a_directional_valves_load_check_passes_oil_one_way() {
    let fields = "command: 1, rated_flow: 30 [L/min], rated_drop: 9 bar, load_check: true";
    assert_flows("directional_valve", fields, "flow_p", [136.0, 1.0, 100.0, 1.0], [60.0, 0.0, -60.0, 0.0]);
    assert_flows("directional_valve", fields, "flow_p", [64.0, 1.0, 100.0, 1.0], [0.0; 4]);
    assert_flows("load_sensing_valve", fields, "flow_p", [64.0, 1.0, 100.0, 1.0, 100.0], [0.0; 5]);
}

#[test]
fn impossible_spools_are_refused() {
    let refused = |part: &str, complaint| assert_refused(&format!("source s = 1 bar; part it = {part};"), complaint);
    refused(
        "spool(s, s) { diameter: 9 mm, stroke: 5 mm, start_pressure: 9 bar, end_pressure: 5 bar }",
        "above the start pressure",
    );
    refused("spool_edge(s, s) { position: 1 mm, area: table { 0 mm => 0, 5 mm => 1 } }", "must each be an area");
    refused(
        "open_center_valve(s, s, s, s, s, s, s, s) { rated_flow: 9 [L/min], bypass_b: |x| 99 [mm^2] }",
        "must start from the same area",
    );
}
