use core::task::{Poll, ready};

use super::attempt::Attempt;
use super::labeller::{Labeller, Sight};
use super::parts::Parts;
use super::pause::Activity;
use super::{Label, Progress, Shape, Status};
use crate::error::ensure;
use crate::prior::Automaton;
use crate::{Budget, Error, Model, Token, Verdict};

/// A value past this is taken for a fault, like one that is not finite. Its square still fits.
const LARGEST_VALUE: f32 = 1e15;

/// Where cycles are short, the store is cut into sequences this long, which are quicker to sweep.
const PIECE: u32 = 256;

/// A learner whose sizes are known at run time: a cursor over the caller's memory, which must be
/// the same at every call. [`Learner`](super::Learner) owns both, and documents the methods.
#[derive(Clone, Copy, Debug)]
pub struct Learning {
    pub(super) shape: Shape,
    status: Status,
    progress: Progress,
    labeller: Labeller,
    attempt: Option<Attempt>,
    is_frozen: bool,
    /// Whether the previous frame was there, so that a jump from it means something.
    follows: bool,
    /// Whether frames have passed since the last one in the store.
    has_gap: bool,
    /// For how many frames the labels have not been idle.
    busy: u32,
}

#[cfg(feature = "defmt")]
impl defmt::Format for Learning {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "{} after {}", self.status, self.progress);
    }
}

impl Learning {
    /// Starts from a prior alone, in [`Shape::words`] of memory.
    pub fn from_prior(
        shape: Shape,
        prior: Automaton<'_>,
        seed: u32,
        memory: &mut [f32],
    ) -> Result<Self, Error> {
        shape.check()?;
        ensure(shape.classes == prior.classes(), Error::Shape)?;
        let needed = shape.words();
        memory.get_mut(..needed).ok_or(Error::Buffer { needed })?.fill(0.0);
        let mut parts = Parts::cut(shape, memory).ok_or(Error::Shape)?;
        parts.priors.iter_mut().try_for_each(|own| own.write(prior, shape.states))?;
        parts.priors[1].shorten_pauses();
        parts.schedule.seed = seed;
        parts.start_over(shape, Status::Learning);
        Ok(Self::resume(shape, &mut parts))
    }

    /// Starts from a model of real-valued frames. One that is not trusted serves only as a prior.
    pub fn from_model(
        shape: Shape,
        model: &Model<'_>,
        seed: u32,
        memory: &mut [f32],
    ) -> Result<Self, Error> {
        ensure(model.predictor.hidden.is_empty(), Error::Hidden)?;
        let fresh = Self::from_prior(shape, model.prior, seed, memory)?;
        if model.verdict != Verdict::Trusted {
            return Ok(fresh);
        }
        let mut parts = Parts::cut(shape, memory).ok_or(Error::Shape)?;
        parts.model.import(shape, model)?;
        parts.schedule.set(Status::Trusted);
        Ok(Self::resume(shape, &mut parts))
    }

    /// The cursor for what the memory holds, at the start of a sequence.
    pub(super) fn resume(shape: Shape, parts: &mut Parts<'_>) -> Self {
        Self {
            shape,
            status: parts.schedule.status(),
            progress: Progress::default(),
            labeller: Labeller::default(),
            attempt: Attempt::if_due(parts),
            is_frozen: false,
            follows: false,
            has_gap: true,
            busy: 0,
        }
    }

    /// Its shape.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// What it makes of its input.
    pub fn status(&self) -> Status {
        self.status
    }

    /// What it has done.
    pub fn progress(&self) -> Progress {
        self.progress
    }

    /// Whether [`Self::work`] has anything to do.
    pub fn has_work(&self) -> bool {
        self.attempt.is_some() && !self.is_frozen
    }

    /// Stops or resumes all learning.
    pub fn freeze(&mut self, is_frozen: bool) {
        self.is_frozen = is_frozen;
    }

    /// Takes a frame, and its class if that is `known`. Returns the label of the frame `lag` before.
    #[inline(never)]
    pub fn push(
        &mut self,
        frame: &[f32],
        known: Option<usize>,
        memory: &mut [f32],
    ) -> Result<Option<Label>, Error> {
        let shape = self.shape;
        ensure(
            frame.len() == shape.features && known.is_none_or(|class| class < shape.classes),
            Error::Shape,
        )?;
        let parts =
            &mut Parts::cut(shape, memory).ok_or(Error::Buffer { needed: shape.words() })?;
        let (known, pace) = (known.map(|class| class as u8), parts.priors[0].pace());
        let is_present = frame.iter().all(|value| value.abs() < LARGEST_VALUE);
        let activity = self.activity(parts, if is_present { frame } else { &[] }, known.is_some());
        let is_lesson = activity == Activity::Active && !self.is_frozen;
        let records = self.attempt.is_none() && !self.is_frozen;
        let token = if is_present {
            self.tokenise(parts, frame, is_lesson && records)
        } else {
            Token::MISSING
        };
        self.follows = is_present;
        self.progress.frames = self.progress.frames.saturating_add(1);
        if records {
            if self.has_gap || pace.is_brisk != 0 && shape.frames <= 16 * PIECE as usize {
                parts.store.end_sequence(if self.has_gap { 1 } else { PIECE });
            }
            parts.store.push(
                token,
                known,
                activity,
                (pace.hold as usize / 2).min(shape.frames / 16),
            );
            self.attempt = Attempt::if_due(parts);
        }
        self.has_gap = !records;
        let frame = if is_present { frame } else { &[] };
        let is_lesson = is_lesson && self.status == Status::Trusted;
        Ok(self.label(parts, Some(Sight { frame, token, known, is_lesson })))
    }

    /// With a trusted model, labels that are not idle also keep the stream from pausing.
    fn activity(&self, parts: &mut Parts<'_>, frame: &[f32], is_known: bool) -> Activity {
        let hold = parts.priors[0].pace().hold;
        if hold == 0 {
            return Activity::Active;
        }
        let is_changing = !frame.is_empty() && parts.watch.is_changing(frame);
        let is_busy = self.status == Status::Trusted && self.busy > hold / 4;
        let activity = parts.watch.advance(is_changing || is_busy || is_known, hold);
        let may_pause = self.status == Status::Trusted || parts.schedule.cuts_pauses();
        if may_pause { activity } else { Activity::Active }
    }

    fn tokenise(&self, parts: &mut Parts<'_>, frame: &[f32], learns: bool) -> Token {
        if learns {
            parts.signal.learn(frame, (self.shape.frames / 4) as u16);
            parts.entries.rescale(parts.signal.scales());
        }
        parts.signal.saturate(frame, parts.frame);
        if learns && self.follows {
            parts.glides.take(parts.frame, parts.signal.latest(), parts.priors[1].automaton());
        } else {
            parts.glides.interrupt();
        }
        let persists = parts.priors[0].pace().period >= 2.0 * self.shape.classes as f32;
        let jump = parts.signal.jump(parts.frame, self.follows && persists, learns);
        if !learns {
            let nearest = parts.entries.nearest(parts.frame);
            return nearest
                .map_or(Token::MISSING, |(symbol, _)| Token::new(symbol))
                .with_jump(jump);
        }
        let (symbol, renaming) = parts.entries.learn(parts.frame, parts.priors[1].pace().rarest);
        if let Some(renaming) = renaming {
            renaming.in_tokens(parts.store.tokens_mut());
            renaming.in_table(parts.model.tables.symbols, self.shape.classes);
            renaming.in_table(parts.proposal.symbols, self.shape.classes);
            parts.window.rename(renaming);
        }
        Token::new(symbol).with_jump(jump)
    }

    fn label(&mut self, parts: &mut Parts<'_>, sight: Option<Sight<'_>>) -> Option<Label> {
        if !self.status.gives_labels() {
            return None;
        }
        let (prior, pace) = (parts.priors[0].automaton(), parts.priors[0].pace());
        let label =
            self.labeller.step((prior, pace.period), &mut parts.model, &mut parts.window, sight)?;
        self.busy = if prior.is_open_ended(label.class) { 0 } else { self.busy.saturating_add(1) };
        if self.status == Status::Trusted && parts.model.is_stale() {
            (self.status, self.attempt) = (Status::Stale, None);
            parts.start_over(self.shape, Status::Stale);
            // The codebook starts over too, so the table's symbols mean nothing now.
            parts.model.tables.clear();
        }
        Some(label)
    }

    /// Labels the next frame that still waits, from the frames that have come.
    pub fn drain(&mut self, memory: &mut [f32]) -> Option<Label> {
        self.label(&mut Parts::cut(self.shape, memory)?, None)
    }

    /// Passes over `frames` that are not pushed, and starts a new sequence.
    pub fn skip(&mut self, frames: u64) {
        self.progress.frames = self.progress.frames.saturating_add(frames);
        (self.labeller, self.follows, self.busy) = (Labeller::default(), false, 0);
        self.has_gap = true;
    }

    /// Does one slice of the pending work, and is ready once there is none.
    pub fn work(&mut self, mut budget: Budget, memory: &mut [f32]) -> Poll<Result<(), Error>> {
        let Some(attempt) = self.attempt.as_mut().filter(|_| !self.is_frozen) else {
            return Poll::Ready(Ok(()));
        };
        let shape = self.shape;
        let parts =
            &mut Parts::cut(shape, memory).ok_or(Error::Buffer { needed: shape.words() })?;
        let outcome = ready!(attempt.step(shape, parts, &mut budget));
        self.attempt = None;
        self.progress.searches = self.progress.searches.saturating_add(1);
        self.progress.models = self.progress.models.saturating_add(outcome?.into());
        self.status = parts.schedule.status();
        Poll::Ready(Ok(()))
    }
}
