//! Dead times, of any length against the step.

use std::f64::consts::FRAC_PI_2;

use flatmech::generic::Model;
use flatmech_tests::{assert_close, assert_near, read, start};

use super::{last, run};

#[test]
fn a_pulse_arrives_whole_and_on_time() {
    for (lag, step) in [(2.0, 1e-3), (2.0, 0.5), (0.3337, 0.01), (2e-4, 0.01), (1e-7, 1e-3), (3.9, 1e-4)] {
        let text = format!(
            "input u = 0; part line = delay {{ signal: u, lag: {lag} s }};
             state sum = 0 s; der sum = line.output; state moment = 0 [s^2]; der moment = time * line.output;
             cycle {{ duration: 5 s, u: steps {{ 1.0203 s => 1, 1.0207 s => 0 }} }};
             output area = sum; output arrival = moment / max(sum, 1e-9 s);"
        );
        let table = run(&text, step);
        assert_near(last(&table, "area"), 4e-4, 1e-4);
        assert_close(last(&table, "arrival"), 1.0205 + lag, 1e-6);
    }
}

#[test]
fn a_delayed_loop_follows_the_method_of_steps() {
    // With x' = -k x(t - lag) and k lag = 1/2, x is 1 - 3/2 + 1/2 - 1/48 after three lags.
    for lag in [2e-4, 0.0123, 5.0] {
        let text = format!(
            "state x = 1; part late = delay {{ signal: x, lag: {lag} s }}; der x = -0.5 / {lag} s * late.output; output y = x;"
        );
        let mut sim = start(&text);
        sim.advance(3.0 * lag).unwrap();
        assert_close(read(&sim, "y"), -1.0 / 48.0, 2e-3);
        sim.advance(30.0 * lag).unwrap();
        assert_close(read(&sim, "y"), 0.0, 1e-4);
    }
}

#[test]
fn a_lag_far_below_the_step_costs_no_substeps() {
    let mut sim =
        start("state x = 1; part late = delay { signal: x, lag: 1 us }; der x = -late.output / 1 s; output y = x;");
    sim.advance(1.0).unwrap();
    assert_near(read(&sim, "y"), (-1.000_001_f64).exp(), 1e-6);
    assert!(sim.statistics().splits < 10);
}

#[test]
fn a_history_that_outgrows_its_room_keeps_its_shape() {
    let text = "param lag = 10 ms; let signal = sin(2 Hz * time) + (if abs(time - 1 s) < 0.1 ms { 100 } else { 0 });
                part first = delay { signal, lag }; part second = delay { signal: first.output, lag };
                state sum = 0 s; der sum = second.output; output y = second.output; output area = sum;";
    let mut sim = Model::parse(text).unwrap().start(&[("lag", 2.0)]).unwrap();
    sim.advance(7.0).unwrap();
    assert_close(read(&sim, "y"), 6_f64.sin(), 2e-3);
    assert_close(read(&sim, "area"), (1.0 - 6_f64.cos()) / 2.0 + 0.02, 2e-3);
}

#[test]
fn the_linear_model_of_a_dead_time_has_its_phase() {
    let mut sim = start(
        "input u = 0; part line = delay { signal: u, lag: 100 ms }; state x = 0; der x = (line.output - x) / 1 s; output y = x;",
    );
    let linear = sim.linearize().unwrap();
    for omega in [1.0, FRAC_PI_2 / 0.1, 60.0] {
        let (gain, phase) = linear.response("u", "y").unwrap().at(omega / std::f64::consts::TAU);
        assert_near(gain, 1.0 / omega.hypot(1.0), 1e-3);
        assert_close((phase + 0.1 * omega + omega.atan()).sin(), 0.0, 1e-3);
    }
    sim.trim(&[("y", 2.0)], &["u"]).and(sim.advance(0.5)).unwrap();
    assert_close(read(&sim, "y"), 2.0, 1e-6);
}
