//! A fit by the method as published. The default search is its judge.

use labelfree_core::search::difference;
use labelfree_core::{Kernel, Verdict};

use super::train::mean_probabilities;
use super::{Fit, Fitter};
use crate::encoder::Encoder;
use crate::memory::Memory;
use crate::method::Method;
use crate::{Decode, Error, Model, Recording, Result};

/// Two models whose labels have a larger [`difference`] have not found the same thing.
const MOST_DIFFERENCE: f32 = 0.15;

impl Fitter<'_> {
    /// Learns the predictor by `method` alone, from one random start.
    ///
    /// Objective (4) cannot tell a local optimum from the truth, so [`Self::fit`] runs too. It
    /// chooses the scaling, and its verdict stands only if both label the input alike. Known frames
    /// reach only that search.
    pub fn fit_published(&self, method: &Method, inputs: &Recording) -> Result<Fit> {
        method.check(self.prior)?;
        if self.source.is_some() {
            return Err(Error::new("the published method starts at random, not from pretraining"));
        }
        let Fit { model: judge, mut findings } = self.fit(inputs)?;
        let (searched, kernel) = (judge.view(), Kernel::best());
        let encoder = Encoder::new(inputs, searched.input, searched.features.iter())?;
        let mut encoded = encoder.encode_all();
        // A missing frame keeps its place, as the mean.
        encoded.values.iter_mut().filter(|value| value.is_nan()).for_each(|value| *value = 0.0);
        let frames = encoded.inputs();
        let trained = method.train_hidden(
            self.prior,
            (frames, inputs.sequences()),
            self.hidden,
            self.seed,
        )?;

        let (predictor, classes) = (trained.view()?, self.prior.labels().len());
        let mut probabilities = vec![0.0; frames.count() * classes];
        let mut scratch = Memory::new(predictor.scratch(frames));
        predictor.predict_all(kernel, frames, &mut probabilities, &mut scratch)?;
        let shares = mean_probabilities(&probabilities, classes);
        let view = labelfree_core::Model { predictor, shares: &shares, ..searched };

        // Smoothing under a strong prior can hide a collapsed predictor, so it is also asked alone.
        let (model, mut differing) = (Model::from_view(&view)?, 0.0_f32);
        for decode in [Decode::Smooth, Decode::Frame] {
            let (own, best) = (model.predict(inputs, decode)?, judge.predict(inputs, decode)?);
            differing = differing.max(difference(&own.labels, &best.labels));
        }
        findings.unseen.clear();
        let fit = Fit { model, findings };
        if differing <= MOST_DIFFERENCE || fit.verdict() == Verdict::NoFit {
            return Ok(fit);
        }
        let why = format!(
            "the published method missed the best labelling that the search knows: they differ by {:.0}%",
            100.0 * differing
        );
        fit.overruled(why, "try another lambda or seed, or the default method")
    }
}
