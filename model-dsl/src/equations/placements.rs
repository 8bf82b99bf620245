//! Where a model's bodies stand, for drawing.

use super::kinematics::{JointMotion, Motion};
use crate::geometry::Pose;
use crate::graph::Id;
use crate::mechanism::Mechanism;
use crate::model::{Leaf, Model};

/// A model's geometry under one set of parameters.
pub struct Placements {
    values: Vec<f64>,
    mechanism: Mechanism<f64>,
}

impl Placements {
    /// Takes the parameters from a point.
    pub fn new(model: &Model, point: &[f64]) -> Self {
        let layout = &model.description.layout;
        let values = model.nodes.evaluate(|leaf| match model.leaves[leaf as usize] {
            Leaf::Param(i) => point[layout.param_slots().start + i],
            Leaf::Initial(i) => point[layout.initial_slots().start + i],
            _ => f64::NAN,
        });
        Self { mechanism: model.mechanism.map(|id| values[id.index()]), values }
    }

    /// The value of one of the scene's numbers.
    pub fn value(&self, id: Id) -> f64 {
        self.values[id.index()]
    }

    /// A function that gives the terrain's rise above its plane at a point, if it has a `height`.
    pub fn terrain_height<'m>(&self, model: &'m Model) -> Option<impl FnMut([f64; 3]) -> f64 + use<'m>> {
        let (height, mut values) = (model.scene.terrain?.height?, self.values.clone());
        let mut varying = model.nodes.needed_by([height]);
        varying.retain(|id| !model.nodes.reads[id.index()].is_fixed());
        Some(move |at: [f64; 3]| {
            // Ground that moves is drawn as it is where time, the inputs and the states are zero.
            let leaf =
                |number: u32| if let Leaf::TerrainPoint(k) = model.leaves[number as usize] { at[k] } else { 0.0 };
            for id in &varying {
                values[id.index()] = model.nodes.value(*id, &values, leaf);
            }
            values[height.index()]
        })
    }

    /// Where each of the scene's bodies and nodes stands at a point, in ground axes.
    pub fn bodies(&self, model: &Model, point: &[f64]) -> Vec<Pose<f64>> {
        let mut links: Vec<Motion<f64>> = Vec::with_capacity(self.mechanism.links.len());
        for link in &self.mechanism.links {
            let joint = JointMotion::of(link, &model.description.layout, point);
            links.push(Motion::of_link(link.parent.map(|parent| &links[parent]), link, &joint));
        }
        let poses = model.scene.carriers().map(|body| {
            let (link, pose) = (&links[body.carrier.0], body.carrier.1.map(|id| self.value(id)));
            Pose { rotation: link.rotation, origin: link.origin[0] }.then(&pose)
        });
        poses.collect()
    }
}
