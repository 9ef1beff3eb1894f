//! The columns that a fit reads, and how they are scaled.

use labelfree_core::model::Input;
use labelfree_core::scaling::{Scale, Scaling};
use labelfree_core::{Frames, limits};
use rayon::prelude::*;

use super::sample::Sample;
use crate::encoder::Encoder;
use crate::names::listed;
use crate::recording::Values;
use crate::{Recording, Result};

/// The model's side of the input: features with their scales, or an alphabet.
#[derive(Clone, Debug)]
pub(super) struct Features {
    pub names: Vec<String>,
    /// Empty for symbols.
    pub scales: Vec<Scale>,
}

impl Features {
    /// Measures `columns` on a sample, or lists the alphabet.
    pub fn measure(inputs: &Recording, columns: &[usize], sample: &Sample) -> Result<Self> {
        if let Values::Symbols(symbols) = &inputs.values {
            if !(1..=limits::SYMBOLS).contains(&symbols.names.len()) {
                let count = symbols.names.len();
                return Err(inputs.error(format!(
                    "there are {count} different symbols; without embeddings, a fit takes 1 to {}",
                    limits::SYMBOLS
                )));
            }
            return Ok(Self { names: symbols.names.clone(), scales: Vec::new() });
        }
        if columns.is_empty() {
            let others =
                listed(inputs.left_out().iter().chain(inputs.features().0).map(String::as_str));
            let hint = if others.is_empty() {
                others
            } else {
                format!("; {others} hold text or count the rows")
            };
            return Err(inputs.error(format!(
                "there is no column of numbers to learn from, and none named `symbol`{hint}"
            )));
        }
        let mut values = Vec::new();
        sample.pieces.iter().for_each(|piece| inputs.gather(columns, piece.clone(), &mut values));
        let frames = Frames::new(&values, columns.len())?;
        Ok(Self {
            names: columns.iter().map(|&column| inputs.features().0[column].clone()).collect(),
            scales: (0..columns.len())
                .into_par_iter()
                .map(|feature| Scale::of(frames, feature))
                .collect(),
        })
    }

    pub fn are_symbols(&self) -> bool {
        self.scales.is_empty()
    }

    pub fn input(&self, scaling: Scaling) -> Input<'_> {
        if self.are_symbols() {
            Input::Symbols
        } else {
            Input::Frames { scales: &self.scales, scaling }
        }
    }

    pub fn encoder<'a>(&'a self, inputs: &'a Recording, scaling: Scaling) -> Result<Encoder<'a>> {
        Encoder::new(inputs, self.input(scaling), self.names.iter().map(String::as_str))
    }
}
