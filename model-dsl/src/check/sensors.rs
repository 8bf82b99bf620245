//! What the filter measures, and the parameters that it estimates.

use flatmech_layout::Estimated;

use super::Checker;
use super::checked::Interface;
use super::value::Value;
use crate::ids::BindingId;
use crate::model::Leaf;
use crate::expand::{SENSOR};
use crate::feedback::{Checked};
use crate::scalar::Scalar;
use crate::syntax::ast::{Expr, Field};
use crate::term::Term;

/// Unless told, a parameter may be off by this share of its default,
const SPREAD: f64 = 0.5;
/// and may wander by this share of its spread in one second.
const DRIFT: f64 = 0.01;

impl Interface<'_> {
    fn is_estimated(&self, param: usize) -> bool {
        self.estimated.iter().any(|estimated| estimated.param == param)
    }

    /// A `guess` is solved from the model as it stands, and is as wrong as that, so a filter estimates it too.
    pub(super) fn estimate_guesses(&mut self) {
        for param in 0..self.params.len() {
            if let Some(size) = self.params[param].variable.guess_size
                && !self.sensors.is_empty()
                && !self.is_estimated(param)
            {
                self.estimated.push(Estimated { param, spread: SPREAD * size, drift: DRIFT * SPREAD * size });
            }
        }
    }
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn sensor(&mut self, binding: BindingId, value: &'a Expr, fields: &'a [Field]) -> Checked<Value<'a>> {
        let (span, name) = (self.binding(binding).span, self.binding(binding).name.replace(SENSOR, ""));
        let fields = self.reporter.fields("sensor", span, fields, &["noise"]);
        let (terms, dimension) = self.numbers(value)?;
        let dimension = dimension.unwrap_or_default();
        let noise =
            self.varying_field(&fields, "noise", dimension).ok_or_else(|| self.reporter.missing(&fields, "noise"))?;
        self.require(Term::zero().less(noise), fields.span_of("noise"), &name, "the noise must be positive");
        let sensors = self.expose(binding, &vec![f64::NAN; terms.len()], dimension, |_, i| terms[i]);
        self.interface.sensors.extend(sensors);
        self.interface.noises.extend(terms.iter().map(|_| noise));
        Ok(Value::of_numbers(&terms, Some(dimension)))
    }

    pub(super) fn connect_estimate(&mut self, target: &'a Expr, fields: &'a [Field]) -> Checked<()> {
        let fields = self.reporter.fields("estimate", target.span, fields, &["spread", "drift"]);
        let ((terms, dimension), name) = (self.numbers(target)?, self.names.text(target.span));
        let dimension = dimension.unwrap_or_default();
        let mut given = |field: &str| {
            let Some(expr) = fields.get(field) else { return Ok(None) };
            match self.literal(expr, dimension, &format!("`{field}`"))? {
                value if value >= 0.0 => Ok(Some(value)),
                _ => Err(self.error(expr.span, format!("`{field}` cannot be negative"))),
            }
        };
        let (spread, drift) = (given("spread")?, given("drift")?);
        for term in terms {
            let Some(Leaf::Param(param)) = self.symbols.as_leaf(self.symbols.graph.id(term)) else {
                let message = format!("`{name}` is not a `param` of the model, so it cannot be estimated");
                return Err(self.error(target.span, message));
            };
            if self.interface.is_estimated(param) {
                return Err(self.error(target.span, format!("`{name}` is already estimated")));
            }
            let default = self.interface.params[param].variable.default.abs();
            let spread = spread.unwrap_or(if default == 0.0 { dimension.usual_size() } else { SPREAD * default });
            self.interface.estimated.push(Estimated { param, spread, drift: drift.unwrap_or(DRIFT * spread) });
        }
        Ok(())
    }
}
