//! A frequency response as a report.

use flatmech_core::generic::Model;
use flatmech_core::{Response, Simulation};
use flatmech_dsl::shown_unit;
use flatmech_study::internal::Caution;
use serde_json::{Value, json};

use crate::page;
use crate::view::packed;

/// The simulation is at the operating point. Each of the `points` holds the frequency in hertz, the gain, the gain in
/// decibels, and the phase in degrees.
pub fn bode_page(
    (model, simulation): (&Model, &Simulation<Model>),
    facts: &str,
    (response, points): (&Response<'_>, &[[f64; 4]]),
    warnings: &[Caution],
) -> String {
    let column = |index: usize| packed(points.iter().map(|point| point[index].to_le_bytes()));
    let chart = |name: &str, unit: &str, index: usize| {
        let curve = json!({ "label": "", "values": column(index), "band": null });
        json!({ "name": name, "doc": "", "unit": unit, "curves": [curve], "marks": crossovers(response) })
    };
    let content = json!({
        "facts": facts,
        "failure": null,
        "warnings": Vec::from_iter(warnings.iter().map(|it| json!({ "text": it.text, "time": null }))),
        "axis": "frequency",
        "times": column(0),
        "sections": [{ "title": "Bode plot", "charts": [chart("gain", "dB", 2), chart("phase", "deg", 3)] }],
        "operating": operating_point(model, simulation),
        "params": page::describe_params(model, simulation.param_values()),
        "scene": null,
        "frames": null,
    });
    page::html(model, content)
}

/// The phase margin is taken where the gain passes 1, and the gain margin where the phase passes -180 degrees.
fn crossovers(response: &Response<'_>) -> Value {
    let margins = [("gain crossover", response.phase_margin()), ("phase crossover", response.gain_margin())];
    margins.into_iter().filter_map(|(label, margin)| Some(json!({ "label": label, "at": margin?.frequency }))).collect()
}

fn operating_point(model: &Model, simulation: &Simulation<Model>) -> Value {
    let description = &model.checked().description;
    let mut outputs = vec![0.0; description.outputs.len()];
    simulation.output_values(&mut outputs);
    let values = simulation.point()[description.layout.input_slots()].iter().chain(&outputs);
    let variables = description.inputs.iter().chain(description.outputs.iter()).zip(values);
    variables.map(|(variable, &value)| page::describe_value(variable, value, shown_unit(variable, value))).collect()
}
