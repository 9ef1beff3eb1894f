//! Text as people save it, and what counts as a letter.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::{Error, Result, files};

/// Reads a text file of at most `longest` bytes, or standard input for `-`.
pub(super) fn read(path: &Path, longest: usize) -> Result<String> {
    let mut bytes = Vec::new();
    if files::open(path)?.take(longest as u64 + 1).read_to_end(&mut bytes)? > longest {
        return Err(Error::new(format!(
            "the file is longer than the limit of {} MB",
            longest >> 20
        )));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count() as u64;
        Error::at(line, "this is not Unicode text; save the file as UTF-8")
    })
}

/// The text with each accent joined to its letter, however it was typed.
pub(super) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) { text.into() } else { text.nfc().collect() }
}

pub(super) fn is_letter(character: char) -> bool {
    character.is_alphabetic() || is_combining_mark(character)
}

pub(super) fn lowercase(letter: char) -> char {
    letter.to_lowercase().next().unwrap_or(letter)
}
