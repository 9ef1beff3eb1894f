//! A table, however it was saved, read in blocks of whole lines on all cores.

use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use memchr::memrchr;
use rayon::prelude::*;

use super::head::Head;
use super::row::{Extent, LONGEST_ROW, Layout, Row};
use crate::error::in_file;
use crate::{Error, Result};

/// The dialect is worked out from this many bytes, or from more if they hold too few lines.
const OPENING: usize = 1 << 16;
const OPENING_LINES: usize = 32;
/// A block and what is parsed from it stay in a core's own cache.
const BLOCK: usize = 1 << 17;
/// Blocks in a batch for each thread: enough that the threads finish close together.
const BLOCKS_PER_THREAD: usize = 8;

pub(super) struct Table {
    pub head: Head,
    path: PathBuf,
    source: Source,
}

/// Text that is handed out in whole lines.
struct Source {
    reader: Box<dyn Read + Send>,
    /// What was read, and not yet handed out.
    text: Vec<u8>,
    /// Whether to go on with what has arrived, and not wait for more.
    is_live: bool,
    has_ended: bool,
}

impl Source {
    fn read(&mut self, most: usize) -> io::Result<()> {
        let before = self.text.len();
        if self.is_live {
            self.text.resize(before + most, 0);
            let count = self.reader.read(&mut self.text[before..])?;
            self.text.truncate(before + count);
        } else {
            self.text.reserve_exact(most);
            self.reader.by_ref().take(most as u64).read_to_end(&mut self.text)?;
        }
        self.has_ended = self.text.len() == before;
        Ok(())
    }

    /// How much of the text can be handed out. A line that is too long is, to be refused.
    fn whole_lines(&self, terminator: u8) -> usize {
        let whole = memrchr(terminator, &self.text).map_or(0, |last| last + 1);
        if self.has_ended || self.text.len() - whole > LONGEST_ROW {
            self.text.len()
        } else {
            whole
        }
    }

    fn block(&mut self, terminator: u8) -> io::Result<Option<Vec<u8>>> {
        while self.whole_lines(terminator) == 0 && !self.has_ended {
            self.read(BLOCK)?;
        }
        let rest = self.text.split_off(self.whole_lines(terminator));
        Ok(Some(std::mem::replace(&mut self.text, rest)).filter(|block| !block.is_empty()))
    }

    fn batch(&mut self, terminator: u8, blocks: usize) -> io::Result<Vec<Vec<u8>>> {
        std::iter::from_fn(|| self.block(terminator).transpose()).take(blocks).collect()
    }
}

/// What became of one block.
struct Parsed<P> {
    block: Vec<u8>,
    /// Holds the rows before any error.
    part: P,
    extent: Result<Extent>,
}

impl Table {
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_with(path, None)
    }

    /// With `suffices`, the rows of a pipe are taken as they arrive, as soon as it accepts the head.
    pub fn open_with(path: &Path, suffices: Option<&dyn Fn(&Head) -> bool>) -> Result<Self> {
        in_file(path, || {
            let suffices = suffices.filter(|_| super::is_pipe(path));
            let (reader, is_live) = (Box::new(super::open(path)?), suffices.is_some());
            let mut source = Source { reader, text: Vec::new(), is_live, has_ended: false };
            loop {
                source.read(OPENING - source.text.len() % OPENING)?;
                let (text, is_long) = (&source.text, source.text.len() >= OPENING);
                let terminator = if text.contains(&b'\n') { b'\n' } else { b'\r' };
                let lines = memchr::memchr_iter(terminator, text).count();
                let is_full = source.has_ended
                    || is_long && lines >= OPENING_LINES
                    || text.len() > 2 * LONGEST_ROW;
                if !is_full && !is_live {
                    continue;
                }
                let head = Head::of(&text[..source.whole_lines(terminator)]);
                if is_full || head.as_ref().is_ok_and(|head| suffices.is_some_and(|it| it(head))) {
                    let head = head?;
                    source.text.drain(..head.extent.bytes);
                    return Ok(Self { head, path: path.to_owned(), source });
                }
            }
        })
    }

    /// Calls `add` for every row but comments, with one part for each block, and hands the parts to
    /// `take` in order, each with the number of lines before it. The rows before an error still
    /// arrive, so the first error is the same however the work was shared.
    pub fn scan<P: Default + Send, E: From<Error> + Send>(
        self,
        add: impl Fn(&mut P, &Row<'_>) -> Result<()> + Sync,
        mut take: impl FnMut(P, u64) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let Self { head: Head { layout, extent, .. }, path, mut source } = self;
        let fail = |error: Error| E::from(error.in_file(&path));
        let parse = |block| Parsed::of(block, &layout, &add);
        let (mut lines, mut open_row) = (extent.lines, Vec::new());
        let mut deliver = |mut parsed: Parsed<P>| {
            // A block that starts inside quotes was parsed on a false assumption.
            if !open_row.is_empty() {
                parsed = parse([&open_row[..], &parsed.block].concat());
            }
            take(parsed.part, lines)?;
            let placed = |error: Error| Error { line: error.line.map(|at| lines + at), ..error };
            let extent = parsed.extent.map_err(placed).map_err(fail)?;
            (lines, open_row) = (lines + extent.lines, parsed.block[extent.bytes..].to_vec());
            Ok::<_, E>(())
        };

        let (is_live, terminator) = (source.is_live, layout.terminator);
        let blocks = if is_live { 1 } else { BLOCKS_PER_THREAD * rayon::current_num_threads() };
        let mut read = || source.batch(terminator, blocks).map_err(|error| fail(error.into()));
        let (mut parsed, mut batch) = (Vec::new(), read()?);
        while !batch.is_empty() {
            if is_live {
                batch.into_iter().map(parse).try_for_each(&mut deliver)?;
                batch = read()?;
                continue;
            }
            let (next, fresh) = rayon::join(
                || parsed.into_iter().try_for_each(&mut deliver).and_then(|()| read()),
                || batch.into_par_iter().with_max_len(1).map(parse).collect(),
            );
            (batch, parsed) = (next?, fresh);
        }
        parsed.into_iter().try_for_each(deliver)?;
        match open_row.is_empty() {
            true => Ok(()),
            false => Err(fail(Error::at(lines + 1, "a quote is left open"))),
        }
    }

    /// Parses each row, and hands the results to `take` in order, whose errors get the row's line.
    pub fn each_row<T: Send>(
        self,
        parse: impl Fn(&Row<'_>) -> Result<T> + Sync,
        mut take: impl FnMut(T, u64) -> Result<()> + Send,
    ) -> Result<()> {
        let path = self.path.clone();
        self.scan(
            |rows: &mut Vec<_>, row| {
                row.check_width()?;
                rows.push((parse(row)?, row.line));
                Ok(())
            },
            |rows, before| {
                rows.into_iter().try_for_each(|(row, line)| {
                    let placed = |error| Error { line: Some(before + line), ..error };
                    take(row, before + line).map_err(|error| placed(error).in_file(&path))
                })
            },
        )
    }
}

impl<P: Default> Parsed<P> {
    fn of(block: Vec<u8>, layout: &Layout, add: impl Fn(&mut P, &Row<'_>) -> Result<()>) -> Self {
        let mut part = P::default();
        let extent = layout.split(&block, |row| {
            if !row.is_comment() {
                add(&mut part, row)?;
            }
            Ok(ControlFlow::Continue(()))
        });
        Self { block, part, extent }
    }
}
