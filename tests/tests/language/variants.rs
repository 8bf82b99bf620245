//! Families of machines: what one file changes in another, and what a program changes in a model.

use flatmech::generic::Model;
use flatmech_tests::{assert_close, assert_near, read};

const BASE: &str = r#"
    gravity [0, -10] [m/s^2];
    param load = 10 kg;
    param doubled = false;
    param grade = "soft" { among: ["soft", "hard"] };
    input pull = 0 N;
    body bob = rigid { mass: if doubled { 2 * load } else { load } };
    joint rail = prismatic(ground, bob) { axis: [0, -1] };
    part hanger = spring(rail) { stiffness: if grade == "hard" { 4000 [N/m] } else { 1000 [N/m] } };
    force rail = pull;
    start at_rest;
    output sag = rail.position;
    output height = bob.position.y;
"#;

fn model(text: &str) -> Result<Model, String> {
    Model::among(
        "it",
        &[("it.mech", text), ("base.mech", BASE), ("heavy.mech", r#"include "base.mech" { load: 30 kg };"#)],
    )
    .map_err(|error| error.to_string())
}

#[track_caller]
fn at_rest(model: &Model, params: &[(&str, f64)], output: &str) -> f64 {
    read(&model.start(params).unwrap(), output)
}

#[test]
fn an_include_sets_values_and_replaces_definitions_and_the_outermost_file_decides() {
    for (text, sag) in [
        (r#"include "base.mech" { load: 20 kg, pull: 50 N };"#, 0.25),
        (r#"include "base.mech" { doubled: true, grade: "hard" };"#, 0.05),
        (r#"include "base.mech" { hanger.stiffness: 500 [N/m] };"#, 0.2),
        (r#"include "heavy.mech";"#, 0.3),
        (r#"include "heavy.mech" { load: 40 kg };"#, 0.4),
        (r#"include "heavy.mech"; replace part hanger = spring(rail) { stiffness: 2 * load * 100 [1/s^2] };"#, 0.05),
    ] {
        assert_close(at_rest(&model(text).unwrap(), &[], "sag"), sag, 1e-9);
    }
    assert_close(at_rest(&model(r#"include "heavy.mech";"#).unwrap(), &[("load", 5.0)], "sag"), 0.05, 1e-9);
}

#[test]
fn a_whole_model_stands_on_a_body_of_another_under_its_gravity() {
    let text = r#"
        use "base.mech" as hanger;
        gravity [0, -5] [m/s^2];
        body deck = rigid { mass: 100 kg };
        joint lift = prismatic(ground, deck) { axis: [0, 1] };
        part support = spring(lift) { stiffness: 10 [kN/m] };
        part light = hanger(deck.at([1, 2] m));
        part heavy = hanger(deck) { load: 90 kg, pull: 0 N };
        start at_rest;
        output deck_height = lift.position;
    "#;
    let model = model(text).unwrap();
    for (output, expected) in [("deck_height", -0.1), ("light_sag", 0.05), ("heavy.rail.position", 0.45)] {
        assert_close(at_rest(&model.with_outputs(&[output]).unwrap(), &[], output), expected, 1e-9);
    }
    assert_close(at_rest(&model, &[], "light_height"), 2.0 - 0.1 - 0.05, 1e-9);
}

#[test]
fn a_shipped_model_is_included_by_its_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.mech");
    std::fs::write(&path, r#"include "flatmech:four_bar" { pump_pressure: 90 bar };"#).unwrap();
    let sim = Model::load(&path).unwrap().start(&[]).unwrap();
    let place = sim.param_list().position(|param| param.name == "pump_pressure").unwrap();
    assert_near(sim.param_values()[place], 90e5, 1e-12);
}

#[test]
fn a_program_reaches_a_parts_field_and_makes_the_choices() {
    let base = model(BASE).unwrap();
    let reached = base.reaching(["load", "hanger.stiffness"]).unwrap();
    assert_close(at_rest(&reached, &[], "sag"), 0.1, 1e-9);
    assert_close(at_rest(&reached, &[("hanger.stiffness", 250.0)], "sag"), 0.4, 1e-9);
    assert_eq!(base.choice_list().collect::<Vec<_>>(), [("doubled", "false"), ("grade", "soft")]);
    let chosen = base.choosing(&[("doubled", "true"), ("grade", "hard")]).unwrap();
    assert_close(at_rest(&chosen, &[], "sag"), 0.05, 1e-9);
    assert!(base.choosing(&[("grade", "\" }; output x = 1; //")]).unwrap_err().to_string().contains("\"soft\""));
    assert!(base.reaching(["hanger.stifness"]).unwrap_err().to_string().contains("did you mean `hanger.stiffness`?"));
}

#[test]
fn components_share_a_function_and_an_output_keeps_its_si_value_in_any_unit() {
    let text = "function area(bore) = pi / 4 * bore^2;
        component piston { param bore: mm; let size = area(bore); }
        part p = piston { bore: 2 m };
        output y: [mm^2] = p.size + area(2 m);";
    assert_close(at_rest(&model(text).unwrap(), &[], "y"), 2.0 * std::f64::consts::PI, 1e-12);
}

#[test]
fn a_change_that_fits_nothing_is_named() {
    for (text, message) in [
        (r#"include "base.mech" { lod: 1 kg };"#, "there is no parameter or input `lod`; did you mean `load`?"),
        (r#"include "base.mech" { load: 1 m };"#, "kg"),
        (r#"include "base.mech" { load: 1 kg, load: 2 kg };"#, "`load` is changed twice"),
        (r#"include "base.mech" { grade: "medium" };"#, "\"soft\""),
        (r#"include "base.mech"; replace part hangar = spring(rail);"#, "did you mean `hanger`?"),
        (r#"include "base.mech"; replace let hanger = 1;"#, "only a `part` can replace it"),
        (r#"include "flatmech:excavatr";"#, "excavator"),
        (r#"use "it.mech" as itself; part p = itself(ground);"#, "itself"),
        ("output y: bar = 1 m;", "needs a pressure"),
    ] {
        let error = model(text).map(drop).unwrap_err();
        assert!(error.lines().next().unwrap().contains(message), "{error}");
    }
}

#[test]
fn a_sample_reads_the_old_value_of_another_whichever_is_written_first() {
    let (clock, copy) = ("sample clock = time { period: 0.1 s };", "sample copy = clock { period: 0.1 s };");
    for text in [format!("{clock} {copy}"), format!("{copy} {clock}")] {
        let mut sim = flatmech_tests::start(&format!("{text} output lag = clock - copy;"));
        sim.advance(0.55).unwrap();
        assert_close(read(&sim, "lag"), 0.1, 1e-9);
    }
}
