//! The settings of the published method, and one run of it.

use labelfree_core::network::Layer;
use labelfree_core::objective::{self, Ascent, Chain, Gradients, Value};
use labelfree_core::optimiser::{self, Adagrad, Adam, Sgd};
use labelfree_core::{Budget, Inputs, Kernel, Predictor, Sequences};
use serde::Serialize;

use crate::memory::Memory;
use crate::{Error, Prior, Result, layers};

/// The most entries in the table of a prior. Every frame of every step multiplies all of them.
const LARGEST_TABLE: usize = 1 << 20;

/// A rule for the steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Optimiser {
    /// Plain stochastic gradient, as published
    Sgd,
    /// Steps that shrink with the sum of the squared gradients
    Adagrad,
    /// Steps from running means of the gradient and its square
    Adam,
}

/// The method as published: stochastic gradient ascent on objective (4) from one random start.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Method {
    /// The weight λ of the regulariser.
    pub lambda: f32,
    /// The sharpness γ of predictor and generator.
    pub sharpness: f32,
    /// How many earlier labels the prior's next label depends on.
    pub order: usize,
    /// The rule for the steps.
    pub optimiser: Optimiser,
    /// The step size, on the mean gradient of a frame.
    pub rate: f32,
    /// The consecutive frames in one step.
    pub batch: usize,
    /// The steps to take.
    pub steps: u32,
}

/// The paper gives λ = 30, and none of the other numbers. A Gaussian generator may diverge once
/// `rate · λ · γ` reaches 2.
impl Default for Method {
    fn default() -> Self {
        let optimiser = Optimiser::Sgd;
        Self {
            lambda: 30.0,
            sharpness: 1.0,
            order: 1,
            optimiser,
            rate: 0.05,
            batch: 250,
            steps: 1000,
        }
    }
}

/// Where a run of the [`Method`] ended.
#[derive(Clone, Debug)]
pub struct Trained {
    /// The predictor's weights, input by input, and then its bias; after those of any hidden layers.
    pub predictor: Vec<f32>,
    /// The generator's weights, input by input.
    pub generator: Vec<f32>,
    /// Objective (4) and its terms there, over all frames.
    pub value: Value,
    hidden: Vec<Layer>,
    classes: usize,
    sharpness: f32,
}

impl Method {
    /// Trains on symbols, or on finite frames that are already scaled.
    pub fn train(
        &self,
        prior: &Prior,
        frames: (Inputs<'_>, Sequences<'_>),
        seed: u64,
    ) -> Result<Trained> {
        self.train_hidden(prior, frames, &[], seed)
    }

    /// The same with rectified hidden layers of these sizes, which the generator has in reverse.
    pub fn train_hidden(
        &self,
        prior: &Prior,
        (inputs, sequences): (Inputs<'_>, Sequences<'_>),
        units: &[usize],
        seed: u64,
    ) -> Result<Trained> {
        let hidden = layers::rectified(inputs.width(), units)?;
        let (table, classes) = (self.table(prior)?, prior.labels().len());
        let Self { lambda, sharpness, rate, batch, steps, .. } = *self;
        let prior = Chain::new(classes, self.order, &table)?;
        let method = objective::Method {
            prior,
            inputs,
            sequences,
            hidden: &hidden,
            lambda,
            sharpness,
            batch,
            steps,
            seed,
        };
        let mut parameters = match self.optimiser {
            Optimiser::Sgd => ascend(&method, Sgd { rate }),
            Optimiser::Adagrad => ascend(&method, Adagrad { rate }),
            Optimiser::Adam => ascend(&method, Adam::new(rate)),
        }?;
        let value = value(method.objective(&parameters)?, (inputs, sequences))?;
        if !(value.total.is_finite() && parameters.iter().all(|weight| weight.is_finite())) {
            return Err(Error::new(
                "the weights diverged; use a smaller rate, or another optimiser",
            ));
        }
        let generator =
            parameters.split_off(method.predictor_len())[..method.generator_len()].to_vec();
        Ok(Trained { predictor: parameters, generator, value, hidden, classes, sharpness })
    }

    /// The prior, written out as a chain of this order.
    pub(crate) fn table(&self, prior: &Prior) -> Result<Vec<f32>> {
        let (mut table, prior) = (vec![0.0; self.check(prior)?], prior.automaton());
        Chain::of(prior, self.order, &mut table, &mut vec![0.0; Chain::scratch(prior)])?;
        Ok(table)
    }

    /// Checks the settings, and returns the length of that table.
    pub(crate) fn check(&self, prior: &Prior) -> Result<usize> {
        let (automaton, order) = (prior.automaton(), self.order);
        let is_positive = |value: f32| value.is_finite() && value > 0.0;
        if !(is_positive(self.sharpness)
            && is_positive(self.rate)
            && self.batch > 0
            && self.steps > 0)
            || !(is_positive(self.lambda) || self.lambda == 0.0)
        {
            return Err(Error::new(
                "gamma, rate, batch and steps must be positive, and lambda not negative",
            ));
        }
        let fitting =
            |order| Chain::table_len(automaton.classes(), order).filter(|&n| n <= LARGEST_TABLE);
        let highest = (1..=Chain::MAX_ORDER).take_while(|&order| fitting(order).is_some()).count();
        fitting(order).filter(|_| (1..=highest).contains(&order)).ok_or_else(|| {
            Error::new(format!(
                "with {} labels the order must be 1 to {highest}",
                automaton.classes()
            ))
        })
    }
}

impl Trained {
    /// The predictor, as the core runs it.
    pub fn view(&self) -> Result<Predictor<'_>> {
        Ok(Predictor::new(&self.hidden, &self.predictor, self.classes, self.sharpness)?)
    }
}

fn ascend<O: optimiser::Optimiser>(
    method: &objective::Method<'_>,
    optimiser: O,
) -> Result<Vec<f32>> {
    let (mut parameters, mut ascent) = (vec![0.0; method.parameters()], Ascent::default());
    let (kernel, mut memory) = (Kernel::best(), Memory::new(Ascent::words::<O>(method)));
    Budget::finish(|budget| {
        ascent.step(kernel, (method, &optimiser), (&mut parameters, &mut memory), budget)
    })?;
    Ok(parameters)
}

pub(crate) fn value(
    objective: objective::Unsupervised<'_>,
    (inputs, sequences): (Inputs<'_>, Sequences<'_>),
) -> Result<Value> {
    let (hidden, classes) = (objective.predictor.hidden.layers(), objective.prior.classes());
    let mut predictor = vec![0.0; Predictor::parameters(inputs.width(), hidden, classes)];
    let mut generator = objective.generator.weights.to_vec();
    let gradients = Gradients { predictor: &mut predictor, generator: &mut generator };
    let mut scratch = Memory::new(objective.scratch(inputs));
    Ok(objective.evaluate(Kernel::best(), inputs, sequences, gradients, &mut scratch)?)
}
