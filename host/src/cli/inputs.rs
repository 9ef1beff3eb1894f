//! The arguments of every command that reads a recording.

use std::path::{Path, PathBuf};

use labelfree::{Model, Prior, Reader, Recording, Result, Window};

use super::terminal::say;

#[derive(clap::Args)]
pub struct Inputs {
    /// Tables of frames or of symbols, folders of tables, or - for standard input
    #[arg(id = "inputs", value_name = "INPUTS", required = true)]
    paths: Vec<PathBuf>,
    /// Take only these columns as input, even if they look like clocks
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "inputs", help_heading = HEADING)]
    columns: Vec<String>,
    /// Read the tables as if they lacked these columns
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "inputs", help_heading = HEADING)]
    ignore: Vec<String>,
    /// Find gaps by this column [default: one that looks like a time]
    #[arg(long, value_name = "COLUMN", requires = "inputs", help_heading = HEADING)]
    time: Option<String>,
}

const HEADING: &str = "Columns";

impl Inputs {
    /// The files and folders that were named.
    pub fn paths(&self) -> impl Iterator<Item = &Path> + Clone {
        self.paths.iter().map(PathBuf::as_path)
    }

    /// Whether any were, in a command where they are optional.
    pub fn are_given(&self) -> bool {
        !self.paths.is_empty()
    }

    pub fn reader(&self) -> Reader {
        Reader::new(&self.paths)
            .columns(&self.columns)
            .ignore(&self.ignore)
            .time(self.time.as_deref())
    }

    /// Reads every column that could be learned from, and says what it noticed.
    pub fn read(&self) -> Result<Recording> {
        self.reader().read().inspect(|inputs| say_notes(&inputs.notes()))
    }

    /// Reads the columns of a model, and says what it noticed.
    pub fn read_for(&self, model: &Model) -> Result<Recording> {
        self.reader().for_model(model).read().inspect(|inputs| say_notes(&inputs.notes_for(model)))
    }
}

pub fn say_notes(notes: &[String]) {
    notes.iter().for_each(|note| say(format_args!("note: {note}")));
}

/// Refuses to learn from rows whose times disagree with the prior's frame, or warns of it.
pub fn check_pace(inputs: &Recording, prior: &Prior, window: Option<Window>) -> Result<()> {
    inputs.check_pace(prior, window)?.inspect(|cause| say(format_args!("warning: {cause}")));
    Ok(())
}
