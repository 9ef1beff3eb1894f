//! A column of symbols, read as a cipher whose letters are the labels.

use std::ops::Range;

use labelfree_core::cipher::{Cipher, Language, Step};
use labelfree_core::prior::Automaton;
use labelfree_core::{Inputs, Sequences, Token, UNLABELLED};

use super::solve::{Effort, Solved, solve};
use crate::Result;

/// Noisy symbols have no key for the starts to agree on, so the search must end early by itself.
const ROUNDS: usize = 2;
/// More symbols than this would make annealing the slowest part of a fit.
const MOST_SYMBOLS: usize = 256;
/// A prior over labels says less than a language does, and only where the label changes.
const RUNS_PER_SYMBOL: f32 = 300.0;

/// The label of each frame of `sequences` under the best key, if the inputs are symbols and that key
/// explains them better than independent draws do. Noisy symbols break the prior too often for that.
pub(crate) fn by_key(
    prior: Automaton<'_>,
    inputs: Inputs<'_>,
    sequences: Sequences<'_>,
) -> Result<Option<Vec<u8>>> {
    let Inputs::Symbols { tokens, alphabet: alphabet @ ..=MOST_SYMBOLS } = inputs else {
        return Ok(None);
    };
    let mut steps = vec![Step::EMPTY; Language::steps_of(prior)];
    let with_gap = |range: Range<usize>| tokens[range].iter().copied().chain([Token::MISSING]);
    let cipher = Cipher {
        language: Language::of(prior, &mut steps)?,
        tokens: &sequences.iter().flat_map(with_gap).collect::<Vec<_>>(),
        given: &vec![UNLABELLED; alphabet],
    };
    let places = (RUNS_PER_SYMBOL * prior.mean_run()) as usize * alphabet;
    let Solved { key, fitness, .. } = solve(&[cipher], Effort { rounds: ROUNDS, places }, 0)?;
    let label = |token: &Token| token.symbol(alphabet).map_or(UNLABELLED, |symbol| key[symbol]);
    Ok((fitness.gain > 0.0).then(|| tokens[..sequences.frames()].iter().map(label).collect()))
}
