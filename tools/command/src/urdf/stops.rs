//! How stiff a joint's limits must be to hold, as URDF does not say.

use super::inertia;
use super::read::{Tree, has_one_freedom};
use super::robot::{Joint, JointType};

/// A load that strikes a stop rings at least this fast, in rad/s.
const LEAST_FREQUENCY: f64 = 100.0;
/// The joint's whole effort and the weight on it press the stop in by this share of its travel,
const GIVE: f64 = 1e-3;
/// which counts as at most this many radians or metres.
const LONGEST_TRAVEL: f64 = 1.0;

/// The lower and the upper limit, where the joint has them. Two zeros are what URDF means by none given.
pub fn limits(Joint { joint_type, limit, .. }: &Joint) -> [Option<f64>; 2] {
    let limited = *joint_type != JointType::Continuous && limit.lower < limit.upper;
    [limit.lower, limit.upper].map(|limit| Some(limit).filter(|limit| limited && limit.is_finite()))
}

/// Where a joint is held, if its limits leave it no travel.
pub fn lock(Joint { joint_type, limit, mimic, .. }: &Joint) -> Option<f64> {
    let is_held = *joint_type != JointType::Continuous && mimic.is_none() && limit.lower == limit.upper;
    Some(limit.lower).filter(|place| is_held && *place != 0.0 && place.is_finite())
}

/// The most that a joint's input may give, if there is such a limit.
pub fn effort(joint: &Joint) -> Option<f64> {
    Some(joint.limit.effort).filter(|effort| *effort > 0.0 && effort.is_finite())
}

/// The joint that a chain of mimics ends in, and how far this one moves for a unit of that one's motion.
fn gearing<'t>(tree: &'t Tree, joint: &'t Joint) -> (&'t Joint, f64) {
    let leader = |name: &str| tree.branches.iter().map(|branch| &branch.0).find(|joint| joint.name == name);
    let next = |&(joint, ratio): &(&'t Joint, f64)| {
        let mimic = joint.mimic.as_ref()?;
        Some((leader(&mimic.joint)?, ratio * mimic.multiplier))
    };
    std::iter::successors(Some((joint, 1.0)), next).last().unwrap_or((joint, 1.0))
}

/// A stop bears the inertia, the weight and the effort of every joint that is geared to its own.
pub fn stiffness(tree: &Tree, joint: &Joint) -> f64 {
    let (leader, own_ratio) = gearing(tree, joint);
    let (mut mass, mut force) = (0.0, effort(leader).unwrap_or(0.0));
    for (branch, (other, _)) in tree.branches.iter().enumerate().filter(|(_, branch)| has_one_freedom(&branch.0)) {
        let (its_leader, ratio) = gearing(tree, other);
        if its_leader.name == leader.name {
            let load = inertia::carried(tree, branch);
            (mass, force) = (mass + load.inertia * ratio * ratio, force + load.weight * ratio.abs());
        }
    }
    let ratio = if own_ratio == 0.0 { 1.0 } else { own_ratio.abs() };
    let travel = (joint.limit.upper - joint.limit.lower).min(LONGEST_TRAVEL);
    (mass / (ratio * ratio) * LEAST_FREQUENCY.powi(2)).max(force / ratio / (GIVE * travel))
}
