//! The excavator's fixed step. With the argument `export`, it prints its equations and its start for a peer instead.

use flatmech::{Simulation, generic};
use flatmech_codegen::{Array, KernelKind, Plan};
use flatmech_dsl::Equations;
use flatmech_dsl::graph::Node;
use flatmech_layout::Query;
use flatmech_machines::excavator::Model;
use flatmech_tests::{Race, cycle_steps, figure, fixed_step};
use serde_json::json;

/// The residual, the cycle and the rates as a list of operations, with no derivative.
fn export(mut sim: Simulation<Model>) {
    let model = generic::Model::of::<Model>();
    let (checked, start, settings, steps) = (model.checked(), sim.point().to_vec(), sim.settings(), cycle_steps(&sim));
    let (plan, layout) = (Plan::new(checked).expect("it has been compiled"), &checked.description.layout);
    let [rows, cycle, rates] =
        [KernelKind::Evaluate, KernelKind::Query(Query::Cycle), KernelKind::Query(Query::JumpedRates)]
            .map(|kind| Vec::from_iter(plan.kernel(kind).into_iter().flat_map(|it| &it.writes).map(|write| write.2)));
    let nodes = plan.nodes.needed_by([&rows[..], &cycle, &rates].concat()).into_iter().map(|id| {
        let node = plan.nodes.list[id.index()];
        let operands = Vec::from_iter(node.operands().map(|operand| operand.0));
        match node {
            Node::Literal(bits) => json!([id.0, "Literal", f64::from_bits(bits)]),
            Node::Leaf(number) => json!([id.0, "Slot", Array::of_leaf(number).1]),
            Node::Unary(op, _) => json!([id.0, format!("{op:?}"), operands]),
            Node::Binary(op, ..) => json!([id.0, format!("{op:?}"), operands]),
            Node::IfLess(_) => json!([id.0, "IfLess", operands]),
            Node::Lookup(..) => unimplemented!("the peer reads no tables as data"),
        }
    });
    let mut equations = Equations::new(checked);
    equations.prepare(checked, &start);
    let slots = |range: std::ops::Range<usize>| Vec::from_iter(range);
    let tolerances = checked.description.unknowns.iter().map(|unknown| match unknown.role {
        flatmech_layout::Role::Coordinate => settings.position_tolerance,
        flatmech_layout::Role::Pressure => settings.pressure_tolerance,
        flatmech_layout::Role::State => settings.position_tolerance * unknown.size,
        _ => f64::MAX,
    });
    (0..steps).try_for_each(|_| sim.step_cycle()).expect("the cycle succeeds");
    let numbers = |ids: &[flatmech_dsl::graph::Id]| Vec::from_iter(ids.iter().map(|id| id.0));
    let exported = json!({
        "nodes": Vec::from_iter(nodes), "rows": numbers(&rows), "cycle": numbers(&cycle), "jumped_rates": numbers(&rates),
        "start": start, "end": sim.point(), "step": settings.step, "steps": steps, "tolerances": Vec::from_iter(tolerances),
        "compliances": Vec::from_iter(checked.compliances.iter().map(|&id| equations.value(id))),
        "hinges": &checked.description.hinges[..], "time": layout.time(), "inputs": slots(layout.input_slots()),
        "positions": slots(layout.positions()), "cosines": slots(layout.cosines()), "sines": slots(layout.sines()),
        "speeds": slots(layout.speeds()), "accelerations": slots(layout.accelerations()),
        "multipliers": slots(layout.multipliers()), "states": slots(layout.state_slots()), "rates": slots(layout.rates()),
        "gap_speeds": slots(layout.gap_speed_rows()), "gap_accelerations": slots(layout.gap_acceleration_rows()),
    });
    println!("{exported}");
}

fn main() {
    let reusing = fixed_step(Simulation::<Model>::new(Default::default()).expect("the model starts"));
    if std::env::args().any(|argument| argument == "export") {
        return export(reusing);
    }
    let (mut renewing, mut settings) = (reusing.clone(), reusing.settings());
    settings.reuse_tangent = false;
    renewing.set_settings(settings).expect("the settings are valid");
    let [reusing, renewing] = Race::default().cycle(reusing).cycle(renewing).run();
    figure("excavator, step", reusing, "µs");
    figure("excavator, step with a new tangent in each", renewing, "µs");
}
