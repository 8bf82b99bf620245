//! The work cycles do the work that they are named for, on both solvers and at any step.

use flatmech::generic::Model;
use flatmech::{Simulation, Solver};
use flatmech_tests::{Strict, assert_close};

use crate::shipped::*;

pub fn run_until<S: Solver>(sim: &mut Simulation<S>, time: f64) {
    while sim.time() < time - 1e-9 {
        sim.step_cycle().unwrap();
    }
}

#[test]
fn the_excavator_digs_lifts_slews_and_dumps_in_every_size() {
    for (bucket_size, capacity) in [(1.0, 0.6), (2.0, 0.9), (3.0, 1.2)] {
        for cylinder_size in [1.0, 2.0, 3.0] {
            let mut sim = EXCAVATOR.start(&[("bucket_size", bucket_size), ("cylinder_size", cylinder_size)]).unwrap();
            let mut at = |time| {
                run_until(&mut sim, time);
                outputs(&sim)
            };
            assert!(at(5.0)["teeth_position.y"] < -0.5);
            let carrying = at(12.0);
            assert!(carrying["teeth_position.y"] > 1.0 && carrying["slew_angle"] > 1.2, "{carrying:?}");
            assert_close(carrying["payload"], 1600.0 * capacity, 0.01);
            let back = at(20.0);
            assert!(back["payload"] < 0.01 && back["slew_angle"].abs() < 0.4, "{back:?}");
        }
    }
}

#[test]
fn a_size_that_is_not_made_is_refused() {
    let error = EXCAVATOR.start(&[("bucket_size", 4.0)]).unwrap_err();
    assert_eq!(error.to_string(), "`bucket_size` must be 1, 2 or 3");
}

#[test]
fn the_log_crane_picks_a_log_up_swings_it_round_and_sets_it_down() {
    let mut sim = LOG_CRANE.start(&[]).unwrap();
    run_until(&mut sim, 5.0);
    assert!(outputs(&sim)["payload"] == 0.0 && outputs(&sim)["log_position.y"].abs() < 0.5, "{:?}", outputs(&sim));
    let mut widest = 0.0_f64;
    while sim.time() < 16.0 {
        sim.step_cycle().unwrap();
        let now = outputs(&sim);
        widest = widest.strict_max(
            (now["log_position.x"] - now["tip_position.x"]).hypot(now["log_position.z"] - now["tip_position.z"]),
        );
    }
    assert!(widest > 0.2 && outputs(&sim)["log_position.y"] > 2.0 && outputs(&sim)["slew_angle"] > 2.0);
    assert_close(outputs(&sim)["payload"], 500.0, 1e-6);
    run_until(&mut sim, 24.0);
    assert!(outputs(&sim)["payload"] < 0.1 && outputs(&sim)["log_position.y"].abs() < 0.5, "{:?}", outputs(&sim));
}

/// The largest differences in an angle or a length, and in a pressure.
pub fn differences<A: Solver, B: Solver>(mut a: Simulation<A>, mut b: Simulation<B>, duration: f64) -> [f64; 2] {
    let mut largest = [0.0_f64; 2];
    assert!(["rad", "Pa"].iter().all(|unit| a.output_list().any(|output| output.unit == *unit)));
    for tenth in 1..=(10.0 * duration).round() as u32 {
        run_until(&mut a, f64::from(tenth) / 10.0);
        run_until(&mut b, f64::from(tenth) / 10.0);
        for output in a.output_list().filter(|output| ["rad", "m", "Pa"].contains(&output.unit)) {
            let slot = &mut largest[usize::from(output.unit == "Pa")];
            *slot = slot.strict_max((a.output(output.name).unwrap() - b.output(output.name).unwrap()).abs());
        }
    }
    largest
}

fn check_accuracy(model: &Model) {
    let start = model.start(&[]).unwrap();
    let [position, pressure] = differences(start.clone(), model.interpreted().start(&[]).unwrap(), 3.0);
    assert!(position < 1e-8 && pressure < 1.0, "against the generic solver: {position}, {pressure} Pa");

    let (mut fine, mut settings) = (start.clone(), start.settings());
    (settings.step, settings.damping) = (1e-4, 0.2);
    fine.set_settings(settings).unwrap();
    let [position, pressure] = differences(start, fine, 20.0);
    assert!(position < 1e-4 && pressure < 0.2e5, "against a tenth of the step: {position}, {pressure} Pa");
}

#[test]
fn the_excavators_cycle_agrees_with_the_generic_solver_and_a_shorter_step() {
    check_accuracy(&EXCAVATOR);
}

#[test]
fn the_log_cranes_cycle_agrees_with_the_generic_solver_and_a_shorter_step() {
    check_accuracy(&LOG_CRANE);
}

fn assert_quiet(model: &Model) {
    let mut sim = model.start(&[]).unwrap();
    sim.advance_cycle(sim.cycle_duration().unwrap()).unwrap();
    let warnings: Vec<_> = sim.warnings().map(|warning| warning.to_string()).collect();
    assert!(warnings.is_empty(), "{sim:?}: {warnings:?}");
}

#[test]
fn no_shipped_cycle_raises_a_warning() {
    // A sheet has the cycle of the machine that it includes, and a yard needs its soil.
    let names = flatmech_model_texts::NAMES.iter().filter(|name| !name.ends_with("_sheet") && !name.ends_with("_yard"));
    // The tractor runs on the macro's code.
    names.for_each(|&name| assert_quiet(&if name == "tractor" { TRACTOR.clone() } else { compile(name) }));
}
