//! The commands that read logs, and `linearize`, as a user runs them.

use std::fs;
use std::process::Command;

const CART: &str = "param mass = 2 kg; param spare = 1 kg; param gain = 1; input push = 0 N;
    body cart = rigid { mass }; joint rail = prismatic(ground, cart); force rail = gain * push;
    solver { step: 10 ms };
    sensor x = rail.position { noise: 1 mm }; sensor v = rail.speed { noise: 0.01 [m/s] };
    output x = rail.position; output v = rail.speed;";
const CLEAN: &str = "t,push,x,v\n0,4,0,0\n0.5,,0.25,\n1,0,1,2.5\n1.5,0,,2\n";

/// Runs a command beside `m.mech` and `log.csv`. Gives standard output, or else standard error.
fn flatmech(log: &str, arguments: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("m.mech"), CART).unwrap();
    fs::write(folder.path().join("log.csv"), log).unwrap();
    let output =
        Command::new(env!("CARGO_BIN_EXE_flatmech")).args(arguments.split(' ')).current_dir(&folder).output().unwrap();
    assert_eq!(fs::read_to_string(folder.path().join("log.csv")).unwrap(), log);
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if output.status.success() { Ok(out) } else { Err(err) }
}

fn column(table: &str, title: &str) -> Vec<f64> {
    let index = table.lines().next().unwrap().split(',').position(|cell| cell == title).expect(title);
    table.lines().skip(1).map(|line| line.split(',').nth(index).unwrap().parse().unwrap_or(f64::NAN)).collect()
}

fn last(table: &str, title: &str) -> f64 {
    column(table, title).pop().unwrap()
}

/// The four-bar's angle and pressures with the sensors' noise, every 2 ms.
fn noisy_log(duration: &str) -> String {
    let run = flatmech("", &format!("run estimator_four_bar --every 2ms --duration {duration} --out -")).unwrap();
    let (columns, mut random) =
        (["t", "angle", "p1", "p2", "p3"].map(|title| column(&run, title)), fastrand::Rng::with_seed(1));
    let mut normal = || (0..12).map(|_| random.f64()).sum::<f64>() - 6.0;
    let rows = (0..columns[0].len()).map(|row| {
        let [p1, p2, p3] = [2, 3, 4].map(|index| columns[index][row] / 1e5 + 0.15 * normal());
        format!("{},{},{p1},{p2},{p3}\n", columns[0][row], columns[1][row].to_degrees() + normal())
    });
    rows.fold("t,angle [deg],p1 [bar],p2 [bar],p3 [bar]\n".to_owned(), |log, row| log + &row)
}

#[test]
fn run_replays_logged_inputs_also_between_steps() {
    let table =
        flatmech("time [ms],push [kN]\n0,0\n105,0.004\n605,0\n1000,\n", "run m.mech --inputs log.csv --out -").unwrap();
    assert_eq!(column(&table, "t").len(), 101);
    assert!((last(&table, "v") - 1.0).abs() < 1e-9 && (last(&table, "x") - 0.645).abs() < 1e-9);
    let commands = "t,command\n1,10\n2.5,0\n3.5,-10\n5,0\n6,0\n";
    let [replayed, cycled] =
        ["--inputs log.csv ", ""].map(|flag| flatmech(commands, &format!("run estimator_four_bar {flag}--out -")));
    assert!(replayed.unwrap() == cycled.unwrap());
}

#[test]
fn estimate_writes_the_columns_of_run_and_then_the_bands() {
    let flags = "--set pump_pressure=5.6MPa --set start_angle=71deg --every 20ms --innovations --out -";
    let table = flatmech(&noisy_log("6s"), &format!("estimate estimator_four_bar log.csv {flags}")).unwrap();
    let truth = flatmech("", "run estimator_four_bar --every 20ms --out -").unwrap();
    assert!(table.starts_with(&format!("{},angle_band,rate_band,", truth.lines().next().unwrap())));
    assert_eq!(column(&table, "t"), column(&truth, "t"));
    let error = (last(&table, "length") - last(&truth, "length")).abs();
    assert!(error < last(&table, "length_band") && error < 2e-3);
    assert!((last(&table, "pump_pressure") - 7.6e6).abs() < 0.3e6);
    assert!(last(&table, "rate_innovation").is_nan() && last(&table, "p1_innovation").abs() < 1e5);
}

#[test]
fn estimate_smooths_on_request() {
    let (log, flags) = (noisy_log("2s"), "--set pump_pressure=5.6MPa --set start_angle=71deg --every 20ms");
    let estimate = |more: &str| flatmech(&log, &format!("estimate estimator_four_bar log.csv {flags} {more}")).unwrap();
    let [filtered, smoothed] = ["--out -", "--smooth --out -"].map(estimate);
    // The valve is shut for the first second, so only the later readings show the pump.
    assert!(
        column(&filtered, "pump_pressure")[25] < 6e6 && (column(&smoothed, "pump_pressure")[25] - 7.6e6).abs() < 0.3e6
    );
    let (error, band) = (column(&smoothed, "angle")[0] - 60_f64.to_radians(), column(&smoothed, "angle_band")[0]);
    assert!(error.abs() < 2.0 * band && band < 0.1 * column(&filtered, "angle_band")[0], "{error} {band}");
    assert!(estimate("--smooth --report -").contains("Estimates"));
}

#[test]
fn estimate_gates_an_outlier_learns_what_it_is_told_to_and_reports() {
    let rows = (0..200).map(|row| {
        format!("{},4,{}\n", f64::from(row) / 100.0, if row == 150 { 9.0 } else { f64::from(row * row) / 2e4 })
    });
    let log = rows.fold("t,push,x\n".to_owned(), |log, row| log + &row);
    let command = "estimate m.mech log.csv --estimate mass --gate 6 --tune speed_noise=0.001";
    assert!(flatmech(&log, command).unwrap().contains("x: 199 readings and 1 gated"));
    assert!((last(&flatmech(&log, &format!("{command} --out -")).unwrap(), "mass") - 4.0).abs() < 0.04);
    assert!(flatmech(&log, &format!("{command} --report -")).unwrap().contains("Estimates"));
}

#[test]
fn a_log_as_people_save_it_gives_the_same_result_as_a_clean_one() {
    let estimate = |log: &str| flatmech(log, "estimate m.mech log.csv --out -").unwrap();
    let expected = estimate(CLEAN);
    for log in [
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , ").replace('\n', "\r"),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        format!("Rig 7; test, of \"Monday\"\ntime,12:30\n\n{}", CLEAN.replace('\n', "\n\n,,,\n")),
        "V (cm/s),note,X [mm],\"Push [N]\",Time [ms]\n0,\"a, b\",0,4,0\n,,250,,500\n250,,1000,0,1000\n200,,NaN,0,1500"
            .to_owned(),
        "t,push,x,v\nms,N,[mm],m/s\n0,4,0,0\n500,,250\n1000,0,1000,2.5\n1500,0,,2\n".to_owned(),
    ] {
        assert!(estimate(&log) == expected, "{log}");
    }
    let late = estimate("t,push,x,v\n1000,4,0,0\n1000.5,,0.25,\n1001,0,1,2.5\n1001.5,0,,2\n");
    assert_eq!((last(&late, "t"), column(&late, "x")), (1001.5, column(&expected, "x")));
}

#[test]
fn a_fault_in_a_log_is_named_with_its_row_and_column() {
    for (log, message) in [
        ("title\n\nx,t\n1,0\n\n1,2\n1,1\n", "row 7, column 2 (`t`): the time runs backwards, from 2 s to 1 s"),
        ("t,x\r\n\r\n0,1\r\n1,1.2.3", "row 4, column 2 (`x`): cannot read `1.2.3` as a number"),
        ("t,x\n0,inf\n", "row 2, column 2 (`x`): cannot read `inf`"),
        ("t,x [bar]\n0,1\n", "row 1, column 2 (`x [bar]`): expected a length (m), found a pressure (Pa)"),
        ("t,x [furlong]\n0,1\n", "row 1, column 2 (`x [furlong]`): unknown unit"),
        ("t;x\n0,5;1.234\n", "row 2, column 2 (`x`): `1.234` is ambiguous"),
        ("t\tx\n0\t999\n1\t1,234\n", "row 3, column 2 (`x`): `1,234` is ambiguous"),
        ("t,x\n0,5,1,2\n", "row 2: there are 4 cells under 2 titles"),
        ("t,x\n,1\n", "row 2, column 1 (`t`): the time is missing"),
        ("t,x\n0,1\n1e9,1\n", "row 3, column 1 (`t`): the time jumps"),
        ("t,x,x\n0,1,1\n", "columns 2 and 3 are both `x`"),
        ("t,y\n0,1\n", "has none of the columns `push`, `x`, `v`"),
        ("t,push\n0,1\n", "has no samples"),
        ("t,x\n", "has no rows"),
        ("", "has no header"),
    ] {
        let error = flatmech(log, "estimate m.mech log.csv").unwrap_err();
        assert!(error.contains(message), "{error}");
    }
    for command in ["estimate m.mech log.csv", "fit m.mech log.csv --estimate mass", "run m.mech --inputs log.csv"] {
        assert!(
            flatmech(CLEAN, &format!("{command} --out log.csv")).unwrap_err().contains("one of this command's inputs")
        );
    }
}

#[test]
fn fit_recovers_the_pump_pressure_and_the_coulomb_friction() {
    let flags = "--estimate pump_pressure,coulomb --set pump_pressure=5.6MPa --set coulomb=400N --out -";
    let table = flatmech(&noisy_log("6s"), &format!("fit estimator_four_bar log.csv {flags}")).unwrap();
    println!("{table}");
    for ((value, error), truth) in
        column(&table, "value").into_iter().zip(column(&table, "standard_error")).zip([7.6e6, 210.0])
    {
        assert!((value - truth).abs() < 0.02 * truth && (value - truth).abs() < 3.0 * error, "{table}");
    }
}

#[test]
fn a_linear_fit_has_the_textbook_value_and_standard_error() {
    // The speed is gain * t, so this is a line through the origin.
    let table =
        flatmech("t,push,v\n0,2,\n1,,3.1\n2,,5.8\n3,,9.2\n", "fit m.mech log.csv --estimate gain --out -").unwrap();
    let slope: f64 = (3.1 + 2.0 * 5.8 + 3.0 * 9.2) / 14.0;
    let squares = (3.1 - slope).powi(2) + (5.8 - 2.0 * slope).powi(2) + (9.2 - 3.0 * slope).powi(2);
    assert!((last(&table, "value") - slope).abs() < 1e-3, "{table}");
    assert!((last(&table, "standard_error") / (squares / 2.0 / 14.0).sqrt() - 1.0).abs() < 1e-3, "{table}");
    for (names, named) in [("spare", "`spare`"), ("mass,gain", "`mass`, `gain`")] {
        let said = flatmech(CLEAN, &format!("fit m.mech log.csv --estimate {names} --strict")).unwrap_err();
        assert!(said.contains(&format!("the logs do not determine {named}")), "{said}");
    }
}

#[test]
fn linearize_writes_one_labelled_matrix_and_prints_the_modes() {
    let expected = "row,rail.position,rail.speed,push\nder rail.position,0.0,1.0,0.0\nder rail.speed,0.0,0.0,0.25\n";
    assert!(flatmech("", "linearize m.mech --set mass=4kg --out -").unwrap().starts_with(expected));
    let text = flatmech("", "linearize four_bar --at 2s").unwrap();
    assert!(text.contains("frequency [Hz]") && text.contains('±') && text.contains("der z1.speed"), "{text}");
}
