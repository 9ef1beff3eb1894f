//! Learning on the device.

use core::ffi::c_void;

use labelfree_core::learner::{Label, Learning, Shape, Status};
use labelfree_core::model::StoredPrior;
use labelfree_core::{Budget, Error, Model};

use crate::boundary::{Handle, LABELFREE_WAITING, answer, borrow, claim, labelfree_status, status};

/// For `known`: nobody has given the frame's class.
pub const LABELFREE_UNKNOWN: i32 = -1;

/// A learner. It must stay where it is once it has started.
#[repr(C)]
pub struct labelfree_learner {
    opaque: [u64; 48],
}

pub(crate) struct Started {
    pub learning: Learning,
    pub memory: &'static mut [f32],
}

/// The sizes that fix a learner's memory. `labelfree replay` prints them.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct labelfree_shape {
    /// The features in a frame.
    pub features: usize,
    /// The classes of the prior.
    pub classes: usize,
    /// The most states of the prior.
    pub states: usize,
    /// The entries of the codebook.
    pub symbols: usize,
    /// The frames that a search reads.
    pub frames: usize,
    /// The frames by which a label trails the input.
    pub lag: usize,
}

impl labelfree_shape {
    fn checked(self) -> Result<Shape, Error> {
        let Self { features, classes, states, symbols, frames, lag } = self;
        let shape = Shape { features, classes, states, symbols, frames, lag };
        shape.check().map(|()| shape)
    }
}

/// The class of one frame.
#[repr(C)]
pub struct labelfree_label {
    /// The likeliest class.
    pub label: usize,
    /// Its probability.
    pub confidence: f32,
}

impl From<Label> for labelfree_label {
    fn from(Label { class, confidence }: Label) -> Self {
        Self { label: class, confidence }
    }
}

/// What a learner makes of its input.
#[repr(C)]
pub enum labelfree_trust {
    /// It needs more input.
    LABELFREE_LEARNING,
    /// It has a model that fits, and gives labels.
    LABELFREE_TRUSTED,
    /// The input follows the prior in more than one way.
    LABELFREE_AMBIGUOUS,
    /// The input so far does not follow the prior.
    LABELFREE_NO_FIT,
    /// The input no longer fits the model, which gives labels until a trusted one replaces it.
    LABELFREE_STALE,
}

/// Where a learner stands, and what it has done since it was started or restored.
#[repr(C)]
pub struct labelfree_progress {
    /// Frames that were pushed or skipped.
    pub frames: u64,
    /// Searches that have ended.
    pub searches: u32,
    /// Models that a search has put in place. When this grows, a checkpoint is worth its wear.
    pub models: u32,
    /// What it makes of its input.
    pub trust: labelfree_trust,
}

/// The words of memory that a learner needs, or zero if its shape is past a limit.
#[unsafe(no_mangle)]
pub extern "C" fn labelfree_learner_words(shape: labelfree_shape) -> usize {
    shape.checked().map_or(0, Shape::words)
}

/// The bytes in each of a learner's two slots of flash, or zero if its shape is past a limit.
#[unsafe(no_mangle)]
pub extern "C" fn labelfree_learner_slot_bytes(shape: labelfree_shape) -> usize {
    shape.checked().map_or(0, Shape::checkpoint_bytes)
}

/// Starts a learner from an exported prior, or from an exported `f32` model that it keeps adapting.
/// It copies what it needs of either.
///
/// # Safety
/// `source` points to `bytes` bytes, and `memory` to `words` words, which stay as the library leaves
/// them while the learner is in use. Only one call on a learner runs at a time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn labelfree_learner_start(
    learner: *mut labelfree_learner,
    shape: labelfree_shape,
    source: *const c_void,
    bytes: usize,
    seed: u32,
    memory: *mut f32,
    words: usize,
) -> labelfree_status {
    // SAFETY: by the contract.
    status(|| unsafe {
        Handle::start(learner, || {
            let (shape, source, memory) =
                (shape.checked()?, borrow(source.cast(), bytes)?, claim(memory, words)?);
            let learning = match StoredPrior::read(source) {
                Ok(prior) => Learning::from_prior(shape, prior.automaton, seed, memory),
                Err(_) => Learning::from_model(shape, &Model::read_linear(source)?, seed, memory),
            }?;
            Ok(Started { learning, memory })
        })
    })
}

/// Takes one frame, and its class if that is `known`. If the learner has a model, it labels the
/// frame `lag` before; otherwise it returns `LABELFREE_WAITING`.
///
/// # Safety
/// `learner` is all zeros or has been started, and `frame` points to `features` values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn labelfree_learner_push(
    learner: *mut labelfree_learner,
    frame: *const f32,
    features: usize,
    known: i32,
    label: *mut labelfree_label,
) -> labelfree_status {
    // SAFETY: by the contract.
    unsafe {
        answer(learner, label, |Started { learning, memory }| {
            Ok(learning
                .push(
                    borrow(frame, features)?,
                    (known != LABELFREE_UNKNOWN).then_some(known as usize),
                    memory,
                )?
                .map(Into::into))
        })
    }
}

/// Before a gap, labels the next frame that still waits, until it returns `LABELFREE_WAITING`.
///
/// # Safety
/// `learner` is all zeros or has been started.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn labelfree_learner_drain(
    learner: *mut labelfree_learner,
    label: *mut labelfree_label,
) -> labelfree_status {
    // SAFETY: by the contract.
    unsafe {
        answer(learner, label, |Started { learning, memory }| {
            Ok(learning.drain(memory).map(Into::into))
        })
    }
}

/// Passes a gap or an idle stretch in constant time, and starts a new sequence.
///
/// # Safety
/// `learner` is all zeros or has been started.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn labelfree_learner_skip(
    learner: *mut labelfree_learner,
    frames: u64,
) -> labelfree_status {
    // SAFETY: by the contract.
    status(|| unsafe { Handle::open(learner) }.map(|own: &mut Started| own.learning.skip(frames)))
}

/// Stops or resumes all learning. A frozen learner still gives labels.
///
/// # Safety
/// `learner` is all zeros or has been started.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn labelfree_learner_freeze(
    learner: *mut labelfree_learner,
    is_frozen: bool,
) -> labelfree_status {
    // SAFETY: by the contract.
    status(|| {
        unsafe { Handle::open(learner) }.map(|own: &mut Started| own.learning.freeze(is_frozen))
    })
}

/// Does a slice of about `units` multiply-adds. It returns `LABELFREE_WAITING` while more work is
/// pending, and `LABELFREE_OK` once the device may sleep.
///
/// # Safety
/// `learner` is all zeros or has been started.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn labelfree_learner_work(
    learner: *mut labelfree_learner,
    units: usize,
) -> labelfree_status {
    status(|| {
        // SAFETY: by the contract.
        let Started { learning, memory } = unsafe { Handle::open(learner) }?;
        match learning.work(Budget::new(units), memory)? {
            core::task::Poll::Ready(()) => Ok(()),
            core::task::Poll::Pending => Err(LABELFREE_WAITING),
        }
    })
}

/// Tells where a learner stands.
///
/// # Safety
/// `learner` is all zeros or has been started.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn labelfree_learner_progress(
    learner: *mut labelfree_learner,
    progress: *mut labelfree_progress,
) -> labelfree_status {
    let tell = |Started { learning, .. }: &mut Started| {
        let trust = match learning.status() {
            Status::Learning => labelfree_trust::LABELFREE_LEARNING,
            Status::Trusted => labelfree_trust::LABELFREE_TRUSTED,
            Status::Ambiguous => labelfree_trust::LABELFREE_AMBIGUOUS,
            Status::NoFit => labelfree_trust::LABELFREE_NO_FIT,
            Status::Stale => labelfree_trust::LABELFREE_STALE,
        };
        let done = learning.progress();
        Ok(Some(labelfree_progress {
            frames: done.frames,
            searches: done.searches,
            models: done.models,
            trust,
        }))
    };
    // SAFETY: by the contract.
    unsafe { answer(learner, progress, tell) }
}
