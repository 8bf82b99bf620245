//! Reads a URDF file, and makes sure that it is one tree of finite numbers.

use std::collections::{BTreeMap, BTreeSet};

use urdf_rs::{Geometry, Joint, JointType, Link, Material, Pose, Robot};

use super::Warnings;
use super::xml::{self, Element};

/// Far more than any robot has, and what keeps the import quick.
const MOST_LINKS: usize = 1000;

pub struct Tree {
    pub name: String,
    pub materials: Vec<Material>,
    pub root: Link,
    /// Each joint with the link that it carries, parents first.
    pub branches: Vec<(Joint, Link)>,
}

/// A link or a joint, and the line on which it begins.
type Placed<T> = (usize, T);

pub fn tree(bytes: &[u8], warnings: &mut Warnings) -> Result<Tree, String> {
    let robot = xml::robot(bytes, warnings)?;
    if ["link", "joint"].iter().any(|tag| robot.children.iter().filter(|it| it.tag == *tag).count() > MOST_LINKS) {
        return Err(format!("there are more than {MOST_LINKS} links or joints"));
    }
    let (mut links, mut placed_joints, mut materials) = (Vec::new(), Vec::<Placed<Joint>>::new(), Vec::new());
    for element in &robot.children {
        match (read(&robot, element, warnings), &*element.tag) {
            (Ok(mut read), _) => {
                links.extend(read.links.pop().map(|link| (element.line, link)));
                placed_joints.extend(read.joints.pop().map(|joint| (element.line, joint)));
                materials.append(&mut read.materials);
            }
            (Err(_), "material") => warnings.add("dropped these elements", "<material>"),
            (Err(message), _) => return Err(message),
        }
    }
    let joints: Vec<Joint> = placed_joints.iter().map(|joint| joint.1.clone()).collect();
    let at = |line: usize| move |message: String| format!("line {line}: {message}");
    let mut loose = BTreeMap::new();
    for (line, link) in links {
        check_link(&link).map_err(at(line))?;
        if let Some((_, twice)) = loose.insert(link.name.clone(), (line, link)) {
            return Err(at(line)(format!("two links are called `{}`", twice.name)));
        }
    }
    let (mut names, mut carried) = (BTreeSet::new(), BTreeSet::new());
    for (line, joint @ Joint { name, parent, child, .. }) in &placed_joints {
        let unknown = [&parent.link, &child.link].into_iter().find(|link| !loose.contains_key(*link));
        let outcome = match unknown {
            Some(unknown) => Err(format!("the joint `{name}` names the link `{unknown}`, which does not exist")),
            None if !names.insert(name) => Err(format!("two joints are called `{name}`")),
            None if !carried.insert(&child.link) => {
                Err(format!("the link `{}` is the child of two joints; URDF cannot hold a loop", child.link))
            }
            None => check_joint(joint, &joints),
        };
        outcome.map_err(at(*line))?;
    }
    let roots: Vec<String> = loose.keys().filter(|link| !carried.contains(link)).cloned().collect();
    let Some((_, root)) = roots.first().filter(|_| roots.len() == 1).and_then(|root| loose.remove(root)) else {
        let line = roots.iter().map(|root| loose[root].0).max().unwrap_or(robot.line);
        let message = format!("exactly one link must be no joint's child; found {}: {}", roots.len(), roots.join(", "));
        return Err(at(line)(message));
    };
    let below = |link: &str| joints.iter().rev().filter(|joint| joint.parent.link == link).collect::<Vec<_>>();
    let (mut branches, mut pending) = (Vec::new(), below(&root.name));
    while let Some(joint) = pending.pop() {
        pending.extend(below(&joint.child.link));
        branches.extend(loose.remove(&joint.child.link).map(|(_, link)| (joint.clone(), link)));
    }
    match loose.iter().next() {
        Some((link, (line, _))) => {
            Err(at(*line)(format!("the joints of `{link}` form a ring that never reaches `{}`", root.name)))
        }
        None => Ok(Tree { name: robot.attribute("name").unwrap_or_default().to_owned(), materials, root, branches }),
    }
}

/// Has `urdf-rs` read one child of the robot alone, so that an error has a line. As in urdfdom, a link loses a visual
/// or a collision that is not whole.
fn read(robot: &Element, element: &Element, warnings: &mut Warnings) -> Result<Robot, String> {
    let alone = |element: Element| urdf_rs::read_from_string(&robot.around(vec![element]).to_xml());
    let name = element.attribute("name").unwrap_or_default();
    let mut whole = element.clone();
    whole.children.retain(|child| {
        let is_whole =
            !matches!(&*child.tag, "visual" | "collision") || alone(element.around(vec![child.clone()])).is_ok();
        if !is_whole {
            warnings.add("dropped these elements", &format!("<{}> {name}", child.tag));
        }
        is_whole
    });
    alone(whole)
        .map_err(|error| format!("line {}: the {} `{name}` is not valid URDF: {error}", element.line, element.tag))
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
            Geometry::Mesh { scale, .. } => scale.unwrap_or_default().0,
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
