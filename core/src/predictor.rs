//! The softmax predictor, `q(y | x) = softmax(γ (Wᵀx + b))`: the paper's equation (5) with a bias.

use crate::arena::Arena;
use crate::dense::{Block, add_outer_product};
use crate::error::ensure;
use crate::kernel::block::{self, BLOCK, Row};
use crate::kernel::tile::Code;
use crate::kernel::{Lanes, dispatch};
use crate::{Dense, Error, Inputs, Kernel, Token, math};

/// A softmax predictor over borrowed weights, with sizes known at run time.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Predictor<'a> {
    /// The weights and bias.
    pub layer: Dense<'a>,
    /// The sharpness γ, which must be positive.
    pub sharpness: f32,
}

impl Predictor<'_> {
    /// The features in a frame, or the size of the alphabet.
    pub fn inputs(self) -> usize {
        self.layer.inputs()
    }

    /// The number of classes.
    pub fn classes(self) -> usize {
        self.layer.outputs()
    }

    /// Writes the probability of each class, given one frame.
    #[inline]
    pub fn predict(self, frame: &[f32], probabilities: &mut [f32]) -> Result<(), Error> {
        self.predict_as(Code::Compact, frame, probabilities)
    }

    #[inline(always)]
    pub(crate) fn predict_as(
        self,
        code: Code,
        frame: &[f32],
        probabilities: &mut [f32],
    ) -> Result<(), Error> {
        let fits = probabilities.len() == self.classes()
            && frame.len() * probabilities.len() == self.layer.weights.len();
        ensure(fits, Error::Shape)?;
        self.layer.apply(code, frame, probabilities);
        softmax(probabilities, self.sharpness);
        Ok(())
    }

    /// Writes the probability of each class, given one symbol.
    #[inline]
    pub fn predict_symbol(self, token: Token, probabilities: &mut [f32]) -> Result<(), Error> {
        ensure(probabilities.len() == self.classes(), Error::Shape)?;
        self.layer.apply_symbol(token, probabilities.iter_mut());
        softmax(probabilities, self.sharpness);
        Ok(())
    }

    /// The words of scratch that [`Self::predict_all`] needs.
    pub fn scratch(self, inputs: Inputs<'_>) -> usize {
        (Block::rows(inputs) + self.classes()) * BLOCK
    }

    /// Writes the probabilities of every frame, one frame after another.
    pub fn predict_all(
        self,
        kernel: Kernel,
        inputs: Inputs<'_>,
        probabilities: &mut [f32],
        scratch: &mut [f32],
    ) -> Result<(), Error> {
        let fits = probabilities.len() == inputs.count() * self.classes();
        ensure(fits && inputs.width() == self.inputs(), Error::Shape)?;
        let mut arena = Arena::new(scratch, self.scratch(inputs))?;
        let (rows, q) = (arena.take(Block::rows(inputs)), arena.take(self.classes()));
        dispatch!(kernel, lanes => {
            for (index, out) in probabilities.chunks_mut(BLOCK * self.classes()).enumerate() {
                let (block, _) = Block::load(lanes, inputs, index * BLOCK, rows);
                self.forward(lanes, block, q);
                block::scatter(q, out);
            }
        });
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn forward<L: Lanes>(self, lanes: L, input: Block<'_>, q: &mut [Row]) {
        self.layer.forward(lanes, input, q);
        block::softmax(q, self.sharpness);
    }
}

/// Replaces one frame's scores `z` by `softmax(sharpness · z)`.
#[inline(always)]
fn softmax(scores: &mut [f32], sharpness: f32) {
    let highest = scores.iter().copied().reduce(|highest, z| math::max(z, highest)).unwrap_or(0.0);
    let mut total = -0.0;
    for z in scores.iter_mut() {
        *z = math::decay(highest - *z, sharpness);
        total += *z;
    }
    let scale = 1.0 / total;
    scores.iter_mut().for_each(|q| *q *= scale);
}

/// A softmax predictor from `M` features to `C` classes that owns its weights.
///
/// ```
/// use labelfree_core::Softmax;
///
/// static LEVEL: Softmax<1, 2> = Softmax { weights: [[-1.0, 1.0]], bias: [0.0; 2], sharpness: 2.0 };
/// let [low, high] = LEVEL.predict(&[1.0]);
/// assert!(high > 0.98 && low < 0.02);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Softmax<const M: usize, const C: usize> {
    /// The weights, input by input.
    pub weights: [[f32; C]; M],
    /// The bias of each class.
    pub bias: [f32; C],
    /// The sharpness γ, which must be positive.
    pub sharpness: f32,
}

impl<const M: usize, const C: usize> Softmax<M, C> {
    /// The predictor that gives every class the same probability.
    pub const fn new(sharpness: f32) -> Self {
        Self { weights: [[0.0; C]; M], bias: [0.0; C], sharpness }
    }

    /// The same predictor with its sizes erased, as the objectives take it.
    #[inline(always)]
    pub const fn view(&self) -> Predictor<'_> {
        const { assert!(M > 0 && C > 1, "a predictor needs a feature and two classes") };
        let layer = Dense { weights: self.weights.as_flattened(), bias: &self.bias };
        Predictor { layer, sharpness: self.sharpness }
    }

    /// The probability of each class.
    #[inline]
    pub fn predict(&self, frame: &[f32; M]) -> [f32; C] {
        let mut scores = [0.0; C];
        self.view().layer.apply(Code::Fitted, frame, &mut scores);
        softmax(&mut scores, self.sharpness);
        scores
    }

    /// One step of stochastic gradient ascent on `ln q(label | frame)`:
    /// `W += rate · γ · x (onehot(label) − q)ᵀ`. Returns `q` as it was before the step.
    ///
    /// A missing frame, or a label that is not a class, changes nothing and gives `None`.
    #[inline]
    pub fn learn(&mut self, frame: &[f32; M], label: usize, rate: f32) -> Option<[f32; C]> {
        let (probabilities, steps) = self.steps(frame, label, rate)?;
        add_outer_product((&mut self.weights, &mut self.bias), frame, steps);
        Some(probabilities)
    }

    /// `q`, and the step of each score.
    #[inline(always)]
    pub(crate) fn steps(
        &self,
        frame: &[f32; M],
        label: usize,
        rate: f32,
    ) -> Option<([f32; C], [f32; C])> {
        let mut q = [0.0; C];
        self.view().layer.apply(Code::Fitted, frame, &mut q);
        // A value that is not finite reaches every score, so one of them tells.
        q.first().filter(|score| score.is_finite())?;
        softmax(&mut q, self.sharpness);
        let (mut steps, size) = (q, rate * self.sharpness);
        steps.iter_mut().for_each(|step| *step *= -size);
        *steps.get_mut(label)? += size;
        Some((q, steps))
    }
}
