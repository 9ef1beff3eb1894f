//! Letting a predictor with hidden layers improve the labels that it learns from.
//!
//! The search sees frames only through a codebook. Where each frame is a run of its own, as a letter
//! is, nothing averages the codebook's mistakes away, and hidden layers see much that it does not.

use labelfree_core::decode::Offline;
use labelfree_core::search::{Known, Pace};
use labelfree_core::{Frames, Kernel, Sequences, UNLABELLED};
use rand::{Rng, RngExt};

use super::train::Trained;
use crate::memory::Memory;
use crate::{Model, Result};

/// Labels settle in about this many rounds, of this many steps. Longer ones would learn the
/// mistakes of the round before by heart.
const ROUNDS: usize = 10;
const STEPS: usize = 150;
/// Each frame's posterior is passed on as this many labels.
const DRAWS: usize = 8;

impl Trained<'_> {
    /// Rounds of EM: decode the sample with the model so far, and learn from the posteriors.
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
        let (frames, classes) = (sequences.frames(), self.classes);
        let mut evidence = vec![1.0; frames * classes];
        for (&frame, q) in self.order.iter().zip(self.probabilities.chunks(classes)) {
            let row = &mut evidence[frame * classes..][..classes];
            row.copy_from_slice(q);
            model.evidence(row);
        }
        let decoder = Offline { kernel: Kernel::best(), prior: model.prior };
        let mut memory = Memory::new(decoder.scratch(frames, 2));
        let offsets: Vec<f32> = (0..frames).map(|_| rng.random()).collect();
        let mut votes = vec![vec![UNLABELLED; frames]; DRAWS];
        decoder.smooth(
            (Frames::new(&evidence, classes)?, sequences),
            &mut memory,
            |frame, posterior| {
                let (mut reached, mut drawn) = (0.0, 0);
                for (class, chance) in (0..).zip(posterior) {
                    reached += chance * DRAWS as f32;
                    while drawn < DRAWS && drawn as f32 + offsets[frame] < reached {
                        votes[drawn][frame] = class;
                        drawn += 1;
                    }
                }
            },
        )?;
        Ok(votes)
    }
}
