use std::fmt::{self, Write};

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::sensors::{Distractor, Noise, Thermometer, normal};
use crate::{Prior, Recording, Result};

/// A machine that goes through phases, and the sensors that watch it.
///
/// Every phase needs a level and a ramp for each sensor, and a way back to the first phase.
#[derive(Clone, Debug, PartialEq)]
pub struct Machine {
    /// The phases. A cycle starts with the first.
    pub phases: Vec<Phase>,
    /// The name of each sensor.
    pub sensors: Vec<String>,
    /// The standard deviation of each sensor's noise.
    pub noise: f32,
    /// The correlation of that noise from one frame to the next.
    pub colour: f32,
    /// How far each sensor's zero moves in the course of a recording.
    pub drift: f32,
    /// Further features that glide to a level of each phase, as a temperature does.
    pub thermometers: Vec<Thermometer>,
    /// A factor on the length of every run, which the prior does not know of.
    pub stretch: f32,
    /// Further features, which say nothing.
    pub distractors: Vec<Distractor>,
}

/// One phase of a [`Machine`].
#[derive(Clone, Debug, PartialEq)]
pub struct Phase {
    /// Its label.
    pub name: String,
    /// The range that holds nine of its runs in ten, in frames.
    pub lasts: (f32, f32),
    /// What the prior says of that.
    pub stated: Lasts,
    /// Each phase that may follow: its index, its true weight, and its weight in the prior.
    pub next: Vec<(usize, f32, f32)>,
    /// What each sensor reads in the middle of a run.
    pub levels: Vec<f32>,
    /// How far each sensor's reading moves from a run's start to its end.
    pub ramps: Vec<f32>,
}

/// A duration as a prior states it, in frames.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lasts {
    /// Nine runs in ten are in this range.
    Between(f32, f32),
    /// Nine runs in ten are at least this long.
    AtLeast(f32),
}

impl fmt::Display for Lasts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rounded = |frames: &f32| (frames * 10.0).round() / 10.0;
        match self {
            Self::Between(low, high) => write!(f, "{}..{}", rounded(low), rounded(high)),
            Self::AtLeast(low) => write!(f, "{}..", rounded(low)),
        }
    }
}

/// One simulated recording.
#[derive(Clone, Debug)]
pub struct Log {
    /// The sensors' readings, with no labels.
    pub inputs: Recording,
    /// The phase of each frame.
    pub truth: Vec<u8>,
    names: Vec<String>,
}

impl Log {
    /// The readings with their true labels, for evaluation.
    pub fn labelled(&self) -> Recording {
        let labels = self.truth.iter().map(|&phase| &self.names[usize::from(phase)]);
        self.inputs.clone().with_labels(labels).expect("there is a phase for each frame")
    }
}

impl Phase {
    /// A steady phase whose prior is accurate.
    pub fn new(name: &str, lasts: (f32, f32), next: &[(usize, f32)], levels: &[f32]) -> Self {
        Self {
            name: name.into(),
            lasts,
            stated: Lasts::Between(lasts.0, lasts.1),
            next: next.iter().map(|&(phase, weight)| (phase, weight, weight)).collect(),
            levels: levels.to_vec(),
            ramps: vec![0.0; levels.len()],
        }
    }
}

impl Machine {
    /// A washing machine that sometimes rinses twice, seen through four sensors.
    pub fn washer() -> Self {
        let idle = Phase::new("idle", (30.0, 120.0), &[(1, 1.0)], &[0.0, 0.0, 0.0, 0.0]);
        let heat = Phase::new("heat", (20.0, 35.0), &[(3, 1.0)], &[3.0, 0.3, 0.0, 1.0]);
        Self {
            phases: vec![
                Phase { stated: Lasts::AtLeast(30.0), ..idle },
                Phase::new("fill", (8.0, 14.0), &[(2, 1.0)], &[0.3, 0.2, 2.5, 0.0]),
                Phase { ramps: vec![0.0, 0.0, 0.0, 2.0], ..heat },
                Phase::new("wash", (45.0, 70.0), &[(4, 1.0)], &[1.2, 1.5, 0.0, 1.8]),
                Phase::new("drain", (6.0, 10.0), &[(5, 0.6), (6, 0.4)], &[0.8, 0.7, -2.5, 0.9]),
                Phase::new("rinse", (18.0, 30.0), &[(4, 1.0)], &[1.0, 1.5, 1.2, 0.0]),
                Phase::new("spin", (14.0, 22.0), &[(0, 1.0)], &[2.0, 3.2, -0.5, 0.0]),
            ],
            sensors: ["current", "vibration", "flow", "temperature"].map(String::from).into(),
            noise: 0.7,
            colour: 0.0,
            drift: 0.0,
            thermometers: Vec::new(),
            stretch: 1.0,
            distractors: Vec::new(),
        }
    }

    /// What a user would write down about the machine, as a TOML state machine.
    pub fn prior_toml(&self) -> String {
        let key = |phase: usize| {
            let name = &self.phases[phase].name;
            let is_bare =
                name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
            if is_bare { name.clone() } else { toml::Value::from(name.as_str()).to_string() }
        };
        let mut text = String::new();
        for (index, phase) in self.phases.iter().enumerate() {
            let weights: Vec<_> = phase
                .next
                .iter()
                .map(|&(to, _, weight)| format!("{} = {weight}", key(to)))
                .collect();
            let next = match phase.next[..] {
                [(only, ..)] => toml::Value::from(self.phases[only].name.as_str()).to_string(),
                _ => format!("{{ {} }}", weights.join(", ")),
            };
            _ = writeln!(
                text,
                "\n[states.{}]\nlasts = \"{}\"\nnext = {next}",
                key(index),
                phase.stated
            );
        }
        text
    }

    /// The same, compiled.
    pub fn prior(&self) -> Result<Prior> {
        Prior::from_toml(&self.prior_toml())
    }

    /// Runs the machine for some cycles, and at least one.
    pub fn record(&self, cycles: usize, seed: u64) -> Log {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let runs = self.draw_runs(cycles.max(1), &mut rng);
        let frames: usize = runs.iter().map(|&(_, length)| length).sum();
        let mut sensors: Vec<_> = self
            .sensors
            .iter()
            .map(|_| (Noise::new(self.colour, &mut rng), normal(&mut rng).signum()))
            .collect();
        let mut distractors: Vec<_> = self
            .distractors
            .iter()
            .map(|kind| kind.values(Xoshiro256PlusPlus::from_rng(&mut rng)))
            .collect();
        let mut temperatures = vec![0.0; self.thermometers.len()];
        let (mut values, mut truth) = (Vec::new(), Vec::with_capacity(frames));
        for (index, length) in runs {
            let phase = &self.phases[index];
            for frame in 0..length {
                let (along, drift) = (
                    (frame as f32 + 0.5) / length as f32 - 0.5,
                    self.drift * truth.len() as f32 / frames as f32,
                );
                for ((level, ramp), (noise, direction)) in
                    phase.levels.iter().zip(&phase.ramps).zip(&mut sensors)
                {
                    values.push(
                        level
                            + ramp * along
                            + self.noise * noise.next(&mut rng)
                            + drift * *direction,
                    );
                }
                let thermometers = self.thermometers.iter().zip(&mut temperatures);
                values.extend(thermometers.map(|(it, now)| it.read(index, now, &mut rng)));
                values.extend(distractors.iter_mut().filter_map(Iterator::next));
                truth.push(index as u8);
            }
        }
        let extra = (1..=self.thermometers.len() + self.distractors.len())
            .map(|number| format!("extra{number}"));
        let inputs = Recording::from_frames(self.sensors.iter().cloned().chain(extra), values);
        let names = self.phases.iter().map(|phase| phase.name.clone()).collect();
        Log { inputs: inputs.expect("each phase has a level for each sensor"), truth, names }
    }

    /// Each run's phase and length. Lengths are log-normal, which no prior's durations are.
    fn draw_runs(&self, mut cycles: usize, rng: &mut impl Rng) -> Vec<(usize, usize)> {
        let (mut runs, mut index) = (Vec::new(), 0);
        while cycles > 0 {
            let Phase { lasts: (low, high), next, .. } = &self.phases[index];
            let length = (low * high).sqrt() * (high / low).powf(normal(rng) / 3.29) * self.stretch;
            runs.push((index, (length.round() as usize).max(1)));
            index = next.choose_weighted(rng, |&(_, weight, _)| weight).map_or(0, |&(to, ..)| to);
            cycles -= usize::from(index == 0);
        }
        runs
    }
}
