//! Gives labels, and learns from the frames that they are for.
//!
//! A search leaves only a teacher, and an export only a student. So the student's say in the
//! labels grows as it learns, and an empty table is first filled from the labels.

use bytemuck::{Pod, Zeroable};

use super::Shape;
use super::codebook::Renaming;
use super::smoother::{Queue, Smoother};
use super::student::Student;
use super::teacher::Tables;
use crate::arena::{Arena, words};
use crate::prior::Automaton;
use crate::scaling::Scale;
use crate::{Token, math};

/// The evidence for the other classes in a frame whose label is known, and for one ruled out.
const RULED_OUT: f32 = 1e-6;
/// A run teaches the student at most as much as this many frames, or it would forget the other
/// classes in the course of a long one.
const RUN_WEIGHT: f32 = 12.0;
/// Once the student has grown up, one frame in this many is learned from. Neighbours say much the same.
const THINNING: u32 = 3;
/// The teacher weighs symbols this much less than the labels do, as a search does.
const CAUTION: f32 = 0.6;
/// A table that starts empty teaches once it has this many frames for each symbol.
const APPRENTICESHIP: f32 = 32.0;
/// The model is stale once this much more of the frames contradict their labels than usual.
const STALE: f32 = 0.15;

/// The class of one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Label {
    /// The likeliest class.
    pub class: usize,
    /// Its posterior probability.
    pub confidence: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Health {
    /// The power that a frame's evidence is raised to.
    weight: f32,
    /// Frames that the table must still learn from the labels, before it teaches.
    untaught: f32,
    /// Frames in the two means below.
    watched: f32,
    /// How often a frame's own evidence is against its label: of late, and as a rule.
    recent: f32,
    usual: f32,
}

/// The model in use.
pub(super) struct Knowledge<'a> {
    health: &'a mut Health,
    pub tables: Tables<'a>,
    pub student: Student<'a>,
}

impl<'a> Knowledge<'a> {
    pub const fn words(shape: Shape) -> usize {
        words::<Health>(1) + Tables::words(shape) + Student::words(shape)
    }

    pub fn cut(shape: Shape, arena: &mut Arena<'a>) -> Option<Self> {
        Some(Self {
            health: arena.one()?,
            tables: Tables::cut(shape, arena)?,
            student: Student::cut(shape, arena)?,
        })
    }

    /// Starts over from what a search found.
    pub fn adopt(
        &mut self,
        found: &Tables<'_>,
        (weight, period): (f32, f32),
        scales: impl Iterator<Item = Scale>,
    ) {
        *self.health = Health { weight, ..Health::zeroed() };
        self.tables.clear();
        self.tables.take_over(found);
        self.student.reset(found.classes, period, scales);
    }

    pub fn import(&mut self, shape: Shape, model: &crate::Model<'_>) -> Result<(), crate::Error> {
        self.health.untaught = APPRENTICESHIP * shape.symbols as f32;
        self.health.weight = model.evidence_weight;
        self.student.import(model)
    }

    pub fn is_stale(&self) -> bool {
        self.health.recent > self.health.usual + STALE
    }

    fn watch(&mut self, is_contradicted: bool, period: f32) {
        let Health { watched, recent, usual, .. } = self.health;
        let span = math::max(2.0 * period, 512.0);
        *watched = math::min(*watched + 1.0, 16.0 * span);
        *recent += (f32::from(is_contradicted) - *recent) / math::min(*watched, span);
        // A fault must not become the rule before it has been noticed.
        if *watched <= 2.0 * span || *recent < *usual + STALE / 2.0 {
            *usual += (f32::from(is_contradicted) - *usual) / *watched;
        }
    }

    /// Writes `(r ^ (1 − m) · (q / share) ^ m) ^ weight` as the evidence for the labels, and
    /// `r ^ (CAUTION · weight)` as the teacher's. `r` is `p(symbol | class) / p(symbol)`, and `m` is
    /// the student's say about the class.
    fn weigh(&self, scaled: &[f32], token: Token, [evidence, teachers]: [&mut [f32]; 2]) {
        let (weight, shares) = (self.health.weight, &*self.student.shares);
        self.student.logarithms(scaled, evidence);
        self.tables.likelihoods(token, teachers);
        let overall: f32 = teachers.iter().zip(shares).map(|(p, share)| p * share).sum();
        for ((evidence, teachers), &share) in evidence.iter_mut().zip(teachers).zip(shares) {
            let (say, by_table) = (self.student.say(share), math::ln(*teachers / overall));
            *evidence = math::exp(weight * (say * *evidence + (1.0 - say) * by_table));
            *teachers = math::exp(CAUTION * weight * by_table);
        }
    }

    /// Rules out the classes that the model lacks, or all but a `known` one.
    fn restrict(&self, known: Option<u8>, evidence: &mut [f32]) {
        for ((class, evidence), &share) in (0..=u8::MAX).zip(evidence).zip(&*self.student.shares) {
            *evidence = match known {
                Some(known) if known == class => 1.0,
                None if share > 0.0 => math::max(*evidence, RULED_OUT),
                Some(_) => RULED_OUT,
                None => RULED_OUT * RULED_OUT,
            };
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Note {
    token: Token,
    /// The class that the frame's own evidence favours.
    favourite: u8,
    is_lesson: u8,
}

/// The frames that wait for their labels, in a ring.
pub(super) struct Window<'a> {
    notes: &'a mut [Note],
    frames: &'a mut [f32],
    labels: Smoother<'a>,
    teacher: Smoother<'a>,
}

impl<'a> Window<'a> {
    pub const fn words(shape: Shape) -> usize {
        let slots = shape.lag + 1;
        words::<Note>(slots) + slots * shape.features + 2 * Smoother::words(shape)
    }

    pub fn cut(shape: Shape, arena: &mut Arena<'a>) -> Self {
        Self {
            notes: arena.part(shape.lag + 1),
            frames: arena.part((shape.lag + 1) * shape.features),
            labels: Smoother::cut(shape, arena),
            teacher: Smoother::cut(shape, arena),
        }
    }

    pub fn rename(&mut self, renaming: Renaming) {
        for note in &mut *self.notes {
            renaming.in_tokens(core::slice::from_mut(&mut note.token));
        }
    }
}

/// One frame, as the labeller takes it.
pub(super) struct Sight<'a> {
    /// Empty if it is missing.
    pub frame: &'a [f32],
    pub token: Token,
    pub known: Option<u8>,
    /// Whether to learn from it, once it has its label.
    pub is_lesson: bool,
}

/// The cursor over a [`Window`], for one sequence.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Labeller {
    queue: Queue,
}

impl Labeller {
    /// Takes a frame and labels the one `lag` before it; or, with no frame, the next that waits.
    pub fn step(
        &mut self,
        (prior, period): (Automaton<'_>, f32),
        model: &mut Knowledge<'_>,
        window: &mut Window<'_>,
        sight: Option<Sight<'_>>,
    ) -> Option<Label> {
        let (slots, is_draining) = (window.notes.len(), sight.is_none());
        if let Some(sight) = sight {
            self.take(sight, model, window)?;
        }
        let queue = self.queue;
        if queue.waiting < if is_draining { 1 } else { slots } {
            return None;
        }
        self.queue.release(slots);
        window.labels.settle(prior, (queue, slots), true);
        let class = math::argmax(window.labels.posterior.iter().copied());
        let label = Label { class, confidence: *window.labels.posterior.get(class)? };
        let note = *window.notes.get(queue.oldest)?;
        let is_lesson = note.is_lesson != 0
            && (queue.released.is_multiple_of(THINNING) || !model.student.is_grown());
        if note.is_lesson != 0 {
            model.watch(usize::from(note.favourite) != class, period);
        }
        let Some(change) = window.teacher.settle(prior, (queue, slots), is_lesson) else {
            return Some(label);
        };
        let is_taught = model.health.untaught <= 0.0;
        let (target, scratch) = (&*window.teacher.posterior, &mut *window.labels.posterior);
        for (class, &p) in if is_taught { target } else { &*scratch }.iter().enumerate() {
            model.tables.count(note.token, class, p);
        }
        model.tables.fade();
        if let Some(next) = window.notes.get(self.queue.oldest).filter(|_| queue.waiting > 1) {
            model.tables.count_jump(next.token, change);
        }
        if is_taught {
            let scaled = math::row(window.frames, window.frames.len() / slots.max(1), queue.oldest);
            let weight = math::min(RUN_WEIGHT / prior.duration(class).0.min(period), 1.0);
            model.student.learn(scaled, (target, weight), scratch);
        } else {
            model.health.untaught -= 1.0;
        }
        Some(label)
    }

    /// Puts a frame and its evidence in the rings.
    fn take(
        &mut self,
        Sight { frame, token, known, is_lesson }: Sight<'_>,
        model: &mut Knowledge<'_>,
        window: &mut Window<'_>,
    ) -> Option<()> {
        if (self.queue.waiting, self.queue.released) == (0, 0) {
            model.student.begin_sequence();
        }
        let slot = self.queue.slot(self.queue.waiting, window.notes.len());
        let evidence = window.labels.observe(slot, 1.0);
        let teachers = window.teacher.observe(slot, model.tables.odds(token));
        if !frame.is_empty() {
            let scaled = math::row_mut(window.frames, frame.len(), slot);
            model.student.scale(frame, scaled);
            model.weigh(scaled, token, [evidence, teachers]);
        }
        model.restrict(known, evidence);
        model.restrict(known, teachers);
        let favourite = math::argmax(evidence.iter().copied()) as u8;
        *window.notes.get_mut(slot)? =
            Note { token, favourite, is_lesson: (is_lesson && !frame.is_empty()).into() };
        self.queue.waiting += 1;
        Some(())
    }
}
