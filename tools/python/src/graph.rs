//! A model's equations as a list of operations, for another algebra system to build.

use std::collections::HashMap;

use flatmech_codegen::{Array, KernelKind, Plan};
use flatmech_core::internal::state_names;
use flatmech_dsl::graph::{Id, Node};
use flatmech_layout::{Lag, Query};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::failure::of_study;
use crate::setup::Setup;

#[pyclass(frozen, get_all, module = "flatmech._native")]
pub struct Graph {
    /// Each one's number, its operation, the numbers of its operands, and its data: a literal, a slot, or a table.
    nodes: Vec<(u32, String, Vec<u32>, Vec<f64>)>,
    /// The node of each row, and of each output.
    rows: Vec<u32>,
    outputs: Vec<u32>,
    /// The places of each kind of slot and of row.
    places: HashMap<&'static str, Vec<usize>>,
    /// The point at the start.
    start: Vec<f64>,
    /// How far each constraint may give, so that redundant ones can be solved for.
    compliances: Vec<f64>,
    state_names: Vec<String>,
    held_names: Vec<String>,
}

/// The setup's model must be in joint coordinates.
#[pyfunction]
pub fn graph(py: Python<'_>, setup: &Setup) -> PyResult<Graph> {
    let (checked, description) = (setup.0.model().checked(), setup.0.description());
    let (plan, start) = py.detach(|| (Plan::new(checked), setup.0.start()));
    let (plan, layout) = (plan.map_err(|error| PyValueError::new_err(error.to_string()))?, &description.layout);
    let roots =
        |kind| Vec::from_iter(plan.kernel(kind).into_iter().flat_map(|kernel| &kernel.writes).map(|write| write.2));
    let [rows, outputs] = [KernelKind::Evaluate, KernelKind::Query(Query::Outputs)].map(roots);
    let node = |id: Id| {
        let own = plan.nodes.list[id.index()];
        let (name, data) = match own {
            Node::Literal(bits) => ("number".to_owned(), vec![f64::from_bits(bits)]),
            Node::Leaf(number) => ("slot".to_owned(), vec![Array::of_leaf(number).1 as f64]),
            Node::Unary(op, _) => (format!("{op:?}").to_lowercase(), Vec::new()),
            Node::Binary(op, ..) => (format!("{op:?}").to_lowercase(), Vec::new()),
            Node::IfLess(_) => ("if_less".to_owned(), Vec::new()),
            Node::Lookup(number, _) => {
                let lookup = &plan.nodes.lookups[number as usize];
                (lookup.name().to_owned(), lookup.data().to_vec())
            }
        };
        (id.0, name, own.operands().map(|operand| operand.0).collect(), data)
    };
    let held = layout.sample_slots().step_by(2).chain(layout.discrete_slots());
    let ranges = [
        ("params", layout.param_slots()),
        ("time", layout.time()..layout.time() + 1),
        ("inputs", layout.input_slots()),
        ("positions", layout.positions()),
        ("cosines", layout.cosines()),
        ("sines", layout.sines()),
        ("scalars", layout.ball_scalars()),
        ("speeds", layout.speeds()),
        ("accelerations", layout.accelerations()),
        ("multipliers", layout.multipliers()),
        ("states", layout.state_slots()),
        ("rates", layout.rates()),
        ("force_rows", layout.force_rows()),
        ("state_rows", layout.state_rows()),
        ("gap_rows", layout.gap_rows()),
        ("gap_speed_rows", layout.gap_speed_rows()),
        ("gap_acceleration_rows", layout.gap_acceleration_rows()),
    ];
    let lists = [
        ("held", held.chain(layout.delay_slots().skip(Lag::VALUE).step_by(Lag::COUNT)).collect()),
        ("hinges", description.hinges.to_vec()),
        ("balls", description.balls.to_vec()),
    ];
    let held_names = description.discretes.iter().chain(description.delays.iter().map(|delay| &delay.name));
    Ok(Graph {
        nodes: plan.nodes.needed_by(rows.iter().chain(&outputs).copied()).into_iter().map(node).collect(),
        rows: rows.iter().map(|id| id.0).collect(),
        outputs: outputs.iter().map(|id| id.0).collect(),
        places: ranges.into_iter().map(|(name, range)| (name, range.collect())).chain(lists).collect(),
        start: start.map_err(of_study)?.point().to_vec(),
        compliances: description.unknowns[layout.closure_rows()].iter().map(flatmech_codegen::compliance).collect(),
        state_names: state_names(description),
        held_names: checked.summary.samples.iter().cloned().chain(held_names.map(|name| name.to_string())).collect(),
    })
}
