//! Draws a model's joint tree and its circuit: as text for a terminal, or as SVG.

use std::collections::BTreeMap;

use flatmech::__private::Failure;
use flatmech_diagram::{Diagram, MOST_SYMBOLS, STYLE, Sheet, Undrawn};
use flatmech_dsl::Model;
use flatmech_dsl::scene::{Connection, Joint, Part, Place, Scene};
use layout::backends::svg::SVGWriter;
use layout::core::base::Orientation;
use layout::core::color::Color;
use layout::core::geometry::{Point, Position};
use layout::core::style::{LineStyleKind, StyleAttr};
use layout::std_shapes::render::get_shape_size;
use layout::std_shapes::shapes::{Arrow, Element, LineEndKind, ShapeKind};
use layout::topo::layout::VisualGraph;

fn body_name(scene: &Scene, place: Place) -> &str {
    place.body.map_or("ground", |body| &scene.bodies[body].name)
}

fn title(part: &Part) -> String {
    if part.name.is_empty() { part.kind.clone() } else { format!("{} ({})", part.name, part.kind) }
}

fn target<'s>(scene: &'s Scene, connection: &'s Connection) -> &'s str {
    match connection {
        Connection::Volume(volume) => &scene.volumes[*volume].name,
        Connection::Mechanical(name) => name,
    }
}

/// Each item with the line that leads to it, and the one that goes on below it.
fn branches<T>(items: Vec<T>) -> impl DoubleEndedIterator<Item = (T, &'static str, &'static str)> {
    let last = items.len().saturating_sub(1);
    items
        .into_iter()
        .enumerate()
        .map(move |(i, item)| if i == last { (item, "└─", "   ") } else { (item, "├─", "│  ") })
}

pub fn text(scene: &Scene) -> String {
    let mut lines = Vec::new();
    if !scene.bodies.is_empty() {
        lines.extend(["Joints".to_owned(), "  ground".to_owned()]);
        let below = |body: Option<usize>, indent: String| {
            let joints: Vec<&Joint> = scene.joints.iter().filter(|joint| joint.ends[0].body == body).collect();
            branches(joints)
                .rev()
                .map(move |(joint, lead, trail)| (joint, format!("{indent}{lead}"), format!("{indent}{trail}")))
        };
        let mut pending: Vec<_> = below(None, "  ".to_owned()).collect();
        while let Some((joint, lead, trail)) = pending.pop() {
            let (Joint { name, kind, .. }, child) = (joint, body_name(scene, joint.ends[1]));
            if joint.is_cut {
                lines.push(format!("{lead} ╌╌▶ {child}, by the cut {name} ({kind})"));
            } else {
                lines.push(format!("{lead} {child}, on {name} ({kind})"));
                pending.extend(below(joint.ends[1].body, trail));
            }
        }
        for line in &scene.lines {
            let [from, to] = line.ends.map(|end| body_name(scene, end));
            lines.push(format!("  {from} ◀─ {} ─▶ {to}", line.name));
        }
    }
    let list = |lines: &mut Vec<String>, head: String, parts: Vec<(&Part, usize)>| {
        lines.push(head);
        for ((part, port), lead, _) in branches(parts) {
            let others = part.ports.iter().enumerate().filter(|other| other.0 != port);
            let others: Vec<String> = others.map(|(_, (name, to))| format!("{name}: {}", target(scene, to))).collect();
            let joint = if others.is_empty() { "" } else { " ── " };
            lines.push(format!("  {lead} {} of {}{joint}{}", part.ports[port].0, title(part), others.join(", ")));
        }
    };
    let mut users: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for part in &scene.parts {
        for (port, (_, to)) in part.ports.iter().enumerate() {
            let volume = if let Connection::Volume(volume) = to { Some(*volume) } else { None };
            users.entry((volume, target(scene, to))).or_default().push((part, port));
        }
    }
    let mut heading = "";
    for ((volume, name), parts) in users {
        let (section, kind) = match volume {
            None => ("Parts on the mechanism", ""),
            Some(volume) => ("Circuit", if scene.volumes[volume].is_source { " (source)" } else { " (volume)" }),
        };
        if std::mem::replace(&mut heading, section) != section {
            lines.push(section.to_owned());
        }
        list(&mut lines, format!("  {name}{kind}"), parts);
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

/// The joint tree as SVG, with its size.
fn joint_tree(scene: &Scene) -> (String, [i32; 2]) {
    const BODY: u32 = 0xf8_dd_94_ff;
    const JOINT: u32 = 0xfd_f4_dc_ff;
    let mut graph = VisualGraph::new(Orientation::TopToBottom);
    let mut add = |label: &str, color: u32, rounded: usize| {
        let (shape, look) =
            (ShapeKind::new_box(label), StyleAttr::new(Color::fast("black"), 1, Some(Color::new(color)), rounded, 11));
        let size = get_shape_size(Orientation::LeftToRight, &shape, look.font_size, false);
        let element = Element::create(shape, look, Orientation::LeftToRight, size);
        graph.add_node(Element {
            pos: Position::new(Point::zero(), size, Point::zero(), Point::new(16.0, 24.0)),
            ..element
        })
    };
    let (ground, bodies) =
        (add("ground", BODY, 0), Vec::from_iter(scene.bodies.iter().map(|it| add(&it.name, BODY, 0))));
    let lines = scene.lines.iter().map(|line| (format!("{}\ndistance", line.name), line.ends, LineStyleKind::Dotted));
    let joints = scene.joints.iter().map(|Joint { name, kind, is_cut, ends, .. }| match is_cut {
        true => (format!("{name}\n{kind} cut"), *ends, LineStyleKind::Dashed),
        false => (format!("{name}\n{kind}"), *ends, LineStyleKind::Normal),
    });
    let links = Vec::from_iter(joints.chain(lines).map(|(label, ends, style)| (add(&label, JOINT, 12), ends, style)));
    for (middle, ends, line_style) in links {
        let [from, to] = ends.map(|end| end.body.map_or(ground, |body| bodies[body]));
        let look = StyleAttr::new(Color::fast("black"), 1, None, 0, 11);
        let line = Arrow { end: LineEndKind::None, line_style, look, ..Arrow::simple("") };
        graph.add_edge(line.clone(), from, middle);
        graph.add_edge(line, middle, to);
    }
    let mut writer = SVGWriter::new();
    graph.do_it(false, false, false, &mut writer);
    let corners = graph.iter_nodes().map(|node| graph.pos(node).bbox(true).1);
    let size = corners.fold([0, 0], |[x, y], corner| [x.max(corner.x as i32), y.max(corner.y as i32)]);
    let picture = writer.finalize();
    (picture[picture.find("<svg").unwrap_or(0)..].to_owned(), size)
}

/// The circuit, and the joint tree below it. A browser shows an assembly's own sheet when its outline is clicked.
pub fn svg(model: &Model) -> Result<String, Failure> {
    let (scene, circuit) = (&model.scene, Diagram::of(model));
    if scene.bodies.len() + scene.joints.len() + scene.lines.len() > MOST_SYMBOLS
        || matches!(circuit, Err(Undrawn::TooLarge))
    {
        return Err(format!("a picture holds at most {MOST_SYMBOLS} hydraulic parts, and as many bodies and joints; leave out --out to draw the model as text").into());
    }
    let sheets = circuit.map_or(Vec::new(), |circuit| circuit.sheets);
    let [mut width, mut height] = [0, 1].map(|k| sheets.iter().map(|sheet| sheet.size[k]).max().unwrap_or(0));
    // The whole circuit comes last, as a style can hide only what follows the sheet that a link has named.
    let mut content = String::from_iter(sheets.iter().enumerate().rev().map(|(index, Sheet { content, .. })| {
        let shown = if index == 0 { "" } else { r#" display="none""# };
        format!("<g id=\"sheet-{index}\" class=\"circuit\"{shown}>{content}</g>\n")
    }));
    if !scene.bodies.is_empty() || sheets.is_empty() {
        let (tree, size) = joint_tree(scene);
        content += &format!("<g transform=\"translate(0 {height})\">{tree}</g>\n");
        (width, height) = (width.max(size[0]), height + size[1]);
    }
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\">\n\
         <style>{STYLE}.circuit:target {{ display: inline }}\n.circuit:target ~ .circuit {{ display: none }}</style>\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{content}</svg>\n"
    ))
}
