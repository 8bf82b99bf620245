//! The large machines' steps never touch the heap either.

use flatmech::Simulation;
use flatmech::ground::HeightField;
use flatmech_mobile_crane::mobile_crane;
use flatmech_tractor::tractor;

#[test]
fn a_vehicle_on_changing_ground_and_a_flexible_crane_allocate_nothing() {
    let counted = allocation_counter::measure(|| {
        let mut field = HeightField::new([0.0; 9], 3, 2.0).unwrap();
        let mut sim = Simulation::<tractor::Model>::new(Default::default()).unwrap();
        for _ in 0..2000 {
            field.heights_mut()[1] += 1e-4;
            sim.follow_ground(&field).and_then(|()| sim.step_cycle()).unwrap();
        }
        assert!(sim.outputs().roll > 0.01);
        let mut crane = Simulation::<mobile_crane::Model>::new(Default::default()).unwrap();
        (0..10_000).try_for_each(|_| crane.step_cycle()).unwrap();
        std::hint::black_box((crane.outputs(), crane.energy()));
    });
    assert_eq!(counted.count_total, 0);
}
