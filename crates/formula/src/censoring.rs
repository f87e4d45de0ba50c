//! The ways in which R and brms say which rows are censored.

use mixwell_data::LabelIndex;
use mixwell_language::design::{Kind, Node, Operator, Training, Type};
use mixwell_language::listed;

use crate::Result;

#[derive(Debug, Clone)]
pub(crate) enum Censoring {
    /// `cens(c)`: which rows are censored, and on which side.
    Side(Node),
    /// `Surv(time, event)`: which rows are not.
    Event(Node),
}

impl Censoring {
    /// The conditions for a row to be censored on the left, on the right and to an interval, if any row is.
    /// `response` serves to write a condition that holds in every row.
    pub fn conditions(&self, response: &Node, training: &Training) -> Result<[Option<Node>; 3]> {
        // Each coding lists the label of the left side, that of the right side, that of neither, and that of an interval.
        let (node, codings, help): (_, &[&[&str]], _) = match self {
            Self::Side(node) => (
                node,
                &[
                    &["-1", "1", "0", "2"],
                    &["", "TRUE", "FALSE"],
                    &["left", "right", "none", "interval"],
                ],
                "cens() takes 1 or `right` for a censored row, 0 or `none` for an observed one, -1 or \
             `left`, and 2 or `interval`; a comparison will do, as in cens(status == 1)",
            ),
            Self::Event(node) => (
                node,
                &[&["", "0", "1"], &["", "FALSE", "TRUE"], &["", "1", "2"]],
                "an event is 1 against 0, TRUE against FALSE, or 2 against 1; a comparison will do, as in \
             Surv(time, status == \"dead\")",
            ),
        };
        if node.names().is_empty() {
            let label = node.to_string();
            let place = codings
                .iter()
                .find_map(|it| it.iter().position(|own| *own == label.trim_matches('"')));
            let place =
                place.ok_or_else(|| node.error("this is no kind of censoring").help(help))?;
            let always = response.combine(Operator::Equal, response);
            return Ok([0, 1, 3].map(|side| (side == place).then(|| always.clone())));
        }
        let flags = training.expression(node)?;
        let levels = flags.levels(training.kept)?;
        let fits = |coding: &&&[&str]| {
            let known: Vec<String> = coding.iter().map(|&label| label.into()).collect();
            levels.positions_in(&known).iter().all(Option::is_some)
        };
        let problem =
            || node.error(format!("`{node}` holds {}", listed(levels.labels()))).help(help);
        let coding = codings.iter().find(fits).ok_or_else(problem)?;
        let index = LabelIndex::new(levels.labels());
        let condition = |label: &str| {
            let level = match label {
                _ if index.find(label).is_none() => return None,
                "TRUE" if !matches!(flags.kind(), Type::Factor { .. }) => {
                    return Some(node.clone());
                }
                "FALSE" if !matches!(flags.kind(), Type::Factor { .. }) => {
                    return Some(node.negated());
                }
                _ => label.parse().map_or_else(|_| Kind::Text(label.into()), Kind::Number),
            };
            Some(node.combine(Operator::Equal, &node.with(level)))
        };
        Ok([0, 1, 3].map(|side| coding.get(side).and_then(|label| condition(label))))
    }
}
