//! Reads the triangles of a `mesh` shape from STL or glTF.

use std::collections::HashMap;
use std::error::Error;
use std::fs;
use std::io::Cursor;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use flatmech_dsl::scene::MeshFormat;
use nalgebra::{Matrix4, Point3};
use serde_json::{Value, json};

use super::packed;

/// In bytes. A larger file would take longer to read than the run.
const LARGEST_FILE: u64 = 256 << 20;
/// In a binary STL file, in bytes: the comment, then the count, then each triangle.
const STL_COMMENT: usize = 80;
const STL_TRIANGLE: usize = 50;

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
        let mesh = Self(if MeshFormat::of(path) == Some(MeshFormat::Stl) { stl(bytes)? } else { gltf(&bytes, path)? });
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

fn stl(mut bytes: Vec<u8>) -> Read<Vec<Piece>> {
    // Some CAD programs begin a binary file's comment with `solid`, which would mark it as text.
    if let Some((count, triangles)) = bytes.get(STL_COMMENT..).and_then(<[u8]>::split_first_chunk)
        && triangles.len() as u64 == STL_TRIANGLE as u64 * u64::from(u32::from_le_bytes(*count))
    {
        bytes[..STL_COMMENT].fill(0);
    }
    let mesh = stl_io::read_stl(&mut Cursor::new(bytes)).map_err(|error| format!("it is not valid STL: {error}"))?;
    let triangles = mesh.faces.iter().map(|face| face.vertices.map(|corner| corner as u32)).collect();
    Ok(vec![Piece { points: mesh.vertices.iter().map(|point| point.0).collect(), triangles, color: None }])
}

fn gltf(bytes: &[u8], path: &str) -> Read<Vec<Piece>> {
    let gltf::Gltf { document, mut blob } =
        gltf::Gltf::from_slice(bytes).map_err(|error| format!("it is not plain glTF 2.0: {error}"))?;
    let buffers = document.buffers().map(|buffer| match buffer.source() {
        gltf::buffer::Source::Bin => Ok(blob.take().unwrap_or_default()),
        gltf::buffer::Source::Uri(uri) => {
            match uri.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
                Some((_, data)) => Ok(BASE64_STANDARD.decode(data)?),
                None => {
                    let name = percent_encoding::percent_decode_str(uri).decode_utf8()?;
                    bytes_of(&Path::new(path).with_file_name(&*name))
                        .map_err(|error| format!("`{name}`: {error}").into())
                }
            }
        }
    });
    let buffers: Vec<Vec<u8>> = buffers.collect::<Read<_>>()?;
    let roots = document.default_scene().or_else(|| document.scenes().next()).into_iter().flat_map(|it| it.nodes());
    let mut pending: Vec<_> = roots.map(|node| (node, Matrix4::identity())).collect();
    let (mut pieces, mut is_seen) = (Vec::new(), vec![false; document.nodes().len()]);
    while let Some((node, outer)) = pending.pop() {
        if std::mem::replace(&mut is_seen[node.index()], true) {
            return Err("its nodes do not form a tree".into());
        }
        let placement: Matrix4<f32> = outer * Matrix4::from(node.transform().matrix());
        pending.extend(node.children().map(|child| (child, placement)));
        let primitives = node.mesh().into_iter().flat_map(|mesh| mesh.primitives());
        for primitive in primitives {
            let reader = primitive.reader(|buffer| buffers.get(buffer.index()).map(Vec::as_slice));
            let points = reader.read_positions().ok_or("the points of a mesh are missing")?;
            let points =
                Vec::from_iter(points.map(|it| <[f32; 3]>::from(placement.transform_point(&Point3::from(it)))));
            let corners: Vec<u32> = match reader.read_indices() {
                Some(corners) => corners.into_u32().collect(),
                None => (0..points.len() as u32).collect(),
            };
            let triangles = match primitive.mode() {
                gltf::mesh::Mode::Triangles => corners.as_chunks().0.to_vec(),
                gltf::mesh::Mode::TriangleStrip => corners.windows(3).map(|it| [it[0], it[1], it[2]]).collect(),
                gltf::mesh::Mode::TriangleFan => corners.windows(3).map(|it| [corners[0], it[1], it[2]]).collect(),
                _ => continue,
            };
            let material = primitive.material();
            let [red, green, blue, _] = material.pbr_metallic_roughness().base_color_factor();
            pieces.push(Piece { points, triangles, color: material.index().map(|_| [red, green, blue]) });
        }
    }
    Ok(pieces)
}
