//! A table that stands for a square matrix, as R's `write.csv` and pandas' `to_csv` write one.

use mixwell_system::Shared;
use mixwell_text::excerpt;

use crate::error::DataError;
use crate::levels::LabelIndex;
use crate::{Column, Table};

/// A square matrix whose rows and columns have the same labels.
#[derive(Clone, Debug)]
pub struct Square {
    /// In the order of the table's rows.
    pub labels: Vec<String>,
    /// Row by row, and all finite.
    pub values: Shared<f64>,
}

/// Whether the labels count from `first`, each after `prefix`.
fn counts(labels: &[String], prefix: &str, first: usize) -> bool {
    labels.iter().zip(first..).all(|(label, place)| *label == format!("{prefix}{place}"))
}

fn filled(column: &Column) -> Result<&Column, DataError> {
    column.first_missing().map_or(Ok(column), |row| {
        Err(column.error(row, "the cell is blank, and a matrix needs every one"))
    })
}

impl Table {
    /// The table as a matrix. Its labels are in a further first column or in the header, or else
    /// count from 1. Where both have the same ones, each column goes with the row of its label.
    pub fn square(&self) -> Result<Square, DataError> {
        let (side, refuse) =
            (self.rows(), |problem: String| DataError::malformed(self.source(), problem));
        let (first, columns) = match self.columns().len().checked_sub(side) {
            Some(extra @ (0 | 1)) if side > 0 => self.columns().split_at(extra),
            _ => {
                return Err(refuse(format!(
                    "it has {side} rows and {} columns, so it is no square matrix; one needs a header, \
                     and may have a first column of labels",
                    self.columns().len()
                )));
            }
        };
        let header: Vec<String> = columns.iter().map(|column| column.name().into()).collect();
        let own = first.first().map(filled).transpose()?;
        let own = own.map(|column| Vec::from_iter((0..side).filter_map(|row| column.label(row))));
        let order = own.as_ref().and_then(|own| {
            let index = LabelIndex::new(&header);
            own.iter().map(|label| index.find(label)).collect::<Option<Vec<u32>>>()
        });
        let is_made_up = counts(&header, "V", 1) || counts(&header, "X", 1);
        let labels = match own {
            // Rows that are only numbered say less than a header of names.
            Some(own)
                if order.is_some()
                    || is_made_up
                    || !(counts(&own, "", 0) || counts(&own, "", 1)) =>
            {
                own
            }
            None if is_made_up => (1..=side).map(|place| place.to_string()).collect(),
            _ => header,
        };
        let mut seen = foldhash::HashSet::default();
        if let Some(label) = labels.iter().find(|label| !seen.insert(*label)) {
            return Err(refuse(format!("two rows are called `{}`", excerpt(label))));
        }
        let column =
            |place: usize| &columns[order.as_ref().map_or(place, |all| all[place] as usize)];
        let numbers = (0..side).map(|place| filled(column(place))?.numbers());
        let numbers = numbers.collect::<Result<Vec<_>, _>>()?;
        Ok(Square {
            labels,
            values: (0..side * side).map(|at| numbers[at % side][at / side]).collect(),
        })
    }
}
