//! The layout of a data folder.
//!
//! Each subfolder with an `inputs.csv` is a set. It needs `labels.csv` and `test.csv`, and may have
//! written priors (`*.toml`), `known.csv`, and `input-labels.csv` for the supervised baseline.

use std::fs;
use std::path::{Path, PathBuf};

use labelfree::{Error, Prior, Result};

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).map_err(|error| Error::new(error).in_file(folder))?;
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    Ok(paths)
}

fn is_written(prior: &Path) -> bool {
    prior.extension().is_some_and(|kind| kind == "toml")
}

/// The sets in a data folder, by name.
pub fn sets(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(entries(folder)?.into_iter().filter(|set| set.join("inputs.csv").exists()).collect())
}

/// A set's label sequences, then its written priors.
pub fn priors_of(set: &Path) -> Result<Vec<PathBuf>> {
    Ok([set.join("labels.csv")]
        .into_iter()
        .chain(entries(set)?.into_iter().filter(|file| is_written(file)))
        .collect())
}

/// Reads one of [`priors_of`].
pub fn read_prior(file: &Path) -> Result<Prior> {
    if is_written(file) { Prior::read(file) } else { Prior::read_labels(file) }
}

/// The last part of a path.
pub fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
