//! `fmt` and `doc`. Their rules are tested in `tools/editor`.

use std::fs;

use crate::{Folder, assert_holds};

const LOOSE: &str = "param knee=2 s; // Kept.\ndiscrete on=false;\nwhen time>knee&&!on{on=true;}\n\
                     let f=table{1 s=>0,knee=>1};\noutput y:[ kN * m ]=f(time)*1 Nm;\ncycle{duration:3 s};";

#[test]
fn formatting_changes_no_generated_code() {
    let folder = Folder::with(&[("m.mech", LOOSE)]);
    folder.refuses("fmt --check m.mech", "m.mech:1: this is not formatted");
    assert_eq!(folder.read("m.mech"), LOOSE);
    let code = folder.run("expand m.mech");
    folder.run("fmt m.mech");
    assert_holds(&folder.read("m.mech"), &["param knee = 2 s; // Kept.\n", "when time > knee && !on { on = true; }\n"]);
    assert_eq!(folder.run("expand m.mech"), code);
    folder.run("fmt --check m.mech");
    folder.refuses("run m.mech --set knee=0.5s", "the points must be in rising order, at m.mech:4");
}

#[test]
fn a_file_that_cannot_be_formatted_is_left_alone_and_holds_up_no_other() {
    let folder = Folder::with(&[("broken.mech", "let x=(1;"), ("locked.mech", "let x=1;"), ("sound.mech", "let x=1;")]);
    let (latin, locked) = (folder.0.path().join("latin.mech"), folder.0.path().join("locked.mech"));
    fs::write(&latin, b"let x=1; // \xd6l").unwrap();
    let mut permissions = locked.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(locked, permissions).unwrap();
    let said = folder.outcome("fmt broken.mech latin.mech locked.mech none.mech sound.mech", false);
    assert_holds(
        &said,
        &["broken.mech:1:9: expected `)`", "UTF-8", "`locked.mech` is read-only", "cannot read `none.mech`"],
    );
    assert_eq!(
        ["broken.mech", "locked.mech", "sound.mech"].map(|it| folder.read(it)),
        ["let x=(1;", "let x=1;", "let x = 1;\n"]
    );
    assert_eq!(fs::read(latin).unwrap(), b"let x=1; // \xd6l");
    assert_eq!(folder.names().len(), 4);
}

#[test]
fn doc_lists_the_parts_and_describes_one() {
    let folder = Folder::with(&[]);
    assert_holds(&folder.run("doc"), &["\nspring ", "A linear spring along or about an axis.\n"]);
    assert_holds(&folder.run("doc spring"), &["spring(axis)\n", "\nFields\n    stiffness", "\nLaw\n"]);
    folder.refuses("doc sprng", "did you mean `spring`?");
}
