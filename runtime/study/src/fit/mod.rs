//! Fits a model's parameters to logs.

mod descent;
mod problem;
mod search;
mod series;
mod slopes;
mod solution;
mod uncertainty;
mod unknowns;

/// What to fit, and how.
#[derive(Clone, Debug, Default)]
pub struct Fit {
    unknowns: Vec<(String, Option<[f64; 2]>)>,
    /// How each log begins. Without it, its start is fitted only if that makes the fit much better.
    pub start: Option<Start>,
    /// Whether readings that are far from the rest get little weight.
    pub robust: bool,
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
}

/// Whether each log begins in the model's own start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Start {
    /// The logs begin as the model does.
    Model,
    /// The positions, speeds and pressures with which each log begins are fitted.
    Fitted,
}

/// Where a fit has ended. All is in SI.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fitted {
    /// The fitted parameters.
    pub names: Vec<String>,
    /// Their values.
    pub values: Vec<f64>,
    /// Their covariance, by rows. The roots of its diagonal are their standard errors.
    pub covariance: Vec<Vec<f64>>,
    /// The root mean square residual of each signal that the logs hold.
    pub residuals: Vec<(String, f64)>,
    /// The iterations of the whole search.
    pub iterations: usize,
    /// The reasons to doubt the fitted values.
    pub warnings: Vec<String>,
    /// How the logs were read, and the result in words.
    pub notes: String,
}
