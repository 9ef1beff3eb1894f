//! Counts the instructions of a predictor alone, in three shapes: in `f32`, in integers, and for a
//! step of supervised learning. `tools/compare` runs other libraries on the same numbers.

#![no_std]
#![no_main]

use core::hint::black_box;

use labelfree_core::integer::{CERTAIN, Layer, ONE};
use labelfree_core::{Perceptron, Softmax};

/// Each figure is the mean over this many frames.
const FRAMES: usize = 8;
const RATE: f32 = 0.01;

static SMALL: Softmax<16, 6> = softmax();
static LARGE: Softmax<128, 26> = softmax();
static DEEP: Perceptron<32, 32, 8> =
    Perceptron { weights: table(WEIGHTS), bias: table::<1, 32>(BIAS)[0], output: softmax() };

/// The seed and the range of each kind of number.
const WEIGHTS: (u32, f32) = (1, 0.25);
const BIAS: (u32, f32) = (2, 0.25);
const INPUTS: (u32, f32) = (3, 2.0);

/// Uniform numbers, as `peers/speed.c` also makes them.
const fn table<const M: usize, const N: usize>((mut seed, range): (u32, f32)) -> [[f32; N]; M] {
    let (mut table, mut index) = ([[0.0; N]; M], 0);
    while index < M * N {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        table[index / N][index % N] = seed as i32 as f32 * (range / 2_147_483_648.0);
        index += 1;
    }
    table
}

const fn softmax<const M: usize, const C: usize>() -> Softmax<M, C> {
    Softmax { weights: table(WEIGHTS), bias: table::<1, C>(BIAS)[0], sharpness: 1.0 }
}

fn frames<const M: usize>() -> &'static [[f32; M]; FRAMES] {
    const { &table(INPUTS) }
}

/// `tools/compare` finds this in a trace by its name.
#[inline(never)]
fn measured<S, X, R>(work: &impl Fn(&mut S, &X) -> R, subject: &mut S, frame: &X) -> R {
    work(subject, frame)
}

fn measure<S, X, R>(
    figure: &str,
    mut subject: S,
    frames: &[X; FRAMES],
    work: impl Fn(&mut S, &X) -> R,
) -> [R; FRAMES] {
    let mut total = 0;
    let results = frames.each_ref().map(|frame| {
        let (subject, frame) = black_box((&mut subject, frame));
        let (result, count) = board::instructions(|| measured(&work, subject, frame));
        total += count;
        result
    });
    board::report(figure, total / FRAMES as u64);
    results
}

fn fixed<const M: usize>() -> [[i16; M]; FRAMES] {
    frames().map(|frame| frame.map(|x| (x * f32::from(ONE)) as i16))
}

fn assert_agree<const C: usize>(floats: [[f32; C]; FRAMES], integers: [Option<[u16; C]>; FRAMES]) {
    for (floats, integers) in floats.iter().zip(integers) {
        for (float, integer) in floats.iter().zip(integers.unwrap()) {
            defmt::assert!((f32::from(integer) / f32::from(CERTAIN) - float).abs() < 0.01);
        }
    }
}

#[inline(never)]
fn shallow<const M: usize, const C: usize>(figures: [&str; 2], model: &Softmax<M, C>) {
    let floats = measure(figures[0], model, frames(), |model, frame| model.predict(frame));
    let mut memory = [0.0; Layer::words(128, 26)];
    let layer = Layer::of_predictor(model.view(), &mut memory).unwrap();
    let integers = measure(figures[1], layer, &fixed::<M>(), |layer, x| layer.predict(x).ok());
    assert_agree(floats, integers);
}

#[inline(never)]
fn deep(figures: [&str; 2]) {
    let floats = measure(figures[0], &DEEP, frames(), |model, frame| model.predict(frame));
    let mut memory = ([0.0; Layer::words(32, 32)], [0.0; Layer::words(32, 8)]);
    let hidden = Layer::of_hidden(DEEP.hidden(), &mut memory.0).unwrap();
    let output = Layer::of_predictor(DEEP.output.view(), &mut memory.1).unwrap();
    let integers = measure(figures[1], (hidden, output), &fixed(), |(hidden, output), frame| {
        output.predict(&hidden.rectify::<32, 32>(frame).ok()?).ok()
    });
    assert_agree(floats, integers);
}

#[inline(never)]
fn learn() {
    measure("learn-16-6", SMALL.clone(), frames(), |m, x| m.learn(x, black_box(1), RATE));
    measure("learn-128-26", LARGE.clone(), frames(), |m, x| m.learn(x, black_box(1), RATE));
    measure("learn-32-32-8", DEEP.clone(), frames(), |m, x| m.learn(x, black_box(1), RATE));
}

#[board::entry]
fn main() -> ! {
    shallow(["f32-16-6", "integer-16-6"], &SMALL);
    shallow(["f32-128-26", "integer-128-26"], &LARGE);
    deep(["f32-32-32-8", "integer-32-32-8"]);
    // The M0's RAM has no room for the largest weights.
    if board::NAME != "m0" {
        learn();
    }
    board::exit(true)
}
