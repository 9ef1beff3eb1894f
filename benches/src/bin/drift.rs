//! Measures `adapt` on the sensor sets of a data folder: `drift FOLDER [SET…]`.
//!
//! A model is fitted on the inputs, with the known frames if it is ambiguous without. Inputs and
//! test frames are then changed alike; the model is adapted on the inputs, and scored on the test.

use std::env;
use std::path::Path;

use labelfree::{Decode, Fitter, Model, Recording, Result, Verdict};
use labelfree_benches::{name, read_prior, sets};
use labelfree_core::Frames;
use labelfree_core::scaling::Scale;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Changes one frame in place.
type Change = Box<dyn Fn(&mut [f32])>;

fn main() -> Result<(), String> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (folder, wanted) = arguments.split_first().ok_or("usage: drift FOLDER [SET…]")?;
    println!(
        "| Set | Change | Original | Changed | Decision | Adapted |\n|---|---|---|---|---|---|"
    );
    let print = || {
        let sets = sets(Path::new(folder))?;
        sets.iter()
            .filter(|set| wanted.is_empty() || wanted.contains(&name(set)))
            .try_for_each(|set| print_rows(set))
    };
    print().map_err(|error| error.to_string())
}

fn print_rows(set: &Path) -> Result<()> {
    let (prior, inputs) =
        (read_prior(&set.join("labels.csv"))?, Recording::read(set.join("inputs.csv"))?);
    let test = Recording::read(set.join("test.csv"))?;
    let mut fit = Fitter::new(&prior).fit(&inputs)?;
    if fit.verdict() == Verdict::Ambiguous {
        fit = Fitter::new(&prior)
            .known(&inputs.read_known(set.join("known.csv"), prior.labels())?)
            .fit(&inputs)?;
    }
    let model = fit.trusted()?;
    let error = |model: &Model, change: &Change| {
        Ok::<_, labelfree::Error>(
            model.evaluate(&test.clone().map_frames(change), Decode::Smooth)?.error,
        )
    };
    let unchanged: Change = Box::new(|_| ());
    let original = error(model, &unchanged)?;

    let mut changes = vec![("none".to_owned(), unchanged)];
    for seed in 0..3 {
        let mut sizes = (0..60).map(|step| mixing(&inputs, 0.1 * 1.1_f32.powi(step), seed));
        let triples =
            |change: &Change| error(model, change).is_ok_and(|error| error >= 3.0 * original);
        changes.extend(
            sizes.find(triples).map(|change| (format!("mixed and shifted, seed {seed}"), change)),
        );
    }
    changes.extend(remountings(inputs.features().0));
    for (title, change) in &changes {
        let adaptation = Fitter::new(&prior).adapt(model, &inputs.clone().map_frames(change))?;
        let adapted = match adaptation.model() {
            Some(adapted) => format!("{:.1}%", 100.0 * error(adapted, change)?),
            None => format!("{} frames to label", adaptation.fit.findings.questions.len()),
        };
        let (changed, decision) = (100.0 * error(model, change)?, adaptation.decision);
        println!(
            "| {} | {title} | {:.1}% | {changed:.1}% | {decision:?} | {adapted} |",
            name(set),
            100.0 * original
        );
    }
    let adaptation = Fitter::new(&prior).adapt(model, &test)?;
    let adapted = 100.0 * error(adaptation.model().unwrap_or(model), &changes[0].1)?;
    println!(
        "| {} | none, adapted on the test people | {original:.1}% | | {:?} | {adapted:.1}% |",
        name(set),
        adaptation.decision,
        original = 100.0 * original
    );
    Ok(())
}

/// Adds to each standardised feature a random mixture of all of them and a random shift, both of
/// about this `size`.
fn mixing(inputs: &Recording, size: f32, seed: u64) -> Change {
    let (features, values) = inputs.features();
    let (width, mut rng) = (features.len(), Xoshiro256PlusPlus::seed_from_u64(seed));
    let frames = Frames::new(values, width).expect("a recording has whole frames");
    let scales: Vec<_> = (0..width).map(|feature| Scale::of(frames, feature)).collect();
    let draws: Vec<f32> =
        (0..width * (width + 1)).map(|_| size * rng.random_range(-1.7..1.7)).collect();
    Box::new(move |frame| {
        let scaled: Vec<_> = frame
            .iter()
            .zip(&scales)
            .map(|(&x, scale)| scale.apply(x) / (width as f32).sqrt())
            .chain([1.0])
            .collect();
        for ((x, scale), row) in frame
            .iter_mut()
            .zip(&scales)
            .zip(draws.chunks(width + 1))
            .filter(|((_, scale), _)| scale.gain > 0.0)
        {
            *x += row.iter().zip(&scaled).map(|(weight, z)| weight * z).sum::<f32>() / scale.gain;
        }
    })
}

/// Turns of every sensor whose columns end in `_x`, `_y` and `_z`, and a swap of `left_` and `right_`.
fn remountings(features: &[String]) -> Vec<(String, Change)> {
    let pairs = |rename: &dyn Fn(&str) -> Option<String>| -> Vec<(usize, usize)> {
        let partner = |name: &String| {
            rename(name).and_then(|other| features.iter().position(|name| *name == other))
        };
        features
            .iter()
            .enumerate()
            .filter_map(|(column, name)| Some((column, partner(name)?)))
            .collect()
    };
    let mut changes: Vec<(String, Change)> = Vec::new();
    for (axis, from, to) in [('z', "_x", "_y"), ('x', "_y", "_z"), ('y', "_z", "_x")] {
        for quarters in [1, 2] {
            let pairs = pairs(&|name| Some(format!("{}{to}", name.strip_suffix(from)?)));
            if !pairs.is_empty() {
                let turn = move |frame: &mut [f32]| {
                    pairs
                        .repeat(quarters)
                        .into_iter()
                        .for_each(|(a, b)| (frame[a], frame[b]) = (-frame[b], frame[a]))
                };
                changes.push((format!("turned {}° about {axis}", 90 * quarters), Box::new(turn)));
            }
        }
    }
    let sides = pairs(&|name| Some(format!("right_{}", name.strip_prefix("left_")?)));
    if !sides.is_empty() {
        changes.push((
            "left and right swapped".into(),
            Box::new(move |frame| sides.iter().for_each(|&(a, b)| frame.swap(a, b))),
        ));
    }
    changes
}
