//! Objectives against brute force, and gradients against finite differences, on every kernel.

use std::ops::Range;

use labelfree::Prior;
use labelfree_core::objective::{Chain, Gradients, Supervised, Unsupervised, Value};
use labelfree_core::{
    Dense, Emission, Frames, Generator, Inputs, Kernel, Predictor, Sequences, Softmax, Token,
    UNLABELLED,
};
use rand::RngExt;

use crate::support::{all_sequences, assert_close, names, rng, uniform};

const SHARPNESS: f32 = 1.3;

#[derive(Clone)]
struct Case {
    width: usize,
    classes: usize,
    order: usize,
    emission: Emission,
    values: Vec<f32>,
    tokens: Vec<Token>,
    ends: Vec<usize>,
    table: Vec<f32>,
    predictor: Vec<f32>,
    generator: Vec<f32>,
}

impl Case {
    fn new(
        (width, classes, order): (usize, usize, usize),
        emission: Emission,
        ends: &[usize],
    ) -> Self {
        let (rng, frames) = (&mut rng(width as u64), ends[ends.len() - 1]);
        Self {
            width,
            classes,
            order,
            emission,
            values: uniform(rng, frames * width, -1.0, 1.0),
            // One symbol in `width + 1` is out of range, and so missing.
            tokens: (0..frames).map(|_| Token::new(rng.random_range(0..=width))).collect(),
            ends: ends.to_vec(),
            table: uniform(rng, Chain::table_len(classes, order).unwrap(), -3.0, 0.0),
            predictor: uniform(rng, Dense::parameters(width, classes), -0.5, 0.5),
            generator: uniform(rng, width * classes, -0.5, 0.5),
        }
    }

    fn inputs(&self) -> Inputs<'_> {
        match self.emission {
            Emission::Gaussian => Inputs::Frames(Frames::new(&self.values, self.width).unwrap()),
            Emission::Symbol => Inputs::Symbols { tokens: &self.tokens, alphabet: self.width },
        }
    }

    fn predictor(&self) -> Predictor<'_> {
        Predictor::linear(Dense::new(&self.predictor, self.classes).unwrap(), SHARPNESS)
    }

    fn q(&self, frame: usize) -> Vec<f32> {
        let mut q = vec![0.0; self.classes];
        match self.inputs() {
            Inputs::Frames(frames) => self.predictor().predict(frames.get(frame), &mut q),
            Inputs::Symbols { tokens, .. } => {
                self.predictor().predict_symbol(tokens[frame], &mut q, &mut [])
            }
        }
        .unwrap();
        q
    }

    fn unsupervised(&self, kernel: Kernel, lambda: f32) -> (Value, Vec<f32>, Vec<f32>) {
        self.terms(kernel, lambda, 0..self.tokens.len())
    }

    fn terms(
        &self,
        kernel: Kernel,
        lambda: f32,
        terms: Range<usize>,
    ) -> (Value, Vec<f32>, Vec<f32>) {
        let objective = Unsupervised {
            prior: Chain::new(self.classes, self.order, &self.table).unwrap(),
            predictor: self.predictor(),
            generator: Generator {
                emission: self.emission,
                weights: &self.generator,
                sharpness: 0.7,
            },
            lambda,
        };
        let (mut predictor, mut generator) = (self.predictor.clone(), self.generator.clone());
        let gradients = Gradients { predictor: &mut predictor, generator: &mut generator };
        let mut scratch = vec![f32::NAN; objective.scratch(self.inputs())];
        let sequences = Sequences::new(&self.ends).unwrap();
        let value = objective.evaluate_terms(
            kernel,
            (self.inputs(), sequences),
            terms,
            gradients,
            &mut scratch,
        );
        (value.unwrap(), predictor, generator)
    }

    fn supervised(&self, kernel: Kernel, objective: Supervised) -> (f64, Vec<f32>) {
        let mut gradient = self.predictor.clone();
        let mut scratch = vec![f32::NAN; Supervised::scratch(self.inputs(), &[], self.classes)];
        let value = objective.evaluate(
            kernel,
            self.predictor(),
            self.inputs(),
            &mut gradient,
            &mut scratch,
        );
        (value.unwrap(), gradient)
    }

    #[track_caller]
    fn check_slopes(
        &self,
        gradient: &[f32],
        part: fn(&mut Self) -> &mut Vec<f32>,
        value: impl Fn(&Self) -> f64,
    ) {
        const STEP: f32 = 0.02;
        for (index, &slope) in gradient.iter().enumerate() {
            let [above, below] = [STEP, -STEP].map(|step| {
                let mut moved = self.clone();
                part(&mut moved)[index] += step;
                value(&moved)
            });
            assert_close(slope, (above - below) / f64::from(2.0 * STEP), 0.02);
        }
    }
}

/// Sizes around the kernels' tiles, with sequences that end inside and across blocks.
fn cases() -> impl Iterator<Item = (Case, Kernel)> {
    let shapes = [(3, 2, 1), (17, 7, 1), (5, 4, 2), (2, 3, 3)];
    let cases = shapes.into_iter().flat_map(|shape| {
        [Emission::Gaussian, Emission::Symbol]
            .map(|emission| Case::new(shape, emission, &[1, 3, 63, 64, 140]))
    });
    cases.flat_map(|case| Kernel::available().map(move |kernel| (case.clone(), kernel)))
}

#[test]
fn unsupervised_gradients_match_finite_differences() {
    for (case, kernel) in cases() {
        for lambda in [0.0, 0.8] {
            let (value, predictor, generator) = case.unsupervised(kernel, lambda);
            assert_close(
                value.total,
                value.prior_fit + f64::from(lambda) * value.regulariser,
                1e-9,
            );
            let total = |case: &Case| case.unsupervised(kernel, lambda).0.total;
            case.check_slopes(&predictor, |case| &mut case.predictor, total);
            case.check_slopes(&generator, |case| &mut case.generator, total);
        }
    }
}

#[test]
fn every_kernel_agrees_with_the_scalar_one_however_a_layer_is_cut_into_tiles() {
    let narrow = (2..=20).map(|classes| (classes + 5, classes, 1));
    for shape in narrow.chain([(81, 14, 1), (163, 35, 1), (7, 85, 1)]) {
        let case = Case::new(shape, Emission::Gaussian, &[70]);
        let labels: Vec<_> = (0..70).map(|frame| frame % case.classes as u8).collect();
        let slopes = |kernel| {
            let (_, predictor, generator) = case.unsupervised(kernel, 0.8);
            let supervised = Supervised { labels: &labels, class_weights: &[] };
            [predictor, generator, case.supervised(kernel, supervised).1].concat()
        };
        let expected = slopes(Kernel::SCALAR);
        for kernel in Kernel::available() {
            slopes(kernel).iter().zip(&expected).for_each(|(&a, &b)| assert_close(a, b, 1e-3));
        }
    }
}

#[test]
fn the_terms_of_parts_add_up_to_the_whole() {
    for (case, kernel) in cases() {
        let whole = case.unsupervised(kernel, 0.8);
        let parts = [0..2, 2..70, 70..140].map(|terms| case.terms(kernel, 0.8, terms));
        assert_close(parts.iter().map(|part| part.0.total).sum::<f64>(), whole.0.total, 1e-5);
        for (index, &slope) in whole.1.iter().enumerate() {
            assert_close(parts.iter().map(|part| part.1[index]).sum::<f32>(), slope, 1e-4);
        }
    }
}

#[test]
fn ten_million_frames_have_the_gradient_of_their_parts() {
    const PART: usize = 1000;
    const PARTS: usize = 10_000;
    let part = Case::new((2, 3, 1), Emission::Gaussian, &[PART]);
    let whole = Case {
        values: part.values.repeat(PARTS),
        tokens: part.tokens.repeat(PARTS),
        ends: (1..=PARTS).map(|count| count * PART).collect(),
        ..part.clone()
    };
    let [part, whole] = [part, whole].map(|case| case.unsupervised(Kernel::best(), 0.8));
    assert_close(whole.0.total / PARTS as f64, part.0.total, 1e-4);
    for (&summed, &slope) in whole.1.iter().chain(&whole.2).zip(part.1.iter().chain(&part.2)) {
        assert_close(summed / PARTS as f32, slope, 1e-2);
    }
}

#[test]
fn supervised_value_and_gradient_are_right() {
    for (case, kernel) in cases() {
        let label = |at: usize| {
            if at.is_multiple_of(11) { UNLABELLED } else { (at * 7 / 3 % case.classes) as u8 }
        };
        let labels: Vec<u8> = (0..2 * 140).map(label).collect();
        let weights = uniform(&mut rng(0), case.classes, 0.5, 2.0);
        let objective = Supervised { labels: &labels, class_weights: &weights };
        let (value, gradient) = case.supervised(kernel, objective);
        let terms = labels.iter().enumerate().filter(|(_, label)| **label != UNLABELLED);
        let term = |(at, &label): (usize, &u8)| {
            weights[usize::from(label)] * case.q(at / 2)[usize::from(label)].ln()
        };
        assert_close(value, terms.map(term).sum::<f32>() / 2.0, 1e-5);
        case.check_slopes(
            &gradient,
            |case| &mut case.predictor,
            |case| case.supervised(kernel, objective).0,
        );
    }
}

#[test]
fn prior_fit_matches_enumeration() {
    for order in 1..=3 {
        let case = Case::new((4, 3, order), Emission::Gaussian, &[2, 7]);
        let mut expected = 0.0;
        for labels in all_sequences(3, 7) {
            let probability: f32 =
                labels.iter().enumerate().map(|(t, &label)| case.q(t)[label]).product();
            for sequence in [&labels[..2], &labels[2..]] {
                for (t, label) in sequence.iter().enumerate() {
                    let digit =
                        |back: usize| t.checked_sub(back).map_or(3, |earlier| sequence[earlier]);
                    let history = (1..=order).fold(0, |history, back| history * 4 + digit(back));
                    expected += f64::from(probability * case.table[history * 3 + label]);
                }
            }
        }
        for kernel in Kernel::available() {
            assert_close(case.unsupervised(kernel, 1.0).0.prior_fit, expected, 1e-5);
        }
    }
}

#[test]
fn regulariser_matches_its_definition() {
    for (case, kernel) in cases() {
        let weight = |input: usize, class: usize| case.generator[input * case.classes + class];
        let log_probability = |t: usize, class: usize| match case.emission {
            Emission::Gaussian => (0..case.width)
                .map(|m| {
                    0.5 * (0.7 / std::f32::consts::TAU).ln()
                        - 0.35 * (case.values[t * case.width + m] - weight(m, class)).powi(2)
                })
                .sum(),
            Emission::Symbol => case.tokens[t].symbol(case.width).map_or(0.0, |symbol| {
                0.7 * weight(symbol, class)
                    - (0..case.width).map(|m| (0.7 * weight(m, class)).exp()).sum::<f32>().ln()
            }),
        };
        let frame = |t| {
            case.q(t)
                .iter()
                .enumerate()
                .map(|(class, q)| q * log_probability(t, class))
                .sum::<f32>()
        };
        assert_close(
            case.unsupervised(kernel, 1.0).0.regulariser,
            (0..140).map(frame).sum::<f32>(),
            1e-5,
        );
    }
}

#[test]
fn blocks_predict_as_single_frames_do() {
    for (case, kernel) in cases() {
        let (mut all, mut scratch) = (
            vec![0.0; 140 * case.classes],
            vec![f32::NAN; case.predictor().scratch(case.inputs())],
        );
        case.predictor().predict_all(kernel, case.inputs(), &mut all, &mut scratch).unwrap();
        all.iter()
            .zip((0..140).flat_map(|t| case.q(t)))
            .for_each(|(&block, single)| assert_close(block, single, 1e-5));
    }
}

#[test]
fn the_owned_predictor_computes_equation_five() {
    let softmax = Softmax { weights: [[1.0, 0.0], [0.0, 2.0]], bias: [0.0, 0.5], sharpness: 2.0 };
    assert_close(softmax.predict(&[1.0, 1.0])[0], 1.0 / (1.0 + 3.0_f64.exp()), 1e-6);
}

#[test]
fn a_matrix_prior_gives_its_matrix_back_as_a_chain() {
    let matrix = [0.5, 0.3, 0.2, 0.1, 0.05, 0.85, 0.6, 0.1, 0.3];
    let (prior, mut table) = (Prior::from_matrix(names(3), &matrix).unwrap(), [0.0; 12]);
    let chain = Chain::of(prior.automaton(), 1, &mut table, &mut [0.0; 64]).unwrap();
    chain.table().iter().zip(matrix).for_each(|(log, p)| assert_close(log.exp(), p, 1e-5));
}
