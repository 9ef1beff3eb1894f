//! A model or a prior as source code for firmware.
//!
//! Every language gets the same stored bytes, which the core checks and reads in place, with the
//! sizes and a test beside them.
//!
//! ```
//! use labelfree::export::{Export, Language};
//! use labelfree::simulate::Machine;
//!
//! let export = Export::prior(&Machine::washer().prior()?)?;
//! assert!(export.source(Language::C, "washer")?.contains("washer_prior"));
//! # Ok::<(), labelfree::Error>(())
//! ```

mod c;
mod run;
mod rust;
mod vectors;

use std::iter::repeat_n;

use labelfree_core::model::{Input, Names, StoredPrior};
use labelfree_core::scaling::Scaling;
use labelfree_core::window::Window;
use labelfree_core::{Dense, Inputs, Kernel, Predictor, Stream, Token, Verdict, integer};

use self::vectors::Vectors;
use crate::names::terminated;
use crate::{Decode, Error, Model, Prior, Result, model};

/// The arithmetic that a device runs a model in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `f32`, as on the host.
    Float {
        /// Each answer waits for this many later frames.
        lag: usize,
    },
    /// 16-bit weights, with an integer softmax and filter.
    Integer,
}

/// The language of the firmware.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// A module that uses `labelfree-core`.
    Rust,
    /// A header for C99 or C++ that uses `labelfree.h`.
    C,
}

/// A model or a prior, ready for a device.
#[derive(Clone, Debug)]
pub struct Export<'a> {
    /// The stored bytes, as words so that they are aligned.
    stored: Vec<u32>,
    labels: Vec<String>,
    /// A prior has none.
    runnable: Option<Runnable<'a>>,
}

/// What a model has beyond its bytes and labels.
#[derive(Clone, Debug)]
struct Runnable<'a> {
    model: &'a Model,
    form: Form,
    verdict: Verdict,
    columns: Vec<&'a str>,
    reads_symbols: bool,
    /// Its length, or zero.
    window: usize,
    /// Those of the last hidden layer, or zero.
    units: usize,
    words: usize,
    vectors: Vectors,
}

/// A model of symbols with its layers worked out in advance, so that a device looks up one row.
fn tabulate(model: &labelfree_core::Model<'_>) -> Result<Model> {
    let (alphabet, classes) = (model.predictor.inputs(), model.predictor.classes());
    let inputs =
        Inputs::Symbols { tokens: &Vec::from_iter((0..alphabet).map(Token::of_word)), alphabet };
    let (mut table, mut scratch) =
        (vec![0.0; alphabet * classes], vec![0.0; model.predictor.scratch(inputs)]);
    model.predictor.predict_all(Kernel::best(), inputs, &mut table, &mut scratch)?;
    let table: Vec<_> = table.into_iter().map(f32::ln).chain(repeat_n(0.0, classes)).collect();
    let predictor = Predictor::linear(Dense::new(&table, classes)?, 1.0);
    Model::from_view(&labelfree_core::Model { predictor, ..*model })
}

/// The stored integer form of a model, and the words of memory that it runs in.
fn quantise(model: &labelfree_core::Model<'_>) -> Result<(Vec<u32>, usize)> {
    match model.input {
        Input::Symbols => Err(Error::new("the integer form reads numeric columns, not symbols")),
        Input::Frames { scaling: Scaling::Fixed, .. } => {
            let mut memory = vec![0.0; integer::Model::words(model)];
            let rounded = integer::Model::quantise(model, &mut memory).map_err(|_| {
                Error::new(
                    "a weight is too large for the integer form, or a column's mean is over a \
                     million times its spread",
                )
            })?;
            let stored = model::stored(rounded.stored_len(), |bytes| rounded.write(bytes))?;
            Ok((stored, integer::Stream::words(&rounded)))
        }
        Input::Frames { .. } => {
            Err(Error::new("the integer form needs a model that was fitted with --scaling fixed"))
        }
    }
}

impl<'a> Export<'a> {
    /// A model in one of its forms.
    pub fn model(model: &'a Model, form: Form) -> Result<Self> {
        let view = model.view();
        let has_table = view.input == Input::Symbols && !view.predictor.hidden.is_empty();
        let table = has_table.then(|| tabulate(&view)).transpose()?;
        let exported = table.as_ref().unwrap_or(model);
        let view = exported.view();
        let (stored, words) = match form {
            Form::Float { lag } if lag > Decode::LONGEST_LAG => {
                return Err(Error::new(format!("the longest lag is {}", Decode::LONGEST_LAG)));
            }
            Form::Float { lag } => {
                (bytemuck::cast_slice(exported.as_bytes()).to_vec(), Stream::words(&view, lag))
            }
            Form::Integer => quantise(&view)?,
        };
        let runnable = Runnable {
            model,
            form,
            verdict: view.verdict,
            columns: model.columns(),
            reads_symbols: view.input == Input::Symbols,
            window: view.window.map_or(0, Window::length),
            units: view.predictor.hidden.outputs().unwrap_or(0),
            words,
            vectors: Vectors::new(&view, bytemuck::cast_slice(&stored), form)?,
        };
        Ok(Self { stored, labels: model.labels(), runnable: Some(runnable) })
    }

    /// A prior, for a device that learns by itself.
    pub fn prior(prior: &Prior) -> Result<Self> {
        let stored = StoredPrior {
            automaton: prior.automaton(),
            frame_seconds: prior.frame_seconds(),
            labels: Names(&terminated(prior.labels())),
        };
        let stored = model::stored(stored.stored_len(), |bytes| stored.write(bytes))?;
        Ok(Self { stored, labels: prior.labels().to_vec(), runnable: None })
    }

    /// What the device keeps in flash, beside the code.
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.stored)
    }

    /// For a model, the bytes of memory that it runs in, and those of its handle on a 32-bit part.
    pub fn ram(&self) -> Option<(usize, usize)> {
        let Runnable { form, words, .. } = self.runnable.as_ref()?;
        let handle = match form {
            Form::Float { .. } => Stream::HANDLE_WORDS,
            Form::Integer => integer::Stream::HANDLE_WORDS,
        };
        Some((words * size_of::<f32>(), handle * size_of::<u32>()))
    }

    /// The source file. In C, every identifier starts with `name`.
    pub fn source(&self, language: Language, name: &str) -> Result<String> {
        let is_identifier = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        match language {
            Language::Rust => Ok(rust::Module(self).to_string()),
            Language::C if is_identifier && !name.eq_ignore_ascii_case("labelfree") => {
                Ok(c::Header { export: self, name }.to_string())
            }
            Language::C => Err(Error::new(format!(
                "{name:?} cannot start C identifiers: use a letter, then letters, digits and _, \
                 and not the library's own name"
            ))),
        }
    }

    /// The opening comment. It holds none of the user's text.
    fn summary(&self) -> Vec<String> {
        let mut lines =
            vec!["Written by `labelfree export`. Export again rather than edit.".into()];
        let flash = self.bytes().len();
        let Some((runnable, (memory, handle))) = self.runnable.as_ref().zip(self.ram()) else {
            lines.push(format!("A prior, in {flash} bytes of flash."));
            return lines;
        };
        let form = match runnable.form {
            Form::Float { lag } => format!("f32, with a lag of {lag} frames"),
            Form::Integer => "integers, with no lag".into(),
        };
        lines.push(format!("A model in {form}. Its verdict is {}.", runnable.verdict));
        lines.push(format!(
            "It takes {flash} bytes of flash beside the code, and {memory} + {handle} bytes of RAM."
        ));
        if runnable.verdict != Verdict::Trusted {
            lines.push(
                "WARNING: this model is not trusted, and its labels may all be wrong.".into(),
            );
        }
        if runnable.model.looks_ahead() {
            lines.push(
                "WARNING: it was fitted with a scaling that a stream only approaches.".into(),
            );
        }
        lines
    }
}

impl Model {
    /// Whether it scales each sequence by the whole of it. A stream, and so [`Decode::Filter`] and
    /// [`Decode::Lag`], can use only the frames so far, on which it was not trained.
    pub fn looks_ahead(&self) -> bool {
        matches!(self.view().input, Input::Frames { scaling: Scaling::PerSequence, .. })
    }
}

/// Items with commas between them.
fn joined<T>(items: impl IntoIterator<Item = T>, text: impl Fn(T) -> String) -> String {
    items.into_iter().map(text).collect::<Vec<_>>().join(", ")
}

/// An indented line for each row.
fn indented<T>(rows: impl IntoIterator<Item = T>, line: impl Fn(T) -> String) -> String {
    rows.into_iter().map(|row| format!("    {},\n", line(row))).collect()
}
