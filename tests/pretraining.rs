//! Autoencoders and Boltzmann machines, and fits that use them.

use std::task::Poll;

use labelfree::pretrain::{Kind, Pretrained, Pretrainer, Visible};
use labelfree::{Decode, Fitter, Model, Recording};
use labelfree_core::optimiser::Adagrad;
use labelfree_core::pretrain::{Epochs, Rbm, Schedule, Unlabelled};
use labelfree_core::scaling::Scaling;
use labelfree_core::{Budget, Frames, Kernel};
use rand::RngExt;

use crate::networks::mirrored;
use crate::support::{Folder, all_sequences, names, pump, rng, stored_model};

const PLAIN: Kind = Kind::Autoencoder { noise: 0.0 };
const MACHINE: Kind = Kind::Boltzmann { visible: None };

/// Six bits: one of two patterns, with one bit in ten flipped.
fn patterns(count: usize) -> Vec<f32> {
    let rng = &mut rng(0);
    let frame =
        |t: usize| [0, 0, 0, 1, 1, 1].map(|half| f32::from((half == t % 2) ^ rng.random_bool(0.1)));
    (0..count).flat_map(frame).collect()
}

#[test]
fn a_tiny_machines_exact_likelihood_rises_however_the_work_is_sliced() {
    let (machine, values) = (Rbm { inputs: 6, units: 3, visible: Visible::Binary }, patterns(1000));
    let (frames, kernel) = (Frames::new(&values, 6).unwrap(), Kernel::best());
    let likelihood = |parameters: &[f32]| {
        let harmony = |values: &[f32]| {
            let (gradient, scratch) = (&mut parameters.to_vec(), &mut vec![0.0; machine.scratch()]);
            machine
                .evaluate(kernel, (parameters, Frames::new(values, 6).unwrap()), gradient, scratch)
                .unwrap()
        };
        let states =
            all_sequences(2, 6).map(|bits| Vec::from_iter(bits.iter().map(|&bit| bit as f32)));
        harmony(&values) / 1000.0 - states.map(|state| harmony(&state).exp()).sum::<f64>().ln()
    };
    let after = |epochs, units| {
        let (mut parameters, mut cursor) = (vec![0.0; machine.parameters()], Epochs::default());
        let memory = &mut vec![f32::NAN; Epochs::words::<Adagrad>(&machine)];
        let plan = (Schedule { epochs, batch: 64, seed: 0 }, &Adagrad { rate: 0.2 });
        machine.start(frames, &mut parameters, 0).unwrap();
        while cursor.step(
            kernel,
            (&machine, frames),
            plan,
            (&mut parameters, memory),
            &mut Budget::new(units),
        ) == Poll::Pending
        {}
        likelihood(&parameters)
    };
    let path = [0, 2, 5, 60].map(|epochs| after(epochs, usize::MAX));
    // Independent bits give −6 ln 2 = −4.16, and the source itself about −2.6.
    assert!(path.is_sorted() && path[0] < -4.1 && path[3] > -2.75, "{path:?}");
    assert_eq!(after(5, 1), path[2]);
}

#[test]
fn a_stacked_autoencoder_follows_a_curve_that_no_line_can() {
    // Two harmonics of one angle are uncorrelated, so two principal components leave half.
    let rng = &mut rng(0);
    let point = |angle: f32| [angle.sin(), angle.cos(), (2.0 * angle).sin(), (2.0 * angle).cos()];
    let values = (0..3000).flat_map(|_| point(rng.random_range(0.0..std::f32::consts::TAU)));
    let inputs = Recording::from_frames(names(4), values.collect()).unwrap();
    let settings = Pretrainer { epochs: 60, rate: Some(0.1), ..Pretrainer::new(PLAIN, &[32, 2]) };
    let trained = settings.train(&inputs).unwrap();
    assert!(trained.stages.iter().map(|stage| &stage.name).eq([
        "layer 1",
        "layer 2",
        "fine-tuning"
    ]));
    assert!(trained.stages[2].after < 0.2, "{:?}", trained.stages);
    assert_eq!(trained.features.apply(&inputs).unwrap().len(), 2 * 3000);
    assert_eq!(settings.train(&inputs).unwrap().features, trained.features);
}

#[test]
fn a_denoising_autoencoder_fills_in_what_is_hidden() {
    let values = (0..2000).flat_map(|t| [(t as f32).sin(); 6]).collect();
    let inputs = Recording::from_frames(names(6), values).unwrap();
    let gap = Recording::from_frames(names(6), vec![0.0, 0.7, 0.7, 0.7, 0.7, 0.7]).unwrap();
    let filled = |noise| {
        let settings =
            Pretrainer { rate: Some(0.1), ..Pretrainer::new(Kind::Autoencoder { noise }, &[24]) };
        settings.train(&inputs).unwrap().reconstruction.unwrap().apply(&gap).unwrap()
    };
    // Scaled, the value is one.
    assert!(filled(0.3).iter().all(|value| (0.8..1.15).contains(value)), "{:?}", filled(0.3));
}

#[test]
fn a_belief_network_of_bits_reads_them_scaled_and_parts_the_patterns() {
    let inputs = Recording::from_frames(names(6), patterns(3000)).unwrap();
    let trained =
        Pretrainer { rate: Some(0.3), ..Pretrainer::new(MACHINE, &[8, 2]) }.train(&inputs).unwrap();
    assert!(
        trained.stages.iter().all(|stage| stage.after < 0.6 * stage.before),
        "{:?}",
        trained.stages
    );
    let clean = vec![
        1.0,
        1.0,
        1.0,
        0.0,
        0.0,
        0.0,
        0.0,
        0.0,
        0.0,
        1.0,
        1.0,
        1.0,
        f32::NAN,
        0.0,
        0.0,
        0.0,
        0.0,
        0.0,
    ];
    let units = trained.features.apply(&Recording::from_frames(names(6), clean).unwrap()).unwrap();
    assert!((units[0] - units[2]).abs() > 0.8 && units[4].is_nan(), "{units:?}");
}

#[test]
fn each_machine_of_a_belief_network_learns_from_a_few_gaussian_features() {
    let trained = Pretrainer::new(MACHINE, &[16, 8]).train(&pump().record(80, 0).inputs).unwrap();
    assert!(trained.stages.iter().all(|stage| stage.after < 0.5), "{:?}", trained.stages);
}

#[test]
fn a_fit_keeps_features_as_they_are_and_changes_a_start() {
    let (prior, inputs, test) = (pump().prior().unwrap(), mirrored(80, 1), mirrored(30, 2));
    for kind in [Kind::Autoencoder { noise: 0.1 }, MACHINE] {
        let features = Pretrainer::new(kind, &[24]).train(&inputs).unwrap().features;
        let weights = features.view().network.parameters();
        let is_kept =
            |model: &Model| model.view().predictor.hidden.parameters().starts_with(weights);
        for (fine_tunes, hidden) in [(false, &[8][..]), (true, &[])] {
            let fitter =
                Fitter::new(&prior).pretrained(&features).fine_tune(fine_tunes).hidden(hidden);
            let fit = fitter.fit(&inputs).unwrap();
            let error = fit.forced().evaluate(&test, Decode::Smooth).unwrap().error;
            assert!(error < 0.08 && is_kept(fit.forced()) != fine_tunes, "{kind:?} {error}");
            let adapted = Fitter::new(&prior).adapt(fit.forced(), &test).unwrap();
            assert_eq!(is_kept(adapted.fit.forced()), !fine_tunes);
            assert!(fitter.scaling(Some(Scaling::Running)).fit(&inputs).is_err());
        }
    }
}

#[test]
fn bad_settings_and_files_are_refused() {
    let (inputs, folder) = (pump().record(10, 0).inputs, Folder::new());
    let good = Pretrainer { epochs: 1, ..Pretrainer::new(PLAIN, &[3]) };
    let optimiser = labelfree::paper::Optimiser::Sgd;
    for (settings, cause) in [
        (Pretrainer { units: &[], ..good }, "needs a layer"),
        (Pretrainer { units: &[3; 9], ..good }, "up to 16 layers"),
        (Pretrainer { kind: Kind::Autoencoder { noise: 1.0 }, ..good }, "under 1"),
        (Pretrainer { kind: Kind::Boltzmann { visible: Some(Visible::Binary) }, ..good }, "0 to 1"),
        (Pretrainer { optimiser, rate: Some(1e4), ..good }, "diverged"),
    ] {
        let error = settings.train(&inputs).unwrap_err();
        assert!(error.cause.contains(cause), "{error}");
    }
    let (features, path) = (good.train(&inputs).unwrap().features, folder.path("f.lff"));
    features.save(&path).unwrap();
    assert_eq!(Pretrained::load(&path).unwrap(), features);
    assert!(Model::load(&path).unwrap_err().cause.contains("fit --pretrained"));
    let model = Pretrained::from_bytes(stored_model().as_bytes());
    assert!(model.unwrap_err().cause.contains("not layers"));
    let cut = folder.write("cut.lff", &features.as_bytes()[..41]);
    assert!(Pretrained::load(cut).unwrap_err().to_string().contains("cut.lff"));
}
