//! Runs the core's annealing from many starts, on all cores, until they agree.

use labelfree_core::cipher::{Annealing, Cipher, Fitness, Judgement, Solution, judge};
use labelfree_core::{Budget, Verdict};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::Result;

/// Starts that are made between two looks at the result.
const STARTS: usize = 4;
/// The search ends once this many starts have found the best key.
const AGREEING: usize = 3;
/// An account that trails by this many nats a place is dropped: the leader has begun to read.
const OUTCLASSED: f32 = 0.4;
/// Each round makes this many more sweeps than the one before.
const SWEEPS: usize = 30;
/// A text that does not begin to read is given up after this many sweeps times places in a start.
/// That is every round for a hundred symbols, and one for a thousand, where more would take minutes.
const PATIENCE: usize = 3_000_000;

/// How hard to search.
#[derive(Clone, Copy, Debug)]
pub(super) struct Effort {
    /// The most rounds of starts.
    pub rounds: usize,
    /// The starts read no more places than this. Only the best key is carried on to the rest.
    pub places: usize,
}

/// The best key for the best of several accounts of one text.
#[derive(Clone, Debug)]
pub(super) struct Solved {
    /// The index of that account.
    pub account: usize,
    pub key: Vec<u8>,
    /// The verdict, and the gain for each place and the doubt that it rests on.
    pub verdict: Verdict,
    pub fitness: Fitness,
    pub starts: usize,
    pub found: usize,
}

/// The keys found so far for one account.
struct Solver<'a> {
    account: usize,
    cipher: Cipher<'a>,
    keys: Vec<(Vec<u8>, Fitness)>,
}

/// Searches the accounts side by side, until the starts of the one that leads agree.
pub(super) fn solve(accounts: &[Cipher<'_>], effort: Effort, seed: u64) -> Result<Solved> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let opening = |whole: &Cipher<'_>| whole.tokens.len().min(effort.places);
    let mut solvers: Vec<_> = (accounts.iter().enumerate())
        .map(|(account, whole)| Solver {
            account,
            cipher: Cipher { tokens: &whole.tokens[..opening(whole)], ..*whole },
            keys: Vec::new(),
        })
        .collect();
    for round in 1..=effort.rounds {
        let starts = std::array::from_fn(|_| Annealing::new(rng.random(), round * SWEEPS));
        solvers.par_iter_mut().try_for_each(|solver| solver.extend(starts))?;
        solvers.sort_by(|a, b| b.gain().total_cmp(&a.gain()));
        let Judgement { found, verdict, .. } = solvers[0].judge();
        let with_next = (1..=round + 1).sum::<usize>() * SWEEPS * solvers[0].cipher.tokens.len();
        if found >= AGREEING || verdict == Verdict::NoFit && with_next > PATIENCE {
            break;
        }
        let least = solvers[0].gain() - OUTCLASSED;
        solvers.retain(|solver| solver.gain() >= least);
    }
    let (solver, account) = (&solvers[0], solvers[0].account);
    let whole = &accounts[account];
    let Judgement { verdict, winner, found } = solver.judge();
    let mut key = winner.key.to_vec();
    if opening(whole) < whole.tokens.len() && solver.gain() > 0.0 {
        (key, _) = run(Annealing::climb(), whole, key)?;
    }
    let fitness = Fitness { gain: solver.gain(), ..winner.fitness };
    Ok(Solved { account, key, verdict, fitness, starts: solver.keys.len(), found })
}

impl Solver<'_> {
    fn judge(&self) -> Judgement<'_> {
        let solutions: Vec<_> =
            self.keys.iter().map(|(key, fitness)| Solution { key, fitness: *fitness }).collect();
        judge(&self.cipher, &solutions).expect("a round has starts")
    }

    /// The best gain for each place.
    fn gain(&self) -> f32 {
        let best = self.keys.iter().map(|(_, fitness)| fitness.gain).fold(f32::MIN, f32::max);
        best / self.cipher.tokens.len() as f32
    }

    fn extend(&mut self, starts: [Annealing; STARTS]) -> Result<()> {
        let run = |annealing| run(annealing, &self.cipher, vec![0; self.cipher.given.len()]);
        self.keys.extend(starts.into_par_iter().map(run).collect::<Result<Vec<_>>>()?);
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
