use std::io::Write;
use std::path::PathBuf;

use labelfree::names::listed;
use labelfree::{files, report};

use super::Outcome;
use super::inputs::Inputs;
use super::predict::{Decoding, note_missing};
use super::terminal::{self, percent, say};

/// Score a model against the `label` column of its inputs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labelfree eval machine.lfm test.csv --json")]
pub struct Eval {
    /// A model from `fit`
    model: PathBuf,
    #[command(flatten)]
    test: Inputs,
    #[command(flatten)]
    decoding: Decoding,
    /// Also write a page with the signals, the labels and the confusion matrix
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Eval {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        if let Some(report) = &self.report {
            terminal::check_output(report, self.test.paths().chain([self.model.as_path()]))?;
        }
        let model = terminal::load_model(&self.model)?;
        let test = self.test.read_for(&model)?;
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
        if let Some(path) = &self.report {
            files::replace(path, report::of_evaluation(&model, &test, &evaluation)?.as_bytes())?;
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
