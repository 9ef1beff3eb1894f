//! What is known of the labels, as one sparse automaton.
//!
//! A transition matrix ([`from_matrix`]), label sequences ([`from_labels`]) and written states
//! ([`Builder`]) all compile to an [`Automaton`], so each decoder is written once.
//!
//! ```
//! use labelfree_core::prior::{Builder, Dwell, Link, Node};
//!
//! let (mut nodes, mut links) = ([Node::EMPTY; 2], [Link::EMPTY; 2]);
//! let mut pump = Builder::new(&mut nodes, &mut links);
//! let off = pump.node(0, Dwell::at_least(50.0)?)?;
//! let on = pump.node(1, Dwell::between(8.0, 12.0)?)?;
//! pump.link(off, on, 1.0)?;
//! pump.link(on, off, 1.0)?;
//! assert_eq!(pump.finish()?.classes(), 2);
//! # Ok::<(), labelfree_core::Error>(())
//! ```

mod automaton;
mod builder;
mod contexts;
mod dwell;
mod ngram;
mod retime;
mod table;

pub use automaton::{Automaton, Link, Node};
pub use builder::{Builder, first_order, from_matrix};
pub use dwell::Dwell;
pub use ngram::{from_labels, from_labels_scratch};
pub(crate) use retime::{condense, retime};
pub(crate) use table::{Direction, TILE};

use core::ops::Range;

/// The runs of equal labels in a sequence.
pub fn runs(labels: &[u8]) -> impl Iterator<Item = (u8, Range<usize>)> + '_ {
    let mut end = 0;
    core::iter::from_fn(move || {
        let (start, (&label, rest)) = (end, labels.get(end..)?.split_first()?);
        end += 1 + rest.iter().position(|&other| other != label).unwrap_or(rest.len());
        Some((label, start..end))
    })
}
