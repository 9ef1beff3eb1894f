//! Writing tables.

use std::io::{self, Write};

use super::output::spreadsheet_safe;
use crate::Recording;

/// Appends text as one CSV cell, and the comma after it.
fn push_cell(text: &str, line: &mut Vec<u8>) {
    let text = spreadsheet_safe(text);
    let (writer, start) = (&mut csv_core::Writer::new(), line.len());
    // At worst every byte is a quote, which is doubled, between two more.
    line.resize(start + 2 * text.len() + 3, 0);
    let field = writer.field(text.as_bytes(), &mut line[start..]).2;
    let comma = writer.delimiter(&mut line[start + field..]).1;
    line.truncate(start + field + comma);
}

/// Writes `sequence,frame,label,confidence`.
pub(crate) struct PredictionWriter<W> {
    out: W,
    text: Vec<u8>,
    /// Each label as a cell, with the commas around it.
    labels: Vec<Vec<u8>>,
}

impl<W: Write> PredictionWriter<W> {
    const BUFFER: usize = 1 << 16;

    pub fn new(out: W, labels: &[String]) -> Self {
        let cell = |label: &String| {
            let mut cell = vec![b','];
            push_cell(label, &mut cell);
            cell
        };
        let text = b"sequence,frame,label,confidence\n".to_vec();
        Self { out, text, labels: labels.iter().map(cell).collect() }
    }

    /// Writes the class and confidence of consecutive rows of a sequence, from row `first` on.
    pub fn write(
        &mut self,
        sequence: &str,
        first: usize,
        answers: impl Iterator<Item = (u8, f32)>,
    ) -> io::Result<()> {
        let mut name = Vec::new();
        push_cell(sequence, &mut name);
        for (row, (label, confidence)) in (first..).zip(answers) {
            self.text.extend_from_slice(&name);
            self.text.extend_from_slice(itoa::Buffer::new().format(row).as_bytes());
            self.text.extend_from_slice(&self.labels[usize::from(label)]);
            // Four decimals of a probability are several times faster to write than a float.
            let parts = (confidence * 1e4 + 0.5) as u32;
            let digit = |place: u32| b'0' + (parts / place % 10) as u8;
            let [one, a, b, c, d] = [digit(10_000), digit(1000), digit(100), digit(10), digit(1)];
            self.text.extend_from_slice(&[one, b'.', a, b, c, d, b'\n']);
            if self.text.len() >= Self::BUFFER {
                self.flush()?;
            }
        }
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.write_all(&self.text)?;
        self.text.clear();
        self.out.flush()
    }
}

/// Writes a recording of real-valued frames, with its true labels if it has any.
pub fn write_frames(out: impl Write, recording: &Recording) -> io::Result<()> {
    let (mut writer, (features, values)) = (csv::Writer::from_writer(out), recording.features());
    let header = ["sequence"].into_iter().chain(recording.has_labels().then_some("label"));
    writer.write_record(
        header
            .chain(features.iter().map(String::as_str))
            .map(|name| spreadsheet_safe(name).into_owned()),
    )?;
    for (name, range) in recording.sequence_names().iter().zip(recording.sequences().iter()) {
        for frame in range {
            let label = recording.labels.as_ref().map(|labels| {
                labels.names.get(labels.codes[frame] as usize).map_or("", String::as_str)
            });
            let text = [name.as_str()]
                .into_iter()
                .chain(label)
                .map(|text| spreadsheet_safe(text).into_owned());
            writer.write_record(text.chain(
                values[frame * features.len()..][..features.len()].iter().map(f32::to_string),
            ))?;
        }
    }
    writer.flush()
}
