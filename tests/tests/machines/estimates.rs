//! The filter on each whole machine, which it follows by a few noisy sensors, with its default tuning.

use std::fs;
use std::ops::Range;

use flatmech::generic::Model;
use flatmech::{Filter, Simulation, Tuning, WarningKind};
use flatmech_tests::{Strict, shared};
use rayon::prelude::*;

use crate::levers::Operator;
use crate::weighing::*;

const EXCAVATOR: Rig = Rig {
    name: "excavator",
    sensors: &[
        ("boom_angle", ANGLE),
        ("boom_piston", PRESSURE),
        ("boom_rod", PRESSURE),
        ("arm_angle", ANGLE),
        ("bucket_angle", ANGLE),
    ],
    payload: Some(("soil_density", "")),
    loads: [700.0, 1100.0, 1500.0, 1900.0, 2400.0],
    ..TELEHANDLER
};

/// The log is picked up only at 5 s, so this follows the whole carry.
const LOG_CRANE: Rig = Rig {
    name: "log_crane",
    sensors: &[
        ("boom_angle", ANGLE),
        ("boom_piston", PRESSURE),
        ("boom_rod", PRESSURE),
        ("jib_angle", ANGLE),
        ("telescope_travel", LENGTH),
        ("jib_piston", PRESSURE),
    ],
    payload: Some(("log_mass", "")),
    loads: [150.0, 300.0, 450.0, 650.0, 850.0],
    seconds: 20,
    ..TELEHANDLER
};

const MOBILE_CRANE: Rig = Rig {
    name: "mobile_crane",
    files: flatmech_model_texts::FILES,
    sensors: &[
        ("boom_angle", ANGLE),
        ("boom_piston", PRESSURE),
        ("boom_rod", PRESSURE),
        ("boom_length", LENGTH),
        ("hoist_pressure", PRESSURE),
    ],
    payload: Some(("load_mass", "")),
    loads: [500.0, 1000.0, 1700.0, 2400.0, 3000.0],
    seconds: 12,
};

const TRACTOR: Rig = Rig {
    name: "tractor",
    files: flatmech_model_texts::FILES,
    sensors: &[("road_speed", SPEED), ("lift_angle", ANGLE), ("pump_pressure", PRESSURE)],
    payload: None,
    loads: [0.0; 5],
    seconds: 16,
};

const MINE_LOADER: Rig = Rig { name: "mine_loader", seconds: 8, ..TRACTOR };

/// A telehandler whose pump, which no sensor sees, is unstable in the linear model. It comes on ideal and on real oil.
fn with_hunting_pump(job: impl Fn(Rig<'_>)) {
    let Some(path) = shared("cases/logs/telehandler.mech") else { return };
    let ideal = fs::read_to_string(path).unwrap();
    let real = ideal.replace(", laws: \"ideal\"", "");
    assert_ne!(ideal, real);
    for (name, text) in [("ideal", ideal), ("real", real)] {
        job(Rig {
            name,
            files: &[(&format!("{name}.mech"), &text)],
            sensors: &[("angle", ANGLE), ("reach", LENGTH), ("p_lift", PRESSURE), ("p_lift_rod", PRESSURE)],
            payload: Some(("payload", "{ spread: 1000 kg }")),
            seconds: 16,
            ..TELEHANDLER
        });
    }
}

/// How a filter did on one log. The payload's error and its band are shares of the truth.
#[derive(Debug)]
struct Outcome {
    error: f64,
    band: f64,
    /// The highest estimated pressure, over the machine's.
    peak: f64,
    /// The share of the time for which the outputs' bands held the truth.
    held: f64,
    /// The largest root mean square error of a measured quantity, in its sensor's noise.
    straying: f64,
    is_doubted: bool,
}

impl Outcome {
    fn is_weighed(&self) -> bool {
        self.error.abs() < 0.03 && self.band < 0.1
    }
}

fn follow(model: &Model, log: &Log, load: f64, seed: u64) -> Outcome {
    let mut filter = Filter::new(model.start(&[]).unwrap(), Tuning::default()).unwrap();
    let (pressures, mut random) = (Pressures::of(filter.simulation()), fastrand::Rng::with_seed(seed));
    let [mut outputs, mut bands] = [(); 2].map(|()| log.rows[0].outputs.clone());
    let (mut sensed, mut squares) = (log.rows[0].sensed.clone(), vec![0.0; filter.sensor_list().len()]);
    let (mut highest, mut held) = (0.0_f64, Vec::new());
    for (index, row) in log.rows.iter().enumerate() {
        row.feed(&mut filter, &mut random).unwrap();
        highest = highest.strict_max(pressures.highest(filter.simulation()));
        filter.simulation().sensor_values(&mut sensed);
        for (sensor, (square, noise)) in squares.iter_mut().zip(&sensed[sensed.len() / 2..]).enumerate() {
            *square += ((sensed[sensor] - row.sensed[sensor]) / noise).powi(2) / log.rows.len() as f64;
        }
        if index % 10 == 9 {
            filter.simulation().output_values(&mut outputs);
            filter.band_values(&mut bands);
            held.extend((0..outputs.len()).map(|it| (outputs[it] - row.outputs[it]).abs() <= bands[it]));
        }
    }
    let (error, band) = filter.param_estimates().next().map_or((0.0, 0.0), |it| (it.1 / load - 1.0, it.2 / load));
    let kinds = [WarningKind::InnovationBias, WarningKind::InnovationSize, WarningKind::InnovationCorrelation];
    Outcome {
        error,
        band,
        peak: highest / log.highest,
        held: held.iter().filter(|held| **held).count() as f64 / held.len() as f64,
        straying: squares.into_iter().fold(0.0, f64::strict_max).sqrt(),
        is_doubted: filter.warnings().any(|warning| kinds.contains(&warning.kind)),
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Levers {
    Cycle,
    Random,
}

/// Follows a rig with each of some loads and seeds, on the model `believed`. It prints a row of the manual's table.
fn campaign(rig: Rig<'_>, believed: Rig<'_>, levers: Levers, loads: &[usize], seeds: Range<u64>) -> Vec<Outcome> {
    let (model, believed) = (rig.model(), believed.model());
    let of_load = |&load: &usize| {
        let mut cycled: Vec<Vec<f64>> = Vec::new();
        let cycle = rig.record(&model, load, |machine| {
            machine.step_cycle().unwrap();
            cycled.push(machine.input_list().map(|input| machine.input(input.name).unwrap()).collect());
        });
        let of_seed = |seed: u64| {
            let seed = 5 * seed + load as u64;
            let (mut operator, mut cycled) = (Operator::new(seed, cycled[0].len()), cycled.iter());
            // What is not a lever, such as the grip on the load, keeps to the cycle.
            let at_random = |machine: &mut Simulation<Model>| {
                let choices = machine.input_list().zip(operator.inputs()).zip(cycled.next().unwrap());
                let inputs =
                    choices.map(|((input, random), own)| if input.name.ends_with("lever") { *random } else { *own });
                machine.set_input_values(&inputs.collect::<Vec<_>>());
                machine.step().unwrap();
            };
            let random = (levers == Levers::Random).then(|| rig.record(&model, load, at_random));
            follow(&believed, random.as_ref().unwrap_or(&cycle), rig.loads[load], seed)
        };
        seeds.clone().into_par_iter().map(of_seed).collect::<Vec<_>>()
    };
    let outcomes: Vec<Outcome> = loads.par_iter().flat_map(of_load).collect();
    let worst = |of: fn(&Outcome) -> f64| 100.0 * outcomes.iter().map(of).fold(f64::MIN, f64::strict_max);
    let count = |is: fn(&Outcome) -> bool| outcomes.iter().filter(|outcome| is(outcome)).count();
    println!(
        "| {} | {levers:?} | {} of {} | {:.1}% | ±{:.1}% | {} | {:+.0}% | {} | {:.1}% | {} |",
        rig.name,
        count(Outcome::is_weighed),
        outcomes.len(),
        worst(|it| it.error.abs()),
        worst(|it| it.band),
        count(|it| it.error.abs() > it.band),
        worst(|it| it.peak - 1.0),
        count(|it| it.peak > 1.1),
        100.0 * held(&outcomes),
        count(|it| it.is_doubted),
    );
    outcomes
}

fn held(outcomes: &[Outcome]) -> f64 {
    outcomes.iter().map(|outcome| outcome.held).sum::<f64>() / outcomes.len() as f64
}

/// Random levers can leave a load on the ground or a boom on its stop, where nothing weighs it. They also run joints that no
/// sensor sees into their stops. So with those, some loads are missed, and a few peaks. The manual gives the counts.
fn weigh(rig: Rig<'_>, loads: &[usize], seeds: Range<u64>) -> [Vec<Outcome>; 2] {
    [(Levers::Cycle, 0.0, 0.0), (Levers::Random, 0.25, 0.04)].map(|(levers, of_loads, of_peaks)| {
        let outcomes = campaign(rig, rig, levers, loads, seeds.clone());
        let missed: Vec<_> = outcomes.iter().filter(|outcome| !outcome.is_weighed()).collect();
        let too_high: Vec<_> = outcomes.iter().filter(|outcome| outcome.peak > 1.1).collect();
        assert!(missed.len() as f64 <= of_loads * outcomes.len() as f64, "{missed:?}");
        assert!(too_high.len() as f64 <= of_peaks * outcomes.len() as f64, "{too_high:?}");
        outcomes
    })
}

/// The filter's model has each body a tenth too heavy, and each valve a tenth too small.
fn follow_on_a_wrong_model(rig: Rig<'_>, loads: &[usize], seeds: Range<u64>) {
    let wrong = |text: &str| text.replace("{ mass: ", "{ mass: 1.1 * ").replace(" rated_flow: ", " rated_flow: 0.9 * ");
    let texts = rig.files.iter().map(|file| wrong(file.1).replace("param rated_flow: 0.9 * ", "param rated_flow: "));
    let texts: Vec<String> = texts.collect();
    let files: Vec<(&str, &str)> = rig.files.iter().zip(&texts).map(|(file, text)| (file.0, &**text)).collect();
    for outcome in campaign(rig, Rig { files: &files, ..rig }, Levers::Cycle, loads, seeds) {
        // The estimates are better than the sensors alone, and the payload makes up for the masses.
        assert!(outcome.straying < 1.0 && outcome.peak < 1.1 && outcome.error < -0.01, "{outcome:?}");
    }
}

#[test]
fn light_and_heavy_loads_are_weighed_and_the_pressures_stay_physical() {
    let outcomes = [weigh(TELEHANDLER, &[0, 4], 0..1), weigh(LOG_CRANE, &[0], 0..1)];
    assert!(outcomes.iter().flatten().all(|outcomes| held(outcomes) > 0.9));
    with_hunting_pump(|rig| drop(weigh(rig, &[1], 0..1)));
}

/// Its hoist starts with other pressures than under the default load. In the first and the last run, the load is set down
/// and bounces.
#[test]
fn the_mobile_cranes_lightest_load_is_weighed_without_a_warning() {
    for seed in [5, 7, 8] {
        let outcome = &campaign(MOBILE_CRANE, MOBILE_CRANE, Levers::Random, &[0], seed..seed + 1)[0];
        assert!(outcome.error.abs() < 0.03 && outcome.peak < 1.1 && !outcome.is_doubted, "{outcome:?}");
    }
}

#[test]
fn a_model_that_is_a_tenth_wrong_still_follows() {
    follow_on_a_wrong_model(TELEHANDLER, &[2], 0..1);
}

#[test]
fn a_model_that_lacks_a_force_warns() {
    // A mass cannot stand in for friction, which turns round with the motion.
    let rig = Rig { seconds: 30, ..TELEHANDLER };
    let rubbing = "part rubbing = brown_mcphee(luff) { coulomb: 20 kNm, stribeck_speed: 0.01 [rad/s] };";
    let machine = rig.model().with(rubbing).unwrap().compiled().unwrap();
    let log = rig.record(&machine, 2, |machine| machine.step_cycle().unwrap());
    assert!(follow(&rig.model(), &log, rig.loads[2], 0).is_doubted);
}

const ALL: [usize; 5] = [0, 1, 2, 3, 4];

fn weigh_five_loads(rig: Rig<'_>) {
    assert!(weigh(rig, &ALL, 0..10).iter().all(|outcomes| held(outcomes) > 0.9));
    follow_on_a_wrong_model(rig, &ALL, 0..1);
}

#[test]
#[ignore = "a minute; run it with --release -- --ignored"]
fn the_telehandlers_weigh_five_loads_over_ten_seeds() {
    with_hunting_pump(weigh_five_loads);
    weigh_five_loads(TELEHANDLER);
}

#[test]
#[ignore = "two minutes; run it with --release -- --ignored"]
fn the_excavator_and_the_cranes_weigh_five_loads_over_ten_seeds() {
    [EXCAVATOR, LOG_CRANE, MOBILE_CRANE].into_iter().for_each(weigh_five_loads);
}

#[test]
#[ignore = "ten minutes; run it with --release -- --ignored"]
fn the_harvester_weighs_five_stems_over_ten_seeds() {
    weigh_five_loads(HARVESTER);
}

#[test]
#[ignore = "a minute; run it with --release -- --ignored"]
fn the_loaders_are_followed_over_ten_seeds() {
    for rig in [TRACTOR, MINE_LOADER] {
        let outcomes = campaign(rig, rig, Levers::Cycle, &[0], 0..10);
        assert!(outcomes.iter().all(|outcome| outcome.peak < 1.1) && held(&outcomes) > 0.9, "{outcomes:?}");
        assert!(held(&campaign(rig, rig, Levers::Random, &[0], 0..10)) > 0.9);
    }
}
