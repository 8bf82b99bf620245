//! Finds the spins that nothing drives and no inertia resists, as of a thin rod between two ball joints.
//!
//! Such a spin has no equation. It gets one that keeps it as it is, which changes no other motion and no force.

use super::{Scales, Tree};
use crate::check::checked::CheckedModel;
use crate::check::structure::Measure;
use crate::geometry::{Matrix, Vector};
use crate::ids::FrameId;
use crate::mechanism::{Mobility, Relation};
use crate::scalar::Scalar;
use crate::term::Term;

/// The largest share of a second moment that may lie off its line. Points written with six digits pass.
const OFF_LINE: f64 = 1e-10;
/// A second moment below this share of the machine's is round-off, about a single point.
const POINT: f64 = 1e-20;

/// The second moment, about a link's origin, of all that gives its spin a meaning: its mass, and the points at which
/// forces act. It is `None` if a torque may act.
type Spread<'a> = Option<Matrix<Term<'a>>>;

fn outer<'a>(vector: Vector<Term<'a>>) -> Matrix<Term<'a>> {
    Matrix(vector.0.map(|part| vector * part))
}

impl<'a> Tree<'a> {
    pub(super) fn hold_idle_spins(&mut self, model: &CheckedModel<'a>) {
        if self.balls.is_empty() {
            return;
        }
        let Scales { mass, length } = self.scales();
        let own = self.mechanism.links.iter().map(|link| {
            let moment = Matrix::diagonal([link.inertia.trace() * Term::of(0.5); 3]).plus(&link.inertia, -Term::one());
            link.elasticity.is_none().then_some(moment)
        });
        let mut spreads: Vec<Spread<'a>> = own.collect();
        let add = |spreads: &mut [Spread<'a>], link: Option<usize>, more: Spread<'a>| {
            if let Some(link) = link {
                spreads[link] = spreads[link].zip(more).map(|(spread, more)| spread.plus(&more, Term::one()));
            }
        };
        let point = |at| outer(at).map(|entry| entry * mass);
        for (frame, is_torque) in loaded_frames(model) {
            let (link, pose) = self.place(model.structure.frames[frame]);
            add(&mut spreads, link, (!is_torque).then(|| point(pose.origin)));
        }
        for (index, link) in self.mechanism.links.iter_mut().enumerate().rev() {
            let (joint, turn) = (point(link.placement.origin), link.placement.rotation);
            // What is fixed to a link or slides on it spins with it, as a cylinder's rod does with its barrel.
            let carried = |travel| {
                let spread = spreads[index]?.plus(&point(travel), Term::one());
                Some(joint.plus(&turn.times(&spread).times(&turn.transposed()), Term::one()))
            };
            let passed = match link.mobility {
                Mobility::Fixed => carried(Vector::zero()),
                Mobility::Slide { .. } => carried(link.axis * length),
                Mobility::Ball { .. } => {
                    link.idle = spreads[index].and_then(|spread| idle_inertia(spread, mass * length * length));
                    Some(joint)
                }
                Mobility::Hinge { .. } | Mobility::Shift | Mobility::Turn => None,
            };
            add(&mut spreads, link.parent, passed);
        }
    }
}

/// Each frame on which a load or a cut acts, and whether that may be more than a force at its origin.
fn loaded_frames(model: &CheckedModel<'_>) -> Vec<(FrameId, bool)> {
    let structure = &model.structure;
    let mut frames: Vec<_> = model.loads.iter().map(|load| (structure.probes[load.site], load.is_torque)).collect();
    let forced = model.axes.iter().filter(|axis| !axis.force.is_zero()).map(|axis| axis.measure);
    for measure in forced.chain(structure.joints.iter().flat_map(|joint| joint.locks.iter().copied())) {
        if let Measure::Between(relation, ends) = structure.measures[measure] {
            frames.extend(ends.map(|end| (end, !matches!(relation, Relation::Distance | Relation::Offset(_)))));
        }
    }
    frames
}

/// An inertia about the line on which a spread lies, or about every axis if it lies in a point.
fn idle_inertia<'a>(spread: Matrix<Term<'a>>, usual: Term<'a>) -> Option<Matrix<Term<'a>>> {
    let (trace, squares) = (spread.trace(), spread.0.iter().map(|column| column.dot(*column)).sum::<Term<'a>>());
    // The squares add up to that of the trace only if there is one principal direction.
    let is_line = (trace * trace * Term::of(1.0 - OFF_LINE)).less(squares);
    let (is_point, all) = (trace.less(usual * Term::of(POINT)), Matrix::diagonal([usual; 3]));
    let entry = |i: usize, j: usize| is_point.choose(all.0[i].0[j], is_line.choose(spread.0[i].0[j], Term::zero()));
    let inertia = Matrix([0, 1, 2].map(|i| Vector([0, 1, 2].map(|j| entry(i, j)))));
    (!inertia.trace().is_zero()).then_some(inertia)
}
