//! Numbers, frames and names, as a person would write them in a model.

use std::collections::BTreeSet;

use super::robot::Pose;
use nalgebra::Matrix3;

use crate::names::identifier;

/// Names that mean something already, or that the written model calls.
const RESERVED: [&str; 9] = ["pi", "time", "ground", "fluid", "energy", "t", "clamp", "guess", "like"];

/// The shortest digits that read back exactly.
pub fn number(value: f64) -> String {
    if value == 0.0 || (1e-4..1e9).contains(&value.abs()) { format!("{}", value + 0.0) } else { format!("{value:e}") }
}

pub fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

pub fn vector(values: [f64; 3]) -> String {
    format!("[{}]", values.map(number).join(", "))
}

/// In degrees, if that is what the radians were written for.
pub fn angle(radians: f64) -> String {
    let degrees = (radians.to_degrees() * 100.0).round() / 100.0;
    match (degrees.to_radians() - radians).abs() < 1e-11 {
        true => format!("{} deg", number(degrees)),
        false => format!("{} rad", number(radians)),
    }
}

pub fn inertia(tensor: Matrix3<f64>) -> String {
    // Turning a tensor leaves round-off in its last digits and in its zeros.
    let tensor = tensor.map(|entry| if entry.abs() < 1e-14 * tensor.trace() { 0.0 } else { rounded(entry, 14) });
    let entries = [("xx", 0, 0), ("yy", 1, 1), ("zz", 2, 2), ("xy", 0, 1), ("xz", 0, 2), ("yz", 1, 2)];
    let entries = entries.map(|(name, row, column)| (name, tensor[(row, column)]));
    if entries[3..].iter().all(|entry| entry.1 == 0.0) {
        return format!("{} [kg*m^2]", vector(tensor.diagonal().into()));
    }
    let lines = entries
        .iter()
        .filter(|entry| entry.1 != 0.0)
        .map(|(name, value)| format!("        {name}: {} [kg*m^2],\n", number(*value)));
    format!("{{\n{}    }}", lines.collect::<String>())
}

/// Roll, pitch and yaw about fixed axes are yaw, pitch and roll about moving ones.
pub fn frame(body: &str, Pose { xyz, rpy }: &Pose) -> String {
    let shifted = if *xyz == [0.0; 3] { body.to_owned() } else { format!("{body}.at({} m)", vector(*xyz)) };
    let turns = [("[0, 0, 1]", rpy[2]), ("[0, 1, 0]", rpy[1]), ("[1, 0, 0]", rpy[0])];
    turns
        .into_iter()
        .filter(|turn| turn.1 != 0.0)
        .fold(shifted, |frame, (axis, turn)| format!("{frame}.turned({axis}, {})", angle(turn)))
}

/// `head { fields };`, on one line if that is short.
pub fn statement(head: &str, fields: &[String]) -> String {
    const WIDTH: usize = 110;
    match format!("{head} {{ {} }};\n", fields.join(", ")) {
        _ if fields.is_empty() => format!("{head};\n"),
        line if line.len() <= WIDTH => line,
        _ => format!("{head} {{\n    {},\n}};\n", fields.join(",\n    ")),
    }
}

/// Links and joints have names apart in URDF, but not in a model.
#[derive(Default)]
pub struct Names(BTreeSet<String>);

impl Names {
    pub fn unique(&mut self, wanted: &str) -> String {
        let plain = identifier(wanted);
        let mut candidates = [plain.clone()].into_iter().chain((2..).map(|count| format!("{plain}_{count}")));
        candidates.find(|name| !RESERVED.contains(&name.as_str()) && self.0.insert(name.clone())).unwrap_or_default()
    }
}
