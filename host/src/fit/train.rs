//! From labelled frames to a stored model.

use labelfree_core::model::Names;
use labelfree_core::search::Training;
use labelfree_core::{Budget, Dense, Kernel, Predictor, UNLABELLED, Verdict};

use super::features::Features;
use super::view::View;
use crate::memory::Memory;
use crate::{Model, Prior, Result};

/// A predictor, and what it says of the frames that it was trained on.
pub(super) struct Trained<'a> {
    view: &'a View,
    classes: usize,
    parameters: Vec<f32>,
    /// The frames that are not missing, with their labels and their probabilities.
    order: Vec<usize>,
    labels: Vec<u8>,
    probabilities: Vec<f32>,
}

fn predictor(parameters: &[f32], classes: usize) -> Result<Predictor<'_>> {
    Ok(Predictor { layer: Dense::new(parameters, classes)?, sharpness: Training::SHARPNESS })
}

/// The mean of each class's probability, over frames laid one after another.
pub(super) fn mean_probabilities(probabilities: &[f32], classes: usize) -> Vec<f32> {
    let frames = (probabilities.len() / classes) as f64;
    let total = |class| probabilities.iter().skip(class).step_by(classes).copied().map(f64::from);
    (0..classes).map(|class| (total(class).sum::<f64>() / frames).min(1.0) as f32).collect()
}

impl<'a> Trained<'a> {
    /// Learns from one or more labellings of every frame in the view.
    pub fn new(view: &'a View, votes: &[Vec<u8>], classes: usize, seed: u64) -> Result<Self> {
        let order = view.shuffled(view.encoded.inputs().count(), seed);
        let labels: Vec<u8> =
            order.iter().flat_map(|&frame| votes.iter().map(move |vote| vote[frame])).collect();
        let (shuffled, kernel) = (view.encoded.select(&order), Kernel::best());
        let inputs = shuffled.inputs();
        let mut parameters = vec![0.0; Dense::parameters(inputs.width(), classes)];
        let (mut training, mut memory) =
            (Training::default(), Memory::new(Training::words(inputs, classes)));
        Budget::finish(|budget| {
            training.step(kernel, (inputs, &labels), (&mut parameters, &mut memory), budget)
        })?;
        let mut probabilities = vec![0.0; order.len() * classes];
        predictor(&parameters, classes)?.predict_all(
            kernel,
            inputs,
            &mut probabilities,
            &mut memory,
        )?;
        Ok(Self { view, classes, parameters, order, labels, probabilities })
    }

    /// Trains on each half of the sample in turn, and returns the cross-entropy on the other halves.
    pub fn cross_validate(view: &View, labels: &[u8], classes: usize, seed: u64) -> Result<f64> {
        let halves = [0..labels.len() / 2, labels.len() / 2..labels.len()];
        let losses = halves.into_iter().map(|held_out| {
            let mut taught = labels.to_vec();
            taught[held_out.clone()].fill(UNLABELLED);
            let trained = Trained::new(view, &[taught], classes, seed)?;
            let frames = trained.order.iter().zip(trained.probabilities.chunks(classes));
            let tested = frames.filter(|(frame, _)| held_out.contains(frame));
            Ok(tested
                .map(|(&frame, q)| -f64::from(q[usize::from(labels[frame])]).ln())
                .sum::<f64>())
        });
        losses.sum()
    }

    pub fn into_model(self, features: &Features, prior: &Prior, verdict: Verdict) -> Result<Model> {
        let mut shares = mean_probabilities(&self.probabilities, self.classes);
        for (class, share) in (0..).zip(&mut shares) {
            *share = if self.labels.contains(&class) { *share } else { 0.0 };
        }
        let terminated =
            |names: &[String]| names.iter().flat_map(|name| [name, "\0"]).collect::<String>();
        Model::from_view(&labelfree_core::Model {
            input: features.input(self.view.scaling),
            window: None,
            predictor: predictor(&self.parameters, self.classes)?,
            shares: &shares,
            evidence_weight: self.view.weights.decode,
            prior: prior.automaton(),
            frame_seconds: prior.frame_seconds(),
            verdict,
            labels: Names(&terminated(prior.labels())),
            features: Names(&terminated(&features.names)),
        })
    }
}
