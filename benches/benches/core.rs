//! The core's hot paths on one core, in frames a second: `cargo bench -p labelfree-benches`.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use labelfree_benches::work::{FRAMES, Shape, WORKS};
use labelfree_core::Kernel;

const SHAPES: [Shape; 2] =
    [Shape { features: 16, classes: 6 }, Shape { features: 128, classes: 26 }];

fn every_work(criterion: &mut Criterion) {
    for (name, prepare) in WORKS {
        let mut group = criterion.benchmark_group(*name);
        group.throughput(Throughput::Elements(FRAMES as u64));
        for kernel in Kernel::available() {
            for shape in SHAPES {
                let mut job = prepare(shape, kernel);
                group.bench_function(BenchmarkId::new(kernel.name(), shape), |b| b.iter(&mut job));
            }
        }
    }
}

criterion_group!(benches, every_work);
criterion_main!(benches);
