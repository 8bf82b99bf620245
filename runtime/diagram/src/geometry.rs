//! Points and boxes on a sheet, in pixels, with y downward.

/// Pins and lines keep to a grid of this pitch.
pub const PITCH: i32 = 10;

pub type Point = [i32; 2];

pub fn plus(a: Point, b: Point) -> Point {
    [a[0] + b[0], a[1] + b[1]]
}

/// The next multiple of the pitch.
pub fn rounded_up(length: i32) -> i32 {
    (length + PITCH - 1).div_euclid(PITCH) * PITCH
}

/// Enough for any usual sans-serif face at the sheet's size.
pub fn text_width(text: &str) -> i32 {
    rounded_up(13 * text.chars().count() as i32 / 2 + 6)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Up,
    Right,
    Down,
    Left,
}

impl Side {
    pub const ALL: [Self; 4] = [Self::Up, Self::Right, Self::Down, Self::Left];

    pub fn opposite(self) -> Self {
        Self::ALL[(self as usize + 2) % 4]
    }

    pub fn is_level(self) -> bool {
        matches!(self, Self::Left | Self::Right)
    }

    /// The point some pitches that way.
    pub fn from(self, point: Point, pitches: i32) -> Point {
        plus(point, [[0, -1], [1, 0], [0, 1], [-1, 0]][self as usize].map(|part| part * pitches * PITCH))
    }
}

/// Its edges belong to it.
#[derive(Clone, Copy, Debug)]
pub struct Rect {
    pub low: Point,
    pub high: Point,
}

impl Rect {
    pub fn at(point: Point) -> Self {
        Self { low: point, high: point }
    }

    pub fn size(self) -> Point {
        [0, 1].map(|k| self.high[k] - self.low[k])
    }

    pub fn moved(self, by: Point) -> Self {
        Self { low: plus(self.low, by), high: plus(self.high, by) }
    }

    pub fn joined(self, other: Self) -> Self {
        Self {
            low: [0, 1].map(|k| self.low[k].min(other.low[k])),
            high: [0, 1].map(|k| self.high[k].max(other.high[k])),
        }
    }

    /// Along the grid's lines.
    pub fn distance(self, point: Point) -> i32 {
        (0..2).map(|k| (self.low[k] - point[k]).max(point[k] - self.high[k]).max(0)).sum()
    }

    /// The grid's points in it. Its corners must be on the grid.
    pub fn points(self) -> impl Iterator<Item = Point> {
        let along = move |k: usize| (self.low[k]..=self.high[k]).step_by(PITCH as usize);
        along(1).flat_map(move |y| along(0).map(move |x| [x, y]))
    }
}
