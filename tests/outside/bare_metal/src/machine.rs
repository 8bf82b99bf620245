//! Runs the four-bar of the Kalman filter paper, and checks what comes out.
#![forbid(unsafe_code)]

use flatmech::{Filter, Simulation, Tuning};

flatmech::mechanism! { mod four_bar = "../../../models/mech/estimator_four_bar.mech"; }

const STEPS: usize = 6000;

pub fn run() {
    let start = Simulation::<four_bar::Model>::new(Default::default()).unwrap();
    let mut machine = start.clone();
    let mut longest = 0.0_f64;
    for _ in 0..STEPS {
        machine.step_cycle().unwrap();
        let four_bar::Outputs { angle, length, .. } = machine.outputs();
        // The ram closes a triangle with two sides of 1 m; the cosine is its series about 60 degrees.
        let off = angle - core::f64::consts::FRAC_PI_3;
        let cosine = 0.5 * (1.0 - off * off / 2.0) - 0.866_025_4 * off * (1.0 - off * off / 6.0);
        assert!((length * length - 2.0 - 2.0 * cosine).abs() < 2e-3);
        longest = longest.max(length);
    }
    assert!(longest > start.outputs().length + 0.1 && machine.loop_gap() < 1e-9);
    follow(start);
}

/// A filter that starts with the wrong pump pressure must find the right one.
fn follow(mut machine: Simulation<four_bar::Model>) {
    let truth = machine.params().pump_pressure;
    let guess =
        Simulation::<four_bar::Model>::new(four_bar::Params { pump_pressure: 1.1 * truth, ..Default::default() })
            .unwrap();
    let mut filter = Filter::new(guess, Tuning::default()).unwrap();
    for _ in 0..STEPS {
        machine.step_cycle().and_then(|()| filter.step_cycle()).unwrap();
        let four_bar::Outputs { angle, rate, p1, p2, p3, .. } = machine.outputs();
        filter.correct(&four_bar::Readings { angle, rate, p1, p2, p3 }).unwrap();
    }
    assert!((filter.params().pump_pressure / truth - 1.0).abs() < 0.01);
    assert!((filter.outputs().angle - machine.outputs().angle).abs() < filter.bands().angle);
}
