use std::io::Write;
use std::path::{Path, PathBuf};

use labelfree::{Fitter, Known, Prior, Recording, Verdict, Window, files, report};
use labelfree_core::scaling::Scaling;

use super::inputs::{Inputs, check_pace};
use super::layers::LayerOptions;
use super::method::MethodOptions;
use super::terminal::{self, say};
use super::{Failure, Outcome, findings};

/// Learn a model from unlabelled inputs and a prior
#[derive(clap::Args)]
#[command(after_help = "Examples:
  labelfree fit inputs.csv --prior machine.toml --out machine.lfm --report fit.html
  labelfree fit inputs.csv --labels elsewhere.csv --known few.csv --out machine.lfm
  labelfree fit inputs.csv --labels elsewhere.csv --hidden 128 --out machine.lfm")]
pub struct Fit {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    source: PriorSource,
    #[command(flatten)]
    learning: Learning,
    /// Whose mean and spread the features are scaled by [default: fixed, unless sequence is clearly better]
    #[arg(long, value_name = "KIND")]
    scaling: Option<ScalingKind>,
    /// The rows are raw samples, and each N of them make one frame of the prior
    #[arg(long, value_name = "N", value_parser = window)]
    window: Option<Window>,
    #[command(flatten)]
    layers: LayerOptions,
    #[command(flatten)]
    method: MethodOptions,
}

pub fn window(text: &str) -> Result<Window, String> {
    let window = text.parse().ok().and_then(Window::new);
    window.ok_or_else(|| format!("use a number of rows from 2 to {}", Window::LONGEST))
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ScalingKind {
    /// Those of the fitted inputs
    Fixed,
    /// Each whole sequence's own
    Sequence,
    /// Each sequence's own so far, as a device can compute them
    Running,
}

impl From<ScalingKind> for Scaling {
    fn from(kind: ScalingKind) -> Self {
        match kind {
            ScalingKind::Fixed => Self::Fixed,
            ScalingKind::Sequence => Self::PerSequence,
            ScalingKind::Running => Self::Running,
        }
    }
}

/// The options that `fit` and `adapt` share.
#[derive(clap::Args)]
pub struct Learning {
    /// Where to write the model
    #[arg(long, value_name = "MODEL")]
    pub out: PathBuf,
    /// Frames whose labels are given: `sequence,frame,label`
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Also write a page that shows the fit, whatever its verdict
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// The same seed gives the same model
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Write the new model even if it is not trusted
    #[arg(long)]
    pub force: bool,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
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
    pub fn path(&self) -> &Path {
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

impl Learning {
    /// Refuses outputs that would replace each other, the known frames, `inputs` or `other`.
    pub fn check_outputs(&self, inputs: &Inputs, other: &Path) -> labelfree::Result<()> {
        let inputs = inputs.paths().chain([other]).chain(self.known.as_deref());
        terminal::check_output(&self.out, inputs.clone().chain(self.report.as_deref()))?;
        self.report.as_deref().map_or(Ok(()), |report| terminal::check_output(report, inputs))
    }

    pub fn read_known(&self, inputs: &Recording, prior: &Prior) -> labelfree::Result<Vec<Known>> {
        if inputs.has_labels() {
            say("note: the `label` column of the inputs is not used");
        }
        self.known.as_ref().map_or(Ok(Vec::new()), |path| inputs.read_known(path, prior.labels()))
    }

    pub fn wants_report(&self) -> bool {
        self.report.is_some()
    }

    /// Says what the fit noticed, and writes the report if one is wanted.
    pub fn tell(&self, fit: &labelfree::Fit, inputs: &Recording) -> labelfree::Result<()> {
        fit.findings.notes().iter().for_each(|note| say(format_args!("note: {note}")));
        self.report
            .as_ref()
            .map_or(Ok(()), |path| files::replace(path, report::of_fit(fit, inputs)?.as_bytes()))
    }
}

impl Fit {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let (learning, published) = (&self.learning, self.method.published());
        learning.check_outputs(&self.inputs, self.source.path())?;
        self.layers.path().map_or(Ok(()), |path| learning.check_outputs(&self.inputs, path))?;
        let prior = match self.source.labels.as_ref().zip(self.window) {
            Some((labels, window)) => Prior::read_windowed_labels(labels, window)?,
            None => self.source.read()?,
        };
        let inputs = self.inputs.read()?;
        check_pace(&inputs, &prior, self.window)?;
        let mut known = learning.read_known(&inputs, &prior)?;
        let windows = self.window.map(|window| inputs.windowed(window)).transpose()?;
        if let Some(window) = self.window {
            known = inputs.known_windows(window, &known);
        }
        let (scaling, layers) = (self.scaling.map(Scaling::from), self.layers.load()?);
        let fitter = Fitter::new(&prior).seed(learning.seed).known(&known).scaling(scaling);
        let fitter = layers.apply(fitter);
        let frames = windows.as_ref().unwrap_or(&inputs);
        let mut fit = terminal::with_progress(|progress| match &published {
            None => fitter.progress(progress).fit(frames),
            Some(method) => fitter.progress(progress).fit_published(method, frames),
        })?;
        if let Some(window) = self.window {
            fit = fit.with_window(window)?;
        }
        let is_written = learning.force || fit.verdict() == Verdict::Trusted;
        if is_written {
            fit.forced().save(&learning.out)?;
        }
        learning.tell(&fit, &inputs)?;
        let printed = match learning.json {
            true => terminal::json(out, &findings::Json::of(&fit)),
            false => findings::print(out, &fit),
        };
        if !is_written {
            say(format_args!(
                "no model was written, because the verdict is {}; --force writes it anyway",
                fit.verdict()
            ));
            return Err(Failure::Untrusted);
        }
        Ok(printed?)
    }
}
