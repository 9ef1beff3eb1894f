//! The predictor, the objectives and their gradients.

use labelfree_core::network::Activation::{self, Linear, Logistic, Rectified};
use labelfree_core::objective::{Chain, Gradients, Supervised, Unsupervised};
use labelfree_core::{Emission, Frames, Generator, Inputs, Kernel, Predictor, Sequences, Token};
use rand::RngExt;
use rayon::prelude::*;
use serde_json::json;

use super::networks::plain;
use super::{Case, Rng, uniform, widened};
use crate::Result;
use crate::layers::chain;
use crate::reference::objective::{Task, supervised};
use crate::reference::{one_hot, slope};

/// Features or symbols, classes and the prior's order.
type Shape = (usize, usize, usize);

/// Below, at and across the kernels' tiles.
const SHAPES: [Shape; 6] = [(3, 2, 1), (16, 6, 1), (7, 5, 2), (4, 3, 4), (17, 7, 1), (33, 11, 1)];
/// The same with hidden layers. The first is wide enough for the widest tiles.
const DEEP_SHAPES: [(Shape, &[(usize, Activation)]); 3] = [
    ((5, 3, 1), &[(17, Logistic), (101, Logistic)]),
    ((7, 5, 2), &[(9, Logistic), (6, Rectified)]),
    ((6, 4, 1), &[(3, Linear), (5, Rectified), (4, Logistic)]),
];
/// For each shape. Through logistic units all frames look alike, so at λ = 30 the terms of a gradient
/// would cancel down to the rounding of `f32`.
const LAMBDAS: [f32; SHAPES.len() + DEEP_SHAPES.len()] =
    [30.0, 1.0, 0.0, 30.0, 1.0, 0.0, 1.0, 2.0, 0.0];
/// Sequences of one frame, shorter than the order, and ending inside and at the end of a block.
const ENDS: [usize; 5] = [1, 3, 63, 64, 150];
/// A longer gradient is checked at this many entries, evenly spread.
const MOST_SLOPES: usize = 512;

pub(super) fn cases(rng: &mut Rng) -> Result<Vec<Case>> {
    let (frames, mut cases) = (ENDS[ENDS.len() - 1], Vec::new());
    let shapes = SHAPES.map(|shape| (shape, &[][..])).into_iter().chain(DEEP_SHAPES);
    for (((width, classes, order), hidden), lambda) in shapes.zip(LAMBDAS) {
        let values = uniform(rng, frames * width, -2.0..2.0);
        // One symbol in `width + 1` is out of range, and so missing.
        let tokens: Vec<_> = (0..frames).map(|_| Token::new(rng.random_range(0..=width))).collect();
        let labels: Vec<u8> = (0..frames).map(|_| rng.random_range(0..classes as u8)).collect();
        let table = uniform(rng, Chain::table_len(classes, order).unwrap_or(0), -6.0..0.0);
        let hidden = chain(width, hidden.iter().copied())?;
        let (network, symbols) = (plain(&hidden), (0..=width).map(|symbol| one_hot(symbol, width)));
        let rows: Vec<_> = values.chunks(width).map(widened).chain(symbols).collect();
        let is_smooth = |at: &[f64]| rows.iter().all(|row| network.is_smooth(row, at));
        let parameters = smooth(rng, Predictor::parameters(width, &hidden, classes), is_smooth);
        let predictor = Predictor::new(&hidden, &parameters, classes, 1.3)?;
        let symbols = Inputs::Symbols { tokens: &tokens, alphabet: width };
        for inputs in [Inputs::Frames(Frames::new(&values, width)?), symbols] {
            let prior = Chain::new(classes, order, &table)?;
            let problem =
                Problem::new((inputs, Sequences::new(&ENDS)?), prior, predictor, lambda, rng);
            let mut case = problem.case()?;
            problem.compare_supervised(&labels, &mut case)?;
            cases.push(case);
        }
    }
    Ok(cases)
}

/// One problem, as the core and as the reference take it.
pub(super) struct Problem<'a> {
    inputs: Inputs<'a>,
    sequences: Sequences<'a>,
    prior: Chain<'a>,
    predictor: Predictor<'a>,
    generator: Vec<f32>,
    task: Task,
    parameters: Vec<f64>,
}

impl<'a> Problem<'a> {
    /// The generator is drawn at random.
    pub fn new(
        (inputs, sequences): (Inputs<'a>, Sequences<'a>),
        prior: Chain<'a>,
        predictor: Predictor<'a>,
        lambda: f32,
        rng: &mut Rng,
    ) -> Self {
        let width = inputs.width();
        let one_hot = |token: &Token| one_hot(token.word(width).unwrap_or(width), width);
        let task = Task {
            frames: match inputs {
                Inputs::Frames(frames) => frames.iter().map(widened).collect(),
                Inputs::Symbols { tokens, .. } => tokens.iter().map(one_hot).collect(),
            },
            are_symbols: matches!(inputs, Inputs::Symbols { .. }),
            ends: sequences.iter().map(|range| range.end).collect(),
            hidden: plain(predictor.hidden.layers()),
            classes: prior.classes(),
            order: prior.order(),
            prior: widened(prior.table()),
            sharpness: predictor.sharpness.into(),
            lambda: lambda.into(),
        };
        let generator = uniform(rng, inputs.width() * prior.classes(), -1.0..1.0);
        let parameters = parameters_of(predictor);
        Self { inputs, sequences, prior, predictor, generator, task, parameters }
    }

    /// The reference's probabilities of each frame.
    pub fn predictions(&self) -> Vec<Vec<f64>> {
        self.task.predictions(&self.parameters)
    }

    /// Compares the predictor, objective (4), its terms and its gradients.
    pub fn case(&self) -> Result<Case> {
        let Self { inputs, sequences, prior, predictor, task, parameters, .. } = self;
        let (q, weights) = (self.predictions(), widened(&self.generator));
        let problem = json!({ "task": task, "predictor": parameters, "generator": weights });
        let mut case = Case::new("objectives", problem);
        let by_predictor =
            slopes(|at| task.unsupervised(&task.predictions(at), &weights), parameters);
        let by_generator = slopes(|at| task.lambda * task.regulariser(&q, at), &weights);
        let emission = if task.are_symbols { Emission::Symbol } else { Emission::Gaussian };
        let generator =
            Generator { emission, weights: &self.generator, sharpness: predictor.sharpness };
        let objective = Unsupervised {
            prior: *prior,
            predictor: *predictor,
            generator,
            lambda: task.lambda as f32,
        };
        let mut scratch =
            vec![f32::NAN; objective.scratch(*inputs).max(predictor.scratch(*inputs))];
        let mut probabilities = vec![f32::NAN; inputs.count() * task.classes];
        for kernel in Kernel::available() {
            predictor.predict_all(kernel, *inputs, &mut probabilities, &mut scratch)?;
            case.compare(("predictor (5)", kernel), &probabilities, &q.concat());
            let [mut first, mut second] = [parameters, &weights].map(|at| vec![f32::NAN; at.len()]);
            let gradients = Gradients { predictor: &mut first, generator: &mut second };
            let value = objective.evaluate(kernel, *inputs, *sequences, gradients, &mut scratch)?;
            let values = [
                ("prior fit (2)", value.prior_fit, task.prior_fit(&q)),
                ("regulariser (3)", value.regulariser, task.regulariser(&q, &weights)),
                ("objective (4)", value.total, task.unsupervised(&q, &weights)),
            ];
            for (quantity, found, expected) in values {
                case.compare((quantity, kernel), &[found], &[expected]);
            }
            case.compare(("gradient of (4), predictor", kernel), &sampled(&first), &by_predictor);
            case.compare(("gradient of (4), generator", kernel), &sampled(&second), &by_generator);
        }
        for (t, row) in probabilities.chunks_mut(task.classes).enumerate() {
            match *inputs {
                Inputs::Frames(frames) => {
                    predictor.predict_with(frames.get(t), row, &mut scratch)?
                }
                Inputs::Symbols { tokens, .. } => {
                    predictor.predict_symbol(tokens[t], row, &mut scratch)?
                }
            }
        }
        case.compare(("predictor, frame by frame", Kernel::SCALAR), &probabilities, &q.concat());
        Ok(case)
    }

    fn compare_supervised(&self, labels: &[u8], case: &mut Case) -> Result<()> {
        let value = |at: &[f64]| supervised(&self.task.predictions(at), labels);
        let expected = slopes(value, &self.parameters);
        let objective = Supervised { labels, class_weights: &[] };
        let mut scratch =
            vec![
                f32::NAN;
                Supervised::scratch(self.inputs, self.predictor.hidden.layers(), self.task.classes)
            ];
        for kernel in Kernel::available() {
            let mut gradient = vec![f32::NAN; self.parameters.len()];
            let found = objective.evaluate(
                kernel,
                self.predictor,
                self.inputs,
                &mut gradient,
                &mut scratch,
            )?;
            case.compare(("objective (1)", kernel), &[found], &[value(&self.parameters)]);
            case.compare(("gradient of (1)", kernel), &sampled(&gradient), &expected);
        }
        Ok(())
    }
}

/// Random parameters, drawn again until the objective has a gradient there.
pub(super) fn smooth(rng: &mut Rng, count: usize, is_smooth: impl Fn(&[f64]) -> bool) -> Vec<f32> {
    loop {
        let parameters = uniform(rng, count, -0.5..0.5);
        if is_smooth(&widened(&parameters)) {
            return parameters;
        }
    }
}

pub(super) fn parameters_of(Predictor { hidden, layer, .. }: Predictor<'_>) -> Vec<f64> {
    widened(&[hidden.parameters(), layer.weights(), layer.bias()].concat())
}

/// The entries of a gradient that are checked. The first and the last always are.
fn entries(count: usize) -> Vec<usize> {
    let checked = count.min(MOST_SLOPES);
    (0..checked).map(|index| index * (count - 1) / (checked - 1).max(1)).collect()
}

pub(super) fn sampled(gradient: &[f32]) -> Vec<f32> {
    entries(gradient.len()).into_iter().map(|entry| gradient[entry]).collect()
}

pub(super) fn slopes(f: impl Fn(&[f64]) -> f64 + Sync, at: &[f64]) -> Vec<f64> {
    entries(at.len()).into_par_iter().map(|entry| slope(&f, at, entry)).collect()
}
