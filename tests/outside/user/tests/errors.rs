//! A model file with an error, as `cargo check` reports it after the file is edited.

use std::fs;
use std::process::Command;

#[test]
fn editing_a_file_rebuilds_its_crate_and_an_error_names_its_line() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("edited");
    fs::create_dir_all(folder.join("src")).unwrap();
    let runtime = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../runtime");
    let dependency = format!("flatmech = {{ path = {runtime:?}, default-features = false }}");
    let manifest =
        format!("[package]\nname = \"edited\"\nedition = \"2021\"\n[workspace]\n[dependencies]\n{dependency}\n");
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::write(folder.join("src/lib.rs"), "#![no_std]\nflatmech::mechanism! { pub mod ram = \"src/ram.mech\"; }\n")
        .unwrap();
    let check = |name: &str| {
        fs::write(folder.join("src/ram.mech"), format!("param stroke = 0.9 m;\noutput half = {name} / 2;\n")).unwrap();
        let output = Command::new(env!("CARGO")).args(["check", "-q"]).current_dir(&folder).output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    assert_eq!(check("stroke"), "");
    assert!(check("strok").contains("src/ram.mech:2:15: unknown name `strok`; did you mean `stroke`?"));
}
