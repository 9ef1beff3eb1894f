//! Typed buffers cut from one borrowed slice of words.

use bytemuck::Pod;

use crate::Error;

/// The words that `count` values of `T` take in an [`Arena`].
pub(crate) const fn words<T>(count: usize) -> usize {
    (count * size_of::<T>()).div_ceil(size_of::<f32>())
}

/// Hands out consecutive parts of the caller's memory.
///
/// Cursors hold no borrows, so each of their steps cuts the same memory the same way again.
pub(crate) struct Arena<'a> {
    rest: &'a mut [f32],
}

impl<'a> Arena<'a> {
    /// Checks the size once, so that the caller learns the whole need and `take` cannot fail.
    #[inline(always)]
    pub fn new(memory: &'a mut [f32], needed: usize) -> Result<Self, Error> {
        let rest = memory.get_mut(..needed).ok_or(Error::Buffer { needed })?;
        Ok(Self { rest })
    }

    /// The next `count` values, as they were left.
    #[inline(always)]
    pub fn take<T: Pod>(&mut self, count: usize) -> &'a mut [T] {
        let taken = self.rest.split_off_mut(..words::<T>(count));
        debug_assert!(taken.is_some(), "the stated need was too small");
        const { assert!(size_of::<T>() <= 2 || size_of::<T>().is_multiple_of(size_of::<f32>())) };
        let values = taken.and_then(|taken| bytemuck::try_cast_slice_mut(taken).ok());
        values.and_then(|values| values.get_mut(..count)).unwrap_or_default()
    }

    /// [`Self::take`] as a call, which is smaller where many buffers are cut and no size is a constant.
    #[inline(never)]
    pub fn part<T: Pod>(&mut self, count: usize) -> &'a mut [T] {
        self.take(count)
    }

    /// The next value, as it was left.
    #[inline(always)]
    pub fn one<T: Pod>(&mut self) -> Option<&'a mut T> {
        bytemuck::try_cast_slice_mut::<f32, T>(self.part(words::<T>(1))).ok()?.first_mut()
    }
}
