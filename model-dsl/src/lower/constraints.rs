//! Closes the loops, and gives each constraint the equation of the chosen method.

use flatmech_layout::{Method, Role};

use super::System;
use super::description::layout;
use super::forces::Forces;
use super::tree::{Scales, Tree};
use crate::check::checked::{CheckedModel, Constraint};
use crate::check::structure::Measure;
use crate::equations::vanishing;
use crate::graph::{Graph, Reads};
use crate::ids::MeasureId;
use crate::mechanism::Relation;
use crate::model::Leaf;
use crate::scalar::Scalar;
use crate::symbols::Symbols;
use crate::term::Term;

/// The penalty as a multiple of the machine's mass. Each iteration shrinks a multiplier's error by about this ratio,
/// and the Newton matrix loses as many digits.
const PENALTY_RATIO: f64 = 1e4;
/// A plain penalty keeps the gap that it gives, so it needs more.
const PLAIN_PENALTY_RATIO: f64 = 1e6;

/// Adds a constraint and its force for each lock of each cut and each weld. Gives the number of locks that vanish by construction.
pub fn close_loops<'a>(
    model: &CheckedModel<'a>,
    tree: &Tree<'a>,
    constraints: &mut Vec<Constraint<'a>>,
    forces: &mut Forces<'a>,
    symbols: &mut Symbols<'a>,
) -> usize {
    let (scratch, layout) = (Graph::default(), layout(model, tree, constraints.len()));
    let point: Vec<Term<'_>> = (0..layout.point()).map(|slot| scratch.leaf(slot as u32, Reads::MOTION)).collect();
    let geometry = tree.mechanism.map(|term| match term {
        Term::Literal(value) => Term::Literal(value),
        Term::Node { id, negated, .. } => {
            scratch.leaf(layout.point() as u32 + id.0, Reads::PARAM) * Term::Literal(if negated { -1.0 } else { 1.0 })
        }
    });
    let locks = model.structure.joints.iter().flat_map(|joint| joint.locks.iter().map(|&lock| (&joint.name, lock)));
    let (idle, real): (Vec<_>, Vec<_>) = locks.partition(|&(_, lock)| vanishing(&geometry, &layout, &point, lock.0));
    let is_tilt = |lock| matches!(model.structure.measures[lock], Measure::Between(Relation::Tilt(..), _));
    let of_welds = tree.locks.iter().map(|lock| (&lock.joint, MeasureId(lock.measure), lock.rotary));
    for (name, lock, rotary) in real.into_iter().map(|(name, lock)| (name, lock, is_tilt(lock))).chain(of_welds) {
        forces.along.push((lock, -symbols.leaf(Leaf::Multiplier(constraints.len()))));
        let gap = [0, 1, 2].map(|order| symbols.measure(lock, order));
        constraints.push(Constraint { name: name.clone(), role: Role::Loop, rotary, gap });
    }
    idle.len()
}

impl<'a> System<'_, 'a> {
    /// Each constraint's row of the Newton system, and its compliance.
    pub(super) fn constraint_rows(&self, symbols: &mut Symbols<'a>) -> (Vec<Term<'a>>, Vec<Term<'a>>) {
        let (solver, Scales { mass, length }, gain) = (&self.model.solver, self.scales, symbols.leaf(Leaf::Gain));
        let ratio = if solver.method.yields_under_load() { PLAIN_PENALTY_RATIO } else { PENALTY_RATIO };
        let default = mass * Term::Literal(ratio) * (Term::one() + symbols.leaf(Leaf::Stiffening));
        let penalty = solver.penalty.map_or(default, Term::Literal);
        let (damping, stiffness) = (2.0 * solver.damping_ratio * solver.frequency, solver.frequency.powi(2));
        let rows = self.constraints.iter().enumerate().map(|(index, constraint)| {
            let Constraint { rotary, gap: [gap, speed, acceleration], .. } = *constraint;
            let compliance = Term::one() / (penalty * gain * gain * if rotary { length * length } else { Term::one() });
            let baumgarte =
                (acceleration + speed * Term::Literal(damping) + gap * Term::Literal(stiffness)) / (gain * gain);
            match solver.method {
                Method::AugmentedLagrangian | Method::DoubleStep => (gap, compliance),
                Method::Penalty => (baumgarte - compliance * symbols.leaf(Leaf::Multiplier(index)), Term::zero()),
                Method::IteratedPenalty => (baumgarte, compliance),
                Method::LagrangeMultipliers => (baumgarte, Term::zero()),
            }
        });
        rows.unzip()
    }
}
