//! A model's geometry and inertia: a tree of links, and what is measured between them.

use crate::geometry::{Matrix, Pose, Vector};
use crate::modal::{Bend, Elasticity};
use crate::scalar::{Scalar, Unary};

/// How a link moves on its parent. Joints of several coordinates are chains of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Mobility {
    Fixed,
    Slide {
        coordinate: usize,
    },
    Hinge {
        coordinate: usize,
        hinge: usize,
    },
    Ball {
        coordinate: usize,
        ball: usize,
    },
    /// By the link's `bend`, as a node of a flexible body is displaced.
    Shift,
    /// About the link's `bend`, as that node turns.
    Turn,
}

/// One link of the tree. Its axes are those of the joint's second frame.
#[derive(Clone, Debug)]
pub struct Link<T> {
    /// An earlier link, or the ground.
    pub parent: Option<usize>,
    /// Where the link stands in its parent at position zero.
    pub placement: Pose<T>,
    /// How it moves from there.
    pub mobility: Mobility,
    /// The unit axis of a slide or a hinge.
    pub axis: Vector<T>,
    /// The mass.
    pub mass: T,
    /// The mass times its centre.
    pub moment: Vector<T>,
    /// The inertia about the link's origin.
    pub inertia: Matrix<T>,
    /// Whether its inertia is the same at any angle of its hinge, and nothing hangs on it: a wheel or a shaft.
    pub(crate) round: bool,
    /// An inertia that only keeps an idle spin steady. It has no momentum and no energy.
    pub(crate) idle: Option<Matrix<T>>,
    /// The vector of a shift or a turn.
    pub(crate) bend: Bend<T>,
    /// What a flexible body adds to that inertia.
    pub(crate) elasticity: Option<Elasticity<T>>,
}

/// A link as seen from one of its ancestors, or from the ground.
///
/// Two frames are compared in their nearest common ancestor. What moves them both then drops out of
/// the equations, and a flat loop on a turning base stays flat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View {
    /// The link seen.
    pub link: usize,
    /// The view of its parent, unless the parent is the observer.
    pub parent: Option<usize>,
}

/// A frame as seen by an observer.
#[derive(Clone, Debug)]
pub struct Site<T> {
    /// The view of the link that carries it, unless that is the observer.
    pub view: Option<usize>,
    /// Where it stands on that link.
    pub pose: Pose<T>,
}

/// A number that two frames define, along which a force can act.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// How far apart their origins are.
    Distance,
    /// One component, in the observer's axes, of the second origin less the first.
    Offset(usize),
    /// The same along one axis of the first frame.
    Along(usize),
    /// The cosine between an axis of the first frame and an axis of the second.
    Tilt(usize, usize),
    /// How far the second has turned about their common z, within half a turn either way.
    Twist,
}

/// A scalar position with its speed and acceleration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// A joint coordinate.
    Coordinate(usize),
    /// A relation between two sites with one observer.
    Between(Relation, [usize; 2]),
}

/// What follows a twist through its whole turns, to within half a turn.
#[derive(Clone, Debug)]
pub(crate) enum Guide {
    /// One of the initial values, plus the coordinates of some hinges, each with its sign.
    Hinges { initial: usize, hinges: Vec<(usize, f64)> },
    /// A first-order state.
    State(usize),
}

/// The angle, moved by whole turns to within half a turn of `guide`.
pub(crate) fn nearest_turn<S: Scalar>(angle: S, guide: S) -> S {
    let turn = S::of(std::f64::consts::TAU);
    angle + ((guide - angle) / turn + S::of(0.5)).unary(Unary::Floor) * turn
}

/// Where a joint's or a cut's reaction is found.
#[derive(Clone, Debug)]
pub enum Reaction {
    /// In what a link receives from its parent.
    Joint {
        /// The link.
        link: usize,
        /// Its origin, seen from the ground.
        site: usize,
    },
    /// In the loads that a cut's measures put on its second frame.
    Cut {
        /// The measures.
        measures: Vec<usize>,
        /// Their observer, seen from the ground.
        observer: usize,
    },
}

/// In absolute coordinates: holds a body, which moves on the ground by coordinates of its own, to the end of its joint.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Weld {
    /// The joint's last link, which has no mass, and the body's.
    pub links: [usize; 2],
    /// The ground's axis about which the body turns, if it keeps to a plane.
    pub plane: Option<usize>,
    /// The first of its coordinates, counted from the first that any body has.
    pub first: usize,
}

impl Weld {
    /// The ground's axes along which the body slides. After those, it turns about one axis or about three.
    pub fn slides(self) -> impl Iterator<Item = usize> {
        (0..3).filter(move |&k| self.plane != Some(k))
    }

    /// What it holds at zero. Each moves with one of the body's coordinates alone, in their order.
    pub fn locks(self) -> impl Iterator<Item = Relation> {
        let turns = (0..3).filter(move |&k| self.plane.is_none_or(|own| own == k));
        self.slides().map(Relation::Offset).chain(turns.map(|k| Relation::Tilt((k + 1) % 3, (k + 2) % 3)))
    }
}

/// The part of a model that needs geometry.
#[derive(Clone, Debug)]
pub struct Mechanism<T> {
    /// Gravity, in ground axes.
    pub gravity: Vector<T>,
    /// The links, parents first.
    pub links: Vec<Link<T>>,
    /// The views, parents first.
    pub views: Vec<View>,
    /// The sites.
    pub sites: Vec<Site<T>>,
    /// The measures.
    pub measures: Vec<Measure>,
    /// The twists that count their turns, by measure.
    pub(crate) guides: Vec<(usize, Guide)>,
    /// In the order of their joints' links.
    pub(crate) welds: Vec<Weld>,
}

impl<T: Copy> Mechanism<T> {
    /// Converts every number.
    pub fn map<U>(&self, mut convert: impl FnMut(T) -> U) -> Mechanism<U> {
        let links = self.links.iter().map(|link| Link {
            parent: link.parent,
            placement: link.placement.map(&mut convert),
            mobility: link.mobility,
            axis: link.axis.map(&mut convert),
            mass: convert(link.mass),
            moment: link.moment.map(&mut convert),
            inertia: link.inertia.map(&mut convert),
            round: link.round,
            idle: link.idle.map(|idle| idle.map(&mut convert)),
            bend: link.bend.map(&mut convert),
            elasticity: link.elasticity.as_ref().map(|elasticity| elasticity.map(&mut convert)),
        });
        Mechanism {
            links: links.collect(),
            sites: self.sites.iter().map(|site| Site { view: site.view, pose: site.pose.map(&mut convert) }).collect(),
            gravity: self.gravity.map(convert),
            views: self.views.clone(),
            measures: self.measures.clone(),
            guides: self.guides.clone(),
            welds: self.welds.clone(),
        }
    }

    /// The views from a site's link up to, but without, its observer.
    pub fn path(&self, site: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.sites[site].view, |&view| self.views[view].parent)
    }
}
