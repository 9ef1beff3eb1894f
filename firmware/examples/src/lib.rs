//! Stand-ins for the examples' sensors.

#![no_std]

pub mod playback;
