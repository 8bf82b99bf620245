//! Where derivatives start.

use flatmech_layout::Description;

use crate::geometry::Vector;
use crate::scalar::Scalar;

/// How each slot of a point changes with each column of the partial derivatives, in rising order of column.
pub fn seeds<S: Scalar>(description: &Description, point: &[S]) -> Vec<Vec<(usize, S)>> {
    let Description { layout, hinges, balls, .. } = description;
    let mut seeds = vec![Vec::new(); layout.point()];
    for (column, slot) in layout.positions().chain(layout.speeds().start..layout.point()).enumerate() {
        seeds[slot] = vec![(column, S::one())];
    }
    for ((&coordinate, cos), sin) in hinges.iter().zip(layout.cosines()).zip(layout.sines()) {
        (seeds[cos], seeds[sin]) = (vec![(coordinate, -point[sin])], vec![(coordinate, point[cos])]);
    }
    // A ball's coordinates are small turns about the child's own axes, which no attitude makes singular.
    for (&first, scalar) in balls.iter().zip(layout.ball_scalars()) {
        let (at, half) = (layout.positions().start + first, S::of(0.5));
        let vector = Vector([point[at], point[at + 1], point[at + 2]]);
        let turns = [0, 1, 2].map(|k| (Vector::unit(k) * point[scalar] + vector.cross(Vector::unit(k))) * half);
        seeds[scalar] = (0..3).map(|k| (first + k, -vector.0[k] * half)).collect();
        (0..3).for_each(|i| seeds[at + i] = (0..3).map(|k| (first + k, turns[k].0[i])).collect());
    }
    seeds
}
