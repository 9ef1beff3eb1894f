//! The stages of a fit, in order: sample, scale, search, judge, vote, train.

use std::iter::repeat_n;
use std::ops::Range;

use labelfree_core::scaling::Scaling;
use labelfree_core::search::{Judgement, Reason};
use labelfree_core::{Sequences, UNLABELLED, Verdict};
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::features::Features;
use super::findings::Findings;
use super::sample::Sample;
use super::searcher::{Attempt, Found, Purpose, Searcher};
use super::train::Trained;
use super::view::View;
use super::{Fit, Fitter, Task, activity, continuity, start};
use crate::layers::{Layers, rectified};
use crate::{Known, Prior, Result};

/// Each scaling is searched with at least two independent codebooks. A short input gets more, up to
/// four: it is cheap, and chance fits are likelier there.
const FRAMES_PER_SCALING: usize = 24_000;
/// Further codebooks that label the whole sample for the predictor, starting from the winner.
const VOTES: usize = 4;
/// Sequences need this many frames on average before scaling each by itself is tried.
const SELF_SCALING_FRAMES: usize = 100;
/// It must then do this much better, because it fails on a sequence that lacks the usual classes.
const SELF_SCALING_LEAD: f32 = 0.015;
/// Under a prior with an idle state such sequences are to be expected, so it must do far better.
const SELF_SCALING_LEAD_WITH_IDLE: f32 = 0.25;
/// The searches' part of the work, for the progress bar.
const SEARCHING: f32 = 0.8;

/// A sample, ready to be searched.
struct Prepared {
    sample: Sample,
    features: Features,
    /// The predictor's hidden layers, before training.
    hidden: Layers,
    /// One for each kind of scaling that is tried, fixed scaling first.
    views: Vec<View>,
    /// By their place in the sample.
    known: Vec<Known>,
}

impl Fitter<'_> {
    pub(super) fn run(&self, task: &Task<'_>) -> Result<Fit> {
        let Fit { model, findings } = self.learn(task)?;
        let whole = task.start.map(|start| start.with_spare_words(&model)).transpose()?;
        Ok(Fit { model: whole.flatten().unwrap_or(model), findings })
    }

    fn learn(&self, task: &Task<'_>) -> Result<Fit> {
        if task.known.len() == task.inputs.frames() {
            return self.supervised(task);
        }
        let coarse = self.prior.for_search()?;
        // What looks like idle may be a machine that never stops, so thinning is only a first try.
        let thinned = activity::find(task, &coarse)?
            .map(|busy| self.search(task, &busy.stretches, (&busy.prior, &busy.prior)));
        match thinned.transpose()? {
            Some(fit) if fit.verdict() != Verdict::NoFit => Ok(fit),
            Some(fit) if fit.findings.reason == Reason::Sluggish => Ok(fit),
            _ => self.search(task, task.region, (&coarse, self.prior)),
        }
    }

    fn prepare(
        &self,
        task: &Task<'_>,
        region: &[Range<usize>],
        prior: &Prior,
        rng: &mut impl Rng,
    ) -> Result<Prepared> {
        let (inputs, prior) = (task.inputs, prior.automaton());
        let sample = Sample::draw(region, prior, task.known, rng);
        let (features, hidden) = match task.start {
            Some(start) => (start.features.clone(), start.layers.clone()),
            None => (Features::measure(inputs, task.columns, &sample)?, Layers::default()),
        };
        let top = hidden.view().outputs().unwrap_or(features.names.len());
        let hidden =
            hidden.then(Layers::random(rectified(top, self.hidden)?, self.seed)?.view())?;
        let sequences = inputs.sequences().count();
        let could_self_scale = !features.are_symbols()
            && sequences > 1
            && inputs.frames() >= SELF_SCALING_FRAMES * sequences;
        let scalings = match self.scaling {
            Some(scaling) => vec![scaling],
            None if could_self_scale => vec![Scaling::Fixed, Scaling::PerSequence],
            None => vec![Scaling::Fixed],
        };
        let seen = (&features, start::searched(hidden.view()));
        let view = |scaling| View::new(inputs, seen, &sample, scaling, prior);
        let views = scalings.into_par_iter().map(view).collect::<Result<_>>()?;
        Ok(Prepared { known: sample.place(task.known), sample, features, hidden, views })
    }

    /// Objective (1) on the known labels, under the scaling that does best on held-out frames.
    fn supervised(&self, task: &Task<'_>) -> Result<Fit> {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let region = activity::labelled(task, self.prior);
        let Prepared { features, hidden, views, known, .. } =
            self.prepare(task, &region, self.prior, rng)?;
        let (labels, classes) =
            (known.iter().map(|known| known.label).collect::<Vec<_>>(), self.prior.labels().len());
        let mut view = &views[0];
        if let [fixed, other] = &views[..] {
            let loss = |view| Trained::cross_validate((view, &hidden), &labels, classes, self.seed);
            let (fixed_loss, other_loss) = rayon::join(|| loss(fixed), || loss(other));
            view = if f64::from(1.0 + self.handicap(other)) * other_loss? < fixed_loss? {
                other
            } else {
                fixed
            };
        }
        let model = Trained::new((view, &hidden), &[labels], classes, self.seed)?.model(
            &features,
            self.prior,
            Verdict::Trusted,
        )?;
        Ok(Fit { findings: Findings::supervised(&model, view.missing()), model })
    }

    /// Searches `region` under the first prior, and votes under the second.
    fn search(
        &self,
        task: &Task<'_>,
        region: &[Range<usize>],
        (coarse, fine): (&Prior, &Prior),
    ) -> Result<Fit> {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let Prepared { sample, features, hidden, views, mut known } =
            self.prepare(task, region, coarse, rng)?;
        let (prior, searched) = (coarse.automaton(), sample.searched());
        let frames: Vec<usize> = sample.frames().take(searched.frames()).collect();
        let earlier: Vec<u8> =
            frames.iter().filter_map(|&frame| task.earlier.get(frame).copied()).collect();
        let searches = (FRAMES_PER_SCALING / views.len() / frames.len()).clamp(2, 4);
        let attempt =
            |view| Attempt { view, hint: &earlier, purpose: Purpose::Search, seed: rng.random() };
        let attempts: Vec<_> =
            views.iter().flat_map(|view| repeat_n(view, searches)).map(attempt).collect();

        let mut searcher = Searcher::new(prior, searched, &known)?;
        let (mut view, mut found) = self.best_view(&searcher, &attempts, searches)?;
        if let Some(anchors) = continuity::anchors(&searcher.judge(view, &found)?, &found, &earlier)
        {
            known.extend(anchors);
            searcher = Searcher::new(prior, searched, &known)?;
            (view, found) = self.best_view(&searcher, &attempts, searches)?;
        }
        let judgement = searcher.judge(view, &found)?;

        let voter = Searcher::new(fine.automaton(), sample.all(), &known)?;
        let votes = self.vote(&voter, view, judgement.winner.labels, rng)?;
        let mut trained = Trained::new((view, &hidden), &votes, prior.classes(), rng.random())?;
        let verdict = judgement.reason.verdict();
        let model = |trained: &Trained<'_>| trained.model(&features, self.prior, verdict);
        if !hidden.layers.is_empty() && view.encoded.frames().is_some() && !prior.labels_persist() {
            trained.relabel(model, (sample.all(), &known), rng)?;
        }
        let model = model(&trained)?;
        let mut findings = Findings::searched(&model, &judgement, &found, view.missing());
        findings.sluggish = view.sluggish.iter().map(|&at| features.names[at].clone()).collect();
        let locate = |place: usize| task.inputs.locate(frames[place]);
        findings.ask(&judgement, prior, locate, self.prior.labels());
        let fit = Fit { model, findings };
        let decoded = labelfree_core::Model { prior: fine.automaton(), ..fit.model.view() };
        if verdict == Verdict::Trusted && !trained.has_learned(&decoded, sample.all())? {
            return fit.overruled(
                "the search found labels that follow the prior, but the predictor cannot learn them",
                "add hidden layers, or widen or fine-tune the layers that it has",
            );
        }
        Ok(fit)
    }

    /// Runs `attempts`, which hold `searches` for each view in turn, and keeps the best view's results.
    fn best_view<'v>(
        &self,
        searcher: &Searcher<'_>,
        attempts: &[Attempt<'v>],
        searches: usize,
    ) -> Result<(&'v View, Vec<Vec<Found>>)> {
        let mut results = self.on_all_cores(searcher, attempts, SEARCHING)?.into_iter();
        let assess = |attempt: &Attempt<'v>| {
            let (view, found): (_, Vec<_>) =
                (attempt.view, results.by_ref().take(searches).collect());
            let judgement = searcher.judge(view, &found)?;
            let handicap = self.handicap(view) * judgement.winner.score.gain.abs();
            Ok((merit(view, &found, &judgement, searcher.sequences) - handicap, (view, found)))
        };
        let assessed = attempts.iter().step_by(searches).map(assess).collect::<Result<Vec<_>>>()?;
        Ok(assessed.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a view").1)
    }

    /// Labels the whole sample several times over, starting from the winner's labels of its first part.
    fn vote(
        &self,
        searcher: &Searcher<'_>,
        view: &View,
        winner: &[u8],
        rng: &mut impl Rng,
    ) -> Result<Vec<Vec<u8>>> {
        let mut hint = winner.to_vec();
        hint.resize(view.encoded.inputs().count(), UNLABELLED);
        let count = match view.encoded.frames() {
            // Symbols have no codebook to vary.
            None => 1,
            // A prior with many contexts is slow, and leaves the codebook little to decide.
            Some(_) if self.prior.is_large() => VOTES / 2,
            Some(_) => VOTES,
        };
        let attempts: Vec<_> = (0..count)
            .map(|_| Attempt { view, hint: &hint, purpose: Purpose::Vote, seed: rng.random() })
            .collect();
        let found = self.on_all_cores(searcher, &attempts, 1.0 - SEARCHING)?;
        let mut votes: Vec<_> = found.into_iter().flatten().map(|found| found.labels).collect();
        for vote in &mut votes {
            searcher.known.iter().for_each(|known| vote[known.frame] = known.label);
        }
        Ok(votes)
    }

    /// The fraction by which a view must beat fixed scaling.
    fn handicap(&self, view: &View) -> f32 {
        match (view.scaling, activity::idle_class(self.prior.automaton())) {
            (Scaling::Fixed, _) => 0.0,
            (_, None) => SELF_SCALING_LEAD,
            (_, Some(_)) => SELF_SCALING_LEAD_WITH_IDLE,
        }
    }

    fn on_all_cores(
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

/// What scalings are compared by: first whether they fit at all, then the mean best score, less the
/// part of it that comes from telling sequences apart. Labels that follow the person explain a lot.
/// Known frames do not count: which of them a labelling misses at its boundaries is chance.
fn merit(
    view: &View,
    found: &[Vec<Found>],
    judgement: &Judgement<'_>,
    sequences: Sequences<'_>,
) -> f32 {
    let Judgement { winner, reason, .. } = judgement;
    let summed_entropy = |range: Range<usize>| {
        let (mut counts, frames) = ([0.0_f32; 256], range.len() as f32);
        winner.labels[range].iter().for_each(|&label| counts[usize::from(label)] += 1.0);
        counts
            .into_iter()
            .filter(|&count| count > 0.0)
            .map(|count| -count * (count / frames).ln())
            .sum::<f32>()
    };
    let within = sequences.iter().map(summed_entropy).sum::<f32>() / sequences.frames() as f32;
    let bests = found.iter().filter_map(|found| found.first());
    let score =
        bests.map(|best| best.score.total() + best.score.penalty).sum::<f32>() / found.len() as f32;
    score
        - view.weights.search * (winner.score.entropy - within)
        - f32::from(reason.verdict() == Verdict::NoFit)
}
