//! Logs on the ground, on beams and on one another, and groups of solids.

use flatmech::generic::Model;
use flatmech_tests::{assert_close, assert_near};

use super::{G, read, start, vector};

/// A log of 100 kg along x, whose caps are centred 1 m to either side of its middle.
const LOG: &str = "body log = rigid { mass: 100 kg, inertia: [0.5, 40, 40] [kg*m^2] };
    solid bark = capsule(log) { diameter: 0.2 m, length: 2.2 m, axis: [1, 0, 0] };
    output position = log.position; output lean = log.x_axis.y; output velocity = log.velocity;";

#[test]
fn a_log_lies_level_on_whatever_is_under_its_middle_and_tips_off_an_edge_that_is_not() {
    let under = |middle: f64| {
        format!(
            "solid bed = box(ground.at([{middle}, -0.5] m)) {{ size: [0.8, 1, 3] m }}; part touch = contact(bark, bed) {{ stiffness: 1000 [kN/m] }};"
        )
    };
    let on_ground = "part touch = contact(ground, bark) { stiffness: 1000 [kN/m] };".to_owned();
    for (floor, stays) in [(on_ground, true), (under(0.0), true), (under(0.37), true), (under(0.43), false)] {
        let mut sim = start(&format!(
            "{LOG} joint flight = free(ground, log) {{ start: {{ y: 0.1 m }} }}; {floor} output load = touch.load;"
        ));
        sim.advance(2.0).unwrap();
        assert_eq!(read(&sim, "lean").abs() < 0.005, stays, "{floor}");
        if stays {
            assert_near(read(&sim, "load"), 100.0 * G, 2e-3);
            assert_close(vector(&sim, "position")[1], 0.1 - 100.0 * G / 2e6, 5e-4);
        }
    }
}

#[test]
fn a_log_across_two_others_loads_them_as_a_lever_does() {
    let mut sim = start(&format!(
        "{LOG} joint flight = free(ground, log) {{ start: {{ y: 0.2 m }} }};
         for i, x in [-0.2, 0.6] m {{
             solid bearer[i] = capsule(ground.at([x, 0 m]).turned([0, 1, 0], i * 30 deg)) {{ diameter: 0.2 m, length: 3 m }};
         }}
         part touch = contacts(bark, bearer); output near = touch.pair[0].load; output far = touch.pair[1].load; output all = touch.force;"
    ));
    sim.advance(2.0).unwrap();
    assert_near(read(&sim, "near"), 0.75 * 100.0 * G, 0.005);
    assert_near(read(&sim, "far"), 0.25 * 100.0 * G, 0.01);
    assert_near(vector(&sim, "all")[1], 100.0 * G, 1e-4);
}

#[test]
fn a_log_in_the_groove_of_two_others_presses_each_as_a_wedge_does() {
    let mut sim = start(&format!(
        "{LOG} joint flight = free(ground, log) {{ start: {{ x: 0.3 m, y: 0.1735 m }} }};
         for i, z in [-0.1, 0.1] m {{ solid low[i] = capsule(ground.at([0 m, 0 m, z])) {{ diameter: 0.2 m, length: 2.2 m, axis: [1, 0, 0] }}; }}
         part touch = contacts(bark, low) {{ friction: 0, stiffness: 5000 [kN/m] }}; output load = touch.pair[1].load;"
    ));
    sim.advance(1.0).unwrap();
    assert_near(read(&sim, "load"), 100.0 * G / 3_f64.sqrt(), 0.002);
    assert!(read(&sim, "lean").abs() < 1e-3 && (vector(&sim, "position")[0] - 0.3).abs() < 0.01);
}

#[test]
fn a_log_rolls_down_a_slope_with_two_thirds_of_the_acceleration() {
    let mut sim = flatmech_tests::start(&format!(
        "gravity 9.81 [m/s^2] * [0, -cos(10 deg), sin(10 deg)]; terrain {{ normal: [0, 1, 0] }};
         {LOG} joint flight = free(ground, log) {{ start: {{ y: 0.1 m }} }}; part touch = contact(bark, ground);"
    ));
    sim.advance(2.0).unwrap();
    assert_near(vector(&sim, "velocity")[2], 2.0 * 2.0 / 3.0 * G * 10_f64.to_radians().sin(), 0.005);
}

#[test]
fn a_ball_is_pushed_straight_off_a_capsules_side_and_its_cap() {
    let model = Model::parse(
        "body ball = rigid { mass: 1 kg, inertia: 1 [kg*m^2] }; param x = 0 m;
         joint flight = free(ground, ball) { start: { x, y: 0.12 m } };
         solid skin = sphere(ball) { diameter: 0.2 m }; solid pipe = capsule(ground) { diameter: 0.2 m, length: 2.2 m, axis: [1, 0, 0] };
         part touch = contact(pipe, skin); output depth = touch.depth; output normal = -touch.normal;",
    ).unwrap();
    for (x, beyond) in [(0.4, 0.0), (1.09, 0.09)] {
        let sim = model.start(&[("x", x)]).unwrap();
        let distance = f64::hypot(beyond, 0.12);
        assert_close(read(&sim, "depth"), 0.2 - distance, 1e-12);
        assert_close(vector(&sim, "normal")[0], beyond / distance, 1e-12);
    }
}

#[test]
fn a_group_against_itself_pairs_each_two_bodies_once() {
    let text = "for i in 0..3 {
                    body ball = rigid { mass: 1 kg, inertia: 1 [kg*m^2] }; joint flight = free(ground, ball) { start: { x: i * 1 m } };
                    solid skin[i] = sphere(ball) { diameter: 0.2 m }; solid core[i] = sphere(ball) { diameter: 0.1 m };
                }
                part touch = contacts([skin, core], skin); output pairs = count(touch.pair);";
    assert_eq!(read(&flatmech_tests::start(text), "pairs"), 3.0 + 6.0);
    let alone = Model::parse("solid post = sphere(ground) { diameter: 1 m }; part touch = contacts(post, ground);");
    assert!(alone.err().is_some_and(|error| error.to_string().contains("no two solids on different bodies")));
}
