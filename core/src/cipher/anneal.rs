//! Simulated annealing of a key, and the climb that ends it.

use core::task::{Poll, ready};

use super::Language;
use super::reading::{Change, Reading};
use crate::arena::Arena;
use crate::error::ensure;
use crate::random::Random;
use crate::{Budget, Error, Token, UNLABELLED, limits, math};

/// The first and the last temperature, in nats for each square root of a symbol's mean count: the
/// gains of changes to a random key spread with that root.
const HOT: f32 = 1.1;
const COLD: f32 = 0.65;
/// The chance that a change is a swap, where a simple key is possible and where it is not.
const SWAPS_IF_SIMPLE: f32 = 0.8;
const SWAPS_IF_HOMOPHONIC: f32 = 0.1;
/// A change that loses more nats than this adds nothing to the doubt.
const NEGLIGIBLE: f32 = -8.0;

/// A ciphertext, and the language of its plaintext.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Cipher<'a> {
    /// The prior over letters.
    pub language: Language<'a>,
    /// The symbols. A missing one is a gap, after which the text begins again.
    pub tokens: &'a [Token],
    /// For each symbol [`UNLABELLED`], or a letter that it and no free symbol stands for.
    pub given: &'a [u8],
}

/// How well a key reads a ciphertext.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Fitness {
    /// The log-likelihood of the ciphertext less that of independent symbols, in nats.
    pub gain: f32,
    /// The expected share of wrong letters, if the truth is this key or one change from it.
    pub doubt: f32,
}

/// The search for a key from one start.
///
/// A sweep offers every symbol as many changes as there are letters: a new letter, or a swap with a
/// symbol that has it. After the last sweep it takes every change that gains, until none does.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Annealing {
    seed: u64,
    sweeps: usize,
    /// Turns taken. Each symbol has one in each sweep.
    turns: Option<usize>,
    /// The latest turns of the climb that changed nothing, and the letters that they found doubtful.
    settled: usize,
    doubtful: f32,
}

impl Annealing {
    /// A search of this many sweeps from a random key.
    pub const fn new(seed: u64, sweeps: usize) -> Self {
        Self { seed, sweeps, turns: None, settled: 0, doubtful: 0.0 }
    }

    /// Only the climb, from the key that [`Self::step`] is given.
    pub const fn climb() -> Self {
        Self::new(0, 0)
    }

    /// The words of memory that it needs.
    pub fn words(cipher: &Cipher<'_>) -> usize {
        Reading::words(cipher)
    }

    /// Works towards `key`, which has a letter for each symbol.
    pub fn step(
        &mut self,
        cipher: &Cipher<'_>,
        (key, memory): (&mut [u8], &mut [f32]),
        budget: &mut Budget,
    ) -> Poll<Result<Fitness, Error>> {
        let (symbols, letters) = (cipher.given.len(), cipher.language.letters());
        ensure((1..=limits::SYMBOLS).contains(&symbols), Error::Limit)?;
        let is_letter = |letter: &u8| usize::from(*letter) < letters;
        let free: heapless::Vec<u8, { limits::CLASSES }> =
            (0..letters as u8).filter(|letter| !cipher.given.contains(letter)).collect();
        let fits = key.len() == symbols
            && !free.is_empty()
            && cipher.given.iter().all(|letter| *letter == UNLABELLED || is_letter(letter))
            && (self.sweeps > 0 || key.iter().all(is_letter));
        ensure(fits, Error::Shape)?;
        let mut reading = Reading::new(cipher, &mut Arena::new(memory, Self::words(cipher))?);
        if self.turns.is_none() {
            ready!(budget.spend(4 * cipher.tokens.len()));
            reading.key[..symbols].copy_from_slice(key);
            self.begin(cipher, &free, &mut reading);
        }
        let mut climber = Climber { reading, given: cipher.given, free: &free };
        let length = climber.reading.symbol_counts.iter().sum::<u32>().max(1) as f32;
        let (mean_count, annealed) = (length / symbols as f32, self.sweeps.saturating_mul(symbols));
        while let Some(turn) = self.turns.filter(|_| self.settled < symbols) {
            ready!(budget.spend(letters * (64 + 16 * mean_count as usize)));
            if turn < annealed {
                let cooled = math::pow(COLD / HOT, turn as f32 / annealed as f32);
                let temperature = HOT * cooled * libm::sqrtf(mean_count);
                climber.shake(turn % symbols, temperature, &mut Random::new(self.seed, turn + 1));
            } else if let Some(doubtful) = climber.improve(turn % symbols) {
                (self.settled, self.doubtful) = (self.settled + 1, self.doubtful + doubtful);
            } else {
                (self.settled, self.doubtful) = (0, 0.0);
            }
            self.turns = Some(turn + 1);
        }
        key.copy_from_slice(&climber.reading.key[..symbols]);
        Poll::Ready(Ok(Fitness { gain: climber.reading.gain(), doubt: self.doubtful / length }))
    }

    /// A random start deals the free letters out in turn, so it is as simple as a key can be.
    fn begin(&mut self, cipher: &Cipher<'_>, free: &[u8], reading: &mut Reading<'_>) {
        let mut random = Random::new(self.seed, 0);
        let mut deck = heapless::Vec::<u8, { limits::CLASSES }>::new();
        for (letter, &given) in reading.key.iter_mut().zip(cipher.given) {
            if given != UNLABELLED {
                *letter = given;
            } else if self.sweeps > 0 {
                if deck.is_empty() {
                    deck.extend(free.iter().copied());
                }
                *letter = deck.swap_remove(random.below(deck.len()));
            }
        }
        reading.begin(cipher);
        self.turns = Some(0);
    }
}

struct Climber<'a> {
    reading: Reading<'a>,
    given: &'a [u8],
    /// The letters that no symbol was given.
    free: &'a [u8],
}

impl Climber<'_> {
    fn can_change(&self, symbol: usize) -> bool {
        self.given[symbol] == UNLABELLED && self.reading.symbol_counts[symbol] > 0
    }

    fn may_be_simple(&self) -> bool {
        self.given.len() <= self.reading.language.letters()
    }

    /// Metropolis: a change that gains `g` is taken with a chance of `exp(g / temperature)`.
    fn shake(&mut self, symbol: usize, temperature: f32, random: &mut Random) {
        let symbols = self.given.len();
        let swaps = if self.may_be_simple() { SWAPS_IF_SIMPLE } else { SWAPS_IF_HOMOPHONIC };
        for _ in 0..self.free.len() * usize::from(self.can_change(symbol)) {
            let (partner, letter) = if random.unit() < swaps {
                let partner = random.below(symbols);
                (partner, self.reading.key[partner])
            } else {
                (symbol, self.free[random.below(self.free.len())])
            };
            let change = Change { symbol, letter, partner };
            if letter != self.reading.key[symbol]
                && self.can_change(partner)
                && self.reading.gain_of(change, -temperature * random.exponential()).is_some()
            {
                self.reading.apply(change);
            }
        }
    }

    /// Takes the first change of `symbol` that gains. If none does, it returns how many of the
    /// symbol's places are expected to be wrong: `n · odds / (1 + odds)`, with `odds = Σ exp(gain)`.
    fn improve(&mut self, symbol: usize) -> Option<f32> {
        let mut odds = 0.0;
        let letters = self.free.iter().map(|&letter| (symbol, Some(letter)));
        // Homophones move one at a time, and their pairs are too many to try.
        let partners = 0..if self.may_be_simple() { self.given.len() } else { 0 };
        for (partner, letter) in letters.chain(partners.map(|other| (other, None))) {
            let letter = letter.unwrap_or(self.reading.key[partner]);
            let change = Change { symbol, letter, partner };
            if letter == self.reading.key[symbol]
                || !(self.can_change(symbol) && self.can_change(partner))
            {
                continue;
            }
            match self.reading.gain_of(change, NEGLIGIBLE) {
                Some(gain) if gain > 0.0 => {
                    self.reading.apply(change);
                    return None;
                }
                gain => odds += gain.map_or(0.0, math::exp),
            }
        }
        Some(self.reading.symbol_counts[symbol] as f32 * odds / (1.0 + odds))
    }
}
