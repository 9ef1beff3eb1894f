use std::io::Write;
use std::path::PathBuf;

use labelfree::Recording;
use labelfree::names::listed;

use super::Outcome;
use super::predict::{Decoding, note_missing};
use super::terminal::{self, percent, say};

/// Score a model against true labels
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labelfree eval machine.lfm test.csv --json")]
pub struct Eval {
    /// A model from `fit`
    model: PathBuf,
    /// A table with the model's columns and a `label` column
    test: PathBuf,
    #[command(flatten)]
    decoding: Decoding,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Eval {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let (model, test) = (terminal::load_model(&self.model)?, Recording::read(&self.test)?);
        let evaluation = model.evaluate(&test, self.decoding.decode)?;
        note_missing(&evaluation.prediction);
        let foreign = listed(
            evaluation.classes.iter().skip(model.labels().len()).map(|class| class.label.as_str()),
        );
        if !foreign.is_empty() {
            say(format_args!(
                "note: the model has no label {foreign}, so those frames count as errors"
            ));
        }
        if self.json {
            return Ok(terminal::json(out, &evaluation)?);
        }
        writeln!(
            out,
            "error           {} of {} frames ({})",
            percent(evaluation.error),
            evaluation.frames,
            self.decoding.decode
        )?;
        writeln!(out, "frame error     {}", percent(evaluation.frame_error))?;
        writeln!(out, "balanced error  {}\n", percent(evaluation.balanced_error))?;
        let rows = evaluation.classes.into_iter().map(|class| {
            let [frames, runs, missed, spurious] =
                [class.frames, class.runs, class.missed_runs, class.false_runs]
                    .map(|n| n.to_string());
            [class.label, frames, class.recall.map_or("-".into(), percent), runs, missed, spurious]
        });
        Ok(terminal::table(out, ["label", "frames", "recall", "runs", "missed", "false"], rows)?)
    }
}
