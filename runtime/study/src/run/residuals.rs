//! How far a run has been from each of a log's signals.

use super::comparison::Sample;

#[derive(Clone, Copy, Default)]
pub struct Residuals {
    pub count: u64,
    pub gated: u64,
    sum: f64,
    squares: f64,
    /// The largest, and the model's time then.
    pub worst: (f64, f64),
}

impl Residuals {
    pub fn add(&mut self, sample: &Sample, residual: f64) {
        if sample.is_gated {
            self.gated += 1;
            return;
        }
        (self.count, self.sum, self.squares) =
            (self.count + 1, self.sum + residual, self.squares + residual * residual);
        if residual.abs() > self.worst.0.abs() || self.count == 1 {
            self.worst = (residual, sample.time);
        }
    }

    pub fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }

    pub fn rms(&self) -> f64 {
        (self.squares / self.count as f64).sqrt()
    }
}
