//! Completes the accounts of the energy balance with those of the oil itself and of flexible bodies.

use flatmech_layout::Remainder;

use super::circuit::{own_power, stored_energy};
use super::forces::Forces;
use crate::check::checked::{Account, CheckedModel};
use crate::scalar::Scalar;
use crate::term::Term;

pub fn complete<'a>(model: &mut CheckedModel<'a>, forces: &Forces<'a>) {
    let zero = Term::zero();
    for losses in forces.modal_losses.chunk_by(|a, b| a.0 == b.0) {
        let (name, taken) = (model.structure.bodies[losses[0].0].name.clone(), losses.iter().map(|loss| loss.1).sum());
        model.accounts.push(Account { name, taken, lost: zero, stored: zero, remainder: Remainder::Lost });
    }
    let taken = -own_power(&model.circuit);
    if !taken.is_zero() {
        model.accounts.push(Account {
            name: "fluid".to_owned(),
            taken,
            lost: zero,
            stored: zero,
            remainder: Remainder::Work,
        });
    }
}

/// The answer to `Query::Powers`.
pub fn powers<'a>(model: &CheckedModel<'a>) -> Vec<Term<'a>> {
    model.accounts.iter().flat_map(|account| [account.taken, account.lost]).collect()
}

/// The answer to `Query::Stores`.
pub fn stores<'a>(model: &CheckedModel<'a>) -> Vec<Term<'a>> {
    model.accounts.iter().map(|account| account.stored).chain([stored_energy(&model.circuit)]).collect()
}
