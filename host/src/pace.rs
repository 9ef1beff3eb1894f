//! What a time column shows: the step from row to row, and the gaps.
//!
//! Each decision uses only the rows so far, so a stream and a file are cut alike.

use crate::{Error, Result};

/// In seconds.
pub(crate) const DAY: f64 = 86_400.0;

/// A time, read with the day first and with the month first. A reading that is no date is NaN.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stamp(pub [f64; 2]);

impl Stamp {
    pub const NONE: Self = Self::at(f64::NAN);

    pub const fn at(time: f64) -> Self {
        Self([time; 2])
    }

    pub fn plus(self, seconds: f64) -> Self {
        Self(self.0.map(|time| time + seconds))
    }

    fn is_none(self) -> bool {
        self.0.iter().all(|time| time.is_nan())
    }

    /// Only the time between two rows matters, and the reading that makes it shorter is taken.
    fn since(self, earlier: Self) -> f64 {
        let [a, b] = [0, 1].map(|reading| self.0[reading] - earlier.0[reading]);
        if a.is_nan() || b.abs() < a.abs() { b } else { a }
    }
}

/// How a row follows the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Next,
    /// After this many rows that are absent.
    After(usize),
    /// After a long or unknown time.
    Break,
}

/// The time from one stamp to the next that differs, and the rows that it took.
#[derive(Clone, Copy, Debug, Default)]
struct Tick {
    time: f64,
    rows: f64,
}

impl Tick {
    fn plus(self, other: Self) -> Self {
        Self { time: self.time + other.time, rows: self.rows + other.rows }
    }

    fn step(self) -> f64 {
        self.time / self.rows
    }
}

/// Follows a time column row by row.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pace {
    column: String,
    /// Whether the unit is known to be the second.
    is_in_seconds: bool,
    /// Whether the column has no date, and starts again at midnight.
    is_daily: bool,
    /// The latest stamp of this sequence, and the rows since it first came.
    latest: Option<(Stamp, usize)>,
    /// The ticks since the last [`Self::BATCH`] was complete.
    recent: Vec<Tick>,
    ticks: usize,
    /// A tick longer than this is a gap, in which a row would have taken `step`.
    longest: f64,
    step: f64,
    /// The complete batches without their gaps, and the least and most step of one.
    total: Tick,
    extremes: Option<(f64, f64)>,
    absent: usize,
    gaps: usize,
    restarts: usize,
    untimed: usize,
}

impl Pace {
    /// The ticks from which the usual one is measured, and the fewest that say anything.
    const BATCH: usize = 64;
    const SETTLED: usize = 8;
    /// A gap is this much longer than nine ticks in ten, which allows for jitter and rounding.
    const MARGIN: f64 = 1.5;
    const UNSETTLED_MARGIN: f64 = 2.5;
    /// Up to this many absent rows become missing frames. More would carry little across the gap.
    const MOST_FILLED: f64 = 32.0;
    /// Steps that differ by less than this factor agree, and by less than the next still fit.
    const AGREES: f64 = 1.05;
    const FITS: f64 = 1.3;

    pub fn new(column: &str, is_in_seconds: bool, is_daily: bool) -> Self {
        Self { column: column.to_owned(), is_in_seconds, is_daily, ..Self::default() }
    }

    /// Forgets the latest stamp, at the start of a sequence.
    pub fn restart(&mut self) {
        self.latest = None;
    }

    /// Takes the stamp of the next row.
    #[inline]
    pub fn step(&mut self, stamp: Stamp) -> Result<Step> {
        self.untimed += usize::from(stamp.is_none());
        let Some((latest, rows)) = &mut self.latest else {
            self.latest = (!stamp.is_none()).then_some((stamp, 0));
            return Ok(Step::Next);
        };
        *rows += 1;
        let (mut time, rows) = (stamp.since(*latest), *rows as f64);
        if stamp.is_none() || time == 0.0 {
            return Ok(Step::Next);
        }
        self.latest = Some((stamp, 0));
        if self.is_daily && time < -DAY / 2.0 {
            time += DAY;
        }
        if !(time > 0.0 && time.is_finite()) {
            return self.go_back();
        }
        let is_gap = self.ticks > 0 && time > self.longest;
        let absent = if is_gap { (time / self.step - rows).round() } else { 0.0 };
        self.record(Tick { time, rows });
        Ok(if absent > Self::MOST_FILLED {
            self.gaps += 1;
            Step::Break
        } else if absent > 0.0 {
            self.absent += absent as usize;
            Step::After(absent as usize)
        } else {
            Step::Next
        })
    }

    fn go_back(&mut self) -> Result<Step> {
        self.restarts += 1;
        if self.restarts > Self::SETTLED && 4 * self.restarts > self.ticks {
            return Err(Error::new(format!(
                "column {:?} keeps going back in time; put the oldest row first, or leave the column out with --ignore",
                self.column
            )));
        }
        Ok(Step::Break)
    }

    fn record(&mut self, tick: Tick) {
        self.recent.push(tick);
        self.ticks += 1;
        if self.ticks >= Self::BATCH && self.recent.len() < Self::BATCH {
            return;
        }
        let mut times = [0.0; Self::BATCH];
        let times = &mut times[..self.recent.len()];
        times.iter_mut().zip(&self.recent).for_each(|(time, tick)| *time = tick.time);
        let usual = *times.select_nth_unstable_by(times.len() * 9 / 10, f64::total_cmp).1;
        let is_settled = self.ticks >= Self::SETTLED;
        self.longest = usual * if is_settled { Self::MARGIN } else { Self::UNSETTLED_MARGIN };
        let batch = self.recent_total();
        self.step = batch.step();
        if self.recent.len() == Self::BATCH {
            let (least, most) = self.extremes.unwrap_or((self.step, self.step));
            self.extremes = Some((least.min(self.step), most.max(self.step)));
            self.total = self.total.plus(batch);
            self.recent.clear();
        }
    }

    fn recent_total(&self) -> Tick {
        let even = self.recent.iter().copied().filter(|tick| tick.time <= self.longest);
        even.fold(Tick::default(), Tick::plus)
    }

    /// The mean time from one row to the next, once enough rows have shown it.
    fn mean_step(&self) -> Option<f64> {
        (self.ticks >= Self::SETTLED).then(|| self.total.plus(self.recent_total()).step())
    }

    fn shown(&self, time: f64) -> String {
        match time {
            _ if !self.is_in_seconds => rounded(time).to_string(),
            ..1e-3 => format!("{}us", rounded(time * 1e6)),
            ..1.0 => format!("{}ms", rounded(time * 1e3)),
            _ => format!("{}s", rounded(time)),
        }
    }

    /// What it found, in words for the user.
    pub fn notes(&self) -> Vec<String> {
        let Self { column, absent, gaps, restarts, untimed, .. } = self;
        let uneven = self.extremes.filter(|(least, most)| most / least > Self::FITS);
        let notes = [
            (*absent > 0)
                .then(|| format!("shows that {absent} rows are absent; each is a missing frame")),
            (*gaps > 0).then(|| format!("shows {gaps} long gaps; nothing is carried across them")),
            (*restarts > 0).then(|| {
                format!("goes back {restarts} times; nothing is carried across those places")
            }),
            (*untimed > 0).then(|| {
                format!(
                    "has no time that can be read in {untimed} rows, so gaps there are not found"
                )
            }),
            uneven.map(|(least, most)| {
                let [least, most] = [least, most].map(|step| self.shown(step));
                format!(
                    "steps by anything from {least} to {most}, but frames must be evenly spaced"
                )
            }),
        ];
        notes.into_iter().flatten().map(|note| format!("column {column:?} {note}")).collect()
    }

    /// How the step disagrees with a frame of this many seconds and rows, if it does.
    pub fn mismatch(&self, seconds: f64, rows: usize) -> Option<Mismatch> {
        /// What a bare number may count: seconds, their thousandths, or days in a spreadsheet.
        const UNITS: [f64; 5] = [1.0, 1e-3, 1e-6, 1e-9, DAY];
        let (step, column) = (self.mean_step()?, &self.column);
        let length = step * rows as f64;
        let factor = |unit: &f64| (length * unit / seconds).ln().abs().exp();
        let units = if self.is_in_seconds { &UNITS[..1] } else { &UNITS };
        let factor = units.iter().map(factor).fold(f64::INFINITY, f64::min);
        let frame = Self { is_in_seconds: true, ..Self::default() }.shown(seconds);
        let window = if rows > 1 { format!(" in a window of {rows} rows") } else { String::new() };
        let length = self.shown(length);
        (factor > Self::AGREES).then(|| Mismatch {
            cause: format!(
                "column {column:?} advances by {length}{window}, but the prior's frame is {frame}"
            ),
            is_serious: self.is_in_seconds && factor > Self::FITS,
            rows_per_frame: self.is_in_seconds.then(|| (seconds / step).round() as usize),
            length,
        })
    }
}

/// Four significant digits.
fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

/// A time column whose step is not the length of the prior's frame.
#[derive(Clone, Debug)]
pub(crate) struct Mismatch {
    pub cause: String,
    /// Whether the unit is known, and the difference more than stated durations may be off.
    pub is_serious: bool,
    /// The length of a frame by the column.
    pub length: String,
    pub rows_per_frame: Option<usize>,
}
