//! A frequency response as a report.

use flatmech_core::generic::Model;
use serde_json::json;

use crate::page;
use crate::view::packed;

/// Each point holds the frequency in hertz, the gain, the gain in decibels, and the phase in degrees.
pub fn bode_page(model: &Model, params: &[f64], facts: &str, points: &[[f64; 4]], warnings: &[String]) -> String {
    let column = |index: usize| packed(points.iter().map(|point| point[index].to_le_bytes()));
    let chart = |name: &str, unit: &str, index: usize| json!({ "name": name, "doc": "", "unit": unit, "curves": [{ "label": "", "values": column(index), "band": null }] });
    let content = json!({
        "facts": facts,
        "failure": null,
        "warnings": Vec::from_iter(warnings.iter().map(|text| json!({ "text": text, "time": null }))),
        "axis": "frequency",
        "times": column(0),
        "sections": [{ "title": "Bode plot", "charts": [chart("gain", "dB", 2), chart("phase", "deg", 3)] }],
        "params": page::describe_params(model, params),
        "scene": null,
        "frames": null,
    });
    page::html(model, content)
}
