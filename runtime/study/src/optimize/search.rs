//! Hands an optimisation to sequential quadratic programming, with the adjoint's gradients.
//!
//! The optimiser has two more variables. One stands for the objective, and is held above each of its measures. The other
//! is how far the limits are passed, which has its price: far from a design that meets them, their tangents may contradict.

use std::cell::RefCell;
use std::time::Instant;

use super::design::{Design, Varied};
use super::goal::{Goal, Measure};
use super::{Limit, Optimization, Optimum};
use crate::error::Result;
use crate::wording::shown;
use crate::{Best, Differentiable, Study, Table};

/// The share of its size by which a limit may be passed. The optimiser itself is allowed the second, which keeps the two
/// halves of an equation apart.
const SLACK: (f64, f64) = (1e-3, 2e-4);
/// A valve's dead band hides its lever from the gradient, so the inputs may also start at these shares of their bounds.
/// The best start comes first, and the others follow until the limits are met.
const LEVELS: [f64; 6] = [0.125, 0.25, 0.375, 0.625, 0.75, 0.875];
/// How many designs one round may try, and how many rounds there are. Each begins with no memory of curvature.
const TRIALS: usize = 150;
const ROUNDS: usize = 6;
/// A round that gains less than this share of the objective is the last.
const GAIN: f64 = 1e-3;
/// The price of passing the limits, in each one's size. It is more than any limit that is not at a cusp can gain.
const PRICE: f64 = 100.0;
/// The share by which the duration is moved to either side, as it moves every row.
const STRETCH: f64 = 2e-3;
/// What each function is where the model fails, in its size.
const FAILED: f64 = 1e3;

struct Evaluation {
    shares: Vec<f64>,
    run: Option<Differentiable>,
    /// Each goal's measures in turn, less its bound and in its size, and their gradients.
    values: Vec<f64>,
    gradients: Option<Vec<Vec<f64>>>,
}

/// How far a design is past its worst limit beyond the slack, and then its objective. Less is better.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Merit(f64, f64);

struct Search<'s> {
    study: &'s Study,
    design: Design<'s>,
    /// The objective, then the limits, and the size of each.
    goals: Vec<Goal>,
    sizes: Vec<f64>,
    latest: Option<Evaluation>,
    best: Option<(Merit, Vec<f64>, Table)>,
    /// The best since the present start.
    nearby: (Merit, Vec<f64>),
    trials: usize,
    began: Instant,
    time_limit: f64,
}

impl Search<'_> {
    fn is_late(&self) -> bool {
        self.began.elapsed().as_secs_f64() > self.time_limit
    }

    fn plain_run(&self, shares: &[f64]) -> Result<Table> {
        self.design.run(shares).and_then(|(study, log)| study.run(log.as_ref()))
    }

    fn measures(&self, table: &Table) -> Vec<Measure> {
        let goals = self.goals.iter().zip(&self.sizes).flat_map(|(goal, size)| {
            goal.measures(table).into_iter().map(move |Measure { value, weights }| Measure {
                value: (value - goal.sign * goal.bound) / size,
                weights: weights.into_iter().map(|(row, column, weight)| (row, column, weight / size)).collect(),
            })
        });
        goals.collect()
    }

    fn values(&self, table: &Table) -> Vec<f64> {
        self.measures(table)
            .iter()
            .map(|measure| if measure.value.is_finite() { measure.value } else { FAILED })
            .collect()
    }

    /// Keeps a design if it is the best so far, and gives its merit and its values.
    fn consider(&mut self, shares: &[f64], table: &Table) -> (Merit, Vec<f64>) {
        let values = self.values(table);
        let (objective, limits) = values.split_at(self.goals[0].count());
        let merit = Merit(
            limits.iter().fold(0.0, |worst, it| f64::max(worst, it - SLACK.0)),
            objective.iter().copied().fold(f64::MIN, f64::max),
        );
        self.trials += 1;
        if merit < self.nearby.0 {
            self.nearby = (merit, shares.to_vec());
        }
        if self.best.as_ref().is_none_or(|best| merit < best.0) {
            self.study.progress.improve(Best {
                iteration: self.trials,
                cost: self.goals[0].value(table),
                values: self.design.params(shares),
            });
            self.best = Some((merit, shares.to_vec(), table.clone()));
        }
        let share = self.began.elapsed().as_secs_f64() / self.time_limit;
        self.study.progress.reach(share.max(self.trials as f64 / (ROUNDS * TRIALS) as f64).min(1.0));
        (merit, values)
    }

    /// Once the time is up, every design fails at no cost, which ends the optimiser.
    fn evaluate(&mut self, shares: &[f64]) -> Evaluation {
        let run = (!self.is_late())
            .then(|| self.design.run(shares).and_then(|(study, log)| study.differentiate(log.as_ref())).ok())
            .flatten();
        let count = self.goals.iter().map(Goal::count).sum();
        let values = run.as_ref().map_or(vec![FAILED; count], |run| self.consider(shares, &run.table).1);
        Evaluation { shares: shares.to_vec(), run, values, gradients: None }
    }

    fn gradients(&self, Evaluation { shares, run, .. }: &Evaluation) -> Result<Vec<Vec<f64>>> {
        let run = run.as_ref().ok_or("the run has failed")?;
        let (measures, mut rows) = (self.measures(&run.table), vec![Vec::new(); run.table.columns[0].len()]);
        for (index, measure) in measures.iter().enumerate() {
            measure
                .weights
                .iter()
                .for_each(|&(row, column, weight)| rows[row].push((column * measures.len() + index, weight)));
        }
        let mut weigh =
            |row: usize, weights: &mut [f64]| rows[row].iter().for_each(|&(at, weight)| weights[at] += weight);
        let gradients = run.gradients(measures.len(), &mut weigh, &self.study.progress.of_part())?;
        let mut gradients: Vec<Vec<f64>> = gradients.iter().map(|gradient| self.design.slopes(gradient)).collect();
        if let Some(at) = self.design.variables.iter().position(|it| it.0 == Varied::Duration) {
            let [low, high] = self.design.variables[at].1;
            let step = STRETCH * self.design.duration(shares) / (high - low);
            let sides = self.study.in_parallel(&[1.0; 2], |side| {
                let mut shares = shares.clone();
                shares[at] += [-step, step][side];
                Ok(self.values(&self.plain_run(&shares)?))
            })?;
            gradients
                .iter_mut()
                .enumerate()
                .for_each(|(index, own)| own[at] = (sides[1][index] - sides[0][index]) / (2.0 * step));
        }
        gradients.iter_mut().flatten().filter(|slope| !slope.is_finite()).for_each(|slope| *slope = 0.0);
        Ok(gradients)
    }

    /// One of the optimiser's constraints, which holds where it is negative.
    fn constraint(&mut self, index: usize, variables: &[f64], gradient: Option<&mut [f64]>) -> f64 {
        let (shares, is_objective) = (&variables[..variables.len() - 2], index < self.goals[0].count());
        let above = shares.len() + usize::from(!is_objective);
        let mut latest = self.latest.take().filter(|it| it.shares == shares).unwrap_or_else(|| self.evaluate(shares));
        if let Some(gradient) = gradient {
            if latest.gradients.is_none() {
                latest.gradients = Some(self.gradients(&latest).unwrap_or_default());
            }
            gradient.fill(0.0);
            latest.gradients.iter().flatten().nth(index).inspect(|own| gradient[..shares.len()].copy_from_slice(own));
            gradient[above] = -1.0;
        }
        self.latest.insert(latest).values[index] - variables[above] - if is_objective { 0.0 } else { SLACK.1 }
    }
}

impl Study {
    /// Searches from the study's own values, and finds the optimum nearest to them. An input that is not varied follows
    /// the model's cycle.
    ///
    /// # Errors
    /// If a name is unknown, or the model cannot run with its first values. A limit that cannot be met is a warning.
    pub fn optimize(&self, optimization: &Optimization) -> Result<Optimum> {
        self.check()?;
        let (description, design, began) = (self.description(), Design::new(self, optimization)?, Instant::now());
        let limits =
            optimization.limits.iter().map(|text| Goal::of_limit(description, text)).collect::<Result<Vec<_>>>()?;
        let objective =
            Goal::read(description, &optimization.objective, if optimization.is_maximum { -1.0 } else { 1.0 })?;
        let (goals, time_limit) =
            ([vec![objective], limits.concat()].concat(), optimization.time_limit.unwrap_or(f64::INFINITY));
        let mut search = Search {
            study: self,
            design,
            goals,
            sizes: Vec::new(),
            latest: None,
            best: None,
            nearby: (Merit(0.0, 0.0), Vec::new()),
            trials: 0,
            began,
            time_limit,
        };

        let first = search.design.first(None)?;
        let table =
            search.design.run(&first).and_then(|(study, log)| study.differentiate(log.as_ref())).map(|run| run.table);
        let table = table.map_err(|error| format!("the search cannot begin, as the first run fails: {error}"))?;
        let others = LEVELS.map(|level| search.design.first(Some(level)).ok().filter(|shares| *shares != first));
        let others = others.into_iter().flatten().filter_map(|shares| Some((search.plain_run(&shares).ok()?, shares)));
        let starts: Vec<(Table, Vec<f64>)> = [(table, first.clone())].into_iter().chain(others).collect();
        let size = |goal: &Goal| match starts.iter().map(|start| goal.size(&start.0)).fold(0.0, f64::max) {
            _ if goal.bound != 0.0 => goal.bound.abs(),
            0.0 => 1.0,
            size => size,
        };
        search.sizes = search.goals.iter().map(size).collect();
        let consider = |(table, shares): (Table, Vec<f64>)| (search.consider(&shares, &table).0, shares);
        let mut starts: Vec<(Merit, Vec<f64>)> = starts.into_iter().map(consider).collect();
        starts.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
        let search = RefCell::new(search);
        for start in starts {
            if descend(&search, start)?.0 == 0.0 || search.borrow().is_late() {
                break;
            }
        }
        search.into_inner().optimum(optimization, &limits)
    }
}

/// Goes on from one design for as long as that gains, and gives the merit that it reaches.
fn descend(search: &RefCell<Search<'_>>, start: (Merit, Vec<f64>)) -> Result<Merit> {
    let (count, last) = (search.borrow().goals.iter().map(Goal::count).sum(), start.1.len());
    let objective = |variables: &[f64], gradient: Option<&mut [f64]>, (): &mut ()| {
        if let Some(gradient) = gradient {
            gradient.fill(0.0);
            gradient[last..].copy_from_slice(&[1.0, PRICE]);
        }
        variables[last] + PRICE * variables[last + 1]
    };
    let constraint = |index| {
        move |at: &[f64], slopes: Option<&mut [f64]>, (): &mut ()| search.borrow_mut().constraint(index, at, slopes)
    };
    let (constraints, bounds) = (
        Vec::from_iter((0..count).map(constraint)),
        [vec![(0.0, 1.0); last], vec![(-FAILED, FAILED), (0.0, FAILED)]].concat(),
    );
    search.borrow_mut().nearby = start;
    for _ in 0..ROUNDS {
        let (before, shares) = search.borrow().nearby.clone();
        let stop = slsqp::StopTols { xtol_abs: vec![1e-6; bounds.len()], ..Default::default() };
        // However it ends, the best design is the one that was kept on the way.
        let first = [shares, vec![before.1.clamp(-FAILED, FAILED), FAILED.min(before.0 + SLACK.0)]].concat();
        slsqp::minimize(objective, &first, &bounds, &constraints, (), TRIALS, Some(stop)).ok();
        search.borrow().study.progress.check()?;
        let after = search.borrow().nearby.0;
        if after.0 >= before.0 * (1.0 - GAIN) && before.1 - after.1 <= GAIN * after.1.abs() {
            break;
        }
    }
    Ok(search.borrow().nearby.0)
}

impl Search<'_> {
    fn optimum(self, optimization: &Optimization, limits: &[Vec<Goal>]) -> Result<Optimum> {
        let (_, shares, table) = self.best.as_ref().ok_or("no design has run")?;
        let (objective, params, duration) =
            (self.goals[0].value(table), self.design.params(shares), self.design.duration(shares));
        let mut notes =
            format!("  objective     {} = {}\n", optimization.objective, shown(&self.goals[0].variable, objective));
        let (mut warnings, mut sizes, mut results) = (table.warnings.clone(), &self.sizes[1..], Vec::new());
        for (text, goals) in optimization.limits.iter().zip(limits) {
            let (value, size) = (goals[0].value(table), sizes[0]);
            let is_met = goals.iter().all(|goal| goal.sign * (goal.value(table) - goal.bound) <= SLACK.0 * size);
            let reached = shown(&goals[0].variable, value);
            notes += &format!("  limit         {text}: {reached}\n");
            warnings.extend(
                (!is_met).then(|| format!("the limit {text} is not met; the nearest that was found is {reached}")),
            );
            results.push(Limit { text: text.clone(), value, is_met });
            sizes = &sizes[goals.len()..];
        }
        for param in &params {
            notes += &format!(
                "  varied        {} = {}\n",
                param.name,
                shown(&self.study.variable(&param.name)?, param.value)
            );
        }
        if self.design.variables.iter().any(|it| it.0 == Varied::Duration) {
            notes += &format!("  varied        duration = {} s\n", crate::wording::short(duration));
        }
        warnings.extend(self.is_late().then(|| "the time was up before the search had settled".to_owned()));
        let (inputs, iterations) = (self.design.inputs(shares), self.trials);
        Ok(Optimum { params, inputs, duration, objective, limits: results, iterations, warnings, notes })
    }
}
