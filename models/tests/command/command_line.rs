//! `run`, `check` and `expand`.

use std::fs;
use std::process::Command;

struct Outcome {
    ok: bool,
    out: String,
    err: String,
}

fn flatmech(folder: &tempfile::TempDir, arguments: &str) -> Outcome {
    let output =
        Command::new(env!("CARGO_BIN_EXE_flatmech")).args(arguments.split(' ')).current_dir(folder).output().unwrap();
    Outcome {
        ok: output.status.success(),
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    }
}

fn folder_with(model: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("m.mech"), model).unwrap();
    folder
}

#[test]
fn run_writes_rows_that_read_back_exactly() {
    let folder = folder_with("");
    let outcome =
        flatmech(&folder, "run four_bar --out a.csv --every 20ms --duration 1.5 --set pump_pressure=9MPa --clocked");
    assert!(outcome.ok && outcome.out.contains("1500 steps"), "{}", outcome.err);
    let text = fs::read_to_string(folder.path().join("a.csv")).unwrap();
    assert!(text.starts_with("t,angle,rate,length,p1,p2,p3,force,work\n0.0,") && text.lines().count() == 77);

    let params = flatmech_models::four_bar::Params { pump_pressure: 9e6, ..Default::default() };
    let mut sim = flatmech::Simulation::<flatmech_models::four_bar::Model>::new(params).unwrap();
    (0..1500).try_for_each(|_| sim.step_cycle()).unwrap();
    let last: Vec<f64> = text.lines().last().unwrap().split(',').map(|cell| cell.parse().unwrap()).collect();
    assert_eq!((last[0], last[1], last[8]), (1.5, sim.outputs().angle, sim.outputs().work));
}

#[test]
fn a_failed_run_keeps_its_rows() {
    let folder = folder_with("state x = 1; der x = x^2 / 1 s; output y = x;");
    let outcome = flatmech(&folder, "run m.mech --duration 2s --every 0.1 --out a.csv");
    assert!(!outcome.ok && outcome.err.contains("at t = 0.99") && outcome.err.contains("`x`"), "{}", outcome.err);
    assert_eq!(fs::read_to_string(folder.path().join("a.csv")).unwrap().lines().count(), 11);
}

#[test]
fn warnings_are_printed_and_strict_fails_on_them() {
    let folder = folder_with("state x = 0; der x = 1 / 1 s; watch x < 0.5, \"too far\"; output y = x;");
    for (flags, ok, warns) in [("1s", true, true), ("1s --strict", false, true), ("0.4s --strict", true, false)] {
        let outcome = flatmech(&folder, &format!("run m.mech --out a.csv --duration {flags}"));
        let warned = outcome.err.lines().any(|line| line.starts_with("warning:") && line.contains("`x`: too far"));
        assert_eq!((outcome.ok, warned), (ok, warns), "{flags}: {}", outcome.err);
    }
}

#[test]
fn an_output_without_a_value_is_warned_of() {
    let outputs = "output late = sqrt(x); output never = ln(-2 - x); output always = x;";
    let folder = folder_with(&format!("state x = 0.5005; der x = -1 / 1 s; {outputs}"));
    let outcome = flatmech(&folder, "run m.mech --duration 1s --strict");
    let pieces = ["t = 0.501 s, the output `late` has no finite value in 500 of 1001", "t = 0 s, the output `never`"];
    crate::assert_holds(&outcome.err, &pieces);
    assert!(!outcome.ok && !outcome.err.contains("`always`"), "{}", outcome.err);
    crate::assert_holds(&outcome.out, &["never         never a number"]);
}

#[test]
fn wrong_flags_and_models_are_named() {
    let folder = folder_with("param x = 1 m;\nlet y = x + 1 s;");
    fs::write(folder.path().join("empty.mech"), "").unwrap();
    let cases = [
        ("run four_bar --set pump_pressure=250", "needs a unit"),
        ("run four_bar --set pump_pressure=2m", "needs a pressure"),
        ("run four_bar --set pump_presure=2bar", "did you mean `pump_pressure`?"),
        ("run four_bar --set pump_pressure=NaN", "expected a number"),
        ("run four_bar --set pump_pressure=-1bar", "`pump`: a pressure is absolute"),
        ("run four_bar --step 0", "must be positive"),
        ("run four_bar --step 1kg", "expected a time"),
        ("run four_bar --every 1.5ms", "whole number of steps"),
        ("run four_bar --using method:rk4", "unknown method `rk4`"),
        ("run four_bar --out no/such/folder.csv", "cannot write"),
        ("run fourbar", "did you mean `four_bar`?"),
        ("run gone.mech", "cannot read `gone.mech`"),
        ("run empty.mech", "`empty.mech` is empty"),
        ("check m.mech", "m.mech:2:13: cannot add"),
    ];
    for (arguments, words) in cases {
        let outcome = flatmech(&folder, arguments);
        assert!(!outcome.ok && outcome.err.contains(words), "{arguments}: {}", outcome.err);
    }
}

#[test]
fn other_solvers_and_methods_are_one_flag_away() {
    let folder = folder_with("");
    assert!(flatmech(&folder, "run crane --solver generic --set payload_mass=0.3t").out.contains("the generic solver"));
    assert!(flatmech(&folder, "run four_bar --using method:double_step --duration 0.1").ok);
    assert!(flatmech(&folder, "run four_bar --max-iterations 1").out.contains("overruns"));
}

#[test]
fn check_counts_freedoms_and_redundant_constraints() {
    let out = flatmech(&folder_with(""), "check bricard").out;
    assert!(
        out.contains("bodies        5")
            && out.contains("4 independent, 1 redundant")
            && out.contains("freedoms      1"),
        "{out}"
    );
}

#[test]
fn expand_prints_rust_or_equations() {
    let folder = folder_with("param k = 2 [1/s]; state x = 1; der x = -k * x;");
    assert!(flatmech(&folder, "expand m.mech").out.contains("pub k: f64"));
    let equations = flatmech(&folder, "expand m.mech --equations").out;
    assert!(equations.contains("= param_k + gain\n") && equations.contains("jacobian_0_0 = "), "{equations}");
}
