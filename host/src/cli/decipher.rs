use std::io::Write;
use std::path::PathBuf;

use labelfree::Verdict;
use labelfree::decipher::{Corpus, Decipherer, Decipherment, Spaces, Symbols};

use super::terminal::{self, percent, printable, say};
use super::{Failure, Outcome};

/// Read a substitution cipher, given any text in the same language
#[derive(clap::Args)]
#[command(after_help = "Examples:
  labelfree decipher secret.txt --corpus novel.txt
  labelfree decipher numbers.txt --corpus novel.txt --symbols words --spaces removed --key")]
pub struct Decipher {
    /// The enciphered text, or - for standard input
    ciphertext: PathBuf,
    /// Raw text in the plaintext's language: a novel is enough
    #[arg(long, value_name = "TEXT")]
    corpus: PathBuf,
    /// What the symbols are [default: judged from the text]
    #[arg(long, value_name = "KIND")]
    symbols: Option<Symbols>,
    /// What became of the plaintext's spaces [default: whichever fits]
    #[arg(long, value_name = "HOW")]
    spaces: Option<Spaces>,
    /// Print each letter's symbols after the plaintext
    #[arg(long)]
    key: bool,
    /// The same seed gives the same result
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Exit with status 0 even if the reading is not trusted
    #[arg(long)]
    force: bool,
    /// Print the plaintext, the key and the verdict as JSON
    #[arg(long)]
    json: bool,
}

impl Decipher {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let corpus = Corpus::read(&self.corpus)?;
        let decipherer = Decipherer::new(&corpus).symbols(self.symbols).spaces(self.spaces);
        let solved = decipherer.seed(self.seed).read(&self.ciphertext)?;
        if self.json {
            terminal::json(out, &as_json(&solved))?;
        } else {
            for line in solved.plaintext.lines() {
                let cells: Vec<_> = line.split('\t').map(printable).collect();
                writeln!(out, "{}", cells.join("\t"))?;
            }
            if self.key {
                writeln!(out)?;
                terminal::table(out, ["letter", "symbols"], key_rows(&solved))?;
            }
            say(format_args!("verdict: {}: {}", solved.verdict, grounds(&solved)));
        }
        let is_done = self.force || solved.verdict == Verdict::Trusted;
        if is_done { Ok(()) } else { Err(Failure::Untrusted) }
    }
}

fn grounds(solved: &Decipherment) -> String {
    let Decipherment { found, starts, doubt, .. } = *solved;
    match solved.verdict {
        Verdict::NoFit => {
            "no key makes this read like the corpus; it may be too short, in another \
                           language or no substitution, or need --symbols or --spaces"
                .into()
        }
        _ => format!(
            "{found} of {starts} starts found this key, and {} of the letters are in doubt",
            percent(doubt.into())
        ),
    }
}

fn key_rows(solved: &Decipherment) -> Vec<[String; 2]> {
    let shown = |text: &str| if text == " " { "space".to_owned() } else { text.to_owned() };
    let mut key: Vec<_> =
        solved.key.iter().map(|(symbol, letter)| (letter, shown(symbol))).collect();
    key.sort();
    let row = |group: &[(&char, String)]| {
        let symbols: Vec<_> = group.iter().map(|(_, symbol)| symbol.as_str()).collect();
        [shown(&group[0].0.to_string()), symbols.join(" ")]
    };
    key.chunk_by(|a, b| a.0 == b.0).map(row).collect()
}

fn as_json(solved: &Decipherment) -> serde_json::Value {
    let key: std::collections::BTreeMap<_, _> = solved.key.iter().cloned().collect();
    serde_json::json!({
        "verdict": solved.verdict.to_string(),
        "plaintext": solved.plaintext,
        "key": key,
        "symbols": solved.symbols,
        "spaces": solved.spaces,
        "gain": solved.gain,
        "doubt": solved.doubt,
        "starts": solved.starts,
        "found": solved.found,
    })
}
