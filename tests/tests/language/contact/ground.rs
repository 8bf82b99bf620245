//! The model's own terrain, and ground that a program lays.

use flatmech::ErrorKind;
use flatmech::ground::{Ground, HeightField, Surface};
use flatmech_tests::assert_close;

use super::{G, read, start, vector};

const PROBE: &str = "input place = [0, 0, 0] m; let under = terrain_at(place);
    output clearance = under.clearance; output normal = under.normal; output grip = under.grip;";
const BALL: &str =
    "body it = rigid { mass: 10 kg, inertia: 0.04 [kg*m^2] }; solid skin = sphere(it) { diameter: 0.2 m };
    part touch = contact(skin, ground); output position = it.position; output load = touch.load;";
const SAG: f64 = G / (200.0 * 200.0);

#[test]
fn terrain_is_a_plane_that_a_height_may_raise() {
    for terrain in ["point: [0, -1] m, normal: [-3, 4, 0]", "height: |p| 0.75 * p.x - 1 m"] {
        let sim = start(&format!("{PROBE} terrain {{ {terrain}, grip: 0.3 }};"));
        assert_close(read(&sim, "clearance"), 0.8, 1e-12);
        assert_close(read(&sim, "normal.x"), -0.6, 1e-12);
        assert_close(read(&sim, "grip"), 0.3, 0.0);
    }
}

#[test]
fn a_ball_rocks_in_a_bowl_at_the_closed_forms_period() {
    let mut sim = start(&format!(
        "{BALL} terrain {{ height: |p| (p.x^2 + p.z^2) / 40 m }};
         joint flight = free(ground, it) {{ start: {{ x: 0.2 m, y: 0.1008 m }} }};"
    ));
    while vector(&sim, "position")[0] > 0.0 {
        sim.step().unwrap();
    }
    let quarter = std::f64::consts::FRAC_PI_2 * (1.4 * 20.0 / G).sqrt();
    assert_close(sim.time(), quarter, 0.005 * quarter);
}

#[test]
fn a_height_field_gives_a_planes_own_surface_with_either_axis_up() {
    let heights: Vec<f64> =
        (0..30).map(|k| 1.0 + 0.2 * f64::from(k % 6) * 0.5 - 0.1 * f64::from(k / 6) * 0.5).collect();
    let field = HeightField::new(&heights, 6, 0.5).unwrap().at([10.0, 20.0]);
    for (ground, near, order) in
        [(field.clone(), [11.3, 7.0, 20.9], [0, 1, 2]), (field.clone().with_z_up(), [11.3, 20.9, 7.0], [0, 2, 1])]
    {
        let Surface { point, normal, .. } = ground.surface(near);
        assert_close(point[order[1]], 1.0 + 0.2 * 1.3 - 0.1 * 0.9, 1e-12);
        assert_close(normal[0] / normal[order[1]], -0.2, 1e-12);
        assert_close(normal[order[2]] / normal[order[1]], 0.1, 1e-12);
    }
    assert_close(field.height([99.0, -99.0]), 1.5, 1e-12);
    for (length, columns, spacing) in [(30, 7, 1.0), (30, 30, 1.0), (30, 0, 1.0), (30, 6, 0.0), (30, 6, f64::NAN)] {
        assert!(HeightField::new(&heights[..length], columns, spacing).is_err());
    }
}

#[test]
fn a_field_that_rises_between_steps_lifts_a_ball() {
    let mut sim = start(&format!("{BALL} joint flight = free(ground, it) {{ start: {{ y: 0.1 m }} }};"));
    let mut field = HeightField::new([0.0; 4], 2, 1.0).unwrap();
    for step in 0..2000 {
        field.heights_mut().fill(0.03 * (f64::from(step) / 1000.0).min(1.0).powi(2));
        sim.follow_ground(&field).and_then(|()| sim.step()).unwrap();
        if step == 900 {
            assert_close(read(&sim, "load"), 10.0 * (G + 0.06), 0.05);
        }
    }
    assert_close(vector(&sim, "position")[1], 0.13 - SAG, 1e-6);
}

#[test]
fn ground_that_rises_steadily_stays_smooth_when_a_force_changes_in_each_step() {
    let mut sim = start(&format!(
        "{BALL} joint flight = free(ground, it) {{ start: {{ y: 0.1 m }} }}; input push = 0 N; force flight.y = push;"
    ));
    let mut field = HeightField::new([0.0; 4], 2, 1.0).unwrap();
    let mut splits = 0;
    for step in 1..=2000 {
        field.heights_mut().fill(2e-5 * f64::from(step));
        sim.set_input("push", 1e-9 * f64::from(step % 2)).unwrap();
        sim.follow_ground(&field).and_then(|()| sim.step()).unwrap();
        splits = if step == 1000 { sim.statistics().splits } else { splits };
    }
    // At a steady speed the ground carries just the weight, and a straight line has no error to split a step for.
    assert_close(read(&sim, "load"), 10.0 * G, 1e-3);
    assert_eq!(sim.statistics().splits, splits);
}

#[test]
fn a_restart_settles_on_the_ground_that_is_given() {
    let mut sim =
        start(&format!("{BALL} joint flight = free(ground, it) {{ guess: {{ y: 0.099 m }} }}; start at_rest;"));
    sim.advance(0.1).unwrap();
    for level in [2.0, -3.0] {
        sim.restart_on(&|near: [f64; 3]| Surface::new([near[0], level, near[2]], [0.0, 5.0, 0.0])).unwrap();
        assert_eq!(sim.time(), 0.0);
        sim.advance(0.1).unwrap();
        assert_close(vector(&sim, "position")[1], level + 0.1 - SAG, 1e-8);
    }
}

#[test]
fn ground_that_is_no_surface_is_refused_and_changes_nothing() {
    let (mut sim, level) = (start(PROBE), Surface::new([0.0, -2.0, 0.0], [0.0, 1.0, 0.0]));
    sim.follow_ground(&level.with_grip(0.2)).unwrap();
    for wrong in [Surface::new([f64::NAN; 3], level.normal), Surface::new([0.0; 3], [0.0; 3]), level.with_grip(0.0)] {
        assert_eq!(sim.follow_ground(&wrong).unwrap_err().kind(), ErrorKind::InvalidValue);
        assert_eq!((read(&sim, "clearance"), read(&sim, "grip")), (2.0, 0.2));
    }
}

#[test]
fn what_is_guessed_in_the_air_comes_to_rest_upright() {
    for height in [0.2, 1.0, 5.0] {
        let sim = start(&format!(
            "body it = rigid {{ mass: 10 kg, center: [0.05, 0] m, inertia: 0.2 [kg*m^2] }};
             joint flight = free(ground, it) {{ guess: {{ y: {height} m }} }};
             solid skin = box(it) {{ size: [0.4, 0.2, 0.3] m }}; part touch = contact(skin, ground);
             start at_rest; output height = it.position.y; output up = it.y_axis.y;"
        ));
        assert_close(read(&sim, "height"), 0.1 - SAG / 4.0, 1e-7);
        assert_close(read(&sim, "up"), 1.0, 1e-7);
    }
}
