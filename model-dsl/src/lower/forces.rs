//! The applied forces, and the power of each.

use crate::check::checked::{CheckedModel, Load, ModalDamper};
use crate::geometry::Vector;
use crate::ids::{BodyId, MeasureId, StateId};
use crate::model::FrameVector;
use crate::scalar::Scalar;
use crate::symbols::Symbols;
use crate::term::Term;

#[derive(Default)]
pub struct Forces<'a> {
    /// The force along each loaded measure.
    pub along: Vec<(MeasureId, Term<'a>)>,
    /// The force and torque, in ground axes, at each loaded site.
    pub at_sites: Vec<(usize, [Vector<Term<'a>>; 2])>,
    /// What each adds to the rate of a state that holds work.
    pub powers: Vec<(StateId, Term<'a>)>,
    /// What each damped mode of a flexible body loses.
    pub modal_losses: Vec<(BodyId, Term<'a>)>,
}

impl<'a> Forces<'a> {
    pub fn applied(model: &CheckedModel<'a>, symbols: &mut Symbols<'a>) -> Self {
        let mut forces = Self::default();
        for &Load { site, is_torque, vector, work, .. } in &model.loads {
            let (velocity, load) = match is_torque {
                true => (FrameVector::Angular(1), [Vector::zero(), vector]),
                false => (FrameVector::Linear(1), [vector, Vector::zero()]),
            };
            forces.powers.push((work, vector.dot(symbols.site_vector(site, velocity))));
            forces.at_sites.push((site, load));
        }
        for axis in model.axes.iter() {
            let Some(work) = axis.work else { continue };
            forces.powers.push((work, axis.force * symbols.measure(axis.measure, 1)));
            forces.along.push((axis.measure, axis.force));
        }
        for &ModalDamper { body, mode, measure, work } in &model.dampers {
            let Some(flexible) = &model.structure.bodies[body].flexible else { continue };
            let shape = &flexible.shapes[mode];
            let critical = (shape.stiffness * shape.couplings[mode].mass).sqrt() * Term::Literal(2.0);
            let (damping, speed) = (flexible.damping * critical, symbols.measure(measure, 1));
            forces.powers.push((work, -damping * speed * speed));
            forces.modal_losses.push((body, damping * speed * speed));
            forces.along.push((measure, -damping * speed));
        }
        forces
    }
}
