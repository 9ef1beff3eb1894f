use std::io::Write;
use std::path::PathBuf;

use labelfree::names::listed;
use labelfree::{Model, Window};
use labelfree_core::model::Input;
use labelfree_core::network::{Activation, Layer};
use labelfree_core::scaling::Scaling;
use serde::Serialize;

use super::Outcome;
use super::terminal::{self, percent};

/// Show what a model holds
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labelfree inspect machine.lfm")]
pub struct Inspect {
    /// A model from `fit`
    model: PathBuf,
    /// Print the result as JSON, with every feature's name
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Contents<'a> {
    verdict: String,
    bytes: usize,
    input: &'static str,
    features: Vec<&'a str>,
    /// The rows of raw samples in a frame.
    window: Option<usize>,
    /// From the input up.
    hidden: Vec<Hidden>,
    frame_seconds: Option<f32>,
    evidence_weight: f32,
    states: usize,
    links: usize,
    classes: Vec<Class<'a>>,
}

#[derive(Serialize)]
struct Hidden {
    units: usize,
    activation: &'static str,
    /// Whether it was pretrained, and no fit changes it.
    frozen: bool,
}

impl Hidden {
    fn of(layer: &Layer) -> Self {
        let activation = match layer.activation() {
            Activation::Linear => "linear",
            Activation::Rectified => "rectified",
            Activation::Logistic => "logistic",
        };
        Self { units: layer.units(), activation, frozen: layer.is_frozen() }
    }
}

#[derive(Serialize)]
struct Class<'a> {
    label: &'a str,
    /// Of the fitted input; zero if the class was not seen.
    share: f32,
    /// By the prior, in frames. An open-ended state has none.
    mean_run: Option<f32>,
    /// The likeliest successors first.
    next: Vec<(&'a str, f32)>,
}

impl<'a> Contents<'a> {
    fn of(model: &'a Model) -> Self {
        let view = model.view();
        let (prior, classes) = (view.prior, view.prior.classes());
        let mut rates = vec![0.0; classes * classes];
        prior.run_rates(&mut rates);
        let class = |(class, (label, rates)): (usize, (&'a str, &[f32]))| {
            let total: f32 = rates.iter().sum();
            let mut next: Vec<_> = view
                .labels
                .iter()
                .zip(rates)
                .filter(|(_, rate)| **rate > 0.0)
                .map(|(label, rate)| (label, rate / total))
                .collect();
            next.sort_by(|a, b| b.1.total_cmp(&a.1));
            let mean_run = (!prior.is_open_ended(class)).then(|| prior.duration(class).0);
            Class { label, share: view.shares[class], mean_run, next }
        };
        Self {
            verdict: view.verdict.to_string(),
            bytes: model.as_bytes().len(),
            input: match view.input {
                Input::Symbols => "symbols",
                Input::Frames { scaling: Scaling::Fixed, .. } => "frames, with fixed scaling",
                Input::Frames { scaling: Scaling::PerSequence, .. } => {
                    "frames, each sequence scaled by itself"
                }
                Input::Frames { scaling: Scaling::Running, .. } => {
                    "frames, each sequence scaled by its own past"
                }
            },
            features: view.features.iter().collect(),
            window: view.window.map(Window::length),
            hidden: view.predictor.hidden.layers().iter().map(Hidden::of).collect(),
            frame_seconds: view.frame_seconds,
            evidence_weight: view.evidence_weight,
            states: prior.states(),
            links: prior.links().len(),
            classes: view.labels.iter().zip(rates.chunks(classes)).enumerate().map(class).collect(),
        }
    }
}

impl Inspect {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        const SUCCESSORS_SHOWN: usize = 4;
        let model = Model::load(&self.model)?;
        let contents = Contents::of(&model);
        if self.json {
            return Ok(terminal::json(out, &contents)?);
        }
        writeln!(out, "verdict   {}", contents.verdict)?;
        writeln!(out, "size      {} bytes", contents.bytes)?;
        writeln!(out, "input     {}", contents.input)?;
        writeln!(out, "reads     {}", listed(model.columns()))?;
        if let Some(rows) = contents.window {
            writeln!(
                out,
                "window    {rows} rows, which give {} features",
                contents.features.len()
            )?;
        }
        for Hidden { units, activation, frozen } in &contents.hidden {
            let note = if *frozen { ", pretrained and frozen" } else { "" };
            writeln!(out, "hidden    {units} {activation} units{note}")?;
        }
        if let Some(seconds) = contents.frame_seconds {
            writeln!(out, "frame     {seconds} s")?;
        }
        let Contents { states, links, evidence_weight, .. } = contents;
        writeln!(
            out,
            "prior     {states} states, {links} links, evidence weight {evidence_weight:.2}\n"
        )?;
        let rows = contents.classes.iter().map(|class| {
            let next = class
                .next
                .iter()
                .take(SUCCESSORS_SHOWN)
                .map(|(label, p)| format!("{label} {:.0}%", 100.0 * p));
            [
                class.label.to_owned(),
                if class.share > 0.0 { percent(class.share.into()) } else { "unseen".into() },
                class.mean_run.map_or("open".into(), |frames| format!("{frames:.1}")),
                next.collect::<Vec<_>>().join(", "),
            ]
        });
        Ok(terminal::table(out, ["label", "share", "mean run", "next"], rows)?)
    }
}
