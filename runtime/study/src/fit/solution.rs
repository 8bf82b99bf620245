//! Sets a fit up.

use std::time::{Duration, Instant};

use nalgebra::DMatrix;

use super::prior::precision;
use super::problem::{Case, Problem, Scope};
use super::search::Search;
use super::unknowns::{Kind, Unknown};
use super::{Fit, Fitted};
use crate::beginning::{self, FirstRow, States, has_stored_start, stays_off};
use crate::error::Result;
use crate::{Source, Start, Study};

impl Study {
    /// Fits parameters to logs of the model's sensors, outputs and inputs, starting from the study's own values.
    /// [`Progress::best`](crate::Progress::best) has the best values at any time.
    ///
    /// # Errors
    /// If a log cannot be read, or the model cannot run with the first values.
    pub fn fit(&self, logs: &[Source], fit: &Fit) -> Result<Fitted> {
        let (began, time_limit) = (Instant::now(), fit.time_limit.map(Duration::try_from_secs_f64).transpose());
        let time_limit = time_limit.map_err(|_| "a time limit must be positive and finite")?;
        let mut problem = Problem::new(self, logs, fit)?;
        let (first, param_count) = (problem.first_values(), problem.param_count);
        let durations = problem.cases.iter().map(|case| self.duration_within(&case.log)).collect();
        let whole = Scope { free: param_count, durations, is_whole: true };

        // A first guess may be far off, so only the fitted run can say more of a log's units than its first row does.
        let mut warnings = Vec::new();
        for log in 0..logs.len() {
            warnings
                .extend(problem.course(&first, &whole, log, 0)?.comparison.iter().flat_map(|it| it.first_warnings()));
        }
        let starts: Vec<Option<Start>> = logs.iter().map(|log| log.start.or(fit.start)).collect();
        let fitted = problem.choose_starts(&starts, warnings.is_empty())?;
        let samples = problem.measure_swings(&whole).map_err(|error| {
            format!("the fit cannot begin, as the run with {} fails: {error}", problem.reached(&first))
        })?;
        if samples <= param_count {
            return Err(format!("{samples} samples are too few to fit {param_count} parameters").into());
        }
        let mut search = Search::new(&problem, &whole, began, time_limit);
        let found = search.run(fitted);
        let judged =
            found.and_then(|(minimum, free)| problem.judge(&minimum, &Scope { free, ..whole.clone() }, &search));
        self.progress.check()?;
        // A log in the wrong unit is the true cause of whatever follows.
        let mut fitted =
            judged.map_err(|error| warnings.iter().fold(error.to_string(), |text, it| format!("{text}; {it}")))?;
        fitted.warnings.retain(|warning| !warnings.contains(warning));
        warnings.append(&mut fitted.warnings);
        Ok(Fitted { warnings, ..fitted })
    }
}

impl<'a> Problem<'a> {
    fn new(study: &'a Study, sources: &[Source], fit: &Fit) -> Result<Self> {
        let logs = study.read_measured(sources)?;
        if let Some(source) = sources.iter().find(|source| !(source.weight > 0.0 && source.weight.is_finite())) {
            return Err(format!("the weight of `{}` must be positive", source.path().display()).into());
        }
        let studies = logs.iter().map(|log| study.for_log(Some(log))).collect::<Result<Vec<_>>>()?;
        let unknowns = Unknown::list(study, fit, (sources, &studies))?;
        let needs_states = logs
            .iter()
            .any(|log| has_stored_start(log) || log.start.or(fit.start).is_some_and(|it| it != Start::Model));
        let cases = logs.into_iter().zip(studies).zip(sources);
        let cases =
            cases.map(|((log, study), source)| Case { log, study, weight: source.weight, is_from_first_row: false });
        let (states, prior) = (States { list: Vec::new(), least: Vec::new() }, DMatrix::zeros(0, 0));
        let (cases, param_count) = (cases.collect(), unknowns.len());
        let mut problem = Self {
            study,
            cases,
            unknowns,
            param_count,
            states,
            prior,
            is_robust: fit.robust,
            swings: Vec::new(),
            last_start: Default::default(),
        };
        if needs_states || fit.start.is_none() {
            match States::of(&problem.study_at(&problem.first_values(), Some(0))?.start()?) {
                Ok(states) => problem.states = states,
                Err(error) if needs_states => return Err(error),
                Err(_) => {}
            }
        }
        Ok(problem)
    }

    /// Settles how each log begins, and adds the unknowns of the starts that must be fitted and then of those that may be.
    /// Gives how many unknowns there are without the latter.
    fn choose_starts(&mut self, starts: &[Option<Start>], trusts_units: bool) -> Result<usize> {
        let is_open =
            |log: &usize| starts[*log].is_none_or(|it| it == Start::Fitted) && !has_stored_start(&self.cases[*log].log);
        let open: Vec<usize> = (0..starts.len()).filter(is_open).collect();
        let is_off = trusts_units && !self.states.list.is_empty() && self.are_first_rows_off(&open)?;
        for (log, case) in self.cases.iter_mut().enumerate() {
            case.is_from_first_row = starts[log] == Some(Start::FirstRow) || is_off && open.contains(&log);
        }
        let mut fitted = 0;
        for wanted in [Some(Start::Fitted), None] {
            fitted = self.unknowns.len();
            for log in (0..starts.len()).filter(|&log| starts[log] == wanted) {
                for (index, state) in self.states.list.iter().enumerate() {
                    let (variable, bounds) = (
                        beginning::variable(self.study.description(), &state.name)?,
                        [f64::NEG_INFINITY, f64::INFINITY],
                    );
                    let (kind, log) = (Kind::Start(index), Some(log));
                    self.unknowns.push(Unknown {
                        kind,
                        variable,
                        log,
                        first: 0.0,
                        floor: state.size,
                        bounds,
                        spread: None,
                    });
                }
            }
        }
        self.prior = precision(&self.unknowns, &self.study.model().checked().tables);
        Ok(fitted)
    }

    /// Whether some logs begin where no values of the unknowns would put the model.
    fn are_first_rows_off(&self, logs: &[usize]) -> Result<bool> {
        let (first, mut all) = (self.first_values(), DMatrix::zeros(0, 1 + self.param_count));
        for &log in logs {
            let (study, (indices, columns)) = (self.study_at(&first, Some(log))?, self.columns(log, self.param_count));
            let misses =
                FirstRow::of(&study, &self.cases[log].log).misses(&self.own_start(&study, &columns)?, &columns)?;
            let earlier = all.nrows();
            all.resize_vertically_mut(earlier + misses.nrows(), 0.0);
            for (column, own) in [0].into_iter().chain(indices.iter().map(|index| 1 + index)).zip(misses.column_iter())
            {
                all.view_range_mut(earlier.., column).copy_from(&own);
            }
        }
        Ok(stays_off(all))
    }
}
