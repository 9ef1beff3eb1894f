//! Labelling tables as they are read, in constant memory where the decoding allows it.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::ops::Range;

use super::Decode;
use super::labeller::{Answer, Labeller, tabulated};
use crate::encoder::Encoder;
use crate::files::PredictionWriter;
use crate::memory::Memory;
use crate::window::Framer;
use crate::{Error, Model, Reader, Recording, Result};

/// What [`Model::write_predictions`] noticed.
#[derive(Clone, Debug)]
pub struct Labelled {
    /// Frames that gave no evidence.
    pub missing: usize,
    /// As [`Recording::notes_for`].
    pub notes: Vec<String>,
}

impl Model {
    /// Labels the rows that `inputs` reads, as a table of `sequence,frame,label,confidence`.
    ///
    /// Unless the decoding or the model's scaling needs whole sequences, it holds no more than a
    /// few blocks of rows, and flushes each answer as soon as a pipe has given the rows for it. The
    /// table is the same either way. The error type tells bad input from a failure to write.
    pub fn write_predictions<E>(
        &self,
        inputs: Reader,
        decode: Decode,
        out: impl Write + Send,
    ) -> Result<Labelled, E>
    where
        E: From<Error> + From<io::Error> + Send,
    {
        let (reader, mut writer) =
            (inputs.for_model(self), PredictionWriter::new(out, &self.labels()));
        if !(decode.is_causal() || decode == Decode::Frame && !self.looks_ahead()) {
            let inputs = reader.read()?;
            let prediction = self.predict(&inputs, decode)?;
            for rows in inputs.rows() {
                let answer =
                    |frame: usize| (prediction.labels[frame], prediction.confidence[frame]);
                writer.write(rows.sequence, rows.first, rows.frames.map(answer))?;
            }
            writer.flush()?;
            return Ok(Labelled { missing: prediction.missing, notes: inputs.notes_for(self) });
        }
        let table = &mut Memory::default();
        let mut stream = Stream::new(tabulated(self.view(), table)?, self.columns(), decode);
        let whole = reader.stream(|piece, continues| {
            stream.push(piece, continues)?;
            Ok::<_, E>(stream.write(&mut writer)?)
        })?;
        stream.finish()?;
        stream.write(&mut writer)?;
        Ok(Labelled { missing: stream.labeller.take_missing(), notes: whole.notes_for(self) })
    }
}

/// The state between two pieces of a recording. Its rows are counted from the first piece on,
/// with those that a time column shows to be absent.
struct Stream<'a> {
    model: labelfree_core::Model<'a>,
    labeller: Labeller<'a>,
    framer: Option<Framer>,
    columns: Vec<&'a str>,
    /// The rows that were pushed.
    pushed: usize,
    /// The rows that are not yet written: their sequence, and their first number in it.
    waiting: VecDeque<(String, usize, Range<usize>)>,
    answers: Answers,
}

/// An answer for each row from `first` on.
#[derive(Default)]
struct Answers {
    first: usize,
    rows: Vec<Answer>,
    rows_per_frame: usize,
    latest: Answer,
}

impl Answers {
    fn push(&mut self, answer: Answer) {
        self.rows.extend(std::iter::repeat_n(answer, self.rows_per_frame));
        self.latest = answer;
    }
}

impl<'a> Stream<'a> {
    fn new(model: labelfree_core::Model<'a>, columns: Vec<&'a str>, decode: Decode) -> Self {
        let rows_per_frame = model.window.map_or(1, |window| window.length());
        Self {
            model,
            labeller: Labeller::new(model, decode),
            framer: model.window.map(|window| Framer::new(window, &columns)),
            columns,
            pushed: 0,
            waiting: VecDeque::new(),
            answers: Answers { rows_per_frame, ..Answers::default() },
        }
    }

    fn push(&mut self, piece: &Recording, continues: bool) -> Result<()> {
        let offset = self.pushed;
        self.waiting.extend(piece.rows().map(|rows| {
            (
                rows.sequence.to_owned(),
                rows.first,
                offset + rows.frames.start..offset + rows.frames.end,
            )
        }));
        let encoder = self.framer.is_none().then(|| self.encoder(piece)).transpose()?;
        for rows in piece.sequences().iter() {
            if (rows.start > 0 || !continues) && self.pushed > 0 {
                self.finish()?;
            }
            self.pushed += rows.len();
            if let Some(encoder) = &encoder {
                self.labeller.push(encoder, rows, |answer| self.answers.push(answer))?;
            } else if let Some(framer) = &mut self.framer {
                framer.push(piece, &piece.columns(self.columns.iter().copied())?, rows)?;
                self.label_windows()?;
            }
        }
        Ok(())
    }

    fn encoder<'r>(&self, frames: &'r Recording) -> Result<Encoder<'r>>
    where
        'a: 'r,
    {
        Encoder::new(frames, self.model.input, self.model.features.iter())
    }

    fn label_windows(&mut self) -> Result<()> {
        let Some(frames) = self.framer.as_mut().and_then(Framer::take) else { return Ok(()) };
        let encoder = self.encoder(&frames)?;
        self.labeller.push(&encoder, 0..frames.frames(), |answer| self.answers.push(answer))
    }

    /// Ends a sequence. Its last rows, if they do not fill a window, get the answer before them.
    fn finish(&mut self) -> Result<()> {
        self.framer.iter_mut().for_each(Framer::finish);
        self.label_windows()?;
        self.labeller.finish(|answer| self.answers.push(answer))?;
        self.answers.rows.resize(self.pushed - self.answers.first, self.answers.latest);
        Ok(())
    }

    /// Writes and forgets every row that has its answer.
    fn write(&mut self, writer: &mut PredictionWriter<impl Write>) -> io::Result<()> {
        let Answers { first, rows: answers, .. } = &mut self.answers;
        let answered = *first + answers.len();
        while let Some((sequence, number, rows)) = self.waiting.front_mut()
            && rows.start < answered
        {
            let ready = &answers[rows.start - *first..rows.end.min(answered) - *first];
            writer.write(sequence, *number, ready.iter().copied())?;
            (*number, rows.start) = (*number + ready.len(), rows.start + ready.len());
            if rows.start == rows.end {
                self.waiting.pop_front();
            }
        }
        *first = answered;
        answers.clear();
        writer.flush()
    }
}
