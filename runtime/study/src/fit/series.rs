//! One signal's residuals in a trial, and their weights.
//!
//! Each signal is weighted by its own residuals, which is the likeliest fit when the size of its noise is unknown.
//! A fit holds several numbers for each reading, so they are `f32`: seven digits of a difference are plenty.

/// The degrees of freedom of Student's t, which is the robust loss. Lange, Little and Taylor (1989) advise 4.
pub const FREEDOM: f64 = 4.0;
const SCALE_ITERATIONS: usize = 20;

#[derive(Clone, Default)]
pub struct Series {
    pub residuals: Vec<f32>,
    /// Each reading's noise, or just one for as long as they are all the same.
    noises: Vec<f32>,
    /// Where each log's readings end.
    pub ends: Vec<usize>,
    /// What is added to each squared residual, and the variance of them all, in units of the noise.
    floor: f64,
    variance: f64,
    is_robust: bool,
}

impl Series {
    pub fn push(&mut self, residual: f64, noise: f64) {
        let noise = noise as f32;
        if self.noises != [noise] {
            self.noises.resize(self.residuals.len(), self.noises.first().copied().unwrap_or(noise));
            self.noises.push(noise);
        }
        self.residuals.push(residual as f32);
    }

    pub fn places(&self) -> std::ops::Range<usize> {
        0..self.residuals.len()
    }

    /// The places of each log's readings.
    pub fn logs(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        [0].iter().chain(&self.ends).zip(&self.ends).map(|(&start, &end)| start..end)
    }

    pub fn residual(&self, at: usize) -> f64 {
        self.residuals[at].into()
    }

    pub fn noise(&self, at: usize) -> f64 {
        self.noises[at.min(self.noises.len() - 1)].into()
    }

    /// The residuals in units of the noise.
    pub fn scaled(&self) -> impl Iterator<Item = f64> {
        self.places().map(|at| self.residual(at) / self.noise(at))
    }

    fn square(&self, at: usize) -> f64 {
        (self.residual(at) / self.noise(at)).powi(2) + self.floor
    }

    /// The robust loss gives an outlier less than its full weight.
    fn share(&self, at: usize) -> f64 {
        if self.is_robust { (FREEDOM + 1.0) / (FREEDOM + self.square(at) / self.variance) } else { 1.0 }
    }

    /// The reciprocal of a reading's standard deviation.
    pub fn weight(&self, at: usize) -> f64 {
        (self.share(at) / self.variance).sqrt() / self.noise(at)
    }

    pub fn weighted(&self) -> Vec<f32> {
        self.places().map(|at| (self.residual(at) * self.weight(at)) as f32).collect()
    }

    /// Finds the weights, and gives the cost. No reading counts as more exact than `finest` times its noise.
    pub fn weigh(&mut self, finest: f64, is_robust: bool) -> f64 {
        if self.residuals.is_empty() {
            return 0.0;
        }
        (self.floor, self.variance, self.is_robust) = (finest * finest + 1e-100, f64::INFINITY, is_robust);
        for _ in 0..if is_robust { SCALE_ITERATIONS } else { 1 } {
            // Dividing by the shares and not the count has the same fixed point, and reaches it sooner (Kent and others, 1994).
            let shares = self.places().map(|at| (self.share(at), self.square(at)));
            let (squares, count) =
                shares.fold((0.0, 0.0), |sum, (share, square)| (sum.0 + share * square, sum.1 + share));
            self.variance = squares / count;
        }
        let tails = self.places().filter(|_| is_robust).map(|at| (self.square(at) / self.variance / FREEDOM).ln_1p());
        self.residuals.len() as f64 * self.variance.ln() + (FREEDOM + 1.0) * tails.sum::<f64>()
    }
}

pub fn rms(values: impl Iterator<Item = f64>) -> f64 {
    let (count, squares) = values.fold((0.0, 0.0), |(count, squares), value| (count + 1.0, squares + value * value));
    if count > 0.0 { f64::sqrt(squares / count) } else { 0.0 }
}
