//! The methods, and reduced bodies in models.

use std::f64::consts::TAU;

use flatmech::{Simulation, generic};
use flatmech_tests::assert_near;

use super::meshes::{Beam, LENGTH, MASS, RIGIDITY, truss};
use super::{data, start};

/// The clamped beam's, from `cos r cosh r = -1`.
const FREQUENCIES: [f64; 4] = [3.79773054, 23.79997104, 66.64060807, 130.58899465];
const FLAT: &str = "--freedoms x,y,rz --attach root=1 --attach tip=41";
const BEAM: Beam = Beam { elements: 40, spatial: false, lumped: false, small_units: false };

fn frequencies(sim: &Simulation<generic::Model>) -> Vec<f64> {
    sim.linearize().unwrap().modes.iter().map(|mode| TAU * mode.frequency).filter(|omega| *omega > 1e-3).collect()
}

#[test]
fn craig_bampton_and_krylov_approach_the_full_model_from_above() {
    for method in ["craig_bampton", "krylov"] {
        let mut before = [f64::INFINITY; 3];
        for modes in [0, 1, 2, 4, 8, 16] {
            let body = BEAM.files().reduce(&format!("{FLAT} --method {method} --modes {modes}")).unwrap();
            assert_eq!(body.frequencies.len(), 3 + modes);
            let errors = [0, 1, 2].map(|k| body.frequencies[k] / body.full_frequencies[k] - 1.0);
            println!("{method} with {modes}: {errors:?}");
            (0..3).for_each(|k| assert!(-1e-9 < errors[k] && errors[k] <= before[k] + 1e-9));
            (0..3).for_each(|k| assert!((body.full_frequencies[k] / FREQUENCIES[k] - 1.0).abs() < 1e-5));
            before = errors;
        }
        assert!(before.iter().all(|error| *error < 1e-5));
    }
}

#[test]
fn guyan_gives_one_cubic_elements_frequencies() {
    let (body, scale) =
        (BEAM.files().reduce(&format!("{FLAT} --method guyan")).unwrap(), RIGIDITY / MASS / LENGTH.powi(3));
    assert_near(body.frequencies[0].powi(2), (612.0 - 96.0 * 39f64.sqrt()) * scale, 1e-8);
    assert_near(body.frequencies[1].powi(2), (612.0 + 96.0 * 39f64.sqrt()) * scale, 1e-8);
}

/// A beam on a hinge, propped at its middle, with a load at its tip.
#[test]
fn every_method_is_exact_under_loads_at_its_attachments_though_the_mass_is_singular() {
    for method in ["guyan", "craig_bampton", "krylov"] {
        let body = Beam { lumped: true, ..BEAM }.files().reduce(&format!("{FLAT} --attach eye=21 --method {method}"));
        let sim = start(
            &body.unwrap().text,
            "part boom = arm; joint pin = revolute(ground, boom.root);
             axis prop = distance(ground.at([5, -2] m), boom.eye); drive prop = 2 m;
             force boom.tip = [0, -0.1] N; start at_rest;
             output sag = -boom.tip.position.y; output push = prop.drive_force;",
        );
        assert_near(sim.output("sag").unwrap(), 0.1 * 25.0 * LENGTH / (3.0 * RIGIDITY), 1e-5);
        assert_near(sim.output("push").unwrap(), 0.2, 1e-5);
    }
}

#[test]
fn krylov_is_exact_under_gravity() {
    let body = BEAM.files().reduce("--freedoms x,y,rz --attach root=1 --observe tip=41 --method krylov --modes 2");
    let model = "part boom = arm; joint mount = fixed(ground, boom.root); gravity [0, -0.01] [m/s^2]; start at_rest;
                 output sag = -boom.tip.position.y;";
    assert_near(
        start(&body.unwrap().text, model).output("sag").unwrap(),
        0.01 * MASS * LENGTH.powi(3) / (8.0 * RIGIDITY),
        1e-7,
    );
}

#[test]
fn a_spatial_beam_in_millimetres_vibrates_as_its_closed_forms_however_it_is_held() {
    let files = Beam { spatial: true, small_units: true, ..BEAM }.files();
    let body = files.reduce("--attach root=1 --attach tip=41 --modes 8 --length-unit mm --mass-unit t").unwrap();
    let held = |joint: &str| frequencies(&start(&body.text, &format!("part boom = arm; joint mount = {joint};")));
    for (joint, first) in [
        ("fixed(ground, boom.root)", 1.875104068712),
        ("fixed(ground, boom.tip)", 1.875104068712),
        ("spherical(ground, boom.tip)", 3.926602312),
        ("free(ground, boom.root)", 4.730040745),
    ] {
        let (found, expected) = (held(joint), first * first * (RIGIDITY / MASS / LENGTH.powi(3)).sqrt());
        assert_near(found[0], expected, 1e-3);
        assert_near(found[1], expected * 2f64.sqrt(), 1e-3);
    }
}

/// The momenta and the kinetic energy are summed over the point masses, from their motion alone.
#[test]
fn a_tumbling_truss_keeps_its_energy_and_momenta() {
    let nodes = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.2], [0.1, 1.0, 0.0], [0.3, 0.2, 1.0], [1.0, 1.2, 0.9], [-0.8, 0.5, 0.6]];
    let watched: String = (1..=6).map(|node| format!(" --observe p{node}={node}")).collect();
    let body = truss(&nodes).reduce(&format!("--attach base=1-3 --attach top=5 --modes 2 {watched}")).unwrap();
    let sum = |law: &str| {
        Vec::from_iter((1..=6).map(|k| format!("{k} kg * {}", law.replace('@', &format!("frame.p{k}"))))).join(" + ")
    };
    let model = format!(
        "part frame = arm; joint flight = free(ground, frame.base) {{ speed: {{ y: 1 [m/s], turn: [4, -3, 5] [rad/s] }} }};
         output momentum = {}; output angular = {}; output kinetic = {}; solver {{ step: 0.25 ms }};",
        sum("@.velocity"),
        sum("cross(@.position, @.velocity)"),
        sum("norm(@.velocity)^2 / 2"),
    );
    let mut sim = start(&body.text, &model);
    let held = |sim: &Simulation<generic::Model>| {
        let mut values = [0.0; 7];
        sim.output_values(&mut values);
        assert_near(values[6], sim.energy().kinetic, 1e-9);
        values[6] += sim.energy().potential;
        values
    };
    let first = held(&sim);
    sim.advance(0.4).unwrap();
    assert!(sim.energy().potential > 0.02 * first[6], "the body must deform: {:?}", sim.energy());
    held(&sim).into_iter().zip(first).for_each(|(now, first)| assert_near(now, first, 1e-4));
}

/// With many modes, little inertia is left to the frame alone, so any slip in the terms makes it negative.
#[test]
fn a_free_mesh_of_beams_keeps_its_energy_when_it_bends_far() {
    let body = Beam { elements: 20, ..BEAM }.files();
    let body = body.reduce("--freedoms x,y,rz --attach root=1 --attach middle=11 --attach tip=21").unwrap();
    let mut sim = start(
        &body.text,
        "part boom = arm; joint flight = planar(ground, boom.root) { speed: { turn: 1 [rad/s] } };
         input kick = 600 N; force boom.middle = kick * boom.middle.y_axis;
         output bent = dot(boom.tip.position - boom.root.position, boom.root.y_axis);",
    );
    sim.advance(0.1).unwrap();
    assert!(sim.output("bent").unwrap() < -1.0);
    sim.set_input("kick", 0.0).unwrap();
    let total = |sim: &Simulation<generic::Model>| sim.energy().kinetic + sim.energy().potential;
    let first = total(&sim);
    sim.advance(0.5).unwrap();
    assert_near(total(&sim), first, 1e-3);
}

flatmech::mechanism! {
    mod stored {
        use "tests/tools/reduce/data/version_1.mech";
        input load = 0 N;
        part boom = arm { damping: 400% };
        joint mount = fixed(ground, boom.root);
        force boom.tip = [0, -load];
        output sag = -boom.tip.position.y;
    }
}

#[test]
fn a_stored_version_1_file_runs_on_both_solvers() {
    let mut generated = Simulation::<stored::Model>::new(stored::Params::default()).unwrap();
    let mut generic = generic::Model::of::<stored::Model>().start(&[]).unwrap();
    let undamped = start(&data("version_1.mech"), "part boom = arm; joint mount = fixed(ground, boom.root);");
    assert_near(frequencies(&undamped)[0], FREQUENCIES[0], 1e-3);
    generated.inputs_mut().load = 0.1;
    generic.set_input("load", 0.1).unwrap();
    for duration in [0.3, 16.0] {
        generated.advance(duration).and(generic.advance(duration)).unwrap();
        assert_near(generated.outputs().sag, generic.output("sag").unwrap(), 1e-7);
    }
    assert_near(generated.outputs().sag, 0.1 * LENGTH.powi(3) / (3.0 * RIGIDITY), 1e-5);
}

#[test]
fn a_later_version_or_a_damaged_file_is_refused() {
    for (from, to, message) in [
        (
            "version: 1,",
            "version: 2, novelty: 1,",
            "this body is in format version 2, and this flatmech reads version 1",
        ),
        ("position: [10, 0, 0]", "position: [10, 0]", "this list needs 3 entries, not 2"),
        ("stiffness: ", "stiffness: -", "a mode's stiffness must be positive"),
        ("body.node(1)", "body.node(2)", "this body lists no node 2"),
    ] {
        let text =
            data("version_1.mech").replacen(from, to, 1) + "part boom = arm; joint mount = fixed(ground, boom.root);";
        let error = generic::Model::parse(&text).err().unwrap().to_string();
        assert!(error.contains(message) && error.matches("<text>").count() == 1, "{error}");
    }
}

#[test]
fn what_cannot_be_reduced_is_named() {
    let corners = truss(&[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
    let flat = truss(&[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]]);
    for (files, flags, message) in [
        (&BEAM.files(), "--attach root=1", "`k`: moving the body along z strains it"),
        (&BEAM.files(), "--attach root=1 --freedoms x,y", "`k` has 123 rows, but the 41 nodes in `n` need 82"),
        (&BEAM.files(), &format!("{FLAT} --observe far=42"), "`far` names node 42, which is not in `n`"),
        (&BEAM.files(), &format!("{FLAT} --attach end=40-41"), "node 41 is in two attachments"),
        (&BEAM.files(), &format!("{FLAT} --modes 62"), "pass the limit of 64 modes"),
        (&BEAM.files(), &format!("{FLAT} --method guyan --modes 2"), "takes no --modes"),
        (&BEAM.files(), &format!("{FLAT} --observe tip=3"), "`tip` is defined twice"),
        (&BEAM.files(), &format!("{FLAT} --observe a;b=3"), "`a;b` cannot be a name"),
        (&corners, "--attach base=1,2", "the body can still turn about `base`"),
        (&corners, "--attach base=1-3 --method guyan", "would have no modes"),
        (&flat, "--attach base=1-3", "nothing holds node 4 in z"),
        (&flat, "--attach base=1-3 --attach top=4", "`top` can move against `base` without straining"),
    ] {
        let error = files.reduce(flags).err().unwrap();
        assert!(error.contains(message), "{error}");
    }
    let body = corners.reduce("--attach base=1-3 --modes 5").unwrap();
    assert_eq!(body.warnings, ["the body has only 3 shapes to add, not 5"]);
}
