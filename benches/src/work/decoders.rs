//! The decoders, on one sequence under a chain in which any class may follow any other.

use std::hint::black_box;

use labelfree::Prior;
use labelfree_core::decode::{self, Filter};
use labelfree_core::prior::Automaton;
use labelfree_core::{Frames, Kernel};

use super::{FRAMES, Job, Shape, aligned, uniform};

fn job(
    Shape { classes, .. }: Shape,
    mut decode: impl FnMut(Automaton<'_>, Frames<'_>, &mut [f32]) + 'static,
) -> Job {
    let names = (0..classes).map(|class| class.to_string()).collect();
    let prior = Prior::from_matrix(names, &uniform(classes * classes, 0.01, 1.0)).unwrap();
    let (values, mut buffer) = (uniform(FRAMES * classes, 0.0, 1.0), Vec::new());
    Box::new(move || {
        let prior = prior.automaton();
        let scratch = aligned(&mut buffer, decode::scratch(prior, FRAMES, 1));
        decode(prior, Frames::new(&values, classes).unwrap(), scratch);
    })
}

pub fn smooth(shape: Shape, _: Kernel) -> Job {
    let mut posteriors = vec![0.0; FRAMES * shape.classes];
    job(shape, move |prior, evidence, scratch| {
        let keep = |frame: usize, row: &[f32]| {
            posteriors[frame * row.len()..][..row.len()].copy_from_slice(row);
        };
        black_box(decode::smooth(prior, evidence, scratch, keep).unwrap());
    })
}

pub fn viterbi(shape: Shape, _: Kernel) -> Job {
    let mut labels = vec![0; FRAMES];
    job(shape, move |prior, evidence, scratch| {
        decode::viterbi(prior, evidence, scratch, &mut labels).unwrap();
    })
}

pub fn filter(shape: Shape, _: Kernel) -> Job {
    job(shape, |prior, evidence, memory| {
        let mut filter = Filter::new();
        evidence.iter().for_each(|frame| _ = black_box(filter.push(prior, frame, memory).unwrap()));
    })
}
