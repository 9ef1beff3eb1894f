//! Bringing a model up to date from unlabelled input.

use std::ops::Range;

use labelfree_core::decode::Offline;
use labelfree_core::model::Input;
use labelfree_core::prior::runs;
use labelfree_core::{Frames, Kernel, Sequences, Verdict};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::Serialize;

use super::activity::idle_class;
use super::continuity::seems_remounted;
use super::features::Features;
use super::sample::Sample;
use super::start::{self, Start};
use super::{Fit, Fitter, Task};
use crate::encoder::Encoder;
use crate::memory::Memory;
use crate::names::finder;
use crate::recording::ends_of;
use crate::{Decode, Model, Recording, Result};

/// One part in this many of the input is held out, to compare the two models on.
const HELD_OUT: usize = 5;
/// The most held-out frames that are scored.
const MOST_SCORED: usize = 500_000;
/// A new model must beat the old one's score by this fraction. It was fitted to input like the
/// held-out frames, which alone gains it a few percent.
const CLEARLY_BETTER: f32 = 0.1;
/// Input that the old model labels as idle but for this many runs holds nothing to learn from.
const IDLE_RUNS_PER_CLASS: usize = 5;
const IDLE_SHARE: f32 = 0.95;

/// What became of a model that met new input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    /// The new model is trusted and clearly better.
    Replaced,
    /// The old model is kept, because no fit is clearly better.
    Kept,
    /// The old model is kept, because the input is idle.
    Idle,
    /// The old model may no longer fit, but no new one is trusted.
    Untrusted,
    /// The new model is better, but the input lacks a class that the old one knows.
    Incomplete,
}

/// The result of [`Fitter::adapt`].
#[derive(Clone, Debug)]
pub struct Adaptation {
    /// Which model to use, if either.
    pub decision: Decision,
    /// The fit to the new input.
    pub fit: Fit,
    /// The old and the new model's scores on held-out frames: how much likelier their output makes
    /// those frames under the prior, in nats for each.
    pub scores: [f32; 2],
    old: Model,
}

impl Adaptation {
    /// The model to use from now on, unless neither can be vouched for.
    pub fn model(&self) -> Option<&Model> {
        match self.decision {
            Decision::Replaced => Some(self.fit.forced()),
            Decision::Kept | Decision::Idle => Some(&self.old),
            Decision::Untrusted | Decision::Incomplete => None,
        }
    }
}

impl Fitter<'_> {
    /// Fits anew on `inputs`, with the old model's features, layers and kind of scaling, and decides between
    /// the two models on held-out frames. The fitter's prior is usually [`Model::prior`].
    ///
    /// The old model gives the search a start, and breaks a tie where it clearly takes one side.
    pub fn adapt(&self, old: &Model, inputs: &Recording) -> Result<Adaptation> {
        if self.prior.labels() != old.labels() {
            return Err(crate::Error::new(
                "the prior must have the model's labels, in the same order",
            ));
        }
        if !self.hidden.is_empty() || self.source.is_some() {
            return Err(crate::Error::new(
                "adapting keeps the model's layers, and takes no others",
            ));
        }
        let Some(window) = old.view().window else { return self.adapt_frames(old, inputs) };
        let known = inputs.known_windows(window, self.known);
        let adaptation =
            self.known(&known).adapt_frames(&old.without_window()?, &*old.frames(inputs)?)?;
        Ok(Adaptation { fit: adaptation.fit.with_window(window)?, old: old.clone(), ..adaptation })
    }

    fn adapt_frames(&self, old: &Model, inputs: &Recording) -> Result<Adaptation> {
        let (view, own_labels) = (old.view(), old.predict(inputs, Decode::Smooth)?.labels);
        let names = inputs.features().0.iter().map(String::as_str);
        let columns: Vec<_> = view.features.iter().filter_map(finder(names)).collect();
        let (region, held_out) = split(inputs);
        let old_score = score(old, inputs, &held_out)?;

        // Offsets and gains are the commonest drift, and measuring the scales again undoes them.
        let hidden = view.predictor.hidden;
        // A plain model of symbols starts afresh, because the alphabet may have changed.
        let units: Vec<_> = hidden.layers().iter().map(|layer| layer.units()).collect();
        let (mut earlier, mut fitter) = (own_labels.clone(), self.hidden(&units));
        let mut start = None;
        let mut can_vouch = old.verdict() == Verdict::Trusted;
        if let Input::Frames { scales, scaling } = view.input {
            let sample = Sample::draw(
                &region,
                view.prior,
                &[],
                &mut Xoshiro256PlusPlus::seed_from_u64(self.seed),
            );
            let features = Features::measure(inputs, &columns, &sample)?;
            can_vouch &= !seems_remounted(scales, &features.scales);
            let recentred = Model::from_view(&labelfree_core::Model {
                input: features.input(scaling),
                ..view
            })?;
            if score(&recentred, inputs, &held_out)? > old_score {
                earlier = recentred.predict(inputs, Decode::Smooth)?.labels;
            }
            fitter = self.scaling(self.scaling.or(Some(scaling)));
            start = Some(Start::new(features, hidden));
        } else if start::embeddings(hidden).is_some() {
            (fitter, start) = (*self, Some(Start::of_model(inputs, &view)?));
        }
        if !can_vouch {
            earlier.clear();
        }
        let fit = fitter.run(&Task {
            inputs,
            columns: &columns,
            region: &region,
            known: &self.known_in(inputs)?,
            earlier: &earlier,
            start: start.as_ref().filter(|_| !hidden.is_empty()),
        })?;

        let new_score = score(fit.forced(), inputs, &held_out)?;
        let contradicts = |labels: &[u8]| {
            self.known.iter().filter(|known| labels[known.frame] != known.label).count()
        };
        let is_outdated = new_score > old_score + CLEARLY_BETTER * old_score.abs()
            || !can_vouch
            || contradicts(&own_labels) > (self.known.len() / 2).max(1);
        let forgets = fit
            .forced()
            .view()
            .shares
            .iter()
            .zip(view.shares)
            .any(|(&new, &old)| new == 0.0 && old > 0.0);
        let decision = match fit.verdict() {
            Verdict::Trusted if is_outdated && forgets => Decision::Incomplete,
            Verdict::Trusted if is_outdated => Decision::Replaced,
            Verdict::Trusted => Decision::Kept,
            _ if can_vouch && is_idle(old, &own_labels) => Decision::Idle,
            Verdict::Ambiguous if !is_outdated => Decision::Kept,
            _ => Decision::Untrusted,
        };
        Ok(Adaptation { decision, fit, scores: [old_score, new_score], old: old.clone() })
    }
}

/// The frames to fit on, and those held out: whole sequences if there are enough, or else the end of each.
fn split(inputs: &Recording) -> (Vec<Range<usize>>, Vec<Range<usize>>) {
    let sequences = inputs.sequences();
    let cut = |(index, range): (usize, Range<usize>)| {
        let held = match sequences.count() < 2 * HELD_OUT {
            true => range.len() / HELD_OUT,
            false if index % HELD_OUT == HELD_OUT - 1 => range.len(),
            false => 0,
        };
        (range.start..range.end - held, range.end - held..range.end)
    };
    let (mut region, mut held_out): (Vec<_>, Vec<_>) =
        sequences.iter().enumerate().map(cut).unzip();
    region.retain(|range| !range.is_empty());
    held_out.retain(|range| !range.is_empty());
    (region, held_out)
}

fn is_idle(model: &Model, labels: &[u8]) -> bool {
    let prior = model.view().prior;
    let is_idle = |label: u8| Some(usize::from(label)) == idle_class(prior);
    let (busy_runs, busy_frames) = runs(labels)
        .filter(|&(label, _)| !is_idle(label))
        .fold((0, 0), |(runs, frames), (_, run)| (runs + 1, frames + run.len()));
    busy_runs < IDLE_RUNS_PER_CLASS * prior.classes()
        && (busy_frames as f32) < (1.0 - IDLE_SHARE) * labels.len() as f32
}

/// A model's label-free score on some frames.
///
/// With `q` divided by its mean on these very frames, the decoder's likelihood is a true gain over
/// independent frames, which a model cannot raise by favouring a class. Favouring one is charged
/// separately, as the KL divergence of that mean from the model's own shares.
fn score(model: &Model, inputs: &Recording, ranges: &[Range<usize>]) -> Result<f32> {
    let (view, sequences) = (model.view(), inputs.sequences());
    let (classes, encoder) =
        (view.prior.classes(), Encoder::new(inputs, view.input, view.features.iter())?);
    let (mut encoded, mut lengths) = (encoder.empty(), Vec::new());
    for range in ranges {
        let range =
            range.start..range.end.min(range.start + MOST_SCORED - encoded.inputs().count());
        let sequence = sequences.get(sequences.index_of(range.start)).unwrap_or_default();
        lengths.push(range.len());
        encoder.encode(range, &mut encoder.begin(sequence, false), &mut encoded);
    }
    let frames = encoded.inputs().count();
    if frames == 0 {
        return Ok(0.0);
    }
    let (mut q, mut memory) =
        (vec![0.0; frames * classes], Memory::new(view.predictor.scratch(encoded.inputs())));
    view.predictor.predict_all(
        labelfree_core::Kernel::best(),
        encoded.inputs(),
        &mut q,
        &mut memory,
    )?;
    let present = || {
        q.chunks(classes)
            .enumerate()
            .filter(|&(frame, _)| !encoded.is_missing(frame))
            .map(|(_, q)| q)
    };
    let mean = |class: usize| {
        (present().map(|q| f64::from(q[class])).sum::<f64>() / present().count().max(1) as f64)
            as f32
    };
    let means: Vec<f32> = (0..classes)
        .map(|class| if view.shares[class] > 0.0 { mean(class).max(1e-6) } else { 0.0 })
        .collect();
    let bias: f32 = means
        .iter()
        .zip(view.shares)
        .filter(|(_, share)| **share > 0.0)
        .map(|(mean, share)| mean * (mean / share).ln())
        .sum();

    let rescaled = labelfree_core::Model { shares: &means, ..view };
    for (frame, q) in q.chunks_mut(classes).enumerate() {
        if encoded.is_missing(frame) { q.fill(1.0) } else { rescaled.evidence(q) }
    }
    let (decoder, ends) = (Offline { kernel: Kernel::best(), prior: view.prior }, ends_of(lengths));
    memory.reserve(decoder.scratch(frames, 2));
    let input = (Frames::new(&q, classes)?, Sequences::new(&ends)?);
    let total = decoder.smooth(input, &mut memory, |_, _| ())?;
    let has_any_share = idle_class(view.prior).is_some();
    Ok((total / frames as f64) as f32
        - view.prior.survival().ln()
        - if has_any_share { 0.0 } else { view.evidence_weight * bias })
}
