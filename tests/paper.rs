//! The published method, and the command that reproduces the paper.

use labelfree::paper::{Family, Method, Optimiser, Task, Transitions};
use labelfree::{Fitter, Prior, Verdict};
use labelfree_core::objective::{self, Ascent, Chain};
use labelfree_core::optimiser::Adam;
use labelfree_core::{Budget, Frames, Inputs, Kernel, Sequences, Token};

use crate::support::{Folder, assert_close, rng, uniform};

#[test]
fn the_command_bears_out_every_claim_and_writes_every_figure() {
    let folder = Folder::new();
    let results = folder.run("paper --chains 0 --json --out .").json();
    let claims = results["claims"].as_array().unwrap();
    assert!(claims.len() == 8 && claims.iter().all(|claim| claim["holds"] == true), "{claims:#?}");
    for figure in ["1-chain", "2-landscape", "2-weights", "3-random-lines", "4-noise"] {
        let read = |kind| folder.text(&format!("figure-{figure}.{kind}"));
        assert!(read("svg").starts_with("<svg") && read("csv").lines().count() > 16, "{figure}");
    }
}

#[test]
fn every_optimiser_climbs_and_a_higher_order_changes_nothing_for_a_matrix() {
    let chain = Transitions::chosen();
    let (task, prior) = (Task::draw(&chain, 1).unwrap(), chain.prior().unwrap());
    let reached = |method: Method| method.train(&prior, task.inputs(), 0).unwrap().value.total;
    for optimiser in [Optimiser::Sgd, Optimiser::Adagrad, Optimiser::Adam] {
        let method = Method { optimiser, steps: 300, ..Method::default() };
        assert!(reached(method) > 0.5 * reached(Method { steps: 1, ..method }), "{optimiser:?}");
    }
    let first = Method { steps: 300, ..Method::default() };
    assert_close(reached(Method { order: 3, ..first }), reached(first), 1e-3);
}

#[test]
fn a_published_fit_is_trusted_only_when_it_finds_the_labels() {
    let chain = Transitions::chosen();
    let (task, prior) = (Task::draw(&chain, 2).unwrap(), chain.prior().unwrap());
    let inputs = task.recording().unwrap();
    for (lambda, verdict) in
        [(10.0, Verdict::Trusted), (0.0, Verdict::NoFit), (1000.0, Verdict::NoFit)]
    {
        let fit = Fitter::new(&prior)
            .fit_published(&Method { lambda, ..Method::default() }, &inputs)
            .unwrap();
        assert_eq!(fit.verdict(), verdict, "{lambda}: {}", fit.findings.why);
    }
}

#[test]
fn fit_writes_no_collapsed_model_without_force() {
    let folder = Folder::new();
    let labels = ["a", "a", "b", "c", "a", "b", "a", "a", "a", "b", "c"].repeat(100).join("\n");
    folder.write("labels.csv", format!("label\n{labels}"));
    folder.write("inputs.csv", format!("symbol\n{}", labels.to_uppercase()));
    let fit = |flags: &str| {
        let run =
            folder.run(&format!("fit inputs.csv --labels labels.csv --out model.lfm {flags}"));
        (run.status, folder.path("model.lfm").exists())
    };
    assert_eq!(fit("--lambda 3"), (2, false));
    assert_eq!(fit("--method paper --order 20"), (1, false));
    assert_eq!(fit("--method paper --lambda 0 --optimiser adam"), (3, false));
    assert_eq!(fit("--method paper --lambda 0 --force"), (0, true));
}

#[test]
fn the_default_search_solves_random_chains() {
    for (seed, family) in (0..6).zip([Family::Dense, Family::Peaked, Family::Persistent].repeat(2))
    {
        let chain = Transitions::random(family, 4, seed);
        let (error, _) =
            Task::draw(&chain, seed).unwrap().search(&chain.prior().unwrap(), 0).unwrap();
        assert!(error < 0.01, "{family:?} chain {seed}: {error}");
    }
}

#[test]
fn bad_settings_and_divergence_are_errors() {
    let (prior, values) =
        (Transitions::chosen().prior().unwrap(), uniform(&mut rng(0), 200, -1.0, 1.0));
    let inputs =
        (Inputs::Frames(Frames::new(&values, 2).unwrap()), Sequences::new(&[100]).unwrap());
    let base = Method::default();
    let cases = [
        (Method { order: 8, ..base }, "the order must be 1 to 7"),
        (Method { order: 0, ..base }, "the order must be 1 to 7"),
        (Method { lambda: f32::NAN, ..base }, "lambda"),
        (Method { sharpness: 0.0, ..base }, "gamma"),
        (Method { rate: 100.0, ..base }, "diverged"),
    ];
    for (method, message) in cases {
        let error = method.train(&prior, inputs, 0).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_higher_order_chain_keeps_the_contexts_of_the_labels() {
    // After b, the label before it decides what comes next.
    let prior = Prior::from_labels(&[["a", "b", "c", "b"].repeat(200)]).unwrap();
    let after = |order, history: usize| {
        let mut table = vec![0.0; Chain::table_len(3, order).unwrap()];
        let mut scratch = vec![0.0; Chain::scratch(prior.automaton())];
        Chain::of(prior.automaton(), order, &mut table, &mut scratch).unwrap();
        table[3 * history..][..3].iter().map(|log| log.exp()).collect::<Vec<_>>()
    };
    let (a, b, c) = (0, 1, 2);
    assert_close(after(1, b)[c], 0.5, 0.02);
    assert_close(after(2, 4 * b + a)[c], 1.0, 0.02);
    assert_close(after(2, 4 * b + c)[a], 1.0, 0.02);
}

#[test]
fn ascent_gives_the_same_weights_however_it_is_sliced() {
    let tokens: Vec<_> = (0..90).map(|t| Token::new(t * t % 3)).collect();
    let table = uniform(&mut rng(0), 6, -2.0, 0.0);
    let method = objective::Method {
        hidden: &[],
        prior: Chain::new(2, 1, &table).unwrap(),
        inputs: Inputs::Symbols { tokens: &tokens, alphabet: 3 },
        sequences: Sequences::new(&[40, 90]).unwrap(),
        lambda: 1.0,
        sharpness: 2.0,
        batch: 25,
        steps: 30,
        seed: 0,
    };
    let [whole, sliced] = [usize::MAX, 1].map(|units| {
        let (mut ascent, mut parameters) = (Ascent::default(), vec![f32::NAN; method.parameters()]);
        let mut memory = vec![f32::NAN; Ascent::words::<Adam>(&method)];
        let mut step = || {
            let buffers = (&mut parameters[..], &mut memory[..]);
            ascent.step(
                Kernel::SCALAR,
                (&method, &Adam::new(0.1)),
                buffers,
                &mut Budget::new(units),
            )
        };
        while step().map(Result::unwrap).is_pending() {}
        parameters
    });
    assert_eq!(whole, sliced);
}
