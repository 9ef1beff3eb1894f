use core::fmt;

/// Why the core refused a call. Nothing is changed by a refused call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// A borrowed buffer is too short.
    Buffer {
        /// The length that it needs, in its own elements.
        needed: usize,
    },
    /// Two arguments disagree about a size.
    Shape,
    /// A size is past one of the [`limits`](crate::limits).
    Limit,
    /// A prior needs two classes or more, and a node for each.
    Classes,
    /// A duration is under one frame, is not finite, or ends before it starts.
    Duration,
    /// A probability is negative or not finite, or a row of them is all zero.
    Probability,
    /// A link names a missing node, or joins two nodes with the same label.
    Link,
    /// The bytes do not start as a model does.
    NotAModel,
    /// The model was written in a later version of the format.
    Version(u32),
    /// The model is shorter than its header says.
    Truncated,
    /// The model's checksum does not match its bytes.
    Checksum,
    /// The model does not start on a multiple of four bytes.
    Alignment,
    /// The model's checksum holds, but a section is missing or breaks the format's rules.
    Malformed,
    /// The bytes hold another stored kind: a model, its integer form, a prior or pretrained layers.
    Kind,
    /// The model has hidden layers, and this code takes only linear ones.
    Hidden,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Buffer { needed } => return write!(f, "a buffer needs {needed} elements"),
            Self::Version(version) => {
                return write!(f, "format version {version} needs a newer labelfree");
            }
            Self::Shape => "the sizes of the arguments disagree",
            Self::Limit => "a size is past its limit",
            Self::Classes => "a prior needs at least two classes, and a state for each",
            Self::Duration => "a duration must be finite, in order and at least one frame",
            Self::Probability => "probabilities must be finite, not negative and not all zero",
            Self::Link => "a link must join two existing states with different labels",
            Self::NotAModel => "this is not a labelfree model",
            Self::Truncated => "the model is cut short",
            Self::Checksum => "the model is damaged: its checksum does not match",
            Self::Alignment => "the model is not aligned to four bytes",
            Self::Malformed => "a section of the model is missing or malformed",
            Self::Kind => {
                "a model, its integer form, a prior and pretrained layers are not interchangeable"
            }
            Self::Hidden => "the model has hidden layers, and only a linear one will do here",
        })
    }
}

impl core::error::Error for Error {}

/// `Ok` if `rule` holds, and `error` if not.
#[inline(always)]
pub(crate) const fn ensure(rule: bool, error: Error) -> Result<(), Error> {
    if rule { Ok(()) } else { Err(error) }
}
