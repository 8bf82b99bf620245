//! Watches the bodies and joints whose laws hold only within some range. The library's parts watch their own.

use crate::check::Checker;
use crate::check::checked::Watch;
use crate::check::structure::Measure;
use crate::dimension::Dimension;
use crate::ids::{BodyId, JointId};
use crate::scalar::Scalar;
use crate::term::Term;

/// In radians. Where a cantilever's tip has turned this far, linear modes put it 3% too low.
const LARGEST_BEND: f64 = 0.25;
/// The share of its beam's length by which a slider may pass an end, as it does on an elastic stop.
const OVERRUN: f64 = 0.01;

pub fn watch_ranges(checker: &mut Checker<'_, '_>) {
    let bends: Vec<_> = checker.structure.bodies.ids().filter_map(|body| bend_watch(checker, body)).collect();
    let sliders: Vec<_> = checker.structure.joints.ids().filter_map(|joint| slider_watch(checker, joint)).collect();
    checker.drafts.watches.extend(bends.into_iter().chain(sliders));
}

fn bend_watch<'a>(checker: &mut Checker<'_, 'a>, id: BodyId) -> Option<Watch<'a>> {
    let body = &checker.structure.bodies[id];
    let flexible = body.flexible.as_ref()?;
    let measures = (0..flexible.modes.len()).map(|mode| checker.structure.measures.push(Measure::Mode(id, mode)));
    let modes: Vec<_> = measures.map(|measure| checker.symbols.measure(measure, 0)).collect();
    let (bend, message) =
        (flexible.bend(&modes), "it bends too far for its modes; join several shorter bodies with `fixed` joints");
    Some(Watch::stated(&body.name, message, (bend, Dimension::ANGLE), bend - Term::Literal(LARGEST_BEND)))
}

fn slider_watch<'a>(checker: &mut Checker<'_, 'a>, id: JointId) -> Option<Watch<'a>> {
    let joint = Some(&checker.structure.joints[id]).filter(|joint| joint.kind.follows_beam)?;
    let length = checker.structure.frames[joint.frames[0]].tip?;
    let place = checker.symbols.measure(checker.drafts.axes[joint.freedoms[0].axis?].measure, 0);
    let excess = (place - length * Term::Literal(0.5)).abs() - length * Term::Literal(0.5 + OVERRUN);
    Some(Watch::stated(
        &joint.name,
        "it slides off its beam; give it a `joint_limit`",
        (place, Dimension::LENGTH),
        excess,
    ))
}
