//! Exact derivatives without generated code.

use crate::scalar::{Binary, Lookup, Scalar, Unary, scalar_operators};

/// A value and its derivative in one direction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dual {
    /// The value.
    pub value: f64,
    /// The derivative.
    pub slope: f64,
}

/// The chain rule. What does not vary adds nothing, even where the function's slope is not finite.
#[inline]
fn chain(outer: f64, inner: f64) -> f64 {
    if inner == 0.0 { 0.0 } else { outer * inner }
}

impl Scalar for Dual {
    #[inline]
    fn of(value: f64) -> Self {
        Self { value, slope: 0.0 }
    }

    #[inline]
    fn unary(self, op: Unary) -> Self {
        let value = self.value.unary(op);
        Self { value, slope: chain(op.slope(self.value, value), self.slope) }
    }

    #[inline]
    fn binary(self, op: Binary, other: Self) -> Self {
        let value = self.value.binary(op, other.value);
        let [by_self, by_other] = op.slopes(self.value, other.value, value);
        Self { value, slope: chain(by_self, self.slope) + chain(by_other, other.slope) }
    }

    #[inline]
    fn if_less(self, limit: Self, then: Self, otherwise: Self) -> Self {
        if self.value < limit.value { then } else { otherwise }
    }

    #[inline]
    fn look_up(self, lookup: &Lookup) -> Self {
        Self::of(self.value.look_up(lookup))
    }
}

scalar_operators!(Dual);
