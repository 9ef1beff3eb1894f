//! Learn a classifier with no labelled data, from unlabelled recordings and knowledge of how the
//! labels follow each other.
//!
//! ```no_run
//! use labelfree::{Decode, Fitter, Prior, Recording};
//!
//! let prior = Prior::read("washer/prior.toml")?;
//! let fit = Fitter::new(&prior).fit(&Recording::read("washer/inputs.csv")?)?;
//! let model = fit.trusted()?;
//! model.save("washer.lfm")?;
//!
//! let prediction = model.predict(&Recording::read("washer/test.csv")?, Decode::Smooth)?;
//! println!("it starts in {}", model.labels()[usize::from(prediction.labels[0])]);
//! # Ok::<(), labelfree::Error>(())
//! ```
//!
//! This crate reads files, allocates memory and runs threads. The algorithms are in
//! [`labelfree_core`], which needs none of those.

mod cadence;
mod clocks;
pub mod decipher;
pub mod embed;
mod encoder;
mod error;
mod evaluate;
pub mod export;
pub mod files;
mod fit;
mod layers;
mod memory;
mod method;
mod model;
pub mod names;
mod pace;
pub mod paper;
mod predict;
pub mod pretrain;
mod prior;
mod recording;
mod reference;
mod replay;
pub mod report;
pub mod simulate;
pub mod verify;
mod window;

pub use error::{Error, Result};
pub use evaluate::{ClassScore, Evaluation};
pub use files::Reader;
pub use fit::{Adaptation, CandidateScore, Decision, Findings, Fit, Fitter, Question};
pub use labelfree_core::search::Known;
pub use labelfree_core::window::Window;
pub use labelfree_core::{self, Verdict};
pub use model::Model;
pub use predict::{Decode, Labelled, Prediction};
pub use prior::{Prior, State};
pub use recording::Recording;
pub use replay::{Accuracy, Event, Replay, Trace};
