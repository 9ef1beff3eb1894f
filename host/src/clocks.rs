//! Columns that tell the time or count the rows. A model that learned one would be of no use later.

use rayon::prelude::*;

use crate::Recording;
use crate::names::folded;

/// Words for a time, each with its unit in seconds if it implies one.
const TIMES: [(&str, Option<f64>); 20] = [
    ("time", None),
    ("timestamp", None),
    ("stamp", None),
    ("datetime", None),
    ("date", None),
    ("elapsed", None),
    ("uptime", None),
    ("epoch", None),
    ("unix", None),
    ("unixtime", None),
    ("utc", None),
    ("ticks", None),
    ("zeit", None),
    ("uhrzeit", None),
    ("zeitstempel", None),
    ("datum", None),
    ("tiempo", None),
    ("millis", Some(1e-3)),
    ("micros", Some(1e-6)),
    ("nanos", Some(1e-9)),
];
/// Units of time, in seconds. A column that has only one of them for a name may be a time.
const UNITS: [(&[&str], f64); 6] = [
    (&["s", "sec", "secs", "seconds"], 1.0),
    (&["ms", "msec", "milliseconds"], 1e-3),
    (&["us", "\u{3bc}s", "usec", "microseconds"], 1e-6),
    (&["ns", "nanoseconds"], 1e-9),
    (&["min", "minutes"], 60.0),
    (&["h", "hours"], 3600.0),
];
/// The names of columns that number the rows, or hold a part of the date.
const COUNTERS: [&str; 14] = [
    "",
    "#",
    "index",
    "idx",
    "frame",
    "row",
    "unnamed: 0",
    "sample",
    "year",
    "month",
    "day",
    "hour",
    "minute",
    "second",
];

/// What a column's name says of it as a time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TimeName {
    /// Whether it can mean nothing else, as `Time (ms)` cannot, and `t` or `rise_time` can.
    pub is_certain: bool,
    /// In seconds.
    pub unit: Option<f64>,
}

impl TimeName {
    pub fn of(name: &str) -> Option<Self> {
        let words = words(name);
        let time = |word: &String| TIMES.iter().find(|(time, _)| time == word);
        let unit = |word: &String| {
            UNITS.iter().find(|(names, _)| names.contains(&word.as_str())).map(|unit| unit.1)
        };
        let is_short = |word: &String| ["t", "ts"].contains(&word.as_str());
        let is_plain =
            words.iter().all(|word| time(word).is_some() || unit(word).is_some() || is_short(word));
        let says_time = words.iter().any(|word| time(word).is_some());
        let unit = words.iter().find_map(|word| unit(word).or_else(|| time(word)?.1));
        // A capital T alone is a temperature.
        (says_time || is_plain && !words.is_empty() && name != "T")
            .then_some(Self { is_certain: says_time && is_plain, unit })
    }
}

/// The words of a name such as `Time (ms)`, `time_ms` or `timeMs`, in small letters.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
    }
    spaced.split_whitespace().map(folded).collect()
}

impl Recording {
    /// The numeric columns that could be signals, and the names of those that are clocks or
    /// counters. Columns that the user chose are all signals.
    pub(crate) fn signals(&self) -> (Vec<usize>, Vec<String>) {
        let names = self.features().0;
        let is_clock = |&column: &usize| {
            !self.are_columns_chosen
                && (COUNTERS.contains(&names[column].to_lowercase().as_str())
                    || TimeName::of(&names[column]).is_some_and(|name| name.is_certain)
                    || self.counts(column))
        };
        let (clocks, signals): (Vec<_>, _) = (0..names.len()).into_par_iter().partition(is_clock);
        (signals, clocks.into_iter().map(|column| names[column].clone()).collect())
    }

    /// Whether a column only rises but for rare restarts, or rises evenly between wraps.
    fn counts(&self, column: usize) -> bool {
        /// A column must rise this often, and in one frame in a thousand, to show what it is.
        const FEWEST_RISES: usize = 20;
        /// Rises for each fall: of a counter that wraps at four, and of a clock that restarts.
        const PER_WRAP: usize = 3;
        const PER_RESTART: usize = 200;
        /// Past this size `f32` skips whole numbers, so a clock may seem to stand still.
        const EXACT: f32 = (1 << f32::MANTISSA_DIGITS) as f32;
        /// So many rises are enough to tell whether they are even.
        const KEPT: usize = 4096;

        let (names, values) = self.features();
        let (mut rises, mut falls, mut is_huge) = (0, 0, true);
        let (mut sizes, mut waits) = (Vec::new(), Vec::new());
        for sequence in self.sequences().iter() {
            let readings = sequence.map(|frame| (frame, values[frame * names.len() + column]));
            let mut readings = readings.filter(|(_, value)| !value.is_nan());
            let Some((mut since, mut last)) = readings.next() else { continue };
            is_huge &= last > EXACT;
            for (frame, value) in readings {
                if value == last {
                    continue;
                }
                (rises, falls) =
                    (rises + usize::from(value > last), falls + usize::from(value < last));
                if PER_WRAP * falls > rises + FEWEST_RISES {
                    return false;
                }
                if value > last && sizes.len() < KEPT {
                    sizes.push(value - last);
                    waits.push((frame - since) as f32);
                }
                (since, last) = (frame, value);
            }
        }
        let is_frequent = rises >= FEWEST_RISES.max(self.frames() / 1000);
        is_huge && falls <= rises.min(2)
            || is_frequent && PER_RESTART * falls <= rises
            || rises >= FEWEST_RISES && is_even(sizes, 1.0, 0.0) && is_even(waits, 0.1, 1.0)
    }
}

/// Whether nine values in ten are within this fraction of their median, and this much more.
fn is_even(mut values: Vec<f32>, fraction: f32, slack: f32) -> bool {
    values.sort_unstable_by(f32::total_cmp);
    let median = values[values.len() / 2];
    let near = median / (1.0 + fraction) - slack..=median * (1.0 + fraction) + slack;
    10 * values.iter().filter(|value| near.contains(value)).count() >= 9 * values.len()
}
