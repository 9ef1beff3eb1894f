use std::io::Write;
use std::path::PathBuf;

use indexmap::IndexMap;
use labelfree::files;
use labelfree::verify::{self, Check, TOLERANCE};

use super::inputs::Inputs;
use super::{Failure, Outcome, terminal};

/// Compare the core's arithmetic with a plain f64 reference, on every kernel of this processor
#[derive(clap::Args)]
#[command(after_help = "Examples:
  labelfree verify
  labelfree verify machine.lfm today.csv")]
#[command(mut_arg("inputs", |inputs| inputs.required(false)))]
pub struct Verify {
    /// A model to check, in place of random problems
    #[arg(requires = "inputs")]
    model: Option<PathBuf>,
    #[command(flatten)]
    inputs: Inputs,
    /// Chooses the random problems
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with = "model")]
    seed: u64,
    /// Write every problem and every result as JSON, for another program to check
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Verify {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        if let Some(path) = &self.cases {
            terminal::check_output(path, self.inputs.paths().chain(self.model.as_deref()))?;
        }
        let cases = match self.model.as_deref().map(terminal::load_model).transpose()? {
            Some(model) => verify::of_model(&model, &self.inputs.read_for(&model)?)?,
            None => verify::built_in(self.seed)?,
        };
        if let Some(path) = &self.cases {
            files::replace(path, &serde_json::to_vec(&cases).map_err(labelfree::Error::new)?)?;
        }
        let checks = verify::summarise(&cases);
        let failed = checks.iter().filter(|check| !check.passes()).count();
        if self.json {
            let result = serde_json::json!({ "passed": failed == 0, "tolerance": TOLERANCE, "checks": checks });
            terminal::json(out, &result)?;
        } else {
            terminal::table(out, ["quantity", "largest error", "kernels"], rows(&checks))?;
            let passed = checks.len() - failed;
            writeln!(out, "\n{passed} of {} checks are within {TOLERANCE:e}", checks.len())?;
        }
        if failed == 0 { Ok(()) } else { Err(Failure::Untrusted) }
    }
}

/// A row for each quantity, which marks the kernels that fail.
fn rows(checks: &[Check]) -> impl Iterator<Item = [String; 3]> {
    let mut quantities = IndexMap::<_, (f64, Vec<String>)>::new();
    for check in checks {
        let (largest, kernels) = quantities.entry(check.quantity).or_default();
        *largest = largest.max(check.error);
        kernels.push(format!("{}{}", check.kernel, if check.passes() { "" } else { " FAILS" }));
    }
    let rows = quantities.into_iter();
    rows.map(|(name, (error, kernels))| [name.into(), format!("{error:.1e}"), kernels.join(", ")])
}
