//! The statements that a model makes once: `gravity`, `solver` and `cycle`.

use flatmech_layout::{Integrator, Method, Substeps};

use super::fields::Fields;
use super::functions::interpolate;
use super::scope::{MODEL, Origin};
use super::{Checked, Checker};
use crate::dimension::Dimension;
use crate::geometry::Vector;
use crate::model::Leaf;
use crate::scalar::Scalar;
use crate::source::{Span, suggest};
use crate::syntax::ast::{Definition, Expr, ExprKind, Field, Points, Setting};
use crate::term::Term;

const SOLVER_FIELDS: [&str; 10] = [
    "step",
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
const MAX_SUBSTEPS: usize = 100_000;

pub struct Solver {
    pub step: f64,
    pub method: Method,
    pub integrator: Integrator,
    pub damping: f64,
    pub substeps: Substeps,
    pub max_iterations: Option<u32>,
    /// The penalty factor as a mass, if the model chooses it.
    pub penalty: Option<f64>,
    /// Baumgarte's natural frequency and damping ratio.
    pub frequency: f64,
    pub damping_ratio: f64,
}

impl<'a> Checker<'a> {
    fn settings(&self, keyword: &str) -> Vec<(Span, &'a Setting)> {
        self.drafts.settings.iter().copied().filter(|(span, _)| self.text(*span) == keyword).collect()
    }

    /// The statement that holds: a file's own, before those of the files that it includes.
    pub(super) fn setting(&self, keyword: &str) -> Option<(Span, &'a Setting)> {
        self.settings(keyword).pop()
    }

    pub(super) fn gravity(&mut self) -> Vector<Term<'a>> {
        let Some((_, Setting::Gravity(vector))) = self.setting("gravity") else { return Vector::zero() };
        let gravity = self.within(MODEL, |this| this.fixed_vector(vector, Dimension::ACCELERATION, "`gravity`"));
        gravity.unwrap_or_else(|reported| Vector([self.or_invalid(Err(reported)); 3]))
    }

    pub(super) fn check_repeated_settings(&mut self) {
        for keyword in ["gravity", "terrain", "fluid", "solver", "cycle", "start"] {
            for pair in self.settings(keyword).windows(2).filter(|pair| pair[0].0.file == pair[1].0.file) {
                self.error(pair[1].0, format!("`{keyword}` is given twice"));
            }
        }
    }

    fn choice(&mut self, expr: &'a Expr, what: &str, known: &[&str]) -> Checked<usize> {
        let word = self.text(expr.span);
        let index = known.iter().position(|name| *name == word);
        index.ok_or_else(|| {
            self.error(expr.span, format!("unknown {what} `{word}`{}", suggest(word, known.iter().copied())))
        })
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

    pub(super) fn solver(&mut self) -> Solver {
        let layers = self.settings("solver").into_iter().filter_map(|(span, setting)| match setting {
            Setting::Solver(fields) => Some(self.fields("solver", span, fields, &SOLVER_FIELDS)),
            _ => None,
        });
        let layers: Vec<Fields<'a>> = layers.collect();
        let get = |name: &str| layers.iter().rev().find_map(|fields| fields.get(name));
        let mut choose =
            |name: &str, known: &[&str]| get(name).and_then(|expr| self.choice(expr, name, known).ok()).unwrap_or(0);
        let method = Method::NAMED[choose("method", &Method::NAMED.map(|named| named.0))].1;
        let integrator = choose("integrator", &["trapezoidal", "generalized_alpha", "rk4"]);
        let hydraulics = choose("hydraulics", &["unified", "euler", "trapezoidal"]);
        let mut positive = |name: &str, dimension| get(name).and_then(|expr| self.positive(expr, dimension, name));
        let step = positive("step", Dimension::TIME).unwrap_or(1e-3);
        let count = |this: &mut Self, name: &str, most| get(name).and_then(|expr| this.bounded_count(expr, name, most));
        let mut solver = Solver {
            step,
            method,
            integrator: if integrator == 2 { Integrator::Rk4 } else { Integrator::Implicit },
            penalty: match method.closes_positions() {
                true => positive("penalty", Dimension::STIFFNESS).map(|stiffness| stiffness * step * step / 4.0),
                false => positive("penalty", Dimension::MASS),
            },
            frequency: positive("frequency", Dimension::FREQUENCY).unwrap_or(0.1 / step),
            damping_ratio: positive("damping_ratio", Dimension::NONE).unwrap_or(1.0),
            damping: if integrator == 1 { DEFAULT_DAMPING } else { 0.0 },
            max_iterations: count(self, "max_iterations", 1000).map(|count| count as u32),
            substeps: match (hydraulics, count(self, "substeps", MAX_SUBSTEPS).unwrap_or(10)) {
                (0, _) => Substeps::Unified,
                (1, count) => Substeps::Euler(count),
                (_, count) => Substeps::Trapezoidal(count),
            },
        };
        if let Some(expr) = get("damping") {
            solver.damping = self.literal(expr, Dimension::NONE, "`damping`").unwrap_or(0.0);
        }
        let (explicit, multirate) = (solver.integrator == Integrator::Rk4, hydraulics > 0);
        let conflicts = [
            ("damping", !(0.0..=1.0).contains(&solver.damping), "`damping` must be from 0 to 1"),
            ("damping", integrator != 1, "`damping` needs `integrator: generalized_alpha`"),
            ("substeps", !multirate, "`substeps` needs `hydraulics: euler` or `hydraulics: trapezoidal`"),
            (
                "integrator",
                explicit && method.closes_positions(),
                "`rk4` needs `method: penalty`, `iterated_penalty` or `lagrange_multipliers`",
            ),
            (
                "hydraulics",
                multirate && (integrator != 0 || method.partitions_coordinates()),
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
        let mut values: Vec<Term<'a>> = self.drafts.inputs.iter().map(|input| input.term).collect();
        let Some((_, Setting::Cycle(fields))) = self.setting("cycle") else { return (None, values) };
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
        let Some(binding) = self.find(key).filter(|&binding| is_input(self.bindings[binding].origin)) else {
            let inputs =
                self.bindings.iter().filter(|binding| is_input(binding.origin)).map(|binding| binding.name.as_str());
            let message = format!("`{key}` is not an input{}", suggest(key, inputs.chain(["duration"])));
            return Err(self.error(name.word.span, message));
        };
        let input = self.resolve(binding, name.word.span)?;
        let Some((components, Some(dimension))) = input.numbers() else { return Ok(()) };
        let (first, what) =
            (self.drafts.inputs.iter().take_while(|input| input.binding != binding).count(), format!("`{key}`"));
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
                    (self.leaf(Leaf::Time), Term::Literal(self.drafts.inputs[first].variable.default));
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
