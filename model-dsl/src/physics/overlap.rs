//! Where spheres, capsules and boxes overlap. There are no branches, only choices between numbers, so each pair
//! of kinds has a fixed number of points, and those that do not touch have no depth.

use std::array::from_fn;

use crate::geometry::{Pose, Vector};
use crate::scalar::Scalar;

/// Two axes share the load while their overlaps differ by less than this share.
const BLEND: f64 = 0.3;
/// The sines from a face's normal between which an axis of two edges takes over from that face.
const SKEW: [f64; 2] = [0.01, 0.04];
/// Edges closer to parallel than this squared sine span no axis of their own.
const PARALLEL: f64 = 1e-4;
/// The share of a face's size over which a point at its rim fades in.
const RIM: f64 = 0.01;
/// In radians. A capsule that tilts by this against what it lies on has rolled both its points to the lower end.
const ROCKING: f64 = 0.02;
/// Stands in for a divisor of zero. A nanometre is far below any overlap that carries a load.
const TINY: f64 = 1e-9;

/// A point at which one solid may press on another.
#[derive(Clone, Copy)]
pub struct Touch<S> {
    pub point: Vector<S>,
    /// The direction in which it pushes the first solid.
    pub normal: Vector<S>,
    /// Negative where they are apart.
    pub depth: S,
    /// How much it counts, from 0 to 1.
    pub share: S,
}

#[derive(Clone, Copy)]
pub struct Cuboid<S> {
    pub pose: Pose<S>,
    pub half: [S; 3],
}

fn sign<S: Scalar>(x: S) -> S {
    x.if_less(S::zero(), -S::one(), S::one())
}

fn ramp<S: Scalar>(x: S) -> S {
    x.max(S::zero()).min(S::one())
}

/// The reciprocal of a number that may be zero, where a huge one serves as well.
fn guarded_reciprocal<S: Scalar>(x: S) -> S {
    S::one() / x.abs().if_less(S::of(TINY), S::of(TINY), x)
}

/// What can be chosen while the model runs.
trait Choice<S>: Copy {
    /// `self` if `a < b`, else `other`.
    fn if_below(self, a: S, b: S, other: Self) -> Self;
}

impl<S: Scalar> Choice<S> for Vector<S> {
    fn if_below(self, a: S, b: S, other: Self) -> Self {
        Self(from_fn(|k| a.if_less(b, self.0[k], other.0[k])))
    }
}

impl<S: Scalar> Choice<S> for Cuboid<S> {
    fn if_below(mut self, a: S, b: S, other: Self) -> Self {
        self.pose.origin = self.pose.origin.if_below(a, b, other.pose.origin);
        self.pose.rotation.0 = from_fn(|k| self.pose.rotation.0[k].if_below(a, b, other.pose.rotation.0[k]));
        Self { half: Vector(self.half).if_below(a, b, Vector(other.half)).0, ..self }
    }
}

/// The candidate with the least score, and that score.
fn least<S: Scalar, T: Choice<S>>(candidates: impl IntoIterator<Item = (S, T)>) -> (S, T) {
    let best =
        candidates.into_iter().reduce(|(low, best), (score, own)| (low.min(score), own.if_below(score, low, best)));
    best.expect("there is a candidate")
}

impl<S: Scalar> Touch<S> {
    /// The same point as the second solid feels it.
    pub fn reversed(self) -> Self {
        Self { normal: -self.normal, ..self }
    }

    /// The same against the second solid grown by a radius all round.
    pub fn on_grown(self, radius: S) -> Self {
        Self { depth: self.depth + radius, ..self }
    }

    /// A sphere whose centre is `clearance` from a surface, along its normal.
    pub fn of_sphere(center: Vector<S>, radius: S, normal: Vector<S>, clearance: S) -> Self {
        Self { point: center - normal * radius, normal, depth: radius - clearance, share: S::one() }
    }
}

pub fn spheres<S: Scalar>((a, first): (Vector<S>, S), (b, second): (Vector<S>, S)) -> Touch<S> {
    let distance = (a - b).norm();
    Touch::of_sphere(a, first, (a - b) * distance.reciprocal_or_zero(), distance - second)
}

impl<S: Scalar> Cuboid<S> {
    pub fn corners(&self) -> [Vector<S>; 8] {
        from_fn(|bits| {
            self.pose.locate(Vector(from_fn(|k| if bits >> k & 1 == 0 { -self.half[k] } else { self.half[k] })))
        })
    }

    /// A sphere against this box. One whose centre is inside leaves by the nearest face.
    pub fn touched_by(&self, center: Vector<S>, radius: S) -> Touch<S> {
        let local = self.pose.rotation.unapply(center - self.pose.origin).0;
        let outside = Vector(from_fn(|k| local[k] - local[k].max(-self.half[k]).min(self.half[k])));
        let (inset, face) = least((0..3).map(|k| (self.half[k] - local[k].abs(), Vector::unit(k) * sign(local[k]))));
        let distance = outside.norm();
        let normal = (outside * distance.reciprocal_or_zero()).if_below(inset, S::zero(), face);
        Touch::of_sphere(center, radius, self.pose.rotation.apply(normal), inset.if_less(S::zero(), distance, -inset))
    }

    /// The box that is a capsule's axis, from the centre of one cap to the other's.
    pub fn line(pose: Pose<S>, half_length: S) -> Self {
        Self { pose, half: [S::zero(), S::zero(), half_length] }
    }

    /// A capsule around a `line` against this box, grown all round by a `margin`.
    pub fn touched_along(&self, line: Self, radius: S, margin: S) -> [Touch<S>; 2] {
        self.nearest_on(line, radius + margin).map(|center| {
            let (Touch { normal, depth, .. }, axis) = (self.touched_by(center, radius), line.pose.rotation.0[2]);
            // A point that is drawn past an edge must not push the capsule along.
            let lean = normal.dot(axis);
            let normal = normal - axis * (lean * ramp(S::of(2.0) - lean.abs() * S::of(1.0 / ROCKING)));
            Touch::of_sphere(center, radius, normal, radius - depth).on_grown(margin)
        })
    }

    /// The two points of a `line` at which a capsule around it bears on this box, about a `distance` away. Each is drawn
    /// a little toward its own end. So they lie at the ends of the stretch that rests on it, and together where it crosses.
    fn nearest_on(&self, line: Self, distance: S) -> [Vector<S>; 2] {
        let (direction, half) = (line.pose.rotation.0[2], line.half[2]);
        let [middle, along] =
            [line.pose.origin - self.pose.origin, direction].map(|it| self.pose.rotation.unapply(it).0);
        // Half the squared distance has a slope that is linear between the places where the line passes a face's plane.
        let kinks = (0..3).flat_map(|k| {
            [-self.half[k], self.half[k]]
                .map(|side| ((side - middle[k]) * guarded_reciprocal(along[k])).max(-half).min(half))
        });
        let slope_at = |at: S| {
            let outside = |k: usize| {
                let local = middle[k] + along[k] * at;
                local - local.max(-self.half[k]).min(self.half[k])
            };
            (at, (0..3).fold(S::zero(), |sum, k| sum + outside(k) * along[k]))
        };
        let knots: Vec<(S, S)> = [-half, half].into_iter().chain(kinks).map(slope_at).collect();
        let pull = distance * S::of(0.5 * ROCKING) * guarded_reciprocal(half);
        [-half, half].map(|end| {
            let knots =
                Vec::from_iter(knots.iter().map(|&(at, slope)| Vector([at, slope + pull * (at - end), S::zero()])));
            let (mut low, mut high) = (knots[0], knots[1]);
            for &knot in &knots[2..] {
                let [at, slope, _] = knot.0;
                low = knot.if_below(low.0[0], at, low).if_below(slope, S::zero(), low);
                high = high.if_below(slope, S::zero(), knot.if_below(at, high.0[0], high));
            }
            let share = ramp(-low.0[1] * (high.0[1] - low.0[1]).reciprocal_or_zero());
            let at = high.0[1].if_less(S::zero(), half, low.0[0] + (high.0[0] - low.0[0]) * share);
            line.pose.origin + direction * at
        })
    }

    /// How far it reaches from its centre along a unit vector.
    fn reach(&self, along: Vector<S>) -> S {
        (0..3).fold(S::zero(), |sum, k| sum + self.half[k] * self.pose.rotation.0[k].dot(along).abs())
    }

    /// The same box with axis `k` named z.
    fn with_z(mut self, k: usize) -> Self {
        self.pose.rotation.0.rotate_left((k + 1) % 3);
        self.half.rotate_left((k + 1) % 3);
        self
    }

    /// The centre and normal of whichever of its two z faces looks along `toward`.
    fn face(&self, toward: Vector<S>) -> (Vector<S>, Vector<S>) {
        let normal = self.pose.rotation.0[2] * sign(self.pose.rotation.0[2].dot(toward));
        (self.pose.origin + normal * self.half[2], normal)
    }

    /// The middle of the edge along z that reaches furthest along `toward`.
    fn edge(&self, toward: Vector<S>) -> Vector<S> {
        let side = |k: usize| self.pose.rotation.0[k] * (self.half[k] * sign(self.pose.rotation.0[k].dot(toward)));
        self.pose.origin + side(0) + side(1)
    }
}

impl<S: Scalar> Choice<S> for [Cuboid<S>; 2] {
    fn if_below(self, a: S, b: S, other: Self) -> Self {
        from_fn(|k| self[k].if_below(a, b, other[k]))
    }
}

/// Two boxes, by the separating axes: the one of least overlap says whether a face or two edges meet.
/// Near a tie they share the load, as a step could not converge on a box that rests there.
pub fn boxes<S: Scalar>(a: Cuboid<S>, b: Cuboid<S>) -> Vec<Touch<S>> {
    let (zero, one, apart) = (S::zero(), S::one(), a.pose.origin - b.pose.origin);
    let overlap = |along: Vector<S>| a.reach(along) + b.reach(along) - apart.dot(along).abs();
    let [(of_a, first), (of_b, second)] =
        [a, b].map(|own| least((0..3).map(|k| (overlap(own.pose.rotation.0[k]), own.with_z(k)))));
    let (of_edges, crossed) = least((0..9).map(|pair| {
        let axis = a.pose.rotation.0[pair / 3].cross(b.pose.rotation.0[pair % 3]);
        let score = axis.dot(axis).if_less(S::of(PARALLEL), S::of(f64::MAX), overlap(axis) / axis.norm());
        (score, [a.with_z(pair / 3), b.with_z(pair % 3)])
    }));
    let (of_faces, crossing) = (of_a.min(of_b), on_edges(crossed, apart));
    let lead = |own: S, other: S| (other - own) * (other * S::of(BLEND)).reciprocal_or_zero();
    let edges = crossing.share * ramp(lead(of_edges.min(of_faces), of_faces));
    let for_a = ramp((one + lead(of_a, of_b)) * S::of(0.5));

    let on_a = on_face(first, b, -apart).into_iter().map(|touch| (touch.reversed(), (one - edges) * for_a));
    let on_b = on_face(second, a, apart).into_iter().map(|touch| (touch, (one - edges) * (one - for_a)));
    // A point can lie deep along a face's axis while another axis all but separates the boxes.
    let deepest = of_faces.min(of_edges).max(zero) * S::of(2.0);
    let all = on_a.chain(on_b).chain([(Touch { share: one, ..crossing }, edges)]);
    all.map(|(touch, part)| Touch { depth: touch.depth.min(deepest), share: touch.share * part, ..touch }).collect()
}

/// Where the two boxes' z edges pass each other. It has no share where one lies flat in a face.
fn on_edges<S: Scalar>([a, b]: [Cuboid<S>; 2], apart: Vector<S>) -> Touch<S> {
    let (along_a, along_b) = (a.pose.rotation.0[2], b.pose.rotation.0[2]);
    let axis = along_a.cross(along_b);
    let inverse = S::one() / axis.dot(axis).max(S::of(PARALLEL)).sqrt();
    let normal = axis * (inverse * sign(axis.dot(apart)));
    let gap = b.edge(normal) - a.edge(-normal);
    let travel = gap.cross(along_b).dot(axis) * inverse * inverse;
    let sides = [a, b].into_iter().flat_map(|own| [0, 1].map(|k| own.pose.rotation.0[k].dot(normal).abs()));
    let share = ramp((sides.fold(S::one(), S::min) - S::of(SKEW[0])) * S::of(1.0 / (SKEW[1] - SKEW[0])));
    let point = a.edge(-normal) + along_a * travel.max(-a.half[2]).min(a.half[2]);
    Touch { point, normal, depth: gap.dot(normal), share }
}

/// Where the reference's z face pushes on the other box's nearest face, which is at the corners of their
/// overlap: the ends of that face's edges, cut to the reference, then the reference's own corners.
fn on_face<S: Scalar>(reference: Cuboid<S>, other: Cuboid<S>, toward: Vector<S>) -> Vec<Touch<S>> {
    let (zero, (center, normal)) = (S::zero(), reference.face(toward));
    let (_, other) = least((0..3).map(|k| (-other.pose.rotation.0[k].dot(normal).abs(), other.with_z(k))));
    let ([x, y, _], [u, v, _]) = (reference.pose.rotation.0, other.pose.rotation.0);
    // From here on, x and y lie in the reference face and z is the height above it.
    let local = |vector: Vector<S>| Vector([x.dot(vector), y.dot(vector), normal.dot(vector)]);
    let (middle, u, v) = (local(other.face(-normal).0 - center), local(u) * other.half[0], local(v) * other.half[1]);
    let mut points = Vec::new();
    let mut add = |Vector([a, b, height]): Vector<S>, share: S| {
        points.push(Touch { point: center + x * a + y * b, normal, depth: -height, share })
    };

    let narrowest = reference.half[0].min(reference.half[1]).min(other.half[0].min(other.half[1]));
    for (start, along) in [(middle + u, v), (middle - u, v), (middle + v, u), (middle - v, u)] {
        let (mut low, mut high) = (-S::one(), S::one());
        for k in 0..2 {
            let inverse = guarded_reciprocal(along.0[k]);
            let (nearest, span) = (-start.0[k] * inverse, reference.half[k] * S::of(1.0 + RIM) * inverse.abs());
            (low, high) = (low.max(nearest - span), high.min(nearest + span));
        }
        // Two edges share each corner. One that is all but cut away fades out.
        let length = (high - low) * along.norm() / narrowest;
        let share = ramp(length * S::of(1.0 / RIM)) * S::of(0.5);
        [low, high].into_iter().for_each(|end| add(start + along * zero.if_less(share, end, zero), share));
    }
    let inverse = guarded_reciprocal(u.cross(v).0[2]);
    for (a, b) in [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)] {
        let corner = Vector([reference.half[0] * S::of(a), reference.half[1] * S::of(b), zero]);
        let [s, t] = [(corner - middle).cross(v), u.cross(corner - middle)].map(|area| area.0[2] * inverse);
        let share = ramp((S::one() - s.abs().max(t.abs())) * S::of(1.0 / RIM));
        add(Vector([corner.0[0], corner.0[1], (middle + u * s + v * t).0[2]]), share);
    }
    points
}

/// Positive only if two boxes are apart: how far the sphere around one of them clears a face of the other.
pub fn clearance<S: Scalar>(a: Cuboid<S>, b: Cuboid<S>) -> S {
    let past_faces = |own: Cuboid<S>, other: Cuboid<S>| {
        let [x, y, z] = own.pose.rotation.unapply(other.pose.origin - own.pose.origin).0;
        (x.abs() - own.half[0]).max(y.abs() - own.half[1]).max(z.abs() - own.half[2]) - Vector(other.half).norm()
    };
    past_faces(a, b).max(past_faces(b, a))
}
