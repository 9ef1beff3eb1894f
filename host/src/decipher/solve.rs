//! Runs the core's annealing from many starts, on all cores, until they agree.

use labelfree_core::Budget;
use labelfree_core::cipher::{Annealing, Cipher, Fitness, Judgement, Solution, judge};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::Result;

/// Starts that are made between two looks at the result.
const STARTS: usize = 4;
/// The search ends once this many starts have found the best key.
const AGREEING: usize = 3;
/// Each round makes this many more sweeps than the one before.
const SWEEPS: usize = 30;

/// How hard to search.
#[derive(Clone, Copy, Debug)]
pub(super) struct Effort {
    /// The most rounds of starts.
    pub rounds: usize,
    /// Annealing reads this many places for each symbol. Only the last climb reads the rest.
    pub places_per_symbol: usize,
}

/// The keys found so far for one cipher.
#[derive(Clone, Debug)]
pub(super) struct Solver<'a> {
    cipher: Cipher<'a>,
    keys: Vec<(Vec<u8>, Fitness)>,
}

/// Searches rival accounts of one text side by side, and returns the best with its index.
pub(super) fn solve<'a>(
    ciphers: &[Cipher<'a>],
    effort: Effort,
    seed: u64,
) -> Result<(usize, Solver<'a>)> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut solvers: Vec<_> =
        ciphers.iter().map(|&cipher| Solver { cipher, keys: vec![] }).collect();
    let mut best = 0;
    for round in 1..=effort.rounds {
        let starts = std::array::from_fn(|_| Annealing::new(rng.random(), round * SWEEPS));
        solvers.par_iter_mut().try_for_each(|solver| solver.extend(starts, effort))?;
        let gains: Vec<_> =
            solvers.iter().map(|solver| solver.judge().winner.fitness.gain).collect();
        best = (0..gains.len()).max_by(|&a, &b| gains[a].total_cmp(&gains[b])).unwrap_or(0);
        if solvers[best].judge().found >= AGREEING {
            break;
        }
    }
    Ok((best, solvers.swap_remove(best)))
}

impl Solver<'_> {
    pub fn starts(&self) -> usize {
        self.keys.len()
    }

    pub fn judge(&self) -> Judgement<'_> {
        let solutions: Vec<_> =
            self.keys.iter().map(|(key, fitness)| Solution { key, fitness: *fitness }).collect();
        judge(&self.cipher, &solutions).expect("a round has starts")
    }

    fn extend(&mut self, starts: [Annealing; STARTS], effort: Effort) -> Result<()> {
        let (whole, symbols) = (self.cipher, self.cipher.given.len());
        let opening = whole.tokens.get(..effort.places_per_symbol * symbols);
        let keys = starts.into_par_iter().map(|annealing| match opening {
            None => run(annealing, &whole, vec![0; symbols]),
            Some(tokens) => {
                let (key, _) = run(annealing, &Cipher { tokens, ..whole }, vec![0; symbols])?;
                run(Annealing::climb(), &whole, key)
            }
        });
        self.keys.extend(keys.collect::<Result<Vec<_>>>()?);
        Ok(())
    }
}

fn run(
    mut annealing: Annealing,
    cipher: &Cipher<'_>,
    mut key: Vec<u8>,
) -> Result<(Vec<u8>, Fitness)> {
    let mut memory = vec![0.0; Annealing::words(cipher)];
    let fitness = Budget::finish(|budget| annealing.step(cipher, (&mut key, &mut memory), budget))?;
    Ok((key, fitness))
}
