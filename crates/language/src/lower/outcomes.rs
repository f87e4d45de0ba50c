//! Lets the graph's inputs stand for responses that are blank in a new table.

use std::sync::Arc;

use mixwell_graph::Expr;

use super::{Frame, Lowerer, Source};
use crate::program::TermId;

/// The response of one observed line, in the rows where it is to be drawn.
pub(crate) struct Outcome {
    /// The terms that read it, each with its element. With none, the term is 0 where it is drawn.
    pub terms: Vec<(TermId, Option<usize>)>,
    pub rows: Arc<[bool]>,
    /// Its elements in each row.
    pub width: usize,
}

impl<'g> Lowerer<'_, 'g> {
    /// From here on, the next inputs are these responses, row by row in all the new rows.
    pub fn expect(&mut self, outcomes: &[Outcome]) {
        let Some(new) = self.extension.filter(|_| !outcomes.is_empty()) else { return };
        self.known.clear();
        for &Outcome { ref terms, ref rows, width } in outcomes {
            let inputs = self.g.input(width * (new.rows.len - new.before));
            for &(term, element) in terms {
                let place = |row: usize| row.saturating_sub(new.before) * width;
                let places =
                    |element| (0..rows.len()).map(move |row| (place(row) + element) as u32);
                let values = element.map(|it| inputs.gather(&Vec::from_iter(places(it))));
                self.outcomes.insert(term, (rows.clone(), values));
            }
        }
    }

    /// The value of a term, with any response that is drawn in place of a blank one.
    pub(super) fn with_outcome(
        &self,
        frame: Frame,
        id: TermId,
        own: Vec<Expr<'g>>,
    ) -> Vec<Expr<'g>> {
        let Some((rows, values)) = self.outcomes.get(&id).filter(|_| frame.source == Source::New)
        else {
            return own;
        };
        let is_drawn = self.g.data(Vec::from_iter(frame.rows().map(|row| f64::from(rows[row]))));
        vec![is_drawn.select(values.map_or(self.g.scalar(0.0), |it| self.cut(frame, it)), own[0])]
    }
}
