//! The same checks, on a fitted model and its own kind of input.

use labelfree_core::objective::Chain;
use labelfree_core::{Frames, Kernel, Sequences};
use rand::SeedableRng;

use super::networks::plain;
use super::objectives::{Problem, parameters_of};
use super::{Case, Rng, decoders, widened};
use crate::encoder::Encoder;
use crate::{Model, Recording, Result};

/// The frames that are checked, and the weights that the reference may multiply for them.
const FRAMES: usize = 1000;
const PRODUCTS: usize = 1 << 20;
/// What the core adds to each probability before it becomes evidence.
const DOUBT: f64 = 1e-7;

/// Checks a model's predictor, objective (4) at its weights, its evidence and its decoders, on the
/// first whole frames of `inputs` as the model scales them.
pub fn of_model(model: &Model, inputs: &Recording) -> Result<Vec<Case>> {
    let (inputs, model) = (&*model.frames(inputs)?, model.view());
    let encoder = Encoder::new(inputs, model.input, model.features.iter())?;
    let (mut encoded, classes) = (encoder.empty(), model.prior.classes());
    let (hidden, parameters) =
        (plain(model.predictor.hidden.layers()), parameters_of(model.predictor));
    let wanted = (PRODUCTS / parameters.len()).clamp(1, FRAMES);
    let mut whole = Vec::new();
    for sequence in inputs.sequences().iter() {
        let first = encoded.inputs().count();
        encoder.encode(sequence.clone(), &mut encoder.begin(sequence, false), &mut encoded);
        whole.extend((first..encoded.inputs().count()).filter(|&frame| !encoded.is_missing(frame)));
        if whole.len() >= 2 * wanted {
            break;
        }
    }
    // Symbols share their few sums, so only frames can be passed over.
    let is_smooth = |&frame: &usize| {
        let frame = encoded.frames().map(|frames| widened(frames.get(frame)));
        frame.is_none_or(|frame| hidden.is_smooth(&frame, &parameters))
    };
    let whole: Vec<_> = whole.into_iter().filter(is_smooth).take(wanted).collect();
    if whole.is_empty() {
        return Err(
            inputs.error("every frame lacks a value, or has a symbol that is new to the model")
        );
    }
    let (encoded, ends) = (encoded.select(&whole), [whole.len()]);
    let mut table = vec![0.0; (classes + 1) * classes];
    let prior = Chain::of(model.prior, 1, &mut table, &mut vec![0.0; Chain::scratch(model.prior)])?;
    let frames = (encoded.inputs(), Sequences::new(&ends)?);
    let problem = Problem::new(frames, prior, model.predictor, 1.0, &mut Rng::seed_from_u64(0));
    let mut case = problem.case()?;

    let mut evidence = Vec::new();
    for q in problem.predictions() {
        let mut found: Vec<f32> = q.iter().map(|&q| q as f32).collect();
        model.evidence(&mut found);
        let weighed = |(q, &share): (&f64, &f32)| match share > 0.0 {
            true => ((q + DOUBT) / f64::from(share)).powf(model.evidence_weight.into()),
            false => 0.0,
        };
        let expected: Vec<f64> = q.iter().zip(model.shares).map(weighed).collect();
        case.compare(("evidence", Kernel::SCALAR), &found, &expected);
        evidence.extend(found);
    }
    Ok(vec![case, decoders::case(model.prior, Frames::new(&evidence, classes)?)?])
}
