//! What one cell of a numeric column holds.

/// What a cell of a numeric column holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cell {
    Number(f32),
    /// A number only if its comma is a decimal mark.
    DecimalComma(f32),
    Missing,
    Text,
}

/// The decimal mark of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    Point,
    Comma,
    /// Its first rows show neither.
    Either,
}

impl Cell {
    pub fn of(cell: &[u8]) -> Self {
        const MISSING: [&str; 10] =
            ["", "na", "n/a", "#n/a", "#div/0!", "#value!", "null", "none", "-", "?"];
        let cell = cell.trim_ascii();
        if let Ok(number) = fast_float2::parse(cell) {
            return Self::finite(number, Self::Number);
        }
        if let Ok(number) = fast_float2::parse(with_point(cell, &mut [0; _])) {
            return Self::finite(number, Self::DecimalComma);
        }
        let text = String::from_utf8_lossy(cell).to_lowercase().replace('\u{2212}', "-");
        match text.trim() {
            "true" => Self::Number(1.0),
            "false" => Self::Number(0.0),
            text if MISSING.contains(&text) => Self::Missing,
            text => {
                let kind = if text.contains(',') { Self::DecimalComma } else { Self::Number };
                text.replace(',', ".").parse().map_or(Self::Text, |value| Self::finite(value, kind))
            }
        }
    }

    fn finite(number: f32, kind: fn(f32) -> Self) -> Self {
        if number.is_finite() { kind(number) } else { Self::Missing }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number(_) | Self::DecimalComma(_))
    }

    /// Whether the comma in a number cannot be grouping thousands.
    pub fn is_plain_comma(cell: &[u8], separator: u8) -> bool {
        let digits = cell.trim_ascii().strip_prefix(b"-").unwrap_or(cell.trim_ascii());
        separator == b';' || digits.iter().rev().nth(3) != Some(&b',') || digits.starts_with(b"0")
    }

    pub fn starts_comment(cell: &[u8]) -> bool {
        cell.trim_ascii_start().starts_with(b"#") && Self::of(cell) == Self::Text
    }
}

/// A cell with points for its commas, or nothing if it is too long for an ordinary number or time.
pub(super) fn with_point<'a>(cell: &[u8], room: &'a mut [u8; 32]) -> &'a [u8] {
    let copy = room.get_mut(..cell.len()).unwrap_or_default();
    for (slot, &byte) in copy.iter_mut().zip(cell) {
        *slot = if byte == b',' { b'.' } else { byte };
    }
    copy
}
