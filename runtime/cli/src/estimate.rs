//! The `estimate` command.

use std::path::PathBuf;

use flatmech_core::internal::BAND;
use flatmech_core::internal::Running;
use flatmech_core::internal::find;
use flatmech_core::{Error, Filter, Innovation, Settings, Simulation, Solver, Tuning, Warning};
use flatmech_layout::{Datum, Description, Text, Variable};

use crate::advice::what_to_estimate;
use crate::course::Course;
use crate::log::{LogFlags, LogSource, LogSummary, Wanted};
use crate::options::value_of;
use crate::replay::{Follower, Replay};
use crate::run::Rows;
use crate::summary::short;
use crate::{Failure, Subject};

#[derive(clap::Args)]
#[group(skip)]
pub struct Estimate {
    /// A CSV file with a column `t`, and columns named as the model's sensors and inputs
    log: PathBuf,
    #[command(flatten)]
    rows: Rows,
    /// More parameters to estimate
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    estimate: Vec<String>,
    /// Leave out a reading that is this many standard deviations from what was expected
    #[arg(long, value_name = "N")]
    gate: Option<f64>,
    /// A spread or a noise of the filter, such as pressure_noise=5bar; repeatable
    #[arg(long, value_name = "NAME=VALUE")]
    tune: Vec<String>,
    /// Start from the transition and the tuning of Jaiswal and others (2022)
    #[arg(long)]
    paper: bool,
    /// Also write each reading less its prediction
    #[arg(long)]
    innovations: bool,
    #[command(flatten)]
    flags: LogFlags,
}

/// A [`Filter`] on any solver.
pub trait Estimating: Follower {
    fn running(&self) -> &dyn Running;
    fn bands(&self) -> Vec<f64>;
    fn each_innovation(&self, each: &mut dyn FnMut(usize, Innovation));
    fn estimates(&self) -> Vec<(&str, f64, f64)>;
    fn sensor_warnings(&self) -> Vec<Warning>;
}

pub type Begun = Result<Box<dyn Estimating>, Error>;

/// What starts a filter from some parameters, and the parameters that were given.
pub type Launch<'a> = (&'a dyn Fn(&[f64]) -> Begun, &'a [f64]);

pub fn begin<S: Solver>(solver: S, params: &[f64], adjust: &dyn Fn(Settings) -> Settings, tuning: Tuning) -> Begun {
    let mut simulation = Simulation::start(solver, params)?;
    simulation.set_settings(adjust(simulation.settings()))?;
    Ok(Box::new(Filter::new(simulation, tuning)?))
}

impl<S: Solver> Follower for Filter<S> {
    fn follow(&mut self, duration: f64, inputs: &[f64]) -> Result<(), Error> {
        self.advance_holding(duration, inputs)
    }

    fn observe(&mut self, readings: &[f64]) -> Result<(), Error> {
        self.correct_values(readings)
    }
}

impl<S: Solver> Estimating for Filter<S> {
    fn running(&self) -> &dyn Running {
        self.simulation()
    }

    fn bands(&self) -> Vec<f64> {
        let mut bands = vec![0.0; self.simulation().output_list().len()];
        self.band_values(&mut bands);
        bands
    }

    fn each_innovation(&self, each: &mut dyn FnMut(usize, Innovation)) {
        self.innovations()
            .enumerate()
            .for_each(|(sensor, innovation)| innovation.into_iter().for_each(|it| each(sensor, it)));
    }

    fn estimates(&self) -> Vec<(&str, f64, f64)> {
        self.param_estimates().collect()
    }

    fn sensor_warnings(&self) -> Vec<Warning> {
        Filter::sensor_warnings(self).collect()
    }
}

/// One sensor's innovations so far. The sums are in standard deviations.
#[derive(Clone, Default)]
struct Tally {
    used: u64,
    gated: u64,
    sum: f64,
    squares: f64,
    /// The last in the present step, and the reading that it came from.
    latest: Option<(f64, f64)>,
}

struct Watched {
    filter: Box<dyn Estimating>,
    tallies: Vec<Tally>,
}

impl Follower for Watched {
    fn follow(&mut self, duration: f64, inputs: &[f64]) -> Result<(), Error> {
        self.filter.follow(duration, inputs)
    }

    fn observe(&mut self, readings: &[f64]) -> Result<(), Error> {
        self.filter.observe(readings)?;
        self.filter.each_innovation(&mut |sensor, Innovation { value, spread, gated, .. }| {
            let (tally, size) = (&mut self.tallies[sensor], if gated { 0.0 } else { value / spread });
            (tally.used, tally.gated) = (tally.used + u64::from(!gated), tally.gated + u64::from(gated));
            (tally.sum, tally.squares, tally.latest) =
                (tally.sum + size, tally.squares + size * size, Some((value, readings[sensor])));
        });
        Ok(())
    }
}

pub struct Estimation<'d> {
    description: &'d Description,
    watched: Watched,
    replay: Replay,
    summary: LogSummary,
    innovations: bool,
    start: Launch<'d>,
    of_log: Vec<String>,
}

impl<'d> Estimation<'d> {
    /// With `innovations`, its rows also hold each reading less its prediction.
    pub fn new(
        start: Launch<'d>,
        description: &'d Description,
        log: LogSource,
        innovations: bool,
    ) -> Result<Self, Failure> {
        let (filter, summary) = (start.0(start.1)?, LogSummary::of(log, description, Wanted::Sensors)?);
        let (step, of_log) = (filter.running().settings().step, summary.warnings_at(filter.running()));
        let mut watched = Watched { filter, tallies: vec![Tally::default(); description.sensors.len()] };
        Ok(Self {
            description,
            replay: Replay::begin(&summary, None, step, &mut watched)?,
            watched,
            summary,
            innovations,
            start,
            of_log,
        })
    }

    /// That of the log.
    pub fn duration(&self) -> f64 {
        self.summary.duration
    }
}

impl Course for Estimation<'_> {
    fn simulation(&self) -> &dyn Running {
        self.watched.filter.running()
    }

    fn advance(&mut self, rest: Option<f64>) -> Result<(), Failure> {
        self.watched.tallies.iter_mut().for_each(|tally| tally.latest = None);
        self.replay.advance(rest, &mut self.watched)
    }

    fn log(&self) -> Option<(&LogSummary, &Replay)> {
        Some((&self.summary, &self.replay))
    }

    fn measured(&self, signal: usize) -> f64 {
        self.watched.tallies[signal].latest.map_or(f64::NAN, |latest| latest.1)
    }

    fn own_warnings(&self) -> Vec<String> {
        let of_sensors = self.watched.filter.sensor_warnings();
        // A log in the wrong unit needs no other explanation.
        let since = of_sensors.iter().map(|warning| warning.time).reduce(f64::min).filter(|_| self.of_log.is_empty());
        let advice = since
            .and_then(|since| what_to_estimate(self.description, self.start, &self.summary, [since, self.replay.now]));
        let of_sensors = of_sensors.iter().map(|warning| self.summary.clock.warning(warning));
        self.of_log.iter().cloned().chain(of_sensors).chain(advice).collect()
    }

    fn titles(&self) -> Vec<String> {
        let bands = self.description.outputs.iter().map(|output| format!("{}_band", output.name));
        let params = self
            .watched
            .filter
            .estimates()
            .into_iter()
            .flat_map(|(name, ..)| [name.to_owned(), format!("{name}_band")]);
        let sensors = self.description.sensors.iter().filter(|_| self.innovations);
        bands.chain(params).chain(sensors.map(|sensor| format!("{}_innovation", sensor.name))).collect()
    }

    fn cells(&self) -> Vec<Option<f64>> {
        let params = self.watched.filter.estimates().into_iter().flat_map(|(_, value, band)| [value, band]);
        let innovations =
            self.watched.tallies.iter().filter(|_| self.innovations).map(|tally| tally.latest.map(|it| it.0));
        self.watched.filter.bands().into_iter().chain(params).map(Some).chain(innovations).collect()
    }

    fn deviations(&self) -> Vec<f64> {
        let params = self.watched.filter.estimates().into_iter().map(|(.., band)| band);
        self.watched.filter.bands().into_iter().chain(params).map(|band| band / BAND).collect()
    }

    fn notes(&self) -> String {
        let mut text = self.summary.notes.clone();
        for (sensor, Tally { used, gated, sum, squares, .. }) in
            self.description.sensors.iter().zip(&self.watched.tallies)
        {
            text += &format!("  sensor        {}: {used} readings", sensor.name);
            if *gated > 0 {
                text += &format!(" and {gated} gated");
            }
            if *used > 0 {
                let (mean, size) = (sum / *used as f64, (squares / *used as f64).sqrt());
                text += &format!(", innovations {mean:+.2} mean and {size:.2} rms, in standard deviations");
            }
            text += "\n";
        }
        for (estimated, (name, value, band)) in self.description.estimated.iter().zip(self.watched.filter.estimates()) {
            let unit = &self.description.params[estimated.param].unit;
            text += &format!("  estimated     {name} = {} ± {} {unit}\n", short(value), short(band));
        }
        text
    }
}

impl Estimate {
    pub fn execute(&self, subject: &Subject) -> Result<(), Failure> {
        let options = &self.rows.options;
        let subject = &options.choose(subject, &estimate_statements(subject.description(), &self.estimate)?)?;
        let description = subject.description();
        let warnings = options.strict.begin(subject.generic());
        let mut tuning = tuning(self.paper, self.gate, &self.tune)?;
        tuning.estimate_params |= !self.estimate.is_empty();
        let begin = |params: &[f64]| subject.filter(params, &|settings| options.settings(settings), tuning);
        let (params, log) = (options.params(description)?, self.flags.of(&self.log));
        let mut course = Estimation::new((&begin, &params), description, log, self.innovations)?;
        let duration = options.duration.unwrap_or(course.duration());
        self.rows.write(subject, &mut course, duration, false, warnings)
    }
}

/// The statements that mark these parameters for the filter, where the model does not.
pub fn estimate_statements(description: &Description, names: &[String]) -> Result<String, Failure> {
    let mut added = std::collections::BTreeSet::new();
    for name in names {
        let param = find("parameter", name, &description.params)?;
        if description.estimated.iter().all(|estimated| estimated.param != param) {
            added.insert(format!("estimate {name};"));
        }
    }
    Ok(String::from_iter(added))
}

/// Each of `changes` is `NAME=VALUE`.
pub fn tuning(paper: bool, gate: Option<f64>, changes: &[String]) -> Result<Tuning, Failure> {
    let mut tuning = if paper { Tuning::paper() } else { Tuning::default() };
    tuning.gate = gate;
    let mut fields = [
        ("position_spread", "", &mut tuning.position_spread),
        ("speed_spread", "", &mut tuning.speed_spread),
        ("pressure_spread", "Pa", &mut tuning.pressure_spread),
        ("state_spread", "", &mut tuning.state_spread),
        ("speed_noise", "", &mut tuning.speed_noise),
        ("pressure_noise", "Pa", &mut tuning.pressure_noise),
        ("flow_noise", "", &mut tuning.flow_noise),
        ("state_noise", "", &mut tuning.state_noise),
    ];
    for text in changes {
        let (name, value) = text.split_once('=').ok_or_else(|| format!("--tune {text}: expected NAME=VALUE"))?;
        let advice = flatmech_dsl::suggest(name, fields.iter().map(|field| field.0));
        let field = fields.iter_mut().find(|field| field.0 == name);
        let (name, unit, place) = field.ok_or_else(|| format!("--tune {text}: the filter has no `{name}`{advice}"))?;
        let [name, unit, doc] = [*name, *unit, ""].map(Text::new);
        let variable = Variable { name, unit, doc, default: 0.0, guess_size: None, datum: Datum::Difference };
        **place = value_of(&variable, value).map_err(|message| format!("--tune {text}: {message}"))?;
    }
    Ok(tuning)
}
