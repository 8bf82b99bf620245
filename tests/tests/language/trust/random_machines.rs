//! The quick part of `cargo bench --bench accuracy`.

use flatmech::generic::Model;
use flatmech_tests::{Trace, random_machine};

#[test]
fn random_machines_stay_within_two_percent_of_a_tight_run() {
    for seed in 0..8 {
        let model = Model::parse(&random_machine(seed)).unwrap();
        let reference = Trace::tight(&model).unwrap();
        for step in [1e-3, 1e-2] {
            let trace = Trace::of(&model, |settings| settings.step = step).unwrap();
            let (output, error) = trace.error(&reference);
            assert!(
                error < 0.02 && trace.warnings.is_empty(),
                "seed {seed}, {step} s: {output} {error}, {:?}",
                trace.warnings
            );
        }
    }
}
