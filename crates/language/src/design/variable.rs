//! One variable of a design, with all that was learnt from the training table.

use mixwell_data::Table;
use mixwell_system::Shared;

use super::basis::Basis;
use super::expression::{Expression, Training, Type};
use super::process::Process;
use super::smooth::Smooth;
use super::syntax::Node;
use super::{numbers_of, slices};
use crate::error::{Result, listed};

#[derive(Debug, Clone)]
pub(super) struct Variable {
    /// As it was written, less any backticks around a lone column.
    pub name: String,
    /// Only a smooth or a process has more than one.
    pub sources: Vec<Expression>,
    coding: Coding,
}

#[derive(Debug, Clone)]
enum Coding {
    Number,
    /// The levels, of which the first is the baseline.
    Factor(Vec<String>),
    Basis(Basis),
    Smooth(Smooth),
    Process(Process),
}

/// A variable's values in some table.
pub(super) enum Evaluated {
    Columns(Vec<Shared<f64>>),
    Codes(Vec<u32>),
}

impl Variable {
    pub fn new(name: String, node: &Node, training: &Training) -> Result<Self> {
        if let Some((sources, smooth)) = Smooth::read(node, training)? {
            return Ok(Self { name, sources, coding: Coding::Smooth(smooth) });
        }
        if node.function() == Some("gp") {
            let (sources, process) = Process::read(node, training)?;
            return Ok(Self { name, sources, coding: Coding::Process(process) });
        }
        if let Some((source, basis)) = Basis::read(node, training)? {
            return Ok(Self { name, sources: vec![source], coding: Coding::Basis(basis) });
        }
        let source = training.expression(node)?;
        let coding = match source.kind() {
            Type::Number => Coding::Number,
            Type::Truth => Coding::Factor(vec!["FALSE".into(), "TRUE".into()]),
            _ => Coding::Factor(source.levels(training.kept)?.labels().into()),
        };
        Ok(Self { name, sources: vec![source], coding })
    }

    /// The first level, if it is a factor.
    pub fn baseline(&self) -> Option<&String> {
        self.levels()?.first()
    }

    pub fn levels(&self) -> Option<&[String]> {
        match &self.coding {
            Coding::Factor(labels) => Some(labels),
            _ => None,
        }
    }

    pub fn is_factor(&self) -> bool {
        matches!(self.coding, Coding::Factor(_))
    }

    /// Whether it is a penalised smooth or a process.
    pub fn is_structure(&self) -> bool {
        matches!(self.coding, Coding::Smooth(_) | Coding::Process(_))
    }

    pub fn frequencies(&self) -> Option<Vec<f64>> {
        if let Coding::Process(process) = &self.coding { Some(process.frequencies()) } else { None }
    }

    /// The number of columns, before any baseline is left out.
    pub fn width(&self) -> usize {
        match &self.coding {
            Coding::Number => 1,
            Coding::Factor(labels) => labels.len(),
            Coding::Basis(basis) => basis.width(),
            Coding::Smooth(smooth) => smooth.width(),
            Coding::Process(process) => process.width(),
        }
    }

    /// What follows the variable's name in the label of one of its columns.
    pub fn suffix(&self, column: usize) -> String {
        match &self.coding {
            Coding::Number => String::new(),
            Coding::Factor(labels) => labels[column].clone(),
            _ => (column + 1).to_string(),
        }
    }

    pub fn evaluate(&self, table: &Table) -> Result<Evaluated> {
        let (source, inputs) = (&self.sources[0], || numbers_of(&self.sources, table));
        Ok(match &self.coding {
            Coding::Smooth(smooth) => Evaluated::Columns(smooth.columns(&slices(&inputs()?))),
            Coding::Process(process) => Evaluated::Columns(process.columns(&slices(&inputs()?))),
            Coding::Number => Evaluated::Columns(vec![source.numbers(table)?]),
            Coding::Basis(basis) => {
                let mut columns = vec![Vec::with_capacity(table.rows()); basis.width()];
                for &x in source.numbers(table)?.iter() {
                    columns
                        .iter_mut()
                        .zip(basis.at(x))
                        .for_each(|(column, value)| column.push(value));
                }
                Evaluated::Columns(columns.into_iter().map(Shared::from).collect())
            }
            Coding::Factor(known) => {
                let levels = source.levels(table)?;
                let places = levels.positions_in(known);
                let code = |(row, &code): (usize, &u32)| {
                    places[code as usize].ok_or_else(|| {
                        let (label, known) = (levels.label(row).unwrap_or_default(), listed(known));
                        let problem = format!(
                            "the level `{label}` was not in the fitted data, which had {known}"
                        );
                        source.error(table, row, problem)
                    })
                };
                Evaluated::Codes(
                    levels.codes().iter().enumerate().map(code).collect::<Result<_>>()?,
                )
            }
        })
    }
}
