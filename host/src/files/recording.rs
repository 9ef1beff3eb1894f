//! A table of inputs, of labels, or of both.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexSet;
use labelfree_core::limits;

use super::table::Table;
use crate::error::in_file;
use crate::recording::{Categories, Recording, Values};
use crate::{Error, Result};

/// Reads every column that could be input, and the `label` column if there is one.
pub(crate) fn read(path: &Path) -> Result<Recording> {
    in_file(path, || {
        let mut table = Table::open(path)?;
        check_columns(&table)?;
        let [sequence, label, symbol] =
            ["sequence", "label", "symbol"].map(|name| table.column(name));
        let others = (0..table.columns.len())
            .filter(|&column| ![sequence, label, symbol].contains(&Some(column)));
        let (left_out, features): (Vec<_>, Vec<_>) =
            others.partition(|&column| symbol.is_some() || table.is_text(column));
        if features.len() > limits::FEATURES {
            return Err(table.error(format!(
                "there are {} features; the limit is {}",
                features.len(),
                limits::FEATURES
            )));
        }

        let (mut sequences, mut values) = (Sequences::new(sequence), Vec::new());
        let (mut labels, mut symbols) = (label.map(Column::new), symbol.map(Column::new));
        while table.advance()? {
            sequences.push(&table)?;
            for &column in &features {
                values.push(table.number(column)?);
            }
            [&mut labels, &mut symbols]
                .into_iter()
                .flatten()
                .try_for_each(|column| column.push(&table))?;
        }
        let (sequence_names, ends) = sequences.finish()?;
        let names = |columns: &[usize]| {
            columns.iter().map(|&column| table.columns[column].clone()).collect()
        };
        Ok(Recording {
            source: Some(path.to_owned()),
            values: match symbols {
                Some(symbols) => Values::Symbols(symbols.finish()),
                None => Values::Frames { features: names(&features), values },
            },
            sequence_names,
            ends,
            labels: labels.map(Column::finish),
            left_out: names(&left_out),
        })
    })
}

/// Reads only the labels, and where their sequences end.
pub(crate) fn read_labels(path: &Path) -> Result<(Categories, Vec<usize>)> {
    in_file(path, || {
        let mut table = Table::open(path)?;
        check_columns(&table)?;
        let mut labels = Column::new(table.require("label")?);
        let mut sequences = Sequences::new(table.column("sequence"));
        while table.advance()? {
            sequences.push(&table)?;
            labels.push(&table)?;
            if labels.codes.last() == Some(&Categories::BLANK) {
                return Err(table.error("the label is empty"));
            }
        }
        Ok((labels.finish(), sequences.finish()?.1))
    })
}

fn check_columns(table: &Table) -> Result<()> {
    let mut seen = HashSet::new();
    let is_role =
        |name: &str| ["sequence", "label", "symbol"].contains(&name.to_lowercase().as_str());
    let key = |name: &String| if is_role(name) { name.to_lowercase() } else { name.clone() };
    match table.columns.iter().find(|name| !seen.insert(key(name))) {
        Some(name) => Err(table.error(format!("two columns are named {name:?}"))),
        None => Ok(()),
    }
}

/// The `sequence` column. Without one, the whole table is one sequence named `0`.
struct Sequences {
    column: Option<usize>,
    names: IndexSet<String>,
    ends: Vec<usize>,
}

impl Sequences {
    fn new(column: Option<usize>) -> Self {
        Self { column, names: IndexSet::new(), ends: Vec::new() }
    }

    fn push(&mut self, table: &Table) -> Result<()> {
        let name = self.column.map_or(Ok("0"), |column| table.text(column))?;
        if self.names.last().is_none_or(|last| last != name) {
            if name.trim().is_empty() {
                return Err(table.error("the sequence is empty; name it on every row"));
            }
            if !self.names.insert(name.to_owned()) {
                return Err(table.error(format!(
                    "sequence {name:?} starts again; keep its rows together, in time order"
                )));
            }
            self.ends.push(self.ends.last().copied().unwrap_or(0));
        }
        self.ends.last_mut().into_iter().for_each(|end| *end += 1);
        Ok(())
    }

    fn finish(self) -> Result<(Vec<String>, Vec<usize>)> {
        if self.ends.is_empty() {
            return Err(Error::new("the table has no rows of data"));
        }
        Ok((self.names.into_iter().collect(), self.ends))
    }
}

/// A column of labels or symbols.
struct Column {
    index: usize,
    names: IndexSet<String>,
    codes: Vec<u32>,
}

impl Column {
    fn new(index: usize) -> Self {
        Self { index, names: IndexSet::new(), codes: Vec::new() }
    }

    fn push(&mut self, table: &Table) -> Result<()> {
        let name = table.text(self.index)?;
        self.codes.push(match self.names.get_index_of(name) {
            _ if name.is_empty() => Categories::BLANK,
            Some(code) => code as u32,
            None => self.names.insert_full(name.to_owned()).0 as u32,
        });
        Ok(())
    }

    fn finish(self) -> Categories {
        Categories { names: self.names.into_iter().collect(), codes: self.codes }
    }
}
