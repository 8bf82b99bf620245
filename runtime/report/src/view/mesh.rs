//! The triangles of a `mesh` shape.

mod gltf;
mod stl;

use std::collections::HashMap;
use std::error::Error;
use std::fs;
use std::path::Path;

use flatmech_dsl::scene::MeshFormat;
use serde_json::{Value, json};

use super::packed;

/// In bytes. A larger file would take longer to read than the run.
const LARGEST_FILE: u64 = 256 << 20;

type Read<T> = Result<T, Box<dyn Error>>;

/// Triangles of one colour.
struct Piece {
    points: Vec<[f32; 3]>,
    triangles: Vec<[u32; 3]>,
    /// Linear red, green and blue.
    color: Option<[f32; 3]>,
}

pub struct Mesh(Vec<Piece>);

impl Mesh {
    pub fn read(path: &str) -> Read<Self> {
        let bytes = bytes_of(Path::new(path))?;
        let mesh = Self(if MeshFormat::of(path) == Some(MeshFormat::Stl) {
            stl::read(bytes)?
        } else {
            gltf::read(&bytes, path)?
        });
        let is_sound = |piece: &Piece| {
            piece.points.as_flattened().iter().all(|part| part.is_finite())
                && piece.triangles.as_flattened().iter().all(|&corner| (corner as usize) < piece.points.len())
        };
        match mesh.triangle_count() {
            0 => Err("it holds no triangles".into()),
            _ if !mesh.0.iter().all(is_sound) => Err("a triangle's corner is missing or is not a number".into()),
            _ => Ok(mesh),
        }
    }

    pub fn triangle_count(&self) -> usize {
        self.0.iter().map(|piece| piece.triangles.len()).sum()
    }

    /// How far it reaches along each axis.
    pub fn extent(&self) -> [f32; 3] {
        [0, 1, 2].map(|k| {
            let along = self.0.iter().flat_map(|piece| &piece.points).map(|point| point[k]);
            along.clone().fold(f32::MIN, f32::max) - along.fold(f32::MAX, f32::min)
        })
    }

    /// Merges the points in each cell of an ever coarser grid, after Rossignac and Borrel, until few enough triangles are left.
    pub fn thin(&mut self, most_triangles: usize) {
        let mut cell = self.extent().into_iter().fold(f32::MIN_POSITIVE, f32::max) / 2048.0;
        while self.triangle_count() > most_triangles {
            self.0.iter_mut().for_each(|piece| piece.cluster(cell));
            cell *= 1.5;
        }
    }

    /// `page/solids.js` has the types.
    pub fn to_value(&self) -> Value {
        Value::from_iter(self.0.iter().map(|piece| {
            let points = packed(piece.points.as_flattened().iter().map(|part| part.to_le_bytes()));
            let corners = packed(piece.triangles.as_flattened().iter().map(|corner| corner.to_le_bytes()));
            json!({ "points": points, "corners": corners, "color": piece.color })
        }))
    }
}

impl Piece {
    fn cluster(&mut self, cell: f32) {
        let (mut cells, mut kept) = (HashMap::new(), Vec::new());
        let mut merged = |point: [f32; 3]| {
            *cells.entry(point.map(|part| (part / cell).round() as i64)).or_insert_with(|| {
                kept.push(point);
                kept.len() as u32 - 1
            })
        };
        self.triangles.iter_mut().for_each(|corners| *corners = corners.map(|it| merged(self.points[it as usize])));
        self.triangles.retain(|[a, b, c]| a != b && b != c && c != a);
        self.triangles.sort_unstable();
        self.triangles.dedup();
        self.points = kept;
    }
}

fn bytes_of(path: &Path) -> Read<Vec<u8>> {
    match fs::metadata(path)? {
        file if !file.is_file() => Err("it is not a file".into()),
        file if file.len() > LARGEST_FILE => Err(format!("it is larger than {} MiB", LARGEST_FILE >> 20).into()),
        _ => Ok(fs::read(path)?),
    }
}
