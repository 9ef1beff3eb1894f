//! The integer form of a model, and its sections. `docs/model-format.md` gives the layout.

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};

use super::filter::MASS_BITS;
use super::softmax::powers;
use super::{CERTAIN, Hidden, Layer, ONE, Scale};
use crate::arena::{Arena, words};
use crate::error::ensure;
use crate::model::container::{self, Reader, Tag};
use crate::model::format::{LABELS, LAYERS, LINKS, NODES, read_verdict, read_window};
use crate::model::{Input, Names};
use crate::prior::Automaton;
use crate::scaling::Scaling;
use crate::window::Window;
use crate::{Error, Predictor, Verdict};

const INFO: Tag = *b"IINF";
const SCALES: Tag = *b"ISCL";
const HIDDEN: Tag = *b"IHID";
const WEIGHTS: Tag = *b"IWGT";
const BIAS: Tag = *b"IBIA";
const RARITIES: Tag = *b"IRAR";

/// The fraction bits of the evidence weight.
const WEIGHT_BITS: u32 = 12;
/// The rarity that stands for a class which the fitted input never showed.
const UNSEEN: i16 = i16::MIN;
/// The model's doubt of its predictor, 1e-7, as `−256 · log₂`.
const DOUBT: i32 = 5953;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Info {
    verdict: u16,
    evidence_weight: u16,
    shift: u32,
    window: u32,
}

/// A model in integers, borrowed from its bytes. It reads frames with fixed scaling.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Model<'a> {
    /// How raw samples become its frames, if they do. That step is in floating point.
    pub window: Option<Window>,
    /// The scaling of each feature.
    pub scales: &'a [Scale],
    /// The hidden layers, if it has any.
    pub hidden: Hidden<'a>,
    /// From scaled features, or the last hidden units, to the probability of each class.
    pub predictor: Layer<'a>,
    /// `−256 · log₂` of each class's share.
    rarities: &'a [i16],
    evidence_weight: u16,
    /// How the labels follow each other.
    pub prior: Automaton<'a>,
    /// How far the fit that made this model can be trusted.
    pub verdict: Verdict,
    /// The name of each class.
    pub labels: Names<'a>,
}

impl<'a> Model<'a> {
    /// The words of memory that [`Self::quantise`] needs.
    pub fn words(model: &crate::Model<'_>) -> usize {
        let (inputs, classes) = (model.predictor.inputs(), model.predictor.classes());
        let layers = Hidden::words(model.predictor.hidden.layers())
            + Layer::words(model.predictor.layer.inputs(), classes);
        words::<Scale>(inputs) + words::<i16>(classes) + layers
    }

    /// Rounds a model into `memory`. One that reads symbols, or whose scaling is not
    /// [`Scaling::Fixed`], is refused with [`Error::Shape`].
    pub fn quantise(model: &crate::Model<'a>, memory: &'a mut [f32]) -> Result<Self, Error> {
        let Input::Frames { scales: floats, scaling: Scaling::Fixed } = model.input else {
            return Err(Error::Shape);
        };
        let mut arena = Arena::new(memory, Self::words(model))?;
        let (scales, rarities) = (arena.take(floats.len()), arena.take(model.shares.len()));
        for (scale, &float) in scales.iter_mut().zip(floats) {
            *scale = Scale::quantise(float)?;
        }
        for (rarity, &share) in rarities.iter_mut().zip(model.shares) {
            let bits = libm::roundf(-libm::log2f(share) * f32::from(ONE));
            *rarity = if share > 0.0 { bits as i16 } else { UNSEEN };
        }
        let weight = libm::roundf(model.evidence_weight * (1 << WEIGHT_BITS) as f32);
        ensure(weight <= f32::from(i16::MAX), Error::Limit)?;
        let Predictor { hidden, layer, .. } = model.predictor;
        let memory = arena.take(Layer::words(layer.inputs(), layer.outputs()));
        Ok(Self {
            window: model.window,
            scales,
            hidden: Hidden::quantise(hidden, arena.take(Hidden::words(hidden.layers())))?,
            predictor: Layer::of_predictor(model.predictor, memory)?,
            rarities,
            evidence_weight: weight as u16,
            prior: model.prior,
            verdict: model.verdict,
            labels: model.labels,
        })
    }

    /// Turns the predictor's sums into [`crate::Model::evidence`], scaled to a largest value of 2³⁰.
    /// A missing frame is evidence only against the unseen classes.
    #[inline(always)]
    pub(super) fn evidence<'s>(&self, costs: &'s mut [i32], is_missing: bool) -> &'s [u32] {
        self.predictor.deficits(costs);
        for (cost, &rarity) in costs.iter_mut().zip(self.rarities) {
            let surprise = if is_missing { 0 } else { (*cost).clamp(0, DOUBT) - i32::from(rarity) };
            let weighted = surprise.wrapping_mul(self.evidence_weight.into()) >> WEIGHT_BITS;
            *cost = if rarity == UNSEEN { i32::MAX } else { weighted };
        }
        let lowest = costs.iter().copied().min().unwrap_or(0);
        costs.iter_mut().for_each(|cost| *cost = cost.saturating_sub(lowest));
        let evidence = powers(costs, MASS_BITS - CERTAIN.ilog2());
        evidence.iter_mut().for_each(|evidence| *evidence = (*evidence).max(1));
        evidence
    }

    /// Checks a stored integer model and borrows it in place, as [`crate::Model::read`] does.
    pub fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::read_with(bytes, |reader| {
            let hidden = Hidden::new(reader.section(LAYERS)?, reader.section(HIDDEN)?).ok();
            hidden.filter(|hidden| !hidden.layers.is_empty()).ok_or(Error::Malformed)
        })
    }

    /// The same for a model with no hidden layers, as [`crate::Model::read_linear`] does.
    #[inline(always)]
    pub fn read_linear(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::read_with(bytes, |_| Err(Error::Hidden))
    }

    #[inline(always)]
    fn read_with(
        bytes: &'a [u8],
        hidden: impl FnOnce(&mut Reader<'a>) -> Result<Hidden<'a>, Error>,
    ) -> Result<Self, Error> {
        let mut reader = Reader::open(bytes, INFO)?;
        let &[info]: &[Info] = reader.section(INFO)? else { return Err(Error::Malformed) };
        let model = Self {
            window: read_window(info.window)?,
            scales: reader.section(SCALES)?,
            hidden: if reader.is_at(LAYERS) { hidden(&mut reader)? } else { Hidden::NONE },
            predictor: Layer {
                weights: reader.section(WEIGHTS)?,
                bias: reader.section(BIAS)?,
                shift: info.shift,
            },
            rarities: reader.section(RARITIES)?,
            evidence_weight: info.evidence_weight,
            prior: Automaton::new(reader.section(NODES)?, reader.section(LINKS)?)?,
            verdict: read_verdict(info.verdict)?,
            labels: reader.names(LABELS)?,
        };
        reader.close()?;
        let (inputs, classes, layer) = (model.scales.len(), model.prior.classes(), model.predictor);
        let top = model.hidden.layers.last().map_or(inputs, |last| last.units());
        let sound = (1..=crate::limits::FEATURES).contains(&inputs)
            && model.window.is_none_or(|window| inputs.is_multiple_of(window.features(1)))
            && model.hidden.layers.first().is_none_or(|first| first.inputs() == inputs)
            && (layer.weights.len(), layer.bias.len()) == (top.div_ceil(2) * classes, classes)
            && layer.shift <= Layer::LARGEST_SHIFT
            && model.rarities.len() == classes
            && model.labels.is_list_of(classes);
        ensure(sound, Error::Malformed).map(|()| model)
    }

    /// The bytes that [`Self::write`] needs.
    pub fn stored_len(&self) -> usize {
        self.with_sections(container::length)
    }

    /// Writes the model, and returns its length.
    pub fn write(&self, buffer: &mut [u8]) -> Result<usize, Error> {
        self.with_sections(|sections| container::write(sections, buffer))
    }

    fn with_sections<T>(&self, then: impl FnOnce(&[(Tag, &[u8])]) -> T) -> T {
        let info = Info {
            verdict: self.verdict as u16,
            evidence_weight: self.evidence_weight,
            shift: self.predictor.shift,
            window: self.window.map_or(0, Window::length) as u32,
        };
        let sections = [
            (INFO, bytes_of(&info)),
            (SCALES, cast_slice(self.scales)),
            (LAYERS, cast_slice(self.hidden.layers)),
            (HIDDEN, cast_slice(self.hidden.words)),
            (WEIGHTS, cast_slice(self.predictor.weights)),
            (BIAS, cast_slice(self.predictor.bias)),
            (RARITIES, cast_slice(self.rarities)),
            (NODES, cast_slice(self.prior.nodes())),
            (LINKS, cast_slice(self.prior.links())),
            (LABELS, self.labels.0.as_bytes()),
        ];
        let is_linear = self.hidden.layers.is_empty();
        let is_present = |(tag, _): &(Tag, _)| !(is_linear && [LAYERS, HIDDEN].contains(tag));
        then(&sections.into_iter().filter(is_present).collect::<heapless::Vec<_, 10>>())
    }
}
