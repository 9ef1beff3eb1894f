//! Running a model in integers.

use core::ffi::c_void;

use labelfree_core::integer::{Model, Stream};
use labelfree_core::{Decision, Sample};

use crate::boundary::{Handle, answer, borrow, claim, labelfree_status, status};

/// An integer model at work on one stream. It must stay where it is once it has started.
#[repr(C)]
pub struct labelfree_integer_stream {
    opaque: [usize; 50],
}

const _: () =
    assert!(size_of::<labelfree_integer_stream>() == Stream::HANDLE_WORDS * size_of::<usize>());

/// The answer for one frame. A probability of one is 32768.
#[repr(C)]
pub struct labelfree_integer_decision {
    /// The likeliest class.
    pub label: usize,
    /// Its probability.
    pub confidence: u16,
    /// The probability of each class, valid until the next call on the stream.
    pub probabilities: *const u16,
}

impl From<Decision<'_, u16>> for labelfree_integer_decision {
    fn from(Decision { label, confidence, probabilities }: Decision<'_, u16>) -> Self {
        Self { label, confidence, probabilities: probabilities.as_ptr() }
    }
}

/// The words of memory that an integer model needs, or zero if the model is refused.
///
/// # Safety
/// `model` points to `bytes` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn labelfree_integer_words(model: *const c_void, bytes: usize) -> usize {
    // SAFETY: by the contract.
    let model =
        unsafe { borrow(model.cast(), bytes) }.ok().and_then(|bytes| Model::read(bytes).ok());
    model.map_or(0, |model| Stream::words(&model))
}

/// Checks an integer model with no hidden layers, and starts a sequence.
///
/// # Safety
/// `model` points to `bytes` bytes, and `memory` to `words` words. Both stay as the library leaves
/// them while the stream is in use, and only one call on a stream runs at a time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn labelfree_integer_start(
    stream: *mut labelfree_integer_stream,
    model: *const c_void,
    bytes: usize,
    memory: *mut f32,
    words: usize,
) -> labelfree_status {
    // SAFETY: by the contract.
    status(|| unsafe {
        Handle::start(stream, || {
            let model = Model::read_linear(borrow(model.cast(), bytes)?)?;
            Ok(Stream::new(model, claim(memory, words)?)?)
        })
    })
}

/// The same for any integer model. Only a program that calls it links the code of hidden layers.
///
/// # Safety
/// As for `labelfree_integer_start`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn labelfree_integer_start_network(
    stream: *mut labelfree_integer_stream,
    model: *const c_void,
    bytes: usize,
    memory: *mut f32,
    words: usize,
) -> labelfree_status {
    // SAFETY: by the contract.
    status(|| unsafe {
        Handle::start(stream, || {
            Ok(Stream::new(Model::read(borrow(model.cast(), bytes)?)?, claim(memory, words)?)?)
        })
    })
}

/// # Safety
/// As for the functions that call it.
unsafe fn push<S: Sample>(
    stream: *mut labelfree_integer_stream,
    (row, columns): (*const S, usize),
    decision: *mut labelfree_integer_decision,
) -> labelfree_status {
    // SAFETY: by the contract.
    unsafe {
        answer(stream, decision, |stream: &mut Stream<'_>| {
            Ok(stream.push(borrow(row, columns)?)?.map(Into::into))
        })
    }
}

/// Takes one row, and decides a frame if one is due. A value that is not finite is missing.
///
/// # Safety
/// `stream` is all zeros or has been started, and `row` points to `columns` values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn labelfree_integer_push_f32(
    stream: *mut labelfree_integer_stream,
    row: *const f32,
    columns: usize,
    decision: *mut labelfree_integer_decision,
) -> labelfree_status {
    // SAFETY: by the contract.
    unsafe { push(stream, (row, columns), decision) }
}

/// The same for a row of 16-bit integers, in the units of the fitted table.
///
/// # Safety
/// `stream` is all zeros or has been started, and `row` points to `columns` values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn labelfree_integer_push_i16(
    stream: *mut labelfree_integer_stream,
    row: *const i16,
    columns: usize,
    decision: *mut labelfree_integer_decision,
) -> labelfree_status {
    // SAFETY: by the contract.
    unsafe { push(stream, (row, columns), decision) }
}

/// The same for a row of 32-bit integers, in the units of the fitted table.
///
/// # Safety
/// `stream` is all zeros or has been started, and `row` points to `columns` values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn labelfree_integer_push_i32(
    stream: *mut labelfree_integer_stream,
    row: *const i32,
    columns: usize,
    decision: *mut labelfree_integer_decision,
) -> labelfree_status {
    // SAFETY: by the contract.
    unsafe { push(stream, (row, columns), decision) }
}

/// Starts a new sequence.
///
/// # Safety
/// `stream` is all zeros or has been started.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn labelfree_integer_restart(
    stream: *mut labelfree_integer_stream,
) -> labelfree_status {
    // SAFETY: by the contract.
    status(|| unsafe { Handle::open(stream) }.map(Stream::restart))
}
