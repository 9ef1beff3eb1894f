//! The learner's checkpoints, on a flash that can lose power after any byte.

use crc::{CRC_32_ISO_HDLC, Crc};
use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};
use labelfree::Prior;
use labelfree_core::Budget;
use labelfree_core::learner::{CheckpointError, Learner, Restored, Shape, Slots, Status};

use crate::learner::{SHAPE, feed, frames, started};
use crate::support::names;

#[derive(Clone)]
pub struct Flash {
    pub bytes: Vec<u8>,
    /// The bytes that it will still erase or write.
    power: usize,
}

pub fn blank(shape: Shape) -> Slots<Flash> {
    let bytes = vec![0xFF; Flash::ERASE_SIZE + Slots::<Flash>::bytes(shape)];
    Slots { flash: Flash { bytes, power: usize::MAX }, offset: Flash::ERASE_SIZE as u32 }
}

impl Flash {
    fn set(&mut self, at: usize, byte: u8) -> Result<(), NorFlashErrorKind> {
        self.power = self.power.checked_sub(1).ok_or(NorFlashErrorKind::Other)?;
        self.bytes[at] = byte;
        Ok(())
    }
}

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 4;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        check_read(self, offset, bytes.len())?;
        bytes.copy_from_slice(&self.bytes[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.bytes.len()
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 16;
    const ERASE_SIZE: usize = 1024;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to)?;
        (from..to).try_for_each(|at| self.set(at as usize, 0xFF))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len())?;
        (offset as usize..).zip(bytes).try_for_each(|(at, &byte)| {
            assert_eq!(self.bytes[at], 0xFF, "written twice");
            self.set(at, byte)
        })
    }
}

#[test]
fn a_restored_learner_goes_on_as_the_saved_one_does() {
    let frames = frames(50, 1);
    for (at, status) in [(1000, Status::Learning), (9000, Status::Trusted)] {
        let (mut saved, mut restored, mut slots) = (started(1), started(2), blank(SHAPE));
        assert_eq!(restored.restore(&mut slots), Ok(Restored::Blank));
        feed(&mut saved, &frames[..at], usize::MAX);
        saved.save(&mut slots).unwrap();
        saved.skip(0);
        assert_eq!((restored.restore(&mut slots), restored.status()), (Ok(Restored::Done), status));
        let expected = feed(&mut saved, &frames[at..], usize::MAX);
        assert!(!expected.is_empty());
        assert_eq!(feed(&mut restored, &frames[at..], usize::MAX), expected);
    }
}

const TINY: Shape = Shape { frames: 256, symbols: 4, ..Shape::new(1, 2) };

fn tiny(stay: f32, frames: usize) -> Learner<1, { TINY.words() }> {
    let (prior, mut learner) =
        (Prior::from_matrix(names(2), &[stay, 1.0, 1.0, 3.0]).unwrap(), Learner::new());
    learner.start(TINY, prior.automaton(), 0).unwrap();
    (0..frames).for_each(|t| _ = learner.push(&[t as f32]));
    learner
}

#[test]
fn power_lost_at_any_byte_leaves_the_previous_checkpoint() {
    let image_of = |learner: &mut Learner<1, { TINY.words() }>| {
        let mut slots = blank(TINY);
        learner.save(&mut slots).unwrap();
        slots.flash.bytes
    };
    let mut slots = blank(TINY);
    tiny(9.0, 10).save(&mut slots).unwrap();
    // Once into a blank slot, and once over an older checkpoint.
    for frames in [20, 30] {
        let (mut old, mut new, mut restored) =
            (tiny(9.0, frames - 10), tiny(9.0, frames), tiny(9.0, 0));
        let (old, whole) = (image_of(&mut old), image_of(&mut new));
        for power in 0.. {
            let mut torn = Slots { flash: Flash { power, ..slots.flash.clone() }, ..slots };
            let is_saved = new.save(&mut torn).is_ok();
            assert_eq!(restored.restore(&mut torn), Ok(Restored::Done));
            assert!(
                image_of(&mut restored) == *if is_saved { &whole } else { &old },
                "after {power} bytes"
            );
            if is_saved {
                assert_eq!(power, Slots::<Flash>::bytes(TINY) / 2 + TINY.checkpoint_bytes());
                break;
            }
        }
        new.save(&mut slots).unwrap();
    }
}

#[test]
fn another_priors_checkpoint_and_slots_that_do_not_fit_are_refused() {
    let mut slots = blank(TINY);
    tiny(9.0, 10).save(&mut slots).unwrap();
    assert_eq!(tiny(5.0, 0).restore(&mut slots), Ok(Restored::Foreign));
    for offset in [4, 2048] {
        slots.offset = offset;
        assert_eq!(tiny(9.0, 0).save(&mut slots), Err(CheckpointError::Layout));
    }
}

#[test]
fn a_truncated_altered_or_newer_checkpoint_is_refused_with_the_reason() {
    let mut slots = blank(TINY);
    tiny(9.0, 10).save(&mut slots).unwrap();
    let (start, length) = (slots.offset as usize, TINY.checkpoint_bytes());
    let restored = |change: &dyn Fn(&mut [u8])| {
        let (mut slots, mut learner) =
            (Slots { flash: slots.flash.clone(), ..slots }, tiny(9.0, 3));
        change(&mut slots.flash.bytes[start..start + length]);
        let restored = learner.restore(&mut slots).unwrap();
        assert_eq!(learner.progress().frames, 3, "{restored:?} changed the learner");
        restored
    };
    for at in 1..length {
        assert_eq!(restored(&|bytes| bytes[at..].fill(0xFF)), Restored::Truncated, "cut at {at}");
        let expected = match at {
            4..8 => Restored::Newer(1 ^ 2 << (8 * (at - 4))),
            8..12 => Restored::Foreign,
            _ => Restored::Altered,
        };
        assert_eq!(restored(&|bytes| bytes[at] ^= 2), expected, "changed at {at}");
    }
}

#[test]
fn a_sealed_checkpoint_with_any_word_at_its_largest_is_survived() {
    let (mut learner, mut saved) = (tiny(9.0, 100), blank(TINY));
    learner.skip(1);
    (0..20).for_each(|t| _ = learner.push_known(&[t as f32], t % 2));
    learner.save(&mut saved).unwrap();
    let start = saved.offset as usize;
    let seal = start + TINY.checkpoint_bytes() - 256;
    for at in (start + 256..seal).step_by(4) {
        let mut slots = Slots { flash: saved.flash.clone(), ..saved };
        let bytes = &mut slots.flash.bytes;
        bytes[at..at + 4].fill(0xFF);
        let checksum = Crc::<u32>::new(&CRC_32_ISO_HDLC).checksum(&bytes[start..seal + 4]);
        bytes[seal + 4..seal + 8].copy_from_slice(&checksum.to_le_bytes());
        assert_eq!(learner.restore(&mut slots), Ok(Restored::Done));
        for t in 0..300 {
            learner.push(&[(t % 13 / 9) as f32]);
            Budget::finish(|budget| learner.work(*budget));
        }
        assert_eq!(learner.progress().frames, 300, "at {at}");
    }
}
