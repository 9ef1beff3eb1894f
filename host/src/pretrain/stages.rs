//! Training one layer after another, each on the units of the one before.

use labelfree_core::network::Activation::{Linear, Rectified};
use labelfree_core::network::{Layer, Network};
use labelfree_core::optimiser::{self, Adagrad, Adam, Sgd};
use labelfree_core::pretrain::{Autoencoder, Epochs, Rbm, Schedule, Unlabelled, Visible};
use labelfree_core::{Budget, Frames, Kernel};

use super::examples::Split;
use super::{Kind, Pretrainer, Stage};
use crate::encoder::Encoded;
use crate::layers::{Layers, chain};
use crate::memory::Memory;
use crate::method::Optimiser;
use crate::{Error, Result};

/// One block of the kernels. Adagrad gains more from many steps than from exact ones.
const BATCH: usize = 64;
/// On standardised frames, no useful weight comes near this.
const DIVERGED: f32 = 1e4;

pub(super) struct Stages<'a> {
    pub settings: &'a Pretrainer<'a>,
    pub progress: &'a dyn Fn(f32),
    pub done: Vec<Stage>,
}

fn frames(encoded: &Encoded) -> Result<Frames<'_>> {
    Ok(Frames::new(&encoded.values, encoded.width)?)
}

impl Stages<'_> {
    /// A stacked autoencoder: its encoder's layers, and then its decoder's.
    pub fn autoencoder(&mut self, input: &Split, noise: f32) -> Result<Layers> {
        let (mut encoder, mut decoder) = (Layers::default(), Layers::default());
        let (Pretrainer { units, seed, .. }, mut codes) = (*self.settings, None);
        let stages = units.len() + usize::from(units.len() > 1);
        let mut train = |name, mut layers: Layers, split: &Split| {
            let [noisy, clean] =
                [noise, 0.0].map(|noise| Autoencoder { layers: &layers.layers, noise });
            self.stage((name, stages), (&noisy, &clean), &mut layers.parameters, split)
                .map(|()| layers)
        };
        for (depth, &units) in units.iter().enumerate() {
            let split = codes.as_ref().unwrap_or(input);
            let (width, seed) = (split.taught.width, seed.wrapping_add(depth as u64));
            let pair = Layers::random(chain(width, [(units, Rectified), (width, Linear)])?, seed)?;
            let mut pair = train(format!("layer {}", depth + 1), pair, split)?;
            if depth > 0 {
                // What it learned to give back is never negative, so rectifying it only helps.
                pair.layers[1] = Layer::new(units, width, Rectified);
            }
            codes = Some(split.through(pair.view().slice(0..1))?);
            encoder = encoder.then(pair.view().slice(0..1))?;
            decoder = Layers::from(pair.view().slice(1..2)).then(decoder.view())?;
        }
        let whole = encoder.then(decoder.view())?;
        if units.len() > 1 { train("fine-tuning".into(), whole, input) } else { Ok(whole) }
    }

    /// A deep belief network: each machine models the chances of the hidden units below it.
    pub fn belief(&mut self, mut split: Split, mut visible: Visible) -> Result<Layers> {
        let (mut network, Pretrainer { units, seed, .. }) = (Layers::default(), *self.settings);
        for (depth, &size) in units.iter().enumerate() {
            let machine = Rbm { inputs: split.taught.width, units: size, visible };
            let mut parameters = vec![0.0; machine.parameters()];
            machine.start(
                frames(&split.taught)?,
                &mut parameters,
                seed.wrapping_add(depth as u64),
            )?;
            let name = (format!("layer {}", depth + 1), units.len());
            self.stage(name, (&machine, &machine), &mut parameters, &split)?;
            let layers = [machine.layer()];
            let layer = Network::new(&layers, &parameters[..Layer::parameters(&layers)])?;
            (split, visible, network) =
                (split.through(layer)?, Visible::Binary, network.then(layer)?);
        }
        Ok(network)
    }

    /// Trains one of several `stages`, and measures it as `tested`.
    fn stage<M: Unlabelled>(
        &mut self,
        (name, stages): (String, usize),
        (model, tested): (&M, &M),
        parameters: &mut [f32],
        split: &Split,
    ) -> Result<()> {
        let (taught, held_out) = (frames(&split.taught)?, frames(&split.held_out)?);
        let before = unexplained(tested, parameters, held_out)?;
        let (rate, work) = (self.rate(), (model, taught));
        match self.settings.optimiser {
            Optimiser::Sgd => self.climb(work, Sgd { rate }, parameters),
            Optimiser::Adagrad => self.climb(work, Adagrad { rate }, parameters),
            Optimiser::Adam => self.climb(work, Adam::new(rate), parameters),
        }?;
        let after = unexplained(tested, parameters, held_out)?;
        if !(after.is_finite() && parameters.iter().all(|weight| weight.abs() < DIVERGED)) {
            return Err(Error::new(
                "the weights diverged; use a smaller rate, or another optimiser",
            ));
        }
        (self.progress)(1.0 / stages as f32);
        self.done.push(Stage { name, before, after });
        Ok(())
    }

    /// Adagrad's first steps move every weight by the whole rate, which can turn a rectified unit
    /// off for good if it has many inputs. A machine's units cannot die, and need larger weights.
    fn rate(&self) -> f32 {
        let Pretrainer { kind, units, optimiser, rate, .. } = *self.settings;
        let widest = units.iter().copied().max().unwrap_or(1) as f32;
        rate.unwrap_or(match (optimiser, kind) {
            (Optimiser::Adam, _) => 0.001,
            (Optimiser::Sgd, _) => 0.005,
            (Optimiser::Adagrad, Kind::Autoencoder { .. }) => 0.1 / widest.sqrt(),
            (Optimiser::Adagrad, Kind::Boltzmann { .. }) => 0.15,
        })
    }

    fn climb<O: optimiser::Optimiser>(
        &self,
        work: (&impl Unlabelled, Frames<'_>),
        optimiser: O,
        parameters: &mut [f32],
    ) -> Result<f64> {
        let Pretrainer { epochs, seed, .. } = *self.settings;
        let plan = (Schedule { epochs, batch: BATCH, seed }, &optimiser);
        let (mut cursor, mut memory) = (Epochs::default(), Memory::new(Epochs::words::<O>(work.0)));
        Ok(Budget::finish(|budget| {
            cursor.step(Kernel::best(), work, plan, (parameters, &mut memory), budget)
        })?)
    }
}

/// The squared error of a model's reconstructions, as a fraction of the frames' variance.
fn unexplained(model: &impl Unlabelled, parameters: &[f32], frames: Frames<'_>) -> Result<f64> {
    let (mut unused, mut scratch) = (parameters.to_vec(), Memory::new(model.scratch()));
    let error =
        model.direction(Kernel::best(), parameters, (frames, 0), &mut unused, &mut scratch)?;
    let spread = |feature: usize| {
        let values = frames.iter().map(|frame| f64::from(frame[feature]));
        let mean = values.clone().sum::<f64>() / frames.count() as f64;
        values.map(|value| (value - mean).powi(2)).sum::<f64>()
    };
    let variance: f64 = (0..frames.width()).map(spread).sum();
    Ok(if variance > 0.0 { error / variance } else { error })
}
