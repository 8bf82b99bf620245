//! Dense LU with partial pivoting, by `nalgebra`'s steps, in room that is allocated once.

use flatmech_layout::{Description, Role};
use nalgebra::linalg::{gauss_step, gauss_step_swap};
use nalgebra::{DMatrixView, DMatrixViewMut, DVectorViewMut};

/// The factors, each row's scale, and the row that each step swapped in.
pub const fn room(size: usize) -> usize {
    size * (size + 2)
}

pub fn factor(description: &Description, gain: f64, compliances: &[f64], entries: &[f64], factors: &mut [f64]) {
    let size = description.layout.unknowns();
    let (matrix, rest) = factors.split_at_mut(size * size);
    let (scales, swaps) = rest.split_at_mut(size);
    matrix.copy_from_slice(entries);
    let mut matrix = DMatrixViewMut::from_slice(matrix, size, size);
    description.layout.closure_rows().zip(compliances).for_each(|(row, compliance)| matrix[(row, row)] -= compliance);
    // Rows in newtons and in cubic metres per second must be made comparable before pivoting.
    scales.fill(f64::MIN_POSITIVE);
    for (column, unknown) in matrix.column_iter().zip(description.unknowns.iter()) {
        let usual = match unknown.role {
            Role::Coordinate => unknown.size / (gain * gain),
            Role::Loop | Role::Drive => unknown.force,
            _ => unknown.size / gain,
        };
        scales.iter_mut().zip(column.iter()).for_each(|(scale, entry)| *scale = scale.max(entry.abs() * usual));
    }
    scales.iter_mut().for_each(|scale| *scale = 1.0 / *scale);
    matrix
        .column_iter_mut()
        .for_each(|mut column| column.iter_mut().zip(&*scales).for_each(|(entry, scale)| *entry *= scale));
    for (step, swap) in swaps.iter_mut().enumerate() {
        let row = step + matrix.view_range(step.., step).iamax();
        let pivot = matrix[(row, step)];
        *swap = row as f64;
        if row == step {
            gauss_step(&mut matrix, pivot, step);
        } else {
            matrix.columns_range_mut(..step).swap_rows(step, row);
            gauss_step_swap(&mut matrix, pivot, step, row);
        }
    }
}

/// Solves in place. A singular matrix gives NaN.
pub fn solve(factors: &[f64], values: &mut [f64]) {
    let size = values.len();
    let (matrix, rest) = factors.split_at(size * size);
    let (scales, swaps) = rest.split_at(size);
    values.iter_mut().zip(scales).for_each(|(value, scale)| *value *= scale);
    swaps.iter().enumerate().for_each(|(step, row)| values.swap(step, *row as usize));
    let (matrix, mut values) = (DMatrixView::from_slice(matrix, size, size), DVectorViewMut::from_slice(values, size));
    if size > 0
        && !(matrix.solve_lower_triangular_with_diag_mut(&mut values, 1.0)
            && matrix.solve_upper_triangular_mut(&mut values))
    {
        values.fill(f64::NAN);
    }
}
