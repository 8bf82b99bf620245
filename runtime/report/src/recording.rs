//! Records a run, and writes it as one HTML page. The page's own code is in the crate's `page` folder.

use flatmech_core::internal::BAND;
use flatmech_core::{Balance, Statistics, generic};
use flatmech_dsl::{parse_unit, shown_unit};
use flatmech_layout::{Datum, Text, Variable};
use flatmech_study::internal::{Caution, Run, energy_moved, round_time, steps_taken};
use serde_json::{Value, json};

use crate::page;
use crate::thinning::{Envelope, Picks};
use crate::view::{Circuit, Scenery, packed};

/// The plots' numbers take 4.3 MB at most, the frames 2.7 MB, and the libraries 0.9 MB.
const PLOTTED_NUMBERS: usize = 400_000;
const FRAME_NUMBERS: usize = 500_000;
const POSE_LENGTH: usize = 7;
const MOST_POINTS: usize = 24_000;
const MOST_FRAMES: usize = 4000;
/// Kinetic and potential energy, work, drift, the loop gap and the iterations.
const SOLVER_SIGNALS: usize = 6;
/// How far the terrain is drawn beyond where any body has been, in metres.
const SURROUNDINGS: f64 = 6.0;

/// What a recording needs to know of the job.
struct Context {
    /// How many deviations each row will come with.
    bands: usize,
    /// The signals that a log has measured.
    compared: Vec<Variable>,
    /// The time that the plots give the model's start, or else what the log calls that moment.
    origin: f64,
    zero: Option<String>,
}

impl Context {
    fn of(run: &Run<'_>) -> Self {
        let (origin, zero) = match run.log().map(|log| &log.clock) {
            Some(clock) if clock.is_short() => (clock.origin, None),
            clock => (0.0, clock.map(|clock| clock.show(clock.origin))),
        };
        Self { bands: run.deviations().len(), compared: run.compared(), origin, zero }
    }
}

/// The mechanism and the circuit at one time.
struct Frame {
    time: f64,
    poses: Vec<f32>,
    readings: Vec<f32>,
}

impl Frame {
    fn at(time: f64, point: &[f64], scenery: &Scenery, circuit: Option<&mut Circuit>) -> Self {
        Self { time, poses: scenery.poses_at(point), readings: circuit.map_or(Vec::new(), |it| it.readings_at(point)) }
    }
}

/// A run so far. A row holds the solver's signals, the inputs and the outputs; for an estimate, also the
/// estimated parameters, and then the two edges of each band. Last come the modelled and the measured value of each
/// signal that is compared.
pub struct Recording {
    model: generic::Model,
    scenery: Scenery,
    circuit: Option<Circuit>,
    signals: Envelope,
    frames: Picks<Frame>,
    row: Vec<f64>,
    context: Context,
    /// The latest point, and the statistics there.
    point: Vec<f64>,
    statistics: Statistics,
    start_potential: f64,
    step: f64,
}

impl Recording {
    /// So many `others` share the report, and so its room.
    pub fn new(run: &Run<'_>, others: usize) -> Self {
        let (model, start, context) = (run.model().clone(), run.simulation(), Context::of(run));
        let layout = &model.checked().description.layout;
        let signals =
            SOLVER_SIGNALS + layout.inputs + layout.outputs.max(3 * context.bands) + 2 * context.compared.len();
        let (scenery, mut circuit) = (Scenery::at(&model, start.point()), Circuit::at(&model, start.point()));
        let Frame { poses, readings, .. } = Frame::at(0.0, start.point(), &scenery, circuit.as_mut());
        Self {
            scenery,
            circuit,
            signals: Envelope::new(MOST_POINTS.min(PLOTTED_NUMBERS / (signals + 1) / (1 + others))),
            frames: Picks::new(MOST_FRAMES.min(FRAME_NUMBERS / (poses.len() + readings.len()).max(1))),
            row: Vec::new(),
            context,
            point: start.point().to_vec(),
            statistics: start.statistics(),
            start_potential: start.energy().potential,
            step: start.settings().step,
            model,
        }
    }

    /// Adds the present state.
    pub fn record(&mut self, run: &Run<'_>) {
        let (simulation, outputs) = (run.simulation(), run.outputs());
        let (checked, point, time) =
            (self.model.checked(), simulation.point(), self.context.origin + simulation.time());
        let (energy, statistics) = (simulation.energy(), simulation.statistics());
        let steps = statistics.steps.saturating_sub(self.statistics.steps);
        let iterations = match (steps, self.row.get(SOLVER_SIGNALS - 1)) {
            // It is still within the same stride.
            (0, Some(&last)) => last,
            _ => statistics.iterations.saturating_sub(self.statistics.iterations) as f64 / steps as f64,
        };
        let potential = energy.potential - self.start_potential;
        self.row.clear();
        self.row.extend([energy.kinetic, potential, energy.work, energy.drift, simulation.loop_gap(), iterations]);
        self.row.extend(point[checked.description.layout.input_slots()].iter().chain(outputs));
        let first_output = self.row.len() - outputs.len();
        let estimated = checked.description.estimated.iter().take(self.context.bands.saturating_sub(outputs.len()));
        self.row.extend(estimated.map(|estimated| simulation.param_values()[estimated.param]));
        for (signal, deviation) in (first_output..).zip(run.deviations()) {
            self.row.extend([-BAND, BAND].map(|side| self.row[signal] + side * deviation));
        }
        self.row.extend(run.comparisons());
        self.signals.push_after(
            run.inside().map(|(time, outputs)| (self.context.origin + time, outputs)),
            first_output,
            time,
            &self.row,
        );
        self.frames.offer(|| Frame::at(time, point, &self.scenery, self.circuit.as_mut()));
        self.point.copy_from_slice(point);
        self.statistics = statistics;
    }

    /// What cannot be drawn as the model asks.
    pub fn warnings(&self) -> &[String] {
        self.scenery.warnings()
    }

    /// The page. `failure` tells why the run ended early, if it did.
    pub fn html(mut self, run: &Run<'_>, failure: Option<String>, warnings: &[Caution]) -> String {
        let run = self.whole(run, failure, warnings, &[]);
        page::html(&self.model, run)
    }

    /// What one run needs to be laid over another.
    pub(crate) fn plotted(&self, run: &Run<'_>) -> Value {
        json!({
            "params": page::describe_params(&self.model, &self.point[self.model.checked().description.layout.param_slots()]),
            "thinned": self.signals.is_thinned(),
            "times": packed(self.signals.times().map(f64::to_le_bytes)),
            "sections": self.sections(),
            "balance": run.balance().map(describe_balance),
        })
    }

    /// With its time as the plots have it. One about a sweep's case leads nowhere unless that is among the `shown`.
    fn describe_warning(&self, Caution { text, time, case }: &Caution, run: &Run<'_>, shown: &[u64]) -> Value {
        let plotted = time.map(|time| self.context.origin + time);
        let mut text = text.clone();
        if let (Some(time), Some(plotted), Some(log)) = (time, plotted, run.log()) {
            let [logged, own] = [log.clock.show(log.clock.origin + time), format!("{} s", round_time(plotted))];
            if logged != own {
                text = text.replacen(&format!("t = {logged}"), &format!("t = {own} ({logged})"), 1);
            }
        }
        json!({ "text": text, "time": plotted.filter(|_| case.is_none_or(|case| shown.contains(&case))) })
    }

    /// All that the page shows of a run. `shown` are the cases of a sweep that the page has the curves of.
    pub(crate) fn whole(
        &mut self,
        run: &Run<'_>,
        failure: Option<String>,
        warnings: &[Caution],
        shown: &[u64],
    ) -> Value {
        let warnings = Value::from_iter(warnings.iter().map(|warning| self.describe_warning(warning, run, shown)));
        let description = &self.model.checked().description;
        let (layout, end) = (&description.layout, self.context.origin + self.point[description.layout.time()]);
        if self.frames.kept.last().is_none_or(|frame| frame.time < end) {
            self.frames.kept.push(Frame::at(end, &self.point, &self.scenery, self.circuit.as_mut()));
        }
        let (steps, recoveries) = (steps_taken(self.statistics), self.statistics.recoveries);
        let facts = format!(
            "{steps} of {} ms, {:.2} iterations a step, {recoveries} damped or split · {} · flatmech {}{}",
            (self.step * 1e3) as f32,
            self.statistics.mean_iterations(),
            layout.method.name(),
            env!("CARGO_PKG_VERSION"),
            self.context.zero.as_ref().map_or(String::new(), |zero| format!(" · 0 s is {zero}")),
        );
        let frames = &self.frames.kept;
        let floats =
            |of: fn(&Frame) -> &Vec<f32>| packed(frames.iter().flat_map(of).map(|number| number.to_le_bytes()));
        let poses = frames.iter().flat_map(|frame| frame.poses.as_chunks::<POSE_LENGTH>().0);
        let places = Vec::from_iter(poses.map(|&[x, y, z, ..]| [x, y, z].map(f64::from)));
        let details = [
            ("facts", facts.into()),
            ("failure", failure.into()),
            ("warnings", warnings),
            ("axis", "time".into()),
            ("scene", self.scenery.to_value(&places, SURROUNDINGS)),
            ("circuit", self.circuit.as_ref().map(Circuit::to_value).into()),
            (
                "frames",
                json!({
                    "times": packed(frames.iter().map(|frame| frame.time.to_le_bytes())),
                    "poses": floats(|frame| &frame.poses),
                    "readings": floats(|frame| &frame.readings),
                }),
            ),
        ];
        let mut run = self.plotted(run);
        details.into_iter().for_each(|(key, value)| run[key] = value);
        run
    }

    fn first_compared(&self) -> usize {
        self.row.len() - 2 * self.context.compared.len()
    }

    fn sections(&self) -> Value {
        let (checked, description) = (self.model.checked(), &self.model.checked().description);
        let first_output = SOLVER_SIGNALS + description.inputs.len();
        let (first_edge, banded) = (first_output + self.context.bands, self.context.bands > 0);
        let variable = |variable: &Variable, signal, band| self.chart(variable, &[("", signal)], band);
        let inputs = description.inputs.iter().enumerate().map(|(i, input)| variable(input, SOLVER_SIGNALS + i, None));
        let estimated = description.estimated.iter().map(|estimated| &description.params[estimated.param]);
        let outputs = (description
            .outputs
            .iter()
            .chain(estimated)
            .take(self.context.bands.max(description.outputs.len()))
            .enumerate())
        .map(|(i, output)| variable(output, first_output + i, banded.then_some(first_edge + 2 * i)));
        // A filter's corrections move the mechanism without doing work.
        let has_balance = !checked.scene.bodies.is_empty() && !banded;
        let solver: [(bool, _, &[_]); 4] = [
            (has_balance, ["energy", "J", ""], &[("kinetic", 0), ("potential gained", 1), ("work", 2)]),
            (has_balance, ["energy drift", "J", "Energy gained that the work does not account for"], &[("", 3)]),
            (
                description.layout.constraints > 0,
                ["loop gap", "m or rad", "The largest in any cut or drive"],
                &[("", 4)],
            ),
            (true, ["iterations", "", "Newton iterations in a step"], &[("", 5)]),
        ];
        let solver = solver.into_iter().filter(|chart| chart.0).map(|(_, words, curves)| {
            let [name, unit, doc] = words.map(Text::copy);
            self.chart(
                &Variable { name, unit, doc, default: 0.0, guess_size: None, datum: Datum::Unknown, shown_unit: None },
                curves,
                None,
            )
        });
        let compared = self
            .context
            .compared
            .iter()
            .zip((self.first_compared()..).step_by(2))
            .map(|(variable, signal)| self.chart(variable, &[("model", signal), ("measured", signal + 1)], None));
        let title = if banded { "Estimates, with their 95% bands" } else { "Outputs" };
        json!([
            { "title": "Against the log", "charts": Value::from_iter(compared) },
            { "title": title, "charts": Value::from_iter(outputs) },
            { "title": "Inputs", "charts": Value::from_iter(inputs) },
            { "title": "Solver", "charts": Value::from_iter(solver) },
        ])
    }

    /// A plot of some signals, each with its label. `band` is the signal of the first of two edges.
    fn chart(&self, variable: &Variable, curves: &[(&str, usize)], band: Option<usize>) -> Value {
        let values = curves.iter().flat_map(|curve| self.signals.signal(curve.1)).filter(|value| value.is_finite());
        let (unit_name, unit) = shown_unit(variable, values.map(f64::abs).fold(0.0, f64::max));
        let scaled =
            |values: &mut dyn Iterator<Item = f64>| packed(values.map(|value| unit.express(value).to_le_bytes()));
        let curves = curves.iter().map(|&(label, signal)| {
            let peaks = self.signals.peaks(signal).map(|it| [it.low, it.high].map(|[value, time]| [unit.express(value), time]));
            json!({
                "label": label,
                "values": scaled(&mut self.signals.signal(signal)),
                "sparse": signal >= self.first_compared(),
                "band": band.map(|low| [false, true].map(|up| scaled(&mut self.signals.edge(low + usize::from(up), up)))),
                "peaks": peaks,
            })
        });
        json!({
            "name": &*variable.name,
            "doc": &*variable.doc,
            "quantity": parse_unit(&variable.unit).ok().map(|si| si.dimension.describe()),
            "unit": unit_name,
            "scale": unit.scale,
            "offset": unit.offset,
            "curves": Value::from_iter(curves),
        })
    }
}

fn describe_balance(balance: Balance) -> Value {
    let balance = if energy_moved(&balance).is_some() { balance } else { Balance::default() };
    let error = balance.error();
    let [supplied, useful, stored, lost] = [balance.supplied, balance.useful, balance.stored, balance.lost]
        .map(|list| Value::from_iter(list.into_iter().map(|entry| json!([entry.name, entry.energy]))));
    json!({ "supplied": supplied, "useful": useful, "stored": stored, "lost": lost, "error": error })
}
