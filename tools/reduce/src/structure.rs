//! A finite element model in SI, with six rows for each node whichever of them its files hold.

use std::collections::{HashMap, HashSet};

use nalgebra::Vector3;

use crate::options::{NamedNodes, Options};
use crate::read::Label;
use crate::sparse::{Column, Symmetric};
use crate::{Result, read, rounding};

pub type Point = Vector3<f64>;

pub const FREEDOMS: [&str; 6] = ["x", "y", "z", "rx", "ry", "rz"];
/// How far the files' rounding may take a free body from what holds for any.
const ROUNDING: f64 = 1e-4;

pub struct Structure {
    pub stiffness: Symmetric,
    pub mass: Symmetric,
    /// How many significant digits the stiffness was written with.
    pub digits: usize,
    pub numbers: Vec<u64>,
    pub positions: Vec<Point>,
    /// Which of a node's freedoms the files hold. The body is rigid in the others.
    pub present: [bool; 6],
    /// The body's greatest extent.
    pub size: f64,
    pub total_mass: f64,
    nodes_file: String,
}

/// Nodes that make one frame, at their centroid.
pub struct Group {
    pub name: String,
    pub nodes: Vec<usize>,
    pub center: Point,
    /// The independent ways in which they move as one: for each, the frame's motion and the nodes' displacement.
    pub motions: Vec<([f64; 6], Column)>,
}

fn layout(options: &Options, rows: usize, nodes: usize) -> Result<Vec<usize>> {
    let given: Vec<usize> = options.freedoms.iter().map(|&freedom| freedom as usize).collect();
    let (matrix, table) = (options.stiffness.display(), options.nodes.display());
    match given.len() {
        0 if rows == 3 * nodes || rows == 6 * nodes => Ok((0..rows / nodes).collect()),
        0 => Err(format!(
            "`{matrix}` has {rows} rows, which is neither 3 nor 6 for each of the {nodes} nodes in `{table}`; \
             if a node has other rows, name them, as in `--freedoms x,y`"
        )),
        _ if (1..given.len()).any(|k| given[..k].contains(&given[k])) => Err("--freedoms names one twice".into()),
        _ if given.iter().all(|&freedom| freedom >= 3) => Err("--freedoms needs at least one of x, y and z".into()),
        each if rows == each * nodes => Ok(given),
        each => Err(format!(
            "`{matrix}` has {rows} rows, but the {nodes} nodes in `{table}` need {} with {each} freedoms each",
            each * nodes
        )),
    }
}

impl Structure {
    pub fn read(options: &Options, warnings: &mut Vec<String>) -> Result<Self> {
        let (stiffness, mass) =
            (read::labelled(&options.stiffness, warnings)?, read::labelled(&options.mass, warnings)?);
        let (stiffness_file, mass_file) = (options.stiffness.display(), options.mass.display());
        let (rows, wanted) = (mass.matrix.size(), stiffness.matrix.size());
        if mass.labels.is_none() && rows != wanted {
            return Err(format!("`{mass_file}` has {rows} rows, but `{stiffness_file}` has {wanted}"));
        }
        let mut nodes = read::nodes(&options.nodes)?;
        let labels = match stiffness.labels {
            Some(labels) => labels,
            None => {
                let layout = layout(options, wanted, nodes.len())?;
                nodes.iter().flat_map(|node| layout.iter().map(|&freedom| (node.0, freedom))).collect()
            }
        };
        // A deck may have nodes that no element uses.
        let used: HashSet<u64> = labels.iter().map(|label| label.0).collect();
        nodes.retain(|node| used.contains(&node.0));
        let (numbers, positions): (Vec<u64>, Vec<Point>) =
            nodes.into_iter().map(|node| (node.0, Point::from(node.1) * options.length_unit)).unzip();
        let indices: HashMap<u64, usize> = numbers.iter().copied().zip(0..).collect();
        let spread = |matrix: &Symmetric, labels: &[Label]| {
            let places = labels.iter().map(|&(node, freedom)| match indices.get(&node) {
                Some(index) => Ok(6 * index + freedom),
                None => Err(format!(
                    "the matrices have node {node}, which is not in `{}`; CalculiX adds nodes to beams and shells, so use solid elements there",
                    options.nodes.display()
                )),
            });
            let places = places.collect::<Result<Vec<usize>>>()?;
            let lever = |row: usize| if row % 6 < 3 { 1.0 } else { options.length_unit };
            let entries = matrix.entries().map(|(row, column, value)| (places[row], places[column], value));
            let scaled = entries.map(|(i, j, value)| (i, j, value * options.mass_unit * (lever(i) * lever(j))));
            Result::Ok(Symmetric::new(6 * numbers.len(), scaled))
        };
        let digits = rounding::digits(&stiffness.matrix);
        let (stiffness, mass) =
            (spread(&stiffness.matrix, &labels)?, spread(&mass.matrix, mass.labels.as_ref().unwrap_or(&labels))?);
        let (low, high) =
            positions.iter().fold((positions[0], positions[0]), |(low, high), p| (low.inf(p), high.sup(p)));
        let mut structure = Self {
            stiffness,
            mass,
            digits,
            present: std::array::from_fn(|freedom| labels.iter().any(|label| label.1 == freedom)),
            size: (high - low).norm(),
            total_mass: 0.0,
            nodes_file: options.nodes.display().to_string(),
            numbers,
            positions,
        };
        if structure.size == 0.0 {
            return Err(format!("`{}`: all nodes lie in one place", structure.nodes_file));
        }
        structure.check_free((low + high) / 2.0).map_err(|cause| format!("`{stiffness_file}`: {cause}"))?;
        structure.weigh().map_err(|cause| format!("`{mass_file}`: {cause}"))?;
        Ok(structure)
    }

    /// A row, as the user knows it.
    pub fn name(&self, row: usize) -> String {
        format!("node {} in {}", self.numbers[row / 6], FREEDOMS[row % 6])
    }

    /// The displacement of some nodes under a small rigid motion: a translation, then a turn about `center`.
    pub fn rigid(&self, nodes: impl IntoIterator<Item = usize>, center: Point, motion: [f64; 6]) -> Column {
        let (shift, turn) = (Point::from_row_slice(&motion[..3]), Point::from_row_slice(&motion[3..]));
        let mut field = Column::zeros(self.mass.size());
        for node in nodes {
            let moved = shift + turn.cross(&(self.positions[node] - center));
            (0..3).for_each(|k| (field[6 * node + k], field[6 * node + 3 + k]) = (moved[k], turn[k]));
        }
        field
    }

    /// The whole body's motion along one freedom.
    pub fn whole(&self, center: Point, freedom: usize) -> Column {
        self.rigid(0..self.positions.len(), center, unit(freedom))
    }

    /// A rigid motion must strain nothing. That fails for most mistakes in the files' order and units.
    fn check_free(&self, center: Point) -> Result<()> {
        for freedom in 0..6 {
            let (field, mut worst, mut scale) = (self.whole(center, freedom), (0.0, 0), 0.0_f64);
            for (row, entries) in self.stiffness.rows.iter().enumerate().filter(|row| !row.1.is_empty()) {
                let forces =
                    entries.iter().map(|&(column, value)| value * field[column] / self.stiffness.get(row, row).sqrt());
                let (sum, size) = forces.fold((0.0, 0.0), |(sum, size), force| (sum + force, size + force.abs()));
                scale = scale.max(size);
                worst = if f64::abs(sum) > worst.0 { (f64::abs(sum), row) } else { worst };
            }
            if worst.0 > ROUNDING * scale {
                let motion = ["moving the body along", "turning the body about"][freedom / 3];
                return Err(format!(
                    "{motion} {} strains it, most at {}; the matrix must be that of the free body, without supports, \
                     and agree with `{}` and with --freedoms in the nodes' order and positions",
                    FREEDOMS[freedom % 3],
                    self.name(worst.1),
                    self.nodes_file,
                ));
            }
        }
        Ok(())
    }

    /// Finds the total mass, and gives the nodes their share of it in the directions that the files leave out.
    fn weigh(&mut self) -> Result<()> {
        let (given, missing): (Vec<usize>, Vec<usize>) = (0..3).partition(|&axis| self.present[axis]);
        let shifts = Vec::from_iter(given.iter().map(|&axis| self.whole(Point::zeros(), axis)));
        let masses = Vec::from_iter(shifts.iter().map(|shift| shift.dot(&self.mass.times(shift))));
        self.total_mass = masses[0];
        if self.total_mass <= 0.0 {
            return Err("the body has no mass".into());
        }
        if let Some(other) = masses.iter().position(|mass| (mass / masses[0] - 1.0).abs() > ROUNDING) {
            let [first, second] = [0, other].map(|k| format!("{:.6e} kg along {}", masses[k], FREEDOMS[given[k]]));
            return Err(format!("the body's mass is {first}, but {second}; check --freedoms"));
        }
        let shares = self.mass.times(&shifts[0]);
        let lumps = (0..self.positions.len()).flat_map(|node| {
            let share = shares[6 * node + given[0]];
            missing.iter().map(move |axis| (6 * node + axis, 6 * node + axis, share))
        });
        self.mass = Symmetric::new(self.mass.size(), self.mass.entries().chain(lumps));
        Ok(())
    }

    pub fn groups(&self, named: &[NamedNodes]) -> Result<Vec<Group>> {
        let places: HashMap<u64, usize> = self.numbers.iter().copied().zip(0..).collect();
        let group = |NamedNodes { name, numbers }: &NamedNodes| {
            let missing = |number| format!("`{name}` names node {number}, which is not in `{}`", self.nodes_file);
            let nodes = numbers.iter().cloned().flatten().map(|n| places.get(&n).copied().ok_or_else(|| missing(n)));
            let mut nodes = nodes.collect::<Result<Vec<usize>>>()?;
            nodes.sort_unstable();
            nodes.dedup();
            Ok(self.group(name, nodes))
        };
        named.iter().map(group).collect()
    }

    /// A row's weight in a comparison of displacements, in which a turn counts by the body's size.
    pub fn weight(&self, row: usize) -> f64 {
        f64::from(self.present[row % 6]) * if row % 6 < 3 { 1.0 } else { self.size }
    }

    /// All nodes as one group, whose motions are the body's rigid ones.
    pub fn all(&self) -> Group {
        self.group("", (0..self.positions.len()).collect())
    }

    fn group(&self, name: &str, nodes: Vec<usize>) -> Group {
        let center = nodes.iter().fold(Point::zeros(), |sum, &node| sum + self.positions[node]) / nodes.len() as f64;
        let mut motions: Vec<([f64; 6], Column)> = Vec::new();
        for freedom in 0..6 {
            let mut motion = unit(freedom).map(|part| if freedom < 3 { part } else { part / self.size });
            let mut field = self.rigid(nodes.iter().copied(), center, motion);
            field.iter_mut().enumerate().for_each(|(row, value)| *value *= f64::from(self.present[row % 6]));
            for (known_motion, known) in &motions {
                let share = self.overlap(&field, known);
                field.axpy(-share, known, 1.0);
                motion = std::array::from_fn(|k| motion[k] - share * known_motion[k]);
            }
            // Nodes in a line, or one without turns of its own, cannot tell every turn.
            let norm = self.overlap(&field, &field).sqrt();
            if norm > 1e-6 * (nodes.len() as f64).sqrt() {
                motions.push((motion.map(|part| part / norm), field / norm));
            }
        }
        Group { name: name.to_owned(), nodes, center, motions }
    }

    fn overlap(&self, a: &Column, b: &Column) -> f64 {
        a.iter().zip(b).enumerate().map(|(row, (a, b))| a * b * self.weight(row).powi(2)).sum()
    }

    /// The translation and turn of a group's frame that best fit a displacement.
    pub fn follow(&self, group: &Group, field: &Column) -> [f64; 6] {
        group.motions.iter().fold([0.0; 6], |sum, (motion, own)| {
            let share = self.overlap(field, own);
            std::array::from_fn(|k| sum[k] + share * motion[k])
        })
    }
}

fn unit(freedom: usize) -> [f64; 6] {
    std::array::from_fn(|k| f64::from(k == freedom))
}
