//! The task of Chen et al., section 5.1: a Markov chain of four classes, seen as one-hot frames
//! through an unknown permutation. It fits a Cortex-M0 with 16 KiB of RAM.

#![no_std]
#![no_main]

use labelfree_core::Budget;
use labelfree_core::learner::{Learner, Shape, Status};
use labelfree_core::prior::{Link, Node, from_matrix};
use learning::Marks;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro128PlusPlus;
use static_cell::ConstStaticCell;

const SHAPE: Shape = Shape { states: 4, symbols: 4, frames: 512, lag: 0, ..Shape::new(4, 4) };
static LEARNER: ConstStaticCell<Learner<4, { SHAPE.words() }>> =
    ConstStaticCell::new(Learner::new());

const CHAIN: [[f32; 4]; 4] =
    [[0.1, 0.6, 0.2, 0.1], [0.1, 0.2, 0.6, 0.1], [0.4, 0.1, 0.1, 0.4], [0.7, 0.1, 0.1, 0.1]];
const PERMUTATION: [usize; 4] = [2, 0, 3, 1];

#[board::entry]
fn main() -> ! {
    let (learner, mut marks) = (LEARNER.take(), Marks::default());
    let (mut rng, mut class) = (Xoshiro128PlusPlus::seed_from_u64(1), 0);
    let mut learn = || {
        let (mut nodes, mut links) = ([Node::EMPTY; 4], [Link::EMPTY; 12]);
        let prior = defmt::unwrap!(from_matrix(4, CHAIN.as_flattened(), &mut nodes, &mut links));
        defmt::unwrap!(learner.start(SHAPE, prior, 0));
        for _ in 0..1000 {
            let mut draw: f32 = rng.random();
            let is_drawn = |chance: &f32| {
                draw -= chance;
                draw < 0.0
            };
            class = CHAIN[class].iter().position(is_drawn).unwrap_or(3);
            let frame = core::array::from_fn(|at| f32::from(at == PERMUTATION[class]));
            marks.note(class, learner.push(&frame).map(|label| label.class), SHAPE.lag);
            while learner.work(Budget::new(20_000)).is_pending() {}
        }
    };
    let ((_, instructions), stack) = board::stack(|| board::instructions(&mut learn));
    defmt::info!("{}, with {}% of its labels wrong", learner, marks.error());
    board::report("instructions", instructions);
    board::report("stack", stack);
    board::report("ram", board::static_ram() + stack);
    board::exit(learner.status() == Status::Trusted && marks.error() == 0)
}
