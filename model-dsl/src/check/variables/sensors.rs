//! What the filter measures, and the parameters that it estimates.

use flatmech_layout::Estimated;

use super::definitions;
use crate::check::Checker;
use crate::check::checked::Interface;
use crate::check::value::Value;
use crate::expand::SENSOR;
use crate::feedback::Checked;
use crate::ids::BindingId;
use crate::model::Leaf;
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
    pub fn estimate_guesses(&mut self) {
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

pub fn sensor<'a>(
    checker: &mut Checker<'_, 'a>,
    binding: BindingId,
    value: &'a Expr,
    fields: &'a [Field],
) -> Checked<Value<'a>> {
    let (span, name) = (checker.binding(binding).span, checker.binding(binding).name.replace(SENSOR, ""));
    let fields = checker.reporter.fields("sensor", span, fields, &["noise"]);
    let (terms, dimension) = checker.numbers(value)?;
    let dimension = dimension.unwrap_or_default();
    let noise =
        checker.varying_field(&fields, "noise", dimension).ok_or_else(|| checker.reporter.missing(&fields, "noise"))?;
    checker.require(Term::zero().less(noise), fields.span_of("noise"), &name, "the noise must be positive");
    let sensors = definitions::expose(checker, binding, &vec![f64::NAN; terms.len()], dimension, |_, i| terms[i]);
    checker.interface.sensors.extend(sensors);
    checker.interface.noises.extend(terms.iter().map(|_| noise));
    Ok(Value::of_numbers(&terms, Some(dimension)))
}

pub fn connect_estimate<'a>(checker: &mut Checker<'_, 'a>, target: &'a Expr, fields: &'a [Field]) -> Checked<()> {
    let fields = checker.reporter.fields("estimate", target.span, fields, &["spread", "drift"]);
    let ((terms, dimension), name) = (checker.numbers(target)?, checker.names.text(target.span));
    let dimension = dimension.unwrap_or_default();
    let mut given = |field: &str| {
        let Some(expr) = fields.get(field) else { return Ok(None) };
        match checker.literal(expr, dimension, &format!("`{field}`"))? {
            value if value >= 0.0 => Ok(Some(value)),
            _ => Err(checker.error(expr.span, format!("`{field}` cannot be negative"))),
        }
    };
    let (spread, drift) = (given("spread")?, given("drift")?);
    for term in terms {
        let Some(Leaf::Param(param)) = checker.symbols.as_leaf(checker.symbols.graph.id(term)) else {
            let message = format!("`{name}` is not a `param` of the model, so it cannot be estimated");
            return Err(checker.error(target.span, message));
        };
        if checker.interface.is_estimated(param) {
            return Err(checker.error(target.span, format!("`{name}` is already estimated")));
        }
        let default = checker.interface.params[param].variable.default.abs();
        let spread = spread.unwrap_or(if default == 0.0 { dimension.usual_size() } else { SPREAD * default });
        checker.interface.estimated.push(Estimated { param, spread, drift: drift.unwrap_or(DRIFT * spread) });
    }
    Ok(())
}
