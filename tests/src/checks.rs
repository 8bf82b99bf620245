//! Comparisons that a NaN cannot pass.

/// # Panics
/// If `found` is not within `tolerance` of `expected`.
#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}

/// # Panics
/// If `found` is not within this share of `expected`.
#[track_caller]
pub fn assert_near(found: f64, expected: f64, share: f64) {
    println!("{found} against {expected}: {:.1e}", found / expected - 1.0);
    assert_close(found, expected, share * expected.abs());
}

/// `max` and `min` that panic at a NaN. Those of `f64` drop it, and so would hide it in a running extreme.
pub trait Strict {
    #[must_use]
    fn strict_max(self, other: Self) -> Self;
    #[must_use]
    fn strict_min(self, other: Self) -> Self;
}

impl Strict for f64 {
    #[track_caller]
    fn strict_max(self, other: f64) -> f64 {
        assert!(!self.is_nan() && !other.is_nan(), "{self} and {other} have no order");
        self.max(other)
    }

    #[track_caller]
    fn strict_min(self, other: f64) -> f64 {
        -(-self).strict_max(-other)
    }
}
