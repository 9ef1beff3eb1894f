//! Prints the accuracy table for a data folder: `accuracy FOLDER [SET…]`.

use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs};

use labelfree::{Decode, Fitter, Recording, Result, Verdict};
use labelfree_benches::{name, priors_of, read_prior, sets};

const SEEDS: u64 = 5;

fn main() -> Result<(), String> {
    let mut arguments = env::args().skip(1);
    let folder = arguments.next().ok_or("usage: accuracy FOLDER [SET…]")?;
    print_table(Path::new(&folder), &arguments.collect::<Vec<_>>())
        .map_err(|error| error.to_string())
}

fn print_table(folder: &Path, wanted: &[String]) -> Result<()> {
    println!("| Set | Prior | Trusted | Error | Per frame | Supervised | Slowest fit | Memory |");
    println!("|---|---|---|---|---|---|---|---|");
    let is_wanted = |set: &PathBuf| wanted.is_empty() || wanted.contains(&name(set));
    for set in sets(folder)?.into_iter().filter(is_wanted) {
        priors_of(&set)?.iter().try_for_each(|prior| print_row(&set, prior, None))?;
        if let Some(known) = Some(set.join("known.csv")).filter(|known| known.exists()) {
            print_row(&set, &set.join("labels.csv"), Some(&known))?;
        }
    }
    Ok(())
}

fn print_row(set: &Path, prior_file: &Path, known_file: Option<&Path>) -> Result<()> {
    // Timed like the command: from the files to the model.
    let fit = |seed, known_file: Option<&Path>| {
        let prior = read_prior(prior_file)?;
        let inputs = Recording::read(set.join("inputs.csv"))?;
        let known = known_file.map(|file| inputs.read_known(file, prior.labels())).transpose()?;
        Fitter::new(&prior).seed(seed).known(&known.unwrap_or_default()).fit(&inputs)
    };
    let test = Recording::read(set.join("test.csv"))?;
    let (mut errors, mut frame_errors, mut trusted, mut slowest) =
        (Vec::new(), Vec::new(), 0, 0.0_f64);
    // Linux forgets the peak when told to; elsewhere no memory is reported.
    _ = fs::write("/proc/self/clear_refs", "5");
    for seed in 0..SEEDS {
        let start = Instant::now();
        let fit = fit(seed, known_file)?;
        slowest = slowest.max(start.elapsed().as_secs_f64());
        let evaluation = fit.forced().evaluate(&test, Decode::Smooth)?;
        errors.push(evaluation.error);
        frame_errors.push(evaluation.frame_error);
        trusted += usize::from(fit.verdict() == Verdict::Trusted);
    }
    let memory = peak_megabytes().map_or("-".into(), |megabytes| format!("{megabytes} MB"));
    let supervised = match Some(set.join("input-labels.csv")).filter(|all| all.exists()) {
        Some(all) => span(&[fit(0, Some(&all))?.forced().evaluate(&test, Decode::Smooth)?.error]),
        None => "-".into(),
    };
    let source = [Some(prior_file), known_file]
        .into_iter()
        .flatten()
        .map(name)
        .collect::<Vec<_>>()
        .join(" + ");
    let (errors, frame_errors) = (span(&errors), span(&frame_errors));
    println!(
        "| {} | {source} | {trusted}/{SEEDS} | {errors} | {frame_errors} | {supervised} | {slowest:.1} s | {memory} |",
        name(set)
    );
    Ok(())
}

/// The least and the most of some fractions, in percent.
fn span(fractions: &[f64]) -> String {
    let [low, high] = [f64::min, f64::max]
        .map(|pick| format!("{:.1}", 100.0 * fractions.iter().copied().fold(f64::NAN, pick)));
    if low == high { format!("{low}%") } else { format!("{low}–{high}%") }
}

fn peak_megabytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(kilobytes.trim().strip_suffix("kB")?.trim().parse::<u64>().ok()? / 1000)
}
