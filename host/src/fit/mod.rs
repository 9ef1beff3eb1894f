//! A whole fit: it lends the core's stages memory and threads, in the order of `docs/method.md`.

mod features;
mod sample;
mod searcher;
mod train;
mod view;

use labelfree_core::scaling::Scaling;
use labelfree_core::search::{Effort, Known, judge};
use labelfree_core::{UNLABELLED, Verdict};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use self::features::Features;
use self::sample::Sample;
use self::searcher::{Attempt, Found, Searcher};
use self::train::Lesson;
use self::view::View;
use crate::{Error, Model, Prior, Recording, Result};

/// Independent codebooks that are searched under each scaling.
const SEARCHES: usize = 2;
/// Further codebooks that label the whole sample for the predictor, starting from the winner.
const VOTES: usize = 4;
/// Sequences need this many frames on average before scaling each by itself is tried.
const SELF_SCALING_FRAMES: usize = 100;

/// The settings of a fit.
pub struct Fitter<'a> {
    prior: &'a Prior,
    known: &'a [Known],
    seed: u64,
    progress: &'a (dyn Fn(f32) + Sync),
}

/// The result of a fit.
#[derive(Clone, Debug)]
pub struct Fit {
    model: Model,
    /// Numeric columns that were left out because they are clocks or counters.
    pub clocks: Vec<String>,
}

impl<'a> Fitter<'a> {
    /// A fit under this prior, with seed 0 and no known frames.
    pub fn new(prior: &'a Prior) -> Self {
        Self { prior, known: &[], seed: 0, progress: &|_| () }
    }

    /// The same seed gives the same model, on any number of threads.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Frames whose labels are given.
    #[must_use]
    pub fn known(self, known: &'a [Known]) -> Self {
        Self { known, ..self }
    }

    /// Called, from any thread, with each further fraction of the work that is done.
    #[must_use]
    pub fn progress(self, progress: &'a (dyn Fn(f32) + Sync)) -> Self {
        Self { progress, ..self }
    }

    /// Learns a model. Any true labels in `inputs` are not read.
    pub fn fit(&self, inputs: &Recording) -> Result<Fit> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let coarse = self.prior.for_search()?;
        let prior = coarse.automaton();
        let (columns, clocks) = features::signals(inputs);
        let sample = Sample::draw(inputs.sequences().iter().collect(), prior, self.known, &mut rng);
        let (features, known) =
            (Features::measure(inputs, &columns, &sample)?, sample.place(self.known));
        let sequences = inputs.sequences().count();
        let self_scaling = !features.are_symbols()
            && sequences > 1
            && inputs.frames() >= SELF_SCALING_FRAMES * sequences;
        let scalings = &[Scaling::Fixed, Scaling::PerSequence][..1 + usize::from(self_scaling)];
        let view =
            |&scaling| View::new(inputs, &features, &sample, scaling, prior.labels_persist());
        let views: Vec<View> = scalings.par_iter().map(view).collect::<Result<_>>()?;

        let attempt =
            |view| Attempt { view, hint: &[], hold: 0.0, effort: Effort::HOST, seed: rng.random() };
        let attempts: Vec<_> =
            views.iter().flat_map(|view| [view; SEARCHES]).map(attempt).collect();
        let found = self.run(&Searcher::new(prior, sample.searched(), &known)?, &attempts, 0.8)?;
        let candidates: Vec<Vec<_>> =
            found.iter().map(|found| found.iter().map(Found::candidate).collect()).collect();
        let searches: Vec<_> = candidates.iter().map(Vec::as_slice).collect();
        let judged = views
            .iter()
            .zip(searches.chunks(SEARCHES))
            .filter_map(|(view, searches)| Some((view, judge(prior.evidence_weight(), searches)?)));
        let (view, judgement) = judged
            .max_by(|a, b| a.1.winner.score.total().total_cmp(&b.1.winner.score.total()))
            .expect("every search keeps a candidate");

        let mut hint = judgement.winner.labels.to_vec();
        hint.resize(sample.all().frames(), UNLABELLED);
        let effort =
            Effort { starts: 0, generations: 0, polishing_rounds: 6, kept: 1, ..Effort::HOST };
        let attempts: Vec<_> = (0..VOTES)
            .map(|_| Attempt { view, hint: &hint, hold: 0.0, effort, seed: rng.random() })
            .collect();
        let found = self.run(
            &Searcher::new(self.prior.automaton(), sample.all(), &known)?,
            &attempts,
            0.2,
        )?;
        let votes: Vec<_> = found.into_iter().flatten().map(|found| found.labels).collect();
        let model = train::model(
            &Lesson { features: &features, view, votes: &votes },
            self.prior,
            judgement.verdict,
            rng.random(),
        )?;
        Ok(Fit { model, clocks })
    }

    /// Runs searches on all cores. Together they are `fraction` of the fit's work.
    fn run(
        &self,
        searcher: &Searcher<'_>,
        attempts: &[Attempt<'_>],
        fraction: f32,
    ) -> Result<Vec<Vec<Found>>> {
        let run = |&attempt| {
            searcher.run(attempt).inspect(|_| (self.progress)(fraction / attempts.len() as f32))
        };
        attempts.par_iter().map(run).collect()
    }
}

impl Fit {
    /// How far the model can be trusted.
    pub fn verdict(&self) -> Verdict {
        self.model.verdict()
    }

    /// The model, if it is trusted.
    pub fn trusted(&self) -> Result<&Model> {
        match self.verdict() {
            Verdict::Trusted => Ok(&self.model),
            verdict => Err(Error::new(format!("the fit is not trusted: its verdict is {verdict}"))),
        }
    }

    /// The model whatever its verdict, which it carries.
    pub fn forced(&self) -> &Model {
        &self.model
    }
}
