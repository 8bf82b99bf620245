//! Draws a model's joint tree and its circuit: as text for a terminal, or as SVG.

use std::collections::BTreeMap;

use flatmech::__private::Failure;
use flatmech_dsl::scene::{Connection, Joint, Part, Place, Scene};
use layout::adt::dag::NodeHandle;
use layout::backends::svg::SVGWriter;
use layout::core::base::Orientation;
use layout::core::color::Color;
use layout::core::style::{LineStyleKind, StyleAttr};
use layout::std_shapes::render::get_shape_size;
use layout::std_shapes::shapes::{Arrow, Element, LineEndKind, ShapeKind};
use layout::topo::layout::VisualGraph;

/// The layout's time grows with the square of this.
const MOST_BOXES: usize = 400;
/// A picture of more parts than this shows each assembly as one box.
const MOST_PARTS: usize = 16;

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

/// Merges the parts inside each of the model's own parts, and hides the volumes that nothing else uses.
fn assemblies(scene: &Scene) -> Vec<Part> {
    let owner = |name: &str| name.split('.').next().unwrap_or(name).to_owned();
    let mut merged: Vec<Part> = Vec::new();
    for part in &scene.parts {
        if !part.name.contains('.') {
            merged.push(part.clone());
            continue;
        }
        let name = owner(&part.name);
        let index = merged.iter().position(|known| known.name == name).unwrap_or(merged.len());
        merged.extend((index == merged.len()).then(|| Part {
            name: name.clone(),
            kind: String::new(),
            ports: Vec::new(),
        }));
        for (_, to) in &part.ports {
            let mut users = scene.parts.iter().filter(|other| other.ports.iter().any(|port| port.1 == *to));
            let is_inner = matches!(to, Connection::Volume(_))
                && owner(target(scene, to)) == name
                && users.all(|user| owner(&user.name) == name);
            let port = (String::new(), to.clone());
            if !is_inner && !merged[index].ports.contains(&port) {
                merged[index].ports.push(port);
            }
        }
    }
    merged
}

struct Drawing<'s> {
    graph: VisualGraph,
    boxes: BTreeMap<&'s str, NodeHandle>,
}

impl<'s> Drawing<'s> {
    fn add(&mut self, label: &str, color: u32, rounded: usize) -> NodeHandle {
        let (shape, look) =
            (ShapeKind::new_box(label), StyleAttr::new(Color::fast("black"), 1, Some(Color::new(color)), rounded, 13));
        let size = get_shape_size(Orientation::LeftToRight, &shape, look.font_size, false);
        self.graph.add_node(Element::create(shape, look, Orientation::LeftToRight, size))
    }

    /// The box of a body, an axis or a volume.
    fn named(&mut self, name: &'s str, label: &str, color: u32, rounded: usize) -> NodeHandle {
        let node = self.boxes.get(name).copied().unwrap_or_else(|| self.add(label, color, rounded));
        self.boxes.insert(name, node);
        node
    }

    fn join(&mut self, [from, to]: [NodeHandle; 2], label: &str, line_style: LineStyleKind) {
        let look = StyleAttr::new(Color::fast("black"), 1, None, 0, 11);
        self.graph.add_edge(Arrow { end: LineEndKind::None, line_style, look, ..Arrow::simple(label) }, from, to);
    }
}

pub fn svg(scene: &Scene) -> Result<String, Failure> {
    const BODY: u32 = 0xf8_dd_94_ff;
    const AXIS: u32 = 0xfd_f4_dc_ff;
    const SOURCE: u32 = 0x8f_b8_ea_ff;
    const VOLUME: u32 = 0xd5_e5_f8_ff;
    const PART: u32 = 0xee_f0_f2_ff;
    if scene.bodies.len() + scene.joints.len() + scene.lines.len() + scene.volumes.len() + scene.parts.len()
        > MOST_BOXES
    {
        return Err(
            format!("a picture holds at most {MOST_BOXES} boxes; leave out --out to draw the model as text").into()
        );
    }
    let parts = if scene.parts.len() > MOST_PARTS { assemblies(scene) } else { scene.parts.clone() };
    let mut drawing = Drawing { graph: VisualGraph::new(Orientation::TopToBottom), boxes: BTreeMap::new() };
    drawing.named("ground", "ground", BODY, 0);
    let lines = scene
        .lines
        .iter()
        .map(|line| (&line.name, format!("{}\ndistance", line.name), line.ends, LineStyleKind::Dotted));
    let joints = scene.joints.iter().map(|Joint { name, kind, is_cut, ends, .. }| match is_cut {
        true => (name, format!("{name}\n{kind} cut"), *ends, LineStyleKind::Dashed),
        false => (name, format!("{name}\n{kind}"), *ends, LineStyleKind::Normal),
    });
    for (name, label, ends, style) in joints.chain(lines) {
        let [from, to] = ends.map(|end| body_name(scene, end)).map(|body| drawing.named(body, body, BODY, 0));
        let middle = drawing.add(&label, AXIS, 12);
        drawing.boxes.insert(name, middle);
        drawing.join([from, middle], "", style);
        drawing.join([middle, to], "", style);
    }
    for part in parts.iter().filter(|part| !part.ports.is_empty()) {
        let node = drawing.add(format!("{}\n{}", part.name, part.kind).trim(), PART, 0);
        for (port, to) in &part.ports {
            let name = target(scene, to);
            let (color, is_new) = match to {
                Connection::Volume(volume) if scene.volumes[*volume].is_source => (SOURCE, true),
                Connection::Volume(_) => (VOLUME, !drawing.boxes.contains_key(name)),
                Connection::Mechanical(_) => (AXIS, true),
            };
            // One freedom of a joint, such as `hitch.turn`, stands in the joint's box.
            let joint = name.rsplit_once('.').map(|(joint, _)| joint).filter(|joint| drawing.boxes.contains_key(joint));
            // As on any circuit diagram, a tank is drawn wherever a line leads to it.
            let other = match color {
                SOURCE => drawing.add(name, color, 12),
                _ => drawing.named(joint.unwrap_or(name), name, color, 12),
            };
            // Oil runs down the page: from the sources, through each part, to the volumes that it is first to name.
            let ends = if color == VOLUME && is_new || color == AXIS { [node, other] } else { [other, node] };
            drawing.join(ends, if color == AXIS || port == name { "" } else { port }, LineStyleKind::Normal);
        }
    }
    let mut svg = SVGWriter::new();
    drawing.graph.do_it(false, false, false, &mut svg);
    Ok(svg.finalize())
}
