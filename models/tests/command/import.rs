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
    // The effort and the weight together would press a stop in by a milliradian.
    let stiffness = 30_000.0;
    assert_output(&sim, "pin_position", 0.5 + 9.81 * 0.5_f64.cos() / stiffness, 1e-5);
    sim.set_input("pin_effort", -1000.0).unwrap();
    sim.advance(3.0).unwrap();
    assert_output(&sim, "pin_position", -1.0 - (20.0 - 9.81 * 1_f64.cos()) / stiffness, 1e-5);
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
        "not found as STL or glTF, of: `time`",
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
        (PENDULUM.replace("\"2\"", "\"-2\""), "line 4: the link `bob` has a negative mass"),
        (PENDULUM.replace("0.5 0 0", "NaN 0 0"), "`bob` has a number that is not finite"),
        (PENDULUM.replace("0 1 0", "0 0 0"), "line 11: the axis of the joint `pin` is zero"),
        (PENDULUM.replace("<axis", "<mimic joint=\"pin\"/><axis"), "ring of joints"),
        (PENDULUM.replace("<axis", "<mimic joint=\"pen\"/><axis"), "mimics `pen`"),
        (with("<link name=\"bob\"/>"), "line 16: two links are called `bob`"),
        (PENDULUM.replace("<child link=\"bob\"/>", ""), "line 11: the joint `pin` is not valid URDF"),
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

#[test]
fn what_urdfdom_passes_over_changes_nothing() {
    let body = |urdf: &str| import(urdf).0.lines().filter(|line| !line.starts_with("//")).collect::<String>();
    let in_link = |extra: &str| PENDULUM.replace("</inertial>", &format!("</inertial>{extra}"));
    let cube = r#"<geometry><box size="1 1 1"/></geometry>"#;
    let variants = [
        in_link(&format!(r#"<collision>{cube}<verbose value="Yes"/></collision>"#)),
        in_link(r#"<collision><geometry><box size="1 1 1"/><material name="grey"/></geometry></collision>"#),
        in_link(r#"<collision><geometry><box size="1m"/></geometry></collision><visual><geometry/></visual>"#),
        in_link(r#"<inertial><mass value="9"/></inertial>"#),
        with(r#"<material name="m"><texture/></material><gazebo><sensor:camera a="&"/></gazebo>"#),
        PENDULUM.replace(r#" velocity="0""#, "").replace("<axis", r#"<calibration rising="x"/><axis"#),
    ];
    variants.iter().for_each(|variant| assert_eq!(body(variant), body(PENDULUM), "{variant}"));
    let textured = format!(r#"<visual>{cube}<material><color rgba="1 0 0 1"/><texture/></material></visual>"#);
    assert_holds(&import(&in_link(&textured)).0, &["color: \"#ff0000\""]);
    import(&with(
        r#"<link name="c"/><joint name="j" type="fixed"><parent link="base"/><child link="c"/><axis/></joint>"#,
    ));

    let folder = Folder::with(&[]);
    let named = PENDULUM.replace("\"1.0\"", "\"1.0\" encoding=\"ISO-8859-1\"").replace("pendulum", "Höhe");
    let utf16 = "\u{feff}"
        .encode_utf16()
        .chain(PENDULUM.replace("pendulum", "Höhe").encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [Vec::from_iter(named.chars().map(|letter| letter as u8)), utf16] {
        std::fs::write(folder.0.path().join("r.urdf"), bytes).unwrap();
        assert_holds(&folder.run("import r.urdf"), &["//! Höhe, imported"]);
    }
}

#[test]
fn a_limit_holds_the_whole_effort_and_what_is_geared_to_its_joint() {
    let light = PENDULUM.replace("revolute", "prismatic").replace("\"2\"", "\"0.015\"");
    let mut sim = start(&light.replace(r#"lower="-1" upper="0.5""#, r#"lower="0" upper="0.04""#));
    sim.set_input("pin_effort", 20.0).unwrap();
    sim.advance(1.0).unwrap();
    assert_output(&sim, "pin_position", 0.04, 5e-5);

    let arm = r#"<link name="arm"><inertial><origin xyz="1 0 0"/><mass value="500"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial></link>
        <joint name="k" type="continuous"><parent link="base"/><child link="arm"/><axis xyz="0 1 0"/><mimic joint="pin" multiplier="2"/></joint>"#;
    let mut sim = start(&with(arm));
    sim.advance(3.0).unwrap();
    assert_output(&sim, "pin_position", 0.5, 1e-3);

    let mut sim = start(&PENDULUM.replace("lower=\"-1\"", "lower=\"0.5\""));
    sim.advance(1.0).unwrap();
    assert_output(&sim, "pin_position", 0.5, 1e-9);
}

#[test]
fn a_mesh_is_kept_where_it_can_be_found() {
    let visual = |file: &str| {
        format!(r#"<visual><geometry><mesh filename="{file}" scale="0.001 0.001 -0.001"/></geometry></visual>"#)
    };
    let visuals =
        ["package://other_name/meshes/a.stl", "../meshes/a.dae", "package://other_name/meshes/lost.stl"].map(visual);
    let folder = Folder::with(&[]);
    let urdf = PENDULUM.replace("</inertial>", &format!("</inertial>{}", visuals.concat()));
    for (path, text) in
        [("robot/urdf/r.urdf", &*urdf), ("robot/meshes/a.stl", crate::meshes::TEXT_STL), ("out/.keep", "")]
    {
        std::fs::create_dir_all(folder.0.path().join(path).parent().unwrap()).unwrap();
        std::fs::write(folder.0.path().join(path), text).unwrap();
    }
    assert_holds(
        &folder.run("import robot/urdf/r.urdf --out out/r.mech"),
        &["not found as STL or glTF, of: `bob`", "for the package: `other_name`"],
    );
    let shape = r#"shape bob = mesh { file: "../robot/meshes/a.stl", scale: [0.001, 0.001, -0.001] m };"#;
    assert_eq!(folder.read("out/r.mech").matches(shape).count(), 2);
    folder.run("check out/r.mech --strict");
}

/// Imports the pendulum with these meshes from `arm-main/urdf`, and gives what was said and the lines of its shapes.
fn import_meshes(meshes: &[&str], files: &[(&str, &str)]) -> (String, Vec<String>) {
    let visuals = meshes.iter().map(|mesh| format!("<visual><geometry><mesh {mesh}/></geometry></visual>"));
    let urdf = PENDULUM.replace("</inertial>", &format!("</inertial>{}", visuals.collect::<String>()));
    let folder = Folder::with(&[]);
    for (path, text) in files.iter().chain(&[("arm-main/urdf/r.urdf", &*urdf)]) {
        std::fs::create_dir_all(folder.0.path().join(path).parent().unwrap()).unwrap();
        std::fs::write(folder.0.path().join(path), text).unwrap();
    }
    let said = folder.run("import arm-main/urdf/r.urdf --out r.mech");
    (said, folder.read("r.mech").lines().filter(|line| line.starts_with("shape")).map(str::to_owned).collect())
}

#[test]
fn a_missing_package_takes_no_other_packages_mesh() {
    let [arm, hand] = [r#"filename="package://arm/base.stl""#, r#"filename="package://hand/base.stl""#];
    let manifest = ("arm-main/package.xml", "<package format='3'>\n  <name> arm </name>\n</package>");
    let (said, shapes) = import_meshes(&[arm, hand], &[("arm-main/base.stl", ""), manifest]);
    assert_eq!(shapes, [r#"shape bob = mesh { file: "arm-main/base.stl" };"#]);
    assert_holds(&said, &["for these packages: `hand`\n"]);
    assert!(import_meshes(&[hand], &[("arm-main/base.stl", ""), manifest]).1.is_empty());
    let shapes = import_meshes(&[arm, hand], &[("arm-main/base.stl", ""), ("hand/base.stl", "")]).1;
    assert_eq!(shapes, [r#"shape bob = mesh { file: "hand/base.stl" };"#]);
}

#[test]
fn a_gltf_mesh_is_turned_from_y_up_to_z_up() {
    let shapes = import_meshes(&[r#"filename="a.glb" scale="1 2 3""#], &[("arm-main/urdf/a.glb", "")]).1;
    // A quarter turn about x takes the file's y to the link's z, along which URDF scales by 3.
    let expected = r#"shape bob.turned([1, 0, 0], 90 deg) = mesh { file: "arm-main/urdf/a.glb", scale: [1, 3, 2] m };"#;
    assert_eq!(shapes, [expected]);
}
