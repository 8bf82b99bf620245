//! A large table of plain numbers. It is kept as data and searched, so its size costs neither code nor much time.

use crate::scalar::{Lookup, Scalar};
use crate::term::Term;

/// Up to this many points, comparing with each one is quicker than a search.
pub const FEW_POINTS: usize = 16;

/// A value for each combination of its axes' keys, of which each axis has two or more. The last axis runs fastest.
pub struct Grid {
    pub axes: Vec<Vec<f64>>,
    pub values: Vec<f64>,
}

/// The number of the stretch between two keys in which `x` lies. The first and the last go on without end.
pub fn cell<'a>(keys: &[f64], x: Term<'a>) -> Term<'a> {
    x.look_up(&Lookup::Search(keys[1..keys.len() - 1].into()))
}

impl Grid {
    /// How far apart two neighbours along an axis lie among the values.
    pub fn stride(&self, axis: usize) -> usize {
        self.axes[axis + 1..].iter().map(Vec::len).product()
    }

    /// Linear between the keys and level beyond them.
    pub fn interpolate<'a>(&self, arguments: &[Term<'a>]) -> Term<'a> {
        let (mut first, mut shares) = (Term::zero(), Vec::new());
        for (axis, (keys, &x)) in self.axes.iter().zip(arguments).enumerate() {
            let cell = cell(keys, x);
            let [start, end] = [0, 1].map(|side| cell.look_up(&Lookup::Pick(keys[side..].into())));
            first = first + cell * Term::Literal(self.stride(axis) as f64);
            shares.push(((x - start) / (end - start)).max(Term::zero()).min(Term::one()));
        }
        self.blend(&Lookup::Pick(self.values[..].into()), first, 0, &shares)
    }

    /// Between the corners of a cell, along the last axes, which `shares` are for.
    fn blend<'a>(&self, values: &Lookup, first: Term<'a>, offset: usize, shares: &[Term<'a>]) -> Term<'a> {
        let Some((&share, rest)) = shares.split_first() else {
            return (first + Term::Literal(offset as f64)).look_up(values);
        };
        let stride = self.stride(self.axes.len() - shares.len());
        let [low, high] = [offset, offset + stride].map(|offset| self.blend(values, first, offset, rest));
        low + share * (high - low)
    }
}
