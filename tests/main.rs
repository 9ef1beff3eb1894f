//! End-to-end tests, through the public interfaces of both crates and the command line.

mod ciphers;
mod decoders;
mod export;
mod model_format;
mod objectives;
mod paper;
mod priors;
mod streams;
mod support;
mod verify;
mod windows;
