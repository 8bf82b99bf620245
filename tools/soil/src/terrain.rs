//! The height field: a column of soil at each point, which compacts and slumps.

use std::ops::Range;

use flatmech::ground::{Ground, HeightField};
use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::bounded::{Bounded, Worklist};
use crate::description::{Material, Site};

/// Slopes are limited toward eight neighbours, so a pile is an octagon, up to 8% steeper between
/// those directions than along them. This share of the limit splits that error.
const OCTAGON: f64 = 0.96;
/// A slope that is past its limit by less than this stands.
const SLOPE_TOLERANCE: f64 = 0.004;
/// Every unsteady column is visited once in this time, unless that is more than `MOST_SLUMPS` a step.
const SLUMP_PERIOD: f64 = 0.012;
const MOST_SLUMPS: usize = 300;
/// The time constant with which soil sinks under a load.
const COMPACTION_TIME: f64 = 0.04;
/// A column that would sink by less than this stands, so that a parked wheel changes nothing.
const LEAST_SINKAGE: f64 = 1e-4;
/// How many wheels keep loose soil from settling under them. Any more let it.
const MOST_TREADS: usize = 256;
const NEIGHBOURS: [[isize; 2]; 8] = [[1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [-1, -1], [1, -1], [-1, 1]];

/// Where the height field's points are. A row runs along x, and rows follow one another along z.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Grid {
    /// The x and z of the first point.
    pub corner: [f64; 2],
    /// The distance between points.
    pub spacing: f64,
    /// The points in a row, and the rows.
    pub counts: [usize; 2],
}

impl Grid {
    /// The x and z of a point.
    #[must_use]
    pub fn place(&self, index: usize) -> [f64; 2] {
        self.place_of([index % self.counts[0], index / self.counts[0]]).into()
    }

    fn place_of(&self, [column, row]: [usize; 2]) -> DVec2 {
        DVec2::from(self.corner) + self.spacing * DVec2::new(f64::from(column as u32), f64::from(row as u32))
    }

    pub(crate) fn area(&self) -> f64 {
        self.spacing * self.spacing
    }

    /// The nearest point.
    pub(crate) fn index(&self, place: DVec2) -> usize {
        let along = |k: usize| (((place[k] - self.corner[k]) / self.spacing + 0.5) as usize).min(self.counts[k] - 1);
        along(1) * self.counts[0] + along(0)
    }

    /// The columns and the rows of a rectangle.
    fn spans(self, least: DVec2, most: DVec2) -> [Range<usize>; 2] {
        let first_past =
            |place: DVec2, k: usize| (((place[k] - self.corner[k]) / self.spacing + 1.0) as usize).min(self.counts[k]);
        [0, 1].map(|k| first_past(least, k)..first_past(most, k))
    }

    /// Its points, with their places.
    pub(crate) fn within(self, least: DVec2, most: DVec2) -> impl Iterator<Item = (usize, DVec2)> {
        let [columns, rows] = self.spans(least, most);
        rows.flat_map(move |row| {
            columns.clone().map(move |column| (row * self.counts[0] + column, self.place_of([column, row])))
        })
    }

    /// The points next to one, each with its distance.
    fn neighbours(self, index: usize) -> impl Iterator<Item = (usize, f64)> {
        let (column, row) = (index % self.counts[0], index / self.counts[0]);
        NEIGHBOURS.into_iter().filter_map(move |[along, across]| {
            let (column, row) = (column.wrapping_add_signed(along), row.wrapping_add_signed(across));
            let distance = if along * across == 0 { self.spacing } else { std::f64::consts::SQRT_2 * self.spacing };
            (column < self.counts[0] && row < self.counts[1]).then(|| (row * self.counts[0] + column, distance))
        })
    }
}

#[derive(Clone, Copy, Debug)]
struct Column {
    /// How thick its soil would be if all of it were loose, which measures its mass.
    loose: f64,
    /// The height that it has lost to compaction.
    sunk: f64,
    /// The underside of the bucket, which no soil may rise past.
    ceiling: f64,
}

#[derive(Clone, Debug)]
pub struct Terrain {
    pub grid: Grid,
    pub material: Material,
    pub field: HeightField<Box<[f64]>>,
    /// The height of the hard bed.
    pub bed: f64,
    pub changed: Worklist,
    columns: Box<[Column]>,
    covered: Bounded<u32>,
    /// Where wheels stand in this step: the centre of each, and how far from it they feel the ground.
    treads: Bounded<(DVec2, f64)>,
    unsteady: Worklist,
    steepest: f64,
}

impl Terrain {
    /// The site's piles stand on `level`. Nothing slumps until it is disturbed or woken.
    pub fn new(site: &Site, mut level: impl FnMut([f64; 2]) -> f64) -> Self {
        let counts = site.size.map(|size| (size / site.spacing).round() as usize + 1);
        let (grid, points) = (Grid { corner: site.corner, spacing: site.spacing, counts }, counts[0] * counts[1]);
        let (bed, steepest) = (-site.depth, OCTAGON * site.material.friction());
        let height = |index| {
            let place = DVec2::from(grid.place(index));
            let cones = site.piles.iter().map(|pile| pile.height - steepest * place.distance(pile.center.into()));
            (level(place.into()) + cones.fold(0.0, f64::max)).clamp(bed, f64::INFINITY)
        };
        let heights: Box<[f64]> = (0..points).map(height).collect();
        Self {
            grid,
            material: site.material,
            bed,
            changed: Worklist::new(points),
            columns: heights
                .iter()
                .map(|height| Column { loose: height - bed, sunk: 0.0, ceiling: f64::INFINITY })
                .collect(),
            field: HeightField::new(heights, counts[0], site.spacing).expect("the site is checked").at(site.corner),
            covered: Bounded::new(points),
            treads: Bounded::new(MOST_TREADS),
            unsteady: Worklist::new(points),
            steepest,
        }
    }

    pub fn height(&self, index: usize) -> f64 {
        self.field.heights()[index]
    }

    #[inline]
    pub fn height_at(&self, place: DVec2) -> f64 {
        self.field.height(place.into())
    }

    pub fn normal_at(&self, near: DVec3) -> DVec3 {
        DVec3::from(self.field.surface(near.into()).normal).normalize()
    }

    /// The mass of a column's loose soil for each metre.
    pub fn mass_per_height(&self) -> f64 {
        self.material.density * self.grid.area()
    }

    pub fn mass(&self) -> f64 {
        self.columns.iter().map(|column| column.loose).sum::<f64>() * self.mass_per_height()
    }

    pub fn density(&self, index: usize) -> f64 {
        let Column { loose, sunk, .. } = self.columns[index];
        self.material.density * if sunk > 0.0 { loose / (loose - sunk) } else { 1.0 }
    }

    pub fn sinkage(&self, index: usize) -> f64 {
        self.columns[index].sunk
    }

    /// How far a column may rise before it meets the bucket.
    pub fn headroom(&self, index: usize) -> f64 {
        self.columns[index].ceiling - self.height(index)
    }

    pub fn cover(&mut self, index: usize, ceiling: f64) {
        self.columns[index].ceiling = ceiling;
        self.covered.push(index as u32);
    }

    pub fn uncover(&mut self) {
        self.covered.iter().for_each(|&index| self.columns[index as usize].ceiling = f64::INFINITY);
        self.covered.clear();
    }

    fn renew_height(&mut self, index: usize) {
        let Column { loose, sunk, .. } = self.columns[index];
        self.field.heights_mut()[index] = self.bed + loose - sunk;
        self.changed.push(index);
    }

    /// Has a column checked for slumping.
    pub fn wake(&mut self, index: usize) {
        self.unsteady.push(index);
    }

    fn wake_around(&mut self, index: usize) {
        self.grid.neighbours(index).for_each(|(other, _)| self.unsteady.push(other));
    }

    /// Lays a thickness of loose soil on a column.
    pub fn add(&mut self, index: usize, thickness: f64) {
        self.columns[index].loose += thickness;
        self.renew_height(index);
        self.wake(index);
    }

    /// Takes soil off a column, with its share of the compaction. Gives the loose thickness that there was to take.
    pub fn remove(&mut self, index: usize, thickness: f64) -> f64 {
        let column = &mut self.columns[index];
        let taken = thickness.min(column.loose);
        if taken > 0.0 {
            column.sunk *= (1.0 - taken / self.material.compaction_depth.min(column.loose)).max(0.0);
            column.loose -= taken;
            self.renew_height(index);
            self.wake_around(index);
        }
        taken
    }

    /// Notes a wheel of this width that stands on the ground, or nearly, until [`Self::lift_wheels`].
    pub fn tread(&mut self, center: DVec2, width: f64) {
        self.treads.push((center, width / 2.0 + 2.0 * self.grid.spacing));
    }

    pub fn lift_wheels(&mut self) {
        self.treads.clear();
    }

    /// The nearest place beside the wheels. Particles pass through those, and one that merged under a wheel would kick it up.
    fn beside_wheels(&self, place: DVec2) -> DVec2 {
        let is_free = |place: &DVec2| self.treads.iter().all(|&(center, reach)| place.distance(center) >= reach);
        let ways =
            NEIGHBOURS.map(|[along, across]| DVec2::new(along as f64, across as f64).normalize() * self.grid.spacing);
        let strides = 0..self.grid.counts[0].max(self.grid.counts[1]);
        strides.flat_map(|count| ways.map(|way| place + count as f64 * way)).find(is_free).unwrap_or(place)
    }

    /// Shares a mass among the four columns around a place.
    pub fn deposit(&mut self, place: DVec3, mass: f64) {
        let place = self.beside_wheels(place.xz());
        let cells = (place - DVec2::from(self.grid.corner)) / self.grid.spacing;
        let (share, thickness) = (cells - cells.floor(), mass / self.mass_per_height());
        for (along, first) in [(0.0, 1.0 - share.x), (1.0, share.x)] {
            for (across, second) in [(0.0, 1.0 - share.y), (1.0, share.y)] {
                let corner = place + self.grid.spacing * (DVec2::new(along, across) - share);
                self.add(self.grid.index(corner), thickness * first * second);
            }
        }
    }

    /// Sinks the soil under a load that is spread over a disc.
    pub fn press(&mut self, center: DVec2, load: f64, diameter: f64, duration: f64) {
        let Material { max_compaction, compaction_pressure, compaction_depth, .. } = self.material;
        let pressure = load / (std::f64::consts::FRAC_PI_4 * diameter * diameter);
        let strain = max_compaction * pressure / (pressure + compaction_pressure);
        // The rut's walls slope over one spacing outside the disc, so a tyre never stands on them.
        let reach = diameter / 2.0 + self.grid.spacing;
        let grid = self.grid;
        let [columns, rows] = grid.spans(center - reach, center + reach);
        for row in rows {
            for column in columns.clone() {
                let index = row * grid.counts[0] + column;
                let (Column { loose, sunk, .. }, offset) = (self.columns[index], grid.place_of([column, row]) - center);
                let (full, least) =
                    (strain * if loose < compaction_depth { loose } else { compaction_depth }, sunk + LEAST_SINKAGE);
                // It sinks within this distance over `full`. Nearly none does, so the test takes no root and one branch.
                let within = reach * full - grid.spacing * least;
                if (least < full) & (offset.length_squared() * full * full < within * within) {
                    let share = ((reach - offset.length()) / grid.spacing).min(1.0);
                    self.columns[index].sunk += (share * full - sunk) * (duration / COMPACTION_TIME).min(1.0);
                    self.renew_height(index);
                    self.wake_around(index);
                }
            }
        }
    }

    /// Lets some of the columns that may be too steep slide.
    pub fn slump(&mut self, duration: f64) {
        let visits = (self.unsteady.len() as f64 * duration / SLUMP_PERIOD).ceil() as usize;
        for _ in 0..visits.min(MOST_SLUMPS) {
            if let Some(index) = self.unsteady.pop() {
                self.slide(index);
            }
        }
    }

    /// Moves soil to the neighbours that are too far below, each by how far, so that no direction is favoured.
    fn slide(&mut self, index: usize) {
        let (height, mut slides, mut count) = (self.height(index), [(0, 0.0); 8], 0);
        if self.columns[index].loose <= 0.0 {
            return;
        }
        let least = SLOPE_TOLERANCE * self.grid.spacing;
        for (other, distance) in self.grid.neighbours(index) {
            let excess = height - self.height(other) - self.steepest * distance;
            if excess > least {
                // If the bucket is in the way, the column is looked at again until it has gone.
                self.unsteady.push(index);
                if self.headroom(other) > least {
                    slides[count] = (other, excess);
                    count += 1;
                }
            }
        }
        let slides = &mut slides[..count];
        slides
            .iter_mut()
            .for_each(|(other, excess)| *excess = (*excess / (count + 1) as f64).min(self.headroom(*other)));
        let wanted: f64 = slides.iter().map(|slide| slide.1).sum();
        let taken = self.remove(index, wanted);
        slides.iter().for_each(|&(other, thickness)| self.add(other, thickness * (taken / wanted)));
    }
}
