//! Learns from a stream, one frame at a time, in memory whose size is known at compile time.
//!
//! ```
//! use labelfree_core::Budget;
//! use labelfree_core::learner::{Learner, Shape, Status};
//! use labelfree_core::prior::{Builder, Dwell, Link, Node};
//!
//! let (mut nodes, mut links) = ([Node::EMPTY; 3], [Link::EMPTY; 3]);
//! let mut press = Builder::new(&mut nodes, &mut links);
//! let open = press.node(0, Dwell::between(25.0, 35.0)?)?;
//! let closing = press.node(1, Dwell::between(4.0, 6.0)?)?;
//! let shut = press.node(2, Dwell::between(10.0, 14.0)?)?;
//! for (from, to) in [(open, closing), (closing, shut), (shut, open)] {
//!     press.link(from, to, 1.0)?;
//! }
//!
//! const SHAPE: Shape = Shape { frames: 1024, ..Shape::new(1, 3) };
//! let mut learner = Learner::<1, { SHAPE.words() }>::new();
//! learner.start(SHAPE, press.finish()?, 0)?;
//! let mut last = None;
//! for t in 0..47 * 30 + 20 {
//!     let current = [(0..30, 0.1), (30..35, 2.0), (35..47, 0.8)]
//!         .into_iter()
//!         .find_map(|(phase, amps)| phase.contains(&(t % 47)).then_some(amps));
//!     last = learner.push(&[current.unwrap()]);
//!     while learner.work(Budget::new(2_000)).is_pending() {}
//! }
//! assert_eq!(learner.status(), Status::Trusted);
//! assert_eq!(last.unwrap().class, 0);
//! # Ok::<(), labelfree_core::Error>(())
//! ```
//!
//! | Step | When | Here |
//! |---|---|---|
//! | Scaling, and the level of each jump | every frame | `signal` |
//! | Whether the machine is idle | every frame | `pause` |
//! | Frames to symbols | every frame | `codebook` |
//! | The latest symbols, less the idle ones | every frame | `store` |
//! | Labels, and learning from them | every frame, once trusted | `labeller`, `smoother`, `teacher`, `student` |
//! | The [search](crate::search) and its verdict | in slices, when the store has enough | `attempt`, `effort`, `schedule` |
//! | Which features count | after each search | `relevance`, `glide` |

mod attempt;
#[cfg(feature = "storage")]
mod checkpoint;
mod codebook;
mod effort;
mod glide;
mod labeller;
mod learning;
mod owner;
mod parts;
mod pause;
mod relevance;
mod schedule;
mod shape;
mod signal;
#[cfg(feature = "storage")]
mod slots;
mod smoother;
mod status;
mod store;
mod student;
mod teacher;

#[cfg(feature = "storage")]
pub use checkpoint::{CheckpointError, Restored};
pub use labeller::Label;
pub use learning::Learning;
pub use owner::Learner;
pub use shape::Shape;
#[cfg(feature = "storage")]
pub use slots::Slots;
pub use status::{Progress, Status};
