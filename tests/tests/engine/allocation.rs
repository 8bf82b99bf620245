//! A generated step never touches the heap, not even when it recovers or fails.

use flatmech::{Model, Simulation};
use flatmech_models as shipped;

fn allocations_in(job: impl FnOnce()) -> u64 {
    allocation_counter::measure(job).count_total
}

flatmech::mechanism! {
    mod partitioned { include "../models/mech/double_four_bar.mech"; solver { method: double_step }; }
    mod runaway { state x = 1; der x = x^2 / 1 s; }
}

fn run<M: Model>(steps: usize) -> (bool, u64) {
    let mut sim = Simulation::<M>::new(M::Params::default()).unwrap();
    let succeeded = (0..steps).all(|_| sim.step_cycle().is_ok());
    std::hint::black_box((sim.outputs(), sim.energy()));
    (succeeded, sim.statistics().recoveries)
}

#[test]
fn starting_stepping_recovering_and_failing_allocate_nothing() {
    assert_eq!(allocations_in(|| drop(std::hint::black_box(vec![1]))), 1);
    let count = allocations_in(|| {
        assert!(run::<shipped::four_bar::Model>(9000).0 && run::<shipped::bricard::Model>(1000).0);
        assert!(!run::<partitioned::Model>(1000).0);
        assert!(matches!(run::<runaway::Model>(2000), (false, 1..)));
    });
    assert_eq!(count, 0);
}

#[test]
fn the_generic_solver_steps_in_buffers_of_its_own() {
    let mut sim = flatmech::generic::Model::of::<shipped::four_bar::Model>().start(&[]).unwrap();
    assert_eq!(allocations_in(|| (0..1500).try_for_each(|_| sim.step_cycle()).unwrap()), 0);
}

#[test]
fn a_generated_filter_allocates_nothing() {
    use flatmech_tests::kalman_paper::{truth, wrong_model};
    let truth = truth();
    let count = allocations_in(|| {
        let mut filter = wrong_model(flatmech::Tuning::default());
        truth[1..1500]
            .iter()
            .try_for_each(|row| filter.step_cycle().and_then(|()| filter.correct_values(row)))
            .unwrap();
        assert!(filter.bands().angle > 0.0 && filter.correct_values(&[1e300; 5]).is_err());
    });
    assert_eq!(count, 0);
}
