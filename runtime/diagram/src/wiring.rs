//! Lays the lines on the grid, one volume after another. Each pin is joined to its volume's line by an A* search.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::arrange::Block;
use crate::geometry::{PITCH, Point, Rect, Side, plus, text_width};
use crate::glyph::Pin;

// What a line pays, against 2 for each pitch of its length.
const LENGTH: u32 = 2;
const BESIDE_SYMBOL: u32 = 1;
const BEND: u32 = 8;
const CROSSING: u32 = 8;
/// For each pitch inside an assembly that it has no business in.
const TRESPASS: u32 = 40;
/// For each pitch through a symbol, or on top of another line. So there is always a way, however crowded the sheet.
const CLASH: u32 = 2000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Volume(usize),
    Outline,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    is_solid: bool,
    is_beside_solid: bool,
    /// What runs through it upright, and what level. A corner or a joint takes both.
    owners: [Option<Owner>; 2],
    /// The innermost outline around it.
    outline: Option<usize>,
}

/// One run of a line, from a pin to another or to a joint.
pub struct Branch {
    pub points: Vec<Point>,
    pub is_pilot: bool,
    pub ends_in_joint: bool,
}

pub struct Grid {
    cells: Vec<Cell>,
    columns: i32,
    bounds: Rect,
    outlines: Vec<Rect>,
    /// How many pitches of line lie on a symbol or on another line.
    pub clashes: usize,
}

impl Grid {
    pub fn new(block: &Block) -> Self {
        let [columns, rows] = block.size.map(|length| length / PITCH + 1);
        let (cells, bounds) =
            (vec![Cell::default(); (columns * rows) as usize], Rect { low: [0, 0], high: block.size });
        let outlines = block.outlines.iter().map(|outline| outline.rect).collect();
        let mut grid = Self { cells, columns, bounds, outlines, clashes: 0 };
        for (index, outline) in block.outlines.iter().enumerate() {
            let Rect { low, high } = outline.rect;
            for point in outline.rect.points() {
                let cell = grid.cell(point);
                cell.outline = Some(index);
                cell.owners = [0, 1].map(|k| (point[k] == low[k] || point[k] == high[k]).then_some(Owner::Outline));
            }
            let label = plus(low, [PITCH; 2]);
            grid.fill(Rect { low: label, high: plus(label, [text_width(&outline.label), 0]) });
        }
        for symbol in &block.symbols {
            symbol.glyph.solids.iter().for_each(|solid| grid.fill(solid.moved(symbol.at)));
        }
        // No other line may shut a pin in.
        for pin in pins(block) {
            grid.cell(pin.side.from(pin.at, 1)).owners = [Some(Owner::Volume(pin.volume)); 2];
        }
        grid
    }

    fn index(&self, [x, y]: Point) -> usize {
        (y / PITCH * self.columns + x / PITCH) as usize
    }

    fn cell(&mut self, point: Point) -> &mut Cell {
        let index = self.index(point);
        &mut self.cells[index]
    }

    fn fill(&mut self, solid: Rect) {
        for point in (Rect { low: plus(solid.low, [-PITCH; 2]), high: plus(solid.high, [PITCH; 2]) }).points() {
            let cell = self.cell(point);
            cell.is_solid |= solid.distance(point) == 0;
            cell.is_beside_solid = true;
        }
    }

    /// Whether another volume's line runs just above or below a box. A name there would seem to be that line's.
    pub fn lies_along_another(&self, volume: usize, room: Rect) -> bool {
        let around = Rect { low: plus(room.low, [0, -PITCH]), high: plus(room.high, [0, PITCH]) };
        let cells = around.points().filter(|&point| self.bounds.distance(point) == 0);
        let mut owners = cells.flat_map(|point| self.cells[self.index(point)].owners);
        owners.any(|owner| matches!(owner, Some(Owner::Volume(other)) if other != volume))
    }

    /// Takes a box for a label, if nothing is in it yet.
    pub fn claim(&mut self, room: Rect) -> bool {
        let is_free = |point| {
            self.bounds.distance(point) == 0 && {
                let cell = &self.cells[self.index(point)];
                !cell.is_solid && cell.owners == [None; 2]
            }
        };
        let is_free = room.points().all(is_free);
        room.points().filter(|_| is_free).for_each(|point| self.cell(point).is_solid = true);
        is_free
    }

    /// Joins the pins of one volume: the working ports first, and of those always the nearest next.
    pub fn connect(&mut self, mut pins: Vec<Pin>) -> Vec<Branch> {
        pins.sort_by_key(|pin| pin.is_pilot);
        let is_welcome =
            Vec::from_iter(self.outlines.iter().map(|rect| pins.iter().any(|pin| rect.distance(pin.at) == 0)));
        let first = pins.remove(0);
        let mut line = vec![first.side.from(first.at, 1)];
        let mut branches: Vec<Branch> = Vec::new();
        let distance = |line: &[Point], pin: &Pin| line.iter().map(|&point| Rect::at(point).distance(pin.at)).min();
        while let Some(next) = (0..pins.len()).min_by_key(|&k| (pins[k].is_pilot, distance(&line, &pins[k]))) {
            let pin = pins.remove(next);
            let mut points = self.search(&pin, &line, &is_welcome);
            line.extend(&points[1..]);
            points.extend(branches.is_empty().then_some(first.at));
            self.occupy(pin.volume, &points);
            branches.push(Branch { points, is_pilot: pin.is_pilot, ends_in_joint: !branches.is_empty() });
        }
        branches
    }

    fn occupy(&mut self, volume: usize, points: &[Point]) {
        let own = Some(Owner::Volume(volume));
        for (k, &point) in points.iter().enumerate().skip(1) {
            let Some(&after) = points.get(k + 1) else {
                self.cell(point).owners = [own; 2];
                break;
            };
            let cell = self.cell(point);
            let ways = [0, 1].map(|way| [points[k - 1], after].iter().any(|other| other[way] == point[way]));
            let clashes =
                cell.is_solid || (0..2).any(|way| ways[way] && cell.owners[way].is_some_and(|it| Some(it) != own));
            (0..2).filter(|&way| ways[way]).for_each(|way| cell.owners[way] = own);
            self.clashes += usize::from(clashes);
        }
    }

    /// The cheapest way from a pin to any point of a line.
    fn search(&self, pin: &Pin, line: &[Point], is_welcome: &[bool]) -> Vec<Point> {
        let is_foreign = |owner: Option<Owner>| owner.is_some_and(|owner| owner != Owner::Volume(pin.volume));
        let mut is_goal = vec![false; self.cells.len()];
        line.iter().for_each(|&point| is_goal[self.index(point)] = true);
        let around = line.iter().fold(Rect::at(line[0]), |rect, &point| rect.joined(Rect::at(point)));
        let state = |point, side: Side| 4 * self.index(point) + side as usize;
        let mut came_by: Vec<Option<Side>> = vec![None; 4 * self.cells.len()];
        let start = pin.side.from(pin.at, 1);
        let mut pending = BinaryHeap::from([Reverse((0, 0, start, pin.side as usize, pin.side as usize))]);
        while let Some(Reverse((_, cost, point, side, before))) = pending.pop() {
            let (side, cell) = (Side::ALL[side], &self.cells[self.index(point)]);
            if came_by[state(point, side)].is_some() {
                continue;
            }
            came_by[state(point, side)] = Some(Side::ALL[before]);
            // A joint where another line crosses would join that too.
            let is_crossed = cell.owners.into_iter().any(is_foreign);
            if is_goal[self.index(point)] && (!is_crossed || cost >= CLASH) {
                let back = |&(point, side): &(Point, Side)| {
                    let before = came_by[state(point, side)]?;
                    ((point, side) != (start, pin.side)).then(|| (side.from(point, -1), before))
                };
                let mut points = Vec::from_iter(std::iter::successors(Some((point, side)), back).map(|it| it.0));
                points.push(pin.at);
                points.reverse();
                return points;
            }
            for way in Side::ALL.into_iter().filter(|&way| way != side.opposite()) {
                let next = way.from(point, 1);
                if self.bounds.distance(next) > 0 || came_by[state(next, way)].is_some() {
                    continue;
                }
                let ahead = &self.cells[self.index(next)];
                let [along, across] =
                    [way.is_level(), !way.is_level()].map(|it| is_foreign(ahead.owners[usize::from(it)]));
                let tolls = [
                    (true, LENGTH),
                    (ahead.is_beside_solid, BESIDE_SYMBOL),
                    (way != side, BEND),
                    (across, CROSSING),
                    (ahead.outline.is_some_and(|outline| !is_welcome[outline]), TRESPASS),
                    (ahead.is_solid || along || (way != side && is_crossed), CLASH),
                ];
                let cost = cost + tolls.into_iter().filter(|toll| toll.0).map(|toll| toll.1).sum::<u32>();
                let hope = cost + LENGTH * (around.distance(next) / PITCH) as u32;
                pending.push(Reverse((hope, cost, next, way as usize, side as usize)));
            }
        }
        unreachable!("every point of the grid can be reached")
    }
}

/// Every pin of a block, in the block's own axes.
pub fn pins(block: &Block) -> impl Iterator<Item = Pin> {
    (block.symbols.iter())
        .flat_map(|symbol| symbol.glyph.pins.iter().map(|pin| Pin { at: plus(pin.at, symbol.at), ..pin.clone() }))
}
