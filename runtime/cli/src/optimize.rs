//! The `optimize` command.

use std::path::PathBuf;

use flatmech_core::generic::Model;
use flatmech_study::Optimization;
use flatmech_study::internal::{short, time};

use crate::Failure;
use crate::destination::{Destination, is_standard_output};
use crate::found::Out;
use crate::options::{Options, range, split};
use crate::output::Table;
use crate::run::tell;

#[derive(clap::Args)]
#[group(skip)]
pub struct Optimize {
    /// The statistic to make least, such as final:energy, max:p or duration
    #[arg(long, value_name = "STATISTIC", required_unless_present = "maximize", conflicts_with = "maximize")]
    minimize: Option<String>,
    /// The statistic to make greatest
    #[arg(long, value_name = "STATISTIC")]
    maximize: Option<String>,
    /// A limit with <, > or ==, such as 'max:p < 200 bar'; repeatable
    #[arg(long, value_name = "LIMIT")]
    subject_to: Vec<String>,
    /// A parameter, a table, an input or `duration`, with its bounds, such as bore=80mm..140mm; repeatable
    #[arg(long, required = true, value_name = "NAME=LOW..HIGH")]
    vary: Vec<String>,
    /// For how many equal spans of the run each varied input has a value [default: 20]
    #[arg(long, value_name = "N")]
    points: Option<usize>,
    /// End with the best design so far after this long, such as 60s
    #[arg(long, value_name = "T", value_parser = time)]
    time_limit: Option<f64>,
    /// Write the parameters, in SI, as CSV for --params; `-` is standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write the varied inputs, in SI, as CSV for `run --inputs`
    #[arg(long, value_name = "FILE")]
    out_inputs: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

impl Optimize {
    pub fn execute(&self, model: &Model) -> Result<(), Failure> {
        let study = self.options.study(model, "", &self.vary)?;
        let mut warnings = self.options.strict.begin(study.model());
        let mut request = match (&self.minimize, &self.maximize) {
            (Some(statistic), _) => Optimization::minimize(statistic),
            (_, statistic) => Optimization::maximize(statistic.as_deref().unwrap_or_default()),
        };
        request = self.subject_to.iter().fold(request, |request, limit| request.subject_to(limit));
        for text in &self.vary {
            let (name, bounds) = split("vary", text, "LOW..HIGH")?;
            let [low, high] =
                range(&study.varied_variable(name)?, bounds).map_err(|message| format!("--vary {text}: {message}"))?;
            request = request.vary(name, low, high);
        }
        (request.points, request.time_limit) = (self.points.unwrap_or(request.points), self.time_limit);
        let paths = [&self.out, &self.out_inputs].map(|path| path.as_deref().map(Destination::resolve));
        if paths[0].is_some() && paths[0] == paths[1] {
            return Err("--out and --out-inputs name the same file".into());
        }
        let (files, force) = (self.options.files(&study, []), self.options.force);
        let of_inputs = self.out_inputs.as_ref().map(|path| Destination::open(path, &files, force)).transpose()?;
        let out = Out { path: self.out.as_deref(), inputs: crate::files_of(model), force };
        let optimum =
            out.follow(&study, |cost| format!("the objective is {} in SI", short(cost)), || study.optimize(&request))?;
        warnings.say(&optimum.warnings);
        out.write(&study, &optimum.params)?;
        let mut text = format!("{}: the best of {} designs\n{}", model.name(), optimum.iterations, optimum.notes);
        match of_inputs {
            Some(destination) if !optimum.inputs.is_empty() => {
                let mut table = Table::new(destination, optimum.inputs.iter().map(|column| &column.0))?;
                let row = |row: usize| Vec::from_iter(optimum.inputs.iter().map(|column| column.1[row]));
                (0..=request.points).try_for_each(|index| table.row(row(index)))?;
                table.finish()?;
            }
            Some(_) => warnings.say(["no input was varied, so --out-inputs is not written"]),
            None => {
                for (name, values) in &optimum.inputs {
                    text += &format!(
                        "  {name:12}  {}\n",
                        Vec::from_iter(values.iter().map(|value| short(*value))).join(", ")
                    );
                }
            }
        }
        tell(&text, [&self.out, &self.out_inputs].into_iter().flatten().any(|path| is_standard_output(path)))?;
        warnings.finish()?;
        if optimum.limits.iter().all(|limit| limit.is_met) {
            Ok(())
        } else {
            Err("no design was found that meets every limit".into())
        }
    }
}
