//! The `estimate` command.

use std::path::PathBuf;

use flatmech_core::Tuning;
use flatmech_core::generic::Model;
use flatmech_study::internal::{Detail, estimate_statements, tuning_field, value_of};

use crate::Failure;
use crate::log::LogFlags;
use crate::options::split;
use crate::run::{PLAIN, Rows};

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
    /// Revise each row by the readings that come after it
    #[arg(long)]
    smooth: bool,
    /// Also write each reading less its prediction
    #[arg(long)]
    innovations: bool,
    #[command(flatten)]
    flags: LogFlags,
}

impl Estimate {
    pub fn execute(&self, model: &Model) -> Result<(), Failure> {
        let study = self.rows.study(model, &estimate_statements(&model.checked().description, &self.estimate)?)?;
        let warnings = self.rows.options.strict.begin(study.model());
        let run = study.begin_estimate(&self.flags.of(&self.log)?, self.tuning()?, Detail::Full)?.smoothed(self.smooth);
        let columns = run.titles().len() - if self.innovations { 0 } else { study.description().sensors.len() };
        self.rows.write(&study, run, Some(&self.log), &vec![PLAIN; columns], warnings)
    }

    fn tuning(&self) -> Result<Tuning, Failure> {
        let mut tuning = if self.paper { Tuning::paper() } else { Tuning::default() };
        tuning.gate = self.gate;
        tuning.estimate_params |= !self.estimate.is_empty();
        for text in &self.tune {
            let (name, value) = split("tune", text, "VALUE")?;
            let (variable, field) =
                tuning_field(&mut tuning, name).map_err(|error| format!("--tune {text}: {error}"))?;
            *field = value_of(&variable, value).map_err(|message| format!("--tune {text}: {message}"))?;
        }
        Ok(tuning)
    }
}
