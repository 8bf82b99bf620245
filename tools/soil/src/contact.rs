//! The one law by which a particle presses on another, the ground or a wall. Its forces are per unit of a particle's mass.

use glam::DVec3;

/// The longest step at which these springs and dampers are stable in a dense packing.
pub const LONGEST_STEP: f64 = 1.25e-3;
const STIFFNESS: f64 = 5e4;
/// The stiffness and damping along the surface, as a share of those across it.
const SHEAR_SHARE: f64 = 0.5;
/// Particles are born overlapping, and the ground rises under them. Such an overlap, which no
/// motion has made, is felt only as fast as this, so it eases them apart and throws none.
const EASING_SPEED: f64 = 0.25;
/// A contact yields past this overlap, so a particle that is pinched between two walls stores little energy.
pub const YIELD_DEPTH: f64 = 0.03;

#[derive(Clone, Copy, Debug)]
pub struct Law {
    pub friction: f64,
    pub damping: f64,
}

/// Where two things overlap.
#[derive(Clone, Copy, Debug)]
pub struct Overlap {
    pub depth: f64,
    /// The direction in which the particle is pushed.
    pub normal: DVec3,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Contact {
    /// The overlap that is felt; 0 while they are apart.
    pub depth: f64,
    /// How far the surfaces have sheared without sliding.
    shear: DVec3,
}

impl Contact {
    /// Moves on by a step, and gives the particle's acceleration. `velocity` is the particle's, past the other surface.
    #[inline(always)]
    pub fn press(&mut self, overlap: Overlap, velocity: DVec3, law: Law, step: f64) -> DVec3 {
        let Overlap { depth, normal } = overlap;
        let parting = velocity.dot(normal);
        let sliding = velocity - parting * normal;
        self.depth = depth.min(self.depth + (EASING_SPEED - parting) * step).clamp(0.0, YIELD_DEPTH);
        let push = (STIFFNESS * self.depth - law.damping * parting).max(0.0);

        self.shear += sliding * step - self.shear.dot(normal) * normal;
        let mut drag = SHEAR_SHARE * (STIFFNESS * self.shear + law.damping * sliding);
        let (squared, limit) = (drag.length_squared(), law.friction * push);
        if squared > limit * limit {
            let share = limit / squared.sqrt();
            drag *= share;
            self.shear *= share;
        }
        push * normal - drag
    }

    /// The same for a contact that may be open.
    #[inline(always)]
    pub fn follow(&mut self, overlap: Option<Overlap>, velocity: DVec3, law: Law, step: f64) -> DVec3 {
        match overlap {
            Some(overlap) => self.press(overlap, velocity, law, step),
            None => {
                *self = Self::default();
                DVec3::ZERO
            }
        }
    }
}
