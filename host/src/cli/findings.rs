//! A fit's verdict, as text and as JSON.

use std::io::{self, Write};

use labelfree::{Findings, Fit};
use serde::Serialize;

use super::terminal::{self, printable};

#[derive(Serialize)]
pub struct Json<'a> {
    verdict: String,
    #[serde(flatten)]
    findings: &'a Findings,
}

impl<'a> Json<'a> {
    pub fn of(fit: &'a Fit) -> Self {
        Self { verdict: fit.verdict().to_string(), findings: &fit.findings }
    }
}

pub fn print(out: &mut impl Write, fit: &Fit) -> io::Result<()> {
    let Findings { why, advice, confused, questions, .. } = &fit.findings;
    writeln!(out, "{}: {why}", fit.verdict())?;
    for (a, b) in confused {
        writeln!(out, "  {} cannot be told from {}", printable(a), printable(b))?;
    }
    if let Some(advice) = advice {
        writeln!(out, "What would help: {advice}.")?;
    }
    if questions.is_empty() {
        return Ok(());
    }
    writeln!(
        out,
        "\nLabel these frames in a table of sequence,frame,label, and pass it as --known:\n"
    )?;
    let rows = questions.iter().map(|question| {
        [question.sequence.clone(), question.frame.to_string(), question.either.join(" or ")]
    });
    terminal::table(out, ["sequence", "frame", "label"], rows)
}
