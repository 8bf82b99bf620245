//! The report's 3D view and circuit diagram, for a page of your own.
//!
//! Serve [`MODULES`] under an import map. `new View(element, scenery, [poses])` from `flatmech/view` then takes
//! what [`Scenery`] gives, and `view.show(poses)` draws. The JSON suits the modules of the same release.
//!
//! ```
//! let model = flatmech::generic::Model::parse(
//!     "body cart = rigid { mass: 2 kg };
//!      joint rail = prismatic(ground, cart) { start: 3 m };",
//! )?;
//! let sim = model.start(&[])?;
//! let scenery = flatmech::view::Scenery::new(&model, &sim);
//! assert_eq!(scenery.poses(&sim), [3.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod circuit;
mod mesh;
mod meshes;
mod terrain;

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use flatmech_core::{Simulation, Solver, generic};
use flatmech_dsl::geometry::Vector;
use flatmech_dsl::graph::Id;
use flatmech_dsl::scene::Place;
use flatmech_dsl::{Model, Placements};
use nalgebra::{Matrix3, Rotation3, UnitQuaternion};
use serde_json::{Value, json};

pub use circuit::Circuit;
use meshes::Meshes;

/// How far the terrain is drawn around a start, in metres, when it is not known where the machine will go.
const ROAMING: f64 = 60.0;

macro_rules! asset {
    ($path:literal) => {
        include_str!(concat!("../../", $path))
    };
}

/// The JavaScript of the view, the circuit and the plots, by the names under which the modules import each other.
pub static MODULES: &[(&str, &str)] = &[
    ("flatmech/circuit", asset!("page/circuit.js")),
    ("flatmech/plots", asset!("page/plots.js")),
    ("flatmech/solids", asset!("page/solids.js")),
    ("flatmech/terrain", asset!("page/terrain.js")),
    ("flatmech/view", asset!("page/view.js")),
    ("flatmech/three", asset!("vendor/three.min.js")),
    ("uplot", asset!("vendor/uplot.min.js")),
];
/// The style sheet that the plots and the circuit need.
pub static STYLE: &str = concat!(asset!("vendor/uplot.min.css"), asset!("page/plots.css"));
/// The licences of the libraries among [`MODULES`], which must go wherever they do.
pub static LICENCES: &str =
    concat!("three.js\n\n", asset!("vendor/three.LICENSE"), "\n\nuPlot\n\n", asset!("vendor/uplot.LICENSE"));

/// What a model looks like, under one set of parameters.
pub struct Scenery {
    model: generic::Model,
    placements: Placements,
    meshes: Meshes,
    start: Vec<[f64; 3]>,
}

impl Scenery {
    /// Takes the parameters from a simulation of `model`, on either solver.
    ///
    /// # Panics
    /// If the simulation is of a model of another size.
    #[must_use]
    pub fn new<S: Solver>(model: &generic::Model, simulation: &Simulation<S>) -> Self {
        Self::at(&model.as_in(simulation.description()), simulation.point())
    }

    pub(crate) fn at(model: &generic::Model, point: &[f64]) -> Self {
        assert_fits(model, point);
        let placements = Placements::new(model.checked(), point);
        let start = placements.bodies(model.checked(), point).iter().map(|pose| pose.origin.0).collect();
        Self { meshes: Meshes::of(model.checked(), &placements), start, placements, model: model.clone() }
    }

    /// What is wrong with the files of its `mesh` shapes. A body whose mesh cannot be read is drawn as if it had none.
    #[must_use]
    pub fn warnings(&self) -> &[String] {
        &self.meshes.warnings
    }

    /// The bodies' full names, in the order of [`Self::poses`]. Last come the nodes of flexible bodies, each
    /// under its body's name.
    pub fn body_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.model.checked().scene.carriers().map(|body| body.name.as_str())
    }

    /// The bodies, shapes, joints, rams and terrain, as the view takes them.
    #[must_use]
    pub fn to_json(&self) -> String {
        self.to_value(&self.start, ROAMING).to_string()
    }

    /// With the terrain to `margin` beyond some places. `page/solids.js` has the types.
    pub(crate) fn to_value(&self, places: &[[f64; 3]], margin: f64) -> Value {
        let mut scenery = describe(self.model.checked(), &self.placements, &self.meshes);
        scenery["terrain"] = terrain::describe(self.model.checked(), &self.placements, places, margin).into();
        scenery
    }

    /// Seven numbers for each body, in ground axes: its origin, then its quaternion with the scalar last.
    #[must_use]
    pub fn poses<S: Solver>(&self, simulation: &Simulation<S>) -> Vec<f32> {
        self.poses_at(simulation.point())
    }

    pub(crate) fn poses_at(&self, point: &[f64]) -> Vec<f32> {
        poses_in(&self.model, &self.placements, point)
    }
}

pub(crate) fn poses_in(model: &generic::Model, placements: &Placements, point: &[f64]) -> Vec<f32> {
    let numbers = placements.bodies(model.checked(), point).into_iter().flat_map(|pose| {
        let rotation = Rotation3::from_matrix_unchecked(Matrix3::from(pose.rotation.0.map(|column| column.0)));
        pose.origin.0.into_iter().chain(<[f64; 4]>::from(UnitQuaternion::from_rotation_matrix(&rotation).coords))
    });
    numbers.map(|number| number as f32).collect()
}

impl fmt::Debug for Scenery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scenery").field("model", &self.model.name()).finish_non_exhaustive()
    }
}

/// Numbers, as a page reads them.
pub(crate) fn packed<const N: usize>(numbers: impl Iterator<Item = [u8; N]>) -> String {
    BASE64_STANDARD.encode(numbers.flatten().collect::<Vec<u8>>())
}

fn assert_fits(model: &generic::Model, point: &[f64]) {
    assert_eq!(point.len(), model.checked().description.layout.point(), "a simulation of the same model");
}

fn describe(model: &Model, placements: &Placements, meshes: &Meshes) -> Value {
    let (scene, number) = (&model.scene, |id| placements.value(id));
    let vector = |vector: Vector<Id>| vector.0.map(number);
    let place = |Place { carrier, pose, .. }| json!({ "body": carrier, "origin": vector(pose.origin), "axes": pose.rotation.0.map(vector) });
    let bodies = scene.carriers().map(|body| {
        let mut points: Vec<[f64; 3]> = Vec::new();
        for point in body.points.iter().copied().map(vector) {
            points.extend((!points.contains(&point)).then_some(point));
        }
        json!({ "name": body.name, "mass": number(body.mass), "size": body.size.map(vector), "points": points })
    });
    let shapes = scene.shapes.iter().filter_map(|shape| {
        let mesh = if let Some(path) = &shape.file { Some(meshes.index_of(path)?) } else { None };
        Some(json!({ "place": place(shape.place), "kind": shape.kind, "size": vector(shape.size), "color": shape.color, "mesh": mesh }))
    });
    let joints = (scene.joints.iter())
        .map(|joint| json!({ "kind": joint.kind, "ends": joint.ends.map(place), "axis": joint.axis.map(vector) }));
    let lines = scene.lines.iter().filter(|line| line.loaded).map(|line| {
        json!({ "ends": line.ends.map(place), "bore": line.bore.map(number), "stroke": line.stroke.map(number) })
    });
    json!({
        "gravity": vector(model.mechanism.gravity),
        "bodies": Value::from_iter(bodies),
        "shapes": Value::from_iter(shapes),
        "meshes": Value::from_iter(meshes.files.iter().map(|file| file.1.to_value())),
        "joints": Value::from_iter(joints),
        "lines": Value::from_iter(lines),
    })
}
