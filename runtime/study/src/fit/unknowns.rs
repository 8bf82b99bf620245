//! What a fit may change, and how far.
//!
//! The search moves each unknown's *level*, which is its logarithm but near zero, where it goes over into the value itself.

use flatmech_core::generic::Model;
use flatmech_core::internal::usual_size;
use flatmech_dsl::{TableParam, parse_quantity};
use flatmech_layout::{Datum, Variable};
use wildmatch::WildMatch;

use super::{Fit, Spread};
use crate::error::Result;
use crate::study::OFFSET;
use crate::values::value_of;
use crate::wording::Remedy;
use crate::{Source, Study};

/// The factor by which a value may change in one iteration.
const LONGEST_RATIO: f64 = 4.0;
/// Below this share of its first value, a positive parameter counts as near zero. For a table, it is the second share
/// of its largest value.
const NEARLY_ZERO: (f64, f64) = (0.01, 0.05);
/// Enough to find a limit to the last digit.
const BISECTIONS: usize = 60;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Param(usize),
    Offset,
    /// How far one of the independent values of a log's state is from where that would begin otherwise.
    Start(usize),
}

#[derive(Clone)]
pub struct Unknown {
    pub kind: Kind,
    pub variable: Variable,
    /// The log to which alone it belongs.
    pub log: Option<usize>,
    /// Where the search begins.
    pub first: f64,
    /// The size below which its level is no longer a logarithm.
    pub floor: f64,
    pub bounds: [f64; 2],
    /// The standard deviation of its level, if the user has given one.
    pub spread: Option<f64>,
}

/// The table of which a parameter is one value.
pub fn table_of<'s>(study: &'s Study, name: &str) -> Option<&'s TableParam> {
    study.model().checked().tables.iter().find(|table| table.values.iter().any(|value| value.0 == name))
}

/// The parameters and the offsets that a name stands for. Only a pattern that ends in `.offset` finds offsets.
pub fn matches(study: &Study, pattern: &str) -> Result<Vec<Variable>> {
    let (description, pattern) = (study.description(), pattern.trim());
    let wild = WildMatch::new(pattern);
    let is_in_table = |name: &str| table_of(study, name).is_some_and(|table| wild.matches(&table.name));
    let is_in_vector = |name: &str| name.rsplit_once('.').is_some_and(|(vector, _)| wild.matches(vector));
    // The start solves for a guess anew in each run.
    let params = description.params.iter().filter(|param| param.guess_size.is_none() || *param.name == *pattern);
    let params = params.filter(|it| wild.matches(&it.name) || is_in_table(&it.name) || is_in_vector(&it.name));
    let offsets = description.sensors.iter().map(|sensor| format!("{}{OFFSET}", sensor.name));
    let offsets = offsets.filter(|name| pattern.ends_with(OFFSET) && wild.matches(name));
    let found = params
        .map(|param| Ok(param.clone()))
        .chain(offsets.map(|name| study.variable(&name)))
        .collect::<Result<Vec<_>>>()?;
    match found.is_empty() {
        true if pattern.contains(['*', '?']) => {
            Err(format!("no parameter matches `{}`", pattern.escape_debug()).into())
        }
        true if pattern.starts_with(crate::beginning::PREFIX) => {
            Err(format!("`{pattern}` is fitted with the whole start").into())
        }
        true => Ok(vec![study.variable(pattern)?]),
        false => Ok(found),
    }
}

impl Unknown {
    /// Those that all logs share, and then each log's own. `studies` has each log's own values.
    pub fn list(study: &Study, fit: &Fit, (sources, studies): (&[Source], &[Study])) -> Result<Vec<Self>> {
        let description = study.description();
        let marked = description.estimated.iter().map(|estimated| &description.params[estimated.param]);
        let marked: Vec<_> =
            marked.filter(|it| it.guess_size.is_none()).map(|it| (it.name.to_string(), None)).collect();
        let is_named = !fit.unknowns.is_empty() || sources.iter().any(|source| !source.estimate.is_empty());
        let shared = if is_named { &fit.unknowns } else { &marked }.iter().map(|(name, bounds)| (name, *bounds, None));
        let own = sources
            .iter()
            .enumerate()
            .flat_map(|(log, it)| it.estimate.iter().map(move |name| (name, None, Some(log))));
        let mut unknowns: Vec<Self> = Vec::new();
        for (name, bounds, log) in shared.chain(own) {
            for variable in matches(study, name)? {
                let shared =
                    unknowns.iter().find(|it| it.variable.name == variable.name && it.log.is_none() && log.is_some());
                let unknown = Self::new(
                    log.map_or(study, |log| &studies[log]),
                    variable,
                    bounds.or(shared.map(|it| it.bounds)),
                    log,
                )?;
                unknowns.retain(|other| other.variable.name != unknown.variable.name || other.log != log);
                unknowns.push(unknown);
            }
        }
        if unknowns.is_empty() {
            return Err((study.advice)(Remedy::NameUnknowns).into());
        }
        for (name, spread) in &fit.spreads {
            let variables = matches(study, name)?;
            let mut own = unknowns
                .iter_mut()
                .filter(|it| variables.iter().any(|named| named.name == it.variable.name))
                .peekable();
            own.peek().ok_or_else(|| format!("`{name}` has a spread, but is not fitted"))?;
            own.try_for_each(|unknown| {
                unknown.believe(spread).map_err(|message| format!("the spread of `{name}`: {message}"))
            })?;
        }
        Ok(unknowns)
    }

    fn new(study: &Study, variable: Variable, bounds: Option<[f64; 2]>, log: Option<usize>) -> Result<Self> {
        let (params, values, name) = (&study.description().params, study.param_values(), &*variable.name);
        let place = |name: &str| params.iter().position(|param| *param.name == *name);
        let given = place(name).map_or_else(|| study.offset(name.trim_end_matches(OFFSET)), |param| values[param]);
        let table = table_of(study, name);
        let table =
            table.map(|table| Vec::from_iter(table.values.iter().filter_map(|value| Some(values[place(&value.0)?]))));
        let peers = table.as_deref().unwrap_or(std::slice::from_ref(&given));
        let largest = peers.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
        let is_positive = place(name).is_some()
            && variable.datum != Datum::Angle
            && largest > 0.0
            && peers.iter().all(|it| *it >= 0.0);
        let bounds = bounds.unwrap_or([if is_positive { 0.0 } else { f64::NEG_INFINITY }, f64::INFINITY]);
        if bounds[0].partial_cmp(&bounds[1]).is_none_or(std::cmp::Ordering::is_ge) {
            return Err(format!("the lower bound of `{name}` must be below the upper one").into());
        }
        let first = given.clamp(bounds[0], bounds[1]);
        let floor = match largest.max(first.abs()) {
            0.0 => usual_size(&variable),
            largest if table.is_some() => NEARLY_ZERO.1 * largest,
            _ if first > 0.0 && bounds[0] >= 0.0 => NEARLY_ZERO.0 * first,
            // An angle's zero, and an offset's, is no smaller than any other value.
            largest if variable.datum == Datum::Unknown => largest,
            largest => largest.max(usual_size(&variable)),
        };
        Ok(Self {
            kind: place(name).map_or(Kind::Offset, Kind::Param),
            variable,
            log,
            first,
            floor,
            bounds,
            spread: None,
        })
    }

    fn believe(&mut self, spread: &Spread) -> std::result::Result<(), String> {
        let amount = match spread {
            Spread::Amount(amount) => *amount,
            Spread::Share(share) => share * self.first.abs(),
            Spread::Text(text) if text.trim().ends_with('%') => parse_quantity(text)?.value * self.first.abs(),
            Spread::Text(text) => value_of(&Variable { datum: Datum::Difference, ..self.variable.clone() }, text)?,
        };
        // A table's zeros have no share, and keep to their neighbours.
        let amount = if amount == 0.0 && self.first == 0.0 && self.bounds[0] == 0.0 { self.floor } else { amount };
        if !(amount > 0.0 && amount.is_finite()) {
            return Err(if self.first == 0.0 {
                "it starts at zero, so give a positive amount, and no share"
            } else {
                "it must be positive"
            }
            .to_owned());
        }
        self.spread = Some(amount / self.scale(self.first));
        Ok(())
    }

    /// Zero at the first value.
    pub fn level(&self, value: f64) -> f64 {
        (value / self.floor).asinh() - (self.first / self.floor).asinh()
    }

    pub fn value(&self, level: f64) -> f64 {
        self.floor * (level + (self.first / self.floor).asinh()).sinh()
    }

    /// How much the value changes with its level.
    pub fn scale(&self, value: f64) -> f64 {
        value.hypot(self.floor)
    }

    pub fn is_positive(&self) -> bool {
        matches!(self.kind, Kind::Param(_)) && self.first > self.floor && self.bounds[0] >= 0.0
    }

    /// How far it may go from a value in one iteration.
    pub fn reach(&self, value: f64) -> [f64; 2] {
        let longest =
            if matches!(self.kind, Kind::Start(_)) { crate::beginning::LONGEST_MOVE } else { LONGEST_RATIO.ln() };
        [-longest, longest].map(|step| self.value(self.level(value) + step))
    }

    /// The value nearest to `wanted` that its bounds and the model's `require`s allow, coming from that among `params`.
    pub fn allowed(&self, wanted: f64, model: &Model, params: &[f64]) -> f64 {
        let wanted = wanted.clamp(self.bounds[0], self.bounds[1]);
        let Kind::Param(param) = self.kind else { return wanted };
        let (mut changed, mut good, mut bad) = (params.to_vec(), params[param], wanted);
        let mut allows = |value: f64| {
            changed[param] = value;
            model.allows(&changed)
        };
        if allows(wanted) {
            return wanted;
        }
        // Most limits lie at zero. One that must only be neared is, as a model breaks down just beside it.
        if good * bad <= 0.0 && allows(1e-9 * good) {
            match (allows(0.0), bad != 0.0 && allows(1e-9 * bad)) {
                (false, _) => return good / LONGEST_RATIO,
                (true, false) => return 0.0,
                (true, true) => {}
            }
        }
        for _ in 0..BISECTIONS {
            let middle = 0.5 * (good + bad);
            *(if allows(middle) { &mut good } else { &mut bad }) = middle;
        }
        good
    }
}
