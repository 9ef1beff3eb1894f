//! What several test modules share.

use std::path::PathBuf;
use std::process::{Command, Output};

use labelfree::simulate::{Log, Machine, Phase};
use labelfree::{Decode, Fit, Fitter, Known, Model, Recording, files};
use proptest::test_runner::{Config, RngSeed};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub type Rng = Xoshiro256PlusPlus;

pub fn rng(seed: u64) -> Rng {
    Rng::seed_from_u64(seed)
}

pub fn uniform(rng: &mut Rng, count: usize, low: f32, high: f32) -> Vec<f32> {
    (0..count).map(|_| rng.random_range(low..high)).collect()
}

/// Property tests that try the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Every sequence of `length` digits below `base`.
pub fn all_sequences(base: usize, length: usize) -> impl Iterator<Item = Vec<usize>> {
    (0..base.pow(length as u32))
        .map(move |n| (0..length).map(|at| n / base.pow(at as u32) % base).collect())
}

pub fn names(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("c{index}")).collect()
}

#[track_caller]
pub fn assert_close(found: impl Into<f64>, expected: impl Into<f64>, tolerance: f64) {
    let (found, expected) = (found.into(), expected.into());
    assert!(
        (found - expected).abs() <= tolerance * expected.abs().max(1.0),
        "{found} is not {expected}"
    );
}

/// A small machine that is quick to learn.
pub fn pump() -> Machine {
    let phases = vec![
        Phase::new("rest", (14.0, 26.0), &[(1, 1.0)], &[0.0, 0.0]),
        Phase::new("prime", (3.0, 6.0), &[(2, 1.0)], &[2.0, 0.0]),
        Phase::new("pump", (7.0, 12.0), &[(0, 1.0)], &[1.0, 2.0]),
    ];
    Machine { phases, sensors: vec!["amps".into(), "flow".into()], noise: 0.4, ..Machine::washer() }
}

/// A pump that flushes with this chance after pumping, where its prior says 0.3.
pub fn flusher(chance: f32) -> Machine {
    let mut machine = pump();
    machine.phases[2].next = vec![(0, 1.0 - chance, 0.7), (3, chance, 0.3)];
    machine.phases.push(Phase::new("flush", (5.0, 9.0), &[(0, 1.0)], &[-1.0, 2.0]));
    machine
}

/// A machine whose two sides cannot be told apart by its prior.
pub fn walker() -> Machine {
    let phases = vec![
        Phase::new("left", (9.0, 13.0), &[(1, 1.0)], &[7.0, 0.0]),
        Phase::new("both1", (3.0, 5.0), &[(2, 1.0)], &[5.0, 0.0]),
        Phase::new("right", (9.0, 13.0), &[(3, 1.0)], &[5.0, 2.0]),
        Phase::new("both2", (3.0, 5.0), &[(0, 1.0)], &[7.0, 2.0]),
    ];
    Machine { phases, ..pump() }
}

pub fn fit(machine: &Machine, log: &Log, known: &[Known]) -> Fit {
    Fitter::new(&machine.prior().unwrap()).known(known).fit(&log.inputs).unwrap()
}

/// The true labels of some frames.
pub fn answers(log: &Log, frames: impl IntoIterator<Item = usize>) -> Vec<Known> {
    frames.into_iter().map(|frame| Known { frame, label: log.truth[frame] }).collect()
}

/// The balanced error on a new recording.
pub fn error(model: &Model, machine: &Machine) -> f64 {
    model.evaluate(&machine.record(40, 99).labelled(), Decode::Smooth).unwrap().balanced_error
}

/// A model of [`pump`] with frames of half a second, as the first release wrote it.
pub fn stored_model() -> Model {
    Model::from_bytes(include_bytes!("stored/version-1.lfm")).unwrap()
}

/// A temporary folder to run the command line in.
pub struct Folder(tempfile::TempDir);

#[derive(Debug, PartialEq, Eq)]
pub struct Run {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// Writes a recording of frames as a table.
    pub fn write_frames(&self, name: &str, recording: &Recording) {
        files::write_frames(std::fs::File::create(self.path(name)).unwrap(), recording).unwrap();
    }

    /// `labelfree` with the words of `line`, for a test that attends to its pipes.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_labelfree"));
        command.args(line.split_whitespace()).current_dir(&self.0);
        command
    }

    /// Runs `labelfree` with the words of `line`.
    pub fn run(&self, line: &str) -> Run {
        Run::of(self.command(line).output().unwrap())
    }
}

impl Run {
    pub fn of(output: Output) -> Self {
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { status: output.status.code().unwrap(), out, err }
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"))
    }
}
