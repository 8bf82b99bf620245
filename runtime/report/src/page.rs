//! Packs the page, its libraries and a run into one HTML file.

use base64::prelude::{BASE64_STANDARD, Engine};
use flatmech_core::generic::Model;
use flatmech_core::units;
use serde_json::{Value, json};

use crate::view::{LICENCES, MODULES, STYLE};

const FORMAT: u32 = 1;
const PAGE_MODULES: [(&str, &str); 4] = [
    ("flatmech/page", include_str!("../page/page.js")),
    ("flatmech/energy", include_str!("../page/energy.js")),
    ("flatmech/against", include_str!("../page/against.js")),
    ("flatmech/camera", include_str!("../page/camera.js")),
];
const PAGE_STYLE: &str = include_str!("../page/page.css");

/// Numbers, as the page reads them.
pub fn packed<const N: usize>(numbers: impl Iterator<Item = [u8; N]>) -> String {
    BASE64_STANDARD.encode(numbers.flatten().collect::<Vec<u8>>())
}

/// `run` is all that `page/page.js` reads, but for what tells of the model.
pub fn html(model: &Model, params: &[f64], mut run: Value) -> String {
    let params = model.checked().description.params.iter().zip(params).map(|(param, value)| {
        let (unit, scale) = units::customary(&param.unit, *value);
        json!({ "name": &*param.name, "value": value / scale, "unit": unit, "doc": &*param.doc })
    });
    (run["format"], run["name"], run["doc"]) = (FORMAT.into(), model.name().into(), model.doc().into());
    (run["licences"], run["params"]) = (LICENCES.into(), Value::from_iter(params));
    let address = |code| format!("data:text/javascript;base64,{}", BASE64_STANDARD.encode(code));
    let modules = MODULES.iter().chain(&PAGE_MODULES).map(|&(name, code)| (name, address(code)));
    let imports = json!({ "imports": Value::from_iter(modules) });
    // With no `<` left, no name or comment can end the element.
    let run = run.to_string().replace('<', "\\u003c");
    let head = format!(
        "<style>{STYLE}{PAGE_STYLE}</style>\n<script type=\"importmap\">{imports}</script>\n\
         <script type=\"application/json\" id=\"run\">{run}</script>"
    );
    include_str!("../page/index.html").replacen("<!--head-->", &head, 1)
}
