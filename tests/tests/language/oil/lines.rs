use std::f64::consts::PI;

use flatmech_tests::{assert_near, range, read, start};

use super::{BAR, IDEAL, LITRES_A_MINUTE, REAL, value};

/// A valve shuts on 60 L/min at the end of 10 m of line, in `closing` seconds.
fn hammer(oil: &str, walls: &str, closing: f64) -> String {
    format!(
        "{} input open = 1; source supply = 100 bar; source tank = 1 bar; volume far;
         part line = hose(supply, far) {{ diameter: 16 mm, length: 10 m, segments: 20, {walls} }};
         part valve = orifice(far, tank) {{ rated_flow: 60 [L/min], rated_drop: 96 bar, opening: open }};
         start at_rest; solver {{ step: 0.1 ms }}; cycle {{ open: ramps {{ 0 s => 1, {closing} s => 0 }} }};
         output p = far.pressure; output flow = line.flow;",
        oil.replace("};", ", viscosity: 1 cSt };")
    )
}

#[test]
fn a_shutting_valve_raises_joukowskys_surge_with_the_period_of_the_line() {
    for (oil, walls, modulus) in [(IDEAL, "", 1.5e9), (REAL, "", 1.5e9), (REAL, "wall_modulus: 1.5 GPa", 0.75e9_f64)] {
        for closing in [0.0002, 0.004] {
            let (mut sim, wave_speed) = (start(&hammer(oil, walls, closing)), (modulus / 860.0).sqrt());
            let (speed, period) = (read(&sim, "flow") / (PI / 4.0 * 0.016 * 0.016), 40.0 / wave_speed);
            // Friction lets the line pack up to the supply's pressure behind the wave.
            assert_near(range(&mut sim, "p", 0.5 * period).1 - 100.0 * BAR, 860.0 * wave_speed * speed, 0.03);
            let mut falls = Vec::new();
            while falls.len() < 4 {
                let before = read(&sim, "p");
                sim.step_cycle().unwrap();
                falls.extend((before > 100.0 * BAR && read(&sim, "p") <= 100.0 * BAR).then(|| sim.time()));
            }
            assert_near((falls[3] - falls[0]) / 3.0, period, 0.02);
        }
    }
}

#[test]
fn a_line_in_segments_has_the_steady_friction_of_a_plain_one() {
    for (drop, segments) in [(1.0, 1), (1.0, 5), (6.0, 5), (-30.0, 5)] {
        let flow = |segments: u32| {
            let line = format!("part line = hose(a, b) {{ diameter: 16 mm, length: 10 m, segments: {segments} }};");
            value(
                &format!("{REAL} source a = 50 bar + {drop} bar; source b = 50 bar; {line} start at_rest;"),
                "line.flow",
            )
        };
        assert_near(flow(segments), flow(0), 2e-3);
        assert!(flow(0).abs() > LITRES_A_MINUTE);
    }
}
