//! The softmax predictor and objective (4), with sizes known at run time and as const generics.

use std::hint::black_box;

use labelfree_core::objective::{Chain, Gradients, Unsupervised};
use labelfree_core::{
    Dense, Emission, Frames, Generator, Inputs, Kernel, LinearGenerator, Predictor, Sequences,
    Softmax,
};

use super::{FRAMES, Job, Shape, aligned, uniform};

/// Something that owns the weights of a predictor and of a generator.
trait Weights: 'static {
    fn views(&self) -> (Predictor<'_>, Generator<'_>);
}

struct Slices {
    classes: usize,
    parameters: Vec<f32>,
}

impl Slices {
    fn new(Shape { features, classes }: Shape) -> Self {
        Self { classes, parameters: uniform(Dense::parameters(features, classes), -0.1, 0.1) }
    }
}

impl Weights for Slices {
    fn views(&self) -> (Predictor<'_>, Generator<'_>) {
        let (layer, emission) =
            (Dense::new(&self.parameters, self.classes).unwrap(), Emission::Gaussian);
        let generator = Generator { emission, weights: layer.weights(), sharpness: 1.0 };
        (Predictor::linear(layer, 1.0), generator)
    }
}

struct Arrays<const M: usize, const C: usize>(Softmax<M, C>, LinearGenerator<M, C>);

impl<const M: usize, const C: usize> Arrays<M, C> {
    fn new() -> Self {
        let mut both = Self(Softmax::new(1.0), LinearGenerator::new(Emission::Gaussian, 1.0));
        both.0.weights.as_flattened_mut().copy_from_slice(&uniform(M * C, -0.1, 0.1));
        both.1.weights = both.0.weights;
        both
    }
}

impl<const M: usize, const C: usize> Weights for Arrays<M, C> {
    fn views(&self) -> (Predictor<'_>, Generator<'_>) {
        (self.0.view(), self.1.view())
    }
}

/// Calls `$job` with [`Arrays`] of this shape.
macro_rules! sized {
    ($job:ident, $shape:expr, $kernel:expr) => {
        match ($shape.features, $shape.classes) {
            (3, 2) => $job(Arrays::<3, 2>::new(), $shape, $kernel),
            (7, 5) => $job(Arrays::<7, 5>::new(), $shape, $kernel),
            (16, 6) => $job(Arrays::<16, 6>::new(), $shape, $kernel),
            (39, 12) => $job(Arrays::<39, 12>::new(), $shape, $kernel),
            (128, 26) => $job(Arrays::<128, 26>::new(), $shape, $kernel),
            (300, 40) => $job(Arrays::<300, 40>::new(), $shape, $kernel),
            _ => panic!("{} was not compiled in", $shape),
        }
    };
}

pub fn probabilities(shape: Shape, kernel: Kernel) -> Job {
    predict(Slices::new(shape), shape, kernel)
}

pub fn sized_probabilities(shape: Shape, kernel: Kernel) -> Job {
    sized!(predict, shape, kernel)
}

pub fn objective(shape: Shape, kernel: Kernel) -> Job {
    differentiate(Slices::new(shape), shape, kernel)
}

pub fn sized_objective(shape: Shape, kernel: Kernel) -> Job {
    sized!(differentiate, shape, kernel)
}

fn predict(weights: impl Weights, Shape { features, classes }: Shape, kernel: Kernel) -> Job {
    let values = uniform(FRAMES * features, -1.0, 1.0);
    let (mut probabilities, mut buffer) = (vec![0.0; FRAMES * classes], Vec::new());
    Box::new(move || {
        let (predictor, _) = weights.views();
        let inputs = Inputs::Frames(Frames::new(&values, features).unwrap());
        let scratch = aligned(&mut buffer, predictor.scratch(inputs));
        predictor.predict_all(kernel, inputs, &mut probabilities, scratch).unwrap();
    })
}

fn differentiate(weights: impl Weights, Shape { features, classes }: Shape, kernel: Kernel) -> Job {
    let values = uniform(FRAMES * features, -1.0, 1.0);
    let table = uniform((classes + 1) * classes, -4.0, 0.0);
    let (mut first, mut second) =
        (vec![0.0; Dense::parameters(features, classes)], vec![0.0; features * classes]);
    let mut buffer = Vec::new();
    Box::new(move || {
        let ((predictor, generator), prior) =
            (weights.views(), Chain::new(classes, 1, &table).unwrap());
        let objective = Unsupervised { prior, predictor, generator, lambda: 1.0 };
        let inputs = Inputs::Frames(Frames::new(&values, features).unwrap());
        let gradients = Gradients { predictor: &mut first, generator: &mut second };
        let (sequences, scratch) =
            (Sequences::new(&[FRAMES]).unwrap(), aligned(&mut buffer, objective.scratch(inputs)));
        black_box(objective.evaluate(kernel, inputs, sequences, gradients, scratch).unwrap());
    })
}
