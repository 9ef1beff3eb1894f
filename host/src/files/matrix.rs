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

pub(crate) fn read(path: &Path) -> Result<Prior> {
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

/// The labels, and the weights after each. Rows are named by the column whose cells name other
/// columns, wherever it stands. Without one, they go in the order of the header.
fn arrange(columns: &[String], mut rows: Vec<Row>) -> Result<(Vec<String>, Vec<Vec<f32>>)> {
    let names = columns.iter().map(String::as_str);
    let named = |row: &Row, by: usize| find(names.clone(), &row.cells[by].0).filter(|&at| at != by);
    let naming = |&by: &usize| rows.iter().filter(|row| named(row, by).is_some()).count();
    let by = (0..columns.len()).rev().max_by_key(naming);
    let by = by.filter(|&by| rows.len() < columns.len() || has_text(&rows, by));

    // The column of each row's own label.
    let mut own = Vec::new();
    match by {
        Some(by) => {
            rows.retain(|row| !is_total(&row.cells[by].0));
            for row in &rows {
                let name = &row.cells[by].0;
                let cause = match named(row, by) {
                    Some(column) if !own.contains(&column) => {
                        own.push(column);
                        continue;
                    }
                    Some(_) => format!("row {name:?} comes twice"),
                    None => {
                        let others = names.clone().filter(|other| *other != columns[by]);
                        format!("row {name:?} is not among the columns {}", listed(others))
                    }
                };
                return Err(Error::at(row.line, cause));
            }
            // A column of text is a remark, but one of weights is a label that lacks its row.
            let has_weights = |at: usize| {
                !has_text(&rows, at)
                    && rows.iter().any(|row| row.cells[at].1.as_ref().is_ok_and(|x| !x.is_nan()))
            };
            let is_spare = |at: usize| {
                at == by || own.contains(&at) || columns[at].is_empty() || is_total(&columns[at])
            };
            if let Some(at) = (0..columns.len()).find(|&at| !is_spare(at) && has_weights(at)) {
                let name = &columns[at];
                return Err(Error::new(format!(
                    "there is no row for {name:?}; add one, or remove that column"
                )));
            }
        }
        None if rows.len() > columns.len() => return Err(too_many_rows()),
        None => own.extend(0..columns.len()),
    }

    let mut order = own.clone();
    order.sort_unstable();
    let mut matrix = vec![Vec::new(); order.len()];
    for (Row { cells, line }, column) in rows.into_iter().zip(own) {
        let weight = |&at: &usize| match &cells[at].1 {
            Ok(weight) => Ok(if weight.is_nan() { 0.0 } else { *weight }),
            Err(error) => Err(Error::at(line, &error.cause)),
        };
        let weights: Vec<f32> = order.iter().map(weight).collect::<Result<_>>()?;
        if weights.iter().any(|&weight| weight < 0.0) || weights.iter().all(|&weight| weight == 0.0)
        {
            let name = &columns[column];
            let cause =
                format!("the row of {name:?} must have a positive entry and no negative one");
            return Err(Error::at(line, cause));
        }
        matrix[order.partition_point(|&at| at < column)] = weights;
    }
    Ok((order.into_iter().map(|at| columns[at].clone()).collect(), matrix))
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
