//! Components that hold bodies, repetition, and components from other files.

use std::fs;

use flatmech::generic::Model;
use flatmech_tests::{assert_close, assert_near, start};

use super::{BAR, assert_refused, oiled, read};

const LINK: &str = "component link(pin: frame) {
    param length: m;
    param angle = 0 deg;
    body bar = beam { mass: 2 [kg/m] * length, length };
    joint hinge = revolute(pin, bar) { start: angle };
    part brake = damper(hinge) { damping: 0.1 [N*m*s] };
    let tip = bar.tip;
}";

#[test]
fn a_chain_of_components_moves_as_the_same_chain_written_out() {
    let gravity = "gravity [0, -9.81] [m/s^2];";
    let mut repeated = start(&format!(
        "{LINK} {gravity}
         for i in 0..3 {{
             part links[i] = link(if i == 0 {{ ground }} else {{ links[i - 1].tip }}) {{ length: 1 m + i * 0.5 m, angle: i * 10 deg }};
             output angle[i] = links[i].hinge.position;
         }}"
    ));
    let written =
        [("ground", 1.0), ("b0.tip", 1.5), ("b1.tip", 2.0)].into_iter().enumerate().map(|(i, (pin, length))| {
            format!(
                "body b{i} = beam {{ mass: 2 * {length} kg, length: {length} m }};
             joint j{i} = revolute({pin}, b{i}) {{ start: {i}0 deg }};
             force j{i} = -0.1 [N*m*s] * j{i}.speed; output angle_{i} = j{i}.position;"
            )
        });
    let mut written = start(&format!("{gravity} {}", written.collect::<String>()));
    repeated.advance(1.0).and_then(|()| written.advance(1.0)).unwrap();
    assert!(read(&written, "angle_0") < -0.5);
    for output in ["angle_0", "angle_1", "angle_2"] {
        assert_close(read(&repeated, output), read(&written, output), 1e-9);
    }
}

#[test]
fn a_component_may_close_a_loop_between_its_frames() {
    let mut sim = start(
        "component parallelogram(left: frame, right: frame) {
             for side in 0..2 {
                 body hanger[side] = beam { mass: 0 kg, length: 1 m };
                 joint top[side] = revolute(if side == 0 { left } else { right }, hanger[side]) { guess: -89 deg };
             }
             body seat = beam { mass: 3 kg, length: 2 m };
             joint knee = revolute(hanger[0].tip, seat) { start: 89 deg };
             cut closure = revolute(seat.tip, hanger[1].tip);
         }
         gravity [0, -10] [m/s^2];
         part swing = parallelogram(ground, ground.at([2, 0] m));
         output x = swing.seat.position.x;",
    );
    sim.advance(std::f64::consts::PI / 10.0_f64.sqrt()).unwrap();
    assert_near(read(&sim, "x"), -1.0_f64.to_radians().sin(), 1e-5);
}

#[test]
fn a_repeated_component_gives_each_instance_its_own_volumes() {
    let sim = oiled(
        "component ladder(high: volume, low: volume) {
             param rungs = 1;
             for i in 0..rungs { volume node[i] { size: 10 mL }; }
             for i in 0..rungs + 1 {
                 part gap = leakage(if i == 0 { high } else { node[i - 1] }, if i == rungs { low } else { node[i] }) {
                     rated_flow: 1 [L/min], rated_drop: 10 bar,
                 };
             }
         }
         source supply = 101 bar; source tank = 1 bar;
         part short = ladder(supply, tank); part long = ladder(low: tank, high: supply) { rungs: 4 };
         start at_rest; output middle = short.node[0].pressure; output last = long.node[3].pressure;",
    );
    assert_near(read(&sim, "middle"), 51.0 * BAR, 1e-9);
    assert_near(read(&sim, "last"), 21.0 * BAR, 1e-9);
}

#[test]
fn use_brings_a_files_components_and_none_of_its_statements() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        // As an editor on Windows saves it.
        ("parts/link.mech", format!("\u{feff}{LINK} param only_here = 1; output demo = only_here;").replace('\n', "\r\n")),
        (
            "parts/arm.mech",
            "use \"link.mech\";
             component arm(base: frame) { part upper = link(base) { length: 1 m }; part lower = link(upper.tip) { length: 2 m }; }"
                .to_owned(),
        ),
        (
            "robot.mech",
            "use \"parts/arm.mech\"; use \"./parts/../parts/link.mech\";
             part reach = arm(ground); part hand = link(reach.lower.tip) { length: 0.5 m }; output x = hand.tip.position.x;"
                .to_owned(),
        ),
    ];
    fs::create_dir(folder.path().join("parts")).unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let sim = Model::load(folder.path().join("robot.mech")).unwrap().start(&[]).unwrap();
    assert_close(read(&sim, "x"), 3.5, 1e-12);
    assert_eq!((sim.param_list().len(), sim.output_list().len()), (0, 1));
}

#[test]
fn a_file_that_is_missing_or_imports_itself_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("a.mech", "use \"b.mech\";"), ("b.mech", "use \"a.mech\"; use \"lost.mech\";")] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let error = Model::load(folder.path().join("a.mech")).unwrap_err().to_string();
    assert!(error.contains("a.mech` ends up importing itself") && error.contains("lost.mech`: "), "{error}");
}

#[test]
fn a_models_own_component_hides_the_librarys_only_from_the_model() {
    let sim = oiled(
        "component orifice(a: volume, b: volume) { let flow = 7 [L/s]; flow a -> b = flow; }
         source high = 6 bar; source low = 1 bar; part own = orifice(high, low);
         part check = check_valve(high, low) { rated_flow: 1 [L/s], rated_drop: 5 bar };
         output flows = own.flow + check.flow;",
    );
    assert_close(read(&sim, "flows"), 8e-3, 1e-12);
}

#[test]
fn mistakes_in_an_assembly_are_named() {
    assert_refused(&format!("{LINK} source s = 1 bar; part a = link(s) {{ length: 1 m }};"), "expected a frame");
    assert_refused(&format!("{LINK} part a = link(ground);"), "`link` needs `length`");
    assert_refused(
        &format!("{LINK} part a = link(ground) {{ length: -1 m }};"),
        "`a.bar`: the length must be positive",
    );
    assert_refused("param n = 2; for i in 0..n { let x[i] = i; }", "must be known at build time");
    assert_refused("for i in 0..2 { let x[i] = i; } output y = x[2];", "`x[2]`");
    assert_refused("source s = 1 bar; part c = check_valve(s);", "the port `outlet`");
}

#[test]
fn a_built_in_file_is_there_only_when_it_is_asked_for() {
    let part = "source t = 3 bar; volume v { size: 1 L }; part guard = port_valves(v, t) { setting: 9 bar, rated_flow: 1 [L/min] };";
    super::oiled(&format!("use \"flatmech:assemblies\"; {part}"));
    super::assert_refused(part, "unknown component `port_valves`");
    super::assert_refused("use \"flatmech:asemblies\";", "did you mean `flatmech:assemblies`?");
}

#[test]
fn a_models_own_component_may_have_the_name_of_a_part_or_of_an_assembly() {
    let sim = oiled(
        "use \"flatmech:assemblies\";
         component rope { let n = 1; } component spool { let n = 2; } component closed_circuit_drive { let n = 4; }
         part a = rope; part b = spool; part c = closed_circuit_drive; let count = |x| 8 * x; source s = 1 bar;
         part valve = open_center_valve(s, s, s, s, s, s, s, s) { rated_flow: 9 [L/min] };
         output sum = a.n + b.n + c.n + count(1) + valve.spool;",
    );
    assert_eq!(read(&sim, "sum"), 15.0);
}

#[test]
fn a_last_port_may_repeat() {
    let mean = "component mean(less: volume, of: volume..) {
                    let pressure = sum(of.pressure) / count(of) - less.pressure;
                }
                source a = 1 bar; source b = 4 bar; source c = 10 bar;";
    let sim = oiled(&format!(
        "{mean} part one = mean(a, b); part three = mean(a, a, b, c); output p = one.pressure; output q = three.pressure;"
    ));
    assert_eq!(["p", "q"].map(|name| read(&sim, name)), [3.0 * BAR, 4.0 * BAR]);
    assert_refused(&format!("{mean} part none = mean(a);"), "the port `of[0]`");
    assert_refused("component c(a: frame.., b: frame) {}", "no port may follow");
}
