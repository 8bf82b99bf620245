//! A validation as one page: its table, and each log's measurements over the model. It needs no script.

use flatmech_core::generic::Model;
use flatmech_dsl::shown_unit;
use flatmech_study::{Misfit, Validation};
use html_escape::encode_text;

/// A plot's left edge, width and height.
const FRAME: [f64; 3] = [56.0, 340.0, 110.0];

fn label(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

fn plot(Misfit { name, variable, points, .. }: &Misfit) -> String {
    let ((title, unit), [left, width, height]) = (shown_unit(variable, 1.0), FRAME);
    let points = Vec::from_iter(points.iter().filter(|point| point.iter().all(|it| it.is_finite())));
    let values = points.iter().flat_map(|point| &point[1..]).map(|value| unit.express(*value));
    let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    let [start, end] = [points.first(), points.last()].map(|point| point.map_or(0.0, |point| point[0]));
    let share = |value: f64, from: f64, to: f64| if to > from { (value - from) / (to - from) } else { 0.5 };
    let curves = [(1, "measured"), (2, "model")].map(|(at, class)| {
        let places = points.iter().map(|point| {
            let (x, y) = (share(point[0], start, end), share(unit.express(point[at]), low, high));
            format!("{:.1},{:.1} ", left + width * x, height * (1.0 - y))
        });
        format!(r#"<polyline class="{class}" points="{}"/>"#, places.collect::<String>())
    });
    let texts = [
        (left - 4.0, 8.0, label(high), ""),
        (left - 4.0, height, label(low), ""),
        (left + width, height + 13.0, label(end), " s"),
    ];
    let texts =
        texts.map(|(x, y, value, unit)| format!(r#"<text x="{x}" y="{y}" text-anchor="end">{value}{unit}</text>"#));
    format!(
        r#"<figure><figcaption><b>{}</b> {}</figcaption><svg viewBox="0 -2 400 130"><rect x="{left}" width="{width}" height="{height}"/>{}{}</svg></figure>"#,
        encode_text(name),
        encode_text(title),
        curves.concat(),
        texts.concat()
    )
}

pub fn validation_page(model: &Model, validation: &Validation) -> String {
    let rows = validation.cells().into_iter().enumerate().map(|(index, row)| {
        let tag = if index == 0 { "th" } else { "td" };
        let cells = row.iter().enumerate().map(|(column, cell)| match encode_text(cell) {
            text if column == 0 && (1..=validation.logs.len()).contains(&index) => {
                format!("<td><a href=\"#{index}\">{text}</a>")
            }
            text => format!("<{tag}>{text}"),
        });
        format!("<tr>{}\n", cells.collect::<String>())
    });
    let logs = (1..).zip(&validation.logs).map(|(index, log)| {
        let plots: String = log.signals.iter().map(plot).collect();
        format!("<h2 id=\"{index}\">{}</h2><section>{plots}</section>\n", encode_text(&log.name))
    });
    let warnings: String = validation.warnings().iter().map(|text| format!("<li>{}", encode_text(text))).collect();
    format!(
        r#"<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{name} · flatmech validation</title><style>{style}</style>
<h1>{name} against its logs</h1><ul>{warnings}</ul>
<p>The table has the root mean square of the model's errors. The plots show what was <b class="measured">measured</b>, and the <b class="model">model</b>.</p>
<table>{rows}</table>
{logs}</html>
"#,
        name = encode_text(model.name()),
        style = include_str!("../page/validation.css"),
        rows = rows.collect::<String>(),
        logs = logs.collect::<String>(),
    )
}
