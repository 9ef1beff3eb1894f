//! Frames with given labels: `sequence,frame,label`.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use labelfree_core::search::Known;

use super::table::Table;
use crate::error::in_file;
use crate::names::{find, listed};
use crate::{Error, Recording, Result};

/// Reads the known frames of `inputs`, in frame order. Rows with an empty label are skipped.
pub(crate) fn read(path: &Path, inputs: &Recording, labels: &[String]) -> Result<Vec<Known>> {
    in_file(path, || {
        let mut table = Table::open(path)?;
        let (frame_column, label_column) = (table.require("frame")?, table.require("label")?);
        let sequence_column = match inputs.sequences().count() {
            1 => table.column("sequence"),
            _ => Some(table.require("sequence")?),
        };
        let sequences: HashMap<_, _> = inputs
            .sequence_names()
            .iter()
            .map(String::as_str)
            .zip(inputs.sequences().iter())
            .collect();
        let labels = labels.iter().map(String::as_str);
        let mut known = BTreeMap::new();
        while table.advance()? {
            let name = sequence_column
                .map_or(Ok(inputs.sequence_names()[0].as_str()), |column| table.text(column))?;
            let range = sequences
                .get(name)
                .ok_or_else(|| table.error(format!("the inputs have no sequence {name:?}")))?;
            let text = table.text(frame_column)?;
            let position = text
                .strip_suffix(".0")
                .unwrap_or(text)
                .parse::<usize>()
                .ok()
                .filter(|&at| at < range.len());
            let position = position.ok_or_else(|| {
                table.error(format!(
                    "sequence {name:?} has frames 0 to {}, not {text:?}",
                    range.len() - 1
                ))
            })?;
            let text = table.text(label_column)?;
            let label = match find(labels.clone(), text) {
                Some(label) => label as u8,
                None if text.trim().is_empty() => continue,
                None => {
                    return Err(table.error(format!(
                        "the prior has no label {text:?}; it has {}",
                        listed(labels)
                    )));
                }
            };
            if known.insert(range.start + position, label).is_some_and(|earlier| earlier != label) {
                return Err(table.error("an earlier row gives this frame another label"));
            }
        }
        if known.is_empty() {
            return Err(Error::new("no row gives a label"));
        }
        Ok(known.into_iter().map(|(frame, label)| Known { frame, label }).collect())
    })
}
