//! A whole fit: it lends the core's stages memory and threads, in the order of `docs/method.md`.

mod activity;
mod adapt;
mod continuity;
mod features;
mod findings;
mod pipeline;
mod published;
mod review;
mod sample;
mod searcher;
mod start;
mod train;
mod view;

use std::ops::Range;

pub use adapt::{Adaptation, Decision};
pub use findings::{CandidateScore, Findings, Question};
use labelfree_core::Verdict;
use labelfree_core::scaling::Scaling;
use labelfree_core::search::{Known, Reason};

use self::start::{Source, Start};
use crate::embed::Embeddings;
use crate::pretrain::Pretrained;
use crate::{Error, Model, Prior, Recording, Result, Window};

/// The settings of a fit.
#[derive(Clone, Copy)]
pub struct Fitter<'a> {
    prior: &'a Prior,
    known: &'a [Known],
    scaling: Option<Scaling>,
    hidden: &'a [usize],
    source: Option<Source<'a>>,
    fine_tunes: bool,
    seed: u64,
    progress: &'a (dyn Fn(f32) + Sync),
}

/// The result of a fit: a model, and whether to believe it.
#[derive(Clone, Debug)]
pub struct Fit {
    model: Model,
    /// The verdict's grounds, and what else the fit noticed.
    pub findings: Findings,
}

/// The input of one fit.
#[derive(Clone, Copy)]
struct Task<'a> {
    inputs: &'a Recording,
    /// The columns to read. Symbols have none.
    columns: &'a [usize],
    /// The frames to learn from, in order. No range crosses a sequence's end.
    region: &'a [Range<usize>],
    /// In frame order.
    known: &'a [Known],
    /// An earlier model's label for every frame of the input, or an empty slice.
    earlier: &'a [u8],
    /// Layers to begin the predictor with, and what they read.
    start: Option<&'a Start>,
}

impl<'a> Fitter<'a> {
    /// A fit under this prior, with seed 0 and no known frames.
    pub fn new(prior: &'a Prior) -> Self {
        Self {
            prior,
            known: &[],
            scaling: None,
            hidden: &[],
            source: None,
            fine_tunes: false,
            seed: 0,
            progress: &|_| (),
        }
    }

    /// The same seed gives the same model, on any number of threads.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Frames whose labels are given. A few guide the search and settle an ambiguous fit; with all
    /// of them, the fit is supervised.
    #[must_use]
    pub fn known(self, known: &'a [Known]) -> Self {
        Self { known, ..self }
    }

    /// Uses this kind of scaling. With `None`, the default, the fit chooses.
    #[must_use]
    pub fn scaling(self, scaling: Option<Scaling>) -> Self {
        Self { scaling, ..self }
    }

    /// Gives the predictor rectified hidden layers of these sizes, from the input up.
    #[must_use]
    pub fn hidden(self, units: &'a [usize]) -> Self {
        Self { hidden: units, ..self }
    }

    /// Reads frames through pretrained layers, with their columns and scaling. Any
    /// [hidden](Self::hidden) layers go on top.
    #[must_use]
    pub fn pretrained(self, features: &'a Pretrained) -> Self {
        Self { source: Some(Source::Pretrained(features)), ..self }
    }

    /// Reads symbols as these vectors instead. A symbol that has none is missing.
    #[must_use]
    pub fn embeddings(self, embeddings: &'a Embeddings) -> Self {
        Self { source: Some(Source::Embeddings(embeddings)), ..self }
    }

    /// Whether pretrained layers or embeddings are only a start, and learn from the labels that
    /// are found or known. By default they are fixed features.
    #[must_use]
    pub fn fine_tune(self, fine_tunes: bool) -> Self {
        Self { fine_tunes, ..self }
    }

    /// Called, from any thread, with each further fraction of a search that is done.
    #[must_use]
    pub fn progress(self, progress: &'a (dyn Fn(f32) + Sync)) -> Self {
        Self { progress, ..self }
    }

    /// Learns a model. Any true labels in `inputs` are not read.
    pub fn fit(&self, inputs: &Recording) -> Result<Fit> {
        let (columns, clocks) = inputs.signals();
        let (region, known): (Vec<_>, _) =
            (inputs.sequences().iter().collect(), self.known_in(inputs)?);
        let start = self.source.map(|source| source.start(inputs, self.fine_tunes)).transpose()?;
        let scaling =
            self.source.map_or(Ok(self.scaling), |source| source.scaling(self.scaling))?;
        let mut fit = self.scaling(scaling).run(&Task {
            inputs,
            columns: &columns,
            region: &region,
            known: &known,
            earlier: &[],
            start: start.as_ref(),
        })?;
        fit.findings.left_out = [inputs.left_out(), &clocks].concat();
        Ok(fit)
    }

    /// The known frames, checked and in order.
    fn known_in(&self, inputs: &Recording) -> Result<Vec<Known>> {
        let mut known = self.known.to_vec();
        known.sort_unstable();
        known.dedup();
        let is_stray = |known: &&Known| {
            known.frame >= inputs.frames() || usize::from(known.label) >= self.prior.labels().len()
        };
        let twice =
            known.windows(2).find(|pair| pair[0].frame == pair[1].frame).map(|pair| &pair[0]);
        match known.iter().find(is_stray).or(twice) {
            Some(Known { frame, .. }) => Err(Error::new(format!(
                "known frame {frame} is past the input, or has no class or two"
            ))),
            None => Ok(known),
        }
    }
}

impl Fit {
    /// How far the model can be trusted.
    pub fn verdict(&self) -> Verdict {
        self.model.verdict()
    }

    /// The model, or why it is not trusted.
    pub fn trusted(&self) -> Result<&Model> {
        match self.verdict() {
            Verdict::Trusted => Ok(&self.model),
            verdict => Err(Error::new(format!("{verdict}: {}", self.findings.why))),
        }
    }

    /// Makes a fit on [`Recording::windowed`] frames speak of the raw samples: its model reads them.
    pub fn with_window(mut self, window: Window) -> Result<Self> {
        self.model = self.model.with_window(window)?;
        Ok(self)
    }

    /// The model whatever its verdict, which it carries.
    pub fn forced(&self) -> &Model {
        &self.model
    }

    /// The same fit as `no-fit`, because its predictor does not give the labels that were judged.
    fn overruled(self, why: impl Into<String>, advice: &'static str) -> Result<Self> {
        let verdict = Verdict::NoFit;
        Ok(Self {
            model: Model::from_view(&labelfree_core::Model { verdict, ..self.model.view() })?,
            findings: Findings {
                reason: Reason::Mismatch,
                why: why.into(),
                advice: Some(advice),
                confused: Vec::new(),
                questions: Vec::new(),
                ..self.findings
            },
        })
    }
}
