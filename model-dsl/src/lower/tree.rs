//! Joins the bodies into a tree of links.

mod absolute;
mod flexible;
mod idle;
mod scales;

use std::collections::HashMap;

use crate::check::checked::{CheckedModel, Coordinates};
use crate::check::structure::{Frame, Freedom, Measure as Declared, Movement};
use crate::geometry::{Matrix, Pose, Vector};
use crate::ids::{BodyId, IdVec, JointId, NodeId};
use crate::mechanism::{Link, Measure, Mechanism, Mobility, Reaction, Site, View};
use crate::modal::Bend;
use crate::physics::flexible::{Flexible, Nodes};
use crate::scalar::Scalar;
use crate::term::Term;
use absolute::Lock;
pub use scales::Scales;

pub struct Coordinate<'a> {
    pub name: String,
    pub rotary: bool,
    pub start: Term<'a>,
    pub free: bool,
    pub elastic: bool,
    pub speed: Option<Term<'a>>,
}

pub struct Tree<'a> {
    pub mechanism: Mechanism<Term<'a>>,
    pub coordinates: Vec<Coordinate<'a>>,
    pub hinges: Vec<usize>,
    pub balls: Vec<usize>,
    pub reactions: Vec<Reaction>,
    /// One for each of the bodies' own coordinates, which come last.
    pub locks: Vec<Lock>,
    /// Each body's link, and where the body stands on it.
    pub bodies: IdVec<BodyId, (usize, Pose<Term<'a>>)>,
    /// The same for each node.
    pub nodes: IdVec<NodeId, (usize, Pose<Term<'a>>)>,
    /// Each flexible body's first coordinate.
    first_modes: IdVec<BodyId, usize>,
    /// The view of each link from each observer.
    views: HashMap<(Option<usize>, usize), usize>,
}

/// A link, or the ground, and a pose on it.
type Place<'a> = (Option<usize>, Pose<Term<'a>>);

impl<'a> Tree<'a> {
    /// `order` lists the joints that are not cuts, parents first.
    pub fn new(model: &CheckedModel<'a>, order: &[JointId], coordinates: Coordinates) -> Self {
        let structure = &model.structure;
        let mut tree = Self {
            mechanism: Mechanism {
                gravity: model.gravity,
                links: Vec::new(),
                views: Vec::new(),
                sites: Vec::new(),
                measures: Vec::new(),
                guides: Vec::new(),
                welds: Vec::new(),
            },
            coordinates: Vec::new(),
            hinges: Vec::new(),
            balls: Vec::new(),
            reactions: Vec::new(),
            locks: Vec::new(),
            bodies: structure.bodies.map(|_| (0, Pose::identity())),
            nodes: structure.nodes.map(|_| (0, Pose::identity())),
            first_modes: structure.bodies.map(|_| 0),
            views: HashMap::new(),
        };
        let (mut first_coordinate, mut last_link) = (structure.joints.map(|_| 0), structure.joints.map(|_| None));
        let flexible = |body: Option<BodyId>| body.zip(body.and_then(|body| structure.bodies[body].flexible.as_ref()));
        for &index in order {
            let joint = &structure.joints[index];
            let [parent, child] = joint.frames.map(|frame| structure.frames[frame]);
            first_coordinate[index] = tree.coordinates.len();
            let mut place = tree.place(parent);
            for freedom in joint.freedoms.iter().map(Some).chain(joint.freedoms.is_empty().then_some(None)) {
                place = (Some(tree.add_link(place, &joint.name, freedom)), Pose::identity());
            }
            if let (true, Some(link), Some((body, Flexible { nodes: Nodes::Along(beam), .. }))) =
                (joint.kind.follows_beam, place.0, flexible(parent.body))
            {
                place.0 = Some(tree.follow_beam(link, first_coordinate[index], body, beam));
            }
            last_link[index] = place.0;
            if let (Some(link), Some(body)) = (place.0, child.body) {
                match flexible(child.body) {
                    Some(flexible) => tree.hang_flexible(structure, flexible, link, child),
                    None => tree.bodies[body] = (link, child.pose.inverse()),
                }
                let ((link, pose), body) = (tree.bodies[body], &structure.bodies[body]);
                tree.load_link(
                    link,
                    body.mass,
                    pose.locate(body.center),
                    pose.rotation.times(&body.inertia).times(&pose.rotation.transposed()),
                );
            }
        }
        tree.hold_idle_spins(model);
        if coordinates == Coordinates::Absolute {
            tree.release_bodies(model, &mut last_link);
        }
        for &frame in &structure.probes {
            tree.add_site(None, tree.place(structure.frames[frame]));
        }
        for measure in structure.measures.iter() {
            let measure = match *measure {
                Declared::Freedom(joint, freedom) => Measure::Coordinate(first_coordinate[joint] + freedom),
                Declared::Mode(body, mode) => Measure::Coordinate(tree.first_modes[body] + mode),
                Declared::Between(relation, frames) => {
                    let places = frames.map(|frame| tree.place(structure.frames[frame]));
                    let observer = tree.common_ancestor(places.map(|place| place.0));
                    Measure::Between(relation, places.map(|place| tree.add_site(observer, place)))
                }
            };
            tree.mechanism.measures.push(measure);
        }
        for (joint, link) in structure.reactions.iter().map(|&joint| (&structure.joints[joint], last_link[joint])) {
            let links = joint.frames.map(|frame| tree.place(structure.frames[frame]).0);
            let reaction = match link {
                Some(link) => Reaction::Joint { link, site: tree.add_site(None, (Some(link), Pose::identity())) },
                None => {
                    let along = joint.freedoms.iter().filter_map(|freedom| Some(model.axes[freedom.axis?].measure));
                    let observer = tree.add_site(None, (tree.common_ancestor(links), Pose::identity()));
                    Reaction::Cut {
                        measures: joint.locks.iter().copied().chain(along).map(usize::from).collect(),
                        observer,
                    }
                }
            };
            tree.reactions.push(reaction);
        }
        tree.lock_welds();
        tree.find_round_links();
        tree
    }

    fn place(&self, frame: Frame<'a>) -> Place<'a> {
        let carrier = frame.node.map(|node| self.nodes[node]).or(frame.body.map(|body| self.bodies[body]));
        carrier.map_or((None, frame.pose), |(link, pose)| (Some(link), pose.then(&frame.pose)))
    }

    fn add_link(&mut self, (parent, placement): Place<'a>, joint: &str, freedom: Option<&Freedom<'a>>) -> usize {
        let coordinate = self.coordinates.len();
        let mobility = match freedom.map(|freedom| freedom.movement) {
            None => Mobility::Fixed,
            Some(Movement::Slide) => Mobility::Slide { coordinate },
            Some(Movement::Hinge) => {
                self.hinges.push(coordinate);
                Mobility::Hinge { coordinate, hinge: self.hinges.len() - 1 }
            }
            Some(Movement::Ball) => {
                self.balls.push(coordinate);
                Mobility::Ball { coordinate, ball: self.balls.len() - 1 }
            }
        };
        if let Some(Freedom { label, movement, start, guess, speed, .. }) = freedom {
            self.coordinates.extend((0..if *movement == Movement::Ball { 3 } else { 1 }).map(|k| Coordinate {
                name: if label.is_empty() { joint.to_owned() } else { format!("{joint}.{label}") },
                rotary: *movement != Movement::Slide,
                start: start.as_ref().or(guess.as_ref()).map_or(Term::zero(), |values| values[k]),
                free: start.is_none(),
                elastic: false,
                speed: speed.as_ref().map(|values| values[k]),
            }));
        }
        let (axis, zero) = (freedom.map_or(Vector::zero(), |freedom| freedom.direction), Term::zero());
        let link = Link {
            parent,
            placement,
            mobility,
            axis,
            mass: zero,
            moment: Vector::zero(),
            inertia: Matrix::diagonal([zero; 3]),
            round: false,
            idle: None,
            bend: Bend { first: 0, slide: None, parts: Vec::new() },
            elasticity: None,
        };
        self.mechanism.links.push(link);
        self.mechanism.links.len() - 1
    }

    /// Gives a link its body, moving the inertia from the centre of mass to the link's origin.
    fn load_link(&mut self, link: usize, mass: Term<'a>, center: Vector<Term<'a>>, inertia: Matrix<Term<'a>>) {
        let link = &mut self.mechanism.links[link];
        (link.mass, link.moment) = (mass, center * mass);
        link.inertia = Matrix([0, 1, 2].map(|i| inertia.0[i] + center.cross(Vector::unit(i).cross(center)) * mass));
    }

    fn find_round_links(&mut self) {
        let links = &mut self.mechanism.links;
        for link in links.iter_mut().filter(|link| matches!(link.mobility, Mobility::Hinge { .. })) {
            let Some(k) = (0..3).find(|&k| link.axis.0[k].abs() == Term::one()) else { continue };
            let (i, j, inertia) = ((k + 1) % 3, (k + 2) % 3, link.inertia.0.map(|column| column.0));
            let lopsided = [link.moment.0[i], link.moment.0[j], inertia[i][j], inertia[i][k], inertia[j][k]];
            link.round = lopsided.iter().all(|term| term.is_zero())
                && inertia[i][i] == inertia[j][j]
                && link.elasticity.is_none();
        }
        // A reaction is read in the link's own axes, so that link must turn with them.
        let read = self.reactions.iter().filter_map(|reaction| match reaction {
            Reaction::Joint { link, .. } => Some(*link),
            Reaction::Cut { .. } => None,
        });
        for link in links.iter().filter_map(|link| link.parent).chain(read).collect::<Vec<_>>() {
            links[link].round = false;
        }
    }

    fn common_ancestor(&self, [mut a, mut b]: [Option<usize>; 2]) -> Option<usize> {
        while a != b {
            let later = if a > b { &mut a } else { &mut b };
            *later = later.and_then(|link| self.mechanism.links[link].parent);
        }
        a
    }

    fn view(&mut self, observer: Option<usize>, link: Option<usize>) -> Option<usize> {
        let link = link.filter(|_| link != observer)?;
        if !self.views.contains_key(&(observer, link)) {
            let parent = self.view(observer, self.mechanism.links[link].parent);
            self.views.insert((observer, link), self.mechanism.views.len());
            self.mechanism.views.push(View { link, parent });
        }
        Some(self.views[&(observer, link)])
    }

    fn add_site(&mut self, observer: Option<usize>, (link, pose): Place<'a>) -> usize {
        let view = self.view(observer, link);
        self.mechanism.sites.push(Site { view, pose });
        self.mechanism.sites.len() - 1
    }
}
