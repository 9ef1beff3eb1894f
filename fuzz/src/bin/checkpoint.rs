//! A real checkpoint with any of its words changed, and its seal put right. The learner that is
//! restored from it must go on without a panic.
//!
//! The first byte chooses the checkpoint, and each further six are a word's place and its value.

#![no_main]

use std::convert::Infallible;
use std::sync::LazyLock;

use embedded_storage::nor_flash::{ErrorType, NorFlash, ReadNorFlash};
use labelfree::Prior;
use labelfree_core::Budget;
use labelfree_core::learner::{Learner, Restored, Shape, Slots, Status};
use labelfree_fuzz::CHECKSUM;

const SHAPE: Shape = Shape { frames: 256, symbols: 6, states: 9, lag: 2, ..Shape::new(1, 3) };
/// A checkpoint's last page is its seal: a serial number, then the checksum.
const SEAL: usize = SHAPE.checkpoint_bytes() - 256;
const CYCLE: usize = 11;

type Small = Learner<1, { SHAPE.words() }>;

#[derive(Clone)]
struct Flash(Vec<u8>);

impl ErrorType for Flash {
    type Error = Infallible;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.copy_from_slice(&self.0[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.0.len()
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 1;
    const ERASE_SIZE: usize = 256;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Infallible> {
        self.0[from as usize..to as usize].fill(0xFF);
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Infallible> {
        self.0[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }
}

fn started() -> Small {
    static PRIOR: LazyLock<Prior> = LazyLock::new(|| {
        let states = "[states]
            open = { lasts = '5..7', next = 'closing' }
            closing = { lasts = '1..3', next = 'shut' }
            shut = { lasts = '2..4', next = 'open' }";
        Prior::from_toml(states).unwrap()
    });
    let mut learner = Small::new();
    learner.start(SHAPE, PRIOR.automaton(), 0).unwrap();
    learner
}

fn feed(learner: &mut Small, frames: usize, units: usize) {
    for frame in 0..frames {
        let level = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 2.0, 2.0, 1.0, 1.0, 1.0][frame % CYCLE];
        let label = learner.push(&[level + (frame % 7) as f32 / 50.0]);
        assert!(label.is_none_or(|label| label.class < SHAPE.classes));
        _ = learner.work(Budget::new(units));
    }
}

/// Of a learner that has just begun, one that is about to search, and one that is trusted.
static CHECKPOINTS: LazyLock<[Flash; 3]> = LazyLock::new(|| {
    [2, 10, 200].map(|cycles| {
        let flash = Flash(vec![0xFF; Slots::<Flash>::bytes(SHAPE)]);
        let (mut learner, mut slots) = (started(), Slots { flash, offset: 0 });
        feed(&mut learner, cycles * CYCLE, usize::MAX);
        assert_eq!(learner.status() == Status::Trusted, cycles == 200);
        learner.save(&mut slots).unwrap();
        slots.flash
    })
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&which, changes)) = bytes.split_first() else { return };
    let original = &CHECKPOINTS[usize::from(which) % CHECKPOINTS.len()];
    let mut flash = original.clone();
    for &[low, high, a, b, c, d] in changes.as_chunks().0 {
        let at = 4 * usize::from(u16::from_le_bytes([low, high])) % SEAL;
        flash.0[at..at + 4].copy_from_slice(&[a, b, c, d]);
    }
    let checksum = CHECKSUM.checksum(&flash.0[..SEAL + 4]);
    flash.0[SEAL + 4..SEAL + 8].copy_from_slice(&checksum.to_le_bytes());

    let (mut learner, mut slots) = (started(), Slots { flash, offset: 0 });
    let is_restored = learner.restore(&mut slots).unwrap() == Restored::Done;
    assert!(is_restored || slots.flash.0 != original.0);
    feed(&mut learner, 8 * CYCLE, if which < 128 { 200 } else { 20_000 });
    _ = learner.push_known(&[1.0], 2);
    while learner.drain().is_some() {}
    learner.save(&mut slots).unwrap();
});
