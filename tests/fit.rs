//! Fitting and predicting through the library.

use labelfree::simulate::{Distractor, Machine};
use labelfree::{Decode, Fitter, Prior, Recording, Verdict};
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;

use crate::support::{answers, error, fit, names, pump, rng};

#[test]
fn a_written_prior_is_enough_for_every_decoder() {
    let washer = Machine::washer();
    let (fit, test) = (fit(&washer, &washer.record(30, 1), &[]), washer.record(20, 2).labelled());
    let error = |decode| fit.trusted().unwrap().evaluate(&test, decode).unwrap().error;
    let [smooth, viterbi, lag, filter, frame] =
        [Decode::Smooth, Decode::Viterbi, Decode::Lag(5), Decode::Filter, Decode::Frame].map(error);
    assert!(smooth.max(viterbi).max(lag) < 0.015, "{smooth} {viterbi} {lag}");
    assert!(lag < filter && filter < frame && frame < 0.15, "{lag} {filter} {frame}");
}

#[test]
fn labels_from_elsewhere_are_enough() {
    let machine = pump();
    let labels: Vec<_> = machine
        .record(50, 5)
        .truth
        .iter()
        .map(|&phase| &machine.phases[usize::from(phase)].name)
        .collect();
    let fit = Fitter::new(&Prior::from_labels(&[labels]).unwrap())
        .fit(&machine.record(40, 1).inputs)
        .unwrap();
    assert!(error(fit.trusted().unwrap(), &machine) < 0.02);
}

#[test]
fn the_seed_alone_decides_the_model() {
    let (prior, log) = (pump().prior().unwrap(), pump().record(30, 1));
    let model = |seed, threads, inputs: &Recording| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Fitter::new(&prior).seed(seed).fit(inputs).unwrap().forced().clone())
    };
    let first = model(0, 1, &log.inputs);
    assert_eq!(first, model(0, 5, &log.inputs));
    assert_eq!(first, model(0, 2, &log.labelled()), "true labels must not be read");
    assert_ne!(first, model(1, 1, &log.inputs));
}

#[test]
fn spikes_gaps_and_useless_columns_are_harmless() {
    let machine = Machine { distractors: vec![Distractor::Constant], ..pump() };
    let log = machine.record(40, 1);
    let frames = log.inputs.features().1.chunks(3).enumerate().flat_map(|(t, frame)| {
        let amps = match t {
            100 => 1e30,
            _ if t % 50 == 7 => f32::NAN,
            _ => frame[0],
        };
        [t as f32 * 0.02, amps, frame[1], frame[1], frame[2]]
    });
    let inputs =
        Recording::from_frames(["t", "amps", "flow", "copy", "extra1"], frames.collect()).unwrap();
    let inputs = inputs.split([1, 2, 600, log.truth.len() - 603]).unwrap();
    let fit = Fitter::new(&machine.prior().unwrap()).fit(&inputs).unwrap();
    let prediction = fit.trusted().unwrap().predict(&inputs, Decode::Smooth).unwrap();
    let wrong = prediction.labels.iter().zip(&log.truth).filter(|(a, b)| a != b).count();
    assert!(wrong < log.truth.len() / 50, "{wrong} frames are wrong");
    let gaps = (0..log.truth.len()).filter(|t| t % 50 == 7).count();
    assert_eq!((fit.findings.missing, prediction.missing), (gaps, gaps));
    assert_eq!(fit.findings.left_out, ["t"]);
}

#[test]
fn columns_are_matched_by_name() {
    let (machine, log) = (pump(), pump().record(30, 1));
    let fit = fit(&machine, &log, &[]);
    let swapped =
        log.inputs.features().1.chunks(2).flat_map(|frame| [frame[1], f32::NAN, frame[0]]);
    let swapped = Recording::from_frames(["FLOW", "other", "amps"], swapped.collect()).unwrap();
    let predict = |inputs: &Recording| fit.forced().predict(inputs, Decode::Smooth);
    assert_eq!(predict(&swapped).unwrap(), predict(&log.inputs).unwrap());
    let lacking = predict(&Recording::from_frames(["amps"], vec![1.0]).unwrap());
    assert!(lacking.unwrap_err().cause.contains("\"flow\""));
}

#[test]
fn sequences_with_their_own_zero_are_scaled_by_themselves() {
    let machine = pump();
    let people = |seeds: std::ops::Range<u64>| {
        let logs: Vec<_> =
            seeds.map(|seed| (machine.record(15, seed), 3.0 * (seed as f32).sin())).collect();
        let values = logs
            .iter()
            .flat_map(|(log, zero)| log.inputs.features().1.iter().map(move |x| x + zero));
        let labels = logs.iter().flat_map(|(log, _)| {
            log.truth.iter().map(|&phase| &machine.phases[usize::from(phase)].name)
        });
        let recording = Recording::from_frames(["amps", "flow"], values.collect()).unwrap();
        recording
            .split(logs.iter().map(|(log, _)| log.truth.len()))
            .unwrap()
            .with_labels(labels)
            .unwrap()
    };
    let fit = Fitter::new(&machine.prior().unwrap()).fit(&people(0..8)).unwrap();
    assert!(
        fit.trusted().unwrap().evaluate(&people(8..12), Decode::Smooth).unwrap().frame_error < 0.03
    );
}

#[test]
fn with_every_frame_known_the_prior_need_not_fit() {
    let (machine, log) =
        (Machine { stretch: 4.0, ..pump() }, Machine { stretch: 4.0, ..pump() }.record(3, 1));
    let fit = fit(&machine, &log, &answers(&log, 0..log.truth.len()));
    assert!(fit.findings.grounds.is_none());
    assert!(
        fit.trusted()
            .unwrap()
            .evaluate(&machine.record(9, 2).labelled(), Decode::Frame)
            .unwrap()
            .error
            < 0.02
    );
}

#[test]
fn permuted_symbols_are_read_even_under_a_weak_chain() {
    let matrix =
        [0.15, 0.4, 0.25, 0.2, 0.3, 0.2, 0.1, 0.4, 0.35, 0.25, 0.3, 0.1, 0.2, 0.1, 0.45, 0.25];
    let (rng, mut label) = (&mut rng(0), 0);
    let mut next = || {
        label = WeightedIndex::new(&matrix[4 * label..][..4]).unwrap().sample(rng);
        label
    };
    let labels: Vec<usize> = (0..10_000).map(|_| next()).collect();
    let inputs =
        Recording::from_symbols(labels.iter().map(|&label| ["z", "x", "w", "y"][label])).unwrap();
    let fit = Fitter::new(&Prior::from_matrix(names(4), &matrix).unwrap()).fit(&inputs).unwrap();
    assert_eq!(fit.verdict(), Verdict::Trusted, "{:?}", fit.findings);
    let test = inputs.with_labels(labels.iter().map(|label| format!("c{label}"))).unwrap();
    assert_eq!(fit.forced().evaluate(&test, Decode::Smooth).unwrap().error, 0.0);
}

#[test]
fn an_evaluation_counts_runs_and_never_renames() {
    let fit = fit(&pump(), &pump().record(30, 1), &[]);
    let (rest, prime) = ([0.0, 0.0], [2.0, 0.0]);
    let frames =
        Recording::from_frames(["amps", "flow"], [rest, prime, rest, rest, prime, rest].concat())
            .unwrap();
    let test = frames.with_labels(["rest", "rest", "rest", "pump", "", "off"]).unwrap();
    let evaluation = fit.forced().evaluate(&test, Decode::Frame).unwrap();
    assert_eq!((evaluation.frames, evaluation.error), (5, 0.6));
    assert!((evaluation.balanced_error - 7.0 / 9.0).abs() < 1e-9);
    let runs: Vec<_> = evaluation
        .classes
        .iter()
        .map(|class| (class.label.as_str(), class.missed_runs, class.false_runs))
        .collect();
    assert_eq!(runs, [("rest", 0, 1), ("prime", 0, 1), ("pump", 1, 0), ("off", 1, 0)]);
}
