//! Absolute coordinates, which must read as joint coordinates do.

use flatmech::generic::Model;
use flatmech::{Simulation, Solver};
use flatmech_models as shipped;
use flatmech_tests::{Reference, assert_close, assert_near, read, state_of};

const ABSOLUTE: &str = "solver { coordinates: absolute };";
const G: f64 = 9.81;

flatmech::mechanism! {
    mod four_bar { include "../models/mech/four_bar.mech"; solver { coordinates: absolute }; }
}

/// A chain of beams that hangs straight down, one metre long in all.
fn chain(links: usize, more: &str) -> Model {
    let text = format!(
        "gravity [{G}, 0] [m/s^2];
         for i in 0..{links} {{ body link[i] = beam {{ mass: 1 kg, length: 1 m / {links} }}; }}
         joint pin[0] = revolute(ground, link[0]) {{ start: 0 deg }};
         for i in 1..{links} {{ joint pin[i] = revolute(link[i - 1].tip, link[i]) {{ start: 0 deg }}; }}
         output held = pin[0].reaction.force.x; output aside = link[{links} - 1].tip.position.y; {more}"
    );
    Model::parse(&text).unwrap()
}

fn welded<S: Solver>(sim: &Simulation<S>) -> usize {
    sim.description().layout.welded
}

#[test]
fn the_four_bar_meets_its_reference() {
    let mut sim = Simulation::<four_bar::Model>::new(Default::default()).unwrap();
    assert_eq!(welded(&sim), 9);
    let errors = Reference::load("four_bar_brown_mcphee").errors(&mut sim, 1e-3, |_| {});
    assert!(errors["angle"] < 1e-5, "{errors:?}");
}

#[test]
fn a_spatial_linkage_with_redundant_loops_moves_as_in_joint_coordinates() {
    let model = Model::of::<shipped::bricard::Model>();
    let [joint, absolute] = [model.clone(), model.with(ABSOLUTE).unwrap()].map(|model| {
        let mut sim = model.compiled().unwrap().start(&[]).unwrap();
        sim.advance(2.0).unwrap();
        sim
    });
    assert_eq!((welded(&absolute), absolute.state_names()), (3 + 4 * 6, joint.state_names()));
    state_of(&joint).iter().zip(state_of(&absolute)).for_each(|(joint, absolute)| assert_close(absolute, *joint, 1e-4));
}

#[test]
fn generated_code_chooses_them_for_a_long_chain_unless_the_model_says() {
    let count = |model: Model| welded(&model.compiled().unwrap().start(&[]).unwrap());
    assert_eq!([chain(10, ""), chain(40, ""), chain(40, "solver { coordinates: joint };")].map(count), [0, 120, 0]);
    assert_eq!(welded(&chain(40, "").start(&[]).unwrap()), 0);
    let refusal = chain(2, "").with("solver { coordinates: absolute, method: penalty };").unwrap_err();
    assert!(refusal.to_string().contains("augmented_lagrangian"), "{refusal}");
}

#[test]
fn their_work_grows_linearly() {
    let [short, long] = [30, 120].map(|links| {
        let plan = flatmech_codegen::Plan::new(chain(links, ABSOLUTE).checked()).unwrap();
        plan.costs().iter().sum::<usize>() as f64
    });
    assert_near(long / short, 4.0, 0.05);
}

#[test]
fn a_hanging_chain_has_its_weight_and_the_frequency_of_bessels_zero() {
    let sim = chain(40, "").compiled().unwrap().start(&[]).unwrap();
    assert_near(read(&sim, "held").abs(), 40.0 * G, 1e-8);
    let linear = sim.linearize().unwrap();
    assert_eq!(linear.states[..2], ["pin[0].position", "pin[1].position"]);
    let slowest = linear.modes.iter().map(|mode| mode.frequency).fold(f64::MAX, f64::min);
    assert_near(slowest * std::f64::consts::TAU, 0.5 * 2.404_825_557_7 * G.sqrt(), 1e-3);
}

#[test]
fn a_state_that_is_set_or_stored_in_joint_coordinates_places_the_bodies() {
    let model = chain(30, "");
    let (mut joint, mut absolute) = (model.start(&[]).unwrap(), model.compiled().unwrap().start(&[]).unwrap());
    joint.set_state(&[("pin[0].position", 7.0), ("pin[0].speed", 2.0)]).unwrap();
    absolute.restore(&joint.to_bytes()).unwrap();
    assert_close(read(&absolute, "aside"), 7.0_f64.sin(), 1e-12);
    assert_near(absolute.energy().kinetic, 0.5 * 30.0 / 3.0 * 4.0, 1e-3);
    assert_eq!(state_of(&absolute), state_of(&joint));
    let poses = flatmech::view::Scenery::new(&model, &absolute);
    assert!(poses.warnings().is_empty());
}

#[test]
fn a_cut_at_the_end_of_a_long_chain_holds() {
    let text = "gravity [0, -9.81] [m/s^2];
        for i in 0..30 { body link[i] = beam { mass: 1 kg, length: 0.1 m }; }
        joint pin[0] = revolute(ground, link[0]) { guess: -60 deg };
        for i in 1..30 { joint pin[i] = revolute(link[i - 1].tip, link[i]) { guess: 4 deg }; }
        cut end = revolute(link[29].tip, ground.at([2.4, 0] m)); output sag = link[15].position.y;";
    let [joint, absolute] = ["solver { coordinates: joint };", ""].map(|more| {
        let mut sim = Model::parse(&format!("{text} {more}")).unwrap().compiled().unwrap().start(&[]).unwrap();
        sim.advance(0.3).unwrap();
        sim
    });
    assert_eq!((welded(&absolute), absolute.structure().independent_constraints), (90, 92));
    assert_close(read(&absolute, "sag"), read(&joint, "sag"), 1e-5);
}

#[test]
fn a_balance_avoids_the_pose_that_would_tip() {
    let text = format!(
        "gravity [0, -9.81] [m/s^2]; body arm = beam {{ mass: 1 kg, length: 1 m }}; body end = beam {{ mass: 1 kg, length: 1 m }};
         joint first = revolute(ground, arm) {{ guess: 80 deg }}; joint second = revolute(arm.tip, end) {{ guess: 5 deg }};
         start at_rest; output height = end.tip.position.y; {ABSOLUTE}"
    );
    assert_close(read(&flatmech_tests::start(&text), "height"), -2.0, 1e-9);
}
