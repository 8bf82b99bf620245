//! No command loses a file, and none minds a closed pipe.

use std::process::Stdio;

use crate::{Folder, assert_holds};

const BLOWS_UP: &str = "state x = 1; der x = x^2 / 1 s; output y = x;";
const ROBOT: &str = r#"<robot name="r"><link name="a"/></robot>"#;

#[test]
fn no_command_overwrites_its_input() {
    let files = [("m.mech", "include \"inner.mech\";"), ("inner.mech", BLOWS_UP), ("r.urdf", ROBOT)];
    let folder = Folder::with(&files);
    for command in [
        "run m.mech --duration 0.1 --out",
        "run m.mech --duration 0.1 --report",
        "check m.mech --diagram --out",
        "build m.mech --out",
    ] {
        for file in ["m.mech", "./inner.mech"] {
            folder.refuses(&format!("{command} {file}"), "one of this command's inputs");
        }
    }
    folder.refuses("import r.urdf --out r.urdf", "one of this command's inputs");
    folder.refuses("run m.mech --duration 0.1 --out both --report ./both", "both name");
    folder.refuses("new m.mech", "exists already");
    files.iter().for_each(|(name, text)| assert_eq!(folder.read(name), *text));
    assert_eq!(folder.names().len(), files.len());
}

#[test]
fn a_failure_leaves_a_good_file_as_it_was() {
    let folder = Folder::with(&[("m.mech", BLOWS_UP), ("a.csv", "good"), ("a.html", "good"), ("bad.urdf", "<robot>")]);
    folder.refuses("run m.mech --duration 2s --every 0.1 --out a.csv --report a.html", "is in `");
    folder.refuses("import bad.urdf --out a.csv", "ends before");
    folder.refuses("build m.mech --out a.csv --source nowhere", "no checkout of flatmech in `nowhere`");
    let cache = Folder::with(&[]);
    let without_cargo = folder
        .command("build m.mech --out a.csv")
        .env("CARGO", "absent")
        .env("XDG_CACHE_HOME", cache.0.path())
        .output()
        .unwrap();
    assert_holds(&String::from_utf8_lossy(&without_cargo.stderr), &["building needs Rust"]);
    assert_eq!([folder.read("a.csv"), folder.read("a.html")], ["good", "good"]);
    assert_eq!(folder.read("a.partial-1.csv").lines().count(), 11);
    assert_eq!(folder.names(), ["a.csv", "a.html", "a.partial-1.csv", "a.partial-1.html", "bad.urdf", "m.mech"]);
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let folder = Folder::with(&[("r.urdf", ROBOT)]);
    for command in [
        "list",
        "run crane",
        "run crane --out -",
        "run crane --report -",
        "check crane --diagram",
        "expand crane",
        "import r.urdf",
        "--help",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(command).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{command}: {output:?}");
    }
}

#[test]
fn help_has_examples() {
    for command in ["", "run ", "check ", "build ", "new ", "import "] {
        assert_holds(
            &Folder::with(&[]).run(&format!("{command}--help")),
            &["Example", &format!("  flatmech {command}")],
        );
    }
}

#[test]
fn a_new_crate_names_its_source_and_holds_a_sound_model() {
    let folder = Folder::with(&[]);
    folder.run("new 2-booms --source https://example.org/flat\"mech.git#abc123");
    let source = r#"git = "https://example.org/flat\"mech.git", rev = "abc123""#;
    assert_holds(&folder.read("2-booms/Cargo.toml"), &["name = \"m_2_booms\"", source]);
    assert!(!folder.run("check 2-booms/src/machine.mech").contains("warning"));
    folder.refuses("new std", "cannot be called `std`");
}
