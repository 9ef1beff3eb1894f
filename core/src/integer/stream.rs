//! Running an integer model on a stream.

use super::Model;
use super::filter::Filter;
use crate::arena::{Arena, words};
use crate::error::ensure;
use crate::kernel::tile::Code;
use crate::stream::{Decision, Shape};
use crate::window::{Window, Windower};
use crate::{Error, Sample};

/// An integer model at work on one stream, with sizes known at run time. It answers with no lag.
#[derive(Debug)]
pub struct Stream<'a> {
    windower: Windower,
    window_memory: &'a mut [f32],
    decoder: Decoder<'a>,
}

/// All that follows the window.
#[derive(Debug)]
struct Decoder<'a> {
    model: Model<'a>,
    has_begun: bool,
    /// The features, then the hidden units.
    frame: &'a mut [i16],
    /// Of the classes, or of any one hidden layer.
    sums: &'a mut [i32],
    probabilities: &'a mut [u16],
    filter: Filter<'a>,
}

impl Model<'_> {
    fn shape(&self) -> Shape {
        Shape::of(self.scales.len(), self.prior.classes(), self.window, self.hidden.layers)
    }

    /// How many inputs of layers a stream holds, and how many sums.
    fn held(&self) -> (usize, usize) {
        (self.scales.len() + self.hidden.units, self.prior.classes().max(self.hidden.units))
    }
}

impl<'a> Stream<'a> {
    /// The pointer-sized words that C sets aside for the stream itself. In Rust it takes no more.
    pub const HANDLE_WORDS: usize = 50;

    /// The words of memory that it needs.
    pub fn words(model: &Model<'_>) -> usize {
        let (shape, (inputs, sums)) = (model.shape(), model.held());
        let classes = words::<i32>(sums) + words::<u16>(shape.classes);
        shape.window_words() + words::<i16>(inputs) + classes + Filter::words(model.prior)
    }

    /// A stream at the start of a sequence.
    pub fn new(model: Model<'a>, memory: &'a mut [f32]) -> Result<Self, Error> {
        let (mut arena, shape) = (Arena::new(memory, Self::words(&model))?, model.shape());
        let (inputs, sums) = model.held();
        Ok(Self {
            windower: Windower::new(),
            window_memory: arena.take(shape.window_words()),
            decoder: Decoder {
                model,
                has_begun: false,
                frame: arena.take(inputs),
                sums: arena.take(sums),
                probabilities: arena.take(shape.classes),
                filter: Filter::new(model.prior, &mut arena),
            },
        })
    }

    /// The model that it runs.
    pub fn model(&self) -> &Model<'a> {
        &self.decoder.model
    }

    /// Takes one row of the model's columns, and decides if that completes a frame.
    pub fn push<S: Sample>(&mut self, row: &[S]) -> Result<Option<Decision<'_, u16>>, Error> {
        self.push_as(Code::Compact, self.model().shape(), row)
    }

    /// Starts a new sequence.
    pub fn restart(&mut self) {
        (self.windower, self.decoder.has_begun) = (Windower::new(), false);
    }

    #[inline(always)]
    fn push_as<S: Sample>(
        &mut self,
        code: Code,
        shape: Shape,
        row: &[S],
    ) -> Result<Option<Decision<'_, u16>>, Error> {
        ensure(row.len() == shape.columns, Error::Shape)?;
        let is_missing = match shape.window {
            None => self.decoder.scale(row),
            Some(window) => match self.windower.push(window, row, self.window_memory)? {
                Some(frame) => self.decoder.scale(frame),
                None => return Ok(None),
            },
        };
        self.decoder.decide(code, shape, is_missing).map(Some)
    }
}

impl Decoder<'_> {
    /// Takes in a frame, and returns whether it is missing.
    #[inline(always)]
    fn scale<S: Sample>(&mut self, frame: &[S]) -> bool {
        let mut slots = self.frame.iter_mut().zip(frame).zip(self.model.scales);
        !slots
            .all(|((slot, &value), scale)| scale.apply(value).map(|value| *slot = value).is_some())
    }

    #[inline(always)]
    fn decide(
        &mut self,
        code: Code,
        shape: Shape,
        is_missing: bool,
    ) -> Result<Decision<'_, u16>, Error> {
        let top = match shape.units {
            0 => self.frame.get(..shape.features()),
            last => self.frame.split_at_mut_checked(shape.features()).and_then(|(frame, units)| {
                self.model.hidden.apply(frame, (self.sums, units))?.get(..last)
            }),
        };
        let top = top.ok_or(Error::Shape)?;
        let sums = self.sums.get_mut(..shape.classes).ok_or(Error::Shape)?;
        self.model.predictor.apply(code, top, sums)?;
        let (evidence, prior) = (self.model.evidence(sums, is_missing), self.model.prior);
        match core::mem::replace(&mut self.has_begun, true) {
            false => self.filter.begin(prior),
            true => self.filter.advance(prior),
        }
        self.filter.observe(prior, evidence, self.probabilities);
        Ok(Decision::of(self.probabilities))
    }
}

/// A [`Stream`] whose sizes are constants, as [`crate::Classifier`] is for floating point.
#[derive(Debug)]
pub struct Classifier<
    'a,
    const COLUMNS: usize,
    const CLASSES: usize,
    const WINDOW: usize = 0,
    const UNITS: usize = 0,
>(Stream<'a>);

impl<'a, const COLUMNS: usize, const CLASSES: usize, const WINDOW: usize, const UNITS: usize>
    Classifier<'a, COLUMNS, CLASSES, WINDOW, UNITS>
{
    const SHAPE: Shape =
        Shape { columns: COLUMNS, classes: CLASSES, window: Window::new(WINDOW), units: UNITS };

    /// A classifier at the start of a sequence, if the model has these sizes.
    pub fn new(model: Model<'a>, memory: &'a mut [f32]) -> Result<Self, Error> {
        ensure(model.shape() == Self::SHAPE, Error::Shape)?;
        Stream::new(model, memory).map(Self)
    }

    /// The model that it runs.
    pub fn model(&self) -> &Model<'a> {
        self.0.model()
    }

    /// Takes one row, and decides if that completes a frame.
    pub fn push<S: Sample>(&mut self, row: &[S; COLUMNS]) -> Option<Decision<'_, u16>> {
        self.0.push_as(Code::Fitted, Self::SHAPE, row).ok().flatten()
    }

    /// Starts a new sequence.
    pub fn restart(&mut self) {
        self.0.restart();
    }
}
