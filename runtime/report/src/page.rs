//! Packs the page, its libraries and a run into one HTML file.

use base64::prelude::{BASE64_STANDARD, Engine};
use flatmech_core::generic::Model;
use flatmech_dsl::{Unit, parse_unit, shown_unit};
use flatmech_layout::Variable;
use serde_json::{Value, json};

use crate::view::{LICENCES, MODULES, STYLE};

const FORMAT: u32 = 1;
const PAGE_MODULES: [(&str, &str); 9] = [
    ("flatmech/page", include_str!("../page/page.js")),
    ("flatmech/run", include_str!("../page/run.js")),
    ("flatmech/energy", include_str!("../page/energy.js")),
    ("flatmech/against", include_str!("../page/against.js")),
    ("flatmech/camera", include_str!("../page/camera.js")),
    ("flatmech/overlays", include_str!("../page/overlays.js")),
    ("flatmech/filter", include_str!("../page/filter.js")),
    ("flatmech/values", include_str!("../page/values.js")),
    ("flatmech/sweep", include_str!("../page/sweep.js")),
];
const PAGE_STYLE: &str = include_str!("../page/page.css");

/// The unit that a parameter was written in, or else the one that suits a value of this size.
pub fn param_unit(model: &flatmech_dsl::Model, index: usize, size: f64) -> (&str, Unit) {
    let written = model.scene.written_units[index].as_deref();
    let written = written.and_then(|name| Some((name, parse_unit(name).ok()?)));
    written.unwrap_or_else(|| shown_unit(&model.description.params[index], size))
}

pub fn describe_value(variable: &Variable, value: f64, (name, unit): (&str, Unit)) -> Value {
    json!({ "name": &*variable.name, "value": unit.express(value), "unit": name, "doc": &*variable.doc })
}

pub fn describe_params(model: &Model, values: &[f64]) -> Value {
    let params = model.checked().description.params.iter().zip(values).enumerate();
    params
        .map(|(index, (param, &value))| describe_value(param, value, param_unit(model.checked(), index, value)))
        .collect()
}

/// `run` is all that `page/run.js` reads, but for what tells of the model.
pub fn html(model: &Model, mut run: Value) -> String {
    (run["format"], run["name"], run["doc"]) = (FORMAT.into(), model.name().into(), model.doc().into());
    run["licences"] = LICENCES.into();
    packed_page(include_str!("../page/index.html"), "", &PAGE_MODULES, &run)
}

/// A page with a style and modules of its own, beside those that all pages have.
pub fn packed_page(page: &str, style: &str, modules: &[(&str, &str)], run: &Value) -> String {
    let address = |code| format!("data:text/javascript;base64,{}", BASE64_STANDARD.encode(code));
    let modules = MODULES.iter().chain(modules).map(|&(name, code)| (name, address(code)));
    let imports = json!({ "imports": Value::from_iter(modules) });
    // With no `<` left, no name or comment can end the element.
    let run = run.to_string().replace('<', "\\u003c");
    let head = format!(
        "<style>{STYLE}{PAGE_STYLE}{style}</style>\n<script type=\"importmap\">{imports}</script>\n\
         <script type=\"application/json\" id=\"run\">{run}</script>"
    );
    page.replacen("<!--head-->", &head, 1)
}
