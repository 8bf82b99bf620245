//! Ground that a program lays under a model's tyres and contacts, and may change between steps.
//!
//! ```
//! use flatmech::ground::HeightField;
//!
//! flatmech::mechanism! {
//!     mod ball {
//!         gravity [0, -9.81] [m/s^2];
//!         body ball = rigid { mass: 2 kg, inertia: 0.008 [kg*m^2] };
//!         joint flight = free(ground, ball) { start: { x: 1 m, y: 1 m, z: 1 m } };
//!         solid skin = sphere(ball) { diameter: 0.2 m };
//!         part landing = contact(skin, ground);
//!         output height = ball.position.y;
//!     }
//! }
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let field = HeightField::new([0.5; 9], 3, 1.0)?;
//! let mut sim = flatmech::Simulation::<ball::Model>::new(Default::default())?;
//! while sim.time() < 2.0 {
//!     sim.follow_ground(&field)?;
//!     sim.step()?;
//! }
//! assert!((sim.outputs().height - 0.6).abs() < 1e-3);
//! # Ok(())
//! # }
//! ```

mod rim;

use core::fmt;

use flatmech_layout::{PROBE, Query, SURFACE};

use crate::error::Fault;
use crate::{Error, Simulation, Solver, math};

/// How often a start is repeated, each time on the ground under the pose that the last one found.
const LANDINGS: usize = 4;
/// In metres and radians: ground that has moved by less under the last landing needs no other.
const LANDED: f64 = 1e-12;

/// Any ground that can tell its surface near a point. So can a closure.
pub trait Ground {
    /// The plane that touches the ground below or above `near`, in ground axes. It should change
    /// smoothly with `near`, or the machine is jolted.
    fn surface(&self, near: [f64; 3]) -> Surface;

    /// Whether a tyre may take the ground as the plane under its hub. Otherwise, as by default, each of its discs asks
    /// for about 60 surfaces to find where its rim touches. A stretch of a track asks for 6 on gentle ground.
    fn is_gentle(&self) -> bool {
        false
    }

    /// The ground's place along the unit vector `up`, below or above `near`. A grid knows that without its slope.
    #[doc(hidden)]
    fn level(&self, near: [f64; 3], up: [f64; 3]) -> f64 {
        self.surface(near).level_near(near, up)
    }
}

/// A plane, which is also the simplest [`Ground`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Surface {
    /// Any point on it, in metres.
    pub point: [f64; 3],
    /// Out of the ground, of any length.
    pub normal: [f64; 3],
    /// Multiplies the friction of whatever touches it; 1 unless set.
    pub grip: f64,
}

impl Surface {
    /// The plane through a point.
    #[must_use]
    pub fn new(point: [f64; 3], normal: [f64; 3]) -> Self {
        Self { point, normal, grip: 1.0 }
    }

    /// The same plane with another grip.
    #[must_use]
    pub fn with_grip(self, grip: f64) -> Self {
        Self { grip, ..self }
    }

    fn level_near(self, near: [f64; 3], up: [f64; 3]) -> f64 {
        dot(near, up) + (dot(self.normal, self.point) - dot(self.normal, near)) / dot(self.normal, up)
    }

    /// As the model reads it, unless it is no plane.
    fn slots(self) -> Option<[f64; SURFACE]> {
        let inverse = 1.0 / math::sqrt(dot(self.normal, self.normal));
        let normal = [self.normal[0] * inverse, self.normal[1] * inverse, self.normal[2] * inverse];
        let slots = [1.0, normal[0], normal[1], normal[2], dot(normal, self.point), self.grip];
        (slots.iter().all(|slot| slot.is_finite()) && inverse > 0.0 && self.grip > 0.0).then_some(slots)
    }
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The plane that one of the model's probes feels, as the model reads it.
fn slots_under(ground: &(impl Ground + ?Sized), probe: &[f64; PROBE]) -> Option<[f64; SURFACE]> {
    let &[hub, heading, up, shape @ [_, flatness, _]] = probe.as_chunks().0 else { return None };
    let under_hub = ground.surface(hub);
    // A point has no `up`, and a wall or a roof has no heights.
    if ground.is_gentle() && flatness == 0.0 || dot(under_hub.normal, up) <= 0.0 {
        return under_hub.slots();
    }
    // Nor has ground that overhangs within the rim's reach, which leaves the search without an answer.
    let plane = rim::plane(ground, [hub, heading, up], shape);
    let grip = if ground.is_gentle() { under_hub.grip } else { ground.surface(plane.point).grip };
    plane.with_grip(grip).slots().or_else(|| under_hub.slots())
}

impl Ground for Surface {
    fn surface(&self, _near: [f64; 3]) -> Surface {
        *self
    }

    fn is_gentle(&self) -> bool {
        true
    }
}

impl<F: Fn([f64; 3]) -> Surface> Ground for F {
    fn surface(&self, near: [f64; 3]) -> Surface {
        self(near)
    }
}

/// Heights on a square grid, in any storage: an array, a slice or a vector. It is bilinear between
/// its points and level beyond them, and its slope is taken over a cell to either side.
///
/// A row runs along x. With y up, rows follow one another along z; with z up, along y.
#[derive(Clone, Debug)]
pub struct HeightField<H> {
    heights: H,
    counts: [usize; 2],
    spacing: f64,
    per_spacing: f64,
    corner: [f64; 2],
    up: usize,
}

/// Why some heights are no [`HeightField`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GridError(&'static str);

impl fmt::Display for GridError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl core::error::Error for GridError {}

impl<H: AsRef<[f64]>> HeightField<H> {
    /// A field with y up, whose first point is at the origin. Its points are `spacing` metres apart.
    ///
    /// # Errors
    /// If the heights are not whole rows of `columns`, at least two by two, or the spacing is not positive.
    pub fn new(heights: H, columns: usize, spacing: f64) -> Result<Self, GridError> {
        let length = heights.as_ref().len();
        if columns < 2 || !length.is_multiple_of(columns) || length / columns < 2 {
            return Err(GridError("a height field needs whole rows, and at least two points each way"));
        }
        if !(spacing > 0.0 && spacing.is_finite()) {
            return Err(GridError("a height field's spacing must be positive"));
        }
        Ok(Self {
            heights,
            counts: [columns, length / columns],
            spacing,
            per_spacing: 1.0 / spacing,
            corner: [0.0; 2],
            up: 1,
        })
    }

    /// The same field with its first point at these two level coordinates.
    #[must_use]
    pub fn at(self, corner: [f64; 2]) -> Self {
        Self { corner, ..self }
    }

    /// The same field with z up.
    #[must_use]
    pub fn with_z_up(self) -> Self {
        Self { up: 2, ..self }
    }

    /// The heights, row after row.
    pub fn heights(&self) -> &[f64] {
        self.heights.as_ref()
    }

    /// The heights, to change between steps.
    pub fn heights_mut(&mut self) -> &mut [f64]
    where
        H: AsMut<[f64]>,
    {
        self.heights.as_mut()
    }

    /// The height at two level coordinates.
    #[inline]
    pub fn height(&self, place: [f64; 2]) -> f64 {
        let ((column, along), (row, across)) = (self.cell(0, place[0]), self.cell(1, place[1]));
        let in_row = |row: usize| {
            let pair = &self.heights()[row * self.counts[0] + column..];
            pair[0] + along * (pair[1] - pair[0])
        };
        let (near, far) = (in_row(row), in_row(row + 1));
        near + across * (far - near)
    }

    /// The cell that holds a place along one of the level axes, and how far across it that is.
    #[inline(always)]
    fn cell(&self, axis: usize, place: f64) -> (usize, f64) {
        let last = self.counts[axis] as i64 - 1;
        let cells = ((place - self.corner[axis]) * self.per_spacing).clamp(0.0, last as f64);
        let index = (cells as i64).min(last - 1);
        (index as usize, cells - index as f64)
    }
}

impl<H: AsRef<[f64]>> Ground for HeightField<H> {
    fn surface(&self, near: [f64; 3]) -> Surface {
        let (level, cell) = (3 - self.up, self.spacing);
        let height = |x: f64, other: f64| self.height([near[0] + x, near[level] + other]);
        let (mut point, mut normal) = (near, [2.0 * cell; 3]);
        point[self.up] = height(0.0, 0.0);
        (normal[0], normal[level]) = (height(-cell, 0.0) - height(cell, 0.0), height(0.0, -cell) - height(0.0, cell));
        Surface::new(point, normal)
    }

    #[inline]
    fn level(&self, near: [f64; 3], up: [f64; 3]) -> f64 {
        if up[self.up] == 1.0 {
            self.height([near[0], near[3 - self.up]])
        } else {
            self.surface(near).level_near(near, up)
        }
    }
}

impl<S: Solver> Simulation<S> {
    /// Lays `ground` under every tyre and contact, in place of the model's `terrain`. Each keeps the
    /// plane that is under it now, so call this before every step, unless the ground is one plane.
    /// It does not allocate.
    ///
    /// # Errors
    /// If a surface is not finite, has no normal, or has no grip. Nothing is changed then.
    pub fn follow_ground(&mut self, ground: &(impl Ground + ?Sized)) -> Result<(), Error> {
        let work = self.work();
        let layout = work.layout();
        let (probes, laid) = (work.scratch.probes, work.scratch.surfaces);
        work.system.query(Query::Probes, work.state.constants, work.state.point, probes);
        for (probe, slots) in probes.as_chunks().0.iter().zip(laid.as_chunks_mut().0) {
            match slots_under(ground, probe) {
                Some(surface) => *slots = surface,
                None => {
                    return Err(self.error(Fault::Setting("the ground must be finite, with a normal and some grip")));
                }
            }
        }
        let now = work.state.point[layout.time()];
        if let Some((time, replaced)) = work.state.replaced_ground.split_last_mut().filter(|(time, _)| **time != now) {
            replaced.copy_from_slice(&work.state.point[layout.ground_slots()]);
            *time = now;
        }
        work.state.point[layout.ground_slots()].copy_from_slice(laid);
        Ok(())
    }

    /// Starts again from time zero, with the same parameters and settings, but on `ground`. A model
    /// that says `start at_rest` settles on it.
    ///
    /// # Errors
    /// As [`Self::follow_ground`], or if the model cannot start there. Nothing is changed then.
    pub fn restart_on(&mut self, ground: &(impl Ground + ?Sized)) -> Result<(), Error> {
        let mut landed = self.started_again(&[])?;
        let slots = self.description().layout.ground_slots();
        for _ in 0..LANDINGS {
            let mut next = landed.clone();
            next.follow_ground(ground)?;
            let (old, new) = (&landed.point()[slots.clone()], &next.point()[slots.clone()]);
            if old.iter().zip(new).all(|(old, new)| (old - new).abs() < LANDED) {
                break;
            }
            landed = self.started_again(new)?;
        }
        *self = landed;
        Ok(())
    }
}
