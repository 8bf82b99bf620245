use flatmech_tests::{assert_close, start};

use super::{range, read};

#[test]
fn a_pid_answers_a_ramp_with_its_three_terms() {
    for sign in [1.0, -1.0, 0.0] {
        let mut sim = start(&format!(
            "part control = pid {{ error: {sign} * 1 [m/s] * time, kp: 2 [V/m], ki: 3 [V/m/s], kd: 0.5 [V*s/m], start: 1 V }};
             output u = control.output;"
        ));
        sim.advance(2.0).unwrap();
        assert_close(read(&sim, "u"), 1.0 + sign * (4.0 + 6.0 + 0.5), 1e-9);
    }
}

#[test]
fn a_pid_keeps_its_limits_and_does_not_wind_up() {
    let mut sim = start(
        "input error = 5; part control = pid { error, kp: 1, ki: 10 [1/s], lower: -1, upper: 2 }; output u = control.output;",
    );
    assert_eq!(range(&mut sim, "u", 10.0), (2.0, 2.0));
    sim.set_input("error", -0.5).unwrap();
    sim.advance(0.1).unwrap();
    assert_close(read(&sim, "u"), 2.0 - 0.5 - 0.5, 1e-6);
    assert_eq!(range(&mut sim, "u", 2.0).0, -1.0);
}

#[test]
fn a_pid_starts_at_rest_holding_its_load_and_then_follows() {
    let mut sim = start(
        "gravity [-10, 0] [m/s^2]; input target = 1 m;
         body cart = rigid { mass: 2 kg }; joint rail = prismatic(ground, cart) { start: 1 m };
         part control = pid { error: target - rail.position, kp: 600 [N/m], ki: 2000 [N/m/s], kd: 60 [N*s/m], upper: 100 N };
         force rail = control.output; start at_rest; output x = rail.position; output u = control.output;",
    );
    assert_close(read(&sim, "u"), 20.0, 1e-6);
    sim.set_input("target", 1.2).unwrap();
    sim.advance(5.0).unwrap();
    assert_close(read(&sim, "x"), 1.2, 1e-6);
}

#[test]
fn a_low_pass_starts_at_its_signal_and_lags_a_step() {
    let mut sim = start("input u = 3 V; part filter = low_pass { signal: u, lag: 0.2 s }; output y = filter.output;");
    assert_eq!(read(&sim, "y"), 3.0);
    sim.set_input("u", 4.0).unwrap();
    sim.advance(0.2).unwrap();
    assert_close(read(&sim, "y"), 4.0 - (-1.0_f64).exp(), 1e-6);
}

#[test]
fn a_sample_holds_for_its_period() {
    let mut sim = start(
        "sample clock = time { period: 10 ms }; state area = 0 [s^2]; der area = clock; output held = clock; output sum = area;",
    );
    for step in 0..1000 {
        sim.step().unwrap();
        assert_close(read(&sim, "held"), f64::from(step / 10) * 0.01, 1e-12);
    }
    assert_close(read(&sim, "sum"), 1e-4 * 99.0 * 100.0 / 2.0, 1e-12);
}

#[test]
fn a_sampled_loop_follows_its_difference_equation() {
    let mut sim = start(
        "component counter { param period: s; sample count = count + 1 { period, start: 0 }; }
         part ticks = counter { period: 50 ms };
         state x = 1 m; sample u = -4 [1/s] * x { period: 50 ms }; der x = u;
         output position = x; output count = ticks.count;",
    );
    sim.advance(0.5).unwrap();
    assert_close(read(&sim, "position"), 0.8_f64.powi(10), 1e-12);
    assert_eq!(read(&sim, "count"), 10.0);
}

#[test]
fn a_sampled_force_is_held_exactly() {
    let mut sim = start(
        "body cart = rigid { mass: 1 kg }; joint rail = prismatic(ground, cart) { speed: 1 [m/s] };
         sample brake = -2 [N*s/m] * rail.speed { period: 0.1 s }; force rail = brake; output speed = rail.speed;",
    );
    sim.advance(1.0).unwrap();
    assert_close(read(&sim, "speed"), 0.8_f64.powi(10), 1e-9);
}

#[test]
fn a_proportional_controller_needs_no_integral_gain() {
    let sim = flatmech_tests::start(
        "state x = 0.1; der x = 0; part servo = pid { error: x, kp: 4 }; output u = servo.output;",
    );
    flatmech_tests::assert_close(sim.output("u").unwrap(), 0.4, 1e-12);
}
