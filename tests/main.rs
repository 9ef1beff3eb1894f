//! End-to-end tests, through the public interfaces of both crates and the command line.

mod adapt;
mod checkpoints;
mod ciphers;
mod command_line;
mod decoders;
mod embeddings;
mod export;
mod faults;
mod fit;
mod inputs;
mod learner;
mod model_format;
mod networks;
mod objectives;
mod paper;
mod pretraining;
mod priors;
mod search;
mod stored;
mod streams;
mod support;
mod tables;
mod times;
mod trust;
mod verify;
mod windows;
