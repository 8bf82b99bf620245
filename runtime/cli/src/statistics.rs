//! What a sweep keeps of each case.

use flatmech_core::Warning;
use flatmech_core::internal::group::Driver;
use flatmech_core::internal::{find, steps_in};
use flatmech_dsl::suggest;
use flatmech_layout::Description;

use crate::Failure;
use crate::course::{Course, follow};
use crate::options::value_of;

#[derive(Clone, Copy)]
enum Kind {
    Min,
    Max,
    Mean,
    Rms,
    Final,
    /// The first time at which the output crosses this level.
    Reach(f64),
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
            .map(|flag| Self::read(description, flag).map_err(|message| format!("the statistic {flag}: {message}")))
            .collect()
    }

    /// Its name and unit.
    #[cfg(feature = "report")]
    pub fn variable(&self, description: &Description) -> flatmech_layout::Variable {
        use flatmech_layout::{Datum, Text, Variable};
        let (unit, datum) = match self.kind {
            Kind::Reach(_) => ("s", Datum::Unknown),
            Kind::Warnings => ("", Datum::Unknown),
            _ => (&*description.outputs[self.output].unit, description.outputs[self.output].datum),
        };
        let [name, unit, doc] = [&*self.name, unit, ""].map(Text::copy);
        Variable { name, unit, doc, default: 0.0, guess_size: None, datum }
    }

    fn read(description: &Description, flag: &str) -> Result<Self, String> {
        if flag == "warnings" {
            return Ok(Self { name: flag.to_owned(), kind: Kind::Warnings, output: 0 });
        }
        let (word, name) = flag.split_once(':').ok_or("expected KIND:OUTPUT, such as max:p1")?;
        let output = |name| find("output", name, &description.outputs).map_err(|error| error.to_string());
        if word == "reach" {
            let (name, level) = name.split_once('=').ok_or("expected reach:OUTPUT=VALUE, such as reach:angle=30deg")?;
            let (output, title) = (output(name)?, format!("reach_{name}_{}", level.replace(char::is_whitespace, "")));
            return Ok(Self { name: title, kind: Kind::Reach(value_of(&description.outputs[output], level)?), output });
        }
        let kind = KINDS.iter().find(|kind| kind.0 == word).ok_or_else(|| {
            format!("unknown statistic `{word}`{}", suggest(word, KINDS.iter().map(|kind| kind.0).chain(["reach"])))
        })?;
        Ok(Self { name: format!("{word}_{name}"), kind: kind.1, output: output(name)? })
    }
}

#[derive(Clone)]
pub struct Tally<'s> {
    statistics: &'s [Statistic],
    totals: Vec<f64>,
    samples: f64,
    /// The time of the last sample, and for each level that is still to be reached, how far off it was then.
    last: (f64, Vec<Option<f64>>),
    pub warnings: Vec<Warning>,
}

impl<'s> Tally<'s> {
    pub fn new(statistics: &'s [Statistic]) -> Self {
        Self {
            statistics,
            totals: vec![0.0; statistics.len()],
            samples: 0.0,
            last: (0.0, vec![Some(f64::NAN); statistics.len()]),
            warnings: Vec::new(),
        }
    }

    /// Samples a course once in each `period`, and at its end. `tick` hears of the share done, and may stop it.
    pub fn follow(
        &mut self,
        course: &mut dyn Course,
        duration: f64,
        period: f64,
        tick: &mut dyn FnMut(f64) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let step = course.simulation().settings().step;
        let (stride, last) = (steps_in(period, step).0.max(1), steps_in(duration, step).0);
        let mut outputs = vec![0.0; course.simulation().output_count()];
        follow(course, duration, |course, step| {
            let simulation = course.simulation();
            if step.is_none_or(|step| step.is_multiple_of(stride) || step == last) {
                simulation.output_values(&mut outputs);
                self.update(simulation.time(), &outputs, &mut []);
            }
            tick(simulation.time() / duration)
        })?;
        self.warnings = course.simulation().warnings_after(duration);
        Ok(())
    }

    /// A level that was never reached has none.
    pub fn results(&self) -> Vec<Option<f64>> {
        let results = self.statistics.iter().zip(&self.totals).zip(&self.last.1);
        let results = results.map(|((statistic, total), still_off)| match statistic.kind {
            Kind::Mean => Some(total / self.samples),
            Kind::Rms => Some((total / self.samples).sqrt()),
            Kind::Warnings => Some(self.warnings.len() as f64),
            Kind::Reach(_) if still_off.is_some() => None,
            _ => Some(*total),
        });
        results.collect()
    }
}

impl Driver for Tally<'_> {
    fn update(&mut self, time: f64, outputs: &[f64], _inputs: &mut [f64]) {
        let span = time - std::mem::replace(&mut self.last.0, time);
        for ((statistic, total), off) in self.statistics.iter().zip(&mut self.totals).zip(&mut self.last.1) {
            let Some(&value) = outputs.get(statistic.output) else { continue };
            *total = match statistic.kind {
                Kind::Mean => *total + value,
                Kind::Rms => *total + value * value,
                Kind::Reach(level) => {
                    let (Some(before), now) = (*off, value - level) else { continue };
                    *off = (now != 0.0 && (before * now > 0.0 || (before * now).is_nan())).then_some(now);
                    if now == 0.0 { time } else { time - span * now / (now - before) }
                }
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
