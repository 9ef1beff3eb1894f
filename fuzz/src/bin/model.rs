//! Any bytes, with their length and checksum put right, as a model, an integer model, pretrained
//! layers and a prior.

#![no_main]

use labelfree::export::{Export, Form, Language};
use labelfree::pretrain::Pretrained;
use labelfree::{Model, Recording};
use labelfree_core::model::{Input, StoredPrior};
use labelfree_core::{decode::Filter, integer};
use labelfree_fuzz::{CHECKSUM, decode, readings, use_one_thread};

const ROWS: usize = 24;

/// The bytes as words, as the core needs them.
fn repaired(bytes: &[u8]) -> Vec<u32> {
    let mut words: Vec<u32> = bytes.chunks_exact(4).map(bytemuck::pod_read_unaligned).collect();
    let length = size_of_val(&words[..]) as u32;
    if let [_magic, _version, stated, .., _] = &mut words[..] {
        *stated = length;
    }
    if let Some((checksum, covered)) = words.split_last_mut() {
        *checksum = CHECKSUM.checksum(bytemuck::cast_slice(covered));
    }
    words
}

fn rows_of(columns: &[&str]) -> labelfree::Result<Recording> {
    Recording::from_frames(columns.to_vec(), readings().take(ROWS * columns.len()).collect())
}

fn run_float(model: &Model) {
    let columns = model.columns();
    let inputs = match model.view().input {
        Input::Symbols => Recording::from_symbols(columns.iter().chain(&["new"]).take(ROWS)),
        _ => rows_of(&columns),
    };
    let Ok(inputs) = inputs else { return };
    decode(model, &inputs);
    _ = model.prior().automaton().duration(0);
    for form in [Form::Float { lag: 1 }, Form::Integer] {
        let Ok(export) = Export::model(model, form) else { continue };
        _ = (export.predict(&inputs), export.source(Language::C, "m"));
    }
}

/// The units of a frame must be finite, or else all mark it as missing.
fn run_layers(layers: &Pretrained) {
    let view = layers.view();
    let Ok(inputs) = rows_of(&Vec::from_iter(view.columns.iter())) else { return };
    let Ok(units) = layers.apply(&inputs) else { return };
    for frame in units.chunks(view.network.outputs().unwrap()) {
        assert!(frame.iter().all(|x| x.is_finite()) || frame.iter().all(|x| x.is_nan()));
    }
}

fn run_integer(model: integer::Model<'_>) {
    let columns = model.scales.len() / model.window.map_or(1, |window| window.features(1));
    let mut memory = vec![0.0; integer::Stream::words(&model)];
    let Ok(mut stream) = integer::Stream::new(model, &mut memory) else { return };
    let values: Vec<f32> = readings().take(ROWS * columns).collect();
    values.chunks(columns.max(1)).for_each(|row| _ = stream.push(row));
}

libfuzzer_sys::fuzz_target!(init: use_one_thread(), |bytes: &[u8]| {
    _ = Model::from_bytes(bytes);
    let words = repaired(bytes);
    let bytes = bytemuck::cast_slice(&words);
    if let Ok(model) = Model::from_bytes(bytes) {
        run_float(&model);
    }
    if let Ok(model) = integer::Model::read(bytes) {
        run_integer(model);
    }
    if let Ok(layers) = Pretrained::from_bytes(bytes) {
        run_layers(&layers);
    }
    if let Ok(StoredPrior { automaton: prior, .. }) = StoredPrior::read(bytes) {
        let (mut filter, mut memory) = (Filter::new(), vec![0.0; Filter::words(prior)]);
        for _ in 0..ROWS {
            filter.push(prior, &vec![1.0; prior.classes()], &mut memory).unwrap();
        }
    }
});
