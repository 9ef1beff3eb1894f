//! The candidates that a search starts from.

use super::Problem;
use super::candidate::Parameters;
use super::pairs::Counts;
use crate::math;
use crate::random::Random;

/// One start in this many is flat, where labels persist.
const FLAT_EVERY: usize = 4;
/// The multiple of the evidence weight that each start begins with, in turn. A low one lets the
/// prior lead, and a high one lets the input lead, in case the prior's durations are off.
const WARMTH: [f32; 8] = [1.0, 0.15, 3.0, 0.15, 1.0, 0.15, 3.0, 3.0];

/// Draws the table that pair matching starts from.
pub(super) fn propose(problem: &Problem<'_>, number: usize, parameters: Parameters<'_, f32>) {
    let mut random = Random::new(problem.seed, number);
    parameters.table.fill_with(|| random.exponential());
}

/// Whether start `number` makes no use of pair matching.
pub(super) fn is_flat(problem: &Problem<'_>, number: usize) -> bool {
    problem.prior.labels_persist() && number % FLAT_EVERY == 1
}

/// Turns a matched table into start `number`, or replaces it with another kind of start.
#[inline(always)]
pub(super) fn complete(
    problem: &Problem<'_>,
    number: usize,
    counts: &Counts<'_>,
    parameters: Parameters<'_, f32>,
) {
    let Parameters { table, changes, tilt, warmth } = parameters;
    let (classes, frames) = (problem.prior.classes(), problem.stream.tokens.len() as f32);
    let persists = problem.prior.labels_persist();
    guess_changes(frames / problem.prior.mean_run(), counts.jumps, changes);
    tilt.fill(1.0);
    let planned = if persists { WARMTH[number % WARMTH.len()] } else { 1.0 };
    warmth.fill(if problem.prior.is_loose() { planned.min(1.0) } else { planned });
    if number == 0 && !problem.hint.is_empty() {
        table.fill(0.0);
        for (token, &label) in problem.stream.tokens.iter().zip(problem.hint) {
            let symbol =
                token.symbol(problem.stream.alphabet).filter(|_| usize::from(label) < classes);
            let entry =
                symbol.and_then(|symbol| table.get_mut(symbol * classes + usize::from(label)));
            entry.into_iter().for_each(|count| *count += 1.0);
        }
        // A class that the hint does without stays out.
        (0..).zip(tilt).for_each(|(class, tilt)| *tilt = f32::from(problem.hint.contains(&class)));
    } else if is_flat(problem, number) {
        // With next to no evidence from symbols, the jumps and the durations place the first labels.
        let mut random = Random::new(!problem.seed, number);
        let noise = [0.0, 0.3, 1.0, 3.0][number / FLAT_EVERY % 4];
        for (row, &count) in math::rows_mut(table, classes).zip(&*counts.symbols) {
            row.fill_with(|| count * (1.0 + noise * random.exponential()));
        }
    }
}

/// Takes half of the `expected` changes of label to be among the largest jumps, and half anywhere.
fn guess_changes(expected: f32, jumps: &[f32], changes: &mut [f32]) {
    let (frames, mut left) = (jumps.iter().sum::<f32>(), 0.5 * expected);
    for (changes, &count) in changes.iter_mut().zip(jumps).rev() {
        let among_largest = left.min(0.5 * count);
        left -= among_largest;
        *changes = among_largest + 0.5 * expected * count / frames;
    }
}
