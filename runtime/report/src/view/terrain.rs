//! The ground, as the view draws it.

use flatmech_dsl::geometry::{Matrix, Vector};
use flatmech_dsl::{Model, Placements};
use serde_json::{Value, json};

use super::packed;

/// About how many heights are taken, however far the machine goes.
const SAMPLES: f64 = 60_000.0;

/// The terrain's plane, and its heights on a grid that reaches `margin` beyond all `places`.
pub fn describe(model: &Model, placements: &Placements, places: &[[f64; 3]], margin: f64) -> Option<Value> {
    let terrain = model.scene.terrain?;
    let [origin, normal] = [terrain.origin, terrain.normal].map(|vector| vector.map(|id| placements.value(id)));
    let axes = Matrix::with_z(normal).0;
    let relief = placements.terrain_height(model).map(|mut height| {
        let [[left, right], [near, far]] = [0, 1].map(|k| {
            let along = places.iter().map(|&place| axes[k].dot(Vector(place) - origin)).filter(|it| it.is_finite());
            [along.clone().reduce(f64::min).unwrap_or(0.0) - margin, along.reduce(f64::max).unwrap_or(0.0) + margin]
        });
        let spacing = ((right - left) * (far - near) / SAMPLES).sqrt().max((right - left).max(far - near) / SAMPLES);
        let [columns, rows] = [right - left, far - near].map(|length| (length / spacing).ceil() as usize + 1);
        let heights = (0..rows * columns).map(|k| {
            let (x, y) = (left + (k % columns) as f64 * spacing, near + (k / columns) as f64 * spacing);
            (height((origin + axes[0] * x + axes[1] * y).0) as f32).to_le_bytes()
        });
        json!({ "corner": [left, near], "spacing": spacing, "columns": columns, "heights": packed(heights) })
    });
    Some(json!({ "origin": origin.0, "axes": axes.map(|axis| axis.0), "relief": relief }))
}
