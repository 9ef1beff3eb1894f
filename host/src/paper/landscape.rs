//! Figures 2 and 3: the costs along lines `t · truth + (1 − t) · other` of predictor weights.

use labelfree_core::objective::{Chain, Unsupervised};
use labelfree_core::{Dense, Emission, Generator, Predictor};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

use super::task::FRAMES;
use super::{Figure, Method, Panel, Reproduction, Task, Trained, Transitions};
use crate::Result;
use crate::method::value;

/// The true weights are the permutation matrix times this, which makes its softmax 99.3% sure.
const TRUE_SCALE: f32 = 6.0;
const LAMBDAS: [f64; 3] = [0.0, 1.0, 30.0];
const RANDOM_LINES: usize = 3;
/// Points for each unit of `t`, which runs from −1 to 2.
const PER_UNIT: usize = 40;

/// Costs for each frame, at one point of a line.
#[derive(Clone, Copy)]
struct Point {
    t: f64,
    supervised: f64,
    prior_fit: f64,
    regulariser: f64,
}

impl Point {
    fn unsupervised(&self, lambda: f64) -> f64 {
        self.prior_fit + lambda * self.regulariser
    }
}

pub(super) fn run(
    chain: &Transitions,
    task: &Task,
    local_optimum: &Trained,
    seed: u64,
    found: &mut Reproduction,
) -> Result<()> {
    let table = Method::default().table(&chain.prior()?)?;
    let prior = Chain::new(chain.rows().count(), 1, &table)?;
    let line = along(prior, task, &local_optimum.predictor)?;
    let between = &line[PER_UNIT..=2 * PER_UNIT];
    // How far a cost ever rises on the way from the local optimum to the truth.
    let barrier = |cost: &dyn Fn(&Point) -> f64| {
        let rises = between.iter().map(cost).scan(f64::MAX, |lowest, cost| {
            *lowest = lowest.min(cost);
            Some(cost - *lowest)
        });
        rises.fold(0.0, f64::max)
    };
    let [plain, regularised] = [0.0, 30.0].map(|lambda| barrier(&|at| at.unsupervised(lambda)));
    let supervised = barrier(&|at| at.supervised);
    let (rank, [truth, stuck]) =
        (task.rank_of_truth(chain), [PER_UNIT, 0].map(|at| between[at].prior_fit));
    found.claim(
        "5.1",
        "The truth is the global optimum of (2)",
        rank == 1,
        format!("it ranks {rank} of all maps from symbols to labels"),
    );
    found.claim(
        "5.2",
        "The unsupervised cost is not convex, unlike the supervised one",
        plain > 0.0 && supervised == 0.0,
        format!("on the way to the truth they rise by {plain:.2} and {supervised:.2} nats a frame"),
    );
    found.claim(
        "5.2",
        "The local optimum costs little more than the truth",
        stuck > truth && stuck - truth < plain,
        format!("{stuck:.2} against {truth:.2} nats a frame"),
    );
    found.claim(
        "5.3",
        "The regulariser turns that barrier into a slope",
        regularised < 0.01 * plain,
        format!("at λ = 30 the cost rises by {regularised:.2} nats a frame"),
    );
    found.figures.push(figure("figure-2-landscape", &[("from the local optimum".into(), line)]));

    let rng = &mut Rng::seed_from_u64(seed);
    let random = |index| {
        let mut other = vec![0.0; local_optimum.predictor.len()];
        other[..local_optimum.generator.len()]
            .fill_with(|| TRUE_SCALE * rng.sample::<f32, _>(StandardNormal));
        Ok((format!("random line {index}"), along(prior, task, &other)?))
    };
    let lines: Vec<_> = (1..=RANDOM_LINES).map(random).collect::<Result<_>>()?;
    found.figures.push(figure("figure-3-random-lines", &lines));
    Ok(())
}

/// The paper does not say where the generator is meanwhile. Here it stays at the truth.
fn along(prior: Chain<'_>, task: &Task, other: &[f32]) -> Result<Vec<Point>> {
    let truth: Vec<f32> = task.truth().iter().map(|weight| TRUE_SCALE * weight).collect();
    let sharpness = Method::default().sharpness;
    let generator = Generator { emission: Emission::Symbol, weights: &truth, sharpness };
    let point = |step: usize| {
        let t = step as f64 / PER_UNIT as f64 - 1.0;
        let ends = other.iter().zip(truth.iter().chain([0.0].iter().cycle()));
        let weights: Vec<f32> =
            ends.map(|(other, truth)| other + t as f32 * (truth - other)).collect();
        let predictor = Predictor::linear(Dense::new(&weights, prior.classes())?, sharpness);
        let value =
            value(Unsupervised { prior, predictor, generator, lambda: 1.0 }, task.inputs())?;
        let [supervised, prior_fit, regulariser] =
            [task.supervised(&weights, 0..FRAMES)?.0, value.prior_fit, value.regulariser]
                .map(|objective| -objective / FRAMES as f64);
        Ok(Point { t, supervised, prior_fit, regulariser })
    };
    (0..=3 * PER_UNIT).map(point).collect()
}

fn figure(name: &'static str, lines: &[(String, Vec<Point>)]) -> Figure {
    let panel = |title: &str, cost: &dyn Fn(&Point) -> f64| {
        let series = lines.iter().map(|(name, line)| {
            (name.clone(), line.iter().map(|point| (point.t, cost(point))).collect())
        });
        Panel::lines(title, ["t (the truth is at 1)", "cost, in nats a frame"], series.collect())
    };
    let unsupervised = LAMBDAS.map(|lambda| {
        panel(&format!("Unsupervised, λ = {lambda}"), &|at| at.unsupervised(lambda))
    });
    let panels = [panel("Supervised", &|at| at.supervised)].into_iter().chain(unsupervised);
    Figure { name, panels: panels.collect() }
}
