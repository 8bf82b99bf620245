//! Named arrays that are cut from one block of memory, so that nothing allocates.

/// A block of numbers, to read or to write.
pub trait Block: Sized {
    /// Cuts an array from the front.
    fn take_front(&mut self, length: usize) -> Self;
}

impl<R> Block for &[R] {
    #[inline(always)]
    fn take_front(&mut self, length: usize) -> Self {
        let (front, rest) = self.split_at(length);
        *self = rest;
        front
    }
}

impl<R> Block for &mut [R] {
    #[inline(always)]
    fn take_front(&mut self, length: usize) -> Self {
        let (front, rest) = core::mem::take(self).split_at_mut(length);
        *self = rest;
        front
    }
}

/// Declares a struct of arrays in the order in which they lie in memory, each with its length.
///
/// `length(..)` tells how many numbers they take, and `cut(&mut block, ..)` takes them from the front
/// of a [`Block`]. For a generated model the lengths are constants, so cutting costs nothing.
macro_rules! arrays {
    (
        $(#[$doc:meta])*
        $visibility:vis struct $name:ident($($size:ident: $type:ty),*) {
            $($(#[$field_doc:meta])* $field:ident: $length:expr,)*
        }
    ) => {
        $(#[$doc])*
        $visibility struct $name<A> {
            $($(#[$field_doc])* pub $field: A,)*
        }

        impl $name<()> {
            #[inline(always)]
            pub const fn length($($size: $type),*) -> usize {
                0 $(+ $length)*
            }
        }

        impl<R> $name<&mut [R]> {
            #[allow(dead_code, reason = "only some structs are handed on")]
            #[inline(always)]
            pub fn reborrow(&mut self) -> $name<&mut [R]> {
                $name { $($field: &mut *self.$field),* }
            }
        }

        impl<A: $crate::arrays::Block> $name<A> {
            #[inline(always)]
            pub fn cut(block: &mut A, $($size: $type),*) -> Self {
                Self { $($field: block.take_front($length)),* }
            }
        }
    };
}
pub(crate) use arrays;
