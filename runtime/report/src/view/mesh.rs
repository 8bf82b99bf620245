//! The triangles of a `mesh` shape.

mod gltf;
mod stl;

use std::collections::HashMap;
use std::error::Error;
use std::fs;
use std::path::Path;

use flatmech_dsl::scene::MeshFormat;
use nalgebra::{Matrix3x4, Vector3};
use serde_json::{Value, json};

use super::packed;

/// In bytes. A larger file would take longer to read than the run.
const LARGEST_FILE: u64 = 256 << 20;

type Read<T> = Result<T, Box<dyn Error>>;

/// Triangles of one material, which are stored once however often the file places them.
struct Piece {
    points: Vec<[f32; 3]>,
    triangles: Vec<[u32; 3]>,
    /// Linear red, green and blue.
    color: Option<[f32; 3]>,
    /// What that is multiplied by at each point, in 255ths. It is empty if the file has none.
    tints: Vec<[u8; 3]>,
    /// The three axes and the origin of each copy.
    placements: Vec<Matrix3x4<f32>>,
}

pub struct Mesh(Vec<Piece>);

impl Mesh {
    pub fn read(path: &str) -> Read<Self> {
        let bytes = bytes_of(Path::new(path))?;
        let mut mesh = Self(if MeshFormat::of(path) == Some(MeshFormat::Stl) {
            stl::read(bytes)?
        } else {
            gltf::read(&bytes, path)?
        });
        mesh.0.retain(|piece| !piece.triangles.is_empty());
        match mesh.0.is_empty() {
            true => Err("it holds no triangles".into()),
            _ if !mesh.0.iter().all(Piece::is_sound) => Err("a triangle's corner is missing or is not a number".into()),
            _ => Ok(mesh),
        }
    }

    /// How many triangles it stores, and how many it draws.
    pub fn triangle_counts(&self) -> [usize; 2] {
        let counts = self.0.iter().map(|piece| (piece.triangles.len(), piece.placements.len()));
        counts.fold([0, 0], |[stored, drawn], (triangles, copies)| [stored + triangles, drawn + triangles * copies])
    }

    /// How far the boxes around its pieces reach along each axis.
    pub fn extent(&self) -> [f32; 3] {
        let corners = self.0.iter().flat_map(|piece| {
            let [low, high] = bounds(piece.points.iter().map(|&point| point.into()));
            let corners = [0, 1, 2, 3, 4, 5, 6, 7]
                .map(|k| Vector3::from_fn(|axis, _| if k >> axis & 1 == 0 { low[axis] } else { high[axis] }).push(1.0));
            piece.placements.iter().flat_map(move |placement| corners.map(|corner| placement * corner))
        });
        let [low, high] = bounds(corners);
        (high - low).into()
    }

    /// Merges the points in each cell of an ever coarser grid, after Rossignac and Borrel, until its
    /// [counts](Self::triangle_counts) are at most these.
    pub fn thin(&mut self, most: [usize; 2]) {
        let largest = self.0.iter().map(|piece| piece.width() * piece.magnification()).fold(0.0, f32::max);
        let mut cell = (largest / 2048.0).max(f32::MIN_POSITIVE);
        while self.triangle_counts().into_iter().zip(most).any(|(count, most)| count > most) {
            self.0.iter_mut().for_each(|piece| piece.cluster(cell / piece.magnification()));
            cell *= 1.5;
        }
    }

    /// `page/solids.js` has the types.
    pub fn to_value(&self) -> Value {
        Value::from_iter(self.0.iter().map(|piece| {
            json!({
                "points": packed(piece.points.as_flattened().iter().map(|part| part.to_le_bytes())),
                "corners": packed(piece.triangles.as_flattened().iter().map(|corner| corner.to_le_bytes())),
                "color": piece.color,
                "tints": packed(piece.tints.iter().copied()),
                "placements": packed(piece.placements.iter().flatten().map(|part| part.to_le_bytes())),
            })
        }))
    }
}

/// The lowest and the highest corner of the box around some points.
fn bounds(points: impl Iterator<Item = Vector3<f32>>) -> [Vector3<f32>; 2] {
    let nothing = [f32::MAX, f32::MIN].map(Vector3::repeat);
    points.fold(nothing, |[low, high], point| [low.inf(&point), high.sup(&point)])
}

impl Piece {
    /// One copy, as it is stored, and with no colour of its own.
    fn plain(points: Vec<[f32; 3]>, triangles: Vec<[u32; 3]>) -> Self {
        Self { points, triangles, color: None, tints: Vec::new(), placements: vec![Matrix3x4::identity()] }
    }

    fn is_sound(&self) -> bool {
        self.points.as_flattened().iter().chain(self.placements.iter().flatten()).all(|part| part.is_finite())
            && self.triangles.as_flattened().iter().all(|&corner| (corner as usize) < self.points.len())
    }

    fn width(&self) -> f32 {
        let [low, high] = bounds(self.points.iter().map(|&point| point.into()));
        (high - low).max()
    }

    /// The most that any copy is stretched.
    fn magnification(&self) -> f32 {
        let stretches =
            self.placements.iter().flat_map(|placement| [0, 1, 2].map(|axis| placement.column(axis).norm()));
        stretches.fold(0.0, f32::max).min(f32::MAX)
    }

    fn cluster(&mut self, cell: f32) {
        let (mut cells, mut kept) = (HashMap::new(), Vec::new());
        let mut merged = |corner: u32| {
            let place = self.points[corner as usize].map(|part| (part / cell).round() as i64);
            *cells.entry(place).or_insert_with(|| {
                kept.push(corner as usize);
                kept.len() as u32 - 1
            })
        };
        self.triangles.iter_mut().for_each(|corners| *corners = corners.map(&mut merged));
        self.triangles.retain(|[a, b, c]| a != b && b != c && c != a);
        self.triangles.sort_unstable();
        self.triangles.dedup();
        self.points = kept.iter().map(|&point| self.points[point]).collect();
        self.tints = kept.iter().filter_map(|&point| self.tints.get(point).copied()).collect();
    }
}

fn bytes_of(path: &Path) -> Read<Vec<u8>> {
    match fs::metadata(path)? {
        file if !file.is_file() => Err("it is not a file".into()),
        file if file.len() == 0 => Err("it is empty".into()),
        file if file.len() > LARGEST_FILE => Err(format!("it is larger than {} MiB", LARGEST_FILE >> 20).into()),
        _ => Ok(fs::read(path)?),
    }
}
