//! Matching the names of labels and columns as people type them.

use unicode_normalization::UnicodeNormalization;

/// A name without its letter case, and with one encoding for each accented or wide letter.
pub(crate) fn folded(name: &str) -> String {
    name.nfkc().flat_map(char::to_lowercase).collect()
}

/// The index of `wanted`: spelled exactly so, or else the only name that is the same once [`folded`].
pub(crate) fn find<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    wanted: &str,
) -> Option<usize> {
    names.clone().position(|name| name == wanted).or_else(|| {
        let wanted = folded(wanted);
        let mut alike = names.enumerate().filter(|(_, name)| folded(name) == wanted);
        let (index, _) = alike.next()?;
        alike.next().is_none().then_some(index)
    })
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
