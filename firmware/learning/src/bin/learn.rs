//! Learns a pump's phases from scratch, saves a checkpoint, and goes on from it after a reset.

#![no_std]
#![no_main]

use labelfree_core::learner::{Learner, Restored, Shape, Slots, Status};
use labelfree_core::prior::{Builder, Dwell, Link, Node};
use labelfree_core::{Budget, Error};
use learning::{Machine, Marks, Phase, RamFlash};
use static_cell::ConstStaticCell;

/// Two features and four classes. `labelfree replay` tries a shape on a log of your own.
const SHAPE: Shape = Shape::new(2, 4);
type PumpLearner = Learner<2, { SHAPE.words() }>;
static LEARNER: ConstStaticCell<PumpLearner> = ConstStaticCell::new(Learner::new());

const FLASH_BYTES: usize = Slots::<RamFlash<'_>>::bytes(SHAPE);
static FLASH: ConstStaticCell<[u8; FLASH_BYTES]> = ConstStaticCell::new([0; _]);

/// All that the learner is told: the order of the phases, and about how many frames each lasts.
fn start(learner: &mut PumpLearner) -> Result<(), Error> {
    let (mut nodes, mut links) = ([Node::EMPTY; 4], [Link::EMPTY; 4]);
    let mut pump = Builder::new(&mut nodes, &mut links);
    let off = pump.node(0, Dwell::at_least(30.0)?)?;
    let priming = pump.node(1, Dwell::between(4.0, 8.0)?)?;
    let pumping = pump.node(2, Dwell::between(25.0, 45.0)?)?;
    let coasting = pump.node(3, Dwell::between(10.0, 16.0)?)?;
    for (from, to) in [(off, priming), (priming, pumping), (pumping, coasting), (coasting, off)] {
        pump.link(from, to, 1.0)?;
    }
    learner.start(SHAPE, pump.finish()?, 0)
}

/// The pump itself, with its current and vibration, which the learner knows nothing of.
const PUMP: [Phase<2>; 4] = [
    Phase { lasts: (30, 90), levels: [0.0, 0.0] },
    Phase { lasts: (4, 8), levels: [3.0, 0.5] },
    Phase { lasts: (25, 45), levels: [1.8, 2.0] },
    Phase { lasts: (10, 16), levels: [0.0, 1.4] },
];

#[board::entry]
fn main() -> ! {
    let (learner, mut pump) = (LEARNER.take(), Machine::new(&PUMP, 0.4));
    let mut slots = Slots { flash: RamFlash(FLASH.take()), offset: 0 };
    let mut marks = Marks::default();
    for boot in 1..=2 {
        defmt::unwrap!(start(learner));
        let restored = learner.restore(&mut slots).ok();
        defmt::info!("boot {}: {}, restored: {}", boot, learner.status(), restored);
        let mut models = 0;
        for _ in 0..5000 {
            let (frame, truth) = pump.read();
            let label = learner.push(&frame);
            marks.note(truth, label.map(|label| label.class), SHAPE.lag);

            // Real firmware does this until the next frame is due, and sleeps once it is ready.
            while learner.work(Budget::new(4000)).is_pending() {}

            if learner.progress().models > models {
                models = learner.progress().models;
                defmt::info!("a new model after {} frames", learner.progress().frames);
                defmt::assert!(learner.save(&mut slots).is_ok());
            }
        }
        defmt::assert_eq!(restored == Some(Restored::Done), boot == 2);
    }
    defmt::info!("{}, with {}% of its labels wrong", learner.status(), marks.error());
    board::exit(learner.status() == Status::Trusted && marks.error() <= 5)
}
