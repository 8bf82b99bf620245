//! The links and joints of URDF, from its elements. What a file leaves out is as in urdfdom.

use nalgebra::{Quaternion, UnitQuaternion};

use super::Warnings;
use super::xml::Element;

type Read<T> = Result<T, String>;
/// The `version` of the robot.
pub type Version = (u32, u32);

#[derive(Clone, Default)]
pub struct Pose {
    pub xyz: [f64; 3],
    pub rpy: [f64; 3],
}

#[derive(Default)]
pub struct Inertial {
    pub origin: Pose,
    pub mass: f64,
    /// `ixx`, `ixy`, `ixz`, `iyy`, `iyz` and `izz`.
    pub inertia: [f64; 6],
}

pub enum Geometry {
    Box { size: [f64; 3] },
    Cylinder { radius: f64, length: f64 },
    Capsule,
    Sphere { radius: f64 },
    Mesh { filename: String, scale: Option<[f64; 3]> },
}

pub struct Material {
    pub name: String,
    pub color: Option<[f64; 4]>,
}

/// A `<visual>` or a `<collision>`.
pub struct Shape {
    pub origin: Pose,
    pub geometry: Geometry,
    pub material: Option<Material>,
}

pub struct Link {
    pub name: String,
    pub inertial: Inertial,
    pub visual: Vec<Shape>,
    pub collision: Vec<Shape>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum JointType {
    Revolute,
    Continuous,
    Prismatic,
    Fixed,
    Floating,
    Planar,
    Spherical,
}

#[derive(Clone, Default, PartialEq)]
pub struct Limit {
    pub lower: f64,
    pub upper: f64,
    pub effort: f64,
    pub velocity: f64,
}

#[derive(Clone)]
pub struct Dynamics {
    pub damping: f64,
    pub friction: f64,
}

#[derive(Clone)]
pub struct Mimic {
    pub joint: String,
    pub multiplier: f64,
    pub offset: f64,
}

#[derive(Clone)]
pub struct Joint {
    pub name: String,
    pub joint_type: JointType,
    pub origin: Pose,
    pub parent: String,
    pub child: String,
    pub axis: [f64; 3],
    pub limit: Limit,
    pub dynamics: Option<Dynamics>,
    pub mimic: Option<Mimic>,
}

impl Element {
    fn child(&self, tag: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.tag == tag)
    }

    fn needed_child(&self, tag: &str) -> Read<&Self> {
        self.child(tag).ok_or_else(|| format!("<{}> has no <{tag}>", self.tag))
    }

    fn lacks(&self, key: &str) -> String {
        format!("<{}> has no `{key}`", self.tag)
    }

    fn word(&self, key: &str) -> Read<String> {
        self.attribute(key).map(str::to_owned).ok_or_else(|| self.lacks(key))
    }

    fn numbers<const N: usize>(&self, key: &str) -> Read<Option<[f64; N]>> {
        let Some(text) = self.attribute(key) else { return Ok(None) };
        let numbers: Option<Vec<f64>> = text.split_whitespace().map(|word| word.parse().ok()).collect();
        let numbers = numbers.and_then(|numbers| numbers.try_into().ok());
        numbers.map(Some).ok_or_else(|| format!("`{key}` needs {N} number{}", if N == 1 { "" } else { "s" }))
    }

    fn number_or(&self, key: &str, default: f64) -> Read<f64> {
        Ok(self.numbers(key)?.map_or(default, |[number]| number))
    }

    fn number(&self, key: &str) -> Read<f64> {
        self.numbers(key)?.map(|[number]| number).ok_or_else(|| self.lacks(key))
    }

    pub fn version(&self) -> Version {
        let numbers = self.attribute("version").and_then(|text| text.trim().split_once('.'));
        numbers.and_then(|(major, minor)| Some((major.parse().ok()?, minor.parse().ok()?))).unwrap_or((1, 0))
    }

    fn origin(&self, version: Version) -> Read<Pose> {
        let Some(origin) = self.child("origin") else { return Ok(Pose::default()) };
        let quaternion = if version >= (1, 1) { origin.numbers("quat_xyzw")? } else { None };
        let rpy = match (origin.numbers("rpy")?, quaternion) {
            (Some(_), Some(_)) => return Err("<origin> has both `rpy` and `quat_xyzw`".to_owned()),
            (_, Some([x, y, z, w])) => {
                UnitQuaternion::from_quaternion(Quaternion::new(w, x, y, z)).euler_angles().into()
            }
            (rpy, None) => rpy.unwrap_or_default(),
        };
        Ok(Pose { xyz: origin.numbers("xyz")?.unwrap_or_default(), rpy })
    }

    pub fn material(&self) -> Material {
        let color = self.child("color").and_then(|color| color.numbers("rgba").ok().flatten());
        Material { name: self.attribute("name").unwrap_or_default().to_owned(), color }
    }

    fn shape(&self, version: Version) -> Read<Shape> {
        let figure = self.needed_child("geometry")?.children.first().ok_or("<geometry> is empty")?;
        let geometry = match &*figure.tag {
            "box" => Geometry::Box { size: figure.numbers("size")?.ok_or_else(|| figure.lacks("size"))? },
            "cylinder" => Geometry::Cylinder { radius: figure.number("radius")?, length: figure.number("length")? },
            "sphere" => Geometry::Sphere { radius: figure.number("radius")? },
            "mesh" => Geometry::Mesh { filename: figure.word("filename")?, scale: figure.numbers("scale")? },
            _ => Geometry::Capsule,
        };
        Ok(Shape { origin: self.origin(version)?, geometry, material: self.child("material").map(Self::material) })
    }

    fn inertial(&self, version: Version) -> Read<Inertial> {
        let (tensor, mut inertia) = (self.needed_child("inertia")?, [0.0; 6]);
        for (moment, key) in inertia.iter_mut().zip(["ixx", "ixy", "ixz", "iyy", "iyz", "izz"]) {
            *moment = tensor.number(key)?;
        }
        Ok(Inertial { origin: self.origin(version)?, mass: self.needed_child("mass")?.number("value")?, inertia })
    }

    /// A link loses a visual or a collision that is not whole.
    pub fn link(&self, version: Version, warnings: &mut Warnings) -> Read<Link> {
        let name = self.word("name")?;
        let [visual, collision] = ["visual", "collision"].map(|tag| {
            let shapes = self.children.iter().filter(|child| child.tag == tag).map(|child| child.shape(version));
            let mut lose = |_: String| warnings.add("dropped these elements", &format!("<{tag}> {name}"));
            shapes.filter_map(|shape| shape.map_err(&mut lose).ok()).collect()
        });
        let inertial = self.child("inertial").map(|inertial| inertial.inertial(version)).transpose()?;
        Ok(Link { name, inertial: inertial.unwrap_or_default(), visual, collision })
    }

    fn limit(&self, version: Version) -> Read<Limit> {
        let open = if version >= (1, 2) { f64::INFINITY } else { 0.0 };
        Ok(Limit {
            lower: self.number_or("lower", 0.0 - open)?,
            upper: self.number_or("upper", open)?,
            effort: self.number_or("effort", open)?,
            velocity: self.number_or("velocity", open)?,
        })
    }

    pub fn joint(&self, version: Version) -> Read<Joint> {
        let joint_type = match self.word("type")?.trim() {
            "revolute" => JointType::Revolute,
            "continuous" => JointType::Continuous,
            "prismatic" => JointType::Prismatic,
            "fixed" => JointType::Fixed,
            "floating" => JointType::Floating,
            "planar" => JointType::Planar,
            "spherical" => JointType::Spherical,
            other => return Err(format!("`{other}` is no type of joint")),
        };
        let dynamics = |it: &Self| -> Read<_> {
            Ok(Dynamics { damping: it.number_or("damping", 0.0)?, friction: it.number_or("friction", 0.0)? })
        };
        let mimic = |it: &Self| -> Read<_> {
            let (multiplier, offset) = (it.number_or("multiplier", 1.0)?, it.number_or("offset", 0.0)?);
            Ok(Mimic { joint: it.word("joint")?, multiplier, offset })
        };
        Ok(Joint {
            name: self.word("name")?,
            joint_type,
            origin: self.origin(version)?,
            parent: self.needed_child("parent")?.word("link")?,
            child: self.needed_child("child")?.word("link")?,
            axis: self.child("axis").map_or(Ok(None), |axis| axis.numbers("xyz"))?.unwrap_or([1.0, 0.0, 0.0]),
            limit: self.child("limit").map(|limit| limit.limit(version)).transpose()?.unwrap_or_default(),
            dynamics: self.child("dynamics").map(dynamics).transpose()?,
            mimic: self.child("mimic").map(mimic).transpose()?,
        })
    }
}
