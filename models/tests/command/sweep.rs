//! The `sweep` command.

use std::process::Command;

fn sweep(arguments: &str) -> Result<String, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_flatmech")).arg("sweep").args(arguments.split(' ')).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if output.status.success() { Ok(out) } else { Err(err) }
}

#[test]
fn a_grid_gives_the_chosen_statistics_and_a_failure_stays_in_its_row() {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("ramp.mech");
    let text = "param slope = 1 [m/s]; param from = 0 m; require from >= 0, \"=not below zero\"; output y = from + slope * time;";
    std::fs::write(&model, text).unwrap();
    let flags = "--duration 2 --every 1s --vary slope=1m/s..3m/s:2 --vary from=0,-1m --stat min:y --stat max:y --stat mean:y --stat rms:y";
    let expected = format!(
        "case,slope,from,min_y,max_y,mean_y,rms_y,error\n0,1.0,0.0,0.0,2.0,1.0,{},\n1,1.0,-1.0,,,,,failed: =not below zero\n\
         2,3.0,0.0,0.0,6.0,3.0,{},\n3,3.0,-1.0,,,,,failed: =not below zero\n",
        (5.0_f64 / 3.0).sqrt(),
        15_f64.sqrt()
    );
    let table = folder.path().join("rows.csv");
    let said = sweep(&format!("{} {flags} --out {}", model.display(), table.display())).unwrap_err();
    assert!(said.contains("2 of 4 cases failed"), "{said}");
    assert_eq!(std::fs::read_to_string(table).unwrap(), expected);
}

#[test]
fn a_case_ends_where_a_run_does_although_that_is_within_a_step() {
    let folder = crate::Folder::with(&[(
        "m.mech",
        "param k = 1; output y = k * time; solver { step: 0.1 s }; cycle { duration: 0.25 s };",
    )]);
    let last = |arguments: &str, column: usize| -> f64 {
        folder.run(&format!("{arguments} --out it.csv"));
        folder.read("it.csv").lines().last().unwrap().split(',').nth(column).unwrap().parse().unwrap()
    };
    assert!((last("sweep m.mech --vary k=1,2", 2) - 0.5).abs() < 1e-12);
    // This model has lanes.
    let swept = last("sweep four_bar --duration 1.0505s --vary g=9.81m/s^2 --stat final:angle", 2);
    folder.run("run four_bar --duration 1.0505s --out it.csv");
    let column = folder.read("it.csv").lines().next().unwrap().split(',').position(|title| title == "angle").unwrap();
    assert!((swept - last("run four_bar --duration 1.0505s", column)).abs() < 1e-9);
}

#[test]
fn shards_and_threads_change_nothing() {
    let flags = "four_bar --duration 1.5s --vary pump_pressure=4MPa..12MPa --vary g=9m/s^2..10m/s^2 --random 23 --seed 5 --stat max:p1 --stat final:angle";
    let whole = sweep(&format!("{flags} --threads 1")).unwrap();
    assert_eq!(sweep(&format!("{flags} --threads 3")).unwrap(), whole);
    let shards: Vec<String> = (1..=4).map(|shard| sweep(&format!("{flags} --shard {shard}/4")).unwrap()).collect();
    assert!(shards.iter().flat_map(|shard| shard.lines().skip(1)).eq(whole.lines().skip(1)));

    let pressures: Vec<f64> =
        whole.lines().skip(1).map(|row| row.split(',').nth(1).unwrap().parse().unwrap()).collect();
    assert!(pressures.len() == 23 && pressures.iter().all(|pressure| (4e6..=12e6).contains(pressure)));
    assert!(pressures.iter().any(|&pressure| pressure < 6e6) && pressures.iter().any(|&pressure| pressure > 10e6));
    assert_ne!(sweep(&flags.replace("--seed 5", "--seed 6")).unwrap(), whole);
}

#[test]
fn wrong_flags_are_named() {
    let cases = [
        ("--vary pump_pressure=5..9:3", "needs a unit"),
        ("--vary pump_pressure=5MPa..9MPa", "give the range a count"),
        ("--vary pump_pressure=5MPa..9MPa:1", "2 or more"),
        ("--vary g=0 --vary g=0", "varied twice"),
        ("--vary g=0..1m/s^2:99999 --vary pump_pressure=0..1bar:99999", "at most"),
        ("--vary g=0 --stat maximum:p1", "unknown statistic"),
        ("--vary g=0 --stat max:p4", "no output `p4`"),
        ("--vary g=0 --shard 0/2", "from 1 to N"),
        ("--vary g=0 --damping 2", "from 0 to 1"),
    ];
    for (flags, words) in cases {
        let message = sweep(&format!("four_bar {flags}")).unwrap_err();
        assert!(message.contains(words), "{flags}: {message}");
    }
}
