//! Trains a binary Boltzmann machine as `pretrain --rbm` does, and prints every parameter, for
//! benches/peers/features.py: `machine INPUTS UNITS`. A stored layer lacks the visible bias.

use std::env;
use std::error::Error;

use labelfree::Recording;
use labelfree::pretrain::Pretrainer;
use labelfree_core::optimiser::Adagrad;
use labelfree_core::pretrain::{Epochs, Rbm, Schedule, Unlabelled, Visible};
use labelfree_core::{Budget, Frames, Kernel};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

/// These match host/src/pretrain/stages.rs.
const SCHEDULE: Schedule = Schedule { epochs: Pretrainer::EPOCHS, batch: 64, seed: 0 };
const OPTIMISER: Adagrad = Adagrad { rate: 0.15 };

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [path, units] = &arguments[..] else { return Err("usage: machine INPUTS UNITS".into()) };
    let inputs = Recording::read(path)?;
    let (names, values) = inputs.features();
    let mut rows: Vec<_> = values.chunks(names.len()).collect();
    rows.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(0));
    let values = rows.concat();
    let frames = Frames::new(&values, names.len())?;

    let machine = Rbm { inputs: names.len(), units: units.parse()?, visible: Visible::Binary };
    let (mut parameters, mut epochs) = (vec![0.0; machine.parameters()], Epochs::default());
    let (plan, mut memory) =
        ((SCHEDULE, &OPTIMISER), vec![0.0; Epochs::words::<Adagrad>(&machine)]);
    machine.start(frames, &mut parameters, 0)?;
    Budget::finish(|budget| {
        epochs.step(
            Kernel::best(),
            (&machine, frames),
            plan,
            (&mut parameters, &mut memory),
            budget,
        )
    })?;
    println!("{parameters:?}");
    Ok(())
}
