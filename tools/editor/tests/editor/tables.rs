//! Each error of a table leads to its file and line.

use crate::{assert_holds, compiled};

const CURVE: &str = "stroke [mm],area [mm^2]\n0,0\n4,20\n8,50\n";

#[track_caller]
fn refused(model: &str, sheet: &str, pieces: &[&str]) {
    assert_holds(&compiled(&[("m.mech", model), ("a.csv", sheet)]).unwrap_err().to_string(), pieces);
}

#[test]
fn a_fault_in_a_csv_file_is_shown_on_its_row() {
    let model = "let a = table \"a.csv\";\noutput x = a(1 mm);";
    refused(model, &CURVE.replace("4,20", "4,2o"), &["a.csv:3:", "`2o`"]);
    refused(model, &CURVE.replace("4,20", "4,20,1"), &["a.csv:3:", "3 cells"]);
    refused(model, &CURVE.replace("8,50", "4,50"), &["a.csv:4:", "given twice"]);
    refused(model, &CURVE.replace("[mm]", "[mn]"), &["a.csv:1:", "unknown unit"]);
    refused(model, "", &["a.csv:1:", "a row of titles"]);
    refused(&model.replace("a.csv", "b.csv"), "", &["m.mech:1:", "cannot read `b.csv`"]);
}

#[test]
fn a_fault_in_an_inline_table_is_shown_on_its_point() {
    let model = |point: &str| format!("let a = table {{\n1 mm => 1 V,\n{point},\n}};");
    refused(&model("0 mm => 2 V"), "", &["m.mech:3:", "rising order"]);
    refused(&model("2 s => 2 V"), "", &["m.mech:3:", "the points before `=>`"]);
    refused(&model("2 mm => 2 A"), "", &["m.mech:3:", "the values after `=>`"]);
}

#[test]
fn a_wrong_reading_names_the_table_too() {
    let model = |call: &str| format!("let a = table \"a.csv\";\n\noutput x = {call};");
    let long = String::from_iter((9..99).map(|row| format!("{row},60\n")));
    for sheet in [CURVE.to_owned(), CURVE.to_owned() + &long] {
        refused(&model("a(1 s)"), &sheet, &["m.mech:3:", "its argument", "the table is at a.csv:2"]);
        refused(&model("a()"), &sheet, &["m.mech:3:", "one more argument; the table is at a.csv:2"]);
        refused(&model("a(1 mm, 2)"), &sheet, &["m.mech:3:", "too many arguments; the table is at a.csv:2"]);
    }
    let in_a_part = "source a = 1 bar;\npart e = spool_edge(a, a) { position: 1 mm, area: table \"a.csv\" };";
    refused(in_a_part, &CURVE.replace("[mm]", "[s]"), &["m.mech:2:", "the table is at a.csv:2"]);
}

#[test]
fn points_that_a_parameter_may_put_out_of_order_take_their_line_into_the_run() {
    let model = "param knee = 2 mm;\nlet a = table {\n1 mm => 1,\nknee => 2,\n};\noutput x = a(1 mm);";
    let model = compiled(&[("some/folder/m.mech", model)]).unwrap();
    assert_eq!(&*model.description.requirements[0].message, "the points must be in rising order, at m.mech:4");
}
