//! The statements that a model makes once: `gravity` and `solver`.

use flatmech_layout::{DEFAULT_STEP, DEFAULT_TOLERANCE, Integrator, Method, Substeps, TOLERANCES};

use crate::check::Checker;
use crate::check::checked::{Coordinates, Solver};
use crate::check::drafts::Drafts;
use crate::dimension::Dimension;
use crate::expand::MODEL;
use crate::feedback::Fields;
use crate::geometry::Vector;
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

/// What `read` makes of a setting. It is kept from when the model is connected, as no other can turn up then.
pub fn setting<'a, T: Copy>(
    checker: &mut Checker<'_, 'a>,
    slot: impl for<'d> Fn(&'d mut Drafts<'a>) -> &'d mut Option<T>,
    read: impl FnOnce(&mut Checker<'_, 'a>) -> T,
) -> T {
    slot(checker.drafts).unwrap_or_else(|| {
        let value = checker.within(MODEL, read);
        *slot(checker.drafts) = checker.drafts.connected.then_some(value);
        value
    })
}

pub fn gravity<'a>(checker: &mut Checker<'_, 'a>) -> Vector<Term<'a>> {
    let Some(&(_, vector)) = checker.names.settings.gravity.last() else { return Vector::zero() };
    setting(
        checker,
        |drafts| &mut drafts.gravity,
        |checker| {
            let gravity = checker.fixed_vector(vector, Dimension::ACCELERATION, "`gravity`");
            gravity.unwrap_or_else(|reported| Vector([checker.or_invalid(Err(reported)); 3]))
        },
    )
}

pub fn positive<'a>(checker: &mut Checker<'_, 'a>, expr: &'a Expr, dimension: Dimension, name: &str) -> Option<f64> {
    let value = checker.literal(expr, dimension, &format!("`{name}`")).ok()?;
    if value <= 0.0 {
        checker.error(expr.span, format!("`{name}` must be positive"));
    }
    (value > 0.0).then_some(value)
}

pub fn bounded_count<'a>(checker: &mut Checker<'_, 'a>, expr: &'a Expr, name: &str, most: usize) -> Option<usize> {
    let count = checker.count(expr, &format!("`{name}`")).ok()?;
    if !(1..=most).contains(&count) {
        checker.error(expr.span, format!("`{name}` must be from 1 to {most}"));
    }
    Some(count.clamp(1, most))
}

fn tolerance<'a>(checker: &mut Checker<'_, 'a>, expr: &'a Expr) -> Option<f64> {
    if checker.names.text(expr.span) == "off" {
        return None;
    }
    let value = checker.literal(expr, Dimension::NONE, "`tolerance`").ok()?;
    if !TOLERANCES.contains(&value) {
        let (least, most) = TOLERANCES.into_inner();
        checker.error(expr.span, format!("`tolerance` must be from {least:e} to {most}, or `off`"));
    }
    Some(value)
}

pub fn solver(checker: &mut Checker<'_, '_>) -> Solver {
    setting(checker, |drafts| &mut drafts.solver, read_solver)
}

fn read_solver<'a>(checker: &mut Checker<'_, 'a>) -> Solver {
    let layers = checker.names.settings.solver.clone().into_iter();
    let layers: Vec<Fields<'a>> =
        layers.map(|(span, fields)| checker.reporter.fields("solver", span, fields, &SOLVER_FIELDS)).collect();
    let get = |name: &str| layers.iter().rev().find_map(|fields| fields.get(name));
    let method = checker.reporter.choice(get("method"), "method", &Method::NAMED);
    let scheme = checker.reporter.choice(get("integrator"), "integrator", &SCHEMES);
    let hydraulics = checker.reporter.choice(get("hydraulics"), "hydraulics", &HYDRAULICS);
    let coordinates =
        get("coordinates").map(|expr| checker.reporter.choice(Some(expr), "kind of coordinates", &COORDINATES));
    let mut positive = |name: &str, dimension| get(name).and_then(|expr| positive(checker, expr, dimension, name));
    let step = positive("step", Dimension::TIME).unwrap_or(DEFAULT_STEP);
    let count = |checker: &mut Checker<'_, 'a>, name: &str, most| {
        get(name).and_then(|expr| bounded_count(checker, expr, name, most))
    };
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
        max_iterations: count(checker, "max_iterations", MAX_ITERATIONS).map(|count| count as u32),
        substeps: hydraulics(count(checker, "substeps", MAX_SUBSTEPS).unwrap_or(DEFAULT_SUBSTEPS)),
    };
    if let Some(expr) = get("tolerance") {
        solver.tolerance = tolerance(checker, expr);
    }
    if let Some(expr) = get("damping") {
        solver.damping = checker.literal(expr, Dimension::NONE, "`damping`").unwrap_or(0.0);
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
        get(field).map(|expr| checker.error(expr.span, message));
    }
    solver
}
