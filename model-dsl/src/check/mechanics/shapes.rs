//! The `shape` statement.

use super::bodies;
use crate::check::Checker;
use crate::check::structure::{Figure, Shape};
use crate::check::value::Value;
use crate::dimension::Dimension;
use crate::feedback::{Checked, Fields};
use crate::geometry::{Matrix, Pose, Vector};
use crate::ids::FrameId;
use crate::scene::MeshFormat;
use crate::source::suggest;
use crate::syntax::ast::{Construct, Expr};
use crate::term::Term;

/// A figure under its name, with its fields.
pub type Kind = (&'static str, (Figure, &'static [&'static str]));

pub const BOX: Kind = (Figure::Box.name(), (Figure::Box, &["size", "color"]));
const CYLINDER: Kind = (Figure::Cylinder.name(), (Figure::Cylinder, &["diameter", "length", "axis", "color"]));
/// A solid that is a cylinder with round ends.
pub const CAPSULE: Kind = ("capsule", CYLINDER.1);
pub const SPHERE: Kind = (Figure::Sphere.name(), (Figure::Sphere, &["diameter", "color"]));
const MESH: Kind = (Figure::Mesh.name(), (Figure::Mesh, &["file", "scale", "color"]));

const COLORS: [(&str, u32); 8] = [
    ("black", 0x2b_2f_36),
    ("blue", 0x3b_76_c4),
    ("green", 0x4a_9a_5b),
    ("grey", 0x8d_94_9e),
    ("orange", 0xe8_82_2a),
    ("red", 0xc8_43_3a),
    ("white", 0xf2_f2_f2),
    ("yellow", 0xf0_b9_29),
];

pub fn shape<'a>(checker: &mut Checker<'_, 'a>, target: &'a Expr, construct: &'a Construct) -> Checked<()> {
    let word = &construct.kind;
    let (kind, (figure, known)) = checker.reporter.kind(word, "shape", &[BOX, CYLINDER, SPHERE, MESH])?;
    checker.reporter.match_ports(construct, &[]).ok();
    let fields = checker.reporter.fields(kind, word.span, &construct.fields, known);
    let (size, file) = match figure {
        Figure::Mesh => (mesh_scale(checker, &fields), mesh_file(checker, &fields).map(Some)),
        _ => (extent(checker, figure, &fields), Ok(None)),
    };
    let color = fields.get("color").map(|expr| color(checker, expr)).transpose();
    let frame = bodies::frame(checker, target).and_then(|frame| along_axis(checker, frame, &fields))?;
    checker.structure.shapes.push(Shape { frame, figure, size: size?, color: color?, file: file? });
    Ok(())
}

/// The frame turned so that its z is the field `axis`, if there is one.
pub fn along_axis<'a>(checker: &mut Checker<'_, 'a>, frame: FrameId, fields: &Fields<'a>) -> Checked<FrameId> {
    let axis = fields.get("axis").map(|expr| bodies::direction(checker, expr, "")).transpose()?;
    Ok(axis.map_or(frame, |axis| checker.structure.placed(frame, Pose::rotated(Matrix::with_z(axis)))))
}

/// The length of the file's unit: one for all three axes, or one for each.
fn mesh_scale<'a>(checker: &mut Checker<'_, 'a>, fields: &Fields<'a>) -> Checked<Vector<Term<'a>>> {
    let Some(expr) = fields.get("scale") else { return Ok(Vector([Term::Literal(1.0); 3])) };
    let scale = match checker.evaluate(expr)? {
        Value::Vector(..) => checker.fixed_vector_field(fields, "scale", Dimension::LENGTH),
        _ => checker.fixed_field(fields, "scale", Dimension::LENGTH).map(|scale| Vector([scale; 3])),
    };
    scale.ok_or_else(|| checker.reporter.missing(fields, "scale"))
}

fn mesh_file<'a>(checker: &mut Checker<'_, 'a>, fields: &Fields<'a>) -> Checked<String> {
    let expr = fields.get("file").ok_or_else(|| checker.reporter.missing(fields, "file"))?;
    let name = match checker.evaluate(expr)? {
        Value::Text(name) => name,
        other => return Err(checker.mismatch(expr.span, "a file's name, such as \"boom.stl\"", &other)),
    };
    if MeshFormat::of(name).is_none() {
        return Err(checker.error(expr.span, "a mesh is read from a .stl, .glb or .gltf file"));
    }
    Ok(checker.names.files[expr.span.file].sibling(name))
}

pub fn extent<'a>(checker: &mut Checker<'_, 'a>, figure: Figure, fields: &Fields<'a>) -> Checked<Vector<Term<'a>>> {
    let size = if figure == Figure::Box {
        checker
            .fixed_vector_field(fields, "size", Dimension::LENGTH)
            .ok_or_else(|| checker.reporter.missing(fields, "size"))?
    } else {
        let across = checker.needed_field(fields, "diameter", Dimension::LENGTH);
        let along =
            if figure == Figure::Sphere { across } else { checker.needed_field(fields, "length", Dimension::LENGTH) };
        Vector([across, across, along])
    };
    // Not a requirement: a picture must never stop a run.
    match size.0.iter().any(|side| side.literal().is_some_and(|side| side < 0.0)) {
        true => Err(checker.error(fields.span, "a size cannot be negative")),
        false => Ok(size),
    }
}

pub fn color<'a>(checker: &mut Checker<'_, 'a>, expr: &'a Expr) -> Checked<u32> {
    let text = match checker.evaluate(expr)? {
        Value::Text(text) => text,
        other => return Err(checker.mismatch(expr.span, "a colour such as \"orange\" or \"#e8822a\"", &other)),
    };
    let digits = text.strip_prefix('#').filter(|rest| rest.len() == 6 && !rest.starts_with('+'));
    let named = COLORS.iter().find(|color| color.0 == text).map(|color| color.1);
    named.or_else(|| u32::from_str_radix(digits?, 16).ok()).ok_or_else(|| {
        let advice = suggest(text, COLORS.iter().map(|color| color.0).chain(["#rrggbb"]));
        checker.error(expr.span, format!("unknown colour `{text}`{advice}"))
    })
}
