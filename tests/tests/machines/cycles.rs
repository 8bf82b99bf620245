//! The work cycles do the work that they are named for, on both solvers and at any step.

use flatmech::{Model, Simulation, Solver, generic};
use flatmech_machines::{excavator, log_crane};
use flatmech_tests::{Strict, assert_close};

pub fn run_until<S: Solver>(sim: &mut Simulation<S>, time: f64) {
    while sim.time() < time - 1e-9 {
        sim.step_cycle().unwrap();
    }
}

#[test]
fn the_excavator_digs_lifts_slews_and_dumps_in_every_size() {
    for (bucket_size, capacity) in [(1.0, 0.6), (2.0, 0.9), (3.0, 1.2)] {
        for cylinder_size in [1.0, 2.0, 3.0] {
            let params = excavator::Params { bucket_size, cylinder_size, ..Default::default() };
            let mut sim = Simulation::<excavator::Model>::new(params).unwrap();
            let mut at = |time| {
                run_until(&mut sim, time);
                sim.outputs()
            };
            assert!(at(5.0).teeth_position[1] < -0.5);
            let carrying = at(12.0);
            assert!(carrying.teeth_position[1] > 1.0 && carrying.slew_angle > 1.2, "{carrying:?}");
            assert_close(carrying.payload, 1600.0 * capacity, 0.01);
            let back = at(20.0);
            assert!(back.payload < 0.01 && back.slew_angle.abs() < 0.4, "{back:?}");
        }
    }
}

#[test]
fn a_size_that_is_not_made_is_refused() {
    let error =
        Simulation::<excavator::Model>::new(excavator::Params { bucket_size: 4.0, ..Default::default() }).unwrap_err();
    assert_eq!(error.to_string(), "`bucket_size` must be 1, 2 or 3");
}

#[test]
fn the_log_crane_picks_a_log_up_swings_it_round_and_sets_it_down() {
    let mut sim = Simulation::<log_crane::Model>::new(Default::default()).unwrap();
    run_until(&mut sim, 5.0);
    assert!(sim.outputs().payload == 0.0 && sim.outputs().log_position[1].abs() < 0.5, "{:?}", sim.outputs());
    let mut widest = 0.0_f64;
    while sim.time() < 16.0 {
        sim.step_cycle().unwrap();
        let (log, tip) = (sim.outputs().log_position, sim.outputs().tip_position);
        widest = widest.strict_max((log[0] - tip[0]).hypot(log[2] - tip[2]));
    }
    assert!(widest > 0.2 && sim.outputs().log_position[1] > 2.0 && sim.outputs().slew_angle > 2.0);
    assert_close(sim.outputs().payload, 500.0, 1e-6);
    run_until(&mut sim, 24.0);
    assert!(sim.outputs().payload < 0.1 && sim.outputs().log_position[1].abs() < 0.5, "{:?}", sim.outputs());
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

fn check_accuracy<M: Model>() {
    let start = Simulation::<M>::new(Default::default()).unwrap();
    let [position, pressure] = differences(start.clone(), generic::Model::of::<M>().start(&[]).unwrap(), 3.0);
    assert!(position < 1e-8 && pressure < 1.0, "against the generic solver: {position}, {pressure} Pa");

    let (mut fine, mut settings) = (start.clone(), start.settings());
    (settings.step, settings.damping) = (1e-4, 0.2);
    fine.set_settings(settings).unwrap();
    let [position, pressure] = differences(start, fine, 20.0);
    assert!(position < 1e-4 && pressure < 0.2e5, "against a tenth of the step: {position}, {pressure} Pa");
}

#[test]
fn the_excavators_cycle_agrees_with_the_generic_solver_and_a_shorter_step() {
    check_accuracy::<excavator::Model>();
}

#[test]
fn the_log_cranes_cycle_agrees_with_the_generic_solver_and_a_shorter_step() {
    check_accuracy::<log_crane::Model>();
}

fn assert_quiet<M: Model>() {
    let mut sim = Simulation::<M>::new(Default::default()).unwrap();
    sim.advance_cycle(sim.cycle_duration().unwrap()).unwrap();
    let warnings: Vec<_> = sim.warnings().map(|warning| warning.to_string()).collect();
    assert!(warnings.is_empty(), "{sim:?}: {warnings:?}");
}

#[test]
fn no_shipped_cycle_raises_a_warning() {
    use flatmech_models as small;
    assert_quiet::<excavator::Model>();
    assert_quiet::<log_crane::Model>();
    assert_quiet::<flatmech_machines::telehandler::Model>();
    assert_quiet::<flatmech_tractor::tractor::Model>();
    assert_quiet::<flatmech_harvester::harvester::Model>();
    assert_quiet::<flatmech_mobile_crane::mobile_crane::Model>();
    assert_quiet::<flatmech_mine_loader::mine_loader::Model>();
    assert_quiet::<small::four_bar::Model>();
    assert_quiet::<small::four_bar_bengisu_akay::Model>();
    assert_quiet::<small::four_bar_lugre::Model>();
    assert_quiet::<small::four_bar_modified_lugre::Model>();
    assert_quiet::<small::estimator_four_bar::Model>();
    assert_quiet::<small::boom_linkage::Model>();
    assert_quiet::<small::quick_return::Model>();
    assert_quiet::<small::crane::Model>();
    assert_quiet::<small::crane_hanging_load::Model>();
    assert_quiet::<small::double_four_bar::Model>();
    assert_quiet::<small::bricard::Model>();
    assert_quiet::<small::flyball::Model>();
}
