//! Large tables, which are kept as data and searched.

use flatmech::Simulation;
use flatmech::generic::Model;
use flatmech::study::{Cases, Study, Values};
use flatmech_codegen::Plan;
use flatmech_tests::{assert_close, assert_near, read, start};

flatmech::mechanism! {
    #[batch]
    mod spring {
        param reach = 1;
        let pull = table {
            -9 => -18, -8 => -16, -7 => -14, -6 => -12, -5 => -10, -4 => -8, -3 => -6, -2 => -4, -1 => -2, 0 => 0,
            0.5 => 1, 2 => 4, 3 => 6, 4 => 8, 5 => 10, 6 => 12, 7 => 14, 9 => 18,
        };
        state x = reach;
        state v = 0;
        der x = v / 1 s;
        der v = -2 * pull(x) / 1 s;
        cycle { duration: 2 s };
        output y = x;
    }
}

fn table(keys: impl Iterator<Item = f64>, value: impl Fn(f64) -> String) -> String {
    format!("table {{ {} }}", keys.map(|key| format!("{key} => {}", value(key))).collect::<Vec<_>>().join(", "))
}

#[test]
fn every_back_end_reads_one() {
    super::jit::assert_same_bits::<spring::Model>(2000);
    let mut sim = Simulation::<spring::Model>::new(spring::Params { reach: 8.0 }).unwrap();
    sim.advance(2.0).unwrap();
    assert_near(sim.outputs().y, 8.0 * 4.0_f64.cos(), 1e-5);
    let mut in_lanes = Study::new(Model::generated::<spring::Model>());
    in_lanes.clocked = true;
    let cases = Cases::grid(&in_lanes, &[("reach", Values::Grid(1.0, 8.0, 8))]).unwrap();
    for case in in_lanes.sweep(&cases, &[], None).unwrap() {
        assert_near(case.statistics[0].unwrap(), case.params[0] * 4.0_f64.cos(), 1e-5);
    }
}

#[test]
fn one_of_two_variables_is_bilinear_and_level_beyond_its_ends() {
    let keys = || (0..30).map(|k| f64::from(k * k) / 100.0);
    let map = table(keys(), |a| table(keys(), |b| format!("{} bar", a * b + 2.0 * a - b)));
    let mut sim = start(&format!("let map = {map}; input a = 0; input b = 0; output y = map(a, b);"));
    for [a, b] in [[0.0, 0.0], [0.123, 7.7], [8.41, 0.04], [-3.0, 2.5], [20.0, 20.0]] {
        sim.set_input_values(&[a, b]);
        sim.step().unwrap();
        let [a, b] = [a, b].map(|it: f64| it.clamp(0.0, 8.41));
        assert_close(read(&sim, "y"), 1e5 * (a * b + 2.0 * a - b), 1e-6);
    }
    let wrong = Model::parse(&format!("let map = {map}; output y = map(1, 2 m);")).unwrap_err();
    assert!(wrong.to_string().contains("a table's points and its argument"), "{wrong}");
}

#[test]
fn its_size_costs_no_operations() {
    let [small, large] = [100, 10_000].map(|count| {
        let law = table((0..count).map(f64::from), |x| x.sqrt().to_string());
        Plan::new(Model::parse(&format!("state x = 1; der x = ({law})(x) / 1 s;")).unwrap().checked()).unwrap().costs()
    });
    assert_eq!(small, large);
}

#[test]
fn a_spike_that_is_narrower_than_a_step_is_not_lost() {
    let spike = |unit: &'static str| {
        let points = (0..2000).map(|k| format!("{} {unit} => {}", f64::from(k) * 1e-4, f64::from(k == 1234)));
        points.collect::<Vec<_>>().join(", ")
    };
    for (law, cycle) in [
        (format!("(table {{ {} }})(x)", spike("")), String::new()),
        (format!("(table {{ {} }})(time)", spike("s")), String::new()),
        ("u".to_owned(), format!("u: ramps {{ {} }}", spike("s"))),
        ("u".to_owned(), format!("u: steps {{ {} }}", spike("s"))),
    ] {
        let mut sim = start(&format!(
            "input u = 0; state x = 0; der x = 1 / 1 s; state sum = 0; der sum = {law} / 1 ms; cycle {{ {cycle} }}; output area = sum;"
        ));
        sim.advance_cycle(0.3).unwrap();
        assert_near(read(&sim, "area"), 0.1, 2e-3);
    }
}
