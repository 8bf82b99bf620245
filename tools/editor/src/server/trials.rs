//! The front end understands a component only through its parts. So that a new one has help too, a question is asked
//! of a text with a trial part of each component that the file does not use. The errors of that text are never shown.

use flatmech_dsl::analysis::{Reading, Role};

use crate::manual::Part;
use crate::statement::Statement;

/// Begins each name that is the server's own.
pub const OWN: &str = "flatmechtrial";

/// The text with its open blocks closed, and the trial parts after it.
pub fn with_trials(text: &str) -> String {
    let reading = Reading::of(text);
    let count = |brace: &str| reading.tokens.iter().filter(|it| it.role == Role::Block && it.text == brace).count();
    let closed = format!("{text}\n;{}\n", "}".repeat(count("{").saturating_sub(count("}"))));

    let is_used = |part: &Part| reading.tokens.iter().any(|token| token.role == Role::Kind && token.text == part.name);
    let unused = Statement::top(&reading).filter_map(|it| Part::of(it, text)).filter(|part| !is_used(part));
    let parts = String::from_iter(unused.map(|part| trial(&part)));
    if parts.is_empty() {
        return closed;
    }
    format!(
        "{closed}volume {OWN}_volume {{ size: 1 L }};
        body {OWN}_frame = rigid {{ mass: 1 kg }};
        joint {OWN}_axis = prismatic(ground, {OWN}_frame);
        solid {OWN}_solid = sphere({OWN}_frame) {{ diameter: 1 m }};
        {parts}"
    )
}

fn trial(Part { name, ports, fields, .. }: &Part) -> String {
    let ports = ports.iter().map(|(_, kind)| format!("{OWN}_{},", kind.trim_end_matches(['.', 's'])));
    let fields = fields.iter().filter(|field| field.default.is_none()).map(|field| match field.unit.as_deref() {
        Some(unit) if unit.starts_with("function ") => {
            format!("{}: |x| {},", field.name, unit.replacen("function", "1", 1))
        }
        Some(unit) if !unit.starts_with("like ") => {
            format!("{}: 1 {},", field.name, unit.trim_start_matches("difference "))
        }
        _ => format!("{}: 0,", field.name),
    });
    format!("part {OWN}_part_{name} = {name}({}) {{ {} }};\n", String::from_iter(ports), String::from_iter(fields))
}
