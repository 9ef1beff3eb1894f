//! The Rust module.

use std::fmt::{self, Display, Formatter};

use labelfree_core::integer::CERTAIN;

use super::{Export, Form, Runnable, indented, joined};

const BYTES_PER_LINE: usize = 24;

pub(super) struct Module<'a>(pub &'a Export<'a>);

impl Display for Module<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let export = self.0;
        export.summary().iter().try_for_each(|line| writeln!(f, "//! {line}"))?;
        writeln!(f, "\n#![allow(dead_code, clippy::all, clippy::pedantic)]\n")?;
        writeln!(f, "use labelfree_core::Error;\nuse labelfree_core::model::Aligned;\n")?;
        names(f, "The name of each class.", "LABELS", &export.labels)?;
        match &export.runnable {
            Some(runnable) => {
                model(f, runnable, export.labels.len())?;
                test(f, runnable, export.labels.len())?;
            }
            None => f.write_str(
                "/// Checks the prior's bytes, and borrows them in place.
pub fn prior() -> Result<labelfree_core::model::StoredPrior<'static>, Error> {
    labelfree_core::model::StoredPrior::read(&BYTES.0)
}
",
            )?,
        }
        writeln!(
            f,
            "\nstatic BYTES: Aligned<[u8; {}]> = Aligned(\n    *b\"\\",
            export.bytes().len()
        )?;
        for line in export.bytes().chunks(BYTES_PER_LINE) {
            line.iter().try_for_each(|byte| write!(f, "\\x{byte:02x}"))?;
            writeln!(f, "\\")?;
        }
        writeln!(f, "\",\n);")
    }
}

fn names(
    f: &mut Formatter<'_>,
    comment: &str,
    constant: &str,
    names: &[impl fmt::Debug],
) -> fmt::Result {
    let (count, names) = (names.len(), indented(names, |name| format!("{name:?}")));
    writeln!(
        f,
        "/// {comment}\n#[rustfmt::skip]\npub const {constant}: [&str; {count}] = [\n{names}];\n"
    )
}

fn model(f: &mut Formatter<'_>, runnable: &Runnable<'_>, classes: usize) -> fmt::Result {
    let Runnable { form, ref columns, reads_symbols, window, units, words, .. } = *runnable;
    match reads_symbols {
        true => names(f, "The text of each symbol, whose index is pushed.", "SYMBOLS", columns)?,
        false => names(f, "The values of a row, in order.", "COLUMNS", columns)?,
    }
    let columns = columns.len();
    let (path, lag) = match form {
        Form::Float { lag } => ("labelfree_core", lag),
        Form::Integer => ("labelfree_core::integer", 0),
    };
    let (read, units) =
        if units == 0 { ("read_linear", String::new()) } else { ("read", format!(", {units}")) };
    let (kind, arguments) = match form {
        _ if reads_symbols => ("Stream<'a>".into(), "LAG, "),
        Form::Float { .. } => {
            (format!("Classifier<'a, {columns}, {classes}, LAG, WINDOW{units}>"), "")
        }
        Form::Integer => (format!("Classifier<'a, {columns}, {classes}, WINDOW{units}>"), ""),
    };
    write!(
        f,
        "/// Each answer is for the frame this many before the latest.
pub const LAG: usize = {lag};
/// The rows that make one frame, or zero if each row is a frame.
pub const WINDOW: usize = {window};
/// The words of memory that [`start`] borrows.
pub const WORDS: usize = {words};

/// The model at work on one stream.
pub type Classifier<'a> = {path}::{kind};

/// Checks the model's bytes, and borrows them in place.
pub fn model() -> Result<{path}::Model<'static>, Error> {{
    {path}::Model::{read}(&BYTES.0)
}}

/// A classifier at the start of a sequence.
pub fn start(memory: &mut [f32; WORDS]) -> Result<Classifier<'_>, Error> {{
    Classifier::new(model()?, {arguments}memory)
}}
"
    )
}

fn test(f: &mut Formatter<'_>, runnable: &Runnable<'_>, classes: usize) -> fmt::Result {
    let Runnable { form, reads_symbols, ref vectors, .. } = *runnable;
    let (push, row, rows) = match reads_symbols {
        true => (
            "push_symbol(*row).ok().flatten()",
            "usize".into(),
            indented(&vectors.symbols, usize::to_string),
        ),
        false => (
            "push(row)",
            format!("[f32; {}]", runnable.columns.len()),
            indented(&vectors.rows, |row| format!("{row:?}")),
        ),
    };
    let (how, number, agree, end) = match form {
        Form::Float { .. } => (
            "to within 1e-5",
            "f32",
            "(a - b).abs() <= 1e-5",
            "while let Some(decision) = classifier.drain() {\n        check(decision);\n    }",
        ),
        Form::Integer => ("exactly", "u16", "a == b", "classifier.restart();"),
    };
    let probability = |p: &f32| match form {
        Form::Float { .. } => format!("{p:?}"),
        Form::Integer => (p * f32::from(CERTAIN)).to_string(),
    };
    let expected = indented(&vectors.expected, |row| format!("[{}]", joined(row, probability)));
    let (steps, frames) = (vectors.steps, vectors.expected.len());
    let count = vectors.rows.len() + vectors.symbols.len();
    write!(
        f,
        "
/// Whether this device gives the host's answers, {how}. It restarts the classifier.
#[rustfmt::skip]
pub fn self_test(classifier: &mut Classifier<'_>) -> bool {{
    let (mut expected, mut agree) = (TEST_PROBABILITIES.iter(), true);
    let mut check = |decision: labelfree_core::Decision<'_, {number}>| {{
        let pairs = expected.next().map(|row| row.iter().zip(decision.probabilities));
        agree &= pairs.is_some_and(|mut pairs| pairs.all(|(a, b)| {agree}));
    }};
    classifier.restart();
    for row in TEST_ROWS.iter().cycle().take({steps}) {{
        classifier.{push}.map(&mut check);
    }}
    {end}
    agree && expected.next().is_none()
}}

#[rustfmt::skip]
static TEST_ROWS: [{row}; {count}] = [
{rows}];

#[rustfmt::skip]
static TEST_PROBABILITIES: [[{number}; {classes}]; {frames}] = [
{expected}];
"
    )
}
