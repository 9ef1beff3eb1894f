//! How a learner's memory is laid out: what a checkpoint holds, then the prior, then scratch.

use bytemuck::{Pod, Zeroable};

use super::Shape;
use super::attempt::Attempt;
use super::codebook::Entries;
use super::glide::Glides;
use super::labeller::{Knowledge, Window};
use super::pause::{Pace, Watch};
use super::schedule::Schedule;
use super::signal::Signal;
use super::store::Store;
use super::teacher::Tables;
use crate::arena::{Arena, words};
use crate::prior::{self, Automaton, Dwell, Link, Node};
use crate::{Error, math};

pub(super) struct Parts<'a> {
    pub schedule: &'a mut Schedule,
    pub signal: Signal<'a>,
    pub glides: Glides<'a>,
    pub watch: Watch<'a>,
    pub entries: Entries<'a>,
    pub store: Store<'a>,
    pub model: Knowledge<'a>,
    /// The table of the latest search's winner, which the next search must confirm.
    pub proposal: Tables<'a>,
    /// The prior of the stream, and that of the store, where pauses are short.
    pub priors: [Prior<'a>; 2],
    pub window: Window<'a>,
    pub frame: &'a mut [f32],
    pub search: &'a mut [f32],
}

impl<'a> Parts<'a> {
    /// The words at the start that a checkpoint holds.
    pub const fn lasting_words(shape: Shape) -> usize {
        words::<Schedule>(1)
            + Signal::words(shape)
            + Glides::words(shape)
            + Watch::words(shape)
            + Entries::words(shape)
            + Store::words(shape)
            + Knowledge::words(shape)
            + Tables::words(shape)
    }

    pub const fn words(shape: Shape) -> usize {
        Self::lasting_words(shape)
            + 2 * Prior::words(shape)
            + Window::words(shape)
            + shape.features
            + Attempt::words(shape)
    }

    #[inline(never)]
    pub fn cut(shape: Shape, memory: &'a mut [f32]) -> Option<Self> {
        let arena = &mut Arena::new(memory, Self::words(shape)).ok()?;
        Some(Self {
            schedule: arena.one()?,
            signal: Signal::cut(shape, arena)?,
            glides: Glides::cut(shape, arena)?,
            watch: Watch::cut(shape, arena)?,
            entries: Entries::cut(shape, arena)?,
            store: Store::cut(shape, arena)?,
            model: Knowledge::cut(shape, arena)?,
            proposal: Tables::cut(shape, arena)?,
            priors: [Prior::cut(shape, arena)?, Prior::cut(shape, arena)?],
            window: Window::cut(shape, arena),
            frame: arena.part(shape.features),
            search: arena.part(Attempt::words(shape)),
        })
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    pace: Pace,
    links: u32,
}

/// A copy of the user's prior, with one node for each class.
pub(super) struct Prior<'a> {
    header: &'a mut Header,
    nodes: &'a mut [Node],
    links: &'a mut [Link],
}

impl<'a> Prior<'a> {
    const fn most_links(shape: Shape) -> usize {
        shape.classes * shape.classes.saturating_sub(1)
    }

    const fn words(shape: Shape) -> usize {
        words::<Header>(1) + words::<Node>(shape.classes) + words::<Link>(Self::most_links(shape))
    }

    fn cut(shape: Shape, arena: &mut Arena<'a>) -> Option<Self> {
        Some(Self {
            header: arena.one()?,
            nodes: arena.part(shape.classes),
            links: arena.part(Self::most_links(shape)),
        })
    }

    pub fn write(&mut self, prior: Automaton<'_>, states: usize) -> Result<(), Error> {
        let links = prior::condense(prior, states, self.nodes, self.links)? as u32;
        *self.header = Header { pace: Pace::of(prior), links };
        Ok(())
    }

    /// Makes open-ended runs no longer on average than they are in the store.
    pub fn shorten_pauses(&mut self) {
        let short = Dwell::at_least(0.4 * self.pace().hold as f32);
        let links = self.links.get_mut(..self.header.links as usize).unwrap_or_default();
        prior::retime(self.nodes, links, &|dwell| match short {
            Ok(short) if dwell.is_open_ended() && short.mean() < dwell.mean() => {
                short.in_stages(dwell.stages())
            }
            _ => dwell,
        });
    }

    #[inline(never)]
    pub fn automaton(&self) -> Automaton<'_> {
        Automaton::condensed(self.nodes, math::row(self.links, self.header.links as usize, 0))
    }

    #[inline(never)]
    pub fn pace(&self) -> Pace {
        self.header.pace
    }
}
