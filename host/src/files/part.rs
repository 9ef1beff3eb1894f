//! The rows of one block of a recording's table, parsed without a look at any other block.

use indexmap::IndexSet;

use super::roles::Roles;
use super::row::Row;
use super::stamp::Spelling;
use crate::Result;
use crate::pace::Stamp;
use crate::recording::Categories;

#[derive(Default)]
pub(super) struct Part {
    /// The line of each row. After an error, the other fields may hold a piece of one more row.
    pub lines: Vec<u32>,
    pub values: Vec<f32>,
    pub labels: Column,
    pub symbols: Column,
    pub stamps: Vec<Stamp>,
    /// Each row that a sequence's name may change at, or that follows a repeated header.
    pub starts: Vec<(usize, Start)>,
    /// The lines that were left out, and what each is.
    pub skipped: Vec<(u64, &'static str)>,
    /// The latest cell of the `sequence` column, as it was written.
    sequence: Option<Vec<u8>>,
    spellings: [Spelling; 2],
}

pub(super) enum Start {
    Name(String),
    Header,
}

impl Part {
    #[inline]
    pub fn add(&mut self, row: &Row<'_>, roles: &Roles, has_header: bool) -> Result<()> {
        if row.is_torn() {
            self.skipped.push((row.line, "the last row is cut short"));
            return Ok(());
        }
        if row.is_total() && ![roles.label, roles.symbol].contains(&Some(0)) {
            self.skipped.push((row.line, "the row holds totals"));
            return Ok(());
        }
        row.check_width()?;
        if has_header && row.is_header() {
            self.starts.push((self.lines.len(), Start::Header));
            return Ok(());
        }
        if let Some(column) = roles.sequence
            && self.sequence.as_deref() != Some(row.cell(column))
        {
            let name = row.text(column)?;
            if name.trim().is_empty() {
                return Err(row.error("the sequence is empty; name it on every row"));
            }
            self.starts.push((self.lines.len(), Start::Name(name.to_owned())));
            self.sequence = Some(row.cell(column).to_vec());
        }
        let start = self.values.len();
        self.values.resize(start + roles.features.len(), 0.0);
        for (value, &column) in self.values[start..].iter_mut().zip(&roles.features) {
            *value = row.number(column)?;
        }
        for (column, cells) in [(roles.label, &mut self.labels), (roles.symbol, &mut self.symbols)]
        {
            column.map(|column| row.text(column)).transpose()?.inspect(|name| cells.push(name));
        }
        if let Some(time) = &roles.time {
            let date = time.date.map_or(&[][..], |column| row.cell(column));
            self.stamps.push(time.stamp(row.cell(time.column), date, &mut self.spellings));
        }
        self.lines.push(row.line as u32);
        Ok(())
    }
}

/// A column of labels or symbols.
#[derive(Default)]
pub(super) struct Column {
    pub names: IndexSet<String>,
    pub codes: Vec<u32>,
}

impl Column {
    fn push(&mut self, name: &str) {
        let is_repeat =
            |&code: &u32| self.names.get_index(code as usize).is_some_and(|it| it == name);
        let code = self.codes.last().copied().filter(is_repeat).unwrap_or_else(|| self.code(name));
        self.codes.push(code);
    }

    pub fn code(&mut self, name: &str) -> u32 {
        match self.names.get_index_of(name) {
            _ if name.is_empty() => Categories::BLANK,
            Some(code) => code as u32,
            None => self.names.insert_full(name.to_owned()).0 as u32,
        }
    }

    pub fn finish(self) -> Categories {
        Categories { names: self.names.into_iter().collect(), codes: self.codes }
    }
}
