//! `mesh` shapes, from the files that CAD programs write.

use std::fs;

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
        ("odd.stl", odd.into()),
    ] {
        fs::write(folder.0.path().join(name), bytes).unwrap();
    }
    // The nine floats of `TRIANGLE`, and the corners 0, 1 and 2.
    let piece = json!({ "points": "AAAAAAAAAAAAAAAAAADIQwAAAAAAAAAAAAAAAAAA8EEAAABA", "corners": "AAAAAAEAAAACAAAA", "color": null });
    for file in ["text.stl", "odd.stl", "binary.STL", "nan.stl", "t.gltf", "t.glb"] {
        let (scenery, warnings) = scenery(&folder, file);
        assert_eq!((&scenery["meshes"], warnings), (&json!([[piece]]), vec![]), "{file}");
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
