//! A model's residual and Jacobian as infix text, for any algebra system.

use flatmech_dsl::graph::{Id, Node};
use flatmech_dsl::{Binary, Model, Unary};
use flatmech_layout::{Description, Variable};

use crate::kernel::{Array, KernelKind};
use crate::plan::{Plan, TooLarge};

/// One assignment per line, each using only names that the header lists or an earlier line defines.
pub fn equations(model: &Model) -> Result<String, TooLarge> {
    let (plan, description) = (Plan::new(model)?, &model.description);
    let (slots, unknowns) = (slot_names(description), description.layout.unknowns());
    let writes = plan.kernel(KernelKind::Linearise).map_or(&[][..], |kernel| &kernel.writes);
    let results = writes.iter().filter_map(|&(array, index, id)| match array {
        Array::Entries => Some((format!("jacobian_{}_{}", plan.pattern[index].0, plan.pattern[index].1), id)),
        _ => (index < unknowns).then(|| (format!("residual_{index}"), id)),
    });
    let results: Vec<(String, Id)> = results.collect();
    let name = |id: Id| match plan.nodes.list[id.index()] {
        Node::Literal(bits) => format!("{:?}", f64::from_bits(bits)),
        Node::Leaf(number) => slots[Array::of_leaf(number).1].clone(),
        _ => format!("e{}", id.0),
    };
    let mut text = format!("# {}: the Newton system, in SI units.\n", description.name);
    text += "# A correction of 1 in a value moves its rate by `gain`, and an acceleration by `gain^2`.\n";
    text += "# `stiffening` is 0, but near a singular pose, where it raises the default penalty.\n";
    text += "# if_less(a, b, x, y) is x where a < b, and y elsewhere.\n";
    for (index, unknown) in description.unknowns.iter().enumerate() {
        text +=
            &format!("# row and column {index}: {} ({})\n", unknown.name, format!("{:?}", unknown.role).to_lowercase());
    }
    if !plan.nodes.lookups.is_empty() {
        text +=
            "# search(data, x) counts the data that are at most x. pick(data, i) is the one at i, counted from 0.\n";
    }
    for (number, lookup) in plan.nodes.lookups.iter().enumerate() {
        text += &format!("# data{number}: {:?}\n", lookup.data());
    }
    text += &format!("# given: {}\n", slots.join(", "));
    for id in plan.nodes.needed_by(results.iter().map(|result| result.1)) {
        let formula = match plan.nodes.list[id.index()] {
            Node::Literal(_) | Node::Leaf(_) => continue,
            Node::Unary(Unary::Neg, a) => format!("-{}", name(a)),
            Node::Unary(op, a) => format!("{}({})", format!("{op:?}").to_lowercase(), name(a)),
            Node::Binary(Binary::Atan2, a, b) => format!("atan2({}, {})", name(a), name(b)),
            Node::Binary(Binary::Pow, a, b) => format!("({}) ^ ({})", name(a), name(b)),
            Node::Binary(op, a, b) => format!("{} {} {}", name(a), ["+", "-", "*", "/"][op as usize], name(b)),
            Node::IfLess(operands) => format!("if_less({})", operands.map(name).join(", ")),
            Node::Lookup(number, a) => {
                format!("{}(data{number}, {})", plan.nodes.lookups[number as usize].name(), name(a))
            }
        };
        text += &format!("{} = {formula}\n", name(id));
    }
    Ok(results.into_iter().fold(text, |text, (result, id)| text + &format!("{result} = {}\n", name(id))))
}

/// A prefix keeps each kind of name apart from the others, and from the `e` of intermediate results.
fn slot_names(description: &Description) -> Vec<String> {
    let (layout, plain) = (&description.layout, |name: &str| name.replace(|c: char| !c.is_alphanumeric(), "_"));
    let unknown = |prefix: &str, index: usize| format!("{prefix}{index}_{}", plain(&description.unknowns[index].name));
    let variables = |prefix: &str, list: &[Variable]| {
        list.iter().map(|v| format!("{prefix}_{}", plain(&v.name))).collect::<Vec<_>>()
    };
    let mut names = variables("param", &description.params);
    names.extend((0..layout.initials).map(|index| format!("initial{index}")));
    names.extend(["gain", "stiffening", "time"].map(str::to_owned));
    names.extend(variables("input", &description.inputs));
    names.extend((0..layout.samples).map(|index| format!("sample{index}")));
    for (prefix, slots) in [
        ("discrete", layout.discrete_slots()),
        ("when", layout.when_slots()),
        ("switch", layout.switch_slots()),
        ("delay", layout.delay_slots()),
        ("ground", layout.ground_slots()),
    ] {
        names.extend((0..slots.len()).map(|index| format!("{prefix}{index}")));
    }
    names.extend(layout.force_rows().map(|index| unknown("q", index)));
    for (prefix, coordinates) in [("cos", &description.hinges), ("sin", &description.hinges), ("w", &description.balls)]
    {
        names.extend(coordinates.iter().map(|&index| unknown(prefix, index)));
    }
    let (forces, states) = (layout.force_rows(), layout.state_rows());
    for (prefix, rows) in [
        ("v", forces.clone()),
        ("a", forces),
        ("lambda", layout.closure_rows()),
        ("x", states.clone()),
        ("rate", states),
    ] {
        names.extend(rows.map(|index| unknown(prefix, index)));
    }
    names
}
