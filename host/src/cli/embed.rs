use std::io::Write;
use std::path::PathBuf;

use indexmap::IndexMap;
use labelfree::embed::{Embedder, Embedding, Embeddings, Text};
use serde::Serialize;

use super::Outcome;
use super::terminal::{self, percent, printable, say};

/// The neighbours that are listed for a word.
const NEIGHBOURS: usize = 8;

/// Learn a vector for each word of a text, or list words' nearest neighbours
#[derive(clap::Args)]
#[command(after_help = "Examples:
  labelfree embed novel.txt --out novel.vec --near sister,happy
  labelfree embed --from novel.vec --near letter
  labelfree fit words.csv --labels tags.csv --embeddings novel.vec --out tagger.lfm")]
pub struct Embed {
    /// Plain text files, or - for standard input
    #[arg(value_name = "TEXT", required_unless_present = "from")]
    texts: Vec<PathBuf>,
    /// Where to write the vectors, in the word2vec text format
    #[arg(long, value_name = "FILE", required_unless_present = "from")]
    out: Option<PathBuf>,
    /// Read vectors in that format, and learn none
    #[arg(long, value_name = "FILE", requires = "near", conflicts_with_all = ["texts", "out", "Settings"])]
    from: Option<PathBuf>,
    /// List the nearest neighbours of these words
    #[arg(long, value_name = "WORD,…", value_delimiter = ',')]
    near: Vec<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    settings: Settings,
}

#[derive(clap::Args)]
struct Settings {
    /// The numbers in a vector
    #[arg(long, value_name = "N", default_value_t = Embedder::default().dimensions)]
    dimensions: usize,
    /// The words in a window: an odd number
    #[arg(long, value_name = "N", default_value_t = Embedder::default().window)]
    window: usize,
    /// How many windows to draw for each word of the text
    #[arg(long, value_name = "N", default_value_t = Embedder::default().epochs)]
    epochs: usize,
    /// Rarer words get no vector
    #[arg(long, value_name = "N", default_value_t = Embedder::default().min_count)]
    min_count: usize,
    /// The same seed gives the same vectors
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

#[derive(Serialize)]
struct Summary<'a> {
    words: usize,
    dimensions: usize,
    held_out: Option<HeldOut>,
    /// Each with its cosine. A word that has no vector has none.
    neighbours: IndexMap<&'a str, Vec<(&'a str, f32)>>,
}

#[derive(Serialize)]
struct HeldOut {
    windows: usize,
    ranked: f64,
    ranked_by_frequency: f64,
}

impl Embed {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let (embeddings, held_out) = match &self.from {
            Some(path) => (Embeddings::read(path)?, None),
            None => self.learn().map(|(embeddings, held_out)| (embeddings, Some(held_out)))?,
        };
        let mut neighbours = IndexMap::new();
        for word in &self.near {
            let nearest = embeddings.nearest(word, NEIGHBOURS).unwrap_or_else(|| {
                say(format_args!("warning: {word:?} has no vector"));
                Vec::new()
            });
            neighbours.insert(word.as_str(), nearest);
        }
        let (words, dimensions) = (embeddings.words().len(), embeddings.dimensions());
        if self.json {
            return Ok(terminal::json(out, &Summary { words, dimensions, held_out, neighbours })?);
        }
        writeln!(out, "{words} words, in {dimensions} dimensions")?;
        if let Some(HeldOut { windows, ranked, ranked_by_frequency }) = held_out {
            writeln!(
                out,
                "{} of {windows} held-out windows outrank their corruption",
                percent(ranked)
            )?;
            writeln!(
                out,
                "{} do if the new word is drawn by frequency",
                percent(ranked_by_frequency)
            )?;
        }
        for (word, nearest) in neighbours.iter().filter(|(_, nearest)| !nearest.is_empty()) {
            let nearest: Vec<_> = nearest.iter().map(|&(word, _)| word).collect();
            writeln!(out, "{}", printable(&format!("{word}: {}", nearest.join(", "))))?;
        }
        Ok(())
    }

    fn learn(&self) -> Outcome<(Embeddings, HeldOut)> {
        let path = self.out.as_ref().expect("clap requires it without --from");
        terminal::check_output(path, self.texts.iter().map(PathBuf::as_path))?;
        let Settings { dimensions, window, epochs, min_count, seed } = self.settings;
        let (embedder, text) =
            (Embedder { dimensions, window, epochs, min_count, seed }, Text::read(&self.texts)?);
        let Embedding { embeddings, windows, ranked, ranked_by_frequency } =
            terminal::with_progress(|progress| embedder.train_with_progress(&text, progress))?;
        embeddings.save(path)?;
        Ok((embeddings, HeldOut { windows, ranked, ranked_by_frequency }))
    }
}
