//! A learner's checkpoints, on flash that the caller's callbacks reach.

use core::ffi::c_void;

use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use labelfree_core::learner::{Restored, Slots};

use crate::boundary::{Handle, LABELFREE_WAITING, Outcome, check, labelfree_status, status};
use crate::learner::{Started, labelfree_learner};

/// A callback of a `labelfree_flash` failed, or is null.
pub const LABELFREE_FLASH_FAILED: labelfree_status = labelfree_status(-6);
/// The checkpoint is refused: it was not written to its end.
pub const LABELFREE_TRUNCATED: labelfree_status = labelfree_status(2);
/// The checkpoint is refused: its checksum does not hold, or the slot holds something else.
pub const LABELFREE_ALTERED: labelfree_status = labelfree_status(3);
/// The checkpoint is refused: only a later release reads its format.
pub const LABELFREE_NEWER: labelfree_status = labelfree_status(4);
/// The checkpoint is refused: it is of another shape or prior.
pub const LABELFREE_FOREIGN: labelfree_status = labelfree_status(5);

/// Two slots of flash, numbered 0 and 1, that can be erased apart. Reads and writes are of 256
/// bytes, at multiples of that. Each callback returns whether it succeeded.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct labelfree_flash {
    /// Passed to each callback.
    pub context: *mut c_void,
    /// Erases a whole slot.
    pub erase: Option<unsafe extern "C" fn(context: *mut c_void, slot: usize) -> bool>,
    /// Reads from a slot.
    pub read: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            slot: usize,
            offset: usize,
            bytes: *mut u8,
            count: usize,
        ) -> bool,
    >,
    /// Writes to an erased part of a slot.
    pub write: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            slot: usize,
            offset: usize,
            bytes: *const u8,
            count: usize,
        ) -> bool,
    >,
}

/// The two slots as one flash.
struct Joined {
    flash: labelfree_flash,
    slot_bytes: usize,
}

impl Joined {
    fn call<F>(
        &self,
        callback: Option<F>,
        offset: u32,
        call: impl FnOnce(F, *mut c_void, usize, usize) -> bool,
    ) -> Result<(), NorFlashErrorKind> {
        let slot = usize::from(offset as usize >= self.slot_bytes);
        let offset = offset as usize - slot * self.slot_bytes;
        let is_done =
            callback.is_some_and(|callback| call(callback, self.flash.context, slot, offset));
        is_done.then_some(()).ok_or(NorFlashErrorKind::Other)
    }
}

impl ErrorType for Joined {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Joined {
    const READ_SIZE: usize = 256;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        // SAFETY: the callbacks are sound by the contract of the function that was given them.
        self.call(self.flash.read, offset, |read, context, slot, offset| unsafe {
            read(context, slot, offset, bytes.as_mut_ptr(), bytes.len())
        })
    }

    fn capacity(&self) -> usize {
        2 * self.slot_bytes
    }
}

impl NorFlash for Joined {
    const WRITE_SIZE: usize = 256;
    const ERASE_SIZE: usize = 256;

    fn erase(&mut self, from: u32, _: u32) -> Result<(), Self::Error> {
        // SAFETY: as for `read`.
        self.call(self.flash.erase, from, |erase, context, slot, _| unsafe { erase(context, slot) })
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        // SAFETY: as for `read`.
        self.call(self.flash.write, offset, |write, context, slot, offset| unsafe {
            write(context, slot, offset, bytes.as_ptr(), bytes.len())
        })
    }
}

/// # Safety
/// As for the functions that call it.
unsafe fn with_slots<'a>(
    learner: *mut labelfree_learner,
    flash: *const labelfree_flash,
) -> Outcome<(&'a mut Started, Slots<Joined>)> {
    check(flash)?;
    // SAFETY: by the check and the contract.
    let (own, flash): (&mut Started, _) = unsafe { (Handle::open(learner)?, flash.read()) };
    let slot_bytes = own.learning.shape().checkpoint_bytes();
    Ok((own, Slots { flash: Joined { flash, slot_bytes }, offset: 0 }))
}

/// Writes a checkpoint over the older of the two. Power may fail at any byte.
///
/// # Safety
/// `learner` is all zeros or has been started, and the callbacks do as `labelfree_flash` says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn labelfree_learner_save(
    learner: *mut labelfree_learner,
    flash: *const labelfree_flash,
) -> labelfree_status {
    status(|| {
        // SAFETY: by the contract.
        let (own, mut slots) = unsafe { with_slots(learner, flash) }?;
        own.learning.save(&mut slots, own.memory).map_err(|_| LABELFREE_FLASH_FAILED)
    })
}

/// Goes on from the newest sound checkpoint. If there is none, the learner stays as it was, and the
/// status is positive: `LABELFREE_WAITING` for erased slots, or the reason for a refusal.
///
/// # Safety
/// `learner` is all zeros or has been started, and the callbacks do as `labelfree_flash` says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn labelfree_learner_restore(
    learner: *mut labelfree_learner,
    flash: *const labelfree_flash,
) -> labelfree_status {
    status(|| {
        // SAFETY: by the contract.
        let (own, mut slots) = unsafe { with_slots(learner, flash) }?;
        match own.learning.restore(&mut slots, own.memory).map_err(|_| LABELFREE_FLASH_FAILED)? {
            Restored::Done => Ok(()),
            Restored::Blank => Err(LABELFREE_WAITING),
            Restored::Truncated => Err(LABELFREE_TRUNCATED),
            Restored::Altered => Err(LABELFREE_ALTERED),
            Restored::Newer(_) => Err(LABELFREE_NEWER),
            Restored::Foreign => Err(LABELFREE_FOREIGN),
        }
    })
}
