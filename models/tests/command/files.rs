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
fn a_model_is_replaced_only_by_force_or_while_it_is_unedited() {
    let folder = Folder::with(&[("m.mech", BLOWS_UP), ("mine.mech", BLOWS_UP), ("r.urdf", ROBOT)]);
    let commands = [
        "run m.mech --duration 0.1 --out",
        "run m.mech --duration 0.1 --report",
        "check m.mech --diagram --out",
        "import r.urdf --out",
    ];
    for command in commands.iter().chain(&["build m.mech --out", "linearize m.mech --out"]) {
        folder.refuses(&format!("{command} mine.mech"), "add --force");
        assert_eq!(folder.read("mine.mech"), BLOWS_UP);
    }
    commands.iter().for_each(|command| _ = folder.run(&format!("{command} mine.mech --force")));
    let imported = folder.read("mine.mech");
    let save = |text: String| std::fs::write(folder.0.path().join("mine.mech"), text).unwrap();
    save(imported.replace('\n', "\r\n"));
    folder.run("import r.urdf --floating --out mine.mech");
    for edited in [imported.replace("9.81", "1.62"), imported + "output g = 1;\n"] {
        save(edited);
        folder.refuses("import r.urdf --out mine.mech", "add --force");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_log_is_added_to_a_mode_is_kept_and_a_full_disk_is_named() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::with(&[("m.mech", BLOWS_UP), ("log", "before\n"), ("a.csv", "")]);
    let [log, table] = ["log", "a.csv"].map(|name| folder.0.path().join(name));
    let mut run = folder.command("run m.mech --duration 0.1 --every 0.1 --out /dev/stdout");
    assert!(run.stdout(std::fs::File::options().append(true).open(log).unwrap()).output().unwrap().status.success());
    assert!(
        folder.read("log").starts_with("before\nt,y\n0.0,1.0\n0.1,1.11") && folder.read("log").lines().count() == 4
    );
    std::fs::set_permissions(&table, PermissionsExt::from_mode(0o640)).unwrap();
    folder.run("run m.mech --duration 0.1 --out a.csv");
    assert_eq!(table.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    folder.refuses("run m.mech --duration 0.1 --out /dev/full", "cannot write `/dev/full`: no storage space");
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_keeps_the_whole_rows_under_their_name() {
    use std::os::unix::process::ExitStatusExt;
    let run = "run m.mech --duration 1e6 --out a.csv --report a.html";
    let sweep = "sweep m.mech --duration 1ms --vary k=1..2:100000000 --out a.csv";
    for (command, signal, columns) in [(run, 1, 2), (run, 2, 2), (run, 15, 2), (sweep, 2, 4)] {
        let folder = Folder::with(&[("m.mech", "param k = 1; output y = sin(k * time / 1 s);")]);
        // The tests may themselves run under `nohup`, which a child would inherit.
        let mut heeding = std::process::Command::new("env");
        heeding.args(["--default-signal=HUP", env!("CARGO_BIN_EXE_flatmech")]).args(command.split(' '));
        let child = heeding.current_dir(&folder.0).stderr(Stdio::piped()).spawn().unwrap();
        let begun = std::time::Instant::now();
        let is_written = |name: &String| folder.0.path().join(name).metadata().is_ok_and(|file| file.len() > 1000);
        while !folder.names().iter().any(is_written) {
            assert!(begun.elapsed().as_secs() < 60, "no row came");
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        let kill = format!("kill -{signal} {}", child.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        let ended = child.wait_with_output().unwrap();
        assert_eq!(ended.status.signal(), Some(signal));
        assert_holds(&String::from_utf8_lossy(&ended.stderr), &["the run so far is in `a.csv`", "interrupted"]);
        let rows = folder.read("a.csv");
        assert!(rows.ends_with('\n') && rows.lines().all(|row| row.split(',').count() == columns));
        assert!(folder.names().iter().all(|name| ["a.csv", "a.html", "m.mech"].contains(&name.as_str())));
    }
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
