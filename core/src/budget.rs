use core::task::Poll;

/// How much work a `step` may do before it returns [`Poll::Pending`].
///
/// The unit is about one multiply-add (of a whole vector, on a vector kernel). A step stops after
/// the piece of work that uses the budget up, so any budget above zero makes progress, and the
/// result does not depend on how the work was sliced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Budget(usize);

impl Budget {
    /// A budget of this many units.
    pub const fn new(units: usize) -> Self {
        Self(units)
    }

    /// Calls `step` until it is ready: the way to run a stage where nothing else needs the time.
    pub fn finish<T>(mut step: impl FnMut(&mut Self) -> Poll<T>) -> T {
        loop {
            if let Poll::Ready(done) = step(&mut Self(usize::MAX)) {
                return done;
            }
        }
    }

    /// Pays for the next piece of work, or is pending if nothing is left.
    #[inline(always)]
    pub(crate) fn spend(&mut self, units: usize) -> Poll<()> {
        if self.0 == 0 {
            return Poll::Pending;
        }
        self.0 = self.0.saturating_sub(units);
        Poll::Ready(())
    }
}
