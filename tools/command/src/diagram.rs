//! Draws a model's joint tree and its circuit: as text for a terminal, or as SVG.

use std::collections::BTreeMap;

use flatmech::__private::Failure;
use flatmech_diagram::{Diagram, MOST_SYMBOLS, STYLE, Sheet, Undrawn};
use flatmech_dsl::Model;
use flatmech_dsl::scene::{Connection, Joint, Part, Place, Scene};
use quick_xml::escape::escape;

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

/// The joint tree as SVG, with its size. A body has a row to itself, set in from its parent's, so no line meets a box.
fn joint_tree(scene: &Scene) -> (String, [i32; 2]) {
    const ROW: i32 = 24;
    const INDENT: i32 = 28;
    /// The width of a character of a monospace font of 12 px, rounded up.
    const LETTER: i32 = 8;
    struct Branch<'s> {
        to: Place,
        name: &'s str,
        kind: String,
        closes_loop: bool,
    }
    let branches_from = |body: Option<usize>| {
        let joints = scene.joints.iter().filter(|joint| joint.ends[0].body == body).map(|joint| {
            let kind = if joint.is_cut { format!("{} cut", joint.kind) } else { joint.kind.to_string() };
            Branch { to: joint.ends[1], name: &joint.name, kind, closes_loop: joint.is_cut }
        });
        let lines = scene.lines.iter().filter(|line| line.ends[0].body == body);
        let lines =
            lines.map(|it| Branch { to: it.ends[1], name: &it.name, kind: "distance".into(), closes_loop: true });
        Vec::from_iter(lines.chain(joints))
    };
    let span = |text: &str| LETTER * (text.chars().count() as i32 + 1);
    let plate = |name: &str, [x, y]: [i32; 2], look: &str| {
        let frame =
            format!(r#"<rect x="{x}" y="{}" width="{}" height="18" stroke="black" {look}/>"#, y - 9, span(name));
        format!(r#"{frame}<text x="{}" y="{}">{}</text>"#, x + LETTER / 2, y + 4, escape(name))
    };
    let (solid, dashed) = (r##"fill="#f8dd94""##, r#"fill="none" stroke-dasharray="4 3""#);
    let (mut content, mut width, mut y) = (plate("ground", [INDENT, ROW], solid), 4 * INDENT, ROW);
    let mut pending = Vec::from_iter(branches_from(None).into_iter().rev().map(|branch| (branch, [INDENT, y])));
    while let Some((Branch { to, name, kind, closes_loop }, [parent_x, parent_y])) = pending.pop() {
        let (x, body) = (parent_x + INDENT, body_name(scene, to));
        let (name_x, kind_x) = (x + span(body) + LETTER, x + span(body) + LETTER + span(name));
        (width, y) = (width.max(kind_x + span(&kind)), y + ROW);
        content += &format!(
            "\n<path d=\"M{} {}V{y}H{x}\" fill=\"none\" stroke=\"black\"/>{}\
             <text x=\"{name_x}\" y=\"{base}\">{}</text><text x=\"{kind_x}\" y=\"{base}\" fill=\"grey\">{kind}</text>",
            parent_x + LETTER,
            parent_y + 9,
            plate(body, [x, y], if closes_loop { dashed } else { solid }),
            escape(name),
            base = y + 4,
        );
        if !closes_loop {
            pending.extend(branches_from(to.body).into_iter().rev().map(|branch| (branch, [x, y])));
        }
    }
    (format!(r#"<g font-family="monospace" font-size="12">{content}</g>"#), [width, y + ROW])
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
