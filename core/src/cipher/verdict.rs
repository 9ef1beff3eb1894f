//! Whether the best of several keys can be trusted.

use super::{Cipher, Fitness};
use crate::{UNLABELLED, Verdict, math};

/// Keys that differ on less of the text than this are the same answer.
const SAME: f32 = 0.1;
/// A trusted key is expected to get no more of the text wrong than this.
const TOLERATED_DOUBT: f32 = 0.05;
/// The gain that the search can wring from noise, for each free symbol.
const GAIN_OF_NOISE: f32 = 1.2;
/// The least gain of a text that fits, for each letter, beyond that of noise.
const LEAST_GAIN: f32 = 0.15;

/// The key that one [`Annealing`](super::Annealing) found.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Solution<'a> {
    /// The letter of each symbol.
    pub key: &'a [u8],
    /// How well it reads.
    pub fitness: Fitness,
}

/// A verdict with its grounds.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Judgement<'a> {
    /// The verdict.
    pub verdict: Verdict,
    /// The best key. Its doubt includes what the other keys add.
    pub winner: Solution<'a>,
    /// The starts that ended at about that key, its own included.
    pub found: usize,
}

/// Judges the keys from independent starts, if there are any.
///
/// - `no-fit`: the best gains little more than the search gains on noise.
/// - `ambiguous`: only one start found it, or other keys read nearly as well.
pub fn judge<'a>(cipher: &Cipher<'_>, solutions: &[Solution<'a>]) -> Option<Judgement<'a>> {
    let mut winner = *solutions.iter().max_by(|a, b| a.fitness.gain.total_cmp(&b.fitness.gain))?;
    let free = || {
        let symbols = cipher.tokens.iter().filter_map(|token| token.symbol(cipher.given.len()));
        symbols.filter(|&symbol| cipher.given[symbol] == UNLABELLED)
    };
    let (length, mut found) = (free().count().max(1) as f32, 0);
    for other in solutions {
        let differing = free().filter(|&symbol| other.key.get(symbol) != winner.key.get(symbol));
        let difference = differing.count() as f32 / length;
        // A language knows less than it claims of another author, so its odds are taken at a root.
        let odds = math::exp(0.5 * (other.fitness.gain - winner.fitness.gain));
        winner.fitness.doubt = winner.fitness.doubt.max(difference * odds / (1.0 + odds));
        found += usize::from(difference < SAME);
    }
    let symbols = cipher.given.iter().filter(|&&letter| letter == UNLABELLED).count() as f32;
    let verdict = if winner.fitness.gain < GAIN_OF_NOISE * symbols + LEAST_GAIN * length {
        Verdict::NoFit
    } else if found < 2 || winner.fitness.doubt > TOLERATED_DOUBT {
        Verdict::Ambiguous
    } else {
        Verdict::Trusted
    };
    Some(Judgement { verdict, winner, found })
}
