//! Runs an exported model: `labelfree export washer.lfm --lag 4 --out washer.rs`.

#![no_std]
#![no_main]

use examples::playback;
use models::washer;

#[board::entry]
fn main() -> ! {
    let mut memory = [0.0; washer::WORDS];
    let mut classifier = defmt::unwrap!(washer::start(&mut memory));
    defmt::assert!(washer::self_test(&mut classifier));

    let mut latest = None;
    for (_, frame) in playback::washer() {
        // The first few frames get no answer, because each answer is `washer::LAG` frames late.
        let Some(decision) = classifier.push(&frame) else { continue };
        if latest.replace(decision.label) != Some(decision.label) {
            defmt::info!("{=str} ({=f32})", washer::LABELS[decision.label], decision.confidence);
        }
    }
    board::exit(latest.is_some_and(|label| washer::LABELS[label] == "spin"))
}
