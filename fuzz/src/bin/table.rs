//! Any bytes as a recording, and as its known frames. A stream must label the rows as a whole does.

#![no_main]

use std::sync::LazyLock;

use labelfree::{Decode, Model, Prior, Reader, Recording, Window};
use labelfree_fuzz::{file, model_of, use_one_thread};

static MODEL: LazyLock<Model> = LazyLock::new(|| {
    let prior = Prior::from_matrix(vec!["x".into(), "y".into()], &[3.0, 1.0, 1.0, 3.0]).unwrap();
    model_of(&prior).unwrap()
});

libfuzzer_sys::fuzz_target!(init: use_one_thread(), |bytes: &[u8]| {
    let path = file("table.csv", bytes);
    if let Ok(inputs) = Recording::read(&path) {
        let (features, values) = inputs.features();
        assert_eq!(values.len(), features.len() * inputs.frames());
        _ = (inputs.notes(), inputs.windowed(Window::new(2).unwrap()));
        let known = inputs.read_known(&path, &MODEL.labels()).unwrap_or_default();
        assert!(known.iter().all(|known| inputs.locate(known.frame).is_some()));
    }
    let [streamed, whole] = [Decode::Filter, Decode::Smooth].map(|decode| {
        let mut table = Vec::new();
        let done = MODEL.write_predictions::<labelfree::Error>(Reader::new([&path]), decode, &mut table);
        done.map(|done| (done.missing, done.notes, table.len())).map_err(|error| error.to_string())
    });
    assert_eq!(streamed, whole);
});
