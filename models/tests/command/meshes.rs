//! `mesh` shapes, from the files that CAD programs write.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use flatmech::generic::Model;
use flatmech::view::Scenery;
use serde_json::{Value, json};

use crate::{Folder, assert_holds};

const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [400.0, 0.0, 0.0], [0.0, 30.0, 2.0]];
pub const TEXT_STL: &str = "solid t\r\nfacet normal 0 0 1\r\nouter loop\r\nvertex 0 0 0\r\nvertex 4e2 0 0\r\nvertex 0 30 2\r\n\
                            endloop\r\nendfacet\r\nendsolid t\r\n";

fn floats(points: &[[f32; 3]]) -> Vec<u8> {
    points.as_flattened().iter().flat_map(|part| part.to_le_bytes()).collect()
}

/// With a comment that begins as a text file does.
fn binary_stl(triangles: &[[[f32; 3]; 3]]) -> Vec<u8> {
    let mut bytes = format!("{:79}\n", "solid part").into_bytes();
    bytes.extend((triangles.len() as u32).to_le_bytes());
    bytes.extend(triangles.iter().flat_map(|corners| [vec![0; 12], floats(corners), vec![0; 2]].concat()));
    bytes
}

/// The triangle is stored at half its size, 1 m along z, and its nodes undo that.
fn gltf(buffer: Value) -> String {
    let accessor = json!({ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 1], "max": [200, 15, 2] });
    json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "scale": [2, 2, 2], "children": [1] }, { "translation": [0, 0, -1], "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [accessor],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "buffers": [buffer],
    })
    .to_string()
}

fn scenery(folder: &Folder, file: &str) -> (Value, Vec<String>) {
    let path = folder.0.path().join("m.mech");
    fs::write(&path, format!("shape ground = mesh {{ file: \"{file}\", scale: 1 mm }};")).unwrap();
    let model = Model::load(path).unwrap();
    let scenery = Scenery::new(&model, &model.start(&[]).unwrap());
    (serde_json::from_str(&scenery.to_json()).unwrap(), scenery.warnings().to_vec())
}

fn unpacked<T>(text: &Value, read: fn([u8; 4]) -> T) -> Vec<T> {
    BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap().as_chunks().0.iter().copied().map(read).collect()
}

/// The triangles of the first file, with each copy in its place.
fn drawn(scenery: &Value) -> Vec<[[f32; 3]; 3]> {
    let mut triangles = Vec::new();
    for piece in scenery["meshes"][0].as_array().unwrap() {
        let [points, placements] = ["points", "placements"].map(|key| unpacked(&piece[key], f32::from_le_bytes));
        for copy in placements.chunks(12) {
            let place = |corner: u32| {
                let point = &points[3 * corner as usize..];
                [0, 1, 2].map(|k| copy[9 + k] + (0..3).map(|axis| copy[3 * axis + k] * point[axis]).sum::<f32>())
            };
            let corners = unpacked(&piece["corners"], u32::from_le_bytes);
            triangles.extend(corners.as_chunks().0.iter().map(|corners| corners.map(place)));
        }
    }
    triangles
}

/// A file that holds its own 36 bytes.
fn whole_gltf() -> Value {
    let uri = format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(floats(&TRIANGLE)));
    serde_json::from_str(&gltf(json!({ "byteLength": 36, "uri": uri }))).unwrap()
}

fn scenery_of(gltf: &Value) -> (Value, Vec<String>) {
    scenery(&Folder::with(&[("t.gltf", &gltf.to_string())]), "t.gltf")
}

#[test]
fn copies_of_a_mesh_are_stored_once() {
    let mut file = whole_gltf();
    file["meshes"] = json!([file["meshes"][0], file["meshes"][0]]);
    file["nodes"] = (0..3000).map(|k| json!({ "translation": [0, 0, k], "mesh": k % 2 })).collect();
    file["scenes"][0]["nodes"] = (0..3000).collect();
    let scenery = scenery_of(&file).0;
    let mut triangles = drawn(&scenery);
    triangles.sort_by(|a, b| a[0][2].total_cmp(&b[0][2]));
    assert_eq!(triangles, Vec::from_iter((0..3000).map(|k| TRIANGLE.map(|[x, y, z]| [x, y, z + k as f32]))));
    assert_eq!(scenery["meshes"][0].as_array().unwrap().len(), 1);
}

#[test]
fn only_an_extension_that_changes_the_triangles_refuses_a_file() {
    let mut file = whole_gltf();
    file["textures"] = json!([{ "extensions": { "KHR_texture_basisu": { "source": 0 } } }]);
    file["images"] = json!([{ "uri": "paint.ktx2" }]);
    let paint = json!({ "baseColorFactor": [1, 0.5, 0, 1], "baseColorTexture": { "index": 0 } });
    file["materials"] = json!([{ "pbrMetallicRoughness": paint }]);
    file["meshes"][0]["primitives"][0]["material"] = 0.into();
    file["extensionsRequired"] = json!(["KHR_texture_basisu", "KHR_texture_transform", "KHR_materials_unlit"]);
    let (scenery, warnings) = scenery_of(&file);
    assert_eq!((&scenery["meshes"][0][0]["color"], warnings), (&json!([1.0, 0.5, 0.0]), vec![]));
    file["extensionsRequired"][2] = "KHR_draco_mesh_compression".into();
    assert_holds(&scenery_of(&file).1.concat(), &["needs the extension `KHR_draco_mesh_compression`"]);
}

#[test]
fn no_number_in_a_gltf_file_makes_its_reader_panic() {
    let mut file = whole_gltf();
    let sparse = json!({
        "count": 1,
        "indices": { "bufferView": 1, "byteOffset": 0, "componentType": 5121 },
        "values": { "bufferView": 0, "byteOffset": 12 },
    });
    let accessor = |kind, component| json!({ "bufferView": 0, "byteOffset": 0, "componentType": component, "count": 3, "type": kind });
    file["accessors"] = json!([file["accessors"][0], accessor("SCALAR", 5121), accessor("VEC3", 5121)]);
    file["accessors"][0]["sparse"] = sparse;
    file["bufferViews"] = json!([file["bufferViews"][0], { "buffer": 0, "byteOffset": 0, "byteLength": 4 }]);
    file["meshes"][0]["primitives"][0] =
        json!({ "attributes": { "POSITION": 0, "COLOR_0": 2 }, "indices": 1, "mode": 4 });
    assert_eq!(scenery_of(&file).1, [""; 0]);
    let text = file.to_string();
    let numbers = text.match_indices(':').map(|(at, _)| (at + 1, text[at + 1..].find(|it: char| !it.is_ascii_digit())));
    let (folder, mut refusals) = (Folder::with(&[]), 0);
    for (at, length) in numbers.filter_map(|(at, length)| Some((at, length.filter(|length| *length > 0)?))) {
        for wrong in [0, 2, 37, 5125, u64::MAX] {
            fs::write(folder.0.path().join("t.gltf"), format!("{}{wrong}{}", &text[..at], &text[at + length..]))
                .unwrap();
            refusals += scenery(&folder, "t.gltf").1.len();
        }
    }
    assert!(refusals > 50, "{refusals}");
}

#[test]
fn every_form_of_file_gives_the_same_triangle() {
    let stored = floats(&TRIANGLE.map(|[x, y, z]| [x / 2.0, y / 2.0, z / 2.0 + 1.0]));
    let text = format!("{:1024}", gltf(json!({ "byteLength": 36 })));
    let sizes = |numbers: &[u32]| Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes()));
    let glb =
        [b"glTF", &sizes(&[2, 1088, 1024])[..], b"JSON", text.as_bytes(), &sizes(&[36]), b"BIN\0", &stored].concat();
    let folder =
        Folder::with(&[("text.stl", TEXT_STL), ("t.gltf", &gltf(json!({ "byteLength": 36, "uri": "t%20t.bin" })))]);
    let mut no_normal = binary_stl(&[TRIANGLE]);
    no_normal[84..96].copy_from_slice(&floats(&[[f32::NAN; 3]]));
    let odd =
        format!("\u{feff}{}", TEXT_STL.replace("solid t", "solid").replace("0 0 1", "nan nan -1.#IND").to_uppercase());
    for (name, bytes) in [
        ("binary.STL", binary_stl(&[TRIANGLE])),
        ("t t.bin", stored),
        ("t.glb", glb),
        ("nan.stl", no_normal),
        ("padded.stl", [binary_stl(&[TRIANGLE]), vec![0; 7]].concat()),
        ("odd.stl", odd.into()),
    ] {
        fs::write(folder.0.path().join(name), bytes).unwrap();
    }
    for file in ["text.stl", "odd.stl", "binary.STL", "nan.stl", "padded.stl", "t.gltf", "t.glb"] {
        let (scenery, warnings) = scenery(&folder, file);
        assert_eq!((drawn(&scenery), warnings), (vec![TRIANGLE], vec![]), "{file}");
        assert_eq!(scenery["shapes"][0]["size"], json!([0.001, 0.001, 0.001]));
    }
}

#[test]
fn a_mesh_that_cannot_be_drawn_costs_only_a_warning() {
    let lost = gltf(json!({ "byteLength": 36, "uri": "lost.bin" }));
    let folder = Folder::with(&[("t.stl", TEXT_STL), ("cut.stl", &TEXT_STL[..60]), ("t.glb", "x"), ("t.gltf", &lost)]);
    for (file, cause) in
        [("cut.stl", "not valid STL"), ("t.glb", "not plain glTF"), ("t.gltf", "`lost.bin`"), ("no.stl", "no.stl")]
    {
        let (scenery, warnings) = scenery(&folder, file);
        assert_holds(&warnings.concat(), &["is not drawn", cause]);
        assert_eq!(scenery["shapes"], json!([]));
    }
    fs::write(folder.0.path().join("m.mech"), "shape ground = mesh { file: \"t.stl\" };").unwrap();
    for command in ["check m.mech", "run m.mech --duration 1ms --report m.html"] {
        assert_holds(&folder.run(command), &["warning: the mesh `t.stl` is 400 m long", "scale: 1 mm"]);
    }
    Folder::with(&[("m.mech", "shape ground = mesh { file: \"t.step\" };")])
        .refuses("check m.mech", ".stl, .glb or .gltf");
}

#[test]
fn a_fine_mesh_is_thinned_to_fit_a_report() {
    let corner = |column: usize, row: usize| [column as f32, row as f32, 0.0];
    let cell = |k: usize| {
        let (x, y) = (k % 300, k / 300);
        [[corner(x, y), corner(x + 1, y), corner(x, y + 1)], [corner(x + 1, y), corner(x + 1, y + 1), corner(x, y + 1)]]
    };
    let folder = Folder::with(&[]);
    fs::write(folder.0.path().join("plate.stl"), binary_stl(&Vec::from_iter((0..90_000).flat_map(cell)))).unwrap();
    let triangles = scenery(&folder, "plate.stl").0["meshes"][0][0]["corners"].as_str().unwrap().len() / 16;
    assert!((50_000..=150_000).contains(&triangles), "{triangles}");
}

#[test]
fn every_solid_of_a_file_is_drawn() {
    let folder = Folder::with(&[("two.stl", &(TEXT_STL.to_owned() + &TEXT_STL.replace("4e2", "9")))]);
    // The corners 0, 1 and 2, and then 0, 3 and 2.
    assert_eq!(scenery(&folder, "two.stl").0["meshes"][0][0]["corners"], "AAAAAAEAAAACAAAAAAAAAAMAAAACAAAA");
}

#[test]
fn a_damaged_gltf_file_loses_neither_the_rows_nor_the_report() {
    let sound =
        gltf(json!({ "byteLength": 36, "uri": format!("data:application/octet-stream;base64,{}", "A".repeat(48)) }));
    for (from, to) in [
        (r#""POSITION":0"#, r#""POSITION":7"#),
        (r#""buffer":0"#, r#""buffer":0,"byteStride":4"#),
        (r#""count":3"#, r#""count":0"#),
        ("5126", "5123"),
        (r#""attributes""#, r#""indices":0,"attributes""#),
        (r#""POSITION":0"#, r#""POSITION":0,"COLOR_0":1"#),
    ] {
        assert!(sound.contains(from));
        let folder = Folder::with(&[
            ("m.mech", "shape ground = mesh { file: \"t.gltf\" };"),
            ("t.gltf", &sound.replace(from, to)),
        ]);
        assert_holds(&folder.run("run m.mech --duration 1ms --out m.csv --report m.html"), &["`t.gltf` is not drawn"]);
        assert_eq!(folder.names(), ["m.csv", "m.html", "m.mech", "t.gltf"]);
    }
}
