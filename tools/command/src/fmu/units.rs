//! The units of an FMU's variables. Values are in SI, and an importer may show them in other units.

use std::collections::BTreeMap;

use flatmech::__private::fmu::Slot;
use flatmech_dsl::{Dimension, Model, Unit, parse_unit, shown_unit};

use super::Element;

pub struct Units {
    /// The SI unit; empty for a pure number.
    pub name: String,
    dimension: Dimension,
    /// The unit that the model's text has, and then the customary one, unless they are the SI unit.
    pub shown: Vec<(String, Unit)>,
}

/// A unit as FMI tools write it: `N.m`, `m3/s`.
fn spelled(unit: &str) -> String {
    unit.replace('*', ".").replace('^', "")
}

impl Units {
    pub fn of(model: &Model, slot: Slot) -> Self {
        let Some(variable) = slot.variable(&model.description) else {
            return Self { name: "s".to_owned(), dimension: Dimension::TIME, shown: Vec::new() };
        };
        let written = match slot {
            Slot::Param(index) | Slot::Solved(index) => model.scene.written_units[index].as_deref(),
            Slot::Input(index) => model.scene.written_units[model.description.params.len() + index].as_deref(),
            _ => None,
        };
        let written = written.and_then(|name| Some((name, parse_unit(name).ok()?)));
        let name = match (&*variable.unit, written) {
            ("", Some(("%" | "percent", _))) => "1",
            (name, _) => name,
        };
        let others = written.into_iter().chain([shown_unit(variable, 1.0)]);
        let others = others.filter(|(_, unit)| !name.is_empty() && (unit.scale != 1.0 || unit.offset != 0.0));
        Self {
            name: spelled(name),
            dimension: parse_unit(name).map_or(Dimension::NONE, |unit| unit.dimension),
            shown: others.map(|(name, unit)| (spelled(name), unit)).collect(),
        }
    }
}

/// Each SI unit once, with all the units in which any variable may be shown.
pub fn definitions(all: impl Iterator<Item = Units>) -> impl Iterator<Item = Element> {
    let mut merged: BTreeMap<String, (Dimension, BTreeMap<String, Unit>)> = BTreeMap::new();
    for Units { name, dimension, shown } in all.filter(|units| !units.name.is_empty()) {
        merged.entry(name).or_insert((dimension, BTreeMap::new())).1.extend(shown);
    }
    merged.into_iter().map(|(name, (dimension, shown))| {
        // The standard has whole exponents only, so a unit with a root goes by its name alone.
        let mut exponents = dimension.exponents().filter(|(_, power)| *power != 0.0);
        let base = exponents.try_fold(Element::new("BaseUnit"), |base, (unit, power)| {
            (power.fract() == 0.0).then(|| base.with(unit, power))
        });
        let shown = shown.into_iter().map(|(name, unit)| {
            let offset = Some(unit.express(0.0)).filter(|offset| *offset != 0.0);
            Element::new("DisplayUnit").with("name", name).with("factor", 1.0 / unit.scale).with_some("offset", offset)
        });
        Element::new("Unit").with("name", name).holding(base).holding(shown)
    })
}
