//! Writing tables.

use std::io::{self, Write};

use super::output::spreadsheet_safe;
use crate::{Prediction, Recording};

/// Text as one CSV cell.
fn cell(text: &str) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record([spreadsheet_safe(text).as_bytes()]).expect("memory can be written to");
    let mut bytes = writer.into_inner().expect("memory can be written to");
    bytes.pop();
    bytes
}

/// Writes `sequence,frame,label,confidence` for every frame.
pub fn write_predictions(
    out: impl Write,
    inputs: &Recording,
    labels: &[String],
    prediction: &Prediction,
) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    let labels: Vec<_> = labels.iter().map(|label| cell(label)).collect();
    writeln!(out, "sequence,frame,label,confidence")?;
    for (name, range) in inputs.sequence_names().iter().zip(inputs.sequences().iter()) {
        let name = cell(name);
        for (position, frame) in range.enumerate() {
            out.write_all(&name)?;
            write!(out, ",{position},")?;
            out.write_all(&labels[usize::from(prediction.labels[frame])])?;
            // Formatting an integer is several times faster than formatting a float.
            let confidence = (prediction.confidence[frame] * 1e4).round() as u32;
            writeln!(out, ",{}.{:04}", confidence / 10_000, confidence % 10_000)?;
        }
    }
    out.flush()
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
