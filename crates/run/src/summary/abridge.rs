//! Which rows of a long summary to show.

use crate::Fit;

/// The fewest elements shown of a variable that has that many.
const LEAST_SHARE: usize = 4;

impl Fit {
    /// About `rows` columns that stand for the run, in order. Small variables are shown whole, and
    /// the larger ones share what is left: their first elements, and the one that mixes worst.
    pub fn highlights(&self, rows: usize) -> Vec<usize> {
        let sizes: Vec<usize> = self.variables().iter().map(|variable| variable.size()).collect();
        let fits = |share: &usize| sizes.iter().map(|size| size.min(share)).sum::<usize>() <= rows;
        let share = (LEAST_SHARE..=rows).take_while(fits).last().unwrap_or(LEAST_SHARE);
        // One long variable should not fill the screen just because there is room.
        let share = if sizes.iter().sum::<usize>() <= rows { share } else { share.min(rows / 4) };
        let share = share.max(LEAST_SHARE);
        let ess = |column: usize| match self.diagnostics()[column] {
            figures if figures.constant => f64::INFINITY,
            figures if figures.ess_bulk.is_nan() => 0.0,
            figures => figures.ess_bulk.min(figures.ess_tail),
        };
        let mut shown = Vec::new();
        for (_, columns) in self.layout() {
            shown.extend(columns.clone().take(share - 1));
            shown.extend(columns.skip(share - 1).min_by(|&a, &b| ess(a).total_cmp(&ess(b))));
        }
        shown
    }
}
