//! Figure 4: test error against noise in the prior.

use rayon::prelude::*;

use super::{Figure, Method, Panel, Reproduction, Task, Transitions, seed_of};
use crate::Result;

/// Too small, three that are reasonable, and too large.
const LAMBDAS: [f32; 5] = [0.1, 3.0, 10.0, 30.0, 1000.0];
const PUBLISHED: usize = 3;
const DEVIATIONS: [f64; 7] = [0.0, 0.005, 0.01, 0.02, 0.04, 0.07, 0.1];
/// Each point is the mean of this many draws of task, noise and start.
const DRAWS: usize = 20;

pub(super) fn run(chain: &Transitions, seed: u64, found: &mut Reproduction) -> Result<()> {
    let mean_error = |lambda: f32, deviation: f64| -> Result<(f64, f64)> {
        let error = |draw| {
            let seed = seed_of(seed, draw);
            let (task, prior) =
                (Task::draw(chain, seed)?, chain.noisy(deviation as f32, seed).prior()?);
            let trained =
                Method { lambda, ..Method::default() }.train(&prior, task.inputs(), seed)?;
            task.error(trained.view()?)
        };
        let errors: Vec<f64> = (0..DRAWS).into_par_iter().map(error).collect::<Result<_>>()?;
        Ok((deviation, 100.0 * errors.iter().sum::<f64>() / DRAWS as f64))
    };
    let curve = |&lambda: &f32| {
        let points = DEVIATIONS.iter().map(|&deviation| mean_error(lambda, deviation));
        Ok((format!("λ = {lambda}"), points.collect::<Result<Vec<_>>>()?))
    };
    let curves: Vec<_> = LAMBDAS.iter().map(curve).collect::<Result<_>>()?;

    let error = |lambda: usize, deviation: usize| curves[lambda].1[deviation].1;
    let (exact, noisiest) = (error(PUBLISHED, 0), error(PUBLISHED, DEVIATIONS.len() - 1));
    found.claim(
        "5.4",
        "Error grows with the noise in the prior",
        noisiest > exact,
        format!("at λ = 30, from {exact:.0}% to {noisiest:.0}% at a deviation of 0.1"),
    );
    let (small, large) = (error(0, 0), error(LAMBDAS.len() - 1, 0));
    found.claim(
        "5.4",
        "λ must be neither too small nor too large",
        exact < small.min(large),
        format!("{small:.0}% error at λ = 0.1, {exact:.0}% at 30 and {large:.0}% at 1000"),
    );
    let axes = ["standard deviation of the noise in the prior", "mean test error, %"];
    let panels = vec![Panel::lines("Sensitivity to the prior", axes, curves)];
    found.figures.push(Figure { name: "figure-4-noise", panels });
    Ok(())
}
