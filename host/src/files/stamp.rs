//! Time stamps: numbers, dates and times of day.

use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;

use super::cell::with_point;
use crate::pace::{DAY, Stamp};

/// Spellings of a date, each with its twin that has the month first, if there is one.
const DATES: [(&str, Option<&str>); 18] = [
    ("%Y-%m-%d", None),
    ("%Y/%m/%d", None),
    ("%Y.%m.%d", None),
    ("%d/%m/%Y", Some("%m/%d/%Y")),
    ("%d/%m/%y", Some("%m/%d/%y")),
    ("%d-%m-%Y", Some("%m-%d-%Y")),
    ("%d-%m-%y", Some("%m-%d-%y")),
    ("%d.%m.%Y", None),
    ("%d.%m.%y", None),
    ("%d-%b-%Y", None),
    ("%d-%b-%y", None),
    ("%d %b %Y", None),
    ("%d %B %Y", None),
    ("%b %d, %Y", None),
    ("%B %d, %Y", None),
    ("%b %d %Y", None),
    ("%a, %d %b %Y", None),
    ("%a %b %d %Y", None),
];
/// Spellings of a time of day. The last is a spreadsheet's, for a time with a fraction.
const TIMES: [&str; 5] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p", "%M:%S.%f"];
const OFFSETS: [&str; 3] = ["%:z", "%z", "%:::z"];

/// What a cell of a time column holds.
#[derive(Clone, Copy, Debug)]
pub(super) enum Written {
    Number(f64),
    /// In seconds, as are the others.
    Date(Stamp),
    TimeOfDay(f64),
    DateAndTime(Stamp),
}

/// Reads stamps. No text has two spellings, so trying the latest one first only saves time.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spelling {
    date: usize,
    time: usize,
    lacks_date: bool,
}

impl Spelling {
    pub fn read(&mut self, cell: &[u8]) -> Option<Written> {
        let cell = cell.trim_ascii();
        let number =
            fast_float2::parse(cell).or_else(|_| fast_float2::parse(with_point(cell, &mut [0; _])));
        if let Ok(number) = number {
            return f64::is_finite(number).then_some(Written::Number(number));
        }
        if self.lacks_date
            && let Some(seconds) = self.time(cell)
        {
            return Some(Written::TimeOfDay(seconds));
        }
        let date = first(&mut self.date, &DATES, |&formats| date(formats, cell));
        self.lacks_date = date.is_none();
        match date {
            None => self.time(cell).map(Written::TimeOfDay),
            Some((date, [])) => Some(Written::Date(date)),
            Some((date, [_, rest @ ..])) => {
                Some(Written::DateAndTime(date.plus(self.time(rest.trim_ascii_start())?)))
            }
        }
    }

    fn time(&mut self, text: &[u8]) -> Option<f64> {
        let room = &mut [0; _];
        let text = with_point(text, room);
        first(&mut self.time, &TIMES, |format| {
            let (fields, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
            let hour = fields.hour().unwrap_or(0);
            let time = fields.to_time().or_else(|_| {
                let [minute, second] = [fields.minute(), fields.second()].map(|n| n.unwrap_or(0));
                Time::new(hour, minute, second, fields.subsec_nanosecond().unwrap_or(0))
            });
            let seconds = time.ok()?.duration_since(Time::midnight()).as_secs_f64();
            Some(seconds - f64::from(offset(text[length..].trim_ascii_start())?))
        })
    }
}

/// The first result of `attempt`, starting from the choice that last gave one.
fn first<C, T>(latest: &mut usize, choices: &[C], attempt: impl Fn(&C) -> Option<T>) -> Option<T> {
    let mut order = (*latest..choices.len()).chain(0..*latest);
    let (index, found) = order.find_map(|index| Some((index, attempt(&choices[index])?)))?;
    *latest = index;
    Some(found)
}

/// The start of the day that `text` begins with, and the rest of it.
fn date<'t>((format, twin): (&str, Option<&str>), text: &'t [u8]) -> Option<(Stamp, &'t [u8])> {
    let read = |format| {
        let (fields, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        // A year of two digits would pass for an early one of four.
        let date = fields.to_date().ok().filter(|date| date.year() >= 1000)?;
        let days = date.duration_since(Date::constant(2000, 1, 1)).as_hours() / 24;
        let is_whole = text.get(length).is_none_or(|next| b" T_,".contains(next));
        is_whole.then(|| (days as f64 * DAY, &text[length..]))
    };
    let day_first = read(format);
    let month_first = twin.map_or(day_first, read);
    let readings = [day_first, month_first].map(|found| found.map_or(f64::NAN, |found| found.0));
    Some((Stamp(readings), day_first.or(month_first)?.1))
}

/// The seconds by which a zone is ahead of UTC.
fn offset(text: &[u8]) -> Option<i32> {
    if matches!(text, b"" | b"Z" | b"z" | b"UTC" | b"GMT") {
        return Some(0);
    }
    OFFSETS
        .iter()
        .find_map(|format| Some(BrokenDownTime::parse(format, text).ok()?.offset()?.seconds()))
}
