//! Starts from an exported model, which answers at once. When the sensors are plugged in the wrong
//! way round, the learner notices, and learns the machine again.

#![no_std]
#![no_main]

use labelfree_core::Budget;
use labelfree_core::learner::{Learner, Shape, Status};
use learning::{Machine, Marks, Phase};
use models::washer;
use static_cell::ConstStaticCell;

const SHAPE: Shape =
    Shape { frames: 3072, ..Shape::new(washer::COLUMNS.len(), washer::LABELS.len()) };
static LEARNER: ConstStaticCell<Learner<4, { SHAPE.words() }>> =
    ConstStaticCell::new(Learner::new());

/// The washing machine of `labelfree demo`, rinsing once.
const WASHER: [Phase<4>; 8] = [
    Phase { lasts: (30, 120), levels: [0.0, 0.0, 0.0, 0.0] },
    Phase { lasts: (8, 14), levels: [0.3, 0.2, 2.5, 0.0] },
    Phase { lasts: (20, 35), levels: [3.0, 0.3, 0.0, 1.0] },
    Phase { lasts: (45, 70), levels: [1.2, 1.5, 0.0, 1.8] },
    Phase { lasts: (6, 10), levels: [0.8, 0.7, -2.5, 0.9] },
    Phase { lasts: (18, 30), levels: [1.0, 1.5, 1.2, 0.0] },
    Phase { lasts: (6, 10), levels: [0.8, 0.7, -2.5, 0.9] },
    Phase { lasts: (14, 22), levels: [2.0, 3.2, -0.5, 0.0] },
];
const CLASSES: [usize; 8] = [0, 1, 2, 3, 4, 5, 4, 6];

#[board::entry]
fn main() -> ! {
    let (learner, mut machine) = (LEARNER.take(), Machine::new(&WASHER, 0.7));
    defmt::unwrap!(learner.start_from(SHAPE, &defmt::unwrap!(washer::model()), 0));
    let errors = [(3000, false), (8000, true), (3000, true)].map(|(frames, is_reversed)| {
        let mut marks = Marks::default();
        for _ in 0..frames {
            let (before, (mut frame, phase)) = (learner.status(), machine.read());
            if is_reversed {
                frame.reverse();
            }
            marks.note(CLASSES[phase], learner.push(&frame).map(|label| label.class), SHAPE.lag);
            while learner.work(Budget::new(4000)).is_pending() {}
            if learner.status() != before {
                defmt::info!("{} after {} frames", learner.status(), learner.progress().frames);
            }
        }
        defmt::info!("sensors reversed: {}; {}% of labels wrong", is_reversed, marks.error());
        marks.error()
    });
    board::exit(learner.status() == Status::Trusted && errors[0] <= 6 && errors[2] <= 6)
}
