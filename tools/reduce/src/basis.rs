//! The shapes that each method keeps.

use std::collections::VecDeque;

use flatmech_dsl::limits;

use crate::Result;
use crate::cholesky::Cholesky;
use crate::eigen::{Basis, Mode, lowest_modes};
use crate::options::Method;
use crate::sparse::Column;
use crate::structure::{Group, Point, Structure};

/// A static shape with less than this share of the energy that its rows would take alone is a mechanism.
const LOOSE: f64 = 1e-14;

/// A structure that is clamped at its first attachment, with each other one tied into a rigid frame.
pub struct Held<'s> {
    structure: &'s Structure,
    origin: Point,
    /// The stiffness with all attachments clamped.
    interior: Cholesky,
    /// The shapes under loads at the attachments.
    statics: Basis<'s>,
}

impl<'s> Held<'s> {
    pub fn new(structure: &'s Structure, attachments: &[Group]) -> Result<Self> {
        let (first, others) = attachments.split_first().ok_or("the body needs at least one --attach")?;
        if first.motions.len() < structure.all().motions.len() {
            let name = &first.name;
            return Err(format!(
                "the body can still turn about `{name}`, which must hold it; tie more nodes that are not in a line, as in `--attach {name}=1,2,3`"
            ));
        }
        let mut free: Vec<bool> = (0..structure.mass.size()).map(|row| structure.present[row % 6]).collect();
        for &node in attachments.iter().flat_map(|group| &group.nodes) {
            if !free[6 * node..][..6].contains(&true) {
                return Err(format!("node {} is in two attachments", structure.numbers[node]));
            }
            free[6 * node..][..6].fill(false);
        }
        let stiffness = &structure.stiffness;
        let (interior, mut statics) =
            (Cholesky::new(stiffness, &free, &|row| structure.name(row))?, Basis::new(stiffness));
        for group in others {
            for (_, field) in &group.motions {
                let is_new = statics.add(field - interior.solve(&stiffness.times(field)));
                let alone = |shape: &Column| {
                    shape.iter().enumerate().map(|(row, x)| stiffness.get(row, row) * x * x).sum::<f64>()
                };
                if !is_new || statics.vectors.last().is_some_and(|shape| alone(shape) * LOOSE > 1.0) {
                    return Err(format!(
                        "`{}` can move against `{}` without straining the body",
                        group.name, first.name
                    ));
                }
            }
        }
        Ok(Self { structure, origin: first.center, interior, statics })
    }

    /// The lowest modes of the whole model.
    pub fn full_modes(&self, count: usize) -> Result<Vec<Mode>> {
        let solve = |load: &Column| {
            self.statics.vectors.iter().fold(self.interior.solve(load), |sum, shape| sum + shape * shape.dot(load))
        };
        lowest_modes(&self.structure.stiffness, &self.structure.mass, &solve, count)
    }

    /// The modes of the static shapes and `extra` more.
    pub fn reduce(&self, method: Method, extra: usize, warnings: &mut Vec<String>) -> Result<Vec<Mode>> {
        let (Structure { stiffness, mass, .. }, mut basis) = (self.structure, self.statics.clone());
        let (statics, wanted) = (basis.vectors.len(), basis.vectors.len().saturating_add(extra));
        if wanted > limits::MODES {
            return Err(format!(
                "{statics} static shapes and {extra} more pass the limit of {} modes; use fewer --modes, or --observe in place of --attach",
                limits::MODES
            ));
        }
        match method {
            Method::CraigBampton if extra > 0 => {
                for mode in lowest_modes(stiffness, mass, &|load| self.interior.solve(load), extra)? {
                    basis.add(mode.shape);
                }
            }
            Method::Krylov => self.add_krylov(&mut basis, wanted),
            _ => {}
        }
        if basis.vectors.len() < wanted {
            warnings.push(format!("the body has only {} shapes to add, not {extra}", basis.vectors.len() - statics));
        }
        self.moving(&basis, warnings)
    }

    /// The same shapes as modes of the free body. The body's frame then follows its mean motion, from
    /// which it bends far less than from one attachment, and which no wiggle of that attachment shakes.
    pub fn release(&self, modes: &[Mode], warnings: &mut Vec<String>) -> Result<Vec<Mode>> {
        let Structure { stiffness, mass, .. } = self.structure;
        let without = |mut field: Column, rigid: &[Column]| {
            let momentum = mass.times(&field);
            rigid.iter().for_each(|known| field.axpy(-known.dot(&momentum), known, 1.0));
            field
        };
        let mut rigid = Vec::new();
        for (_, field) in self.structure.all().motions {
            let field = without(field, &rigid);
            // A line of point masses can roll without moving any.
            let (inertia, usual) = (field.dot(&mass.times(&field)), self.structure.total_mass / mass.size() as f64);
            rigid.extend((inertia > LOOSE * usual).then(|| field / inertia.sqrt()));
        }
        let mut basis = Basis::new(stiffness);
        basis.vectors = modes.iter().map(|mode| without(mode.shape.clone(), &rigid)).collect();
        self.moving(&basis, warnings)
    }

    fn moving(&self, basis: &Basis<'_>, warnings: &mut Vec<String>) -> Result<Vec<Mode>> {
        let modes = basis.modes(&self.structure.mass)?;
        if modes.is_empty() {
            return Err("the body would have no modes; give a second --attach, or a method that adds --modes".into());
        }
        if modes.len() < basis.vectors.len() {
            let lost = basis.vectors.len() - modes.len();
            warnings.push(format!(
                "{lost} of the shapes move no mass and are left out, which makes the body stiffer at its attachments"
            ));
        }
        Ok(modes)
    }

    /// Arnoldi's process: the response to the inertia of the rigid motions and the static shapes, then to that
    /// of each response in turn.
    fn add_krylov(&self, basis: &mut Basis<'_>, wanted: usize) {
        let rigid = (0..6).map(|freedom| self.structure.whole(self.origin, freedom));
        let mut waiting: VecDeque<Column> = rigid.chain(self.statics.vectors.iter().cloned()).collect();
        while let Some(motion) = waiting.pop_front().filter(|_| basis.vectors.len() < wanted) {
            if basis.add(self.interior.solve(&self.structure.mass.times(&motion))) {
                waiting.extend(basis.vectors.last().cloned());
            }
        }
    }
}
