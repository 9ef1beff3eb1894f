use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use labelfree_core::decode::{self, Filter, FixedLag};
use labelfree_core::{Frames, Kernel};
use rayon::prelude::*;

use crate::encoder::Encoder;
use crate::memory::Memory;
use crate::{Error, Model, Recording, Result, Window, window};

/// Frames that go through the predictor at a time.
const STRIDE: usize = 1024;
/// A table of forward rows up to this many words stays in cache, and is kept whole.
const WHOLE_TABLE: usize = 1 << 18;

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
        let model = self.view();
        let encoder = Encoder::new(inputs, model.input, model.features.iter())?;
        let (mut labels, mut confidence) = (vec![0; inputs.frames()], vec![0.0; inputs.frames()]);
        let (mut labels_left, mut confidence_left) =
            (labels.as_mut_slice(), confidence.as_mut_slice());
        let jobs: Vec<_> = (inputs.sequences().iter())
            .filter_map(|range| {
                let labels = labels_left.split_off_mut(..range.len())?;
                Some((
                    Output { labels, confidence: confidence_left.split_off_mut(..range.len())? },
                    range,
                ))
            })
            .collect();
        let new_labeller = || Labeller {
            model,
            encoder: &encoder,
            decode,
            kernel: Kernel::best(),
            scratch: Memory::default(),
        };
        let missing = jobs
            .into_par_iter()
            .map_init(new_labeller, |labeller, (output, range)| labeller.label(range, output));
        let missing = missing.sum::<Result<usize>>()?;
        Ok(Prediction { labels, confidence, missing })
    }
}

/// One sequence's part of a [`Prediction`].
struct Output<'a> {
    labels: &'a mut [u8],
    confidence: &'a mut [f32],
}

impl Output<'_> {
    fn choose(&mut self, frame: usize, probabilities: &[f32]) {
        let best = (0..)
            .zip(probabilities)
            .fold((0, 0.0), |best, (class, &p)| if p > best.1 { (class, p) } else { best });
        (self.labels[frame], self.confidence[frame]) = (best.0, best.1.min(1.0));
    }
}

struct Labeller<'a> {
    model: labelfree_core::Model<'a>,
    encoder: &'a Encoder<'a>,
    decode: Decode,
    kernel: Kernel,
    scratch: Memory,
}

impl Labeller<'_> {
    /// Labels one sequence, and returns how many of its frames were missing.
    fn label(&mut self, range: Range<usize>, mut output: Output<'_>) -> Result<usize> {
        let (prior, frames) = (self.model.prior, range.len());
        let mut done = 0;
        let mut emit = |probabilities: &[f32]| {
            output.choose(done, probabilities);
            done += 1;
        };
        match self.decode {
            Decode::Frame => self.each_frame(range, |probabilities| {
                emit(probabilities);
                Ok(())
            }),
            Decode::Filter => {
                let (mut filter, mut memory) = (Filter::new(), vec![0.0; Filter::words(prior)]);
                self.each_frame(range, |evidence| {
                    Ok(filter.push(prior, evidence, &mut memory).map(&mut emit)?)
                })
            }
            Decode::Lag(lag) => {
                let lag = lag.min(frames);
                let (mut smoother, mut memory) =
                    (FixedLag::new(lag), vec![0.0; FixedLag::words(prior, lag)]);
                let missing = self.each_frame(range, |evidence| {
                    smoother.push(prior, evidence, &mut memory)?.map(&mut emit);
                    Ok(())
                })?;
                while let Some(probabilities) = smoother.drain(prior, &mut memory)? {
                    emit(probabilities);
                }
                Ok(missing)
            }
            Decode::Smooth | Decode::Viterbi => {
                let mut evidence = Vec::with_capacity(frames * prior.classes());
                let missing = self.each_frame(range, |frame| {
                    evidence.extend_from_slice(frame);
                    Ok(())
                })?;
                self.decode_whole(Frames::new(&evidence, prior.classes())?, output)?;
                Ok(missing)
            }
        }
    }

    fn decode_whole(&mut self, evidence: Frames<'_>, mut output: Output<'_>) -> Result<()> {
        let prior = self.model.prior;
        let words = |passes| decode::scratch(prior, evidence.count(), passes);
        self.scratch.reserve(if words(1) <= WHOLE_TABLE { words(1) } else { words(2) });
        if self.decode == Decode::Viterbi {
            decode::viterbi(prior, evidence, &mut self.scratch, output.labels)?;
        }
        decode::smooth(prior, evidence, &mut self.scratch, |frame, posterior| match self.decode {
            Decode::Viterbi => {
                output.confidence[frame] = posterior[usize::from(output.labels[frame])].min(1.0)
            }
            _ => output.choose(frame, posterior),
        })?;
        Ok(())
    }

    /// Hands over each frame's evidence in order, or its probabilities for [`Decode::Frame`].
    fn each_frame(
        &mut self,
        range: Range<usize>,
        mut take: impl FnMut(&[f32]) -> Result<()>,
    ) -> Result<usize> {
        let (model, classes) = (&self.model, self.model.prior.classes());
        let mut scale = self
            .encoder
            .begin(range.clone(), matches!(self.decode, Decode::Filter | Decode::Lag(_)));
        let (mut part, mut probabilities, mut missing) = (self.encoder.empty(), Vec::new(), 0);
        for start in range.clone().step_by(STRIDE) {
            part.clear();
            self.encoder.encode(start..range.end.min(start + STRIDE), &mut scale, &mut part);
            let inputs = part.inputs();
            probabilities.resize(inputs.count() * classes, 0.0);
            self.scratch.reserve(model.predictor.scratch(inputs));
            model.predictor.predict_all(
                self.kernel,
                inputs,
                &mut probabilities,
                &mut self.scratch,
            )?;
            for (frame, probabilities) in probabilities.chunks_exact_mut(classes).enumerate() {
                if part.is_missing(frame) {
                    // The classes' mean probabilities are evidence for none of them.
                    probabilities.copy_from_slice(model.shares);
                    missing += 1;
                }
                if self.decode != Decode::Frame {
                    model.evidence(probabilities);
                }
                take(probabilities)?;
            }
        }
        Ok(missing)
    }
}
