//! A model with hidden layers, in `f32` and in integers.

#![no_std]
#![no_main]

use core::hint::black_box;

use models::{deep, deep_integer};

#[board::entry]
fn main() -> ! {
    let mut memory = ([0.0; deep::WORDS], [0.0; deep_integer::WORDS]);
    let (first, second) = black_box((&mut memory.0, &mut memory.1));
    let float = deep::start(first).is_ok_and(|mut model| deep::self_test(&mut model));
    let integer = deep_integer::start(second);
    board::exit(float && integer.is_ok_and(|mut model| deep_integer::self_test(&mut model)))
}
