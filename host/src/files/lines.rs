//! Plain text, line by line.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use crate::error::in_file;
use crate::{Error, Result};

/// Gives `take` each line of a file, or of standard input for `-`, and adds the place to its error.
/// A line may have `longest` bytes.
pub(crate) fn each_line(
    path: &Path,
    longest: usize,
    mut take: impl FnMut(&str) -> Result<()>,
) -> Result<()> {
    in_file(path, || {
        let (mut source, mut bytes, mut number) =
            (BufReader::new(super::open(path)?), Vec::new(), 1);
        while source.by_ref().take(longest as u64 + 1).read_until(b'\n', &mut bytes)? > 0 {
            if bytes.contains(&0) {
                return Err(Error::at(number, "this is not plain text"));
            } else if bytes.len() > longest {
                return Err(Error::at(number, format!("a line takes up to {} MB", longest >> 20)));
            }
            let text = str::from_utf8(&bytes)
                .map_err(|_| Error::at(number, "this is not UTF-8 text; save the file as that"))?;
            // Old Macs end a line with a carriage return alone.
            for line in text.lines().flat_map(|line| line.split('\r')) {
                take(line).map_err(|error| Error::at(number, error.cause))?;
                number += 1;
            }
            bytes.clear();
        }
        Ok(())
    })
}
