//! Runs exported bytes through the very code that a device runs.

use labelfree_core::{Decision, Model, Stream, integer, is_missing};

use super::{Export, Form};
use crate::encoder::Encoder;
use crate::{Error, Prediction, Recording, Result};

/// The input of one step.
#[derive(Clone, Copy)]
pub(super) enum Row<'a> {
    Values(&'a [f32]),
    Symbol(usize),
}

/// Either form of a stream.
pub(super) enum Device<'a> {
    Float(Stream<'a>),
    Integer(integer::Stream<'a>),
}

impl<'a> Device<'a> {
    pub fn new(bytes: &'a [u8], form: Form, memory: &'a mut Vec<f32>) -> Result<Self> {
        Ok(match form {
            Form::Float { lag } => {
                let model = Model::read(bytes)?;
                memory.resize(Stream::words(&model, lag), 0.0);
                Self::Float(Stream::new(model, lag, memory)?)
            }
            Form::Integer => {
                let model = integer::Model::read(bytes)?;
                memory.resize(integer::Stream::words(&model), 0.0);
                Self::Integer(integer::Stream::new(model, memory)?)
            }
        })
    }

    /// Streams one whole sequence. Integer probabilities become fractions, which `f32` holds exactly.
    pub fn run<'r>(
        &mut self,
        rows: impl Iterator<Item = Row<'r>>,
        mut take: impl FnMut(Decision<'_>),
    ) -> Result<()> {
        let fraction = |&p: &u16| f32::from(p) / f32::from(integer::CERTAIN);
        for row in rows {
            match (&mut *self, row) {
                (Self::Float(stream), Row::Values(row)) => stream.push(row)?.map(&mut take),
                (Self::Float(stream), Row::Symbol(row)) => stream.push_symbol(row)?.map(&mut take),
                (Self::Integer(stream), Row::Values(row)) => stream.push(row)?.map(|decision| {
                    take(Decision {
                        label: decision.label,
                        confidence: fraction(&decision.confidence),
                        probabilities: &Vec::from_iter(decision.probabilities.iter().map(fraction)),
                    });
                }),
                (Self::Integer(_), Row::Symbol(_)) => Err(labelfree_core::Error::Shape)?,
            };
        }
        match self {
            Self::Float(stream) => while stream.drain().map(&mut take).is_some() {},
            Self::Integer(stream) => stream.restart(),
        }
        Ok(())
    }
}

impl Export<'_> {
    /// Labels every row as the device would, restarting it for each sequence.
    pub fn predict(&self, inputs: &Recording) -> Result<Prediction> {
        let runnable =
            self.runnable.as_ref().ok_or_else(|| Error::new("a prior gives no labels"))?;
        let (model, mut memory) = (runnable.model.view(), Vec::new());
        let mut device = Device::new(self.bytes(), runnable.form, &mut memory)?;
        let mut prediction = Prediction { labels: Vec::new(), confidence: Vec::new(), missing: 0 };
        let mut keep = |decision: Decision<'_>| {
            prediction.labels.push(decision.label as u8);
            prediction.confidence.push(decision.confidence.min(1.0));
        };
        let mut missing = 0;
        if runnable.reads_symbols {
            let encoder = Encoder::new(inputs, model.input, model.features.iter())?;
            for sequence in inputs.sequences().iter() {
                let mut encoded = encoder.empty();
                encoder.encode(sequence, &mut None, &mut encoded);
                let symbols = encoded.tokens.iter().map(|token| token.word(encoded.width));
                missing += symbols.clone().filter(Option::is_none).count();
                device.run(
                    symbols.map(|symbol| Row::Symbol(symbol.unwrap_or(usize::MAX))),
                    &mut keep,
                )?;
            }
        } else {
            let columns = inputs.columns(runnable.columns.iter().copied())?;
            let frame = columns.len() * runnable.window.max(1);
            for sequence in inputs.sequences().iter() {
                let mut values = Vec::new();
                inputs.gather(&columns, sequence, &mut values);
                // A sequence that does not fill one window is a missing frame, as on the host.
                values.resize(values.len().max(frame), f32::NAN);
                missing += values.chunks_exact(frame).filter(|frame| is_missing(frame)).count();
                device.run(values.chunks_exact(columns.len()).map(Row::Values), &mut keep)?;
            }
        }
        Ok(Prediction { missing, ..prediction }.for_rows(model.window, inputs))
    }
}
