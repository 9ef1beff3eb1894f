use std::fs;
use std::io::Write;
use std::path::PathBuf;

use labelfree::paper::{Claim, Method, Reproduction, Solved, random_chains};
use labelfree::{Error, files};

use super::Outcome;
use super::terminal::{self, percent, say};

/// Run the experiments of the paper that the method comes from, and check its claims
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labelfree paper --out figures --chains 100")]
pub struct Paper {
    /// The folder for the plots and their data; files of the same names are replaced
    #[arg(long, value_name = "FOLDER", default_value = "paper")]
    out: PathBuf,
    /// Random chains of each family and size, to compare with the default search on
    #[arg(long, value_name = "N", default_value_t = 10)]
    chains: u16,
    /// The same seed gives the same results
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

impl Paper {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        fs::create_dir_all(&self.out).map_err(|error| Error::from(error).in_file(&self.out))?;
        let (Reproduction { figures, claims }, chains) = terminal::with_progress(|progress| {
            Ok::<_, Error>((
                Reproduction::run(self.seed)?,
                random_chains(self.chains.into(), self.seed, progress)?,
            ))
        })?;
        for figure in &figures {
            let path = self.out.join(figure.name);
            files::replace(&path.with_extension("svg"), figure.svg()?.as_bytes())?;
            files::replace(&path.with_extension("csv"), &figure.csv()?)?;
        }
        let mut results = Vec::new();
        let (seed, method, lambdas) = (self.seed, Method::default(), Solved::LAMBDAS);
        let all = serde_json::json!({
            "seed": seed, "method": method, "claims": claims, "lambdas": lambdas, "chains": chains
        });
        terminal::json(&mut results, &all)?;
        files::replace(&self.out.join("results.json"), &results)?;
        say(format_args!(
            "wrote {} figures and results.json to {}",
            figures.len(),
            self.out.display()
        ));
        if self.json {
            return Ok(out.write_all(&results)?);
        }
        for Claim { section, claim, found, holds } in claims {
            writeln!(
                out,
                "{section}  {claim}.\n     {}: {found}",
                if holds { "Holds" } else { "Fails" }
            )?;
        }
        if self.chains > 0 {
            writeln!(out, "\nRandom chains solved, {} of each kind:\n", self.chains)?;
            let [a, b, c, d] = lambdas.map(|lambda| format!("lambda {lambda}"));
            let header = [
                "family",
                "classes",
                "truth is best",
                &a,
                &b,
                &c,
                &d,
                "search",
                "trusted",
                "wrongly",
            ];
            terminal::table(out, header, chains.iter().map(row))?;
        }
        Ok(())
    }
}

fn row(solved: &Solved) -> [String; 10] {
    let [a, b, c, d] = solved.published.map(percent);
    let [classes, search, trusted, wrongly] =
        [solved.classes, solved.search, solved.trusted, solved.wrongly_trusted]
            .map(|n| n.to_string());
    let best = solved.truth_is_best.map(|count| count.to_string()).unwrap_or_default();
    let family = format!("{:?}", solved.family).to_lowercase();
    [family, classes, best, a, b, c, d, search, trusted, wrongly]
}
