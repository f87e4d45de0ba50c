//! One variable of a design, with all that was learnt from the training table.

use mixwell_data::{LabelIndex, Table};
use mixwell_system::Shared;
use serde::{Deserialize, Serialize};

use super::basis::Basis;
use super::{listing, values};
use crate::regression::error::Result;
use crate::regression::syntax::{Kind, Node};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Variable {
    /// As it was written, less any backticks around a lone column.
    pub name: String,
    /// The frozen expression that gives its values.
    source: Node,
    coding: Coding,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Coding {
    Number,
    /// The levels, of which the first is the baseline.
    Factor(Vec<String>),
    Basis(Basis),
}

/// A variable's values in some table.
pub(super) enum Evaluated {
    Columns(Vec<Shared<f64>>),
    Codes(Vec<u32>),
}

/// What a call such as `factor(g)` or `relevel(g, "b")` says.
pub(in crate::regression) struct FactorCall<'a> {
    /// The column or expression that gives the labels.
    pub source: &'a Node,
    order: Option<&'a Node>,
    baseline: Option<&'a Node>,
    /// Whether it asks for an ordered factor.
    pub ordered: bool,
}

impl<'a> FactorCall<'a> {
    /// Reads `node`, if it is such a call.
    pub fn read(node: &'a Node) -> Result<Option<Self>> {
        let mut ordered = matches!(node.function(), Some("ordered" | "as.ordered"));
        let (source, order, baseline) = match node.function() {
            Some("factor" | "as.factor" | "ordered" | "as.ordered" | "C") => {
                let (source, [_, order, flag]) = node.arguments(["x", "levels", "ordered"])?;
                ordered = flag.map_or(Ok(ordered), Node::truth)?;
                (source, order, None)
            }
            Some("relevel") => {
                let [source, baseline] = node.all_arguments(["x", "ref"])?;
                (source, None, Some(baseline))
            }
            _ => return Ok(None),
        };
        Ok(Some(match Self::read(source)? {
            Some(inner) => {
                Self { source: inner.source, order: order.or(inner.order), baseline, ordered }
            }
            None => Self { source, order, baseline, ordered },
        }))
    }

    /// Whether the call gives the levels an order of its own.
    pub fn states_order(&self) -> bool {
        self.order.is_some()
    }

    /// The levels in `table`, in the order stated. A stated level that no row has is kept if `all`.
    pub fn labels(&self, table: &Table, all: bool) -> Result<Vec<String>> {
        let column = values::column(&values::frozen(self.source, table)?, table)?;
        let levels = column.levels();
        let mut labels = levels.labels().to_vec();
        if let Some(order) = self.order {
            let stated =
                order.elements().into_iter().map(Node::label).collect::<Result<Vec<_>>>()?;
            let places = levels.positions_in(&stated);
            if let Some(row) =
                levels.codes().iter().position(|&code| places[code as usize].is_none())
            {
                let label = levels.label(row).unwrap_or_default();
                return Err(
                    order.error(column.error(row, format!("`{label}` is not among these levels")))
                );
            }
            let mut placed: Vec<_> = stated.into_iter().map(|label| all.then_some(label)).collect();
            for (place, label) in places.into_iter().flatten().zip(labels) {
                placed[place as usize] = Some(label);
            }
            labels = placed.into_iter().flatten().collect();
        }
        if let Some(baseline) = self.baseline {
            let label = baseline.label()?;
            let place = LabelIndex::new(&labels).find(&label).ok_or_else(|| {
                let help = format!("its levels are {}", listing(&labels));
                baseline.error(format!("`{}` has no level `{label}`", self.source)).help(help)
            })?;
            labels[..=place as usize].rotate_right(1);
        }
        Ok(labels)
    }
}

impl Variable {
    pub fn new(node: &Node, table: &Table) -> Result<Self> {
        values::check_compared_levels(node, table)?;
        let (source, coding) = if let Some(factor) = FactorCall::read(node)? {
            (values::frozen(factor.source, table)?, Coding::Factor(factor.labels(table, false)?))
        } else if let Some(operand) = Basis::operand(node)? {
            let source = values::frozen(operand, table)?;
            let basis = Basis::new(node, &values::numbers(&source, table)?)?;
            (source, Coding::Basis(basis))
        } else if matches!(node.kind, Kind::Name(_)) && values::column(node, table)?.is_text() {
            (node.clone(), Coding::Factor(values::column(node, table)?.levels().labels().to_vec()))
        } else {
            (values::frozen(node, table)?, Coding::Number)
        };
        Ok(Self { name: node.plain_name(), source, coding })
    }

    /// The first level, if it is a factor.
    pub fn baseline(&self) -> Option<&String> {
        match &self.coding {
            Coding::Factor(labels) => labels.first(),
            _ => None,
        }
    }

    pub fn is_factor(&self) -> bool {
        matches!(self.coding, Coding::Factor(_))
    }

    /// The number of columns, before any baseline is left out.
    pub fn width(&self) -> usize {
        match &self.coding {
            Coding::Number => 1,
            Coding::Factor(labels) => labels.len(),
            Coding::Basis(basis) => basis.width(),
        }
    }

    /// What follows the variable's name in the label of one of its columns.
    pub fn suffix(&self, column: usize) -> String {
        match &self.coding {
            Coding::Number => String::new(),
            Coding::Factor(labels) => labels[column].clone(),
            Coding::Basis(_) => (column + 1).to_string(),
        }
    }

    pub fn evaluate(&self, table: &Table) -> Result<Evaluated> {
        Ok(match &self.coding {
            Coding::Number => Evaluated::Columns(vec![values::numbers(&self.source, table)?]),
            Coding::Basis(basis) => {
                let mut columns = vec![Vec::with_capacity(table.rows()); basis.width()];
                for &x in values::numbers(&self.source, table)?.iter() {
                    columns
                        .iter_mut()
                        .zip(basis.at(x))
                        .for_each(|(column, value)| column.push(value));
                }
                Evaluated::Columns(columns.into_iter().map(Shared::from).collect())
            }
            Coding::Factor(known) => {
                let column = values::column(&self.source, table)?;
                let levels = column.levels();
                let places = levels.positions_in(known);
                let code = |(row, &code): (usize, &u32)| {
                    places[code as usize].ok_or_else(|| {
                        let (label, known) =
                            (levels.label(row).unwrap_or_default(), listing(known));
                        let problem = format!(
                            "the level `{label}` was not in the fitted data, which had {known}"
                        );
                        self.source.error(column.error(row, problem))
                    })
                };
                Evaluated::Codes(
                    levels.codes().iter().enumerate().map(code).collect::<Result<_>>()?,
                )
            }
        })
    }
}
