//! The device's learner, run over recordings.

use labelfree_core::learner::{Learning, Progress, Shape, Status};
use labelfree_core::{Budget, UNLABELLED};
use serde::Serialize;

use crate::evaluate::true_classes;
use crate::names::{finder, listed};
use crate::recording::Values;
use crate::{Error, Known, Model, Prior, Recording, Result};

/// The learner reads a symbol as a one-hot frame, which suits only small alphabets.
const MOST_SYMBOLS: usize = 64;

/// The learner of [`labelfree_core::learner`], with the names of its features and classes.
///
/// ```
/// use labelfree::labelfree_core::learner::Status;
/// use labelfree::{Replay, simulate::Machine};
///
/// let washer = Machine::washer();
/// let log = washer.record(40, 1);
/// let mut replay = Replay::from_prior(&washer.prior()?, &log.inputs, |usual| usual, 0)?;
/// replay.run(&log.inputs, &[])?;
/// assert_eq!(replay.status(), Status::Trusted);
/// assert!(replay.test(&washer.record(5, 2).labelled())?.error < 0.1);
/// # Ok::<(), labelfree::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Replay {
    learning: Learning,
    memory: Vec<f32>,
    features: Vec<String>,
    labels: Vec<String>,
}

/// What the learner said while a recording went through it.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The class of each frame, or [`UNLABELLED`] where it gave none.
    pub labels: Vec<u8>,
    /// The probability of each of those, or zero.
    pub confidence: Vec<f32>,
    /// Each change of status, and each new model.
    pub events: Vec<Event>,
}

/// A change of status, or a new model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    /// The frame after which it came, among all frames of the recording.
    pub frame: usize,
    /// The status from then on.
    pub status: Status,
    /// Whether a search put a new model in place.
    pub is_new_model: bool,
}

/// How a learner's labels compare with true ones. A frame that it gave no label is an error.
#[derive(Clone, Debug, Serialize)]
pub struct Accuracy {
    /// The fraction of frames that are labelled wrongly.
    pub error: f64,
    /// One less the mean recall of the classes that occur.
    pub balanced_error: f64,
    /// The recall of each of the learner's classes, if it occurs.
    pub recall: Vec<Option<f64>>,
    /// The true class of each frame, or [`UNLABELLED`].
    #[serde(skip)]
    pub truth: Vec<u8>,
}

impl Replay {
    /// A learner that starts from a prior, and reads the columns of `inputs` that a fit would.
    /// `shape` may change the usual shape for those.
    pub fn from_prior(
        prior: &Prior,
        inputs: &Recording,
        shape: impl FnOnce(Shape) -> Shape,
        seed: u32,
    ) -> Result<Self> {
        let features: Vec<String> = match &inputs.values {
            Values::Symbols(symbols) if symbols.names.len() > MOST_SYMBOLS => {
                return Err(inputs
                    .error(format!("the learner takes at most {MOST_SYMBOLS} different symbols")));
            }
            Values::Symbols(symbols) => symbols.names.clone(),
            Values::Frames { features, .. } => {
                inputs.signals().0.into_iter().map(|column| features[column].clone()).collect()
            }
        };
        if features.is_empty() {
            return Err(inputs
                .error("there is no column of numbers to learn from, and none named `symbol`"));
        }
        let shape = shape(Shape::of(features.len(), prior.automaton()));
        let mut memory = memory_for(shape)?;
        let learning = Learning::from_prior(shape, prior.automaton(), seed, &mut memory)?;
        Ok(Self { learning, memory, features, labels: prior.labels().to_vec() })
    }

    /// A learner that starts from a model, and keeps adapting it. If that has a window, give the
    /// learner [`Model::frames`], not samples.
    pub fn from_model(
        model: &Model,
        shape: impl FnOnce(Shape) -> Shape,
        seed: u32,
    ) -> Result<Self> {
        let view = model.view();
        let features: Vec<String> = view.features.iter().map(String::from).collect();
        let shape = shape(Shape::of(features.len(), view.prior));
        let mut memory = memory_for(shape)?;
        let learning = Learning::from_model(shape, &view, seed, &mut memory).map_err(|_| {
            Error::new("the learner adapts only a model of numeric columns with no hidden layer; start it from the prior")
        })?;
        Ok(Self { learning, memory, features, labels: model.labels() })
    }

    /// The bytes of a learner of this shape, besides the stack. Its cursor is measured here, and is
    /// smaller on a 32-bit part.
    pub fn ram(shape: Shape) -> usize {
        shape.words() * size_of::<f32>() + size_of::<Learning>()
    }

    /// The shape [cut down](Shape::within) until its [`ram`](Self::ram) is at most `bytes`, if it
    /// can be. One that is past a limit stays as it is.
    pub fn within(shape: Shape, bytes: usize) -> Shape {
        shape.check().map_or(shape, |()| shape.within(bytes.saturating_sub(size_of::<Learning>())))
    }

    /// The name of each class.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The columns that make up a frame, in order.
    pub fn features(&self) -> &[String] {
        &self.features
    }

    /// The shape that a device would need.
    pub fn shape(&self) -> Shape {
        self.learning.shape()
    }

    /// What the learner makes of its input so far.
    pub fn status(&self) -> Status {
        self.learning.status()
    }

    /// What it has done so far.
    pub fn progress(&self) -> Progress {
        self.learning.progress()
    }

    /// Pushes every frame, with a gap after each sequence, and finishes each search before the next
    /// frame. `known` must be sorted. True labels in `inputs` are not read.
    pub fn run(&mut self, inputs: &Recording, known: &[Known]) -> Result<Trace> {
        self.run_with(inputs, known, |_, _, _| Ok(()))
    }

    /// The same, calling `watch` after each frame with its index, whether it brought a new model,
    /// and the learner.
    pub fn run_with(
        &mut self,
        inputs: &Recording,
        known: &[Known],
        mut watch: impl FnMut(usize, bool, &Self) -> Result<()>,
    ) -> Result<Trace> {
        let read = reader(inputs, &self.features)?;
        let (mut trace, mut frame) = (Trace::default(), vec![0.0; self.features.len()]);
        for range in inputs.sequences().iter() {
            let mut given = Vec::with_capacity(range.len());
            for at in range.clone() {
                let Self { learning, memory, .. } = self;
                let before = (learning.status(), learning.progress().models);
                let known = known
                    .binary_search_by_key(&at, |known| known.frame)
                    .ok()
                    .map(|index| known[index].label.into());
                read(at, &mut frame);
                given.extend(learning.push(&frame, known, memory)?);
                if at + 1 == range.end {
                    given.extend(std::iter::from_fn(|| learning.drain(memory)));
                }
                Budget::finish(|budget| learning.work(*budget, memory))?;
                let (status, models) = (learning.status(), learning.progress().models);
                if (status, models) != before {
                    trace.events.push(Event {
                        frame: at,
                        status,
                        is_new_model: models != before.1,
                    });
                }
                watch(at, models != before.1, self)?;
            }
            self.learning.skip(0);
            // Once labels start they never stop, so those given belong to the last frames.
            trace.labels.resize(range.end - given.len(), UNLABELLED);
            trace.confidence.resize(trace.labels.len(), 0.0);
            trace.labels.extend(given.iter().map(|label| label.class as u8));
            trace.confidence.extend(given.iter().map(|label| label.confidence));
        }
        Ok(trace)
    }

    /// Scores a frozen copy of the learner on a labelled recording.
    pub fn test(&self, test: &Recording) -> Result<Accuracy> {
        let (names, truth) = true_classes(test, self.labels.clone())?;
        let mut frozen = self.clone();
        frozen.learning.freeze(true);
        frozen.learning.skip(0);
        let (mut frames, mut right) = (vec![0.0; names.len()], vec![0.0; names.len()]);
        for (&truth, label) in truth.iter().zip(frozen.run(test, &[])?.labels) {
            if truth != UNLABELLED {
                frames[usize::from(truth)] += 1.0;
                right[usize::from(truth)] += f64::from(truth == label);
            }
        }
        let mut recall: Vec<_> = right
            .iter()
            .zip(&frames)
            .map(|(right, &frames)| (frames > 0.0).then(|| right / frames))
            .collect();
        let balanced =
            recall.iter().flatten().sum::<f64>() / recall.iter().flatten().count() as f64;
        recall.truncate(self.labels.len());
        let error = 1.0 - right.iter().sum::<f64>() / frames.iter().sum::<f64>();
        Ok(Accuracy { error, balanced_error: 1.0 - balanced, recall, truth })
    }
}

fn memory_for(shape: Shape) -> Result<Vec<f32>> {
    let (frames, lag) = (Shape::FRAMES, Shape::LONGEST_LAG);
    shape.check().map_err(|_| {
        Error::new(format!(
            "a learner takes {} to {} frames, a lag of at most {lag}, and for each class at least one symbol and 1 to 32 states",
            frames.start(),
            frames.end()
        ))
    })?;
    Ok(vec![0.0; shape.words()])
}

/// A function that writes the named features of any frame of `inputs`.
fn reader<'a>(
    inputs: &'a Recording,
    features: &[String],
) -> Result<impl Fn(usize, &mut [f32]) + use<'a>> {
    let (names, values) = inputs.features();
    let sources: Vec<_> = match &inputs.values {
        Values::Symbols(symbols) => {
            features.iter().map(|name| symbols.names.iter().position(|own| own == name)).collect()
        }
        Values::Frames { .. } => features
            .iter()
            .map(String::as_str)
            .map(finder(names.iter().map(String::as_str)))
            .collect(),
    };
    let absent = features.iter().zip(&sources).filter(|(_, source)| source.is_none());
    let absent: Vec<_> = absent.map(|(name, _)| name.as_str()).collect();
    if absent.len() == features.len() || !absent.is_empty() && !names.is_empty() {
        return Err(
            inputs.error(format!("the learner needs input that is not here: {}", listed(absent)))
        );
    }
    Ok(move |at: usize, frame: &mut [f32]| {
        for (value, &source) in frame.iter_mut().zip(&sources) {
            *value = match &inputs.values {
                Values::Symbols(symbols)
                    if !sources.contains(&Some(symbols.codes[at] as usize)) =>
                {
                    f32::NAN
                }
                Values::Symbols(symbols) => f32::from(source == Some(symbols.codes[at] as usize)),
                Values::Frames { .. } => {
                    source.map_or(f32::NAN, |column| values[at * names.len() + column])
                }
            };
        }
    })
}
