//! What a model makes of each column that it predicts from.

use super::is_operation;
use crate::Model;
use crate::program::{Field, TermId};

impl Model {
    /// The levels of `column` in the model's order, if the model takes each of its values as a level.
    pub fn levels_of(&self, column: &str) -> Option<Vec<String>> {
        let own = self.table()?.get(column)?;
        let mut factors = Vec::new();
        for field in &self.program().fields {
            match field {
                Field::Design(design) => factors.extend(design.levels_made_from(column)),
                Field::Codes { grouping, .. } if field.columns() == [column] => {
                    factors.push(&grouping.factors[0].labels[..]);
                }
                _ => {}
            }
        }
        let is_factor = self.is_factor(column) || (own.is_text() && own.numbers().is_err());
        if factors.is_empty() && !is_factor {
            return None;
        }
        let levels = own.levels();
        let in_order = factors.iter().find_map(|labels| {
            let places = levels.positions_in(labels).into_iter().collect::<Option<Vec<u32>>>()?;
            let mut placed: Vec<_> = places.into_iter().zip(levels.labels()).collect();
            placed.sort_unstable();
            Some(placed.into_iter().map(|(_, label)| label.clone()).collect())
        });
        let is_relabelled = factors.iter().any(|labels| labels.len() == levels.labels().len());
        in_order.or_else(|| (is_factor || is_relabelled).then(|| levels.labels().to_vec()))
    }

    /// The columns that are only ever added to something that is learnt, as an offset is.
    pub fn added_columns(&self) -> Vec<&str> {
        let program = self.program();
        let columns = |id: TermId| {
            program
                .fields_read([id])
                .into_iter()
                .flat_map(|field| program.fields[field.0].columns())
        };
        let (mut added, mut others) = (Vec::new(), Vec::new());
        let is_data = |id: &TermId| !program.term(*id).random && program.shape(*id).row;
        for id in program.reach(program.predictors(), |term| term.random) {
            let op = &program.term(id).op;
            let list = if is_operation(op, |x| x[0] + x[1]) { &mut added } else { &mut others };
            list.extend(op.operands().into_iter().filter(is_data).flat_map(columns));
        }
        added.retain(|name| !others.contains(name));
        added
    }
}
