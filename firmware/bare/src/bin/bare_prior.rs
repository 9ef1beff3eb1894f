//! A learner that starts from an exported prior, in the shape that learns a heartbeat, with no
//! checkpoints. Its input is hidden from the optimiser.

#![no_std]
#![no_main]

use core::hint::black_box;

use labelfree_core::Budget;
use labelfree_core::learner::{Learner, Shape};
use labelfree_core::model::StoredPrior;

const SHAPE: Shape = Shape { states: 17, ..Shape::new(14, 6) };
static mut LEARNER: Learner<14, { SHAPE.words() }> = Learner::new();

#[board::entry]
fn main() -> ! {
    // SAFETY: this is the only reference, and `main` runs once.
    let learner = unsafe { (&raw mut LEARNER).as_mut_unchecked() };
    if let Ok(prior) = StoredPrior::read(black_box(&[])) {
        _ = black_box(learner.start(SHAPE, prior.automaton, black_box(0)));
    }
    while black_box(false) {
        learner.freeze(black_box(false));
        black_box((learner.push(black_box(&[0.0; 14])), learner.drain()));
        learner.skip(black_box(0));
        _ = black_box((learner.work(Budget::new(black_box(1))), learner.status()));
    }
    board::exit(true)
}
