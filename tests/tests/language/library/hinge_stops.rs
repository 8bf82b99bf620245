//! A cylinder whose stops are given as the angles of its hinge.

use flatmech_tests::{assert_close, assert_near};

use super::{assert_refused, oiled, read};

/// The line stands before its hinge, whose frames are turned and whose axis points backward.
const BOOM: &str = "source high = 30 bar; source low = 1 bar; body boom = beam { mass: 20 kg, length: 3 m };
    axis line = distance(boom.at([1.7, 0, 0.3] m), ground.at([1, 1.5] m));
    part brake = damper(line) { damping: 5 [kN*s/m] };";
const HINGE: &str =
    "joint hinge = revolute(ground.at([1, 2] m).turned([0, 0, 1], 10 deg), boom.at([0.2, 0] m)) { axis: [0, 0, -1] };";

#[test]
fn its_lengths_follow_the_law_of_cosines_and_the_boom_stops_at_each_angle() {
    let length = |degrees: f64| (0.25 + 2.25 + 0.09 - 1.5 * (100.0 - degrees).to_radians().cos()).sqrt();
    for (ports, stop) in [("high, low", -40.0_f64), ("low, high", 55.0)] {
        let mut sim = oiled(&format!(
            "{BOOM} part it = cylinder(line, {ports}) {{ bore: 40 mm, rod: 20 mm, min_angle: -40 deg, max_angle: 55 deg }}; {HINGE}
             output angle = hinge.position; output retracted = it.retracted; output stroke = it.stroke;"
        ));
        assert_near(read(&sim, "retracted"), length(55.0), 1e-12);
        assert_near(read(&sim, "stroke"), length(-40.0) - length(55.0), 1e-12);
        sim.advance(2.0).unwrap();
        assert_close(read(&sim, "angle"), stop.to_radians(), 2e-4);
    }
}

#[test]
fn angles_that_give_no_stroke_are_refused() {
    let refused = |axis: &str, fields: &str, complaint| {
        let part = format!("part it = cylinder({axis}, high, low) {{ bore: 40 mm, rod: 20 mm, {fields} }};");
        let slide = "body cart = rigid { mass: 1 kg }; joint slide = prismatic(boom, cart);";
        assert_refused(&format!("{BOOM} {HINGE} {slide} {part}"), complaint);
    };
    refused("line", "min_angle: -40 deg, max_angle: 110 deg", "dead centre");
    refused("line", "min_angle: 40 deg, max_angle: 10 deg", "must be below `max_angle`");
    refused("line", "min_angle: -40 deg", "give both");
    refused("line", "min_angle: -40 deg, max_angle: 10 deg, stroke: 1 m", "take the place of");
    refused("line", "retracted: 1 m", "give a `stroke`");
    for axis in ["slide", "distance(ground, cart)"] {
        refused(axis, "min_angle: 0 deg, max_angle: 10 deg", "the two bodies of a `revolute` joint");
    }
}
