//! Decipherment. The two licences serve as corpus and as plaintext.

use std::task::Poll;

use labelfree::decipher::{Corpus, Decipherer, Spaces, Symbols};
use labelfree::{Prior, Verdict};
use labelfree_core::cipher::{self, Annealing, Cipher, Counting, Language, Step};
use labelfree_core::objective::{Chain, Gradients, Unsupervised};
use labelfree_core::{
    Budget, Dense, Emission, Error, Generator, Inputs, Kernel, Predictor, Sequences, Token,
    UNLABELLED,
};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::support::{Folder, Run, all_sequences, assert_close, names, rng, uniform};

const CORPUS: &str = include_str!("../LICENSE-APACHE");

fn plaintext() -> &'static str {
    let licence = include_str!("../LICENSE-MIT");
    licence[licence.find("Permission").unwrap()..licence.find("THE SOFTWARE IS").unwrap()].trim()
}

/// Replaces the letters of either case, and leaves the rest.
fn substitute(text: &str, alphabet: &str) -> String {
    let alphabet: Vec<char> = alphabet.chars().collect();
    let replace = |c: char| match c {
        'a'..='z' => alphabet[c as usize - 'a' as usize].to_string(),
        'A'..='Z' => alphabet[c as usize - 'A' as usize].to_uppercase().to_string(),
        _ => c.to_string(),
    };
    text.chars().map(replace).collect()
}

fn ciphertext() -> String {
    substitute(plaintext(), "qwertyuiopasdfghjklzxcvbnm")
}

fn words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

#[track_caller]
fn assert_reads(corpus: &str, cipher: &str, plain: &str, layout: (Symbols, Spaces)) {
    let solved = Decipherer::new(&Corpus::new(corpus).unwrap()).decipher(cipher).unwrap();
    assert_eq!((solved.verdict, (solved.symbols, solved.spaces)), (Verdict::Trusted, layout));
    assert_eq!(solved.plaintext.chars().count(), plain.chars().count());
    let wrong = solved.plaintext.chars().zip(plain.chars()).filter(|(a, b)| a != b).count();
    assert!(50 * wrong <= plain.chars().count(), "{}", solved.plaintext);
}

#[test]
fn prose_keeps_its_case_and_punctuation_in_any_alphabet() {
    let layout = (Symbols::Letters, Spaces::Kept);
    assert_reads(CORPUS, &ciphertext(), plaintext(), layout);
    let cyrillic = |text| substitute(text, "абцдефгхижклмнопярстувшщыз");
    assert_reads(&cyrillic(CORPUS), &ciphertext(), &cyrillic(plaintext()), layout);
}

#[test]
fn groups_of_five_are_not_words() {
    let letters: Vec<char> = words(&ciphertext()).to_uppercase().replace(' ', "").chars().collect();
    let groups: Vec<_> = letters.chunks(5).map(String::from_iter).collect();
    let plain = words(plaintext()).replace(' ', "");
    assert_reads(CORPUS, &groups.join(" "), &plain, (Symbols::Letters, Spaces::Removed));
}

#[test]
fn the_space_may_be_enciphered_and_may_stand_for_a_letter() {
    let (cipher, plain) = (words(&ciphertext()), words(plaintext()));
    let hidden = cipher.replace(' ', "#");
    assert_reads(CORPUS, &hidden, &plain, (Symbols::Characters, Spaces::Enciphered));
    let swapped = cipher.replace(' ', "é").replace('t', " ");
    assert_reads(CORPUS, &swapped, &plain, (Symbols::Letters, Spaces::Enciphered));
}

#[test]
fn homophones_may_be_numbers() {
    let (plain, rng) = (words(plaintext()).replace(' ', ""), &mut rng(0));
    let homophones = |letter| if b"etaoins".contains(&letter) { 3 } else { 1 };
    let number = |letter| 3 * u32::from(letter) + rng.random_range(0..homophones(letter));
    let cipher: Vec<_> = plain.bytes().map(number).map(|number| number.to_string()).collect();
    assert_reads(CORPUS, &cipher.join(", "), &plain, (Symbols::Words, Spaces::Removed));
}

#[test]
fn accents_are_read_if_the_plaintext_has_them() {
    let accented = |text: &str| text.replace("tion", "tiön").replace("or", "ör");
    let (corpus, layout) = (accented(CORPUS), (Symbols::Letters, Spaces::Kept));
    let decomposed = corpus.replace('ö', "o\u{308}");
    let plain = accented(plaintext());
    assert_reads(&decomposed, &substitute(&plain, "qwertyuiopasdfghjklzxcvbnm"), &plain, layout);
    assert_reads(&corpus, &ciphertext(), plaintext(), layout);
}

#[test]
fn noise_and_scraps_are_not_trusted() {
    let corpus = Corpus::new(CORPUS).unwrap();
    let verdict = |text: &str| Decipherer::new(&corpus).decipher(text).unwrap().verdict;
    let mut letters: Vec<char> = words(plaintext()).chars().take(100).collect();
    letters.shuffle(&mut rng(0));
    assert_eq!(verdict(&String::from_iter(letters)), Verdict::NoFit);
    for scrap in ["ab", "xli gex", "abababababababababababababababababababab"] {
        assert_ne!(verdict(scrap), Verdict::Trusted, "{scrap}");
    }
}

fn decipher(ciphertext: &[u8], corpus: &str, flags: &str) -> Run {
    let folder = Folder::new();
    folder.write("secret.txt", ciphertext);
    folder.write("corpus.txt", corpus);
    folder.run(&format!("decipher secret.txt --corpus corpus.txt {flags}"))
}

#[test]
fn the_command_prints_plaintext_and_key_however_the_file_was_saved() {
    let plain = decipher(ciphertext().as_bytes(), CORPUS, "--key");
    let printed = &plain.out;
    assert!(plain.status == 0 && printed.starts_with("Permission is hereby granted,"));
    assert!(printed.lines().any(|line| line.split_whitespace().eq(["e", "t"])), "{printed}");
    let windows = format!("\u{feff}{}\r\n", ciphertext().replace('\n', "\r\n"));
    let windows: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(decipher(&windows, CORPUS, "--key"), plain);
}

#[test]
fn the_command_says_what_is_wrong() {
    let too_long = vec![b'a'; Decipherer::LONGEST + 1];
    let cases: [(&[u8], &str, i32, &str); 5] = [
        (b"", CORPUS, 1, "secret.txt: a ciphertext needs"),
        (b"abc\nd\xe9f", CORPUS, 1, "secret.txt, line 2: this is not Unicode"),
        (&too_long, CORPUS, 1, "secret.txt: the file is longer"),
        (b"abc def", "too short", 1, "corpus.txt: a corpus needs"),
        (b"xli gex", CORPUS, 3, "verdict: no-fit"),
    ];
    for (ciphertext, corpus, status, message) in cases {
        let run = decipher(ciphertext, corpus, "");
        assert!(run.status == status && run.err.contains(message), "{run:?}");
    }
}

/// Runs a stage in slices of this many units.
fn sliced<T>(units: usize, mut step: impl FnMut(&mut Budget) -> Poll<Result<T, Error>>) -> T {
    loop {
        if let Poll::Ready(done) = step(&mut Budget::new(units)) {
            return done.unwrap();
        }
    }
}

fn count(corpus: &cipher::Corpus, units: usize) -> Vec<Step> {
    let (mut steps, mut counting) = (vec![Step::EMPTY; corpus.steps()], Counting::default());
    let mut memory = vec![f32::NAN; Counting::words(corpus)];
    let used = sliced(units, |budget| counting.step(corpus, (&mut steps, &mut memory), budget));
    steps[..used].to_vec()
}

#[test]
fn a_language_sums_to_one_whatever_room_it_has() {
    let text: Vec<u8> = CORPUS.bytes().map(|byte| byte % 4).collect();
    for states in [1, 7, 200] {
        let corpus = cipher::Corpus { text: &text, letters: 3, order: 5, states };
        let steps = count(&corpus, usize::MAX);
        assert_eq!(steps, count(&corpus, 1));
        let language = Language::new(3, &steps).unwrap();
        let texts = all_sequences(3, 6).map(|text| Vec::from_iter(text.iter().map(|&c| c as u8)));
        assert_close(
            texts.map(|text| language.log_probability(&text).exp()).sum::<f64>(),
            1.0,
            5e-3,
        );
    }
}

/// The gain, kept up change by change, is objective (4) at the key less the symbols' own entropy.
#[test]
fn annealing_maximises_objective_four_however_it_is_sliced() {
    const SIZE: usize = 4;
    const LENGTH: usize = 200;
    let rng = &mut rng(3);
    let prior = Prior::from_matrix(names(SIZE), &uniform(rng, SIZE * SIZE, 0.3, 1.0)).unwrap();
    let tokens: Vec<_> = (0..LENGTH).map(|_| Token::new(rng.random_range(0..SIZE))).collect();
    let mut steps = vec![Step::EMPTY; Language::steps_of(prior.automaton())];
    let language = Language::of(prior.automaton(), &mut steps).unwrap();
    let cipher = Cipher { language, tokens: &tokens, given: &[UNLABELLED; SIZE] };
    let anneal = |units| {
        let (mut annealing, mut key) = (Annealing::new(0, 20), [0; SIZE]);
        let mut memory = vec![f32::NAN; Annealing::words(&cipher)];
        (sliced(units, |budget| annealing.step(&cipher, (&mut key, &mut memory), budget)), key)
    };
    let (fitness, key) = anneal(usize::MAX);
    assert_eq!((fitness, key), anneal(1));

    let mut weights = [0.0; (SIZE + 1) * SIZE];
    (0..SIZE).for_each(|symbol| weights[symbol * SIZE + usize::from(key[symbol])] = 1.0);
    let (mut table, generator) = ([0.0; (SIZE + 1) * SIZE], &weights[..SIZE * SIZE]);
    let objective = Unsupervised {
        prior: Chain::of(prior.automaton(), 1, &mut table, &mut [0.0; 64]).unwrap(),
        predictor: Predictor::linear(Dense::new(&weights, SIZE).unwrap(), 30.0),
        generator: Generator { emission: Emission::Symbol, weights: generator, sharpness: 30.0 },
        lambda: 1.0,
    };
    let inputs = Inputs::Symbols { tokens: &tokens, alphabet: SIZE };
    let gradients =
        Gradients { predictor: &mut weights.clone(), generator: &mut generator.to_vec() };
    let (sequences, mut scratch) =
        (Sequences::new(&[LENGTH]).unwrap(), vec![0.0; objective.scratch(inputs)]);
    let value = objective.evaluate(Kernel::SCALAR, inputs, sequences, gradients, &mut scratch);
    let counts = (0..SIZE).map(|s| tokens.iter().filter(|&&t| t == Token::new(s)).count() as f64);
    let independent: f64 = counts.map(|count| count * (count / LENGTH as f64).ln()).sum();
    assert_close(f64::from(fitness.gain) + independent, value.unwrap().total, 1e-3);
}
