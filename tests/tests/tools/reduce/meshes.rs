//! Small finite element models, written as a finite element program would export them.

use std::collections::BTreeMap;

use super::Files;

pub const LENGTH: f64 = 10.0;
pub const MASS: f64 = 12.0;
pub const RIGIDITY: f64 = 1.4e4;
const AXIAL: f64 = 2.8e7;

#[derive(Default)]
struct Matrix(BTreeMap<(usize, usize), f64>);

impl Matrix {
    fn add<const N: usize>(&mut self, rows: [usize; N], factor: f64, entry: impl Fn(usize, usize) -> f64) {
        for (i, j) in (0..N).flat_map(|i| (0..N).map(move |j| (i, j))).filter(|&(i, j)| rows[i] >= rows[j]) {
            *self.0.entry((rows[i], rows[j])).or_default() += factor * entry(i, j);
        }
    }

    fn text(&self, size: usize) -> String {
        let lines: String = self.0.iter().map(|((i, j), value)| format!("{} {} {value:e}\n", i + 1, j + 1)).collect();
        format!("%%MatrixMarket matrix coordinate real symmetric\n{size} {size} {}\n{lines}", self.0.len())
    }
}

fn files(matrices: [Matrix; 2], each: usize, nodes: &[[f64; 3]]) -> Files {
    let [stiffness, mass] = matrices.map(|matrix| matrix.text(each * nodes.len()));
    let rows: String = nodes.iter().zip(1..).map(|([x, y, z], number)| format!("{number},{x},{y},{z}\n")).collect();
    Files([stiffness, mass, format!("node,x,y,z\n{rows}")])
}

#[derive(Clone, Copy, Default)]
pub struct Beam {
    pub elements: usize,
    /// With all six freedoms, and twice as stiff along z. Else with x, y and rz.
    pub spatial: bool,
    /// With its mass at the nodes, and none in their turns.
    pub lumped: bool,
    /// In millimetres and tonnes.
    pub small_units: bool,
}

impl Beam {
    /// Euler-Bernoulli elements along x.
    pub fn files(self) -> Files {
        let (metre, kilogram) = if self.small_units { (1e3, 1e-3) } else { (1.0, 1.0) };
        let (l, m) = (metre * LENGTH / self.elements as f64, kilogram * MASS / self.elements as f64);
        let (newton, each) = (kilogram * metre, if self.spatial { 6 } else { 3 });
        let (rigidity, [mut stiffness, mut mass]) = (RIGIDITY * newton * metre * metre, <[Matrix; 2]>::default());
        let rods = [(0, AXIAL * newton, m), (3, rigidity, 0.01 * m * metre * metre)];
        let planes: &[_] = if self.spatial { &[(1, 5, l, 1.0), (2, 4, -l, 2.0)] } else { &[(1, 2, l, 1.0)] };
        for [a, b] in (0..self.elements).map(|element| [each * element, each * (element + 1)]) {
            for (k, rigidity, inertia) in rods.into_iter().filter(|rod| rod.0 < each) {
                stiffness.add([a + k, b + k], rigidity / l, |i, j| if i == j { 1.0 } else { -1.0 });
                let shares = if self.lumped { [3.0, 0.0] } else { [2.0, 1.0] };
                mass.add([a + k, b + k], inertia / 6.0, |i, j| shares[usize::from(i != j)]);
            }
            for &(shift, turn, lever, factor) in planes {
                let rows = [a + shift, a + turn, b + shift, b + turn];
                let scaled = |table: [[i32; 4]; 4]| {
                    move |i: usize, j: usize| f64::from(table[i][j]) * lever.powi((i % 2 + j % 2) as i32)
                };
                let bending = [[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]];
                stiffness.add(rows, factor * rigidity / l.powi(3), scaled(bending));
                let inertia = match self.lumped {
                    true => [[210, 0, 0, 0], [0; 4], [0, 0, 210, 0], [0; 4]],
                    false => [[156, 22, 54, -13], [22, 4, 13, -3], [54, 13, 156, -22], [-13, -3, -22, 4]],
                };
                mass.add(rows, m / 420.0, scaled(inertia));
            }
        }
        files([stiffness, mass], each, &Vec::from_iter((0..=self.elements).map(|node| [l * node as f64, 0.0, 0.0])))
    }
}

/// Point masses of 1, 2, 3... kg, each joined to every other by a spring of 500 N/m.
pub fn truss(nodes: &[[f64; 3]]) -> Files {
    let [mut stiffness, mut mass] = <[Matrix; 2]>::default();
    for b in 0..nodes.len() {
        mass.add([3 * b, 3 * b + 1, 3 * b + 2], b as f64 + 1.0, |i, j| f64::from(i == j));
        for a in 0..b {
            let line = [0, 1, 2].map(|k| nodes[b][k] - nodes[a][k]);
            let pull = |i: usize| if i < 3 { -line[i] } else { line[i - 3] };
            let rows = [0, 1, 2, 3, 4, 5].map(|i| 3 * if i < 3 { a } else { b } + i % 3);
            stiffness.add(rows, 500.0 / line.iter().map(|x| x * x).sum::<f64>(), |i, j| pull(i) * pull(j));
        }
    }
    files([stiffness, mass], 3, nodes)
}
