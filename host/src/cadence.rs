//! Whether a recording's time column agrees with the length of a prior's frame.

use crate::pace::Mismatch;
use crate::{Model, Prior, Recording, Result, Window};

impl Recording {
    /// Compares the step of the time column with the prior's `frame`, if there are both.
    ///
    /// A difference that would spoil a fit is an error. One that is small, or rests on a guess at
    /// the column's unit, is returned as a warning.
    pub fn check_pace(&self, prior: &Prior, window: Option<Window>) -> Result<Option<String>> {
        match self.mismatch(prior.frame_seconds(), window) {
            Some(Mismatch { cause, is_serious: true, length, rows_per_frame }) => {
                let window = rows_per_frame.and_then(Window::new);
                let or = window.map(|rows| format!(", or fit with --window {}", rows.length()));
                let or = or.unwrap_or_default();
                Err(self.error(format!("{cause}; write frame = \"{length}\" in the prior{or}")))
            }
            mismatch => Ok(mismatch.map(|mismatch| mismatch.cause)),
        }
    }

    /// [`Self::notes`], and whether the time column disagrees with the frame of a model's prior.
    pub fn notes_for(&self, model: &Model) -> Vec<String> {
        let view = model.view();
        let mismatch = self.mismatch(view.frame_seconds, view.window);
        self.notes().into_iter().chain(mismatch.map(|mismatch| mismatch.cause)).collect()
    }

    fn mismatch(&self, seconds: Option<f32>, window: Option<Window>) -> Option<Mismatch> {
        self.pace.as_ref()?.mismatch(seconds?.into(), window.map_or(1, Window::length))
    }
}
