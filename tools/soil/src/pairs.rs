//! The pairs of particles that may touch, found on a grid and kept until some have moved too far.

use glam::DVec3;

use crate::bounded::Bounded;
use crate::contact::{Contact, Law, Overlap};
use crate::particles::Particle;

/// Pairs are listed this share of a diameter before they touch.
const SKIN: f64 = 0.3;
/// A dense packing has about 6 pairs for each particle. Any past this many are left out.
const ROOM_FOR_EACH: usize = 16;
/// The grid wraps round after this many cells each way.
const CELLS: usize = 32;
/// A packing has 2 or 3 particles in a cell. Only those that are born deep in one another can be more than this, and the rest wait.
const ROOM_IN_CELL: usize = 8;
pub const NONE: u16 = u16::MAX;

#[derive(Clone, Copy, Debug)]
struct Pair {
    earlier: u16,
    later: u16,
    contact: Contact,
}

#[derive(Clone, Debug)]
struct Cells {
    counts: Box<[u8]>,
    members: Box<[[u16; ROOM_IN_CELL]]>,
}

impl Cells {
    /// Lists the particles in the 27 cells around a place, which is measured in cells, and then adds one there. Gives their number.
    fn enter(&mut self, particle: u16, place: DVec3, nearby: &mut [u16; 27 * ROOM_IN_CELL]) -> usize {
        // The offset makes the cast round down.
        let around = |cells: f64| {
            let cell = (cells + 1e9) as i64 as usize;
            [cell.wrapping_sub(1) % CELLS, cell % CELLS, cell.wrapping_add(1) % CELLS]
        };
        let (xs, ys, zs, mut found) = (around(place.x), around(place.y), around(place.z), 0);
        for z in zs {
            for y in ys {
                for x in xs {
                    let cell = (z * CELLS + y) * CELLS + x;
                    nearby[found..found + ROOM_IN_CELL].copy_from_slice(&self.members[cell]);
                    found += usize::from(self.counts[cell]);
                }
            }
        }
        let cell = (zs[1] * CELLS + ys[1]) * CELLS + xs[1];
        if let Some(slot) = self.members[cell].get_mut(usize::from(self.counts[cell])) {
            *slot = particle;
            self.counts[cell] += 1;
        }
        found
    }
}

#[derive(Clone, Debug)]
pub struct Pairs {
    /// In the order of their later particles.
    list: Bounded<Pair>,
    previous: Bounded<Pair>,
    cells: Cells,
    diameter: f64,
    /// How far the particles as a whole have moved from their anchors.
    drift: DVec3,
}

impl Pairs {
    pub fn new(particles: usize, diameter: f64) -> Self {
        Self {
            list: Bounded::new(ROOM_FOR_EACH * particles),
            previous: Bounded::new(ROOM_FOR_EACH * particles),
            cells: Cells {
                counts: vec![0; CELLS.pow(3)].into(),
                members: vec![[0; ROOM_IN_CELL]; CELLS.pow(3)].into(),
            },
            diameter,
            drift: DVec3::ZERO,
        }
    }

    fn reach(&self) -> f64 {
        (1.0 + SKIN) * self.diameter
    }

    /// Lists the pairs of the last particle, which is new.
    pub fn admit(&mut self, particles: &mut [Particle]) {
        let Some((new, others)) = particles.split_last_mut() else { return };
        new.anchor = new.position - self.drift;
        for (index, other) in others.iter().enumerate() {
            if other.anchor.distance_squared(new.anchor) < self.reach() * self.reach() {
                self.list.push(Pair { earlier: index as u16, later: others.len() as u16, contact: Contact::default() });
            }
        }
    }

    /// Follows the particles to their new indices, which keep their order. One that is gone has [`NONE`].
    pub fn renumber(&mut self, indices: &[u16]) {
        self.list.retain(|pair| {
            (pair.earlier, pair.later) = (indices[usize::from(pair.earlier)], indices[usize::from(pair.later)]);
            pair.earlier != NONE && pair.later != NONE
        });
    }

    /// Lists the pairs anew if any two particles may have crossed the skin. A load that is carried as one has not.
    pub fn refresh(&mut self, particles: &mut [Particle]) {
        let mut moves = particles.iter().map(|particle| particle.position - particle.anchor);
        let first = moves.next().unwrap_or_default();
        let (least, most) = moves.fold((first, first), |(least, most), moved| (least.min(moved), most.max(moved)));
        self.drift = (least + most) / 2.0;
        if least.distance(most) > SKIN * self.diameter {
            self.rebuild(particles);
        }
    }

    fn rebuild(&mut self, particles: &mut [Particle]) {
        std::mem::swap(&mut self.list, &mut self.previous);
        self.previous.retain(|pair| pair.contact.depth > 0.0);
        self.list.clear();
        self.cells.counts.fill(0);
        self.drift = DVec3::ZERO;
        let (reach, mut remaining, mut nearby) = (self.reach(), &self.previous[..], [0; 27 * ROOM_IN_CELL]);
        for later in 0..particles.len() {
            let position = particles[later].position;
            particles[later].anchor = position;
            let known;
            let count = remaining.iter().take_while(|pair| usize::from(pair.later) == later).count();
            (known, remaining) = remaining.split_at(count);

            // These loops keep or drop by counting, as a branch on each particle could not be predicted.
            let mut close = 0;
            for index in 0..self.cells.enter(later as u16, position / reach, &mut nearby) {
                let earlier = nearby[index];
                nearby[close] = earlier;
                close +=
                    usize::from(particles[usize::from(earlier)].position.distance_squared(position) < reach * reach);
            }
            for &earlier in &nearby[..close] {
                let contact = known.iter().find(|pair| pair.earlier == earlier).map(|pair| pair.contact);
                self.list.push(Pair { earlier, later: later as u16, contact: contact.unwrap_or_default() });
            }
        }
    }

    /// Adds what the particles do to one another to their accelerations. Friction would also turn
    /// them: this gives that couple, per unit of mass, for those that the bucket bears.
    pub fn press(&mut self, particles: &mut [Particle], law: Law, step: f64) -> DVec3 {
        let mut couple = DVec3::ZERO;
        for pair in self.list.iter_mut() {
            let (earlier, later) = (usize::from(pair.earlier), usize::from(pair.later));
            let offset = particles[later].position - particles[earlier].position;
            let squared = offset.length_squared();
            if squared >= self.diameter * self.diameter {
                pair.contact = Contact::default();
                continue;
            }
            let distance = squared.sqrt();
            // Two that are poured at one point part upward.
            let normal = if distance > 1e-9 { offset * distance.recip() } else { DVec3::Y };
            let velocity = particles[later].velocity - particles[earlier].velocity;
            let push = pair.contact.press(Overlap { depth: self.diameter - distance, normal }, velocity, law, step);
            particles[later].acceleration += push;
            particles[earlier].acceleration -= push;
            if particles[later].is_borne {
                couple += push.cross(offset);
            }
        }
        couple
    }
}
