//! Rows of a table with a header, however it was saved.

use std::io::{self, Read};
use std::path::Path;

use csv::ByteRecord;

use super::dialect::{self, Cell, Dialect, filled_len, is_comment};
use super::output::unguarded;
use crate::names::listed;
use crate::{Error, Result};

/// The dialect is worked out from this many bytes, which hold several rows of the widest table.
const OPENING: u64 = 1 << 18;
/// The longest row, in bytes.
const LONGEST_ROW: u64 = 1 << 20;

pub(super) struct Table {
    /// The names in the header, or `1`, `2`, … if there is none.
    pub columns: Vec<String>,
    pub has_header: bool,
    /// The first rows of data.
    opening: Vec<ByteRecord>,
    reader: csv::Reader<io::Take<Box<dyn Read>>>,
    row: ByteRecord,
    /// Whether `row` holds data that has not been handed out yet.
    is_pending: bool,
    decimal_comma: bool,
}

impl Table {
    pub fn open(path: &Path) -> Result<Self> {
        let (mut text, mut opening) = (super::open(path)?, Vec::new());
        text.by_ref().take(OPENING).read_to_end(&mut opening)?;
        if opening.contains(&0) {
            return Err(Error::new("this is not a text table; save it as CSV"));
        }
        let whole_lines = match opening.iter().rposition(|byte| b"\r\n".contains(byte)) {
            Some(end) if opening.len() as u64 == OPENING => &opening[..end],
            _ => &opening,
        };
        let Dialect { separator, terminator, mut rows, skipped } = Dialect::of(whole_lines);
        let source: Box<dyn Read> =
            Box::new(io::Cursor::new(opening).chain(text).chain(io::Cursor::new([terminator])));
        let first = rows.first().ok_or_else(|| Error::new("the file is empty"))?;
        let has_header = first.iter().any(|cell| Cell::of(cell) == Cell::Text)
            && !rows.get(1).is_some_and(|second| has_same_kinds(first, second));
        let width = if has_header {
            filled_len(first)
        } else {
            rows.iter().map(filled_len).max().unwrap_or(0)
        };
        let mut table = Self {
            columns: (1..=width).map(|number| number.to_string()).collect(),
            has_header,
            opening: rows.split_off(usize::from(has_header)),
            reader: dialect::reader(separator, terminator).from_reader(source.take(LONGEST_ROW)),
            row: ByteRecord::new(),
            is_pending: !has_header,
            decimal_comma: separator == b';',
        };
        (0..=skipped).try_for_each(|_| table.read_filled().map(drop))?;
        if has_header {
            table.columns = (0..width)
                .map(|column| Ok(table.text(column)?.trim().to_owned()))
                .collect::<Result<_>>()?;
        }
        table.settle_decimal_mark();
        Ok(table)
    }

    /// Commas are decimal marks if no number has a point and one could not be grouping thousands.
    fn settle_decimal_mark(&mut self) {
        let cells = || self.opening.iter().flatten().map(<[u8]>::trim_ascii);
        let has_point =
            cells().any(|cell| cell.contains(&b'.') && matches!(Cell::of(cell), Cell::Number(_)));
        let mut with_comma =
            cells().filter(|cell| matches!(Cell::of(cell), Cell::DecimalComma(_))).peekable();
        let has_comma = with_comma.peek().is_some();
        let is_plain = with_comma
            .any(|cell| cell.iter().rev().nth(3) != Some(&b',') || cell.starts_with(b"0"));
        self.decimal_comma = is_plain || self.decimal_comma && (has_comma || !has_point);
    }

    /// The column with this name, in any letter case.
    pub fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.eq_ignore_ascii_case(name))
    }

    pub fn require(&self, name: &str) -> Result<usize> {
        self.column(name).ok_or_else(|| {
            let found = listed(self.columns.iter().map(String::as_str));
            self.error(format!("there is no column named {name:?}; the columns are {found}"))
        })
    }

    /// Whether the column starts with text and no numbers.
    pub fn is_text(&self, column: usize) -> bool {
        let rows = self.opening.iter().filter(|row| !is_comment(row));
        let mut cells = rows.filter_map(|row| row.get(column)).map(Cell::of);
        cells.clone().any(|cell| cell == Cell::Text) && !cells.any(Cell::is_number)
    }

    fn read_filled(&mut self) -> Result<bool> {
        loop {
            self.reader.get_mut().set_limit(LONGEST_ROW);
            let found = self.reader.read_byte_record(&mut self.row).map_err(Error::new)?;
            if self.reader.get_ref().limit() == 0 {
                return Err(self.error(format!(
                    "the row is over {LONGEST_ROW} bytes long; is a quote left open?"
                )));
            }
            if !found || filled_len(&self.row) > 0 {
                return Ok(found);
            }
        }
    }

    /// Moves to the next row of data, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        while std::mem::take(&mut self.is_pending) || self.read_filled()? {
            let (filled, width) = (filled_len(&self.row), self.columns.len());
            if is_comment(&self.row) && filled != width {
                continue;
            }
            if self.row.len() < width || filled > width {
                let cells = if filled > width { filled } else { self.row.len() };
                return Err(self.error(format!(
                    "the row has {cells} cells, but the table has {width} columns"
                )));
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// An error on the current row.
    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        // The row's own position is no use: it comes before any empty lines that were skipped.
        let past = self.reader.position();
        let inside = self.row.as_slice().iter().filter(|&&byte| byte == b'\n').count() as u64;
        Error::at(past.line().saturating_sub(1 + inside).max(past.record()), cause)
    }

    /// A cell without its padding. One that holds only blanks is a single space.
    pub fn text(&self, column: usize) -> Result<&str> {
        let cell = self.row.get(column).unwrap_or_default();
        let text = str::from_utf8(cell)
            .map_err(|_| self.error("the text is not UTF-8; save the file as UTF-8"))?;
        if text.contains('\0') {
            return Err(self.error("a cell holds a NUL character"));
        }
        let (text, trimmed) = (text.trim_end_matches('\r'), text.trim());
        // The reader only sees a quote that comes first in its cell, not one after padding.
        let padded_quote = trimmed
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'))
            .filter(|_| text.starts_with(' '));
        Ok(if trimmed.is_empty() && !text.is_empty() {
            " "
        } else {
            unguarded(padded_quote.unwrap_or(trimmed))
        })
    }

    /// A cell's number, which is NaN if the cell is empty or marks a missing value.
    #[inline]
    pub fn number(&self, column: usize) -> Result<f32> {
        let cell = self.row.get(column).unwrap_or_default();
        let problem = match Cell::of(cell) {
            Cell::Number(_) if self.decimal_comma && cell.contains(&b'.') => {
                "has a point, but this table uses decimal commas"
            }
            Cell::Number(number) => return Ok(number),
            Cell::DecimalComma(number) if self.decimal_comma => return Ok(number),
            Cell::DecimalComma(_) => {
                "could have a decimal comma or a thousands separator; write it with neither"
            }
            Cell::Missing => return Ok(f32::NAN),
            Cell::Text => "is not a number",
        };
        let (value, name) = (String::from_utf8_lossy(cell), &self.columns[column]);
        Err(self.error(format!("{value:.40?} in column {name:?} {problem}")))
    }
}

/// Whether two rows have numbers in the same columns, and so are both data.
fn has_same_kinds(a: &ByteRecord, b: &ByteRecord) -> bool {
    let numbers =
        |row: &ByteRecord| row.iter().map(|cell| Cell::of(cell).is_number()).collect::<Vec<_>>();
    let is_role = |cell: &[u8]| {
        ["sequence", "label", "from", ""]
            .iter()
            .any(|role| cell.trim_ascii().eq_ignore_ascii_case(role.as_bytes()))
    };
    numbers(a).contains(&true) && numbers(a) == numbers(b) && !a.iter().any(is_role)
}
