//! What each column of a table is read for.

use std::collections::HashSet;

use labelfree_core::limits;

use super::cell::Cell;
use super::head::Head;
use super::stamp::{Spelling, Written};
use crate::Result;
use crate::clocks::TimeName;
use crate::names::{finder, listed};
use crate::pace::{Pace, Stamp};

/// The input that a table must give.
#[derive(Clone, Debug, Default)]
pub(super) enum Wanted {
    /// Whatever it has.
    #[default]
    Any,
    /// These numeric columns, which belong to this owner: a model, or an earlier file.
    Features(Vec<String>, &'static str),
    Symbols(&'static str),
    /// None, but it must have labels.
    Labels,
}

/// The user's choice of columns.
#[derive(Clone, Debug, Default)]
pub(super) struct Choice {
    pub only: Vec<String>,
    pub ignored: Vec<String>,
    pub time: Option<String>,
}

#[derive(Debug, Default)]
pub(super) struct Roles {
    pub sequence: Option<usize>,
    pub label: Option<usize>,
    pub symbol: Option<usize>,
    pub time: Option<TimeColumn>,
    pub features: Vec<usize>,
    /// Columns that were neither read as input nor excluded by the user.
    pub left_out: Vec<usize>,
}

impl Roles {
    pub fn of(head: &Head, choice: &Choice, wanted: &Wanted) -> Result<Self> {
        check_names(head)?;
        let find = finder(head.columns().iter().map(String::as_str));
        let named = |name: &String| find(name.trim()).ok_or_else(|| head.absent(name));
        let only: Vec<_> = choice.only.iter().map(named).collect::<Result<_>>()?;
        let mut free: Vec<_> = (0..head.columns().len()).collect();
        for name in &choice.ignored {
            match named(name) {
                Ok(ignored) => free.retain(|&column| column != ignored),
                // A table that is read for what an earlier one had need not have all of its columns.
                Err(error) if matches!(wanted, Wanted::Any) => return Err(error),
                Err(_) => {}
            }
        }
        let mut claim = |name| {
            let at = free.iter().position(|&column| Some(column) == head.column(name))?;
            Some(free.remove(at))
        };
        let [sequence, label, symbol] = ["sequence", "label", "symbol"].map(&mut claim);
        let is_chosen = |column: &usize| only.is_empty() || only.contains(column);
        let mut roles =
            Self { sequence, label, symbol: symbol.filter(is_chosen), ..Self::default() };
        let mut chosen: Vec<_> = free.iter().copied().filter(is_chosen).collect();
        match wanted {
            Wanted::Any if roles.symbol.is_none() && !only.is_empty() => {
                roles.features = chosen.clone()
            }
            Wanted::Any => {}
            Wanted::Features(features, owner) => {
                (roles.symbol, roles.features) = (None, matched(head, &chosen, features, owner)?);
            }
            Wanted::Symbols(owner) if roles.symbol.is_none() => {
                return Err(
                    head.error(format!("{owner} has a `symbol` column, and there is none here"))
                );
            }
            Wanted::Symbols(_) => {}
            Wanted::Labels => (roles.label, roles.symbol) = (Some(head.require("label")?), None),
        }

        let taken: HashSet<_> = roles.features.iter().copied().collect();
        free.retain(|column| !taken.contains(column));
        chosen.retain(|column| !taken.contains(column));
        roles.time = match &choice.time {
            Some(name) => Some(TimeColumn::at(head, named(name)?, &free)),
            None => TimeColumn::find(head, &free, sequence),
        };
        let is_time = |column| roles.time.as_ref().is_some_and(|time| time.column == column);
        let takes_all = matches!(wanted, Wanted::Any) && roles.symbol.is_none();
        let (features, left_out): (Vec<_>, _) = chosen
            .into_iter()
            .partition(|&column| takes_all && !is_time(column) && !head.is_text(column));
        roles.features.extend(features);
        roles.left_out = left_out;
        if roles.features.len() > limits::FEATURES {
            let (count, most) = (roles.features.len(), limits::FEATURES);
            return Err(head.error(format!("there are {count} features; the limit is {most}")));
        }
        Ok(roles)
    }
}

/// The column among `free` for each of `features`.
fn matched(head: &Head, free: &[usize], features: &[String], owner: &str) -> Result<Vec<usize>> {
    let find = finder(free.iter().map(|&column| head.columns()[column].as_str()));
    let column = |name: &String| find(name).map(|at| free[at]);
    features.iter().map(column).collect::<Option<_>>().ok_or_else(|| {
        let absent = features.iter().filter(|name| column(name).is_none()).map(String::as_str);
        head.error(format!("{owner} has numeric columns that are not here: {}", listed(absent)))
    })
}

fn check_names(head: &Head) -> Result<()> {
    let mut seen = HashSet::new();
    let is_role =
        |name: &str| ["sequence", "label", "symbol"].contains(&name.to_lowercase().as_str());
    let key = |name: &String| if is_role(name) { name.to_lowercase() } else { name.clone() };
    match head.columns().iter().find(|name| !seen.insert(key(name))) {
        Some(name) => Err(head.error(format!("two columns are named {name:?}"))),
        None => Ok(()),
    }
}

/// The column that gaps are found by.
#[derive(Clone, Copy, Debug)]
pub(super) struct TimeColumn {
    pub column: usize,
    /// The column with the date, if this one has only the time of day.
    pub date: Option<usize>,
    /// The seconds in one, if the column holds numbers and its name gives their unit.
    unit: Option<f64>,
    first: Option<Written>,
}

impl TimeColumn {
    /// The first column that is certainly a time, or else the first that may be one and runs forward.
    fn find(head: &Head, free: &[usize], sequence: Option<usize>) -> Option<Self> {
        let name = |column: usize| TimeName::of(&head.columns()[column]);
        // Dates alone are too coarse to show a step.
        let is_certain = |&&column: &&usize| {
            name(column).is_some_and(|name| name.is_certain)
                && !matches!(first_time(head, column), Some(Written::Date(_)))
        };
        let is_likely = |&&column: &&usize| match first_time(head, column) {
            Some(Written::Number(_)) if name(column).is_none() => false,
            None | Some(Written::Date(_)) => false,
            Some(_) => Self::at(head, column, &[]).runs_forward(head, sequence),
        };
        let column = free.iter().find(is_certain).or_else(|| free.iter().find(is_likely))?;
        Some(Self::at(head, *column, free))
    }

    fn at(head: &Head, column: usize, free: &[usize]) -> Self {
        let first = first_time(head, column);
        let is_date = |&column: &usize| matches!(first_time(head, column), Some(Written::Date(_)));
        let date = match first {
            Some(Written::TimeOfDay(_)) => free.iter().copied().find(is_date),
            _ => None,
        };
        let unit = TimeName::of(&head.columns()[column]).and_then(|name| name.unit);
        Self { column, date, unit, first }
    }

    /// Whether its first values rise, and hardly ever fall within a sequence.
    fn runs_forward(&self, head: &Head, sequence: Option<usize>) -> bool {
        /// Rises for each fall, and the rows for which a clock may stand still.
        const PATIENCE: usize = 50;
        let mut spellings = Default::default();
        let time = |cell| self.stamp(cell, &[], &mut spellings).0[0];
        let names = head.cells(sequence.unwrap_or(usize::MAX));
        let times: Vec<_> = head.cells(self.column).map(time).zip(names).collect();
        let count = |order: fn(&f64, &f64) -> bool| {
            times
                .windows(2)
                .filter(|two| two[0].1 == two[1].1 && order(&two[0].0, &two[1].0))
                .count()
        };
        let (rises, falls) = (count(f64::lt), count(f64::gt));
        // What is spelled as a time is one, unless it is in no order. It may pass midnight.
        let per_fall = if matches!(self.first, Some(Written::Number(_))) { PATIENCE } else { 2 };
        per_fall * falls <= rises && (rises > 0 || times.len() < PATIENCE)
    }

    /// The time of a row with these cells in the two columns.
    #[inline]
    pub fn stamp(&self, time: &[u8], date: &[u8], spellings: &mut [Spelling; 2]) -> Stamp {
        match spellings[0].read(time) {
            Some(Written::Number(number)) => Stamp::at(number * self.unit.unwrap_or(1.0)),
            Some(Written::Date(stamp) | Written::DateAndTime(stamp)) => stamp,
            Some(Written::TimeOfDay(seconds)) if self.date.is_none() => Stamp::at(seconds),
            Some(Written::TimeOfDay(seconds)) => match spellings[1].read(date) {
                Some(Written::Date(day)) => day.plus(seconds),
                _ => Stamp::NONE,
            },
            None => Stamp::NONE,
        }
    }

    pub fn pace(&self, head: &Head) -> Pace {
        let is_bare = matches!(self.first, None | Some(Written::Number(_))) && self.unit.is_none();
        let is_daily = matches!(self.first, Some(Written::TimeOfDay(_))) && self.date.is_none();
        Pace::new(&head.columns()[self.column], !is_bare, is_daily)
    }
}

/// The first value of a column as a time. A date at midnight may be written without its time.
fn first_time(head: &Head, column: usize) -> Option<Written> {
    let cells = head.cells(column).filter(|cell| Cell::of(cell) != Cell::Missing);
    let mut times = cells.map(|cell| Spelling::default().read(cell));
    match times.next()?? {
        date @ Written::Date(_) => times.next().flatten().or(Some(date)),
        time => Some(time),
    }
}
