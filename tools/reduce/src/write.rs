//! A reduced body as a component, in version 1 of the format that docs/flexible.md describes.

use crate::invariants::{Body, Mode, Node};
use crate::options::Method;

/// Twelve digits, without the zeros at their end.
fn number(value: f64) -> String {
    let value: f64 = format!("{value:.11e}").parse().unwrap_or(value);
    if value == 0.0 || (1e-4..1e9).contains(&value.abs()) { format!("{}", value + 0.0) } else { format!("{value:e}") }
}

fn list(values: &[f64]) -> String {
    format!("[{}]", Vec::from_iter(values.iter().copied().map(number)).join(", "))
}

/// Items in brackets, each on a line of its own.
fn lines(items: impl IntoIterator<Item = String>, [open, close]: [char; 2]) -> String {
    let lines = items.into_iter().map(|item| format!("    {},\n", item.replace('\n', "\n    ")));
    format!("{open}\n{}{close}", lines.collect::<String>())
}

fn record(fields: &[(&str, String)]) -> String {
    lines(fields.iter().map(|(name, value)| format!("{name}: {value}")), ['{', '}'])
}

fn table(rows: &[Vec<f64>]) -> String {
    lines(rows.iter().map(|row| list(row)), ['[', ']'])
}

fn mode(mode: &Mode) -> String {
    record(&[
        ("mass", number(mode.mass)),
        ("stiffness", number(mode.stiffness)),
        ("moment", list(&mode.moment)),
        ("inertia", list(&mode.inertia)),
        ("momentum", list(&mode.momentum)),
        ("couplings", table(&mode.couplings)),
    ])
}

fn node(node: &Node) -> String {
    record(&[("position", list(&node.position)), ("modes", table(&node.modes))])
}

pub fn component(name: &str, method: Method, body: &Body) -> String {
    let method = match method {
        Method::Guyan => "Guyan",
        Method::CraigBampton => "Craig-Bampton",
        Method::Krylov => "Krylov",
    };
    let entries = ["xx", "yy", "zz", "xy", "xz", "yz"].into_iter().zip(body.inertia);
    let inertia: Vec<_> = entries.map(|(name, value)| (name, format!("{} [kg*m^2]", number(value)))).collect();
    let fields = record(&[
        ("version", "1".to_owned()),
        ("damping", "damping".to_owned()),
        ("mass", format!("{} kg", number(body.mass))),
        ("center", format!("{} m", list(&body.center))),
        ("inertia", record(&inertia)),
        ("nodes", lines(body.nodes.iter().map(node), ['[', ']'])),
        ("modes", lines(body.modes.iter().map(mode), ['[', ']'])),
    ]);
    let frames =
        body.nodes.iter().enumerate().map(|(index, node)| format!("    let {} = body.node({index});\n", node.name));
    format!(
        "/// A flexible body of {} modes, by {method} reduction. Written by `flatmech reduce`.\n\
         component {name} {{\n    /// Each mode's damping ratio.\n    param damping = 0 %;\n\n{}\n    body body = reduced {};\n}}\n",
        body.modes.len(),
        frames.collect::<String>(),
        fields.replace('\n', "\n    "),
    )
}
