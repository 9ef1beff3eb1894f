//! The core's hot paths on one core, in frames a second: `cargo bench -p labelfree-benches`.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use labelfree::Prior;
use labelfree_core::decode::{self, Filter};
use labelfree_core::objective::{Chain, Gradients, Unsupervised};
use labelfree_core::{Dense, Emission, Frames, Generator, Inputs, Kernel, Predictor, Sequences};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const FRAMES: usize = 20_000;
/// Features and classes. The first two are timed on every kernel, and the rest on the fastest.
const SHAPES: [(usize, usize); 6] = [(128, 26), (16, 6), (3, 2), (7, 5), (39, 12), (300, 40)];

fn uniform(count: usize, low: f32, high: f32) -> Vec<f32> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(count as u64);
    (0..count).map(|_| rng.random_range(low..high)).collect()
}

/// Scratch that starts on a cache line, as the host's does.
fn aligned(buffer: &mut Vec<f32>, words: usize) -> &mut [f32] {
    buffer.resize(words + 16, 0.0);
    let start = buffer.as_ptr().align_offset(64);
    &mut buffer[start..]
}

/// Calls `time` for each shape and kernel, with frames and a predictor of that shape.
fn each_shape(mut time: impl FnMut(BenchmarkId, Kernel, Inputs<'_>, Predictor<'_>)) {
    for (index, (width, classes)) in SHAPES.into_iter().enumerate() {
        let values = uniform(FRAMES * width, -1.0, 1.0);
        let parameters = uniform(Dense::parameters(width, classes), -0.1, 0.1);
        let inputs = Inputs::Frames(Frames::new(&values, width).unwrap());
        let predictor =
            Predictor { layer: Dense::new(&parameters, classes).unwrap(), sharpness: 1.0 };
        for kernel in Kernel::available().take(if index < 2 { usize::MAX } else { 1 }) {
            time(
                BenchmarkId::new(kernel.name(), format!("{width}-{classes}")),
                kernel,
                inputs,
                predictor,
            );
        }
    }
}

fn predictor(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("predictor");
    group.throughput(Throughput::Elements(FRAMES as u64));
    each_shape(|id, kernel, inputs, predictor| {
        let (mut q, mut buffer) = (vec![0.0; FRAMES * predictor.classes()], Vec::new());
        let scratch = aligned(&mut buffer, predictor.scratch(inputs));
        group.bench_function(id, |bencher| {
            bencher.iter(|| predictor.predict_all(kernel, inputs, &mut q, scratch).unwrap());
        });
    });
}

fn objective(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("objective");
    group.throughput(Throughput::Elements(FRAMES as u64));
    each_shape(|id, kernel, inputs, predictor| {
        let (width, classes) = (inputs.width(), predictor.classes());
        let table = uniform((classes + 1) * classes, -4.0, 0.0);
        let weights = uniform(width * classes, -0.1, 0.1);
        let objective = Unsupervised {
            prior: Chain::new(classes, 1, &table).unwrap(),
            predictor,
            generator: Generator {
                emission: Emission::Gaussian,
                weights: &weights,
                sharpness: 1.0,
            },
            lambda: 1.0,
        };
        let (mut first, mut second) =
            (vec![0.0; Dense::parameters(width, classes)], weights.clone());
        let (sequences, mut buffer) = (Sequences::new(&[FRAMES]).unwrap(), Vec::new());
        let scratch = aligned(&mut buffer, objective.scratch(inputs));
        group.bench_function(id, |bencher| {
            bencher.iter(|| {
                let gradients = Gradients { predictor: &mut first, generator: &mut second };
                objective.evaluate(kernel, inputs, sequences, gradients, scratch).unwrap()
            });
        });
    });
}

fn decoders(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("decoders");
    group.throughput(Throughput::Elements(FRAMES as u64));
    for classes in [6, 26] {
        let names = (0..classes).map(|class: usize| class.to_string()).collect();
        let prior = Prior::from_matrix(names, &uniform(classes * classes, 0.01, 1.0)).unwrap();
        let (prior, values) = (prior.automaton(), uniform(FRAMES * classes, 0.0, 1.0));
        let evidence = Frames::new(&values, classes).unwrap();
        let (mut scratch, mut labels) =
            (vec![0.0; decode::scratch(prior, FRAMES, 1)], vec![0; FRAMES]);
        let mut posteriors = values.clone();
        group.bench_function(BenchmarkId::new("smooth", classes), |bencher| {
            let mut keep =
                |t: usize, row: &[f32]| posteriors[t * classes..][..classes].copy_from_slice(row);
            bencher.iter(|| decode::smooth(prior, evidence, &mut scratch, &mut keep).unwrap());
        });
        group.bench_function(BenchmarkId::new("viterbi", classes), |bencher| {
            bencher.iter(|| decode::viterbi(prior, evidence, &mut scratch, &mut labels).unwrap());
        });
        group.bench_function(BenchmarkId::new("filter", classes), |bencher| {
            let mut filter = Filter::new();
            let mut first = |frame| filter.push(prior, frame, &mut scratch).unwrap()[0];
            bencher.iter(|| evidence.iter().map(&mut first).sum::<f32>());
        });
    }
}

criterion_group!(benches, predictor, objective, decoders);
criterion_main!(benches);
