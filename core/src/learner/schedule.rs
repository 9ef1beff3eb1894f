//! When to search the store, and what to make of the result.
//!
//! A fit on the host is judged on several searches of the same frames. A learner has room for one
//! at a time, but time brings new frames and moves the codebook. So a labelling is adopted only
//! once it has won searches in a row, and has been judged clear in them.

use bytemuck::{Pod, Zeroable};

use super::parts::Parts;
use super::pause::Pace;
use super::relevance::discounted;
use super::teacher::Tables;
use super::{Shape, Status};
use crate::Verdict;
use crate::search::{Grounds, Reason};

/// Where activity is scarce, the first search waits for only this many cycles.
const FIRST_CYCLES: f32 = 8.0;
/// Two tables are the same labelling if they [overlap](Tables::overlap) by this much.
const SAME: f32 = 0.65;
/// With less overlap than this, the same labelling has found better boundaries.
const UNCHANGED: f32 = 0.85;
/// A clear verdict gives a labelling this many points, or one if it is a narrow one.
const WIN: u32 = 2;
/// About one right labelling in thirty has a margin this narrow, and half of the wrong ones.
const NARROW: f32 = 0.07;
/// A win is also narrow under this clarity, where about one labelling in ten loses a class.
const DIM: f32 = 1.0 / 3.0;
/// A cycle that follows nothing but a feature that flips by itself reaches a clarity of about 0.2.
const LEAST_CLARITY_WHEN_WARY: f32 = 0.25;
/// The points that a labelling needs, from searches that it wins in a row.
const NEEDED: u32 = 2 * WIN;
/// The same once slow features have misled a search: the store forgets them only by halves.
const NEEDED_WHEN_WARY: u32 = 3 * WIN;
/// The same if it does without a class, which may only be rare.
const NEEDED_WITH_UNSEEN: u32 = 4 * WIN;
/// Searches that lead nowhere follow each other at once this many times.
const EAGER: u32 = 4;
/// Then the rests between them double, until the store is halved `2 ^ this` times in each.
const LONGEST_REST: u32 = 6;
/// The doublings that the rest starts with once a model is trusted.
const SETTLED_REST: u32 = 3;

/// What the searches so far have decided.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Schedule {
    status: u32,
    /// Chooses the next search's random starts.
    pub seed: u32,
    /// The next search starts when the store has this many tokens, after `rest` halvings.
    due: u32,
    rest: u32,
    /// Searches since the last news.
    streak: u32,
    /// The proposal's points.
    points: u32,
    /// Whether idle has been found to crowd out the rest, so that pauses are cut even with no model.
    cuts_pauses: u32,
    /// Whether slow features that say nothing have misled a search.
    is_wary: u32,
}

/// What the judge made of a search's winner.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ruling {
    pub reason: Reason,
    is_narrow: bool,
}

/// What a search found.
pub(super) struct Finding<'a> {
    pub ruling: Ruling,
    pub tables: Tables<'a>,
    /// The evidence weight to decode with.
    pub weight: f32,
}

impl Schedule {
    #[inline(never)]
    pub fn status(&self) -> Status {
        Status::from_code(self.status)
    }

    pub fn set(&mut self, status: Status) {
        self.status = status as u32;
    }

    /// Whether there is a trusted model, and nothing that challenges it.
    pub fn is_settled(&self) -> bool {
        self.status() == Status::Trusted && self.points == 0
    }

    /// Whether the proposal has won a search, so that the next may confirm it.
    pub fn has_favourite(&self) -> bool {
        self.points > 0
    }

    pub fn cuts_pauses(&self) -> bool {
        self.cuts_pauses != 0
    }

    fn is_wary(&self) -> bool {
        self.is_wary != 0
    }

    /// What a verdict counts for here.
    pub fn rule(&self, reason: Reason, Grounds { clarity, margin, .. }: Grounds) -> Ruling {
        let is_faint = self.is_wary() && clarity < LEAST_CLARITY_WHEN_WARY;
        Ruling {
            reason: if is_faint && reason == Reason::Clear { Reason::Faint } else { reason },
            is_narrow: clarity < DIM || margin.is_some_and(|margin| margin < NARROW),
        }
    }

    /// Waits for an empty store to fill by half; or, where activity is scarce, for a few cycles.
    fn begin(&mut self, shape: Shape, pace: Pace) {
        let cycles = if pace.hold > 0 { (FIRST_CYCLES * pace.period) as usize } else { usize::MAX };
        let due = cycles.max(*Shape::FRAMES.start()).min(shape.frames / 2);
        (self.due, self.rest, self.streak, self.points) = (due as u32, 0, 0, 0);
    }
}

impl Parts<'_> {
    /// Forgets the stored input and what was made of it. The model, if there is one, stays.
    pub fn start_over(&mut self, shape: Shape, status: Status) {
        self.schedule.set(status);
        self.schedule.begin(shape, self.priors[1].pace());
        self.store.clear();
        self.proposal.clear();
        self.signal.forget();
        self.glides.forget();
        self.entries.fade(0.0);
        self.entries.relevance.fill(1.0);
    }

    /// Whether to search now. If not, there is room for the next token.
    pub fn is_due(&mut self) -> bool {
        let (schedule, is_full) = (&mut *self.schedule, self.store.is_full());
        if schedule.rest == 0 {
            return is_full || self.store.len() >= schedule.due as usize;
        }
        if is_full {
            schedule.rest -= 1;
            self.store.halve();
            if schedule.status() == Status::Trusted {
                self.entries.retire(self.model.tables.symbols, self.model.tables.classes.len());
            }
        }
        false
    }

    /// The labelling that the next search starts from.
    pub fn suggestion(&self) -> Option<&Tables<'_>> {
        let model = Some(&self.model.tables).filter(|_| self.schedule.status() == Status::Trusted);
        Some(&self.proposal).filter(|proposal| !proposal.is_empty()).or(model)
    }

    /// Acts on a search, and says whether the model is new. One that `was_misled` counts for nothing.
    #[inline(never)]
    pub fn conclude(&mut self, shape: Shape, finding: &Finding<'_>, was_misled: bool) -> bool {
        let (before, verdict) = (self.schedule.status(), finding.ruling.reason.verdict());
        if before != Status::Trusted && verdict != Verdict::Trusted && self.is_crowded_out(finding)
        {
            // The scaling and the codebook have learned little but idle too.
            self.schedule.cuts_pauses = 1;
            self.start_over(shape, if before.gives_labels() { before } else { Status::Learning });
            return false;
        }
        if was_misled {
            (self.schedule.points, self.schedule.is_wary) = (0, 1);
            self.proposal.clear();
        }
        let is_adopted = !was_misled && self.weigh(finding);
        let schedule = &mut *self.schedule;
        schedule.set(match verdict {
            _ if is_adopted => Status::Trusted,
            _ if before.gives_labels() => before,
            Verdict::NoFit if finding.ruling.reason != Reason::Short => Status::NoFit,
            Verdict::Ambiguous => Status::Ambiguous,
            _ => Status::Learning,
        });

        let is_settled = schedule.is_settled();
        let is_news = is_adopted || schedule.points > 0 && verdict == Verdict::Trusted;
        schedule.streak = if is_news { 0 } else { schedule.streak.saturating_add(1) };
        let doublings = if is_settled {
            schedule.streak.saturating_add(SETTLED_REST)
        } else {
            schedule.streak.saturating_sub(EAGER)
        };
        schedule.rest = (1 << doublings.min(LONGEST_REST)) - 1;
        schedule.seed = schedule.seed.wrapping_add(0x9E37_79B9);
        schedule.due = (self.store.len() * 3 / 2).min(shape.frames) as u32;
        if self.store.is_full() {
            schedule.due = shape.frames as u32;
            self.store.halve();
            self.entries.fade(if is_settled { 1.0 } else { 0.5 });
        }
        is_adopted
    }

    /// Whether a search that failed was of a store that is mostly idle, and pauses are not yet cut.
    fn is_crowded_out(&self, finding: &Finding<'_>) -> bool {
        let prior = self.priors[1].automaton();
        let classes = finding.tables.classes.iter().enumerate();
        let idle: f32 = classes
            .filter(|&(class, _)| prior.is_open_ended(class))
            .map(|(_, frames)| frames)
            .sum();
        let is_idle = 2.0 * idle > self.store.len() as f32
            || finding.ruling.reason.verdict() == Verdict::NoFit;
        is_idle && self.priors[1].pace().hold > 0 && !self.schedule.cuts_pauses()
    }

    /// Sets the winner against the model and the proposal, and says whether it was adopted.
    fn weigh(&mut self, finding: &Finding<'_>) -> bool {
        let (found, verdict) = (&finding.tables, finding.ruling.reason.verdict());
        let (overlap, schedule) = (found.overlap(&self.model.tables), &mut *self.schedule);
        let adds_class = found
            .classes
            .iter()
            .zip(&*self.model.student.shares)
            .any(|(&frames, &share)| frames > 0.0 && share == 0.0);
        let upholds = schedule.status() == Status::Trusted && overlap > SAME && !adds_class;
        let points = if found.overlap(&self.proposal) > SAME { schedule.points } else { 0 };
        let won = if finding.ruling.is_narrow { 1 } else { WIN };
        schedule.points = match finding.ruling.reason {
            Reason::Clear if !upholds => points.saturating_add(won),
            Reason::Rival if !upholds => points,
            _ => 0,
        };
        let needed = if schedule.is_wary() { NEEDED_WHEN_WARY } else { NEEDED };
        let is_adopted = schedule.points
            >= if found.classes.contains(&0.0) { NEEDED_WITH_UNSEEN } else { needed };
        self.proposal.clear();
        if is_adopted {
            schedule.points = 0;
            let scales = self.signal.scales().zip(&*self.entries.relevance);
            self.model.adopt(
                found,
                (finding.weight, self.priors[0].pace().period),
                scales.map(|(scale, &by)| discounted(scale, by)),
            );
        } else if upholds && verdict == Verdict::Trusted && overlap < UNCHANGED {
            self.model.tables.take_over(found);
        } else if !upholds && verdict != Verdict::NoFit {
            self.proposal.take_over(found);
        }
        is_adopted
    }
}
