//! Runs, sweeps, estimates and fits from Rust. The command's tests go into logs and fits in depth.

use flatmech::generic::Model;
use flatmech::study::{Cases, Fit, Source, Study, Values};
use flatmech::{ErrorKind, Tuning};
use flatmech_tests::assert_near;

flatmech::mechanism! {
    #[batch]
    mod lag {
        param tau = 0.5 s;
        require tau > 0 s, "the lag must be positive";
        input target = 0 m;
        input offset = 0 m;
        cycle { duration: 0.2505 s, target: 2 m, offset: 1 m };
        state x = 0 m;
        der x = (target + offset - x) / tau;
        output place = x;
        sensor seen = x { noise: 1 mm };
    }
}

fn rise(time: f64, tau: f64) -> f64 {
    1.0 - (-time / tau).exp()
}

fn on_every_solver() -> [Study; 3] {
    let model = Model::of::<lag::Model>();
    [Model::generated::<lag::Model>(), model.compiled().unwrap(), model].map(Study::new)
}

#[test]
fn a_run_ends_on_its_duration_and_an_input_without_a_column_follows_the_cycle() {
    for mut study in on_every_solver() {
        let table = study.run(None).unwrap();
        assert_eq!((table.titles.join(" "), table.columns[0].len()), ("t place".to_owned(), 252));
        assert_near(table.column("place").unwrap()[251], 3.0 * rise(0.2505, 0.5), 1e-5);

        study.every = Some(0.5);
        let log = Source::columns([("t [ms]", vec![0.0, 400.0, 1000.0]), ("target [mm]", vec![4000.0, f64::NAN, 0.0])]);
        let table = study.run(Some(&log)).unwrap();
        assert_eq!(table.column("t").unwrap(), [0.0, 0.5, 1.0]);
        assert_near(table.column("place").unwrap()[2], 5.0 * rise(1.0, 0.5), 1e-5);
    }
}

#[test]
fn a_sweep_gives_its_cases_in_order_and_says_which_failed() {
    for mut study in on_every_solver() {
        // Lanes take only whole steps.
        for duration in [0.25, 0.2505] {
            study.duration = Some(duration);
            let cases = Cases::grid(&study, &[("tau", Values::Grid(0.0, 1.0, 11))]).unwrap();
            let cases: Vec<_> = study.sweep(&cases, &["max:place"], None).unwrap().collect();
            assert!(cases.iter().map(|case| case.number).eq(0..11));
            assert_eq!(cases[0].error.as_ref().and_then(|error| error.kind()), Some(ErrorKind::InvalidValue));
            for case in &cases[1..] {
                assert_near(case.statistics[0].unwrap(), 3.0 * rise(duration, 0.1 * case.number as f64), 1e-4);
            }
        }
    }
}

#[test]
fn a_fit_and_a_filter_follow_a_log_in_memory() {
    let times: Vec<f64> = (0..200).map(|row| 0.005 * f64::from(row)).collect();
    let seen: Vec<f64> = times.iter().map(|&time| 3.0 * rise(time, 0.2)).collect();
    let log = Source::columns([("t", times), ("seen", seen)]);
    for mut study in on_every_solver() {
        let fitted = study.fit(std::slice::from_ref(&log), &Fit::of(["tau"])).unwrap();
        assert_near(fitted.values[0], 0.2, 1e-4);
        let bounded = study.fit(std::slice::from_ref(&log), &Fit::default().within("tau", 0.3, 1.0)).unwrap();
        assert_eq!(bounded.values, [0.3]);

        study.set_param("tau", fitted.values[0]).unwrap();
        let estimates = study.estimate(&log, Tuning::default()).unwrap();
        assert_near(*estimates.column("place").unwrap().last().unwrap(), 3.0 * rise(0.995, 0.2), 1e-3);
    }
}

#[test]
fn bad_requests_are_refused_in_the_words_of_a_program() {
    let [mut study, ..] = on_every_solver();
    let refusal = |study: &Study, columns: [(&str, Vec<f64>); 2]| {
        study.run(Some(&Source::columns(columns))).unwrap_err().to_string()
    };
    assert!(refusal(&study, [("t", vec![0.0, 1.0]), ("target", vec![1.0])]).contains("not equally long"));
    assert!(refusal(&study, [("when", vec![0.0]), ("target", vec![1.0])]).ends_with("give the time the title `t`"));
    study.every = Some(0.0015);
    assert!(study.run(None).unwrap_err().to_string().ends_with("change `every`, or give a `step`"));
    study.every = None;
    study.progress.stop();
    assert!(study.run(None).unwrap_err().is_stop());
}
