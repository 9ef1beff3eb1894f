//! Which of a recording's columns a fit reads, and how they are scaled.

use labelfree_core::model::Input;
use labelfree_core::scaling::{Scale, Scaling};
use labelfree_core::{Frames, limits};
use rayon::prelude::*;

use super::sample::Sample;
use crate::encoder::Encoder;
use crate::names::listed;
use crate::recording::Values;
use crate::{Recording, Result};

/// Columns with these names place a row in time, or number it.
const CLOCKS: [&str; 10] = [
    "",
    "time",
    "timestamp",
    "time_stamp",
    "datetime",
    "date",
    "index",
    "frame",
    "row",
    "unnamed: 0",
];
/// A column that never falls in this many frames, and mostly rises, is a clock whatever its name.
const RISING_FRAMES: usize = 20;

/// The model's side of the input: features with their scales, or an alphabet.
#[derive(Clone, Debug)]
pub(super) struct Features {
    pub names: Vec<String>,
    /// Empty for symbols.
    pub scales: Vec<Scale>,
}

/// The numeric columns that could be signals, and the names of those that are clocks.
pub(crate) fn signals(inputs: &Recording) -> (Vec<usize>, Vec<String>) {
    let (names, values) = inputs.features();
    let is_clock = |&column: &usize| {
        let at = |frame: usize| values[frame * names.len() + column];
        let (mut steps, mut rises) = (0, 0);
        let never_falls = inputs.sequences().iter().flat_map(|range| range.skip(1)).all(|frame| {
            (steps, rises) = (steps + 1, rises + usize::from(at(frame) > at(frame - 1)));
            at(frame).partial_cmp(&at(frame - 1)).is_none_or(|order| order.is_ge())
        });
        CLOCKS.contains(&names[column].to_lowercase().as_str())
            || never_falls && rises >= RISING_FRAMES.max(steps / 1000)
    };
    let (clocks, signals): (Vec<_>, _) = (0..names.len()).partition(is_clock);
    (signals, clocks.into_iter().map(|column| names[column].clone()).collect())
}

impl Features {
    /// Measures `columns` on a sample, or lists the alphabet.
    pub fn measure(inputs: &Recording, columns: &[usize], sample: &Sample) -> Result<Self> {
        if let Values::Symbols(symbols) = &inputs.values {
            if !(1..=limits::SYMBOLS).contains(&symbols.names.len()) {
                let count = symbols.names.len();
                return Err(inputs.error(format!(
                    "there are {count} different symbols; a fit takes 1 to {}",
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
