//! Reads glTF. The crate `gltf` panics on some faults in a file, so those are looked for first.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use gltf::Semantic;
use gltf::accessor::{Accessor, DataType, Dimensions};
use nalgebra::{Matrix4, Point3};

use super::{Piece, Read, bytes_of};

fn parse(bytes: &[u8]) -> Read<gltf::Gltf> {
    let gltf::Gltf { document, blob } = gltf::Gltf::from_slice_without_validation(bytes)?;
    let root = document.into_json();
    let mut attributes = root.meshes.iter().flat_map(|mesh| &mesh.primitives).flat_map(|it| it.attributes.values());
    if attributes.any(|accessor| accessor.value() >= root.accessors.len()) {
        return Err("a mesh names an accessor that the file lacks".into());
    }
    Ok(gltf::Gltf { document: gltf::Document::from_json(root)?, blob })
}

/// Whether an accessor has items of this form, and they do not overlap.
fn holds(accessor: &Accessor<'_>, dimensions: Dimensions, types: &[DataType]) -> bool {
    let stride = accessor.view().and_then(|view| view.stride());
    accessor.dimensions() == dimensions
        && types.contains(&accessor.data_type())
        && accessor.count() > 0
        && stride.is_none_or(|stride| stride >= accessor.size())
}

pub(super) fn read(bytes: &[u8], path: &str) -> Read<Vec<Piece>> {
    let gltf::Gltf { document, mut blob } =
        parse(bytes).map_err(|error| format!("it is not plain glTF 2.0: {error}"))?;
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
            let (points, corners) = (primitive.get(&Semantic::Positions), primitive.indices());
            let is_sound = points.is_none_or(|it| holds(&it, Dimensions::Vec3, &[DataType::F32]))
                && corners
                    .is_none_or(|it| holds(&it, Dimensions::Scalar, &[DataType::U8, DataType::U16, DataType::U32]));
            if !is_sound {
                return Err("the points or corners of a mesh are not stored as glTF 2.0 asks".into());
            }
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
