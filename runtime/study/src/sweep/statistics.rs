//! What a sweep keeps of each case.

use flatmech_core::Warning;
use flatmech_core::internal::Substep;
use flatmech_core::internal::group::Driver;

use crate::statistic::{Kind, Statistic};

#[derive(Clone)]
pub struct Tally<'s> {
    statistics: &'s [Statistic],
    totals: Vec<f64>,
    /// Whether it is to see what happens inside the steps, and room for the outputs there.
    follows_substeps: bool,
    outputs: Vec<f64>,
    /// Each statistic's output at the last sample, if there has been one.
    values: Option<Vec<f64>>,
    /// What the means are taken over: the time, or if it follows no substeps, the count of samples.
    weight: f64,
    /// The time of the last sample, and for each level that is still to be reached, how far off it was then.
    last: (f64, Vec<Option<f64>>),
    pub warnings: Vec<Warning>,
}

impl<'s> Tally<'s> {
    pub fn new(statistics: &'s [Statistic], follows_substeps: bool) -> Self {
        Self {
            statistics,
            totals: vec![0.0; statistics.len()],
            follows_substeps,
            outputs: Vec::new(),
            values: None,
            weight: 0.0,
            last: (0.0, vec![Some(f64::NAN); statistics.len()]),
            warnings: Vec::new(),
        }
    }

    /// Whether any statistic depends on more than the end.
    pub fn needs_path(&self) -> bool {
        self.statistics.iter().any(|statistic| !matches!(statistic.kind, Kind::Final | Kind::Warnings))
    }

    /// A level that was never reached has none.
    pub fn results(&self) -> Vec<Option<f64>> {
        let results = self.statistics.iter().zip(&self.totals).zip(&self.last.1);
        let results = results.map(|((statistic, total), still_off)| match statistic.kind {
            Kind::Mean => Some(total / self.weight),
            Kind::Rms => Some((total / self.weight).sqrt()),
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
        let (is_first, values) =
            (self.values.is_none(), self.values.get_or_insert_with(|| vec![0.0; self.totals.len()]));
        let (of_last, of_new) = if self.follows_substeps { (0.5 * span, 0.5 * span) } else { (0.0, 1.0) };
        self.weight += of_last + of_new;
        let tallies = self.statistics.iter().zip(&mut self.totals).zip(&mut self.last.1).zip(values);
        for (((statistic, total), off), last) in tallies {
            let Some(&value) = outputs.get(statistic.output) else { continue };
            let last = std::mem::replace(last, value);
            *total = match statistic.kind {
                Kind::Mean => *total + of_last * last + of_new * value,
                Kind::Rms => *total + of_last * last * last + of_new * value * value,
                Kind::Reach(level) => {
                    let (Some(before), now) = (*off, value - level) else { continue };
                    *off = (now != 0.0 && (before * now > 0.0 || (before * now).is_nan())).then_some(now);
                    if now == 0.0 { time } else { time - span * now / (now - before) }
                }
                // A NaN must show in the result, which `f64::min` would hide.
                Kind::Min if !is_first && (*total <= value || total.is_nan()) => *total,
                Kind::Max if !is_first && (*total >= value || total.is_nan()) => *total,
                _ => value,
            };
        }
    }

    fn passed(&mut self, substep: Substep<'_>) {
        if self.follows_substeps && !substep.is_last {
            let mut outputs = std::mem::take(&mut self.outputs);
            outputs.resize(substep.system.description().layout.outputs, 0.0);
            substep.outputs(&mut outputs);
            self.update(substep.time(), &outputs, &mut []);
            self.outputs = outputs;
        }
    }

    fn warned(&mut self, warning: Warning) {
        self.warnings.push(warning);
    }
}
