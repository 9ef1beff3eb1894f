//! From the frames of one sequence to their labels.

use std::ops::Range;

use labelfree_core::decode::{Filter, FixedLag, Offline};
use labelfree_core::{Frames, Kernel, Model, Sequences};

use super::Decode;
use crate::Result;
use crate::encoder::{Encoder, SequenceScale};
use crate::memory::Memory;

/// Frames that go through the predictor at a time.
const STRIDE: usize = 1024;
/// Frames that are turned into evidence at a time.
const TILE: usize = 16;
/// A table of forward rows up to this many words stays in cache, and is kept whole.
const WHOLE_TABLE: usize = 1 << 18;

/// A frame's class, and the probability of that.
pub(crate) type Answer = (u8, f32);

pub(crate) fn likeliest(probabilities: &[f32]) -> Answer {
    let better = |best: Answer, (class, &p): (u8, &f32)| if p > best.1 { (class, p) } else { best };
    let (class, probability) = (0..).zip(probabilities).fold((0, 0.0), better);
    (class, probability.min(1.0))
}

/// `model` with its prior in the form that is fastest to decode, which `table` then holds.
pub(super) fn tabulated<'a>(model: Model<'a>, table: &'a mut Memory) -> Result<Model<'a>> {
    table.reserve(model.prior.table_words());
    Ok(Model { prior: model.prior.tabulated(table)?, ..model })
}

/// Labels one sequence after another.
pub(super) struct Labeller<'a> {
    source: Source<'a>,
    filter: Filter,
    smoother: FixedLag,
    /// Of whole sequences, for a decoder that waits for their ends.
    evidence: Vec<f32>,
    decoder_memory: Memory,
}

/// The stages before the decoder: scaling and the predictor.
struct Source<'a> {
    model: Model<'a>,
    decode: Decode,
    kernel: Kernel,
    scratch: Memory,
    probabilities: Vec<f32>,
    /// The model's, repeated for a tile of frames, which fills vectors better than one frame does.
    shares: Vec<f32>,
    /// That of the sequence, once it has begun and if it has one of its own.
    scale: Option<SequenceScale>,
    missing: usize,
}

impl<'a> Labeller<'a> {
    pub fn new(model: Model<'a>, decode: Decode) -> Self {
        let lag = if let Decode::Lag(lag) = decode { lag } else { 0 };
        let (kernel, scratch, probabilities) = (Kernel::best(), Memory::default(), Vec::new());
        Self {
            source: Source {
                model,
                decode,
                kernel,
                scratch,
                probabilities,
                shares: model.shares.repeat(TILE),
                scale: None,
                missing: 0,
            },
            filter: Filter::new(),
            smoother: FixedLag::new(lag),
            evidence: Vec::new(),
            decoder_memory: Memory::new(FixedLag::words(model.prior, lag)),
        }
    }

    /// The frames that gave no evidence since the last call.
    pub fn take_missing(&mut self) -> usize {
        std::mem::take(&mut self.source.missing)
    }

    /// Labels whole sequences that follow each other.
    pub fn label(
        &mut self,
        encoder: &Encoder<'_>,
        sequences: &[Range<usize>],
        (labels, confidence): (&mut [u8], &mut [f32]),
    ) -> Result<()> {
        let (prior, decode) = (self.source.model.prior, self.source.decode);
        if !matches!(decode, Decode::Smooth | Decode::Viterbi) {
            let mut slots = labels.iter_mut().zip(confidence);
            let mut keep =
                |answer| slots.next().into_iter().for_each(|slot| (*slot.0, *slot.1) = answer);
            for frames in sequences {
                self.push(encoder, frames.clone(), &mut keep)?;
                self.finish(&mut keep)?;
            }
            return Ok(());
        }
        let (evidence, mut ends) = (&mut self.evidence, Vec::with_capacity(sequences.len()));
        evidence.clear();
        evidence.reserve_exact(labels.len() * prior.classes());
        for frames in sequences {
            self.source.each_block(encoder, frames.clone(), |block| {
                evidence.extend_from_slice(block);
                Ok(())
            })?;
            self.source.scale = None;
            ends.push(evidence.len() / prior.classes());
        }
        let (evidence, memory) =
            (Frames::new(evidence, prior.classes())?, &mut self.decoder_memory);
        let decoder = Offline { kernel: self.source.kernel, prior };
        let input = (evidence, Sequences::new(&ends)?);
        let words = |passes| decoder.scratch(evidence.count(), passes);
        memory.reserve(if words(1) <= WHOLE_TABLE { words(1) } else { words(2) });
        if decode == Decode::Viterbi {
            decoder.viterbi(input, memory, labels)?;
        }
        decoder.smooth(input, memory, |frame, posterior| match decode {
            Decode::Viterbi => confidence[frame] = posterior[usize::from(labels[frame])].min(1.0),
            _ => (labels[frame], confidence[frame]) = likeliest(posterior),
        })?;
        Ok(())
    }

    /// Takes the next frames of a sequence, and emits every answer that is due. The decoding must
    /// be one that does not wait for the end.
    pub fn push(
        &mut self,
        encoder: &Encoder<'_>,
        frames: Range<usize>,
        mut emit: impl FnMut(Answer),
    ) -> Result<()> {
        let (prior, decode) = (self.source.model.prior, self.source.decode);
        let memory = &mut *self.decoder_memory;
        self.source.each_block(encoder, frames, |block| {
            for frame in block.chunks_exact(prior.classes()) {
                let due = match decode {
                    Decode::Filter => Some(self.filter.push(prior, frame, memory)?),
                    Decode::Lag(_) => self.smoother.push(prior, frame, memory)?,
                    _ => Some(frame),
                };
                due.map(likeliest).into_iter().for_each(&mut emit);
            }
            Ok(())
        })
    }

    /// Ends the sequence that was pushed, and emits the answers that waited for their lag.
    pub fn finish(&mut self, mut emit: impl FnMut(Answer)) -> Result<()> {
        let prior = self.source.model.prior;
        while let Some(probabilities) = self.smoother.drain(prior, &mut self.decoder_memory)? {
            emit(likeliest(probabilities));
        }
        (self.filter, self.source.scale) = (Filter::new(), None);
        Ok(())
    }
}

impl Source<'_> {
    /// Hands over the frames' evidence in order, or their probabilities for [`Decode::Frame`].
    fn each_block(
        &mut self,
        encoder: &Encoder<'_>,
        frames: Range<usize>,
        mut take: impl FnMut(&[f32]) -> Result<()>,
    ) -> Result<()> {
        let (model, classes) = (&self.model, self.model.prior.classes());
        match &mut self.scale {
            // The sequence goes on, perhaps in another recording.
            Some(SequenceScale::Running { seen, .. }) => *seen = frames.start..frames.start,
            scale => *scale = encoder.begin(frames.clone(), self.decode.is_causal()),
        }
        let (mut part, probabilities) = (encoder.empty(), &mut self.probabilities);
        for start in frames.clone().step_by(STRIDE) {
            part.clear();
            encoder.encode(start..frames.end.min(start + STRIDE), &mut self.scale, &mut part);
            let inputs = part.inputs();
            probabilities.resize(inputs.count() * classes, 0.0);
            self.scratch.reserve(model.predictor.scratch(inputs));
            model.predictor.predict_all(self.kernel, inputs, probabilities, &mut self.scratch)?;
            for (frame, probabilities) in probabilities.chunks_exact_mut(classes).enumerate() {
                if part.is_missing(frame) {
                    // The classes' mean probabilities are evidence for none of them.
                    probabilities.copy_from_slice(model.shares);
                    self.missing += 1;
                }
            }
            if self.decode != Decode::Frame {
                let tiled = Model { shares: &self.shares, ..*model };
                probabilities.chunks_mut(self.shares.len()).for_each(|tile| tiled.evidence(tile));
            }
            take(probabilities)?;
        }
        Ok(())
    }
}
