//! Lets the angle of a cut count whole turns.
//!
//! Two frames tell their angle only within a turn. A [`Guide`] follows it roughly through any number, and picks the
//! turn. Nothing depends smoothly on the guide, so its own error never reaches the results.

use flatmech_layout::Role;

use super::tree::Tree;
use crate::check::checked::{CheckedModel, State};
use crate::dimension::Dimension;
use crate::ids::MeasureId;
use crate::mechanism::{Guide, Measure, Mechanism, Mobility, Relation, nearest_turn};
use crate::model::Leaf;
use crate::scalar::Scalar;
use crate::symbols::Symbols;
use crate::term::Term;

/// Two axes are parallel if their cosine is this near 1. Directions written with six digits pass.
const PARALLEL: f64 = 1e-10;
/// A guiding state closes on the angle by this share in each radian turned. It then keeps within half a turn
/// unless the steps miss the speed by 30%, and an explicit step of 20 radians is still stable.
const PULL_PER_RADIAN: f64 = 0.1;
/// It also closes by this share in a second, which lets a static balance find it.
const PULL_PER_SECOND: f64 = 1.0;

/// Gives a guide to each cut whose angle is read.
pub fn count<'a>(model: &mut CheckedModel<'a>, tree: &mut Tree<'a>, symbols: &mut Symbols<'a>) {
    let mechanism = &mut tree.mechanism;
    for freedom in model.structure.joints.iter().flat_map(|joint| &joint.freedoms) {
        let Some(axis) = freedom.axis.map(|axis| &model.axes[axis]) else { continue };
        let twist @ Measure::Between(Relation::Twist, sites) = mechanism.measures[axis.measure.0] else { continue };
        if !symbols.leaves().contains(&Leaf::Measure(axis.measure.0, 0)) {
            continue;
        }
        let hinges = parallel_hinges(mechanism, sites);
        let mut position = |measure| {
            mechanism.measures.push(measure);
            symbols.measure(MeasureId(mechanism.measures.len() - 1), 0)
        };
        let within_turn = position(twist);
        let start = freedom.guess.as_ref().map_or(within_turn, |guess| nearest_turn(within_turn, guess[0]));
        let sum = hinges.iter().flatten().map(|&(hinge, sign)| position(Measure::Coordinate(hinge)) * Term::of(sign));
        let initial = model.initials.len();
        model.initials.push(start - sum.sum());
        let guide = hinges.map(|hinges| Guide::Hinges { initial, hinges }).unwrap_or_else(|| {
            let [angle, speed] = [0, 1].map(|order| symbols.measure(axis.measure, order));
            let behind = angle - symbols.state(model.states.next_id());
            let pull = speed.abs() * Term::of(PULL_PER_RADIAN) + Term::of(PULL_PER_SECOND);
            let state = model.states.push(State {
                name: format!("{}.position", axis.name),
                role: Role::State,
                dimension: Dimension::ANGLE,
                start: symbols.leaf(Leaf::Initial(initial)),
                free: true,
                rate: Some(speed + pull * behind),
                last_resort: false,
            });
            Guide::State(state.0)
        });
        mechanism.guides.push((axis.measure.0, guide));
    }
}

/// If all that turns between two sites is hinges parallel to their z: the coordinate of each, and the sign with
/// which it adds to their twist.
fn parallel_hinges(mechanism: &Mechanism<Term<'_>>, sites: [usize; 2]) -> Option<Vec<(usize, f64)>> {
    let mut hinges = Vec::new();
    for (site, side) in sites.into_iter().zip([-1.0, 1.0]) {
        // A hinge about the axis leaves it as it is, so the placements alone carry it from link to link.
        let mut axis = mechanism.sites[site].pose.rotation.0[2];
        for link in mechanism.path(site).map(|view| &mechanism.links[mechanism.views[view].link]) {
            match link.mobility {
                Mobility::Fixed | Mobility::Slide { .. } | Mobility::Shift => {}
                Mobility::Hinge { coordinate, .. } => {
                    let cosine = axis.dot(link.axis).literal().filter(|cosine| cosine.abs() > 1.0 - PARALLEL)?;
                    hinges.push((coordinate, side * cosine.signum()));
                }
                Mobility::Ball { .. } | Mobility::Turn => return None,
            }
            axis = link.placement.rotation.apply(axis);
        }
    }
    Some(hinges)
}
