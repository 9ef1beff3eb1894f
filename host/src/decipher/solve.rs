//! Runs the core's annealing from many starts, on all cores, until they agree.

use labelfree_core::Budget;
use labelfree_core::cipher::{Annealing, Cipher, Fitness, Judgement, Solution, judge};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::Result;

/// Starts that are made between two looks at the result, and the most rounds of them.
const STARTS: usize = 4;
const ROUNDS: usize = 6;
/// The search ends once this many starts have found the best key.
const AGREEING: usize = 3;
/// Each round makes this many more sweeps than the one before.
const SWEEPS: usize = 30;
/// Annealing reads this many places for each symbol. Only the last climb reads the rest.
const PLACES_PER_SYMBOL: usize = 40;

/// The keys found so far for one cipher.
#[derive(Clone, Debug)]
pub(crate) struct Solver<'a> {
    cipher: Cipher<'a>,
    keys: Vec<(Vec<u8>, Fitness)>,
}

/// Searches rival accounts of one text side by side, and returns the best with its index.
pub(crate) fn solve<'a>(ciphers: &[Cipher<'a>], seed: u64) -> Result<(usize, Solver<'a>)> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut solvers: Vec<_> =
        ciphers.iter().map(|&cipher| Solver { cipher, keys: vec![] }).collect();
    let mut best = 0;
    for round in 1..=ROUNDS {
        let starts = std::array::from_fn(|_| Annealing::new(rng.random(), round * SWEEPS));
        solvers.par_iter_mut().try_for_each(|solver| solver.extend(starts))?;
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

    fn extend(&mut self, starts: [Annealing; STARTS]) -> Result<()> {
        let (whole, symbols) = (self.cipher, self.cipher.given.len());
        let opening = whole.tokens.get(..PLACES_PER_SYMBOL * symbols);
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
