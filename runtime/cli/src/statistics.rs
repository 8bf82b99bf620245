//! What a sweep keeps of each case.

use flatmech_core::Warning;
use flatmech_core::internal::find;
use flatmech_core::internal::group::Driver;
use flatmech_dsl::suggest;
use flatmech_layout::Description;

#[derive(Clone, Copy)]
enum Kind {
    Min,
    Max,
    Mean,
    Rms,
    Final,
    /// How many warnings the case has.
    Warnings,
}

const KINDS: [(&str, Kind); 5] =
    [("min", Kind::Min), ("max", Kind::Max), ("mean", Kind::Mean), ("rms", Kind::Rms), ("final", Kind::Final)];

pub struct Statistic {
    /// Its column, such as `max_p1`.
    pub name: String,
    kind: Kind,
    output: usize,
}

impl Statistic {
    pub fn list(description: &Description, flags: &[String]) -> Result<Vec<Self>, String> {
        let finals: Vec<String> = description.outputs.iter().map(|output| format!("final:{}", output.name)).collect();
        let flags = if flags.is_empty() { &finals } else { flags };
        flags
            .iter()
            .map(|flag| Self::read(description, flag).map_err(|message| format!("--stat {flag}: {message}")))
            .collect()
    }

    fn read(description: &Description, flag: &str) -> Result<Self, String> {
        if flag == "warnings" {
            return Ok(Self { name: flag.to_owned(), kind: Kind::Warnings, output: 0 });
        }
        let (word, name) = flag.split_once(':').ok_or("expected KIND:OUTPUT, such as max:p1")?;
        let kind = KINDS
            .iter()
            .find(|kind| kind.0 == word)
            .ok_or_else(|| format!("unknown statistic `{word}`{}", suggest(word, KINDS.map(|kind| kind.0))))?;
        let output = find("output", name, &description.outputs).map_err(|error| error.to_string())?;
        Ok(Self { name: format!("{word}_{name}"), kind: kind.1, output })
    }
}

#[derive(Clone)]
pub struct Tally<'s> {
    statistics: &'s [Statistic],
    totals: Vec<f64>,
    samples: f64,
    pub warnings: Vec<Warning>,
}

impl<'s> Tally<'s> {
    pub fn new(statistics: &'s [Statistic]) -> Self {
        Self { statistics, totals: vec![0.0; statistics.len()], samples: 0.0, warnings: Vec::new() }
    }

    pub fn results(&self) -> Vec<f64> {
        let results = self.statistics.iter().zip(&self.totals).map(|(statistic, total)| match statistic.kind {
            Kind::Mean => total / self.samples,
            Kind::Rms => (total / self.samples).sqrt(),
            Kind::Warnings => self.warnings.len() as f64,
            _ => *total,
        });
        results.collect()
    }
}

impl Driver for Tally<'_> {
    fn update(&mut self, _time: f64, outputs: &[f64], _inputs: &mut [f64]) {
        for (statistic, total) in self.statistics.iter().zip(&mut self.totals) {
            let Some(&value) = outputs.get(statistic.output) else { continue };
            *total = match statistic.kind {
                Kind::Mean => *total + value,
                Kind::Rms => *total + value * value,
                // A NaN must show in the result, which `f64::min` would hide.
                Kind::Min if self.samples > 0.0 && (*total <= value || total.is_nan()) => *total,
                Kind::Max if self.samples > 0.0 && (*total >= value || total.is_nan()) => *total,
                _ => value,
            };
        }
        self.samples += 1.0;
    }

    fn warned(&mut self, warning: Warning) {
        self.warnings.push(warning);
    }
}
