use std::io::Write;
use std::path::PathBuf;

use labelfree::names::listed;
use labelfree::{Fitter, Prior, Recording, Verdict};

use super::terminal::{self, say};
use super::{Failure, Outcome};

/// Learn a model from unlabelled inputs and a prior
#[derive(clap::Args)]
#[command(after_help = "Examples:
  labelfree fit inputs.csv --prior machine.toml --out machine.lfm
  labelfree fit inputs.csv --labels elsewhere.csv --out machine.lfm --json")]
pub struct Fit {
    /// A table of frames or of symbols, with an optional `sequence` column
    inputs: PathBuf,
    #[command(flatten)]
    source: PriorSource,
    /// Where to write the model
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// The same seed gives the same model
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Write the model even if it is not trusted
    #[arg(long)]
    force: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// Where a prior comes from.
#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct PriorSource {
    /// Label sequences from other recordings: `sequence,label`
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// A TOML state machine, or a CSV transition matrix
    #[arg(long, value_name = "FILE")]
    prior: Option<PathBuf>,
}

impl PriorSource {
    pub fn path(&self) -> &std::path::Path {
        self.labels.as_deref().or(self.prior.as_deref()).expect("clap requires one of them")
    }

    pub fn read(&self) -> labelfree::Result<Prior> {
        if self.labels.is_some() {
            Prior::read_labels(self.path())
        } else {
            Prior::read(self.path())
        }
    }
}

impl Fit {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        terminal::check_output(&self.out, [&self.inputs, self.source.path()])?;
        let (prior, inputs) = (self.source.read()?, Recording::read(&self.inputs)?);
        if inputs.has_labels() {
            say("note: the `label` column of the inputs is not used");
        }
        let fit = terminal::with_progress(|progress| {
            Fitter::new(&prior).seed(self.seed).progress(progress).fit(&inputs)
        })?;
        let left_out = listed(inputs.left_out().iter().chain(&fit.clocks).map(String::as_str));
        if !left_out.is_empty() {
            say(format_args!("note: left out, as text, clocks or counters: {left_out}"));
        }
        let is_written = self.force || fit.verdict() == Verdict::Trusted;
        if is_written {
            fit.forced().save(&self.out)?;
        }
        match self.json {
            true => {
                terminal::json(out, &serde_json::json!({ "verdict": fit.verdict().to_string() }))?
            }
            false => writeln!(out, "verdict: {}", fit.verdict())?,
        }
        if is_written { Ok(()) } else { Err(Failure::Untrusted) }
    }
}
