use std::f64::consts::PI;

use flatmech_tests::{assert_close, assert_near, start};

use super::{BAR, oiled, range, read};

const AREA: f64 = PI / 4.0 * 0.08 * 0.08;
const ANNULUS: f64 = PI / 4.0 * (0.08 * 0.08 - 0.04 * 0.04);

#[test]
fn a_cylinder_pushes_with_its_areas_and_rests_on_either_stop() {
    for (piston, rod, end) in [(30.0, 10.0, 0.2), (10.0, 50.0, 0.0), (0.0, 0.0, 0.1)] {
        let mut sim = oiled(&format!(
            "source a = {piston} bar; source b = {rod} bar;
             body load = rigid {{ mass: 2 t }}; joint slide = prismatic(ground, load) {{ start: 1.1 m }};
             part ram = cylinder(slide, a, b) {{ bore: 80 mm, rod: 40 mm, stroke: 0.2 m, retracted: 1 m }};
             output force = ram.force; output stop = ram.stop_force; output travel = ram.travel;"
        ));
        let force = (piston * AREA - rod * ANNULUS) * BAR;
        assert_close(read(&sim, "force"), force, 1e-6);
        let (least, most) = range(&mut sim, "stop", 2.0);
        assert!(least * force <= 0.0 && most * force <= 0.0, "a stop never pulls");
        assert_close(read(&sim, "stop"), -force, 1e-3);
        assert_close(read(&sim, "travel"), end + force / (AREA * 1e11), 1e-9);
    }
}

#[test]
fn a_single_acting_cylinder_lifts_and_lowers_against_the_air() {
    let mut sim = start(
        "fluid { laws: \"ideal\", bulk_modulus: 1500 MPa, ambient: 1 bar }; gravity [-10, 0] [m/s^2];
         input feed = 0 [L/s]; source tank = 1 bar; volume a { size: 0.1 L };
         body load = rigid { mass: 2 t }; joint slide = prismatic(ground, load) { start: 0 m };
         part jack = single_acting_cylinder(slide, a) { bore: 80 mm, stroke: 0.5 m, start: 0.1 m };
         part seal = damper(slide) { damping: 1e5 [N*s/m] };
         // The feed is counted at the first pressure, and takes less room at a higher one.
         flow tank -> a = feed * exp((initial(a.pressure) - a.pressure) / 1500 MPa);
         start at_rest; output pressure = a.pressure; output travel = jack.travel;",
    );
    for (feed, litres) in [(0.0, 0.0), (1e-3, 1.0), (-0.5e-3, 0.5)] {
        sim.set_input("feed", feed).unwrap();
        sim.advance(1.0).unwrap();
        sim.set_input("feed", 0.0).unwrap();
        sim.advance(1.0).unwrap();
        assert_near(read(&sim, "pressure"), BAR + 20e3 / AREA, 1e-6);
        assert_close(read(&sim, "travel"), 0.1 + litres * 1e-3 / AREA, 1e-5);
    }
}

#[test]
fn a_blocked_cylinder_rings_at_the_oil_springs_frequency() {
    let mut sim = oiled(
        "volume a { size: 0.2 L, start: 75 bar }; volume b { size: 0.3 L, start: 100 bar };
         body load = rigid { mass: 1 t }; joint slide = prismatic(ground, load) { speed: 10 [mm/s] };
         part ram = cylinder(slide, a, b) { bore: 80 mm, rod: 40 mm, stroke: 1 m, start: 0.4 m };
         output x = slide.position;",
    );
    let (mut crossings, mut before) = (Vec::new(), 0.0);
    for _ in 0..2000 {
        sim.step().unwrap();
        let x = read(&sim, "x");
        if before < 0.0 && x >= 0.0 {
            crossings.push(sim.time() - 1e-3 * x / (x - before));
        }
        before = x;
    }
    let stiffness = 1.5e9 * (AREA * AREA / (0.2e-3 + 0.4 * AREA) + ANNULUS * ANNULUS / (0.3e-3 + 0.6 * ANNULUS));
    let (found, expected) = (crossings.len() as f64 / crossings.last().unwrap(), (stiffness / 1e3).sqrt() / (2.0 * PI));
    assert_near(found, expected, 0.005);
}
