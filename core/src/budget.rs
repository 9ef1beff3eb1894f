use core::task::Poll;

/// How much work a `step` may do before it returns [`Poll::Pending`].
///
/// The unit is about one multiply-add (of a whole vector, on a vector kernel). A step stops before
/// the piece of work that would overdraw the budget. It always does one piece, however large, so any
/// budget makes progress, and the result does not depend on how the work was sliced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Budget {
    units: usize,
    spent: usize,
}

impl Budget {
    /// A budget of this many units.
    pub const fn new(units: usize) -> Self {
        Self { units, spent: 0 }
    }

    /// Calls `step` until it is ready: the way to run a stage where nothing else needs the time.
    pub fn finish<T>(mut step: impl FnMut(&mut Self) -> Poll<T>) -> T {
        loop {
            if let Poll::Ready(done) = step(&mut Self::new(usize::MAX)) {
                return done;
            }
        }
    }

    /// Pays for the next piece of work, or is pending if too little is left.
    #[cfg_attr(feature = "simd", inline(always))]
    #[cfg_attr(not(feature = "simd"), inline(never))]
    pub(crate) fn spend(&mut self, units: usize) -> Poll<()> {
        let total = self.spent.saturating_add(units);
        if total > self.units && self.spent > 0 {
            return Poll::Pending;
        }
        self.spent = total;
        Poll::Ready(())
    }
}
