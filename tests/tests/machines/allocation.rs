//! The large machines' steps never touch the heap either.

use flatmech::Simulation;
use flatmech::ground::HeightField;
use flatmech_tractor::tractor;

use crate::shipped::MOBILE_CRANE;

#[test]
fn a_vehicle_on_changing_ground_and_a_flexible_crane_allocate_nothing() {
    // Each kernel is compiled when it is first needed.
    let mut crane = MOBILE_CRANE.start(&[]).unwrap();
    let (mut rehearsal, mut outputs) = (crane.clone(), vec![0.0; crane.output_list().len()]);
    (0..10_000).try_for_each(|_| rehearsal.step_cycle()).unwrap();
    rehearsal.output_values(&mut outputs);
    std::hint::black_box(rehearsal.energy());
    let counted = allocation_counter::measure(|| {
        let mut field = HeightField::new([0.0; 9], 3, 2.0).unwrap();
        let mut sim = Simulation::<tractor::Model>::new(Default::default()).unwrap();
        for _ in 0..2000 {
            field.heights_mut()[1] += 1e-4;
            sim.follow_ground(&field).and_then(|()| sim.step_cycle()).unwrap();
        }
        assert!(sim.outputs().roll > 0.01);
        (0..10_000).try_for_each(|_| crane.step_cycle()).unwrap();
        crane.output_values(&mut outputs);
        std::hint::black_box(crane.energy());
    });
    assert_eq!(counted.count_total, 0);
}
