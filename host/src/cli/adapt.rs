use std::io::Write;
use std::path::PathBuf;

use labelfree::{Decision, Fitter};
use serde_json::json;

use super::fit::Learning;
use super::inputs::Inputs;
use super::terminal::{self, say};
use super::{Failure, Outcome, findings};

/// Bring a model up to date from unlabelled inputs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labelfree adapt machine.lfm this-week.csv --out machine-2.lfm")]
pub struct Adapt {
    /// A model from `fit` or `adapt`
    model: PathBuf,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    learning: Learning,
}

impl Adapt {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let learning = &self.learning;
        learning.check_outputs(&self.inputs, &self.model)?;
        let old = terminal::load_model(&self.model)?;
        let (inputs, prior) = (self.inputs.read_for(&old)?, old.prior());
        let known = learning.read_known(&inputs, &prior)?;
        let fitter = Fitter::new(&prior).seed(learning.seed).known(&known);
        let adaptation =
            terminal::with_progress(|progress| fitter.progress(progress).adapt(&old, &inputs))?;
        let (fit, [old_score, new_score]) = (&adaptation.fit, adaptation.scores);
        let written = adaptation.model().or(learning.force.then(|| fit.forced()));
        written.map_or(Ok(()), |model| model.save(&learning.out))?;
        if !matches!(adaptation.decision, Decision::Kept | Decision::Idle)
            || learning.wants_report()
        {
            learning.tell(fit, &inputs)?;
        }

        let summary = match adaptation.decision {
            Decision::Replaced => {
                "replaced: the new model is trusted, and better on held-out frames"
            }
            Decision::Kept => "kept: no new model is clearly better on held-out frames",
            Decision::Idle => "kept: the input is idle, so there is nothing to learn from it",
            Decision::Untrusted => {
                "refused: the old model may no longer fit, and no new one is trusted"
            }
            Decision::Incomplete => {
                "refused: a new model would be better, but would forget classes that this input lacks"
            }
        };
        let printed = if learning.json {
            let verdict = written.unwrap_or(fit.forced()).verdict().to_string();
            let scores = json!({ "old": old_score, "new": new_score });
            terminal::json(
                out,
                &json!({ "verdict": verdict, "decision": adaptation.decision, "scores": scores, "fit": findings::Json::of(fit) }),
            )
        } else {
            writeln!(out, "{summary} (old {old_score:.3}, new {new_score:.3})").and_then(|()| {
                if adaptation.decision == Decision::Untrusted {
                    findings::print(out, fit)
                } else {
                    Ok(())
                }
            })
        };
        if written.is_none() {
            say("no model was written; --force writes the new one anyway");
            return Err(Failure::Untrusted);
        }
        Ok(printed?)
    }
}
