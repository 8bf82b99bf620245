//! One picture of the circuit, or of an assembly in it.

use std::collections::BTreeMap;

use crate::arrange::{self, Block, Outline};
use crate::geometry::{PITCH, Point, Rect, plus, text_width};
use crate::glyph::{Pin, circle, dashed, path, text};
use crate::network::Network;
use crate::wiring::{self, Branch, Grid};

/// Around the symbols, for the mains and the heading.
const BORDER: i32 = 50;
/// A page writes a line's pressure after its name.
const READOUT: &str = " 000 bar";

/// The style that every sheet needs. It applies within an element of the class `circuit`.
pub const STYLE: &str = "\
.circuit path, .circuit circle { fill: none; stroke: currentColor; stroke-width: 1.2px; stroke-linejoin: round }
.circuit { color: #1d232b; font: 11px sans-serif }
.circuit .line path { stroke-width: 2px; vector-effect: non-scaling-stroke }
.circuit .pilot, .circuit .line .pilot { stroke-dasharray: 4 3; stroke-width: 1.2px }
.circuit .filled { fill: currentColor }
.circuit .blank { fill: white }
.circuit .outline { fill: #59626e; fill-opacity: 0.04; stroke: #8d949e; stroke-dasharray: 12 3 2 3 }
.circuit .port { font-size: 9px; fill: #59626e }
.circuit .end { text-anchor: end }
.circuit .volume { font-size: 10px; font-style: italic }
.circuit a text { fill: #2563b0 }
.circuit a:hover .outline { fill-opacity: 0.1 }
";

/// A picture.
pub struct Sheet {
    /// The width and the height, in pixels.
    pub size: Point,
    /// SVG elements, which need the [`STYLE`].
    pub content: String,
    /// How many pitches of line lie on a symbol or along another line, for want of room.
    pub clashes: usize,
}

impl Sheet {
    pub(crate) fn of(network: &Network<'_>, group: Option<usize>) -> Self {
        let (mut block, heading) = (Block::default(), heading(network, group));
        block.add(arrange::sheet(network, group), [BORDER; 2]);
        block.size = plus(block.size, [BORDER; 2]);
        block.size[0] = block.size[0].max(heading.width);

        let mut on_volumes: BTreeMap<usize, Vec<Pin>> = BTreeMap::new();
        wiring::pins(&block).for_each(|pin| on_volumes.entry(pin.volume).or_default().push(pin));
        let mut on_volumes = Vec::from_iter(on_volumes.into_iter().filter(|(_, pins)| pins.len() > 1));
        // Short lines have the least choice, so they go first.
        on_volumes.sort_by_key(|(volume, pins)| {
            let spread = pins.iter().fold(Rect::at(pins[0].at), |rect, pin| rect.joined(Rect::at(pin.at))).size();
            (network.is_signal[*volume], spread[0] + spread[1])
        });
        let mut grid = Grid::new(&block);
        grid.claim(Rect { low: [0, 0], high: [block.size[0], 2 * PITCH] });
        let lines = Vec::from_iter(on_volumes.into_iter().map(|(volume, pins)| (volume, grid.connect(pins))));

        let mut content = heading.svg;
        content.extend(block.outlines.iter().map(|it| outline(network, it)));
        for (volume, branches) in &lines {
            let name = &network.scene.volumes[*volume].name;
            let strokes: String = branches.iter().map(|branch| stroke(branch, network.is_signal[*volume])).collect();
            content += &format!(r#"<g class="line" data-volume="{volume}"><title>{name}</title>{strokes}</g>"#);
            let short = name.rsplit('.').next().unwrap_or(name);
            content.extend([name, short].into_iter().find_map(|name| label(&mut grid, *volume, name, branches)));
        }
        for symbol in &block.symbols {
            let ([x, y], title, strokes) = (symbol.at, &symbol.title, &symbol.glyph.strokes);
            content += &format!("<g transform=\"translate({x} {y})\"><title>{title}</title>{strokes}</g>\n");
        }
        Self { size: block.size, content, clashes: grid.clashes }
    }
}

fn link(network: &Network<'_>, group: Option<usize>, content: &str) -> String {
    let sheet = network.outlined.iter().position(|&assembly| Some(assembly) == group).map_or(0, |place| place + 1);
    format!(r##"<a href="#sheet-{sheet}">{content}</a>"##)
}

struct Heading {
    svg: String,
    width: i32,
}

/// An assembly's sheet names it, and leads back to the one around it.
fn heading(network: &Network<'_>, group: Option<usize>) -> Heading {
    let Some(assembly) = group else { return Heading { svg: String::new(), width: 0 } };
    let own = &network.scene.assemblies[assembly];
    let (back, name) = ("← Back", format!("{} ({})", own.name, own.kind));
    let left = 2 * PITCH + text_width(back);
    let svg = link(network, network.parent_of(assembly), &text([PITCH, 16], "", back)) + &text([left, 16], "", &name);
    Heading { svg, width: left + text_width(&name) + PITCH }
}

fn outline(network: &Network<'_>, Outline { assembly, rect, label }: &Outline) -> String {
    let (own, [x, y], [width, height]) = (&network.scene.assemblies[*assembly], rect.low, rect.size());
    let title = format!("<title>{} ({})\nClick to open it</title>", own.name, own.kind);
    let frame = format!(r#"<rect class="outline" x="{x}" y="{y}" width="{width}" height="{height}"/>"#);
    link(network, Some(*assembly), &(title + &frame + &text([x + 6, y + 14], "", label)))
}

fn stroke(branch: &Branch, is_signal: bool) -> String {
    let points = &branch.points;
    let is_corner =
        |&k: &usize| k == 0 || k + 1 == points.len() || (0..2).all(|way| points[k - 1][way] != points[k + 1][way]);
    let corners =
        Vec::from_iter((0..points.len()).filter(is_corner).map(|k| format!("{} {}", points[k][0], points[k][1])));
    let line = if is_signal || branch.is_pilot { dashed } else { path }(&format!("M{}", corners.join("L")));
    let joint = points.last().filter(|_| branch.ends_in_joint).map(|&end| circle(end, 2, "filled"));
    line + &joint.unwrap_or_default()
}

/// A line's name, in the first free place beside it and along no other, looking from the middle of its first branch.
fn label(grid: &mut Grid, volume: usize, name: &str, branches: &[Branch]) -> Option<String> {
    let width = text_width(&format!("{name}{READOUT}")) - 2 * PITCH;
    let mut points = branches.iter().flat_map(|branch| {
        let (before, after) = branch.points.split_at(branch.points.len() / 2);
        after.iter().chain(before.iter().rev())
    });
    let (at, class) = points.find_map(|&point| {
        let places = [
            ([0, -PITCH], ""),
            ([PITCH, 0], ""),
            ([-PITCH - width, 0], "end"),
            ([0, PITCH], ""),
            ([-width, -PITCH], "end"),
            ([-width, PITCH], "end"),
        ];
        let mut places = places.into_iter().map(|(offset, class)| (plus(point, offset), class));
        places.find(|&(low, _)| {
            let room = Rect { low, high: plus(low, [width, 0]) };
            !grid.lies_along_another(volume, room) && grid.claim(room)
        })
    })?;
    let at = plus(at, [if class.is_empty() { -5 } else { width + 5 }, 4]);
    Some(text(at, &format!("volume {class}"), &format!(r#"{name}<tspan data-pressure="{volume}"></tspan>"#)))
}
