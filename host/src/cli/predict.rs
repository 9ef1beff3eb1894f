use std::io::Write;
use std::path::PathBuf;

use labelfree::{Decode, Prediction};

use super::inputs::{Inputs, say_notes};
use super::terminal::{self, say};
use super::{Failure, Outcome};

/// Label every frame, as CSV: sequence,frame,label,confidence
#[derive(clap::Args)]
#[command(after_help = "Examples:
  labelfree predict machine.lfm today.csv > labels.csv
  logger | labelfree predict machine.lfm - --decode lag:10")]
pub struct Predict {
    /// A model from `fit`
    model: PathBuf,
    #[command(flatten)]
    inputs: Inputs,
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
    say_missing(prediction.missing);
}

fn say_missing(frames: usize) {
    if frames > 0 {
        say(format_args!(
            "note: {frames} frames lack a value or have a new symbol, and gave no evidence"
        ));
    }
}

impl Predict {
    pub fn run(self, out: &mut (impl Write + Send)) -> Outcome {
        let (model, decode) = (terminal::load_model(&self.model)?, self.decoding.decode);
        if model.looks_ahead() && decode.is_causal() {
            say("note: this model scales each sequence as a whole, and here sees only its past; \
                 one fitted with --scaling running is trained for that");
        }
        let labelled = model.write_predictions::<Failure>(self.inputs.reader(), decode, out)?;
        say_notes(&labelled.notes);
        say_missing(labelled.missing);
        Ok(())
    }
}
