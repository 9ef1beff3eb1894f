//! A ciphertext under one key, and what a change of that key would gain.

use super::language::PER_NAT;
use super::{Cipher, Language, Step};
use crate::arena::{Arena, words};
use crate::{UNLABELLED, math};

/// Places in one word of a symbol's bitmap.
const PLACES: usize = u32::BITS as usize;
/// A change is given up once it is this many nats short: the rest of the text rarely makes it good.
const HOPELESS: f32 = 12.0;
/// Keys with `h` more symbols than letters in use are `(1 + h)^−this` as likely as simple ones.
/// So a simple cipher stays simple unless the text insists, and a homophonic one hardly notices.
const SIMPLICITY: f32 = 16.0;
/// In a long text it grows, as do the gains from reading letters that the corpus lacks as others.
const SIMPLICITY_PER_PLACE: f32 = 0.01;

/// Gives `symbol` a new letter, and its old one to `partner`, unless that is `symbol` itself.
#[derive(Clone, Copy)]
pub(super) struct Change {
    pub symbol: usize,
    pub letter: u8,
    pub partner: usize,
}

/// The state of a search. Scores are in units of [`PER_NAT`].
pub(super) struct Reading<'a> {
    pub language: Language<'a>,
    /// The letter of each symbol, and then [`UNLABELLED`] for the gaps.
    pub key: &'a mut [u8],
    /// The symbol at each place, as an index into `key`, and the step that reads it.
    text: &'a mut [u16],
    taken: &'a mut [Step],
    /// For each symbol, a bitmap of its places.
    places: &'a mut [u32],
    pub symbol_counts: &'a mut [u32],
    letter_counts: &'a mut [u32],
    /// The symbols that occur and share their letter with an earlier one.
    homophones: &'a mut [u32],
}

fn crowding(count: u32) -> i64 {
    (PER_NAT * count as f32 * math::ln(count as f32)) as i64
}

impl<'a> Reading<'a> {
    pub fn words(cipher: &Cipher<'_>) -> usize {
        let (length, symbols) = (cipher.tokens.len(), cipher.given.len());
        words::<u8>(symbols + 1)
            + words::<u16>(length)
            + length
            + symbols * (length.div_ceil(PLACES) + 1)
            + cipher.language.letters()
            + 1
    }

    pub fn new(cipher: &Cipher<'a>, arena: &mut Arena<'a>) -> Self {
        let (length, symbols) = (cipher.tokens.len(), cipher.given.len());
        Self {
            language: cipher.language,
            key: arena.take(symbols + 1),
            text: arena.take(length),
            taken: arena.take(length),
            places: arena.take(symbols * length.div_ceil(PLACES)),
            symbol_counts: arena.take(symbols),
            letter_counts: arena.take(cipher.language.letters()),
            homophones: arena.take(1),
        }
    }

    /// Reads the whole text under the key, which must give every symbol a letter.
    pub fn begin(&mut self, cipher: &Cipher<'_>) {
        let (symbols, stride) = (self.symbol_counts.len(), self.text.len().div_ceil(PLACES));
        self.key[symbols] = UNLABELLED;
        self.places.fill(0);
        self.symbol_counts.fill(0);
        self.letter_counts.fill(0);
        let mut step = Step::EMPTY;
        for (place, token) in cipher.tokens.iter().enumerate() {
            let symbol = token.symbol(symbols).unwrap_or(symbols);
            step = self.language.step(step, self.key[symbol]);
            (self.text[place], self.taken[place]) = (symbol as u16, step);
            if symbol < symbols {
                self.places[symbol * stride + place / PLACES] |= 1 << (place % PLACES);
                self.symbol_counts[symbol] += 1;
                self.letter_counts[usize::from(self.key[symbol])] += 1;
            }
        }
        let in_use = |counts: &[u32]| counts.iter().filter(|&&count| count > 0).count() as u32;
        self.homophones[0] = in_use(self.symbol_counts) - in_use(self.letter_counts);
    }

    /// The log-likelihood of the ciphertext less that of independent symbols, in nats:
    /// `ln p(letters) − Σ_c n_c ln(n_c / n)`, and the key's own cost taken off.
    pub fn gain(&self) -> f32 {
        let read: i64 = self.taken.iter().map(|step| step.cost()).sum();
        let crowded: i64 = self.letter_counts.iter().copied().map(crowding).sum();
        let all = crowding(self.letter_counts.iter().sum());
        (all - crowded - read - self.complexity(self.homophones[0])) as f32 / PER_NAT
    }

    /// What `change` would gain, in nats, if that is more than `least`.
    #[inline]
    pub fn gain_of(&mut self, change: Change, least: f32) -> Option<f32> {
        let (old, counts, homophones) = self.counts_after(change);
        let before = [old, change.letter].map(|letter| self.letter_counts[usize::from(letter)]);
        let counted =
            crowding(before[0]) + crowding(before[1]) + self.complexity(self.homophones[0])
                - (crowding(counts[0]) + crowding(counts[1]) + self.complexity(homophones));
        let hopeless = (PER_NAT * (least - HOPELESS)) as i64 - counted.max(0);
        let partner_letter = self.key[change.partner];
        (self.key[change.partner], self.key[change.symbol]) = (old, change.letter);
        let read = self.reread::<false>(change, hopeless);
        (self.key[change.partner], self.key[change.symbol]) = (partner_letter, old);
        Some((read? + counted) as f32 / PER_NAT).filter(|&gain| gain > least)
    }

    pub fn apply(&mut self, change: Change) {
        let (old, counts, homophones) = self.counts_after(change);
        self.letter_counts[usize::from(old)] = counts[0];
        self.letter_counts[usize::from(change.letter)] = counts[1];
        self.homophones[0] = homophones;
        (self.key[change.partner], self.key[change.symbol]) = (old, change.letter);
        self.reread::<true>(change, i64::MIN);
    }

    fn complexity(&self, homophones: u32) -> i64 {
        let simplicity = SIMPLICITY.max(SIMPLICITY_PER_PLACE * self.text.len() as f32);
        (PER_NAT * simplicity * math::ln(1.0 + homophones as f32)) as i64
    }

    /// The symbol's old letter, the counts that it and the new one would have, and the homophones.
    #[inline(always)]
    fn counts_after(&self, Change { symbol, letter, partner }: Change) -> (u8, [u32; 2], u32) {
        let old = self.key[symbol];
        let [from, to] = [old, letter].map(|letter| self.letter_counts[usize::from(letter)]);
        let (moved, returned) = (
            self.symbol_counts[symbol],
            u32::from(partner != symbol) * self.symbol_counts[partner],
        );
        let after = [from - moved + returned, to + moved - returned];
        let in_use = |counts: [u32; 2]| u32::from(counts[0] > 0) + u32::from(counts[1] > 0);
        (old, after, self.homophones[0] + in_use([from, to]) - in_use(after))
    }

    /// Reads on from each place of the changed symbols until the automaton is back in the state
    /// that it had there, and returns the cost saved, unless that ever falls below `hopeless`.
    #[inline(always)]
    fn reread<const KEEP: bool>(&mut self, change: Change, hopeless: i64) -> Option<i64> {
        let stride = self.text.len().div_ceil(PLACES);
        let places = |symbol: usize| &self.places[symbol * stride..][..stride];
        let (mut saved, mut read_to) = (0, 0);
        for (word, (a, b)) in places(change.symbol).iter().zip(places(change.partner)).enumerate() {
            let mut changed = a | b;
            while changed != 0 {
                let place = word * PLACES + changed.trailing_zeros() as usize;
                changed &= changed - 1;
                if place < read_to {
                    continue;
                }
                let mut step =
                    self.taken.get(place.wrapping_sub(1)).copied().unwrap_or(Step::EMPTY);
                read_to = place;
                for (&symbol, taken) in self.text[place..].iter().zip(&mut self.taken[place..]) {
                    let before = *taken;
                    step = self.language.step(step, self.key[usize::from(symbol)]);
                    saved += before.cost() - step.cost();
                    read_to += 1;
                    if KEEP {
                        *taken = step;
                    }
                    if step.next() == before.next() {
                        break;
                    }
                }
                if saved < hopeless {
                    return None;
                }
            }
        }
        Some(saved)
    }
}
