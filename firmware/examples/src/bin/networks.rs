//! Trains on the device: a denoising autoencoder, and then a predictor with a hidden layer.

#![no_std]
#![no_main]

use core::array;

use examples::playback;
use labelfree_core::network::{Activation, Layer, Network, Stack};
use labelfree_core::optimiser::Adagrad;
use labelfree_core::pretrain::{Autoencoder, Epochs, Schedule};
use labelfree_core::search::{Lesson, Pace, Training};
use labelfree_core::{Budget, Error, Frames, Inputs, Kernel, Predictor};

const FEATURES: usize = 4;
const CLASSES: usize = 7;
const UNITS: usize = 8;
/// Every second frame of a cycle is learned from, and the others are the test.
const FRAMES: usize = 104;

const ENCODER: Layer = Layer::new(FEATURES, UNITS, Activation::Rectified);
const LAYERS: &[Layer] = &[ENCODER, Layer::new(UNITS, FEATURES, Activation::Linear)];
type Coder = Stack<FEATURES, FEATURES, { Layer::parameters(LAYERS) }>;

/// The work between two returns to the main loop.
const SLICE: usize = 10_000;

/// One half of a cycle's frames, out of order, and their classes.
fn half(parity: usize) -> ([[f32; FEATURES]; FRAMES], [u8; FRAMES]) {
    let pick =
        |at: usize| playback::washer().nth(2 * (at * 37 % FRAMES) + parity).unwrap_or_default();
    (array::from_fn(|at| pick(at).1), array::from_fn(|at| pick(at).0 as u8))
}

/// Runs a cursor to its end, and reports the most instructions in one slice of it.
fn in_slices<T>(figure: &str, mut step: impl FnMut(&mut Budget) -> core::task::Poll<T>) -> T {
    let mut most = 0;
    loop {
        let (poll, count) = board::instructions(|| step(&mut Budget::new(SLICE)));
        most = most.max(count);
        if let core::task::Poll::Ready(done) = poll {
            board::report(figure, most);
            return done;
        }
    }
}

fn learn() -> Result<bool, Error> {
    let ((taught, labels), (tested, truth)) = (half(0), half(1));
    let (frames, mut memory, mut units) =
        (Frames::from(&taught[..]), [0.0; 3200], [0.0; UNITS + FEATURES]);

    let mut coder = const { Coder::new(LAYERS) };
    let mut squared_error = |coder: &Coder| {
        tested.iter().try_fold(0.0, |sum, frame| {
            let errors = coder.apply(frame, &mut units)?.into_iter().zip(frame).map(|(r, x)| r - x);
            Ok::<_, Error>(sum + errors.map(|error| error * error).sum::<f32>() / FRAMES as f32)
        })
    };
    coder.randomise(0)?;
    let before = squared_error(&coder)?;
    let (model, mut epochs) = (Autoencoder { layers: LAYERS, noise: 0.1 }, Epochs::default());
    let plan = (Schedule { epochs: 100, batch: 64, seed: 0 }, &Adagrad { rate: 0.1 });
    in_slices("autoencoder-step", |budget| {
        epochs.step(
            Kernel::SCALAR,
            (&model, frames),
            plan,
            (&mut coder.parameters, &mut memory),
            budget,
        )
    })?;
    let after = squared_error(&coder)?;
    defmt::info!("autoencoder: the squared error fell from {=f32} to {=f32}", before, after);

    // The encoder is the predictor's start.
    let encoder: Network<'_> = coder.view()?.slice(0..1);
    let mut parameters = [0.0; Predictor::parameters(FEATURES, &[ENCODER], CLASSES)];
    parameters[..encoder.parameters().len()].copy_from_slice(encoder.parameters());
    let pace = Pace { steps: 300, batch: 64, rate: 0.05, dropout: 0.0, ..Pace::hidden(FEATURES) };
    let lesson = Lesson {
        inputs: Inputs::Frames(frames),
        labels: &labels,
        classes: CLASSES,
        hidden: &[ENCODER],
        pace,
    };
    let mut training = Training::default();
    in_slices("predictor-step", |budget| {
        training.step(Kernel::SCALAR, &lesson, (&mut parameters, &mut memory), budget)
    })?;
    let (predictor, mut q, mut right) = (lesson.predictor(&parameters)?, [0.0; CLASSES], 0);
    for (frame, class) in tested.iter().zip(truth) {
        predictor.predict_with(frame, &mut q, &mut units)?;
        right += usize::from(q.iter().all(|&other| other <= q[usize::from(class)]));
    }
    defmt::info!("predictor: {=usize} of {=usize} unseen frames are right", right, FRAMES);
    Ok(after < 0.1 * before && 4 * right > 3 * FRAMES)
}

#[board::entry]
fn main() -> ! {
    board::exit(defmt::unwrap!(learn()))
}
