//! From a recording's columns to the input that a predictor reads.

use std::collections::HashMap;
use std::ops::Range;

use labelfree_core::model::Input;
use labelfree_core::scaling::{Moments, Scale, Scaling, standardise};
use labelfree_core::{Frames, Inputs, Token, is_missing};

use crate::names::{finder, listed};
use crate::recording::Values;
use crate::{Recording, Result};

/// Frames that are gathered at a time where the whole of a sequence is only passed over.
const STRIDE: usize = 4096;

/// Scaled frames, or symbols.
#[derive(Clone, Debug, Default)]
pub(crate) struct Encoded {
    /// The features of a frame, or the size of the alphabet.
    pub width: usize,
    /// Empty for symbols. A missing frame is all NaN.
    pub values: Vec<f32>,
    /// Empty for frames.
    pub tokens: Vec<Token>,
}

impl Encoded {
    pub fn inputs(&self) -> Inputs<'_> {
        match self.frames() {
            Some(frames) => Inputs::Frames(frames),
            None => Inputs::Symbols { tokens: &self.tokens, alphabet: self.width },
        }
    }

    pub fn frames(&self) -> Option<Frames<'_>> {
        Frames::new(&self.values, self.width).ok().filter(|frames| frames.count() > 0)
    }

    pub fn is_missing(&self, frame: usize) -> bool {
        match self.tokens.get(frame) {
            Some(token) => token.word(self.width).is_none(),
            None => is_missing(&self.values[frame * self.width..][..1]),
        }
    }

    /// The same frames with these features at their means, which are zero.
    pub fn without(&self, features: &[usize]) -> Self {
        let mut rest = self.clone();
        for frame in rest.values.chunks_exact_mut(self.width) {
            // A product leaves a missing frame missing.
            features.iter().for_each(|&feature| frame[feature] *= 0.0);
        }
        rest
    }

    /// These frames, in this order.
    pub fn select(&self, frames: &[usize]) -> Self {
        let rows = frames
            .iter()
            .filter_map(|frame| self.values.get(frame * self.width..(frame + 1) * self.width));
        let mut values = Vec::with_capacity(self.values.len().min(frames.len() * self.width));
        rows.for_each(|row| values.extend_from_slice(row));
        Self {
            width: self.width,
            values,
            tokens: frames.iter().filter_map(|&frame| self.tokens.get(frame).copied()).collect(),
        }
    }

    pub fn clear(&mut self) {
        self.values.clear();
        self.tokens.clear();
    }
}

/// Reads a recording the way that one model expects.
#[derive(Clone, Debug)]
pub(crate) struct Encoder<'a> {
    recording: &'a Recording,
    input: Input<'a>,
    width: usize,
    /// The recording's column for each feature.
    columns: Vec<usize>,
    /// The token for each of the recording's symbols.
    tokens: Vec<Token>,
}

/// The state of per-sequence scaling.
#[derive(Clone, Debug)]
pub(crate) enum SequenceScale {
    /// Measured on the whole sequence.
    Whole(Vec<Scale>),
    /// Measured on the frames `seen`, which run from the start of the sequence.
    Running { moments: Vec<Moments>, seen: Range<usize> },
}

impl Recording {
    /// The index of each of a model's numeric columns, matched by name.
    pub(crate) fn columns<'n>(
        &self,
        names: impl Iterator<Item = &'n str> + Clone,
    ) -> Result<Vec<usize>> {
        let Values::Frames { features, .. } = &self.values else {
            return Err(self.error("the model reads numeric columns, not a `symbol` column"));
        };
        let column = finder(features.iter().map(String::as_str));
        names.clone().map(&column).collect::<Option<_>>().ok_or_else(|| {
            let absent = listed(names.filter(|name| column(name).is_none()));
            self.error(format!("the model needs numeric columns that are not here: {absent}"))
        })
    }
}

impl<'a> Encoder<'a> {
    /// Matches a model's features, or symbols, to the recording's by name.
    pub fn new<'n>(
        recording: &'a Recording,
        input: Input<'a>,
        names: impl Iterator<Item = &'n str> + Clone,
    ) -> Result<Self> {
        let (mut columns, mut tokens) = (Vec::new(), Vec::new());
        match (&recording.values, input) {
            (_, Input::Frames { .. }) => columns = recording.columns(names.clone())?,
            (Values::Symbols(symbols), Input::Symbols) => {
                let known: HashMap<_, _> = names.clone().zip((0..).map(Token::of_word)).collect();
                let token = |symbol: &String| *known.get(&**symbol).unwrap_or(&Token::MISSING);
                tokens.extend(symbols.names.iter().map(token));
            }
            (Values::Frames { .. }, _) => {
                return Err(recording.error("the model reads a `symbol` column, and there is none"));
            }
        }
        Ok(Self { recording, input, width: names.count(), columns, tokens })
    }

    pub fn empty(&self) -> Encoded {
        Encoded { width: self.width, ..Encoded::default() }
    }

    /// Every frame of the recording.
    pub fn encode_all(&self) -> Encoded {
        let mut encoded = self.empty();
        for sequence in self.recording.sequences().iter() {
            self.encode(sequence.clone(), &mut self.begin(sequence, false), &mut encoded);
        }
        encoded
    }

    /// Starts on a sequence. A `causal` scale never looks ahead, and nor does [`Scaling::Running`].
    pub fn begin(&self, sequence: Range<usize>, causal: bool) -> Option<SequenceScale> {
        let mut moments = vec![Moments::FRESH; self.width];
        match self.input {
            Input::Symbols | Input::Frames { scaling: Scaling::Fixed, .. } => None,
            Input::Frames { scaling: Scaling::PerSequence, .. } if !causal => {
                self.observe(sequence, &mut moments);
                Some(SequenceScale::Whole(moments.into_iter().map(Moments::scale).collect()))
            }
            Input::Frames { .. } => {
                Some(SequenceScale::Running { moments, seen: sequence.start..sequence.start })
            }
        }
    }

    fn observe(&self, frames: Range<usize>, moments: &mut [Moments]) {
        let mut part = self.empty();
        for start in frames.clone().step_by(STRIDE) {
            part.clear();
            self.encode(start..frames.end.min(start + STRIDE), &mut None, &mut part);
            part.values.chunks_exact(self.width).for_each(|frame| Moments::observe(moments, frame));
        }
    }

    /// Appends any frames of the sequence that `scale` was begun on. Going in order is fastest.
    pub fn encode(
        &self,
        frames: Range<usize>,
        scale: &mut Option<SequenceScale>,
        into: &mut Encoded,
    ) {
        if let Values::Symbols(symbols) = &self.recording.values {
            let token =
                |&code: &u32| self.tokens.get(code as usize).copied().unwrap_or(Token::MISSING);
            into.tokens.extend(symbols.codes[frames].iter().map(token));
        } else if let Input::Frames { scales, .. } = self.input {
            if let Some(SequenceScale::Running { moments, seen }) = scale {
                if frames.start < seen.end {
                    moments.fill(Moments::FRESH);
                    seen.end = seen.start;
                }
                self.observe(seen.end..frames.start, moments);
                seen.end = frames.end;
            }
            let at = into.values.len();
            self.recording.gather(&self.columns, frames, &mut into.values);
            for frame in into.values[at..].chunks_exact_mut(self.width) {
                standardise(scales, frame);
                match scale {
                    Some(SequenceScale::Whole(own)) => standardise(own, frame),
                    Some(SequenceScale::Running { moments, .. }) => Moments::follow(moments, frame),
                    None => {}
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_running_scale_gives_a_frame_one_value_whatever_the_order_of_the_pieces() {
        let values = (0..90).map(|t| (t * t % 17) as f32).collect();
        let recording = Recording::from_frames(["x"], values).unwrap();
        let scales = &[Scale { centre: 3.0, gain: 0.5 }];
        let input = Input::Frames { scales, scaling: Scaling::Running };
        let encoder = Encoder::new(&recording, input, ["x"].into_iter()).unwrap();
        let encode = |pieces: &[(usize, usize)]| {
            let (mut scale, mut encoded) = (encoder.begin(0..90, false), encoder.empty());
            pieces.iter().for_each(|&(a, b)| encoder.encode(a..b, &mut scale, &mut encoded));
            encoded.values
        };
        let whole = encode(&[(0, 90)]);
        assert_eq!(encode(&[(60, 70), (10, 20)]), [&whole[60..70], &whole[10..20]].concat());
    }
}
