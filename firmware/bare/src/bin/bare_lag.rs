//! A model in `f32`, with a lag.

#![no_std]
#![no_main]

use core::hint::black_box;

use models::washer::{WORDS, start};

#[board::entry]
fn main() -> ! {
    let mut memory = [0.0; WORDS];
    let Ok(mut classifier) = start(black_box(&mut memory)) else { board::exit(false) };
    let answers =
        (0..100).filter(|_| black_box(classifier.push(&black_box([0.5_f32; 4]))).is_some());
    board::exit(answers.count() == 96)
}
