//! How far a run lies from a much more accurate one.

use flatmech::__private::Feed;
use flatmech::generic::Model;
use flatmech::{Error, Settings, Simulation, Statistics};
use flatmech_study::internal::Detail;
use flatmech_study::{Study, Table};

use crate::Strict;

/// In seconds, between two rows.
const EVERY: f64 = 0.01;
/// A thousand times tighter than the default.
const TIGHT: f64 = 1e-7;

/// A model's outputs over its cycle.
#[derive(Debug)]
pub struct Trace {
    rows: Vec<Vec<f64>>,
    /// The least and the most of each output, in any substep.
    peaks: Vec<[f64; 2]>,
    /// For each output, its name and the least root mean square that its error is measured against.
    outputs: Vec<(String, f64)>,
    pub statistics: Statistics,
    pub warnings: Vec<String>,
}

/// An output that stays within a bar, a millimetre or a centimetre a second of zero shows nothing of a machine.
fn named(sim: &Simulation<Model>) -> Vec<(String, f64)> {
    let least = |unit: &str| [("Pa", 1e5), ("m/s", 1e-2)].iter().find(|it| it.0 == unit).map_or(1e-3, |it| it.1);
    sim.output_list().map(|output| (output.name.to_owned(), least(output.unit))).collect()
}

impl Trace {
    /// Runs the cycle with the model's settings as `adjust` changes them.
    ///
    /// # Errors
    /// If the model does not start, or a step fails.
    pub fn of(model: &Model, adjust: impl FnOnce(&mut Settings)) -> Result<Self, Error> {
        let mut sim = model.start(&[])?;
        let mut settings = sim.settings();
        settings.reuse_tangent = true;
        adjust(&mut settings);
        sim.set_settings(settings)?;
        let outputs = named(&sim);
        let mut rows = vec![vec![0.0; outputs.len()]; (sim.cycle_duration().unwrap_or(1.0) / EVERY).round() as usize];
        sim.output_values(&mut rows[0]);
        let mut peaks: Vec<_> = rows[0].iter().map(|&first| [first; 2]).collect();
        for row in &mut rows {
            sim.advance_observed(EVERY, Feed::Cycle, &mut |substep| {
                substep.outputs(row);
                for ([least, most], value) in peaks.iter_mut().zip(&*row) {
                    (*least, *most) = (least.strict_min(*value), most.strict_max(*value));
                }
            })?;
            sim.output_values(row);
        }
        let warnings = sim.warnings().map(|warning| warning.to_string()).collect();
        Ok(Self { rows, peaks, outputs, statistics: sim.statistics(), warnings })
    }

    /// The same as a study runs it, in strides.
    ///
    /// # Errors
    /// As [`Self::of`].
    pub fn in_strides(model: &Model, adjust: impl FnOnce(&mut Settings)) -> Result<Self, flatmech_study::Error> {
        let mut study = Study::new(model.clone());
        (study.every, study.duration) = (Some(EVERY), study.description().duration.or(Some(1.0)));
        adjust(&mut study.settings);
        let mut run = study.begin(None, Detail::Full)?;
        let (Table { columns, statistics, warnings, .. }, outcome) = Table::of(&mut run, |_| {});
        let rows = (1..columns[0].len()).map(|row| columns[1..].iter().map(|column| column[row]).collect()).collect();
        let peaks = run.extremes.ranges.iter().map(|&range| range.into()).collect();
        outcome.map(|()| Self { rows, peaks, outputs: named(run.simulation()), statistics, warnings })
    }

    /// The run that others are held to: at 1 ms, and a tight tolerance.
    ///
    /// # Errors
    /// As [`Self::of`].
    pub fn tight(model: &Model) -> Result<Self, Error> {
        Self::of(model, |settings| (settings.step, settings.tolerance) = (1e-3, Some(TIGHT)))
    }

    /// The output that is furthest off, and the root mean square of its error as a share of that of its value.
    #[must_use]
    pub fn error(&self, reference: &Self) -> (&str, f64) {
        let rms =
            |values: Vec<f64>| (values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64).sqrt();
        let shares = self.outputs.iter().enumerate().map(|(index, (name, least))| {
            let errors = self.rows.iter().zip(&reference.rows).map(|(own, right)| own[index] - right[index]);
            let size = rms(reference.rows.iter().map(|row| row[index]).collect());
            (name.as_str(), rms(errors.collect()) / size.strict_max(*least))
        });
        shares.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or(("", 0.0))
    }

    /// The output whose least or most value is furthest off, and by what share of its largest magnitude.
    #[must_use]
    pub fn peak_error(&self, reference: &Self) -> (&str, f64) {
        let peaks = self.outputs.iter().zip(self.peaks.iter().zip(&reference.peaks));
        let shares = peaks.map(|((name, least), (own, right))| {
            let error = (own[0] - right[0]).abs().strict_max((own[1] - right[1]).abs());
            (name.as_str(), error / right[0].abs().strict_max(right[1].abs()).strict_max(*least))
        });
        shares.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or(("", 0.0))
    }
}
