//! Vectors, rotations and placements over any [`Scalar`].

use std::array::from_fn;
use std::ops::{Add, Mul, Neg, Sub};

use crate::scalar::{Scalar, Unary};

/// A vector in three dimensions.
#[derive(Clone, Copy, Debug)]
pub struct Vector<S>(pub [S; 3]);

/// A matrix, by columns. A rotation's columns are the turned frame's axes.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<S>(pub [Vector<S>; 3]);

/// Where one frame stands in another.
#[derive(Clone, Copy, Debug)]
pub struct Pose<S> {
    /// Its axes.
    pub rotation: Matrix<S>,
    /// Its origin.
    pub origin: Vector<S>,
}

impl<T: Copy> Vector<T> {
    /// Converts each component.
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Vector<U> {
        Vector(self.0.map(convert))
    }
}

impl<S: Scalar> Vector<S> {
    /// The zero vector.
    pub fn zero() -> Self {
        Self([S::zero(); 3])
    }

    /// The unit vector along x, y or z.
    pub fn unit(axis: usize) -> Self {
        Self(from_fn(|i| if i == axis { S::one() } else { S::zero() }))
    }

    /// The scalar product.
    #[inline]
    pub fn dot(self, other: Self) -> S {
        self.0[0] * other.0[0] + self.0[1] * other.0[1] + self.0[2] * other.0[2]
    }

    /// The vector product.
    #[inline]
    pub fn cross(self, other: Self) -> Self {
        let ([a, b, c], [x, y, z]) = (self.0, other.0);
        Self([b * z - c * y, c * x - a * z, a * y - b * x])
    }

    /// As [`Scalar::held`].
    #[inline(always)]
    pub fn held(self) -> Self {
        Self([self.0[0].held(), self.0[1].held(), self.0[2].held()])
    }

    /// The length.
    pub fn norm(self) -> S {
        self.dot(self).sqrt()
    }

    /// The same direction with length one.
    pub fn normalized(self) -> Self {
        let norm = self.norm();
        self.map(|component| component / norm)
    }
}

impl<S: Scalar> Add for Vector<S> {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self([self.0[0] + other.0[0], self.0[1] + other.0[1], self.0[2] + other.0[2]])
    }
}

impl<S: Scalar> Sub for Vector<S> {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self([self.0[0] - other.0[0], self.0[1] - other.0[1], self.0[2] - other.0[2]])
    }
}

impl<S: Scalar> Neg for Vector<S> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self([-self.0[0], -self.0[1], -self.0[2]])
    }
}

impl<S: Scalar> Mul<S> for Vector<S> {
    type Output = Self;

    #[inline]
    fn mul(self, factor: S) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor, self.0[2] * factor])
    }
}

impl<T: Copy> Matrix<T> {
    /// Converts each entry.
    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Matrix<U> {
        Matrix(self.0.map(|column| column.map(&mut convert)))
    }

    /// The transpose, which for a rotation is its inverse.
    pub fn transposed(self) -> Self {
        Self(from_fn(|column| Vector(from_fn(|row| self.0[row].0[column]))))
    }
}

impl<S: Scalar> Matrix<S> {
    /// A diagonal matrix.
    pub fn diagonal(entries: [S; 3]) -> Self {
        Self(from_fn(|i| Vector::unit(i) * entries[i]))
    }

    /// The identity.
    pub fn identity() -> Self {
        Self::diagonal([S::one(); 3])
    }

    /// The rotation about a unit axis. Written so that a coordinate axis gives exact zeros and ones.
    #[inline]
    pub fn about(axis: Vector<S>, cos: S, sin: S) -> Self {
        Self(from_fn(|i| {
            let along = axis * axis.0[i];
            along + (Vector::unit(i) - along) * cos + axis.cross(Vector::unit(i)) * sin
        }))
    }

    /// The rotation by an angle about a unit axis.
    pub fn turned(axis: Vector<S>, angle: S) -> Self {
        Self::about(axis, angle.unary(Unary::Cos), angle.unary(Unary::Sin))
    }

    /// The rotation of a unit quaternion.
    pub fn of_quaternion(scalar: S, vector: Vector<S>) -> Self {
        let twice = vector * S::of(2.0);
        Self(from_fn(|i| {
            let across = twice.cross(Vector::unit(i));
            Vector::unit(i) + across * scalar + vector.cross(across)
        }))
    }

    /// Axes whose z is the unit vector given. They are the ground's axes when that is the ground's z.
    pub fn with_z(z: Vector<S>) -> Self {
        let (level, upright) = (Vector::unit(2).cross(z), Vector::unit(0) - z * z.0[0]);
        let x = Vector(from_fn(|i| z.0[2].abs().if_less(S::of(0.9), level.0[i], upright.0[i]))).normalized();
        Self([x, z.cross(x), z])
    }

    /// The product with a vector.
    #[inline]
    pub fn apply(&self, vector: Vector<S>) -> Vector<S> {
        self.0[0] * vector.0[0] + self.0[1] * vector.0[1] + self.0[2] * vector.0[2]
    }

    /// The transpose's product with a vector.
    #[inline]
    pub fn unapply(&self, vector: Vector<S>) -> Vector<S> {
        Vector([self.0[0].dot(vector), self.0[1].dot(vector), self.0[2].dot(vector)])
    }

    /// The product with a matrix.
    #[inline]
    pub fn times(&self, other: &Self) -> Self {
        Self([self.apply(other.0[0]), self.apply(other.0[1]), self.apply(other.0[2])])
    }

    /// The sum with a multiple of another.
    #[inline]
    pub fn plus(&self, other: &Self, factor: S) -> Self {
        Self(from_fn(|i| self.0[i] + other.0[i] * factor))
    }

    /// As [`Scalar::held`].
    #[inline(always)]
    pub fn held(&self) -> Self {
        Self([self.0[0].held(), self.0[1].held(), self.0[2].held()])
    }

    /// The sum of the diagonal.
    pub fn trace(&self) -> S {
        self.0[0].0[0] + self.0[1].0[1] + self.0[2].0[2]
    }
}

impl<T: Copy> Pose<T> {
    /// Converts each entry.
    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Pose<U> {
        Pose { rotation: self.rotation.map(&mut convert), origin: self.origin.map(convert) }
    }
}

impl<S: Scalar> Pose<S> {
    /// The frame itself.
    pub fn identity() -> Self {
        Self::rotated(Matrix::identity())
    }

    /// A frame with the same origin and other axes.
    pub fn rotated(rotation: Matrix<S>) -> Self {
        Self { rotation, origin: Vector::zero() }
    }

    /// A frame with the same axes and another origin.
    pub fn shifted(origin: Vector<S>) -> Self {
        Self { rotation: Matrix::identity(), origin }
    }

    /// Where a point of this frame stands.
    #[inline]
    pub fn locate(&self, point: Vector<S>) -> Vector<S> {
        self.origin + self.rotation.apply(point)
    }

    /// Where a frame that is placed in this one stands.
    #[inline]
    pub fn then(&self, inner: &Self) -> Self {
        Self { rotation: self.rotation.times(&inner.rotation), origin: self.locate(inner.origin) }
    }

    /// Where the outer frame stands in this one.
    pub fn inverse(&self) -> Self {
        Self { rotation: self.rotation.transposed(), origin: -self.rotation.unapply(self.origin) }
    }
}
