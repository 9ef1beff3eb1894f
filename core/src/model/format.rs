//! The sections of a model. `docs/model-format.md` gives the same layout for readers in other languages.

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};

use super::container::{self, Reader, Tag};
use super::{Input, Model};
use crate::error::ensure;
use crate::network::Network;
use crate::prior::Automaton;
use crate::scaling::{Scale, Scaling};
use crate::window::Window;
use crate::{Dense, Error, Predictor, Verdict, limits};

const INFO: Tag = *b"INFO";
pub(super) const SCALES: Tag = *b"SCAL";
const WEIGHTS: Tag = *b"WGHT";
const BIAS: Tag = *b"BIAS";
const SHARES: Tag = *b"SHAR";
pub(crate) const NODES: Tag = *b"NODE";
pub(crate) const LINKS: Tag = *b"LINK";
pub(crate) const LABELS: Tag = *b"LABL";
pub(super) const FEATURES: Tag = *b"FEAT";
pub(crate) const LAYERS: Tag = *b"LAYR";
pub(super) const HIDDEN: Tag = *b"HIDN";

/// No sum of saturated features or units times weights below this can overflow.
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

/// The sections of a network, if they come next.
pub(super) fn read_network<'a>(reader: &mut Reader<'a>) -> Result<Network<'a>, Error> {
    if !reader.is_at(LAYERS) {
        return Ok(Network::NONE);
    }
    let network = Network::new(reader.section(LAYERS)?, reader.section(HIDDEN)?).ok();
    network.filter(|&network| !network.is_empty() && is_sound(network)).ok_or(Error::Malformed)
}

pub(super) fn is_sound(network: Network<'_>) -> bool {
    network.parameters().iter().all(|weight| weight.abs() < LARGEST_WEIGHT)
}

impl<'a> Input<'a> {
    pub(super) fn read(code: u16, scales: &'a [Scale]) -> Result<Self, Error> {
        Ok(match code {
            0 if scales.is_empty() => Self::Symbols,
            1 => Self::Frames { scales, scaling: Scaling::Fixed },
            2 => Self::Frames { scales, scaling: Scaling::PerSequence },
            3 => Self::Frames { scales, scaling: Scaling::Running },
            _ => return Err(Error::Malformed),
        })
    }

    pub(super) fn stored(self) -> (u16, &'a [Scale]) {
        match self {
            Self::Symbols => (0, &[]),
            Self::Frames { scales, scaling: Scaling::Fixed } => (1, scales),
            Self::Frames { scales, scaling: Scaling::PerSequence } => (2, scales),
            Self::Frames { scales, scaling: Scaling::Running } => (3, scales),
        }
    }

    /// Whether it is sound, and has this many features or symbols.
    pub(super) fn has(self, inputs: usize) -> bool {
        let Self::Frames { scales, .. } = self else { return inputs <= limits::VOCABULARY };
        let finite = |scale: &Scale| scale.centre.is_finite() && scale.gain.is_finite();
        scales.len() == inputs && inputs <= limits::FEATURES && scales.iter().all(finite)
    }
}

impl<'a> Model<'a> {
    /// Checks a stored model and borrows it in place. Bytes past its end are ignored.
    ///
    /// `bytes` must start on a multiple of four: see [`Aligned`](super::Aligned).
    pub fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::read_with(bytes, read_network)
    }

    /// The same for a model with no hidden layers, whose code then takes no flash. Any other is
    /// refused with [`Error::Hidden`].
    #[inline(always)]
    pub fn read_linear(bytes: &'a [u8]) -> Result<Self, Error> {
        let none = |reader: &mut Reader<'a>| ensure(!reader.is_at(LAYERS), Error::Hidden);
        Self::read_with(bytes, |reader| none(reader).map(|()| Network::NONE))
    }

    #[inline(always)]
    fn read_with(
        bytes: &'a [u8],
        hidden: impl FnOnce(&mut Reader<'a>) -> Result<Network<'a>, Error>,
    ) -> Result<Self, Error> {
        let mut reader = Reader::open(bytes, INFO)?;
        let &[info]: &[Info] = reader.section(INFO)? else { return Err(Error::Malformed) };
        let model = Self {
            input: Input::read(info.input, reader.section(SCALES)?)?,
            window: read_window(info.window)?,
            predictor: Predictor {
                hidden: hidden(&mut reader)?,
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
        ensure(is_sound(self.predictor.hidden), Error::Malformed)?;
        self.with_sections(|sections| container::write(sections, buffer))
    }

    fn with_sections<T>(&self, then: impl FnOnce(&[(Tag, &[u8])]) -> T) -> T {
        let ((input, scales), hidden) = (self.input.stored(), self.predictor.hidden);
        let info = Info {
            input,
            verdict: self.verdict as u16,
            sharpness: self.predictor.sharpness,
            evidence_weight: self.evidence_weight,
            frame_seconds: self.frame_seconds.unwrap_or(0.0),
            window: self.window.map_or(0, Window::length) as u32,
        };
        let sections = [
            (INFO, bytes_of(&info)),
            (SCALES, cast_slice(scales)),
            (LAYERS, cast_slice(hidden.layers())),
            (HIDDEN, cast_slice(hidden.parameters())),
            (WEIGHTS, cast_slice(self.predictor.layer.weights)),
            (BIAS, cast_slice(self.predictor.layer.bias)),
            (SHARES, cast_slice(self.shares)),
            (NODES, cast_slice(self.prior.nodes())),
            (LINKS, cast_slice(self.prior.links())),
            (LABELS, self.labels.0.as_bytes()),
            (FEATURES, self.features.0.as_bytes()),
        ];
        let is_present =
            |(tag, _): &(Tag, _)| !(hidden.is_empty() && [LAYERS, HIDDEN].contains(tag));
        then(&sections.into_iter().filter(is_present).collect::<heapless::Vec<_, 11>>())
    }

    fn check(&self) -> Result<(), Error> {
        let (inputs, classes, layer) =
            (self.predictor.inputs(), self.prior.classes(), self.predictor.layer);
        let top = self.predictor.hidden.outputs().unwrap_or(inputs);
        let positive = |x: f32| x > 0.0 && x < LARGEST_WEIGHT;
        let sound = self.input.has(inputs)
            && (self.window.is_none() || matches!(self.input, Input::Frames { .. }))
            && self.window.is_none_or(|window| inputs.is_multiple_of(window.features(1)))
            && (layer.weights.len(), layer.bias.len()) == (top * classes, classes)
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
