//! Tables of raw samples, where one window of rows makes a frame.
//!
//! A sequence's last rows, if they do not fill a window, count as part of the window before them.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use indexmap::IndexSet;
use labelfree_core::model::{Input, Names};
use labelfree_core::scaling::Scale;
use labelfree_core::window::{Window, Windower};
use labelfree_core::{Dense, Predictor, Sequences, limits};

use crate::error::in_file;
use crate::layers::Layers;
use crate::names::terminated;
use crate::recording::{Categories, Mark, Values, ends_of};
use crate::{Error, Known, Model, Prior, Recording, Result, files};

/// The name of each feature of these channels, such as `x.rms` or `x.band2`.
fn feature_names<'a>(window: Window, channels: impl Iterator<Item = &'a str>) -> Vec<String> {
    let bands = (0..window.bands()).map(|band| format!("band{band}"));
    let kinds: Vec<String> = Window::MOMENTS.map(String::from).into_iter().chain(bands).collect();
    channels.flat_map(|channel| kinds.iter().map(move |kind| format!("{channel}.{kind}"))).collect()
}

fn channel_names(features: Names<'_>) -> IndexSet<&str> {
    features.iter().map(|name| name.rsplit_once('.').map_or(name, |(channel, _)| channel)).collect()
}

/// The rows of each frame of one sequence.
fn frames_of(window: Window, rows: Range<usize>) -> impl ExactSizeIterator<Item = Range<usize>> {
    let count = (rows.len() / window.length()).max(1);
    (0..count).map(move |frame| {
        let start = rows.start + frame * window.length();
        start..if frame + 1 == count { rows.end } else { start + window.length() }
    })
}

/// The rows of each frame of every sequence.
pub(crate) fn rows(window: Window, sequences: Sequences<'_>) -> impl Iterator<Item = Range<usize>> {
    sequences.iter().flat_map(move |rows| frames_of(window, rows))
}

pub(crate) fn middle(rows: Range<usize>) -> usize {
    rows.start.midpoint(rows.end)
}

/// Turns rows into frames, one sequence after another, in pieces of any length.
pub(crate) struct Framer {
    window: Window,
    windower: Windower,
    memory: Vec<f32>,
    features: Vec<String>,
    values: Vec<f32>,
    /// Whether this sequence has filled a window yet.
    has_frame: bool,
}

impl Framer {
    pub fn new(window: Window, channels: &[&str]) -> Self {
        Self {
            window,
            windower: Windower::new(),
            memory: vec![0.0; window.words(channels.len())],
            features: feature_names(window, channels.iter().copied()),
            values: Vec::new(),
            has_frame: false,
        }
    }

    /// Takes the next rows of a sequence.
    pub fn push(&mut self, from: &Recording, columns: &[usize], rows: Range<usize>) -> Result<()> {
        /// Rows that are gathered at a time.
        const STRIDE: usize = 1024;
        let mut samples = Vec::new();
        for start in rows.clone().step_by(STRIDE) {
            samples.clear();
            from.gather(columns, start..rows.end.min(start + STRIDE), &mut samples);
            for row in samples.chunks_exact(columns.len()) {
                if let Some(frame) = self.windower.push(self.window, row, &mut self.memory)? {
                    self.values.extend_from_slice(frame);
                    self.has_frame = true;
                }
            }
        }
        Ok(())
    }

    /// Ends a sequence. One that did not fill a window is a missing frame.
    pub fn finish(&mut self) {
        if !std::mem::take(&mut self.has_frame) {
            self.values.resize(self.values.len() + self.features.len(), f32::NAN);
        }
        self.windower = Windower::new();
    }

    /// The frames since the last call, if there are any.
    pub fn take(&mut self) -> Option<Recording> {
        let values = Some(std::mem::take(&mut self.values)).filter(|values| !values.is_empty())?;
        Recording::from_frames(&self.features, values).ok()
    }
}

impl Recording {
    /// The frames of these samples, to fit on. Every numeric column but a clock is a channel, and a
    /// frame has the number and the true label, if any, of its middle row.
    pub fn windowed(&self, window: Window) -> Result<Self> {
        let (channels, clocks) = self.signals();
        if channels.is_empty() {
            return Err(self.error("windows need a column of numbers that is not a clock"));
        }
        if self.sequences().iter().all(|rows| rows.len() < window.length()) {
            return Err(
                self.error(format!("no sequence has {} rows to fill a window", window.length()))
            );
        }
        let mut frames = self.window_columns(window, &channels)?;
        frames.left_out.extend(clocks);
        Ok(frames)
    }

    /// Known rows of these samples, as known frames of [`Self::windowed`].
    pub fn known_windows(&self, window: Window, known: &[Known]) -> Vec<Known> {
        let ends: Vec<usize> = rows(window, self.sequences()).map(|rows| rows.end).collect();
        let frame =
            |row: &Known| Known { frame: ends.partition_point(|&end| end <= row.frame), ..*row };
        let mut frames: Vec<_> = known.iter().map(frame).collect();
        // A window that holds a change of label is known as what its middle known row says.
        frames.sort_by_key(|known| known.frame);
        frames.chunk_by(|a, b| a.frame == b.frame).map(|rows| rows[rows.len() / 2]).collect()
    }

    fn window_columns(&self, window: Window, columns: &[usize]) -> Result<Self> {
        let width = window.features(columns.len());
        if width > limits::FEATURES {
            let most = limits::FEATURES;
            return Err(
                self.error(format!("the windows have {width} features; the limit is {most}"))
            );
        }
        let channels: Vec<_> = columns.iter().map(|&at| self.features().0[at].as_str()).collect();
        let mut framer = Framer::new(window, &channels);
        for sequence in self.sequences().iter() {
            framer.push(self, columns, sequence)?;
            framer.finish();
        }
        let values = Values::Frames { features: framer.features, values: framer.values };
        let ends = ends_of(self.sequences().iter().map(|rows| frames_of(window, rows).len()));
        let mark = |(frame, rows): (usize, Range<usize>)| {
            let first = rows.start..rows.end.min(rows.start + window.length());
            Some(Mark { frame, absent: 0, row: self.locate(middle(first))?.1 })
        };
        Ok(Self {
            source: self.source.clone(),
            marks: rows(window, self.sequences()).enumerate().filter_map(mark).collect(),
            are_columns_chosen: self.are_columns_chosen,
            labels: self.labels.as_ref().map(|Categories { names, codes }| Categories {
                names: names.clone(),
                codes: rows(window, self.sequences()).map(|rows| codes[middle(rows)]).collect(),
            }),
            left_out: self.left_out.clone(),
            ..Self::of(values, self.sequence_names.clone(), ends)
        })
    }
}

impl Prior {
    /// Learns a prior over windows from a table of `sequence,label` with a row for each sample.
    pub fn read_windowed_labels(path: impl AsRef<Path>, window: Window) -> Result<Self> {
        let (Categories { names, codes }, ends) = files::labels::read(path.as_ref())?;
        in_file(path.as_ref(), || {
            let label = |rows| names[codes[middle(rows)] as usize].as_str();
            let labels = |rows| frames_of(window, rows).map(label).collect();
            Self::from_labels(&Sequences::new(&ends)?.iter().map(labels).collect::<Vec<Vec<_>>>())
        })
    }
}

impl Model {
    /// Makes a model that was fitted on [`Recording::windowed`] frames read the raw samples.
    pub fn with_window(&self, window: Window) -> Result<Self> {
        let model = self.view();
        let names = feature_names(window, channel_names(model.features).into_iter());
        let fitted: IndexSet<&str> = model.features.iter().collect();
        let is_windowed = fitted.iter().all(|fitted| names.iter().any(|name| name == fitted));
        let (Input::Frames { scales, scaling }, true) = (model.input, is_windowed) else {
            return Err(Error::new("the model was not fitted on windows of this length"));
        };
        // A device computes every feature of a channel, so those that the fit left out weigh nothing.
        let (predictor, hidden) = (model.predictor, Layers::from(model.predictor.hidden));
        let layer = predictor.hidden.iter().next().map_or(predictor.layer, |(first, _)| first);
        let units = layer.outputs();
        let mut all_scales = vec![Scale { centre: 0.0, gain: 0.0 }; names.len()];
        let mut parameters = vec![0.0; names.len() * units];
        for ((name, scale), row) in
            names.iter().zip(&mut all_scales).zip(parameters.chunks_mut(units))
        {
            if let Some(feature) = fitted.get_index_of(name.as_str()) {
                *scale = scales[feature];
                row.copy_from_slice(&layer.weights()[feature * units..][..units]);
            }
        }
        let widened;
        let predictor = if predictor.hidden.is_empty() {
            parameters.extend(layer.bias());
            Predictor { layer: Dense::new(&parameters, units)?, ..predictor }
        } else {
            widened = hidden.reading(parameters)?;
            Predictor { hidden: widened.view(), ..predictor }
        };
        Self::from_view(&labelfree_core::Model {
            input: Input::Frames { scales: &all_scales, scaling },
            window: Some(window),
            predictor,
            features: Names(&terminated(names)),
            ..model
        })
    }

    /// Undoes [`Self::with_window`]: the same model, reading [`Self::frames`].
    pub fn without_window(&self) -> Result<Self> {
        Self::from_view(&labelfree_core::Model { window: None, ..self.view() })
    }

    /// The columns that it reads from a table, in order. For a model of symbols, the alphabet.
    pub fn columns(&self) -> Vec<&str> {
        let model = self.view();
        match model.window {
            Some(_) => channel_names(model.features).into_iter().collect(),
            None => model.features.iter().collect(),
        }
    }

    /// The frames that its predictor reads: the windows of `inputs`, or `inputs` as they are.
    pub fn frames<'a>(&self, inputs: &'a Recording) -> Result<Cow<'a, Recording>> {
        let Some(window) = self.view().window else { return Ok(Cow::Borrowed(inputs)) };
        inputs.window_columns(window, &inputs.columns(self.columns().into_iter())?).map(Cow::Owned)
    }
}
