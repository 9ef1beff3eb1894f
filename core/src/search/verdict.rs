//! Whether a search's result can be trusted.

use core::fmt;

use super::{Candidate, difference};

/// How far a fit can be trusted, decided without labels.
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

/// Why a fit got its verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Reason {
    /// Nothing speaks against it.
    Clear,
    /// The labels explain too little of the input.
    Faint,
    /// The labels do not follow the prior.
    Mismatch,
    /// A quite different labelling fits about as well.
    Rival,
}

/// A verdict with its grounds.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Judgement<'a> {
    /// The verdict.
    pub verdict: Verdict,
    /// The first rule that failed.
    pub reason: Reason,
    /// The best labelling.
    pub winner: Candidate<'a>,
    /// The different labelling that comes closest.
    pub rival: Option<Candidate<'a>>,
}

/// Judges searches of the same frames with independent codebooks. Each lists its candidates best first.
pub fn judge<'a>(evidence_weight: f32, searches: &[&[Candidate<'a>]]) -> Option<Judgement<'a>> {
    let winner = *searches
        .iter()
        .filter_map(|search| search.first())
        .max_by(|a, b| a.score.total().total_cmp(&b.score.total()))?;
    let rival = searches.iter().find_map(|search| {
        let rival =
            search.iter().find(|candidate| difference(candidate.labels, winner.labels) > 0.25)?;
        (search.first()?.score.total() - rival.score.total() < 0.005).then_some(*rival)
    });
    let (verdict, reason) = if winner.score.gain < 0.25 * evidence_weight * winner.score.entropy {
        (Verdict::NoFit, Reason::Faint)
    } else if winner.score.mismatch > 0.3 {
        (Verdict::NoFit, Reason::Mismatch)
    } else if rival.is_some() {
        (Verdict::Ambiguous, Reason::Rival)
    } else {
        (Verdict::Trusted, Reason::Clear)
    };
    Some(Judgement { verdict, reason, winner, rival })
}
