//! Short decimals, as loggers write them, read eight bytes at a time.
//!
//! A general parser branches on the sign and on each digit, which in a noisy signal the processor
//! cannot predict. That was half of the time of `predict`.

/// One in every byte.
const ONES: u64 = u64::MAX / 0xFF;
const HIGH_BITS: u64 = 0x80 * ONES;
const POWERS: [f32; 8] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];

/// The high bit of each byte of `word` that is `byte`.
#[inline(always)]
fn matches(word: u64, byte: u8) -> u64 {
    let other = word ^ (u64::from(byte) * ONES);
    !(((other & !HIGH_BITS) + !HIGH_BITS) | other) & HIGH_BITS
}

/// A bit for each of up to 64 bytes that is `byte`, the lowest for the first.
#[inline(always)]
pub(super) fn places(bytes: &[u8], byte: u8) -> u64 {
    /// Multiplying by this gathers the low bit of every byte in the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let (words, rest) = bytes.as_chunks();
    let last = rest.iter().rev().fold(0, |bits, &own| bits << 1 | u64::from(own == byte));
    words.iter().rev().fold(last, |bits, &word| {
        bits << 8 | (matches(u64::from_le_bytes(word), byte) >> 7).wrapping_mul(GATHER) >> 56
    })
}

/// The number in the first `length` bytes of `text`, if it is an optional minus and at most eight
/// digits and `mark`s, and `text` goes on for long enough to read those at once.
///
/// The digits and the power of ten are both exact in `f32`, so their quotient is correctly rounded.
#[inline(always)]
pub(super) fn short(text: &[u8], length: usize, mark: u8) -> Option<f32> {
    let sign = usize::from(text.first() == Some(&b'-'));
    let (word, length) = (*text[sign..].first_chunk()?, length.wrapping_sub(sign));
    if !(1..=8).contains(&length) {
        return None;
    }
    // Each digit's value, with the last in the highest byte and zeros before the first.
    let digits = (u64::from_le_bytes(word) ^ (u64::from(b'0') * ONES)) << (64 - 8 * length);
    let marks = matches(digits, mark ^ b'0');
    let through_mark = if marks == 0 { 0 } else { marks ^ (marks - 1) };
    let digits = (digits << 8 & through_mark) | (digits & !through_mark);
    let decimals = through_mark.leading_zeros() as usize / 8 % 8;
    let are_digits = (digits.wrapping_add(0x76 * ONES) | digits) & HIGH_BITS == 0;

    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    let whole = (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32;
    let is_exact =
        are_digits & (whole <= 1 << f32::MANTISSA_DIGITS) & ((length > 1) | (marks == 0));
    let size = whole as f32 / POWERS[decimals];
    is_exact.then_some(f32::from_bits(size.to_bits() | (sign as u32) << 31))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn it_reads_what_the_standard_library_reads(
            cell in r"-?[0-9]{0,4}\.?[0-9]{0,6}|[-+0-9.,e/: é]{0,9}",
            after in "[0-9.,\n]{8}",
        ) {
            let found = short(format!("{cell}{after}").as_bytes(), cell.len(), b'.');
            let expected = cell.parse::<f32>().ok();
            let is_short = cell.len() <= 7 && !cell.contains(['e', '+']);
            if found.is_some() || is_short {
                prop_assert_eq!(found.map(f32::to_bits), expected.map(f32::to_bits));
            }
        }

        #[test]
        fn it_finds_every_place(bytes in prop::collection::vec(prop_oneof![43..46_u8, any::<u8>()], 0..=64)) {
            let expected: u64 = (0..bytes.len()).map(|at| u64::from(bytes[at] == b',') << at).sum();
            prop_assert_eq!(places(&bytes, b','), expected);
        }
    }
}
