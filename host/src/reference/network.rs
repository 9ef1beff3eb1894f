//! Layers, and the objectives of the models that learn features.

use serde::Serialize;

use super::{is_clear_of_kink, one_hot};

/// Layers, each as its units and its activation: 0 linear, 1 rectified, 2 logistic.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Network(pub Vec<(usize, u8)>);

/// `Wᵀx + b`, from the front of `parameters`, which it moves past them.
pub fn affine(x: &[f64], units: usize, parameters: &mut &[f64]) -> Vec<f64> {
    let (own, rest) = parameters.split_at((x.len() + 1) * units);
    *parameters = rest;
    let mut sums = vec![0.0; units];
    for (x, row) in x.iter().chain(&[1.0]).zip(own.chunks(units)) {
        sums.iter_mut().zip(row).for_each(|(sum, weight)| *sum += x * weight);
    }
    sums
}

impl Network {
    /// The last layer's units, from the front of `parameters`, which it moves past them.
    pub fn apply(&self, frame: &[f64], parameters: &mut &[f64]) -> Vec<f64> {
        self.0.iter().fold(frame.to_vec(), |x, &(units, activation)| {
            let activate = |z: f64| match activation {
                0 => z,
                1 => z.max(0.0),
                _ => 1.0 / (1.0 + (-z).exp()),
            };
            affine(&x, units, parameters).into_iter().map(activate).collect()
        })
    }

    /// Whether the sum of every rectified unit is clear of zero, where it has no derivative.
    pub fn is_smooth(&self, frame: &[f64], parameters: &[f64]) -> bool {
        let rectified = (0..self.0.len()).filter(|&depth| self.0[depth].1 == 1);
        let mut sums = rectified.flat_map(|depth| {
            let mut layers = self.0[..=depth].to_vec();
            layers[depth].1 = 0;
            Self(layers).apply(frame, &mut &*parameters)
        });
        sums.all(is_clear_of_kink)
    }

    /// An autoencoder's objective: `−½ Σₜ |r(xₜ) − xₜ|²`.
    pub fn reconstruction(&self, frames: &[Vec<f64>], parameters: &[f64]) -> f64 {
        let squares = |frame: &Vec<f64>| -> f64 {
            let output = self.apply(frame, &mut &*parameters);
            output.iter().zip(frame).map(|(r, x)| (r - x).powi(2)).sum()
        };
        -0.5 * frames.iter().map(squares).sum::<f64>()
    }

    /// A generator's weights, input by input: for each class, the output for its one-hot frame.
    pub fn generator_weights(&self, classes: usize, parameters: &[f64]) -> Vec<f64> {
        let columns: Vec<_> = (0..classes)
            .map(|class| self.apply(&one_hot(class, classes), &mut &*parameters))
            .collect();
        (0..columns[0].len()).flat_map(|i| columns.iter().map(move |column| column[i])).collect()
    }
}

/// Pairs of a real window of words and a corrupted one, and the network that scores a window from
/// its words' embeddings. Those are the first parameters.
#[derive(Clone, Debug, Serialize)]
pub struct Ranking {
    /// The scoring network.
    pub layers: Network,
    /// The number of distinct words.
    pub vocabulary: usize,
    /// The numbers in an embedding.
    pub dimensions: usize,
    /// Each real window, and its corruption.
    pub pairs: Vec<[Vec<usize>; 2]>,
}

impl Ranking {
    /// `−Σ max(0, 1 − s(real) + s(corrupted))`.
    pub fn objective(&self, parameters: &[f64]) -> f64 {
        -self.shortfalls(parameters).map(|shortfall| shortfall.max(0.0)).sum::<f64>()
    }

    /// Whether no pair is at the hinge, and no unit at its kink.
    pub fn is_smooth(&self, parameters: &[f64]) -> bool {
        let mut windows = self.pairs.iter().flatten().map(|words| self.embed(words, parameters));
        windows.all(|(frame, scorer)| self.layers.is_smooth(&frame, scorer))
            && self.shortfalls(parameters).all(is_clear_of_kink)
    }

    fn shortfalls(&self, parameters: &[f64]) -> impl Iterator<Item = f64> {
        let score = move |words: &[usize]| {
            let (frame, mut scorer) = self.embed(words, parameters);
            self.layers.apply(&frame, &mut scorer)[0]
        };
        self.pairs.iter().map(move |[real, corrupted]| 1.0 - score(real) + score(corrupted))
    }

    /// The words' embeddings side by side, and the network's parameters.
    fn embed<'p>(&self, words: &[usize], parameters: &'p [f64]) -> (Vec<f64>, &'p [f64]) {
        let (table, scorer) = parameters.split_at(self.vocabulary * self.dimensions);
        let vector = |&word: &usize| &table[word * self.dimensions..][..self.dimensions];
        (words.iter().flat_map(vector).copied().collect(), scorer)
    }
}

/// Minus a restricted Boltzmann machine's free energy, summed over frames: the logarithm of
/// `Σₕ exp(a·x + h·(Wᵀx + b))` over every state of the hidden units, less `|x|² / 2` if Gaussian.
pub fn harmony(
    frames: &[Vec<f64>],
    (units, is_gaussian): (usize, bool),
    parameters: &[f64],
) -> f64 {
    let of_frame = |frame: &Vec<f64>| {
        let mut rest = parameters;
        let sums = affine(frame, units, &mut rest);
        let on = |state: usize| (0..units).filter(|j| state >> j & 1 == 1).map(|j| sums[j]).sum();
        let hidden: f64 = (0..1 << units).map(on).map(f64::exp).sum();
        let visible =
            frame.iter().zip(rest).map(|(x, a)| x * (a - 0.5 * f64::from(is_gaussian) * x));
        hidden.ln() + visible.sum::<f64>()
    };
    frames.iter().map(of_frame).sum()
}
