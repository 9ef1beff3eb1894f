//! What the commands share: messages, tables, progress and the care of output files.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use console::{Alignment, measure_text_width, pad_str};
use indicatif::{ProgressBar, ProgressStyle};
use labelfree::{Error, Model, Verdict, files};
use same_file::Handle;
use serde::Serialize;

/// `text` with its control characters spelled out, so that a name cannot steer the terminal.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() })
        .collect()
}

/// Writes a line to standard error. If that is closed, there is nobody to tell.
pub fn say(message: impl Display) {
    _ = writeln!(io::stderr(), "{}", printable(&message.to_string()));
}

pub fn percent(fraction: f64) -> String {
    format!("{:.1}%", 100.0 * fraction)
}

/// Writes rows in aligned columns. Cells that start with a digit go to the right.
pub fn table<const N: usize>(
    out: &mut impl Write,
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> io::Result<()> {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| printable(&cell))).collect();
    let columns: [_; N] = std::array::from_fn(|column| {
        let width = rows
            .iter()
            .map(|row| measure_text_width(&row[column]))
            .fold(header[column].len(), usize::max);
        let is_numeric = column > 0 && column + 1 < N
            || rows.iter().all(|row| row[column].parse::<f64>().is_ok());
        (width, if is_numeric { Alignment::Right } else { Alignment::Left })
    });
    for row in [header.map(String::from)].iter().chain(&rows) {
        let cells: Vec<_> = row
            .iter()
            .zip(columns)
            .map(|(cell, (width, side))| pad_str(cell, width, side, None))
            .collect();
        writeln!(out, "{}", cells.join("  ").trim_end())?;
    }
    Ok(())
}

pub fn json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

/// Runs `work`, which reports each further fraction done, under a bar that only a terminal shows.
pub fn with_progress<T>(work: impl FnOnce(&(dyn Fn(f32) + Sync)) -> T) -> T {
    const STEPS: f32 = 1000.0;
    let style = ProgressStyle::with_template("{spinner} fitting {bar:40} {percent}%")
        .expect("the template is valid");
    let bar = ProgressBar::new(STEPS as u64).with_style(style);
    bar.enable_steady_tick(std::time::Duration::from_millis(100));
    let result = work(&|fraction| bar.inc((fraction * STEPS) as u64));
    bar.finish_and_clear();
    result
}

/// Loads a model, and repeats its verdict unless that is `trusted`.
pub fn load_model(path: &Path) -> labelfree::Result<Model> {
    let model = Model::load(path)?;
    if model.verdict() != Verdict::Trusted {
        say(format_args!(
            "warning: {} was written with --force, and its verdict is {}",
            path.display(),
            model.verdict()
        ));
    }
    Ok(model)
}

/// Refuses, before any work is done, an output that has no folder to go to, or that is one of
/// `others` under any name. Those may be folders of tables, or `-` for standard input.
pub fn check_output<'a>(
    output: &Path,
    others: impl IntoIterator<Item = &'a Path>,
) -> labelfree::Result<()> {
    // Opening a named pipe would wait for its other end.
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let (place, file) = (resolved(output), handle(output));
    let is_output = |other: PathBuf| match other == Path::new("-") {
        true => file.is_some() && Handle::stdin().ok() == file,
        false => resolved(&other) == place || file.is_some() && handle(&other) == file,
    };
    let mut others =
        others.into_iter().flat_map(|other| files::tables_at(other).unwrap_or_default());
    let cause = if others.any(is_output) {
        "this command also uses that file; choose another name for the output"
    } else if output.is_dir() {
        "this is a folder; name a file for the output"
    } else if !place.parent().is_some_and(Path::is_dir) {
        "the output's folder does not exist"
    } else {
        return Ok(());
    };
    Err(Error::new(cause).in_file(output))
}

/// A path without links, even if only its folder exists yet.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or(path)
}
