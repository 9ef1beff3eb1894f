//! The paper's objectives, with analytic gradients. All are sums over frames, to be maximised.
//!
//! | Equation | Value | Here |
//! |---|---|---|
//! | (1) | `Σₜ ln q(yₜ \| xₜ)` | [`Supervised`] |
//! | (2) | `Σₜ E_q[ln p(yₜ \| yₜ₋₁, …)]` | [`Value::prior_fit`] |
//! | (3) | `Σₜ Σ_y q(y \| xₜ) ln p(xₜ \| y)` | [`Value::regulariser`] |
//! | (4) | (2) + λ · (3) | [`Unsupervised`] |
//!
//! [`Ascent`] is the published method, which climbs (4).
//!
//! Gradients are laid out like the parameters, and are overwritten. Frames must be finite.

mod ascent;
mod chain;
mod supervised;
mod unsupervised;

pub use ascent::{Ascent, Method};
pub use chain::Chain;
pub use supervised::Supervised;
pub use unsupervised::{Gradients, Unsupervised, Value};
