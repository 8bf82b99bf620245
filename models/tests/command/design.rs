//! Fits to many logs, validation and optimisation, against closed forms.

use crate::{Folder, assert_holds};

/// A ram under a weight, which a flow lifts. The oil holds air, so its state is not its pressure.
const RAM: &str =
    "param mass = 1000 kg; param flow = table { 0 => 0, 0.5 => 20 [L/min], 1 => 60 [L/min] }; input lever = 0;
    gravity [0, -10] [m/s^2]; fluid { density: 860 [kg/m^3], bulk_modulus: 1500 MPa, air: 0.5% };
    source pump = 200 bar; volume a { size: 1 L }; flow pump -> a = flow(lever);
    body load = rigid { mass }; joint rail = prismatic(ground, load) { axis: [0, 1], start: 0.1 m };
    part ram = single_acting_cylinder(rail, a) { bore: 100 mm, stroke: 2 m, retracted: 0 m };
    part seals = damper(rail) { damping: 300 [kN*s/m] }; start at_rest;
    sensor height = rail.position { noise: 1 mm }; output height = rail.position; output p = a.pressure;";

const LAG: &str = "param tau = 1 s; param gain = 1; input u = 0; state x = 0; der x = (gain * u - x) / tau;
    sensor y = x { noise: 0.001 }; output y = x;";

/// The lag's answer to a step, with a time constant of 0.5 s.
fn lagged(gain: f64, first: f64, offset: f64) -> String {
    let row = |t: f64| format!("{t},1,{}\n", gain + (first - gain) * (-2.0 * t).exp() + offset);
    "t,u,y\n".to_owned() + &(0..=300).map(|number| row(f64::from(number) / 100.0)).collect::<String>()
}

fn value(table: &str, name: &str, log: &str) -> f64 {
    let row = table.lines().find(|row| row.starts_with(&format!("{name},")) && row.ends_with(log));
    row.unwrap_or_else(|| panic!("no {name} in {table}")).split(',').nth(1).unwrap().parse().unwrap()
}

#[test]
fn a_folder_of_logs_is_fitted_stored_and_validated() {
    let folder = Folder::with(&[("m.mech", LAG)]);
    std::fs::create_dir(folder.0.path().join("logs")).unwrap();
    for (name, log) in
        [("known", lagged(2.0, 0.0, 0.0)), ("<b>", lagged(3.0, 0.0, 0.0)), ("late", lagged(4.0, 1.5, 0.0))]
    {
        std::fs::write(folder.0.path().join(format!("logs/{name}.csv")), log).unwrap();
    }
    std::fs::write(folder.0.path().join("logs/._known.csv"), "junk").unwrap();
    let own = "--log-set known.csv gain=2 --log-start late* fitted --log-weight late* 2 --estimate-each gain";
    folder.run(&format!("fit m.mech logs --estimate t?u {own} --threads 2 --time-limit 60s --out p.csv --strict"));
    let table = folder.read("p.csv");
    for (name, log, truth) in
        [("tau", "", 0.5), ("gain", "<b>.csv", 3.0), ("gain", "late.csv", 4.0), ("start:x", "late.csv", 1.5)]
    {
        assert!((value(&table, name, log) - truth).abs() < 1e-3, "{table}");
    }
    let said = folder.run("validate m.mech logs --params p.csv --out e.csv --report r.html --strict");
    assert_holds(&said, &["logs/late.csv", "mean"]);
    let errors = folder.read("e.csv");
    assert!(
        errors
            .lines()
            .skip(1)
            .map(|row| row.split(',').nth(2).unwrap().parse::<f64>().unwrap())
            .filter(|rms| *rms < 1e-3)
            .count()
            == 3,
        "{errors}"
    );
    assert_holds(&folder.read("r.html"), &["&lt;b&gt;.csv", "<polyline"]);
    folder.run("run m.mech --inputs logs/late.csv --params p.csv --strict");
    assert_holds(&folder.run("run m.mech --inputs logs/late.csv"), &["starts far from", "--start first-row"]);
    std::fs::write(folder.0.path().join("late.csv"), lagged(4.0, 0.0, 0.0)).unwrap();
    assert_holds(&folder.run("validate m.mech late.csv --params p.csv"), &["starts far from"]);
    folder.refuses("fit m.mech logs --estimate x*", "no parameter matches");
    folder.refuses("fit m.mech logs --estimate tau --log-weight none 2", "no log has such a name");
}

#[test]
fn an_offset_is_fitted_and_taken_back() {
    let folder = Folder::with(&[("m.mech", LAG), ("a.csv", &lagged(1.0, 0.0, 0.25))]);
    folder.run("fit m.mech a.csv --estimate tau,*.offset --out p.csv --strict");
    assert!((value(&folder.read("p.csv"), "y.offset", "") - 0.25).abs() < 1e-4);
    assert!(!folder.run("validate m.mech a.csv --params p.csv").contains("first row"));
}

#[test]
fn a_table_is_fitted_from_first_rows_and_its_unreached_part_follows() {
    // The true flows are half as large again. The oil's compression takes a millimetre or so.
    let rising = |from: f64, lever: f64| {
        let speed = 1.5 * 40.0 * lever / 6e4 / (std::f64::consts::PI * 0.05 * 0.05);
        let rows = (0..=400).map(|row| f64::from(row) / 100.0).map(|t| format!("{t},{lever},{}\n", from + speed * t));
        "t,lever,height\n".to_owned() + &rows.collect::<String>()
    };
    let folder = Folder::with(&[("m.mech", RAM), ("a.csv", &rising(0.5, 0.25)), ("b.csv", &rising(1.2, 0.5))]);
    let said = folder.run("fit m.mech a.csv b.csv --estimate flow --start first-row --out p.csv");
    let table = folder.read("p.csv");
    assert!(
        (value(&table, "flow_1", "") * 6e4 - 30.0).abs() < 0.3 && value(&table, "flow_0", "") * 6e4 < 0.3,
        "{table}"
    );
    assert!((70.0..110.0).contains(&(value(&table, "flow_2", "") * 6e4)), "{table}");
    assert_holds(&said, &["do not determine `flow_2`"]);
}

#[test]
fn a_fitted_start_holds_a_true_pressure() {
    // Without a weight, the pressure is the atmosphere's. The state of that oil is far below zero.
    let rows: String = (0..100).map(|row| format!("{},0.4,101325\n", f64::from(row) / 100.0)).collect();
    let folder = Folder::with(&[("m.mech", &RAM.replace("-10]", "0]")), ("a.csv", &format!("t,height,p\n{rows}"))]);
    folder.run("fit m.mech a.csv --estimate mass --start fitted --out p.csv");
    assert!((value(&folder.read("p.csv"), "start:a.pressure", "a.csv") - 101_325.0).abs() < 100.0);
    folder.run("run m.mech --inputs a.csv --params p.csv --out rows.csv --strict");
}

#[test]
fn the_best_damping_and_the_quickest_move_are_the_textbook_ones() {
    // The integral of the squared error of a step is least at half the critical damping, which overshoots by 16%.
    let spring = "param drag = 3 [N*s/m]; input push = 0 N; body cart = rigid { mass: 1 kg }; joint rail = prismatic(ground, cart);
        param stiffness = 100 [N/m]; force rail = push + stiffness * (1 m - rail.position) - drag * rail.speed;
        output error = rail.position - 1 m; output x = rail.position; output v = rail.speed; cycle { duration: 4 s };";
    let folder = Folder::with(&[("m.mech", spring)]);
    let least = "optimize m.mech --minimize rms:error --vary drag=1N*s/m..40N*s/m --out p.csv";
    folder.run(least);
    assert!((value(&folder.read("p.csv"), "drag", "") - 10.0).abs() < 0.1);
    folder.run(&format!("{least} --subject-to max:x<1.043214m"));
    assert!((value(&folder.read("p.csv"), "drag", "") - f64::sqrt(200.0)).abs() < 0.15);
    assert_holds(&folder.outcome(&format!("{least} --subject-to max:x<0.5m"), false), &["is not met"]);

    let free = "--set stiffness=0N/m --set drag=0N*s/m --points 10 --vary push=-1N..1N --vary duration=1s..5s";
    folder.run(&format!("optimize m.mech {free} --minimize duration --subject-to final:x==1m --subject-to final:v==0m/s --out-inputs u.csv"));
    let end: f64 = folder.read("u.csv").lines().last().unwrap().split(',').next().unwrap().parse().unwrap();
    assert!((end - 2.0).abs() < 0.01, "{end}");
}
