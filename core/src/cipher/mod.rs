//! Finds a key from symbols to letters, where each symbol always stands for the same letter.
//!
//! With a predictor that is a key, and the best generator for it, objective (4) at λ = 1 is
//!
//! `ln p(letters) + Σₛ nₛ ln nₛ − Σ_c n_c ln n_c`,
//!
//! where `nₛ` counts a symbol and `n_c` a letter. That is the log-likelihood of the ciphertext, and
//! it needs no gradient: a change of key is scored by reading again only the places that it touches.
//!
//! | Stage | Here |
//! |---|---|
//! | A corpus, or any prior, to an automaton | [`Counting`], [`Language`] |
//! | One key from one random start | [`Annealing`] |
//! | The verdict on several keys | [`judge`] |

mod anneal;
mod counting;
mod language;
mod reading;
mod verdict;

pub use anneal::{Annealing, Cipher, Fitness};
pub use counting::{Corpus, Counting};
pub use language::{Language, Step};
pub use verdict::{Judgement, Solution, judge};
