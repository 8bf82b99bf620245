//! Notes where a model's laws can jump, or change too quickly for a step to see.
//!
//! The library's own laws are continuous, so only a model's comparisons, floors and sines are marked.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::dimension::Dimension;
use crate::graph::{Graph, Id, Reads};
use crate::grid::{Grid, cell};
use crate::load::LIBRARY;
use crate::scalar::{Lookup, Scalar, Unary};
use crate::source::Span;
use crate::term::Term;

/// A turn in a table that stands out by less than this share of the table's range is not worth a shorter step.
const LEAST_PROMINENCE: f64 = 0.01;

/// Something that a step may come near to, but must not pass over.
#[derive(Clone, Copy)]
pub struct Obstacle<'a> {
    /// How far off it is. Within it, this is negative.
    pub gap: Term<'a>,
    /// How far one step may go into it.
    pub slack: Term<'a>,
}

#[derive(Default)]
pub struct Marks<'a> {
    /// The sides of each `a < b`, with their usual size.
    pub comparisons: HashMap<[Id; 2], f64>,
    /// The arguments of `floor`, `sin` and `cos`.
    pub arguments: HashSet<(Unary, Id)>,
    /// The peaks and dips of tables, by their argument.
    pub peaks: HashMap<Id, Vec<Obstacle<'a>>>,
    /// Solids that can meet.
    pub solids: Vec<Obstacle<'a>>,
    /// Values at whose zeros a law has a kink, a jump or a peak. Two of them close together make a window.
    pub bends: Vec<Term<'a>>,
    /// The arguments of `floor`, `sin` and `cos`, in the order of the text.
    pub phases: Vec<Term<'a>>,
}

/// Gathers the marks while the laws are evaluated.
pub(super) struct Marker<'a> {
    pub graph: &'a Graph,
    pub marks: Marks<'a>,
}

impl<'a> Marker<'a> {
    pub(super) fn mark_comparison(&mut self, sides: [Term<'a>; 2], dimension: Dimension, span: Span) {
        self.mark_bends([sides[0] - sides[1]], span);
        if span.file != LIBRARY && !(sides[0].reads() | sides[1].reads()).only(Reads::HELD) {
            let sides = sides.map(|side| self.graph.id(side));
            self.marks.comparisons.insert(sides, dimension.usual_size());
        }
    }

    pub(super) fn mark_bends(&mut self, values: impl IntoIterator<Item = Term<'a>>, span: Span) {
        self.marks.bends.extend(values.into_iter().filter(|_| span.file != LIBRARY));
    }

    /// A function of one number.
    pub(super) fn marked(&mut self, op: Unary, argument: Term<'a>, span: Span) -> Term<'a> {
        if span.file != LIBRARY && !argument.reads().only(Reads::HELD) {
            // A sine's node holds its argument without the sign.
            self.marks.arguments.extend([argument, -argument].map(|it| (op, self.graph.id(it))));
            match op {
                Unary::Floor | Unary::Sin | Unary::Cos => self.marks.phases.push(argument),
                Unary::Exp | Unary::Tanh => self.mark_bends([argument], span),
                _ => {}
            }
        }
        argument.unary(op)
    }

    pub(super) fn mark_peaks(&mut self, points: &[(Term<'a>, Term<'a>)], x: Term<'a>) {
        if x.reads().only(Reads::HELD) {
            return;
        }
        let peaks = turns(&points.iter().map(|point| point.1.literal()).collect::<Vec<_>>()).into_iter().map(|at| {
            let flank = (points[at].0 - points[at - 1].0).min(points[at + 1].0 - points[at].0);
            Obstacle { gap: (x - points[at].0).abs(), slack: flank * Term::Literal(0.5) }
        });
        self.marks.peaks.entry(self.graph.id(x)).or_default().extend(peaks);
    }

    /// The same along one axis of a table that is kept as data. Only the nearest peak on either side is in the way.
    pub(super) fn mark_grid_peaks(&mut self, grid: &Grid, axis: usize, x: Term<'a>) {
        if x.reads().only(Reads::HELD) {
            return;
        }
        let (keys, stride) = (&grid.axes[axis], grid.stride(axis));
        let lines = grid.values.chunks(stride * keys.len()).flat_map(|block| (0..stride).map(|first| &block[first..]));
        let line_turns = |line: &[f64]| turns(&Vec::from_iter(line.iter().copied().step_by(stride).map(Some)));
        let peaks: BTreeSet<usize> = lines.flat_map(line_turns).collect();
        for side in [-1.0, 1.0].into_iter().filter(|_| !peaks.is_empty()) {
            let nearest = (1..keys.len()).map(|end| {
                let peak = if side < 0.0 { peaks.range(..end).next_back() } else { peaks.range(end..).next() };
                let slack = |at: usize| 0.5 * (keys[at] - keys[at - 1]).min(keys[at + 1] - keys[at]);
                peak.map_or((side * f64::MAX, 0.0), |&at| (keys[at], slack(at)))
            });
            let (places, slacks): (Vec<f64>, Vec<f64>) = nearest.unzip();
            let [place, slack] = [places, slacks].map(|data| cell(keys, x).look_up(&Lookup::Pick(data.into())));
            let obstacle = Obstacle { gap: (place - x) * Term::Literal(side), slack };
            self.marks.peaks.entry(self.graph.id(x)).or_default().push(obstacle);
        }
    }
}

/// The places at which some values turn back. If any is not known yet, all but the ends may.
fn turns(values: &[Option<f64>]) -> Vec<usize> {
    let Some(values) = values.iter().copied().collect::<Option<Vec<f64>>>() else {
        return (1..values.len() - 1).collect();
    };
    let range = values.iter().copied().fold(f64::MIN, f64::max) - values.iter().copied().fold(f64::MAX, f64::min);
    let (mut found, mut extreme, mut direction) = (Vec::new(), 0, 0.0);
    for (at, value) in values.iter().enumerate() {
        let rise = value - values[extreme];
        if rise * direction > 0.0 {
            extreme = at;
        } else if rise.abs() > LEAST_PROMINENCE * range {
            found.extend((extreme > 0).then_some(extreme));
            (extreme, direction) = (at, rise.signum());
        }
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_table_turns_at_its_peaks_and_dips_but_not_in_its_noise() {
        let turns = |values: &[f64]| super::turns(&values.iter().copied().map(Some).collect::<Vec<_>>());
        assert_eq!(turns(&[0.0, 0.0, 1.0, 1.0, 0.0, 0.5]), [2, 4]);
        assert_eq!(turns(&[0.0, 0.5, 0.499, 1.0]), [0; 0]);
        assert_eq!(turns(&[1.0]), [0; 0]);
    }
}
