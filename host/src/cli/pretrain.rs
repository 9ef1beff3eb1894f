use std::io::Write;
use std::path::PathBuf;

use labelfree::Window;
use labelfree::paper::Optimiser;
use labelfree::pretrain::{Kind, Pretrainer, Visible};
use serde_json::json;

use super::fit::{ScalingKind, window};
use super::inputs::Inputs;
use super::terminal::{self, percent};
use super::{Outcome, layers};

/// Learn features from unlabelled inputs alone: an autoencoder or a belief network
#[derive(clap::Args)]
#[command(after_help = "Examples:
  labelfree pretrain inputs.csv --hidden 256,128 --noise 0.2 --out features.lff
  labelfree pretrain inputs.csv --hidden 256,128 --rbm --out features.lff
  labelfree fit inputs.csv --prior machine.toml --pretrained features.lff --out machine.lfm")]
pub struct Pretrain {
    #[command(flatten)]
    inputs: Inputs,
    /// Where to write the layers, for `fit --pretrained`
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The size of each layer; several make a stacked autoencoder, or a deep belief network
    #[arg(long, value_name = "N,…", value_delimiter = ',', value_parser = layers::units, required = true)]
    hidden: Vec<usize>,
    /// Make a denoising autoencoder, by hiding this fraction of each layer's inputs
    #[arg(long, value_name = "X", default_value_t = 0.0, conflicts_with = "rbm")]
    noise: f32,
    /// Train each layer as a restricted Boltzmann machine, not as an autoencoder
    #[arg(long)]
    rbm: bool,
    /// How the first machine takes the frames [default: binary if every value is 0 or 1]
    #[arg(long, value_name = "KIND", requires = "rbm")]
    visible: Option<VisibleKind>,
    /// The passes over the frames, for each stage
    #[arg(long, value_name = "N", default_value_t = Pretrainer::EPOCHS)]
    epochs: usize,
    /// The rule for the steps
    #[arg(long, value_name = "RULE", default_value = "adagrad")]
    optimiser: Optimiser,
    /// The step size [default: one that suits the model and the rule]
    #[arg(long, value_name = "X")]
    rate: Option<f32>,
    /// Whose mean and spread the features are scaled by, here and in the fit
    #[arg(long, value_name = "KIND", default_value = "fixed")]
    scaling: ScalingKind,
    /// The rows are raw samples, and each N of them make one frame, as in the fit
    #[arg(long, value_name = "N", value_parser = window)]
    window: Option<Window>,
    /// The same seed gives the same layers
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum VisibleKind {
    /// Values from 0 to 1, as the chance of a bit
    Binary,
    /// Any values, standardised
    Gaussian,
}

impl Pretrain {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let Self { noise, epochs, optimiser, rate, seed, .. } = self;
        terminal::check_output(&self.out, self.inputs.paths())?;
        let visible = self.visible.map(|kind| match kind {
            VisibleKind::Binary => Visible::Binary,
            VisibleKind::Gaussian => Visible::Gaussian,
        });
        let kind = if self.rbm { Kind::Boltzmann { visible } } else { Kind::Autoencoder { noise } };
        let (units, scaling) = (&self.hidden, self.scaling.into());
        let pretrainer = Pretrainer { kind, units, epochs, optimiser, rate, scaling, seed };
        let mut inputs = self.inputs.read()?;
        if let Some(window) = self.window {
            inputs = inputs.windowed(window)?;
        }
        let trained =
            terminal::with_progress(|progress| pretrainer.train_with_progress(&inputs, progress))?;
        trained.features.save(&self.out)?;
        if self.json {
            return Ok(terminal::json(out, &json!({ "stages": trained.stages }))?);
        }
        writeln!(out, "The share of held-out frames' variance that is not reconstructed:\n")?;
        let rows = trained
            .stages
            .into_iter()
            .map(|stage| [stage.name, percent(stage.before), percent(stage.after)]);
        Ok(terminal::table(out, ["stage", "before", "after"], rows)?)
    }
}
