//! A state machine written in TOML.

use std::ops::Range;

use indexmap::IndexMap;
use labelfree_core::limits;
use labelfree_core::prior::Dwell;
use serde::Deserialize;
use toml::{Spanned, Value};

use crate::names::{find, listed};
use crate::prior::State;
use crate::{Error, Prior, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Machine {
    frame: Option<Spanned<Value>>,
    states: IndexMap<String, WrittenState>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenState {
    lasts: Spanned<Value>,
    next: Spanned<Value>,
}

pub(super) fn parse(text: &str) -> Result<Prior> {
    let at = |span: Range<usize>, cause: &str| {
        Error::at(
            1 + text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() as u64,
            cause,
        )
    };
    let machine: Machine = toml::from_str(text)
        .map_err(|error| at(error.span().unwrap_or_default(), error.message()))?;
    if machine.states.len() > limits::CLASSES {
        return Err(Error::new(format!("a prior may have at most {} states", limits::CLASSES)));
    }
    let frame = machine.frame.map(|frame| {
        let length = frame.get_ref().as_str().and_then(seconds).filter(|&length| length > 0.0);
        length.ok_or_else(|| {
            at(frame.span(), "`frame` must be a length of time with its unit, such as \"20ms\"")
        })
    });
    let frame = frame.transpose()?;
    let names = machine.states.keys().map(String::as_str);
    let states =
        machine.states.iter().enumerate().map(|(index, (name, WrittenState { lasts, next }))| {
            let fail = |value: &Spanned<Value>, cause: String| {
                at(value.span(), &format!("state {name:?}: {cause}"))
            };
            Ok(State {
                name: name.clone(),
                lasts: dwell(lasts.get_ref(), frame).map_err(|cause| fail(lasts, cause))?,
                next: successors(next.get_ref(), index, names.clone())
                    .map_err(|cause| fail(next, cause))?,
            })
        });
    Prior::from_states(&states.collect::<Result<Vec<_>>>()?, frame.map(|seconds| seconds as f32))
}

fn seconds(text: &str) -> Option<f64> {
    humantime::parse_duration(text.trim()).ok().map(|length| length.as_secs_f64())
}

/// One end of a range, in frames.
fn frames(text: &str, frame: Option<f64>) -> Result<f32, String> {
    let text = text.trim();
    let counted = text.trim_end_matches("frames").trim_end_matches("frame").trim_end();
    match (counted.parse::<f32>(), frame) {
        (Ok(count), None) => Ok(count),
        (Ok(count), Some(_)) if count == 0.0 || counted != text => Ok(count),
        (Ok(_), Some(_)) => {
            Err(format!("{text:?} has no unit; write it as \"{text}s\" or \"{text} frames\""))
        }
        (Err(_), _) => match (seconds(text), frame) {
            (Some(length), Some(frame)) => Ok((length / frame) as f32),
            (Some(_), None) => Err(format!(
                "{text:?} is a time, so the file must start with the length of a frame, such as frame = \"20ms\""
            )),
            (None, _) => Err(format!(
                "{text:?} is not a duration; write a range such as \"80ms..120ms\", or \"10min..\" for no upper end"
            )),
        },
    }
}

fn dwell(lasts: &Value, frame: Option<f64>) -> Result<Dwell, String> {
    let text = lasts.as_str().map_or_else(|| lasts.to_string(), str::to_owned);
    let dwell = match text.split_once("..").unwrap_or((&text, &text)) {
        (low, high) if high.trim().is_empty() => Dwell::at_least(frames(low, frame)?),
        (low, high) if low.trim().is_empty() => Dwell::between(0.0, frames(high, frame)?),
        (low, high) => Dwell::between(frames(low, frame)?, frames(high, frame)?),
    };
    dwell.map_err(|error| match error {
        labelfree_core::Error::Limit => {
            format!("{text:?} is over {} frames; use longer frames", limits::MEAN_DURATION)
        }
        _ => format!("{text:?} must run from shorter to longer, and reach at least one frame"),
    })
}

fn successors<'a>(
    next: &Value,
    own: usize,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<Vec<(usize, f32)>, String> {
    let number = |value: &Value| value.as_float().or(value.as_integer().map(|n| n as f64));
    let written: Option<Vec<(&str, f64)>> = match next {
        Value::String(name) => Some(vec![(name, 1.0)]),
        Value::Array(list) => list.iter().map(|name| Some((name.as_str()?, 1.0))).collect(),
        Value::Table(table) => {
            table.iter().map(|(name, weight)| Some((name.as_str(), number(weight)?))).collect()
        }
        _ => None,
    };
    let written = written.ok_or(
        "`next` must be a state's name, a list of names, or weights such as { a = 0.9, b = 0.1 }",
    )?;
    let total: f64 = written.iter().map(|(_, weight)| weight).sum();
    if written.iter().any(|&(_, weight)| weight < 0.0) || !total.is_normal() {
        return Err("`next` needs a state with a positive weight, and no negative weight".into());
    }
    let resolve = |(name, weight): (&str, f64)| match find(names.clone(), name) {
        None => {
            Err(format!("there is no state {name:?}; the states are {}", listed(names.clone())))
        }
        Some(index) if index == own => {
            Err("a state cannot follow itself; make `lasts` longer instead".into())
        }
        Some(index) => Ok((index, (weight / total) as f32)),
    };
    written.into_iter().map(resolve).collect()
}
