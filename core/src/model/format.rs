//! The sections of a model. `docs/model-format.md` gives the same layout for readers in other languages.

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};

use super::container::{self, Reader, Tag};
use super::{Input, Model};
use crate::error::ensure;
use crate::prior::Automaton;
use crate::scaling::{Scale, Scaling};
use crate::window::Window;
use crate::{Dense, Error, Predictor, Verdict, limits};

const INFO: Tag = *b"INFO";
const SCALES: Tag = *b"SCAL";
const WEIGHTS: Tag = *b"WGHT";
const BIAS: Tag = *b"BIAS";
const SHARES: Tag = *b"SHAR";
pub(crate) const NODES: Tag = *b"NODE";
pub(crate) const LINKS: Tag = *b"LINK";
pub(crate) const LABELS: Tag = *b"LABL";
const FEATURES: Tag = *b"FEAT";

/// No sum of saturated features times weights below this can overflow.
const LARGEST_WEIGHT: f32 = 1e12;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Info {
    input: u16,
    verdict: u16,
    sharpness: f32,
    evidence_weight: f32,
    /// Zero if it is not known.
    frame_seconds: f32,
    /// Zero if the input is not windowed.
    window: u32,
}

pub(crate) fn read_verdict(code: u16) -> Result<Verdict, Error> {
    let verdicts = [Verdict::NoFit, Verdict::Ambiguous, Verdict::Trusted];
    verdicts.into_iter().find(|&verdict| verdict as u16 == code).ok_or(Error::Malformed)
}

pub(crate) fn read_window(length: u32) -> Result<Option<Window>, Error> {
    let window = Window::new(length as usize);
    ensure(window.is_some() || length == 0, Error::Malformed).map(|()| window)
}

impl<'a> Model<'a> {
    /// Checks a stored model and borrows it in place. Bytes past its end are ignored.
    ///
    /// `bytes` must start on a multiple of four: see [`Aligned`](super::Aligned).
    pub fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut reader = Reader::open(bytes, INFO)?;
        let &[info]: &[Info] = reader.section(INFO)? else { return Err(Error::Malformed) };
        let scales: &[Scale] = reader.section(SCALES)?;
        let model = Self {
            input: match info.input {
                0 if scales.is_empty() => Input::Symbols,
                1 => Input::Frames { scales, scaling: Scaling::Fixed },
                2 => Input::Frames { scales, scaling: Scaling::PerSequence },
                3 => Input::Frames { scales, scaling: Scaling::Running },
                _ => return Err(Error::Malformed),
            },
            window: read_window(info.window)?,
            predictor: Predictor {
                layer: Dense { weights: reader.section(WEIGHTS)?, bias: reader.section(BIAS)? },
                sharpness: info.sharpness,
            },
            shares: reader.section(SHARES)?,
            evidence_weight: info.evidence_weight,
            prior: Automaton::new(reader.section(NODES)?, reader.section(LINKS)?)?,
            frame_seconds: (info.frame_seconds != 0.0).then_some(info.frame_seconds),
            verdict: read_verdict(info.verdict)?,
            labels: reader.names(LABELS)?,
            features: reader.names(FEATURES)?,
        };
        reader.close()?;
        model.check().map(|()| model)
    }

    /// The bytes that [`Self::write`] needs.
    pub fn stored_len(&self) -> usize {
        self.with_sections(container::length)
    }

    /// Writes the model, and returns its length. What it writes, [`Self::read`] accepts.
    pub fn write(&self, buffer: &mut [u8]) -> Result<usize, Error> {
        self.check()?;
        self.with_sections(|sections| container::write(sections, buffer))
    }

    fn with_sections<T>(&self, then: impl FnOnce(&[(Tag, &[u8])]) -> T) -> T {
        let (input, scales): (u16, &[Scale]) = match self.input {
            Input::Symbols => (0, &[]),
            Input::Frames { scales, scaling: Scaling::Fixed } => (1, scales),
            Input::Frames { scales, scaling: Scaling::PerSequence } => (2, scales),
            Input::Frames { scales, scaling: Scaling::Running } => (3, scales),
        };
        let info = Info {
            input,
            verdict: self.verdict as u16,
            sharpness: self.predictor.sharpness,
            evidence_weight: self.evidence_weight,
            frame_seconds: self.frame_seconds.unwrap_or(0.0),
            window: self.window.map_or(0, Window::length) as u32,
        };
        then(&[
            (INFO, bytes_of(&info)),
            (SCALES, cast_slice(scales)),
            (WEIGHTS, cast_slice(self.predictor.layer.weights)),
            (BIAS, cast_slice(self.predictor.layer.bias)),
            (SHARES, cast_slice(self.shares)),
            (NODES, cast_slice(self.prior.nodes())),
            (LINKS, cast_slice(self.prior.links())),
            (LABELS, self.labels.0.as_bytes()),
            (FEATURES, self.features.0.as_bytes()),
        ])
    }

    fn check(&self) -> Result<(), Error> {
        let (inputs, classes, layer) =
            (self.predictor.inputs(), self.prior.classes(), self.predictor.layer);
        let input_fits = match self.input {
            Input::Symbols => inputs <= limits::SYMBOLS && self.window.is_none(),
            Input::Frames { scales, .. } => {
                let finite = |scale: &Scale| scale.centre.is_finite() && scale.gain.is_finite();
                scales.len() == inputs && inputs <= limits::FEATURES && scales.iter().all(finite)
            }
        };
        let positive = |x: f32| x > 0.0 && x < LARGEST_WEIGHT;
        let sound = input_fits
            && self.window.is_none_or(|window| inputs.is_multiple_of(window.features(1)))
            && (layer.weights.len(), layer.bias.len()) == (inputs * classes, classes)
            && layer.weights.iter().chain(layer.bias).all(|w| w.abs() < LARGEST_WEIGHT)
            && self.shares.len() == classes
            && self.shares.iter().all(|share| (0.0..=1.0).contains(share))
            && positive(self.predictor.sharpness)
            && positive(self.evidence_weight)
            && self.frame_seconds.is_none_or(positive)
            && self.labels.is_list_of(classes)
            && self.features.is_list_of(inputs);
        ensure(sound, Error::Malformed)
    }
}
