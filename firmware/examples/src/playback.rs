//! One cycle of each example machine, with the true class of every row.

use core::iter::repeat_n;

/// Uniform noise from −128 to 127.
fn noise(state: &mut u32) -> i16 {
    *state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    (*state as i32 >> 24) as i16
}

/// The washing machine of `labelfree demo`: current, vibration, flow and temperature.
pub fn washer() -> impl Iterator<Item = (usize, [f32; 4])> + Clone {
    const PHASES: [(usize, [f32; 4]); 7] = [
        (60, [0.0, 0.0, 0.0, 0.0]),
        (11, [0.3, 0.2, 2.5, 0.0]),
        (27, [3.0, 0.3, 0.0, 1.0]),
        (55, [1.2, 1.5, 0.0, 1.8]),
        (8, [0.8, 0.7, -2.5, 0.9]),
        (24, [1.0, 1.5, 1.2, 0.0]),
        (18, [2.0, 3.2, -0.5, 0.0]),
    ];
    let classes =
        [0, 1, 2, 3, 4, 5, 4, 6].into_iter().flat_map(|class| repeat_n(class, PHASES[class].0));
    classes.scan(1, |state, class| {
        Some((class, PHASES[class].1.map(|level| level + f32::from(noise(state)) / 105.0)))
    })
}

/// A fan's accelerometer, in ADC counts: off, a slow hum, then a fast rattle.
pub fn fan() -> impl Iterator<Item = (usize, [i16; 2])> + Clone {
    (0..2400).scan(1, |state, time| {
        let wave = match time / 800 {
            0 => 0,
            1 => [40, -40][time / 8 % 2],
            _ => [40, -40][time / 2 % 2],
        };
        Some((time / 800, [2048 + wave + noise(state) / 4, 1000 - wave / 2 + noise(state) / 4]))
    })
}
