//! The durations and transitions that were found, beside the prior's.

use labelfree_core::prior::runs;
use maud::{Markup, html};

use super::swatch;
use crate::{Model, Recording};

/// Successors rarer than this, both as found and by the prior, are not listed; nor are more than this many.
const RAREST: f32 = 0.02;
const MOST_SUCCESSORS: usize = 4;

pub(super) fn section(model: &Model, recording: &Recording, labels: &[u8]) -> Markup {
    let (prior, names) = (model.view().prior, model.labels());
    let classes = names.len();
    let (mut lengths, mut found, mut expected) =
        (vec![Vec::new(); classes], vec![0.0; classes * classes], vec![0.0; classes * classes]);
    for labels in recording.sequences().iter().map(|range| &labels[range]) {
        for (label, run) in runs(labels) {
            let Some(&next) = labels.get(run.end) else { continue };
            found[usize::from(label) * classes + usize::from(next)] += 1.0;
            lengths[usize::from(label)].extend((run.start > 0).then_some(run.len() as f32));
        }
    }
    prior.run_rates(&mut expected);
    let moments = |lengths: &[f32]| {
        let mean = lengths.iter().sum::<f32>() / lengths.len() as f32;
        (
            mean,
            lengths.iter().map(|length| (length - mean).powi(2)).sum::<f32>()
                / lengths.len() as f32,
        )
    };
    let spread = |(mean, variance): (f32, f32)| format!("{mean:.1} ± {:.1}", variance.sqrt());
    html! {
        h2 { "Durations and transitions" }
        p.note { "Durations are in frames, as mean ± standard deviation, of the runs that no sequence's end cuts." }
        div.scroll { table {
            tr { th { "Class" } th { "Runs" } th { "Lasts" } th { "By the prior" } th.text { "Followed by (and by the prior)" } }
            @for (class, name) in names.iter().enumerate() {
                @let row = class * classes..(class + 1) * classes;
                tr {
                    td { (swatch(class, name)) }
                    td { (lengths[class].len()) }
                    td { @if lengths[class].is_empty() { "–" } @else { (spread(moments(&lengths[class]))) } }
                    td { @if prior.is_open_ended(class) { "open-ended" } @else { (spread(prior.duration(class))) } }
                    td.text { (successors(&names, &found[row.clone()], &expected[row])) }
                }
            }
        } }
    }
}

fn successors(names: &[String], found: &[f32], expected: &[f32]) -> String {
    let share =
        |row: &[f32], class: usize| row[class] / row.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    let mut likely: Vec<_> = (0..names.len())
        .map(|class| (&names[class], share(found, class), share(expected, class)))
        .collect();
    likely.retain(|&(_, found, expected)| found.max(expected) >= RAREST);
    likely.sort_by(|a, b| b.1.max(b.2).total_cmp(&a.1.max(a.2)));
    let texts = likely.iter().take(MOST_SUCCESSORS).map(|(name, found, expected)| {
        format!("{name} {:.0}% ({:.0}%)", 100.0 * found, 100.0 * expected)
    });
    texts.collect::<Vec<_>>().join(", ")
}
