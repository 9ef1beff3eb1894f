//! Gives labels, and learns from the frames that they are for.
//!
//! A search leaves only a teacher, and an export only a student. So the student's say in the
//! labels grows as it learns, and an empty table is first filled from the labels.

use bytemuck::{Pod, Zeroable};

use super::Shape;
use super::codebook::Renaming;
use super::student::Student;
use super::teacher::{Tables, Teacher};
use crate::arena::{Arena, words};
use crate::decode::FixedLag;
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
    pub fn adopt(&mut self, found: &Tables<'_>, weight: f32, scales: impl Iterator<Item = Scale>) {
        *self.health = Health { weight, ..Health::zeroed() };
        self.tables.clear();
        self.tables.take_over(found);
        self.student.reset(found.classes, scales);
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

    /// Writes `(p(symbol | class) ^ (1 − m) · (q / share) ^ m) ^ weight`, `m` being the student's say.
    fn weigh(&self, scaled: &[f32], token: Token, weight: f32, evidence: &mut [f32]) {
        let say = self.student.say();
        self.student.logarithms(scaled, evidence);
        let by_table = self.tables.logarithms(token).chain(core::iter::repeat(0.0));
        for (evidence, by_table) in evidence.iter_mut().zip(by_table) {
            *evidence = math::exp(weight * (say * *evidence + (1.0 - say) * by_table));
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
    evidence: &'a mut [f32],
    smoother: &'a mut [f32],
    teacher: Teacher<'a>,
}

impl<'a> Window<'a> {
    /// [`FixedLag::words`] for any prior of this shape.
    const fn smoother_words(shape: Shape) -> usize {
        3 * (shape.states + 1) + (shape.lag + 4) * shape.classes
    }

    pub const fn words(shape: Shape) -> usize {
        let slots = shape.lag + 1;
        words::<Note>(slots)
            + slots * shape.features
            + shape.classes
            + Self::smoother_words(shape)
            + Teacher::words(shape)
    }

    pub fn cut(shape: Shape, arena: &mut Arena<'a>) -> Self {
        Self {
            notes: arena.take(shape.lag + 1),
            frames: arena.take((shape.lag + 1) * shape.features),
            evidence: arena.take(shape.classes),
            smoother: arena.take(Self::smoother_words(shape)),
            teacher: Teacher::cut(shape, arena),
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
#[derive(Clone, Copy, Debug)]
pub(super) struct Labeller {
    smoother: FixedLag,
    /// The slot of the oldest frame that waits, and how many do.
    oldest: usize,
    waiting: usize,
    /// Frames that the teacher has settled in a row, wrapping to an even number above zero.
    taught: u32,
    is_begun: bool,
}

impl Labeller {
    pub const fn new(lag: usize) -> Self {
        Self { smoother: FixedLag::new(lag), oldest: 0, waiting: 0, taught: 0, is_begun: false }
    }

    fn slot(&self, age: usize, slots: usize) -> usize {
        if self.oldest + age < slots { self.oldest + age } else { self.oldest + age - slots }
    }

    /// Takes a frame and labels the one `lag` before it; or, with no frame, the next that waits.
    pub fn step(
        &mut self,
        (prior, period): (Automaton<'_>, f32),
        model: &mut Knowledge<'_>,
        window: &mut Window<'_>,
        sight: Option<Sight<'_>>,
    ) -> Option<Label> {
        let posterior = match sight {
            Some(sight) => {
                self.take(sight, model, window)?;
                self.smoother.push(prior, window.evidence, window.smoother)
            }
            None => self.smoother.drain(prior, window.smoother),
        };
        let posterior = posterior.ok()??;
        let (slots, class) = (window.notes.len(), math::argmax(posterior.iter().copied()));
        let note = *window.notes.get(self.oldest)?;
        let is_lesson = note.is_lesson != 0
            && (self.taught.is_multiple_of(THINNING) || !model.student.is_grown());
        if note.is_lesson != 0 {
            model.watch(usize::from(note.favourite) != class, period);
        }
        let ring = (0..self.waiting).map(|age| self.slot(age, slots));
        if let Some(change) = window.teacher.settle(prior, (self.taught, is_lesson), ring) {
            let is_taught = model.health.untaught <= 0.0;
            let target = if is_taught { &*window.teacher.posterior } else { posterior };
            target
                .iter()
                .enumerate()
                .for_each(|(class, &p)| model.tables.count(note.token, class, p));
            model.tables.fade();
            if let Some(next) = window.notes.get(self.slot(1, slots)).filter(|_| self.waiting > 1) {
                model.tables.count_jump(next.token, change);
            }
            if is_taught {
                let scaled =
                    math::row(window.frames, window.frames.len() / slots.max(1), self.oldest);
                let weight = math::min(RUN_WEIGHT / prior.duration(class).0.min(period), 1.0);
                model.student.learn(scaled, (target, weight), window.evidence);
            } else {
                model.health.untaught -= 1.0;
            }
        }
        (self.oldest, self.waiting) = (self.slot(1, slots), self.waiting - 1);
        self.taught = self.taught.checked_add(1).unwrap_or(2);
        Some(Label { class, confidence: *posterior.get(class)? })
    }

    /// Puts a frame in the ring, and its evidence in `window.evidence`.
    fn take(
        &mut self,
        sight: Sight<'_>,
        model: &mut Knowledge<'_>,
        window: &mut Window<'_>,
    ) -> Option<()> {
        let (Sight { frame, token, known, is_lesson }, weight) = (sight, model.health.weight);
        if !core::mem::replace(&mut self.is_begun, true) {
            model.student.begin_sequence();
        }
        let slot = self.slot(self.waiting, window.notes.len());
        window.evidence.fill(1.0);
        if !frame.is_empty() {
            let scaled = math::row_mut(window.frames, frame.len(), slot);
            model.student.scale(frame, scaled);
            model.weigh(scaled, token, weight, window.evidence);
        }
        model.restrict(known, window.evidence);
        let evidence = window.teacher.observe(&model.tables, token, CAUTION * weight, slot);
        model.restrict(known, evidence);
        let favourite = math::argmax(window.evidence.iter().copied()) as u8;
        *window.notes.get_mut(slot)? =
            Note { token, favourite, is_lesson: (is_lesson && !frame.is_empty()).into() };
        self.waiting += 1;
        Some(())
    }
}
