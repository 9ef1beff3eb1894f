//! `labelfree export`. `firmware/run` compiles and runs what it writes.

use std::fs;
use std::path::Path;

use labelfree::export::{Export, Form, Language};
use labelfree::simulate::Machine;
use labelfree::{Model, Prior};
use labelfree_core::model::StoredPrior;
use labelfree_core::scaling::Scaling;
use labelfree_core::{Error, Verdict, integer};

use crate::streams::random_model;
use crate::support::{Folder, Run};

fn washer(scaling: Scaling) -> Model {
    let machine = Machine::washer();
    random_model(&machine.prior().unwrap(), &machine.sensors, Some(scaling), 1)
}

/// A folder with `m.lfm` and `test.csv`.
fn folder_with(model: &Model) -> Folder {
    let folder = Folder::new();
    model.save(folder.path("m.lfm")).unwrap();
    folder.write_frames("test.csv", &Machine::washer().record(2, 1).labelled());
    folder
}

fn export(folder: &Folder, arguments: &str) -> Run {
    folder.run(&format!("export {arguments}"))
}

#[test]
fn the_examples_hold_what_export_writes_today() {
    let models = Path::new(env!("CARGO_MANIFEST_DIR")).join("../firmware/models");
    for (name, form, file, language) in [
        ("washer", Form::Float { lag: 4 }, "src/washer.rs", Language::Rust),
        ("washer", Form::Float { lag: 4 }, "include/washer.h", Language::C),
        ("washer", Form::Integer, "src/washer_integer.rs", Language::Rust),
        ("fan", Form::Float { lag: 0 }, "src/fan.rs", Language::Rust),
        ("odd", Form::Float { lag: 1 }, "src/odd.rs", Language::Rust),
        ("odd", Form::Float { lag: 1 }, "include/odd.h", Language::C),
        ("fan", Form::Integer, "include/fan.h", Language::C),
        ("deep", Form::Float { lag: 0 }, "include/deep.h", Language::C),
        ("deep", Form::Integer, "src/deep_integer.rs", Language::Rust),
    ] {
        let model = Model::load(models.join(format!("fitted/{name}.lfm")));
        let model = model.expect("run firmware/tools/export --refit");
        let source = Export::model(&model, form).unwrap().source(language, name).unwrap();
        let stored = fs::read_to_string(models.join(file)).unwrap();
        assert!(source.lines().eq(stored.lines()), "run firmware/tools/export for {file}");
    }
}

#[test]
fn the_stated_sizes_and_errors_are_those_of_the_device() {
    let model = washer(Scaling::Fixed);
    let folder = folder_with(&model);
    let summary = export(&folder, "m.lfm --integer --out m.bin --check test.csv --json").json();
    let bytes = folder.read("m.bin");
    let words: Vec<u32> = bytes.chunks(4).map(bytemuck::pod_read_unaligned).collect();
    let rounded = integer::Model::read(bytemuck::cast_slice(&words)).unwrap();
    assert_eq!(summary["flash_bytes"], bytes.len());
    assert_eq!(
        summary["ram_bytes"],
        4 * (integer::Stream::words(&rounded) + integer::Stream::HANDLE_WORDS)
    );
    let filter =
        model.evaluate(&Machine::washer().record(2, 1).labelled(), labelfree::Decode::Filter);
    assert!((summary["device_error"].as_f64().unwrap() - filter.unwrap().error).abs() < 0.02);
    assert_eq!(Model::from_bytes(&bytes).unwrap_err().cause, Error::Kind.to_string());
}

#[test]
fn a_scaling_that_looks_ahead_needs_force_and_is_marked() {
    let folder = folder_with(&washer(Scaling::PerSequence));
    let refused = export(&folder, "m.lfm --out m.rs");
    assert_eq!(refused.status, 1);
    assert!(refused.err.contains("--scaling running") && !folder.path("m.rs").exists());
    assert!(export(&folder, "m.lfm --out m.rs --integer --force").err.contains("--scaling fixed"));
    assert_eq!(export(&folder, "m.lfm --out m.rs --force").status, 0);
    assert!(folder.text("m.rs").contains("WARNING"));
}

#[test]
fn a_doubtful_verdict_is_repeated_everywhere() {
    let model = washer(Scaling::Running);
    let doubtful = labelfree_core::Model { verdict: Verdict::Ambiguous, ..model.view() };
    let folder = folder_with(&Model::from_view(&doubtful).unwrap());
    let output = export(&folder, "m.lfm --out m.h");
    assert!(
        [output.out, output.err, folder.text("m.h")].iter().all(|text| text.contains("ambiguous"))
    );
}

#[test]
fn bad_requests_leave_an_earlier_file_alone() {
    let folder = folder_with(&washer(Scaling::Fixed));
    folder.write("m.h", "earlier");
    for (arguments, status) in [
        ("m.lfm --out m.lfm", 1),
        ("m.lfm --out m.txt", 1),
        ("m.lfm --out 2m.h", 1),
        ("m.lfm --out m.h --name labelfree", 1),
        ("m.lfm --out m.rs --name m", 1),
        ("m.lfm --out m.h --lag 10001", 1),
        ("m.lfm --out m.h --check m.lfm", 1),
        ("test.csv --out m.h", 1),
        ("m.lfm --out m.h --integer --lag 1", 2),
        ("--labels test.csv --out m.h --integer", 2),
        ("--out m.h", 2),
    ] {
        assert_eq!(export(&folder, arguments).status, status, "{arguments}");
    }
    assert_eq!(folder.text("m.h"), "earlier");
}

#[test]
fn names_stay_text() {
    let labels = vec!["*/ \"a\\\n??/".into(), "é1\u{202e}".into()];
    let export = Export::prior(&Prior::from_matrix(labels, &[1.0; 4]).unwrap()).unwrap();
    let [c, rust] =
        [Language::C, Language::Rust].map(|language| export.source(language, "p").unwrap());
    assert!(
        c.contains(r#""*/ \042a\134\012\077\077/","#) && c.contains(r#""\303\2511\342\200\256","#)
    );
    assert!(rust.contains(r#""*/ \"a\\\n??/","#) && rust.contains(r#""é1\u{202e}","#));
}

#[test]
fn an_exported_prior_reads_back() {
    let prior = Machine::washer().prior().unwrap();
    let export = Export::prior(&prior).unwrap();
    let stored = StoredPrior::read(export.bytes()).unwrap();
    assert_eq!(stored.automaton, prior.automaton());
    assert!(stored.labels.iter().eq(prior.labels()));
}
