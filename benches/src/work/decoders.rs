//! The decoders, on one sequence under a chain in which any class may follow any other.

use std::hint::black_box;

use labelfree::Prior;
use labelfree_core::decode::{Filter, Offline};
use labelfree_core::{Frames, Kernel, Sequences};

use super::{FRAMES, Job, Shape, aligned, uniform};

fn job(
    Shape { classes, .. }: Shape,
    kernel: Kernel,
    mut decode: impl FnMut(Offline<'_>, (Frames<'_>, Sequences<'_>), &mut [f32]) + 'static,
) -> Job {
    let names = (0..classes).map(|class| class.to_string()).collect();
    let prior = Prior::from_matrix(names, &uniform(classes * classes, 0.01, 1.0)).unwrap();
    let (values, mut buffer) = (uniform(FRAMES * classes, 0.0, 1.0), Vec::new());
    Box::new(move || {
        let decoder = Offline { kernel, prior: prior.automaton() };
        let scratch = aligned(&mut buffer, decoder.scratch(FRAMES, 1));
        decode(
            decoder,
            (Frames::new(&values, classes).unwrap(), Sequences::new(&[FRAMES]).unwrap()),
            scratch,
        );
    })
}

pub fn smooth(shape: Shape, kernel: Kernel) -> Job {
    let mut posteriors = vec![0.0; FRAMES * shape.classes];
    job(shape, kernel, move |decoder, input, scratch| {
        let keep = |frame: usize, row: &[f32]| {
            posteriors[frame * row.len()..][..row.len()].copy_from_slice(row);
        };
        black_box(decoder.smooth(input, scratch, keep).unwrap());
    })
}

pub fn viterbi(shape: Shape, kernel: Kernel) -> Job {
    let mut labels = vec![0; FRAMES];
    job(shape, kernel, move |decoder, input, scratch| {
        decoder.viterbi(input, scratch, &mut labels).unwrap();
    })
}

pub fn filter(shape: Shape, kernel: Kernel) -> Job {
    job(shape, kernel, |Offline { prior, .. }, (evidence, _), memory| {
        let (table, memory) = memory.split_at_mut(prior.table_words());
        let (prior, mut filter) = (prior.tabulated(table).unwrap(), Filter::new());
        evidence.iter().for_each(|frame| _ = black_box(filter.push(prior, frame, memory).unwrap()));
    })
}
