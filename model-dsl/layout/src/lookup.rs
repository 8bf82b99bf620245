//! Reads a table's data. The compiler, generated Rust and machine code all call these.

/// How many of some rising keys are at most `x`.
#[inline]
#[must_use]
pub fn search(keys: &[f64], x: f64) -> f64 {
    keys.partition_point(|key| *key <= x) as i32 as f64
}

/// The value at a place that a [`search`] has led to.
#[inline]
#[must_use]
pub fn pick(values: &[f64], place: f64) -> f64 {
    values.get(place as i32 as usize).copied().unwrap_or(f64::NAN)
}
