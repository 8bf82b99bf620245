//! Many cases at once.

use flatmech::batch::{Batch, Case};
use flatmech::{ErrorKind, Simulation};
use flatmech_models::{crane, four_bar};
use flatmech_tests::{Plain, assert_close};

fn pumps(pressures: impl IntoIterator<Item = f64>) -> Vec<Plain<four_bar::Model>> {
    pressures.into_iter().map(|pump_pressure| Plain(four_bar::Params { pump_pressure, ..Default::default() })).collect()
}

#[test]
fn lanes_do_the_papers_work_and_agree_with_lone_runs() {
    let mut cases = pumps([7.6e6, 4e6, 5e6, 9e6, 12e6]);
    let results = Batch::new(9.0).following_cycle().run(&mut cases);
    // The last row of the reference.
    let reference =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/data/four_bar_brown_mcphee.csv")).unwrap();
    assert_close(
        results[0].as_ref().unwrap().angle,
        reference.lines().last().unwrap().split(',').nth(1).unwrap().parse().unwrap(),
        8e-5,
    );
    for (case, result) in cases.iter().zip(results) {
        let mut sim = Simulation::<four_bar::Model>::new(case.0).unwrap();
        (0..9000).try_for_each(|_| sim.step_cycle()).unwrap();
        assert_close(result.as_ref().unwrap().angle, sim.outputs().angle, 1e-7);
        // Lanes may choose other substeps, so they are held to a hundredth of the tolerance.
        assert_close(result.unwrap().p2, sim.outputs().p2, 1e-6 * sim.outputs().p2);
    }
}

#[test]
fn hard_steps_are_recovered_in_their_own_lanes() {
    // At 10 ms the crane's ringing oil defeats the plain iteration now and then.
    let params = |index: u32| crane::Params { payload_mass: 150.0 + 25.0 * f64::from(index), ..Default::default() };
    let run = |indices: &[u32]| {
        Batch::new(10.0)
            .following_cycle()
            .run(&mut indices.iter().map(|&i| Plain::<crane::Model>(params(i))).collect::<Vec<_>>())
    };
    for (index, together) in (0..).zip(run(&[0, 1, 2, 3, 4, 5])) {
        let mut sim = Simulation::<crane::Model>::new(params(index)).unwrap();
        (0..1000).try_for_each(|_| sim.step_cycle()).unwrap();
        assert!(sim.statistics().recoveries > 0, "case {index} has no hard step");
        assert_close(together.as_ref().unwrap().angle, sim.outputs().angle, 1e-6);
        assert_eq!(run(&[index])[0], together);
    }
}

macro_rules! swing {
    ($(#[$batch:meta])* $name:ident) => {
        flatmech::mechanism! {
            $(#[$batch])*
            mod $name {
                param mass = 1 kg;
                input torque = 0 Nm;
                require abs(torque) < 1 kNm, "too much torque";
                let tilted = ground.turned([1, 1, 0], 20 deg);
                gravity [0, -9.81] [m/s^2];
                body arm = rigid { mass, center: [0.5, 0] m, inertia: 0.1 [kg*m^2] };
                joint ball = spherical(tilted, arm);
                cut hinge = revolute(tilted, arm);
                sample seen = hinge.speed { period: 5 ms };
                force hinge = torque - 2 [N*m*s] * seen - 1 Nm * tanh(hinge.speed / 1 rpm);
                solver { integrator: generalized_alpha };
                output angle = hinge.position;
            }
        }
    };
}
swing!(
    #[batch]
    in_lanes
);
swing!(in_turn);

/// Steers toward a target, and at one time gives a torque of its own.
#[derive(Clone, Copy)]
struct Steer {
    mass: f64,
    glitch: f64,
    updates: u32,
}

macro_rules! steer {
    ($($name:ident)*) => {$(
        impl Case<$name::Model> for Steer {
            fn params(&self) -> $name::Params {
                $name::Params { mass: self.mass }
            }

            fn update(&mut self, time: f64, outputs: &$name::Outputs, inputs: &mut $name::Inputs) {
                self.updates += 1;
                inputs.torque = 30.0 * (0.5 - outputs.angle) + if (time - 0.5).abs() < 1e-9 { self.glitch } else { 0.0 };
            }
        }
    )*};
}
steer!(in_lanes in_turn);

fn steers() -> Vec<Steer> {
    (0..11).map(|index| Steer { mass: 1.0 + f64::from(index) / 4.0, glitch: 0.0, updates: 0 }).collect()
}

#[test]
fn controllers_run_alike_in_lanes_and_in_turn() {
    let (batch, mut cases) = (Batch::new(1.0).every(0.002), steers());
    let (lanes, turns) = (batch.run::<in_lanes::Model, _>(&mut cases), batch.run::<in_turn::Model, _>(&mut steers()));
    assert!(cases.iter().all(|case| case.updates == 501));
    lanes.into_iter().zip(turns).for_each(|(lane, turn)| assert_close(lane.unwrap().angle, turn.unwrap().angle, 1e-6));
}

#[test]
fn a_failing_case_is_named_and_leaves_its_neighbours_untouched() {
    let (clean, mut cases) = (Batch::new(1.0).run::<in_lanes::Model, _>(&mut steers()), steers());
    (cases[0].mass, cases[2].glitch, cases[5].glitch) = (-1.0, f64::NAN, 2e3);
    for (index, (result, clean)) in
        Batch::new(1.0).run::<in_lanes::Model, _>(&mut cases).into_iter().zip(clean).enumerate()
    {
        match result {
            Err(error) => assert!(
                error.kind() == ErrorKind::InvalidValue
                    && [(0, 0.0), (2, 0.5), (5, 0.5)].contains(&(index, error.time())),
                "{error}"
            ),
            Ok(outputs) => assert!(![0, 2, 5].contains(&index) && outputs == clean.unwrap()),
        }
    }
}

#[test]
fn a_case_gives_the_same_bits_among_any_neighbours() {
    let pressures: Vec<f64> = (0..9).map(|index| 4e6 + 1e6 * f64::from(index)).collect();
    let batch = Batch::new(3.0).following_cycle();
    let mut backward = batch.run(&mut pumps(pressures.iter().rev().copied()));
    backward.reverse();
    assert_eq!(batch.run(&mut pumps(pressures)), backward);
    assert!(Batch::new(f64::NAN).run(&mut pumps([7e6]))[0].is_err());
}
