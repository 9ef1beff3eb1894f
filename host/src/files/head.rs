//! The top of a table: its header, and the first rows, which show how the rest is to be read.

use std::fmt::Display;
use std::ops::ControlFlow;

use csv::ByteRecord;

use super::cell::Cell;
use super::dialect::{Dialect, filled_len, is_comment};
use super::row::{Extent, Layout};
use super::stamp::Spelling;
use crate::names::listed;
use crate::{Error, Result};

pub(super) struct Head {
    pub layout: Layout,
    pub has_header: bool,
    /// Whether a row of units comes under the header.
    pub has_units: bool,
    /// The titles, the header and the units.
    pub extent: Extent,
    /// The first rows of data.
    rows: Vec<ByteRecord>,
}

impl Head {
    /// Reads the first whole lines of a table.
    pub fn of(opening: &[u8]) -> Result<Self> {
        if opening.iter().rev().skip_while(|&&byte| byte == 0).any(|&byte| byte == 0) {
            return Err(Error::new("this is not a text table; save it as CSV"));
        }
        let dialect = Dialect::of(opening);
        let mark = dialect.decimal_mark();
        let Dialect { separator, terminator, mut rows, skipped, has_header } = dialect;
        let first = rows.first().ok_or_else(|| Error::new("the file is empty"))?;
        let width = match has_header {
            true => filled_len(first),
            false => rows.iter().map(filled_len).max().unwrap_or(0),
        };
        let has_units =
            has_header && matches!(&rows[1..], [units, data, ..] if are_units(units, data));
        let heading = usize::from(has_header) + usize::from(has_units);
        rows.drain(..heading);
        rows.retain(|row| !is_comment(row) || filled_len(row) == width);
        let mut columns: Vec<_> = (1..=width).map(|number| number.to_string()).collect();
        let mut layout =
            Layout { separator, terminator, mark, columns: Vec::new(), starts_with_names: true };

        let (mut above, mut extent) = (skipped + heading, Extent::default());
        if above > 0 {
            extent = layout.split(opening, |row| {
                above -= 1;
                if above + 1 == heading {
                    let name = |column| Ok(row.text(column)?.trim().to_owned());
                    columns = (0..width).map(name).collect::<Result<_>>()?;
                }
                Ok(if above == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            })?;
        }
        if above > 0 {
            return Err(Error::at(extent.lines + 1, "a quote is left open"));
        }
        layout.starts_with_names = rows.first().is_some_and(|row| Cell::of(&row[0]) == Cell::Text)
            || columns.first().is_some_and(|name| name.eq_ignore_ascii_case("symbol"));
        layout.columns = columns;
        Ok(Self { layout, has_header, has_units, extent, rows })
    }

    pub fn columns(&self) -> &[String] {
        &self.layout.columns
    }

    /// The column with this name, in any letter case.
    pub fn column(&self, name: &str) -> Option<usize> {
        self.columns().iter().position(|column| column.eq_ignore_ascii_case(name))
    }

    pub fn require(&self, name: &str) -> Result<usize> {
        self.column(name).ok_or_else(|| self.absent(name))
    }

    pub fn absent(&self, name: &str) -> Error {
        let found = listed(self.columns().iter().map(String::as_str));
        self.error(format!("there is no column named {name:?}; the columns are {found}"))
    }

    /// The first cells of a column, without their padding.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = &[u8]> + Clone {
        self.rows.iter().map(move |row| row.get(column).unwrap_or_default().trim_ascii())
    }

    pub fn has_data(&self) -> bool {
        !self.rows.is_empty()
    }

    /// Whether the column starts with text and no numbers.
    pub fn is_text(&self, column: usize) -> bool {
        let cells = self.cells(column).map(Cell::of);
        !cells.clone().any(Cell::is_number) && cells.into_iter().any(|cell| cell == Cell::Text)
    }

    /// An error in the header.
    pub fn error(&self, cause: impl Display) -> Error {
        Error::at(
            self.extent.lines + u64::from(!self.has_header) - u64::from(self.has_units),
            cause,
        )
    }
}

/// Whether a row has no number, and text in most of the places where the next has numbers.
fn are_units(row: &ByteRecord, next: &ByteRecord) -> bool {
    let above_numbers = row.iter().zip(next).filter(|(_, below)| Cell::of(below).is_number());
    let kinds: Vec<_> = above_numbers.map(|(cell, _)| Cell::of(cell)).collect();
    let texts = kinds.iter().filter(|&&kind| kind == Cell::Text).count();
    let is_data = |cell| Cell::of(cell).is_number() || Spelling::default().read(cell).is_some();
    texts > 0 && 2 * texts >= kinds.len() && !row.iter().any(is_data) && !is_comment(row)
}
