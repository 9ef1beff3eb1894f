//! Frames with given labels: `sequence,frame,label`.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use labelfree_core::search::Known;

use super::row::Row;
use super::table::Table;
use crate::error::in_file;
use crate::names::{finder, listed};
use crate::recording::Rows;
use crate::{Error, Recording, Result};

impl Recording {
    /// Reads a table of `sequence,frame,label` that names frames of this recording, and classes
    /// among `labels`.
    pub fn read_known(&self, path: impl AsRef<Path>, labels: &[String]) -> Result<Vec<Known>> {
        read(path.as_ref(), self, labels)
    }
}

/// Reads the known frames of `inputs`, in frame order. Rows with an empty label are skipped.
fn read(path: &Path, inputs: &Recording, labels: &[String]) -> Result<Vec<Known>> {
    in_file(path, || {
        let mut sequences = HashMap::<_, Vec<_>>::new();
        inputs.rows().for_each(|rows| sequences.entry(rows.sequence).or_default().push(rows));
        let table = Table::open(path)?;
        let head = &table.head;
        let (frame_column, label_column) = (head.require("frame")?, head.require("label")?);
        let sequence_column = match sequences.len() {
            1 => head.column("sequence"),
            _ => Some(head.require("sequence")?),
        };
        let labels = labels.iter().map(String::as_str);
        let find = finder(labels.clone());
        let parse = |row: &Row<'_>| {
            let name = sequence_column
                .map_or(Ok(inputs.sequence_names()[0].as_str()), |column| row.text(column))?;
            let runs = sequences.get(name).ok_or_else(|| {
                let names =
                    listed(inputs.rows().filter(|rows| rows.first == 0).map(|rows| rows.sequence));
                row.error(format!("the inputs have no sequence {name:?}; they have {names}"))
            })?;
            let text = row.text(frame_column)?;
            let frame = frame_of(runs, text).ok_or_else(|| {
                let last = runs.last().map_or(0, |rows| rows.first + rows.frames.len() - 1);
                row.error(format!("sequence {name:?} has frames 0 to {last}, not {text:?}"))
            })?;
            let text = row.text(label_column)?;
            match find(text) {
                Some(label) => Ok(Some((frame, label as u8))),
                None if text.trim().is_empty() => Ok(None),
                None => {
                    let labels = listed(labels.clone());
                    Err(row.error(format!("the prior has no label {text:?}; it has {labels}")))
                }
            }
        };
        let mut known = BTreeMap::new();
        table.each_row(parse, |given, _| match given {
            Some((frame, label)) if known.insert(frame, label).is_some_and(|it| it != label) => {
                Err(Error::new("an earlier row gives this frame another label"))
            }
            _ => Ok(()),
        })?;
        if known.is_empty() {
            return Err(Error::new("no row gives a label"));
        }
        Ok(known.into_iter().map(|(frame, label)| Known { frame, label }).collect())
    })
}

/// The frame of the row with this number, which a spreadsheet may have given a fraction of zero.
fn frame_of(runs: &[Rows<'_>], number: &str) -> Option<usize> {
    let whole = [".0", ",0", ".00", ",00"].iter().find_map(|zero| number.strip_suffix(zero));
    let row: usize = whole.unwrap_or(number).parse().ok()?;
    let rows = runs[..runs.partition_point(|rows| rows.first <= row)].last()?;
    rows.frames.clone().nth(row - rows.first)
}
