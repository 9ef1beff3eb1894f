//! Prints the learner's tables: `streaming sets FOLDER SET…`, `streaming simulated COUNT [FIRST]`,
//! `streaming idle COUNT [FIRST]` and `streaming endurance MILLIONS [SEED]`.
//! `firmware/tools/learn-set` runs `streaming feed FOLDER SET SEED BYTES FILE`.

use std::path::Path;
use std::{env, fs};

use labelfree::simulate::{Kind, Machine, Scenario};
use labelfree::{Decode, Error, Fitter, Known, Prior, Recording, Replay, Result};
use labelfree_benches::{priors_of, read_prior};
use labelfree_core::UNLABELLED;
use labelfree_core::learner::{Shape, Status};
use labelfree_core::model::{Names, StoredPrior};
use rayon::prelude::*;

const USAGE: &str = "usage: streaming sets FOLDER SET… | simulated COUNT [FIRST] | idle COUNT [FIRST] | endurance MILLIONS [SEED]";
const SEEDS: u32 = 5;
/// Each set is also streamed from this many starting points, since a learner depends on the order.
const TURNS: usize = 10;
/// A model is wrong if its balanced error is this much above the supervised one.
const WRONG: f64 = 0.15;

fn main() -> Result<(), String> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let number = |at: usize| arguments.get(at).and_then(|text| text.parse::<u64>().ok());
    let printed = match (arguments.first().map(String::as_str), number(1)) {
        (Some("sets"), _) if arguments.len() > 2 => sets(Path::new(&arguments[1]), &arguments[2..]),
        (Some("feed"), _) if arguments.len() == 6 => feed(
            &Path::new(&arguments[1]).join(&arguments[2]),
            number(3).ok_or(USAGE)? as u32,
            number(4).ok_or(USAGE)? as usize,
            Path::new(&arguments[5]),
        ),
        (Some("simulated"), Some(count)) => simulated(count, number(2).unwrap_or(0)),
        (Some("idle"), Some(count)) => idle(count, number(2).unwrap_or(0)),
        (Some("endurance"), Some(millions)) => endurance(millions, number(2).unwrap_or(0)),
        _ => return Err(USAGE.into()),
    };
    printed.map_err(|error| error.to_string())
}

/// A set's written prior if it has one, its inputs and its test.
fn read_set(set: &Path) -> Result<(Prior, Recording, Recording)> {
    let prior = read_prior(&priors_of(set)?.pop().unwrap_or_default())?;
    Ok((prior, Recording::read(set.join("inputs.csv"))?, Recording::read(set.join("test.csv"))?))
}

/// Writes a set as the firmware's `learner_costs` reads it, and prints its shape within `bytes`.
fn feed(set: &Path, seed: u32, bytes: usize, file: &Path) -> Result<()> {
    let (prior, inputs, test) = read_set(set)?;
    let replay = Replay::from_prior(&prior, &inputs, |usual| usual.within(bytes), seed)?;
    let labels: String = prior.labels().iter().flat_map(|label| [label, "\0"]).collect();
    let stored =
        StoredPrior { automaton: prior.automaton(), frame_seconds: None, labels: Names(&labels) };
    let mut bytes = [seed, stored.stored_len() as u32].map(u32::to_le_bytes).concat();
    bytes.resize(8 + stored.stored_len(), 0);
    stored.write(&mut bytes[8..])?;
    for (recording, truth) in [(&inputs, Vec::new()), (&test, replay.test(&test)?.truth)] {
        let (names, values) = recording.features();
        let columns: Vec<_> = replay
            .features()
            .iter()
            .filter_map(|feature| names.iter().position(|name| name == feature))
            .collect();
        for (frame, end) in recording
            .sequences()
            .iter()
            .flat_map(|range| range.clone().map(move |frame| (frame, range.end)))
        {
            bytes.extend(
                columns
                    .iter()
                    .flat_map(|column| values[frame * names.len() + column].to_le_bytes()),
            );
            bytes.extend([
                truth.get(frame).copied().unwrap_or(UNLABELLED),
                (frame + 1 == end).into(),
                0,
                0,
            ]);
        }
    }
    fs::write(file, bytes).map_err(|error| Error::new(error).in_file(file))?;
    let Shape { features, classes, states, symbols, frames, lag } = replay.shape();
    println!("{features} {classes} {states} {symbols} {frames} {lag}");
    Ok(())
}

/// The same sequences, starting part of the way through and wrapping round.
fn turned(inputs: &Recording, turn: usize) -> Result<Recording> {
    let (mut ranges, (names, values)) =
        (inputs.sequences().iter().collect::<Vec<_>>(), inputs.features());
    ranges.rotate_left(inputs.sequences().count() * turn / TURNS);
    let (before, after) = values.split_at(ranges[0].start * names.len());
    Recording::from_frames(names, [after, before].concat())?
        .split(ranges.iter().map(|range| range.len()))
}

/// Each set once through, under its written prior if it has one, and then its test error.
fn sets(folder: &Path, names: &[String]) -> Result<()> {
    println!(
        "| Set | Seed | Starts at | Models at frame | Searches | Status | Test error |\n|---|---|---|---|---|---|---|"
    );
    for name in names {
        let set = folder.join(name);
        let (prior, inputs, test) = read_set(&set)?;
        for (seed, turn) in (0..SEEDS).map(|seed| (seed, 0)).chain((1..TURNS).map(|turn| (0, turn)))
        {
            let mut replay = Replay::from_prior(&prior, &inputs, |usual| usual, seed)?;
            let events = replay.run(&turned(&inputs, turn)?, &[])?.events;
            let adopted: Vec<_> = events
                .iter()
                .filter(|event| event.is_new_model)
                .map(|event| event.frame.to_string())
                .collect();
            let (searches, error) = (replay.progress().searches, 100.0 * replay.test(&test)?.error);
            println!(
                "| {name} | {seed} | {turn}/{TURNS} | {} | {searches} | {} | {error:.1}% |",
                adopted.join(", "),
                replay.status()
            );
        }
    }
    Ok(())
}

/// What became of one simulated stream.
struct Outcome {
    is_solvable: bool,
    was_trusted: bool,
    /// The most by which a trusted model's balanced error exceeded the supervised one.
    worst_excess: f64,
}

/// Tests the learner whenever it has a new model, and eight more times while it is trusted.
fn stream(kind: Kind, seed: u64) -> Result<Outcome> {
    let Scenario { machine, cycles } = Scenario::random(kind, seed);
    let (prior, log, test) =
        (machine.prior()?, machine.record(cycles, seed), machine.record(12, !seed).labelled());
    let supervised = supervised(&machine, &prior, (cycles, seed), &test)?;
    let mut replay = Replay::from_prior(&prior, &log.inputs, |usual| usual, seed as u32)?;
    let mut outcome =
        Outcome { is_solvable: supervised <= 0.1, was_trusted: false, worst_excess: 0.0 };
    let every = log.truth.len() / 8;
    replay.run_with(&log.inputs, &[], |frame, is_new, replay| {
        if replay.status() == Status::Trusted && (is_new || frame % every == 0) {
            let excess = replay.test(&test)?.balanced_error - supervised;
            (outcome.was_trusted, outcome.worst_excess) = (true, outcome.worst_excess.max(excess));
        }
        Ok(())
    })?;
    if outcome.worst_excess > WRONG {
        eprintln!(
            "{kind:?} {seed} was {:.0} points worse than supervised",
            100.0 * outcome.worst_excess
        );
    }
    Ok(outcome)
}

/// The balanced error of a fit that is told every label, under the learner's lag.
fn supervised(
    machine: &Machine,
    prior: &Prior,
    (cycles, seed): (usize, u64),
    test: &Recording,
) -> Result<f64> {
    let log = machine.record(cycles, seed);
    let known: Vec<_> =
        log.truth.iter().enumerate().map(|(frame, &label)| Known { frame, label }).collect();
    let fit = Fitter::new(prior).known(&known).fit(&log.inputs)?;
    Ok(fit.forced().evaluate(test, Decode::Lag(Shape::new(1, 2).lag))?.balanced_error)
}

fn simulated(count: u64, first: u64) -> Result<()> {
    let kind_of = |seed: u64| Kind::ALL[seed as usize % Kind::ALL.len()];
    let outcomes: Vec<_> = (first..first + count)
        .into_par_iter()
        .map(|seed| Ok((kind_of(seed), stream(kind_of(seed), seed)?)))
        .collect::<Result<_>>()?;
    println!(
        "| Kind | Streams | Ever trusted | Ever trusted and wrong | Solvable | Of those, trusted |\n|---|---|---|---|---|---|"
    );
    for kind in Kind::ALL.map(Some).into_iter().chain([None]) {
        let count = |counts: fn(&Outcome) -> bool| {
            outcomes
                .iter()
                .filter(|(own, outcome)| kind.is_none_or(|kind| kind == *own) && counts(outcome))
                .count()
        };
        println!(
            "| {} | {} | {} | {} | {} | {} |",
            kind.map_or("All".into(), |kind| format!("{kind:?}")),
            count(|_| true),
            count(|outcome| outcome.was_trusted),
            count(|outcome| outcome.worst_excess > WRONG),
            count(|outcome| outcome.is_solvable),
            count(|outcome| outcome.is_solvable && outcome.was_trusted),
        );
    }
    Ok(())
}

/// Machines that are 99% idle: when each is trusted, and what 30 idle days at one frame a second do.
fn idle(count: u64, first: u64) -> Result<()> {
    const DAY: f32 = 86_400.0;
    println!(
        "| Machine | Noise | Trusted in cycle | Balanced error | Largest change in recall | Status |\n|---|---|---|---|---|---|"
    );
    let row = |seed: u64| {
        let machine = Scenario::random(Kind::Idle, seed).machine;
        let (log, test) = (machine.record(30, seed), machine.record(20, !seed).labelled());
        let mut replay =
            Replay::from_prior(&machine.prior()?, &log.inputs, |usual| usual, seed as u32)?;
        let trusted =
            replay.run(&log.inputs, &[])?.events.into_iter().find(|event| event.is_new_model);
        let Some(trusted) = trusted else {
            return Ok(format!(
                "| {seed} | {:.2} | - | - | - | {} |",
                machine.noise,
                replay.status()
            ));
        };
        let cycle = log.truth[..trusted.frame]
            .windows(2)
            .filter(|pair| pair[0] == 0 && pair[1] != 0)
            .count();
        let (before, mut resting) = (replay.test(&test)?, machine.clone());
        resting.phases[0].lasts = (DAY, DAY);
        resting.phases[0].next = vec![(0, 1.0, 1.0)];
        replay.run(&resting.record(30, seed + 1).inputs, &[])?;
        let recalls =
            before.recall.iter().flatten().zip(replay.test(&test)?.recall.into_iter().flatten());
        let change = recalls.map(|(before, after)| (after - before).abs()).fold(0.0, f64::max);
        Ok(format!(
            "| {seed} | {:.2} | {cycle} | {:.1}% | {:.1} | {} |",
            machine.noise,
            100.0 * before.balanced_error,
            100.0 * change,
            replay.status()
        ))
    };
    let rows: Vec<_> = (first..first + count).into_par_iter().map(row).collect::<Result<_>>()?;
    rows.iter().for_each(|row| println!("{row}"));
    Ok(())
}

/// One learner on a washer with faulty sensors. After each stretch a frozen copy labels a clean log.
fn endurance(millions: u64, seed: u64) -> Result<()> {
    /// The cycles in a stretch: about 100,000 frames.
    const CYCLES: usize = 400;
    const PARTS: u64 = 10;
    println!(
        "| Frames | Error on the stream | Median test error | Worst | Searches | Models | Not finite |\n|---|---|---|---|---|---|---|"
    );
    let washer = Machine::washer();
    let test = washer.record(20, !seed).labelled();
    let mut replay = Replay::from_prior(&washer.prior()?, &test, |usual| usual, seed as u32)?;
    let mut seeds = seed << 32..;
    for part in 1..=PARTS {
        let (mut errors, mut frames, mut wrong, mut not_finite) = (Vec::new(), 0, 0, 0);
        for seed in seeds.by_ref() {
            let log = washer.record(CYCLES, seed).with_faults(!seed);
            let trace = replay.run(&log.inputs, &[])?;
            frames += log.truth.len();
            wrong += trace.labels.iter().zip(&log.truth).filter(|(a, b)| a != b).count();
            not_finite += trace.confidence.iter().filter(|p| !p.is_finite()).count();
            errors.push(100.0 * replay.test(&test)?.error);
            if replay.progress().frames >= millions * 1_000_000 * part / PARTS {
                break;
            }
        }
        errors.sort_by(f64::total_cmp);
        let done = replay.progress();
        println!(
            "| {} | {:.1}% | {:.1}% | {:.1}% | {} | {} | {not_finite} |",
            done.frames,
            100.0 * wrong as f64 / frames as f64,
            errors[errors.len() / 2],
            errors[errors.len() - 1],
            done.searches,
            done.models,
        );
    }
    Ok(())
}
