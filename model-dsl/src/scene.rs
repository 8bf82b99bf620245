//! What a model looks like and how it is connected, for reports and diagrams. No equation reads it.

use crate::geometry::{Pose, Vector};
use crate::graph::Id;

/// A frame on a body, or on the ground.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// The body's index, or `None` for the ground.
    pub body: Option<usize>,
    /// The same, or the node of that body which carries the frame. Nodes are counted on from the last body.
    pub carrier: Option<usize>,
    /// Where the frame stands on its carrier.
    pub pose: Pose<Id>,
}

/// A body.
#[derive(Clone, Debug)]
pub struct Body {
    /// Its full name.
    pub name: String,
    /// Its mass.
    pub mass: Id,
    /// Its sides, if it is a `cuboid`.
    pub size: Option<Vector<Id>>,
    /// Its centre of mass, and the points at which something is attached or measured.
    pub points: Vec<Vector<Id>>,
    /// The link that carries it, and where it stands on that link.
    pub(crate) carrier: (usize, Pose<Id>),
}

/// A `shape`, centred on its frame.
#[derive(Clone, Debug)]
pub struct Shape {
    /// Where it stands. A cylinder lies along this frame's z.
    pub place: Place,
    /// `box`, `cylinder`, `sphere` or `mesh`.
    pub kind: &'static str,
    /// How far it extends along each of the frame's axes. For a mesh, how far its file's unit does.
    pub size: Vector<Id>,
    /// Its colour, as `0xrrggbb`.
    pub color: Option<u32>,
    /// The path of a mesh's file, which only a view reads.
    pub file: Option<String>,
}

/// A kind of file that a mesh is read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MeshFormat {
    /// Binary or text.
    Stl,
    /// glTF 2.0, as JSON or as one binary file.
    Gltf,
}

impl MeshFormat {
    /// By the ending of a file's name.
    pub fn of(path: &str) -> Option<Self> {
        match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "stl" => Some(Self::Stl),
            "glb" | "gltf" => Some(Self::Gltf),
            _ => None,
        }
    }
}

/// The model's `terrain`, or the plane that its tyres and contacts stand on.
#[derive(Clone, Copy, Debug)]
pub struct Terrain<N = Id> {
    /// A point of the plane.
    pub origin: Vector<N>,
    /// Which way is up.
    pub normal: Vector<N>,
    /// How far the ground rises above the plane at [`crate::Leaf::TerrainPoint`].
    pub height: Option<N>,
}

/// A joint or a cut.
#[derive(Clone, Debug)]
pub struct Joint {
    /// Its full name.
    pub name: String,
    /// Its kind, as the language names it.
    pub kind: &'static str,
    /// Whether it closes a loop.
    pub is_cut: bool,
    /// Its two frames.
    pub ends: [Place; 2],
    /// The direction of its last freedom, in the second frame.
    pub axis: Option<Vector<Id>>,
}

/// An axis between two frames.
#[derive(Clone, Debug)]
pub struct Line {
    /// Its full name.
    pub name: String,
    /// Its two frames.
    pub ends: [Place; 2],
    /// Whether a force acts along it.
    pub loaded: bool,
    /// The `bore` of a part on it, which makes it a ram.
    pub bore: Option<Id>,
    /// That part's `stroke`.
    pub stroke: Option<Id>,
}

/// What a part's port leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Connection {
    /// An entry of [`Scene::volumes`].
    Volume(usize),
    /// An axis, or the body of a frame, by name.
    Mechanical(String),
}

/// A part, or a `flow` or `chamber` that stands outside any.
#[derive(Clone, Debug)]
pub struct Part<N = Id> {
    /// Its full name; empty for a `flow` or a `chamber`.
    pub name: String,
    /// Its component.
    pub kind: String,
    /// Whether that is the library's, and not one of the model's own.
    pub is_from_library: bool,
    /// The entry of [`Scene::assemblies`] that it stands in.
    pub assembly: Option<usize>,
    /// Each port's name, and what it leads to.
    pub ports: Vec<(String, Connection)>,
    /// The volumes among its ports that only pilot it, if it is the model's own.
    pub pilots: Vec<usize>,
    /// The numbers in it, if it has a port to the oil.
    pub members: Vec<Member<N>>,
    /// Its texts, each under its name.
    pub texts: Vec<(String, String)>,
}

/// A named number in a part.
#[derive(Clone, Debug)]
pub struct Member<N = Id> {
    /// Its name within the part.
    pub name: String,
    /// Whether the part's fields give it.
    pub is_given: bool,
    /// The number.
    pub value: N,
}

/// A part of the model's own that holds volumes or other parts, and is shown by its content.
#[derive(Clone, Debug)]
pub struct Assembly {
    /// Its full name.
    pub name: String,
    /// Its component.
    pub kind: String,
    /// The assembly that it stands in, which comes earlier.
    pub parent: Option<usize>,
    /// Each port's name, and what it leads to.
    pub ports: Vec<(String, Connection)>,
}

/// A volume or a source.
#[derive(Clone, Debug)]
pub struct Volume {
    /// Its full name.
    pub name: String,
    /// Whether its pressure is given.
    pub is_source: bool,
    /// That pressure.
    pub pressure: Id,
}

/// Everything that can be drawn. [`crate::Placements`] gives its numbers their values.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Scene {
    pub bodies: Vec<Body>,
    /// The nodes of flexible bodies, each as a body without mass.
    pub nodes: Vec<Body>,
    pub shapes: Vec<Shape>,
    pub joints: Vec<Joint>,
    pub lines: Vec<Line>,
    pub volumes: Vec<Volume>,
    pub parts: Vec<Part>,
    pub assemblies: Vec<Assembly>,
    pub terrain: Option<Terrain>,
    /// For each parameter and then each input, the unit after its default, if that is a plain number or vector.
    pub written_units: Vec<Option<String>>,
    /// The full name of each part's field that is no parameter of the model.
    pub fields: Vec<String>,
    /// For each input, its `min` and its `max`, if it states them.
    pub input_ranges: Vec<Option<[f64; 2]>>,
}

impl Scene {
    /// All that moves on its own: the bodies, then the nodes.
    pub fn carriers(&self) -> impl ExactSizeIterator<Item = &Body> {
        let bodies = self.bodies.len();
        (0..bodies + self.nodes.len()).map(move |k| self.bodies.get(k).unwrap_or_else(|| &self.nodes[k - bodies]))
    }
}
