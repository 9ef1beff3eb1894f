use std::io::Write;
use std::path::{Path, PathBuf};

use labelfree::export::{self, Form, Language};
use labelfree::{Decode, Error, Model, Prior, Recording, files};
use serde::Serialize;

use super::Outcome;
use super::inputs::Inputs;
use super::predict::note_missing;
use super::terminal::{self, percent};

/// Write a model or a prior for firmware: a Rust module, a C header or plain bytes
#[derive(clap::Args)]
#[command(after_help = "Examples:
  labelfree export machine.lfm --lag 5 --out src/machine.rs
  labelfree export machine.lfm --integer --out machine.h --check test.csv
  labelfree export --prior machine.toml --out src/machine.rs")]
#[command(mut_arg("inputs", as_check))]
pub struct Export {
    #[command(flatten)]
    source: Source,
    /// Where to write it: .rs for Rust, .h for C and C++, .bin for the bytes alone
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Let each answer wait for this many later frames, which makes it better
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with_all = ["integer", "prior", "labels"])]
    lag: usize,
    /// Use no floating point: 16-bit weights, with an integer softmax and filter
    #[arg(long, conflicts_with_all = ["prior", "labels"])]
    integer: bool,
    /// The start of every identifier in a C header [default: the file's name]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    check: Inputs,
    /// Export a model that scales each sequence as a whole, although a stream cannot
    #[arg(long, conflicts_with_all = ["prior", "labels"])]
    force: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// Makes the inputs an option.
fn as_check(inputs: clap::Arg) -> clap::Arg {
    let help = "Run the device's code over this table or folder, and compare with `predict` and any `label` column";
    let option = inputs.long("check").value_name("FILE").num_args(1).required(false);
    option.help(help).conflicts_with_all(["prior", "labels"])
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Source {
    /// A model from `fit`
    model: Option<PathBuf>,
    /// A TOML state machine or a CSV transition matrix, for a device that learns
    #[arg(long, value_name = "FILE")]
    prior: Option<PathBuf>,
    /// The same, from label sequences: `sequence,label`
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
}

#[derive(Default, Serialize)]
struct Summary {
    verdict: Option<String>,
    flash_bytes: usize,
    ram_bytes: Option<usize>,
    /// Of the rows of `--check`, the fraction that the device and the host's smoothing label differently.
    disagreement: Option<f64>,
    device_error: Option<f64>,
    host_error: Option<f64>,
}

impl Summary {
    fn check(&mut self, model: &Model, export: &export::Export<'_>, table: &Recording) -> Outcome {
        let (device, host) = (export.predict(table)?, model.predict(table, Decode::Smooth)?);
        note_missing(&device);
        let differing = device.labels.iter().zip(&host.labels).filter(|(a, b)| a != b).count();
        self.disagreement = Some(differing as f64 / table.frames() as f64);
        if table.has_labels() {
            let scored = model.evaluate(table, Decode::Smooth)?;
            let right = device.labels.iter().zip(&scored.truth).filter(|(a, b)| a == b).count();
            self.device_error = Some(1.0 - right as f64 / scored.frames as f64);
            self.host_error = Some(scored.error);
        }
        Ok(())
    }
}

impl Export {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let Source { model, prior, labels } = &self.source;
        let inputs = [model, prior, labels].into_iter().flatten();
        terminal::check_output(&self.out, inputs.map(PathBuf::as_path).chain(self.check.paths()))?;
        let language = self.language()?;
        let loaded = model.as_deref().map(terminal::load_model).transpose()?;
        let export = match (model.as_deref().zip(loaded.as_ref()), prior, labels) {
            (Some((path, model)), ..) => {
                self.of_model(model).map_err(|error| error.in_file(path))?
            }
            (_, Some(path), _) => export::Export::prior(&Prior::read(path)?)?,
            (.., path) => {
                let path = path.as_ref().expect("clap requires one of them");
                export::Export::prior(&Prior::read_labels(path)?)?
            }
        };
        let contents = match language {
            Some(language) => export.source(language, &self.name())?.into_bytes(),
            None => export.bytes().to_vec(),
        };
        let mut summary = Summary {
            verdict: loaded.as_ref().map(|model| model.verdict().to_string()),
            flash_bytes: export.bytes().len(),
            ram_bytes: export.ram().map(|(memory, handle)| memory + handle),
            ..Summary::default()
        };
        if let Some(model) = loaded.as_ref().filter(|_| self.check.are_given()) {
            summary.check(model, &export, &self.check.read_for(model)?)?;
        }
        files::replace(&self.out, &contents)?;
        if self.json {
            return Ok(terminal::json(out, &summary)?);
        }
        if let Some(verdict) = summary.verdict {
            writeln!(out, "verdict  {verdict}")?;
        }
        writeln!(out, "flash    {} bytes, beside the code", summary.flash_bytes)?;
        if let Some((memory, handle)) = export.ram() {
            let total = memory + handle;
            writeln!(out, "RAM      {total} bytes: {memory} of memory and a handle of {handle}")?;
        }
        if let Some(fraction) = summary.disagreement.map(percent) {
            writeln!(out, "check    {fraction} of rows differ from the host's smoothed labels")?;
        }
        if let Some((device, host)) = summary.device_error.zip(summary.host_error) {
            writeln!(
                out,
                "error    {} on the device, {} on the host",
                percent(device),
                percent(host)
            )?;
        }
        Ok(())
    }

    fn of_model<'a>(&self, model: &'a Model) -> labelfree::Result<export::Export<'a>> {
        if model.looks_ahead() && !self.force && !self.integer {
            return Err(Error::new(
                "this model scales each sequence as a whole, which a stream cannot; fit it with \
                 --scaling running or fixed, or measure the cost with --force --check FILE",
            ));
        }
        let form = if self.integer { Form::Integer } else { Form::Float { lag: self.lag } };
        export::Export::model(model, form)
    }

    /// `None` for plain bytes.
    fn language(&self) -> labelfree::Result<Option<Language>> {
        let extension = self.out.extension().unwrap_or_default().to_ascii_lowercase();
        let cause = match extension.to_str() {
            Some("h" | "hpp") => return Ok(Some(Language::C)),
            Some("rs" | "bin") if self.name.is_some() => "--name is only for a C header",
            Some("rs") => return Ok(Some(Language::Rust)),
            Some("bin") => return Ok(None),
            _ => "end the name with .rs for Rust, .h for C and C++, or .bin for the bytes alone",
        };
        Err(Error::new(cause).in_file(&self.out))
    }

    fn name(&self) -> String {
        let stem = Path::file_stem(&self.out).unwrap_or_default().to_string_lossy();
        self.name.clone().unwrap_or_else(|| stem.replace(['-', '.', ' '], "_"))
    }
}
