use labelfree_core::UNLABELLED;
use labelfree_core::prior::runs;
use serde::Serialize;

use crate::names::{find, listed};
use crate::{Decode, Model, Prediction, Recording, Result};

/// How a model's labels compare with true ones. Frames with an empty label are not scored.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluation {
    /// The fraction of frames that are decoded wrongly.
    pub error: f64,
    /// The same for the predictor alone.
    pub frame_error: f64,
    /// One less the mean recall of the classes that occur.
    pub balanced_error: f64,
    /// The frames that were scored.
    pub frames: usize,
    /// The model's classes, then any true labels that it does not have.
    pub classes: Vec<ClassScore>,
    /// Frames by true class, then by decoded class.
    pub confusion: Vec<Vec<usize>>,
    /// The true class of each frame, or [`UNLABELLED`].
    #[serde(skip)]
    pub truth: Vec<u8>,
    /// What was decoded.
    #[serde(skip)]
    pub prediction: Prediction,
}

/// How one class fared.
#[derive(Clone, Debug, Serialize)]
pub struct ClassScore {
    /// Its name.
    pub label: String,
    /// Its true frames.
    pub frames: usize,
    /// The fraction of those that were decoded as it, if there are any.
    pub recall: Option<f64>,
    /// Its true runs.
    pub runs: usize,
    /// True runs with no frame decoded as it.
    pub missed_runs: usize,
    /// Runs decoded as it with no such true frame.
    pub false_runs: usize,
}

impl Model {
    /// Scores the model on a labelled recording. Labels are compared by name, and never re-matched.
    pub fn evaluate(&self, test: &Recording, decode: Decode) -> Result<Evaluation> {
        let (names, truth) = true_classes(test, self.labels())?;
        let prediction = self.predict(test, decode)?;
        let mut confusion = vec![vec![0; names.len()]; names.len()];
        for (&truth, &decoded) in
            truth.iter().zip(&prediction.labels).filter(|(truth, _)| **truth != UNLABELLED)
        {
            confusion[usize::from(truth)][usize::from(decoded)] += 1;
        }
        let score = |(class, label): (usize, String)| {
            let frames: usize = confusion[class].iter().sum();
            let recall = (frames > 0).then(|| confusion[class][class] as f64 / frames as f64);
            ClassScore { label, frames, recall, runs: 0, missed_runs: 0, false_runs: 0 }
        };
        let mut classes: Vec<_> = names.into_iter().enumerate().map(score).collect();
        for range in test.sequences().iter() {
            count_runs(&truth[range.clone()], &prediction.labels[range], &mut classes);
        }

        let frames: usize = classes.iter().map(|class| class.frames).sum();
        let error_of = |labels: &[u8]| {
            (frames - labels.iter().zip(&truth).filter(|(label, truth)| label == truth).count())
                as f64
                / frames as f64
        };
        let recalls: Vec<f64> = classes.iter().filter_map(|class| class.recall).collect();
        Ok(Evaluation {
            error: error_of(&prediction.labels),
            frame_error: error_of(&self.predict(test, Decode::Frame)?.labels),
            balanced_error: 1.0 - recalls.iter().sum::<f64>() / recalls.len() as f64,
            frames,
            classes,
            confusion,
            truth,
            prediction,
        })
    }
}

/// The true class of each frame, and the model's labels followed by any others that occur.
pub(crate) fn true_classes(
    test: &Recording,
    mut names: Vec<String>,
) -> Result<(Vec<String>, Vec<u8>)> {
    let labels = test
        .labels
        .as_ref()
        .ok_or_else(|| test.error("there is no `label` column to compare with"))?;
    let (known, mut by_name) = (names.len(), Vec::new());
    for name in &labels.names {
        let class = find(names.iter().map(String::as_str), name).unwrap_or(names.len());
        if class == usize::from(UNLABELLED) {
            return Err(test.error("the `label` column has too many different values to be labels"));
        }
        if class == names.len() {
            names.push(name.clone());
        }
        by_name.push(class as u8);
    }
    if by_name.iter().all(|&class| usize::from(class) >= known) {
        let expected = listed(names[..known].iter().map(String::as_str));
        return Err(
            test.error(format!("no frame has one of the model's labels, which are {expected}"))
        );
    }
    Ok((names, labels.translated(&by_name).map(|class| class.unwrap_or(UNLABELLED)).collect()))
}

fn count_runs(truth: &[u8], decoded: &[u8], classes: &mut [ClassScore]) {
    for (label, run) in runs(truth).filter(|&(label, _)| label != UNLABELLED) {
        classes[usize::from(label)].runs += 1;
        classes[usize::from(label)].missed_runs += usize::from(!decoded[run].contains(&label));
    }
    for (label, run) in runs(decoded) {
        let is_false = truth[run].iter().all(|&truth| truth != label && truth != UNLABELLED);
        classes[usize::from(label)].false_runs += usize::from(is_false);
    }
}
