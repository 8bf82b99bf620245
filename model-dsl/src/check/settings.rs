//! The statements that a model makes once: `gravity` and `solver`.

use flatmech_layout::{DEFAULT_STEP, DEFAULT_TOLERANCE, Integrator, Method, Substeps, TOLERANCES};

use super::Checker;
use super::checked::{Coordinates, Solver};
use super::drafts::Drafts;
use crate::dimension::Dimension;
use crate::geometry::Vector;
use crate::expand::{MODEL};
use crate::feedback::{Fields};
use crate::syntax::ast::Expr;
use crate::term::Term;

const SOLVER_FIELDS: [&str; 12] = [
    "step",
    "tolerance",
    "method",
    "coordinates",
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

const COORDINATES: [(&str, Coordinates); 2] = [("joint", Coordinates::Joint), ("absolute", Coordinates::Absolute)];

type Subdivide = fn(usize) -> Substeps;
const HYDRAULICS: [(&str, Subdivide); 3] =
    [("unified", |_| Substeps::Unified), ("euler", Substeps::Euler), ("trapezoidal", Substeps::Trapezoidal)];

impl<'a> Checker<'_, 'a> {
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
        let Some(&(_, vector)) = self.names.settings.gravity.last() else { return Vector::zero() };
        self.setting(
            |drafts| &mut drafts.gravity,
            |this| {
                let gravity = this.fixed_vector(vector, Dimension::ACCELERATION, "`gravity`");
                gravity.unwrap_or_else(|reported| Vector([this.or_invalid(Err(reported)); 3]))
            },
        )
    }

    pub(super) fn positive(&mut self, expr: &'a Expr, dimension: Dimension, name: &str) -> Option<f64> {
        let value = self.literal(expr, dimension, &format!("`{name}`")).ok()?;
        if value <= 0.0 {
            self.error(expr.span, format!("`{name}` must be positive"));
        }
        (value > 0.0).then_some(value)
    }

    pub(super) fn bounded_count(&mut self, expr: &'a Expr, name: &str, most: usize) -> Option<usize> {
        let count = self.count(expr, &format!("`{name}`")).ok()?;
        if !(1..=most).contains(&count) {
            self.error(expr.span, format!("`{name}` must be from 1 to {most}"));
        }
        Some(count.clamp(1, most))
    }

    fn tolerance(&mut self, expr: &'a Expr) -> Option<f64> {
        if self.names.text(expr.span) == "off" {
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
        let layers = self.names.settings.solver.clone().into_iter();
        let layers: Vec<Fields<'a>> =
            layers.map(|(span, fields)| self.reporter.fields("solver", span, fields, &SOLVER_FIELDS)).collect();
        let get = |name: &str| layers.iter().rev().find_map(|fields| fields.get(name));
        let method = self.reporter.choice(get("method"), "method", &Method::NAMED);
        let scheme = self.reporter.choice(get("integrator"), "integrator", &SCHEMES);
        let hydraulics = self.reporter.choice(get("hydraulics"), "hydraulics", &HYDRAULICS);
        let coordinates =
            get("coordinates").map(|expr| self.reporter.choice(Some(expr), "kind of coordinates", &COORDINATES));
        let mut positive = |name: &str, dimension| get(name).and_then(|expr| self.positive(expr, dimension, name));
        let step = positive("step", Dimension::TIME).unwrap_or(DEFAULT_STEP);
        let count = |this: &mut Self, name: &str, most| get(name).and_then(|expr| this.bounded_count(expr, name, most));
        let mut solver = Solver {
            step,
            tolerance: Some(DEFAULT_TOLERANCE),
            method,
            coordinates,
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
            (
                "coordinates",
                coordinates == Some(Coordinates::Absolute) && method != Method::AugmentedLagrangian,
                "`absolute` coordinates need `method: augmented_lagrangian`",
            ),
            ("max_iterations", explicit, "`rk4` does not iterate, so it takes no `max_iterations`"),
        ];
        for (field, _, message) in conflicts.into_iter().filter(|conflict| conflict.1) {
            get(field).map(|expr| self.error(expr.span, message));
        }
        solver
    }
}
