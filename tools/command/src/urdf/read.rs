//! Reads a URDF file, and makes sure that it is one tree of finite numbers.

use std::collections::{BTreeMap, BTreeSet};

use super::Warnings;
use super::robot::{Geometry, Joint, JointType, Link, Material, Pose};
use super::xml;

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
        let (line, name, version) = (element.line, element.attribute("name").unwrap_or_default(), robot.version());
        let invalid = |cause: String| format!("line {line}: the {} `{name}` is not valid URDF: {cause}", element.tag);
        match &*element.tag {
            "link" => links.push((line, element.link(version, warnings).map_err(invalid)?)),
            "joint" => placed_joints.push((line, element.joint(version).map_err(invalid)?)),
            _ => materials.push(element.material()),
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
        let unknown = [parent, child].into_iter().find(|link| !loose.contains_key(*link));
        let outcome = match unknown {
            Some(unknown) => Err(format!("the joint `{name}` names the link `{unknown}`, which does not exist")),
            None if !names.insert(name) => Err(format!("two joints are called `{name}`")),
            None if !carried.insert(child) => {
                Err(format!("the link `{child}` is the child of two joints; URDF cannot hold a loop"))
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
    let below = |link: &str| joints.iter().rev().filter(|joint| joint.parent == link).collect::<Vec<_>>();
    let (mut branches, mut pending) = (Vec::new(), below(&root.name));
    while let Some(joint) = pending.pop() {
        pending.extend(below(&joint.child));
        branches.extend(loose.remove(&joint.child).map(|(_, link)| (joint.clone(), link)));
    }
    match loose.iter().next() {
        Some((link, (line, _))) => {
            Err(at(*line)(format!("the joints of `{link}` form a ring that never reaches `{}`", root.name)))
        }
        None => Ok(Tree { name: robot.attribute("name").unwrap_or_default().to_owned(), materials, root, branches }),
    }
}

fn finite<'n>(
    kind: &str,
    name: &str,
    poses: &[&Pose],
    numbers: impl IntoIterator<Item = &'n f64>,
) -> Result<(), String> {
    let mut all = poses.iter().flat_map(|pose| [pose.xyz, pose.rpy]).flatten().chain(numbers.into_iter().copied());
    if all.all(f64::is_finite) { Ok(()) } else { Err(format!("the {kind} `{name}` has a number that is not finite")) }
}

fn check_link(Link { name, inertial, visual, .. }: &Link) -> Result<(), String> {
    finite("link", name, &[&inertial.origin], inertial.inertia.iter().chain([&inertial.mass]))?;
    for visual in visual {
        let sizes = match &visual.geometry {
            Geometry::Box { size } => *size,
            Geometry::Cylinder { radius, length } => [*radius, *length, 0.0],
            Geometry::Capsule => [0.0; 3],
            Geometry::Sphere { radius } => [*radius; 3],
            Geometry::Mesh { scale, .. } => scale.unwrap_or_default(),
        };
        finite("link", name, &[&visual.origin], &sizes)?;
    }
    if inertial.mass < 0.0 { Err(format!("the link `{name}` has a negative mass")) } else { Ok(()) }
}

pub fn has_one_freedom(joint: &Joint) -> bool {
    matches!(joint.joint_type, JointType::Revolute | JointType::Continuous | JointType::Prismatic)
}

fn check_joint(joint: &Joint, joints: &[Joint]) -> Result<(), String> {
    let Joint { name, origin, axis, dynamics, mimic, limit, .. } = joint;
    let friction = dynamics.iter().flat_map(|dynamics| [&dynamics.damping, &dynamics.friction]);
    let gearing = mimic.iter().flat_map(|mimic| [&mimic.multiplier, &mimic.offset]);
    // An infinite limit is no limit.
    let limits = [&limit.lower, &limit.upper, &limit.effort].into_iter().filter(|limit| limit.is_nan());
    finite("joint", name, &[origin], axis.iter().chain(friction).chain(gearing).chain(limits))?;
    if *axis == [0.0; 3] && (has_one_freedom(joint) || joint.joint_type == JointType::Planar) {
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
