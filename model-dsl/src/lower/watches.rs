//! What a run is watched for: the model's own `watch`es, oil that is overdrawn, and gimbal lock.

use flatmech_layout::{Subject, Text};

use super::tree::Tree;
use crate::check::checked::{CheckedModel, Circuit, Watch};
use crate::dimension::Dimension;
use crate::geometry::{Matrix, Pose, Vector};
use crate::graph::Reads;
use crate::mechanism::{Link, Measure, Mobility};
use crate::model::Leaf;
use crate::physics::cavitation::Cavitation;
use crate::scalar::{Scalar, Unary};
use crate::symbols::Symbols;
use crate::term::Term;

/// In pascals. Models often put their tank at zero, and its lines then swing a little about that.
const VACUUM: f64 = -1e4;
/// In radians, 5°. Nearer to lock than this, the outer hinges turn over ten times as fast as the body does.
const NEAR_LOCK: f64 = 0.0873;
/// Rings with more than this share of the inertia that they carry keep their own speeds within the same bound.
const LIGHT_RINGS: f64 = 0.01;

pub struct Watches<'a> {
    /// Those that are cheap enough for every step.
    pub cheap: Vec<Watch<'a>>,
    pub costly: Vec<Watch<'a>>,
}

impl<'a> Watches<'a> {
    pub fn of(model: &CheckedModel<'a>, tree: &Tree<'a>, symbols: &mut Symbols<'a>) -> Self {
        let (mut cheap, mut costly): (Vec<_>, Vec<_>) =
            model.watches.iter().cloned().partition(|watch| !needs_geometry(watch, tree, symbols));
        cheap.extend(overdrawn(&model.circuit));
        costly.extend((0..tree.mechanism.links.len()).filter_map(|link| gimbal(model, tree, link, symbols)));
        Self { cheap, costly }
    }

    pub fn all(&self) -> impl Iterator<Item = &Watch<'a>> {
        self.cheap.iter().chain(&self.costly)
    }
}

/// Ideal oil can be stretched below vacuum. Oil that cavitates can only run out, and the library's parts never draw on
/// a void that far.
fn overdrawn<'a>(circuit: &Circuit<'a>) -> impl Iterator<Item = Watch<'a>> {
    circuit.volumes.entries().filter_map(|(id, volume)| {
        let state = volume.oil.as_ref()?.held;
        let filling = match circuit.cavitation {
            Cavitation::Never => return Some(at_least(Subject::Vacuum, &volume.name, state, VACUUM)),
            Cavitation::Vapour(_) => Term::one() + state * volume.compression.compressibility,
            Cavitation::Air(aeration) => aeration.filling(state),
        };
        let message =
            "a `flow` draws more oil from this volume than there is, and the share that is left falls below zero";
        let is_drawn = circuit.flows.iter().any(|flow| !flow.is_in_library && flow.ends.contains(&id));
        is_drawn.then(|| Watch::stated(&volume.name, message, (filling, Dimension::NONE), -filling))
    })
}

fn at_least<'a>(subject: Subject, owner: &str, value: Term<'a>, limit: f64) -> Watch<'a> {
    let (owner, message, unit) = (Text::copy(owner), Text::new(""), Text::new(""));
    let description = flatmech_layout::Watch { subject, owner, message, unit };
    Watch { value, excess: Term::Literal(limit) - value, description }
}

fn needs_geometry<'a>(watch: &Watch<'a>, tree: &Tree<'a>, symbols: &Symbols<'a>) -> bool {
    watch.excess.reads().any(Reads::MOTION | Reads::REACTION)
        && symbols.leaves_of([watch.excess]).into_iter().any(|leaf| match leaf {
            Leaf::Measure(measure, _) => matches!(tree.mechanism.measures[measure], Measure::Between(..)),
            Leaf::Frame(..) | Leaf::Energy(_) | Leaf::Reaction(..) => true,
            _ => false,
        })
}

/// The hinge that carries a link, through any fixed joints, and where the link stands on it.
fn carrying_hinge<'a>(links: &[Link<Term<'a>>], link: usize) -> Option<(usize, Pose<Term<'a>>)> {
    let (mut parent, mut pose) = (links[link].parent?, links[link].placement);
    while links[parent].mobility == Mobility::Fixed {
        (parent, pose) = (links[parent].parent?, links[parent].placement.then(&pose));
    }
    matches!(links[parent].mobility, Mobility::Hinge { .. }).then_some((parent, pose))
}

/// If a link is the last of three hinges in a row, the angle by which they are from lock.
///
/// They lock where one of their motions is a sum of the other two, so that the two rings between them can turn
/// while the last link stands still. If the rings are light, nothing then bounds their speeds.
fn gimbal<'a>(model: &CheckedModel<'a>, tree: &Tree<'a>, last: usize, symbols: &mut Symbols<'a>) -> Option<Watch<'a>> {
    let links = &tree.mechanism.links;
    let coordinate = |link: usize| match links[link].mobility {
        Mobility::Hinge { coordinate, .. } => Some(coordinate),
        _ => None,
    };
    let (middle, last_on_middle) = carrying_hinge(links, last)?;
    let (first, middle_on_first) = carrying_hinge(links, middle)?;
    let coordinates = [coordinate(first)?, coordinate(middle)?, coordinate(last)?];
    let names = coordinates.map(|coordinate| tree.coordinates[coordinate].name.as_str());
    let (zero, one, axis) = (Term::zero(), Term::one(), links[middle].axis);

    // Each outer axis in the middle hinge's frame, less its part along that hinge, and its moment there.
    let first_on_middle = middle_on_first.inverse();
    let [(a, moment_a), (b, moment_b)] = [(first_on_middle, first), (last_on_middle, last)].map(|(pose, link)| {
        let direction = pose.rotation.apply(links[link].axis);
        (direction - axis * direction.dot(axis), pose.origin.cross(direction))
    });
    // Hinges that are parallel make a plane linkage and no gimbal.
    let crossed = Term::Literal(NEAR_LOCK.powi(2)).less(a.dot(a).min(b.dot(b)));
    if crossed.is_zero() || model.drives.iter().any(|drive| names.contains(&drive.name.as_str())) {
        return None;
    }
    let is_beyond = |link: usize, root: usize| {
        std::iter::successors(Some(link), |&link| links[link].parent).any(|ancestor| ancestor == root)
    };
    let is_ring = |link: usize| is_beyond(link, first) && !is_beyond(link, last);
    let mut cut_frames = model.structure.joints.iter().filter(|joint| joint.is_cut).flat_map(|joint| joint.frames);
    if cut_frames.any(|frame| model.structure.frames[frame].body.is_some_and(|body| is_ring(tree.bodies[body].0))) {
        return None;
    }
    let inertia = |link: usize| {
        let Link { inertia, mass, placement, .. } = &links[link];
        let is_pivot = [first, last].contains(&link);
        inertia.trace() + if is_pivot { zero } else { *mass * placement.origin.dot(placement.origin) }
    };
    let rings: Term<'a> = (first..links.len()).filter(|&link| is_ring(link)).map(inertia).sum();
    let carried: Term<'a> = (last..links.len()).filter(|&link| is_beyond(link, last)).map(inertia).sum();
    let can_lock = crossed.choose(rings.less(carried * Term::Literal(LIGHT_RINGS)), zero);
    if can_lock.is_zero() {
        return None;
    }

    let measure = tree.mechanism.measures.iter().position(|&it| it == Measure::Coordinate(coordinates[1]))?;
    let turn = Matrix::turned(axis, symbols.leaf(Leaf::Measure(measure, 0)));
    let (b, moment_b) = (turn.apply(b), turn.apply(moment_b));
    let per_area = one / (tree.scales().length * tree.scales().length);
    let dot = |[u, moment_u]: [Vector<Term<'a>>; 2], [v, moment_v]: [Vector<Term<'a>>; 2]| {
        u.dot(v) + moment_u.dot(moment_v) * per_area
    };
    let (a, b) = ([a, moment_a], [b, moment_b]);
    let cosine = (dot(a, b).abs() / (dot(a, a) * dot(b, b)).sqrt()).min(one);
    Some(at_least(Subject::GimbalLock, names[1], can_lock.choose(cosine.unary(Unary::Acos), one), NEAR_LOCK))
}
