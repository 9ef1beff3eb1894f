use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use console::{Style, Term};
use labelfree::files::{self, write_frames};
use labelfree::simulate::{Log, Machine};
use labelfree::{Decode, Error, Fitter};

use super::Outcome;
use super::terminal::{self, percent};

const CYCLES: usize = 60;
const TEST_CYCLES: usize = 20;
/// The timeline has this many bands, with this many frames to a character.
const BANDS: usize = 3;
const FRAMES_PER_CELL: usize = 3;

/// Learn the phases of a simulated washing machine, with no labels
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labelfree demo --noise 1.2 --write washer")]
pub struct Demo {
    /// Also write inputs.csv, prior.toml and test.csv to this folder, as templates
    #[arg(long, value_name = "FOLDER")]
    write: Option<PathBuf>,
    /// The standard deviation of the sensors' noise; their signals span about 3
    #[arg(long, default_value_t = Machine::washer().noise, value_parser = noise)]
    noise: f32,
    /// Chooses the recordings and the search
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

fn noise(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|noise| (0.0..=100.0).contains(noise))
        .ok_or("use a number from 0 to 100")
}

impl Demo {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let machine = Machine { noise: self.noise, ..Machine::washer() };
        let (log, test) =
            (machine.record(CYCLES, self.seed), machine.record(TEST_CYCLES, !self.seed));
        if let Some(folder) = &self.write {
            write_templates(folder, &machine, &log, &test)?;
        }
        let sensors = machine.sensors.join(", ");
        writeln!(
            out,
            "A washing machine ran {CYCLES} cycles: {} frames of noisy {sensors}.",
            log.truth.len()
        )?;
        writeln!(out, "No frame has a label. All that is known is this:\n")?;
        let rows = machine.phases.iter().map(|phase| {
            let next: Vec<_> =
                phase.next.iter().map(|&(to, ..)| machine.phases[to].name.as_str()).collect();
            [phase.name.clone(), phase.stated.to_string(), next.join(" or ")]
        });
        terminal::table(out, ["phase", "frames", "then"], rows)?;

        let prior = machine.prior()?;
        let fit = terminal::with_progress(|progress| {
            Fitter::new(&prior).seed(self.seed).progress(progress).fit(&log.inputs)
        })?;
        let evaluation = fit.forced().evaluate(&test.labelled(), Decode::Smooth)?;
        writeln!(out, "\nThe fit's verdict is {}. On a new recording:\n", fit.verdict())?;
        timeline(out, prior.labels(), &test.truth, &evaluation.prediction.labels)?;
        let (error, frame_error) = (percent(evaluation.error), percent(evaluation.frame_error));
        writeln!(
            out,
            "{error} of {} frames are wrong ({frame_error} before smoothing with the prior).",
            evaluation.frames
        )?;
        match &self.write {
            Some(folder) => writeln!(
                out,
                "Next, in {}: labelfree fit inputs.csv --prior prior.toml --out washer.lfm",
                folder.display()
            )?,
            None => {
                writeln!(out, "Add --write FOLDER to get these files as templates for your own.")?
            }
        }
        Ok(())
    }
}

/// Never replaces a file that differs: the user may have made it their own.
fn write_templates(folder: &Path, machine: &Machine, log: &Log, test: &Log) -> Outcome {
    const ADVICE: &str = "\
# `lasts` holds about nine runs in ten, in frames; \"30..\" has no upper end.
# To write times, such as \"2min..5min\", start this file with: frame = \"10s\"
";
    let (mut inputs, mut labelled) = (Vec::new(), Vec::new());
    write_frames(&mut inputs, &log.inputs)?;
    write_frames(&mut labelled, &test.labelled())?;
    let prior = format!("{ADVICE}{}", machine.prior_toml()).into_bytes();
    let templates = [("inputs.csv", inputs), ("prior.toml", prior), ("test.csv", labelled)]
        .map(|(name, bytes)| (folder.join(name), bytes));
    if let Some((path, _)) =
        templates.iter().find(|(path, bytes)| fs::read(path).is_ok_and(|earlier| earlier != *bytes))
    {
        return Err(Error::new("the file exists; choose another folder").in_file(path).into());
    }
    fs::create_dir_all(folder).map_err(|error| Error::new(error).in_file(folder))?;
    Ok(templates.iter().try_for_each(|(path, bytes)| files::replace(path, bytes))?)
}

/// Shows the start of two labellings, one above the other. A run spells out its name.
fn timeline(
    out: &mut impl Write,
    names: &[String],
    truth: &[u8],
    learned: &[u8],
) -> io::Result<()> {
    const COLOURS: [u8; 7] = [250, 117, 210, 114, 222, 183, 216];
    let width = usize::from(Term::stdout().size().1).clamp(40, 130) - "learned  ".len();
    let cells = |labels: &[u8], band: usize| -> Vec<u8> {
        labels.iter().copied().step_by(FRAMES_PER_CELL).skip(band * width).take(width).collect()
    };
    for band in 0..BANDS {
        for (title, labels) in [("truth", truth), ("learned", learned)] {
            write!(out, "{title:9}")?;
            for run in cells(labels, band).chunk_by(u8::eq) {
                let (class, length) = (usize::from(run[0]), run.len());
                let style = Style::new().black().on_color256(COLOURS[class % COLOURS.len()]);
                write!(out, "{}", style.apply_to(format!("{:.<length$.length$}", names[class])))?;
            }
            writeln!(out)?;
        }
        writeln!(out)?;
    }
    Ok(())
}
