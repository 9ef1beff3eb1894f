use core::ops::Range;

use super::chain::{Chain, ChainScratch};
use crate::arena::Arena;
use crate::dense::Block;
use crate::error::ensure;
use crate::kernel::block::{self, BLOCK, Row};
use crate::kernel::moments::Moments;
use crate::kernel::{Lanes, dispatch};
use crate::network::{Layer, pass};
use crate::{Dense, Emission, Error, Frames, Generator, Inputs, Kernel, Predictor, Sequences};

/// Objective (4): the prior fit (2) plus λ times the generative regulariser (3).
///
/// With `lambda` at zero the gradients are those of (2) alone.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Unsupervised<'a> {
    /// The prior `p(y)`.
    pub prior: Chain<'a>,
    /// The predictor `q(y | x)`.
    pub predictor: Predictor<'a>,
    /// The generator `p(x | y)`.
    pub generator: Generator<'a>,
    /// The weight λ of the regulariser.
    pub lambda: f32,
}

/// The value of objective (4) and of its two terms.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Value {
    /// Term (2).
    pub prior_fit: f64,
    /// Term (3), before it is weighted by λ.
    pub regulariser: f64,
    /// Objective (4).
    pub total: f64,
}

/// Where the gradients of objective (4) go.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Gradients<'a> {
    /// With respect to the predictor's [parameters](Predictor::new).
    pub predictor: &'a mut [f32],
    /// With respect to the generator's weights.
    pub generator: &'a mut [f32],
}

impl<'a> Unsupervised<'a> {
    /// The words of scratch that [`Self::evaluate`] needs.
    pub fn scratch(self, inputs: Inputs<'_>) -> usize {
        Self::words(self.prior, inputs, self.predictor.hidden.layers())
    }

    pub(super) fn words(prior: Chain<'_>, inputs: Inputs<'_>, hidden: &[Layer]) -> usize {
        let classes = prior.classes();
        (Block::rows(inputs) + 2 * Layer::total_units(hidden) + 5 * classes + prior.rows()) * BLOCK
            + Moments::words(Block::rows(inputs), 2 * classes)
            + classes
            + Dense::parameters(inputs.width(), classes)
    }

    /// Returns the objective and writes its gradients, in one pass over the frames.
    pub fn evaluate(
        self,
        kernel: Kernel,
        inputs: Inputs<'a>,
        sequences: Sequences<'_>,
        gradients: Gradients<'_>,
        scratch: &'a mut [f32],
    ) -> Result<Value, Error> {
        self.evaluate_terms(kernel, (inputs, sequences), 0..inputs.count(), gradients, scratch)
    }

    /// The same for the terms of some frames only. Their histories reach back before those frames,
    /// so the parts of a sequence add up to the whole.
    pub fn evaluate_terms(
        self,
        kernel: Kernel,
        (inputs, sequences): (Inputs<'a>, Sequences<'_>),
        terms: Range<usize>,
        gradients: Gradients<'_>,
        scratch: &'a mut [f32],
    ) -> Result<Value, Error> {
        self.check(inputs, sequences, &gradients)?;
        ensure(terms.end <= inputs.count(), Error::Shape)?;
        let inputs = inputs.slice(0..terms.end);
        let classes = self.prior.classes();
        let mut arena = Arena::new(scratch, self.scratch(inputs))?;
        let mut work = Work {
            features: arena.take(Block::rows(inputs)),
            units: arena.take(self.predictor.hidden.units()),
            slopes: arena.take(self.predictor.hidden.units()),
            q: arena.take(classes),
            weights: arena.take(2 * classes),
            totals: arena.take(2 * classes),
            chain: ChainScratch::new(self.prior, &mut arena),
            sums: Moments::new(Block::rows(inputs), 2 * classes, &mut arena),
            moments: arena.take(Dense::parameters(inputs.width(), classes)),
            bias: arena.take(classes),
        };
        self.generator.write_bias(work.bias);
        work.moments.fill(0.0);
        work.totals.fill([0.0; BLOCK]);
        gradients.predictor.fill(0.0);
        let value = dispatch!(kernel, lanes => {
            self.sweep((kernel, lanes), (inputs, sequences), terms.start, gradients.predictor, &mut work)
        });
        let layers = [(0, &mut *gradients.predictor), (classes, &mut *work.moments)];
        for (first, layer) in layers.into_iter().filter(|_| self.summed(inputs).is_some()) {
            work.sums.add_to(first, classes, layer);
            let bias = layer.iter_mut().skip(inputs.width() * classes);
            bias.zip(&work.totals[first..]).for_each(|(sum, row)| *sum += block::total(row));
        }

        // ∂(3)/∂w_y = γ Σₜ q(y | xₜ) (xₜ − E[x | y]).
        let (sums, mass) = work.moments.split_at(gradients.generator.len());
        let by_class = mass.iter().zip(&*work.bias).cycle();
        let entries = sums.iter().zip(self.generator.weights).zip(by_class);
        for (slope, ((sum, &weight), (mass, &bias))) in gradients.generator.iter_mut().zip(entries)
        {
            let surplus = sum - mass * self.generator.expected(weight, bias);
            *slope = self.lambda * self.generator.sharpness * surplus;
        }
        Ok(value)
    }

    /// The frames, if the predictor reads them as the generator does, so that one sum serves both.
    #[inline(always)]
    fn summed(self, inputs: Inputs<'_>) -> Option<Frames<'_>> {
        let Inputs::Frames(frames) = inputs else { return None };
        self.predictor.hidden.is_empty().then_some(frames)
    }

    fn check(
        self,
        inputs: Inputs<'_>,
        sequences: Sequences<'_>,
        gradients: &Gradients<'_>,
    ) -> Result<(), Error> {
        let (width, classes) = (inputs.width(), self.prior.classes());
        let symbolic = matches!(inputs, Inputs::Symbols { .. });
        let fits = sequences.frames() == inputs.count()
            && self.predictor.reads(width)
            && self.predictor.classes() == classes
            && symbolic == (self.generator.emission == Emission::Symbol)
            && self.generator.weights.len() == width * classes
            && gradients.generator.len() == width * classes
            && gradients.predictor.len()
                == Predictor::parameters(width, self.predictor.hidden.layers(), classes);
        ensure(fits, Error::Shape)
    }

    /// Blocks overlap by the prior's order, so that each term finds its history in its own block.
    /// The gradient is linear in the terms, so frames in an overlap simply contribute twice.
    #[inline(always)]
    fn sweep<L: Lanes>(
        self,
        (kernel, lanes): (Kernel, L),
        (inputs, sequences): (Inputs<'_>, Sequences<'_>),
        mut done: usize,
        gradient: &mut [f32],
        work: &mut Work<'_>,
    ) -> Value {
        let generator = Dense { weights: self.generator.weights, bias: work.bias };
        let mut value = Value::default();
        while done < inputs.count() {
            let first = done.saturating_sub(self.prior.order());
            let (block, count) = Block::load(lanes, inputs, first, work.features);
            let terms = done - first..count;
            done = first + count;
            let (dq, emitted) = work.weights.split_at_mut(work.q.len());
            self.predictor.forward((kernel, lanes), block, work.units, work.q);
            let place = (first, terms.clone());
            value.prior_fit +=
                f64::from(work.chain.differentiate(lanes, sequences, place, work.q, dq));

            let mut counted = block::mask(terms);
            let base = match block {
                Block::Rows(features) => self.generator.base_measure(features),
                Block::Symbols(tokens) => {
                    for (counted, token) in counted.iter_mut().zip(tokens) {
                        *counted *= f32::from(token.word(inputs.width()).is_some());
                    }
                    [0.0; BLOCK]
                }
            };
            generator.forward(lanes, block, emitted);
            let mut regulariser = block::dot(&[base], &[counted]);
            for ((emitted, q), dq) in emitted.iter_mut().zip(&*work.q).zip(&mut *dq) {
                for t in 0..BLOCK {
                    let log_probability = counted[t] * self.generator.sharpness * emitted[t];
                    regulariser[t] += q[t] * log_probability;
                    dq[t] += self.lambda * log_probability;
                    emitted[t] = counted[t] * q[t];
                }
            }
            value.regulariser += f64::from(block::total(&regulariser));

            // Back through the softmax: ∂/∂z = γ q (∂/∂q − q · ∂/∂q).
            let mean = block::dot(work.q, dq);
            for (dq, q) in dq.iter_mut().zip(&*work.q) {
                for t in 0..BLOCK {
                    dq[t] = self.predictor.sharpness * q[t] * (dq[t] - mean[t]);
                }
            }
            if let Some(frames) = self.summed(inputs) {
                work.sums.add(lanes, frames.slice(first..frames.count()).values(), work.weights);
                for (total, row) in work.totals.iter_mut().zip(&*work.weights) {
                    for t in 0..BLOCK {
                        total[t] += row[t];
                    }
                }
            } else {
                self.predictor.backward(kernel, (block, work.units), (dq, work.slopes), gradient);
                pass::accumulate(kernel, block, emitted, work.moments);
            }
        }
        value.total = value.prior_fit + f64::from(self.lambda) * value.regulariser;
        value
    }
}

struct Work<'a> {
    features: &'a mut [Row],
    /// The predictor's hidden units, and the derivatives with respect to them.
    units: &'a mut [Row],
    slopes: &'a mut [Row],
    q: &'a mut [Row],
    /// A row for each class of the derivative with respect to `q`, and then to the predictor's
    /// scores; and a row for each of the generator's scores, and then of `q` where it counts.
    weights: &'a mut [Row],
    /// For real-valued frames: those rows summed over the blocks, and their sums of the frames.
    totals: &'a mut [Row],
    sums: Moments<'a>,
    chain: ChainScratch<'a>,
    /// `Σₜ q(y | xₜ) xₜ`, then `Σₜ q(y | xₜ)`.
    moments: &'a mut [f32],
    bias: &'a mut [f32],
}
