//! Finds the target of each statement that acts on something.

use crate::check::Checker;
use crate::check::drafts::Load;
use crate::check::hydraulics::volumes;
use crate::check::mechanics::{axes, shapes};
use crate::check::value::Value;
use crate::check::variables::{sensors, states};
use crate::expand::Scoped;
use crate::feedback::Checked;
use crate::syntax::ast::{Action, Expr};

pub fn connect<'a>(checker: &mut Checker<'_, 'a>, actions: Vec<(&'a Expr, Scoped<'a, Action>)>) {
    for (target, Scoped { scope, syntax }) in actions {
        checker.within(scope, |checker| connect_action(checker, target, syntax)).ok();
    }
    checker.drafts.connected = true;
}

fn connect_action<'a>(checker: &mut Checker<'_, 'a>, target: &'a Expr, action: &'a Action) -> Checked<()> {
    match action {
        Action::Der(rate) => return states::connect_der(checker, target, rate),
        Action::Flow { to, rate } => return volumes::connect_flow(checker, [target, to], rate),
        Action::Chamber(fields) => return volumes::connect_chamber(checker, target, fields),
        Action::Shape(construct) => return shapes::shape(checker, target, construct),
        Action::Estimate(fields) => return sensors::connect_estimate(checker, target, fields),
        Action::Drive(position) => {
            let axis = axes::axis(checker, target)?;
            checker.drafts.drives.push((axis, checker.here(position)));
        }
        Action::Force(value) | Action::Torque(value) => match checker.evaluate(target)? {
            Value::Frame(frame) => {
                let is_torque = matches!(action, Action::Torque(_));
                checker.drafts.loads.push(Load { frame, is_torque, value: checker.here(value) });
            }
            other => {
                let (axis, value) = (axes::as_axis(checker, &other, target.span)?, checker.here(value));
                checker.drafts.axes[axis].forces.push(value);
            }
        },
    }
    Ok(())
}
