use std::io::Write;
use std::path::PathBuf;

use labelfree::files::write_predictions;
use labelfree::{Decode, Prediction, Recording};

use super::Outcome;
use super::terminal::{self, say};

/// Label every frame, as CSV: sequence,frame,label,confidence
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  labelfree predict machine.lfm today.csv --decode lag:10 > labels.csv"
)]
pub struct Predict {
    /// A model from `fit`
    model: PathBuf,
    /// A table with the model's columns, or - for standard input
    inputs: PathBuf,
    #[command(flatten)]
    decoding: Decoding,
}

#[derive(clap::Args)]
pub struct Decoding {
    /// smooth, viterbi, lag:N, filter or frame
    #[arg(long, value_name = "HOW", default_value_t)]
    pub decode: Decode,
}

pub fn note_missing(prediction: &Prediction) {
    if prediction.missing > 0 {
        say(format_args!(
            "note: {} frames lack a value or have a new symbol, and gave no evidence",
            prediction.missing
        ));
    }
}

impl Predict {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let (model, inputs) = (terminal::load_model(&self.model)?, Recording::read(&self.inputs)?);
        if model.looks_ahead() && matches!(self.decoding.decode, Decode::Filter | Decode::Lag(_)) {
            say("note: this model scales each sequence as a whole, and here sees only its past; \
                 one fitted with --scaling running is trained for that");
        }
        let prediction = model.predict(&inputs, self.decoding.decode)?;
        note_missing(&prediction);
        Ok(write_predictions(out, &inputs, &model.labels(), &prediction)?)
    }
}
