//! What a fit found out, in words and figures.

use labelfree_core::prior::Automaton;
use labelfree_core::search::{Grounds, Judgement, Reason, difference};
use serde::Serialize;

use super::searcher::Found;
use crate::Model;
use crate::names::listed;

/// What a fit found out, beside its model.
#[derive(Clone, Debug, Serialize)]
pub struct Findings {
    /// The rule that decided the verdict.
    #[serde(serialize_with = "in_lower_case")]
    pub reason: Reason,
    /// The same in a sentence.
    pub why: String,
    /// What would help, unless the fit is trusted.
    pub advice: Option<&'static str>,
    /// The measurements that the verdict rests on. A supervised fit has none.
    #[serde(serialize_with = "grounds")]
    pub grounds: Option<Grounds>,
    /// Classes of the prior that the input never shows. The model never gives them.
    pub unseen: Vec<String>,
    /// For an ambiguous fit, pairs of classes that cannot be told apart.
    pub confused: Vec<(String, String)>,
    /// For an ambiguous fit, the frames whose labels would settle it.
    pub questions: Vec<Question>,
    /// Known frames that the search's labelling contradicts.
    pub contradicted: u32,
    /// Frames of the sample that lacked a value, and so gave no evidence.
    pub missing: usize,
    /// Columns that were not read, because they hold text, a clock or a counter.
    pub left_out: Vec<String>,
    /// Features that glide or drift within runs. The model reads them, but they place no boundary.
    pub sluggish: Vec<String>,
    /// The distinct labellings that each search kept.
    pub candidates: Vec<CandidateScore>,
}

/// A frame to label.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Question {
    /// The name of its sequence.
    pub sequence: String,
    /// Its position there, from zero.
    pub frame: usize,
    /// Its label under each of the two labellings.
    pub either: [String; 2],
}

/// How one candidate fared. Scores can be compared only within a search.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct CandidateScore {
    /// The search that found it.
    pub search: usize,
    /// What it was ranked by.
    pub score: f32,
    /// Its log-likelihood gain for each frame.
    pub gain: f32,
    /// How far its label pairs are from the prior's.
    pub mismatch: f32,
    /// How much it differs from the winner, from 0 to 1.
    pub difference: f32,
}

fn in_lower_case<S: serde::Serializer>(reason: &Reason, serializer: S) -> Result<S::Ok, S::Error> {
    format!("{reason:?}").to_lowercase().serialize(serializer)
}

fn grounds<S: serde::Serializer>(
    grounds: &Option<Grounds>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    #[serde(remote = "Grounds")]
    struct Fields {
        runs: f32,
        clarity: f32,
        drift: f32,
        disorder: f32,
        margin: Option<f32>,
        disagreement: f32,
    }
    match grounds {
        Some(grounds) => Fields::serialize(grounds, serializer),
        None => serializer.serialize_none(),
    }
}

impl Findings {
    pub(super) fn supervised(model: &Model, missing: usize) -> Self {
        let view = model.view();
        let unseen = view.labels.iter().zip(view.shares).filter(|(_, share)| **share == 0.0);
        Self {
            reason: Reason::Clear,
            why: "every frame's label was given".into(),
            advice: None,
            grounds: None,
            unseen: unseen.map(|(label, _)| label.to_owned()).collect(),
            confused: Vec::new(),
            questions: Vec::new(),
            contradicted: 0,
            missing,
            left_out: Vec::new(),
            sluggish: Vec::new(),
            candidates: Vec::new(),
        }
    }

    pub(super) fn searched(
        model: &Model,
        judgement: &Judgement<'_>,
        found: &[Vec<Found>],
        missing: usize,
    ) -> Self {
        let candidates = found.iter().enumerate().flat_map(|(search, found)| {
            found.iter().map(move |Found { score, labels }| CandidateScore {
                search,
                score: score.total(),
                gain: score.gain,
                mismatch: score.mismatch,
                difference: difference(labels, judgement.winner.labels),
            })
        });
        Self {
            reason: judgement.reason,
            why: why(judgement, model.view().prior),
            advice: advice(judgement.reason),
            grounds: Some(judgement.grounds),
            contradicted: judgement.winner.score.contradicted,
            candidates: candidates.collect(),
            ..Self::supervised(model, missing)
        }
    }

    /// For an ambiguous fit, adds what is confused and what to label. `locate` finds a searched
    /// frame in the input.
    pub(super) fn ask<'s>(
        &mut self,
        judgement: &Judgement<'_>,
        prior: Automaton<'_>,
        locate: impl Fn(usize) -> Option<(&'s str, usize)>,
        labels: &[String],
    ) {
        /// A class is confused with another that takes this much of its frames.
        const CONFUSED: f32 = 0.3;
        let Some(alternative) = &judgement.alternative else { return };
        let pairs: Vec<[usize; 2]> = judgement
            .winner
            .labels
            .iter()
            .zip(alternative.labels())
            .map(|(&a, b)| [a, b].map(usize::from))
            .collect();
        let mut confusion = vec![vec![0.0; labels.len()]; labels.len()];
        pairs.iter().for_each(|&[a, b]| confusion[a][b] += 1.0);
        let takes =
            |a: usize, b: usize| confusion[a][b] > CONFUSED * confusion[a].iter().sum::<f32>();
        let all = (0..labels.len()).flat_map(|a| (a + 1..labels.len()).map(move |b| (a, b)));
        self.confused = all
            .filter(|&(a, b)| takes(a, b) || takes(b, a))
            .map(|(a, b)| (labels[a].clone(), labels[b].clone()))
            .collect();
        let question = |place: usize| {
            let (sequence, frame) = locate(place)?;
            Some(Question {
                sequence: sequence.into(),
                frame,
                either: pairs[place].map(|class| labels[class].clone()),
            })
        };
        self.questions = alternative
            .questions(prior, judgement.winner.labels)
            .into_iter()
            .filter_map(question)
            .collect();
    }

    /// What the user should hear of, whatever the verdict.
    pub fn notes(&self) -> Vec<String> {
        let names = |names: &[String]| listed(names.iter().map(String::as_str));
        let notes = [
            (
                self.left_out.len(),
                format!(
                    "left out, as text, clocks or counters: {}; --columns chooses others",
                    names(&self.left_out)
                ),
            ),
            (
                self.sluggish.len(),
                format!(
                    "read by the model, but too sluggish to show where a run begins: {}",
                    names(&self.sluggish)
                ),
            ),
            (self.missing, format!("{} frames lack a value, and gave no evidence", self.missing)),
            (
                self.contradicted as usize,
                format!("the search's labels contradict {} of the known frames", self.contradicted),
            ),
            (
                self.unseen.len(),
                format!("unseen in the input, so the model never gives: {}", names(&self.unseen)),
            ),
        ];
        notes.into_iter().filter(|&(count, _)| count > 0).map(|(_, note)| note).collect()
    }
}

fn why(judgement: &Judgement<'_>, prior: Automaton<'_>) -> String {
    let Grounds { runs, clarity, drift, .. } = judgement.grounds;
    match judgement.reason {
        Reason::Sluggish => {
            "every feature glides or drifts, so nothing shows where a run begins".into()
        }
        Reason::Short => format!(
            "the input shows only about {runs:.0} runs of each class, too few to tell a fit from chance"
        ),
        Reason::Faint => format!(
            "no labelling that follows the prior explains the input (clarity {:.2}, where {} is needed)",
            clarity.max(0.0),
            Grounds::least_clarity(prior)
        ),
        Reason::Mismatch if drift > Grounds::MOST_DRIFT => format!(
            "the runs that were found are {:.1} times longer or shorter than the prior says",
            drift.exp()
        ),
        Reason::Mismatch => {
            "the runs that were found do not follow each other as the prior says".into()
        }
        Reason::Contradicted => "the best labelling contradicts most of the known frames".into(),
        Reason::Symmetric => {
            "the prior fits just as well with some classes under each other's names".into()
        }
        Reason::Rival => "two quite different labellings fit about equally well".into(),
        Reason::Clear => {
            "one labelling follows the prior and explains the input, and no other comes close"
                .into()
        }
    }
}

fn advice(reason: Reason) -> Option<&'static str> {
    Some(match reason {
        Reason::Sluggish => {
            "add a feature that steps when the class changes, such as a current, a flow or a vibration"
        }
        Reason::Short => {
            "record more cycles (20 is usually enough), or check that the signal changes as fast as the prior says"
        }
        Reason::Faint => {
            "check that the rows are in time order and that the prior is of this process, or add features that differ between classes"
        }
        Reason::Mismatch => {
            "check the length of a frame, the durations and the order of the states"
        }
        Reason::Contradicted => {
            "check the known frames, which are counted from 0 in each sequence, and the prior"
        }
        Reason::Symmetric => {
            "label a few frames, or state durations or branches that differ between these classes"
        }
        Reason::Rival => "label a few frames, record more, or state the prior more exactly",
        Reason::Clear => return None,
    })
}
