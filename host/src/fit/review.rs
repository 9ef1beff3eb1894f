//! Decoding the sample with the trained predictor: to check it, and to improve its labels.

use labelfree_core::decode::Offline;
use labelfree_core::search::{Known, Pace};
use labelfree_core::{Frames, Kernel, Sequences, UNLABELLED};
use rand::{Rng, RngExt};

use super::train::Trained;
use crate::memory::Memory;
use crate::predict::likeliest;
use crate::{Model, Result};

/// Labels settle in about this many rounds, of this many steps. Longer ones would learn the
/// mistakes of the round before by heart.
const ROUNDS: usize = 10;
const STEPS: usize = 150;
/// Each frame's posterior is passed on as this many labels.
const DRAWS: usize = 8;

/// A model that gives more of the sample than this a label that it was not taught has not learned.
const MOST_UNTAUGHT: f32 = 0.25;

impl Trained<'_> {
    /// Whether `model`, which holds this predictor, gives the sample the labels that it was taught.
    ///
    /// The verdict is on those labels. A line may not part them, and a narrow layer may lose them.
    pub fn has_learned(
        &self,
        model: &labelfree_core::Model<'_>,
        sequences: Sequences<'_>,
    ) -> Result<bool> {
        let taught = self.labels.chunks(self.labels.len() / self.order.len());
        let agrees = |found: &[u8]| {
            let untaught =
                taught.clone().zip(found).filter(|(votes, label)| !votes.contains(label));
            untaught.count() as f32 <= MOST_UNTAUGHT * found.len() as f32
        };
        // Most predictors pass with no help from the prior, which saves decoding.
        if agrees(&Vec::from_iter(self.probabilities.chunks(self.classes).map(|q| likeliest(q).0)))
        {
            return Ok(true);
        }
        let mut decoded = vec![UNLABELLED; sequences.frames()];
        self.smooth(model, sequences, |frame, posterior| decoded[frame] = likeliest(posterior).0)?;
        Ok(agrees(&Vec::from_iter(self.order.iter().map(|&frame| decoded[frame]))))
    }

    /// Rounds of EM: decode the sample with the model so far, and learn from the posteriors.
    ///
    /// The search sees frames only through a codebook. Where each frame is a run of its own, as a
    /// letter is, nothing averages its mistakes away, and hidden layers see much that it does not.
    pub fn relabel(
        &mut self,
        model: impl Fn(&Self) -> Result<Model>,
        (sequences, known): (Sequences<'_>, &[Known]),
        rng: &mut impl Rng,
    ) -> Result<()> {
        for round in 1..=ROUNDS {
            let model = model(self)?;
            let mut votes = self.draw(&model.view(), sequences, rng)?;
            for vote in &mut votes {
                known.iter().for_each(|known| vote[known.frame] = known.label);
            }
            let pace = self.pace();
            self.learn(&votes, if round == ROUNDS { pace } else { Pace { steps: STEPS, ..pace } })?;
        }
        Ok(())
    }

    /// Labellings whose shares of each frame are its posterior: evenly spaced quantiles of that.
    fn draw(
        &self,
        model: &labelfree_core::Model<'_>,
        sequences: Sequences<'_>,
        rng: &mut impl Rng,
    ) -> Result<Vec<Vec<u8>>> {
        let offsets: Vec<f32> = (0..sequences.frames()).map(|_| rng.random()).collect();
        let mut votes = vec![vec![UNLABELLED; sequences.frames()]; DRAWS];
        self.smooth(model, sequences, |frame, posterior| {
            let (mut reached, mut drawn) = (0.0, 0);
            for (class, chance) in (0..).zip(posterior) {
                reached += chance * DRAWS as f32;
                while drawn < DRAWS && drawn as f32 + offsets[frame] < reached {
                    votes[drawn][frame] = class;
                    drawn += 1;
                }
            }
        })?;
        Ok(votes)
    }

    /// Gives `take` each frame of the sample, and its posterior.
    fn smooth(
        &self,
        model: &labelfree_core::Model<'_>,
        sequences: Sequences<'_>,
        take: impl FnMut(usize, &[f32]),
    ) -> Result<()> {
        let (frames, classes) = (sequences.frames(), self.classes);
        let mut evidence = vec![1.0; frames * classes];
        for (&frame, q) in self.order.iter().zip(self.probabilities.chunks(classes)) {
            let row = &mut evidence[frame * classes..][..classes];
            row.copy_from_slice(q);
            model.evidence(row);
        }
        let decoder = Offline { kernel: Kernel::best(), prior: model.prior };
        let mut memory = Memory::new(decoder.scratch(frames, 2));
        decoder.smooth((Frames::new(&evidence, classes)?, sequences), &mut memory, take)?;
        Ok(())
    }
}
