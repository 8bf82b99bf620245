//! The `linearize` command.

use std::path::PathBuf;

use flatmech_core::generic::Model;
use flatmech_core::{Linearization, Simulation};
use flatmech_dsl::shown_unit;
use flatmech_study::internal::{short, time, value_of};

use crate::destination::{Destination, is_standard_output};
use crate::options::{Options, assignment, split};
use crate::output::Table;
use crate::progress::with_bar;
use crate::report::ReportFlag;
use crate::run::tell;
use crate::{Failure, bode};

#[derive(clap::Args)]
#[group(skip)]
pub struct Linearize {
    #[command(flatten)]
    options: Options,
    /// Follow the model's cycle up to this time first; the default is the start
    #[arg(long, value_name = "T", value_parser = moment, allow_hyphen_values = true, conflicts_with = "duration")]
    at: Option<f64>,
    /// Hold an input at a value, such as lever=0.3; repeatable
    #[arg(long = "input", value_name = "NAME=VALUE")]
    inputs: Vec<String>,
    /// Find the steady state under the inputs first
    #[arg(long)]
    trim: bool,
    /// Find the steady state in which an output or a joint has this value, such as rail.speed=0.1m/s; repeatable
    #[arg(long = "target", value_name = "NAME=VALUE")]
    targets: Vec<String>,
    /// The inputs that may change to meet the targets; the default is all that are not held
    #[arg(long, value_name = "NAME", value_delimiter = ',', requires = "targets")]
    free: Vec<String>,
    /// Give the frequency response and its margins in place of the matrices
    #[arg(long, value_name = "INPUT:OUTPUT")]
    bode: Option<String>,
    /// The range of the frequency response
    #[arg(long, value_name = "LOW..HIGH", value_parser = bode::range, default_value = "0.01Hz..1kHz", requires = "bode")]
    frequencies: [f64; 2],
    /// Write the matrix [A B; C D] or the frequency response as CSV; `-` is standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    report: ReportFlag,
}

fn moment(text: &str) -> Result<f64, String> {
    if flatmech_dsl::parse_quantity(text)?.value == 0.0 { Ok(0.0) } else { time(text) }
}

impl Linearize {
    pub fn execute(&self, model: &Model) -> Result<(), Failure> {
        if self.report.is_given() && self.bode.is_none() {
            return Err("the report of a linear model is its Bode plot; give --bode INPUT:OUTPUT".into());
        }
        let (study, at) = (self.options.study(model, "", [])?, self.at.or(self.options.duration).unwrap_or(0.0));
        let (model, files) = (study.model(), self.options.files(&study, None));
        let report = self.report.open(&files, self.out.as_deref(), self.options.force)?;
        let (mut warnings, held, mut on_the_way) = (self.options.strict.begin(model), self.held(model)?, Vec::new());
        let outcome = with_bar(&study.progress, || study.follow(at, &held, &mut on_the_way));
        warnings.say(on_the_way);
        let mut simulation = outcome?;
        let (state, lines) = match self.trim || !self.targets.is_empty() {
            true => ("in a steady state".to_owned(), self.steady_state(model, &mut simulation, &held)?),
            false => (format!("at {at} s"), String::new()),
        };
        let mut text = format!("{} {state}\n{lines}", model.name());
        let linear = simulation.linearize()?;
        warnings.say(&linear.warnings);
        text += &modes(&linear);
        let destination =
            self.out.as_ref().map(|path| Destination::open(path, &files, self.options.force)).transpose()?;
        match (&self.bode, destination) {
            (Some(pair), destination) => {
                let (input, output) =
                    pair.split_once(':').ok_or_else(|| format!("--bode {pair}: expected INPUT:OUTPUT"))?;
                let response = linear.response(input.trim(), output.trim())?;
                let (points, [gain, phase]) = (bode::points(&response, self.frequencies), bode::margins(&response));
                if points.iter().all(|point| point[1] == 0.0) {
                    let advice = "a valve may be within its dead band, so open it with --input and --trim";
                    return Err(format!("`{output}` does not respond to `{input}` in this state; {advice}").into());
                }
                text += &format!("\nfrom {input} to {output}, in SI units\n  {gain}\n  {phase}\n");
                destination.map(|destination| bode::write(&points, destination)).transpose()?;
                let facts = format!("From {input} to {output} {state}, in SI units · {gain} · {phase}");
                let plot = bode::Plot { facts, points: &points, response: &response, simulation: &simulation };
                report.finish_with_bode(model, &plot, &warnings.said)?;
            }
            (None, Some(destination)) => write(&linear, destination)?,
            (None, None) => text += &matrices(&linear),
        }
        tell(&text, self.out.as_deref().is_some_and(is_standard_output) || self.report.takes_standard_output())?;
        warnings.finish()
    }

    /// Each input's value, if it is held.
    fn held(&self, model: &Model) -> Result<Vec<Option<f64>>, Failure> {
        let inputs = &model.checked().description.inputs;
        let mut held = vec![None; inputs.len()];
        for text in &self.inputs {
            let (index, value) = assignment("input", text, "input", inputs)?;
            held[index] = Some(value);
        }
        Ok(held)
    }

    /// Trims the simulation, and gives lines that tell where it is.
    fn steady_state(
        &self,
        model: &Model,
        simulation: &mut Simulation<Model>,
        held: &[Option<f64>],
    ) -> Result<String, Failure> {
        let (description, mut targets) = (&model.checked().description, Vec::new());
        for text in &self.targets {
            let (name, value) = split("target", text, "VALUE")?;
            let value = value_of(&simulation.trim_target(name)?, value);
            targets.push((name, value.map_err(|message| format!("--target {text}: {message}"))?));
        }
        let unheld = description
            .inputs
            .iter()
            .zip(held)
            .filter(|it| it.1.is_none() && self.free.is_empty() && !targets.is_empty());
        let free: Vec<&str> = self.free.iter().map(String::as_str).chain(unheld.map(|it| &*it.0.name)).collect();
        if free.len() != targets.len() {
            return Err("give one input to --free for each --target".into());
        }
        simulation.trim(&targets, &free)?;
        let mut outputs = vec![0.0; description.outputs.len()];
        simulation.output_values(&mut outputs);
        let inputs = description
            .inputs
            .iter()
            .zip(&simulation.point()[description.layout.input_slots()])
            .map(|it| ("input", it));
        let lines = inputs.chain(description.outputs.iter().zip(&outputs).map(|it| ("output", it))).map(
            |(label, (variable, value))| {
                let (name, unit) = shown_unit(variable, value.abs());
                format!("  {label:12}  {} = {} {name}\n", variable.name, short(unit.express(*value)))
            },
        );
        let mut text: String = lines.collect();
        for name in simulation.state_names().iter().skip(description.layout.joints()).take(description.layout.joints())
        {
            let (speed, unit) = (simulation.state(name)?, simulation.trim_target(name)?.unit);
            if speed.abs() > 1e-9 {
                text += &format!("  moving        {name} = {} {unit}\n", short(speed));
            }
        }
        Ok(text)
    }
}

fn rates(linear: &Linearization) -> Vec<String> {
    linear.states.iter().map(|state| format!("der {state}")).collect()
}

fn write(linear: &Linearization, destination: Destination) -> Result<(), Failure> {
    let titles = linear.states.iter().chain(&linear.inputs).map(String::as_str);
    let mut table = Table::new(destination, ["row"].into_iter().chain(titles))?;
    let rows = linear.a.iter().zip(&linear.b).chain(linear.c.iter().zip(&linear.d));
    for (name, (by_states, by_inputs)) in rates(linear).iter().chain(&linear.outputs).zip(rows) {
        table.row((name, by_states, by_inputs))?;
    }
    table.finish()
}

fn modes(linear: &Linearization) -> String {
    let mut text = format!("\n{:>14}{:>14}   {:28}carried by\n", "frequency [Hz]", "damping", "eigenvalue [1/s]");
    for mode in &linear.modes {
        let pair = if mode.imaginary > 0.0 { format!(" ± {}i", short(mode.imaginary)) } else { String::new() };
        let states: Vec<String> =
            linear.carriers(mode).iter().map(|(name, share)| format!("{name} {:.0}%", 100.0 * share)).collect();
        let (frequency, damping, value) = (short(mode.frequency), short(mode.damping), short(mode.real) + &pair);
        text += &format!("{frequency:>14}{damping:>14}   {value:28}{}\n", states.join(", "));
    }
    text
}

fn matrices(linear: &Linearization) -> String {
    let (rates, mut text) = (rates(linear), String::new());
    let margin = rates.iter().chain(&linear.outputs).map(String::len).max().unwrap_or(0);
    for (name, matrix, rows, columns) in [
        ("A", &linear.a, &rates, &linear.states),
        ("B", &linear.b, &rates, &linear.inputs),
        ("C", &linear.c, &linear.outputs, &linear.states),
        ("D", &linear.d, &linear.outputs, &linear.inputs),
    ] {
        let line = |label: &str, cells: Vec<String>| {
            let padded = cells.iter().zip(columns).map(|(cell, title)| format!("  {cell:>0$}", title.len().max(12)));
            format!("{label:margin$}{}\n", padded.collect::<String>())
        };
        if !rows.is_empty() && !columns.is_empty() {
            text += &format!("\n{}", line(name, columns.clone()));
            text.extend(
                rows.iter().zip(matrix).map(|(label, row)| line(label, row.iter().copied().map(short).collect())),
            );
        }
    }
    text
}
