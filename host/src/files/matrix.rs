//! A transition matrix as a table: a row for each label, a column for the label that follows.

use std::path::Path;

use labelfree_core::limits;

use super::table::Table;
use crate::error::in_file;
use crate::names::{find, listed};
use crate::{Error, Prior, Result};

/// How far from one a row of rounded probabilities may sum.
const ROUNDING: f32 = 0.05;

pub(crate) fn read(path: &Path) -> Result<Prior> {
    in_file(path, || {
        let mut table = Table::open(path)?;
        if table.columns.len() > limits::CLASSES + 1 {
            return Err(table.error(format!("a prior may have at most {} labels", limits::CLASSES)));
        }
        let mut rows = Vec::new();
        while table.advance()? {
            let weights = (1..table.columns.len())
                .map(|column| table.number(column))
                .collect::<Result<Vec<_>>>()?;
            rows.push(Row {
                name: table.text(0)?.to_owned(),
                first: table.number(0),
                weights,
                place: table.error(""),
            });
            if rows.len() > table.columns.len() {
                let cause = "there are more rows than columns; a transition matrix is square, and label sequences go to --labels";
                return Err(table.error(cause));
            }
        }
        let (labels, matrix) = arrange(&table, rows)?;
        Prior::from_matrix(labels, &matrix)
    })
}

struct Row {
    /// The first cell, as a row's name and as a weight.
    name: String,
    first: Result<f32>,
    weights: Vec<f32>,
    place: Error,
}

/// Rows are named by their first cells if there is a column to spare, and else go in column order.
fn arrange(table: &Table, rows: Vec<Row>) -> Result<(Vec<String>, Vec<f32>)> {
    if !table.has_header {
        return Err(Error::new(
            "a transition matrix needs a header that names the labels, such as `from,idle,busy`",
        ));
    }
    let is_named = rows.len() < table.columns.len();
    let labels = table.columns[usize::from(is_named)..].to_vec();
    let names = labels.iter().map(String::as_str);
    let mut matrix = vec![Vec::new(); labels.len()];
    for (index, Row { name, first, mut weights, place }) in rows.into_iter().enumerate() {
        let fail = |cause: String| Err(Error { cause, ..place });
        let index = match is_named.then(|| find(names.clone(), &name)) {
            Some(None) => {
                return fail(format!("row {name:?} is not among the columns {}", listed(names)));
            }
            Some(Some(index)) if !matrix[index].is_empty() => {
                return fail(format!("row {name:?} comes twice"));
            }
            Some(Some(index)) => index,
            None => {
                weights.insert(0, first?);
                index
            }
        };
        weights.iter_mut().filter(|weight| weight.is_nan()).for_each(|weight| *weight = 0.0);
        if weights.iter().any(|&weight| weight < 0.0) || weights.iter().all(|&weight| weight == 0.0)
        {
            return fail(format!(
                "the row of {:?} must have a positive entry and no negative one",
                labels[index]
            ));
        }
        matrix[index] = weights;
    }
    if let Some(index) = matrix.iter().position(Vec::is_empty) {
        return Err(Error::new(format!("there is no row for {:?}", labels[index])));
    }
    let is_one = |sum: f32| (sum - 1.0).abs() < ROUNDING;
    let rows_sum = matrix.iter().all(|row| is_one(row.iter().sum()));
    if !rows_sum
        && (0..labels.len()).all(|column| is_one(matrix.iter().map(|row| row[column]).sum()))
    {
        return Err(Error::new(
            "the columns sum to one but the rows do not; transpose it, so that each row says what follows its label",
        ));
    }
    Ok((labels, matrix.concat()))
}
