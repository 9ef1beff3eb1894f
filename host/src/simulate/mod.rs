//! Seeded machines with noisy sensors, for the demo and for tests.
//!
//! ```
//! use labelfree::simulate::Machine;
//!
//! let washer = Machine { noise: 0.5, ..Machine::washer() };
//! let log = washer.record(3, 7);
//! assert_eq!(log.truth.len(), log.inputs.frames());
//! assert_eq!(washer.prior()?.labels()[0], "idle");
//! # Ok::<(), labelfree::Error>(())
//! ```

mod faults;
mod kinds;
mod machine;
mod sensors;

pub use kinds::{Kind, Scenario};
pub use machine::{Lasts, Log, Machine, Phase};
pub use sensors::{Distractor, Thermometer, smooth_noise};
