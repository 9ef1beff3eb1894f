//! Reading and writing the user's files. `docs/formats.md` describes each of them.

mod assembly;
mod cell;
mod decimal;
mod dialect;
mod head;
mod known;
pub(crate) mod labels;
mod lines;
mod matrix;
mod output;
mod part;
mod prior;
mod reader;
mod roles;
mod row;
mod stamp;
mod states;
mod stored;
mod table;
mod write;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
pub(crate) use lines::each_line;
pub use output::{replace, spreadsheet_safe};
pub use reader::{Reader, tables_at};
pub(crate) use stored::read_stored;
pub(crate) use write::PredictionWriter;
pub use write::write_frames;

use crate::Result;

/// The text of a file, or of standard input for `-`, as UTF-8.
pub(crate) fn open(path: &Path) -> Result<impl Read + Send + use<>> {
    let source: Box<dyn Read + Send> = match path == Path::new("-") {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path)?),
    };
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source))
}

/// Whether reading may have to wait for another program, or for a person.
fn is_pipe(path: &Path) -> bool {
    let metadata = match path == Path::new("-") {
        true => same_file::Handle::stdin().and_then(|input| input.as_file().metadata()),
        false => path.metadata(),
    };
    !metadata.is_ok_and(|metadata| metadata.is_file())
}
