//! Running a model over a recording.

mod labeller;
mod stream;

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use rayon::prelude::*;

pub(crate) use self::labeller::likeliest;
use self::labeller::{Labeller, tabulated};
pub use self::stream::Labelled;
use crate::encoder::Encoder;
use crate::memory::Memory;
use crate::{Error, Model, Recording, Result, Window, window};

/// Sequences are decoded together if they start within the same this many frames, since a decoder
/// fills its vectors with long stripes of them.
const BATCH: usize = 1 << 15;

/// How the prior is brought to bear on the predictor's output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Decode {
    /// The likeliest class of each frame, given the whole sequence.
    #[default]
    Smooth,
    /// The likeliest path through the prior's states.
    Viterbi,
    /// The likeliest class given the past and this many later frames.
    Lag(usize),
    /// The likeliest class given the past.
    Filter,
    /// The predictor alone.
    Frame,
}

impl Decode {
    /// The longest lag. Each frame costs time in proportion to it.
    pub const LONGEST_LAG: usize = 10_000;

    /// Whether it looks no further ahead than its lag, not even to scale a sequence.
    pub fn is_causal(self) -> bool {
        matches!(self, Self::Filter | Self::Lag(_))
    }
}

impl FromStr for Decode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.to_lowercase();
        let lag = text
            .strip_prefix("lag:")
            .and_then(|lag| lag.parse().ok())
            .filter(|&lag| lag <= Self::LONGEST_LAG);
        let named = [Self::Smooth, Self::Viterbi, Self::Filter, Self::Frame]
            .into_iter()
            .find(|decode| decode.to_string() == text);
        named.or(lag.map(Self::Lag)).ok_or_else(|| {
            Error::new(format!(
                "use smooth, viterbi, lag:N (N up to {}), filter or frame",
                Self::LONGEST_LAG
            ))
        })
    }
}

impl fmt::Display for Decode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Lag(lag) => return write!(f, "lag:{lag}"),
            Self::Smooth => "smooth",
            Self::Viterbi => "viterbi",
            Self::Filter => "filter",
            Self::Frame => "frame",
        })
    }
}

/// A label for every frame of a recording.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// The class of each frame, as an index into [`Model::labels`].
    pub labels: Vec<u8>,
    /// The probability of that class.
    pub confidence: Vec<f32>,
    /// Frames that gave no evidence: a value was missing, or the symbol was new to the model.
    pub missing: usize,
}

impl Prediction {
    /// Gives every row of `inputs` the answer of its window, if there are windows.
    pub(crate) fn for_rows(self, window: Option<Window>, inputs: &Recording) -> Self {
        let Some(window) = window else { return self };
        let answers = self.labels.into_iter().zip(self.confidence);
        let rows = window::rows(window, inputs.sequences()).zip(answers);
        let (labels, confidence) =
            rows.flat_map(|(rows, answer)| rows.map(move |_| answer)).unzip();
        Self { labels, confidence, missing: self.missing }
    }
}

impl Model {
    /// Labels every row. Columns are matched to the model's by name. If the model has a window, each
    /// row gets the label of its window, and a lag counts windows.
    pub fn predict(&self, inputs: &Recording, decode: Decode) -> Result<Prediction> {
        let prediction = self.predict_frames(&*self.frames(inputs)?, decode)?;
        Ok(prediction.for_rows(self.view().window, inputs))
    }

    fn predict_frames(&self, inputs: &Recording, decode: Decode) -> Result<Prediction> {
        let table = &mut Memory::default();
        let model = tabulated(self.view(), table)?;
        // No answer can wait longer than the input lasts.
        let decode = match decode {
            Decode::Lag(lag) => Decode::Lag(lag.min(inputs.frames())),
            other => other,
        };
        let encoder = Encoder::new(inputs, model.input, model.features.iter())?;
        let (mut labels, mut confidence) = (vec![0; inputs.frames()], vec![0.0; inputs.frames()]);
        let (mut labels_left, mut confidence_left) =
            (labels.as_mut_slice(), confidence.as_mut_slice());
        let sequences: Vec<_> = inputs.sequences().iter().collect();
        let jobs = sequences.chunk_by(|a, b| a.start / BATCH == b.start / BATCH).map(|batch| {
            let frames = batch.iter().map(Range::len).sum();
            (
                batch,
                labels_left.split_off_mut(..frames).zip(confidence_left.split_off_mut(..frames)),
            )
        });
        let jobs: Vec<_> = jobs.collect();
        let missing = jobs.into_par_iter().map_init(
            || Labeller::new(model, decode),
            |labeller, (batch, output)| {
                labeller.label(&encoder, batch, output.unwrap_or_default())?;
                Ok(labeller.take_missing())
            },
        );
        let missing = missing.sum::<Result<usize>>()?;
        Ok(Prediction { labels, confidence, missing })
    }
}
