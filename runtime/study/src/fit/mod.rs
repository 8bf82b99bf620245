//! Fits a model's parameters to logs.

mod descent;
mod prior;
mod problem;
mod quadratic;
mod search;
mod series;
mod solution;
mod uncertainty;
mod unknowns;
mod verdict;

pub use unknowns::matches;

use crate::{Found, Start};

/// What to fit, and how.
///
/// A name may be that of a table, which stands for all its values, or a signal's `NAME.offset`. In any, `*` stands for
/// some letters and `?` for one.
#[derive(Clone, Debug, Default)]
pub struct Fit {
    unknowns: Vec<(String, Option<[f64; 2]>)>,
    spreads: Vec<(String, Spread)>,
    /// How each log begins that does not say so itself. Without it, the logs begin from their first rows if those are
    /// off the model's start, and their starts are fitted only if that makes the fit much better.
    pub start: Option<Start>,
    /// Whether readings that are far from the rest get little weight.
    pub robust: bool,
    /// In seconds of the wall clock. The fit then ends with the best that it has found.
    pub time_limit: Option<f64>,
}

/// How far from its first value an unknown is believed to be, as a standard deviation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Spread {
    /// In SI.
    Amount(f64),
    /// As a share of that value.
    Share(f64),
    /// Either as users write it, such as `30%` or `5 bar`.
    Text(String),
}

impl Fit {
    /// Fits these parameters. One that is positive stays so. With none, it fits those that the model marks with `estimate`.
    pub fn of(names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { unknowns: names.into_iter().map(|name| (name.into(), None)).collect(), ..Self::default() }
    }

    /// Fits this parameter too, between two bounds in SI, which may be infinite.
    #[must_use]
    pub fn within(mut self, name: &str, low: f64, high: f64) -> Self {
        self.unknowns.push((name.to_owned(), Some([low, high])));
        self
    }

    /// Fits this parameter too.
    #[must_use]
    pub fn and(mut self, name: &str) -> Self {
        self.unknowns.push((name.to_owned(), None));
        self
    }

    /// Holds an unknown near its first value. Without this, a positive one may well be ten times off.
    #[must_use]
    pub fn spread(mut self, name: &str, spread: Spread) -> Self {
        self.spreads.push((name.to_owned(), spread));
        self
    }
}

/// Where a fit has ended. All is in SI.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fitted {
    /// The fitted parameters and offsets that all logs share.
    pub names: Vec<String>,
    /// Their values.
    pub values: Vec<f64>,
    /// Their covariance, by rows. The roots of its diagonal are their standard errors.
    pub covariance: Vec<Vec<f64>>,
    /// The same, and after them what was found for single logs, with their fitted starts.
    pub found: Vec<Found>,
    /// The unknowns that the logs do not determine, which have stayed near their first values.
    pub undetermined: Vec<String>,
    /// The root mean square residual of each signal that the logs hold.
    pub residuals: Vec<(String, f64)>,
    /// The iterations of the whole search.
    pub iterations: usize,
    /// The reasons to doubt the fitted values.
    pub warnings: Vec<String>,
    /// How the logs were read, and the result in words.
    pub notes: String,
}
