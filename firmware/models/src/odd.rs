//! Written by `labelfree export`. Export again rather than edit.
//! A model in f32, with a lag of 1 frames. Its verdict is trusted.
//! It takes 304 bytes of flash beside the code, and 528 + 216 bytes of RAM.

#![allow(dead_code, clippy::all, clippy::pedantic)]

use labelfree_core::Error;
use labelfree_core::model::Aligned;

/// The name of each class.
#[rustfmt::skip]
pub const LABELS: [&str; 3] = [
    "off",
    "hum",
    "rattle",
];

/// The text of each symbol, whose index is pushed.
#[rustfmt::skip]
pub const SYMBOLS: [&str; 3] = [
    "*/",
    "??/",
    "é\\n",
];

/// Each answer is for the frame this many before the latest.
pub const LAG: usize = 1;
/// The rows that make one frame, or zero if each row is a frame.
pub const WINDOW: usize = 0;
/// The words of memory that [`start`] borrows.
pub const WORDS: usize = 132;

/// The model at work on one stream.
pub type Classifier<'a> = labelfree_core::Stream<'a>;

/// Checks the model's bytes, and borrows them in place.
pub fn model() -> Result<labelfree_core::Model<'static>, Error> {
    labelfree_core::Model::read_linear(&BYTES.0)
}

/// A classifier at the start of a sequence.
pub fn start(memory: &mut [f32; WORDS]) -> Result<Classifier<'_>, Error> {
    Classifier::new(model()?, LAG, memory)
}

/// Whether this device gives the host's answers, to within 1e-5. It restarts the classifier.
#[rustfmt::skip]
pub fn self_test(classifier: &mut Classifier<'_>) -> bool {
    let (mut expected, mut agree) = (TEST_PROBABILITIES.iter(), true);
    let mut check = |decision: labelfree_core::Decision<'_, f32>| {
        let pairs = expected.next().map(|row| row.iter().zip(decision.probabilities));
        agree &= pairs.is_some_and(|mut pairs| pairs.all(|(a, b)| (a - b).abs() <= 1e-5));
    };
    classifier.restart();
    for row in TEST_ROWS.iter().cycle().take(8) {
        classifier.push_symbol(*row).ok().flatten().map(&mut check);
    }
    while let Some(decision) = classifier.drain() {
        check(decision);
    }
    agree && expected.next().is_none()
}

#[rustfmt::skip]
static TEST_ROWS: [usize; 7] = [
    0,
    1,
    1,
    0,
    1,
    0,
    2,
];

#[rustfmt::skip]
static TEST_PROBABILITIES: [[f32; 3]; 8] = [
    [0.66592747, 0.3101566, 0.023915919],
    [0.14499, 0.8464795, 0.00853049],
    [0.5364444, 0.45357758, 0.009977949],
    [0.116035536, 0.8773059, 0.006658575],
    [0.4734449, 0.51848996, 0.008065112],
    [0.32070947, 0.5101032, 0.16918728],
    [0.7629416, 0.13192725, 0.10513114],
    [0.7637418, 0.12883067, 0.10742756],
];

static BYTES: Aligned<[u8; 304]> = Aligned(
    *b"\
\x4c\x46\x52\x45\x01\x00\x00\x00\x30\x01\x00\x00\x49\x4e\x46\x4f\x14\x00\x00\x00\x00\x00\x02\x00\
\x00\x00\x80\x3f\x9a\x99\x99\x3e\x6f\x12\x03\x3d\x00\x00\x00\x00\x53\x43\x41\x4c\x00\x00\x00\x00\
\x57\x47\x48\x54\x24\x00\x00\x00\xd5\x30\x98\x40\x49\x4f\x28\xc0\x9e\xbf\x14\xc0\xd2\x48\x2a\xc0\
\x5a\x3f\x95\x40\x27\xfe\x02\xc0\x61\x40\x18\xc0\xb1\x69\x04\xc0\x2e\x39\x8f\x40\x42\x49\x41\x53\
\x0c\x00\x00\x00\x69\xdb\xc1\x3e\x47\x6a\x6a\xbd\x0d\x8b\xf5\xbe\x53\x48\x41\x52\x0c\x00\x00\x00\
\xa4\xc6\x25\x3f\x3d\xde\x83\x3e\xf5\x51\xc2\x3d\x4e\x4f\x44\x45\x54\x00\x00\x00\x00\x00\x00\x00\
\x10\x00\x00\x00\x68\x12\x33\x3e\x68\x12\x33\x3e\x49\x29\x25\x3f\x49\x29\x25\x3f\x00\x00\x80\x3f\
\x01\x00\x00\x00\x0e\x00\x00\x00\x1f\xdc\xc3\x3e\x1f\xdc\xc3\x3e\x08\x21\x84\x3e\x08\x21\x84\x3e\
\x00\x00\x80\x3f\x02\x00\x00\x00\x07\x00\x00\x00\xbf\x92\x02\x3f\xbf\x92\x02\x3f\x8e\x31\xc6\x3d\
\x8e\x31\xc6\x3d\x00\x00\x80\x3f\x4c\x49\x4e\x4b\x18\x00\x00\x00\x02\x00\x00\x00\xbf\x92\x02\x3f\
\x00\x00\x01\x00\x68\x12\x33\x3e\x01\x00\x02\x00\x1f\xdc\xc3\x3e\x4c\x41\x42\x4c\x0f\x00\x00\x00\
\x6f\x66\x66\x00\x68\x75\x6d\x00\x72\x61\x74\x74\x6c\x65\x00\x00\x46\x45\x41\x54\x0c\x00\x00\x00\
\x2a\x2f\x00\x3f\x3f\x2f\x00\xc3\xa9\x5c\x6e\x00\x78\x31\x99\x0a\
",
);
