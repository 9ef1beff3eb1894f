use std::borrow::Cow;
use std::io::Write;
use std::path::PathBuf;

use labelfree::labelfree_core::learner::{Shape, Status};
use labelfree::{Accuracy, Error, Model, Prior, Recording, Trace};
use serde_json::json;

use super::inputs::{Inputs, check_pace};
use super::terminal::{self, percent, say};
use super::{Failure, Outcome};

/// Run the device's learner over a log, and show when it would have become trusted
#[derive(clap::Args)]
#[command(after_help = "Examples:
  labelfree replay inputs.csv --prior machine.toml --test test.csv
  labelfree replay later.csv --model machine.lfm --frames 2048 --json")]
pub struct Replay {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    start: Start,
    /// Frames whose labels are given: `sequence,frame,label`
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// A labelled table to score the learner on at the end, without learning from it
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// The frames that a search reads [default: 24 cycles, and at least 2048]
    #[arg(long, value_name = "N")]
    frames: Option<usize>,
    /// The entries of the codebook [default: 5 to 8 for each class]
    #[arg(long, value_name = "N")]
    symbols: Option<usize>,
    /// The most states of the prior [default: 8 for each class]
    #[arg(long, value_name = "N")]
    states: Option<usize>,
    /// The frames by which a label trails the input [default: 5]
    #[arg(long, value_name = "N")]
    lag: Option<usize>,
    /// The most bytes for the learner, besides the stack. States, symbols and frames are cut to fit
    #[arg(long, value_name = "BYTES")]
    ram: Option<usize>,
    /// Chooses the searches' random starts
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// What the learner starts from.
#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Start {
    /// Label sequences from other recordings: `sequence,label`
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// A TOML state machine, or a CSV transition matrix
    #[arg(long, value_name = "FILE")]
    prior: Option<PathBuf>,
    /// A model from `fit`, to keep adapting
    #[arg(long, value_name = "MODEL")]
    model: Option<PathBuf>,
}

impl Replay {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let (inputs, test) =
            (self.inputs.read()?, self.test.as_ref().map(Recording::read).transpose()?);
        if inputs.has_labels() {
            say("note: the `label` column of the inputs is not used");
        }
        let model = self.start.model.as_deref().map(terminal::load_model).transpose()?;
        let mut replay = self.start(model.as_ref(), &inputs)?;
        self.check_ram(replay.shape())?;
        let known = self.known.as_ref().map(|file| inputs.read_known(file, replay.labels()));
        let mut known = known.transpose()?.unwrap_or_default();
        if let Some(window) = model.as_ref().and_then(|model| model.view().window) {
            known = inputs.known_windows(window, &known);
        }
        let frames =
            |rows| model.as_ref().map_or(Ok(Cow::Borrowed(rows)), |model| model.frames(rows));
        let inputs = frames(&inputs)?;
        let trace = replay.run(&inputs, &known)?;
        let accuracy = test.as_ref().map(|test| replay.test(&*frames(test)?)).transpose()?;
        let report = Report { replay: &replay, inputs: &inputs, trace, accuracy };
        if self.json { report.json(out) } else { report.text(out) }?;
        say_advice(replay.status());
        if replay.status() == Status::Trusted { Ok(()) } else { Err(Failure::Untrusted) }
    }

    fn check_ram(&self, shape: Shape) -> labelfree::Result<()> {
        let least = labelfree::Replay::ram(shape);
        match self.ram.filter(|&ram| ram < least) {
            Some(ram) => Err(Error::new(format!(
                "--ram {ram} is too little: this learner needs at least {least} bytes"
            ))),
            None => Ok(()),
        }
    }

    fn start(
        &self,
        model: Option<&Model>,
        inputs: &Recording,
    ) -> labelfree::Result<labelfree::Replay> {
        let shape = |usual: Shape| {
            let shape = Shape {
                frames: self.frames.unwrap_or(usual.frames),
                symbols: self.symbols.unwrap_or(usual.symbols),
                states: self.states.unwrap_or(usual.states),
                lag: self.lag.unwrap_or(usual.lag),
                ..usual
            };
            self.ram.map_or(shape, |ram| labelfree::Replay::within(shape, ram))
        };
        if let Some(model) = model {
            return labelfree::Replay::from_model(model, shape, self.seed);
        }
        let prior = match &self.start {
            Start { labels: Some(file), .. } => Prior::read_labels(file),
            Start { prior, .. } => Prior::read(prior.as_ref().expect("clap requires one of them")),
        }?;
        check_pace(inputs, &prior, None)?;
        labelfree::Replay::from_prior(&prior, inputs, shape, self.seed)
    }
}

fn say_advice(status: Status) {
    say(match status {
        Status::Trusted => return,
        Status::Learning => "the log ended before two searches agreed: record more cycles",
        Status::Ambiguous => {
            "more than one labelling fits: give a few labels with --known, or more --frames"
        }
        Status::NoFit => "the input does not follow the prior: check its order and durations",
        Status::Stale => {
            "the input no longer fits the model, and no search has found a better one yet"
        }
    });
}

struct Report<'a> {
    replay: &'a labelfree::Replay,
    inputs: &'a Recording,
    trace: Trace,
    accuracy: Option<Accuracy>,
}

impl Report<'_> {
    fn json(&self, out: &mut impl Write) -> std::io::Result<()> {
        let Shape { features, classes, states, symbols, frames, lag } = self.replay.shape();
        let event = |event: &labelfree::Event| {
            let (sequence, frame) = self.inputs.locate(event.frame).unwrap_or_default();
            json!({ "after": event.frame + 1, "sequence": sequence, "frame": frame,
                    "status": event.status.to_string(), "new_model": event.is_new_model })
        };
        let trusted = self.trace.events.iter().find(|event| event.is_new_model);
        let report = json!({
            "status": self.replay.status().to_string(),
            "trusted_after": trusted.map(|event| event.frame + 1),
            "searches": self.replay.progress().searches,
            "events": self.trace.events.iter().map(event).collect::<Vec<_>>(),
            "shape": { "features": features, "classes": classes, "states": states,
                       "symbols": symbols, "frames": frames, "lag": lag },
            "features": self.replay.features(),
            "labels": self.replay.labels(),
            "words": self.replay.shape().words(),
            "ram_bytes": labelfree::Replay::ram(self.replay.shape()),
            "checkpoint_bytes": self.replay.shape().checkpoint_bytes(),
            "test": self.accuracy,
        });
        terminal::json(out, &report)
    }

    fn text(&self, out: &mut impl Write) -> std::io::Result<()> {
        let (replay, shape) = (self.replay, self.replay.shape());
        let rows = self.trace.events.iter().map(|event| {
            let (sequence, frame) = self.inputs.locate(event.frame).unwrap_or_default();
            let note = if event.is_new_model { ", with a new model" } else { "" };
            [
                (event.frame + 1).to_string(),
                sequence.into(),
                frame.to_string(),
                format!("{}{note}", event.status),
            ]
        });
        if !self.trace.events.is_empty() {
            terminal::table(out, ["after", "sequence", "frame", "status"], rows)?;
            writeln!(out)?;
        }
        writeln!(out, "status      {} after {} frames", replay.status(), self.inputs.frames())?;
        writeln!(out, "searches    {}", replay.progress().searches)?;
        writeln!(out, "shape       {shape:?}")?;
        writeln!(
            out,
            "RAM         {} words; at most {} bytes in all, and the stack",
            shape.words(),
            labelfree::Replay::ram(shape)
        )?;
        writeln!(out, "checkpoint  {} bytes", shape.checkpoint_bytes())?;
        let Some(accuracy) = &self.accuracy else { return Ok(()) };
        writeln!(
            out,
            "test error  {}, balanced {}\n",
            percent(accuracy.error),
            percent(accuracy.balanced_error)
        )?;
        let recalls = replay.labels().iter().zip(&accuracy.recall);
        terminal::table(
            out,
            ["label", "recall"],
            recalls.map(|(label, recall)| [label.clone(), recall.map_or("-".into(), percent)]),
        )
    }
}
