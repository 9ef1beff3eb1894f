//! The method of Chen, Huang, He, Gao and Deng (2016) as published, and its experiments.
//!
//! ```
//! use labelfree::paper::{Method, Task, Transitions};
//!
//! let chain = Transitions::chosen();
//! let task = Task::draw(&chain, 0)?;
//! let trained = Method::default().train(&chain.prior()?, task.inputs(), 0)?;
//! assert_eq!(task.error(trained.view()?)?, 0.0);
//! # Ok::<(), labelfree::Error>(())
//! ```

mod chains;
mod figure;
mod landscape;
mod noise;
mod task;
mod weights;

use serde::Serialize;

pub use self::chains::{Solved, random_chains};
pub use self::figure::Figure;
use self::figure::Panel;
pub use self::task::{Family, Task, Transitions};
use crate::Result;
pub use crate::method::{Method, Optimiser, Trained};

/// A run solves a task if it gets less than this much of the test sequence wrong.
const SOLVED: f64 = 0.01;

/// Something that the paper says, and what was measured of it.
#[derive(Clone, Debug, Serialize)]
pub struct Claim {
    /// The section that says it.
    pub section: &'static str,
    /// What it says.
    pub claim: &'static str,
    /// What was measured.
    pub found: String,
    /// Whether that bears it out.
    pub holds: bool,
}

/// Section 5 of the paper, on [`Transitions::chosen`].
#[derive(Clone, Debug, Default)]
pub struct Reproduction {
    /// The plots, with their data.
    pub figures: Vec<Figure>,
    /// The claims, in the paper's order.
    pub claims: Vec<Claim>,
}

impl Reproduction {
    /// Runs every experiment. The same seed gives the same result, on any number of threads.
    pub fn run(seed: u64) -> Result<Self> {
        let (chain, mut found) = (Transitions::chosen(), Self::default());
        let task = Task::draw(&chain, seed)?;
        let rows = chain.rows().map(|row| row.iter().copied().map(f64::from).collect()).collect();
        let panel = Panel::matrix("Probability of the next label", ["next label", "label"], rows);
        found.figures.push(Figure { name: "figure-1-chain", panels: vec![panel] });
        let local_optimum = weights::run(&chain, &task, seed, &mut found)?;
        landscape::run(&chain, &task, &local_optimum, seed, &mut found)?;
        noise::run(&chain, seed, &mut found)?;
        found.figures.sort_by_key(|figure| figure.name);
        found.claims.sort_by_key(|claim| claim.section);
        Ok(found)
    }

    fn claim(&mut self, section: &'static str, claim: &'static str, holds: bool, found: String) {
        self.claims.push(Claim { section, claim, found, holds });
    }
}

/// The seed of one of many runs, which no nearby `seed` shares.
fn seed_of(seed: u64, run: usize) -> u64 {
    seed.rotate_left(32) ^ run as u64
}
