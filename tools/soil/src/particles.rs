//! Loose soil: equal spheres that do not turn, which live until they settle.

use glam::{DVec3, Vec3Swizzles};

use crate::GRAVITY;
use crate::bins::Container;
use crate::bounded::Bounded;
use crate::contact::{Contact, Law, Overlap, YIELD_DEPTH};
use crate::description::Site;
use crate::pairs::{NONE, Pairs};
use crate::shell::{Ball, Load, Pose, Shell, Touch};
use crate::terrain::Terrain;

/// The share of a heap that these spheres fill, so that the heap has the soil's density.
const PACKING: f64 = 0.56;
/// Per unit of mass, in 1/s. A particle has few contacts with walls and the ground, so those can be damped more.
const PAIR_DAMPING: f64 = 100.0;
const WALL_DAMPING: f64 = 200.0;
const GROUND_DAMPING: f64 = 400.0;
/// A particle ploughs into the ground, which adds this to its friction. So it stops on any slope that the soil can hold.
const PLOUGHING: f64 = 0.7;
/// Soil slides on steel at this share of its own friction angle.
const WALL_ANGLE_SHARE: f64 = 2.0 / 3.0;
/// A particle has settled when it is on the ground and slower than this at two checks in a row.
const SETTLED_SPEED: f64 = 0.4;
const CHECK_PERIOD: f64 = 0.03;
/// One that a bucket presses into the ground by this share of its radius merges too.
const CRUSHED: f64 = 0.3;
/// A particle that moves with a bucket, to within this speed, is carried by it.
const CARRIED_SPEED: f64 = 0.5;

#[derive(Clone, Copy, Debug)]
pub struct Particle {
    pub position: DVec3,
    pub velocity: DVec3,
    pub acceleration: DVec3,
    /// Where it was when the pairs were listed.
    pub anchor: DVec3,
    /// It is in the bucket, or heaped on it.
    pub is_borne: bool,
}

/// What a particle touches, other than particles. It is kept apart so that the pairs' loop reads less memory.
#[derive(Clone, Copy, Debug, Default)]
struct Surroundings {
    bucket: Touch,
    /// With the bin that it is in or next to.
    bin: Option<(u8, Touch)>,
    /// With the terrain, or a bin's fill.
    ground: Contact,
    is_buried: bool,
    was_slow: bool,
}

impl Surroundings {
    fn holding_bin(&self) -> Option<usize> {
        self.bin.as_ref().filter(|(_, touch)| touch.is_held).map(|&(index, _)| usize::from(index))
    }
}

#[derive(Clone, Debug)]
pub struct Particles {
    pub live: Bounded<Particle>,
    pub radius: f64,
    /// Of each.
    pub mass: f64,
    surroundings: Bounded<Surroundings>,
    pairs: Pairs,
    new_indices: Box<[u16]>,
    since_check: f64,
    on_particle: Law,
    on_ground: Law,
    pub on_wall: Law,
}

impl Particles {
    pub fn new(site: &Site) -> Self {
        let (diameter, room, material) = (site.particle_diameter, site.max_particles, site.material);
        let wall_friction = (WALL_ANGLE_SHARE * material.friction_degrees).to_radians().tan();
        Self {
            live: Bounded::new(room),
            radius: diameter / 2.0,
            mass: material.density * std::f64::consts::FRAC_PI_6 * diameter * diameter * diameter / PACKING,
            surroundings: Bounded::new(room),
            pairs: Pairs::new(room, diameter),
            new_indices: vec![NONE; room].into(),
            since_check: 0.0,
            on_particle: Law { friction: material.friction(), damping: PAIR_DAMPING },
            on_ground: Law { friction: material.friction() + PLOUGHING, damping: GROUND_DAMPING },
            on_wall: Law { friction: wall_friction, damping: WALL_DAMPING },
        }
    }

    /// Tells whether there was room.
    pub fn add(&mut self, position: DVec3, velocity: DVec3) -> bool {
        let has_room = self.live.spare() > 0;
        if has_room {
            self.live.push(Particle {
                position,
                velocity,
                acceleration: DVec3::ZERO,
                anchor: position,
                is_borne: false,
            });
            self.surroundings.push(Surroundings::default());
            self.pairs.admit(&mut self.live);
        }
        has_room
    }

    /// Forgets every contact with a bucket.
    pub fn release(&mut self) {
        self.surroundings.iter_mut().for_each(|around| around.bucket = Touch::default());
        self.live.iter_mut().for_each(|particle| particle.is_borne = false);
    }

    /// Adds a bucket's pushes to the particles' accelerations, and their reactions to its load.
    pub fn press_bucket(&mut self, shell: &Shell, pose: &Pose, load: &mut Load, step: f64) {
        for (particle, around) in self.live.iter_mut().zip(self.surroundings.iter_mut()) {
            let ball = Ball { position: particle.position, velocity: particle.velocity, radius: self.radius };
            if let Some(push) = shell.press(pose, &mut around.bucket, ball, self.on_wall, step) {
                particle.acceleration += push;
                load.add(-self.mass * push, particle.position - pose.position);
            }
            particle.is_borne = around.bucket.is_borne;
        }
    }

    /// Adds all other forces, and takes a symplectic Euler step.
    pub fn advance(&mut self, terrain: &Terrain, bins: &[Container], load: &mut Load, step: f64) {
        self.pairs.refresh(&mut self.live);
        // The particles do not turn, so the bucket must take what would turn them, or its load's moment would be wrong.
        load.add_couple(self.mass * self.pairs.press(&mut self.live, self.on_particle, step));
        for (particle, around) in self.live.iter_mut().zip(self.surroundings.iter_mut()) {
            let Particle { position, velocity, mut acceleration, .. } = *particle;
            match around.holding_bin().or_else(|| bins.iter().position(|bin| bin.reaches(position, self.radius))) {
                Some(index) => {
                    let (known, touch) = around.bin.get_or_insert_default();
                    let (bin, ball) = (&bins[index], Ball { position, velocity, radius: self.radius });
                    *known = index as u8;
                    acceleration += bin.shell.press(&bin.pose, touch, ball, self.on_wall, step).unwrap_or_default();
                }
                None => around.bin = None,
            }

            // The ground is raised by a radius, rather than offset along its normal, so that a steep face is met gradually.
            let bin = around.holding_bin();
            let sunk = match bin {
                _ if around.bucket.is_held => 0.0,
                Some(bin) => bins[bin].surface() + self.radius - position.y,
                None => terrain.height_at(position.xz()) + self.radius - position.y,
            };
            let overlap = (sunk > 0.0).then(|| {
                let normal = if bin.is_some() { DVec3::Y } else { terrain.normal_at(position) };
                Overlap { depth: sunk * normal.y, normal }
            });
            around.is_buried = sunk > self.radius;
            acceleration += around.ground.follow(overlap, velocity, self.on_ground, step);

            particle.velocity += (acceleration - GRAVITY * DVec3::Y) * step;
            particle.position += particle.velocity * step;
            particle.acceleration = DVec3::ZERO;
        }
    }

    /// Now and then, merges the particles that have settled into the terrain or a bin's fill.
    pub fn settle(&mut self, terrain: &mut Terrain, bins: &mut [Container], step: f64) {
        self.since_check += step;
        if self.since_check < CHECK_PERIOD {
            return;
        }
        self.since_check = 0.0;
        let mut kept = 0;
        for (index, (particle, around)) in self.live.iter().zip(self.surroundings.iter_mut()).enumerate() {
            let is_grounded = around.ground.depth > 0.0 || around.is_buried;
            let is_slow = is_grounded && particle.velocity.length() < SETTLED_SPEED;
            let has_settled = std::mem::replace(&mut around.was_slow, is_slow) && is_slow;
            let is_merged = if let Some(bin) = around.holding_bin() {
                has_settled && bins[bin].absorb(self.mass, terrain.material.density, self.radius)
            } else {
                // Next to a bucket, soil that merged would only be cut again.
                let merges = if around.bucket.is_near {
                    around.ground.depth >= (CRUSHED * self.radius).min(YIELD_DEPTH)
                } else {
                    has_settled || around.is_buried
                };
                if merges {
                    terrain.deposit(particle.position, self.mass);
                }
                merges
            };
            self.new_indices[index] = if is_merged { NONE } else { kept };
            kept += u16::from(!is_merged);
        }
        if usize::from(kept) < self.live.len() {
            self.pairs.renumber(&self.new_indices);
            let (mut first, mut second) = (self.new_indices.iter(), self.new_indices.iter());
            self.live.retain(|_| first.next() != Some(&NONE));
            self.surroundings.retain(|_| second.next() != Some(&NONE));
        }
    }

    /// The mass in a bucket, with what is heaped over its mouth and moves with it.
    pub fn mass_in(&self, pose: &Pose) -> f64 {
        let is_carried = |(particle, around): &(&Particle, &Surroundings)| {
            let is_lying = around.ground.depth > 0.0 && !around.bucket.is_touching();
            let slip = particle.velocity.distance(pose.velocity_at(particle.position));
            around.bucket.is_held || around.bucket.is_borne && !is_lying && slip < CARRIED_SPEED
        };
        self.mass * self.live.iter().zip(self.surroundings.iter()).filter(is_carried).count() as f64
    }
}
