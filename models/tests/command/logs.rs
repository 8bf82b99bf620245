//! Logs as loggers write them.

use std::fs;

use crate::{Folder, assert_holds};

/// Pushed by 4 N from rest, it is at t² metres.
const CART: &str = "param mass = 2 kg; param supply = 70 bar; input push = 0 N;
    body cart = rigid { mass }; joint rail = prismatic(ground, cart); force rail = push;
    solver { step: 10 ms };
    sensor x = rail.position { noise: 1 mm }; sensor p = supply { noise: 1 bar };
    output x = rail.position; output v = rail.speed;";

fn log(titles: &str, times: [&str; 3], [x, p]: [f64; 2]) -> String {
    let rows = times.iter().zip([0.0, 0.25, 1.0]).map(|(time, place)| format!("{time},4,{},{p}\n", place * x));
    format!("{titles}\n{}", rows.collect::<String>())
}

const SECONDS: [&str; 3] = ["0", "0.5", "1"];
const SI: [f64; 2] = [1.0, 70e5];

fn folder(log: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::with(&[("m.mech", CART)]);
    fs::write(folder.0.path().join("log.csv"), log).unwrap();
    folder
}

/// The run follows the log exactly, if both were read as they were meant.
#[track_caller]
fn assert_read(log: impl AsRef<[u8]>, flags: &[&str]) {
    let output = folder(log).command("run m.mech --inputs log.csv --strict").args(flags).output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success() && said.contains("m: 1 s in "), "{said}");
    for name in ["x", "p"] {
        let rms = said.split_once(&format!("error         {name}: ")).expect(&said).1.split(' ').next().unwrap();
        assert!(rms.parse::<f64>().unwrap() < 1e-6, "{said}");
    }
}

#[test]
fn every_usual_form_of_time_is_read() {
    for (title, times) in [
        ("timestamp", ["2026-03-05T14:00:00.000Z", "2026-03-05T14:00:00.500Z", "2026-03-05T15:00:01+01:00"]),
        ("Time", ["2026-03-05 23:59:59.5", "2026-03-06 00:00:00", "2026-03-06 00:00:00.5"]),
        ("DateTime", ["05.03.2026 14:00:00", "05.03.2026 14:00:00.5", "05.03.2026 14:00:01"]),
        ("time [hh:mm:ss]", ["23:59:59.5", "00:00:00", "00:00:00.5"]),
        ("time", ["02:00:00 PM", "02:00:00.5 PM", "02:00:01 PM"]),
        ("timestamp", ["1772719200000", "1772719200500", "1772719201000"]),
        ("timestamp", ["1772719200.1", "1772719200.6", "1772719201.1"]),
        ("timestamp", ["20260305135959.5", "20260305140000", "20260305140000.5"]),
        ("timestamp", ["20260305135959500", "20260305140000000", "20260305140000500"]),
        ("timestamp", ["20260305T135959.5Z", "20260305T140000Z", "20260305T140000.5Z"]),
        ("timestamp", ["2001011200001", "2001011200501", "2001011201001"]),
        ("time_ms", ["0", "500", "1000"]),
        ("Time (sec)", SECONDS),
        ("t/s", SECONDS),
    ] {
        assert_read(log(&format!("{title},push,x,p"), times, SI), &[]);
    }
    let either_way = log("t,push,x,p", ["05/03/2026 14:00:00"; 3], SI);
    folder(either_way).refuses("estimate m.mech log.csv", "which is the day and which the month");
    for short in ["05/03/26 14:00:00", "05.03.26 14:00:00", "26-03-05 14:00:00"] {
        folder(log("t,push,x,p", [short; 3], SI))
            .refuses("estimate m.mech log.csv", "which is the year and which the day");
    }
}

#[test]
fn every_usual_form_of_unit_and_file_is_read() {
    let psi = 70e5 / 6_894.757_293_168;
    for (titles, scales) in [
        ("t,push,x_mm,p_bar", [1e3, 70.0]),
        ("t,push [-],x/mm,p [bar(g)]", [1e3, 70.0 - 1.01325]),
        ("t,push (Newtons),x (MM),p (PSI)", [1e3, psi]),
        ("t,push,x,p [kg/cm2]", [1.0, 70e5 / 98_066.5]),
        ("t,push,x,p [N/mm2]", [1.0, 7.0]),
        ("t,push,x,p\nsec,-,meters,Bar", [1.0, 70.0]),
    ] {
        assert_read(log(titles, SECONDS, scales), &[]);
    }
    let clean = log("t,push,x,p\ns,N,m,Pa", SECONDS, SI);
    assert_read(format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>(), &[]);
    assert_read(clean.replace("\n1,", "\nt,push,x,p\ns,N,m,Pa\n1,"), &[]);
    assert_read([b"# 20 \xb0C\n", clean.replace(",p\n", ",p,note\n").as_bytes(), b"1,,,,\xe9t\xe9\n"].concat(), &[]);

    let folder = folder(clean);
    fs::write(folder.0.path().join("m.mech"), [b"// 20 \xb0C\n", CART.as_bytes()].concat()).unwrap();
    folder.run("estimate m.mech log.csv");
}

#[test]
fn columns_are_named_or_left_out_by_flags() {
    let named = log("Zeit,F1,Enc,PT101,x", ["0", "500", "1000"], [1.0, 70.0]);
    let flags = ["t=Zeit [ms]", "push=F1", "x=Enc", "p=PT101 [bar]"].map(|column| ["--column", column]);
    assert_read(&named, flags.as_flattened());
    folder(&named).refuses("estimate m.mech log.csv", "its columns are `Zeit`, `F1`, `Enc`, `PT101`, `x`");
    let folder = folder(log("t,push,x,p", SECONDS, [1.0, 1.0]));
    assert_holds(&folder.run("estimate m.mech log.csv --ignore p --strict"), &["ignored       p", "p: 0 readings"]);
    folder.refuses("estimate m.mech log.csv --ignore q", "has no column `q` to leave out");
    folder.refuses("estimate m.mech log.csv --column p=PT", "has no column `PT` for `p`");
}

#[test]
fn readings_in_bar_without_a_unit_are_called_out() {
    let folder = folder(log("t,push,x,p", SECONDS, [1.0, 70.0]));
    for command in ["estimate m.mech log.csv", "run m.mech --inputs log.csv", "fit m.mech log.csv --estimate supply"] {
        assert_holds(
            &folder.run(command),
            &["the readings of `p` are far from the model, and their columns have no unit"],
        );
    }
}

#[test]
fn a_window_is_named_by_the_logs_own_clock_and_so_are_the_messages() {
    let dated = "t,push,x,p\n2026-03-05T13:59:00Z,4,junk,\n2026-03-05T14:00:00Z,,0,7e6\n2026-03-05T14:00:01Z,,1,7e6\n\
                 2026-03-05T14:00:02Z,1e308,0,7e6\n2026-03-05T14:00:03Z,,0,7e6\n";
    assert_read(dated, &["--from", "14:00:00", "--until", "61s"]);
    folder(dated).refuses("run m.mech --inputs log.csv --from 60s", "at t = 2026-03-05T14:00:02");
    folder(dated).refuses("run m.mech --inputs log.csv --from 1h", "no rows in the chosen time");
    folder("time_ms,x\n100000,0\n100500,0\n100400,0\n")
        .refuses("estimate m.mech log.csv", "from 100500 ms to 100400 ms");
}

#[test]
fn a_bad_row_keeps_the_rows_and_the_report_before_it() {
    let folder = folder(log("t,push,x,p", SECONDS, SI) + "1.5,4,ERR,7e6\n2,4,4,7e6\n");
    folder.refuses("estimate m.mech log.csv --out e.csv --report e.html", "row 5, column 3 (`x`): cannot read `ERR`");
    assert_eq!(folder.read("e.csv").lines().count(), 102);
    assert_holds(&folder.read("e.html"), &["cannot read `ERR`", "Against the log"]);
    folder.refuses("fit m.mech log.csv --estimate mass", "the rows until 1 s are good");
    assert_holds(&folder.run("run m.mech --inputs log.csv"), &["m: 2 s in ", "not compared"]);
}

#[test]
fn the_shared_forms_are_read() {
    let Some(forms) = crate::shared("cases/logs/forms") else { return };
    // Each file's rows are 10 ms apart.
    for (name, rows) in [("iso_time", 2), ("time_ms", 2), ("units_row_words", 1), ("bar_g", 2), ("epoch_ms", 30)] {
        let log = fs::read(forms.join(format!("{name}.csv"))).unwrap();
        let said = folder(log).run("estimate estimator_four_bar log.csv --strict");
        assert_holds(&said, &[&format!(": {} s in", f64::from(rows - 1) / 100.0), &format!("p3: {rows} readings")]);
    }
}

const SHAFT: &str =
    "output speed = 600 rpm * time / 1 s; output strokes = 2 Hz; output oil = 313.15 K; output p = 50 barg;";

#[test]
fn a_count_by_the_minute_is_a_speed_or_a_frequency_as_the_model_has_it() {
    let folder =
        Folder::with(&[("m.mech", SHAFT), ("log.csv", "t,speed [1/min],strokes [1/min]\n0,0,120\n1,600,120\n")]);
    let said = folder.run("run m.mech --inputs log.csv --strict");
    for name in ["speed", "strokes"] {
        let rms = said.split_once(&format!("error         {name}: ")).expect(&said).1.split(' ').next().unwrap();
        assert!(rms.parse::<f64>().unwrap() < 1e-9, "{said}");
    }
}

#[test]
fn a_column_without_a_unit_is_told_the_one_that_would_fit() {
    for (name, [first, last], si, unit) in [
        ("speed", [0.0, 630.0], "rad/s", "rpm"),
        ("speed", [0.0, 3500.0], "rad/s", "deg/s"),
        ("oil", [41.0, 42.0], "K", "degC"),
        ("p", [730.0, 750.0], "Pa", "psi"),
    ] {
        let folder = Folder::with(&[("m.mech", SHAFT), ("log.csv", &format!("t,{name}\n0,{first}\n1,{last}\n"))]);
        let said = folder.run("run m.mech --inputs log.csv");
        assert_holds(&said, &[&format!("no unit       {name} in {si}"), &format!("`{name} [{unit}]`")]);
    }
    // A model that is merely wrong says nothing of the unit.
    Folder::with(&[("m.mech", SHAFT), ("log.csv", "t,speed,oil\n0,0,310\n1,95,330\n")])
        .run("run m.mech --inputs log.csv --strict");
}

#[test]
fn controldesks_columns_are_found_by_the_end_of_their_path_or_by_number() {
    let log = "descriptions,General,User,rig\n,General,DateTime,2026-03-05 14:00:00\n\ntrace_size,3\ntrace_names,,In1,In1,In1\n\
               trace_units,,,mm,\npath,,Model Root/Valve/Push,Model Root/Sensors/Travel,Model Root/Sensors/Head pressure\nflags,,2,2,2\n\
               trace_values,0,4,0,70\n,0.5,4,250,70\n,1,4,1000,70\n";
    assert_read(log, &["--column", "x=Sensors/Travel", "--column", "p=Head pressure [bar]"]);
    assert_read(log, &["--column", "x=4", "--column", "p=5 [bar]"]);
}

#[test]
fn a_time_of_day_lies_on_the_day_on_which_the_log_passes_it() {
    let shift = |hours: u32| {
        let rows = (6..=6 + hours).map(|hour| format!("2026-03-{:02} {:02}:00:00,0\n", 5 + hour / 24, hour % 24));
        folder(format!("t,push\n{}", rows.collect::<String>()))
    };
    let run = "run m.mech --inputs log.csv --step 60s";
    for (window, hours) in [("--from 19:00:00", 1), ("--until 19:00:00", 13), ("--from 05:00:00 --until 23:00:00", 14)]
    {
        assert_holds(&shift(14).run(&format!("{run} {window}")), &[&format!("m: {} s in", 3600 * hours)]);
    }
    shift(30).refuses(&format!("{run} --from 07:00:00"), "on more than one day");
}

#[test]
fn parameters_and_tables_are_read_as_logs_are() {
    let folder = Folder::with(&[
        (
            "m.mech",
            "param supply = 1 psi; param lag = 1 s; output p = supply; output area = table \"it.csv\"(1500 rpm); output late = lag;",
        ),
        (
            "it.csv",
            "point,speed [1/min],area [mm2],remark\nA,1000,2,measured\nB,2000,4,\nC,3000,9,\"guessed, by eye\"\n",
        ),
        ("mixed.csv", "name;value;unit\nsupply;1.500;psi\nlag;0,4;s\n"),
        ("alone.csv", "name;value;unit\nsupply;1.500;psi\n"),
        ("commas.csv", "name;value;unit\nsupply;1,500;Pa\nlag;0,4;s\n"),
    ]);
    for file in ["mixed.csv", "alone.csv"] {
        folder.refuses(&format!("run m.mech --duration 1ms --params {file}"), "is ambiguous");
    }
    folder.run("run m.mech --duration 1ms --params commas.csv --out out.csv");
    let rows = folder.read("out.csv");
    let found = rows.lines().last().unwrap().split(',').skip(1).map(|cell| cell.parse::<f64>().unwrap());
    assert!(found.zip([1.5, 3e-6, 0.4]).all(|(found, expected)| (found / expected - 1.0).abs() < 1e-12), "{rows}");
}

#[test]
fn a_fits_poor_first_guess_casts_no_doubt_on_a_unit() {
    let log = "t,speed\n0,0\n0.25,2.4\n0.5,4.8\n1,9.5\n";
    let model = "param gain = 1 [rad/s^2]; output speed = gain * time;";
    let folder = Folder::with(&[("m.mech", model), ("log.csv", log)]);
    assert!(!folder.run("fit m.mech log.csv --estimate gain").contains("rpm]"));
    assert_holds(&folder.run("run m.mech --inputs log.csv"), &["`speed [rpm]`"]);
}
