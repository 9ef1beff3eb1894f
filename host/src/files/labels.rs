//! Label sequences: `sequence,label`.

use std::cmp::Reverse;
use std::path::Path;

use labelfree_core::limits;
use strsim::damerau_levenshtein;
use unicode_normalization::UnicodeNormalization;

use super::assembly::Assembly;
use super::part::Part;
use super::roles::{Choice, Roles, Wanted};
use super::table::Table;
use crate::error::in_file;
use crate::names::folded;
use crate::recording::Categories;
use crate::{Error, Result};

/// A label may be spelled in several letter cases, but a column with more names is something else.
const MOST_SPELLINGS: usize = 4 * limits::CLASSES;

/// Reads the labels, and where their sequences end. Rows that a time column shows to be absent
/// have the label of the row before them.
pub(crate) fn read(path: &Path) -> Result<(Categories, Vec<usize>)> {
    in_file(path, || {
        let table = Table::open(path)?;
        let roles = Roles::of(&table.head, &Choice::default(), &Wanted::Labels)?;
        let (column, mut assembly) = (table.head.require("label")?, Assembly::new(None));
        assembly.begin_file(path, String::new(), &table.head, &roles);
        let mut first_lines = indexmap::IndexMap::new();
        table.scan(
            |part: &mut Part, row| match row.cell(column) {
                b"" | b"\r" if row.check_width().is_ok() && !row.is_total() => {
                    Err(row.error("the label is empty"))
                }
                _ => part.add(row, &roles, true),
            },
            |part, before| {
                let mut next = 0;
                for (&code, &line) in part.labels.codes.iter().zip(&part.lines) {
                    if let Some(name) =
                        part.labels.names.get_index(next).filter(|_| code as usize == next)
                    {
                        first_lines.entry(name.clone()).or_insert(before + u64::from(line));
                        next += 1;
                    }
                }
                if let Some((_, &line)) = first_lines.get_index(MOST_SPELLINGS) {
                    let cause = format!("a prior may have at most {} labels", limits::CLASSES);
                    return Err(Error::at(line, cause));
                }
                assembly.append(part, before)
            },
        )?;
        assembly.end_file()?;
        let recording = assembly.take_recording();
        let mut labels = recording.labels.ok_or_else(|| Error::new("there are no labels"))?;
        for frame in 1..labels.codes.len() {
            if labels.codes[frame] == Categories::BLANK {
                labels.codes[frame] = labels.codes[frame - 1];
            }
        }
        match slip(&labels) {
            Some((name, cause)) => {
                Err(Error { line: first_lines.get(name).copied(), ..Error::new(cause) })
            }
            None => Ok((commonest_first(labels), recording.ends)),
        }
    })
}

/// Puts the commonest spellings first, since a class is called by the first of its own.
fn commonest_first(Categories { names, codes }: Categories) -> Categories {
    let mut counts = vec![0_usize; names.len()];
    codes.iter().for_each(|&code| counts[code as usize] += 1);
    let mut order: Vec<_> = (0..names.len()).collect();
    order.sort_by_key(|&code| Reverse(counts[code]));
    let mut places = vec![0; names.len()];
    (0..).zip(&order).for_each(|(place, &code)| places[code] = place);
    Categories {
        names: order.iter().map(|&code| names[code].nfc().collect()).collect(),
        codes: codes.into_iter().map(|code| places[code as usize]).collect(),
    }
}

/// How often a label occurs, in all of its letter cases.
#[derive(Clone, Copy, Default)]
struct Uses {
    rows: usize,
    runs: usize,
}

/// A label that seems to be mistyped, and why. Left in, it would become a class of its own.
///
/// It is rare, and either nearly spells a common label, or is on one row, beside a long run of one.
fn slip(labels: &Categories) -> Option<(&String, String)> {
    /// The label that was meant has at least this many times the rows.
    const RARITY: usize = 10;
    /// That run has at least this many rows, and its label this many runs.
    const LONG: usize = 4;

    let keys: Vec<_> = labels.names.iter().map(|name| folded(name)).collect();
    let class_of: Vec<_> =
        keys.iter().map(|key| keys.iter().position(|it| it == key).unwrap_or(0)).collect();
    let class = |code: &u32| class_of[*code as usize];
    let runs = || {
        labels.codes.chunk_by(|a, b| class(a) == class(b)).map(|run| (class(&run[0]), run.len()))
    };
    let mut uses = vec![Uses::default(); keys.len()];
    for (class, rows) in runs() {
        uses[class] = Uses { rows: uses[class].rows + rows, runs: uses[class].runs + 1 };
    }
    let is_rare = |rare: usize, common: usize| {
        (1..=2).contains(&uses[rare].runs)
            && uses[common].rows >= RARITY * uses[rare].rows
            && (uses[rare].rows == uses[rare].runs || uses[common].runs >= RARITY * uses[rare].runs)
    };
    let mut pairs =
        (0..keys.len()).flat_map(|rare| (0..keys.len()).map(move |common| (rare, common)));
    let misspelled = pairs
        .find(|&(rare, common)| is_rare(rare, common) && nearly_spells(&keys[rare], &keys[common]));
    let (rare, meant) = misspelled.or_else(|| {
        let mut neighbours = runs().zip(runs().skip(1)).flat_map(|(a, b)| [(a, b), (b, a)]);
        neighbours.find_map(|((stray, _), (common, length))| {
            let is_stray = uses[stray].rows == 1 && length.min(uses[common].runs) >= LONG;
            is_stray.then_some((stray, common))
        })
    })?;
    let (name, meant, rows) = (&labels.names[rare], &labels.names[meant], uses[rare].rows);
    let rows = if rows == 1 { "one row".into() } else { format!("{rows} rows") };
    let advice = "a class of its own needs more examples, or a name that differs more";
    Some((
        name,
        format!("the label {name:?} is on only {rows}; did you mean {meant:?}? If not, {advice}"),
    ))
}

/// Whether `written` is a word with one slip of the finger, or its start. Names that differ only in
/// a number are meant to.
fn nearly_spells(written: &str, word: &str) -> bool {
    const SHORTEST: usize = 3;
    const LONGEST: usize = 64;
    let letters = |name: &str| name.replace(|letter: char| letter.is_numeric(), "");
    (SHORTEST..=LONGEST).contains(&word.chars().count())
        && written.len() <= 2 * word.len()
        && letters(written) != letters(word)
        && (damerau_levenshtein(written, word) == 1 || word.starts_with(written))
}
