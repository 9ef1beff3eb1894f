//! Prints the decipherment table for a folder of texts: `ciphers FOLDER [ROW…]`.
//!
//! Books are named `LANGUAGE-….txt`. Each is the corpus for passages of every other book in its
//! language. `NAME.cipher.txt`, with its solution in `NAME.plain.txt`, is read with the first book.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::time::Instant;
use std::{env, fs};

use cpu_time::ProcessTime;
use labelfree::Verdict;
use labelfree::decipher::{Corpus, Decipherer};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Passages in a row with spaces, and in one of the slower rows.
const PASSAGES: u64 = 50;
const FEWER_PASSAGES: u64 = 15;
const SEEDS: u64 = 10;
/// A trusted reading with more wrong letters than this counts as wrongly trusted.
const WRONG: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Spaced,
    Unspaced,
    SpacesEnciphered,
    Homophonic,
    /// The letters in random order, which no key reads.
    Shuffled,
}

const ROWS: [(Kind, usize); 8] = [
    (Kind::Spaced, 64),
    (Kind::Spaced, 128),
    (Kind::Spaced, 1000),
    (Kind::Unspaced, 128),
    (Kind::Unspaced, 1000),
    (Kind::SpacesEnciphered, 256),
    (Kind::Homophonic, 500),
    (Kind::Shuffled, 64),
];

fn main() -> Result<()> {
    let mut arguments = env::args().skip(1);
    let folder = arguments.next().ok_or("usage: ciphers FOLDER [ROW…]")?;
    let wanted: Vec<String> = arguments.collect();
    let is_wanted = |row: &str| wanted.is_empty() || wanted.iter().any(|part| row.contains(part));
    let mut texts = BTreeMap::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        texts.insert(path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), path);
    }
    let books: Vec<_> =
        texts.iter().filter_map(|(name, path)| Some((name.split_once('-')?, path))).collect();
    println!(
        "| Cipher | Corpus | Mean error | Trusted | Wrongly | Mean CPU time | Most CPU time | Slowest |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for ((language, author), corpus) in &books {
        let others = books.iter().filter(|(other, _)| other.0 == *language && other.1 != *author);
        for ((_, other), book) in others {
            let book = letters_and_spaces(&fs::read_to_string(book)?);
            for (kind, length) in ROWS {
                let row = format!("{kind:?}, {length} letters of {other} | {author}");
                if is_wanted(&row) {
                    let passage =
                        |seed| encipher(&book, kind, length, &mut Rng::seed_from_u64(seed));
                    let count = if kind == Kind::Spaced { PASSAGES } else { FEWER_PASSAGES };
                    print_row(&row, corpus, (0..count).map(passage))?;
                }
            }
        }
    }
    for (name, path) in &texts {
        let (Some(name), Some(((_, author), corpus))) =
            (name.strip_suffix(".cipher"), books.first())
        else {
            continue;
        };
        let plain = texts.get(&format!("{name}.plain")).ok_or("a cipher lacks its plaintext")?;
        let pair = (fs::read_to_string(path)?, fs::read_to_string(plain)?.trim().to_owned());
        if is_wanted(name) {
            print_row(&format!("{name} | {author}"), corpus, (0..SEEDS).map(|_| pair.clone()))?;
        }
    }
    Ok(())
}

fn letters_and_spaces(text: &str) -> Vec<char> {
    let text = text.to_lowercase();
    let words: Vec<_> =
        text.split(|c: char| !c.is_alphabetic()).filter(|w| !w.is_empty()).collect();
    words.join(" ").chars().collect()
}

/// A ciphertext and its plaintext, cut anywhere in the book. Spaces count towards the length.
fn encipher(book: &[char], kind: Kind, length: usize, rng: &mut Rng) -> (String, String) {
    let has_spaces = matches!(kind, Kind::Spaced | Kind::SpacesEnciphered | Kind::Shuffled);
    let rest = book[rng.random_range(0..book.len() - 2 * length)..].iter().copied();
    let mut plain: Vec<char> = rest.filter(|&c| has_spaces || c != ' ').take(length).collect();
    if kind == Kind::Shuffled {
        plain.shuffle(rng);
    }
    let mut unused: Vec<char> = ('\u{4e00}'..'\u{4f00}').collect();
    unused.shuffle(rng);
    let mut key = BTreeMap::new();
    if matches!(kind, Kind::Spaced | Kind::Shuffled) {
        key.insert(' ', vec![' ']);
    }
    let symbol = |letter: &char| {
        let count = plain.iter().filter(|other| *other == letter).count();
        // About 55 symbols in all, which occur about equally often.
        let homophones = if kind == Kind::Homophonic { (42 * count).div_ceil(length) } else { 1 };
        let symbols =
            key.entry(*letter).or_insert_with(|| unused.split_off(unused.len() - homophones));
        *symbols.choose(rng).expect("every letter has a symbol")
    };
    (plain.iter().map(symbol).collect(), plain.iter().collect())
}

/// Each time includes reading the corpus and counting its n-grams. Spaces are not scored.
fn print_row(
    row: &str,
    corpus: &Path,
    ciphers: impl Iterator<Item = (String, String)>,
) -> Result<()> {
    let (mut errors, mut times, mut trusted, mut wrongly) = (Vec::new(), Vec::new(), 0, 0);
    let mut slowest = 0.0_f64;
    for (seed, (cipher, plain)) in (0..).zip(ciphers) {
        let (start, work) = (Instant::now(), ProcessTime::now());
        let solved = Decipherer::new(&Corpus::read(corpus)?).seed(seed).decipher(&cipher)?;
        times.push(work.elapsed().as_secs_f64());
        slowest = slowest.max(start.elapsed().as_secs_f64());
        let letters = plain.chars().filter(|&c| c != ' ').count();
        let right =
            plain.chars().zip(solved.plaintext.chars()).filter(|&(a, b)| a == b && a != ' ');
        let error = 1.0 - right.count() as f64 / letters as f64;
        trusted += usize::from(solved.verdict == Verdict::Trusted);
        wrongly += usize::from(solved.verdict == Verdict::Trusted && error > WRONG);
        errors.push(error);
    }
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    println!(
        "| {row} | {:.2}% | {trusted} of {} | {wrongly} | {:.2} s | {:.2} s | {slowest:.2} s |",
        100.0 * mean(&errors),
        errors.len(),
        mean(&times),
        times.iter().copied().fold(0.0, f64::max)
    );
    Ok(())
}
