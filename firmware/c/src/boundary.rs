//! What every C function shares: its status, and the checks on the way in.

use core::mem::MaybeUninit;
use core::slice;

use labelfree_core::Error;

/// The result of a call. Errors are negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct labelfree_status(pub i32);

/// Done. If the call can decide a frame, it did.
pub const LABELFREE_OK: labelfree_status = labelfree_status(0);
/// Done, but no frame is due: its window or its lag is not complete, or none waits.
pub const LABELFREE_WAITING: labelfree_status = labelfree_status(1);
/// A pointer is null or is not aligned for its type. A model needs a multiple of four.
pub const LABELFREE_BAD_POINTER: labelfree_status = labelfree_status(-1);
/// The handle is all zeros, or its start failed.
pub const LABELFREE_NOT_STARTED: labelfree_status = labelfree_status(-2);
/// The bytes are damaged, cut short, of a later version, or not of the kind that the call takes.
pub const LABELFREE_BAD_MODEL: labelfree_status = labelfree_status(-3);
/// The memory is too small.
pub const LABELFREE_SMALL_MEMORY: labelfree_status = labelfree_status(-4);
/// A size or the kind of input is not the model's, or is past a limit.
pub const LABELFREE_BAD_SHAPE: labelfree_status = labelfree_status(-5);

impl From<Error> for labelfree_status {
    fn from(error: Error) -> Self {
        match error {
            Error::Alignment => LABELFREE_BAD_POINTER,
            Error::Buffer { .. } => LABELFREE_SMALL_MEMORY,
            Error::Shape | Error::Limit => LABELFREE_BAD_SHAPE,
            _ => LABELFREE_BAD_MODEL,
        }
    }
}

pub(crate) type Outcome<T = ()> = Result<T, labelfree_status>;

/// Runs the body of a C function.
#[inline(always)]
pub(crate) fn status(body: impl FnOnce() -> Outcome) -> labelfree_status {
    body().err().unwrap_or(LABELFREE_OK)
}

pub(crate) fn check<T>(pointer: *const T) -> Outcome {
    if !pointer.is_null() && pointer.is_aligned() { Ok(()) } else { Err(LABELFREE_BAD_POINTER) }
}

/// # Safety
/// A pointer that passes [`check`] must be to `count` values, which do not change during `'a`.
pub(crate) unsafe fn borrow<'a, T>(pointer: *const T, count: usize) -> Outcome<&'a [T]> {
    check(pointer)?;
    // SAFETY: by the check and the contract.
    Ok(unsafe { slice::from_raw_parts(pointer, count) })
}

/// Takes the caller's memory, and clears it, as it may never have been written.
///
/// # Safety
/// A pointer that passes [`check`] must be to `words` words, which nothing else uses during `'a`.
pub(crate) unsafe fn claim<'a>(memory: *mut f32, words: usize) -> Outcome<&'a mut [f32]> {
    check(memory)?;
    // SAFETY: by the check and the contract.
    unsafe {
        memory.write_bytes(0, words);
        Ok(slice::from_raw_parts_mut(memory, words))
    }
}

/// A Rust value in the opaque words `C` that a C program has set aside.
#[repr(C)]
pub(crate) struct Handle<T> {
    /// The handle's own address once it has started, so that a copy or a zeroed one is refused.
    mark: usize,
    value: MaybeUninit<T>,
}

impl<T> Handle<T> {
    fn at<C>(words: *mut C) -> Outcome<*mut Self> {
        const { assert!(size_of::<Self>() <= size_of::<C>() && align_of::<Self>() <= align_of::<C>()) };
        check(words).map(|()| words.cast())
    }

    /// Puts a new value there. If `make` fails, the handle is left as not started.
    ///
    /// # Safety
    /// A pointer that passes [`check`] must be to a `C` that nothing else is using.
    pub unsafe fn start<C>(words: *mut C, make: impl FnOnce() -> Outcome<T>) -> Outcome {
        let handle = Self::at(words)?;
        // SAFETY: the words are large enough and aligned, and are only written.
        unsafe {
            (&raw mut (*handle).mark).write(0);
            handle.write(Self { value: MaybeUninit::new(make()?), mark: handle.addr() });
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Self::start`], and the `C` must be all zeros or have been through that with this `T`.
    pub unsafe fn open<'a, C>(words: *mut C) -> Outcome<&'a mut T> {
        let handle = Self::at(words)?;
        // SAFETY: only `start` writes the mark, and it writes the value with it.
        unsafe {
            match (*handle).mark == handle.addr() {
                true => Ok((*handle).value.assume_init_mut()),
                false => Err(LABELFREE_NOT_STARTED),
            }
        }
    }
}

/// Runs `step` on a started handle, and writes its answer if it has one.
///
/// # Safety
/// As for [`Handle::open`]. If `answer` passes [`check`], it must be writable.
#[inline(always)]
pub(crate) unsafe fn answer<C, T, A>(
    words: *mut C,
    answer: *mut A,
    step: impl FnOnce(&mut T) -> Outcome<Option<A>>,
) -> labelfree_status {
    status(|| {
        check(answer)?;
        // SAFETY: by the check and the contract.
        unsafe { answer.write(step(Handle::open(words)?)?.ok_or(LABELFREE_WAITING)?) };
        Ok(())
    })
}
