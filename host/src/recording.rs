use std::ops::Range;
use std::path::PathBuf;

use labelfree_core::{Sequences, is_missing};

use crate::pace::Pace;
use crate::{Error, Result};

/// Sequences of frames or of symbols, with true labels if they came with any.
///
/// Only [`Model::evaluate`](crate::Model::evaluate) reads those labels.
///
/// Where a time column shows a gap, frames and rows part ways. A few absent rows become missing
/// frames, and after a longer gap a new sequence begins under the same name. [`Self::locate`] gives
/// the row of a frame.
#[derive(Clone, Debug)]
pub struct Recording {
    pub(crate) source: Option<PathBuf>,
    pub(crate) values: Values,
    pub(crate) sequence_names: Vec<String>,
    pub(crate) ends: Vec<usize>,
    /// In frame order. A sequence with none counts its rows as it does its frames.
    pub(crate) marks: Vec<Mark>,
    pub(crate) labels: Option<Categories>,
    pub(crate) left_out: Vec<String>,
    /// Whether the user chose the columns, so that none is taken for a clock.
    pub(crate) are_columns_chosen: bool,
    pub(crate) pace: Option<Pace>,
    pub(crate) notes: Vec<String>,
}

/// From `frame` on, `absent` frames have no row, and those after them are the rows from `row` on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    pub frame: usize,
    pub absent: usize,
    pub row: usize,
}

/// Consecutive frames that are consecutive rows of one sequence.
#[derive(Clone, Debug)]
pub(crate) struct Rows<'a> {
    pub sequence: &'a str,
    pub frames: Range<usize>,
    /// The number of the first row in its sequence.
    pub first: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Values {
    Frames { features: Vec<String>, values: Vec<f32> },
    Symbols(Categories),
}

/// A column of text, as an index into its distinct values for each row.
#[derive(Clone, Debug)]
pub(crate) struct Categories {
    pub names: Vec<String>,
    pub codes: Vec<u32>,
}

impl Categories {
    /// The code of an empty cell.
    pub const BLANK: u32 = u32::MAX;

    pub fn of<S: AsRef<str>>(cells: impl IntoIterator<Item = S>) -> Self {
        let mut names = indexmap::IndexSet::new();
        let code = |cell: S| match cell.as_ref() {
            "" => Self::BLANK,
            name => {
                names.get_index_of(name).unwrap_or_else(|| names.insert_full(name.to_owned()).0)
                    as u32
            }
        };
        let codes = cells.into_iter().map(code).collect();
        Self { names: names.into_iter().collect(), codes }
    }

    /// Each row's entry in `by_name`, which has one for each name; `None` for an empty cell.
    pub fn translated<'a, T: Copy>(
        &'a self,
        by_name: &'a [T],
    ) -> impl Iterator<Item = Option<T>> + 'a {
        self.codes.iter().map(|&code| by_name.get(code as usize).copied())
    }
}

impl Recording {
    pub(crate) fn of(values: Values, sequence_names: Vec<String>, ends: Vec<usize>) -> Self {
        Self {
            source: None,
            values,
            sequence_names,
            ends,
            marks: Vec::new(),
            labels: None,
            left_out: Vec::new(),
            are_columns_chosen: false,
            pace: None,
            notes: Vec::new(),
        }
    }

    /// One sequence of real-valued frames, laid one after another. NaN marks a missing value.
    pub fn from_frames(
        features: impl IntoIterator<Item = impl Into<String>>,
        values: Vec<f32>,
    ) -> Result<Self> {
        let features: Vec<String> = features.into_iter().map(Into::into).collect();
        if features.is_empty() || !values.len().is_multiple_of(features.len()) {
            return Err(Error::new(format!(
                "{} values do not make whole frames of {} features",
                values.len(),
                features.len()
            )));
        }
        Self::single(values.len() / features.len(), Values::Frames { features, values })
    }

    /// One sequence of symbols. An empty one is missing.
    pub fn from_symbols(symbols: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let symbols = Categories::of(symbols);
        Self::single(symbols.codes.len(), Values::Symbols(symbols))
    }

    fn single(frames: usize, values: Values) -> Result<Self> {
        if frames == 0 {
            return Err(Error::new("a recording needs at least one frame"));
        }
        Ok(Self::of(values, vec!["0".into()], vec![frames]))
    }

    /// Cuts the frames into sequences of these lengths, named `0`, `1`, ….
    pub fn split(self, lengths: impl IntoIterator<Item = usize>) -> Result<Self> {
        let ends = ends_of(lengths);
        if !Sequences::new(&ends).is_ok_and(|sequences| sequences.frames() == self.frames()) {
            return Err(Error::new(format!(
                "the lengths must be positive and add up to {}",
                self.frames()
            )));
        }
        Ok(Self {
            sequence_names: (0..ends.len()).map(|index| index.to_string()).collect(),
            ends,
            marks: Vec::new(),
            ..self
        })
    }

    /// Adds the true label of each frame, for evaluation. An empty one is not scored.
    pub fn with_labels(self, labels: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let labels = Categories::of(labels);
        if labels.codes.len() != self.frames() {
            return Err(Error::new(format!(
                "there are {} labels for {} frames",
                labels.codes.len(),
                self.frames()
            )));
        }
        Ok(Self { labels: Some(labels), ..self })
    }

    /// Changes each real-valued frame in place, as a drifted or remounted sensor would.
    #[must_use]
    pub fn map_frames(mut self, change: impl FnMut(&mut [f32])) -> Self {
        if let Values::Frames { features, values } = &mut self.values {
            values.chunks_mut(features.len().max(1)).for_each(change);
        }
        self
    }

    /// The frames in all sequences together.
    pub fn frames(&self) -> usize {
        self.sequences().frames()
    }

    /// Where the sequences end.
    pub fn sequences(&self) -> Sequences<'_> {
        Sequences::new(&self.ends).expect("no sequence is empty")
    }

    /// The name of each sequence.
    pub fn sequence_names(&self) -> &[String] {
        &self.sequence_names
    }

    /// The name of a frame's sequence, and the number of its row in that, counted from 0. A frame
    /// that stands for an absent row has the number of the next row.
    pub fn locate(&self, frame: usize) -> Option<(&str, usize)> {
        let index = self.sequences().index_of(frame);
        let start = self.sequences().get(index)?.start;
        let before = &self.marks[..self.marks.partition_point(|mark| mark.frame <= frame)];
        let row = match before.last().filter(|mark| mark.frame >= start) {
            Some(mark) => mark.row + (frame - mark.frame).saturating_sub(mark.absent),
            None => frame - start,
        };
        Some((self.sequence_names.get(index)?, row))
    }

    /// The frames that are rows of the user's tables, in order.
    pub(crate) fn rows(&self) -> impl Iterator<Item = Rows<'_>> {
        let within = |frames: &Range<usize>| {
            let before = |frame| self.marks.partition_point(|mark| mark.frame < frame);
            &self.marks[before(frames.start)..before(frames.end)]
        };
        let sequences = self.sequence_names.iter().zip(self.sequences().iter());
        let runs = sequences.flat_map(move |(sequence, frames)| {
            let (marks, first) = (within(&frames), Mark { frame: frames.start, absent: 0, row: 0 });
            let ends = marks.iter().map(|mark| mark.frame).chain([frames.end]);
            [first].into_iter().chain(marks.iter().copied()).zip(ends).map(move |(mark, end)| {
                Rows { sequence, frames: mark.frame + mark.absent..end, first: mark.row }
            })
        });
        runs.filter(|rows| !rows.frames.is_empty())
    }

    /// The names of the numeric columns, and their values frame by frame. Symbols have none.
    pub fn features(&self) -> (&[String], &[f32]) {
        match &self.values {
            Values::Frames { features, values } => (features, values),
            Values::Symbols(_) => (&[], &[]),
        }
    }

    /// Whether it has true labels.
    pub fn has_labels(&self) -> bool {
        self.labels.is_some()
    }

    /// What reading noticed, in words for the user: gaps, repeated headers and a torn last line.
    pub fn notes(&self) -> Vec<String> {
        self.notes.iter().cloned().chain(self.pace.iter().flat_map(Pace::notes)).collect()
    }

    /// The columns that are not input: text, the time, or any beside a `symbol` column.
    pub fn left_out(&self) -> &[String] {
        &self.left_out
    }

    /// The values of some columns of some frames, frame by frame, with NaN throughout a frame that
    /// lacks one of them.
    pub(crate) fn gather(&self, columns: &[usize], frames: Range<usize>, into: &mut Vec<f32>) {
        let (features, values) = self.features();
        let rows = &values[frames.start * features.len()..frames.end * features.len()];
        let start = into.len();
        if columns.iter().copied().eq(0..features.len()) {
            into.extend_from_slice(rows);
        } else {
            for row in rows.chunks_exact(features.len()) {
                into.extend(columns.iter().map(|&column| row[column]));
            }
        }
        // One look at all of them is faster than one at each, and nearly always enough.
        if is_missing(&into[start..]) {
            let frames = into[start..].chunks_exact_mut(columns.len());
            frames.filter(|frame| is_missing(frame)).for_each(|frame| frame.fill(f32::NAN));
        }
    }

    /// An error that names this recording's file.
    pub(crate) fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error { path: self.source.clone(), ..Error::new(cause) }
    }
}

/// Where sequences of these lengths end.
pub(crate) fn ends_of(lengths: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let ends = lengths.into_iter().scan(0_usize, |end, length| {
        *end = end.saturating_add(length);
        Some(*end)
    });
    ends.collect()
}
