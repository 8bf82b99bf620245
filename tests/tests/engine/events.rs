//! Events on each back end, in lanes and in stored states.

use flatmech::batch::Batch;
use flatmech::{Simulation, Solver, generic};
use flatmech_tests::{Plain, Strict, assert_close, read, start};

flatmech::mechanism! {
    #[batch]
    mod filling {
        param rate = 1 Hz;
        state x = 0;
        sequence job { fill until x > 1; wait until elapsed > 0.25 s; drain until x < 0.5; }
        der x = if job.fill { rate } else if job.drain && x < 0.75 { -2 * rate } else if job.drain { -rate } else { 0 };
        stop when job.done;
        output y = x;
        output now = time;
    }
    mod echo {
        state x = 0;
        discrete up = true;
        part late = delay { signal: x, lag: 0.1003 s };
        when late.output > 1 { up = false; }
        when late.output < 0 { up = true; }
        der x = if up { 1 Hz } else { -1 Hz };
        output y = x;
    }
}

fn end(rate: f64) -> f64 {
    1.375 / rate + 0.25
}

#[test]
fn every_back_end_finds_the_same_events_and_none_allocates() {
    fn check<S: Solver>(mut sim: Simulation<S>) {
        assert_eq!(allocation_counter::measure(|| sim.advance(9.0).unwrap()).count_total, 0);
        assert_close(sim.time(), end(1.0), 1e-8);
        assert_eq!(sim.events().count(), 4);
    }
    let model = generic::Model::of::<filling::Model>();
    check(Simulation::<filling::Model>::new(Default::default()).unwrap());
    check(model.start(&[]).unwrap());
    let mut compiled = model.compiled().unwrap().start(&[]).unwrap();
    compiled.clone().advance(9.0).unwrap();
    compiled.step().unwrap();
    check(compiled);
}

#[test]
fn each_lane_has_its_own_events_and_its_own_end() {
    let rates = [1.0, 3.0, 0.3, 7.7, 2.0];
    let results = Batch::new(3.0).run(&mut rates.map(|rate| Plain::<filling::Model>(filling::Params { rate })));
    for (rate, last) in rates.into_iter().zip(results) {
        let last = last.unwrap();
        assert_close(last.now, end(rate).min(3.0), 1e-8);
        assert_close(last.y, if rate == 0.3 { 0.9 } else { 0.5 }, 1e-7);
    }
}

#[test]
fn a_stored_state_keeps_its_discretes_its_events_and_its_history() {
    let mut first = Simulation::<echo::Model>::new(Default::default()).unwrap();
    first.advance(1.15).unwrap();
    let (mut same, mut other) = (
        Simulation::<echo::Model>::new(Default::default()).unwrap(),
        generic::Model::of::<echo::Model>().start(&[]).unwrap(),
    );
    same.restore(&first.to_bytes()).and(other.restore(&first.to_bytes())).unwrap();
    first.advance(1.85).and(same.advance(1.85)).and(other.advance(1.85)).unwrap();
    assert_eq!(same.to_bytes(), first.to_bytes());
    // It turns one lag past each limit: at 1 + lag, and at 2 + 3 lags.
    for y in [first.outputs().y, read(&other, "y")] {
        assert_close(y, 1.0 - 4.0 * 0.1003, 1e-7);
    }
    let events: Vec<_> = other.events().map(|event| (event.name, event.count)).collect();
    assert_eq!(events, [("when late.output > 1", 1), ("when late.output < 0", 1)]);
}

#[test]
fn a_state_from_when_a_delay_was_samples_still_opens() {
    let mut sim = start(include_str!("../../data/delay_state_2.mech"));
    sim.restore(include_bytes!("../../data/delay_state_2.bin")).unwrap();
    assert_eq!([read(&sim, "last"), read(&sim, "counted")], [1.0, 11.0]);
    for _ in 0..300 {
        assert_close(read(&sim, "y"), sim.time() - 0.2, 1e-9);
        sim.step().unwrap();
    }
}

#[test]
fn a_finer_step_takes_the_double_four_bar_through_its_singular_pose_better() {
    let drifts = [1e-3, 4e-5, 1.25e-5].map(|step| {
        let mut sim = Simulation::<flatmech_models::double_four_bar::Model>::new(Default::default()).unwrap();
        let mut settings = sim.settings();
        settings.step = step;
        sim.set_settings(settings).unwrap();
        let drifts = (0..350).map(|_| sim.advance(0.01).map(|()| sim.energy().drift.abs()).unwrap());
        drifts.fold(0.0, Strict::strict_max)
    });
    assert!(drifts[0] < 1e-3 && drifts[1] < 0.1 * drifts[0] && drifts[2] < 0.1 * drifts[0], "{drifts:?}");
}
