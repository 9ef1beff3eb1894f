//! Layers that a fit begins with: pretrained ones, embeddings, or an earlier model's.

use std::collections::{HashMap, HashSet};

use labelfree_core::model::Names;
use labelfree_core::network::{Activation, Layer, Network};
use labelfree_core::scaling::Scaling;
use labelfree_core::{Predictor, limits};

use super::features::Features;
use crate::embed::Embeddings;
use crate::layers::Layers;
use crate::names::terminated;
use crate::pretrain::Pretrained;
use crate::recording::Values;
use crate::{Error, Model, Recording, Result};

/// What a user can give a fit to begin with.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Pretrained(&'a Pretrained),
    Embeddings(&'a Embeddings),
}

/// Hidden layers, and what they read.
#[derive(Clone, Debug)]
pub(super) struct Start {
    pub features: Features,
    pub layers: Layers,
    /// Words that the input lacks, with their vectors. They join the model once it is trained.
    spare: Vec<(String, Vec<f32>)>,
}

impl Source<'_> {
    pub fn start(self, inputs: &Recording, fine_tunes: bool) -> Result<Start> {
        let start = match self {
            Self::Pretrained(pretrained) => Start::of_pretrained(inputs, pretrained)?,
            Self::Embeddings(embeddings) => Start::of_embeddings(inputs, embeddings)?,
        };
        Ok(Start { layers: start.layers.frozen(!fine_tunes), ..start })
    }

    /// The scaling of a fit from this source, given the one that was `chosen`.
    pub fn scaling(self, chosen: Option<Scaling>) -> Result<Option<Scaling>> {
        let Self::Pretrained(pretrained) = self else { return Ok(chosen) };
        let own = pretrained.view().scaling;
        match chosen.is_none_or(|chosen| chosen == own) {
            true => Ok(Some(own)),
            false => Err(Error::new(
                "the layers were pretrained under another scaling; leave the choice to them",
            )),
        }
    }
}

impl Start {
    pub fn new(features: Features, layers: Network<'_>) -> Self {
        Self { features, layers: layers.into(), spare: Vec::new() }
    }

    fn of_pretrained(inputs: &Recording, pretrained: &Pretrained) -> Result<Self> {
        let view = pretrained.view();
        inputs.columns(view.columns.iter()).map_err(|error| Error {
            cause: format!("{}; pretrain on the fit's columns, with the same window", error.cause),
            ..error
        })?;
        let names = view.columns.iter().map(str::to_owned).collect();
        Ok(Self::new(Features { names, scales: view.scales.to_vec() }, view.network))
    }

    fn of_embeddings(inputs: &Recording, embeddings: &Embeddings) -> Result<Self> {
        // Training expects values near one, and one factor for all keeps the distances.
        let (vectors, size) = (embeddings.vectors(), embeddings.dimensions());
        let squares: f64 = vectors.iter().map(|&value| f64::from(value).powi(2)).sum();
        let spread = (squares / vectors.len() as f64).sqrt().max(f64::MIN_POSITIVE);
        let scaled = |&value: &f32| (f64::from(value) / spread) as f32;
        let vector = |word: usize| vectors[word * size..][..size].iter().map(scaled).collect();
        let layers = vec![Layer::new(1, size, Activation::Linear)];
        let layers = Layers { parameters: vec![0.0; Layer::parameters(&layers)], layers };
        Self::of_words(inputs, (embeddings.words(), |word| embeddings.find(word)), vector, &layers)
    }

    /// The layers of a model that reads symbols through embeddings.
    pub fn of_model(inputs: &Recording, model: &labelfree_core::Model<'_>) -> Result<Self> {
        let places: HashMap<_, _> = model.features.iter().zip(0..).collect();
        let layers = Layers::from(model.predictor.hidden);
        let words = (model.features.iter(), |word: &str| places.get(word).copied());
        Self::of_words(inputs, words, |word| layers.row(word).to_vec(), &layers)
    }

    /// `layers` over those of the input's symbols that `find` has a place for among `words`.
    fn of_words<'w>(
        inputs: &Recording,
        (words, find): (impl Iterator<Item = &'w str>, impl Fn(&str) -> Option<usize>),
        vector: impl Fn(usize) -> Vec<f32>,
        layers: &Layers,
    ) -> Result<Self> {
        let Values::Symbols(symbols) = &inputs.values else {
            return Err(inputs.error("embeddings are for a `symbol` column, and there is none"));
        };
        let found = symbols.names.iter().filter_map(|name| Some((name.clone(), find(name)?)));
        let (names, places): (Vec<_>, Vec<_>) = found.unzip();
        // Half of the weights are left for the other layers.
        let most = limits::VOCABULARY.min(limits::PARAMETERS / 2 / layers.layers[0].units());
        if !(1..=most).contains(&names.len()) {
            let count = names.len();
            return Err(
                inputs.error(format!("{count} symbols have an embedding; a fit takes 1 to {most}"))
            );
        }
        let used: HashSet<_> = names.iter().map(String::as_str).collect();
        let spare =
            words.enumerate().filter(|(_, word)| !used.contains(word)).take(most - names.len());
        Ok(Self {
            spare: spare.map(|(place, word)| (word.to_owned(), vector(place))).collect(),
            layers: layers.reading(places.into_iter().flat_map(&vector).collect())?,
            features: Features { names, scales: Vec::new() },
        })
    }

    /// A model from this start that also reads the spare words, if there are any.
    pub fn with_spare_words(&self, model: &Model) -> Result<Option<Model>> {
        if self.spare.is_empty() {
            return Ok(None);
        }
        let view = model.view();
        let trained = Layers::from(view.predictor.hidden);
        let names =
            terminated(view.features.iter().chain(self.spare.iter().map(|(word, _)| &**word)));
        let mut weights =
            trained.parameters[..view.predictor.inputs() * trained.row(0).len()].to_vec();
        weights.extend(self.spare.iter().flat_map(|(_, vector)| vector));
        let hidden = trained.reading(weights)?;
        let predictor = Predictor { hidden: hidden.view(), ..view.predictor };
        Model::from_view(&labelfree_core::Model { predictor, features: Names(&names), ..view })
            .map(Some)
    }
}

/// The first layers of a predictor that a fit must leave as they are.
pub(super) fn frozen(hidden: Network<'_>) -> Network<'_> {
    hidden.slice(0..hidden.layers().iter().take_while(|layer| layer.is_frozen()).count())
}

/// The first layer of a predictor, if it holds embeddings. No other hidden layer is linear.
pub(super) fn embeddings(hidden: Network<'_>) -> Option<Network<'_>> {
    let first = hidden.layers().first().filter(|first| first.activation() == Activation::Linear);
    first.map(|_| hidden.slice(0..1))
}

/// The layers that the search sees the input through: fixed features, or else any embeddings.
pub(super) fn searched(hidden: Network<'_>) -> Network<'_> {
    embeddings(hidden).filter(|_| frozen(hidden).is_empty()).unwrap_or(frozen(hidden))
}
