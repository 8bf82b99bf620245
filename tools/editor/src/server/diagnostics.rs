//! A file's errors and warnings.

use flatmech_dsl::Diagnostic;
use flatmech_dsl::analysis::Analysis;
use serde_json::{Value, json};

use super::places::Lines;
use super::workspace::{Document, Workspace, index_in};

const ERROR: u8 = 1;
const WARNING: u8 = 2;

pub fn of(workspace: &Workspace, document: &Document) -> Value {
    let (analysis, lines) = (workspace.model_of(document), Lines::of(&document.text));
    let own = index_in(analysis, &document.path).unwrap_or(Analysis::ROOT);
    let here = |diagnostic: &Diagnostic, severity: u8| {
        let range = lines.range(diagnostic.span.start..diagnostic.span.end);
        json!({ "range": range, "severity": severity, "source": "flatmech", "message": diagnostic.message })
    };
    // An error in another file is shown at the path that leads there.
    let elsewhere = |error: &Diagnostic| {
        let span = analysis.path_to(error.span.file, own)?;
        let place = error.locate(&analysis.files);
        let mut shown =
            here(&Diagnostic { span, message: format!("{}:{}: {}", place.path, place.line, place.message) }, ERROR);
        if let Ok(location) = workspace.location(analysis, error.span) {
            shown["relatedInformation"] = json!([{ "location": location, "message": error.message }]);
        }
        Some(shown)
    };
    let errors =
        analysis.errors.iter().filter_map(|it| if it.span.file == own { Some(here(it, ERROR)) } else { elsewhere(it) });
    let warnings = analysis.warnings.iter().filter(|it| it.span.file == own).map(|it| here(it, WARNING));
    // The library calls functions that no model may, so its copy is no model.
    let shown = if workspace.is_copy(document) { Vec::new() } else { errors.chain(warnings).collect() };
    let mut params = json!({ "uri": document.uri, "diagnostics": shown });
    if let Some(version) = document.version {
        params["version"] = version.into();
    }
    params
}
