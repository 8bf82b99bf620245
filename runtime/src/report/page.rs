//! Packs the page, its libraries and a run into one HTML file.

use std::prelude::rust_2024::*;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

macro_rules! asset {
    ($path:literal) => {
        include_str!(concat!("../../report/", $path))
    };
}

/// The page's modules, by the names under which they import each other.
const MODULES: [(&str, &str); 6] = [
    ("flatmech/page", asset!("page/page.js")),
    ("flatmech/plots", asset!("page/plots.js")),
    ("flatmech/solids", asset!("page/solids.js")),
    ("flatmech/view", asset!("page/view.js")),
    ("flatmech/three", asset!("vendor/three.min.js")),
    ("uplot", asset!("vendor/uplot.min.js")),
];
const STYLE: &str = concat!(asset!("vendor/uplot.min.css"), asset!("page/page.css"));
pub const LICENCES: &str =
    concat!("three.js\n\n", asset!("vendor/three.LICENSE"), "\n\nuPlot\n\n", asset!("vendor/uplot.LICENSE"));

/// Numbers, as the page reads them.
pub fn packed<const N: usize>(numbers: impl Iterator<Item = [u8; N]>) -> String {
    BASE64_STANDARD.encode(numbers.flatten().collect::<Vec<u8>>())
}

pub fn html(run: &Value) -> String {
    let address = |code| format!("data:text/javascript;base64,{}", BASE64_STANDARD.encode(code));
    let imports = json!({ "imports": Value::from_iter(MODULES.map(|(name, code)| (name, address(code)))) });
    // With no `<` left, no name or comment can end the element.
    let run = run.to_string().replace('<', "\\u003c");
    let head = format!(
        "<style>{STYLE}</style>\n<script type=\"importmap\">{imports}</script>\n\
         <script type=\"application/json\" id=\"run\">{run}</script>"
    );
    asset!("page/index.html").replacen("<!--head-->", &head, 1)
}
