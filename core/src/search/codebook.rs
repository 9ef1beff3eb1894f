//! Frames to symbols, by k-means.

use core::task::{Poll, ready};

use crate::arena::Arena;
use crate::dense::Block;
use crate::error::ensure;
use crate::kernel::block::{self, BLOCK, Row};
use crate::kernel::{Lanes, dispatch};
use crate::random::Random;
use crate::{Budget, Dense, Error, Frames, Inputs, Kernel, Token, limits, math};

/// A set of centres, held as the layer `x·c − ½|c|²`, whose largest output is the nearest centre.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Codebook<'a>(pub Dense<'a>);

impl Codebook<'_> {
    /// The words of scratch that [`Self::encode`] needs.
    pub const fn scratch(features: usize, size: usize) -> usize {
        (features + size) * BLOCK
    }

    /// Gives each token the symbol of its standardised frame, and keeps its jump level.
    pub fn encode(
        self,
        kernel: Kernel,
        frames: Frames<'_>,
        tokens: &mut [Token],
        scratch: &mut [f32],
    ) -> Result<(), Error> {
        let (features, size) = (self.0.inputs(), self.0.outputs());
        ensure(frames.width() == features && frames.count() == tokens.len(), Error::Shape)?;
        let mut arena = Arena::new(scratch, Self::scratch(features, size))?;
        let (rows, scores) = (arena.take(features), arena.take(size));
        dispatch!(kernel, lanes => {
            for (index, tokens) in tokens.chunks_mut(BLOCK).enumerate() {
                let nearest = self.nearest(lanes, frames, index * BLOCK, rows, scores);
                for (token, symbol) in tokens.iter_mut().zip(nearest) {
                    *token = Token::new(symbol as u32 as usize).with_jump(token.jump());
                }
            }
        });
        Ok(())
    }

    /// The nearest centre to each frame of a block, or infinity for a missing frame.
    #[inline(always)]
    fn nearest<L: Lanes>(
        self,
        lanes: L,
        frames: Frames<'_>,
        first: usize,
        rows: &mut [Row],
        scores: &mut [Row],
    ) -> Row {
        let (block, _) = Block::load(lanes, Inputs::Frames(frames), first, rows);
        self.0.forward(lanes, block, scores);
        block::argmax(lanes, scores)
    }
}

/// Trains a [`Codebook`]: k-means++ seeding, then Lloyd's rounds.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct KMeans {
    size: usize,
    rounds: usize,
    seed: u64,
    /// Centres seeded so far, and then that plus the rounds done.
    pass: usize,
    /// The next frame of this pass.
    frame: usize,
}

impl KMeans {
    /// Seeding looks at this many frames for each centre.
    const SEEDING_FRAMES: usize = 32;

    /// A cursor that finds `size` centres.
    pub const fn new(size: usize, rounds: usize, seed: u64) -> Self {
        Self { size, rounds, seed, pass: 0, frame: 0 }
    }

    /// The words of memory that it needs.
    pub const fn words(&self, features: usize) -> usize {
        Codebook::scratch(features, self.size)
            + (2 * features + 1 + Self::SEEDING_FRAMES) * self.size
    }

    /// Works towards a codebook in `layer`, which takes [`Dense::parameters`] of the features and
    /// the size. The frames must be finite, and in random order because seeding reads only the first.
    pub fn step(
        &mut self,
        kernel: Kernel,
        frames: Frames<'_>,
        (layer, memory): (&mut [f32], &mut [f32]),
        budget: &mut Budget,
    ) -> Poll<Result<(), Error>> {
        let (features, size) = (frames.width(), self.size);
        ensure((1..=limits::SYMBOLS).contains(&size), Error::Limit)?;
        ensure(
            frames.count() > 0 && layer.len() == Dense::parameters(features, size),
            Error::Shape,
        )?;
        let mut arena = Arena::new(memory, self.words(features))?;
        let (rows, scores) = (arena.take(features), arena.take(size));
        let (centres, sums): (&mut [f32], &mut [f32]) =
            (arena.take(size * features), arena.take(size * features));
        let counts: &mut [f32] = arena.take(size);
        let distances = arena.take(frames.count().min(Self::SEEDING_FRAMES * size));
        dispatch!(kernel, lanes => {
            ready!(self.seed_centres(frames, centres, distances, budget));
            while self.pass < size + self.rounds {
                ready!(budget.spend(BLOCK * features * size / kernel.lanes()));
                if self.frame == 0 {
                    write_layer(centres, features, layer);
                    sums.fill(0.0);
                    counts.fill(0.0);
                }
                let nearest = Codebook(Dense::new(layer, size)?).nearest(lanes, frames, self.frame, rows, scores);
                for (frame, symbol) in frames.iter().skip(self.frame).zip(nearest) {
                    let Some(count) = counts.get_mut(symbol as u32 as usize) else { continue };
                    *count += 1.0;
                    for (sum, x) in sums[symbol as u32 as usize * features..].iter_mut().zip(frame) {
                        *sum += x;
                    }
                }
                if self.advance(frames.count()) {
                    move_centres(centres, sums, counts);
                }
            }
            write_layer(centres, features, layer);
            Poll::Ready(Ok(()))
        })
    }

    /// Moves on by a block, and says whether that ended the pass.
    fn advance(&mut self, frames: usize) -> bool {
        self.frame += BLOCK;
        let ended = self.frame >= frames;
        if ended {
            (self.pass, self.frame) = (self.pass + 1, 0);
        }
        ended
    }

    /// Draws each centre with a chance proportional to its squared distance from those before.
    #[inline(always)]
    fn seed_centres(
        &mut self,
        frames: Frames<'_>,
        centres: &mut [f32],
        distances: &mut [f32],
        budget: &mut Budget,
    ) -> Poll<()> {
        let features = frames.width();
        while self.pass < self.size {
            ready!(budget.spend(BLOCK * features));
            let centre = &mut centres[self.pass * features..][..features];
            if self.frame == 0 {
                if self.pass == 0 {
                    distances.fill(f32::MAX / 1e9);
                }
                let mut target =
                    Random::new(self.seed, self.pass).unit() * distances.iter().sum::<f32>();
                let drawn = distances.iter().position(|distance| {
                    target -= distance;
                    target <= 0.0
                });
                centre.copy_from_slice(frames.get(drawn.unwrap_or(0)));
            }
            for (least, frame) in
                distances.iter_mut().zip(frames.iter()).skip(self.frame).take(BLOCK)
            {
                *least = math::min(squared_distance(frame, centre), *least);
            }
            self.advance(distances.len());
        }
        Poll::Ready(())
    }
}

#[inline(always)]
fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        for i in 0..8 {
            sums[i] += (a[i] - b[i]) * (a[i] - b[i]);
        }
    }
    a_rest.iter().zip(b_rest).map(|(a, b)| (a - b) * (a - b)).chain(sums).sum()
}

/// Moves each centre to the mean of its frames. One that has none stays.
fn move_centres(centres: &mut [f32], sums: &[f32], counts: &[f32]) {
    let features = centres.len() / counts.len();
    for ((centre, sum), &count) in
        centres.chunks_mut(features).zip(sums.chunks(features)).zip(counts)
    {
        if count > 0.0 {
            centre.iter_mut().zip(sum).for_each(|(centre, sum)| *centre = sum / count);
        }
    }
}

fn write_layer(centres: &[f32], features: usize, layer: &mut [f32]) {
    let size = centres.len() / features;
    for (symbol, centre) in centres.chunks(features).enumerate() {
        let bias = -0.5 * centre.iter().map(|x| x * x).sum::<f32>();
        let column = layer.iter_mut().skip(symbol).step_by(size);
        column.zip(centre.iter().chain([&bias])).for_each(|(entry, value)| *entry = *value);
    }
}
