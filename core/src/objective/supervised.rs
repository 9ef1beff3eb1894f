use crate::arena::Arena;
use crate::dense::Block;
use crate::error::ensure;
use crate::kernel::block::{self, BLOCK, Row};
use crate::kernel::dispatch;
use crate::network::Layer;
use crate::{Error, Inputs, Kernel, Predictor, math};

/// Objective (1): `Σₜ weight[yₜ] · ln q(yₜ | xₜ)`.
///
/// Its derivative with respect to the scores of frame `t` is `γ · weight[yₜ] · (onehot(yₜ) − q)`.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Supervised<'a> {
    /// The labels, frame by frame. With several for each frame, the objective is their mean.
    /// [`UNLABELLED`](crate::UNLABELLED) ones add nothing.
    pub labels: &'a [u8],
    /// The weight of each class, or an empty slice for the paper's equal weights.
    pub class_weights: &'a [f32],
}

impl Supervised<'_> {
    /// The words of scratch that [`Self::evaluate`] needs.
    pub fn scratch(inputs: Inputs<'_>, hidden: &[Layer], classes: usize) -> usize {
        (Block::rows(inputs) + 2 * (Layer::total_units(hidden) + classes)) * BLOCK
    }

    /// Returns the objective and writes its gradient.
    pub fn evaluate(
        self,
        kernel: Kernel,
        predictor: Predictor<'_>,
        inputs: Inputs<'_>,
        gradient: &mut [f32],
        scratch: &mut [f32],
    ) -> Result<f64, Error> {
        let (hidden, classes) = (predictor.hidden.layers(), predictor.classes());
        let votes = self.labels.len().checked_div(inputs.count()).unwrap_or(1);
        let fits = predictor.reads(inputs.width())
            && gradient.len() == Predictor::parameters(inputs.width(), hidden, classes)
            && votes > 0
            && self.labels.len() == votes * inputs.count()
            && [0, classes].contains(&self.class_weights.len());
        ensure(fits, Error::Shape)?;
        let mut arena = Arena::new(scratch, Self::scratch(inputs, hidden, classes))?;
        let rows = arena.take(Block::rows(inputs));
        let (q, delta) = (arena.take(classes), arena.take(classes));
        let [units, slopes] = [(); 2].map(|()| arena.take(predictor.hidden.units()));
        gradient.fill(0.0);
        let mut value = 0.0;
        dispatch!(kernel, lanes => {
            for (index, labels) in self.labels.chunks(BLOCK * votes).enumerate() {
                let (block, _) = Block::load(lanes, inputs, index * BLOCK, rows);
                predictor.forward((kernel, lanes), block, units, q);
                self.write_targets(labels, votes, delta);
                value += f64::from(differentiate(q, delta, predictor.sharpness));
                predictor.backward(kernel, (block, units), (delta, slopes), gradient);
            }
        });
        Ok(value)
    }

    #[inline(always)]
    fn write_targets(self, labels: &[u8], votes: usize, targets: &mut [Row]) {
        targets.fill([0.0; BLOCK]);
        let vote = 1.0 / votes as f32;
        for (t, labels) in (0..BLOCK).zip(labels.chunks(votes)) {
            for &label in labels {
                if let Some(row) = targets.get_mut(usize::from(label)) {
                    row[t] += vote * self.class_weights.get(usize::from(label)).unwrap_or(&1.0);
                }
            }
        }
    }
}

/// Turns `targets` into derivatives with respect to the scores, and returns the block's value.
#[inline(always)]
fn differentiate(q: &[Row], targets: &mut [Row], sharpness: f32) -> f32 {
    let (mut mass, mut value) = ([0.0; BLOCK], [0.0; BLOCK]);
    for (target, q) in targets.iter().zip(q) {
        for t in 0..BLOCK {
            mass[t] += target[t];
            value[t] += target[t] * math::ln(q[t]);
        }
    }
    for (target, q) in targets.iter_mut().zip(q) {
        for t in 0..BLOCK {
            target[t] = sharpness * (target[t] - mass[t] * q[t]);
        }
    }
    block::total(&value)
}
