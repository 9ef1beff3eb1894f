//! K-means: seeding, ten of Lloyd's rounds, and the symbol of every frame.

use labelfree_core::search::{Codebook, KMeans};
use labelfree_core::{Budget, Dense, Frames, Kernel, Token};

use super::{FRAMES, Job, Shape, aligned, uniform};

const ROUNDS: usize = 10;

pub fn kmeans(Shape { features, classes: size }: Shape, kernel: Kernel) -> Job {
    let values = uniform(FRAMES * features, -1.0, 1.0);
    let (mut layer, mut tokens) =
        (vec![0.0; Dense::parameters(features, size)], vec![Token::MISSING; FRAMES]);
    let mut buffer = Vec::new();
    Box::new(move || {
        let (frames, mut kmeans) =
            (Frames::new(&values, features).unwrap(), KMeans::new(size, ROUNDS, 0));
        let memory = aligned(&mut buffer, kmeans.words(features));
        Budget::finish(|budget| kmeans.step(kernel, frames, (&mut layer, memory), budget)).unwrap();
        let codebook = Codebook(Dense::new(&layer, size).unwrap());
        codebook.encode(kernel, frames, &mut tokens, memory).unwrap();
    })
}
