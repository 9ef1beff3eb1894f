//! What in a ciphertext is a symbol, what is a break between words, and what is only layout.

use indexmap::IndexSet;
use labelfree_core::{Token, limits};

use super::text::{is_letter, lowercase};
use crate::{Error, Result};

/// What the symbols of a ciphertext are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Symbols {
    /// Letters, in either case; digits and punctuation are not enciphered
    Letters,
    /// Every character but white space, each case by itself
    Characters,
    /// Whatever stands between white space or commas, such as numbers
    Words,
}

/// What became of the plaintext's spaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Spaces {
    /// They are still there
    Kept,
    /// They were left out
    Removed,
    /// They were enciphered like letters
    Enciphered,
}

/// One piece of a ciphertext, in the order written.
#[derive(Clone, Copy, Debug)]
enum Piece {
    Symbol { index: usize, is_capital: bool },
    Verbatim(char),
}

/// A ciphertext as the search reads it, and the way back to its layout.
#[derive(Clone, Debug)]
pub(super) struct Ciphertext {
    /// The distinct symbols. Where spaces are kept, the first is the break between words.
    pub symbols: IndexSet<String>,
    pub tokens: Vec<Token>,
    pieces: Vec<Piece>,
}

impl Symbols {
    /// Numbers with spaces between are words; text with the case and punctuation of prose is letters.
    pub(super) fn of(text: &str) -> Self {
        let words: Vec<&str> = words(text).collect();
        let is_number = |word: &&str| word.len() <= 4 && word.bytes().all(|b| b.is_ascii_digit());
        let numbers = words.iter().copied().filter(is_number).count();
        if words.len() > 1 && 10 * numbers > 9 * words.len() {
            return Self::Words;
        }
        let characters: Vec<char> = text.chars().collect();
        let count = |test: fn(char) -> bool| characters.iter().filter(|&&c| test(c)).count();
        let (letters, written) = (count(is_letter), count(|c| !c.is_whitespace()));
        let is_unlike_prose = |three: &&[char]| {
            let &&[before, here, after] = three else { return false };
            let is_mark = !is_letter(here) && !here.is_whitespace() && !"'’-–—".contains(here);
            before.is_lowercase() && here.is_uppercase()
                || is_letter(before) && is_mark && is_letter(after)
        };
        let unlike_prose = characters.windows(3).filter(is_unlike_prose).count();
        let is_prose = 3 * letters > 2 * written && 100 * unlike_prose <= letters;
        if is_prose { Self::Letters } else { Self::Characters }
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty())
}

/// Whether there are spaces, and they do more than cut the text into groups of one length.
pub(super) fn has_spaces(text: &str) -> bool {
    let lengths: Vec<usize> = text.split_whitespace().map(|word| word.chars().count()).collect();
    let repeated = lengths.windows(2).filter(|pair| pair[0] == pair[1]).count();
    text.lines().any(|line| line.trim().contains(char::is_whitespace))
        && 3 * repeated < 2 * (lengths.len() - 1)
}

impl Ciphertext {
    pub fn new(text: &str, symbols: Symbols, spaces: Spaces) -> Result<Self> {
        let mut read = Self { symbols: IndexSet::new(), tokens: Vec::new(), pieces: Vec::new() };
        if spaces == Spaces::Kept {
            read.symbols.insert(" ".into());
        }
        if symbols == Symbols::Words {
            words(text).for_each(|word| read.push(word, false));
        } else {
            let space_is_symbol = spaces == Spaces::Enciphered && has_spaces(text);
            for character in text.trim_matches('\n').chars() {
                let is_symbol = match symbols {
                    _ if character == ' ' => space_is_symbol,
                    Symbols::Letters => is_letter(character),
                    _ => !character.is_whitespace(),
                };
                if is_symbol {
                    let symbol =
                        if symbols == Symbols::Letters { lowercase(character) } else { character };
                    read.push(symbol.encode_utf8(&mut [0; 4]), symbol != character);
                } else if spaces == Spaces::Kept {
                    read.push_break(character);
                }
            }
        }
        let distinct = read.symbols.len() - usize::from(spaces == Spaces::Kept);
        if !(2..limits::SYMBOLS).contains(&distinct) {
            return Err(Error::new(format!(
                "a ciphertext needs 2 to {} different symbols; this has {distinct}",
                limits::SYMBOLS - 1
            )));
        }
        Ok(read)
    }

    fn push(&mut self, symbol: &str, is_capital: bool) {
        let known = self.symbols.get_index_of(symbol);
        let index = known.unwrap_or_else(|| self.symbols.insert_full(symbol.into()).0);
        self.tokens.push(Token::new(index));
        self.pieces.push(Piece::Symbol { index, is_capital });
    }

    fn push_break(&mut self, character: char) {
        if self.tokens.last() != Some(&Token::new(0)) {
            self.tokens.push(Token::new(0));
        }
        self.pieces.push(Piece::Verbatim(character));
    }

    /// The text with each symbol replaced by its letter. Capitals stay, unless all are capitals.
    pub fn read_with(&self, letters: &[char]) -> String {
        let is_small = |piece: &Piece| matches!(piece, Piece::Symbol { is_capital: false, .. });
        let keeps_case = self.pieces.iter().any(is_small);
        let mut plaintext = String::new();
        for &piece in &self.pieces {
            match piece {
                Piece::Symbol { index, is_capital } if is_capital && keeps_case => {
                    plaintext.extend(letters[index].to_uppercase());
                }
                Piece::Symbol { index, .. } => plaintext.push(letters[index]),
                Piece::Verbatim(character) => plaintext.push(character),
            }
        }
        plaintext
    }
}
