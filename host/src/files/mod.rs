//! Reading and writing the user's files. `docs/formats.md` describes each of them.

mod dialect;
pub(crate) mod known;
pub(crate) mod matrix;
mod output;
pub(crate) mod recording;
pub(crate) mod states;
mod table;
mod write;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
pub use output::{replace, spreadsheet_safe};
pub use write::{write_frames, write_predictions};

use crate::Result;

/// The text of a file, or of standard input for `-`, as UTF-8.
pub(crate) fn open(path: &Path) -> Result<impl Read + use<>> {
    let source: Box<dyn Read> = match path == Path::new("-") {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path)?),
    };
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source))
}
