//! Beyond one chosen chain: how often the published method, and the default search, solve the task.

use labelfree_core::Verdict;
use rayon::prelude::*;
use serde::Serialize;

use super::{Family, Method, SOLVED, Task, Transitions, seed_of};
use crate::Result;

const CLASSES: [usize; 2] = [4, 8];
const FAMILIES: [Family; 3] = [Family::Dense, Family::Peaked, Family::Persistent];
/// Starts of the published method, for each chain and λ.
const STARTS: usize = 2;
/// The maps from symbols to labels are only ranked up to this many classes.
const RANKED_CLASSES: usize = 4;

/// The results on random chains of one size and family. Solved means under 1% test error.
#[derive(Clone, Debug, Serialize)]
pub struct Solved {
    /// The labels of each chain.
    pub classes: usize,
    /// How the chains were drawn.
    pub family: Family,
    /// How many were.
    pub chains: usize,
    /// Those where no map from symbols to labels beats the truth under (2), if they were ranked.
    pub truth_is_best: Option<usize>,
    /// The share of starts that the published method solves, for each of [`Self::LAMBDAS`].
    pub published: [f64; 4],
    /// Chains that the default search solves.
    pub search: usize,
    /// Its fits that are trusted.
    pub trusted: usize,
    /// Those that are trusted and not solved.
    pub wrongly_trusted: usize,
}

impl Solved {
    /// The λ that the published method is run with.
    pub const LAMBDAS: [f32; 4] = [0.0, 1.0, 3.0, 30.0];
}

struct Trial {
    truth_is_best: bool,
    solved_starts: [usize; 4],
    is_solved: bool,
    is_trusted: bool,
}

/// Runs both on `chains` chains of each family, at 4 classes and at 8.
///
/// `progress` is called, from any thread, with each further fraction of the work that is done.
pub fn random_chains(
    chains: usize,
    seed: u64,
    progress: &(dyn Fn(f32) + Sync),
) -> Result<Vec<Solved>> {
    let kinds = CLASSES.into_iter().flat_map(|classes| FAMILIES.map(|family| (classes, family)));
    let row = |(row, (classes, family))| {
        let trials = (0..chains).into_par_iter().map(|chain| {
            let trial = trial(family, classes, seed_of(seed, row * chains + chain));
            progress(1.0 / (CLASSES.len() * FAMILIES.len() * chains) as f32);
            trial
        });
        let trials: Vec<Trial> = trials.collect::<Result<_>>()?;
        let count = |test: fn(&&Trial) -> bool| trials.iter().filter(test).count();
        Ok(Solved {
            classes,
            family,
            chains,
            truth_is_best: (classes <= RANKED_CLASSES).then(|| count(|trial| trial.truth_is_best)),
            published: std::array::from_fn(|lambda| {
                let solved: usize = trials.iter().map(|trial| trial.solved_starts[lambda]).sum();
                solved as f64 / (STARTS * chains).max(1) as f64
            }),
            search: count(|trial| trial.is_solved),
            trusted: count(|trial| trial.is_trusted),
            wrongly_trusted: count(|trial| trial.is_trusted && !trial.is_solved),
        })
    };
    kinds.enumerate().map(row).collect()
}

fn trial(family: Family, classes: usize, seed: u64) -> Result<Trial> {
    let chain = Transitions::random(family, classes, seed);
    let (task, prior) = (Task::draw(&chain, seed)?, chain.prior()?);
    let mut solved_starts = [0; 4];
    for (solved, lambda) in solved_starts.iter_mut().zip(Solved::LAMBDAS) {
        for start in 0..STARTS {
            let method = Method { lambda, ..Method::default() };
            let trained = method.train(&prior, task.inputs(), seed_of(seed, start))?;
            *solved += usize::from(task.error(trained.view()?)? < SOLVED);
        }
    }
    let (error, verdict) = task.search(&prior, seed)?;
    Ok(Trial {
        truth_is_best: classes <= RANKED_CLASSES && task.rank_of_truth(&chain) == 1,
        solved_starts,
        is_solved: error < SOLVED,
        is_trusted: verdict == Verdict::Trusted,
    })
}
