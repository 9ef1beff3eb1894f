//! Word embeddings, from ranking real windows of text above corrupted ones.

use core::task::{Poll, ready};

use crate::arena::{Arena, words};
use crate::dense::Block;
use crate::error::ensure;
use crate::kernel::block::{BLOCK, Row};
use crate::kernel::dispatch;
use crate::network::{Activation, Layer, Network, pass};
use crate::optimiser::{Adagrad, Optimiser};
use crate::random::Random;
use crate::{Budget, Dense, Error, Frames, Inputs, Kernel, limits, math};

/// Half of a block holds real windows, and half their corruptions.
const PAIRS: usize = BLOCK / 2;

/// Windows of a text, each with a word to put in its middle instead.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Windows<'a> {
    /// The text, as an index into the vocabulary for each word.
    pub text: &'a [u16],
    /// Where each window starts, and its replacement.
    pub corruptions: &'a [[u32; 2]],
}

/// Scores a window of words: their embeddings, side by side, go through one rectified layer.
///
/// The objective is `−Σ max(0, 1 − s(window) + s(corrupted window))`. The parameters are the
/// embeddings, word by word, and then the scoring [`Network`]'s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Ranker {
    /// The number of distinct words.
    pub vocabulary: usize,
    /// The numbers in an embedding.
    pub dimensions: usize,
    /// The words in a window.
    pub window: usize,
    /// The hidden units.
    pub units: usize,
}

impl Ranker {
    /// The length of the embeddings, which come first in the parameters.
    pub fn table(&self) -> usize {
        self.vocabulary * self.dimensions
    }

    /// The length of the parameters.
    pub fn parameters(&self) -> usize {
        self.table() + Layer::parameters(&self.layers())
    }

    /// The words of scratch that [`Self::evaluate`] needs.
    pub fn scratch(&self) -> usize {
        2 * (self.width() + self.units + 1) * BLOCK
    }

    /// Checks the sizes against the [`limits`].
    pub fn check(&self) -> Result<(), Error> {
        Layer::check(&[Layer::new(self.vocabulary, self.dimensions, Activation::Linear)])?;
        ensure(self.width() <= limits::FEATURES, Error::Limit)?;
        Layer::check(&self.layers())
    }

    fn width(&self) -> usize {
        self.window.saturating_mul(self.dimensions)
    }

    fn layers(&self) -> [Layer; 2] {
        [
            Layer::new(self.width(), self.units, Activation::Rectified),
            Layer::new(self.units, 1, Activation::Linear),
        ]
    }

    /// Adds to `gradient`, and returns the objective and how many windows outscore their corruptions.
    /// Only the embeddings of the words in `windows` get a gradient.
    pub fn evaluate(
        &self,
        kernel: Kernel,
        (parameters, windows): (&[f32], Windows<'_>),
        gradient: &mut [f32],
        scratch: &mut [f32],
    ) -> Result<(f64, usize), Error> {
        self.check()?;
        ensure([parameters.len(), gradient.len()] == [self.parameters(); 2], Error::Shape)?;
        let (layers, width, size) = (self.layers(), self.width(), self.dimensions);
        let (table, scorer) = parameters.split_at(self.table());
        let (by_table, by_scorer) = gradient.split_at_mut(self.table());
        let network = Network::new(&layers, scorer)?;
        let first = Dense::new(&scorer[..Layer::parameters(&layers[..1])], self.units)?;
        let mut arena = Arena::new(scratch, self.scratch())?;
        let (frames, rows): (&mut [f32], &mut [Row]) =
            (arena.take(width * BLOCK), arena.take(width));
        let [units, slopes] = [(); 2].map(|()| arena.take::<Row>(network.units()));
        let (mut value, mut won) = (0.0, 0);
        for corruptions in windows.corruptions.chunks(PAIRS) {
            let block = Windows { corruptions, ..windows };
            let frames = &mut frames[..2 * corruptions.len() * width];
            for (word, slot) in self.words(block).zip(frames.chunks_exact_mut(size)) {
                let word = word.filter(|&word| word < self.vocabulary).ok_or(Error::Shape)?;
                slot.copy_from_slice(math::row(table, size, word));
            }
            pass::load(kernel, Inputs::Frames(Frames::new(frames, width)?), 0, rows);
            network.forward(kernel, Block::Rows(rows), units);

            let (scores, by_score) = (&units[self.units], &mut slopes[self.units]);
            *by_score = [0.0; BLOCK];
            let pairs = scores.as_chunks().0.iter().zip(by_score.as_chunks_mut().0);
            for ([real, corrupted], slopes) in pairs.take(corruptions.len()) {
                let shortfall = (1.0 - real + corrupted).max(0.0);
                *slopes = if shortfall > 0.0 { [1.0, -1.0] } else { [0.0; 2] };
                (value, won) = (value - f64::from(shortfall), won + usize::from(real > corrupted));
            }
            network.backward(kernel, (Block::Rows(rows), units), slopes, by_scorer);
            pass::pull_back(kernel, first, &slopes[..self.units], rows);
            for (at, word) in self.words(block).flatten().enumerate() {
                let (t, place) = (at / self.window, at % self.window);
                if slopes[self.units][t] != 0.0 {
                    let slopes = math::row_mut(by_table, size, word).iter_mut();
                    slopes.zip(&rows[place * size..]).for_each(|(slope, row)| *slope += row[t]);
                }
            }
        }
        Ok((value, won))
    }

    /// The words of each real window and then of its corruption; `None` past the end of the text.
    fn words(&self, windows: Windows<'_>) -> impl Iterator<Item = Option<usize>> {
        let (window, middle) = (self.window, self.window + self.window / 2);
        windows.corruptions.iter().flat_map(move |&[start, replacement]| {
            let text = windows.text.get(start as usize..).unwrap_or_default();
            let word = move |at: usize| text.get(at).map(|&word| usize::from(word));
            let places = (0..window).chain(0..window).enumerate();
            places.map(
                move |(at, place)| {
                    if at == middle { Some(replacement as usize) } else { word(place) }
                },
            )
        })
    }
}

/// Trains a [`Ranker`] by Adagrad, whose steps stay long for rare words.
///
/// Each step draws windows from anywhere in the text, and replacements from the whole vocabulary
/// or, for half of them, from the text, so that knowing which words are common is not enough.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Ranking {
    step: usize,
}

impl Ranking {
    /// The windows in one step.
    pub const BATCH: usize = 4 * PAIRS;
    /// Embeddings start within this of zero, so that what a rare word learns outweighs its start.
    const FIRST_EMBEDDINGS: f32 = 0.01;

    /// The words of memory that it needs.
    pub fn words(ranker: &Ranker) -> usize {
        ranker.scratch()
            + (1 + Adagrad::STATE) * ranker.parameters()
            + words::<[u32; 2]>(Self::BATCH)
    }

    /// Works from a random start until it has taken `steps` in all.
    pub fn step(
        &mut self,
        kernel: Kernel,
        (ranker, text): (&Ranker, &[u16]),
        (steps, optimiser, seed): (usize, Adagrad, u64),
        (parameters, memory): (&mut [f32], &mut [f32]),
        budget: &mut Budget,
    ) -> Poll<Result<(), Error>> {
        ranker.check()?;
        ensure(
            text.len() >= ranker.window && parameters.len() == ranker.parameters(),
            Error::Shape,
        )?;
        ensure(u32::try_from(text.len()).is_ok(), Error::Limit)?;
        let (table, size) = (ranker.table(), ranker.dimensions);
        let mut arena = Arena::new(memory, Self::words(ranker))?;
        let scratch: &mut [f32] = arena.take(ranker.scratch());
        let [gradient, state] = [(); 2].map(|()| arena.take::<f32>(parameters.len()));
        let corruptions: &mut [[u32; 2]] = arena.take(Self::BATCH);
        while self.step < steps {
            ready!(budget.spend(6 * Self::BATCH * (parameters.len() - table) / kernel.lanes()));
            let mut random = Random::new(seed, self.step);
            if self.step == 0 {
                parameters.fill_with(|| Self::FIRST_EMBEDDINGS * (2.0 * random.unit() - 1.0));
                Network::randomise(&ranker.layers(), &mut parameters[table..], seed)?;
                gradient.fill(0.0);
                state.fill(0.0);
            }
            for (index, corruption) in corruptions.iter_mut().enumerate() {
                let replacement = match index % 2 {
                    0 => random.below(ranker.vocabulary) as u32,
                    _ => text[random.below(text.len())].into(),
                };
                *corruption = [random.below(text.len() - ranker.window + 1) as u32, replacement];
            }
            let windows = Windows { text, corruptions };
            ranker.evaluate(kernel, (parameters, windows), gradient, scratch)?;
            // A zero gradient moves nothing, so only the words of the batch need a visit.
            let rows = ranker.words(windows).flatten().map(|word| word * size..(word + 1) * size);
            dispatch!(kernel, _lanes => {
                for range in rows.chain(core::iter::once(table..gradient.len())) {
                    let slopes = &mut gradient[range.clone()];
                    if slopes.iter().fold(false, |any, &slope| any | (slope != 0.0)) {
                        optimiser.ascend(0, &mut parameters[range.clone()], slopes, &mut state[range])?;
                        slopes.fill(0.0);
                    }
                }
                Ok::<(), Error>(())
            })?;
            self.step += 1;
        }
        Poll::Ready(Ok(()))
    }
}
