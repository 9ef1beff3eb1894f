//! From raw text to the languages that a plaintext may be in.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use labelfree_core::cipher::{self, Counting, Language, Step};
use labelfree_core::{Budget, UNLABELLED, limits};
use unicode_normalization::char::{decompose_canonical, is_combining_mark};

use super::text::{composed, is_letter, lowercase};
use crate::{Error, Result};

/// The letters in the longest n-gram.
const ORDER: usize = 6;
/// The most steps in a language: 16 MB, and as much again while it is counted.
const STEPS: usize = 1 << 22;
/// Fewer letters than this say too little of a language.
const FEWEST_LETTERS: usize = 1000;
/// A corpus with more accented letters than one in this many is also tried without its accents.
const ACCENTED_ONE_IN: usize = 200;

/// How a plaintext is written down before it is enciphered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Spelling {
    pub spaces: bool,
    pub accents: bool,
}

/// A language, and the letter that each of its labels stands for.
#[derive(Debug)]
pub(super) struct Spelled {
    pub alphabet: Vec<char>,
    steps: Vec<Step>,
}

impl Spelled {
    pub fn language(&self) -> Language<'_> {
        Language::new(self.alphabet.len(), &self.steps).expect("it was checked when it was counted")
    }
}

/// Any text in the plaintext's language. Its n-grams are counted when a cipher first needs them.
#[derive(Debug)]
pub struct Corpus {
    /// Each character that occurs, in lower case, with its count. The first is the space.
    characters: Vec<(char, usize)>,
    /// Indices into `characters`. Whatever is not a letter has become one space.
    text: Vec<u16>,
    languages: [OnceLock<Result<Spelled, labelfree_core::Error>>; 4],
}

impl Corpus {
    /// The most bytes of a corpus.
    pub const LONGEST: usize = 64 << 20;

    /// Takes raw text. Case is ignored, and all but letters counts as a space.
    pub fn new(text: &str) -> Result<Self> {
        let (mut characters, mut indices) = (vec![(' ', 0)], Vec::with_capacity(text.len()));
        // Classifying a character is slow, so each is classified once.
        let mut index_of = vec![u32::MAX; char::MAX as usize + 1];
        for character in composed(text).chars() {
            let index = &mut index_of[character as usize];
            if *index == u32::MAX {
                let letter = if is_letter(character) { lowercase(character) } else { ' ' };
                let known = characters.iter().position(|&(other, _)| other == letter);
                *index = known.unwrap_or(characters.len()) as u32;
                characters.extend(known.is_none().then_some((letter, 0)));
                if characters.len() > limits::SYMBOLS {
                    return Err(Error::new(format!(
                        "the corpus has over {} different letters, which is no alphabet",
                        limits::SYMBOLS
                    )));
                }
            }
            if *index != 0 || indices.last() != Some(&0) {
                characters[*index as usize].1 += 1;
                indices.push(*index as u16);
            }
        }
        let letters = indices.len() - characters[0].1;
        let corpus = Self { characters, text: indices, languages: Default::default() };
        if letters < FEWEST_LETTERS || corpus.alphabet(Spelling::BARE).len() < 2 {
            return Err(Error::new(format!(
                "a corpus needs {FEWEST_LETTERS} letters, of two kinds or more; this has {letters}"
            )));
        }
        Ok(corpus)
    }

    /// Whether a plaintext may have been written with accents, and without.
    pub(super) fn accent_choices(&self) -> &'static [bool] {
        let accented = self.characters.iter().filter(|&&(letter, _)| bare(letter) != Some(letter));
        let accented: usize = accented.map(|(_, count)| count).sum();
        if accented * ACCENTED_ONE_IN > self.text.len() { &[true, false] } else { &[false] }
    }

    pub(super) fn spelled(&self, spelling: Spelling) -> Result<&Spelled> {
        let slot =
            &self.languages[2 * usize::from(spelling.spaces) + usize::from(spelling.accents)];
        Ok(slot.get_or_init(|| self.count(spelling)).as_ref().map_err(|error| *error)?)
    }

    /// The commonest letters, as many as the core takes.
    fn alphabet(&self, spelling: Spelling) -> Vec<char> {
        let mut counts = BTreeMap::new();
        for &(character, count) in &self.characters {
            if let Some(letter) = spelling.write(character) {
                *counts.entry(letter).or_insert(0) += count;
            }
        }
        let mut alphabet: Vec<char> = counts.keys().copied().collect();
        alphabet.sort_by_key(|letter| (*letter != ' ', std::cmp::Reverse(counts[letter])));
        alphabet.truncate(limits::CLASSES);
        alphabet
    }

    fn count(&self, spelling: Spelling) -> Result<Spelled, labelfree_core::Error> {
        let alphabet = self.alphabet(spelling);
        let label = |&(character, _): &(char, usize)| {
            let letter = spelling.write(character)?;
            Some(
                alphabet
                    .iter()
                    .position(|&other| other == letter)
                    .map_or(UNLABELLED, |at| at as u8),
            )
        };
        let labels: Vec<_> = self.characters.iter().map(label).collect();
        let text: Vec<u8> = self.text.iter().filter_map(|&at| labels[usize::from(at)]).collect();
        let letters = alphabet.len();
        let states = (STEPS / letters).min(ORDER * text.len()).min(Language::MAX_STATES);
        let corpus = cipher::Corpus { text: &text, letters, order: ORDER, states };
        let mut steps = vec![Step::EMPTY; corpus.steps()];
        let (mut counting, mut memory) = (Counting::default(), vec![0.0; Counting::words(&corpus)]);
        let used =
            Budget::finish(|budget| counting.step(&corpus, (&mut steps, &mut memory), budget))?;
        steps.truncate(used);
        Ok(Spelled { alphabet, steps })
    }
}

impl Spelling {
    const BARE: Self = Self { spaces: false, accents: false };

    /// The letter that is written for a character of the corpus, if any is.
    fn write(self, character: char) -> Option<char> {
        match character {
            ' ' => self.spaces.then_some(' '),
            letter if self.accents => Some(letter),
            letter => bare(letter),
        }
    }
}

/// A letter without its accents. Nothing is left of an accent alone.
fn bare(letter: char) -> Option<char> {
    let mut base = None;
    decompose_canonical(letter, |part| base = base.or((!is_combining_mark(part)).then_some(part)));
    base
}
