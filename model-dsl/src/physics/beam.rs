//! The built-in flexible beam, by the assumed modes method. Its shapes are fixed, so its length, mass and stiffness
//! stay parameters.

use super::cantilever;
use super::flexible::{Flexible, Mode, Node, Nodes};
use crate::geometry::{Matrix, Vector};
use crate::modal::{Amplitude, Coupling, Deflection, Shape};
use crate::scalar::Scalar;
use crate::series::{Grid, Samples, Series};
use crate::term::Term;

/// A sliding node evaluates its shapes in every step, so it leaves out the terms below this share.
const SLIDING_TOLERANCE: f64 = 1e-6;

/// How one shape moves a beam's cross-sections.
struct Field<'a> {
    amplitude: Amplitude,
    stiffness: Term<'a>,
    /// The displacement and the rotation vector: each a direction, times a function of the place.
    motion: [Option<(Vector<Term<'a>>, Series)>; 2],
    /// The direction of a rotation that the cross-sections' own inertia resists.
    roll: Vector<Term<'a>>,
}

/// A shape of bending, and its mode in each plane that has it. The planes share its shortening.
struct Bending {
    shape: Series,
    modes: [Option<usize>; 2],
}

pub struct Beam<'a> {
    pub length: Term<'a>,
    fields: Vec<Field<'a>>,
}

/// What a model says of a beam. Without a rigidity, the beam is rigid that way.
pub struct Design<'a> {
    pub mass: Term<'a>,
    pub length: Term<'a>,
    pub roll_inertia: Term<'a>,
    /// The flexural rigidity and the number of modes, for bending along y and along z.
    pub planes: [Option<(Term<'a>, usize)>; 2],
    pub axial: Option<Term<'a>>,
    pub torsional: Option<Term<'a>>,
    /// Whether each plane has a static correction mode.
    pub corrected: bool,
    /// Whether it has geometric stiffening.
    pub stiffening: bool,
    pub damping: Term<'a>,
}

impl<'a> Design<'a> {
    pub fn build(self) -> Flexible<'a> {
        let Self { mass, length, roll_inertia, planes, axial, torsional, corrected, stiffening, damping } = self;
        let (grid, mut modes, mut beam) = (Grid::new(), Vec::new(), Beam { length, fields: Vec::new() });
        let mut bends: Vec<Bending> = Vec::new();
        for (label, axis, plane) in [("bending", 1, planes[0]), ("lateral", 2, planes[1])] {
            let Some((rigidity, count)) = plane else { continue };
            for (index, shape) in cantilever::shapes(&grid, count, corrected).into_iter().enumerate() {
                beam.bend(&grid, &shape, axis, rigidity);
                let known = bends.iter().position(|known| known.shape == shape).unwrap_or(bends.len());
                bends.extend((known == bends.len()).then_some(Bending { shape, modes: [None; 2] }));
                bends[known].modes[axis - 1] = Some(modes.len());
                modes.push(Mode { name: format!("{label}[{index}]"), rotary: false });
            }
        }
        for (label, rotary, rigidity) in [("stretch", false, axial), ("twist", true, torsional)] {
            let Some(rigidity) = rigidity else { continue };
            modes.push(Mode { name: label.to_owned(), rotary });
            beam.strain_evenly(&grid, rotary, rigidity);
        }
        if stiffening {
            beam.shorten(&grid, &bends);
        }
        Flexible { modes, shapes: beam.shapes(&grid, mass, roll_inertia), damping, nodes: Nodes::Along(beam) }
    }
}

/// The second derivative of the inertia of a unit mass, as it moves along two directions.
fn inertia_across<S: Scalar>(a: Vector<S>, b: Vector<S>) -> Matrix<S> {
    Matrix([0, 1, 2].map(|i| a.cross(Vector::unit(i).cross(b)) + b.cross(Vector::unit(i).cross(a))))
}

impl<'a> Beam<'a> {
    fn add_mode(
        &mut self,
        stiffness: Term<'a>,
        motion: [Option<(Vector<Term<'a>>, Series)>; 2],
        roll: Vector<Term<'a>>,
    ) {
        self.fields.push(Field { amplitude: Amplitude::Mode(self.fields.len()), stiffness, motion, roll });
    }

    fn bend(&mut self, grid: &Grid, shape: &Series, axis: usize, rigidity: Term<'a>) {
        let (slope, direction, length) = (shape.derivative(), Vector::unit(axis), self.length);
        let curvature = slope.derivative();
        let curvature = grid.sample(|place| curvature.at(place));
        let stiffness = rigidity / (length * length * length) * Term::Literal(grid.inner(&curvature, &curvature));
        let turn = Vector::unit(0).cross(direction) * (Term::one() / length);
        self.add_mode(stiffness, [Some((direction, shape.clone())), Some((turn, slope))], Vector::zero());
    }

    /// A stretch or a twist that grows evenly toward the tip.
    fn strain_evenly(&mut self, grid: &Grid, rotary: bool, rigidity: Term<'a>) {
        let even = Some((Vector::unit(0), grid.fit(&grid.sample(|place| place))));
        let (motion, roll) = if rotary { ([None, even], Vector::unit(0)) } else { ([even, None], Vector::zero()) };
        self.add_mode(rigidity / self.length, motion, roll);
    }

    /// Bending keeps the beam's length, so its points draw back. Any pull along it then stiffens it.
    fn shorten(&mut self, grid: &Grid, bends: &[Bending]) {
        for (i, j) in (0..bends.len()).flat_map(|i| (i..bends.len()).map(move |j| (i, j))) {
            let (a, b) = (&bends[i], &bends[j]);
            let pairs: Vec<[usize; 2]> = (0..2).filter_map(|plane| Some([a.modes[plane]?, b.modes[plane]?])).collect();
            let back = Vector::unit(0) * (Term::Literal(if i == j { -0.5 } else { -1.0 }) / self.length);
            self.fields.extend((!pairs.is_empty()).then(|| Field {
                amplitude: Amplitude::Products(pairs),
                stiffness: Term::zero(),
                motion: [Some((back, cantilever::shortening(grid, &a.shape, &b.shape))), None],
                roll: Vector::zero(),
            }));
        }
    }

    fn shapes(&self, grid: &Grid, mass: Term<'a>, roll_inertia: Term<'a>) -> Vec<Shape<Term<'a>>> {
        let displacement = |field: &Field<'a>| match &field.motion[0] {
            Some((direction, series)) => (*direction, grid.sample(|place| series.at(place))),
            None => (Vector::zero(), grid.sample(|_| 0.0)),
        };
        let displacements: Vec<(Vector<Term<'a>>, Samples)> = self.fields.iter().map(displacement).collect();
        let (ones, places, span) = (grid.sample(|_| 1.0), grid.sample(|place| place), Vector::unit(0) * self.length);
        let shapes = self.fields.iter().zip(&displacements).map(|(field, &(direction, ref samples))| {
            let weighed = |other: &[f64]| direction * (mass * Term::Literal(grid.inner(samples, other)));
            let couplings = self.fields.iter().zip(&displacements).map(|(other, &(across, ref samples))| {
                let own = weighed(samples);
                Coupling {
                    mass: own.dot(across) + field.roll.dot(other.roll) * roll_inertia / Term::Literal(3.0),
                    inertia: inertia_across(own, across),
                    momentum: across.cross(own),
                }
            });
            Shape {
                amplitude: field.amplitude.clone(),
                stiffness: field.stiffness,
                moment: weighed(&ones),
                inertia: inertia_across(span, weighed(&places)),
                momentum: span.cross(weighed(&places)) + field.roll * (roll_inertia * Term::Literal(0.5)),
                couplings: couplings.collect(),
            }
        });
        shapes.collect()
    }

    fn deflections(
        &self,
        part: impl Fn(Vector<Term<'a>>, &Series) -> (Vector<Term<'a>>, Option<[Series; 3]>),
    ) -> [Vec<Deflection<Term<'a>>>; 2] {
        [0, 1].map(|kind| {
            let parts = self.fields.iter().filter_map(|field| {
                let (vector, profile) = field.motion[kind].as_ref().map(|motion| part(motion.0, &motion.1))?;
                Some(Deflection { amplitude: field.amplitude.clone(), vector, profile })
            });
            parts.collect()
        })
    }

    /// The cross-section at a distance from the root, or the nearer end.
    pub fn node(&self, distance: Term<'a>) -> Node<'a> {
        let at_root = distance.literal().is_some_and(|distance| distance <= 0.0);
        let distance = if at_root { Term::zero() } else { distance };
        let (along, place) = match at_root || distance == self.length {
            true => (distance, Term::Literal(f64::from(!at_root))),
            false => {
                let along = distance.max(Term::zero()).min(self.length);
                (along, along / self.length)
            }
        };
        let factor = |series: &Series| if at_root { Term::zero() } else { series.at(place) };
        let deflections = self.deflections(|direction, series| (direction * factor(series), None));
        Node { position: Vector::unit(0) * along, deflections }
    }

    /// The deflections of a cross-section whose place changes.
    pub fn sliding(&self) -> [Vec<Deflection<Term<'a>>>; 2] {
        self.deflections(|direction, series| {
            let series = series.trimmed(SLIDING_TOLERANCE);
            let (curvature, slope) = (series.derivative().derivative(), series.derivative());
            (direction, Some([series, slope, curvature]))
        })
    }
}
