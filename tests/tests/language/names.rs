//! What a name refers to, also in text that the model does not use.

use flatmech::generic::Model;
use flatmech_tests::read;

#[track_caller]
fn y(text: &str) -> f64 {
    read(&Model::parse(text).unwrap().start(&[]).unwrap(), "y")
}

#[track_caller]
fn error(text: &str) -> String {
    Model::parse(text).map(drop).unwrap_err().to_string()
}

#[test]
fn the_innermost_definition_that_exists_holds() {
    for (text, expected) in [
        ("let x = 1; let f = |x| 10 * x; output y = f(2) + x;", 21.0),
        ("let x = 1; for i in 0..2 { if i == 1 { let x = 5; } let z[i] = x; } output y = 10 * z[0] + z[1];", 15.0),
        ("for i in 0..2 { let x = i + 1; let x[i] = 10 * x; let z[i] = x[1 - i] + x; } output y = z[0];", 21.0),
        ("let add = |a| |b| 10 * a + b; let one = add(1); let two = add(2); output y = one(two(3));", 33.0),
        ("let twice = |f| |x| f(f(x)); output y = twice(twice(|x| x + 1))(0);", 4.0),
        ("function f(x) = 2 * x; let g = |f| f(3); output y = g(|x| x + 1) + f(10);", 24.0),
        ("let max = 3; let g = |min| min(4, 2); output y = max(max, 1) + 10 * g(|a, b| a) + 100 * g(7);", 243.0),
    ] {
        assert_eq!(y(text), expected, "{text}");
    }
}

#[test]
fn a_wrong_name_is_an_error_where_it_is_used_and_a_warning_elsewhere() {
    for (text, complaint) in [
        ("let width = 1; output y = if USED { widht } else { 2 };", "unknown name `widht`; did you mean `width`?"),
        ("let f = |x| sqr(x); output y = if USED { f(1) } else { 2 };", "unknown function `sqr`; did you mean `sqrt`?"),
        ("output y = 2; if USED { part it = low_pas(); }", "unknown component `low_pas`; did you mean `low_pass`?"),
        ("output y = 2; component c() { param size = 1; } if USED { part it = c() { sise: 2 }; }", "no field `sise`"),
        ("output y = 2; component c() { let z = y; } if USED { part it = c(); }", "a component cannot see `y`"),
    ] {
        let message = error(&text.replace("USED", "true"));
        assert!(message.contains(complaint), "{message}");
        let unused = text.replace("USED", "false");
        let warnings = Model::parse(&unused).unwrap().text_warnings();
        assert!(
            matches!(&warnings[..], [only] if only.contains(complaint) && only.contains("not used")),
            "{warnings:?}"
        );
        assert_eq!(y(&unused), 2.0);
    }
}

#[test]
fn a_name_from_a_branch_that_is_not_taken_is_told_apart_from_an_unknown_one() {
    assert!(error("if false { let x = 1; } output y = x;").contains("the block that defines it has not been taken"));
    assert!(error("for i in 0..2 { let x = 1; } output y = x;").contains("unknown name `x`"));
    assert!(error("for i in 0..2 { let x[i] = 1; } output y = x[2];").contains("unknown name `x[2]`"));
}

#[test]
fn every_name_in_the_library_and_its_files_is_known() {
    let model = r#"use "flatmech:assemblies"; use "flatmech:sheets"; use "flatmech:vehicle_parts";
        solver { method: penalty, tolerance: off };"#;
    assert_eq!(Model::parse(model).unwrap().text_warnings(), [""; 0]);

    // These parts lack their ports, and only lead into the library.
    let kinds = flatmech_dsl::analysis::LIBRARY_TEXT.lines().filter_map(|line| line.strip_prefix("component "));
    let parts = String::from_iter(kinds.map(|it| format!("part it = {};", it.split(['(', ' ']).next().unwrap())));
    let warnings = Model::parse(&format!("if false {{ {parts} }}")).unwrap().text_warnings();
    assert!(!warnings.is_empty() && !warnings.concat().contains("<library>"), "{warnings:?}");
}

#[test]
fn the_library_sees_none_of_a_models_functions_and_components() {
    let own = "function max(a, b) = 0; component spool_edge() {} source s = 1 bar; fluid { grade: \"ISO VG 46\" };";
    let valve = "part it = open_center_valve(s, s, s, s, s, s, s, s) { rated_flow: 9 [L/min] };";
    assert_eq!(y(&format!("{own} {valve} output y = max(1, 2);")), 0.0);
}
