//! What the default filter adds to the paper's: it learns its noise, follows events, and can be smoothed.

use flatmech::generic::Model;
use flatmech::study::{Source, Study, Table};
use flatmech::{Filter, Tuning};
use flatmech_tests::kalman_paper::normal;
use flatmech_tests::{assert_close, assert_near, start};

const CART: &str = "input shove = 0 N; body cart = rigid { mass: 1 kg }; joint rail = prismatic(ground, cart);
    force rail = shove; solver { step: 10 ms }; output x = rail.position; output v = rail.speed;";

fn filter(model: &Model) -> Filter<Model> {
    Filter::new(model.start(&[]).unwrap(), Tuning::default()).unwrap()
}

/// The place and the speed of a cart that white noise pushes about, every 10 ms.
fn wandering(noise: f64, rows: usize, random: &mut fastrand::Rng) -> Vec<[f64; 2]> {
    let mut state = [0.0; 2];
    let next = |_| {
        let ([x, v], change) = (state, noise * 0.1 * normal(random));
        std::mem::replace(&mut state, [x + 0.01 * (v + 0.5 * change), v + change])
    };
    (0..rows).map(next).collect()
}

#[test]
fn the_noise_that_is_learnt_is_the_machines_own_and_the_bands_hold() {
    let model = Model::parse(&format!("{CART} sensor x = rail.position {{ noise: 1 mm }};")).unwrap();
    for (share, expected) in [(0.0, 0.1), (0.2, 0.2), (0.5, 0.5), (5.0, 1.0)] {
        let (mut filter, mut random) = (filter(&model), fastrand::Rng::with_seed(1));
        let truth = wandering(share * Tuning::default().speed_noise, 20_000, &mut random);
        let (mut learnt, mut held, mut bands) = (0.0, 0.0, [0.0; 2]);
        for [x, v] in &truth[1..] {
            filter.step().and_then(|()| filter.correct_values(&[x + 1e-3 * normal(&mut random)])).unwrap();
            filter.band_values(&mut bands);
            learnt += filter.noise_share() / truth.len() as f64;
            held += f64::from((filter.simulation().output("v").unwrap() - v).abs() < bands[1]) / truth.len() as f64;
        }
        assert_near(learnt, expected, 0.15);
        assert!(share != expected || (0.92..0.97).contains(&held), "{share}: {held}");
        assert_eq!(filter.warnings().count() > 0, share > 1.0);
    }
}

#[test]
fn a_long_boom_has_the_speed_noise_at_its_radius_of_gyration() {
    for (length, arm) in [(12.0, 12.0 / 3_f64.sqrt()), (0.3, 1.0)] {
        let model = Model::parse(&format!(
            "body boom = beam {{ mass: 500 kg, length: {length} m }}; joint slew = revolute(ground, boom);
             sensor angle = slew.position {{ noise: 1 deg }}; output rate = slew.speed;"
        ));
        let (mut filter, mut band) = (filter(&model.unwrap()), [0.0]);
        filter.advance(4.0).unwrap();
        filter.band_values(&mut band);
        assert_near(band[0], 1.96 * (0.1_f64.powi(2) + 4.0 * 0.25_f64.powi(2)).sqrt() / arm, 1e-3);
    }
}

const RAM: &str = "param load = 800 kg; input lever = 0; gravity [-9.81, 0] [m/s^2];
    body car = rigid { mass: load }; joint rail = prismatic(ground, car) { start: 0 m };
    fluid { grade: \"ISO VG 46\" }; source pump = 120 bar; source tank = 0 barg; volume below { size: 0.3 L };
    part ram = cylinder(rail, below, tank) { bore: 63 mm, rod: 36 mm, stroke: 1 m, start: 0.1 m };
    start at_rest; output height = rail.position; output p = below.pressure;
    sensor height = rail.position { noise: 2 mm }; sensor p = below.pressure { noise: 0.2 bar };
    estimate load { spread: 1 t };";

#[test]
fn the_first_reading_weighs_a_load_that_is_at_rest() {
    let (mut filter, area) = (filter(&Model::parse(RAM).unwrap()), std::f64::consts::FRAC_PI_4 * 0.063 * 0.063);
    filter.correct_values(&[0.0, 101_325.0 + 2000.0 * 9.81 / area]).unwrap();
    assert_near(filter.param_estimates().next().unwrap().1, 2000.0, 0.01);
}

#[test]
fn a_sequence_and_a_sampled_controller_run_under_the_filter() {
    let text = format!(
        "{RAM} sequence job {{ raise until rail.position > 0.3 m; pause until elapsed > 1 s; lower until rail.position < 0.1 m; }}
         let target = if job.raise {{ 0.4 m }} else if job.pause {{ 0.3 m }} else {{ 0.05 m }};
         sample held = clamp((target - rail.position) / 0.1 m, -1, 1) {{ period: 20 ms, start: 0 }};
         part up = orifice(pump, below) {{ rated_flow: 20 [L/min], rated_drop: 35 bar, opening: max(held, 0) }};
         part down = orifice(below, tank) {{ rated_flow: 20 [L/min], rated_drop: 35 bar, opening: max(-held, 0) }};
         part seals = damper(rail) {{ damping: 20 [kN*s/m] }}; output stage = if job.done {{ 2 }} else if job.raise {{ 0 }} else {{ 1 }};"
    );
    let model = Model::parse(&text).unwrap().compiled().unwrap();
    let (mut machine, mut filter) = (model.start(&[("load", 1500.0)]).unwrap(), filter(&model));
    let (mut random, mut apart) = (fastrand::Rng::with_seed(2), 0);
    for _ in 0..800 {
        machine.advance(0.01).and_then(|()| filter.advance(0.01)).unwrap();
        let readings =
            [("height", 2e-3), ("p", 2e4)].map(|it| machine.output(it.0).unwrap() + it.1 * normal(&mut random));
        filter.correct_values(&readings).unwrap();
        assert_close(filter.simulation().output("height").unwrap(), machine.output("height").unwrap(), 6e-3);
        apart += usize::from(filter.simulation().output("stage").unwrap() != machine.output("stage").unwrap());
    }
    assert!(machine.output("stage").unwrap() == 2.0 && apart <= 5 && filter.warnings().count() == 0, "{apart}");
    assert_near(filter.param_estimates().next().unwrap().1, 1500.0, 0.01);
}

#[test]
fn a_reading_that_fills_a_void_does_not_overshoot() {
    let mut void = start(
        "fluid { grade: \"ISO VG 46\" }; volume line { size: 1 L, start: 2 bar }; source tank = 0 barg;
         flow line -> tank = if time < 0.1 s { 3 [L/min] } else { 0 [L/min] };
         sensor p = line.pressure { noise: 0.01 bar }; output p = line.pressure;",
    );
    void.advance(0.2).unwrap();
    assert!(void.output("p").unwrap() < 0.5e5);
    let mut filter = Filter::new(void, Tuning::default()).unwrap();
    filter.correct_values(&[20e5]).unwrap();
    assert!(filter.simulation().output("p").unwrap() < 21e5);
}

fn column<'t>(table: &'t Table, title: &str) -> &'t [f64] {
    table.column(title).unwrap()
}

#[test]
fn smoothing_halves_the_bands_and_the_errors_of_a_wandering_cart() {
    let (mut random, mut tuning) = (fastrand::Rng::with_seed(3), Tuning::default());
    (tuning.least_noise, tuning.flow_noise) = (1.0, 0.0);
    let truth = wandering(tuning.speed_noise, 10_001, &mut random);
    let times: Vec<f64> = (0..truth.len()).map(|row| 0.01 * row as f64).collect();
    let log =
        Source::columns([("t", times), ("x", truth.iter().map(|it| it[0] + 0.1 * normal(&mut random)).collect())]);
    let study = Study::new(Model::parse(&format!("{CART} sensor x = rail.position {{ noise: 0.1 m }};")).unwrap());
    let (filtered, smoothed) = (study.estimate(&log, tuning).unwrap(), study.smooth(&log, tuning).unwrap());
    assert_eq!((&smoothed.titles, column(&smoothed, "t")), (&filtered.titles, column(&filtered, "t")));
    // A double integrator's smoother has a quarter of the variances of its Riccati equation.
    let (q, r): (f64, f64) = (0.25 * 0.25, 0.01 * 0.01);
    for (index, (name, product)) in
        [("x", q.powf(0.25) * r.powf(0.75)), ("v", q.powf(0.75) * r.powf(0.25))].into_iter().enumerate()
    {
        let (deviation, band) = (0.5 * (2_f64.sqrt() * product).sqrt(), format!("{name}_band"));
        column(&smoothed, &band)[500..9500].iter().for_each(|band| assert_near(*band, 1.96 * deviation, 0.01));
        let squares = column(&smoothed, name).iter().zip(&truth).map(|(found, truth)| (found - truth[index]).powi(2));
        assert_near((squares.sum::<f64>() / truth.len() as f64).sqrt(), deviation, 0.15);
        // No reading comes after the last.
        assert_close(column(&smoothed, name)[10_000], column(&filtered, name)[10_000], 1e-12);
        assert_near(column(&smoothed, &band)[10_000], column(&filtered, &band)[10_000], 1e-9);
    }
}

#[test]
fn smoothing_gives_the_first_rows_a_parameter_that_shows_only_later() {
    let model = Model::parse(&format!(
        "{CART} param gain = 1; estimate gain {{ spread: 1, drift: 0 }}; output extra = gain * 1 N;
         force rail = if time > 1 s {{ gain * 1 N }} else {{ 0 N }}; sensor x = rail.position {{ noise: 1 mm }};"
    ));
    let times: Vec<f64> = (0..=100).map(|row| 0.035 * f64::from(row)).collect();
    let places: Vec<f64> = times.iter().map(|time| 0.5 * 2.5 * (time - 1.0).max(0.0).powi(2)).collect();
    let table =
        Study::new(model.unwrap()).smooth(&Source::columns([("t", times), ("x", places)]), Tuning::default()).unwrap();
    let last_band = *column(&table, "gain_band").last().unwrap();
    for (title, expected, within) in [("gain", 2.5, 0.01), ("extra", 2.5, 0.01), ("gain_band", last_band, 1e-4)] {
        column(&table, title).iter().for_each(|value| assert_near(*value, expected, within));
    }
}
