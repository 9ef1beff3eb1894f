//! The options of `fit` that give the predictor more layers.

use std::path::{Path, PathBuf};

use labelfree::embed::Embeddings;
use labelfree::pretrain::Pretrained;
use labelfree::{Fitter, Result};
use labelfree_core::limits;

#[derive(clap::Args)]
#[command(next_help_heading = "Layers", group(clap::ArgGroup::new("start")))]
pub struct LayerOptions {
    /// Hidden layers of these sizes, such as 128 or 256,64
    #[arg(long, value_name = "N,…", value_delimiter = ',', value_parser = units)]
    hidden: Vec<usize>,
    /// Read the frames through layers from `pretrain`
    #[arg(long, value_name = "FILE", group = "start")]
    pretrained: Option<PathBuf>,
    /// Read the symbols as vectors, from `embed` or any word2vec text file
    #[arg(long, value_name = "FILE", group = "start", conflicts_with_all = ["scaling", "window"])]
    embeddings: Option<PathBuf>,
    /// Let those layers or vectors learn from the labels too
    #[arg(long, requires = "start")]
    fine_tune: bool,
}

/// The size of a layer.
pub fn units(text: &str) -> Result<usize, String> {
    let units = text.parse().ok().filter(|units| (1..=limits::UNITS).contains(units));
    units.ok_or_else(|| format!("use a number from 1 to {}", limits::UNITS))
}

/// The options, with their files read.
pub struct Loaded<'a> {
    options: &'a LayerOptions,
    pretrained: Option<Pretrained>,
    embeddings: Option<Embeddings>,
}

impl LayerOptions {
    pub fn path(&self) -> Option<&Path> {
        self.pretrained.as_deref().or(self.embeddings.as_deref())
    }

    pub fn load(&self) -> Result<Loaded<'_>> {
        Ok(Loaded {
            options: self,
            pretrained: self.pretrained.as_ref().map(Pretrained::load).transpose()?,
            embeddings: self.embeddings.as_ref().map(Embeddings::read).transpose()?,
        })
    }
}

impl Loaded<'_> {
    pub fn apply<'f>(&'f self, fitter: Fitter<'f>) -> Fitter<'f> {
        let fitter = fitter.hidden(&self.options.hidden).fine_tune(self.options.fine_tune);
        match (&self.pretrained, &self.embeddings) {
            (Some(features), _) => fitter.pretrained(features),
            (_, Some(embeddings)) => fitter.embeddings(embeddings),
            _ => fitter,
        }
    }
}
