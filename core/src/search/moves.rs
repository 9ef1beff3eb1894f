//! Relabellings of the best candidate, which reach optima that EM cannot walk to.
//!
//! A cycle has one optimum for each shift of the labels along it, and more where one state is
//! split in two while two others share a label. There are too many such moves to polish, so each is
//! first judged by how the candidate's runs would fit the prior under their new names.

use bytemuck::{Pod, Zeroable};

use super::candidate::Parameters;
use super::tally::Tally;
use crate::math;
use crate::prior::Automaton;

/// Judging all moves takes time in the fourth power of the classes.
pub(super) const MOST_CLASSES: usize = 48;

/// For each class, the class whose frames it takes over.
pub(super) type Sources = heapless::Vec<u8, MOST_CLASSES>;

#[derive(Clone, Copy, Debug)]
pub(super) enum Move {
    /// Every label moves this many steps along the cycle.
    Shift(usize),
    Swap(usize, usize),
    /// `length` labels from `first` on move one step. The frames of `first` fall to its neighbours,
    /// and two classes share those at the far end.
    Slide {
        first: usize,
        length: usize,
        forward: bool,
    },
    /// The class is ruled out.
    Drop(usize),
}

impl Move {
    /// A moved candidate starts with more weight on the evidence, so that wrongly stated durations
    /// cannot pull it straight back. Where there are none to speak of, the prior may lead.
    pub fn warmth(prior: Automaton<'_>) -> f32 {
        if prior.is_loose() { 0.3 } else { 2.0 }
    }

    /// Moves are numbered below this.
    pub fn count(classes: usize) -> usize {
        if classes <= MOST_CLASSES { classes * (2 + 3 * classes) } else { 0 }
    }

    /// Shifts and swaps, which only rename classes, are numbered below this.
    pub fn renamings(classes: usize) -> usize {
        Self::count(classes).min(classes * (1 + classes))
    }

    #[inline(never)]
    pub fn numbered(number: usize, classes: usize) -> Self {
        let classes = classes.max(1);
        let (group, class) = (number / classes, number % classes);
        match group.checked_sub(1).map(|group| (group / classes, group % classes)) {
            None => Self::Shift(class),
            Some((0, other)) => Self::Swap(other, class),
            Some((kind @ (1 | 2), more)) => {
                Self::Slide { first: class, length: more + 1, forward: kind == 1 }
            }
            Some(_) => Self::Drop(class),
        }
    }

    /// What the move does to the labelling in `tally`, unless it changes no label's place.
    pub fn sources(self, tally: &Tally<'_>) -> Option<Sources> {
        let mut sources = Sources::new();
        (0..tally.classes.len()).for_each(|class| _ = sources.push(class as u8));
        match self {
            Self::Shift(steps) if steps > 0 => {
                let next = |class, _| match tally.successors(class).any(|count| count > 0.0) {
                    true => math::argmax(tally.successors(class)),
                    false => class,
                };
                sources
                    .iter_mut()
                    .for_each(|source| *source = (0..steps).fold(usize::from(*source), next) as u8);
            }
            Self::Swap(a, b) if a < b && b < sources.len() => sources.swap(a, b),
            Self::Slide { first, length, forward } => {
                let mut class = first;
                for _ in 0..length {
                    let next = tally.classes.get(class)?.neighbours[usize::from(!forward)];
                    if usize::from(next) == first || sources.get(usize::from(next)) != Some(&next) {
                        return None;
                    }
                    (*sources.get_mut(class)?, class) = (next, usize::from(next));
                }
            }
            _ => return None,
        }
        Some(sources)
    }

    /// How badly the runs would fit the prior afterwards, if the move is worth making at all.
    fn misfit(self, tally: &Tally<'_>) -> Option<f32> {
        /// A class can be done without if each predecessor has this chance of going elsewhere.
        const OPTIONAL: f32 = 0.25;
        if let Self::Drop(class) = self {
            let runs = tally.classes.get(class)?;
            let is_optional = (0..tally.classes.len())
                .all(|from| tally.probability(from, class) <= 1.0 - OPTIONAL);
            // Nothing in the runs tells whether a class is invented, so these moves go first.
            return (is_optional && runs.expected >= 2.0).then_some(-1.0 / (1.0 + runs.runs));
        }
        let sources = self.sources(tally)?;
        let misfits = (0..sources.len()).map(|old| misfit(tally, &sources, old));
        Some(misfits.map(|(drift, disorder)| drift + disorder).sum())
    }

    /// Applies the move to a candidate's parameters.
    pub fn apply(self, prior: Automaton<'_>, tally: &Tally<'_>, parameters: Parameters<'_, f32>) {
        parameters.warmth.fill(Self::warmth(prior));
        if let Self::Drop(class) = self {
            parameters.tilt.get_mut(class).into_iter().for_each(|tilt| *tilt = 0.0);
        }
        let Some(sources) = self.sources(tally) else { return };
        parameters.tilt.fill(1.0);
        for row in math::rows_mut(parameters.table, sources.len()) {
            let mut moved = heapless::Vec::<f32, MOST_CLASSES>::new();
            let taken = sources.iter().filter_map(|&source| row.get(usize::from(source)));
            taken.for_each(|&entry| _ = moved.push(entry));
            row.iter_mut().zip(moved).for_each(|(entry, moved)| *entry = moved);
        }
    }
}

/// The classes that take over the frames of `old`.
pub(super) fn takers(sources: &Sources, old: usize) -> impl Iterator<Item = usize> + '_ {
    (0..)
        .zip(sources)
        .filter(move |(_, source)| usize::from(**source) == old)
        .map(|(class, _)| class)
}

/// The drift of the durations, and the disorder of the successors, that the runs of `old` would
/// have under their new name.
pub(super) fn misfit(tally: &Tally<'_>, sources: &Sources, old: usize) -> (f32, f32) {
    let heirs = || takers(sources, old).filter_map(|class| tally.classes.get(class));
    let (Some(heir), Some(runs)) =
        (heirs().next(), tally.classes.get(old).filter(|runs| runs.runs > 0.0))
    else {
        return (0.0, 0.0);
    };
    // Classes that share frames divide the runs as the prior would.
    let part = heir.expected / heirs().map(|heir| heir.expected).sum::<f32>();
    let orphans = runs
        .neighbours
        .into_iter()
        .map(usize::from)
        .filter(|&other| takers(sources, other).next().is_none());
    let gained = orphans.filter_map(|other| tally.classes.get(other)).map(|other| other.mean());
    let drift = gained
        .chain([0.0])
        .map(|gained| heir.drift(part * (runs.mean() + gained)))
        .fold(f32::MAX, f32::min);
    let likeliest = |later| {
        let ways =
            takers(sources, old).flat_map(|from| takers(sources, later).map(move |to| (from, to)));
        ways.map(|(from, to)| tally.probability(from, to)).reduce(f32::max)
    };
    (drift, tally.disorder(old, likeliest))
}

/// A move, and how badly the runs would fit the prior after it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RankedMove {
    misfit: f32,
    number: u32,
}

impl RankedMove {
    /// A place that no move has taken: a shift by no steps.
    pub const NONE: Self = Self { misfit: f32::MAX, number: 0 };

    pub fn get(self, classes: usize) -> Move {
        Move::numbered(self.number as usize, classes)
    }

    /// Keeps move `number` if it is among the most promising.
    pub fn offer(ranked: &mut [Self], number: usize, tally: &Tally<'_>) {
        let Some(misfit) = Move::numbered(number, tally.classes.len()).misfit(tally) else {
            return;
        };
        let mut carried = Self { misfit, number: number as u32 };
        for kept in ranked.iter_mut().skip_while(|kept| kept.misfit <= misfit) {
            core::mem::swap(kept, &mut carried);
        }
    }
}
