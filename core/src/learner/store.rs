//! The latest tokens, in order, with the middle of every pause cut out.

use bytemuck::{Pod, Zeroable};

use super::Shape;
use super::pause::Activity;
use crate::Token;
use crate::arena::{Arena, words};
use crate::search::Known;

/// The most sequences. With this many the store counts as full.
pub(super) const SEQUENCES: usize = 32;
/// The most frames with known labels. A further one replaces the oldest.
pub(super) const KNOWN: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Index {
    len: u32,
    /// The tokens up to the end of the latest burst of activity. Those after it may be cut.
    firm: u32,
    sequences: u32,
    known: u32,
    ends: [u32; SEQUENCES],
    /// Each a frame and its class.
    labels: [[u16; 2]; KNOWN],
}

pub(super) struct Store<'a> {
    index: &'a mut Index,
    tokens: &'a mut [Token],
}

impl<'a> Store<'a> {
    pub const fn words(shape: Shape) -> usize {
        words::<Index>(1) + words::<Token>(shape.frames)
    }

    pub fn cut(shape: Shape, arena: &mut Arena<'a>) -> Option<Self> {
        Some(Self { index: arena.one()?, tokens: arena.part(shape.frames) })
    }

    pub fn len(&self) -> usize {
        self.index.len as usize
    }

    pub fn is_full(&self) -> bool {
        self.len() >= self.tokens.len() || self.index.sequences as usize + 1 >= SEQUENCES
    }

    /// Whether its index is one that it could have written. A checkpoint may hold any.
    #[cfg(feature = "storage")]
    pub fn is_sound(&self, classes: usize) -> bool {
        let Index { len, firm, sequences, known, ends, labels } = &*self.index;
        let is_label =
            |&[at, class]: &[u16; 2]| u32::from(at) < *firm && usize::from(class) < classes;
        firm <= len
            && self.len() <= self.tokens.len()
            && ends
                .get(..*sequences as usize)
                .is_some_and(|ends| ends.is_sorted() && ends.last() <= Some(firm))
            && labels.get(..*known as usize).is_some_and(|labels| labels.iter().all(is_label))
    }

    pub fn tokens(&self) -> &[Token] {
        self.tokens.get(..self.len()).unwrap_or_default()
    }

    pub fn tokens_mut(&mut self) -> &mut [Token] {
        self.tokens.get_mut(..self.index.len as usize).unwrap_or_default()
    }

    /// Where the sequences end, the open one included.
    pub fn ends(&self) -> heapless::Vec<usize, SEQUENCES> {
        let closed = self.index.ends.iter().take(self.index.sequences as usize);
        let mut ends = heapless::Vec::new();
        closed.filter(|&&end| end < self.index.len).for_each(|&end| _ = ends.push(end as usize));
        _ = ends.push(self.len());
        ends
    }

    pub fn known(&self) -> heapless::Vec<Known, KNOWN> {
        let mut known = heapless::Vec::new();
        for &[frame, label] in self.index.labels.iter().take(self.index.known as usize) {
            _ = known.push(Known { frame: frame.into(), label: label as u8 });
        }
        known
    }

    /// Appends a token. Of a pause, only the last `lead` to `2 lead` tokens are kept: they hold the
    /// start of the next burst, which is noticed late.
    pub fn push(&mut self, token: Token, known: Option<u8>, activity: Activity, lead: usize) {
        let (len, firm) = (self.len(), self.index.firm as usize);
        if activity == Activity::Paused && len >= firm + 2 * lead {
            move_down(self.tokens, len - lead..len, firm);
            self.index.len = (firm + lead) as u32;
        }
        let at = self.index.len;
        let Some(slot) = self.tokens.get_mut(at as usize) else { return };
        *slot = token;
        self.index.len += 1;
        if activity == Activity::Active || known.is_some() {
            self.index.firm = self.index.len;
        }
        if let Some(label) = known {
            if self.index.known as usize >= KNOWN {
                move_down(&mut self.index.labels, 1..KNOWN, 0);
            }
            let place = (self.index.known as usize).min(KNOWN - 1);
            self.index.labels[place] = [at as u16, label.into()];
            self.index.known = place as u32 + 1;
        }
    }

    /// Ends the open sequence if it has `least` frames or more.
    pub fn end_sequence(&mut self, least: u32) {
        let Index { len, firm, sequences, ends, .. } = self.index;
        let last = ends.get((*sequences as usize).wrapping_sub(1)).copied().unwrap_or(0);
        if let Some(end) = ends.get_mut(*sequences as usize).filter(|_| last + least <= *len) {
            (*end, *firm, *sequences) = (*len, *len, *sequences + 1);
        }
    }

    /// Drops the older half, of the tokens or of the sequences, whichever is more.
    pub fn halve(&mut self) {
        let is_crowded = self.index.sequences as usize > SEQUENCES / 2;
        let by_sequences = if is_crowded { self.index.ends[SEQUENCES / 2 - 1] } else { 0 };
        self.drop_first(by_sequences.max(self.index.len / 2));
    }

    pub fn clear(&mut self) {
        *self.index = Index::zeroed();
    }

    fn drop_first(&mut self, count: u32) {
        let Index { len, firm, sequences, known, ends, labels } = self.index;
        move_down(self.tokens, count as usize..*len as usize, 0);
        (*len, *firm) = (len.saturating_sub(count), firm.saturating_sub(count));

        let gone = ends.iter().take(*sequences as usize).filter(|&&end| end <= count).count();
        move_down(ends, gone..SEQUENCES, 0);
        ends.iter_mut().for_each(|end| *end = end.saturating_sub(count));
        *sequences -= gone as u32;

        let gone =
            labels.iter().take(*known as usize).filter(|[at, _]| u32::from(*at) < count).count();
        move_down(labels, gone..KNOWN, 0);
        labels.iter_mut().for_each(|[at, _]| *at = at.saturating_sub(count as u16));
        *known -= gone as u32;
    }
}

/// `copy_within` towards the start, which does nothing where that would panic.
#[inline(never)]
fn move_down<T: Copy>(values: &mut [T], from: core::ops::Range<usize>, to: usize) {
    if to <= from.start && from.start <= from.end && from.end <= values.len() {
        let cells = core::cell::Cell::from_mut(values).as_slice_of_cells();
        cells.iter().skip(to).zip(&cells[from]).for_each(|(to, from)| to.set(from.get()));
    }
}
