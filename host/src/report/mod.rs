//! One self-contained HTML page about a fit or an evaluation. It has no scripts and loads nothing.

mod runs;
mod tables;
mod timeline;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::{Decode, Evaluation, Fit, Model, Recording, Result, window};

/// The page of a fit on `inputs`: its verdict and grounds, and the labels that its model gives.
pub fn of_fit(fit: &Fit, inputs: &Recording) -> Result<String> {
    let (model, findings) = (&fit.forced().without_window()?, &fit.findings);
    let inputs = &*fit.forced().frames(inputs)?;
    let labels = model.predict(inputs, Decode::Smooth)?.labels;
    let body = html! {
        p.lead { (findings.why) "." }
        @if let Some(advice) = findings.advice { p { "What would help: " (advice) "." } }
        @for note in findings.notes() { p.note { "Note: " (note) "." } }
        (tables::questions(findings))
        (tables::grounds(findings, model.view().prior))
        (timeline::section(model, inputs, &model.labels(), &[("found", &labels)]))
        (runs::section(model, inputs, &labels))
        (tables::candidates(findings))
    };
    Ok(page("fit", model, inputs, &body))
}

/// The page of an evaluation on `test`.
pub fn of_evaluation(model: &Model, test: &Recording, evaluation: &Evaluation) -> Result<String> {
    let names = evaluation.classes.iter().map(|class| class.label.clone());
    let [labels, truth] =
        &[&evaluation.prediction.labels, &evaluation.truth].map(|rows| match model.view().window {
            Some(length) => window::rows(length, test.sequences())
                .map(|frame| rows[window::middle(frame)])
                .collect(),
            None => rows.clone(),
        });
    let test = &*model.frames(test)?;
    let body = html! {
        p.lead {
            (percent(evaluation.error)) " of " (evaluation.frames) " frames are wrong: "
            (percent(evaluation.balanced_error)) " with each class counted equally, and "
            (percent(evaluation.frame_error)) " without the prior."
        }
        (tables::confusion(evaluation))
        (timeline::section(model, test, &names.collect::<Vec<_>>(), &[("found", labels), ("truth", truth)]))
        (runs::section(model, test, labels))
    };
    Ok(page("evaluation", model, test, &body))
}

fn page(kind: &str, model: &Model, recording: &Recording, body: &Markup) -> String {
    let file = recording
        .source
        .as_deref()
        .and_then(|path| path.file_name())
        .map(|name| name.to_string_lossy());
    let title =
        format!("labelfree {kind}{}", file.map_or(String::new(), |file| format!(" on {file}")));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (title) " " span class={ "verdict " (model.verdict()) } { (model.verdict()) } }
                (body)
            }
        }
    };
    page.into_string()
}

fn percent(fraction: impl Into<f64>) -> String {
    format!("{:.1}%", 100.0 * fraction.into())
}

/// Hues a golden angle apart, so that neighbouring classes differ however many there are.
fn colour(class: usize) -> String {
    format!(
        "hsl({:.0} 60% {}%)",
        (210.0 + class as f32 * 137.5) % 360.0,
        [62, 74, 50][class / 5 % 3]
    )
}

fn swatch(class: usize, name: &str) -> Markup {
    html! { span.class { i style={ "background:" (colour(class)) } {} (name) } }
}
