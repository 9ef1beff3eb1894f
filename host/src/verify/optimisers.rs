//! The optimisers, over many steps of slopes of very different sizes.

use labelfree_core::Kernel;
use labelfree_core::optimiser::{Adagrad, Adam, Optimiser, Sgd};
use serde_json::json;

use super::{Case, Rng, uniform, widened};
use crate::Result;
use crate::reference::optimiser;

const STEPS: usize = 100;
const RATE: f32 = 0.25;
/// The size of each parameter's slopes.
const SIZES: [f32; 6] = [0.0, 1e-7, 1e-3, 0.1, 1.0, 10.0];

pub(super) fn cases(rng: &mut Rng) -> Result<Vec<Case>> {
    let slopes =
        SIZES.map(|size| uniform(rng, STEPS, -0.5..1.0).iter().map(|g| size * g).collect());
    let expected = |rule: fn(f64, &[f64]) -> f64| {
        slopes.each_ref().map(|slopes: &Vec<f32>| rule(RATE.into(), &widened(slopes)))
    };
    let mut case = Case::new("optimisers", json!({ "rate": RATE, "slopes": slopes }));
    let results = [
        ("SGD", follow(Sgd { rate: RATE }, &slopes)?, expected(optimiser::sgd)),
        ("Adagrad", follow(Adagrad { rate: RATE }, &slopes)?, expected(optimiser::adagrad)),
        ("Adam", follow(Adam::new(RATE), &slopes)?, expected(optimiser::adam)),
    ];
    for (quantity, found, expected) in results {
        case.compare((quantity, Kernel::SCALAR), &found, &expected);
    }
    Ok(vec![case])
}

fn follow<O: Optimiser>(optimiser: O, slopes: &[Vec<f32>]) -> Result<Vec<f32>> {
    let (mut parameters, mut state) = (vec![0.0; slopes.len()], vec![0.0; O::STATE * slopes.len()]);
    for step in 0..STEPS {
        let gradient: Vec<f32> = slopes.iter().map(|slopes| slopes[step]).collect();
        optimiser.ascend(step as u32, &mut parameters, &gradient, &mut state)?;
    }
    Ok(parameters)
}
