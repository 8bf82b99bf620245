//! Places a sheet's symbols. Each branch of the circuit is a layered drawing, and the branches stand side by side.

use layout::backends::svg::SVGWriter;
use layout::core::base::Orientation;
use layout::core::geometry::{Point as Place, Position};
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;

use crate::geometry::{PITCH, Point, Rect, Side, plus, rounded_up, text_width};
use crate::glyph::{Glyph, Pin, circle, path};
use crate::network::{Device, Network, Role};
use crate::symbols::Figure;

/// A sheet opens its assemblies level by level, for as long as it then has no more symbols than this.
const OPEN_SYMBOLS: usize = 48;
/// Branches that would make a row wider than this go into the next.
const ROW_WIDTH: i32 = 1400;
/// The room for lines between two symbols: beside each other, and one above the other.
const GAP: Point = [30, 40];
const ROW_GAP: i32 = 60;
/// Inside an outline.
const MARGIN: i32 = 20;
/// A line that feeds this many is a main, and runs below the branches.
const MAIN_CONSUMERS: usize = 3;

#[derive(Clone)]
pub struct Symbol {
    pub at: Point,
    pub glyph: Glyph,
    pub title: String,
}

#[derive(Clone)]
pub struct Outline {
    pub assembly: usize,
    pub rect: Rect,
    pub label: String,
}

/// Things that move as one, with their top left corner at the origin.
#[derive(Clone, Default)]
pub struct Block {
    pub size: Point,
    pub symbols: Vec<Symbol>,
    /// The outer ones come first.
    pub outlines: Vec<Outline>,
    roles: Vec<(usize, Role)>,
}

impl Block {
    fn of(glyph: Glyph, title: String, roles: Vec<(usize, Role)>) -> Self {
        let bounds = glyph.bounds();
        let symbols = vec![Symbol { at: bounds.low.map(|low| -low), glyph, title }];
        Self { size: bounds.size(), symbols, outlines: Vec::new(), roles }
    }

    pub fn add(&mut self, other: Self, at: Point) {
        self.size = [0, 1].map(|k| self.size[k].max(at[k] + other.size[k]));
        self.symbols.extend(other.symbols.into_iter().map(|it| Symbol { at: plus(it.at, at), ..it }));
        self.outlines.extend(other.outlines.into_iter().map(|it| Outline { rect: it.rect.moved(at), ..it }));
    }
}

/// What a sheet shows of an assembly, or of the whole model.
pub fn sheet(network: &Network<'_>, group: Option<usize>) -> Block {
    let arranger = Arranger { network };
    let deepest = network.outlined.len();
    let depth = (1..=deepest).take_while(|&depth| arranger.count(group, depth) <= OPEN_SYMBOLS).last().unwrap_or(0);
    let mut blocks = arranger.content(group, depth);
    let shared = group.map(|assembly| (assembly, network.shared_volumes(assembly)));
    blocks
        .extend(shared.iter().flat_map(|(assembly, shared)| shared.iter().map(|it| arranger.terminal(*assembly, *it))));
    arrange(blocks)
}

struct Arranger<'n, 'm> {
    network: &'n Network<'m>,
}

impl Arranger<'_, '_> {
    fn count(&self, group: Option<usize>, depth: usize) -> usize {
        let (devices, inner) = self.network.content(group);
        let inside = |assembly| if depth == 0 { 1 } else { self.count(Some(assembly), depth - 1) };
        devices.len() + inner.into_iter().map(inside).sum::<usize>()
    }

    /// A name as it reads within an outline.
    fn within<'t>(&self, group: Option<usize>, name: &'t str) -> &'t str {
        let prefix = group.map(|assembly| format!("{}.", self.network.scene.assemblies[assembly].name));
        prefix.and_then(|prefix| name.strip_prefix(&prefix)).unwrap_or(name)
    }

    /// The blocks in an assembly, of which those `depth` levels further in are closed.
    fn content(&self, group: Option<usize>, depth: usize) -> Vec<Block> {
        let (devices, inner) = self.network.content(group);
        let inner = inner.into_iter().map(|assembly| self.assembly(assembly, group, depth));
        devices.into_iter().map(|device| self.device(device, group)).chain(inner).collect()
    }

    fn device(&self, device: &Device, group: Option<usize>) -> Block {
        let (mut glyph, name) = (device.glyph.clone(), self.within(group, &device.name));
        let [width, height] = glyph.size();
        let at = match device.figure {
            Figure::Cylinder => [30, -10],
            Figure::Motor | Figure::Accumulator | Figure::Shuttle => [50, 0],
            Figure::Directional => [width - 70, 0],
            Figure::PressureValve | Figure::Counterbalance => [width / 2 + 10, 0],
            Figure::Pump | Figure::Splitter | Figure::Unknown => [width + PITCH, 20],
            _ => [width + PITCH, height / 2 / PITCH * PITCH],
        };
        glyph.name(at, if name.is_empty() { &device.kind } else { name });
        Block::of(glyph, device.title.clone(), device.roles.clone())
    }

    /// Where a line goes on to something that this sheet does not show.
    fn terminal(&self, assembly: usize, (volume, role): (usize, Option<Role>)) -> Block {
        let (side, role) = match role {
            Some(Role::Supplier) => (Side::Down, Role::Consumer),
            _ => (Side::Up, Role::Supplier),
        };
        let (at, name) = ([0, if side == Side::Up { 0 } else { 20 }], self.port_name(assembly, volume));
        let mut glyph = Glyph::new([0, 20], path(&format!("M0 {}V10", at[1])) + &circle([0, 10], 3, "blank"));
        glyph.pins.push(Pin { volume, at, side, is_pilot: false });
        glyph.name([PITCH, 10], name);
        Block::of(glyph, self.network.scene.volumes[volume].name.clone(), vec![(volume, role)])
    }

    fn port_name(&self, assembly: usize, volume: usize) -> &str {
        let (scene, wanted) = (self.network.scene, flatmech_dsl::scene::Connection::Volume(volume));
        let port = scene.assemblies[assembly].ports.iter().find(|port| port.1 == wanted);
        port.map_or_else(|| self.within(Some(assembly), &scene.volumes[volume].name), |port| &port.0)
    }

    fn assembly(&self, assembly: usize, group: Option<usize>, depth: usize) -> Block {
        let (network, shared) = (self.network, self.network.shared_volumes(assembly));
        let mut label = self.within(group, &network.scene.assemblies[assembly].name).to_owned();
        let content = if depth > 0 {
            self.content(Some(assembly), depth - 1)
        } else {
            // A closed assembly shows its chief symbol, and an end for each line that this does not take.
            let inside = Vec::from_iter(network.devices.iter().filter(|device| network.is_inside(device, assembly)));
            let chief = inside.iter().rev().max_by_key(|device| device.figure.weight());
            label += &format!(" +{}", inside.len() - 1);
            let others = shared.iter().filter(|(volume, _)| chief.is_none_or(|chief| !chief.is_on(*volume)));
            let facing_out = |role| Some(if role == Some(Role::Supplier) { Role::Consumer } else { Role::Supplier });
            let ends = others.map(|&(volume, role)| self.terminal(assembly, (volume, facing_out(role))));
            chief.map(|chief| self.device(chief, Some(assembly))).into_iter().chain(ends).collect()
        };
        let (content, mut block) = (arrange(content), Block::default());
        let size = [content.size[0].max(text_width(&label) + PITCH) + 2 * MARGIN, content.size[1] + 2 * MARGIN + PITCH];
        block.outlines.push(Outline { assembly, rect: Rect { low: [0, 0], high: size }, label });
        block.add(content, [MARGIN, MARGIN + PITCH]);
        let roles = shared.into_iter().filter_map(|(volume, role)| Some((volume, role?))).collect();
        Block { size, roles, ..block }
    }
}

/// Pairs of blocks on one line, of which the first should stand below the second.
fn orderings(blocks: &[Block]) -> Vec<[usize; 2]> {
    let on_lines =
        Vec::from_iter((0..blocks.len()).flat_map(|k| blocks[k].roles.iter().map(move |&(v, role)| (k, v, role))));
    let is_main =
        |volume| on_lines.iter().filter(|it| (it.1, it.2) == (volume, Role::Consumer)).count() >= MAIN_CONSUMERS;
    let mut pairs = Vec::new();
    for &(upper, volume, role) in on_lines.iter().filter(|it| it.2 != Role::Consumer || !is_main(it.1)) {
        let lower = on_lines.iter().filter(|it| it.1 == volume && it.2 < role && it.0 != upper);
        let nearest = lower.clone().map(|it| it.2).max();
        pairs.extend(lower.filter(|it| Some(it.2) == nearest).map(|it| [it.0, upper]));
    }
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

fn arrange(blocks: Vec<Block>) -> Block {
    let pairs = orderings(&blocks);
    let mut branch_of: Vec<usize> = (0..blocks.len()).collect();
    for pair in &pairs {
        let [a, b] = pair.map(|block| branch_of[block]);
        branch_of.iter_mut().filter(|branch| **branch == a.max(b)).for_each(|branch| *branch = a.min(b));
    }
    let members = |branch| Vec::from_iter((0..blocks.len()).filter(|&block| branch_of[block] == branch));
    let mut branches: Vec<Vec<usize>> = (0..blocks.len()).map(members).filter(|it| !it.is_empty()).collect();
    // What feeds the mains comes before what they feed.
    let draws_from_outside = |branch: &Vec<usize>| {
        let roles = branch.iter().flat_map(|&block| &blocks[block].roles);
        roles
            .clone()
            .any(|&(volume, role)| role == Role::Consumer && roles.clone().all(|it| *it != (volume, Role::Supplier)))
    };
    branches.sort_by_key(draws_from_outside);
    in_rows(branches.iter().map(|branch| layered(&blocks, branch, &pairs)).collect())
}

fn layered(blocks: &[Block], branch: &[usize], pairs: &[[usize; 2]]) -> Block {
    let place = |[x, y]: Point| Place::new(x.into(), y.into());
    let mut graph = VisualGraph::new(Orientation::TopToBottom);
    let nodes = branch.iter().map(|&block| {
        let size = place(blocks[block].size);
        let element = Element::create(ShapeKind::None, StyleAttr::simple(), Orientation::LeftToRight, size);
        graph.add_node(Element { pos: Position::new(Place::zero(), size, Place::zero(), place(GAP)), ..element })
    });
    let nodes: Vec<_> = nodes.collect();
    for pair in pairs {
        if let [Ok(lower), Ok(upper)] = pair.map(|block| branch.binary_search(&block)) {
            graph.add_edge(Arrow::simple(""), nodes[upper], nodes[lower]);
        }
    }
    graph.do_it(false, false, false, &mut SVGWriter::new());
    let corners = nodes.iter().map(|&node| graph.pos(node).bbox(false).0);
    let corners: Vec<Point> =
        corners.map(|corner| [corner.x, corner.y].map(|it| rounded_up(it.round() as i32))).collect();
    let least = [0, 1].map(|k| -corners.iter().map(|corner| corner[k]).min().unwrap_or(0));
    let mut whole = Block::default();
    branch.iter().zip(corners).for_each(|(&block, corner)| whole.add(blocks[block].clone(), plus(corner, least)));
    whole
}

/// Rows of about equal width, the first at the bottom, in each of which the branches stand on one line.
fn in_rows(branches: Vec<Block>) -> Block {
    let total: i32 = branches.iter().map(|branch| branch.size[0] + GAP[0]).sum();
    let target = total / (1 + (total - GAP[0]).max(0) / ROW_WIDTH);
    let mut rows: Vec<Vec<Block>> = vec![Vec::new()];
    let mut filled = 0;
    for branch in branches {
        if filled > 0 && filled + branch.size[0] / 2 > target {
            rows.push(Vec::new());
            filled = 0;
        }
        filled += branch.size[0] + GAP[0];
        rows.last_mut().expect("there is a first row").push(branch);
    }
    let (mut whole, mut top) = (Block::default(), 0);
    for row in rows.into_iter().rev() {
        let (bottom, mut left) = (top + row.iter().map(|branch| branch.size[1]).max().unwrap_or(0), 0);
        for branch in row {
            let [width, height] = branch.size;
            whole.add(branch, [left, bottom - height]);
            left += width + GAP[0];
        }
        top = bottom + ROW_GAP;
    }
    whole
}
