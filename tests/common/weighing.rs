//! Each whole machine with a few noisy sensors, and its log, for the filter's tests and its benchmark.

use flatmech::generic::Model;
use flatmech::{Error, Filter, Simulation};
use flatmech_tests::kalman_paper::normal;
use flatmech_tests::{Strict, state_of};

/// The steps between two readings, and the readings in a second.
pub const STEPS: usize = 10;
pub const RATE: usize = 100;

/// An output, and its noise.
pub type Sensor = (&'static str, &'static str);

pub const ANGLE: &str = "0.1 deg";
pub const LENGTH: &str = "5 mm";
pub const PRESSURE: &str = "1 bar";
pub const SPEED: &str = "0.05 [m/s]";

#[derive(Clone, Copy)]
pub struct Rig<'r> {
    pub name: &'static str,
    pub files: &'r [(&'r str, &'r str)],
    pub sensors: &'static [Sensor],
    /// The parameter that is estimated, and what its statement adds.
    pub payload: Option<(&'static str, &'static str)>,
    /// Its true values, from light to heavy. The filter starts from the model's default.
    pub loads: [f64; 5],
    pub seconds: usize,
}

pub const TELEHANDLER: Rig = Rig {
    name: "telehandler",
    files: flatmech_model_texts::FILES,
    sensors: &[("angle", ANGLE), ("reach", LENGTH), ("lift_pressure", PRESSURE)],
    payload: Some(("payload", "")),
    loads: [600.0, 1200.0, 2000.0, 3100.0, 3400.0],
    seconds: 12,
};

pub const HARVESTER: Rig = Rig {
    name: "harvester",
    files: flatmech_model_texts::FILES,
    sensors: &[
        ("boom_angle", ANGLE),
        ("jib_angle", ANGLE),
        ("slew_angle", ANGLE),
        ("lean_angle", ANGLE),
        ("bend_angle", ANGLE),
        ("roll", ANGLE),
        ("road_speed", SPEED),
        ("telescope_travel", LENGTH),
        ("boom_piston", PRESSURE),
    ],
    payload: Some(("stem_mass", "")),
    loads: [200.0, 400.0, 550.0, 750.0, 900.0],
    seconds: 42,
};

impl Rig<'_> {
    pub fn model(&self) -> Model {
        let sensors = self.sensors.iter().map(|(name, noise)| format!("sensor {name} = {name} {{ noise: {noise} }};"));
        let statements: String =
            sensors.chain(self.payload.map(|(name, more)| format!("estimate {name} {more};"))).collect();
        let model = Model::among(self.name, self.files).and_then(|model| model.with(&statements));
        model.expect("the model is sound").compiled().expect("it compiles")
    }

    /// The machine's log with one of the loads. `step` takes each step.
    pub fn record(&self, model: &Model, load: usize, mut step: impl FnMut(&mut Simulation<Model>)) -> Log {
        let params = Vec::from_iter(self.payload.map(|(name, _)| (name, self.loads[load])));
        let (mut machine, mut log) = (model.start(&params).expect("the machine starts"), Log::default());
        let pressures = Pressures::of(&machine);
        for _ in 0..self.seconds * RATE {
            // A vehicle's cycle has an operator who watches the machine, so the filter must be told what the levers did.
            let inputs = std::array::from_fn(|_| {
                step(&mut machine);
                log.highest = log.highest.strict_max(pressures.highest(&machine));
                machine.input_list().map(|input| machine.input(input.name).expect("it is listed")).collect()
            });
            let (mut sensed, mut outputs) = (vec![0.0; 2 * self.sensors.len()], vec![0.0; machine.output_list().len()]);
            machine.sensor_values(&mut sensed);
            machine.output_values(&mut outputs);
            log.rows.push(Row { inputs, sensed, outputs });
        }
        log
    }
}

/// The places of the volumes in a model's state.
pub struct Pressures(Vec<bool>);

impl Pressures {
    pub fn of(machine: &Simulation<Model>) -> Self {
        Self(machine.state_names().iter().map(|name| name.ends_with("pressure")).collect())
    }

    pub fn highest(&self, machine: &Simulation<Model>) -> f64 {
        state_of(machine).into_iter().zip(&self.0).filter(|it| *it.1).fold(0.0, |highest, it| highest.strict_max(it.0))
    }
}

pub struct Row {
    inputs: [Vec<f64>; STEPS],
    /// What each sensor should read, and then each one's noise.
    pub sensed: Vec<f64>,
    pub outputs: Vec<f64>,
}

#[derive(Default)]
pub struct Log {
    pub rows: Vec<Row>,
    /// The highest pressure that the machine has had anywhere.
    pub highest: f64,
}

impl Row {
    /// Takes a filter to this row, and corrects it by noisy readings.
    pub fn feed(&self, filter: &mut Filter<Model>, random: &mut fastrand::Rng) -> Result<(), Error> {
        for values in &self.inputs {
            filter.set_input_values(values);
            filter.step()?;
        }
        let (values, noises) = self.sensed.split_at(self.sensed.len() / 2);
        filter.correct_values(&Vec::from_iter(
            values.iter().zip(noises).map(|(value, noise)| value + noise * normal(random)),
        ))
    }
}
