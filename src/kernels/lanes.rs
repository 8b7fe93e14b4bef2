//! Short single-precision vectors, padded with zeros to whole registers. These use the vector instructions of the
//! `vectorized!` block that they are inlined into.

pub const LANES: usize = 16;

/// Aligned to a cache line.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn splat(value: f32) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn zip(mut self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
        for lane in 0..LANES {
            self.0[lane] = f(self.0[lane], other.0[lane]);
        }
        self
    }

    /// By halves, as registers fold.
    #[inline(always)]
    pub fn sum(self) -> f32 {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: SSE is part of every x86-64 processor. Written out, since the compiler otherwise splits the loops
        // that feed this sum into pairs of lanes.
        unsafe {
            use std::arch::x86_64::*;
            let [a, b, c, d]: [__m128; 4] = bytemuck::cast(self);
            let four = _mm_add_ps(_mm_add_ps(a, c), _mm_add_ps(b, d));
            let two = _mm_add_ps(four, _mm_movehl_ps(four, four));
            _mm_cvtss_f32(_mm_add_ss(two, _mm_shuffle_ps::<1>(two, two)))
        }
        #[cfg(not(target_arch = "x86_64"))]
        {
            let four: [f32; 4] =
                std::array::from_fn(|i| (self.0[i] + self.0[i + 8]) + (self.0[i + 4] + self.0[i + 12]));
            (four[0] + four[2]) + (four[1] + four[3])
        }
    }
}

macro_rules! operator {
    ($($name:ident $method:ident $sign:tt),*) => {$(
        impl std::ops::$name for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, #[inline(always)] |a, b| a $sign b)
            }
        }
    )*};
}
operator!(Add add +, Sub sub -, Mul mul *, Div div /);

pub fn flat(vector: &[Lanes]) -> &[f32] {
    bytemuck::cast_slice(vector)
}

pub fn flat_mut(vector: &mut [Lanes]) -> &mut [f32] {
    bytemuck::cast_slice_mut(vector)
}

/// `sums += factor * values`.
#[inline(always)]
pub fn add_scaled(sums: &mut [Lanes], factor: f32, values: &[Lanes]) {
    for (sum, &value) in sums.iter_mut().zip(values) {
        *sum = *sum + Lanes::splat(factor) * value;
    }
}
