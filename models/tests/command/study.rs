//! `flatmech study`.

use super::{Folder, assert_holds};

/// The pivot holds 20 kN·m, which is 1000 kg at 2 m.
const ARM: &str = "param load = 0 kg; param radius = 1 m; param moment = 20 kNm; gravity [0, -10] [m/s^2];
    body arm = rigid { mass: load, center: [2, 0] m, inertia: 1 [kg*m^2] };
    joint luff = revolute(ground, arm) { start: 30 deg };
    let tip = arm.at([2, 0] m);
    study chart {
        over radius = [1, 3] m;
        over moment = [10, 20] kNm;
        solve luff for tip.position.x == radius;
        largest load;
        limit pivot = luff.reaction.torque.z < moment;
    }
    study reach { over luff = 0 deg..120 deg { step: 30 deg }; output height = tip.position.y; output held: kNm = luff.reaction.torque.z; }";

#[test]
fn it_prints_each_chart_and_names_the_pose_of_each_extreme() {
    let text = Folder::with(&[("arm.mech", ARM)]).run("study arm.mech --set load=100kg");
    let words = Vec::from_iter(text.split_whitespace()).join(" ");
    let chart = "moment [kNm] 10 20 radius [m] 1 1000 p 2000 p 3 - - load [kg], limited by: p pivot";
    let extremes = ["greatest 2.000 m at luff 90 deg", "held least -1.000 kNm at luff 120 deg"];
    assert_holds(&words, &["chart: 2 of 4 poses in reach", chart, extremes[0], extremes[1], "certify nothing"]);
}

#[test]
fn it_writes_a_row_for_each_point_and_leaves_those_out_of_reach_empty() {
    let folder = Folder::with(&[("arm.mech", ARM)]);
    folder.run("study arm.mech chart --out chart.csv");
    let text = folder.read("chart.csv");
    let rows = Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split(','))));
    assert_eq!(rows[0], ["radius", "moment", "load", "limit", "luff"]);
    assert!((rows[2][2].parse::<f64>().unwrap() - 2000.0).abs() < 1e-3 && rows[2][3] == "pivot", "{text}");
    assert_eq!(rows[4], ["3.0", "20000.0", "", "out of reach", ""]);
    folder.refuses("study arm.mech --out all.csv", "name one of chart, reach");
    folder.refuses("study arm.mech chard", "did you mean `chart`");
    folder.refuses("study four_bar", "has no `study`");
    assert_eq!(folder.names(), ["arm.mech", "chart.csv"]);
}
