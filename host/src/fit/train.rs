//! From labelled frames to a stored model.

use labelfree_core::model::Names;
use labelfree_core::network::Network;
use labelfree_core::search::{Lesson, Pace, Training};
use labelfree_core::{Budget, Kernel, Predictor, UNLABELLED, Verdict};

use super::features::Features;
use super::start;
use super::view::View;
use crate::encoder::Encoded;
use crate::layers::Layers;
use crate::memory::Memory;
use crate::names::terminated;
use crate::{Model, Prior, Result};

/// The penalty on weights leaves a predictor sure of a symbol's label by only a thousand to one.
/// Where a key reads the symbols, a decoder would then put likelier labels in place of right ones.
const KEYED_SHARPNESS: f32 = 3.0 * Training::SHARPNESS;

/// A predictor, and what it says of the frames that it was trained on.
pub(super) struct Trained<'a> {
    pub view: &'a View,
    pub classes: usize,
    /// The layers that the view has been through already, and those that learn.
    frozen: Network<'a>,
    free: Network<'a>,
    /// Of the layers that learn, and then of the classes.
    parameters: Vec<f32>,
    /// The frames that are not missing, as the first of those layers reads them, with their labels
    /// and their probabilities.
    pub order: Vec<usize>,
    shuffled: Encoded,
    pub labels: Vec<u8>,
    pub probabilities: Vec<f32>,
}

/// The mean of each class's probability, over frames laid one after another.
pub(super) fn mean_probabilities(probabilities: &[f32], classes: usize) -> Vec<f32> {
    let frames = (probabilities.len() / classes) as f64;
    let total = |class| probabilities.iter().skip(class).step_by(classes).copied().map(f64::from);
    (0..classes).map(|class| (total(class).sum::<f64>() / frames).min(1.0) as f32).collect()
}

impl<'a> Trained<'a> {
    /// Learns from one or more labellings of every frame in the view, starting from `hidden`.
    pub fn new(
        (view, hidden): (&'a View, &'a Layers),
        votes: &[Vec<u8>],
        classes: usize,
        seed: u64,
    ) -> Result<Self> {
        let order = view.shuffled(view.encoded.inputs().count(), seed);
        let frozen = start::frozen(hidden.view());
        let free = hidden.view().slice(frozen.layers().len()..hidden.layers.len());
        let encoded = view.raw.as_ref().filter(|_| frozen.is_empty()).unwrap_or(&view.encoded);
        let mut parameters = free.parameters().to_vec();
        parameters.resize(Predictor::parameters(encoded.width, free.layers(), classes), 0.0);
        let mut trained = Self {
            view,
            classes,
            frozen,
            free,
            parameters,
            shuffled: encoded.select(&order),
            labels: Vec::new(),
            probabilities: vec![0.0; order.len() * classes],
            order,
        };
        trained.learn(votes, trained.pace()).map(|()| trained)
    }

    /// The pace of its first training.
    pub fn pace(&self) -> Pace {
        if self.free.is_empty() { Pace::LINEAR } else { Pace::hidden(self.shuffled.width) }
    }

    /// Goes on from its present weights.
    pub fn learn(&mut self, votes: &[Vec<u8>], pace: Pace) -> Result<()> {
        let of_frame = |&frame: &usize| votes.iter().map(move |vote| vote[frame]);
        self.labels = self.order.iter().flat_map(of_frame).collect();
        let (inputs, hidden, kernel) = (self.shuffled.inputs(), self.free.layers(), Kernel::best());
        let lesson = Lesson { inputs, labels: &self.labels, classes: self.classes, hidden, pace };
        let (mut training, mut memory) =
            (Training::default(), Memory::new(Training::words(&lesson)));
        Budget::finish(|budget| {
            training.step(kernel, &lesson, (&mut self.parameters, &mut memory), budget)
        })?;
        let predictor = lesson.predictor(&self.parameters)?;
        Ok(predictor.predict_all(kernel, inputs, &mut self.probabilities, &mut memory)?)
    }

    /// Trains on each half of the sample in turn, and returns the cross-entropy on the other halves.
    pub fn cross_validate(
        view: (&View, &Layers),
        labels: &[u8],
        classes: usize,
        seed: u64,
    ) -> Result<f64> {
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

    pub fn model(&self, features: &Features, prior: &Prior, verdict: Verdict) -> Result<Model> {
        let mut shares = mean_probabilities(&self.probabilities, self.classes);
        for (class, share) in (0..).zip(&mut shares) {
            *share = if self.labels.contains(&class) { *share } else { 0.0 };
        }
        let sharpness =
            if self.view.keyed.is_some() { KEYED_SHARPNESS } else { Training::SHARPNESS };
        let free = self.free.layers();
        let learned = Predictor::new(free, &self.parameters, self.classes, sharpness)?;
        let hidden = Layers::from(self.frozen).then(learned.hidden)?;
        Model::from_view(&labelfree_core::Model {
            input: features.input(self.view.scaling),
            window: None,
            predictor: Predictor { hidden: hidden.view(), ..learned },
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
