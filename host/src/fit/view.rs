//! The sample under one kind of scaling, and the symbols that it is turned into.

use std::collections::HashMap;

use labelfree_core::network::Network;
use labelfree_core::prior::Automaton;
use labelfree_core::scaling::Scaling;
use labelfree_core::search::{
    Codebook, KMeans, Weights, is_sluggish, mark_jumps, mark_jumps_scratch, noise_correlation,
};
use labelfree_core::{Budget, Dense, Frames, Kernel, Token};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::features::Features;
use super::sample::Sample;
use crate::decipher::labels::by_key;
use crate::encoder::Encoded;
use crate::memory::Memory;
use crate::{Recording, Result};

/// A codebook is trained on this many frames for each entry, in this many rounds.
const FRAMES_PER_ENTRY: usize = 100;
const KMEANS_ROUNDS: usize = 10;

pub(super) struct View {
    pub scaling: Scaling,
    pub encoded: Encoded,
    /// The input itself, if `encoded` holds a network's features of it.
    pub raw: Option<Encoded>,
    /// The features that would mislead a search.
    pub sluggish: Vec<usize>,
    /// `encoded` without those, if there are some of them and some others.
    steady: Option<Encoded>,
    pub weights: Weights,
    /// For symbols that each stand for one label, the searched frames' labels under the best key.
    pub keyed: Option<Vec<u8>>,
    /// For frames, tokens that hold only their jump levels.
    jumps: Vec<Token>,
}

impl View {
    pub fn new(
        inputs: &Recording,
        (features, network): (&Features, Network<'_>),
        sample: &Sample,
        scaling: Scaling,
        prior: Automaton<'_>,
    ) -> Result<Self> {
        let (encoder, sequences) = (features.encoder(inputs, scaling)?, inputs.sequences());
        let (mut encoded, mut scales) = (encoder.empty(), HashMap::new());
        for piece in &sample.pieces {
            let index = sequences.index_of(piece.start);
            let scale = scales
                .entry(index)
                .or_insert_with(|| encoder.begin(sequences.get(index).unwrap_or_default(), false));
            encoder.encode(piece.clone(), scale, &mut encoded);
        }
        if (0..sample.all().frames()).all(|frame| encoded.is_missing(frame)) {
            return Err(inputs.error("every frame lacks a value; is a column empty?"));
        }
        let input = encoded.frames().map(|frames| (frames, sample.searched()));
        let is_sluggish = |&at: &usize| input.is_some_and(|input| is_sluggish(prior, input, at));
        let sluggish: Vec<_> = (0..encoded.width).filter(is_sluggish).collect();
        let through = |encoded: &mut Encoded| {
            let mapped = (!network.is_empty()).then(|| encoded.through(network)).transpose()?;
            Result::<_>::Ok(mapped.map(|mapped| std::mem::replace(encoded, mapped)))
        };
        let mut steady =
            (1..encoded.width).contains(&sluggish.len()).then(|| encoded.without(&sluggish));
        steady.as_mut().map(through).transpose()?;
        let raw = through(&mut encoded)?;
        let searched = steady.as_ref().unwrap_or(&encoded).frames();
        let mut jumps = vec![Token::MISSING; sample.all().frames()];
        if let Some(frames) = searched.filter(|_| prior.labels_persist()) {
            mark_jumps(
                frames,
                sample.all(),
                &mut jumps,
                &mut Memory::new(mark_jumps_scratch(frames.width())),
            )?;
        }
        let correlation =
            searched.map_or(1.0, |frames| noise_correlation(frames, sample.searched()));
        let keyed = by_key(prior, encoded.inputs(), sample.searched())?;
        // Symbols that a key reads have no noise to share with their neighbours.
        let weights = match keyed {
            Some(_) => Weights { search: 1.0, decode: 1.0 },
            None => Weights::new(prior, correlation),
        };
        Ok(Self { scaling, encoded, raw, sluggish, steady, weights, keyed, jumps })
    }

    /// Whether a search has nothing but sluggish features to go by.
    pub fn is_all_sluggish(&self) -> bool {
        !self.sluggish.is_empty() && self.steady.is_none()
    }

    /// How many frames are missing.
    pub fn missing(&self) -> usize {
        (0..self.encoded.inputs().count()).filter(|&frame| self.encoded.is_missing(frame)).count()
    }

    /// Those of the first `frames` that are not missing, in random order.
    pub fn shuffled(&self, frames: usize, seed: u64) -> Vec<usize> {
        let mut order: Vec<usize> =
            (0..frames).filter(|&frame| !self.encoded.is_missing(frame)).collect();
        order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        order
    }

    /// The tokens of the first `frames` under a new codebook of `size` entries.
    /// Symbols are their own tokens.
    pub fn quantise(&self, frames: usize, size: usize, seed: u64) -> Result<Vec<Token>> {
        let searched = self.steady.as_ref().unwrap_or(&self.encoded);
        let Some(all) = searched.frames() else {
            return Ok(self.encoded.tokens[..frames].to_vec());
        };
        let mut order = self.shuffled(all.count(), seed);
        order.truncate(size * FRAMES_PER_ENTRY);
        let (picked, kernel) = (searched.select(&order), Kernel::best());
        let picked = Frames::new(&picked.values, all.width())?;
        let mut kmeans = KMeans::new(size, KMEANS_ROUNDS, seed);
        let mut layer = vec![0.0; Dense::parameters(all.width(), size)];
        let mut memory = Memory::new(kmeans.words(all.width()));
        Budget::finish(|budget| kmeans.step(kernel, picked, (&mut layer, &mut memory), budget))?;
        let mut tokens = self.jumps[..frames].to_vec();
        Codebook(Dense::new(&layer, size)?).encode(
            kernel,
            all.slice(0..frames),
            &mut tokens,
            &mut memory,
        )?;
        Ok(tokens)
    }
}
