//! Predictors with hidden layers: stored, streamed, fitted and adapted.

use labelfree::export::{Export, Form};
use labelfree::paper::{Method, Optimiser};
use labelfree::verify::{self, Check};
use labelfree::{Decision, Decode, Fitter, Model, Recording, Replay, Verdict, Window};
use labelfree_core::network::Activation::{Linear, Logistic, Rectified};
use labelfree_core::network::{Activation, Layer, Network};
use labelfree_core::scaling::Scaling;
use labelfree_core::{
    Classifier, Error, Frames, Inputs, Perceptron, Predictor, Sequences, Stream, integer,
};
use proptest::prelude::*;
use rand::RngExt;

use crate::streams::{assert_matches_host, random_chain, random_frames, random_model};
use crate::support::{Folder, assert_close, names, pump, rng, seeded, uniform};

/// A model of frames, or of symbols, with random layers of these kinds.
fn deep(
    inputs: usize,
    scaling: Option<Scaling>,
    units: &[(usize, Activation)],
    seed: u64,
) -> Model {
    let linear = random_model(&random_chain(3, seed), &names(inputs), scaling, seed);
    let sizes = [inputs].into_iter().chain(units.iter().map(|&(units, _)| units));
    let layers: Vec<_> =
        sizes.zip(units).map(|(inputs, &(units, kind))| Layer::new(inputs, units, kind)).collect();
    let parameters = uniform(&mut rng(seed), Predictor::parameters(inputs, &layers, 3), -0.3, 0.3);
    let predictor = Predictor::new(&layers, &parameters, 3, 1.5).unwrap();
    Model::from_view(&labelfree_core::Model { predictor, ..linear.view() }).unwrap()
}

/// The pump, with each frame's sign chosen at random, so that no line parts its phases.
pub fn mirrored(cycles: usize, seed: u64) -> Recording {
    let rng = &mut rng(seed);
    pump().record(cycles, seed).labelled().map_frames(|frame| {
        let sign = if rng.random() { 1.0 } else { -1.0 };
        frame.iter_mut().for_each(|value| *value *= sign);
    })
}

fn frame_error(model: &Model, test: &Recording) -> f64 {
    model.evaluate(test, Decode::Smooth).unwrap().frame_error
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn both_forms_of_a_stream_equal_predict(
        features in 1..12_usize,
        units in prop::collection::vec((1..20_usize, prop::sample::select(&[Linear, Rectified, Logistic][..])), 1..4),
        seed: u64,
    ) {
        let (model, inputs) = (deep(features, Some(Scaling::Fixed), &units, seed), random_frames(features, seed));
        assert_matches_host(&model, &inputs, Form::Float { lag: 1 }, 1e-5);
        assert_matches_host(&model, &inputs, Form::Integer, 0.03);
    }
}

#[test]
fn symbols_go_through_the_layers_on_a_stream_and_by_a_table_once_exported() {
    let model = deep(5000, None, &[(3, Linear), (6, Rectified)], 1);
    let symbols = [2, 4094, 4095, 4096, 5000, 4999];
    let inputs = Recording::from_symbols(symbols.map(|symbol| format!("c{symbol}"))).unwrap();
    assert_matches_host(&model, &inputs, Form::Float { lag: 2 }, 1e-5);
    let export = Export::model(&model, Form::Float { lag: 0 }).unwrap();
    assert!(labelfree_core::Model::read_linear(export.bytes()).is_ok());

    let host = model.predict(&inputs, Decode::Filter).unwrap();
    assert_eq!(host.missing, 1);
    let mut memory = vec![f32::NAN; Stream::words(&model.view(), 0)];
    let mut stream = Stream::new(model.view(), 0, &mut memory).unwrap();
    for (symbol, confidence) in symbols.into_iter().zip(host.confidence) {
        assert_close(stream.push_symbol(symbol).unwrap().unwrap().confidence, confidence, 1e-5);
    }
}

#[test]
fn code_for_linear_models_refuses_hidden_layers() {
    let model = deep(2, Some(Scaling::Fixed), &[(5, Rectified)], 0);
    let (view, rounded) = (model.view(), Export::model(&model, Form::Integer).unwrap());
    assert_eq!(labelfree_core::Model::read_linear(model.as_bytes()).err(), Some(Error::Hidden));
    assert_eq!(integer::Model::read_linear(rounded.bytes()).err(), Some(Error::Hidden));
    assert_eq!(view.predictor.predict(&[0.0; 2], &mut [0.0; 3]), Err(Error::Hidden));
    let memory = &mut vec![0.0; Stream::words(&view, 0)];
    assert_eq!(Classifier::<2, 3>::new(view, memory).err(), Some(Error::Shape));
    assert!(Classifier::<2, 3, 0, 0, 5>::new(view, memory).is_ok());
    let refusal = Replay::from_model(&model, |shape| shape, 0).err().unwrap();
    assert!(refusal.cause.contains("hidden layer"), "{refusal}");
}

#[test]
fn layers_that_do_not_join_up_are_not_stored() {
    let model = deep(2, Some(Scaling::Fixed), &[(5, Rectified)], 0);
    for (inputs, units, weight) in [(3, 5, 0.0), (2, 4, 0.0), (2, 5, f32::NAN)] {
        let layers = [Layer::new(inputs, units, Rectified)];
        let parameters = vec![weight; Layer::parameters(&layers)];
        let hidden = Network::new(&layers, &parameters).unwrap();
        let predictor = Predictor { hidden, ..model.view().predictor };
        assert!(Model::from_view(&labelfree_core::Model { predictor, ..model.view() }).is_err());
    }
    let apart = [Layer::new(2, 3, Rectified), Layer::new(4, 1, Linear)];
    assert_eq!(Layer::check(&apart), Err(Error::Shape));
    assert_eq!(Layer::check(&[Layer::new(2, 65_537, Linear)]), Err(Error::Limit));
}

#[test]
fn the_largest_weights_overflow_in_no_layer() {
    let layers = [Linear, Rectified, Rectified, Linear].map(|kind| Layer::new(2, 2, kind));
    let parameters = vec![9e11; Predictor::parameters(2, &layers, 3)];
    let predictor = Predictor::new(&layers, &parameters, 3, 9e11).unwrap();
    let linear = deep(2, Some(Scaling::Fixed), &[], 0);
    let model = Model::from_view(&labelfree_core::Model { predictor, ..linear.view() }).unwrap();
    let inputs = Recording::from_frames(names(2), vec![1e9; 2]).unwrap();
    assert_close(model.predict(&inputs, Decode::Frame).unwrap().confidence[0], 1.0 / 3.0, 1e-5);
    assert_matches_host(&model, &inputs, Form::Float { lag: 0 }, 1e-5);
}

#[test]
fn a_perceptron_copies_a_stored_predictor() {
    let model = deep(2, Some(Scaling::Fixed), &[(5, Rectified)], 0);
    let (predictor, mut owner, mut q) =
        (model.view().predictor, Perceptron::<2, 5, 3>::new(1.0), [0.0; 3]);
    owner.copy_from(predictor).unwrap();
    predictor.predict_with(&[0.7, -2.0], &mut q, &mut [0.0; 5]).unwrap();
    assert_eq!(owner.predict(&[0.7, -2.0]), q);
    assert_eq!(Perceptron::<2, 4, 3>::new(1.0).copy_from(predictor), Err(Error::Shape));
}

#[test]
fn hidden_layers_learn_what_no_line_parts_and_adapt_keeps_them() {
    let (prior, inputs, test) = (pump().prior().unwrap(), mirrored(80, 1), mirrored(30, 2));
    let fitter = Fitter::new(&prior);
    let linear = fitter.fit(&inputs).unwrap();
    assert!(frame_error(linear.forced(), &test) > 0.3);
    assert!(linear.trusted().unwrap_err().cause.contains("the predictor cannot learn them"));
    let fit = fitter.hidden(&[16, 8]).fit(&inputs).unwrap();
    let model = fit.trusted().unwrap();
    assert!(frame_error(model, &test) < 0.06, "{}", frame_error(model, &test));
    let checks = verify::summarise(&verify::of_model(model, &test).unwrap());
    assert!(checks.iter().all(Check::passes), "{checks:?}");

    let drifted = |log: Recording| log.map_frames(|frame| frame[0] += 2.0);
    let adaptation = fitter.adapt(model, &drifted(mirrored(80, 3))).unwrap();
    let new = adaptation.model().unwrap();
    assert_eq!(adaptation.decision, Decision::Replaced);
    assert_eq!(new.view().predictor.hidden.layers(), model.view().predictor.hidden.layers());
    assert!(frame_error(new, &drifted(test)) < 0.06);
    assert!(fitter.hidden(&[4]).adapt(model, &inputs).is_err());
    assert!(fitter.hidden(&[0]).fit(&inputs).unwrap_err().cause.contains("1 to 4096 units"));
}

#[test]
fn a_window_widens_the_first_hidden_layer() {
    let (window, log) = (Window::new(4).unwrap(), pump().record(40, 0));
    let frames = log.inputs.windowed(window).unwrap();
    let fit = Fitter::new(&pump().prior().unwrap()).hidden(&[6]).fit(&frames).unwrap();
    let by_frame = fit.forced().predict(&frames, Decode::Frame).unwrap().labels;
    let raw = fit.forced().with_window(window).unwrap();
    let by_row = raw.predict(&log.inputs, Decode::Frame).unwrap().labels;
    assert!(by_frame.iter().zip(by_row.iter().step_by(4)).all(|(a, b)| a == b));
    assert_ne!(fit.verdict(), Verdict::Ambiguous);
}

#[test]
fn the_published_method_climbs_with_hidden_layers_in_both_models() {
    let (prior, log) = (pump().prior().unwrap(), pump().record(30, 0));
    let (values, ends) = (log.inputs.features().1, [log.inputs.frames()]);
    let frames = (Inputs::Frames(Frames::new(values, 2).unwrap()), Sequences::new(&ends).unwrap());
    let after = |steps| {
        let method = Method { steps, optimiser: Optimiser::Adam, rate: 0.01, ..Method::default() };
        method.train_hidden(&prior, frames, &[8], 0).unwrap().value.regulariser / ends[0] as f64
    };
    // With a mean on each phase, only the noise is left: `−ln 2π − 0.4²` a frame.
    assert!(after(1) < -2.6 && after(600) > -2.25, "{} {}", after(1), after(600));
}

#[test]
fn the_commands_pretrain_fit_inspect_and_export() {
    let folder = Folder::new();
    assert_eq!(folder.run("demo --write .").status, 0);
    let run = folder.run("pretrain inputs.csv --hidden 12,8 --epochs 3 --out f.lff --json").json();
    assert!(run["stages"][2]["after"].as_f64() < run["stages"][0]["before"].as_f64(), "{run}");
    let fit = "fit inputs.csv --prior prior.toml --hidden 8 --pretrained f.lff --fine-tune --out";
    assert!(folder.run(&format!("{fit} f.lff")).err.contains("also uses that file"));
    assert_eq!(folder.run(&format!("{fit} m.lfm")).status, 0);
    assert_eq!(folder.run("inspect m.lfm --json").json()["hidden"][2]["units"], 8);
    let check = folder.run("export m.lfm --integer --out m.h --check test.csv --json").json();
    assert!(check["device_error"].as_f64().unwrap() < 0.08, "{check}");
    assert!(folder.text("m.h").contains("labelfree_integer_start_network"));
    for usage in [
        "fit inputs.csv --prior prior.toml --out m.lfm --fine-tune",
        "fit inputs.csv --prior prior.toml --out m.lfm --hidden 0",
        "fit inputs.csv --prior prior.toml --out m.lfm --pretrained f.lff --embeddings f.vec",
        "pretrain inputs.csv --hidden 4 --rbm --noise 0.1 --out f.lff",
        "pretrain inputs.csv --hidden 4 --visible binary --out f.lff",
    ] {
        assert_eq!(folder.run(usage).status, 2, "{usage}");
    }
}

#[test]
fn hidden_layers_relabel_runs_of_one_frame() {
    // Few features of many tell the classes apart, which a codebook sees poorly.
    let (rng, matrix) = (&mut rng(0), [0.0, 0.9, 0.1, 0.3, 0.0, 0.7, 1.0, 0.0, 0.0]);
    let (mut class, mut values, mut labels) = (0, Vec::new(), Vec::new());
    for _ in 0..4000 {
        let (row, draw) = (&matrix[3 * class..], rng.random::<f32>());
        class = usize::from(draw >= row[0]) + usize::from(draw >= row[0] + row[1]);
        let noise = uniform(rng, 12, -1.0, 1.0).into_iter().enumerate();
        values.extend(noise.map(|(at, noise)| noise + if at / 2 == class { 1.5 } else { 0.0 }));
        labels.push(format!("c{class}"));
    }
    let inputs = Recording::from_frames(names(12), values).unwrap().with_labels(labels).unwrap();
    let prior = labelfree::Prior::from_matrix(names(3), &matrix).unwrap();
    let fit = Fitter::new(&prior).hidden(&[16]).fit(&inputs).unwrap();
    assert!(frame_error(fit.forced(), &inputs) < 0.02, "{}", frame_error(fit.forced(), &inputs));
}
