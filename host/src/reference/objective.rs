//! The paper's equations (1) to (5).

use std::f64::consts::TAU;

use serde::Serialize;

use super::network::{Network, affine};
use super::normalised;

/// Inputs and a prior. Weights are laid out input by input, and a predictor's bias comes last.
#[derive(Clone, Debug, Serialize)]
pub struct Task {
    /// The frames. A symbol is one-hot, and a missing one all zeros.
    pub frames: Vec<Vec<f64>>,
    pub are_symbols: bool,
    /// One past the last frame of each sequence.
    pub ends: Vec<usize>,
    /// The predictor's hidden layers, whose parameters come first.
    pub hidden: Network,
    pub classes: usize,
    pub order: usize,
    /// `ln p(label | history)`, indexed by the labels 1, 2, … `order` frames back and then by the
    /// label. In a history, `classes` stands for "before the sequence began".
    pub prior: Vec<f64>,
    /// γ, of the predictor and of the generator.
    pub sharpness: f64,
    pub lambda: f64,
}

fn softmax(scores: Vec<f64>) -> Vec<f64> {
    let highest = scores.iter().copied().fold(f64::MIN, f64::max);
    normalised(scores.iter().map(|score| (score - highest).exp()).collect())
}

impl Task {
    /// Equation (5), with a bias: `q(y | x) = softmax(γ (Wᵀh + b))`, where `h` is the last hidden
    /// layer or the frame.
    pub fn predictions(&self, predictor: &[f64]) -> Vec<Vec<f64>> {
        let predict = |frame: &Vec<f64>| {
            let mut rest = predictor;
            let scores = affine(&self.hidden.apply(frame, &mut rest), self.classes, &mut rest);
            softmax(scores.into_iter().map(|score| self.sharpness * score).collect())
        };
        self.frames.iter().map(predict).collect()
    }

    /// Equation (2): `Σₜ Σ_history p(history) Σ_y q(y | xₜ) ln p(y | history)`.
    pub fn prior_fit(&self, q: &[Vec<f64>]) -> f64 {
        let (base, mut total, mut start) = (self.classes + 1, 0.0, 0);
        for &end in &self.ends {
            for t in start..end {
                for (history, row) in self.prior.chunks(self.classes).enumerate() {
                    let chance = |back: usize| {
                        let label = history / base.pow((self.order - back) as u32) % base;
                        match (t < start + back, label == self.classes) {
                            (false, false) => q[t - back][label],
                            (is_before, says_so) => f64::from(is_before && says_so),
                        }
                    };
                    let fit: f64 = q[t].iter().zip(row).map(|(q, log)| q * log).sum();
                    total += (1..=self.order).map(chance).product::<f64>() * fit;
                }
            }
            start = end;
        }
        total
    }

    /// Equation (3): `Σₜ Σ_y q(y | xₜ) ln p(xₜ | y)`, where `p(x | y)` is `softmax(γ w_y)` for a
    /// symbol, and for a frame is normal with mean `w_y` and variance `1 / γ`.
    pub fn regulariser(&self, q: &[Vec<f64>], generator: &[f64]) -> f64 {
        let (gamma, mut total) = (self.sharpness, 0.0);
        for class in 0..self.classes {
            let weights: Vec<f64> =
                generator[class..].iter().step_by(self.classes).copied().collect();
            let symbols = softmax(weights.iter().map(|w| gamma * w).collect());
            let logs: Vec<f64> = symbols.iter().map(|p| p.ln()).collect();
            let constant = 0.5 * (gamma / TAU).ln();
            let term = |(i, x): (usize, &f64)| match self.are_symbols {
                true => x * logs[i],
                false => constant - 0.5 * gamma * (x - weights[i]).powi(2),
            };
            for (frame, q) in self.frames.iter().zip(q) {
                total += q[class] * frame.iter().enumerate().map(term).sum::<f64>();
            }
        }
        total
    }

    /// Equation (4): (2) + λ · (3).
    pub fn unsupervised(&self, q: &[Vec<f64>], generator: &[f64]) -> f64 {
        self.prior_fit(q) + self.lambda * self.regulariser(q, generator)
    }
}

/// Equation (1): `Σₜ ln q(yₜ | xₜ)`.
pub fn supervised(q: &[Vec<f64>], labels: &[u8]) -> f64 {
    q.iter().zip(labels).map(|(q, &label)| q[usize::from(label)].ln()).sum()
}
