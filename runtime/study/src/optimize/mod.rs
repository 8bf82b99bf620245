//! Finds the parameters and the histories of inputs that make a run best, within limits.

mod design;
mod goal;
mod search;

use crate::Found;

/// What to make best, and what may change for that.
#[derive(Clone, Debug)]
pub struct Optimization {
    objective: String,
    is_maximum: bool,
    limits: Vec<String>,
    varied: Vec<(String, [f64; 2])>,
    /// For how many equal spans of the run each varied input has a value. It is 20 unless it is set.
    pub points: usize,
    /// In seconds of the wall clock. The search then ends with the best that it has found.
    pub time_limit: Option<f64>,
}

impl Optimization {
    /// Makes a statistic least. It is one of a sweep's, such as `max:pressure`, or `duration`.
    #[must_use]
    pub fn minimize(statistic: &str) -> Self {
        let (limits, varied) = Default::default();
        Self { objective: statistic.to_owned(), is_maximum: false, limits, varied, points: 20, time_limit: None }
    }

    /// Makes one greatest.
    #[must_use]
    pub fn maximize(statistic: &str) -> Self {
        Self { is_maximum: true, ..Self::minimize(statistic) }
    }

    /// Adds a limit, such as `max:pressure < 200 bar` or `final:angle == 90 deg`.
    #[must_use]
    pub fn subject_to(mut self, limit: &str) -> Self {
        self.limits.push(limit.to_owned());
        self
    }

    /// Lets a parameter, a table, an input's history or the `duration` vary between two bounds in SI.
    #[must_use]
    pub fn vary(mut self, name: &str, low: f64, high: f64) -> Self {
        self.varied.push((name.to_owned(), [low, high]));
        self
    }
}

/// A limit, where the search has ended.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Limit {
    /// As it was given.
    pub text: String,
    /// The value of its statistic, in SI.
    pub value: f64,
    /// Whether it holds, to a thousandth of its size.
    pub is_met: bool,
}

/// The best that was found. All is in SI.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Optimum {
    /// The varied parameters.
    pub params: Vec<Found>,
    /// `t` and each varied input, as the columns of a log that ends with the run. It is empty if no input was varied.
    pub inputs: Vec<(String, Vec<f64>)>,
    /// How long the run lasts.
    pub duration: f64,
    /// The value of the statistic that was made best.
    pub objective: f64,
    /// In their order.
    pub limits: Vec<Limit>,
    /// How many designs were tried.
    pub iterations: usize,
    /// The reasons to doubt it. A limit that is not met is one.
    pub warnings: Vec<String>,
    /// The result in words.
    pub notes: String,
}
