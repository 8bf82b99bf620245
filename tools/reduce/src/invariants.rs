//! The sums over a body's mass that its equations of motion need.
//!
//! The kinetic energy is the mass matrix's own, for the nodes' velocities in the deformed body. So it is
//! exact for solid elements and for lumped masses. Where a mass matrix couples a node's turns, as a beam
//! element's does, the terms that grow with the deformation are right to the order of the mesh.

use nalgebra::Matrix3;

use crate::eigen;
use crate::sparse::Column;
use crate::structure::{Group, Point, Structure};

/// A term below this share of its natural size is round-off, and becomes a zero that folds.
const NOISE: f64 = 1e-9;

/// A reduced body, in axes parallel to the files' and about where its first attachment lies undeformed.
pub struct Body {
    pub mass: f64,
    pub center: [f64; 3],
    /// About the centre of mass.
    pub inertia: [f64; 6],
    pub modes: Vec<Mode>,
    pub nodes: Vec<Node>,
}

/// As docs/flexible.md defines the stored fields.
pub struct Mode {
    pub mass: f64,
    pub stiffness: f64,
    pub moment: [f64; 3],
    pub inertia: [f64; 6],
    pub momentum: [f64; 3],
    pub couplings: Vec<Vec<f64>>,
}

pub struct Node {
    pub name: String,
    pub position: [f64; 3],
    pub modes: Vec<Vec<f64>>,
}

fn clean<const N: usize>(values: [f64; N], size: f64) -> [f64; N] {
    values.map(|value| if value.abs() < NOISE * size { 0.0 } else { value })
}

/// The entries of a matrix plus its transpose.
fn doubled(matrix: Matrix3<f64>) -> [f64; 6] {
    [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)].map(|(i, j)| matrix[(i, j)] + matrix[(j, i)])
}

impl Body {
    pub fn new(structure: &Structure, modes: &[eigen::Mode], nodes: &[Group]) -> Self {
        let (mass, size, origin) = (structure.total_mass, structure.size, nodes[0].center);
        let shifts = [0, 1, 2].map(|axis| structure.whole(origin, axis));
        let weights = shifts.each_ref().map(|shift| structure.mass.times(shift) / mass);
        let mean = |field: &Column| Point::from_fn(|axis, _| weights[axis].dot(field));
        // The velocities under a unit spin about each axis. The centre of mass must move as a point does.
        let spun = |mut fields: [Column; 3], center: Point| {
            for (axis, field) in fields.iter_mut().enumerate() {
                let lack = Point::ith(axis, 1.0).cross(&center) - mean(field);
                (0..3).for_each(|k| field.axpy(lack[k], &shifts[k], 1.0));
            }
            fields
        };
        let turns = [3, 4, 5].map(|freedom| structure.whole(origin, freedom));
        let center = (0..3).fold(Point::zeros(), |sum, k| sum + mean(&turns[k]).cross(&Point::ith(k, 0.5)));
        let turns = spun(turns, center);

        let (shapes, stiffnesses): (Vec<Column>, Vec<f64>) =
            modes.iter().map(|mode| scaled(structure, &mode.shape)).unzip();
        let masses: Vec<f64> =
            stiffnesses.iter().zip(modes).map(|(stiffness, mode)| stiffness / mode.eigenvalue).collect();
        let swung: Vec<[Column; 3]> = shapes.iter().map(|shape| spun(crossed(shape), mean(shape))).collect();
        let pushed = |fields: &[Column; 3]| fields.each_ref().map(|field| structure.mass.times(field));
        let inertia = |a: &[Column; 3], pushed: &[Column; 3]| Matrix3::from_fn(|i, j| a[i].dot(&pushed[j]));
        let momentum = |pushed: &[Column; 3], shape: &Column| Point::from_fn(|axis, _| pushed[axis].dot(shape));

        // For each pair of modes: the first's spun fields against the second's, and against its shape.
        let pairs: Vec<Vec<(Matrix3<f64>, Point)>> = Vec::from_iter(swung.iter().map(pushed).map(|pushed| {
            swung
                .iter()
                .zip(&shapes)
                .map(|(other, shape)| (inertia(other, &pushed), momentum(&pushed, shape)))
                .collect()
        }));
        let pushed_turns = pushed(&turns);
        let about_origin = inertia(&turns, &pushed_turns);
        let stored = (0..modes.len()).map(|a| {
            let lever = (about_origin.trace() * masses[a]).sqrt();
            let couplings = (0..modes.len()).map(|b| {
                let size = (masses[a] * masses[b]).sqrt();
                let inertia = clean(doubled(pairs[a.min(b)][a.max(b)].0), size);
                [&inertia[..], &clean(pairs[b][a].1.into(), size)].concat()
            });
            Mode {
                mass: masses[a],
                stiffness: stiffnesses[a],
                moment: clean((mean(&shapes[a]) * mass).into(), (mass * masses[a]).sqrt()),
                inertia: clean(doubled(inertia(&swung[a], &pushed_turns)), lever),
                momentum: clean(momentum(&pushed_turns, &shapes[a]).into(), lever),
                couplings: couplings.collect(),
            }
        });
        let nodes = nodes.iter().map(|group| Node {
            name: group.name.clone(),
            position: clean((group.center - origin).into(), size),
            modes: Vec::from_iter(shapes.iter().map(|shape| {
                let [x, y, z, turn @ ..] = structure.follow(group, shape);
                [clean([x, y, z], 1.0), clean(turn, 1.0 / size)].concat()
            })),
        });
        let offset = center.cross_matrix();
        Self {
            mass,
            center: clean(center.into(), size),
            inertia: clean(doubled((about_origin + offset * offset * mass) / 2.0), about_origin.trace()),
            modes: stored.collect(),
            nodes: nodes.collect(),
        }
    }
}

/// A shape of unit stiffness scaled to move the body by about a metre, and its stiffness then.
fn scaled(structure: &Structure, shape: &Column) -> (Column, f64) {
    let moves = shape.iter().enumerate().map(|(row, x)| x * if row % 6 < 3 { 1.0 } else { 0.1 * structure.size });
    let largest = moves.fold(0.0, |largest: f64, x| if x.abs() > (1.0 + NOISE) * largest.abs() { x } else { largest });
    (shape / largest, largest.powi(-2))
}

/// Each axis's cross product with every node's translation.
fn crossed(shape: &Column) -> [Column; 3] {
    [0, 1, 2].map(|axis| {
        let (mut field, next, last) = (Column::zeros(shape.len()), (axis + 1) % 3, (axis + 2) % 3);
        for first in (0..shape.len()).step_by(6) {
            (field[first + next], field[first + last]) = (-shape[first + last], shape[first + next]);
        }
        field
    })
}
