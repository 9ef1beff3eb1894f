//! The links of a dense prior as a matrix, which a host multiplies several times faster.

use super::{Automaton, Link};
use crate::Error;
use crate::arena::Arena;

/// Targets whose sums stay in registers together.
pub(crate) const TILE: usize = 4;
/// Following a link costs as much as this many entries of a table.
const ENTRIES_PER_LINK: usize = 4;

/// Which way a link is followed.
#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Forward,
    Backward,
}

/// For each direction, for each tile of targets, for each source: the chances. Empty if the links
/// serve instead, and of no size at all on a microcontroller, where they always do.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Table<'a>([&'a [[f32; TILE]]; if cfg!(feature = "simd") { 2 } else { 0 }]);

impl Link {
    /// Its source and its target.
    #[inline(always)]
    pub(crate) fn ends(&self, direction: Direction) -> (usize, usize) {
        match direction {
            Direction::Forward => (self.from(), self.to()),
            Direction::Backward => (self.to(), self.from()),
        }
    }
}

impl<'a> Automaton<'a> {
    /// The words that [`Self::tabulated`] needs: none where a table would not be faster.
    pub fn table_words(self) -> usize {
        let entries = self.nodes().len() * self.nodes().len().next_multiple_of(TILE);
        let pays = entries <= ENTRIES_PER_LINK * self.links().len();
        if pays { self.table.0.len() * entries } else { 0 }
    }

    /// The same prior, which the decoders and the search run faster if most nodes are linked.
    pub fn tabulated(mut self, memory: &'a mut [f32]) -> Result<Self, Error> {
        let (words, nodes, links) = (self.table_words(), self.nodes().len(), self.links());
        let mut arena = Arena::new(memory, words)?;
        for (table, direction) in
            self.table.0.iter_mut().zip([Direction::Forward, Direction::Backward])
        {
            let tiles: &mut [[f32; TILE]] = arena.take(words / (2 * TILE));
            tiles.fill([0.0; TILE]);
            for link in links {
                let (source, target) = link.ends(direction);
                if let Some(tile) = tiles.get_mut(target / TILE * nodes + source) {
                    tile[target % TILE] += link.chance();
                }
            }
            *table = tiles;
        }
        Ok(self)
    }

    #[inline(always)]
    pub(crate) fn table(self, direction: Direction) -> &'a [[f32; TILE]] {
        self.table.0.get(direction as usize).copied().unwrap_or_default()
    }
}
