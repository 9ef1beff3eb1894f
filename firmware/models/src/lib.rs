//! What `labelfree export` writes, as `tools/export` runs it. In your own firmware, such a file is
//! one more module.

#![no_std]

pub mod deep;
pub mod deep_integer;
pub mod fan;
pub mod odd;
pub mod washer;
pub mod washer_integer;
