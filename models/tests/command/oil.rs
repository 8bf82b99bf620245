//! Inner outputs, customary units and the energy balance on the command line.

use super::{Folder, assert_holds};

const JET: &str = r#"param warm = 20 degC; param rise = 5 K; param drop = 100 bar; input open = 1;
    require drop < 300 bar, "too much";
    fluid { grade: "ISO VG 46", viscosity: 46 cSt, temperature: warm + rise }; source p = 100 barg; source t = 0 barg;
    part jet = orifice(p, t) { rated_flow: 60 [L/min], rated_drop: drop, opening: open };
    state passed = 0 L; der passed = jet.flow;
    output flow = jet.flow; output oil = passed; output temperature = fluid.temperature; output excess = fluid.temperature - warm;
    cycle { duration: 2 s };"#;

fn folder() -> Folder {
    Folder::with(&[("jet.mech", JET), ("levers.csv", "t,open\n0,0\n1,1\n3,1\n")])
}

fn last_row(text: &str) -> Vec<f64> {
    text.lines().last().unwrap().split(',').map(|cell| cell.parse().unwrap_or(f64::NAN)).collect()
}

#[track_caller]
fn assert_row(text: &str, expected: &[f64]) {
    let found = last_row(text);
    let agree = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-4 * b.abs() || a.is_nan() && b.is_nan();
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(agree), "{text}");
}

#[test]
fn the_summary_speaks_in_customary_units_and_lists_the_losses() {
    let said = folder().run("run jet.mech");
    assert_holds(
        &said,
        &["60.0000 L/min", "25.0000 degC", "5.00000 K", "closing to 0.00%", "jet         20.00 kJ, 100%"],
    );
}

#[test]
fn a_flag_writes_the_csv_in_those_units_with_any_inner_value() {
    let folder = folder();
    folder.run("run jet.mech --every 1s --output jet.loss --output p.pressure --output flow --units --out it.csv");
    let text = folder.read("it.csv");
    assert_holds(&text, &["t [s],flow [L/min],oil [L],temperature [degC],excess [K],jet.loss [W],p.pressure [bar]\n"]);
    assert_row(&text, &[2.0, 60.0, 2.0, 25.0, 5.0, 1e4, 101.01325]);
    folder.refuses("run jet.mech --output jet.los", "`jet` has no `los`");
    folder.refuses("run jet.mech --output 1;gravity", "is not a name");
}

#[test]
fn a_set_value_is_never_taken_from_the_wrong_zero() {
    let folder = folder();
    folder.run("run jet.mech --set warm=104degF --set drop=25barg --out it.csv");
    assert_row(&folder.read("it.csv"), &[2.0, 2e-3, 4e-3, 318.15, 5.0]);
    folder.refuses("run jet.mech --set rise=5degC", "give it in `K`");
    folder.refuses("check jet.mech --set drop=400bar", "too much");
}

#[test]
fn a_sweep_follows_a_log_and_finds_when_a_level_is_reached() {
    let folder = folder();
    folder.run("sweep jet.mech --vary drop=25bar --inputs levers.csv --stat reach:oil=1.001L --stat reach:oil=9L --stat final:oil --out it.csv");
    assert_holds(&folder.read("it.csv"), &["case,drop,reach_oil_1.001L,reach_oil_9L,final_oil,error"]);
    assert_row(&folder.read("it.csv"), &[0.0, 25e5, 1.5005, f64::NAN, 4e-3, f64::NAN]);
}
