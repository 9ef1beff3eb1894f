//! A model in `f32` on raw samples, with no lag.

#![no_std]
#![no_main]

use core::hint::black_box;

use models::fan::{WORDS, start};

#[board::entry]
fn main() -> ! {
    let mut memory = [0.0; WORDS];
    let Ok(mut classifier) = start(black_box(&mut memory)) else { board::exit(false) };
    let answers =
        (0..100).filter(|_| black_box(classifier.push(&black_box([2048_i16; 2]))).is_some());
    board::exit(answers.count() == 3)
}
