//! Prints the tables of docs/networks.md and docs/pretraining.md:
//! `networks FOLDER [hidden|novel|features|reconstruction…]`.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use cpu_time::ProcessTime;
use labelfree::embed::Text;
use labelfree::pretrain::{Kind, Pretrainer};
use labelfree::{Decode, Fit, Fitter, Known, Prior, Recording, Result, Verdict};
use labelfree_benches::{name, sets};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

const SEEDS: u64 = 3;
const LETTERS: &str = "ocr-letters";
const NOVEL: &str = "text/en-austen-pride-and-prejudice.txt";
const KNOWN_PER_CLASS: usize = 10;

type Table = fn(&Path) -> Result<()>;
const TABLES: [(&str, Table); 4] = [
    ("hidden", hidden),
    ("novel", novel),
    ("features", features),
    ("reconstruction", reconstruction),
];

fn main() -> Result<(), String> {
    let mut arguments = env::args().skip(1);
    let folder = PathBuf::from(arguments.next().ok_or("usage: networks FOLDER [TABLE…]")?);
    let wanted: Vec<_> = arguments.collect();
    let mut tables =
        TABLES.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|one| one == name));
    tables.try_for_each(|(_, print)| print(&folder)).map_err(|error| error.to_string())
}

struct Set {
    prior: Prior,
    inputs: Recording,
    test: Recording,
    /// The true label of every frame of the inputs.
    truth: Vec<Known>,
}

impl Set {
    fn read(folder: &Path) -> Result<Self> {
        let prior = Prior::read_labels(folder.join("labels.csv"))?;
        let inputs = Recording::read(folder.join("inputs.csv"))?;
        let truth = inputs.read_known(folder.join("input-labels.csv"), prior.labels())?;
        Ok(Self { prior, inputs, truth, test: Recording::read(folder.join("test.csv"))? })
    }

    /// The errors of a fit, smoothed and frame by frame, in percent.
    fn errors(&self, fit: &Fit) -> Result<[f64; 2]> {
        let evaluation = fit.forced().evaluate(&self.test, Decode::Smooth)?;
        Ok([100.0 * evaluation.error, 100.0 * evaluation.frame_error])
    }

    /// The cells for a fit's verdicts, errors and processor time, over the seeds.
    fn over_seeds(&self, fitter: Fitter<'_>) -> Result<String> {
        let start = ProcessTime::now();
        let fits = (0..SEEDS)
            .map(|seed| fitter.seed(seed).fit(&self.inputs))
            .collect::<Result<Vec<_>>>()?;
        let seconds = start.elapsed().as_secs_f64() / SEEDS as f64;
        let trusted = fits.iter().filter(|fit| fit.verdict() == Verdict::Trusted).count();
        let errors = fits.iter().map(|fit| self.errors(fit)).collect::<Result<Vec<_>>>()?;
        let [smoothed, by_frame] = [0, 1].map(|at| {
            let [low, high] = [f64::min, f64::max]
                .map(|pick| errors.iter().map(|both| both[at]).fold(f64::NAN, pick));
            format!("{low:.2}–{high:.2}%")
        });
        Ok(format!("{trusted}/{SEEDS} | {smoothed} | {by_frame} | {seconds:.1} s"))
    }

    /// A few frames of each class, and a recording of those alone with its labels.
    fn few(&self) -> Result<(Vec<Known>, Recording, Vec<Known>)> {
        let mut shuffled = self.truth.clone();
        shuffled.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(0));
        let of_class = |class| {
            shuffled
                .iter()
                .filter(move |known| usize::from(known.label) == class)
                .take(KNOWN_PER_CLASS)
        };
        let known: Vec<_> = (0..self.prior.labels().len()).flat_map(of_class).copied().collect();
        let (names, values) = self.inputs.features();
        let rows =
            known.iter().flat_map(|known| &values[known.frame * names.len()..][..names.len()]);
        let renumbered =
            known.iter().enumerate().map(|(frame, known)| Known { frame, ..*known }).collect();
        let alone = Recording::from_frames(names, rows.copied().collect())?;
        Ok((known, alone, renumbered))
    }
}

fn hidden(folder: &Path) -> Result<()> {
    println!(
        "| Set | Hidden units | Trusted | Error | Per frame | Processor time |\n|---|---|---|---|---|---|"
    );
    for path in sets(folder)? {
        let set = Set::read(&path)?;
        println!(
            "| {} | 128 | {} |",
            name(&path),
            set.over_seeds(Fitter::new(&set.prior).hidden(&[128]))?
        );
    }
    Ok(())
}

/// The letters under a prior from a novel. The set's words lack their first letter, so these do too.
fn novel(folder: &Path) -> Result<()> {
    let (set, text) = (Set::read(&folder.join(LETTERS))?, Text::read([folder.join(NOVEL)])?);
    let words = text.words().filter(|word| word.bytes().all(|letter| letter.is_ascii_lowercase()));
    let letters = |word: &str| word.chars().skip(1).map(String::from).collect::<Vec<_>>();
    let running: Vec<_> = words.map(letters).collect();
    let distinct = Vec::from_iter(BTreeSet::from_iter(running.iter().cloned()));
    println!("| Words | Hidden units | Trusted | Error | Per frame | Processor time |");
    println!("|---|---|---|---|---|---|");
    for (source, words) in [("as they come", running), ("each once", distinct)] {
        let prior = Prior::from_labels(&words)?;
        for (name, units) in [("none", &[][..]), ("128", &[128])] {
            println!(
                "| {source} | {name} | {} |",
                set.over_seeds(Fitter::new(&prior).hidden(units))?
            );
        }
    }
    Ok(())
}

fn features(folder: &Path) -> Result<()> {
    const UNITS: &[usize] = &[256, 128];
    println!(
        "| Set | Features | No labels | Ten known for each class | Those ten alone |\n|---|---|---|---|---|"
    );
    for name in [LETTERS, "hapt"] {
        let set = Set::read(&folder.join(name))?;
        let (known, alone, renumbered) = set.few()?;
        let train = |kind| {
            Ok::<_, labelfree::Error>(Pretrainer::new(kind, UNITS).train(&set.inputs)?.features)
        };
        let (stacked, belief) =
            (train(Kind::Autoencoder { noise: 0.2 })?, train(Kind::Boltzmann { visible: None })?);
        let raw = Fitter::new(&set.prior);
        for (features, fitter) in [
            ("raw", raw),
            ("stacked autoencoder", raw.pretrained(&stacked)),
            ("belief network", raw.pretrained(&belief)),
            ("raw, into random layers", raw.hidden(UNITS)),
            ("stacked autoencoder, fine-tuned", raw.pretrained(&stacked).fine_tune(true)),
            ("belief network, fine-tuned", raw.pretrained(&belief).fine_tune(true)),
        ] {
            let cell = |fit: Fit| {
                let ([smoothed, by_frame], verdict) = (set.errors(&fit)?, fit.verdict());
                let doubt = if verdict == Verdict::Trusted {
                    String::new()
                } else {
                    format!(", `{verdict}`")
                };
                Ok::<_, labelfree::Error>(format!("{smoothed:.1}% ({by_frame:.1}%){doubt}"))
            };
            let (free, guided) =
                (cell(fitter.fit(&set.inputs)?)?, cell(fitter.known(&known).fit(&set.inputs)?)?);
            let supervised = cell(fitter.known(&renumbered).fit(&alone)?)?;
            println!("| {name} | {features} | {free} | {guided} | {supervised} |");
        }
    }
    Ok(())
}

/// The share of the scaled test frames' variance that each method fails to give back.
fn reconstruction(folder: &Path) -> Result<()> {
    let set = Set::read(&folder.join(LETTERS))?;
    println!("| Code | Autoencoder | Principal components |\n|---|---|---|");
    for width in [8, 16, 32] {
        let trained =
            Pretrainer::new(Kind::Autoencoder { noise: 0.0 }, &[256, width]).train(&set.inputs)?;
        let whole = trained.reconstruction.expect("an autoencoder has a decoder");
        let scales = whole.view().scales;
        let [inputs, test] = [&set.inputs, &set.test].map(|frames| {
            let scaled = frames.features().1.iter().zip(scales.iter().cycle());
            scaled.map(|(&value, scale)| f64::from(scale.apply(value))).collect::<Vec<_>>()
        });
        let missed =
            test.iter().zip(whole.apply(&set.test)?).map(|(x, r)| (x - f64::from(r)).powi(2));
        let axes = principal_axes(&inputs, scales.len(), width);
        let kept = test
            .chunks(scales.len())
            .flat_map(|frame| axes.iter().map(|axis| dot(axis, frame).powi(2)));
        let percent = 100.0 / dot(&test, &test);
        println!(
            "| {width} | {:.1}% | {:.1}% |",
            percent * missed.sum::<f64>(),
            100.0 - percent * kept.sum::<f64>()
        );
    }
    Ok(())
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The leading eigenvectors of centred frames' covariance, by power iteration with deflation.
fn principal_axes(values: &[f64], features: usize, count: usize) -> Vec<Vec<f64>> {
    const ROUNDS: usize = 2000;
    let mut covariance = vec![0.0; features * features];
    for frame in values.chunks(features) {
        for (row, x) in covariance.chunks_mut(features).zip(frame) {
            row.iter_mut().zip(frame).for_each(|(sum, y)| *sum += x * y);
        }
    }
    let mut axes: Vec<Vec<f64>> = Vec::new();
    while axes.len() < count {
        let improve = |axis: Vec<f64>, _| {
            let mut next: Vec<_> = covariance.chunks(features).map(|row| dot(row, &axis)).collect();
            for earlier in &axes {
                let overlap = dot(earlier, &next);
                next.iter_mut().zip(earlier).for_each(|(x, e)| *x -= overlap * e);
            }
            let length = dot(&next, &next).sqrt();
            next.into_iter().map(|x| x / length).collect()
        };
        axes.push((0..ROUNDS).fold(vec![1.0; features], improve));
    }
    axes
}
