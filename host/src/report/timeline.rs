//! Excerpts of the signals, over bands of labels.

use std::fmt::Write;
use std::ops::Range;

use labelfree_core::UNLABELLED;
use labelfree_core::prior::runs;
use maud::{Markup, html};

use super::{colour, swatch};
use crate::{Model, Recording, names};

const EXCERPTS: usize = 3;
const SIGNALS: usize = 6;
/// An excerpt holds about this many runs of each class, and at most this many frames.
const RUNS_PER_CLASS: usize = 4;
const LONGEST: usize = 20_000;
/// Sizes in the drawing's own units.
const WIDTH: usize = 1000;
const MARGIN: usize = 150;
const SIGNAL_HEIGHT: usize = 34;
const BAND_HEIGHT: usize = 18;
const LETTER_WIDTH: f32 = 7.0;
/// From a line of text's middle to its baseline.
const TO_MIDDLE: &str = ".35em";
const INK: &str = "#1d232a";

/// Each band is a title and a label for every frame. The first also tints the signals.
pub(super) fn section(
    model: &Model,
    recording: &Recording,
    labels: &[String],
    bands: &[(&str, &[u8])],
) -> Markup {
    let features = recording.features().0.iter().map(String::as_str);
    let columns: Vec<_> =
        model.view().features.iter().filter_map(names::finder(features)).collect();
    let shown: Vec<_> =
        columns.iter().copied().step_by(columns.len().div_ceil(SIGNALS).max(1)).collect();
    html! {
        h2 { "Signals and labels" }
        p { @for (class, name) in labels.iter().enumerate() { (swatch(class, name)) " " } }
        @for range in excerpts(recording, bands[0].1, labels.len()) {
            figure.scroll {
                @if let Some(((sequence, first), (_, last))) = recording.locate(range.start).zip(recording.locate(range.end - 1)) {
                    figcaption { "Sequence " (sequence) ", frames " (first) " to " (last) }
                }
                (drawing(recording, &shown, labels, bands, range))
            }
        }
    }
}

/// Evenly spread stretches, each starting shortly before a change of label, since most of a log may be idle.
fn excerpts(recording: &Recording, labels: &[u8], classes: usize) -> Vec<Range<usize>> {
    let (sequences, all_runs) =
        (recording.sequences(), runs(labels).map(|(_, run)| run).collect::<Vec<_>>());
    let mut excerpts: Vec<Range<usize>> = Vec::new();
    for part in 0..EXCERPTS {
        let following = &all_runs[part * all_runs.len() / EXCERPTS..];
        let mut lengths: Vec<_> =
            following.iter().take(RUNS_PER_CLASS * classes).map(Range::len).collect();
        lengths.sort_unstable();
        let length = (2 * lengths[lengths.len() / 2] * lengths.len()).min(LONGEST);
        let change = following[0].end - 1;
        let sequence = sequences.get(sequences.index_of(change)).unwrap_or_default();
        let start = change
            .saturating_sub(length / 10)
            .min(sequence.end.saturating_sub(length))
            .max(sequence.start);
        if excerpts.last().is_none_or(|last| last.end <= start) {
            excerpts.push(start..sequence.end.min(start + length));
        }
    }
    excerpts
}

fn drawing(
    recording: &Recording,
    columns: &[usize],
    labels: &[String],
    bands: &[(&str, &[u8])],
    range: Range<usize>,
) -> Markup {
    let (features, values) = recording.features();
    let (step, top) = ((WIDTH - MARGIN) as f32 / range.len() as f32, columns.len() * SIGNAL_HEIGHT);
    let height = top + bands.len() * BAND_HEIGHT;
    let band = |frames: &[u8], (y, height): (usize, usize), is_named: bool| {
        html! {
            @for (label, run) in runs(&frames[range.clone()]).filter(|&(label, _)| label != UNLABELLED) {
                @let (x, width) = (MARGIN as f32 + run.start as f32 * step, run.len() as f32 * step);
                @let name = &labels[usize::from(label)];
                rect x=(format!("{x:.1}")) y=(y) width=(format!("{width:.1}")) height=(height) fill=(colour(label.into())) {
                    title { (name) }
                }
                @if is_named && width >= LETTER_WIDTH * name.chars().count() as f32 {
                    text x=(format!("{:.1}", x + width / 2.0)) y=(y + height / 2) dy=(TO_MIDDLE) text-anchor="middle" { (name) }
                }
            }
        }
    };
    let caption = |text: &str, y: usize| html! { text x=(MARGIN - 6) y=(y) dy=(TO_MIDDLE) text-anchor="end" { (format!("{text:.24}")) } };
    // It carries its own style, so that it can be cut out of the page.
    html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (WIDTH) " " (height) } role="img"
            aria-label="Signals over their labels" font-family="system-ui, sans-serif" font-size="11" fill=(INK) {
            rect width=(WIDTH) height=(height) fill="#fff" {}
            g opacity="0.25" { (band(bands[0].1, (0, top), false)) }
            @for (row, &column) in columns.iter().enumerate() {
                @let signal: Vec<_> = range.clone().map(|frame| values[frame * features.len() + column]).collect();
                (caption(&features[column], row * SIGNAL_HEIGHT + SIGNAL_HEIGHT / 2))
                path d=(trace(&signal, step, row * SIGNAL_HEIGHT)) fill="none" stroke=(INK) stroke-width=".9" stroke-linejoin="round" {}
            }
            @for (row, (title, frames)) in bands.iter().enumerate() {
                (caption(title, top + row * BAND_HEIGHT + BAND_HEIGHT / 2))
                (band(frames, (top + row * BAND_HEIGHT + 1, BAND_HEIGHT - 2), true))
            }
        }
    }
}

/// A signal as path data, averaged down to about a point for each unit of width, with gaps left open.
fn trace(signal: &[f32], step: f32, top: usize) -> String {
    let merged = (1.0 / step).ceil() as usize;
    let points: Vec<f32> =
        signal.chunks(merged).map(|part| part.iter().sum::<f32>() / part.len() as f32).collect();
    let mut sorted: Vec<_> = points.iter().copied().filter(|value| value.is_finite()).collect();
    sorted.sort_unstable_by(f32::total_cmp);
    // A spike is cut off, so that it cannot flatten the rest.
    let spare = sorted.len() / 200;
    let Some((&low, &high)) = sorted.get(spare).zip(sorted.iter().nth_back(spare)) else {
        return String::new();
    };
    let (mut path, mut is_drawing) = (String::new(), false);
    for (index, value) in points.into_iter().enumerate() {
        if value.is_finite() {
            let height =
                if high > low { ((value - low) / (high - low)).clamp(0.0, 1.0) } else { 0.5 };
            let x = MARGIN as f32 + (index as f32 + 0.5) * merged as f32 * step;
            let y = top as f32 + (0.9 - 0.8 * height) * SIGNAL_HEIGHT as f32;
            _ = write!(path, "{}{x:.1} {y:.1}", if is_drawing { 'L' } else { 'M' });
        }
        is_drawing = value.is_finite();
    }
    path
}
