//! Measures the verdict: `trust simulated FIRST COUNT`, or `trust negative FOLDER`.
//!
//! `simulated` fits random machines of every kind, seeded from FIRST on, beside a supervised fit.
//! `negative` fits inputs that no prior given to them describes, some made from a data folder.

use std::env;
use std::path::Path;

use labelfree::simulate::{Kind, Scenario, smooth_noise};
use labelfree::{Decode, Fit, Fitter, Known, Recording, Result, Verdict};
use labelfree_benches::{name, priors_of, read_prior, sets};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

/// A fit is wrong if its balanced error is this much above the supervised one.
const WRONG: f64 = 0.15;
/// A problem is solvable if the supervised balanced error is at most this.
const SOLVABLE: f64 = 0.1;
const NOISES: u64 = 100;

fn main() -> Result<(), String> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let number = |text: &str| text.parse::<u64>().map_err(|error| error.to_string());
    let done = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["simulated", first, count] => simulated(number(first)?, number(count)?),
        ["negative", folder] => negative(Path::new(folder)),
        _ => return Err("usage: trust simulated FIRST COUNT | trust negative FOLDER".into()),
    };
    done.map_err(|error| error.to_string())
}

struct Outcome {
    kind: Kind,
    is_trusted: bool,
    is_wrong: bool,
    /// The prior is accurate, and supervised learning solves the problem.
    is_fair: bool,
    invents: bool,
}

fn describe(fit: &Fit) -> String {
    format!("{:?} {:.3?}", fit.findings.reason, fit.findings.grounds.unwrap_or_default())
}

fn solve(seed: u64) -> Result<Outcome> {
    let kind = Kind::ALL[seed as usize % Kind::ALL.len()];
    let Scenario { machine, cycles } = Scenario::random(kind, seed);
    let (log, test, prior) =
        (machine.record(cycles, seed), machine.record(cycles, !seed).labelled(), machine.prior()?);
    let known: Vec<_> =
        log.truth.iter().enumerate().map(|(frame, &label)| Known { frame, label }).collect();
    let [fit, supervised] =
        [&[][..], &known].map(|known| Fitter::new(&prior).known(known).fit(&log.inputs));
    let (fit, supervised) = (fit?, supervised?);
    let error = fit.forced().evaluate(&test, Decode::Smooth)?.balanced_error;
    let baseline = supervised.forced().evaluate(&test, Decode::Smooth)?.balanced_error;
    let outcome = Outcome {
        kind,
        is_trusted: fit.verdict() == Verdict::Trusted,
        is_wrong: error > baseline + WRONG,
        is_fair: baseline <= SOLVABLE && kind != Kind::WrongDurations,
        invents: supervised
            .findings
            .unseen
            .iter()
            .any(|label| !fit.findings.unseen.contains(label)),
    };
    let is_a_miss =
        if outcome.is_trusted { outcome.is_wrong || outcome.invents } else { outcome.is_fair };
    if is_a_miss {
        eprintln!(
            "seed {seed}, {kind:?}: error {error:.2} against {baseline:.2}, {}",
            describe(&fit)
        );
    }
    Ok(outcome)
}

fn simulated(first: u64, count: u64) -> Result<()> {
    let outcomes: Vec<Outcome> =
        (first..first + count).into_par_iter().map(solve).collect::<Result<_>>()?;
    println!(
        "| Kind | Problems | Trusted | Trusted and wrong | Trusted, with an invented class | Fair problems trusted |"
    );
    println!("|---|---|---|---|---|---|");
    for kind in Kind::ALL.map(Some).into_iter().chain([None]) {
        let of_kind =
            || outcomes.iter().filter(|outcome| kind.is_none_or(|kind| outcome.kind == kind));
        let trusted = |also: fn(&Outcome) -> bool| {
            of_kind().filter(|outcome| outcome.is_trusted && also(outcome)).count()
        };
        println!(
            "| {} | {} | {} | {} | {} | {} of {} |",
            kind.map_or("All".into(), |kind| format!("{kind:?}")),
            of_kind().count(),
            trusted(|_| true),
            trusted(|outcome| outcome.is_wrong),
            trusted(|outcome| outcome.invents),
            trusted(|outcome| outcome.is_fair),
            of_kind().filter(|outcome| outcome.is_fair).count(),
        );
    }
    Ok(())
}

/// Prints how many of some fits were trusted, and describes those.
fn report(title: &str, fits: &[(String, Fit)]) {
    let trusted: Vec<_> =
        fits.iter().filter(|(_, fit)| fit.verdict() == Verdict::Trusted).collect();
    trusted.iter().for_each(|(case, fit)| eprintln!("{title}, {case}: {}", describe(fit)));
    println!("| {title} | {} | {} |", fits.len(), trusted.len());
}

fn negative(folder: &Path) -> Result<()> {
    let sets = sets(folder)?;
    let mut priors = Vec::new();
    for set in &sets {
        for file in priors_of(set)? {
            let prior = read_prior(&file)?;
            // Only sensor sets, whose labels persist, can stand in for each other.
            priors.extend(prior.automaton().labels_persist().then_some((file, prior)));
        }
    }
    let (mut foreign, mut shuffled) = (Vec::new(), Vec::new());
    for set in sets.iter().filter(|set| priors.iter().any(|(file, _)| file.starts_with(set))) {
        let inputs = Recording::read(set.join("inputs.csv"))?;
        let (features, values) = inputs.features();
        for seed in 0..3 {
            let mut frames: Vec<_> = values.chunks(features.len()).collect();
            frames.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
            let mixed = Recording::from_frames(features, frames.concat())?
                .split(inputs.sequences().iter().map(|range| range.len()))?;
            for (file, prior) in &priors {
                let (inputs, fits) = if file.starts_with(set) {
                    (&mixed, &mut shuffled)
                } else {
                    (&inputs, &mut foreign)
                };
                fits.push((
                    format!("{} under {}", name(set), file.display()),
                    Fitter::new(prior).seed(seed).fit(inputs)?,
                ));
            }
        }
    }
    println!("| Input | Fits | Trusted |\n|---|---|---|");
    report("Another set's prior", &foreign);
    report("Frames shuffled in time", &shuffled);
    for (title, is_smooth) in [("White noise", false), ("Smooth noise, under a cycle", true)] {
        report(
            title,
            &(0..NOISES)
                .into_par_iter()
                .map(|seed| fit_noise(seed, is_smooth))
                .collect::<Result<Vec<_>>>()?,
        );
    }
    Ok(())
}

/// Noise as long as a random machine's log, which changes from a fifth to seven times as slowly.
fn fit_noise(seed: u64, is_smooth: bool) -> Result<(String, Fit)> {
    let Scenario { machine, cycles } =
        Scenario::random([Kind::Short, Kind::Cycle][seed as usize % 2], seed);
    let (prior, rng) = (machine.prior()?, &mut Xoshiro256PlusPlus::seed_from_u64(!seed));
    let memory = prior.automaton().mean_run() * rng.random_range(-1.6..2.0_f32).exp();
    let (features, passes) =
        (rng.random_range(1..9), if is_smooth { rng.random_range(1..4) } else { 0 });
    let noise =
        smooth_noise(machine.record(cycles, seed).truth.len(), features, (memory, passes), seed);
    Ok((format!("seed {seed}, {features} features"), Fitter::new(&prior).fit(&noise)?))
}
