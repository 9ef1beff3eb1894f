//! The softmax predictor, `q(y | x) = softmax(γ (Wᵀh + b))`: the paper's equation (5) with a bias,
//! where `h` is the input `x` or the last of some hidden layers.

use crate::arena::Arena;
use crate::dense::{Block, add_outer_product};
use crate::error::ensure;
use crate::kernel::block::{self, BLOCK, Row};
use crate::kernel::tile::Code;
use crate::kernel::{Lanes, dispatch};
use crate::network::{Layer, Network, pass};
use crate::{Dense, Error, Inputs, Kernel, Token, math};

/// A softmax predictor over borrowed weights, with sizes known at run time.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Predictor<'a> {
    /// The hidden layers, if it has any.
    pub hidden: Network<'a>,
    /// The weights and bias of the classes.
    pub layer: Dense<'a>,
    /// The sharpness γ, which must be positive.
    pub sharpness: f32,
}

impl<'a> Predictor<'a> {
    /// A predictor with no hidden layers.
    pub const fn linear(layer: Dense<'a>, sharpness: f32) -> Self {
        Self { hidden: Network::NONE, layer, sharpness }
    }

    /// A predictor over `parameters`: those of the `hidden` layers, then those of the classes.
    pub fn new(
        hidden: &'a [Layer],
        parameters: &'a [f32],
        classes: usize,
        sharpness: f32,
    ) -> Result<Self, Error> {
        Layer::check(hidden)?;
        let parts = parameters.split_at_checked(Layer::parameters(hidden));
        let (first, last) = parts.ok_or(Error::Shape)?;
        let (hidden, layer) = (Network::new(hidden, first)?, Dense::new(last, classes)?);
        let predictor = Self { hidden, layer, sharpness };
        ensure(predictor.reads(predictor.inputs()), Error::Shape).map(|()| predictor)
    }

    /// The length of the parameters of a predictor of this size, and of their gradient.
    pub const fn parameters(inputs: usize, hidden: &[Layer], classes: usize) -> usize {
        let top = if let Some(last) = hidden.last() { last.units() } else { inputs };
        Layer::parameters(hidden) + Dense::parameters(top, classes)
    }

    /// Whether its layers join up, and the first has this many inputs.
    pub(crate) fn reads(self, inputs: usize) -> bool {
        self.inputs() == inputs && self.hidden.outputs().unwrap_or(inputs) == self.layer.inputs()
    }

    /// The features in a frame, or the size of the alphabet.
    pub fn inputs(self) -> usize {
        self.hidden.inputs().unwrap_or(self.layer.inputs())
    }

    /// The number of classes.
    pub fn classes(self) -> usize {
        self.layer.outputs()
    }

    /// Writes the probability of each class, given one frame, if there are no hidden layers.
    #[inline]
    pub fn predict(self, frame: &[f32], probabilities: &mut [f32]) -> Result<(), Error> {
        ensure(self.hidden.is_empty(), Error::Hidden)?;
        self.predict_as(Code::Compact, frame, probabilities)
    }

    /// The same for any predictor. `units` is scratch, of [`Network::units`].
    #[inline]
    pub fn predict_with(
        self,
        frame: &[f32],
        probabilities: &mut [f32],
        units: &mut [f32],
    ) -> Result<(), Error> {
        self.predict_as(Code::Compact, self.hidden.apply(frame, units)?, probabilities)
    }

    /// The last layer alone.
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

    /// Writes the probability of each class, given one symbol. `units` is scratch, of
    /// [`Network::units`].
    #[inline]
    pub fn predict_symbol(
        self,
        token: Token,
        probabilities: &mut [f32],
        units: &mut [f32],
    ) -> Result<(), Error> {
        ensure(probabilities.len() == self.classes(), Error::Shape)?;
        if self.hidden.is_empty() {
            self.layer.apply_symbol(token, probabilities.iter_mut());
        } else {
            let classes = (self.layer, &mut *probabilities);
            self.hidden.score_symbol(token, classes, units).ok_or(Error::Shape)?;
        }
        softmax(probabilities, self.sharpness);
        Ok(())
    }

    /// The words of scratch that [`Self::predict_all`] needs.
    pub fn scratch(self, inputs: Inputs<'_>) -> usize {
        self.hidden.scratch(inputs) + self.classes() * BLOCK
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
        ensure(fits && self.reads(inputs.width()), Error::Shape)?;
        let mut arena = Arena::new(scratch, self.scratch(inputs))?;
        let (rows, q) = (arena.take(Block::rows(inputs)), arena.take(self.classes()));
        let units = arena.take(self.hidden.units());
        dispatch!(kernel, lanes => {
            for (index, out) in probabilities.chunks_mut(BLOCK * self.classes()).enumerate() {
                let (block, _) = Block::load(lanes, inputs, index * BLOCK, rows);
                self.forward((kernel, lanes), block, units, q);
                block::scatter(q, out);
            }
        });
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn forward<L: Lanes>(
        self,
        (kernel, lanes): (Kernel, L),
        input: Block<'_>,
        units: &mut [Row],
        q: &mut [Row],
    ) {
        self.hidden.forward(kernel, input, units);
        self.layer.forward(lanes, self.hidden.top(input, units), q);
        block::softmax(lanes, q, self.sharpness);
    }

    /// Adds to `gradient`, given the derivatives `delta` with respect to the classes' scores.
    /// `slopes` is scratch, as long as `units`.
    pub(crate) fn backward(
        self,
        kernel: Kernel,
        (input, units): (Block<'_>, &[Row]),
        (delta, slopes): (&[Row], &mut [Row]),
        gradient: &mut [f32],
    ) {
        let parts = gradient.split_at_mut_checked(self.hidden.parameters().len());
        let (first, last) = parts.unwrap_or_default();
        pass::accumulate(kernel, self.hidden.top(input, units), delta, last);
        if !self.hidden.is_empty() {
            pass::pull_back(kernel, self.layer, delta, self.hidden.last_mut(slopes));
            self.hidden.backward(kernel, (input, units), slopes, first);
        }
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
        Predictor::linear(layer, self.sharpness)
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
