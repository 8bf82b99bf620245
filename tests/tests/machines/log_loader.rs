//! A grapple that holds a loose log by contact alone.

use flatmech_tests::assert_near;

use crate::shipped::{compile, outputs};

#[test]
fn the_grapple_bears_the_logs_weight_and_lays_it_on_the_other_bearers() {
    let loader = compile("log_loader");
    for mass in [300.0, 500.0] {
        let mut sim = loader.start(&[("log_mass", mass)]).unwrap();
        let mut borne = Vec::new();
        for _ in 0..320 {
            sim.advance_cycle(0.1).unwrap();
            let seen = outputs(&sim);
            borne.extend((seen["log_position.y"] > 1.0).then(|| seen["payload"]));
        }
        assert!(borne.len() > 50);
        assert_near(borne.iter().sum::<f64>() / borne.len() as f64, mass, 0.02);
        let seen = outputs(&sim);
        assert!((seen["log_position.y"] - (0.3 + 0.42 / 2.0)).abs() < 5e-3 && seen["grip_load"] == 0.0, "{seen:?}");
        assert_near(f64::atan2(-seen["log_position.z"], seen["log_position.x"]).to_degrees(), 70.0, 0.1);
    }
}
