//! A transition matrix as a table: a row for each label, a column for the label that follows.

use std::path::Path;

use labelfree_core::limits;

use super::table::Table;
use crate::error::in_file;
use crate::names::{find, folded, listed};
use crate::{Error, Prior, Result};

/// How far from one a row of rounded probabilities may sum.
const ROUNDING: f32 = 0.05;
/// The columns and rows that a table may have beside its matrix: names, totals and remarks.
const SPARE: usize = 8;

/// Each cell of a row as text, and as a number.
struct Row {
    cells: Vec<(String, Result<f32>)>,
    line: u64,
}

pub(super) fn read(path: &Path) -> Result<Prior> {
    in_file(path, || {
        let table = Table::open(path)?;
        let (columns, mut rows) = (table.head.columns().to_vec(), Vec::new());
        if !table.head.has_header {
            return Err(Error::new(
                "a transition matrix needs a header that names the labels, such as `from,idle,busy`",
            ));
        }
        if columns.len() > limits::CLASSES + SPARE {
            let cause = format!("a prior may have at most {} labels", limits::CLASSES);
            return Err(table.head.error(cause));
        }
        table.each_row(
            |row| {
                (0..columns.len())
                    .map(|at| Ok((row.text(at)?.to_owned(), row.number(at))))
                    .collect()
            },
            |cells, line| {
                rows.push(Row { cells, line });
                match rows.len() > columns.len() + 1 {
                    true => Err(too_many_rows()),
                    false => Ok(()),
                }
            },
        )?;
        let (labels, matrix) = arrange(&columns, rows)?;
        check_direction(&matrix)?;
        Prior::from_matrix(labels, &matrix.concat())
    })
}

fn too_many_rows() -> Error {
    Error::new(
        "there are more rows than columns; a transition matrix is square, and label sequences go to --labels",
    )
}

/// A row or column of sums, which a spreadsheet or a cross table adds.
fn is_total(name: &str) -> bool {
    ["total", "sum", "all", "grand total", "row total"].contains(&folded(name).as_str())
}

/// The labels, in the order of the rows, and the weights after each.
///
/// Rows are named by the column whose cells name other columns, wherever it stands. Without one,
/// they go in the order of the header.
fn arrange(columns: &[String], mut rows: Vec<Row>) -> Result<(Vec<String>, Vec<Vec<f32>>)> {
    let naming = |&by: &usize| rows.iter().filter_map(|row| row.own_column(columns, by)).count();
    let by = (0..columns.len()).rev().max_by_key(naming);
    let (labels, order) = match by.filter(|&by| rows.len() < columns.len() || has_text(&rows, by)) {
        Some(by) => {
            rows.retain(|row| !is_total(&row.cells[by].0));
            (
                rows.iter().map(|row| row.cells[by].0.clone()).collect(),
                own_columns(columns, &rows, by)?,
            )
        }
        None if rows.len() > columns.len() => return Err(too_many_rows()),
        None => (columns.to_vec(), (0..columns.len()).collect()),
    };
    let matrix = rows.iter().zip(&labels).map(|(row, label)| row.weights(label, columns, &order));
    Ok((labels.clone(), matrix.collect::<Result<_>>()?))
}

/// The column of each row's label.
fn own_columns(columns: &[String], rows: &[Row], by: usize) -> Result<Vec<usize>> {
    let mut own = Vec::new();
    for row in rows {
        let name = &row.cells[by].0;
        let column = row.own_column(columns, by).ok_or_else(|| {
            let others = columns.iter().map(String::as_str).filter(|other| *other != columns[by]);
            Error::at(row.line, format!("row {name:?} is not among the columns {}", listed(others)))
        })?;
        if own.contains(&column) {
            return Err(Error::at(row.line, format!("row {name:?} comes twice")));
        }
        own.push(column);
    }
    // A further column of text is a remark, but one of weights is a label that lacks its row.
    let lacks_row = |&at: &usize| {
        let is_spare =
            at == by || own.contains(&at) || columns[at].is_empty() || is_total(&columns[at]);
        !is_spare
            && !has_text(rows, at)
            && rows.iter().any(|row| !row.cells[at].0.trim().is_empty())
    };
    match (0..columns.len()).find(lacks_row).map(|at| &columns[at]) {
        Some(name) => {
            Err(Error::new(format!("there is no row for {name:?}; add one, or remove that column")))
        }
        None => Ok(own),
    }
}

impl Row {
    /// The column that its cell in the column `by` names.
    fn own_column(&self, columns: &[String], by: usize) -> Option<usize> {
        find(columns.iter().map(String::as_str), &self.cells[by].0).filter(|&at| at != by)
    }

    fn weights(&self, label: &str, columns: &[String], order: &[usize]) -> Result<Vec<f32>> {
        let weight = |&at: &usize| match &self.cells[at] {
            (text, _) if ["", "-"].contains(&text.trim()) => Ok(0.0),
            (text, Ok(weight)) if weight.is_nan() => Err(Error::at(
                self.line,
                format!("{text:?} in column {:?} is not a weight", columns[at]),
            )),
            (_, weight) => {
                weight.as_ref().copied().map_err(|error| Error::at(self.line, &error.cause))
            }
        };
        let weights: Vec<f32> = order.iter().map(weight).collect::<Result<_>>()?;
        if weights.iter().any(|&weight| weight < 0.0) || weights.iter().all(|&weight| weight == 0.0)
        {
            let cause =
                format!("the row of {label:?} must have a positive entry and no negative one");
            return Err(Error::at(self.line, cause));
        }
        Ok(weights)
    }
}

fn has_text(rows: &[Row], column: usize) -> bool {
    rows.iter().any(|row| row.cells[column].1.is_err())
}

fn check_direction(matrix: &[Vec<f32>]) -> Result<()> {
    let is_one = |sum: f32| (sum - 1.0).abs() < ROUNDING;
    let rows_sum = matrix.iter().all(|row| is_one(row.iter().sum()));
    let columns_sum = (0..matrix.len()).all(|at| is_one(matrix.iter().map(|row| row[at]).sum()));
    if columns_sum && !rows_sum {
        return Err(Error::new(
            "the columns sum to one but the rows do not; transpose it, so that each row says what follows its label",
        ));
    }
    Ok(())
}
