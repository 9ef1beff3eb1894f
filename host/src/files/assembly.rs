//! Puts the parts of tables together, in order, as a recording.

use std::collections::HashMap;
use std::mem::take;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::head::Head;
use super::part::{Column, Part, Start};
use super::roles::{Roles, Wanted};
use crate::names::folded;
use crate::pace::{Pace, Step};
use crate::recording::{Categories, Mark, Recording, Values};
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Assembly {
    /// What the recording is called in messages, and the file that is being read.
    source: Option<PathBuf>,
    path: PathBuf,
    files: usize,
    /// The name of this file's sequence, if it has no column for that.
    stem: String,

    features: Vec<String>,
    values: Vec<f32>,
    symbols: Option<Column>,
    labels: Option<Column>,
    names: Vec<String>,
    ends: Vec<usize>,
    marks: Vec<Mark>,
    left_out: Vec<String>,
    notes: Vec<String>,
    pace: Option<Pace>,

    /// The sequence that is being read, as it is written and as it is called, and its rows so far.
    sequence: Option<(String, String)>,
    rows: usize,
    /// The file in which each name of a sequence was last used.
    seen: HashMap<String, usize>,
    follows_header: bool,
    /// Whether the first sequence goes on from the last one of the piece before.
    continues: bool,
}

impl Assembly {
    pub fn new(source: Option<PathBuf>) -> Self {
        Self { source, ..Self::default() }
    }

    /// What a further file must give, to match those so far.
    pub fn wanted(&self) -> Option<Wanted> {
        const OWNER: &str = "the first file";
        (self.files > 0).then(|| match self.symbols {
            Some(_) => Wanted::Symbols(OWNER),
            None => Wanted::Features(self.features.clone(), OWNER),
        })
    }

    pub fn begin_file(&mut self, path: &Path, stem: String, head: &Head, roles: &Roles) {
        let name = |&column: &usize| head.columns()[column].clone();
        if self.files == 0 {
            self.features = roles.features.iter().map(name).collect();
            self.symbols = roles.symbol.map(|_| Column::default());
        }
        if roles.label.is_some() && self.labels.is_none() {
            let codes = vec![Categories::BLANK; self.frames()];
            self.labels = Some(Column { codes, ..Column::default() });
        }
        for name in roles.left_out.iter().map(name) {
            if self.files == 0 || !self.left_out.contains(&name) {
                self.left_out.push(name);
            }
        }
        self.pace = self.pace.take().or(roles.time.map(|time| time.pace(head)));
        (self.path, self.stem, self.sequence) = (path.to_owned(), stem, None);
        self.files += 1;
        if head.has_units {
            self.skip(head.extent.lines, "the row holds units");
        }
    }

    /// Refuses a file that gave no rows.
    pub fn end_file(&self) -> Result<()> {
        let is_empty = self.sequence.is_none();
        if is_empty {
            Err(Error::new("the table has no rows of data").in_file(&self.path))
        } else {
            Ok(())
        }
    }

    pub fn frames(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    /// Appends a part that comes after this many lines of its file. On an error, the rows before
    /// it are still appended.
    pub fn append(&mut self, mut part: Part, before: u64) -> Result<()> {
        let recode = |own: &mut Option<Column>, theirs: &mut Column| {
            let Some(own) = own else { return };
            let codes: Vec<_> = theirs.names.iter().map(|name| own.code(name)).collect();
            for code in &mut theirs.codes {
                *code = codes.get(*code as usize).copied().unwrap_or(Categories::BLANK);
            }
        };
        recode(&mut self.labels, &mut part.labels);
        recode(&mut self.symbols, &mut part.symbols);

        let mut starts = take(&mut part.starts).into_iter().peekable();
        let mut copied = 0;
        for (row, &line) in part.lines.iter().enumerate() {
            let place = |error: Error, path: &Path| {
                Error::at(before + u64::from(line), error.cause).in_file(path)
            };
            if self.sequence.is_none()
                || self.follows_header
                || starts.peek().is_some_and(|start| start.0 == row)
            {
                self.copy(&part, copied..row);
                copied = row;
                let here = std::iter::from_fn(|| starts.next_if(|start| start.0 == row));
                self.start(here.map(|start| start.1)).map_err(|error| place(error, &self.path))?;
            }
            let (Some(pace), Some(&stamp)) = (&mut self.pace, part.stamps.get(row)) else {
                continue;
            };
            let step = pace.step(stamp);
            if !matches!(step, Ok(Step::Next)) {
                self.copy(&part, copied..row);
                copied = row;
                match step.map_err(|error| place(error, &self.path))? {
                    Step::After(absent) => self.fill(absent),
                    _ => self.begin_stretch(),
                }
            }
        }
        self.copy(&part, copied..part.lines.len());
        self.follows_header |= starts.any(|start| matches!(start.1, Start::Header));
        part.skipped.iter().for_each(|&(line, what)| self.skip(before + line, what));
        Ok(())
    }

    fn skip(&mut self, line: u64, what: &str) {
        self.note(format!("{}, line {line}: {what}, and was left out", self.path.display()));
    }

    fn note(&mut self, note: String) {
        const MOST: usize = 20;
        if !self.notes.contains(&note) && self.notes.len() <= MOST {
            self.notes.push(if self.notes.len() < MOST { note } else { "and so on".into() });
        }
    }

    /// Begins a new sequence if the name changes, and a new stretch after a repeated header.
    fn start(&mut self, starts: impl Iterator<Item = Start>) -> Result<()> {
        let mut name = self.sequence.is_none().then(|| self.stem.clone());
        for start in starts {
            match start {
                Start::Name(written) => name = Some(written),
                Start::Header => self.follows_header = true,
            }
        }
        let is_new =
            |name: &String| self.sequence.as_ref().is_none_or(|(last, _)| !is_same(last, name));
        let follows_header = take(&mut self.follows_header);
        match name.filter(is_new) {
            Some(name) => {
                let called = match self.seen.insert(name.clone(), self.files) {
                    None => name.clone(),
                    Some(file) if file < self.files => format!("{}/{name}", self.stem),
                    Some(_) => {
                        let advice = "keep its rows together, in time order";
                        return Err(Error::new(format!(
                            "sequence {name:?} starts again; {advice}"
                        )));
                    }
                };
                (self.sequence, self.rows) = (Some((name, called)), 0);
            }
            None if follows_header => {
                let path = self.path.display();
                self.note(format!("{path}: the header comes again; nothing is carried across it"));
            }
            None => return Ok(()),
        }
        self.pace.iter_mut().for_each(Pace::restart);
        self.begin_stretch();
        Ok(())
    }

    fn begin_stretch(&mut self) {
        let frame = self.frames();
        // Only the stretch that a piece begins with can be empty.
        if frame == 0 {
            (self.names, self.ends, self.marks, self.continues) = Default::default();
        }
        self.names.extend(self.sequence.as_ref().map(|(_, called)| called.clone()));
        self.ends.push(frame);
        self.marks.extend((self.rows > 0).then_some(Mark { frame, absent: 0, row: self.rows }));
    }

    fn fill(&mut self, absent: usize) {
        self.marks.push(Mark { frame: self.frames(), absent, row: self.rows });
        self.extend(absent, &[], &[], &[]);
    }

    fn copy(&mut self, part: &Part, rows: Range<usize>) {
        let width = self.features.len();
        let [labels, symbols] = [&part.labels, &part.symbols]
            .map(|cells| cells.codes.get(rows.clone()).unwrap_or_default());
        self.extend(
            rows.len(),
            &part.values[rows.start * width..rows.end * width],
            labels,
            symbols,
        );
        self.rows += rows.len();
    }

    /// Adds frames to the last stretch. What is not given of them is missing.
    fn extend(&mut self, frames: usize, values: &[f32], labels: &[u32], symbols: &[u32]) {
        let Some(end) = self.ends.last_mut() else { return };
        *end += frames;
        grow(&mut self.values, *end * self.features.len(), values, f32::NAN);
        for (own, codes) in [(&mut self.labels, labels), (&mut self.symbols, symbols)] {
            own.iter_mut().for_each(|own| grow(&mut own.codes, *end, codes, Categories::BLANK));
        }
    }

    /// The frames so far, and whether their first sequence goes on from the piece before.
    pub fn cut(&mut self) -> (Recording, bool) {
        /// An endless stream keeps only this many names to tell whether one starts again.
        const REMEMBERED: usize = 1 << 16;
        let piece = (self.take_recording(), self.continues);
        self.begin_stretch();
        self.continues = true;
        if self.seen.len() > REMEMBERED {
            self.seen.clear();
        }
        piece
    }

    pub fn take_recording(&mut self) -> Recording {
        let values = match self.symbols.as_mut().map(take) {
            Some(symbols) => Values::Symbols(symbols.finish()),
            None => {
                Values::Frames { features: self.features.clone(), values: take(&mut self.values) }
            }
        };
        Recording {
            source: self.source.clone(),
            marks: take(&mut self.marks),
            labels: self.labels.as_mut().map(take).map(Column::finish),
            left_out: self.left_out.clone(),
            notes: self.notes.clone(),
            pace: self.pace.clone(),
            ..Recording::of(values, take(&mut self.names), take(&mut self.ends))
        }
    }
}

/// Whether two rows name the same sequence, though one was typed in another case or with a full stop.
fn is_same(a: &str, b: &str) -> bool {
    let key = |name: &str| folded(name.trim_end_matches('.'));
    a == b || a.chars().nth(1).is_some() && key(a) == key(b)
}

/// Lengthens `cells` to `length`: with `new`, and then with `filler`. Doubling the room, as a `Vec`
/// does by itself, could ask for twice the memory of the largest thing in the program.
fn grow<T: Copy>(cells: &mut Vec<T>, length: usize, new: &[T], filler: T) {
    if length > cells.capacity() {
        cells.reserve_exact(length + length / 8 - cells.len());
    }
    cells.extend_from_slice(new);
    cells.resize(length, filler);
}
