//! Learning features from unlabelled frames or text, with no prior.
//!
//! | Model | What is maximised | Trained by |
//! |---|---|---|
//! | [`Autoencoder`] | minus the squared error of its reconstruction | [`Epochs`] |
//! | [`Rbm`] | the likelihood, roughly, by contrastive divergence | [`Epochs`] |
//! | [`Ranker`], for word embeddings | the lead of real windows over corrupted ones | [`Ranking`] |
//!
//! A stacked autoencoder or a deep belief network is one of the first two for each layer in turn,
//! each trained on the units of the one before.

mod autoencoder;
mod epochs;
mod ranking;
mod rbm;

pub use autoencoder::Autoencoder;
pub use epochs::{Epochs, Schedule, Unlabelled};
pub use ranking::{Ranker, Ranking, Windows};
pub use rbm::{Rbm, Visible};
