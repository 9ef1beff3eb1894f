//! A model of symbols, with its self-test.

#![no_std]
#![no_main]

use core::hint::black_box;

use models::odd::{WORDS, self_test, start};

#[board::entry]
fn main() -> ! {
    let mut memory = [0.0; WORDS];
    board::exit(start(black_box(&mut memory)).is_ok_and(|mut stream| self_test(&mut stream)))
}
