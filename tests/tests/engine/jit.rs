//! Machine code that is made at run time, against the macro's.

use flatmech::{Filter, Model, Simulation, Solver, Tuning, generic};
use flatmech_models as shipped;
use flatmech_tests::assert_near;

flatmech::mechanism! {
    mod double_step { include "../models/mech/four_bar.mech"; solver { method: double_step }; }
    mod substeps { include "../models/mech/crane.mech"; solver { hydraulics: trapezoidal, substeps: 4 }; }
}

fn compiled<M: Model>() -> Simulation<generic::Model> {
    generic::Model::of::<M>().compiled().unwrap().start(&[]).unwrap()
}

fn bits<S: Solver>(sim: &Simulation<S>) -> Vec<u64> {
    let mut outputs = vec![0.0; sim.output_list().len()];
    sim.output_values(&mut outputs);
    sim.point().iter().chain(&outputs).map(|value| value.to_bits()).collect()
}

#[track_caller]
pub fn assert_same_bits<M: Model>(steps: usize) {
    let mut built = Simulation::<M>::new(Default::default()).unwrap();
    (0..steps).try_for_each(|_| built.step_cycle()).unwrap();
    for mut made in [compiled::<M>(), generic::Model::of::<M>().compiled_portably().unwrap().start(&[]).unwrap()] {
        (0..steps).try_for_each(|_| made.step_cycle()).unwrap();
        assert_eq!((bits(&built), built.statistics()), (bits(&made), made.statistics()), "{built:?}");
    }
}

#[test]
fn it_gives_the_bits_of_the_macro() {
    assert_same_bits::<shipped::four_bar::Model>(9000);
    assert_same_bits::<shipped::four_bar_modified_lugre::Model>(3000);
    assert_same_bits::<shipped::quick_return::Model>(3000);
    assert_same_bits::<shipped::crane::Model>(500);
    assert_same_bits::<shipped::bricard::Model>(1000);
    assert_same_bits::<double_step::Model>(3000);
    assert_same_bits::<substeps::Model>(500);
    assert_same_bits::<flatmech_tractor::tractor::Model>(3000);
}

#[test]
fn its_damped_rule_and_its_strides_give_the_bits_of_the_macro() {
    type M = shipped::four_bar::Model;
    let [built, made, portable] = [
        generic::Model::generated::<M>(),
        generic::Model::of::<M>().compiled().unwrap(),
        generic::Model::of::<M>().compiled_portably().unwrap(),
    ]
    .map(|model| {
        let mut sim = model.start(&[]).unwrap();
        let mut settings = sim.settings();
        settings.damping = 0.3;
        sim.set_settings(settings).and_then(|()| sim.advance_cycle(1.5)).unwrap();
        let mut study = flatmech::study::Study::new(model);
        study.every = Some(0.5);
        (bits(&sim), study.run(None).unwrap().columns)
    });
    assert_eq!(built, made);
    assert_eq!(built, portable);
}

#[test]
fn its_filter_gives_the_bits_of_the_macro() {
    fn filtered<S: Solver>(sim: Simulation<S>) -> (Vec<u64>, Vec<f64>) {
        let mut filter = Filter::new(sim, Tuning::default()).unwrap();
        let mut readings = vec![f64::NAN; filter.sensor_list().len()];
        let pressure = filter.sensor_list().position(|sensor| sensor.unit == "Pa").unwrap();
        for step in 0..200 {
            readings[pressure] = 3e6 + 1e3 * f64::from(step);
            filter.step_cycle().and(filter.correct_values(&readings)).unwrap();
        }
        (bits(filter.simulation()), filter.covariance().0.to_vec())
    }
    type M = shipped::estimator_four_bar::Model;
    let typed = filtered(Simulation::<M>::new(Default::default()).unwrap());
    assert_eq!(typed, filtered(compiled::<M>()));
    assert_eq!(typed, filtered(generic::Model::generated::<M>().start(&[]).unwrap()));
}

#[test]
fn its_sensitivities_follow_the_closed_form_through_a_cycle_and_a_sample() {
    let text = "param lag = 2 s; param level = 3; input u = 0; cycle { u: level }; sample held = 2 * u { period: 0.1 s, start: 0 };
                state x = 0; der x = (held - x) / lag; output y = x;";
    let mut run =
        generic::Model::parse(text).unwrap().compiled().unwrap().sensitivities(&[], &["lag", "level"]).unwrap();
    (0..1000).try_for_each(|_| run.step_cycle()).unwrap();
    assert_near(run.slope("y", "lag").unwrap(), -6.0 / 4.0 * f64::exp(-0.5), 1e-6);
    assert_near(run.slope("y", "level").unwrap(), 2.0 * (1.0 - f64::exp(-0.5)), 1e-6);
}

#[test]
fn its_sensitivities_are_those_of_dual_numbers_on_a_linkage() {
    let model = generic::Model::of::<shipped::four_bar::Model>();
    let [compiled, dual] = [model.compiled().unwrap(), model].map(|model| {
        let mut run = model.sensitivities(&[], &["pump_pressure", "g"]).unwrap();
        (0..1200).try_for_each(|_| run.step_cycle()).unwrap();
        ["pump_pressure", "g"].map(|param| run.slope("angle", param).unwrap())
    });
    compiled.into_iter().zip(dual).for_each(|(compiled, dual)| assert_near(compiled, dual, 1e-4));
}

#[test]
fn a_simulation_keeps_the_code_alive_and_allocates_nothing_once_it_is_made() {
    let mut sim = compiled::<shipped::four_bar::Model>();
    sim.clone().advance_cycle(2.0).unwrap();
    let counted = allocation_counter::measure(|| sim.advance_cycle(2.0).unwrap());
    assert_eq!(counted.count_total, 0);
}
