//! The meshes of a model's shapes. One that cannot be drawn costs a warning, and never the run.

use flatmech_dsl::{Model, Placements};

use super::mesh::Mesh;

/// For the whole model. They take about 4 MB of a report.
const MOST_TRIANGLES: usize = 150_000;
/// In metres. No machine has a part this long, but one drawn in millimetres seems to.
const LONGEST_PART: f64 = 150.0;

#[derive(Default)]
pub struct Meshes {
    /// Each file that could be read, once.
    pub files: Vec<(String, Mesh)>,
    pub warnings: Vec<String>,
}

impl Meshes {
    pub fn of(model: &Model, placements: &Placements) -> Self {
        let (mut meshes, mut tried) = (Self::default(), Vec::new());
        for shape in &model.scene.shapes {
            let Some(path) = shape.file.as_ref().filter(|path| !tried.contains(path)) else { continue };
            tried.push(path);
            match Mesh::read(path) {
                Ok(mesh) => {
                    let sides = mesh.extent().into_iter().zip(shape.size.0);
                    let length =
                        sides.map(|(side, scale)| f64::from(side) * placements.value(scale).abs()).fold(0.0, f64::max);
                    if length > LONGEST_PART {
                        let remedy = "if it is drawn in millimetres, give its shape `scale: 1 mm`";
                        meshes.warnings.push(format!("the mesh `{path}` is {length:.0} m long; {remedy}"));
                    }
                    meshes.files.push((path.clone(), mesh));
                }
                Err(cause) => meshes.warnings.push(format!("the mesh `{path}` is not drawn: {cause}")),
            }
        }
        let total: usize = meshes.files.iter().map(|file| file.1.triangle_count()).sum();
        for (_, mesh) in &mut meshes.files {
            mesh.thin((mesh.triangle_count() * MOST_TRIANGLES).div_ceil(total).max(MOST_TRIANGLES / 1000));
        }
        meshes
    }

    pub fn index_of(&self, path: &str) -> Option<usize> {
        self.files.iter().position(|file| file.0 == path)
    }
}
