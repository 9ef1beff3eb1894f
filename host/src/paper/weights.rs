//! Figure 2(c): what the method converges to, with the regulariser and without.

use labelfree_core::optimiser::{Optimiser, Sgd};
use rayon::prelude::*;

use super::task::FRAMES;
use super::{Figure, Method, Panel, Reproduction, SOLVED, Task, Trained, Transitions, seed_of};
use crate::Result;

const STARTS: usize = 50;
/// A matrix counts as rank one if its second singular value is under this much of its first.
const RANK_ONE: f64 = 0.15;

/// Returns the local optimum of the first start at λ = 0.
pub(super) fn run(
    chain: &Transitions,
    task: &Task,
    seed: u64,
    found: &mut Reproduction,
) -> Result<Trained> {
    let (prior, classes) = (chain.prior()?, chain.rows().count());
    let starts = |lambda| -> Result<(Vec<Trained>, usize)> {
        let train = |run| {
            Method { lambda, ..Method::default() }.train(&prior, task.inputs(), seed_of(seed, run))
        };
        let ends: Vec<_> = (0..STARTS).into_par_iter().map(train).collect::<Result<_>>()?;
        let errors: Vec<_> =
            ends.iter().map(|end| task.error(end.view()?)).collect::<Result<_>>()?;
        Ok((ends, errors.iter().filter(|&&error| error < SOLVED).count()))
    };
    let matrix = |parameters: &[f32]| -> Vec<Vec<f64>> {
        let rows = parameters.chunks(classes).take(classes);
        rows.map(|row| row.iter().copied().map(f64::from).collect()).collect()
    };
    let ((mut plain, plain_solved), (regularised, solved)) = (starts(0.0)?, starts(30.0)?);
    let supervised = matrix(&supervised(task, classes)?);

    let ratio = |end: &Trained| {
        let values = singular_values(matrix(&end.predictor));
        values[1] / values[0]
    };
    let largest = plain.iter().map(ratio).fold(0.0, f64::max);
    found.claim(
        "5.2",
        "At λ = 0 the method ends in weights of rank one, which ignore the input",
        plain_solved == 0 && largest < RANK_ONE,
        format!("{plain_solved} of {STARTS} starts solve it; σ₂/σ₁ is at most {largest:.2}"),
    );
    let cosine = |end: &Trained| {
        let (a, b) = (matrix(&end.predictor).concat(), supervised.concat());
        dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt()
    };
    let mut cosines: Vec<f64> = regularised.iter().map(cosine).collect();
    cosines.sort_by(f64::total_cmp);
    let median = cosines[STARTS / 2];
    found.claim(
        "5.3",
        "At λ = 30 it ends close to the supervised solution",
        2 * solved > STARTS && median > 0.9,
        format!("{solved} of {STARTS} starts solve it; the weights' median cosine is {median:.2}"),
    );

    let matrices = [
        ("Supervised", supervised),
        ("λ = 0", matrix(&plain[0].predictor)),
        ("λ = 30", matrix(&regularised[0].predictor)),
    ];
    let spectrum = |(name, rows): &(&str, Vec<Vec<f64>>)| {
        (name.to_string(), (1..).map(f64::from).zip(singular_values(rows.clone())).collect())
    };
    let spectra = matrices.iter().map(spectrum).collect();
    let panels = matrices.map(|(name, rows)| Panel::matrix(name, ["label", "symbol"], rows));
    let spectra = Panel::lines("Singular values", ["rank", "singular value"], spectra);
    let panels = panels.into_iter().chain([spectra]).collect();
    found.figures.push(Figure { name: "figure-2-weights", panels });
    Ok(plain.swap_remove(0))
}

/// The same steps on objective (1), with the true labels.
fn supervised(task: &Task, classes: usize) -> Result<Vec<f32>> {
    let Method { rate, batch, steps, .. } = Method::default();
    let mut parameters = vec![0.0; (classes + 1) * classes];
    for (step, first) in (0..steps).zip((0..FRAMES).step_by(batch).cycle()) {
        let (_, mut gradient) = task.supervised(&parameters, first..FRAMES.min(first + batch))?;
        gradient[classes * classes..].fill(0.0);
        Sgd { rate: rate / batch as f32 }.ascend(step, &mut parameters, &gradient, &mut [])?;
    }
    Ok(parameters)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Largest first. Rotating pairs of rows until all are orthogonal leaves these as their lengths.
fn singular_values(mut rows: Vec<Vec<f64>>) -> Vec<f64> {
    const SWEEPS: usize = 20;
    let count = rows.len();
    for (i, j) in (0..SWEEPS * count).flat_map(|i| (0..i % count).map(move |j| (i % count, j))) {
        let [a, b] = rows.get_disjoint_mut([i, j]).expect("they differ");
        let (sin, cos) = (0.5 * (2.0 * dot(a, b)).atan2(dot(a, a) - dot(b, b))).sin_cos();
        for (a, b) in a.iter_mut().zip(b) {
            (*a, *b) = (cos * *a + sin * *b, cos * *b - sin * *a);
        }
    }
    let mut values: Vec<f64> = rows.iter().map(|row| dot(row, row).sqrt()).collect();
    values.sort_by(|a, b| b.total_cmp(a));
    values
}

#[test]
fn singular_values_match_a_known_matrix() {
    let values = singular_values(vec![vec![3.0, 2.0, 2.0], vec![2.0, 3.0, -2.0], vec![0.0; 3]]);
    assert!(values.iter().zip([5.0, 3.0, 0.0]).all(|(a, b)| (a - b).abs() < 1e-9), "{values:?}");
}
