//! The `linearize` command.

use std::path::{Path, PathBuf};

use flatmech_core::{Linearization, Simulation};

use crate::options::{Options, time};
use crate::output::{Destination, Table};
use crate::run::tell;
use crate::summary::short;
use crate::{Failure, Subject};

#[derive(clap::Args)]
#[group(skip)]
pub struct Linearize {
    #[command(flatten)]
    options: Options,
    /// Follow the model's cycle up to this time first; the default is the start
    #[arg(long, value_name = "T", value_parser = moment, allow_hyphen_values = true, conflicts_with = "duration")]
    at: Option<f64>,
    /// Write the matrix [A B; C D] as CSV, with a name for each row and column; `-` is standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

fn moment(text: &str) -> Result<f64, String> {
    if flatmech_dsl::parse_quantity(text)?.value == 0.0 { Ok(0.0) } else { time(text) }
}

impl Linearize {
    pub fn execute(&self, subject: &Subject) -> Result<(), Failure> {
        let (model, at) = (self.options.model(subject, "")?, self.at.or(self.options.duration).unwrap_or(0.0));
        let mut warnings = self.options.strict.begin(model.clone());
        let mut simulation = Simulation::start(model, &self.options.params(subject.description())?)?;
        simulation.set_settings(self.options.settings(simulation.settings()))?;
        warnings.check_start(simulation.point());
        let outcome = simulation.advance_cycle(at);
        warnings.say(simulation.warnings());
        outcome?;
        let linear = simulation.linearize()?;
        let mut text = format!("{} at {at} s\n{}", subject.description().name, modes(&linear));
        match &self.out {
            Some(path) => write(&linear, Destination::open(path, &subject.files())?)?,
            None => text += &matrices(&linear),
        }
        tell(&text, self.out.as_deref() == Some(Path::new("-")))?;
        warnings.finish()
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
    let mut text = format!("\n{:>14}{:>14}   eigenvalue [1/s]\n", "frequency [Hz]", "damping");
    for mode in &linear.modes {
        let pair = if mode.imaginary > 0.0 { format!(" ± {}i", short(mode.imaginary)) } else { String::new() };
        text += &format!("{:>14}{:>14}   {}{pair}\n", short(mode.frequency), short(mode.damping), short(mode.real));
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
