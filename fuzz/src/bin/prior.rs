//! Any bytes as a state machine, a transition matrix and label sequences. What parses must decode.

#![no_main]

use labelfree::export::{Export, Language};
use labelfree::{Prior, Recording};
use labelfree_fuzz::{decode, file, model_of, readings, use_one_thread};

libfuzzer_sys::fuzz_target!(init: use_one_thread(), |bytes: &[u8]| {
    let table = file("prior.csv", bytes);
    let priors = [Prior::read(file("prior.toml", bytes)), Prior::read(&table), Prior::read_labels(&table)];
    for prior in priors.into_iter().flatten() {
        let inputs = Recording::from_frames(["a"], readings().take(12).collect()).unwrap();
        decode(&model_of(&prior).expect("a model can hold any prior"), &inputs);
        Export::prior(&prior).unwrap().source(Language::C, "p").unwrap();
    }
});
