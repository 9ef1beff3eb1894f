//! Runs a model on raw ADC samples: `labelfree fit fan.csv --window 32 …`, then `labelfree export`.

#![no_std]
#![no_main]

use examples::playback;
use models::fan;

#[board::entry]
fn main() -> ! {
    let mut memory = [0.0; fan::WORDS];
    let mut classifier = defmt::unwrap!(fan::start(&mut memory));
    defmt::assert!(fan::self_test(&mut classifier));

    let mut windows = [0; fan::LABELS.len()];
    for (_, samples) in playback::fan() {
        // One sample in `fan::WINDOW` completes a frame, and gets an answer.
        if let Some(decision) = classifier.push(&samples) {
            windows[decision.label] += 1;
        }
    }
    for (label, count) in fan::LABELS.iter().zip(windows) {
        defmt::info!("{=str}: {=u32} windows", label, count);
    }
    board::exit(windows.iter().all(|&count| count.abs_diff(25) <= 1))
}
