//! The page's plain tables.

use labelfree_core::prior::Automaton;
use labelfree_core::search::Grounds;
use maud::{Markup, html};

use super::{percent, swatch};
use crate::{Evaluation, Findings};

pub(super) fn questions(findings: &Findings) -> Markup {
    html! {
        @if !findings.questions.is_empty() {
            h2 { "Frames to label" }
            ul { @for (a, b) in &findings.confused { li { (a) " cannot be told from " (b) } } }
            div.scroll { table {
                tr { th { "Sequence" } th { "Frame" } th.text { "Probably" } }
                @for question in &findings.questions {
                    tr { td { (question.sequence) } td { (question.frame) } td.text { (question.either.join(" or ")) } }
                }
            } }
        }
    }
}

pub(super) fn grounds(findings: &Findings, prior: Automaton<'_>) -> Markup {
    let Some(grounds) = findings.grounds else { return html! {} };
    let rows = [
        ("Runs", Some(grounds.runs), '≥', Grounds::FEWEST_RUNS, "for each class that occurs"),
        (
            "Clarity",
            Some(grounds.clarity),
            '≥',
            Grounds::least_clarity(prior),
            "how much of the input the labels explain",
        ),
        (
            "Drift",
            Some(grounds.drift),
            '≤',
            Grounds::MOST_DRIFT,
            "how far durations are from the prior's, as a log ratio",
        ),
        (
            "Disorder",
            Some(grounds.disorder),
            '≤',
            Grounds::most_disorder(prior),
            "how far transitions are from the prior's",
        ),
        (
            "Margin",
            grounds.margin,
            '≥',
            Grounds::LEAST_MARGIN,
            "the lead over the closest different labelling",
        ),
        (
            "Disagreement",
            Some(grounds.disagreement),
            '≤',
            Grounds::MOST_DISAGREEMENT,
            "between independent searches; it counts only where labels persist",
        ),
    ];
    html! {
        h2 { "Grounds" }
        div.scroll { table {
            tr { th { "Measure" } th { "Found" } th { "Needed" } th.text { "Meaning" } }
            @for (name, value, side, limit, meaning) in rows {
                @let fails = value.is_some_and(|value| if side == '≥' { value < limit } else { value > limit });
                tr {
                    td { (name) }
                    td.failed[fails] { (value.map_or("no rival".into(), |value| format!("{value:.*}", if value < 5.0 { 3 } else { 0 }))) }
                    td { (side) " " (limit) }
                    td.text { (meaning) }
                }
            }
        } }
    }
}

pub(super) fn candidates(findings: &Findings) -> Markup {
    const SHOWN: usize = 5;
    html! {
        @if !findings.candidates.is_empty() {
            h2 { "Candidates" }
            p.note { "Each search has its own codebook, so scores compare only within a search. They are in nats for each frame." }
            div.scroll { table {
                tr { th { "Search" } th { "Score" } th { "Likelihood gain" } th { "Mismatch" } th { "Differs from the winner" } }
                @for found in findings.candidates.chunk_by(|a, b| a.search == b.search).flat_map(|search| search.iter().take(SHOWN)) {
                    tr {
                        td { (found.search + 1) }
                        @for value in [found.score, found.gain, found.mismatch] { td { (format!("{value:.4}")) } }
                        td { (percent(found.difference)) }
                    }
                }
            } }
        }
    }
}

pub(super) fn confusion(evaluation: &Evaluation) -> Markup {
    const ROOMY_CLASSES: usize = 8;
    html! {
        h2 { "Confusion" }
        p.note { "A row is a true class, and a column what its frames were labelled as." }
        div.scroll { table.dense[evaluation.classes.len() > ROOMY_CLASSES] {
            tr {
                th {}
                @for class in &evaluation.classes { th.upright[class.label.chars().count() > 3] { (class.label) } }
                th { "Recall" } th { "Missed runs" } th { "False runs" }
            }
            @for (index, (class, row)) in evaluation.classes.iter().zip(&evaluation.confusion).enumerate() {
                tr {
                    td { (swatch(index, &class.label)) }
                    @for (column, &frames) in row.iter().enumerate() {
                        @let depth = 0.6 * (frames as f32 / class.frames.max(1) as f32).sqrt();
                        td style=(format!("background:hsl({} 65% 45%/{depth:.2})", if column == index { 140 } else { 0 })) {
                            @if frames > 0 { (frames) }
                        }
                    }
                    td { (class.recall.map_or("–".into(), percent)) } td { (class.missed_runs) } td { (class.false_runs) }
                }
            }
        } }
    }
}
