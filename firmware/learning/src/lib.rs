//! What stands in for hardware on the emulated boards: a machine with sensors, and a flash.

#![no_std]

mod flash;
mod machine;

pub use flash::RamFlash;
pub use machine::{Machine, Phase};

/// Counts how many labels are right, given that each comes some frames after its truth.
#[derive(Debug, Default)]
pub struct Marks {
    /// The latest true classes, a byte each, the newest lowest.
    truths: u128,
    right: u32,
    given: u32,
}

impl Marks {
    /// Notes the class of the frame that was just pushed, and marks the label for `lag` before it.
    pub fn note(&mut self, truth: usize, label: Option<usize>, lag: usize) {
        self.truths = self.truths << 8 | truth as u128;
        if let Some(label) = label {
            self.given += 1;
            self.right += u32::from((self.truths >> (8 * lag)) as u8 == label as u8);
        }
    }

    /// The percentage of labels that were wrong: 100 if there were none.
    pub fn error(&self) -> u32 {
        100 - 100 * self.right / self.given.max(1)
    }
}
