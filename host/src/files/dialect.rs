//! How a table was saved, worked out from its first lines.

use std::collections::BTreeMap;

use csv::{ByteRecord, ReaderBuilder, Terminator};

use super::cell::{Cell, Mark};

/// A CR before the terminator is trimmed as padding.
fn reader(separator: u8, terminator: u8) -> ReaderBuilder {
    let mut builder = ReaderBuilder::new();
    builder.terminator(Terminator::Any(terminator));
    builder.delimiter(separator).has_headers(false).flexible(true);
    builder
}

/// The cells of a row up to its last that is not blank.
pub(super) fn filled_len(row: &ByteRecord) -> usize {
    row.len() - row.iter().rev().take_while(|cell| cell.trim_ascii().is_empty()).count()
}

pub(super) fn is_comment(row: &ByteRecord) -> bool {
    row.get(0).is_some_and(Cell::starts_comment)
}

#[derive(Debug)]
pub(super) struct Dialect {
    pub separator: u8,
    pub terminator: u8,
    /// The rows that are not blank, from the header or the first data on.
    pub rows: Vec<ByteRecord>,
    /// How many rows that are not blank come before those: titles and comments.
    pub skipped: usize,
    pub has_header: bool,
}

impl Dialect {
    /// Takes the separator that splits the most rows into the same number of cells.
    pub fn of(opening: &[u8]) -> Self {
        let terminator = if opening.contains(&b'\n') { b'\n' } else { b'\r' };
        let split = |separator: u8| {
            let rows = reader(separator, terminator)
                .from_reader(opening)
                .into_byte_records()
                .map_while(Result::ok);
            let rows: Vec<_> = rows.filter(|row| filled_len(row) > 0).collect();
            let (width, agreeing) = commonest(rows.iter().map(ByteRecord::len));
            // With decimal commas the data may split evenly at commas too, but no header does.
            let has_header = rows.iter().any(|row| row.len() == width && is_all_text(row));
            let splits = width > 1 && 2 * agreeing > rows.len();
            ((splits, splits && has_header, agreeing), separator, rows)
        };
        let candidates = [b',', b'|', b'\t', b';'].map(split);
        let ((splits, has_header, _), separator, rows) =
            candidates.into_iter().max_by_key(|(fit, ..)| *fit).expect("there are candidates");
        let is_single = !splits || !has_header && is_titled_column(&rows);
        // No cell of a single column is split, whatever it holds.
        let (separator, mut rows) = if is_single { (0, split(0).2) } else { (separator, rows) };
        let skipped = first_row(&rows);
        let rows = rows.split_off(skipped);
        let has_header = rows.first().is_some_and(|first| {
            first.iter().any(|cell| Cell::of(cell) == Cell::Text)
                && !rows.get(1).is_some_and(|second| has_same_kinds(first, second))
        });
        Self { separator, terminator, rows, skipped, has_header }
    }

    /// Commas are decimal marks if one could not be grouping thousands, or cells end in semicolons.
    pub fn decimal_mark(&self) -> Mark {
        let rows = &self.rows[usize::from(self.has_header)..];
        let cells = || rows.iter().flatten().map(<[u8]>::trim_ascii);
        let has_point =
            cells().any(|cell| cell.contains(&b'.') && matches!(Cell::of(cell), Cell::Number(_)));
        let has_comma = cells().any(|cell| {
            cell.contains(&b',')
                && matches!(Cell::of(cell), Cell::DecimalComma(_))
                && Cell::is_plain_comma(cell, self.separator)
        });
        match (has_comma, has_point) {
            (true, _) => Mark::Comma,
            (false, true) => Mark::Point,
            (false, false) => Mark::Either,
        }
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

/// Whether these rows are one named column of numbers with decimal commas.
fn is_titled_column(rows: &[ByteRecord]) -> bool {
    let is_decimal =
        |row: &ByteRecord| row.len() <= 2 && row.iter().skip(1).flatten().all(u8::is_ascii_digit);
    rows.first().is_some_and(|row| row.len() == 1)
        && rows.iter().all(is_decimal)
        && rows.iter().all(|row| row.len() == 1 || Cell::of(&row[0]).is_number())
}

fn is_all_text(row: &ByteRecord) -> bool {
    !row.iter().any(|cell| Cell::of(cell).is_number())
}

/// The commonest value, the larger on a tie, and its count.
fn commonest(values: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).unwrap_or_default()
}

/// The header, or the first data: the first row that fills the table's width.
fn first_row(rows: &[ByteRecord]) -> usize {
    let (width, _) = commonest(rows.iter().map(filled_len));
    let is_full = |row: &ByteRecord| {
        let blanks =
            row.iter().take(width).skip(1).filter(|cell| cell.trim_ascii().is_empty()).count();
        filled_len(row) >= width && (blanks == 0 || !is_all_text(row))
    };
    let names_a_role = |row: &ByteRecord| {
        let roles = ["sequence", "label", "symbol"].map(str::as_bytes);
        row.iter().any(|cell| roles.iter().any(|role| cell.trim_ascii().eq_ignore_ascii_case(role)))
    };
    let first_data =
        rows.iter().position(|row| is_full(row) && !is_comment(row) && !is_all_text(row));
    let above = &rows[..first_data.unwrap_or(rows.len())];
    let named =
        rows.iter().take(20).position(|row| is_full(row) && !is_comment(row) && names_a_role(row));
    // A title fills a narrow table as well as its header does, but the header comes last.
    let mut full = (0..above.len()).filter(|&at| is_full(&above[at]) && !is_comment(&above[at]));
    let header = if width <= 2 && first_data.is_some() { full.next_back() } else { full.next() };
    named.or(header).or(first_data).unwrap_or(0)
}
