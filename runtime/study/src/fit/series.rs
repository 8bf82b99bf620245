//! One signal's residuals in a trial, and their weights.
//!
//! Each signal is weighted by its own residuals, which is the likeliest fit when the size of its noise is unknown.
//! A fit holds several numbers for each reading, so they are `f32`: seven digits of a difference are plenty.

/// The degrees of freedom of Student's t, which is the robust loss. Lange, Little and Taylor (1989) advise 4.
pub const FREEDOM: f64 = 4.0;
const SCALE_ITERATIONS: usize = 20;

/// The readings of one log.
#[derive(Clone, Default)]
pub struct Piece {
    residuals: Vec<f32>,
    /// Each reading's noise, or just one for as long as they are all the same.
    noises: Vec<f32>,
}

impl Piece {
    pub fn push(&mut self, residual: f64, noise: f64) {
        let noise = noise as f32;
        if self.noises != [noise] {
            self.noises.resize(self.residuals.len(), self.noises.first().copied().unwrap_or(noise));
            self.noises.push(noise);
        }
        self.residuals.push(residual as f32);
    }

    pub fn len(&self) -> usize {
        self.residuals.len()
    }

    /// A reading's residual and its noise.
    pub fn at(&self, place: usize) -> [f64; 2] {
        [self.residuals[place].into(), self.noises[place.min(self.noises.len() - 1)].into()]
    }

    pub fn readings(&self) -> impl Iterator<Item = [f64; 2]> + Clone {
        (0..self.len()).map(|place| self.at(place))
    }
}

#[derive(Clone, Default)]
pub struct Series {
    /// One for each log.
    pub pieces: Vec<Piece>,
    /// What is added to each squared residual, and the variance of them all, in units of the noise.
    floor: f64,
    variance: f64,
    is_robust: bool,
}

impl Series {
    pub fn len(&self) -> usize {
        self.pieces.iter().map(Piece::len).sum()
    }

    pub fn readings(&self) -> impl Iterator<Item = [f64; 2]> + Clone {
        self.pieces.iter().flat_map(Piece::readings)
    }

    /// The residuals in units of the noise.
    pub fn scaled(&self) -> impl Iterator<Item = f64> {
        self.readings().map(|[residual, noise]| residual / noise)
    }

    fn square(&self, [residual, noise]: [f64; 2]) -> f64 {
        (residual / noise).powi(2) + self.floor
    }

    /// The robust loss gives an outlier less than its full weight.
    fn share(&self, reading: [f64; 2]) -> f64 {
        if self.is_robust { (FREEDOM + 1.0) / (FREEDOM + self.square(reading) / self.variance) } else { 1.0 }
    }

    /// The reciprocal of a reading's standard deviation.
    pub fn weight(&self, reading: [f64; 2]) -> f64 {
        (self.share(reading) / self.variance).sqrt() / reading[1]
    }

    pub fn weighted(&self) -> Vec<f32> {
        self.readings().map(|reading| (reading[0] * self.weight(reading)) as f32).collect()
    }

    /// The sum of something over the readings, each of which counts with its log's worth.
    fn sum(&self, worths: &[f64], term: impl Fn([f64; 2]) -> f64) -> f64 {
        self.pieces.iter().zip(worths).map(|(piece, worth)| worth * piece.readings().map(&term).sum::<f64>()).sum()
    }

    pub fn count(&self, worths: &[f64]) -> f64 {
        self.pieces.iter().zip(worths).map(|(piece, worth)| worth * piece.len() as f64).sum()
    }

    /// Finds the weights, and gives the cost. No reading counts as more exact than `finest` times its noise.
    pub fn weigh(&mut self, worths: &[f64], finest: f64, is_robust: bool) -> f64 {
        if self.len() == 0 {
            return 0.0;
        }
        (self.floor, self.variance, self.is_robust) = (finest * finest + 1e-100, f64::INFINITY, is_robust);
        for _ in 0..if is_robust { SCALE_ITERATIONS } else { 1 } {
            // Dividing by the shares and not the count has the same fixed point, and reaches it sooner (Kent and others, 1994).
            self.variance =
                self.sum(worths, |it| self.share(it) * self.square(it)) / self.sum(worths, |it| self.share(it));
        }
        let tails =
            if is_robust { self.sum(worths, |it| (self.square(it) / self.variance / FREEDOM).ln_1p()) } else { 0.0 };
        self.count(worths) * self.variance.ln() + (FREEDOM + 1.0) * tails
    }
}

pub fn rms(values: impl Iterator<Item = f64>) -> f64 {
    let (count, squares) = values.fold((0.0, 0.0), |(count, squares), value| (count + 1.0, squares + value * value));
    if count > 0.0 { f64::sqrt(squares / count) } else { 0.0 }
}
