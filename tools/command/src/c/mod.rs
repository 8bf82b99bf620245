//! The header of a model's static library. The C functions are in `flatmech`.

use std::collections::BTreeSet;

use flatmech::__private::c::{SIZES_MARK, calls::WARNING_KINDS};
use flatmech::__private::{Failure, state_names};
use flatmech_layout::{Description, Variable};

/// How many doubles a simulation and a filter take, as the compiler wrote it into the library.
fn sizes(library: &[u8]) -> Option<[u64; 2]> {
    let mark = library.windows(SIZES_MARK.len()).position(|bytes| bytes == SIZES_MARK)?;
    let [simulation, filter, ..] = library[mark + SIZES_MARK.len()..].as_chunks().0 else { return None };
    Some([simulation, filter].map(|bytes| u64::from_le_bytes(*bytes).div_ceil(8)))
}

/// Text that can neither end a comment nor begin another, and that holds no trigraph.
fn commented(text: &str) -> String {
    let plain = text.replace(char::is_control, " ").replace("*/", "* /").replace("/*", "/ *").replace('?', "? ");
    plain.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The count of one kind of value, and the index of each: `BOOM_OUTPUTS` and `BOOM_OUTPUT_angle`.
fn list(prefix: &str, entries: Vec<(String, String)>) -> String {
    let (mut text, mut taken) = ("enum {\n".to_owned(), BTreeSet::new());
    for (index, (name, remark)) in entries.iter().enumerate() {
        let plain = name.replace(']', "").replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let mut candidates = [plain.clone()].into_iter().chain((2..).map(|count| format!("{plain}_{count}")));
        let unique = candidates.find(|candidate| taken.insert(candidate.clone())).unwrap_or_default();
        let remark = if remark.is_empty() { String::new() } else { format!(" /* {} */", commented(remark)) };
        text += &format!("    {prefix}_{unique} = {index},{remark}\n");
    }
    format!("{text}    {prefix}S = {}\n}};\n", entries.len())
}

fn described(variables: &[Variable]) -> Vec<(String, String)> {
    let remark = |Variable { unit, doc, .. }: &Variable| {
        if unit.is_empty() { doc.to_string() } else { format!("[{unit}] {doc}") }
    };
    variables.iter().map(|variable| (variable.name.to_string(), remark(variable))).collect()
}

/// `name` leads every function's.
pub fn header(description: &Description, name: &str, target: Option<&str>, library: &[u8]) -> Result<String, Failure> {
    let [simulation_size, filter_size] = sizes(library).ok_or("the library does not say how much memory it needs")?;
    let capitals = name.to_uppercase();
    let lists = [
        ("PARAM", described(&description.params)),
        ("INPUT", described(&description.inputs)),
        ("OUTPUT", described(&description.outputs)),
        ("SENSOR", described(&description.sensors)),
        ("STATE", state_names(description).into_iter().map(|name| (name, String::new())).collect()),
    ];
    let common = |prefix: &str, it: &str| {
        include_str!("common.h.in")
            .replace("@prefix@", prefix)
            .replace("@type@", &format!("@name@_{it}"))
            .replace("@it@", it)
    };
    let filter = include_str!("filter.h.in").to_owned() + &common("@name@_filter", "filter");
    let warnings = WARNING_KINDS.iter().map(|(_, number, name)| format!(",\n    FLATMECH_WARNING_{name} = {number}"));
    // The model's own text comes last, so that nothing in it is taken for a blank.
    let blanks = [
        ("@SIMULATION@", common("@name@", "simulation")),
        ("@FILTER@", if description.sensors.is_empty() { String::new() } else { filter }),
        ("@SIMULATION_SIZE@", simulation_size.to_string()),
        ("@FILTER_SIZE@", filter_size.to_string()),
        ("@WARNINGS@", warnings.collect()),
        ("@STEP@", format!("{:?}", description.step)),
        ("@TOLERANCE@", format!("{:?}", description.tolerance.unwrap_or(0.0))),
        ("@ITERATIONS@", description.max_iterations.unwrap_or(0).to_string()),
        ("@VERSION@", env!("CARGO_PKG_VERSION").to_owned()),
        ("@name@", name.to_owned()),
        ("@NAME@", capitals.clone()),
        ("@TARGET@", commented(target.unwrap_or("the computer that it ran on"))),
        ("@LISTS@", lists.into_iter().map(|(kind, entries)| list(&format!("{capitals}_{kind}"), entries)).collect()),
    ];
    Ok(blanks.iter().fold(include_str!("model.h.in").to_owned(), |text, (blank, filling)| text.replace(blank, filling)))
}
