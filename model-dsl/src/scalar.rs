//! The arithmetic that the equations are written in, and the rules for differentiating it.

use std::ops::{Add, Div, Mul, Neg, Sub};
use std::sync::Arc;

use flatmech_layout::lookup;

/// A function of one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Unary {
    Neg,
    Abs,
    Sqrt,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Exp,
    Ln,
    Tanh,
    Floor,
    /// See [`Scalar::held`].
    Hold,
}

/// A function of two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Pow,
    Atan2,
}

/// A function of one number that is given by data. It is level between its jumps.
#[derive(Clone, Debug, PartialEq)]
pub enum Lookup {
    /// See [`lookup::search`].
    Search(Arc<[f64]>),
    /// See [`lookup::pick`].
    Pick(Arc<[f64]>),
}

impl Lookup {
    /// Its keys or values.
    pub fn data(&self) -> &[f64] {
        let (Self::Search(data) | Self::Pick(data)) = self;
        data
    }

    /// The name of its function.
    pub fn name(&self) -> &'static str {
        if matches!(self, Self::Search(_)) { "search" } else { "pick" }
    }
}

/// A number, or something that stands for one: a graph node, or a value with its derivative.
pub trait Scalar:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
    /// A literal.
    fn of(value: f64) -> Self;
    /// Applies a function.
    fn unary(self, op: Unary) -> Self;
    /// Applies a function, with `self` as its first argument.
    fn binary(self, op: Binary, other: Self) -> Self;
    /// `then` if `self < limit`, else `otherwise`. A NaN in the branch not taken does not leak.
    fn if_less(self, limit: Self, then: Self, otherwise: Self) -> Self;
    /// Reads some data.
    fn look_up(self, lookup: &Lookup) -> Self;

    /// The same value. The lean tangent of Newton's method takes it for a constant, which suits what changes little
    /// in a step, such as a lever arm or a direction. Its slope would be smaller than inertia's by the square of the step.
    #[inline(always)]
    fn held(self) -> Self {
        self
    }

    /// Zero.
    fn zero() -> Self {
        Self::of(0.0)
    }

    /// One.
    fn one() -> Self {
        Self::of(1.0)
    }

    /// The square root.
    fn sqrt(self) -> Self {
        self.unary(Unary::Sqrt)
    }

    /// The magnitude.
    fn abs(self) -> Self {
        self.unary(Unary::Abs)
    }

    /// The larger of two.
    fn max(self, other: Self) -> Self {
        self.if_less(other, other, self)
    }

    /// The smaller of two.
    fn min(self, other: Self) -> Self {
        other.if_less(self, other, self)
    }

    /// The reciprocal of a number that is not negative, or zero at zero.
    fn reciprocal_or_zero(self) -> Self {
        Self::zero().if_less(self, Self::one() / self, Self::zero())
    }
}

impl Unary {
    /// The derivative at `x`, where the function's value is `y`. A model at rest sits exactly on
    /// the vertical tangent of `sqrt`, so the slope there is taken as zero.
    pub fn slope<S: Scalar>(self, x: S, y: S) -> S {
        let one = S::one();
        match self {
            Self::Neg => -one,
            Self::Abs => x.if_less(S::zero(), -one, one),
            Self::Sqrt => S::of(0.5) * y.reciprocal_or_zero(),
            Self::Sin => x.unary(Self::Cos),
            Self::Cos => -x.unary(Self::Sin),
            Self::Tan => one + y * y,
            Self::Asin => (one - x * x).sqrt().reciprocal_or_zero(),
            Self::Acos => -(one - x * x).sqrt().reciprocal_or_zero(),
            Self::Exp => y,
            Self::Ln => one / x,
            Self::Tanh => one - y * y,
            Self::Floor => S::zero(),
            Self::Hold => one,
        }
    }
}

impl Binary {
    /// The derivatives by `a` and by `b`, where the function's value is `y`. They are finite at zero.
    pub fn slopes<S: Scalar>(self, a: S, b: S, y: S) -> [S; 2] {
        let (zero, one) = (S::zero(), S::one());
        match self {
            Self::Add => [one, one],
            Self::Sub => [one, -one],
            Self::Mul => [b, a],
            Self::Div => [one / b, -(y * (one / b))],
            Self::Pow => {
                let at_zero = zero.if_less((b - one).abs(), zero, one);
                [zero.if_less(a.abs(), b * y / a, at_zero), zero.if_less(a, y * a.unary(Unary::Ln), zero)]
            }
            Self::Atan2 => {
                let inverse = (a * a + b * b).reciprocal_or_zero();
                [b * inverse, -(a * inverse)]
            }
        }
    }
}

impl Scalar for f64 {
    #[inline]
    fn of(value: f64) -> Self {
        value
    }

    #[inline]
    fn unary(self, op: Unary) -> Self {
        match op {
            Unary::Neg => -self,
            Unary::Abs => self.abs(),
            Unary::Sqrt => self.sqrt(),
            Unary::Sin => self.sin(),
            Unary::Cos => self.cos(),
            Unary::Tan => self.tan(),
            Unary::Asin => self.asin(),
            Unary::Acos => self.acos(),
            Unary::Exp => self.exp(),
            Unary::Ln => self.ln(),
            Unary::Tanh => self.tanh(),
            Unary::Floor => self.floor(),
            Unary::Hold => self,
        }
    }

    #[inline]
    fn binary(self, op: Binary, other: Self) -> Self {
        match op {
            Binary::Add => self + other,
            Binary::Sub => self - other,
            Binary::Mul => self * other,
            Binary::Div => self / other,
            Binary::Pow => self.powf(other),
            Binary::Atan2 => self.atan2(other),
        }
    }

    #[inline]
    fn if_less(self, limit: Self, then: Self, otherwise: Self) -> Self {
        if self < limit { then } else { otherwise }
    }

    #[inline]
    fn look_up(self, lookup: &Lookup) -> Self {
        match lookup {
            Lookup::Search(keys) => lookup::search(keys, self),
            Lookup::Pick(values) => lookup::pick(values, self),
        }
    }
}

/// Gives a [`Scalar`] its operators, from its `unary` and `binary`.
macro_rules! scalar_operators {
    ($type:ty) => {
        scalar_operators!($type, Add add, Sub sub, Mul mul, Div div);
        impl std::ops::Neg for $type {
            type Output = Self;
            #[inline]
            fn neg(self) -> Self {
                self.unary(Unary::Neg)
            }
        }
    };
    ($type:ty, $($op:ident $method:ident),*) => {$(
        impl std::ops::$op for $type {
            type Output = Self;
            #[inline]
            fn $method(self, other: Self) -> Self {
                self.binary(Binary::$op, other)
            }
        }
    )*};
}
pub(crate) use scalar_operators;
