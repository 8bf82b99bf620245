//! The meshes of a model's shapes. One that cannot be drawn costs a warning, and never the run.

use flatmech_dsl::{Model, Placements};

use super::mesh::Mesh;

/// For the whole model: those that are stored, which take about 4 MB of a report, and those drawn with all their copies.
const MOST_TRIANGLES: [usize; 2] = [150_000, 1_500_000];
/// A mesh is not thinned further than this.
const FEWEST_TRIANGLES: usize = 150;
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
        meshes.thin(model);
        meshes
    }

    /// Each file gives up the same share of its triangles.
    fn thin(&mut self, model: &Model) {
        let mut totals = [0, 0];
        for (path, mesh) in &self.files {
            let shapes = model.scene.shapes.iter().filter(|shape| shape.file.as_ref() == Some(path)).count();
            let [stored, drawn] = mesh.triangle_counts();
            totals = [totals[0] + stored, totals[1] + drawn * shapes];
        }
        for (_, mesh) in &mut self.files {
            let counts = mesh.triangle_counts();
            mesh.thin([0, 1].map(|k| (counts[k] * MOST_TRIANGLES[k]).div_ceil(totals[k]).max(FEWEST_TRIANGLES)));
        }
    }

    pub fn index_of(&self, path: &str) -> Option<usize> {
        self.files.iter().position(|file| file.0 == path)
    }
}
