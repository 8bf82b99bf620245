//! Reads STL, as bytes or as text.

use std::collections::HashMap;
use std::io::Cursor;

use super::{Piece, Read};

/// In a binary file, in bytes: the comment, then the count, then each triangle.
const COMMENT: usize = 80;
const TRIANGLE: usize = 50;

pub(super) fn read(mut bytes: Vec<u8>) -> Read<Vec<Piece>> {
    // Some CAD programs begin a binary file's comment with `solid`, which would mark it as text. No text is as
    // long as the count that its letters spell.
    if let Some((count, triangles)) = bytes.get(COMMENT..).and_then(<[u8]>::split_first_chunk)
        && triangles.len() as u64 >= TRIANGLE as u64 * u64::from(u32::from_le_bytes(*count))
    {
        bytes[..COMMENT].fill(0);
    }
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii_start();
    let is_text = text.get(..5).is_some_and(|word| word.eq_ignore_ascii_case(b"solid"));
    let piece = if is_text { of_text(&String::from_utf8_lossy(text)) } else { of_bytes(&bytes) };
    Ok(vec![piece.map_err(|error| format!("it is not valid STL: {error}"))?])
}

fn of_bytes(bytes: &[u8]) -> Read<Piece> {
    let mesh = stl_io::read_stl(&mut Cursor::new(bytes))?;
    let triangles = mesh.faces.iter().map(|face| face.vertices.map(|corner| corner as u32)).collect();
    Ok(Piece::plain(mesh.vertices.iter().map(|point| point.0).collect(), triangles))
}

/// `stl_io` would stop after the first solid, and refuse a solid with no name. Only the corners matter here.
fn of_text(text: &str) -> Read<Piece> {
    let mut piece = Piece::plain(Vec::new(), Vec::new());
    let (mut places, mut corners, mut has_ended) = (HashMap::new(), Vec::new(), false);
    for line in text.split(['\n', '\r']) {
        let mut words = line.split_whitespace();
        let Some(keyword) = words.next().map(str::to_ascii_lowercase) else { continue };
        if keyword == "vertex" {
            let numbers: Vec<f32> = words.map(str::parse).collect::<Result<_, _>>()?;
            let point: [f32; 3] = numbers.try_into().map_err(|_| "a vertex needs three numbers")?;
            corners.push(*places.entry(point.map(f32::to_bits)).or_insert_with(|| {
                piece.points.push(point);
                piece.points.len() as u32 - 1
            }));
        } else if keyword == "endfacet" {
            piece.triangles.push(std::mem::take(&mut corners).try_into().map_err(|_| "a facet needs three vertices")?);
        }
        has_ended = keyword == "endsolid" || has_ended && keyword != "facet";
    }
    if has_ended { Ok(piece) } else { Err("it is cut short".into()) }
}
