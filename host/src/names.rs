//! Matching the names of labels and columns as people type them.

use std::collections::HashMap;
use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;

/// A name without its letter case, and with one encoding for each accented or wide letter.
pub(crate) fn folded(name: &str) -> String {
    name.nfkc().flat_map(char::to_lowercase).collect()
}

/// Gives the index of a name: spelled exactly so, or else the only one that is the same once
/// [`folded`].
pub(crate) fn finder<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
) -> impl Fn(&str) -> Option<usize> {
    let mut exact = HashMap::new();
    names.clone().zip(0..).for_each(|(name, index)| _ = exact.entry(name).or_insert(index));
    let alike = LazyLock::new(move || {
        let mut alike = HashMap::new();
        for (index, name) in names.enumerate() {
            alike.entry(folded(name)).and_modify(|only| *only = None).or_insert(Some(index));
        }
        alike
    });
    move |wanted| exact.get(wanted).copied().or_else(|| *alike.get(&folded(wanted))?)
}

/// The same for a single name.
pub(crate) fn find<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    wanted: &str,
) -> Option<usize> {
    finder(names)(wanted)
}

/// Names as a stored model holds them: see [`Names`](labelfree_core::model::Names).
pub(crate) fn terminated(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    names.into_iter().fold(String::new(), |text, name| text + name.as_ref() + "\0")
}

/// A few names for a message, such as `"a", "b" and 7 more`.
pub fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 8;
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(SHOWN).map(|name| format!("{name:?}")).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
