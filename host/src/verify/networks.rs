//! The generator's network, the autoencoder, the Boltzmann machine and the ranking of windows.

use labelfree_core::network::Activation::{Linear, Logistic, Rectified};
use labelfree_core::network::{Layer, Network};
use labelfree_core::pretrain::{Autoencoder, Ranker, Rbm, Unlabelled, Visible, Windows};
use labelfree_core::{Error, Frames, GeneratorNetwork, Kernel};
use rand::RngExt;
use serde_json::json;

use super::objectives::{sampled, slopes, smooth};
use super::{Case, Rng, uniform, widened};
use crate::Result;
use crate::layers::chain;
use crate::reference::network::{self as reference, harmony};
use crate::reference::one_hot;

/// One whole block and a part of another.
const FRAMES: usize = 75;
const WIDTH: usize = 7;

pub(super) fn cases(rng: &mut Rng) -> Result<Vec<Case>> {
    let values = uniform(rng, FRAMES * WIDTH, -2.0..2.0);
    let frames = Frames::new(&values, WIDTH)?;
    let machines = [Visible::Binary, Visible::Gaussian].map(|kind| machine(frames, kind, rng));
    machines.into_iter().chain([generator(rng), autoencoder(frames, rng), ranker(rng)]).collect()
}

/// Layers as the reference takes them.
pub(super) fn plain(layers: &[Layer]) -> reference::Network {
    reference::Network(
        layers.iter().map(|layer| (layer.units(), layer.activation() as u8)).collect(),
    )
}

/// Compares an objective and its gradient, which `core` writes over zeros, at `parameters`.
fn case(
    (kind, mut problem): (&'static str, serde_json::Value),
    [value, gradient]: [&'static str; 2],
    (parameters, scratch): (Vec<f32>, usize),
    reference: impl Fn(&[f64]) -> f64 + Sync,
    core: impl Fn(Kernel, &[f32], &mut [f32], &mut [f32]) -> Result<f64, Error>,
) -> Result<Case> {
    let at = widened(&parameters);
    problem["parameters"] = json!(at);
    let (mut case, expected) = (Case::new(kind, problem), slopes(&reference, &at));
    for kernel in Kernel::available() {
        let mut found = vec![0.0; at.len()];
        let total = core(kernel, &parameters, &mut found, &mut vec![f32::NAN; scratch])?;
        case.compare((value, kernel), &[total], &[reference(&at)]);
        case.compare((gradient, kernel), &sampled(&found), &expected);
    }
    Ok(case)
}

/// Objective (4) reaches the network only through the generator's weights, so any linear function
/// of those checks the rest of the way. There are more classes than a block holds.
fn generator(rng: &mut Rng) -> Result<Case> {
    let layers = chain(FRAMES, [(5, Rectified), (WIDTH, Linear)])?;
    let (network, by_weight) = (plain(&layers), uniform(rng, FRAMES * WIDTH, -1.0..1.0));
    let total =
        |weights: &[f64]| weights.iter().zip(&by_weight).map(|(w, &by)| w * f64::from(by)).sum();
    let problem = json!({ "layers": network, "classes": FRAMES, "by_weight": by_weight });
    let is_smooth = |at: &[f64]| (0..FRAMES).all(|y| network.is_smooth(&one_hot(y, FRAMES), at));
    let parameters = smooth(rng, Layer::parameters(&layers), is_smooth);
    case(
        ("generator", problem),
        ["generator network", "gradient of the generator network"],
        (parameters, GeneratorNetwork::scratch(Layer::total_units(&layers))),
        |at| total(&network.generator_weights(FRAMES, at)),
        |kernel, at, gradient, scratch| {
            let (generator, mut weights) =
                (GeneratorNetwork(Network::new(&layers, at)?), by_weight.clone());
            generator.weights(kernel, &mut weights, scratch)?;
            generator.pull_back(kernel, &by_weight, gradient, scratch)?;
            Ok(total(&widened(&weights)))
        },
    )
}

fn autoencoder(frames: Frames<'_>, rng: &mut Rng) -> Result<Case> {
    let layers = chain(WIDTH, [(9, Rectified), (3, Logistic), (9, Rectified), (WIDTH, Linear)])?;
    let (network, model) = (plain(&layers), Autoencoder { layers: &layers, noise: 0.0 });
    let rows: Vec<_> = frames.iter().map(widened).collect();
    let is_smooth = |at: &[f64]| rows.iter().all(|row| network.is_smooth(row, at));
    case(
        ("autoencoder", json!({ "layers": network, "frames": rows })),
        ["reconstruction", "gradient of the reconstruction"],
        (smooth(rng, model.parameters(), is_smooth), model.scratch()),
        |at| network.reconstruction(&rows, at),
        |kernel, at, gradient, scratch| {
            Ok(-0.5 * model.direction(kernel, at, (frames, 0), gradient, scratch)?)
        },
    )
}

/// Contrastive divergence is this gradient at the frames, less the same at drawn ones.
fn machine(frames: Frames<'_>, visible: Visible, rng: &mut Rng) -> Result<Case> {
    let model = Rbm { inputs: WIDTH, units: 5, visible };
    let (shape, rows) =
        ((model.units, visible == Visible::Gaussian), Vec::from_iter(frames.iter().map(widened)));
    case(
        ("machine", json!({ "units": shape.0, "is_gaussian": shape.1, "frames": rows })),
        ["free energy", "gradient of the free energy"],
        (uniform(rng, model.parameters(), -0.5..0.5), model.scratch()),
        |at| harmony(&rows, shape, at),
        |kernel, at, gradient, scratch| model.evaluate(kernel, (at, frames), gradient, scratch),
    )
}

fn ranker(rng: &mut Rng) -> Result<Case> {
    let model = Ranker { vocabulary: 11, dimensions: 6, window: 3, units: 9 };
    let text: Vec<u16> = (0..FRAMES + 2).map(|_| rng.random_range(0..11)).collect();
    let corruptions: Vec<_> = (0..FRAMES as u32).map(|at| [at, rng.random_range(0..11)]).collect();
    let pair = |(words, &[_, other]): (&[u16], &[u32; 2])| {
        let real: Vec<usize> = words.iter().map(|&word| word.into()).collect();
        [real.clone(), vec![real[0], other as usize, real[2]]]
    };
    let ranking = reference::Ranking {
        layers: reference::Network(vec![(model.units, Rectified as u8), (1, Linear as u8)]),
        vocabulary: model.vocabulary,
        dimensions: model.dimensions,
        pairs: text.windows(model.window).zip(&corruptions).map(pair).collect(),
    };
    let windows = Windows { text: &text, corruptions: &corruptions };
    case(
        ("ranking", json!(ranking)),
        ["ranking", "gradient of the ranking"],
        (smooth(rng, model.parameters(), |at| ranking.is_smooth(at)), model.scratch()),
        |at| ranking.objective(at),
        |kernel, at, gradient, scratch| {
            Ok(model.evaluate(kernel, (at, windows), gradient, scratch)?.0)
        },
    )
}
