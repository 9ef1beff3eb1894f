//! A model in integers.

#![no_std]
#![no_main]

use core::hint::black_box;

use models::washer_integer::{WORDS, start};

#[board::entry]
fn main() -> ! {
    let mut memory = [0.0; WORDS];
    let Ok(mut classifier) = start(black_box(&mut memory)) else { board::exit(false) };
    let answers = (0..100).filter(|_| black_box(classifier.push(&black_box([1_i16; 4]))).is_some());
    board::exit(answers.count() == 100)
}
