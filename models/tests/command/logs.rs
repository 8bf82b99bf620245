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
    assert!(output.status.success() && said.contains("m: 1 s in 100 steps"), "{said}");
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
        ("time_ms", ["0", "500", "1000"]),
        ("Time (sec)", SECONDS),
        ("t/s", SECONDS),
    ] {
        assert_read(log(&format!("{title},push,x,p"), times, SI), &[]);
    }
    let either_way = log("t,push,x,p", ["05/03/2026 14:00:00"; 3], SI);
    folder(either_way).refuses("estimate m.mech log.csv", "which is the day and which the month");
}

#[test]
fn every_usual_form_of_unit_and_file_is_read() {
    let psi = 70e5 / 6_894.757_293_168;
    for (titles, scales) in [
        ("t,push,x_mm,p_bar", [1e3, 70.0]),
        ("t,push [-],x/mm,p [bar(g)]", [1e3, 70.0 - 1.01325]),
        ("t,push (Newtons),x (MM),p (PSI)", [1e3, psi]),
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
    folder.refuses("estimate m.mech log.csv --ignore q", "has no such column");
    folder.refuses("estimate m.mech log.csv --column p=PT", "has no such column");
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
    folder(dated).refuses("run m.mech --inputs log.csv --from 1h", "no rows between --from and --until");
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
    assert_holds(&folder.run("run m.mech --inputs log.csv"), &["2 s in 200 steps", "not compared"]);
}

#[test]
fn the_shared_forms_are_read() {
    let forms = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/cases/logs/forms");
    // Each file's rows are 10 ms apart.
    for (name, rows) in [("iso_time", 2), ("time_ms", 2), ("units_row_words", 1), ("bar_g", 2), ("epoch_ms", 30)] {
        let Ok(log) = fs::read(forms.join(format!("{name}.csv"))) else { return };
        let said = folder(log).run("estimate estimator_four_bar log.csv --strict");
        assert_holds(&said, &[&format!(": {} s in", f64::from(rows - 1) / 100.0), &format!("p3: {rows} readings")]);
    }
}
