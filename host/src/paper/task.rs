//! The synthetic task of section 5.1: a Markov chain, seen through an unknown permutation.

use std::ops::Range;

use labelfree_core::objective::Supervised;
use labelfree_core::{Dense, Inputs, Kernel, Predictor, Sequences, Token};
use rand::distr::weighted::WeightedIndex;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;
use serde::Serialize;

use super::Method;
use crate::{Decode, Error, Fitter, Prior, Recording, Result, Verdict};

/// The frames to train on, and as many to test on.
pub(super) const FRAMES: usize = 10_000;

/// A kind of random chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    /// Each row is uniform on the simplex.
    Dense,
    /// Each row is a dense one cubed, so one or two successors take most of it.
    Peaked,
    /// Each label stays with a chance of 0.7 to 0.95, and a dense row shares out the rest.
    Persistent,
}

/// A transition matrix, row by row: each row is the distribution of the next label.
#[derive(Clone, Debug, PartialEq)]
pub struct Transitions {
    classes: usize,
    matrix: Vec<f32>,
}

impl Transitions {
    fn new(classes: usize, mut matrix: Vec<f32>) -> Self {
        for row in matrix.chunks_mut(classes) {
            let total: f32 = row.iter().sum();
            row.iter_mut().for_each(|p| *p /= total);
        }
        Self { classes, matrix }
    }

    /// A stand-in for the paper's Figure 1, whose numbers are not given. It was chosen so that the
    /// paper's claims hold: the labels seldom repeat, and their shares differ.
    pub fn chosen() -> Self {
        let rows = [
            [0.40, 0.54, 0.03, 0.03],
            [0.10, 0.03, 0.02, 0.85],
            [0.03, 0.02, 0.10, 0.85],
            [0.70, 0.02, 0.25, 0.03],
        ];
        Self::new(rows.len(), rows.concat())
    }

    /// A random chain over two classes or more.
    pub fn random(family: Family, classes: usize, seed: u64) -> Self {
        let rng = &mut Rng::seed_from_u64(seed);
        let power = if family == Family::Peaked { 3 } else { 1 };
        let weight = |_| rng.sample::<f32, _>(Exp1).powi(power).max(f32::MIN_POSITIVE);
        let mut matrix: Vec<f32> = (0..classes * classes).map(weight).collect();
        for (class, row) in matrix.chunks_mut(classes).enumerate() {
            if family == Family::Persistent {
                let stay: f32 = rng.random_range(0.7..0.95);
                row[class] = 0.0;
                row[class] = row.iter().sum::<f32>() * stay / (1.0 - stay);
            }
        }
        Self::new(classes, matrix)
    }

    /// Section 5.4: adds normal noise to each entry, keeps it positive, and normalises again.
    pub(super) fn noisy(&self, deviation: f32, seed: u64) -> Self {
        const LEAST: f32 = 1e-3;
        let rng = &mut Rng::seed_from_u64(seed);
        let noisy = |p: &f32| (p + deviation * rng.sample::<f32, _>(StandardNormal)).max(LEAST);
        Self::new(self.classes, self.matrix.iter().map(noisy).collect())
    }

    /// The rows.
    pub fn rows(&self) -> impl Iterator<Item = &[f32]> {
        self.matrix.chunks(self.classes)
    }

    /// The chain as a prior, with the labels `0`, `1`, ….
    pub fn prior(&self) -> Result<Prior> {
        Prior::from_matrix((0..self.classes).map(|class| class.to_string()).collect(), &self.matrix)
    }
}

/// One draw of the task.
#[derive(Clone, Debug)]
pub struct Task {
    /// The symbol of each label.
    permutation: Vec<usize>,
    /// The training inputs. Their labels are only there for the supervised baseline.
    tokens: Vec<Token>,
    labels: Vec<u8>,
    test_labels: Vec<u8>,
}

impl Task {
    /// Draws a permutation, a training sequence and a test sequence.
    pub fn draw(chain: &Transitions, seed: u64) -> Result<Self> {
        let mut rng = Rng::seed_from_u64(seed);
        rng.jump();
        let mut permutation: Vec<usize> = (0..chain.classes).collect();
        permutation.shuffle(&mut rng);
        let rows: Vec<_> =
            chain.rows().map(WeightedIndex::new).collect::<Result<_, _>>().map_err(Error::new)?;
        let walk = (0..2 * FRAMES).scan(rng.random_range(0..chain.classes), |label, _| {
            *label = rng.sample(&rows[*label]);
            Some(*label as u8)
        });
        let mut labels: Vec<u8> = walk.collect();
        let test_labels = labels.split_off(FRAMES);
        let tokens =
            labels.iter().map(|&label| Token::new(permutation[usize::from(label)])).collect();
        Ok(Self { permutation, tokens, labels, test_labels })
    }

    /// The unlabelled training sequence.
    pub fn inputs(&self) -> (Inputs<'_>, Sequences<'_>) {
        let inputs = Inputs::Symbols { tokens: &self.tokens, alphabet: self.permutation.len() };
        (inputs, Sequences::new(&[FRAMES]).expect("the sequence is not empty"))
    }

    /// The same as a recording, whose symbols are named `0`, `1`, ….
    pub fn recording(&self) -> Result<Recording> {
        self.written(&self.labels)
    }

    fn written(&self, labels: &[u8]) -> Result<Recording> {
        let symbol = |&label: &u8| self.permutation[usize::from(label)].to_string();
        Recording::from_symbols(labels.iter().map(symbol))
    }

    /// The weights of the true permutation, one for each symbol's label and zero elsewhere.
    pub(super) fn truth(&self) -> Vec<f32> {
        let classes = self.permutation.len();
        let entries = 0..classes * classes;
        entries.map(|at| f32::from(self.permutation[at % classes] == at / classes)).collect()
    }

    /// The place of the truth under (2), from 1, among all maps from symbols to labels.
    pub(super) fn rank_of_truth(&self, chain: &Transitions) -> usize {
        let classes = chain.classes;
        let mut pairs = vec![0.0; classes * classes];
        for pair in self.labels.windows(2) {
            pairs[usize::from(pair[0]) * classes + usize::from(pair[1])] += 1.0;
        }
        // A map is a number whose digits are what it turns each true label into.
        let fit = |map: usize| -> f64 {
            let mapped = |label: usize| map / classes.pow(label as u32) % classes;
            let chance = |at| chain.matrix[mapped(at / classes) * classes + mapped(at % classes)];
            pairs.iter().enumerate().map(|(at, count)| count * f64::from(chance(at)).ln()).sum()
        };
        let truth = fit((0..classes).map(|label| label * classes.pow(label as u32)).sum());
        1 + (0..classes.pow(classes as u32)).filter(|&map| fit(map) > truth).count()
    }

    /// Objective (1) and its gradient, on some of the training frames.
    pub(super) fn supervised(
        &self,
        parameters: &[f32],
        frames: Range<usize>,
    ) -> Result<(f64, Vec<f32>)> {
        let (classes, inputs) = (self.permutation.len(), self.inputs().0.slice(frames.clone()));
        let sharpness = Method::default().sharpness;
        let predictor = Predictor::linear(Dense::new(parameters, classes)?, sharpness);
        let objective = Supervised { labels: &self.labels[frames], class_weights: &[] };
        let mut gradient = parameters.to_vec();
        let mut scratch = vec![0.0; Supervised::scratch(inputs, &[], classes)];
        let value =
            objective.evaluate(Kernel::best(), predictor, inputs, &mut gradient, &mut scratch)?;
        Ok((value, gradient))
    }

    /// The share of the test frames whose likeliest class is wrong.
    pub fn error(&self, predictor: Predictor<'_>) -> Result<f64> {
        let mut q = vec![0.0; self.permutation.len()];
        let answer = |&symbol: &usize| {
            predictor.predict_symbol(Token::new(symbol), &mut q, &mut [])?;
            Ok((0..q.len()).max_by(|&a, &b| q[a].total_cmp(&q[b])).unwrap_or(0) as u8)
        };
        let answers = self.permutation.iter().map(answer).collect::<Result<Vec<u8>>>()?;
        Ok(self.error_of(self.test_labels.iter().map(|&label| answers[usize::from(label)])))
    }

    /// The same error for the predictor that `fit` learns by default, and its verdict.
    pub fn search(&self, prior: &Prior, seed: u64) -> Result<(f64, Verdict)> {
        let fit = Fitter::new(prior).seed(seed).fit(&self.recording()?)?;
        let prediction = fit.forced().predict(&self.written(&self.test_labels)?, Decode::Frame)?;
        Ok((self.error_of(prediction.labels.into_iter()), fit.verdict()))
    }

    fn error_of(&self, answers: impl Iterator<Item = u8>) -> f64 {
        let wrong = answers.zip(&self.test_labels).filter(|(answer, label)| answer != *label);
        wrong.count() as f64 / FRAMES as f64
    }
}
