//! The C library. It allocates nothing and keeps no state of its own.
//!
//! Every function checks its pointers for null and for alignment, and its lengths against the model.

#![no_std]
#![allow(non_camel_case_types, reason = "the names are those of the header")]

mod boundary;
mod checkpoint;
mod float;
mod integer;
mod learner;

/// Nothing calls this: `firmware/run` fails if a C program links it.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
