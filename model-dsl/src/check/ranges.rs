//! Watches the bodies and joints whose laws hold only within some range. The library's parts watch their own.

use super::Checker;
use super::checked::Watch;
use super::structure::Measure;
use crate::dimension::Dimension;
use crate::ids::{BodyId, JointId};
use crate::scalar::Scalar;
use crate::term::Term;

/// In radians. Where a cantilever's tip has turned this far, linear modes put it 3% too low.
const LARGEST_BEND: f64 = 0.25;
/// The share of its beam's length by which a slider may pass an end, as it does on an elastic stop.
const OVERRUN: f64 = 0.01;

impl<'a> Checker<'_, 'a> {
    pub(super) fn watch_ranges(&mut self) {
        let bends: Vec<_> = self.structure.bodies.ids().filter_map(|body| self.bend_watch(body)).collect();
        let sliders: Vec<_> = self.structure.joints.ids().filter_map(|joint| self.slider_watch(joint)).collect();
        self.drafts.watches.extend(bends.into_iter().chain(sliders));
    }

    fn bend_watch(&mut self, id: BodyId) -> Option<Watch<'a>> {
        let body = &self.structure.bodies[id];
        let flexible = body.flexible.as_ref()?;
        let measures = (0..flexible.modes.len()).map(|mode| self.structure.measures.push(Measure::Mode(id, mode)));
        let modes: Vec<_> = measures.map(|measure| self.symbols.measure(measure, 0)).collect();
        let (bend, message) =
            (flexible.bend(&modes), "it bends too far for its modes; join several shorter bodies with `fixed` joints");
        Some(Watch::stated(&body.name, message, (bend, Dimension::ANGLE), bend - Term::Literal(LARGEST_BEND)))
    }

    fn slider_watch(&mut self, id: JointId) -> Option<Watch<'a>> {
        let joint = Some(&self.structure.joints[id]).filter(|joint| joint.kind.follows_beam)?;
        let length = self.structure.frames[joint.frames[0]].tip?;
        let place = self.symbols.measure(self.drafts.axes[joint.freedoms[0].axis?].measure, 0);
        let excess = (place - length * Term::Literal(0.5)).abs() - length * Term::Literal(0.5 + OVERRUN);
        Some(Watch::stated(
            &joint.name,
            "it slides off its beam; give it a `joint_limit`",
            (place, Dimension::LENGTH),
            excess,
        ))
    }
}
