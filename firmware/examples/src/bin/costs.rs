//! What a whole row costs in each form of an exported model, from scaling to the answer.

#![no_std]
#![no_main]

use examples::playback;
use models::{fan, washer, washer_integer};

/// Reports the most instructions and stack of any `push`, and checks that nine answers in ten are right.
fn measure<R>(
    [instructions, stack]: [&str; 2],
    rows: impl Iterator<Item = (usize, R)> + Clone,
    lag: usize,
    mut push: impl FnMut(&R) -> Option<usize>,
) {
    let truths = rows.clone().map(|(class, _)| class);
    let late = core::iter::repeat_n(0, lag).chain(truths);
    let (mut longest, mut deepest, mut answers, mut right) = (0, 0, 0, 0);
    for (index, ((_, row), truth)) in rows.zip(late).enumerate() {
        // Painting is slow, so it takes its turn only over the first two windows.
        let label = if index < 2 * fan::WINDOW {
            let (label, bytes) = board::stack(|| push(&row));
            deepest = deepest.max(bytes);
            label
        } else {
            let (label, count) = board::instructions(|| push(&row));
            longest = longest.max(count);
            label
        };
        (answers, right) =
            (answers + u32::from(label.is_some()), right + u32::from(label == Some(truth)));
    }
    defmt::assert!(answers > 0 && 10 * right >= 9 * answers, "{} of {} right", right, answers);
    board::report(instructions, longest);
    board::report(stack, deepest);
}

#[board::entry]
fn main() -> ! {
    let mut memory = [0.0; washer::WORDS];
    let mut lagged = defmt::unwrap!(washer::start(&mut memory));
    measure(["lag-4", "lag-4-stack"], playback::washer(), washer::LAG, |row| {
        Some(lagged.push(row)?.label)
    });

    let filter =
        labelfree_core::Classifier::<4, 7>::new(defmt::unwrap!(washer::model()), &mut memory);
    let mut filter = defmt::unwrap!(filter);
    measure(["filter", "filter-stack"], playback::washer(), 0, |row| Some(filter.push(row)?.label));

    let mut memory = [0.0; washer_integer::WORDS];
    let mut integer = defmt::unwrap!(washer_integer::start(&mut memory));
    defmt::assert!(washer_integer::self_test(&mut integer));
    measure(["integer", "integer-stack"], playback::washer(), 0, |row| {
        Some(integer.push(row)?.label)
    });

    let mut memory = [0.0; fan::WORDS];
    let mut windowed = defmt::unwrap!(fan::start(&mut memory));
    measure(["window", "window-stack"], playback::fan(), 0, |row| Some(windowed.push(row)?.label));
    board::exit(true)
}
