//! What an optimisation varies. Each variable is a share of the way from its lower bound to its upper one.

use flatmech_core::internal::{Arithmetic, System, find};
use flatmech_layout::{Datum, Description, Query, Text, Variable};

use super::Optimization;
use crate::error::Result;
use crate::gradient::Gradient;
use crate::{Found, Source, Study};

const MOST_VARIABLES: usize = 500;
pub const DURATION: &str = "duration";

pub fn duration_variable() -> Variable {
    let [name, unit, doc] = [DURATION, "s", ""].map(Text::copy);
    Variable { name, unit, doc, default: 0.0, guess_size: None, datum: Datum::Unknown, shown_unit: None }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Varied {
    Param(usize),
    /// An input, and the span in which it has this value.
    Input(usize, usize),
    Duration,
}

pub struct Design<'s> {
    study: &'s Study,
    pub variables: Vec<(Varied, [f64; 2])>,
    points: usize,
    /// The duration unless that varies, and the steps in any run. The spans then end on steps, however long it is.
    duration: f64,
    steps: f64,
}

impl Study {
    /// What an optimisation takes a name for: its variable, which gives the bounds their unit.
    #[doc(hidden)]
    pub fn varied_variable(&self, name: &str) -> Result<Variable> {
        let description = self.description();
        Ok(match *named(self, name, 1)?.first().ok_or("a table needs values")? {
            Varied::Param(param) => description.params[param].clone(),
            Varied::Input(input, _) => description.inputs[input].clone(),
            Varied::Duration => duration_variable(),
        })
    }
}

fn named(study: &Study, name: &str, points: usize) -> Result<Vec<Varied>> {
    let Description { params, inputs, .. } = study.description();
    let is_param = params.iter().any(|param| *param.name == *name);
    match find("input", name, inputs) {
        Ok(input) => Ok((0..points).map(|span| Varied::Input(input, span)).collect()),
        Err(_) if name == DURATION && !is_param => Ok(vec![Varied::Duration]),
        Err(_) => crate::fit::matches(study, name)?
            .iter()
            .map(|it| Ok(Varied::Param(find("parameter", &it.name, params)?)))
            .collect(),
    }
}

impl<'s> Design<'s> {
    pub fn new(study: &'s Study, optimization: &Optimization) -> Result<Self> {
        let (mut variables, points) = (Vec::<(Varied, [f64; 2])>::new(), optimization.points);
        if !(1..=MOST_VARIABLES).contains(&points) {
            return Err(format!("an input needs from 1 to {MOST_VARIABLES} points").into());
        }
        for (name, bounds @ [low, high]) in &optimization.varied {
            let own = named(study, name.trim(), points)?;
            if !(low < high && (high - low).is_finite() && (*low > 0.0 || own != [Varied::Duration])) {
                return Err(format!(
                    "`{name}` needs two finite bounds, the lower first; a duration's must be positive"
                )
                .into());
            }
            variables.retain(|known| !own.contains(&known.0));
            variables.extend(own.into_iter().map(|varied| (varied, *bounds)));
        }
        if !(1..=MOST_VARIABLES).contains(&variables.len()) {
            return Err(format!("from 1 to {MOST_VARIABLES} values may vary, but {} do", variables.len()).into());
        }
        let longest = variables.iter().find(|it| it.0 == Varied::Duration).map(|it| it.1[1]);
        let duration = longest.map_or_else(|| study.duration_with(None), Ok)?;
        let steps = points as f64 * (duration / (points as f64 * study.settings.step) - 1e-9).ceil();
        Ok(Self { study, variables, points, duration, steps })
    }

    /// The study's own values, with each input as the cycle has it, or else at this share of its bounds.
    pub fn first(&self, level: Option<f64>) -> Result<Vec<f64>> {
        let (model, layout) = (self.study.model(), &self.study.description().layout);
        let (mut point, mut constants) = (self.study.start()?.point().to_vec(), vec![0.0; model.sizes().constants]);
        model.prepare(&mut constants, &point);
        let duration = self.study.duration_with(None).unwrap_or(self.duration).min(self.duration);
        let shares = self.variables.iter().map(|&(varied, [low, high])| {
            let value = match varied {
                Varied::Param(param) => self.study.param_values()[param],
                Varied::Duration => duration,
                Varied::Input(input, span) => {
                    let mut inputs = vec![0.0; layout.inputs];
                    point[layout.time()] = duration * (span as f64 + 0.5) / self.points as f64;
                    model.query(Query::Cycle, &constants, &point, &mut inputs);
                    level.map_or(inputs[input], |level| low + level * (high - low))
                }
            };
            ((value - low) / (high - low)).clamp(0.0, 1.0)
        });
        Ok(shares.collect())
    }

    fn values(&self, shares: &[f64]) -> impl Iterator<Item = (Varied, f64)> {
        self.variables.iter().zip(shares).map(|(&(varied, [low, high]), share)| (varied, low + share * (high - low)))
    }

    pub fn duration(&self, shares: &[f64]) -> f64 {
        self.values(shares).find(|it| it.0 == Varied::Duration).map_or(self.duration, |it| it.1)
    }

    pub fn params(&self, shares: &[f64]) -> Vec<Found> {
        let params = &self.study.description().params;
        let each = self.values(shares).filter_map(|(varied, value)| match varied {
            Varied::Param(param) => Some(Found::new(&params[param], value, None)),
            _ => None,
        });
        each.collect()
    }

    /// The columns of a log, whose last row is the run's end.
    pub fn inputs(&self, shares: &[f64]) -> Vec<(String, Vec<f64>)> {
        let times = (0..=self.points).map(|span| self.duration(shares) * span as f64 / self.points as f64);
        let mut columns = vec![("t".to_owned(), times.collect())];
        for (index, input) in self.study.description().inputs.iter().enumerate() {
            let own: Vec<f64> = self
                .values(shares)
                .filter(|it| matches!(it.0, Varied::Input(own, _) if own == index))
                .map(|it| it.1)
                .collect();
            columns.extend(own.last().map(|last| (input.name.to_string(), [&own[..], &[*last]].concat())));
        }
        columns.truncate(if columns.len() > 1 { usize::MAX } else { 0 });
        columns
    }

    /// The study and the log of one design.
    pub fn run(&self, shares: &[f64]) -> Result<(Study, Option<Source>)> {
        let (mut study, duration, inputs) = (self.study.clone(), self.duration(shares), self.inputs(shares));
        study.take_found(&self.params(shares))?;
        (study.duration, study.every, study.settings.step) = (Some(duration), None, duration / self.steps);
        study.progress = self.study.progress.of_part();
        Ok((study, (!inputs.is_empty()).then(|| Source::columns(inputs))))
    }

    /// A gradient by the variables. That by the duration is left at zero.
    pub fn slopes(&self, gradient: &Gradient) -> Vec<f64> {
        let slope = |varied: Varied| match varied {
            Varied::Param(param) => gradient.params[param].1,
            Varied::Input(input, span) => {
                gradient.input(&self.study.description().inputs[input].name).map_or(0.0, |rows| rows[span])
            }
            Varied::Duration => 0.0,
        };
        self.variables.iter().map(|&(varied, [low, high])| slope(varied) * (high - low)).collect()
    }
}
