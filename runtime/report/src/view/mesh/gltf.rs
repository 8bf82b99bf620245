//! Reads glTF. The crate `gltf` panics on some faults in a file, so those are looked for first.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use gltf::accessor::DataType::{F32, U8, U16, U32};
use gltf::accessor::Dimensions::{Scalar, Vec3, Vec4};
use gltf::accessor::{Accessor, DataType, Dimensions};
use gltf::json::material::PbrMetallicRoughness;
use gltf::json::{Material, Root};
use gltf::mesh::Mode;
use gltf::{Primitive, Semantic};
use nalgebra::Matrix4;

use super::{LARGEST_FILE, Piece, Read, bytes_of};

/// Each takes 64 bytes of a report.
const MOST_COPIES: usize = 100_000;
/// An extension is named as in `KHR_texture_basisu`. One of these scopes changes no triangle.
const UNREAD_SCOPES: [&str; 3] = ["texture", "materials", "lights"];
/// A binary file begins with this, its version and its length.
const MAGIC: &[u8] = b"glTF";
const HEADER_LENGTH: u32 = 12;

/// Drops what is never drawn, so that no extension or fault in it refuses the file.
fn keep_what_is_drawn(root: &mut Root) {
    root.extensions_required.retain(|name| name.split('_').nth(1).is_none_or(|it| !UNREAD_SCOPES.contains(&it)));
    (root.textures, root.images, root.samplers, root.animations) = Default::default();
    for material in &mut root.materials {
        let base_color_factor = material.pbr_metallic_roughness.base_color_factor;
        let pbr_metallic_roughness = PbrMetallicRoughness { base_color_factor, ..Default::default() };
        *material = Material { pbr_metallic_roughness, ..Default::default() };
    }
}

fn parse(bytes: &[u8]) -> Read<gltf::Gltf> {
    let length = bytes.strip_prefix(MAGIC).and_then(|rest| rest.get(4..)?.first_chunk().copied());
    if length.is_some_and(|length| u32::from_le_bytes(length) < HEADER_LENGTH) {
        return Err("its header gives it no length".into());
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let gltf::Gltf { document, blob } = gltf::Gltf::from_slice_without_validation(bytes)?;
    let mut root = document.into_json();
    keep_what_is_drawn(&mut root);
    if let Some(name) = root.extensions_required.first() {
        return Err(format!("it needs the extension `{}`; export it without that", name.escape_debug()).into());
    }
    let mut attributes = root.meshes.iter().flat_map(|mesh| &mesh.primitives).flat_map(|it| it.attributes.values());
    if attributes.any(|accessor| accessor.value() >= root.accessors.len()) {
        return Err("a mesh names an accessor that the file lacks".into());
    }
    Ok(gltf::Gltf { document: gltf::Document::from_json(root)?, blob })
}

/// Whether an accessor has items of one of these forms, which do not overlap and could fit in a file.
fn holds(accessor: &Accessor<'_>, dimensions: &[Dimensions], types: &[DataType]) -> bool {
    let fits = |bytes: usize| bytes as u64 <= LARGEST_FILE;
    let lies_in =
        |view: &gltf::buffer::View<'_>, offset: usize| [view.offset(), view.length(), offset].map(fits) == [true; 3];
    let is_sparse_sound = |sparse: gltf::accessor::sparse::Sparse<'_>| {
        let (indices, values) = (sparse.indices(), sparse.values());
        let views = [(indices.view(), indices.offset()), (values.view(), values.offset())];
        (1..=accessor.count()).contains(&sparse.count())
            && views.iter().all(|(view, offset)| view.stride().is_none() && lies_in(view, *offset))
    };
    dimensions.contains(&accessor.dimensions())
        && types.contains(&accessor.data_type())
        && accessor.count() > 0
        && fits(accessor.count().saturating_mul(accessor.size()))
        && accessor.view().is_none_or(|view| {
            lies_in(&view, accessor.offset()) && view.stride().is_none_or(|stride| stride >= accessor.size())
        })
        && accessor.sparse().is_none_or(is_sparse_sound)
}

fn buffer(source: gltf::buffer::Source<'_>, blob: &mut Option<Vec<u8>>, path: &str) -> Read<Vec<u8>> {
    let gltf::buffer::Source::Uri(uri) = source else { return Ok(blob.take().unwrap_or_default()) };
    if let Some((_, data)) = uri.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
        return Ok(BASE64_STANDARD.decode(data)?);
    }
    let name = percent_encoding::percent_decode_str(uri).decode_utf8()?;
    bytes_of(&Path::new(path).with_file_name(&*name)).map_err(|error| format!("`{name}`: {error}").into())
}

/// The accessors of the points, the corners and the colours.
fn accessors<'a>(primitive: &Primitive<'a>) -> [Option<Accessor<'a>>; 3] {
    [primitive.get(&Semantic::Positions), primitive.indices(), primitive.get(&Semantic::Colors(0))]
}

/// It is placed nowhere yet.
fn piece(primitive: &Primitive<'_>, buffers: &[Vec<u8>]) -> Read<Piece> {
    let [points, corners, tints] = accessors(primitive);
    let is_sound = points.iter().all(|it| holds(it, &[Vec3], &[F32]))
        && corners.iter().all(|it| holds(it, &[Scalar], &[U8, U16, U32]))
        && tints
            .iter()
            .zip(&points)
            .all(|(it, points)| holds(it, &[Vec3, Vec4], &[U8, U16, F32]) && it.count() == points.count());
    if !is_sound {
        return Err("the points, corners or colours of a mesh are not stored as glTF 2.0 asks".into());
    }
    let reader = primitive.reader(|buffer| buffers.get(buffer.index()).map(Vec::as_slice));
    let points = Vec::from_iter(reader.read_positions().ok_or("the points of a mesh are missing")?);
    let corners: Vec<u32> = match corners {
        Some(_) => reader.read_indices().ok_or("the corners of a mesh are missing")?.into_u32().collect(),
        None => (0..points.len() as u32).collect(),
    };
    let tints = match tints {
        Some(_) => reader.read_colors(0).ok_or("the colours of a mesh are missing")?.into_rgb_u8().collect(),
        None => Vec::new(),
    };
    let triangles = match primitive.mode() {
        Mode::Triangles => corners.as_chunks().0.to_vec(),
        Mode::TriangleStrip => corners.windows(3).map(|it| [it[0], it[1], it[2]]).collect(),
        Mode::TriangleFan => corners.windows(3).map(|it| [corners[0], it[1], it[2]]).collect(),
        _ => Vec::new(),
    };
    let material = primitive.material();
    let [red, green, blue, _] = material.pbr_metallic_roughness().base_color_factor();
    let color = (material.index().is_some() || !tints.is_empty()).then_some([red, green, blue]);
    Ok(Piece { points, triangles, color, tints, placements: Vec::new() })
}

pub(super) fn read(bytes: &[u8], path: &str) -> Read<Vec<Piece>> {
    let gltf::Gltf { document, mut blob } =
        parse(bytes).map_err(|error| format!("it is not plain glTF 2.0: {error}"))?;
    let buffers: Vec<Vec<u8>> =
        document.buffers().map(|it| buffer(it.source(), &mut blob, path)).collect::<Read<_>>()?;
    let roots = document.default_scene().or_else(|| document.scenes().next()).into_iter().flat_map(|it| it.nodes());
    let mut pending: Vec<_> = roots.map(|node| (node, Matrix4::identity())).collect();
    let (mut pieces, mut places, mut copies) = (Vec::new(), HashMap::new(), 0);
    let mut is_seen = vec![false; document.nodes().len()];
    while let Some((node, outer)) = pending.pop() {
        if std::mem::replace(&mut is_seen[node.index()], true) {
            return Err("its nodes do not form a tree".into());
        }
        let placement: Matrix4<f32> = outer * Matrix4::from(node.transform().matrix());
        pending.extend(node.children().map(|child| (child, placement)));
        for primitive in node.mesh().into_iter().flat_map(|mesh| mesh.primitives()) {
            // Some exporters give each copy a mesh of its own, over the same numbers.
            let numbers = accessors(&primitive).map(|accessor| accessor.map(|it| it.index()));
            let place = match places.entry((numbers, primitive.material().index(), primitive.mode().as_gl_enum())) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => {
                    pieces.push(piece(&primitive, &buffers)?);
                    *new.insert(pieces.len() - 1)
                }
            };
            pieces[place].placements.push(placement.fixed_rows::<3>(0).into());
            copies += 1;
            if copies > MOST_COPIES {
                return Err(format!("it places more than {MOST_COPIES} pieces").into());
            }
        }
    }
    Ok(pieces)
}
