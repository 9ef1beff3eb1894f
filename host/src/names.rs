//! Matching the names of labels and columns as people type them.

/// The index of `wanted`: spelled exactly so, or else the only name that differs just in case.
pub(crate) fn find<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    wanted: &str,
) -> Option<usize> {
    names.clone().position(|name| name == wanted).or_else(|| {
        let wanted = wanted.to_lowercase();
        let mut alike = names.enumerate().filter(|(_, name)| name.to_lowercase() == wanted);
        let (index, _) = alike.next()?;
        alike.next().is_none().then_some(index)
    })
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
