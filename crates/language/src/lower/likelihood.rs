//! Lowers the observed lines and every `target +=`, in the rows that count.

use mixwell_graph::Expr;

use super::{Frame, Lowerer};
use crate::{ModelOptions, TemperedRow};

impl<'g> Lowerer<'_, 'g> {
    pub fn likelihood(&mut self, options: &ModelOptions) -> Expr<'g> {
        let (zero, count) =
            (self.g.scalar(0.0), self.program.observations.len() + self.program.targets.len());
        let terms = (0..count).flat_map(|place| self.likelihood_terms(place, options));
        terms.fold(zero, |total, terms| total + terms.sum())
    }

    /// The same with a placeholder for each of these parameters, and the placeholders.
    pub(super) fn likelihood_with_placeholders(
        &self,
        indices: &[usize],
        options: &ModelOptions,
    ) -> (Expr<'g>, Vec<Expr<'g>>) {
        let placeholders =
            Vec::from_iter(indices.iter().map(|&it| self.g.placeholder(self.parameter(it).len())));
        let mut parameters = self.parameters.clone();
        for (&index, &placeholder) in indices.iter().zip(&placeholders) {
            parameters.iter_mut().for_each(|all| all[index] = placeholder);
        }
        let mut lowerer = Lowerer { parameters, ..Lowerer::of_data(self.g, self.program) };
        (lowerer.likelihood(options), placeholders)
    }

    /// The vectors of terms that an observed line adds or, after those, a `target +=`.
    pub(super) fn likelihood_terms(
        &mut self,
        place: usize,
        options: &ModelOptions,
    ) -> Vec<Expr<'g>> {
        let (g, program) = (self.g, self.program);
        let down_rows = |terms: Expr<'g>, frame: Frame, tempered: Option<TemperedRow>| {
            let options = ModelOptions { tempered, ..options.clone() };
            if options.shares().next().is_none() {
                return terms.broadcast(frame.len);
            }
            let mut shares = vec![1.0; program.rows.len];
            options.shares().for_each(|(row, share)| shares[row as usize] = share);
            let shares = g.data(&shares[frame.start as usize..]);
            let terms = if options.thinned.is_empty() { terms } else { shares * terms };
            shares.select(terms, 0.0).broadcast(frame.len)
        };
        let Some(line) = program.observations.get(place) else {
            let target = program.targets[place - program.observations.len()];
            let term = program.term(target);
            let frame = Frame::fitted(program, term.lead_in);
            let counted = |&part| if term.shape.row { down_rows(part, frame, None) } else { part };
            return self.parts(frame, target).iter().map(counted).collect();
        };
        let frame = Frame::fitted(program, line.about.first_row);
        let terms = self.law(frame, &line.law, None).log_density(self.joined(frame, line.value));
        if !line.about.by_row {
            return vec![terms];
        }
        let mut all = vec![down_rows(terms, frame, options.tempered)];
        if let Some(TemperedRow { row, power, leeway }) = options.tempered
            && row as usize >= line.about.first_row
        {
            let frame = Frame { start: row as isize, len: 1, ..frame };
            let (law, value) = (self.law(frame, &line.law, None), self.joined(frame, line.value));
            all.push(g.scalar(power).mul_or_zero(law.log_density(value)));
            if leeway.is_finite() {
                all.push(law.clearance(value).lt(-leeway).select(f64::NEG_INFINITY, 0.0));
            }
        }
        all
    }
}
