//! The softmax predictor, trained one frame at a time.

use bytemuck::{Pod, Zeroable};

use super::Shape;
use crate::arena::{Arena, words};
use crate::error::ensure;
use crate::model::Input;
use crate::scaling::{Moments, Scale, Scaling};
use crate::{Dense, Error, Model, Predictor, math};

/// One that was trained here shares the say with the table, which knows what no plane can divide.
const FULLEST_SAY: f32 = 0.5;
/// In longer cycles it has less say, in proportion: over a long run, its least bias adds up.
const LONG_CYCLE: f32 = 256.0;
/// It has half of its full say about a class after this many frames of it.
const MATURITY: f32 = 200.0;
/// It is grown after this many frames for each class.
const GROWN: f32 = 400.0;
/// The equal shares that it starts with count as this many frames.
const GRANTED: f32 = 100.0;
/// The first step size, the least that it falls to, and the frames for each class that halve it.
const FIRST_RATE: f32 = 0.25;
const LAST_RATE: f32 = 0.02;
const HALVED_AFTER: f32 = 200.0;
/// The count of frames stops here, long after the step size has stopped falling.
const MOST_FRAMES: f32 = 1e7;
/// The shares are means over about this many frames.
const MEMORY: f32 = 8192.0;
/// It is not believed beyond this.
const DOUBT: f32 = 1e-6;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Schooling {
    frames: f32,
    /// Its say once it has matured.
    fullest_say: f32,
    /// Whether each sequence is also scaled by its own moments so far.
    follows: u32,
}

pub(super) struct Student<'a> {
    schooling: &'a mut Schooling,
    /// The mean probability of each class. Zero rules the class out.
    pub shares: &'a mut [f32],
    scales: &'a mut [Scale],
    moments: &'a mut [Moments],
    parameters: &'a mut [f32],
}

impl<'a> Student<'a> {
    pub const fn words(shape: Shape) -> usize {
        words::<Schooling>(1)
            + shape.classes
            + words::<Scale>(shape.features)
            + words::<Moments>(shape.features)
            + Dense::parameters(shape.features, shape.classes)
    }

    pub fn cut(shape: Shape, arena: &mut Arena<'a>) -> Option<Self> {
        Some(Self {
            schooling: arena.one()?,
            shares: arena.part(shape.classes),
            scales: arena.part(shape.features),
            moments: arena.part(shape.features),
            parameters: arena.part(Dense::parameters(shape.features, shape.classes)),
        })
    }

    /// Starts over, with no opinion. Only classes that have `frames` are ever predicted.
    pub fn reset(&mut self, frames: &[f32], period: f32, scales: impl Iterator<Item = Scale>) {
        let fullest_say = FULLEST_SAY * math::min(LONG_CYCLE / period, 1.0);
        *self.schooling = Schooling { fullest_say, ..Schooling::zeroed() };
        self.scales.iter_mut().zip(scales).for_each(|(own, scale)| *own = scale);
        self.parameters.fill(0.0);
        let equal = 1.0 / frames.len() as f32;
        self.shares
            .iter_mut()
            .zip(frames)
            .for_each(|(share, &frames)| *share = f32::from(frames > 0.0) * equal);
    }

    /// Starts as a model's predictor.
    pub fn import(&mut self, model: &Model<'_>) -> Result<(), Error> {
        let Input::Frames { scales, scaling } = model.input else { return Err(Error::Shape) };
        let Predictor { layer, sharpness, .. } = model.predictor;
        let fits = layer.inputs() == self.scales.len() && scales.len() == self.scales.len();
        ensure(fits && scaling != Scaling::PerSequence, Error::Shape)?;
        self.reset(&[], LONG_CYCLE, scales.iter().copied());
        for (own, value) in self.parameters.iter_mut().zip(layer.weights.iter().chain(layer.bias)) {
            *own = sharpness * value;
        }
        self.shares.iter_mut().zip(model.shares).for_each(|(own, share)| *own = *share);
        *self.schooling = Schooling {
            frames: MOST_FRAMES,
            fullest_say: 1.0,
            follows: (scaling == Scaling::Running).into(),
        };
        Ok(())
    }

    pub fn begin_sequence(&mut self) {
        self.moments.fill(Moments::FRESH);
    }

    pub fn scale(&mut self, frame: &[f32], scaled: &mut [f32]) {
        for ((scaled, scale), &value) in scaled.iter_mut().zip(&*self.scales).zip(frame) {
            *scaled = scale.apply(value);
        }
        if self.schooling.follows != 0 {
            Moments::follow(self.moments, scaled);
        }
    }

    /// How much say it has earned about a class that has this share, from 0 to 1.
    pub fn say(&self, share: f32) -> f32 {
        let frames = self.schooling.frames * share;
        self.schooling.fullest_say * frames / (frames + MATURITY)
    }

    pub fn is_grown(&self) -> bool {
        self.schooling.frames > GROWN * self.shares.len() as f32
    }

    fn predict(&self, scaled: &[f32], probabilities: &mut [f32]) {
        if let Ok(layer) = Dense::new(self.parameters, self.shares.len()) {
            _ = Predictor::linear(layer, 1.0).predict(scaled, probabilities);
        }
    }

    /// Writes `ln (q / share)` for each class.
    pub fn logarithms(&self, scaled: &[f32], logarithms: &mut [f32]) {
        self.predict(scaled, logarithms);
        for (q, share) in logarithms.iter_mut().zip(&*self.shares) {
            *q = math::ln((*q + DOUBT) / math::max(*share, DOUBT));
        }
    }

    /// One step up objective (1): `θ += rate · weight · (target − q) x / (1 + |x|²)`. The divisor keeps the
    /// step safe for any number of features, and for outliers.
    pub fn learn(&mut self, scaled: &[f32], (target, weight): (&[f32], f32), q: &mut [f32]) {
        self.predict(scaled, q);
        let frames = &mut self.schooling.frames;
        *frames = math::min(*frames + weight, MOST_FRAMES);
        let blend = weight / math::min(*frames + GRANTED, MEMORY);
        let rate = FIRST_RATE / (1.0 + *frames / (HALVED_AFTER * q.len() as f32));
        let rate =
            weight * math::max(rate, LAST_RATE) / scaled.iter().fold(1.0, |sum, x| sum + x * x);
        for ((q, share), target) in q.iter_mut().zip(&mut *self.shares).zip(target) {
            if *share > 0.0 {
                *share = math::max(*share + blend * (*q - *share), DOUBT);
            }
            *q = rate * (target - *q);
        }
        for (row, x) in math::rows_mut(self.parameters, q.len()).zip(scaled.iter().chain(&[1.0])) {
            row.iter_mut().zip(&*q).for_each(|(weight, step)| *weight += x * step);
        }
    }
}
