//! Prints the table of the Kalman filter paper's experiment, for the paper's filter and for the default one.

use flatmech::Tuning;
use flatmech_tests::kalman_paper::{errors, truth};

const SEEDS: u64 = 20;

fn main() {
    let (truth, mut fixed_pump) = (truth(), Tuning::default());
    fixed_pump.estimate_params = false;
    println!("Root mean square error, in percent of the largest true value; the mean of {SEEDS} seeds.");
    println!("The first readings come at t = 0, and every step from then on counts.");
    for (name, tuning) in [
        ("The paper's transition and tuning", Tuning::paper()),
        ("The default filter", Tuning::default()),
        ("The default filter, with the pump pressure left wrong", fixed_pump),
    ] {
        println!("\n{name}\n set    Hz   angle    rate      p1      p2      p3");
        for (set, hertz) in (1..=4).flat_map(|set| [1000, 500, 200, 100].map(|hertz| (set, hertz))) {
            match errors(&truth, tuning, set, hertz, SEEDS) {
                Ok(errors) => println!("{set:4}{hertz:6}{}", errors.map(|error| format!("{error:8.3}")).concat()),
                Err(error) => println!("{set:4}{hertz:6}   fails: {error}"),
            }
        }
    }
}
