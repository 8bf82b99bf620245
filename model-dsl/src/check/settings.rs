//! The statements that a model makes once: `gravity`, `solver` and `cycle`.

use flatmech_layout::{DEFAULT_STEP, DEFAULT_TOLERANCE, Integrator, Method, Substeps, TOLERANCES};

use super::Checker;
use super::checked::Solver;
use super::drafts::Drafts;
use super::functions::interpolate;
use crate::dimension::Dimension;
use crate::geometry::Vector;
use crate::model::Leaf;
use crate::resolve::{Checked, Constants, Fields, MODEL, Origin};
use crate::scalar::Scalar;
use crate::source::suggest;
use crate::syntax::ast::{Definition, Expr, ExprKind, Field, Points};
use crate::term::Term;

const SOLVER_FIELDS: [&str; 11] = [
    "step",
    "tolerance",
    "method",
    "integrator",
    "damping",
    "hydraulics",
    "substeps",
    "max_iterations",
    "penalty",
    "frequency",
    "damping_ratio",
];
/// What `generalized_alpha` takes off the highest frequencies in a step, unless told.
const DEFAULT_DAMPING: f64 = 0.2;
/// Baumgarte's natural frequency times the step, unless told: slow enough for any of the integrators to follow.
const BAUMGARTE_PHASE: f64 = 0.1;
const DEFAULT_SUBSTEPS: usize = 10;
/// These two lie far above any use, and only stop a slip of the pen from stalling a run.
const MAX_SUBSTEPS: usize = 100_000;
const MAX_ITERATIONS: usize = 1000;

/// The `integrator` as a model names it. The engine takes the first two as one, with more or less damping.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scheme {
    Trapezoidal,
    GeneralizedAlpha,
    Rk4,
}

const SCHEMES: [(&str, Scheme); 3] =
    [("trapezoidal", Scheme::Trapezoidal), ("generalized_alpha", Scheme::GeneralizedAlpha), ("rk4", Scheme::Rk4)];

type Subdivide = fn(usize) -> Substeps;
const HYDRAULICS: [(&str, Subdivide); 3] =
    [("unified", |_| Substeps::Unified), ("euler", Substeps::Euler), ("trapezoidal", Substeps::Trapezoidal)];

impl<'a> Checker<'a> {
    /// What `read` makes of a setting. It is kept from when the model is connected, as no other can turn up then.
    pub(super) fn setting<T: Copy>(
        &mut self,
        slot: impl for<'d> Fn(&'d mut Drafts<'a>) -> &'d mut Option<T>,
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        slot(&mut self.drafts).unwrap_or_else(|| {
            let value = self.within(MODEL, read);
            *slot(&mut self.drafts) = self.drafts.connected.then_some(value);
            value
        })
    }

    pub(super) fn gravity(&mut self) -> Vector<Term<'a>> {
        let Some(&(_, vector)) = self.resolver.names.settings.gravity.last() else { return Vector::zero() };
        self.setting(
            |drafts| &mut drafts.gravity,
            |this| {
                let gravity = this.fixed_vector(vector, Dimension::ACCELERATION, "`gravity`");
                gravity.unwrap_or_else(|reported| Vector([this.or_invalid(Err(reported)); 3]))
            },
        )
    }

    /// The choice that a field names, or else the first.
    fn choice<T: Copy>(&mut self, expr: Option<&'a Expr>, what: &str, known: &[(&str, T)]) -> T {
        let Some(expr) = expr else { return known[0].1 };
        let word = self.resolver.names.text(expr.span);
        let chosen = known.iter().find(|choice| choice.0 == word).unwrap_or_else(|| {
            self.error(
                expr.span,
                format!("unknown {what} `{word}`{}", suggest(word, known.iter().map(|choice| choice.0))),
            );
            &known[0]
        });
        chosen.1
    }

    fn positive(&mut self, expr: &'a Expr, dimension: Dimension, name: &str) -> Option<f64> {
        let value = self.literal(expr, dimension, &format!("`{name}`")).ok()?;
        if value <= 0.0 {
            self.error(expr.span, format!("`{name}` must be positive"));
        }
        (value > 0.0).then_some(value)
    }

    fn bounded_count(&mut self, expr: &'a Expr, name: &str, most: usize) -> Option<usize> {
        let count = self.count(expr, &format!("`{name}`")).ok()?;
        if !(1..=most).contains(&count) {
            self.error(expr.span, format!("`{name}` must be from 1 to {most}"));
        }
        Some(count.clamp(1, most))
    }

    fn tolerance(&mut self, expr: &'a Expr) -> Option<f64> {
        if self.resolver.names.text(expr.span) == "off" {
            return None;
        }
        let value = self.literal(expr, Dimension::NONE, "`tolerance`").ok()?;
        if !TOLERANCES.contains(&value) {
            let (least, most) = TOLERANCES.into_inner();
            self.error(expr.span, format!("`tolerance` must be from {least:e} to {most}, or `off`"));
        }
        Some(value)
    }

    pub(super) fn solver(&mut self) -> Solver {
        self.setting(|drafts| &mut drafts.solver, Self::read_solver)
    }

    fn read_solver(&mut self) -> Solver {
        let layers = self.resolver.names.settings.solver.clone().into_iter();
        let layers: Vec<Fields<'a>> =
            layers.map(|(span, fields)| self.resolver.fields("solver", span, fields, &SOLVER_FIELDS)).collect();
        let get = |name: &str| layers.iter().rev().find_map(|fields| fields.get(name));
        let method = self.choice(get("method"), "method", &Method::NAMED);
        let scheme = self.choice(get("integrator"), "integrator", &SCHEMES);
        let hydraulics = self.choice(get("hydraulics"), "hydraulics", &HYDRAULICS);
        let mut positive = |name: &str, dimension| get(name).and_then(|expr| self.positive(expr, dimension, name));
        let step = positive("step", Dimension::TIME).unwrap_or(DEFAULT_STEP);
        let count = |this: &mut Self, name: &str, most| get(name).and_then(|expr| this.bounded_count(expr, name, most));
        let mut solver = Solver {
            step,
            tolerance: Some(DEFAULT_TOLERANCE),
            method,
            integrator: if scheme == Scheme::Rk4 { Integrator::Rk4 } else { Integrator::Implicit },
            penalty: match method.closes_positions() {
                // The trapezoidal rule turns a stiffness into a mass by a quarter of the squared step.
                true => positive("penalty", Dimension::STIFFNESS).map(|stiffness| stiffness * step * step / 4.0),
                false => positive("penalty", Dimension::MASS),
            },
            frequency: positive("frequency", Dimension::FREQUENCY).unwrap_or(BAUMGARTE_PHASE / step),
            damping_ratio: positive("damping_ratio", Dimension::NONE).unwrap_or(1.0),
            damping: if scheme == Scheme::GeneralizedAlpha { DEFAULT_DAMPING } else { 0.0 },
            max_iterations: count(self, "max_iterations", MAX_ITERATIONS).map(|count| count as u32),
            substeps: hydraulics(count(self, "substeps", MAX_SUBSTEPS).unwrap_or(DEFAULT_SUBSTEPS)),
        };
        if let Some(expr) = get("tolerance") {
            solver.tolerance = self.tolerance(expr);
        }
        if let Some(expr) = get("damping") {
            solver.damping = self.literal(expr, Dimension::NONE, "`damping`").unwrap_or(0.0);
        }
        let (explicit, multirate) = (solver.integrator == Integrator::Rk4, solver.substeps != Substeps::Unified);
        let conflicts = [
            ("damping", !(0.0..=1.0).contains(&solver.damping), "`damping` must be from 0 to 1"),
            ("damping", scheme != Scheme::GeneralizedAlpha, "`damping` needs `integrator: generalized_alpha`"),
            ("substeps", !multirate, "`substeps` needs `hydraulics: euler` or `hydraulics: trapezoidal`"),
            (
                "integrator",
                explicit && method.closes_positions(),
                "`rk4` needs `method: penalty`, `iterated_penalty` or `lagrange_multipliers`",
            ),
            (
                "hydraulics",
                multirate && (scheme != Scheme::Trapezoidal || method.partitions_coordinates()),
                "substeps need `integrator: trapezoidal`, and any method but `double_step`",
            ),
            ("max_iterations", explicit, "`rk4` does not iterate, so it takes no `max_iterations`"),
        ];
        for (field, _, message) in conflicts.into_iter().filter(|conflict| conflict.1) {
            get(field).map(|expr| self.error(expr.span, message));
        }
        solver
    }

    /// The cycle's duration, and what it asks of each input.
    pub(super) fn cycle(&mut self) -> (Option<f64>, Vec<Term<'a>>) {
        let mut values: Vec<Term<'a>> = self.interface.inputs.iter().map(|input| input.term).collect();
        let Some(&(_, fields)) = self.resolver.names.settings.cycle.last() else { return (None, values) };
        let (mut duration, mut seen) = (None, Vec::new());
        for field in fields {
            let Ok(key) = self.key(&field.name) else { continue };
            if seen.contains(&key) {
                self.error(field.name.word.span, format!("the field `{key}` is given twice"));
            } else if key == "duration" {
                duration = self.positive(&field.value, Dimension::TIME, "duration");
            } else {
                self.cycle_input(&key, field, &mut values).ok();
            }
            seen.push(key);
        }
        (duration, values)
    }

    fn cycle_input(&mut self, key: &str, Field { name, value }: &'a Field, values: &mut [Term<'a>]) -> Checked<()> {
        let is_input = |origin| matches!(origin, Origin::Definition(Definition::Input(_) | Definition::Invalid, _));
        let Some(binding) = self.resolver.find(key).filter(|&binding| is_input(self.binding(binding).origin)) else {
            let inputs = self
                .resolver
                .names
                .bindings
                .iter()
                .filter(|binding| is_input(binding.origin))
                .map(|binding| binding.name.as_str());
            let message = format!("`{key}` is not an input{}", suggest(key, inputs.chain(["duration"])));
            return Err(self.error(name.word.span, message));
        };
        let input = self.value_of(binding, name.word.span)?;
        let Some((components, Some(dimension))) = input.numbers() else { return Ok(()) };
        let (first, what) =
            (self.interface.inputs.iter().take_while(|input| input.binding != binding).count(), format!("`{key}`"));
        match &value.kind {
            _ if components.len() == 3 => {
                values[first..first + 3].copy_from_slice(&self.vector(value, dimension, &what)?.0)
            }
            ExprKind::Points(kind, entries) => {
                let table = self.table(entries, value.span)?;
                self.fit(&entries[entries.len() - 1][0], table.argument, Dimension::TIME, "a point of a cycle")?;
                let mut points = Vec::new();
                for ([_, entry], (time, _)) in entries.iter().zip(&table.points) {
                    points.push((*time, self.number(entry, dimension, &what)?));
                }
                let (time, default) =
                    (self.symbols.leaf(Leaf::Time), Term::Literal(self.interface.inputs[first].variable.default));
                values[first] = match kind {
                    Points::Steps => {
                        points.into_iter().fold(default, |before, (from, level)| time.if_less(from, before, level))
                    }
                    _ => interpolate(&points, time),
                };
            }
            _ => values[first] = self.number(value, dimension, &what)?,
        }
        Ok(())
    }
}
