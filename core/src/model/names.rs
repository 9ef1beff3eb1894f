/// A list of names: UTF-8, each followed by a NUL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Names<'a>(pub &'a str);

impl<'a> Names<'a> {
    /// Each name in turn.
    pub fn iter(self) -> impl Iterator<Item = &'a str> + Clone {
        self.0.split_terminator('\0')
    }

    /// Name `index`.
    pub fn get(self, index: usize) -> Option<&'a str> {
        self.iter().nth(index)
    }

    /// The number of names.
    pub fn count(self) -> usize {
        self.0.bytes().filter(|&byte| byte == 0).count()
    }

    pub(crate) fn is_list_of(self, count: usize) -> bool {
        self.0.ends_with('\0') && self.count() == count
    }
}
