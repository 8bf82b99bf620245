//! Diagrams, and the `shape` statement.

use crate::{Folder, assert_holds};

const MACHINE: &str = "
    component lifter(rod: axis, supply: volume) {
        volume line { size: 1 L, start: 10 bar };
        part feed = throttle(supply, line) { area: 1 [mm^2] };
        part ram = cylinder(rod, line, supply) { bore: 50 mm, rod: 20 mm, stroke: 1 m, start: 0.5 m };
    }
    fluid { density: 850 [kg/m^3], bulk_modulus: 1 GPa };
    source pump = 10 bar;
    source tank = 1 bar;
    flow pump -> tank = 1 [L/min];
    body a = beam { mass: 1 kg, length: 1 m };
    body b = beam { mass: 1 kg, length: 1 m };
    body c = rigid { mass: 1 kg };
    joint foot = revolute(ground, a) { start: 60 deg };
    joint knee = revolute(a.tip, b) { guess: -120 deg };
    joint rail = prismatic(ground, c) { guess: 1 m };
    cut toe = revolute(b.tip, c);
    axis stay = distance(ground.at([-1, 0] m), a.tip);
    part lift = lifter(stay, pump);";

#[test]
fn the_diagram_shows_the_tree_and_the_circuit() {
    let folder = Folder::with(&[("m.mech", MACHINE)]);
    let tree = "Joints
  ground
  ├─ a, on foot (revolute)
  │  └─ b, on knee (revolute)
  │     └─ ╌╌▶ c, by the cut toe (revolute)
  └─ c, on rail (prismatic)
  ground ◀─ stay ─▶ a
";
    let line = "  lift.line (volume)
  ├─ b of lift.feed (throttle) ── a: pump
  └─ piston_side of lift.ram (cylinder) ── axis: stay, rod_side: pump
";
    let text = folder.run("check --diagram m.mech");
    assert_holds(&text, &[tree, line, "  tank (source)\n  └─ to of flow ── from: pump\n", "freedoms"]);
    folder.run("check m.mech --diagram --out m.svg");
    assert_holds(&folder.read("m.svg"), &["<svg", ">knee<", ">revolute cut<", ">lift.line<", ">ram<", ">piston_side<"]);
}

#[test]
fn a_shape_leaves_the_generated_code_alone() {
    let shapes =
        "shape a.tip = sphere { diameter: 1 m }; shape ground = box { size: [1, 2, 3] m, color: \"#00ff7f\" };";
    let [plain, shaped] = [MACHINE.to_owned(), format!("{shapes}{MACHINE}")]
        .map(|text| Folder::with(&[("m.mech", &text)]).run("expand m.mech"));
    assert_eq!(plain, shaped);
}

#[test]
fn a_wrong_shape_is_named() {
    let cases = [
        ("a = boxx { size: [1, 1, 1] m }", "did you mean `box`?"),
        ("a = box", "`box` needs `size`"),
        ("a = cylinder { diameter: 1 m }", "`cylinder` needs `length`"),
        ("a = sphere { diameter: 1 kg }", "needs a length"),
        ("a = sphere { diameter: -1 m }", "cannot be negative"),
        ("a = sphere { diameter: rail.position }", "`diameter`"),
        ("a = sphere { diameter: 1 m, color: \"gray\" }", "did you mean `grey`?"),
        ("a = sphere { diameter: 1 m, color: 3 }", "a colour"),
        ("pump = sphere { diameter: 1 m }", "a frame"),
    ];
    for (shape, reason) in cases {
        Folder::with(&[("m.mech", &format!("{MACHINE} shape {shape};"))]).refuses("check m.mech", reason);
    }
}
