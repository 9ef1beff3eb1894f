//! Word embeddings: learned, stored, and used by a fit.

use labelfree::embed::{Embedder, Embeddings, Text};
use labelfree::{Decode, Fitter, Known, Prior, Recording};
use labelfree_core::limits;
use rand::RngExt;

use crate::support::{Folder, rng, uniform};

const PARTS: [&str; 4] = ["the", "adjective", "noun", "verb"];

/// The part of speech of each word of some sentences, in which adjectives are optional.
fn grammar(sentences: usize, seed: u64) -> Vec<usize> {
    let rng = &mut rng(seed);
    let parts = [0, 1, 2, 3, 0, 2].repeat(sentences).into_iter();
    parts.filter(|&part| part != 1 || rng.random()).collect()
}

/// Such sentences, with this many words for each part, labelled by it.
fn sentences(count: usize, words: usize, seed: u64) -> (Vec<String>, Recording) {
    let (parts, rng) = (grammar(count, seed), &mut rng(seed));
    let text: Vec<_> = parts
        .iter()
        .map(|&part| format!("{}{}", PARTS[part], rng.random_range(0..words)))
        .collect();
    let labels = parts.iter().map(|&part| PARTS[part]);
    (text.clone(), Recording::from_symbols(text).unwrap().with_labels(labels).unwrap())
}

fn prior() -> Prior {
    Prior::from_labels(&[Vec::from_iter(grammar(300, 9).into_iter().map(|part| PARTS[part]))])
        .unwrap()
}

#[test]
fn words_of_one_part_of_speech_become_neighbours_and_a_fit_tags_unseen_ones() {
    let mut text = Text::default();
    text.add(&sentences(12_000, 400, 0).0.join(" ")).unwrap();
    let trained =
        Embedder { dimensions: 8, epochs: 4, ..Embedder::default() }.train(&text).unwrap();
    // A replacement of the same part of speech, as a quarter are, can only be guessed.
    assert!(trained.ranked > 0.83, "{}", trained.ranked);
    let embeddings = trained.embeddings;
    assert!(
        embeddings.nearest("Noun7", 20).unwrap().iter().all(|(word, _)| word.starts_with("noun"))
    );

    let (prior, inputs, test) = (prior(), sentences(500, 400, 1).1, sentences(200, 400, 2).1);
    assert!(
        Fitter::new(&prior).fit(&inputs).is_err(),
        "there are over {} symbols",
        limits::SYMBOLS
    );
    let fit = Fitter::new(&prior).embeddings(&embeddings).fit(&inputs).unwrap();
    let adapted = Fitter::new(&prior).adapt(fit.trusted().unwrap(), &test).unwrap().fit;
    for model in [fit.forced(), adapted.forced()] {
        assert_eq!(model.predict(&test, Decode::Frame).unwrap().missing, 0);
        assert!(model.evaluate(&test, Decode::Smooth).unwrap().frame_error < 0.02);
    }
}

#[test]
fn known_labels_fine_tune_embeddings_that_say_nothing() {
    let ((text, inputs), prior) = (sentences(400, 10, 0), prior());
    let words = PARTS.iter().flat_map(|part| (0..10).map(move |index| format!("{part}{index}")));
    let embeddings =
        Embeddings::new(words.collect(), uniform(&mut rng(0), 40 * 3, -1.0, 1.0)).unwrap();
    let class =
        |word: &str| prior.labels().iter().position(|label| word.starts_with(label)).unwrap();
    let known: Vec<_> = text
        .iter()
        .enumerate()
        .map(|(frame, word)| Known { frame, label: class(word) as u8 })
        .collect();
    let error = |fine_tunes| {
        let fitter =
            Fitter::new(&prior).known(&known).embeddings(&embeddings).fine_tune(fine_tunes);
        fitter.fit(&inputs).unwrap().forced().evaluate(&inputs, Decode::Frame).unwrap().error
    };
    assert!(error(false) > 0.3 && error(true) == 0.0);
}

#[test]
fn text_becomes_lower_case_words() {
    let mut text = Text::default();
    text.add("“_You_ can’t,” said E\u{301}lise--'twice', in 1813.").unwrap();
    assert!(text.words().eq(["you", "can't", "said", "élise", "twice", "in", "1813"]));
    assert!(Embedder::default().train(&text).unwrap_err().cause.contains("7 words"));
}

#[test]
fn the_file_round_trips_and_its_faults_are_named() {
    let folder = Folder::new();
    let embeddings =
        Embeddings::new(vec!["é".into(), "7".into()], vec![0.1, -2e-9, 3.0, 4.5]).unwrap();
    embeddings.save(folder.path("own.vec")).unwrap();
    assert!(folder.read("own.vec").starts_with("2 2\né 0.1 ".as_bytes()));
    let others = folder.write("glove.txt", "\u{feff}é\t0.1\t-2e-9 \r\n\r\n7 3 4.5\r\n");
    for path in [folder.path("own.vec"), others] {
        assert_eq!(Embeddings::read(path).unwrap(), embeddings);
    }
    for (contents, fault) in [
        (&b"2 2\na 1 2\nb 1\n"[..], "line 3: \"b\" has 1 numbers, not 2"),
        (b"a 1 2\na 1 2\n", "line 2: \"a\" comes twice"),
        (b"a 1 nan\n", "line 1: \"nan\" is not a finite number"),
        (b"3 1\na 1\n", "promises 3 words, but there are 1"),
        (b"1 1\na \xff\xfe\x80?\n", "line 2: this is not UTF-8 text"),
        (b"1 1\na \0\0\x80?\n", "line 2: this is not plain text"),
        (b"a 1\rb 2\rc x\r", "line 3: \"x\" is not a finite number"),
        (&[b'1'; 2 << 20], "line 1: a line takes up to 1 MB"),
        (b"", "no words"),
    ] {
        let error = Embeddings::read(folder.write("bad.vec", contents)).unwrap_err().to_string();
        assert!(error.contains("bad.vec") && error.contains(fault), "{error}");
    }
}

#[test]
fn the_command_writes_vectors_and_lists_the_same_neighbours_from_them() {
    let folder = Folder::new();
    folder.write("text.txt", sentences(500, 5, 0).0.join(" "));
    let learned =
        folder.run("embed text.txt --out w.vec --dimensions 4 --near noun1 --json").json();
    let read = folder.run("embed --from w.vec --near noun1 --json").json();
    assert_eq!((&learned["words"], &learned["neighbours"]), (&20.into(), &read["neighbours"]));
    assert!(folder.run("embed --from w.vec --near kettle").err.contains("has no vector"));
    assert_eq!(folder.run("embed --from w.vec --near noun1 --epochs 3").status, 2);
    assert_eq!(folder.run("embed text.txt --out text.txt").status, 1);
}
