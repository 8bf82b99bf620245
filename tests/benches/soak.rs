//! How long each machine takes to start, and how it bears an hour of random levers.

#[path = "../common/levers.rs"]
mod levers;

use std::hint::black_box;
use std::process::ExitCode;
use std::time::Instant;

use flatmech::{Model, Simulation, generic};
use flatmech_machines::{excavator, log_crane, telehandler};
use flatmech_tests::{Race, figure};

const HOUR: f64 = 3600.0;
/// The endings of the inputs that an operator moves. The rest keep their defaults, but a gearbox is put in first.
const CONTROLS: [&str; 6] = ["lever", "pedal", "throttle", "steer", "grip", "fill"];

/// Tells whether every step succeeded.
fn soak<M: Model>(name: &str) -> bool {
    let start = || Simulation::<M>::new(Default::default()).expect("the machine starts");
    let [to_start] = Race::default().job(1000, || drop(black_box(start()))).run();
    let mut sim = start();
    sim.set_input("gear", 1.0).ok();
    let inputs = sim.input_list().map(|input| input.name.to_owned());
    let controls: Vec<String> = inputs.filter(|name| CONTROLS.iter().any(|end| name.ends_with(end))).collect();
    let (mut operator, mut outcome) = (levers::Operator::new(0, controls.len()), Ok(()));
    while outcome.is_ok() && sim.time() < HOUR {
        outcome = controls.iter().zip(operator.inputs()).try_for_each(|(name, value)| sim.set_input(name, *value));
        outcome = outcome.and_then(|()| sim.step());
    }
    let statistics = sim.statistics();
    let split = 100.0 * statistics.recoveries as f64 / statistics.steps as f64;
    println!("| `{name}` | {to_start:.1} | {:.0} | {split:.1}% | {} |", sim.time(), statistics.misses);
    sim.warnings().for_each(|warning| eprintln!("warning: {warning}"));
    outcome.inspect_err(|error| eprintln!("error: {error}")).is_ok()
}

/// A pump feeds a row of volumes through orifices.
fn time_a_long_circuit() {
    let model = generic::Model::parse(
        "fluid { density: 860 [kg/m^3], bulk_modulus: 1.4 GPa }; source tank = 0 barg;
         for i in 0..200 { volume v[i] { size: 0.5 L }; }
         part feed = pump(tank, v[0]) { displacement: 10 [mL/rev], speed: 1500 rpm };
         for i in 0..200 {
             part neck[i] = orifice(v[i], if i == 199 { tank } else { v[i + 1] }) { rated_flow: 60 [L/min], rated_drop: 10 bar };
         }
         start at_rest;",
    );
    let model = model.expect("the model is sound");
    let [time] = Race::default().job(1000, || drop(black_box(model.start(&[]).expect("the circuit starts")))).run();
    figure("the start of 200 volumes on the generic solver", time, "ms");
}

fn time_a_warm_up() {
    let cold = telehandler::Params { start_temperature: 253.15, air_temperature: 253.15, ..Default::default() };
    let (mut sim, began) = (Simulation::<telehandler::Model>::new(cold).expect("the machine starts"), Instant::now());
    sim.advance_cycle(HOUR).expect("the cycle succeeds");
    figure("the telehandler's first hour from -20 °C", began.elapsed().as_secs_f64(), "s");
    figure("its oil after that hour", sim.outputs().temperature - 273.15, "°C");
    sim.warnings().for_each(|warning| eprintln!("warning: {warning}"));
}

fn main() -> ExitCode {
    time_a_warm_up();
    time_a_long_circuit();
    println!("| Machine | Start, ms | Seconds run | Steps split | Steps past the tolerance |\n|---|---|---|---|---|");
    let survived = [
        soak::<excavator::Model>("excavator"),
        soak::<log_crane::Model>("log_crane"),
        soak::<telehandler::Model>("telehandler"),
        soak::<flatmech_tractor::tractor::Model>("tractor"),
        soak::<flatmech_mine_loader::mine_loader::Model>("mine_loader"),
        soak::<flatmech_harvester::harvester::Model>("harvester"),
        soak::<flatmech_mobile_crane::mobile_crane::Model>("mobile_crane"),
        soak::<flatmech_mobile_crane::reeved_crane::Model>("reeved_crane"),
        soak::<flatmech_crawler_excavator::crawler_excavator::Model>("crawler_excavator"),
        soak::<flatmech_concrete_sprayer::concrete_sprayer::Model>("concrete_sprayer"),
    ];
    ExitCode::from(u8::from(survived.contains(&false)))
}
