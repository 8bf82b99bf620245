//! `flatmech import`, against closed forms. `.ci/urdf` compares a whole arm with Pinocchio.

use flatmech::Simulation;
use flatmech::generic::Model;

use crate::{Folder, assert_holds};

/// 2 kg at 0.5 m from a level hinge. The inertia's own z lies along the hinge, so it has 0.3 + 0.5 kg m² about it.
const PENDULUM: &str = r#"<?xml version="1.0"?>
<robot name="pendulum">
  <link name="base"/>
  <link name="bob">
    <inertial>
      <origin xyz="0.5 0 0" rpy="1.5707963267948966 0 0"/>
      <mass value="2"/>
      <inertia ixx="0.2" iyy="0.15" izz="0.3" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="pin" type="revolute">
    <parent link="base"/><child link="bob"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1" upper="0.5" effort="20" velocity="0"/>
  </joint>
</robot>"#;

/// The model's text, and the warnings.
fn import(urdf: &str) -> (String, String) {
    let folder = Folder::with(&[("r.urdf", urdf)]);
    let warnings = folder.run("import r.urdf --out r.mech");
    (folder.read("r.mech"), warnings)
}

fn start(urdf: &str) -> Simulation<Model> {
    Model::parse(&(import(urdf).0 + "output a = pin.acceleration;")).unwrap().start(&[]).unwrap()
}

fn with(extra: &str) -> String {
    PENDULUM.replace("</robot>", &format!("{extra}</robot>"))
}

#[track_caller]
fn assert_output(sim: &Simulation<Model>, name: &str, expected: f64, tolerance: f64) {
    let found = sim.output(name).unwrap();
    assert!((found - expected).abs() < tolerance, "{name} is {found}, not {expected}");
}

#[test]
fn a_pendulum_falls_to_its_limit_and_its_effort_is_capped() {
    assert_eq!(import(PENDULUM).1, "");
    let mut sim = start(PENDULUM);
    assert_output(&sim, "a", 9.81 / 0.8, 1e-9);
    sim.advance(3.0).unwrap();
    assert_output(&sim, "pin_position", 0.5 + 9.81 * 0.5_f64.cos() / 8000.0, 1e-5);
    sim.set_input("pin_effort", -1000.0).unwrap();
    sim.advance(3.0).unwrap();
    assert_output(&sim, "pin_position", -1.0 - (20.0 - 9.81 * 1_f64.cos()) / 8000.0, 1e-5);
}

#[test]
fn a_mimic_joint_follows_and_adds_its_inertia() {
    let rack = r#"<link name="rack"><inertial><mass value="5"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>
        <joint name="slide" type="prismatic"><parent link="base"/><child link="rack"/>
        <limit lower="-9" upper="9" effort="1" velocity="0"/><mimic joint="pin" multiplier="-0.2" offset="-0.1"/></joint>"#;
    assert_holds(&import(&with(rack)).0, &["drive slide = -0.2 [m/rad] * pin.position - 0.1 m;"]);
    let mut sim = start(&with(rack));
    assert_output(&sim, "a", 9.81 / (0.8 + 5.0 * 0.04), 1e-9);
    sim.advance(0.2).unwrap();
    assert_output(&sim, "slide_position", -0.2 * sim.output("pin_position").unwrap() - 0.1, 1e-9);
}

#[test]
fn what_is_dropped_or_impossible_is_named() {
    let extra = r#"<link name="time"><visual><geometry><mesh filename="a.dae"/></geometry></visual>
        <collision><geometry><sphere radius="1"/></geometry></collision><contact/></link>
        <link name="wire"><inertial><mass value="1"/><inertia ixx="1" iyy="0" izz="1" ixy="0" ixz="0" iyz="0"/></inertial></link>
        <joint name="tie" type="fixed"><parent link="base"/><child link="wire"/></joint>
        <joint name="bob" type="continuous"><parent link="base"/><child link="time"/><limit effort="1" velocity="2"/></joint>
        <transmission name="gears"><joint name="pin"/></transmission>"#;
    let (text, warnings) = import(&with(extra).replace("izz=\"0.3\"", "izz=\"0.55\""));
    let expected = [
        "`<contact> time`, `<transmission> gears`",
        "`time -> time_2`, `bob -> bob_2`",
        "nearest possible: `bob`",
        "kept it: `wire`",
        "collision geometry of: `time`",
        "meshes and capsules of: `time`",
        "speed limits of: `bob`",
        "move no mass: `bob`",
        "cannot start",
    ];
    assert_holds(&warnings, &expected);
    // Its second moments were 0.25, 0.3 and -0.1; the last becomes zero.
    assert_holds(&text, &["inertia: [0.3, 0.55, 0.25] [kg*m^2]"]);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = import(PENDULUM);
    let variants = [format!("\u{feff}{}", PENDULUM.replace('\n', "\r\n")), format!("\n{}", PENDULUM.replace('"', "'"))];
    variants.iter().for_each(|variant| assert_eq!(import(variant), clean));
    let (text, _) = import(&PENDULUM.replace("\"pendulum\"", "\"a&#10;output x = 1;\"").replace("\"bob\"", "\"b; ö\""));
    assert_eq!(Model::parse(&text).unwrap().start(&[]).unwrap().output_list().len(), 1);
}

#[test]
fn a_broken_file_is_refused_with_its_cause() {
    let joint = |name, parent, child| {
        format!(r#"<joint name="{name}" type="fixed"><parent link="{parent}"/><child link="{child}"/></joint>"#)
    };
    let cases = [
        (PENDULUM.replace("</inertial>", ""), "line 10"),
        (PENDULUM.replace("robot", "sdf"), "expected <robot>"),
        (String::new(), "expected <robot>"),
        (with("<xacro:include filename=\"a\"/>"), "this is xacro"),
        (PENDULUM.replace("\"2\"", "\"${mass}\""), "line 7: this is xacro"),
        (PENDULUM.replace("\"2\"", "\"2,5\""), "line 7: `2,5`"),
        (PENDULUM.replace("0.5 0 0", "0.5 0,1 0 0"), "line 6: `0,1`"),
        (PENDULUM.replace("\"2\"", "\"-2\""), "`bob` has a negative mass"),
        (PENDULUM.replace("0.5 0 0", "NaN 0 0"), "`bob` has a number that is not finite"),
        (PENDULUM.replace("0 1 0", "0 0 0"), "`pin` is zero"),
        (PENDULUM.replace("<axis", "<mimic joint=\"pin\"/><axis"), "ring of joints"),
        (PENDULUM.replace("<axis", "<mimic joint=\"pen\"/><axis"), "mimics `pen`"),
        (with("<link name=\"bob\"/>"), "two links are called `bob`"),
        (with("<link name=\"loose\"/>"), "found 2: base, loose"),
        (with(&joint("j", "bob", "hand")), "`hand`, which does not exist"),
        (with(&joint("j", "base", "bob")), "child of two joints"),
        (with(&("<link name=\"x\"/>".to_owned() + &joint("j", "x", "x"))), "form a ring"),
        (with(&"<a>".repeat(100_000)), "nested deeper"),
    ];
    for (urdf, reason) in cases {
        Folder::with(&[("r.urdf", &urdf)]).refuses("import r.urdf", reason);
    }
}
