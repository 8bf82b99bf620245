//! Reads a URDF file, and makes sure that it is one tree of finite numbers.

use std::collections::{BTreeMap, BTreeSet};

use quick_xml::Reader;
use quick_xml::events::Event;
use urdf_rs::{Geometry, Joint, JointType, Link, Material, Pose, Robot};

use super::Warnings;

/// Far more than any robot has, and what keeps the import quick.
const MOST_LINKS: usize = 1000;
const MOST_DEPTH: usize = 64;
const NUMERIC: [&str; 20] = [
    "xyz",
    "rpy",
    "value",
    "ixx",
    "ixy",
    "ixz",
    "iyy",
    "iyz",
    "izz",
    "lower",
    "upper",
    "effort",
    "velocity",
    "damping",
    "friction",
    "multiplier",
    "offset",
    "size",
    "radius",
    "length",
];

pub struct Tree {
    pub name: String,
    pub materials: Vec<Material>,
    pub root: Link,
    /// Each joint with the link that it carries, parents first.
    pub branches: Vec<(Joint, Link)>,
}

pub fn tree(xml: &str, warnings: &mut Warnings) -> Result<Tree, String> {
    let xml = xml.trim_start_matches('\u{feff}').trim_start();
    survey(xml, warnings)?;
    let Robot { name, links, joints, materials, .. } =
        urdf_rs::read_from_string(xml).map_err(|error| format!("not valid URDF: {error}"))?;
    if links.len().max(joints.len()) > MOST_LINKS {
        return Err(format!("there are more than {MOST_LINKS} links or joints"));
    }
    links.iter().try_for_each(check_link)?;
    joints.iter().try_for_each(|joint| check_joint(joint, &joints))?;
    let mut loose = BTreeMap::new();
    if let Some(twice) = links.into_iter().find_map(|link| loose.insert(link.name.clone(), link)) {
        return Err(format!("two links are called `{}`", twice.name));
    }
    let (mut names, mut carried) = (BTreeSet::new(), BTreeSet::new());
    for Joint { name, parent, child, .. } in &joints {
        if let Some(unknown) = [&parent.link, &child.link].into_iter().find(|link| !loose.contains_key(*link)) {
            return Err(format!("the joint `{name}` names the link `{unknown}`, which does not exist"));
        } else if !names.insert(name) {
            return Err(format!("two joints are called `{name}`"));
        } else if !carried.insert(&child.link) {
            return Err(format!("the link `{}` is the child of two joints; URDF cannot hold a loop", child.link));
        }
    }
    let roots: Vec<String> = loose.keys().filter(|link| !carried.contains(link)).cloned().collect();
    let Some(root) = roots.first().filter(|_| roots.len() == 1).and_then(|root| loose.remove(root)) else {
        return Err(format!("exactly one link must be no joint's child; found {}: {}", roots.len(), roots.join(", ")));
    };
    let below = |link: &str| joints.iter().rev().filter(|joint| joint.parent.link == link).collect::<Vec<_>>();
    let (mut branches, mut pending) = (Vec::new(), below(&root.name));
    while let Some(joint) = pending.pop() {
        pending.extend(below(&joint.child.link));
        branches.extend(loose.remove(&joint.child.link).map(|link| (joint.clone(), link)));
    }
    match loose.keys().next() {
        Some(link) => Err(format!("the joints of `{link}` form a ring that never reaches `{}`", root.name)),
        None => Ok(Tree { name, materials, root, branches }),
    }
}

/// Finds what `urdf-rs` would pass over in silence, and places any error in the XML itself.
fn survey(xml: &str, warnings: &mut Warnings) -> Result<(), String> {
    const KNOWN: [(&str, &[&str]); 4] = [
        ("robot", &["link", "joint", "material"]),
        ("link", &["inertial", "visual", "collision"]),
        ("inertial", &["origin", "mass", "inertia"]),
        ("joint", &["origin", "parent", "child", "axis", "limit", "dynamics", "mimic"]),
    ];
    // Each open element's tag, unless it is being dropped, and the nearest name.
    let (mut reader, mut open) = (Reader::from_str(xml), Vec::<(Option<String>, String)>::new());
    reader.config_mut().expand_empty_elements = true;
    let mut has_robot = false;
    loop {
        let event = reader.read_event();
        let line = || xml.bytes().take(reader.buffer_position() as usize).filter(|byte| *byte == b'\n').count() + 1;
        let element = match event.map_err(|error| format!("line {}: {error}", line()))? {
            Event::Start(element) => element,
            Event::End(_) => {
                open.pop();
                continue;
            }
            Event::Eof if !has_robot => return Err("expected <robot>, found no element".to_owned()),
            Event::Eof if open.is_empty() => return Ok(()),
            Event::Eof => return Err("the file ends before </robot>".to_owned()),
            _ => continue,
        };
        let tag = String::from_utf8_lossy(element.name().as_ref()).into_owned();
        let attribute = |key| Some(element.try_get_attribute(key).ok()??.unescape_value().ok()?.into_owned());
        let (parent, owner) = open.last().cloned().unwrap_or_default();
        let has_formula =
            element.attributes().flatten().any(|attribute| attribute.value.windows(2).any(|pair| pair == b"${"));
        if tag.starts_with("xacro:") || has_formula && parent.is_some() {
            return Err(format!("line {}: this is xacro; expand it first, with `xacro FILE > FILE.urdf`", line()));
        } else if open.is_empty() && tag != "robot" {
            return Err(format!("expected <robot>, found <{tag}>"));
        } else if open.len() > MOST_DEPTH {
            return Err(format!("line {}: elements are nested deeper than {MOST_DEPTH} levels", line()));
        }
        has_robot = true;
        let name = attribute("name").or_else(|| attribute("reference"));
        let dropped = KNOWN.iter().any(|known| Some(known.0) == parent.as_deref() && !known.1.contains(&tag.as_str()));
        if dropped {
            let whose = name.as_ref().or((open.len() > 1).then_some(&owner));
            warnings.add("dropped these elements", &whose.map_or(format!("<{tag}>"), |name| format!("<{tag}> {name}")));
        }
        let is_read = !dropped && (open.is_empty() || parent.is_some());
        let numbers = NUMERIC.into_iter().filter(|_| is_read).filter_map(attribute);
        if let Some(word) =
            numbers.collect::<Vec<_>>().join(" ").split_whitespace().find(|word| word.parse::<f64>().is_err())
        {
            return Err(format!(
                "line {}: `{word}` is not a number; write one such as 2.5, in SI and with no unit",
                line()
            ));
        }
        open.push((is_read.then_some(tag), name.unwrap_or(owner)));
    }
}

fn finite<'n>(
    kind: &str,
    name: &str,
    poses: &[&Pose],
    numbers: impl IntoIterator<Item = &'n f64>,
) -> Result<(), String> {
    let mut all = poses.iter().flat_map(|pose| [pose.xyz.0, pose.rpy.0]).flatten().chain(numbers.into_iter().copied());
    if all.all(f64::is_finite) { Ok(()) } else { Err(format!("the {kind} `{name}` has a number that is not finite")) }
}

fn check_link(Link { name, inertial, visual, .. }: &Link) -> Result<(), String> {
    let urdf_rs::Inertia { ixx, ixy, ixz, iyy, iyz, izz } = &inertial.inertia;
    finite("link", name, &[&inertial.origin], [&inertial.mass.value, ixx, ixy, ixz, iyy, iyz, izz])?;
    for visual in visual {
        let sizes = match &visual.geometry {
            Geometry::Box { size } => size.0,
            Geometry::Cylinder { radius, length } | Geometry::Capsule { radius, length } => [*radius, *length, 0.0],
            Geometry::Sphere { radius } => [*radius; 3],
            Geometry::Mesh { .. } => [0.0; 3],
        };
        finite("link", name, &[&visual.origin], &sizes)?;
    }
    if inertial.mass.value < 0.0 { Err(format!("the link `{name}` has a negative mass")) } else { Ok(()) }
}

pub fn has_one_freedom(joint: &Joint) -> bool {
    matches!(joint.joint_type, JointType::Revolute | JointType::Continuous | JointType::Prismatic)
}

fn check_joint(joint: &Joint, joints: &[Joint]) -> Result<(), String> {
    let Joint { name, origin, axis, dynamics, mimic, limit, .. } = joint;
    let friction = dynamics.iter().flat_map(|dynamics| [&dynamics.damping, &dynamics.friction]);
    let gearing = mimic.iter().flat_map(|mimic| [&mimic.multiplier, &mimic.offset]).flatten();
    // An infinite limit is no limit.
    let limits = [&limit.lower, &limit.upper, &limit.effort].into_iter().filter(|limit| limit.is_nan());
    finite("joint", name, &[origin], axis.xyz.0.iter().chain(friction).chain(gearing).chain(limits))?;
    if axis.xyz.0 == [0.0; 3] && (has_one_freedom(joint) || joint.joint_type == JointType::Planar) {
        return Err(format!("the axis of the joint `{name}` is zero"));
    }
    let mut follower = joint;
    for _ in 0..=joints.len() {
        let Some(mimic) = follower.mimic.as_ref().filter(|_| has_one_freedom(follower)) else { return Ok(()) };
        follower =
            joints.iter().find(|leader| leader.name == mimic.joint && has_one_freedom(leader)).ok_or_else(|| {
                format!(
                    "the joint `{}` mimics `{}`, which is no revolute or prismatic joint",
                    follower.name, mimic.joint
                )
            })?;
    }
    Err(format!("the joint `{name}` mimics a ring of joints"))
}
