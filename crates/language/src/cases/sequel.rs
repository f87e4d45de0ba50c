//! Whether a new table goes on from the fitted series, and the rows of both together if it does.

use mixwell_data::Table;
use mixwell_system::Shared;

use super::bind::Bound;
use crate::error::Result;
use crate::program::{Field, NO_ROW, Op, Program, Standing, TermId};

/// How the rows of `new` stand to the fitted series. Times say so, if there are any. Without them, a
/// table with no responses follows series that it could not start by itself.
pub(super) fn standing(program: &Program, fitted: &Table, new: &Table) -> Standing {
    let roots = || program.predictors().chain(program.row_priors());
    let sequences = program.fields_read(roots()).into_iter().map(|id| &program.fields[id.0]);
    let timed = sequences.filter_map(|field| match field {
        Field::Earlier(sequence, _) if sequence.time.is_some() => Some(sequence),
        _ => None,
    });
    if let Some(standing) = timed.map(|sequence| sequence.standing(fitted, new)).max() {
        return standing;
    }
    let mut serial = program.reach(roots(), |_| true);
    serial.retain(|&id| program.term(id).is_serial());
    if serial.is_empty() {
        return Standing::Apart;
    }
    serial.retain(|&id| program.assumes_order(program.term(id)));
    let responses = program.columns_needed(program.all_lines().iter().map(|line| line.value));
    let is_blank = |name: &&str| {
        new.get(name).is_none_or(|column| (0..new.rows()).all(|row| column.is_missing(row)))
    };
    let lagged = program.fields_read(serial.clone()).into_iter();
    let is_lagged =
        lagged.flat_map(|it| program.fields[it.0].columns()).any(|it| responses.contains(&it));
    match (is_lagged || is_latent(program, serial)) && responses.iter().all(is_blank) {
        true => Standing::After,
        false => Standing::Among,
    }
}

/// Whether any of these terms is made of an unknown in each row.
fn is_latent(program: &Program, terms: Vec<TermId>) -> bool {
    let by_row = program.reach(terms, |term| term.shape.row);
    by_row.into_iter().any(|id| matches!(program.term(id).op, Op::Spread(_)))
}

/// Whether the predictions read a series of unknowns, or a Markov chain.
pub(super) fn has_latent_series(program: &Program) -> bool {
    let mut serial = program.reach(program.predictors().chain(program.row_priors()), |_| true);
    serial.retain(|&id| program.term(id).is_serial());
    is_latent(program, serial)
}

impl Bound {
    /// Puts the fitted rows before the new ones, and links each series across the join.
    pub fn prepend(&mut self, program: &Program, fitted: &Table, new: &Table) -> Result<()> {
        let (extension, before) = (&mut self.extension, program.rows.len);
        for (id, parts) in extension.rows.fields.iter_mut().enumerate() {
            let gaps = &mut self.gaps[id];
            if let (Field::Earlier(sequence, link), [links]) = (&program.fields[id], &mut parts[..])
            {
                *links = match gaps {
                    Some(_) => vec![NO_ROW; before + new.rows()].into(),
                    None => sequence.earlier(&[fitted, new], *link)?,
                };
            } else {
                for (part, own) in parts.iter_mut().zip(&program.rows.fields[id]) {
                    *part = own.iter().chain(part.iter()).copied().collect::<Shared<f64>>();
                }
            }
            *gaps = gaps.as_ref().map(|own| [&vec![false; before], &own[..]].concat().into());
        }
        extension.rows.len += before;
        (extension.places, extension.before) = ((0..extension.rows.len).collect(), before);
        Ok(())
    }
}
