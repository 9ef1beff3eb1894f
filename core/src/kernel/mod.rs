//! The instruction sets that the algorithms run on.
//!
//! Each algorithm is written once, over the private `Lanes` trait. A microcontroller has one lane,
//! a plain `f32`. A host has sixteen, whatever its registers' width, and they hold either
//! consecutive frames (`block`), stripes of a decoder's input, or rival candidates of the search.

pub(crate) mod block;
mod lanes;
pub(crate) mod moments;
mod soft;
pub(crate) mod tile;
pub(crate) mod transpose;
#[cfg(feature = "simd")]
mod wide;

pub(crate) use lanes::{Lanes, Single};
#[cfg(feature = "simd")]
pub(crate) use wide::Wide;

/// An instruction set that this processor is known to have.
#[derive(Clone, Copy, Debug)]
pub struct Kernel(pub(crate) Choice);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Choice {
    Scalar,
    #[cfg(feature = "simd")]
    Vector(fearless_simd::Level),
}

impl Kernel {
    /// Plain `f32` arithmetic, as on a microcontroller.
    pub const SCALAR: Self = Self(Choice::Scalar);

    /// The fastest kernel here: AVX-512, AVX2, SSE or NEON with the `simd` feature, else scalar.
    pub fn best() -> Self {
        Self::available().next().unwrap_or(Self::SCALAR)
    }

    /// Every kernel that this processor can run, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let kernels = [Self::SCALAR].into_iter();
        #[cfg(feature = "simd")]
        let kernels = wide::levels().map(|level| Self(Choice::Vector(level))).chain(kernels);
        kernels
    }

    /// The name of the instruction set, such as `"avx2"`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Choice::Scalar => "scalar",
            #[cfg(feature = "simd")]
            Choice::Vector(level) => wide::name(level),
        }
    }

    /// How many candidates the search works on at once.
    pub const fn lanes(self) -> usize {
        match self.0 {
            Choice::Scalar => 1,
            #[cfg(feature = "simd")]
            Choice::Vector(_) => wide::WIDTH,
        }
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Kernel {
    fn format(&self, f: defmt::Formatter<'_>) {
        self.name().format(f);
    }
}

/// Evaluates `$body` with `$lanes` bound to the kernel's [`Lanes`].
///
/// Only code that is inlined into `$body` gets the instruction set, so functions generic over
/// [`Lanes`] are `#[inline(always)]` and use `for` loops, not closures, around vector operations.
/// Without the `simd` feature that buys nothing, so the larger ones are then never inlined, to save flash.
macro_rules! dispatch {
    ($kernel:expr, $lanes:ident => $body:expr) => {
        match $kernel.0 {
            $crate::kernel::Choice::Scalar => {
                let $lanes = $crate::kernel::Single;
                $body
            }
            #[cfg(feature = "simd")]
            $crate::kernel::Choice::Vector(level) => fearless_simd::dispatch!(level, simd => {
                let $lanes = $crate::kernel::Wide(simd);
                $body
            }),
        }
    };
}
pub(crate) use dispatch;
