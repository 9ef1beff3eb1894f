//! Running a model on a stream: window, scaling, predictor, evidence and decoder, row by row.

use crate::arena::{Arena, words};
use crate::decode::{Filter, FixedLag};
use crate::error::ensure;
use crate::kernel::tile::Code;
use crate::model::Input;
use crate::network::Layer;
use crate::scaling::{Moments, Scaling, standardise};
use crate::window::{Window, Windower};
use crate::{Error, Model, Sample, Token, is_missing};

/// The answer for one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Decision<'a, P = f32> {
    /// The likeliest class.
    pub label: usize,
    /// Its probability.
    pub confidence: P,
    /// The probability of each class.
    pub probabilities: &'a [P],
}

impl<'a, P: Copy + Default + PartialOrd> Decision<'a, P> {
    #[inline]
    pub(crate) fn of(probabilities: &'a [P]) -> Self {
        let mut best = Self { label: 0, confidence: P::default(), probabilities };
        for (label, &confidence) in probabilities.iter().enumerate() {
            if confidence > best.confidence {
                best = Self { label, confidence, probabilities };
            }
        }
        best
    }
}

/// The sizes that the work on a row depends on. A constant one is compiled into the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub columns: usize,
    pub classes: usize,
    pub window: Option<Window>,
    /// Of the last hidden layer, or zero.
    pub units: usize,
}

impl Shape {
    pub fn of(features: usize, classes: usize, window: Option<Window>, hidden: &[Layer]) -> Self {
        let columns = window.map_or(features, |window| features / window.features(1));
        Self { columns, classes, window, units: hidden.last().map_or(0, |layer| layer.units()) }
    }

    #[inline(always)]
    pub fn features(self) -> usize {
        self.window.map_or(self.columns, |window| window.features(self.columns))
    }

    pub fn window_words(self) -> usize {
        self.window.map_or(0, |window| window.words(self.columns))
    }
}

impl Model<'_> {
    fn shape(&self) -> Shape {
        Shape::of(
            self.predictor.inputs(),
            self.prior.classes(),
            self.window,
            self.predictor.hidden.layers(),
        )
    }

    /// The values in a row of its input: channels if it has a window, and features if not.
    /// For symbols, the size of the alphabet.
    pub fn columns(&self) -> usize {
        self.shape().columns
    }

    /// How many features and hidden units a stream holds, and how many it keeps the moments of.
    fn held(&self) -> (usize, usize) {
        let units = self.predictor.hidden.units();
        match self.input {
            Input::Symbols => (units, 0),
            Input::Frames { scales, scaling: Scaling::Fixed } => (scales.len() + units, 0),
            Input::Frames { scales, .. } => (scales.len() + units, scales.len()),
        }
    }
}

/// A model at work on one stream, with sizes known at run time.
///
/// Each decision is for the frame `lag` before the latest. A stream cannot look ahead, so it takes
/// [`Scaling::PerSequence`] as [`Scaling::Running`].
#[derive(Debug)]
pub struct Stream<'a> {
    model: Model<'a>,
    lag: usize,
    windower: Windower,
    /// The decoder with no lag, which needs no backward recursion.
    filter: Filter,
    smoother: FixedLag,
    window_memory: &'a mut [f32],
    /// The features, then the hidden units.
    frame: &'a mut [f32],
    moments: &'a mut [Moments],
    evidence: &'a mut [f32],
    decoder_memory: &'a mut [f32],
}

impl<'a> Stream<'a> {
    /// The pointer-sized words that C sets aside for the stream itself. In Rust it takes no more.
    pub const HANDLE_WORDS: usize = 54;

    /// The words of memory that it needs.
    pub fn words(model: &Model<'_>, lag: usize) -> usize {
        let (shape, (features, moments)) = (model.shape(), model.held());
        let own = shape.window_words() + features + words::<Moments>(moments) + shape.classes;
        Self::decoder_words(model, lag).saturating_add(own)
    }

    fn decoder_words(model: &Model<'_>, lag: usize) -> usize {
        if lag == 0 { Filter::words(model.prior) } else { FixedLag::words(model.prior, lag) }
    }

    /// A stream at the start of a sequence.
    pub fn new(model: Model<'a>, lag: usize, memory: &'a mut [f32]) -> Result<Self, Error> {
        let (shape, (features, moments)) = (model.shape(), model.held());
        let mut arena = Arena::new(memory, Self::words(&model, lag))?;
        let mut stream = Self {
            model,
            lag,
            windower: Windower::new(),
            filter: Filter::new(),
            smoother: FixedLag::new(lag),
            window_memory: arena.take(shape.window_words()),
            frame: arena.take(features),
            moments: arena.take(moments),
            evidence: arena.take(shape.classes),
            decoder_memory: arena.take(Self::decoder_words(&model, lag)),
        };
        stream.restart();
        Ok(stream)
    }

    /// The model that it runs.
    pub fn model(&self) -> &Model<'a> {
        &self.model
    }

    /// Takes one row of the model's [columns](Model::columns), and decides a frame if one is due.
    ///
    /// A value that is not finite makes its frame missing: it gives no evidence, and keeps its
    /// place in time.
    pub fn push<S: Sample>(&mut self, row: &[S]) -> Result<Option<Decision<'_>>, Error> {
        self.push_as(Code::Compact, self.model.shape(), self.lag, row)
    }

    /// Takes one symbol, as an index into the model's features. Any other index is missing.
    pub fn push_symbol(&mut self, symbol: usize) -> Result<Option<Decision<'_>>, Error> {
        ensure(self.model.input == Input::Symbols, Error::Shape)?;
        self.model.predictor.predict_symbol(Token::of_word(symbol), self.evidence, self.frame)?;
        self.decode(self.lag, symbol >= self.model.predictor.inputs())
    }

    /// At the end of a sequence, decides the next frame that still waits for its lag. Once none
    /// does, it returns `None` and starts a new sequence.
    pub fn drain(&mut self) -> Option<Decision<'_>> {
        if self.smoother.waiting() == 0 {
            self.restart();
            return None;
        }
        self.smoother.drain(self.model.prior, self.decoder_memory).ok()?.map(Decision::of)
    }

    /// Starts a new sequence, and forgets any frames that wait.
    pub fn restart(&mut self) {
        (self.windower, self.filter) = (Windower::new(), Filter::new());
        self.smoother = FixedLag::new(self.lag);
        self.moments.fill(Moments::FRESH);
    }

    #[inline(always)]
    fn push_as<S: Sample>(
        &mut self,
        code: Code,
        shape: Shape,
        lag: usize,
        row: &[S],
    ) -> Result<Option<Decision<'_>>, Error> {
        let Input::Frames { scales, .. } = self.model.input else { return Err(Error::Shape) };
        ensure(row.len() == shape.columns, Error::Shape)?;
        let (frame, units) =
            self.frame.split_at_mut_checked(shape.features()).ok_or(Error::Shape)?;
        let evidence = self.evidence.get_mut(..shape.classes).ok_or(Error::Shape)?;
        match shape.window {
            None => frame.iter_mut().zip(row).for_each(|(slot, value)| *slot = value.to_f32()),
            Some(window) => match self.windower.push(window, row, self.window_memory)? {
                Some(features) => frame.iter_mut().zip(features).for_each(|(slot, x)| *slot = *x),
                None => return Ok(None),
            },
        }
        standardise(scales, frame);
        if !self.moments.is_empty() {
            Moments::follow(self.moments, frame);
        }
        let top = match shape.units {
            0 => Some(&*frame),
            last => self.model.predictor.hidden.apply(frame, units)?.get(..last),
        };
        self.model.predictor.predict_as(code, top.ok_or(Error::Shape)?, evidence)?;
        let is_missing = is_missing(frame.get(..1).unwrap_or_default());
        self.decode(lag, is_missing)
    }

    #[inline(always)]
    fn decode(&mut self, lag: usize, is_missing: bool) -> Result<Option<Decision<'_>>, Error> {
        if is_missing {
            // The classes' mean probabilities are evidence for none of them.
            self.evidence.iter_mut().zip(self.model.shares).for_each(|(q, share)| *q = *share);
        }
        self.model.evidence(self.evidence);
        let probabilities = match lag {
            0 => Some(self.filter.push(self.model.prior, self.evidence, self.decoder_memory)?),
            _ => self.smoother.push(self.model.prior, self.evidence, self.decoder_memory)?,
        };
        Ok(probabilities.map(Decision::of))
    }
}

/// A [`Stream`] whose sizes are constants: a row of the wrong length does not compile, the loops
/// are fitted to the sizes, and a window or a lag that is not used costs no flash.
///
/// `WINDOW` is the length of the model's window, and `UNITS` the size of its last hidden layer, or
/// zero if it has none. `labelfree export` writes the type for a model.
#[derive(Debug)]
pub struct Classifier<
    'a,
    const COLUMNS: usize,
    const CLASSES: usize,
    const LAG: usize = 0,
    const WINDOW: usize = 0,
    const UNITS: usize = 0,
>(Stream<'a>);

impl<
    'a,
    const COLUMNS: usize,
    const CLASSES: usize,
    const LAG: usize,
    const WINDOW: usize,
    const UNITS: usize,
> Classifier<'a, COLUMNS, CLASSES, LAG, WINDOW, UNITS>
{
    const SHAPE: Shape =
        Shape { columns: COLUMNS, classes: CLASSES, window: Window::new(WINDOW), units: UNITS };

    /// A classifier at the start of a sequence, if the model reads frames and has these sizes.
    pub fn new(model: Model<'a>, memory: &'a mut [f32]) -> Result<Self, Error> {
        let reads_frames = matches!(model.input, Input::Frames { .. });
        ensure(reads_frames && model.shape() == Self::SHAPE, Error::Shape)?;
        Stream::new(model, LAG, memory).map(Self)
    }

    /// The model that it runs.
    pub fn model(&self) -> &Model<'a> {
        self.0.model()
    }

    /// [`Stream::push`].
    pub fn push<S: Sample>(&mut self, row: &[S; COLUMNS]) -> Option<Decision<'_>> {
        self.0.push_as(Code::Fitted, Self::SHAPE, LAG, row).ok().flatten()
    }

    /// [`Stream::drain`].
    pub fn drain(&mut self) -> Option<Decision<'_>> {
        if LAG == 0 {
            self.restart();
            return None;
        }
        self.0.drain()
    }

    /// [`Stream::restart`].
    pub fn restart(&mut self) {
        self.0.restart();
    }
}
