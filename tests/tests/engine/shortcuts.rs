//! The work that a step leaves out: small terms of its tangent, solids that are apart, and tangents for a drum.

use flatmech::batch::{Batch, Case};
use flatmech::{Simulation, generic};
use flatmech_codegen::{KernelKind, Plan, Statement};
use flatmech_dsl::graph::{Id, Node};
use flatmech_tests::{assert_close, assert_near, fixed_step, read};

flatmech::mechanism! {
    #[batch]
    mod mallet {
        param lift = 80 deg;
        gravity [0, -9.81, 0] [m/s^2];
        body head = cuboid { mass: 10 kg, size: [0.2, 0.2, 0.2] m };
        joint swing = revolute(ground, head.at([0, 1] m)) { axis: [0.1, 0.2, 1], start: lift };
        solid face = box(head) { size: [0.2, 0.2, 0.2] m };
        solid wall = box(ground.at([-0.2, -1] m)) { size: [0.2, 0.5, 0.5] m };
        part hit = contact(face, wall) { damping_speed: 20 [m/s] };
        output angle = swing.position;
        output load = hit.load;
    }
}

/// The operations of a kernel that are never skipped, and those that may be.
fn operations(plan: &Plan, kind: KernelKind) -> [usize; 2] {
    let (kernel, list) = (plan.kernel(kind).unwrap(), &plan.nodes.list);
    let is_given = |id: Id| plan.nodes.reads[id.index()].is_fixed() || matches!(list[id.index()], Node::Leaf(_));
    let mut counts = [0, 0];
    for block in kernel.blocks(list, is_given, plan.is_long(kernel)) {
        let computed = block.statements.iter().filter(|it| matches!(it, Statement::Compute(_)));
        counts[usize::from(block.guard.is_some())] += computed.count();
    }
    counts
}

#[test]
fn two_boxes_that_are_apart_cost_a_small_part_of_two_that_touch() {
    let model = generic::Model::parse(
        "for i in 0..2 {
             body it[i] = cuboid { mass: 1 kg, size: [1, 1, 1] m };
             joint flight[i] = free(ground, it[i]) { start: { x: i * 5 m } };
             solid skin[i] = box(it[i]) { size: [1, 1, 1] m };
         }
         part touch = contact(skin[0], skin[1]);",
    );
    let plan = Plan::new(model.unwrap().checked()).unwrap();
    let [always, skipped] = operations(&plan, KernelKind::Linearise);
    // What is left includes the two bodies' own inertia.
    assert!(always * 10 < skipped, "{always} against {skipped}");
}

#[test]
fn a_kernel_too_long_for_one_function_rests_a_box_on_the_one_step_under_it() {
    let model = generic::Model::parse(
        "gravity [0, -9.81, 0] [m/s^2];
         body it = cuboid { mass: 10 kg, size: [1, 0.2, 1] m }; solid skin = box(it) { size: [1, 0.2, 1] m };
         joint flight = free(ground, it) { start: { y: 0.11 m, x: 4 m, turn: [0, 20, 0] deg } };
         for i in 0..3 {
             solid step[i] = box(ground.at([4 * i, -0.1] * 1 m)) { size: [2, 0.2, 2] m };
             part touch[i] = contact(skin, step[i]);
             output load[i] = touch[i].load;
         }",
    );
    let model = model.unwrap();
    assert!(Plan::new(model.checked()).unwrap().operations(KernelKind::Linearise) > 40_000);
    let mut sim = model.compiled().unwrap().start(&[]).unwrap();
    sim.advance(1.0).unwrap();
    let mut loads = [0.0; 3];
    sim.output_values(&mut loads);
    loads.into_iter().zip([0.0, 98.1, 0.0]).for_each(|(load, weight)| assert_close(load, weight, 1.0));
}

#[test]
fn skipping_gives_what_doing_all_the_work_does() {
    let model = generic::Model::of::<mallet::Model>();
    assert!(operations(&Plan::new(model.checked()).unwrap(), KernelKind::Linearise)[1] > 1000);
    let mut built = Simulation::<mallet::Model>::new(Default::default()).unwrap();
    let (mut made, mut whole) = (model.compiled().unwrap().start(&[]).unwrap(), model.start(&[]).unwrap());
    let mut hits = 0;
    for _ in 0..2000 {
        let was_apart = built.outputs().load == 0.0;
        built.step().and(made.step()).and(whole.step()).unwrap();
        hits += usize::from(was_apart && built.outputs().load > 0.0);
        assert_eq!(built.point(), made.point());
        assert_close(built.outputs().angle, read(&whole, "angle"), 1e-3);
    }
    assert!(hits >= 2, "{hits}");
}

#[test]
fn a_lane_in_contact_is_served_while_its_neighbours_are_apart() {
    struct Swing(mallet::Params, f64);
    impl Case<mallet::Model> for Swing {
        fn params(&self) -> mallet::Params {
            self.0
        }
        fn update(&mut self, _: f64, outputs: &mallet::Outputs, _: &mut mallet::Inputs) {
            self.1 = outputs.angle;
        }
    }
    let mut cases = [0.3, 0.8, 1.5, 2.2, 2.8].map(|lift| Swing(mallet::Params { lift }, f64::NAN));
    assert!(Batch::new(1.5).every(0.5).run(&mut cases).iter().all(Result::is_ok));
    for Swing(params, angle) in cases {
        let mut alone = Simulation::<mallet::Model>::new(params).unwrap();
        alone.advance(1.5).unwrap();
        assert_close(angle, alone.outputs().angle, 1e-3);
    }
}

/// A tree with every kind of joint, and a wheel. `pace` scales its speeds and its gravity.
fn tree(pace: f64) -> generic::Model {
    let text = format!(
        "gravity [0, -9.81, 0] [m/s^2] * {pace};
         for i in 0..12 {{
             body it[i] = rigid {{ mass: (3 + i) * 1 kg, center: [0.3, 0.1, -0.2] m, inertia: [2, 3, 4] [kg*m^2] }};
             let mount[i] = if i == 0 {{ ground }} else {{ it[i - 1].at([0.5, 0.1 * i, 0.2] m).turned([1, i, 2], 0.4 rad) }};
         }}
         joint base = free(mount[0], it[0]) {{ speed: {{ turn: [1, 2, 0.5] [rad/s] * {pace} }} }};
         for i in 0..3 {{
             joint hinge[i] = revolute(mount[3 * i + 1], it[3 * i + 1]) {{ axis: [1, i, 0], start: 1 rad, speed: {pace} [rad/s] }};
             joint slide[i] = prismatic(mount[3 * i + 2], it[3 * i + 2]) {{ axis: [i, 1, 1], start: 0.2 m }};
             joint ball[i] = spherical(mount[3 * i + 3], it[3 * i + 3]);
         }}
         joint weld = fixed(mount[10], it[10]);
         joint last = universal(mount[11], it[11]);
         body wheel = rigid {{ mass: 5 kg, inertia: [1, 1, 2] [kg*m^2] }};
         joint axle = revolute(mount[5], wheel) {{ start: 0.7 rad, speed: {pace} [rad/s] }};
         output tip = it[11].position;"
    );
    generic::Model::parse(&text).unwrap()
}

/// The largest difference between the lean tangent and the exact one, as a share of the diagonal's size there.
fn leanness(model: &generic::Model) -> f64 {
    let (plan, sim) = (Plan::new(model.checked()).unwrap(), model.start(&[]).unwrap());
    let [lean, exact] = [KernelKind::Approximate, KernelKind::Linearise].map(|kind| {
        crate::properties::run(&plan, kind, flatmech_codegen::Array::Entries, [sim.point(), &[], &[], &[]])
    });
    assert!(2 * plan.operations(KernelKind::Approximate) < plan.operations(KernelKind::Linearise));
    let diagonal = |k: usize| exact[plan.pattern.iter().position(|at| *at == (k, k)).unwrap()];
    let shares = plan.pattern.iter().zip(lean.iter().zip(&exact));
    let shares = shares.map(|(at, (lean, exact))| (lean - exact).abs() / (diagonal(at.0) * diagonal(at.1)).sqrt());
    shares.fold(0.0, flatmech_tests::Strict::strict_max)
}

#[test]
fn the_lean_tangent_leaves_out_only_what_motion_and_load_add() {
    assert!(leanness(&tree(0.0)) < 1e-12, "at rest and without load, both are the mass matrix");
    // Coriolis terms are smaller than inertia by about the angle that a step turns.
    assert!((1e-5..1e-2).contains(&leanness(&tree(1.0))), "{}", leanness(&tree(1.0)));
}

#[test]
fn a_step_that_the_lean_tangent_does_not_suit_still_converges() {
    let model = tree(4.0).with("solver { step: 10 ms };").unwrap();
    let [mut lean, mut exact] = [model.compiled().unwrap(), model].map(|it| fixed_step(it.start(&[]).unwrap()));
    lean.advance(0.1).and(exact.advance(0.1)).unwrap();
    assert!(lean.statistics().most_iterations > 4 && lean.statistics().recoveries == 0, "{:?}", lean.statistics());
    assert_close(read(&lean, "tip.x"), read(&exact, "tip.x"), 1e-5);
}

#[test]
fn a_fast_drum_does_not_wear_the_tangent_out() {
    let model = generic::Model::parse(
        "body drum = rigid { mass: 10 kg, inertia: [1, 1, 2] [kg*m^2] };
         joint shaft = revolute(ground, drum) { speed: 100 [rad/s] };
         torque shaft = -1 [N*m] * (shaft.position / 100 rad)^3;
         output angle = shaft.position; output speed = shaft.speed;",
    );
    let mut sim = model.unwrap().compiled().unwrap().start(&[]).unwrap();
    sim.advance(2.0).unwrap();
    assert!(sim.statistics().tangents < 100, "{:?}", sim.statistics());
    // What the drum has lost is in the spring.
    assert_near(1e4 - read(&sim, "speed").powi(2), 25.0 * (read(&sim, "angle") / 100.0).powi(4), 1e-5);
}
