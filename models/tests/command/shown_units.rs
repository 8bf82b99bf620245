//! An output that names the unit in which it is shown.

use crate::{Folder, assert_holds};

const MODEL: &str =
    "param load = 1500 Nm; output moment: [lbf*ft] = load; output line: barg = 3 bar; cycle { duration: 1 s };";

#[test]
fn the_summary_and_the_report_use_it_and_the_csv_stays_in_si() {
    let folder = Folder::with(&[("m.mech", MODEL)]);
    let said = folder.run("run m.mech --every 1s --out m.csv --report m.html");
    assert_holds(&said, &["1106.34 to 1106.34 lbf*ft", "1.98675 to 1.98675 barg"]);
    assert_holds(&folder.read("m.html"), &[r#""unit":"lbf*ft""#, r#""unit":"barg""#]);
    let csv = folder.read("m.csv");
    let last = csv.lines().last().unwrap().split(',').map(|cell| cell.parse::<f64>().unwrap());
    assert_eq!(Vec::from_iter(last), [1.0, 1500.0, 3e5]);
}

#[test]
fn a_sweeps_report_uses_it_too() {
    let folder = Folder::with(&[("m.mech", MODEL)]);
    folder.run("sweep m.mech --vary load=1kNm,2kNm --stat max:moment --report s.html");
    assert_holds(&folder.read("s.html"), &[r#""unit":"lbf*ft""#]);
}
