//! Reads substitution ciphers, simple or homophonic, with a prior from any text.
//!
//! ```no_run
//! use labelfree::decipher::{Corpus, Decipherer};
//!
//! let corpus = Corpus::read("novel.txt")?;
//! let solved = Decipherer::new(&corpus).read("secret.txt")?;
//! println!("{}: {}", solved.verdict, solved.plaintext);
//! # Ok::<(), labelfree::Error>(())
//! ```

mod ciphertext;
mod corpus;
pub(crate) mod labels;
mod solve;
mod text;

use std::path::Path;

use labelfree_core::cipher::Cipher;
use labelfree_core::{UNLABELLED, Verdict};
use rayon::prelude::*;

use self::ciphertext::{Ciphertext, has_spaces};
pub use self::ciphertext::{Spaces, Symbols};
pub use self::corpus::Corpus;
use self::corpus::{Spelled, Spelling};
use self::solve::{Effort, Solved, solve};
use crate::error::in_file;
use crate::{Error, Result};

/// Most ciphers take one round. The sixth is for short homophonic ones, and for noise.
const ROUNDS: usize = 6;
/// The starts read this many places for each symbol, and at least enough for the rare letters.
const PLACES_PER_SYMBOL: usize = 40;
const FEWEST_PLACES: usize = 2000;
/// Above this gain for each symbol, spaces that look like breaks between words are not questioned.
const PLAINLY_WORDS: f32 = 0.6;

/// The settings of a decipherment.
#[derive(Clone, Copy, Debug)]
pub struct Decipherer<'a> {
    corpus: &'a Corpus,
    symbols: Option<Symbols>,
    spaces: Option<Spaces>,
    seed: u64,
}

/// The best reading of a ciphertext.
#[derive(Clone, Debug)]
pub struct Decipherment {
    /// How far it can be trusted.
    pub verdict: Verdict,
    /// The text, with the ciphertext's layout where spaces were kept.
    pub plaintext: String,
    /// Each symbol with its letter, in the order of their first appearance.
    pub key: Vec<(String, char)>,
    /// What were taken for symbols.
    pub symbols: Symbols,
    /// What was taken to have become of the spaces.
    pub spaces: Spaces,
    /// The log-likelihood for each symbol, less that of independent symbols, in nats.
    pub gain: f32,
    /// The expected share of wrong letters, judged by the keys that read nearly as well.
    pub doubt: f32,
    /// The random starts that were made.
    pub starts: usize,
    /// Those that ended at about this key.
    pub found: usize,
}

impl Decipherment {
    fn moves_the_space(&self) -> bool {
        self.key.iter().any(|(symbol, letter)| symbol == " " && *letter != ' ')
    }
}

impl Corpus {
    /// Reads a text file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        in_file(path.as_ref(), || Self::new(&text::read(path.as_ref(), Self::LONGEST)?))
    }
}

impl<'a> Decipherer<'a> {
    /// The most bytes of a ciphertext.
    pub const LONGEST: usize = 1 << 20;

    /// Deciphers into the language of `corpus`, working out the symbols and spaces, with seed 0.
    pub fn new(corpus: &'a Corpus) -> Self {
        Self { corpus, symbols: None, spaces: None, seed: 0 }
    }

    /// Says what the symbols are, or leaves it to be worked out.
    #[must_use]
    pub fn symbols(self, symbols: Option<Symbols>) -> Self {
        Self { symbols, ..self }
    }

    /// Says what became of the spaces, or leaves it to be worked out.
    #[must_use]
    pub fn spaces(self, spaces: Option<Spaces>) -> Self {
        Self { spaces, ..self }
    }

    /// The same seed gives the same result, on any number of threads.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Deciphers a text file, or standard input for `-`.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Decipherment> {
        in_file(path.as_ref(), || self.decipher(&text::read(path.as_ref(), Self::LONGEST)?))
    }

    /// Deciphers a text.
    pub fn decipher(&self, text: &str) -> Result<Decipherment> {
        let text = &text::composed(text).replace("\r\n", "\n").replace('\r', "\n");
        let symbols = self.symbols.unwrap_or_else(|| Symbols::of(text));
        match (self.spaces, symbols) {
            (Some(Spaces::Kept), Symbols::Words) => {
                Err(Error::new("spaces cannot be kept where they separate the symbols"))
            }
            (Some(spaces), _) => self.best_of(text, symbols, &[spaces]),
            (None, Symbols::Letters | Symbols::Characters) if has_spaces(text) => {
                let kept = self.best_of(text, symbols, &[Spaces::Kept])?;
                if kept.gain > PLAINLY_WORDS && kept.verdict != Verdict::NoFit {
                    return Ok(kept);
                }
                // The space may be the symbol of some letter.
                let other = self.best_of(text, symbols, &[Spaces::Enciphered]).ok();
                let is_better = |other: &Decipherment| {
                    other.verdict != Verdict::NoFit
                        && other.gain > kept.gain
                        && other.moves_the_space()
                };
                Ok(other.filter(is_better).unwrap_or(kept))
            }
            (None, _) => self.best_of(text, symbols, &[Spaces::Removed, Spaces::Enciphered]),
        }
    }

    /// The likeliest reading under any of `choices`, with accents or without.
    fn best_of(&self, text: &str, symbols: Symbols, choices: &[Spaces]) -> Result<Decipherment> {
        let accents = self.corpus.accent_choices();
        let account = |(&spaces, &accents)| -> Result<_> {
            let ciphertext = Ciphertext::new(text, symbols, spaces)?;
            let spelling = Spelling { spaces: spaces != Spaces::Removed, accents };
            let mut given = vec![UNLABELLED; ciphertext.symbols.len()];
            if spaces == Spaces::Kept {
                // The break is the first symbol, and the space the first letter.
                given[0] = 0;
            }
            Ok(Account { spaces, ciphertext, spelled: self.corpus.spelled(spelling)?, given })
        };
        let pairs =
            choices.par_iter().flat_map(|spaces| accents.par_iter().map(move |a| (spaces, a)));
        let accounts: Vec<Account> = pairs.map(account).collect::<Result<_>>()?;
        let ciphers: Vec<_> = accounts.iter().map(Account::cipher).collect();
        let places = FEWEST_PLACES.max(PLACES_PER_SYMBOL * ciphers[0].given.len());
        let Solved { account, key, verdict, fitness, starts, found } =
            solve(&ciphers, Effort { rounds: ROUNDS, places }, self.seed)?;
        let Account { spaces, ciphertext, spelled, .. } = &accounts[account];
        let letters: Vec<char> =
            key.iter().map(|&letter| spelled.alphabet[usize::from(letter)]).collect();
        let key = ciphertext.symbols.iter().cloned().zip(letters.iter().copied());
        Ok(Decipherment {
            verdict,
            plaintext: ciphertext.read_with(&letters),
            key: key.skip(usize::from(*spaces == Spaces::Kept)).collect(),
            symbols,
            spaces: *spaces,
            gain: fitness.gain,
            doubt: fitness.doubt,
            starts,
            found,
        })
    }
}

/// One account of how a ciphertext was made.
struct Account<'a> {
    spaces: Spaces,
    ciphertext: Ciphertext,
    spelled: &'a Spelled,
    given: Vec<u8>,
}

impl Account<'_> {
    fn cipher(&self) -> Cipher<'_> {
        Cipher {
            language: self.spelled.language(),
            tokens: &self.ciphertext.tokens,
            given: &self.given,
        }
    }
}
