//! How far a run lies from a much more accurate one.

use flatmech::generic::Model;
use flatmech::{Error, Settings, Statistics};

use crate::Strict;

/// In seconds, between two rows.
const EVERY: f64 = 0.01;
/// A thousand times tighter than the default.
const TIGHT: f64 = 1e-7;

/// A model's outputs over its cycle.
#[derive(Debug)]
pub struct Trace {
    rows: Vec<Vec<f64>>,
    /// For each output, its name and the least root mean square that its error is measured against.
    outputs: Vec<(String, f64)>,
    pub statistics: Statistics,
    pub warnings: Vec<String>,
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
        // An output that stays within a bar, a millimetre or a centimetre a second of zero shows nothing of a machine.
        let least = |unit: &str| {
            [("Pa", 1e5), ("m/s", 1e-2)].iter().find(|known| known.0 == unit).map_or(1e-3, |known| known.1)
        };
        let outputs: Vec<_> = sim.output_list().map(|output| (output.name.to_owned(), least(output.unit))).collect();
        let mut rows = vec![vec![0.0; outputs.len()]; (sim.cycle_duration().unwrap_or(1.0) / EVERY).round() as usize];
        for row in &mut rows {
            sim.advance_cycle(EVERY)?;
            sim.output_values(row);
        }
        let warnings = sim.warnings().map(|warning| warning.to_string()).collect();
        Ok(Self { rows, outputs, statistics: sim.statistics(), warnings })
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
}
