//! A bucket in the height field. Soil that enters by its mouth is cut into particles, and soil
//! that its outside meets bears it, or is pushed aside.

use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::GRAVITY;
use crate::description::{Bucket, Material};
use crate::error::{Error, require};
use crate::particles::Particles;
use crate::shell::{Load, Pose, Shell};
use crate::terrain::Terrain;

const EDGE_POINTS: usize = 5;
/// The edge bears on the soil over this thickness.
const EDGE_THICKNESS: f64 = 0.02;
/// The edge cuts columns within this many spacings of it, and feels the soil as far ahead.
const LIP: f64 = 1.5;
/// How far soil gives before it fails. With the damping, this keeps a load that is held over a step stable.
const GIVE: f64 = 0.03;
const DAMPING_TIME: f64 = 5e-3;
/// The time constant with which failed soil flows out from under the bucket.
const FLOW_TIME: f64 = 0.1;

/// Once a step has made this many particles, other columns wait for the next, so that no step is slow.
const MOST_BIRTHS: usize = 24;

/// A resistance that holds like a spring up to its limit, and then opposes the motion.
#[derive(Clone, Copy, Debug, Default)]
struct Bristle(DVec3);

impl Bristle {
    /// Moves on by a step, and gives the force as a share of the limit.
    fn drag(&mut self, velocity: DVec3, step: f64) -> DVec3 {
        self.0 = (self.0 + velocity * (step / GIVE)).clamp_length_max(1.0);
        -(self.0 + velocity * (DAMPING_TIME / GIVE)).clamp_length_max(1.0)
    }
}

/// A plane of the bucket's hull, in ground axes.
#[derive(Clone, Copy, Debug, Default)]
struct Plane {
    normal: DVec3,
    /// The plane's height is `level + slope · [x, z]`.
    level: f64,
    slope: DVec2,
    is_mouth: bool,
}

/// The hull's planes that face down, and those that face up.
struct Hull {
    planes: [Plane; 14],
    lower: usize,
    upper: usize,
}

impl Hull {
    fn new(shell: &Shell, pose: &Pose) -> Self {
        let plates = shell.faces().map(|face| (face.start.extend(0.0), face.normal.extend(0.0)));
        let sides = [DVec3::Z, -DVec3::Z].map(|normal| (shell.half_width * normal, normal));
        let mut hull = Self { planes: [Plane::default(); 14], lower: 0, upper: 14 };
        for (index, (point, normal)) in plates.chain(sides).enumerate() {
            let (point, normal) = (pose.global(point), pose.axes * normal);
            // An upright plane is tipped by a hair, so that it bounds the height like any other.
            let up = if normal.y.abs() < 1e-6 { 1e-6 } else { normal.y };
            let is_mouth = index == shell.plates.len();
            let plane = Plane { normal, level: normal.dot(point) / up, slope: -normal.xz() / up, is_mouth };
            if up < 0.0 {
                hull.planes[hull.lower] = plane;
                hull.lower += 1;
            } else {
                hull.upper -= 1;
                hull.planes[hull.upper] = plane;
            }
        }
        hull
    }

    /// The lowest point of the hull over a place, and the plane that it is on.
    fn underside(&self, place: DVec2) -> Option<(f64, &Plane)> {
        let height = |plane: &Plane| plane.level + plane.slope.dot(place);
        let lower = self.planes[..self.lower].iter().map(|plane| (height(plane), plane));
        let lowest = lower.reduce(|highest, next| if next.0 > highest.0 { next } else { highest })?;
        self.planes[self.upper..].iter().all(|plane| height(plane) > lowest.0).then_some(lowest)
    }
}

#[derive(Clone, Debug)]
pub struct Digger {
    pub shell: Shell,
    /// Until it has one, the bucket is nowhere.
    pub pose: Option<Pose>,
    /// Soil that has been cut, but is not yet enough for a particle, and the column that it last came from.
    pub crumbs: (f64, usize),
    edge: [Bristle; EDGE_POINTS],
    back: Bristle,
    random: fastrand::Rng,
}

impl Digger {
    pub fn new(bucket: &Bucket, terrain: &Terrain) -> Result<Self, Error> {
        let shell = Shell::new(&bucket.profile, bucket.width)?;
        let sizes = [bucket.width, shell.mouth.length];
        require(sizes.iter().all(|size| *size <= 20.0), "a bucket's `width` and mouth must be at most 20 m")?;
        require(
            sizes.iter().all(|size| *size >= 2.0 * terrain.grid.spacing),
            "a bucket's `width` and mouth must be at least twice the site's `spacing`",
        )?;
        let (edge, back) = Default::default();
        Ok(Self { shell, pose: None, crumbs: (0.0, 0), edge, back, random: fastrand::Rng::with_seed(1) })
    }

    /// Moves the bucket and the terrain on by a step, and adds what they do to each other to the load.
    pub fn dig(&mut self, pose: &Pose, terrain: &mut Terrain, particles: &mut Particles, load: &mut Load, step: f64) {
        self.resist_edge(pose, terrain, load, step);

        let corners =
            self.shell.faces().flat_map(|face| [1.0, -1.0].map(|side| face.start.extend(side * self.shell.half_width)));
        let places = corners.map(|corner| pose.global(corner).xz());
        let (least, most) =
            places.fold((DVec2::MAX, DVec2::MIN), |(least, most), place| (least.min(place), most.max(place)));
        let (hull, grid, bearing) = (Hull::new(&self.shell, pose), terrain.grid, terrain.material.bearing_capacity);
        terrain.uncover();
        for (index, place) in grid.within(least, most) {
            if let Some((ceiling, _)) = hull.underside(place) {
                terrain.cover(index, ceiling);
            }
        }

        let most_live = particles.live.len() + MOST_BIRTHS;
        let (mut drag_limit, mut drag_moment, mut facing) = (0.0, DVec3::ZERO, DVec3::ZERO);
        for (index, place) in grid.within(least, most) {
            let mut depth = -terrain.headroom(index);
            let Some((ceiling, plane)) = (depth > 0.0).then(|| hull.underside(place)).flatten() else { continue };
            let point = DVec3::new(place.x, ceiling, place.y);
            if (plane.is_mouth || self.is_cutting(pose, point, grid.spacing)) && particles.live.spare() > 0 {
                if particles.live.len() < most_live {
                    self.cut(index, point, terrain, particles);
                }
                // Only the hard bed is left to bear.
                depth = terrain.bed - ceiling;
                if depth <= 0.0 {
                    continue;
                }
            }
            let (arm, sinking) = (point - pose.position, pose.velocity_at(point).dot(plane.normal));
            let strain = ((depth + depth.min(sinking * DAMPING_TIME)) / GIVE).clamp(0.0, 1.0);
            let push = bearing * grid.area() * (strain + (terrain.bed - ceiling).max(0.0) / GIVE);
            load.add(-push * plane.normal, arm);
            // Past its give, a column stands against the bucket like a wall.
            let failed = (depth - GIVE).max(0.0);
            let drag = particles.on_wall.friction * push + bearing * grid.spacing * failed;
            drag_limit += drag;
            drag_moment += drag * arm;
            facing += drag * plane.normal;
            if failed > 0.0 {
                displace(terrain, index, failed * step / FLOW_TIME, place - (least + most) / 2.0);
            }
        }
        if drag_limit > 0.0 {
            let arm = drag_moment / drag_limit;
            let sliding = pose.velocity_at(pose.position + arm).reject_from_normalized(facing.normalize_or_zero());
            load.add(drag_limit * self.back.drag(sliding, step), arm);
        } else {
            self.back = Bristle::default();
        }

        let (crumbs, column) = self.crumbs;
        if crumbs > 0.0 && terrain.headroom(column) == f64::INFINITY {
            terrain.add(column, crumbs / terrain.mass_per_height());
            self.crumbs.0 = 0.0;
        }
    }

    /// Whether a point of the underside is just behind the edge, which is advancing.
    fn is_cutting(&self, pose: &Pose, point: DVec3, spacing: f64) -> bool {
        let opening = pose.axes * self.shell.mouth.normal.extend(0.0);
        pose.local(point).xy().distance(self.shell.plates[0].start) < LIP * spacing
            && pose.velocity_at(point).dot(opening) > 0.0
    }

    /// Turns a column above a point into particles, as far as there is room for them.
    fn cut(&mut self, index: usize, point: DVec3, terrain: &mut Terrain, particles: &mut Particles) {
        let room = (particles.live.spare() as f64 * particles.mass - self.crumbs.0) / terrain.mass_per_height();
        let taken = terrain.remove(index, (terrain.height(index) - point.y).min(room).max(0.0));
        self.crumbs = (self.crumbs.0 + taken * terrain.mass_per_height(), index);
        // The margin lets the last particle that there is room for be made despite round-off.
        let count = (self.crumbs.0 / particles.mass + 1e-9) as usize;
        for layer in 0..count {
            let mut scatter = || (self.random.f64() - 0.5) * terrain.grid.spacing;
            let rise = particles.radius + taken * layer as f64 / count as f64;
            if particles.add(point + DVec3::new(scatter(), rise, scatter()), DVec3::ZERO) {
                self.crumbs.0 -= particles.mass;
            }
        }
    }

    /// The soil ahead of the edge must fail before the edge can advance.
    fn resist_edge(&mut self, pose: &Pose, terrain: &Terrain, load: &mut Load, step: f64) {
        let (floor, mouth, half_width) = (self.shell.plates[0], self.shell.mouth, self.shell.half_width);
        let opening = pose.axes * mouth.normal.extend(0.0);
        let ahead = pose.axes * (mouth.normal - floor.along).normalize().extend(0.0) * (LIP * terrain.grid.spacing);
        let share = 2.0 * half_width / EDGE_POINTS as f64;
        for (index, bristle) in self.edge.iter_mut().enumerate() {
            let point = pose.global(floor.start.extend((index as f64 + 0.5) * share - half_width));
            let depth = terrain.height_at((point + ahead).xz()) - point.y;
            let drag = bristle.drag(pose.velocity_at(point), step);
            // Nothing holds an edge that is drawn back.
            if depth > 0.0 && drag.dot(opening) < 0.0 {
                load.add(share * cutting_resistance(&terrain.material, depth) * drag, point - pose.position);
            } else {
                *bristle = Bristle::default();
            }
        }
    }
}

/// For each metre of the edge: Rankine's passive earth pressure on the cut, and the bearing of the edge itself.
fn cutting_resistance(material: &Material, depth: f64) -> f64 {
    let friction = material.friction();
    // This is tan(45° + φ/2).
    let root = friction + (1.0 + friction * friction).sqrt();
    let passive =
        material.density * GRAVITY * depth * depth / 2.0 * root * root + 2.0 * material.cohesion * depth * root;
    passive + material.bearing_capacity * depth.min(EDGE_THICKNESS)
}

/// Moves soil from under the bucket to the first column outward that has room, if the site has one.
fn displace(terrain: &mut Terrain, index: usize, thickness: f64, outward: DVec2) {
    let stride = outward.normalize_or(DVec2::X) * terrain.grid.spacing;
    let (grid, start) = (terrain.grid, DVec2::from(terrain.grid.place(index)));
    let mut path = (1..=64).map(|strides| grid.index(start + f64::from(strides) * stride));
    if let Some(target) = path.find(|&other| terrain.headroom(other) > thickness) {
        let taken = terrain.remove(index, thickness);
        terrain.add(target, taken);
    }
}
