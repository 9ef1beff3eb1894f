//! Random machines of the kinds that are hard to learn.

use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::sensors::{Distractor, Thermometer, normal};
use super::{Lasts, Machine, Phase};

/// What makes a random machine hard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A rigid cycle of 3 to 15 states.
    Cycle,
    /// Runs of about 2 and of up to 2,000 frames in the same cycle.
    WideRuns,
    /// An open-ended idle state that fills 99% of the log.
    Idle,
    /// A detour that is taken in one cycle of ten or twenty.
    Rare,
    /// Branches, one of which the prior allows and the machine never takes.
    Branches,
    /// Two states with the same readings.
    LookAlike,
    /// Readings that ramp within a state.
    Ramps,
    /// Binary, constant and wandering features that say nothing.
    Distractors,
    /// Only 20 cycles.
    Short,
    /// Stated durations that are each 30% too long or too short.
    WrongDurations,
    /// Few sensors, beside one or two thermometers and a battery that runs down.
    Sluggish,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 11] = [
        Self::Cycle,
        Self::WideRuns,
        Self::Idle,
        Self::Rare,
        Self::Branches,
        Self::LookAlike,
        Self::Ramps,
        Self::Distractors,
        Self::Short,
        Self::WrongDurations,
        Self::Sluggish,
    ];
}

/// A machine, and how long to record it for.
#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    /// The machine.
    pub machine: Machine,
    /// The cycles to learn from.
    pub cycles: usize,
}

pub(super) fn log_uniform(rng: &mut impl Rng, low: f32, high: f32) -> f32 {
    rng.random_range(low.ln()..high.ln()).exp()
}

fn random_phase(
    rng: &mut impl Rng,
    index: usize,
    median: f32,
    next: usize,
    sensors: usize,
) -> Phase {
    let spread = rng.random_range(1.15..1.7);
    let levels: Vec<f32> = (0..sensors).map(|_| normal(rng)).collect();
    Phase::new(&format!("s{index}"), (median / spread, median * spread), &[(next, 1.0)], &levels)
}

/// Adds a state that may come between a random state and its successor.
fn add_detour(rng: &mut impl Rng, machine: &mut Machine, (taken, stated): (f32, f32)) {
    let (index, median) = (machine.phases.len(), log_uniform(rng, 5.0, 60.0));
    let plain: Vec<_> = (0..index).filter(|&phase| machine.phases[phase].next.len() == 1).collect();
    let from = plain[rng.random_range(0..plain.len().min(3))];
    let (to, ..) = machine.phases[from].next[0];
    // Half of the detours replace the next state, unless a cycle starts there.
    let rejoin = if to != 0 && rng.random() { machine.phases[to].next[0].0 } else { to };
    machine.phases[from].next = vec![(to, 1.0 - taken, 1.0 - stated), (index, taken, stated)];
    machine.phases.push(random_phase(rng, index, median, rejoin, machine.sensors.len()));
}

impl Scenario {
    /// A random machine of this kind, with 2 to 10 sensors and noise that is white or coloured.
    pub fn random(kind: Kind, seed: u64) -> Self {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let states = rng.random_range(match kind {
            Kind::Cycle => 3..=15,
            Kind::WideRuns | Kind::Idle | Kind::LookAlike => 4..=8,
            _ => 3..=10,
        });
        let sensors = rng.random_range(if kind == Kind::Sluggish { 2..=4 } else { 3..=10 });
        let mut medians: Vec<f32> = match kind {
            Kind::WideRuns => (0..states).map(|_| log_uniform(rng, 3.0, 500.0)).collect(),
            Kind::Idle => (0..states).map(|_| log_uniform(rng, 4.0, 30.0)).collect(),
            _ => (0..states).map(|_| log_uniform(rng, 4.0, 80.0)).collect(),
        };
        match kind {
            Kind::WideRuns => {
                (medians[0], medians[rng.random_range(1..states)]) =
                    (rng.random_range(1000.0..2000.0), 2.4)
            }
            Kind::Idle => medians[0] = 85.0 * medians[1..].iter().sum::<f32>(),
            _ => {}
        }
        let phase =
            |(index, &median)| random_phase(rng, index, median, (index + 1) % states, sensors);
        let mut machine = Machine {
            phases: medians.iter().enumerate().map(phase).collect(),
            sensors: (0..sensors).map(|sensor| format!("x{sensor}")).collect(),
            noise: rng.random_range(0.25..0.9),
            colour: if rng.random() { rng.random_range(0.3..0.8) } else { 0.0 },
            drift: 0.0,
            thermometers: Vec::new(),
            stretch: 1.0,
            distractors: Vec::new(),
        };
        kind.complicate(rng, &mut machine, &medians);
        let cycles = rng.random_range(match kind {
            Kind::Short => 20..=20,
            Kind::WideRuns | Kind::Idle => 20..=40,
            Kind::Rare => 120..=200,
            _ => 40..=120,
        });
        Self { machine, cycles }
    }
}

impl Kind {
    fn complicate(self, rng: &mut impl Rng, machine: &mut Machine, medians: &[f32]) {
        match self {
            Self::Cycle | Self::WideRuns | Self::Short => {}
            Self::Idle => {
                machine.phases[0].lasts = (medians[0] / 2.5, medians[0] * 2.5);
                machine.phases[0].stated =
                    Lasts::AtLeast(medians[0] / log_uniform(rng, 2.5, 100.0));
            }
            Self::Rare => {
                let taken = rng.random_range(0.05..0.1);
                add_detour(rng, machine, (taken, taken));
            }
            Self::Branches => {
                let (taken, stated) = (rng.random_range(0.25..0.6), rng.random_range(0.05..0.3));
                add_detour(rng, machine, (taken, taken));
                add_detour(rng, machine, (0.0, stated));
            }
            Self::LookAlike => {
                let first = rng.random_range(0..medians.len());
                let second = (first + rng.random_range(2..medians.len() - 1)) % medians.len();
                machine.phases[second].levels = machine.phases[first].levels.clone();
            }
            Self::Ramps => {
                for phase in &mut machine.phases {
                    let size = if rng.random_bool(0.6) { 1.5 } else { 0.0 };
                    phase.ramps.fill_with(|| size * normal(rng));
                }
            }
            Self::Distractors => {
                machine.distractors =
                    vec![Distractor::Constant, Distractor::Binary(log_uniform(rng, 2.0, 1000.0))];
                for _ in 0..rng.random_range(1..=3) {
                    machine
                        .distractors
                        .push(Distractor::Wandering(log_uniform(rng, 100.0, 5000.0)));
                }
            }
            Self::Sluggish => {
                machine.noise /= 2.0;
                machine.distractors = vec![Distractor::Wandering(20_000.0)];
                for _ in 0..rng.random_range(1..=2) {
                    let phases =
                        medians.iter().map(|_| (normal(rng), log_uniform(rng, 8.0, 250.0)));
                    let (phases, noise) = (phases.collect(), log_uniform(rng, 0.003, 0.05));
                    machine.thermometers.push(Thermometer { phases, noise });
                }
                if rng.random() {
                    machine.phases[0].lasts = (2.0 * medians[0], 25.0 * medians[0]);
                    machine.phases[0].stated = Lasts::AtLeast(2.0 * medians[0]);
                }
            }
            Self::WrongDurations => {
                for phase in &mut machine.phases {
                    let factor = if rng.random() { 1.3 } else { 0.7 };
                    phase.stated = Lasts::Between(phase.lasts.0 * factor, phase.lasts.1 * factor);
                }
            }
        }
    }
}
