//! Runs code with AVX2 where the processor has it, though the build may not count on that.
//!
//! Its instructions take three operands, so a kernel needs fewer of them. Nothing is fused or reordered, so the bits
//! are the same on either path.

macro_rules! dispatchers {
    ($($name:ident($($argument:ident: $type:ident),*);)*) => {$(
        /// Calls `job`, which must be `#[inline(always)]`. Its arrays are arguments, so the compiler knows that they do not overlap.
        #[inline(always)]
        pub fn $name<T, $($type),*>($($argument: $type,)* job: impl FnOnce($($type),*) -> T) -> T {
            #[cfg(all(for_speed, feature = "std", target_arch = "x86_64", not(target_feature = "avx2")))]
            if std::arch::is_x86_feature_detected!("avx2") {
                #[target_feature(enable = "avx2")]
                fn with_avx2<T, $($type),*>($($argument: $type,)* job: impl FnOnce($($type),*) -> T) -> T {
                    job($($argument),*)
                }
                // SAFETY: the processor has AVX2.
                #[allow(unsafe_code)]
                return unsafe { with_avx2($($argument,)* job) };
            }
            job($($argument),*)
        }
    )*};
}

dispatchers! {
    dispatch2(a: A, b: B);
    dispatch4(a: A, b: B, c: C, d: D);
    dispatch5(a: A, b: B, c: C, d: D, e: E);
    dispatch6(a: A, b: B, c: C, d: D, e: E, f: F);
}
