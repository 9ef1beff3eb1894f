//! Splitting text into rows and cells.

use std::fmt::Display;
use std::ops::{ControlFlow, Range};

use csv_core::{ReadRecordResult, ReaderBuilder, Terminator};
use memchr::{memchr_iter, memchr2};

use super::cell::{Cell, Mark};
use super::decimal;
use super::output::unguarded;
use crate::{Error, Result};

/// The longest row, in bytes.
pub(super) const LONGEST_ROW: usize = 1 << 20;

/// What the rows of a table are read by.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub separator: u8,
    pub terminator: u8,
    pub mark: Mark,
    /// The names in the header, or `1`, `2`, … if there is none.
    pub columns: Vec<String>,
    /// Whether the first column holds names, which may start with `#`.
    pub starts_with_names: bool,
}

/// The cells of one row.
pub(super) struct Row<'a> {
    layout: &'a Layout,
    /// The row, and whatever follows it.
    bytes: &'a [u8],
    /// Where each cell ends in `bytes`.
    ends: &'a [u32],
    /// The bytes between two cells: one while they are still in the text, and none once unquoted.
    spacing: usize,
    /// Its first line, counted from one in the text that was split.
    pub line: u64,
    /// Whether the text ends before its line does.
    pub is_cut_off: bool,
}

/// How far splitting went.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extent {
    pub bytes: usize,
    pub lines: u64,
}

impl Layout {
    /// Hands over each row that is not blank, until `take` breaks or a quote is left open.
    pub fn split(
        &self,
        text: &[u8],
        mut take: impl FnMut(&Row<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<Extent> {
        let (mut done, mut ends, mut unquoted) =
            (Extent::default(), Vec::new(), Unquoted::default());
        while done.bytes < text.len() {
            let (rest, line) = (&text[done.bytes..], done.lines + 1);
            let end = memchr2(self.terminator, b'"', rest).unwrap_or(rest.len());
            let is_quoted = rest.get(end) == Some(&b'"');
            let (length, lines) = match is_quoted {
                false => (rest.len().min(end + 1), 1),
                true => match unquoted.read(self, rest) {
                    Some(length) => (length, memchr_iter(self.terminator, &rest[..length]).count()),
                    None if rest.len() <= LONGEST_ROW => break,
                    None => (rest.len(), 0),
                },
            };
            if length > LONGEST_ROW {
                let cause =
                    format!("the row is over {LONGEST_ROW} bytes long; is a quote left open?");
                return Err(Error::at(line, cause));
            }
            let (bytes, ends, spacing) = match is_quoted {
                false => (rest, cell_ends(&rest[..end], self.separator, &mut ends), 1),
                true => (&unquoted.bytes[..], unquoted.ends(&mut ends), 0),
            };
            let is_cut_off = rest[length - 1] != self.terminator;
            let row = Row { layout: self, bytes, ends, spacing, line, is_cut_off };
            done = Extent { bytes: done.bytes + length, lines: done.lines + lines as u64 };
            if row.filled_len() > 0 && take(&row)?.is_break() {
                break;
            }
        }
        Ok(done)
    }
}

/// Where the cells of a line without quotes end.
fn cell_ends<'e>(line: &[u8], separator: u8, ends: &'e mut Vec<u32>) -> &'e [u32] {
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    ends.clear();
    for (start, bytes) in (0..).step_by(64).zip(line.chunks(64)) {
        let mut places = decimal::places(bytes, separator);
        ends.extend((0..places.count_ones()).map(|_| {
            let end = start + places.trailing_zeros();
            places &= places - 1;
            end
        }));
    }
    ends.push(line.len() as u32);
    ends
}

/// The cells of a row that has quotes, without them.
#[derive(Default)]
struct Unquoted {
    reader: Option<csv_core::Reader>,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    cells: usize,
}

impl Unquoted {
    /// Reads the first row of `text`, and returns its length, unless a quote is left open.
    fn read(&mut self, layout: &Layout, text: &[u8]) -> Option<usize> {
        let reader = self.reader.get_or_insert_with(|| {
            let terminator = Terminator::Any(layout.terminator);
            ReaderBuilder::new().delimiter(layout.separator).terminator(terminator).build()
        });
        let (mut length, mut written) = (0, 0);
        self.cells = 0;
        loop {
            // The last line of a file may lack its terminator.
            let is_past = length >= text.len();
            let input = if is_past { &[layout.terminator] } else { &text[length..] };
            let (result, read, bytes, cells) =
                reader.read_record(input, &mut self.bytes[written..], &mut self.ends[self.cells..]);
            (length, written, self.cells) = (length + read, written + bytes, self.cells + cells);
            match result {
                ReadRecordResult::Record => return Some(length.min(text.len())),
                ReadRecordResult::OutputFull => self.bytes.resize(2 * written + 64, 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.cells + 8, 0),
                _ if is_past => return None,
                _ => {}
            }
        }
    }

    fn ends<'e>(&self, ends: &'e mut Vec<u32>) -> &'e [u32] {
        ends.clear();
        ends.extend(self.ends[..self.cells].iter().map(|&end| end as u32));
        ends
    }
}

impl<'a> Row<'a> {
    /// A cell as it was written, but for its quotes.
    #[inline]
    pub fn cell(&self, column: usize) -> &'a [u8] {
        &self.bytes[self.span(column)]
    }

    #[inline(always)]
    fn span(&self, column: usize) -> Range<usize> {
        let Some(&end) = self.ends.get(column) else { return 0..0 };
        let start = column.checked_sub(1).map_or(0, |left| self.ends[left] as usize + self.spacing);
        start..end as usize
    }

    /// The cells up to the last that is not blank.
    #[inline]
    pub fn filled_len(&self) -> usize {
        let is_filled = |&column: &usize| !self.cell(column).trim_ascii_end().is_empty();
        (0..self.ends.len()).rfind(is_filled).map_or(0, |last| last + 1)
    }

    #[inline]
    pub fn is_comment(&self) -> bool {
        Cell::starts_comment(self.cell(0))
            && !(self.layout.starts_with_names && self.filled_len() == self.layout.columns.len())
    }

    /// Whether it repeats the header, as after a logger's restart or where files were joined.
    #[inline]
    pub fn is_header(&self) -> bool {
        let is_name = |(column, name): (usize, &String)| {
            let cell = self.cell(column);
            cell.strip_prefix("\u{feff}".as_bytes()).unwrap_or(cell).trim_ascii() == name.as_bytes()
        };
        self.layout.columns.iter().enumerate().all(is_name)
    }

    /// Whether it is a spreadsheet's row of sums.
    #[inline]
    pub fn is_total(&self) -> bool {
        let first = self.cell(0).trim_ascii();
        [&b"total"[..], b"totals", b"grand total"]
            .iter()
            .any(|name| first.eq_ignore_ascii_case(name))
    }

    /// Whether writing stopped in the middle of it. A file system may then leave NULs.
    pub fn is_torn(&self) -> bool {
        self.is_cut_off
            && (self.ends.len() < self.layout.columns.len()
                || self.cell(self.ends.len() - 1).ends_with(&[0]))
    }

    /// Refuses a row that does not have one cell for each column.
    #[inline]
    pub fn check_width(&self) -> Result<()> {
        let (cells, width) = (self.ends.len(), self.layout.columns.len());
        let cells = if cells > width { self.filled_len().max(width) } else { cells };
        if cells == width {
            return Ok(());
        }
        Err(self.error(format!("the row has {cells} cells, but the table has {width} columns")))
    }

    pub fn error(&self, cause: impl Display) -> Error {
        Error::at(self.line, cause)
    }

    /// A cell without its padding. One that holds only blanks is a single space.
    pub fn text(&self, column: usize) -> Result<&'a str> {
        let text = str::from_utf8(self.cell(column))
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
    #[inline(always)]
    pub fn number(&self, column: usize) -> Result<f32> {
        let (span, mark) =
            (self.span(column), if self.layout.mark == Mark::Comma { b',' } else { b'.' });
        match decimal::short(&self.bytes[span.start..], span.len(), mark) {
            Some(number) => Ok(number),
            None => self.any_number(column),
        }
    }

    fn any_number(&self, column: usize) -> Result<f32> {
        let (cell, Layout { mark, separator, columns, .. }) = (self.cell(column), self.layout);
        let problem = match (Cell::of(cell), mark) {
            (Cell::Number(_), Mark::Comma) if cell.contains(&b'.') => {
                "has a point, but this table uses decimal commas"
            }
            (Cell::Number(number), _) | (Cell::DecimalComma(number), Mark::Comma) => {
                return Ok(number);
            }
            (Cell::DecimalComma(number), Mark::Either)
                if Cell::is_plain_comma(cell, *separator) =>
            {
                return Ok(number);
            }
            (Cell::DecimalComma(_), _) => {
                "could have a decimal comma or a thousands separator; write it with neither"
            }
            (Cell::Missing, _) => return Ok(f32::NAN),
            (Cell::Text, _) => "is not a number",
        };
        let value: String = String::from_utf8_lossy(cell.trim_ascii()).chars().take(40).collect();
        Err(self.error(format!("{value:?} in column {:?} {problem}", columns[column])))
    }
}
