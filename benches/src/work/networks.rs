//! One epoch of training, in batches of [`BATCH`].

use labelfree_core::network::{Activation, Layer, Network};
use labelfree_core::optimiser::{Adagrad, Optimiser, Sgd};
use labelfree_core::pretrain::{Autoencoder, Epochs, Rbm, Schedule, Unlabelled, Visible};
use labelfree_core::search::{Lesson, Pace, Training};
use labelfree_core::{Budget, Frames, Inputs, Kernel};

use super::{FRAMES, Job, Shape, aligned, uniform};

/// These match benches/peers/networks.py.
const UNITS: usize = 128;
const BATCH: usize = 256;

/// Objective (1) with an L2 penalty, by Adam, through one rectified layer.
pub fn perceptron(Shape { features, classes }: Shape, kernel: Kernel) -> Job {
    let values = uniform(FRAMES * features, -1.0, 1.0);
    let labels: Vec<u8> = (0..FRAMES).map(|frame| (frame % classes) as u8).collect();
    let hidden = [Layer::new(features, UNITS, Activation::Rectified)];
    let pace = Pace {
        steps: FRAMES.div_ceil(BATCH),
        batch: BATCH,
        dropout: 0.0,
        ..Pace::hidden(features)
    };
    let (mut parameters, mut buffer) = (Vec::new(), Vec::new());
    Box::new(move || {
        let inputs = Inputs::Frames(Frames::new(&values, features).unwrap());
        let lesson = Lesson { inputs, labels: &labels, classes, hidden: &hidden, pace };
        if parameters.is_empty() {
            parameters = uniform(lesson.parameters(), -0.1, 0.1);
        }
        let (memory, mut training) =
            (aligned(&mut buffer, Training::words(&lesson)), Training::default());
        Budget::finish(|budget| training.step(kernel, &lesson, (&mut parameters, memory), budget))
            .unwrap();
    })
}

/// By Adagrad, with as many rectified units as the shape has classes.
pub fn autoencoder(Shape { features, classes }: Shape, kernel: Kernel) -> Job {
    let layers = [
        Layer::new(features, classes, Activation::Rectified),
        Layer::new(classes, features, Activation::Linear),
    ];
    let (values, mut parameters) =
        (uniform(FRAMES * features, -1.0, 1.0), vec![0.0; Layer::parameters(&layers)]);
    Network::randomise(&layers, &mut parameters, 0).unwrap();
    let mut buffer = Vec::new();
    Box::new(move || {
        let model = Autoencoder { layers: &layers, noise: 0.0 };
        epoch(kernel, (&model, &values), Adagrad { rate: 0.02 }, (&mut parameters, &mut buffer));
    })
}

/// By plain steps, with as many hidden units as the shape has classes.
pub fn machine(Shape { features, classes }: Shape, kernel: Kernel) -> Job {
    let model = Rbm { inputs: features, units: classes, visible: Visible::Binary };
    let bits: Vec<_> = uniform(FRAMES * features, 0.0, 1.0).into_iter().map(f32::round).collect();
    let (mut parameters, mut buffer) = (uniform(model.parameters(), -0.02, 0.02), Vec::new());
    Box::new(move || {
        epoch(kernel, (&model, &bits), Sgd { rate: 0.05 }, (&mut parameters, &mut buffer))
    })
}

fn epoch<O: Optimiser>(
    kernel: Kernel,
    (model, values): (&impl Unlabelled, &[f32]),
    optimiser: O,
    (parameters, buffer): (&mut [f32], &mut Vec<f32>),
) {
    let work = (model, Frames::new(values, values.len() / FRAMES).unwrap());
    let plan = (Schedule { epochs: 1, batch: BATCH, seed: 0 }, &optimiser);
    let (memory, mut cursor) = (aligned(buffer, Epochs::words::<O>(model)), Epochs::default());
    Budget::finish(|budget| cursor.step(kernel, work, plan, (parameters, memory), budget)).unwrap();
}
