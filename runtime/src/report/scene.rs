//! A model's scene and poses, in the form that the 3D view takes. `report/page/solids.js` has the types.

use std::prelude::rust_2024::*;

use flatmech_dsl::geometry::Vector;
use flatmech_dsl::graph::Id;
use flatmech_dsl::scene::Place;
use flatmech_dsl::{Model, Placements};
use nalgebra::{Matrix3, Rotation3, UnitQuaternion};
use serde_json::{Value, json};

/// The numbers in one body's pose.
pub const POSE_LENGTH: usize = 7;

pub fn scenery(model: &Model, placements: &Placements) -> Value {
    let (scene, number) = (&model.scene, |id| placements.value(id));
    let vector = |vector: Vector<Id>| vector.0.map(number);
    let place = |Place { body, pose }| json!({ "body": body, "origin": vector(pose.origin), "axes": pose.rotation.0.map(vector) });
    let bodies = scene.bodies.iter().map(|body| {
        let mut points: Vec<[f64; 3]> = Vec::new();
        for point in body.points.iter().copied().map(vector) {
            points.extend((!points.contains(&point)).then_some(point));
        }
        json!({ "name": body.name, "mass": number(body.mass), "size": body.size.map(vector), "points": points })
    });
    let shapes = scene.shapes.iter().map(|shape| {
        json!({ "place": place(shape.place), "kind": shape.kind, "size": vector(shape.size), "color": shape.color })
    });
    let joints = (scene.joints.iter())
        .map(|joint| json!({ "kind": joint.kind, "ends": joint.ends.map(place), "axis": joint.axis.map(vector) }));
    let lines = scene.lines.iter().filter(|line| line.loaded).map(|line| {
        json!({ "ends": line.ends.map(place), "bore": line.bore.map(number), "stroke": line.stroke.map(number) })
    });
    json!({
        "gravity": vector(model.mechanism.gravity),
        "bodies": Value::from_iter(bodies),
        "shapes": Value::from_iter(shapes),
        "joints": Value::from_iter(joints),
        "lines": Value::from_iter(lines),
    })
}

/// For each body: its origin, then its quaternion with the scalar last.
pub fn poses(model: &Model, placements: &Placements, point: &[f64]) -> Vec<f32> {
    let numbers = placements.bodies(model, point).into_iter().flat_map(|pose| {
        let rotation = Rotation3::from_matrix_unchecked(Matrix3::from(pose.rotation.0.map(|column| column.0)));
        pose.origin.0.into_iter().chain(<[f64; 4]>::from(UnitQuaternion::from_rotation_matrix(&rotation).coords))
    });
    numbers.map(|number| number as f32).collect()
}
