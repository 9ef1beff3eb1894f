//! From labelled frames to a stored model.

use labelfree_core::model::Names;
use labelfree_core::search::Training;
use labelfree_core::{Budget, Dense, Kernel, Predictor, Verdict};

use super::features::Features;
use super::view::View;
use crate::memory::Memory;
use crate::{Model, Prior, Result};

/// What the predictor learns from: one or more labellings of every frame in the view.
pub(super) struct Lesson<'a> {
    pub features: &'a Features,
    pub view: &'a View,
    pub votes: &'a [Vec<u8>],
}

pub(super) fn model(
    lesson: &Lesson<'_>,
    prior: &Prior,
    verdict: Verdict,
    seed: u64,
) -> Result<Model> {
    let Lesson { features, view, votes } = *lesson;
    let (kernel, automaton) = (Kernel::best(), prior.automaton());
    let classes = automaton.classes();
    let order = view.shuffled(view.encoded.inputs().count(), seed);
    let labels: Vec<u8> =
        order.iter().flat_map(|&frame| votes.iter().map(move |vote| vote[frame])).collect();
    let shuffled = view.encoded.select(&order);
    let inputs = shuffled.inputs();

    let mut parameters = vec![0.0; Dense::parameters(inputs.width(), classes)];
    let (mut training, mut memory) =
        (Training::default(), Memory::new(Training::words(inputs, classes)));
    Budget::finish(|budget| {
        training.step(kernel, (inputs, &labels), (&mut parameters, &mut memory), budget)
    })?;
    let predictor =
        Predictor { layer: Dense::new(&parameters, classes)?, sharpness: Training::SHARPNESS };

    let mut probabilities = vec![0.0; order.len() * classes];
    predictor.predict_all(kernel, inputs, &mut probabilities, &mut memory)?;
    let share = |class: usize| {
        let total: f64 =
            probabilities.iter().skip(class).step_by(classes).copied().map(f64::from).sum();
        if labels.contains(&(class as u8)) {
            (total / order.len() as f64).min(1.0) as f32
        } else {
            0.0
        }
    };
    let terminated =
        |names: &[String]| names.iter().flat_map(|name| [name, "\0"]).collect::<String>();
    Model::from_view(&labelfree_core::Model {
        input: features.input(view.scaling),
        window: None,
        predictor,
        shares: &(0..classes).map(share).collect::<Vec<_>>(),
        evidence_weight: automaton.evidence_weight(),
        prior: automaton,
        frame_seconds: prior.frame_seconds(),
        verdict,
        labels: Names(&terminated(prior.labels())),
        features: Names(&terminated(&features.names)),
    })
}
