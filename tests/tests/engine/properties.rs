//! Seeded random spatial trees, loops and circuits.

use std::fmt::Write;

use fastrand::Rng;
use flatmech::{Model, Simulation, Solver, generic};
use flatmech_codegen::{Array, KernelKind, Plan};
use flatmech_models as shipped;
use flatmech_tests::Strict;

const KINDS: [&str; 8] = ["revolute", "prismatic", "universal", "cylindrical", "planar", "spherical", "fixed", "free"];

fn vector(rng: &mut Rng) -> String {
    format!("[{:.3}, {:.3}, {:.3}]", rng.f64() - 0.5, rng.f64() - 0.5, rng.f64() - 0.5)
}

fn connection(rng: &mut Rng, kind: usize, frames: &str) -> String {
    format!(
        "{}({frames}) {}",
        KINDS[kind],
        if kind < 5 { format!("{{ axis: {} }}", vector(rng)) } else { String::new() }
    )
}

/// Every body's frame lies on the ground's at the start, so any cut closes there.
fn random_model(seed: u64, lossy: bool) -> String {
    let (mut rng, mut text) = (Rng::with_seed(seed), String::from("param m = 2 kg; let b0 = ground;\n"));
    let (rng, bodies) = (&mut rng, 2 + seed as usize % 4);
    let place = |rng: &mut Rng| format!(".at({} m).turned({}, {:.2} rad)", vector(rng), vector(rng), rng.f64());
    writeln!(text, "gravity {} * 20 [m/s^2];", vector(rng)).unwrap();
    let looped = !seed.is_multiple_of(3);
    for body in 1..=bodies {
        let inertia = [(); 3].map(|()| format!("{:.3}", 0.2 + 0.2 * rng.f64())).join(", ");
        writeln!(
            text,
            "body b{body} = rigid {{ mass: m * {:.2}, center: {} m, inertia: [{inertia}] [kg*m^2] }};",
            0.5 + rng.f64(),
            vector(rng)
        )
        .unwrap();
        // The last body of a loop is free, so that the cut leaves the mechanism mobile and regular.
        let (parent, at, kind) =
            (rng.usize(..body), place(rng), if looped && body == bodies { 7 } else { rng.usize(..8) });
        writeln!(text, "joint j{body} = {};", connection(rng, kind, &format!("b{parent}{at}, b{body}{at}"))).unwrap();
    }
    if looped {
        let (other, at, kind) = (rng.usize(..bodies), place(rng), rng.usize(..7));
        writeln!(text, "cut c = {};", connection(rng, kind, &format!("b{other}{at}, b{bodies}{at}"))).unwrap();
    }
    writeln!(text, "axis ram = distance(b{}.at([3, 1, 2] m), b{bodies}.at({} m));", rng.usize(..bodies), vector(rng))
        .unwrap();
    text += "part s = spring(ram) { stiffness: 50 [N/m], rest: 3 m };
        fluid { density: 850 [kg/m^3], bulk_modulus: |p| 20 MPa + 10 * p };
        volume a { size: 1 L, start: 3 MPa }; volume b { size: 2 L, wall_modulus: 500 MPa, start: 4 MPa };
        part lift = cylinder(ram, a, b) { bore: 8 mm, rod: 4 mm, stroke: 20 m, start: 10 m };\n";
    if lossy {
        let friction = [
            "brown_mcphee(ram) {",
            "lugre(ram) { bristle_stiffness: 1 [kN/m], bristle_damping: 9 [N*s/m],",
            "bengisu_akay(ram) { decay: 2 [s/m],",
        ];
        writeln!(
            text,
            "part seal = {} coulomb: 2 N, stiction: 5 N, stribeck_speed: 0.3 [m/s] }};",
            friction[rng.usize(..3)]
        )
        .unwrap();
        writeln!(text, "force b1 = cross(b{bodies}.velocity, b1.x_axis) * 1 [kg/s]; torque b{bodies} = -b1.angular_velocity * 0.1 [N*m*s];").unwrap();
        writeln!(
            text,
            "solver {{ method: {} }};",
            ["augmented_lagrangian", "iterated_penalty", "penalty"][seed as usize / 3 % 3]
        )
        .unwrap();
        text += "source pump = 8 MPa; source tank = 1 bar;
            part v = directional_valve(pump, tank, a, b) { command: sin(9 * ram.position / 1 m), rated_flow: 9 [L/min], rated_drop: 9 bar };
            part leak = throttle(a, b) { area: 1 [mm^2] * (2 + tanh(atan2(b1.position.x, 2 m))) };
            state x = 1; der x = (exp(-x) + ln(2 + x^2) * asin(0.3 * cos(x)) - (1 + x^2)^(sin(x) / 3) + tan(acos(0.5 + 0.3 * sin(x))) * ram.speed / 1 [m/s]) / 1 s;";
    }
    text
}

/// Moves on a little, then takes a step so long that no term of the Jacobian hides under the inertia.
fn stirred<S: Solver>(mut sim: Simulation<S>, steps: usize) -> Simulation<S> {
    (0..steps).try_for_each(|_| sim.step_cycle()).unwrap();
    let mut settings = sim.settings();
    settings.step = 1.0;
    sim.set_settings(settings).unwrap();
    sim
}

#[track_caller]
fn assert_matches_central_differences<S: Solver>(sim: &Simulation<S>, entries: &[(usize, usize, f64)], context: &str) {
    let unknowns = &sim.structure().description.unknowns;
    let size = |column: usize| {
        if unknowns[column].force > 0.0 && column >= sim.structure().description.layout.coordinates {
            unknowns[column].force
        } else {
            unknowns[column].size
        }
    };
    let mut exact = vec![vec![0.0; unknowns.len()]; unknowns.len()];
    entries.iter().for_each(|&(row, column, value)| exact[row][column] = value * size(column));
    for column in 0..unknowns.len() {
        let (mut shift, mut slopes) = (vec![0.0; unknowns.len()], vec![0.0; unknowns.len()]);
        for sign in [1.0, -1.0] {
            shift[column] = sign * 1e-7 * size(column);
            sim.newton_system(&shift, |row, entry, value| {
                slopes[row] += if entry.is_none() { sign * value / 2e-7 } else { 0.0 }
            });
        }
        for (row, slope) in slopes.into_iter().enumerate() {
            let scale = exact[row].iter().fold(0.0, |largest: f64, entry| largest.strict_max(entry.abs()));
            let allowed = 1e-6 * scale + if unknowns[row].force > 0.0 { 1e-7 } else { 1e-16 };
            assert!(
                (exact[row][column] - slope).abs() <= allowed,
                "row {row}, column {column}: {} against {slope} in\n{context}",
                exact[row][column]
            );
        }
    }
}

/// Runs one of a plan's kernels on the arrays given, and gives what it writes to `array`.
pub fn run(plan: &Plan, kernel: KernelKind, array: Array, given: [&[f64]; 4]) -> Vec<f64> {
    let values = plan.nodes.evaluate(|leaf| {
        given[Array::of_leaf(leaf).0 as usize].get(Array::of_leaf(leaf).1).copied().unwrap_or(f64::NAN)
    });
    plan.kernel(kernel)
        .unwrap()
        .writes
        .iter()
        .filter(|write| write.0 == array)
        .map(|write| values[write.2.index()])
        .collect()
}

fn derived_jacobian_is_exact(text: &str, steps: usize) -> Simulation<generic::Model> {
    let model = generic::Model::parse(text).unwrap();
    let (sim, plan) = (stirred(model.start(&[]).unwrap(), steps), Plan::new(model.checked()).unwrap());
    let values = run(&plan, KernelKind::Linearise, Array::Entries, [sim.point(), &[], &[], &[]]);
    let entries: Vec<_> = plan.pattern.iter().zip(values).map(|(&(row, column), value)| (row, column, value)).collect();
    assert_matches_central_differences(&sim, &entries, text);
    sim
}

#[test]
fn the_derived_jacobian_agrees_with_central_differences() {
    for seed in 0..90 {
        derived_jacobian_is_exact(&random_model(seed, true), 150);
    }
}

#[test]
fn so_does_that_of_a_tyre_and_of_each_pair_of_solids() {
    let pairs = [
        "ball, ground",
        "block, ground",
        "ball, pebble",
        "ball, slab",
        "block, slab",
        "log, ground",
        "log, slab",
        "log, pipe",
    ];
    let contacts = pairs.map(|pair| format!("contact({pair}) {{ stiffness: 1 [kN/m] }}"));
    let tyre = "tyre(it) { radius: 0.4 m, width: 0.2 m, discs: 3, stiffness: 1 [kN/m], stiction: 0.9, rolling_resistance: 0.1 }";
    for part in contacts.iter().map(String::as_str).chain([tyre]) {
        let text = format!(
            "terrain {{ normal: [0, 1, 0], height: |at| 0.1 m * sin(at.x / 1 m + at.z / 2 m) }};
             body it = cuboid {{ mass: 50 kg, size: [0.8, 0.6, 0.5] m }};
             body other = cuboid {{ mass: 80 kg, size: [1, 1, 1] m }};
             joint a = free(ground, it) {{ start: {{ y: 0.25 m, turn: [5, 20, -4] deg }}, speed: {{ x: 0.4 [m/s], turn: [1, 2, 1] [rad/s] }} }};
             joint b = free(ground, other) {{ start: {{ x: 0.2 m, y: -0.5 m }}, speed: {{ z: 0.3 [m/s], turn: [0, 1, 0.5] [rad/s] }} }};
             solid ball = sphere(it) {{ diameter: 0.7 m }}; solid block = box(it) {{ size: [0.8, 0.6, 0.5] m }};
             solid pebble = sphere(other) {{ diameter: 1 m }}; solid slab = box(other) {{ size: [1, 1, 1] m }};
             solid log = capsule(it) {{ diameter: 0.7 m, length: 1.5 m }}; solid pipe = capsule(other) {{ diameter: 1 m, length: 2 m, axis: [1, 0, 0] }};
             part touch = {part}; output load = touch.load;"
        );
        assert!(derived_jacobian_is_exact(&text, 10).output("load").unwrap() > 1.0, "{part}");
    }
}

#[test]
fn the_unrolled_factorisation_solves_the_jacobian() {
    for seed in 0..30 {
        let model = generic::Model::parse(&random_model(seed, true))
            .unwrap()
            .with("solver { method: lagrange_multipliers };")
            .unwrap();
        let (mut sim, plan, mut rng) =
            (model.start(&[]).unwrap(), Plan::new(model.checked()).unwrap(), Rng::with_seed(seed));
        sim.advance(0.05).unwrap();
        let entries = run(&plan, KernelKind::Linearise, Array::Entries, [sim.point(), &[], &[], &[]]);
        let factors = run(&plan, KernelKind::Factor, Array::Factors, [sim.point(), &entries, &[], &[]]);
        let given: Vec<f64> = sim.structure().description.unknowns.iter().map(|_| rng.f64()).collect();
        let solution = run(&plan, KernelKind::Solve, Array::Result, [sim.point(), &[], &factors, &given]);
        for (row, given) in given.iter().enumerate() {
            let terms = plan
                .pattern
                .iter()
                .zip(&entries)
                .filter(|(at, _)| at.0 == row)
                .map(|(at, entry)| entry * solution[at.1]);
            let (sum, size) = terms.fold((0.0, 1.0), |(sum, size), term| (sum + term, size + term.abs()));
            assert!((sum - given).abs() < 1e-8 * size, "seed {seed}, row {row}: {sum} against {given}");
        }
    }
}

#[test]
fn undamped_models_keep_their_energy() {
    for seed in 0..30 {
        let text = random_model(seed, false);
        let [coarse, fine] = [1e-3, 5e-4].map(|step| {
            let mut sim =
                generic::Model::parse(&format!("{text} solver {{ step: {step} s }};")).unwrap().start(&[]).unwrap();
            let (mut drift, mut kinetic) = (0.0_f64, 1e-9_f64);
            while sim.time() < 0.5 {
                sim.step().unwrap();
                (drift, kinetic) =
                    (drift.strict_max(sim.energy().drift.abs()), kinetic.strict_max(sim.energy().kinetic));
                assert!(sim.loop_gap() < 1e-9);
            }
            drift / kinetic
        });
        assert!(coarse < 2e-4 && fine < coarse / 3.0 + 1e-9, "{coarse} then {fine} in\n{text}");
    }
}

flatmech::mechanism! {
    /// Large enough to be cut into pieces, with every kind of joint and function.
    mod menagerie {
        gravity [1, -9, 2] [m/s^2];
        for i in 0..6 {
            body b[i] = rigid { mass: 2 kg + i * 1 kg, center: [0.1, 0.2, i / 10] m, inertia: [0.3, 0.4, 0.5] [kg*m^2] };
            let end[i] = b[i].at([0.5, 0.1, 0.2] m);
        }
        joint j0 = spherical(ground, b[0]) { speed: [1, 2, 40] [rad/s] };
        joint j1 = universal(end[0], b[1]) { axis: [1, 1, 0] };
        joint j2 = cylindrical(end[1], b[2]) { axis: [0, 1, 2] };
        joint j3 = planar(end[0], b[3]);
        joint j4 = fixed(end[3], b[4]);
        joint j5 = free(ground.at([1.5, 0.3, 0.6] m), b[5]);
        cut c = prismatic(end[4], b[5]) { axis: [3, 1, 1] };
        part hold = spring(c) { stiffness: 90 [N/m] };
        state x = 0.3;
        der x = (exp(-x) + ln(2 + x^2) * asin(0.3 * cos(x)) - (1 + x^2)^(x / 3) + tan(acos(0.5 * sin(x))) + tanh(atan2(c.position, 1 m))) / 1 s;
        cycle { duration: 0.3 s };
        output tip = end[2].position;
        output held = c.reaction.torque;
        output y = x + floor(x) + sign(x);
    }
}

fn compiled_jacobian_is_exact<M: Model>(steps: usize) {
    jacobian_is_exact(stirred(Simulation::<M>::new(M::Params::default()).unwrap(), steps));
}

fn jacobian_is_exact<S: Solver>(sim: Simulation<S>) {
    let (mut entries, still) = (Vec::new(), vec![0.0; sim.structure().description.unknowns.len()]);
    sim.newton_system(&still, |row, column, value| entries.extend(column.map(|column| (row, column, value))));
    assert_matches_central_differences(&sim, &entries, &format!("{sim:?}"));
}

#[test]
fn the_compiled_jacobian_agrees_with_central_differences() {
    compiled_jacobian_is_exact::<menagerie::Model>(200);
    compiled_jacobian_is_exact::<shipped::four_bar::Model>(1500);
    compiled_jacobian_is_exact::<shipped::four_bar_lugre::Model>(6000);
    compiled_jacobian_is_exact::<shipped::quick_return::Model>(2000);
    compiled_jacobian_is_exact::<shipped::bricard::Model>(700);
}

#[test]
fn a_model_at_rest_has_a_finite_jacobian() {
    let sim = Simulation::<shipped::four_bar_modified_lugre::Model>::new(Default::default()).unwrap();
    let still = vec![0.0; sim.structure().description.unknowns.len()];
    sim.newton_system(&still, |row, column, value| assert!(value.is_finite(), "{row}, {column:?}"));
}

#[test]
fn machine_code_has_the_exact_jacobian_and_agrees_with_the_generic_solver() {
    for seed in 0..18 {
        let text = random_model(seed, true) + "output length = ram.position; output pressure = a.pressure;";
        let model = generic::Model::parse(&text).unwrap();
        let [mut compiled, mut baseline] = [model.compiled().unwrap(), model].map(|model| model.start(&[]).unwrap());
        [&mut compiled, &mut baseline].into_iter().for_each(|sim| sim.advance(0.15).unwrap());
        for name in ["length", "pressure"] {
            flatmech_tests::assert_near(compiled.output(name).unwrap(), baseline.output(name).unwrap(), 1e-5);
        }
        jacobian_is_exact(stirred(compiled, 0));
    }
}

#[test]
fn all_three_solvers_agree() {
    crate::jit::assert_same_bits::<menagerie::Model>(300);
    let comparison = flatmech::compare::<menagerie::Model>(Default::default()).unwrap();
    assert!(comparison.largest_difference < 1e-3, "{comparison}");
    assert!(flatmech::generated_code::<menagerie::Model>().contains("part3"));
}
