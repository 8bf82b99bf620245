//! An open container, a bucket or a bin: its shape, its pose, and how particles touch it.

use glam::{DMat3, DVec2, DVec3, Vec3Swizzles};

use crate::contact::{Contact, Law, Overlap};
use crate::description::{are_places, is_length};
use crate::error::{Error, require};

/// No load presses a particle this far through a plate: the bucket has been put somewhere else.
const LOST: f64 = 0.2;

/// Where a bucket's frame is and how it moves, in ground axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    pub(crate) position: DVec3,
    pub(crate) axes: DMat3,
    pub(crate) velocity: DVec3,
    pub(crate) spin: DVec3,
}

impl Pose {
    /// A frame at rest. Its two axes must be of unit length, and at right angles.
    #[must_use]
    pub fn new(position: [f64; 3], x_axis: [f64; 3], y_axis: [f64; 3]) -> Self {
        let (x, y) = (DVec3::from(x_axis), DVec3::from(y_axis));
        Self {
            position: position.into(),
            axes: DMat3::from_cols(x, y, x.cross(y)),
            velocity: DVec3::ZERO,
            spin: DVec3::ZERO,
        }
    }

    /// The same frame with its origin's velocity, and its angular velocity.
    #[must_use]
    pub fn moving(self, velocity: [f64; 3], spin: [f64; 3]) -> Self {
        Self { velocity: velocity.into(), spin: spin.into(), ..self }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let vectors = [self.position, self.velocity, self.spin];
        require(
            vectors.iter().all(|vector| are_places(&vector.to_array())),
            "the bucket's pose and motion must be finite",
        )?;
        let is_rotation = (self.axes.transpose() * self.axes).abs_diff_eq(DMat3::IDENTITY, 1e-3);
        require(is_rotation, "the bucket's axes must be of unit length, and at right angles")
    }

    pub(crate) fn local(&self, point: DVec3) -> DVec3 {
        self.axes.transpose() * (point - self.position)
    }

    pub(crate) fn global(&self, local: DVec3) -> DVec3 {
        self.position + self.axes * local
    }

    pub(crate) fn velocity_at(&self, point: DVec3) -> DVec3 {
        self.velocity + self.spin.cross(point - self.position)
    }
}

/// What the soil exerts on a bucket, in ground axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Load {
    /// In newtons.
    pub force: [f64; 3],
    /// About the origin of the bucket's frame.
    pub torque: [f64; 3],
}

impl Load {
    pub(crate) fn add(&mut self, force: DVec3, arm: DVec3) {
        self.force = (DVec3::from(self.force) + force).into();
        self.add_couple(arm.cross(force));
    }

    pub(crate) fn add_couple(&mut self, couple: DVec3) {
        self.torque = (DVec3::from(self.torque) + couple).into();
    }
}

/// One side of the profile.
#[derive(Clone, Copy, Debug)]
pub struct Face {
    pub start: DVec2,
    pub along: DVec2,
    pub length: f64,
    /// Out of the container.
    pub normal: DVec2,
}

impl Face {
    pub fn distance(&self, point: DVec2) -> f64 {
        (point - self.start).dot(self.normal)
    }

    fn offset_from_nearest(&self, point: DVec2) -> DVec2 {
        let offset = point - self.start;
        offset - offset.dot(self.along).clamp(0.0, self.length) * self.along
    }
}

/// A convex profile, drawn out along z between two sides. Its plates have no thickness.
#[derive(Clone, Debug)]
pub struct Shell {
    /// From the cutting edge on.
    pub plates: Vec<Face>,
    pub mouth: Face,
    pub half_width: f64,
}

/// How one particle stands to a shell.
#[derive(Clone, Copy, Debug, Default)]
pub struct Touch {
    /// It is held from when it enters until it leaves by the mouth, so no load can press it through a plate.
    pub is_held: bool,
    /// It is within a diameter of the shell.
    pub is_near: bool,
    /// It is held, or is heaped over the mouth.
    pub is_borne: bool,
    /// With an even plate, an odd one and a side.
    contacts: [Contact; 3],
}

impl Touch {
    pub fn is_touching(&self) -> bool {
        self.contacts.iter().any(|contact| contact.depth > 0.0)
    }
}

impl Shell {
    pub fn new(profile: &[[f64; 2]], width: f64) -> Result<Self, Error> {
        require((3..=12).contains(&profile.len()), "a bucket's `profile` needs from 3 to 12 points")?;
        require(are_places(profile.as_flattened()), "a bucket's `profile` must be finite")?;
        require(is_length(width), "a bucket's `width` must be positive")?;
        let corners: Vec<DVec2> = profile.iter().map(|&corner| corner.into()).collect();
        let middle = corners.iter().sum::<DVec2>() / corners.len() as f64;
        let face = |(&start, &end): (&DVec2, &DVec2)| {
            let (along, length) = (end - start).normalize_and_length();
            Face { start, along, length, normal: along.perp() * along.perp().dot(start - middle).signum() }
        };
        let mut plates: Vec<Face> = corners.iter().zip(corners.iter().cycle().skip(1)).map(face).collect();
        require(plates.iter().all(|face| face.length > 1e-3), "the points of a bucket's `profile` must be apart")?;
        let bounds =
            |face: &Face| face.distance(middle) < -1e-3 && corners.iter().all(|&corner| face.distance(corner) < 1e-6);
        require(plates.iter().all(bounds), "a bucket's `profile` must be convex, and enclose some room")?;
        let mouth = plates.pop().expect("there are three faces");
        Ok(Self { plates, mouth, half_width: width / 2.0 })
    }

    pub fn faces(&self) -> impl Iterator<Item = &Face> {
        self.plates.iter().chain([&self.mouth])
    }

    /// Moves a particle's contacts on by a step, and gives its acceleration, unless it touches nothing.
    #[inline(always)]
    pub fn press(&self, pose: &Pose, touch: &mut Touch, ball: Ball, law: Law, step: f64) -> Option<DVec3> {
        let local = pose.local(ball.position);
        // How far it is outside the plane that it is furthest outside of; negative within.
        let larger = |a: f64, b: f64| if a > b { a } else { b };
        let past_sides = local.z.abs() - self.half_width;
        let past_walls = self.plates.iter().fold(past_sides, |most, plate| larger(most, plate.distance(local.xy())));
        let past_mouth = self.mouth.distance(local.xy());
        let clearance = larger(past_walls, past_mouth);

        touch.is_held = past_mouth < 0.0 && past_walls < if touch.is_held { LOST } else { 0.0 };
        touch.is_near = touch.is_held || clearance < 2.0 * ball.radius;
        touch.is_borne = touch.is_held || self.is_over_mouth(local, ball.radius);
        if past_walls < -ball.radius || clearance > ball.radius && !touch.is_held {
            touch.contacts = Default::default();
            return None;
        }
        let overlaps = if touch.is_held {
            self.overlaps_within(local, ball.radius)
        } else {
            self.overlaps_without(local, ball.radius)
        };
        let velocity = pose.axes.transpose() * (ball.velocity - pose.velocity_at(ball.position));
        let mut push = DVec3::ZERO;
        for (contact, overlap) in touch.contacts.iter_mut().zip(overlaps) {
            push += contact.follow(overlap, velocity, law, step);
        }
        Some(pose.axes * push)
    }

    fn is_over_mouth(&self, local: DVec3, margin: f64) -> bool {
        let mouth = &self.mouth;
        (0.0..mouth.length / 2.0).contains(&mouth.distance(local.xy()))
            && (-margin..mouth.length + margin).contains(&(local.xy() - mouth.start).dot(mouth.along))
            && local.z.abs() < self.half_width + margin
    }

    fn overlaps_within(&self, local: DVec3, radius: f64) -> [Option<Overlap>; 3] {
        let mut overlaps: [Option<Overlap>; 3] = [None; 3];
        for (index, plate) in self.plates.iter().enumerate() {
            let depth = radius + plate.distance(local.xy());
            if depth > overlaps[index % 2].map_or(0.0, |known| known.depth) {
                overlaps[index % 2] = Some(Overlap { depth, normal: -plate.normal.extend(0.0) });
            }
        }
        let depth = radius + local.z.abs() - self.half_width;
        overlaps[2] = (depth > 0.0).then(|| Overlap { depth, normal: -local.z.signum() * DVec3::Z });
        overlaps
    }

    fn overlaps_without(&self, local: DVec3, radius: f64) -> [Option<Overlap>; 3] {
        let overlap = |offset: DVec3| {
            let (normal, distance) = offset.normalize_and_length();
            (distance < radius && distance > 0.0).then_some(Overlap { depth: radius - distance, normal })
        };
        let shorter = |a: DVec2, b: DVec2| if b.length_squared() < a.length_squared() { b } else { a };
        let point = local.xy();
        let to_plate = self.plates.iter().map(|plate| plate.offset_from_nearest(point)).fold(DVec2::INFINITY, shorter);
        let is_beside = self.faces().all(|face| face.distance(point) < 0.0);
        let to_side = if is_beside { DVec2::ZERO } else { shorter(to_plate, self.mouth.offset_from_nearest(point)) };
        let past = local.z - self.half_width.copysign(local.z);
        let is_between = local.z.abs() < self.half_width;
        [is_between.then(|| overlap(to_plate.extend(0.0))).flatten(), None, overlap(to_side.extend(past))]
    }
}

/// A particle, as a shell sees it.
#[derive(Clone, Copy, Debug)]
pub struct Ball {
    pub position: DVec3,
    pub velocity: DVec3,
    pub radius: f64,
}
