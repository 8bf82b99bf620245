//! Writes a tree of links as a model.

use std::collections::BTreeMap;

use flatmech_dsl::scene::MeshFormat;

use super::inertia::GRAVITY;
use super::meshes::MeshFinder;
use super::read::{Tree, has_one_freedom};
use super::robot::{Geometry, Joint, JointType, Link, Pose, Shape};
use super::stops::{self, limits};
use super::text::{self, Names, angle, frame, number, rounded, statement, vector};
use super::{Warnings, inertia};

/// How the quantities of one kind of joint are written.
struct Units {
    position: fn(f64) -> String,
    speed: &'static str,
    force: &'static str,
    stiffness: &'static str,
    damping: &'static str,
}

const ROTARY: Units =
    Units { position: angle, speed: "[rad/s]", force: "Nm", stiffness: "[N*m/rad]", damping: "[N*m*s/rad]" };
const LINEAR: Units = Units {
    position: |length| format!("{} m", number(length)),
    speed: "[m/s]",
    force: "N",
    stiffness: "[N/m]",
    damping: "[N*s/m]",
};

/// A shape, but for its place.
struct Figure {
    kind: &'static str,
    fields: Vec<String>,
    /// As glTF is, where URDF has z up.
    is_y_up: bool,
}

struct Writer<'t> {
    tree: &'t Tree,
    meshes: &'t MeshFinder,
    warnings: &'t mut Warnings,
    names: Names,
    bodies: BTreeMap<&'t str, String>,
    joints: BTreeMap<&'t str, String>,
    text: String,
    outputs: String,
}

pub fn model(tree: &Tree, floating: bool, meshes: &MeshFinder, warnings: &mut Warnings) -> String {
    let mut names = Names::default();
    let mut rename = |name: &'_ str| {
        let unique = names.unique(name);
        if unique != name {
            warnings.add("renamed", &format!("{name} -> {unique}"));
        }
        unique
    };
    let links = [&tree.root].into_iter().chain(tree.branches.iter().map(|branch| &branch.1));
    let bodies = links.map(|link| (link.name.as_str(), rename(&link.name))).collect();
    let joints = tree.branches.iter().map(|(joint, _)| (joint.name.as_str(), rename(&joint.name))).collect();
    let title = tree.name.replace(char::is_control, " ");
    let text = format!("//! {title}, imported from URDF.\n\ngravity [0, 0, -{GRAVITY}] [m/s^2];\n\n");
    let mut writer = Writer { tree, meshes, warnings, names, bodies, joints, text, outputs: String::new() };

    writer.body(&tree.root);
    let (mount, kind) = (writer.names.unique("mount"), if floating { "free" } else { "fixed" });
    writer.text += &format!("joint {mount} = {kind}(ground, {});\n", writer.bodies[tree.root.name.as_str()]);
    for (branch, (_, link)) in tree.branches.iter().enumerate() {
        writer.text += "\n";
        writer.body(link);
        writer.joint(branch);
    }
    // A load that strikes a stop rings faster than a step can follow.
    writer.text
        + "\nsolver { integrator: generalized_alpha, damping: 0.2 };\ncycle { duration: 5 s };\n\n"
        + &writer.outputs
}

impl Writer<'_> {
    fn body(&mut self, link: &Link) {
        let (name, inertial) = (&self.bodies[link.name.as_str()], &link.inertial);
        let (tensor, changed) = inertia::in_link_axes(inertial);
        if changed {
            self.warnings
                .add("no body can have the inertia of these links, so each has the nearest possible", &link.name);
            self.text += "// The file's inertia is one that no body can have. This is the nearest possible.\n";
        } else if inertia::is_of_a_line(tensor) {
            self.warnings.add("no real body has a zero moment of inertia, as these links do; kept it", &link.name);
        }
        let mut fields = vec![format!("mass: {} kg", number(inertial.mass))];
        fields.extend((inertial.origin.xyz != [0.0; 3]).then(|| format!("center: {} m", vector(inertial.origin.xyz))));
        fields.extend((tensor.trace() > 0.0).then(|| format!("inertia: {}", text::inertia(tensor))));
        self.text += &statement(&format!("body {name} = rigid"), &fields);
        if !link.collision.is_empty() {
            self.warnings.add("dropped the collision geometry of", &link.name);
        }
        let mut is_drawn = false;
        for visual in &link.visual {
            is_drawn |= self.visual(link, visual);
        }
        // A link whose looks are in a format that cannot be read often has a plainer mesh to collide with.
        let stand_ins = link.collision.iter().filter(|it| !is_drawn && matches!(it.geometry, Geometry::Mesh { .. }));
        for collision in stand_ins.filter(|_| !link.visual.is_empty()) {
            if let Some(figure) = self.figure(&collision.geometry) {
                self.warnings.add("drew these links by their collision meshes", &link.name);
                self.shape(link, &collision.origin, &figure);
            }
        }
    }

    fn figure(&mut self, geometry: &Geometry) -> Option<Figure> {
        let length = |field: &str, value: f64| format!("{field}: {} m", number(value.abs()));
        let (kind, fields) = match *geometry {
            Geometry::Box { size } => ("box", vec![format!("size: {} m", vector(size.map(f64::abs)))]),
            Geometry::Cylinder { radius, length: along } => {
                ("cylinder", vec![length("diameter", 2.0 * radius), length("length", along)])
            }
            Geometry::Sphere { radius } => ("sphere", vec![length("diameter", 2.0 * radius)]),
            Geometry::Mesh { ref filename, scale } => return self.mesh(filename, scale),
            Geometry::Capsule => return None,
        };
        Some(Figure { kind, fields, is_y_up: false })
    }

    fn mesh(&mut self, filename: &str, scale: Option<[f64; 3]>) -> Option<Figure> {
        let path = self.meshes.find(filename, self.warnings)?;
        let is_y_up = MeshFormat::of(&path) == Some(MeshFormat::Gltf);
        let file = format!("file: {}", flatmech_dsl::quoted(&path));
        // URDF scales along the link's axes, and a shape along its file's.
        let scale =
            scale.filter(|scale| *scale != [1.0; 3]).map(|[x, y, z]| if is_y_up { [x, z, y] } else { [x, y, z] });
        let fields = [file].into_iter().chain(scale.map(|scale| format!("scale: {} m", vector(scale))));
        Some(Figure { kind: "mesh", fields: fields.collect(), is_y_up })
    }

    /// Tells whether it could be drawn.
    fn visual(&mut self, link: &Link, visual: &Shape) -> bool {
        let Some(mut figure) = self.figure(&visual.geometry) else {
            self.warnings
                .add("dropped the capsules, and the meshes that were not found as STL or glTF, of", &link.name);
            return false;
        };
        let color = visual.material.as_ref().and_then(|material| {
            let shared = self.tree.materials.iter().find(|shared| shared.name == material.name);
            material.color.as_ref().or_else(|| shared?.color.as_ref())
        });
        if let Some([red, green, blue, _]) = color.map(|color| color.map(|share| (share * 255.0).round() as u8)) {
            figure.fields.push(format!("color: \"#{red:02x}{green:02x}{blue:02x}\""));
        } else if let Some(material) = &visual.material {
            self.warnings.add("dropped these materials, which have no colour", &material.name);
        }
        self.shape(link, &visual.origin, &figure);
        true
    }

    fn shape(&mut self, link: &Link, origin: &Pose, Figure { kind, fields, is_y_up }: &Figure) {
        let upright = if *is_y_up { ".turned([1, 0, 0], 90 deg)" } else { "" };
        let place = frame(&self.bodies[link.name.as_str()], origin);
        self.text += &statement(&format!("shape {place}{upright} = {kind}"), fields);
    }

    fn joint(&mut self, branch: usize) {
        let joint = &self.tree.branches[branch].0;
        let (name, parent) = (self.joints[joint.name.as_str()].clone(), &self.bodies[joint.parent.as_str()]);
        let (kind, has_axis) = match joint.joint_type {
            JointType::Revolute | JointType::Continuous => ("revolute", true),
            JointType::Prismatic => ("prismatic", true),
            JointType::Planar => ("planar", true),
            JointType::Fixed => ("fixed", false),
            JointType::Floating => ("free", false),
            JointType::Spherical => ("spherical", false),
        };
        let head =
            format!("joint {name} = {kind}({}, {})", frame(parent, &joint.origin), self.bodies[joint.child.as_str()]);
        let mut fields = Vec::from_iter(has_axis.then(|| format!("axis: {}", vector(joint.axis))));
        if !has_one_freedom(joint) {
            if joint.joint_type != JointType::Fixed && (joint.dynamics.is_some() || joint.limit != Default::default())
                || joint.mimic.is_some()
            {
                self.warnings.add(
                    "dropped the limits, friction and mimicry of these joints, which do not have one freedom",
                    &joint.name,
                );
            }
            self.text += &statement(&head, &fields);
            return;
        }
        let units = if kind == "prismatic" { &LINEAR } else { &ROTARY };
        let laws = match (&joint.mimic, stops::lock(joint)) {
            (Some(_), _) => self.follower(joint, units),
            (None, Some(place)) => format!("drive {name} = {};\n", (units.position)(place)),
            (None, None) => self.actuated(joint, units, &mut fields),
        };
        self.text += &(statement(&head, &fields) + &laws);
        self.stops(branch, units);
        self.friction(joint, units);
        self.outputs += &format!("output {} = {name}.position;\n", self.names.unique(&format!("{name}_position")));
    }

    /// A name for something of a joint's.
    fn name(&mut self, joint: &Joint, what: &str) -> String {
        self.names.unique(&format!("{}_{what}", self.joints[joint.name.as_str()]))
    }

    /// Writes the joint's parameters and input, and gives the law by which that acts.
    fn actuated(&mut self, joint: &Joint, units: &Units, fields: &mut Vec<String>) -> String {
        let [start, speed, effort] = ["start", "start_speed", "effort"].map(|what| self.name(joint, what));
        let [lower, upper] = limits(joint);
        let position = 0.0_f64.max(lower.unwrap_or(0.0)).min(upper.unwrap_or(f64::INFINITY));
        self.text += &format!("param {start} = {};\n", (units.position)(position));
        self.text += &format!("param {speed} = 0 {};\ninput {effort} = 0 {};\n", units.speed, units.force);
        fields.extend([format!("start: {start}"), format!("speed: {speed}")]);
        let name = &self.joints[joint.name.as_str()];
        match stops::effort(joint) {
            Some(most) => format!("force {name} = clamp({effort}, -{0} {1}, {0} {1});\n", number(most), units.force),
            None => format!("force {name} = {effort};\n"),
        }
    }

    fn follower(&self, joint: &Joint, units: &Units) -> String {
        let leader = |name: &str| self.tree.branches.iter().map(|branch| &branch.0).find(|joint| joint.name == name);
        let Some((mimic, leader)) = joint.mimic.as_ref().and_then(|mimic| Some((mimic, leader(&mimic.joint)?))) else {
            return String::new();
        };
        let ratio = match [joint, leader].map(|joint| joint.joint_type == JointType::Prismatic) {
            [true, false] => " [m/rad]",
            [false, true] => " [rad/m]",
            _ => "",
        };
        let offset = Some(mimic.offset).filter(|offset| *offset != 0.0).map_or(String::new(), |offset| {
            format!(" {} {}", if offset < 0.0 { '-' } else { '+' }, (units.position)(offset.abs()))
        });
        let [name, leader] = [joint, leader].map(|joint| &self.joints[joint.name.as_str()]);
        format!("drive {name} = {}{ratio} * {leader}.position{offset};\n", number(mimic.multiplier))
    }

    fn stops(&mut self, branch: usize, units: &Units) {
        let (joint, load) = (&self.tree.branches[branch].0, inertia::carried(self.tree, branch));
        if joint.limit.velocity > 0.0 && joint.limit.velocity.is_finite() {
            self.warnings.add("dropped the speed limits of", &joint.name);
        }
        if load.inertia <= 0.0 && joint.mimic.is_none() {
            self.warnings.add("these joints move no mass", &joint.name);
        }
        if stops::lock(joint).is_some() {
            self.warnings.add("locked these joints, as their two limits are the same", &joint.name);
        } else if joint.joint_type != JointType::Continuous && joint.limit.lower >= joint.limit.upper {
            self.warnings.add("left these joints free, as their lower limit is not below the upper", &joint.name);
        }
        let ends = ["lower", "upper"].into_iter().zip(limits(joint));
        let mut fields: Vec<String> =
            ends.filter_map(|(end, at)| Some(format!("{end}: {}", (units.position)(at?)))).collect();
        if !fields.is_empty() {
            fields.push(format!(
                "stiffness: {} {}",
                number(rounded(stops::stiffness(self.tree, joint), 2)),
                units.stiffness
            ));
            self.part(joint, "limit", "joint_limit", &fields);
        }
    }

    fn friction(&mut self, joint: &Joint, units: &Units) {
        let Some(dynamics) = &joint.dynamics else { return };
        if dynamics.damping < 0.0 || dynamics.friction < 0.0 {
            self.warnings.add("dropped the negative damping or friction of", &joint.name);
        }
        if dynamics.damping > 0.0 {
            self.part(joint, "damper", "damper", &[format!("damping: {} {}", number(dynamics.damping), units.damping)]);
        }
        if dynamics.friction > 0.0 {
            let coulomb = format!("coulomb: {} {}", number(dynamics.friction), units.force);
            self.part(joint, "friction", "brown_mcphee", &[coulomb, format!("stribeck_speed: 0.01 {}", units.speed)]);
        }
    }

    fn part(&mut self, joint: &Joint, what: &str, kind: &str, fields: &[String]) {
        let head = format!("part {} = {kind}({})", self.name(joint, what), self.joints[joint.name.as_str()]);
        self.text += &statement(&head, fields);
    }
}
