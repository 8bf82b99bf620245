//! Every hydraulic part in one circuit, at sizes drawn from several decades, under rough commands.

use flatmech::{Simulation, Solver, generic};

flatmech::mechanism! {
    mod rig {
        param line = 100 mL;
        param gallery = 100 mL;
        param mass = 1 t;
        param inertia = 1 [kg*m^2];
        param flow = 60 [L/min];
        param air = 0.002;
        param lag = 10 ms;
        input lift_lever = 0;
        input turn_lever = 0;

        gravity [-2, 0] [m/s^2];
        fluid { density: 860 [kg/m^3], bulk_modulus: 1500 MPa, viscosity: 30 cSt, air };
        source tank = 1 bar;
        volume outlet { size: gallery };
        volume supply { size: gallery };
        volume reduced { size: gallery };
        volume metered { size: gallery };
        volume sensed { size: gallery };
        volume a { size: line };
        volume b { size: line };
        volume held { size: line };
        volume locked { size: line };
        volume left { size: line };
        volume right { size: line };
        volume far;

        part feed = pump(tank, outlet) { displacement: flow / 1500 rpm, speed: 1500 rpm };
        part relief = relief_valve(outlet, tank) { cracking_pressure: 250 bar, rated_flow: flow };
        part check = check_valve(outlet, supply) { rated_flow: flow, rated_drop: 3 bar };
        part store = accumulator(supply) { size: 0.5 L, precharge: 120 bar };
        part reducer = reducing_valve(supply, reduced, tank) { setting: 200 bar, rated_flow: flow, rated_drop: 5 bar };

        body load = rigid { mass };
        joint slide = prismatic(ground, load) { start: 0 m };
        part lifter = directional_valve(reduced, tank, a, b) {
            command: lift_lever, rated_flow: flow, rated_drop: 10 bar, dead_band: 0.1, center: "float", lag,
        };
        part holder = counterbalance_valve(a, held, b) { cracking_pressure: 250 bar, pilot_ratio: 3, rated_flow: flow, rated_drop: 10 bar };
        part lock = pilot_check_valve(b, locked, a) { pilot_ratio: 4, rated_flow: flow, rated_drop: 4 bar };
        part ram = cylinder(slide, held, locked) { bore: 80 mm, rod: 45 mm, stroke: 0.1 m, start: 0.05 m };
        part seal = brown_mcphee(slide) { coulomb: 200 N, stiction: 800 N, stribeck_speed: 10 [mm/s], viscous: 300 [N*s/m] };

        body wheel = rigid { mass: 1 kg, inertia };
        joint shaft = revolute(ground, wheel) { start: 0 deg };
        part hold = compensator(supply, metered, sensed) { setting: 10 bar, rated_flow: flow, rated_drop: 5 bar };
        part turner = directional_valve(metered, tank, left, right) { command: turn_lever, rated_flow: flow, rated_drop: 10 bar, lag };
        part higher = shuttle_valve(left, right, sensed) { rated_flow: 5 [L/min], rated_drop: 5 bar };
        part run = hose(left, far) { diameter: 12 mm, length: 2 m };
        part drive = motor(shaft, far, right) {
            displacement: 50 [mL/rev], mechanical_efficiency: 0.9, volumetric_efficiency: 0.95, rated_speed: 1500 rpm, rated_drop: 200 bar,
        };

        start at_rest;
        output travel = ram.travel;
        output pressure = supply.pressure;
        output lowest = min(min(min(held.pressure, locked.pressure), min(a.pressure, b.pressure)), min(far.pressure, right.pressure));
    }
}

fn draw_params(random: &mut fastrand::Rng) -> rig::Params {
    let mut between = |least: f64, most: f64| least * (most / least).powf(random.f64());
    rig::Params {
        line: between(1e-6, 1e-2),
        gallery: between(1e-6, 1e-2),
        mass: between(5.0, 30e3),
        inertia: between(1e-3, 10.0),
        flow: between(1e-4, 4e-3),
        air: between(1e-4, 0.03),
        lag: between(2e-3, 0.1),
    }
}

fn shake<S: Solver>(mut sim: Simulation<S>, random: &mut fastrand::Rng, moves: usize) -> Result<(), flatmech::Error> {
    let mut settings = sim.settings();
    settings.damping = [0.0, 0.2, 0.7][random.usize(..3)];
    sim.set_settings(settings)?;
    for _ in 0..moves {
        sim.set_input_values(&[(); 2].map(|()| [-1.0, 0.0, 1.0, 2.0 * random.f64() - 1.0][random.usize(..4)]));
        sim.advance(1e-3 * f64::from(random.u32(1..400)))?;
        assert!(sim.output("lowest")? > 0.0);
    }
    Ok(())
}

fn failures(seeds: std::ops::Range<u64>) -> Vec<String> {
    let model = generic::Model::of::<rig::Model>();
    let attempt = |params: rig::Params, random: &mut fastrand::Rng| {
        shake(Simulation::<rig::Model>::new(params)?, random, 20)?;
        let rig::Params { line, gallery, mass, inertia, flow, air, lag } = params;
        let named = [
            ("line", line),
            ("gallery", gallery),
            ("mass", mass),
            ("inertia", inertia),
            ("flow", flow),
            ("air", air),
            ("lag", lag),
        ];
        shake(model.start(&named)?, random, 2)
    };
    let failures = seeds.filter_map(|seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let params = draw_params(&mut random);
        attempt(params, &mut random).err().map(|error| format!("seed {seed}: {error} with {params:?}"))
    });
    failures.collect()
}

#[test]
fn the_circuit_starts_and_steps_at_any_size() {
    let failures = failures(0..12);
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
#[ignore = "takes two minutes"]
fn the_circuit_starts_and_steps_at_many_more_sizes() {
    let failures = failures(12..300);
    assert!(failures.is_empty(), "{failures:#?}");
}
