//! What the fuzz targets share. `./run` runs them.

use std::path::PathBuf;
use std::sync::LazyLock;

use labelfree::{Decode, Model, Prior, Recording};
use labelfree_core::model::{Input, Names};
use labelfree_core::scaling::{Scale, Scaling};
use labelfree_core::{Dense, Predictor};

/// The checksum of models and checkpoints.
pub const CHECKSUM: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

/// Keeps all work on this thread, so that an input always gives the same coverage.
pub fn use_one_thread() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
    pool.build_global().expect("nothing has run yet");
}

/// Writes a file in a temporary folder.
pub fn file(name: &str, contents: &[u8]) -> PathBuf {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    let path = FOLDER.path().join(name);
    // Truncating a file would make some file systems flush it.
    _ = std::fs::remove_file(&path);
    std::fs::write(&path, contents).unwrap();
    path
}

/// A model that reads the column `a`, under any prior.
pub fn model_of(prior: &Prior) -> labelfree::Result<Model> {
    static TEMPLATE: LazyLock<Model> = LazyLock::new(|| {
        Model::from_bytes(include_bytes!("../../tests/stored/version-1.lfm")).unwrap()
    });
    let (classes, template) = (prior.labels().len(), TEMPLATE.view());
    let parameters: Vec<f32> = (0..2 * classes).map(|at| (at % 5) as f32).collect();
    Model::from_view(&labelfree_core::Model {
        input: Input::Frames {
            scales: &[Scale { centre: 1.0, gain: 0.5 }],
            scaling: Scaling::Fixed,
        },
        predictor: Predictor { layer: Dense::new(&parameters, classes)?, ..template.predictor },
        shares: &vec![1.0 / classes as f32; classes],
        prior: prior.automaton(),
        frame_seconds: prior.frame_seconds(),
        labels: Names(&(prior.labels().join("\0") + "\0")),
        features: Names("a\0"),
        ..template
    })
}

/// Ordinary readings, with a spike and a gap among them.
pub fn readings() -> impl Iterator<Item = f32> {
    [0.5, -1.0, 2.0, 0.0, 3.5, 1e30, 1.0, 0.25, f32::NAN, -2.0, 0.75].into_iter().cycle()
}

/// Runs every decoder. It may refuse the inputs, but what it answers must be a class and a probability.
pub fn decode(model: &Model, inputs: &Recording) {
    let classes = model.labels().len();
    for decode in [Decode::Smooth, Decode::Viterbi, Decode::Lag(2), Decode::Filter, Decode::Frame] {
        let Ok(prediction) = model.predict(inputs, decode) else { continue };
        assert!(prediction.labels.iter().all(|&label| usize::from(label) < classes));
        assert!(prediction.confidence.iter().all(|p| (0.0..=1.0).contains(p)), "{decode}");
    }
}
