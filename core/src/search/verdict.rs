//! Whether a search's result can be trusted, decided without labels.

use core::fmt;
use core::task::{Poll, ready};

use super::rivals::{Alternative, Comparison, Rival, plausible_renaming};
use super::tally::{ClassRuns, Tally};
use super::{Candidate, Problem};
use crate::arena::Arena;
use crate::error::ensure;
use crate::prior::Automaton;
use crate::{Budget, Error, math};

/// How far a fit can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Verdict {
    /// The input does not follow the prior.
    NoFit = 0,
    /// The input follows the prior, but in more than one way.
    Ambiguous = 1,
    /// One labelling fits, and no other comes close.
    Trusted = 2,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoFit => "no-fit",
            Self::Ambiguous => "ambiguous",
            Self::Trusted => "trusted",
        })
    }
}

/// Why a fit got its verdict: the first of these that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Reason {
    /// Every feature [is sluggish](super::is_sluggish). The caller of [`judge`] decides this.
    Sluggish,
    /// There are too few runs to tell a fit from chance.
    Short,
    /// The labels explain too little of the input.
    Faint,
    /// The labels do not follow the prior.
    Mismatch,
    /// The labels contradict too many of the known frames.
    Contradicted,
    /// The same runs fit the prior under other names.
    Symmetric,
    /// A quite different labelling scores about as well, or wins with another codebook.
    Rival,
    /// Nothing speaks against it.
    Clear,
}

impl Reason {
    /// The verdict that it leads to.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Sluggish | Self::Short | Self::Faint | Self::Mismatch | Self::Contradicted => {
                Verdict::NoFit
            }
            Self::Symmetric | Self::Rival => Verdict::Ambiguous,
            Self::Clear => Verdict::Trusted,
        }
    }
}

/// What a verdict rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Grounds {
    /// The runs for each class that occurs.
    pub runs: f32,
    /// The likelihood gain beyond chance, as a fraction of the most that these labels could give.
    pub clarity: f32,
    /// The root mean square of the log ratio of the mean run to the prior's, over the classes whose
    /// duration the prior fixes.
    pub drift: f32,
    /// The mean, over classes, of the KL divergence of what follows from what the prior expects.
    pub disorder: f32,
    /// The lead over the closest rival, as a fraction of the gain on the frames where they differ.
    /// It is `None` if the search met no rival.
    pub margin: Option<f32>,
    /// The largest [`difference`](super::difference) between the winner and the best candidate of another search.
    pub disagreement: f32,
}

impl Grounds {
    /// With fewer runs of each class, a table fitted to noise looks like a fit.
    pub const FEWEST_RUNS: f32 = 5.0;
    /// Durations that are all 30% off drift by 0.26 to 0.36.
    pub const MOST_DRIFT: f32 = 0.45;
    /// The right fit of a smooth cycle under a rough prior leads a shifted one by as little as 0.03.
    pub const LEAST_MARGIN: f32 = 0.018;
    /// Right fits of sensor data differ by up to 0.15 between codebooks.
    pub const MOST_DISAGREEMENT: f32 = 0.2;
    /// A lead of fewer nats than this, over all frames, may be chance.
    const LEAST_LEAD: f32 = 6.0;

    /// Smoothing skips short runs, which gives a right fit under a loose prior up to about 0.6.
    pub fn most_disorder(prior: Automaton<'_>) -> f32 {
        if prior.is_loose() { 0.8 } else { 0.4 }
    }

    /// Right fits reach 0.2 to 0.9, and white noise next to nothing. A loose prior reaches 0.2 on
    /// input that has nothing to do with it.
    pub fn least_clarity(prior: Automaton<'_>) -> f32 {
        if prior.is_loose() { 0.25 } else { 0.16 }
    }
}

/// A verdict with its grounds.
#[derive(Clone, Debug)]
pub struct Judgement<'a> {
    /// Why, and through [`Reason::verdict`] what.
    pub reason: Reason,
    /// The measurements behind it.
    pub grounds: Grounds,
    /// The best labelling.
    pub winner: Candidate<'a>,
    /// For an ambiguous fit, the labelling that cannot be ruled out.
    pub alternative: Option<Alternative<'a>>,
}

/// The words of scratch that [`judge`] needs.
pub const fn judge_scratch(classes: usize) -> usize {
    Tally::words(classes)
}

/// Judges two or more searches of the same frames with independent codebooks, each of which lists
/// its candidates best first. `problem` may be any one of theirs: its tokens are not read.
pub fn judge<'a>(
    problem: &Problem<'_>,
    searches: &[&[Candidate<'a>]],
    scratch: &mut [f32],
) -> Result<Judgement<'a>, Error> {
    let mut judging = Judging::default();
    Budget::finish(|budget| judging.step(problem, searches, scratch, budget))
}

/// [`judge`] as a cursor.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Judging {
    comparison: Comparison,
    is_tallied: bool,
    /// The next renaming to try.
    renaming: usize,
}

impl Judging {
    pub fn step<'a>(
        &mut self,
        problem: &Problem<'_>,
        searches: &[&[Candidate<'a>]],
        scratch: &mut [f32],
        budget: &mut Budget,
    ) -> Poll<Result<Judgement<'a>, Error>> {
        let (prior, sequences) = (problem.prior, problem.stream.sequences);
        ensure(
            searches
                .iter()
                .copied()
                .flatten()
                .all(|found| found.labels.len() == sequences.frames()),
            Error::Shape,
        )?;
        let bests = searches.iter().filter_map(|found| found.first().copied());
        let winner =
            bests.max_by(|a, b| a.score.total().total_cmp(&b.score.total())).ok_or(Error::Shape)?;
        let mut arena = Arena::new(scratch, judge_scratch(prior.classes()))?;
        let mut tally = Tally::new(prior.classes(), &mut arena);
        ready!(self.comparison.step(winner, searches, &mut tally, budget));
        if !self.is_tallied {
            ready!(budget.spend(4 * winner.labels.len()));
            tally.count(prior, sequences, winner.labels);
            self.is_tallied = true;
        }
        let renaming =
            ready!(plausible_renaming(problem, winner, &tally, (&mut self.renaming, budget)));
        // A renaming is found again at each call, so paying after it could never end.
        if renaming.is_none() {
            ready!(budget.spend(32 * prior.classes() * prior.classes()));
        }
        Poll::Ready(Ok(self.decide(problem, (winner, searches), &tally, renaming)))
    }

    fn decide<'a>(
        &self,
        problem: &Problem<'_>,
        (winner, searches): (Candidate<'a>, &[&[Candidate<'a>]]),
        tally: &Tally<'_>,
        renaming: Option<Alternative<'a>>,
    ) -> Judgement<'a> {
        let (prior, sequences) = (problem.prior, problem.stream.sequences);
        let Comparison { closest: rival, furthest: (disagreement, furthest), .. } = self.comparison;
        let labelling = |(search, place): (usize, usize)| {
            Some(Alternative::of(searches.get(search)?.get(place)?.labels))
        };
        let seen = || tally.classes.iter().enumerate().filter(|(_, runs)| runs.runs > 0.0);
        let tight = seen().map(|(_, runs)| runs).filter(|runs| runs.tightness > 0.0);
        let disorder = |(from, _): (usize, &ClassRuns)| {
            tally.disorder(from, |to| Some(tally.probability(from, to)))
        };
        let grounds = Grounds {
            runs: mean(seen().map(|(_, runs)| runs.runs)),
            clarity: clarity(problem, winner),
            drift: math::pow(mean(tight.map(|runs| runs.drift(runs.mean()))), 0.5),
            disorder: mean(seen().map(disorder)),
            margin: rival.map(|rival| rival.margin),
            disagreement,
        };
        let is_close = |rival: &Rival| {
            rival.margin < Grounds::LEAST_MARGIN || rival.lead < Grounds::LEAST_LEAD
        };
        let consulted =
            problem.known.iter().filter(|known| known.frame < sequences.frames()).count();
        let (reason, alternative) = if grounds.runs < Grounds::FEWEST_RUNS {
            (Reason::Short, None)
        } else if grounds.clarity < Grounds::least_clarity(prior) {
            (Reason::Faint, None)
        } else if grounds.drift > Grounds::MOST_DRIFT
            || grounds.disorder > Grounds::most_disorder(prior)
        {
            (Reason::Mismatch, None)
        } else if winner.score.contradicted as usize > (consulted / 2).max(1) {
            (Reason::Contradicted, None)
        } else if renaming.is_some() {
            (Reason::Symmetric, renaming)
        } else if let Some(rival) = rival.filter(is_close) {
            (Reason::Rival, labelling(rival.at))
        } else if prior.labels_persist() && disagreement > Grounds::MOST_DISAGREEMENT {
            // Where every frame is a run of its own, two right labellings differ on each hard frame.
            (Reason::Rival, labelling((furthest, 0)))
        } else {
            (Reason::Clear, None)
        };
        Judgement { reason, grounds, winner, alternative }
    }
}

fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / f32::max(count, 1.0)
}

/// The gain, less what fitting a table to noise gives, over the most that could be had: the
/// tempered entropy of the labels, or what one label tells of the next if that is less.
fn clarity(problem: &Problem<'_>, winner: Candidate<'_>) -> f32 {
    let (prior, classes) = (problem.prior, problem.prior.classes().max(1));
    let adjacent = problem.label_pairs.iter().take(classes * classes).enumerate();
    let information: f32 = adjacent
        .map(|(at, &p)| p * math::ln(p / (prior.share(at / classes) * prior.share(at % classes))))
        .sum();
    let chance = 0.5 * problem.weight * (problem.stream.alphabet * (classes - 1)) as f32
        / winner.labels.len() as f32;
    (winner.score.gain - chance) / information.min(problem.weight * winner.score.entropy).max(1e-6)
}
