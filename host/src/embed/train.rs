//! Lends the core's ranking its text and memory, and measures the result.

use std::cmp::Reverse;

use labelfree_core::optimiser::Adagrad;
use labelfree_core::pretrain::{Ranker, Ranking, Windows};
use labelfree_core::{Budget, Kernel, limits};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{Embeddings, Text};
use crate::memory::Memory;
use crate::{Error, Result};

/// The text is cut into passages of this many words, and one in [`HELD_OUT`] is not trained on.
const PASSAGE: usize = 100;
const HELD_OUT: usize = 20;
/// The scorer is thrown away. A small one leaves more for the embeddings to learn.
const UNITS: usize = 64;
const OPTIMISER: Adagrad = Adagrad { rate: 0.05 };
/// Progress is reported in this many parts.
const PARTS: usize = 100;

/// The settings for learning embeddings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Embedder {
    /// The numbers in a vector.
    pub dimensions: usize,
    /// The words in a window: an odd number.
    pub window: usize,
    /// How many windows to draw for each word of the text.
    pub epochs: usize,
    /// Rarer words get no vector, and count as one word in the windows of others.
    pub min_count: usize,
    /// The same seed gives the same embeddings.
    pub seed: u64,
}

impl Default for Embedder {
    fn default() -> Self {
        Self { dimensions: 50, window: 5, epochs: 20, min_count: 2, seed: 0 }
    }
}

/// Embeddings, and how well their scorer ranks windows that it was not trained on.
#[derive(Clone, Debug)]
pub struct Embedding {
    /// The commonest word comes first.
    pub embeddings: Embeddings,
    /// The number of held-out windows.
    pub windows: usize,
    /// The fraction of them that outscore the same window with any other word in its middle.
    pub ranked: f64,
    /// The same, where that word is drawn from the text, so that being common is no clue.
    pub ranked_by_frequency: f64,
}

impl Embedder {
    /// The most words in a window.
    pub const WIDEST: usize = 21;

    /// Learns a vector for each common word of `text`.
    pub fn train(&self, text: &Text) -> Result<Embedding> {
        self.train_with_progress(text, &|_| ())
    }

    /// The same, and calls `progress` with each further fraction that is done.
    pub fn train_with_progress(&self, text: &Text, progress: &dyn Fn(f32)) -> Result<Embedding> {
        let Self { dimensions, window, epochs, seed, .. } = *self;
        if window % 2 == 0 || !(3..=Self::WIDEST).contains(&window) {
            let widest = Self::WIDEST;
            return Err(Error::new(format!("a window is an odd number of words, 3 to {widest}")));
        } else if epochs == 0 {
            return Err(Error::new("there must be at least one epoch"));
        }
        let (words, coded) = self.vocabulary(text)?;
        let ranker = Ranker { vocabulary: words.len() + 1, dimensions, window, units: UNITS };
        ranker.check().map_err(|_| {
            let (most, in_all) = (limits::FEATURES / window, limits::PARAMETERS);
            Error::new(format!("a vector takes 1 to {most} numbers, and all of them {in_all}"))
        })?;
        let (mut taught, mut held_out) = (Vec::new(), Vec::new());
        for (index, passage) in coded.chunks(PASSAGE).enumerate() {
            if index % HELD_OUT == HELD_OUT - 1 {
                let first = index * PASSAGE;
                held_out.extend(first..(first + passage.len() + 1).saturating_sub(window));
            } else {
                taught.extend(passage);
            }
        }

        let (kernel, steps) =
            (Kernel::best(), epochs.saturating_mul(taught.len()) / Ranking::BATCH);
        let (mut parameters, mut ranking) = (vec![0.0; ranker.parameters()], Ranking::default());
        let mut memory = Memory::new(Ranking::words(&ranker));
        for part in 1..=PARTS {
            let plan = (steps.saturating_mul(part) / PARTS, OPTIMISER, seed);
            Budget::finish(|budget| {
                ranking.step(
                    kernel,
                    (&ranker, &taught),
                    plan,
                    (&mut parameters, &mut memory),
                    budget,
                )
            })?;
            progress(1.0 / PARTS as f32);
        }

        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut ranked = |pool: &[u16]| {
            let corrupt = |&start: &usize| loop {
                let other = pool[rng.random_range(0..pool.len())];
                if other != coded[start + window / 2] {
                    break [start as u32, other.into()];
                }
            };
            let windows = Windows {
                text: &coded,
                corruptions: &Vec::from_iter(held_out.iter().map(corrupt)),
            };
            let (_, won) = ranker.evaluate(
                kernel,
                (&parameters, windows),
                &mut parameters.clone(),
                &mut memory,
            )?;
            Ok::<_, Error>(won as f64 / held_out.len() as f64)
        };
        Ok(Embedding {
            windows: held_out.len(),
            ranked: ranked(&Vec::from_iter(0..words.len() as u16))?,
            ranked_by_frequency: ranked(&coded)?,
            embeddings: Embeddings::new(words, parameters[..ranker.table() - dimensions].to_vec())?,
        })
    }

    /// The common words, commonest first, and the text as places among them. Any other word is one past them.
    fn vocabulary(&self, text: &Text) -> Result<(Vec<String>, Vec<u16>)> {
        let mut common: Vec<_> =
            (0..text.counts.len()).filter(|&word| text.counts[word] >= self.min_count).collect();
        common.sort_by_key(|&word| Reverse(text.counts[word]));
        let (length, least) = (text.places.len(), PASSAGE * HELD_OUT);
        if length < least {
            return Err(Error::new(format!("the text has {length} words, and needs {least}")));
        } else if !(2..limits::VOCABULARY).contains(&common.len()) {
            return Err(Error::new(format!(
                "{} words occur at least {} times; change that count, to keep 2 to {} of them",
                common.len(),
                self.min_count,
                limits::VOCABULARY - 1
            )));
        }
        let mut codes = vec![common.len() as u16; text.counts.len()];
        (0..).zip(&common).for_each(|(code, &word)| codes[word] = code);
        let words = common.iter().map(|&word| text.counts.keys()[word].clone()).collect();
        Ok((words, text.places.iter().map(|&place| codes[place as usize]).collect()))
    }
}
