//! What a device's constraints cost in test error: no look-ahead, causal scaling, and integers.
//!
//! Usage: `device FOLDER`. A fit that is not trusted is repeated with the set's `known.csv`, and
//! marked `*`, or `**` if it is still not trusted.

use std::env;
use std::path::Path;

use labelfree::export::{Export, Form};
use labelfree::{Decode, Fitter, Model, Prior, Recording, Result, Verdict};
use labelfree_benches::{name, sets};
use labelfree_core::scaling::Scaling;

const LAG: usize = 10;
/// Shorter sequences, such as words, have too few frames to be scaled by.
const LONG_SEQUENCE: usize = 100;

fn main() -> Result<(), String> {
    let folder = env::args().nth(1).ok_or("usage: device FOLDER")?;
    println!("| Set | Scaling | Host, smooth | Lag {LAG} | Filter | Integer | From `predict` |");
    println!("|---|---|---|---|---|---|---|");
    let print = || sets(Path::new(&folder))?.iter().try_for_each(|set| print_rows(set));
    print().map_err(|error| error.to_string())
}

fn print_rows(set: &Path) -> Result<()> {
    let prior = Prior::read_labels(set.join("labels.csv"))?;
    let (inputs, test) =
        (Recording::read(set.join("inputs.csv"))?, Recording::read(set.join("test.csv"))?);
    let mut scalings = vec![("fixed", Scaling::Fixed)];
    if inputs.frames() >= LONG_SEQUENCE * inputs.sequences().count() {
        scalings.extend([("sequence", Scaling::PerSequence), ("running", Scaling::Running)]);
    }
    for (kind, scaling) in scalings {
        let fitter = Fitter::new(&prior).scaling(Some(scaling));
        let (mut fit, mut mark) = (fitter.fit(&inputs)?, "");
        if fit.verdict() != Verdict::Trusted {
            let known = inputs.read_known(set.join("known.csv"), prior.labels())?;
            fit = fitter.known(&known).fit(&inputs)?;
            mark = if fit.verdict() == Verdict::Trusted { " *" } else { " **" };
        }
        println!("| {} | {kind}{mark} | {} |", name(set), cells(fit.forced(), &test)?.join(" | "));
    }
    Ok(())
}

/// The errors, and the largest difference in confidence between the device's filter and the host's.
fn cells(model: &Model, test: &Recording) -> Result<[String; 5]> {
    let host = model.evaluate(test, Decode::Smooth)?;
    let percent = |error: f64| format!("{:.2}%", 100.0 * error);
    let run = |form| Export::model(model, form)?.predict(test);
    let error = |labels: &[u8]| {
        let right = labels.iter().zip(&host.truth).filter(|(a, b)| a == b).count();
        percent(1.0 - right as f64 / host.frames as f64)
    };
    let (device, filter) = (run(Form::Float { lag: 0 })?, model.predict(test, Decode::Filter)?);
    let gaps = device.confidence.iter().zip(&filter.confidence).map(|(a, b)| (a - b).abs());
    Ok([
        percent(host.error),
        error(&run(Form::Float { lag: LAG })?.labels),
        error(&device.labels),
        run(Form::Integer).map_or(String::new(), |integer| error(&integer.labels)),
        format!("{:.0e}", gaps.fold(0.0, f32::max)),
    ])
}
