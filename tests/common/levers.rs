//! A rough operator, for the soak tests and the benchmark.

/// Throws each input to a new place every so often.
#[derive(Clone)]
pub struct Operator {
    random: fastrand::Rng,
    inputs: Vec<f64>,
    steps_left: Vec<u32>,
}

impl Operator {
    pub fn new(seed: u64, inputs: usize) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), inputs: vec![0.0; inputs], steps_left: vec![0; inputs] }
    }

    /// The inputs for the next step. Holds last from one step to long enough for a whole stroke.
    pub fn inputs(&mut self) -> &[f64] {
        for (input, steps_left) in self.inputs.iter_mut().zip(&mut self.steps_left) {
            if *steps_left == 0 {
                let longest = [50, 1000, 4000, 12_000][self.random.usize(..4)];
                *steps_left = self.random.u32(1..longest);
                *input = [-1.0, 0.0, 1.0, 2.0 * self.random.f64() - 1.0][self.random.usize(..4)];
            }
            *steps_left -= 1;
        }
        &self.inputs
    }
}
