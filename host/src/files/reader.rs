//! Reading a recording from files, folders and standard input.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use labelfree_core::model::Input;

use super::assembly::Assembly;
use super::head::Head;
use super::part::Part;
use super::roles::{Choice, Roles, Wanted};
use super::table::Table;
use crate::error::in_file;
use crate::{Error, Model, Recording, Result};

/// Reads tables as one [`Recording`], with a choice of columns.
///
/// ```no_run
/// let inputs = labelfree::Reader::new(["monday.csv", "tuesday.csv"]).ignore(["battery"]).read()?;
/// inputs.notes().iter().for_each(|note| eprintln!("{note}"));
/// # Ok::<(), labelfree::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Reader {
    paths: Vec<PathBuf>,
    choice: Choice,
    wanted: Wanted,
}

impl Recording {
    /// Reads a table, a folder of tables, or standard input for `-`. [`Reader`] has more choices.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Reader::new([path]).read()
    }
}

fn owned(names: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    names.into_iter().map(Into::into).collect()
}

impl Reader {
    /// Each path is a table, a folder of tables, or `-` for standard input. No sequence goes on
    /// from one file to the next.
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let paths = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        Self { paths, choice: Choice::default(), wanted: Wanted::Any }
    }

    /// Takes exactly these columns as input, even any that look like clocks. With none, which is
    /// the default, the reader chooses.
    #[must_use]
    pub fn columns(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.choice.only = owned(names);
        self
    }

    /// Reads the tables as if they lacked these columns.
    #[must_use]
    pub fn ignore(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.choice.ignored = owned(names);
        self
    }

    /// Finds gaps by this column. With `None`, the default, by one that looks like a time.
    #[must_use]
    pub fn time(mut self, name: Option<&str>) -> Self {
        self.choice.time = name.map(str::to_owned);
        self
    }

    /// Takes as input only the columns that `model` reads.
    #[must_use]
    pub fn for_model(self, model: &Model) -> Self {
        const OWNER: &str = "the model";
        let wanted = match model.view().input {
            Input::Symbols => Wanted::Symbols(OWNER),
            Input::Frames { .. } => Wanted::Features(owned(model.columns()), OWNER),
        };
        Self { wanted, ..self }
    }

    /// Reads all of the tables.
    pub fn read(&self) -> Result<Recording> {
        let mut recording = self.assemble(false, |_| Ok::<_, Error>(()))?.take_recording();
        recording.are_columns_chosen = !self.choice.only.is_empty();
        Ok(recording)
    }

    /// Hands over the recording piece by piece, each as soon as it has arrived, with whether its
    /// first sequence goes on from the piece before. Returns a last piece with no frames, which
    /// has the notes on the whole.
    pub(crate) fn stream<E: From<Error> + Send>(
        &self,
        mut take: impl FnMut(&Recording, bool) -> Result<(), E> + Send,
    ) -> Result<Recording, E> {
        let assembly = self.assemble(true, |assembly| {
            if assembly.frames() == 0 {
                return Ok(());
            }
            let (piece, continues) = assembly.cut();
            take(&piece, continues)
        });
        Ok(assembly?.take_recording())
    }

    fn assemble<E: From<Error> + Send>(
        &self,
        is_prompt: bool,
        mut after_part: impl FnMut(&mut Assembly) -> Result<(), E> + Send,
    ) -> Result<Assembly, E> {
        let files =
            self.paths.iter().map(|path| tables_at(path)).collect::<Result<Vec<_>>>()?.concat();
        if files.is_empty() {
            return Err(Error::new("there is no table to read").into());
        }
        let mut assembly =
            Assembly::new(self.paths.first().filter(|_| self.paths.len() == 1).cloned());
        for (path, stem) in files.iter().zip(stems(&files)) {
            let later = assembly.wanted().filter(|_| matches!(self.wanted, Wanted::Any));
            let roles =
                |head: &Head| Roles::of(head, &self.choice, later.as_ref().unwrap_or(&self.wanted));
            let suffices = |head: &Head| {
                let are_numeric = |roles: Roles| !roles.features.iter().any(|&at| head.is_text(at));
                head.has_data() && roles(head).is_ok_and(are_numeric)
            };
            let table = Table::open_with(path, is_prompt.then_some(&suffices))?;
            let (roles, has_header) =
                (in_file(path, || roles(&table.head))?, table.head.has_header);
            assembly.begin_file(path, stem, &table.head, &roles);
            table.scan(
                |part: &mut Part, row| part.add(row, &roles, has_header),
                |part, before| {
                    let appended = assembly.append(part, before);
                    after_part(&mut assembly)?;
                    Ok::<_, E>(appended?)
                },
            )?;
            assembly.end_file()?;
        }
        Ok(assembly)
    }
}

/// What each file's sequence is called: `0` if it is alone, and else by its name or its whole path.
fn stems(files: &[PathBuf]) -> Vec<String> {
    let stem = |path: &PathBuf| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    match files.iter().map(stem).collect::<HashSet<_>>().len() {
        _ if files.len() == 1 => vec!["0".into()],
        distinct if distinct == files.len() => files.iter().map(stem).collect(),
        _ => files.iter().map(|path| path.display().to_string()).collect(),
    }
}

/// The tables that a path stands for: itself, or if it is a folder, those in it, by name.
///
/// Those are its `.csv` and `.tsv` files, or if it has none, its `.txt`, `.log` and `.dat` files.
pub fn tables_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    in_file(path, || {
        let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
        let mut files = entries.collect::<Result<Vec<_>>>()?;
        let is_hidden = |file: &PathBuf| {
            file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        };
        files.retain(|file| file.is_file() && !is_hidden(file));
        files.sort();
        let ending_in = |endings: &[&str]| -> Vec<PathBuf> {
            let ends_so = |file: &&PathBuf| {
                file.extension()
                    .is_some_and(|own| endings.iter().any(|it| own.eq_ignore_ascii_case(it)))
            };
            files.iter().filter(ends_so).cloned().collect()
        };
        let kinds = [&["csv", "tsv"][..], &["txt", "log", "dat"]];
        let tables = kinds.into_iter().map(ending_in).find(|tables| !tables.is_empty());
        tables.ok_or_else(|| Error::new("the folder has no .csv, .tsv, .txt, .log or .dat file"))
    })
}
