//! Moves a pose: joint positions with their cosines and sines, and quaternions.

use flatmech_layout::Description;

use crate::real::{Number, Real};

/// The square of the largest angle at which the series below are exact to round-off.
const SMALL_SQUARE: f64 = 1e-3;

/// The cosine of an angle and its sine over it, from its square.
#[inline(always)]
fn series<R: Number>(square: R) -> (R, R) {
    let fourth = square * square;
    (
        (square * -0.5 + 1.0) + fourth * (square * (-1.0 / 720.0) + 1.0 / 24.0),
        (square * (-1.0 / 6.0) + 1.0) + fourth * (square * (-1.0 / 5040.0) + 1.0 / 120.0),
    )
}

/// Moves the pose by `scale` times a change in each coordinate. Cosines and sines advance
/// with it, by a short series while the move is small.
#[cfg_attr(not(for_size), inline(always))]
pub fn displace<R: Real>(description: &Description, point: &mut [R], change: &[R], scale: R) {
    let turned = shift(description, point, change, scale);
    turn(description, point, change, scale, turned);
}

/// The part of that which decides nothing. It gives the sum of the squares of the hinges' moves, for [`turn`].
#[cfg_attr(not(for_size), inline(always))]
pub fn shift<R: Number>(description: &Description, point: &mut [R], change: &[R], scale: R) -> R {
    let layout = &description.layout;
    let positions = layout.positions().start;
    let mut next = 0;
    for &ball in description.balls.iter() {
        (next..ball).for_each(|index| point[positions + index] += change[index] * scale);
        next = ball + 3;
    }
    (next..layout.coordinates).for_each(|index| point[positions + index] += change[index] * scale);
    let (cosines, sines) = (layout.cosines().start, layout.sines().start);
    let mut total = R::of(0.0);
    for (hinge, &coordinate) in description.hinges.iter().enumerate() {
        let angle = change[coordinate] * scale;
        let square = angle * angle;
        let ((cos, sinc), old) = (series(square), (point[cosines + hinge], point[sines + hinge]));
        point[cosines + hinge] = old.0 * cos - old.1 * angle * sinc;
        point[sines + hinge] = old.1 * cos + old.0 * angle * sinc;
        total += square;
    }
    total
}

/// The rest: turns the quaternions, and the hinges that moved too far for the series.
#[cfg_attr(not(for_size), inline(always))]
pub fn turn<R: Real>(description: &Description, point: &mut [R], change: &[R], scale: R, turned: R) {
    let layout = &description.layout;
    let positions = layout.positions().start;
    for (&first, scalar) in description.balls.iter().zip(layout.ball_scalars()) {
        let half = [0, 1, 2].map(|k| change[first + k] * scale * 0.5);
        let square = half[0] * half[0] + half[1] * half[1] + half[2] * half[2];
        let (mut cos, mut sinc) = series(square);
        if !square.all_below(SMALL_SQUARE) {
            let (angle, exact) = (square.root(), square.root().cos_sin());
            (cos, sinc) = (square.below(SMALL_SQUARE, cos, exact.0), square.below(SMALL_SQUARE, sinc, exact.1 / angle));
        }
        let (w, v, turn) =
            (point[scalar], [0, 1, 2].map(|k| point[positions + first + k]), half.map(|part| part * sinc));
        point[scalar] = w * cos - v[0] * turn[0] - v[1] * turn[1] - v[2] * turn[2];
        for (k, i, j) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
            point[positions + first + k] = v[k] * cos + turn[k] * w + v[i] * turn[j] - v[j] * turn[i];
        }
    }
    if !turned.all_below(SMALL_SQUARE) {
        let (cosines, sines) = (layout.cosines().start, layout.sines().start);
        for (hinge, &coordinate) in description.hinges.iter().enumerate() {
            let angle = change[coordinate] * scale;
            if !(angle * angle).all_below(SMALL_SQUARE) {
                let (cos, sin) = point[positions + coordinate].cos_sin();
                point[cosines + hinge] = (angle * angle).below(SMALL_SQUARE, point[cosines + hinge], cos);
                point[sines + hinge] = (angle * angle).below(SMALL_SQUARE, point[sines + hinge], sin);
            }
        }
    }
}

/// How far a coordinate must be displaced to go from one point to another that is near it.
pub fn displacement(description: &Description, [from, to]: [&[f64]; 2], coordinate: usize) -> f64 {
    let (layout, positions) = (&description.layout, description.layout.positions().start);
    let Some((next, last)) = description.across_ball(coordinate) else {
        return to[positions + coordinate] - from[positions + coordinate];
    };
    let scalar = layout.ball_scalars().start + description.balls.partition_point(|&first| first + 3 <= coordinate);
    let [k, i, j] = [coordinate, next, last].map(|index| positions + index);
    2.0 * (from[scalar] * to[k] - from[k] * to[scalar] - from[i] * to[j] + from[j] * to[i])
}

/// Sets the coordinates from the `first` on to zero.
pub fn clear<R: Real>(description: &Description, point: &mut [R], first: usize) {
    let layout = &description.layout;
    point[layout.positions()][first..].fill(R::of(0.0));
    for ((_, cos), sin) in
        description.hinges.iter().zip(layout.cosines()).zip(layout.sines()).filter(|it| *it.0.0 >= first)
    {
        (point[cos], point[sin]) = (R::of(1.0), R::of(0.0));
    }
    description
        .balls
        .iter()
        .zip(layout.ball_scalars())
        .filter(|it| *it.0 >= first)
        .for_each(|it| point[it.1] = R::of(1.0));
}

/// The axis of one of the free rotations, times its angle of at most half a turn.
pub fn rotation_vector(description: &Description, point: &[f64], ball: usize) -> [f64; 3] {
    let (layout, first) = (&description.layout, description.balls[ball]);
    let (scalar, vector) =
        (point[layout.ball_scalars()][ball], [0, 1, 2].map(|k| point[layout.positions()][first + k]));
    let sine = vector.iter().map(|part| part * part).sum::<f64>().root();
    let scale = if sine > 0.0 { 2.0 * crate::math::atan2(sine, scalar.abs()) / sine } else { 2.0 };
    vector.map(|part| part * scale.copysign(scalar))
}
