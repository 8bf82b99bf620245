//! What a fit may change, and how far.

use flatmech_core::generic::Model;
use flatmech_core::internal::{Independent, find};
use flatmech_layout::{Datum, Description, Role};

use super::Fit;
use crate::Study;
use crate::error::Result;
use crate::wording::Remedy;

/// The factor by which a positive parameter may change in one iteration.
const LONGEST_RATIO: f64 = 4.0;
/// Below this share of its first value, a positive parameter may go all the way to zero.
const NEARLY_ZERO: f64 = 0.01;
/// The share of its usual size by which a value of the starting state may change in one iteration.
const LONGEST_STATE_MOVE: f64 = 0.3;
/// Enough to find a limit to the last digit.
const BISECTIONS: usize = 60;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A parameter that stays positive or zero, and one that may have any sign.
    Positive(usize),
    Signed(usize),
    /// How far a value of some log's starting state is from the model's own start.
    Start,
}

#[derive(Clone)]
pub struct Unknown {
    pub kind: Kind,
    pub name: String,
    /// Where the search begins.
    pub first: f64,
    /// The usual size of such a quantity.
    pub size: f64,
    pub bounds: [f64; 2],
}

impl Unknown {
    pub fn params(study: &Study, fit: &Fit) -> Result<Vec<Self>> {
        let (description, params) = (study.description(), study.param_values());
        // The start solves for a guess anew in each run.
        let marked = description.estimated.iter().map(|estimated| &description.params[estimated.param]);
        let marked: Vec<_> =
            marked.filter(|param| param.guess_size.is_none()).map(|param| (param.name.to_string(), None)).collect();
        let mut unknowns: Vec<Self> = Vec::new();
        for (name, bounds) in if fit.unknowns.is_empty() { &marked } else { &fit.unknowns } {
            let param = find("parameter", name.trim(), &description.params)?;
            let variable = &description.params[param];
            let is_positive = params[param] > 0.0 && variable.datum != Datum::Angle;
            let bounds = bounds.unwrap_or([if is_positive { 0.0 } else { f64::NEG_INFINITY }, f64::INFINITY]);
            if bounds[0].partial_cmp(&bounds[1]).is_none_or(std::cmp::Ordering::is_ge) {
                return Err(format!("the lower bound of `{name}` must be below the upper one").into());
            }
            let first = params[param].clamp(bounds[0], bounds[1]);
            let kind = if first > 0.0 && bounds[0] >= 0.0 { Kind::Positive(param) } else { Kind::Signed(param) };
            let size = flatmech_dsl::parse_unit(&variable.unit)?.dimension.usual_size();
            unknowns.retain(|unknown| unknown.param() != Some(param));
            unknowns.push(Self { kind, name: variable.name.to_string(), first, size, bounds });
        }
        if unknowns.is_empty() {
            return Err((study.advice)(Remedy::NameUnknowns).into());
        }
        Ok(unknowns)
    }

    /// `value` is that of the model's own start.
    pub fn start(description: &Description, state: &Independent, value: f64) -> Self {
        let has_vacuum = description.unknowns[state.unknown].role == Role::Pressure && !description.holds_air;
        let bounds = [if has_vacuum { -value.max(0.0) } else { f64::NEG_INFINITY }, f64::INFINITY];
        Self { kind: Kind::Start, name: state.name.clone(), first: 0.0, size: state.size, bounds }
    }

    pub fn param(&self) -> Option<usize> {
        if let Kind::Positive(param) | Kind::Signed(param) = self.kind { Some(param) } else { None }
    }

    /// A change that counts as large at a value. Nothing tells that of a parameter which began at zero.
    pub fn scale(&self, value: f64) -> Option<f64> {
        match self.kind {
            Kind::Positive(_) => Some(value.max(NEARLY_ZERO * self.first)),
            Kind::Signed(_) => (self.first != 0.0).then_some(value.abs().max(self.first.abs())),
            Kind::Start => Some(LONGEST_STATE_MOVE * self.size),
        }
    }

    /// How far it may go from a value in one iteration.
    pub fn reach(&self, value: f64, scale: f64) -> [f64; 2] {
        match self.kind {
            Kind::Positive(_) if value > NEARLY_ZERO * self.first => [value / LONGEST_RATIO, value * LONGEST_RATIO],
            Kind::Start => [value - scale, value + scale],
            _ => [-1.0, 1.0].map(|side| value + side * LONGEST_RATIO * scale),
        }
    }

    /// The value nearest to `wanted` that its bounds and the model's `require`s allow, coming from that among `params`.
    pub fn allowed(&self, wanted: f64, model: &Model, params: &[f64]) -> f64 {
        let wanted = wanted.clamp(self.bounds[0], self.bounds[1]);
        let Some(param) = self.param() else { return wanted };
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
