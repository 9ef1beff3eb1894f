//! Every method of the learner, on input that the optimiser cannot see. It links only if none of
//! them can panic or allocate.

#![no_std]
#![no_main]

use core::hint::black_box;

use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use labelfree_core::learner::{Learner, Shape, Slots};
use labelfree_core::model::StoredPrior;
use labelfree_core::{Budget, Model};

const SHAPE: Shape = Shape { frames: 512, ..Shape::new(4, 3) };
static mut LEARNER: Learner<4, { SHAPE.words() }> = Learner::new();

/// A flash whose contents and faults are unknown.
struct Flash;

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        black_box((offset, bytes, Ok(()))).2
    }

    fn capacity(&self) -> usize {
        black_box(0)
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = 4096;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        black_box((from, to, Ok(()))).2
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        black_box((offset, bytes, Ok(()))).2
    }
}

#[board::entry]
fn main() -> ! {
    // SAFETY: this is the only reference, and `main` runs once.
    let learner = unsafe { (&raw mut LEARNER).as_mut_unchecked() };
    let mut slots = Slots { flash: Flash, offset: black_box(0) };
    if let Ok(prior) = StoredPrior::read(black_box(&[])) {
        _ = black_box(learner.start(SHAPE, prior.automaton, black_box(0)));
    }
    if let Ok(model) = Model::read_linear(black_box(&[])) {
        _ = black_box(learner.start_from(SHAPE, &model, black_box(0)));
    }
    _ = black_box(learner.restore(&mut slots));
    while black_box(false) {
        learner.freeze(black_box(false));
        black_box(learner.push(black_box(&[0.0; 4])));
        _ = black_box(learner.push_known(black_box(&[0.0; 4]), black_box(0)));
        black_box(learner.drain());
        learner.skip(black_box(0));
        _ = black_box(learner.work(Budget::new(black_box(1))));
        _ = black_box((learner.save(&mut slots), learner.status(), learner.progress()));
    }
    board::exit(true)
}
