//! A float that keeps faer on its scalar path.
//!
//! With `f64`, faer picks vector widths, fused multiply-add and block sizes by the processor, which changes last bits.
//! With a type that declares no vector support, it runs the same plain loops everywhere.

use std::ops::*;

use faer::traits::num_traits::{Num, One, Zero};
use faer::traits::pulp::{Scalar, Simd};
use faer::traits::{ComplexField, RealField, SimdCapabilities};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Pinned(pub f64);

macro_rules! operators {
    ($($operator:ident $method:ident $assigning:ident $assign:ident),*) => {$(
        operators!(@by $operator $method, Pinned, Pinned);
        operators!(@by $operator $method, Pinned, &Pinned);
        operators!(@by $operator $method, &Pinned, Pinned);
        operators!(@by $operator $method, &Pinned, &Pinned);
        operators!(@assign $assigning $assign, Pinned);
        operators!(@assign $assigning $assign, &Pinned);
    )*};
    (@by $operator:ident $method:ident, $left:ty, $right:ty) => {
        impl $operator<$right> for $left {
            type Output = Pinned;
            #[inline(always)]
            fn $method(self, other: $right) -> Pinned {
                Pinned(self.0.$method(other.0))
            }
        }
    };
    (@assign $assigning:ident $assign:ident, $right:ty) => {
        impl $assigning<$right> for Pinned {
            #[inline(always)]
            fn $assign(&mut self, other: $right) {
                self.0.$assign(other.0)
            }
        }
    };
}
operators!(
    Add add AddAssign add_assign, Sub sub SubAssign sub_assign, Mul mul MulAssign mul_assign,
    Div div DivAssign div_assign, Rem rem RemAssign rem_assign
);

/// Methods of one line each.
macro_rules! methods {
    ($($name:ident($($argument:tt)*) -> $result:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name($($argument)*) -> $result { $body }
    )*};
}

/// The vector methods, which faer calls only for types that declare vector support.
macro_rules! never_called {
    ($($($name:ident)+: $arguments:tt -> $result:ty;)*) => {$($(never_called!(@one $name $arguments $result);)+)*};
    (@one $name:ident ($($argument:ty),*) $result:ty) => {
        fn $name<S: Simd>(_: &S, $(_: $argument),*) -> $result { unreachable!() }
    };
}

impl Neg for Pinned {
    type Output = Pinned;
    methods! { neg(self) -> Pinned = Pinned(-self.0); }
}

impl Neg for &Pinned {
    type Output = Pinned;
    methods! { neg(self) -> Pinned = Pinned(-self.0); }
}

impl Zero for Pinned {
    methods! {
        zero() -> Self = Self(0.0);
        is_zero(&self) -> bool = self.0 == 0.0;
    }
}

impl One for Pinned {
    methods! { one() -> Self = Self(1.0); }
}

impl Num for Pinned {
    type FromStrRadixErr = <f64 as Num>::FromStrRadixErr;
    methods! {
        from_str_radix(text: &str, radix: u32) -> Result<Self, Self::FromStrRadixErr> =
            f64::from_str_radix(text, radix).map(Self);
    }
}

impl RealField for Pinned {
    methods! {
        epsilon_impl() -> Self = Self(f64::epsilon_impl());
        nbits_impl() -> usize = f64::nbits_impl();
        min_positive_impl() -> Self = Self(f64::min_positive_impl());
        max_positive_impl() -> Self = Self(f64::max_positive_impl());
        sqrt_min_positive_impl() -> Self = Self(f64::sqrt_min_positive_impl());
        sqrt_max_positive_impl() -> Self = Self(f64::sqrt_max_positive_impl());
    }
}

impl ComplexField for Pinned {
    const IS_REAL: bool = true;
    const SIMD_CAPABILITIES: SimdCapabilities = SimdCapabilities::Copy;
    type Arch = Scalar;
    type Unit = Self;
    type Real = Self;
    type Index = usize;
    type SimdCtx<S: Simd> = S;
    type SimdMask<S: Simd> = ();
    type SimdMemMask<S: Simd> = ();
    type SimdVec<S: Simd> = ();
    type SimdIndex<S: Simd> = ();

    methods! {
        zero_impl() -> Self = Self(0.0);
        one_impl() -> Self = Self(1.0);
        nan_impl() -> Self = Self(f64::NAN);
        infinity_impl() -> Self = Self(f64::INFINITY);
        from_real_impl(x: &Self) -> Self = *x;
        from_f64_impl(x: f64) -> Self = Self(x);
        real_part_impl(x: &Self) -> Self = *x;
        imag_part_impl(_: &Self) -> Self = Self(0.0);
        copy_impl(x: &Self) -> Self = *x;
        conj_impl(x: &Self) -> Self = *x;
        recip_impl(x: &Self) -> Self = Self(1.0 / x.0);
        sqrt_impl(x: &Self) -> Self = Self(x.0.sqrt());
        abs_impl(x: &Self) -> Self = Self(x.0.abs());
        abs1_impl(x: &Self) -> Self = Self(x.0.abs());
        abs2_impl(x: &Self) -> Self = Self(x.0 * x.0);
        mul_real_impl(a: &Self, b: &Self) -> Self = Self(a.0 * b.0);
        mul_pow2_impl(a: &Self, b: &Self) -> Self = Self(a.0 * b.0);
        is_finite_impl(x: &Self) -> bool = x.0.is_finite();
    }

    fn simd_ctx<S: Simd>(simd: S) -> S {
        simd
    }

    fn ctx_from_simd<S: Simd>(simd: &S) -> S {
        *simd
    }

    unsafe fn simd_mask_load_raw<S: Simd>(_: &S, _: (), _: *const ()) {}

    unsafe fn simd_mask_store_raw<S: Simd>(_: &S, _: (), _: *mut (), _: ()) {}

    never_called! {
        simd_neg simd_conj simd_abs1 simd_abs_max simd_abs2 simd_not_mask: (()) -> ();
        simd_add simd_sub simd_mul simd_mul_real simd_mul_pow2 simd_conj_mul simd_abs2_add simd_equal simd_less_than
        simd_less_than_or_equal simd_greater_than simd_greater_than_or_equal simd_index_add simd_index_less_than
        simd_and_mask simd_or_mask: ((), ()) -> ();
        simd_mul_add simd_conj_mul_add simd_select simd_index_select: ((), (), ()) -> ();
        simd_mask_between simd_mem_mask_between: (usize, usize) -> ();
        simd_splat simd_splat_real: (&Self) -> ();
        simd_index_splat: (usize) -> ();
        simd_reduce_sum simd_reduce_max: (()) -> Self;
        simd_first_true_mask: (()) -> usize;
    }
}
