//! Where the rim of a wheel meets uneven ground. The compiler runs this on terms for a model's own terrain, and the
//! engine on numbers for ground that a program lays.
//!
//! The ground may have steps, so it is searched by its heights alone, along the line on which the wheel rolls.

use core::array::from_fn;
use core::ops::{Add, Div, Mul, Sub};

/// The first samples on either side of the hub, out to one radius. A narrower bump may be missed.
const SAMPLES: usize = 8;
/// How often their spacing is halved about the best. That places an edge to 1/4096 of the radius.
const HALVINGS: u32 = 9;
/// The radius is rounded up to this many metres for the search, whose points then do not move with it.
const RADIUS_GRAIN: f64 = 1.0 / 1024.0;
/// Smooth ground is square to the spoke at its nearest point, to within this many of the finest spacings.
const SQUARE: f64 = 4.0;
/// A steeper slope is the face of a step.
const STEEPEST: f64 = 8.0;
/// A second contact must stand out of the first one's plane by more than a hollow of this many radii does, and
/// by a share of the radius besides. In a tighter hollow, the nearest point leaps from side to side.
const HOLLOW: f64 = 2.5;
const PROUD: f64 = 5e-4;
/// The slope across the wheel is taken over this many metres to either side.
pub const ACROSS: f64 = 0.05;
/// Ground that curves less than a circle of this many radii holds no edge and no tight hollow.
pub const EVEN: f64 = 2.0;
/// Two slopes whose squares are below this are averaged, as at the bottom of a hollow.
const LEVEL: f64 = 1e-4;
/// In metres: keeps a length from zero.
const TINY: f64 = 1e-12;

/// The arithmetic of the search, which never branches.
pub trait Number: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> {
    /// A constant.
    fn constant(value: f64) -> Self;
    /// The square root.
    fn root(self) -> Self;
    /// The whole number at or below it. Its derivative is zero.
    fn whole(self) -> Self;
    /// `then` if `self < limit`, else `otherwise`.
    fn below(self, limit: Self, then: Self, otherwise: Self) -> Self;
}

fn max<N: Number>(a: N, b: N) -> N {
    a.below(b, b, a)
}

fn dot<N: Number, const K: usize>(a: [N; K], b: [N; K]) -> N {
    (1..K).fold(a[0] * b[0], |sum, k| sum + a[k] * b[k])
}

fn moved<N: Number, const K: usize>(point: [N; K], direction: [N; K], by: N) -> [N; K] {
    from_fn(|k| point[k] + direction[k] * by)
}

/// A line in the wheel's plane, seen from the hub. Vectors in that plane point ahead and down.
#[derive(Clone, Copy)]
struct Line<N> {
    /// The unit vector toward its nearest point.
    spoke: [N; 2],
    distance: N,
}

impl<N: Number> Line<N> {
    /// The line through a point, square to the spoke.
    fn at(point: [N; 2]) -> Self {
        let distance = max(dot(point, point).root(), N::constant(TINY));
        Self { spoke: [point[0] / distance, point[1] / distance], distance }
    }

    /// `self` if `a < b`, else `other`.
    fn or(self, other: Self, [a, b]: [N; 2]) -> Self {
        let spoke = from_fn(|k| a.below(b, self.spoke[k], other.spoke[k]));
        Self { spoke, distance: a.below(b, self.distance, other.distance) }
    }

    /// How far a point stands out of the line, and the share by which it counts as a contact of its own. That fades
    /// in, so that the force does not jump when the search finds it, and is negative until then.
    fn standing(self, point: [N; 2], radius: N) -> [N; 2] {
        let aside = point[0] * self.spoke[1] - point[1] * self.spoke[0];
        let least = aside * aside / (radius * N::constant(2.0 * HOLLOW)) + radius * N::constant(PROUD);
        let height = self.distance - dot(point, self.spoke);
        [height, height.below(least + least, height / least - N::constant(1.0), N::constant(1.0))]
    }

    /// The one line that presses on the rim as two do together. Each pushes by its own depth. Where their patches
    /// run together, the corner between them would count twice, and is taken off.
    fn with(self, other: Self, radius: N) -> Self {
        let (zero, order) = (N::constant(0.0), [other.distance, self.distance]);
        let (near, far) = (other.or(self, order), self.or(other, order));
        let cosine = dot(near.spoke, far.spoke);
        let [height, share] = near.standing(far.spoke.map(|part| part * far.distance), radius);
        let toward = moved(near.spoke.map(|part| part * height), far.spoke, far.distance - near.distance * cosine);
        let spoke = Self::at(toward).spoke;
        let corner = Self { spoke, distance: far.distance / max(dot(spoke, far.spoke), N::constant(TINY)) };
        let depth = |line: Self| max(radius - line.distance, zero);
        let pushes = [(far, share * depth(far)), (corner, zero - share * depth(corner))];
        let first = near.spoke.map(|part| part * depth(near));
        let sum = Self::at(pushes.into_iter().fold(first, |sum, (line, depth)| moved(sum, line.spoke, depth)));
        let both = Self { distance: radius - sum.distance, ..sum };
        both.or(near, [far.distance, radius]).or(near, [zero, share])
    }
}

/// An upright wheel.
#[derive(Clone, Copy)]
pub struct Rim<N> {
    /// Its centre.
    pub hub: [N; 3],
    /// The level unit vector along which it rolls.
    pub heading: [N; 3],
    /// The unit vector along which the ground's heights are measured.
    pub up: [N; 3],
    /// Its radius.
    pub radius: N,
}

impl<N: Number> Rim<N> {
    /// The unit normal of the plane that presses on the rim as the ground does, and the hub's distance from it.
    /// `level` gives the ground's place along `up`, below or above a point. Ground that is a plane gives itself.
    pub fn plane(self, mut level: impl FnMut([N; 3]) -> N) -> ([N; 3], N) {
        let (Self { hub, heading, up, radius }, of) = (self, N::constant);
        let spacing = ((radius / of(RADIUS_GRAIN)).whole() + of(1.0)) * of(RADIUS_GRAIN / SAMPLES as f64);
        let finest = spacing * of(1.0 / f64::from(1 << HALVINGS));
        // The points of the search stand still on the ground as the wheel passes, so that an edge does too.
        let origin = hub.map(|part| (part / finest + of(0.5)).whole() * finest);
        let (shift, height) = (dot(origin, heading) - dot(hub, heading), dot(hub, up));
        // Of ground that rises past the hub, the nearest point is level with it.
        let point = |offset: N, level: N| [offset + shift, max(height - level, of(TINY))];
        let mut sample = |offset: N| point(offset, level(moved(origin, heading, offset)));
        let offsets: [N; 2 * SAMPLES + 1] = from_fn(|k| spacing * of(k.div_ceil(2) as f64 * [1.0, -1.0][k % 2]));
        let samples = offsets.map(|offset| (offset, sample(offset)));

        let offset = search(&samples, spacing, &mut sample, |point| dot(point, point));
        let (edge, under) = (sample(offset), moved(hub, heading, offset));
        let [behind, middle, ahead] = [-1.0, 0.0, 1.0].map(|side| level(moved(under, heading, finest * of(side))));
        let slope = (ahead - behind) / (finest + finest);
        let spoke = Line::at([slope, of(1.0)]).spoke;
        let tangent = Line { spoke, distance: dot(spoke, [offset, height - middle]) };
        let (aside, square) = (edge[0] * spoke[1] - edge[1] * spoke[0], finest * of(SQUARE));
        let first = tangent.or(Line::at(edge), [aside * aside, square * square]);
        let first = first.or(Line::at(edge), [slope * slope, of(STEEPEST * STEEPEST)]);

        let mut sample = |offset: N| point(offset, level(moved(origin, heading, offset)));
        let offset = search(&samples, spacing, &mut sample, |point| {
            let ([_, share], outside) = (first.standing(point, radius), dot(point, point) - radius * radius);
            of(0.0).below(share, max(outside, outside * share), of(f64::MAX))
        });
        let line = first.with(Line::at(sample(offset)), radius);
        self.tilted(line, (under, middle), level)
    }

    /// The same for [even](EVEN) ground, from a few heights. A parabola under the hub tells where the nearest point is.
    /// `held` may mark that place as one which changes little.
    pub fn plane_on_even_ground(self, mut level: impl FnMut([N; 3]) -> N, held: impl Fn(N) -> N) -> ([N; 3], N) {
        let (Self { hub, heading, up, radius }, of) = (self, N::constant);
        let (height, span) = (dot(hub, up), radius * of(1.0 / SAMPLES as f64));
        let (middle, [behind, ahead]) =
            (level(hub), [-1.0, 1.0].map(|side| level(moved(hub, heading, span * of(side)))));
        let (slope, curvature) = ((ahead - behind) / (span + span), (ahead + behind - middle - middle) / (span * span));
        let depth = (height - middle).below(radius, height - middle, radius);
        let offset = held(depth * slope / (of(1.0) + slope * slope - depth * curvature));

        let (under, finest) = (moved(hub, heading, offset), span * of(1.0 / f64::from(1 << HALVINGS)));
        let [behind, ahead] = [-1.0, 1.0].map(|side| level(moved(under, heading, finest * of(side))));
        let (spoke, middle) =
            (Line::at([(ahead - behind) / (finest + finest), of(1.0)]).spoke, (ahead + behind) * of(0.5));
        self.tilted(Line { spoke, distance: dot(spoke, [offset, height - middle]) }, (under, middle), level)
    }

    /// The plane through a line, which leans to the side as the ground does at a point with this level.
    fn tilted(self, line: Line<N>, (under, middle): ([N; 3], N), mut level: impl FnMut([N; 3]) -> N) -> ([N; 3], N) {
        let (Self { heading, up, .. }, Line { spoke: [forward, down], distance }, of) = (self, line, N::constant);
        let side = from_fn(|k| heading[(k + 1) % 3] * up[(k + 2) % 3] - heading[(k + 2) % 3] * up[(k + 1) % 3]);
        let mut slope = |by: f64| (level(moved(under, side, of(by))) - middle) / of(by);
        let tilt = limited_slope(slope(-ACROSS), slope(ACROSS)) * down;
        let length = (of(1.0) + tilt * tilt).root();
        (from_fn(|k| (up[k] * down - heading[k] * forward - side[k] * tilt) / length), distance / length)
    }
}

/// The shape of a rim that stands for a stretch of a track's belt: a flat ellipse, whose long axis is the rim's diameter.
#[derive(Clone, Copy)]
pub struct Belt<N> {
    /// The slope of that axis, along the heading.
    pub rise: N,
    /// Its height over its length.
    pub flatness: N,
}

impl<N: Number> Belt<N> {
    /// The level of ground at a point, once heights are stretched so that the ellipse is the round rim.
    pub fn stretched(self, rim: Rim<N>, at: [N; 3], level: N) -> N {
        let (height, ahead) = (dot(rim.hub, rim.up), dot(at, rim.heading) - dot(rim.hub, rim.heading));
        height + (level - height - self.rise * ahead) / self.flatness
    }

    /// The plane for gentle ground, from a few heights. The slope under the hub would not do: carried on to the ends of
    /// so long a rim, that of a clod lifts the machine. The belt lies on a crest, and else on the chord toward one end.
    pub fn plane_on_gentle_ground(self, rim: Rim<N>, mut level: impl FnMut([N; 3]) -> N) -> ([N; 3], N) {
        let (Rim { hub, heading, up, radius }, middle) = (rim, level(rim.hub));
        let mut chord = |reach: N| (level(moved(hub, heading, reach)) - middle) / reach;
        let (behind, ahead) = (chord(N::constant(0.0) - radius), chord(radius));
        let (least, most) = (ahead.below(behind, ahead, behind), max(behind, ahead));
        let spoke = Line::at([max(least, self.rise.below(most, self.rise, most)), N::constant(1.0)]).spoke;
        rim.tilted(Line { spoke, distance: spoke[1] * (dot(hub, up) - middle) }, (hub, middle), level)
    }

    /// The true plane, for one that the rim has found on that stretched ground.
    pub fn shrunk(self, rim: Rim<N>, (normal, distance): ([N; 3], N)) -> ([N; 3], N) {
        let upward = dot(normal, rim.up);
        let steeper = upward / self.flatness;
        let normal =
            moved(moved(normal, rim.up, steeper - upward), rim.heading, N::constant(0.0) - steeper * self.rise);
        let length = dot(normal, normal).root();
        (normal.map(|part| part / length), distance / length)
    }
}

/// The offset at which the cost is least: the best of the samples, refined by a compass search. It is only ever
/// chosen among constants, so the search adds nothing to the derivatives.
fn search<N: Number>(
    samples: &[(N, [N; 2])],
    mut spacing: N,
    sample: &mut impl FnMut(N) -> [N; 2],
    cost: impl Fn([N; 2]) -> N,
) -> N {
    let better = |(best, least): (N, N), (offset, point): (N, [N; 2])| {
        let own = cost(point);
        (own.below(least, offset, best), own.below(least, own, least))
    };
    let mut found = samples[1..].iter().copied().fold((samples[0].0, cost(samples[0].1)), better);
    for _ in 0..HALVINGS {
        spacing = spacing * N::constant(0.5);
        found = [found.0 - spacing, found.0 + spacing]
            .map(|offset| (offset, sample(offset)))
            .into_iter()
            .fold(found, better);
    }
    found.0
}

/// Van Albada's limiter: the mean of two slopes that are alike, and the gentler where one crosses a step.
fn limited_slope<N: Number>(a: N, b: N) -> N {
    let (by_a, by_b) = (b * b + N::constant(LEVEL), a * a + N::constant(LEVEL));
    (a * by_a + b * by_b) / (by_a + by_b)
}
