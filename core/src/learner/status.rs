use core::fmt;

/// What a learner makes of its input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(u8)]
pub enum Status {
    /// It needs more input.
    #[default]
    Learning,
    /// It has a model that fits, and gives labels.
    Trusted,
    /// The input follows the prior in more than one way. A few known labels would settle it.
    Ambiguous,
    /// The input so far does not follow the prior.
    NoFit,
    /// The input no longer fits the model, which gives labels until a trusted one replaces it.
    Stale,
}

impl Status {
    /// Whether frames get labels.
    pub fn gives_labels(self) -> bool {
        matches!(self, Self::Trusted | Self::Stale)
    }

    pub(super) fn from_code(code: u32) -> Self {
        let all = [Self::Learning, Self::Trusted, Self::Ambiguous, Self::NoFit, Self::Stale];
        all.get(code as usize).copied().unwrap_or_default()
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Learning => "learning",
            Self::Trusted => "trusted",
            Self::Ambiguous => "ambiguous",
            Self::NoFit => "no-fit",
            Self::Stale => "stale",
        })
    }
}

/// What a learner has done since it was started or restored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Progress {
    /// Frames that were pushed or skipped.
    pub frames: u64,
    /// Searches that have ended.
    pub searches: u32,
    /// Models that a search has put in place. When this grows, a checkpoint is worth its wear.
    pub models: u32,
}
