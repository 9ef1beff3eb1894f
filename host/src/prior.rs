use std::collections::HashSet;

use indexmap::IndexMap;
use labelfree_core::prior::{self, Automaton, Builder, Dwell, Link, Node};
use labelfree_core::{Sequences, limits};
use unicode_normalization::UnicodeNormalization;

use crate::names::folded;
use crate::recording::{Categories, ends_of};
use crate::{Error, Result};

/// The most contexts in a prior that is learned from labels. Time and flash grow with them.
const CONTEXTS: usize = 512;

/// What is known of the labels: their names, how they follow each other and how long they last.
#[derive(Clone, Debug, PartialEq)]
pub struct Prior {
    labels: Vec<String>,
    nodes: Vec<Node>,
    links: Vec<Link>,
    frame_seconds: Option<f32>,
}

/// One state of a written prior.
#[derive(Clone, Debug)]
pub struct State {
    /// Its label.
    pub name: String,
    /// How long it lasts.
    pub lasts: Dwell,
    /// The index of each state that may follow, with its weight.
    pub next: Vec<(usize, f32)>,
}

impl Prior {
    /// Learns a prior from label sequences, which need not belong to any input.
    pub fn from_labels<S: AsRef<str>>(sequences: &[impl AsRef<[S]>]) -> Result<Self> {
        let sequences = sequences.iter().map(AsRef::as_ref).filter(|labels| !labels.is_empty());
        let labels = Categories::of(sequences.clone().flatten());
        if labels.codes.contains(&Categories::BLANK) {
            return Err(Error::new("a label is empty"));
        }
        Self::from_categories(&labels, &ends_of(sequences.map(<[S]>::len)))
    }

    /// A Markov chain, where `matrix[a * labels.len() + b]` weighs label `b` after label `a`.
    pub fn from_matrix(labels: Vec<String>, matrix: &[f32]) -> Result<Self> {
        let classes = labels.len();
        Self::build(labels, classes, |nodes, links| {
            prior::from_matrix(classes, matrix, nodes, links)
        })
    }

    /// A state machine. `frame_seconds` only serves to show durations as times.
    pub fn from_states(states: &[State], frame_seconds: Option<f32>) -> Result<Self> {
        let labels = states.iter().map(|state| state.name.clone()).collect();
        let prior = Self::build(labels, states.len(), |nodes, links| {
            let mut builder = Builder::new(nodes, links);
            for (label, state) in states.iter().enumerate() {
                builder.node(label, state.lasts)?;
            }
            for (from, state) in states.iter().enumerate() {
                state.next.iter().try_for_each(|&(to, weight)| builder.link(from, to, weight))?;
            }
            builder.finish()
        })?;
        Ok(Self { frame_seconds, ..prior })
    }

    /// Labels are sorted. Words that differ only in case are one label; single letters are not.
    pub(crate) fn from_categories(column: &Categories, ends: &[usize]) -> Result<Self> {
        let key =
            |name: &String| (folded(name), (name.nfc().count() == 1).then(|| name.nfc().next()));
        let mut classes = IndexMap::new();
        column.names.iter().for_each(|name| _ = classes.entry(key(name)).or_insert(name.clone()));
        classes.sort_keys();
        let class_of = |name| classes.get_index_of(&key(name)).unwrap_or_default() as u8;
        let by_name: Vec<u8> = column.names.iter().map(class_of).collect();
        let labels: Vec<u8> = column.translated(&by_name).flatten().collect();
        let count = classes.len();
        Self::build(classes.into_values().collect(), CONTEXTS, |nodes, links| {
            let mut scratch = vec![0.0; prior::from_labels_scratch(count, CONTEXTS)];
            prior::from_labels(count, &labels, Sequences::new(ends)?, (nodes, links), &mut scratch)
        })
    }

    fn build(
        labels: Vec<String>,
        nodes: usize,
        compile: impl for<'a> FnOnce(
            &'a mut [Node],
            &'a mut [Link],
        ) -> Result<Automaton<'a>, labelfree_core::Error>,
    ) -> Result<Self> {
        if !(2..=limits::CLASSES).contains(&labels.len()) {
            return Err(Error::new(format!(
                "a prior needs 2 to {} labels, not {}",
                limits::CLASSES,
                labels.len()
            )));
        }
        let mut seen = HashSet::new();
        if let Some(name) =
            labels.iter().find(|name| name.is_empty() || name.contains('\0') || !seen.insert(*name))
        {
            return Err(Error::new(format!(
                "the label {name:?} is empty, holds a NUL or comes twice"
            )));
        }
        let (mut nodes, mut links) =
            (vec![Node::EMPTY; nodes], vec![Link::EMPTY; nodes * labels.len()]);
        Ok(Self::of(labels, compile(&mut nodes, &mut links)?, None))
    }

    pub(crate) fn of(
        labels: Vec<String>,
        automaton: Automaton<'_>,
        frame_seconds: Option<f32>,
    ) -> Self {
        Self {
            labels,
            nodes: automaton.nodes().to_vec(),
            links: automaton.links().to_vec(),
            frame_seconds,
        }
    }

    /// Whether it has too many contexts to try many candidates on.
    pub(crate) fn is_large(&self) -> bool {
        const AFFORDABLE_NODES: usize = 64;
        self.nodes.len() > self.labels.len().max(AFFORDABLE_NODES)
    }

    /// This prior, or its first order if it is large.
    pub(crate) fn for_search(&self) -> Result<Self> {
        if !self.is_large() {
            return Ok(self.clone());
        }
        Self::build(self.labels.clone(), self.labels.len(), |nodes, links| {
            prior::first_order(self.automaton(), nodes, links)
        })
    }

    /// The same prior, but that `class` lasts as `dwell` says.
    pub(crate) fn with_dwell(&self, class: usize, dwell: Dwell) -> Result<Self> {
        Self::build(self.labels.clone(), self.nodes.len(), |nodes, links| {
            let mut builder = Builder::new(nodes, links);
            for node in &self.nodes {
                builder
                    .node(node.label(), if node.label() == class { dwell } else { node.dwell() })?;
            }
            self.links
                .iter()
                .try_for_each(|link| builder.link(link.from(), link.to(), link.chance()))?;
            builder.finish()
        })
    }

    /// The name of each class.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The compiled form that the core works on.
    pub fn automaton(&self) -> Automaton<'_> {
        Automaton::new(&self.nodes, &self.links).expect("it was checked when it was built")
    }

    /// The length of a frame, if the prior states it.
    pub fn frame_seconds(&self) -> Option<f32> {
        self.frame_seconds
    }
}
