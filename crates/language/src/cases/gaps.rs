//! Which rows of a new table lack a value, once blank cells have spread through lags.

use std::sync::Arc;

use foldhash::HashMap;

use super::bind::Bound;
use crate::lower::Outcome;
use crate::program::{Op, Program, TermId, in_series};

/// True for each row that has no value. `None` if all have one.
pub(super) type Gaps = Option<Arc<[bool]>>;

fn either(a: Gaps, b: Gaps) -> Gaps {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.iter().zip(b.iter()).map(|(a, b)| a | b).collect()),
        (a, b) => a.or(b),
    }
}

pub(super) fn of_terms(
    program: &Program,
    roots: &[TermId],
    bound: &Bound,
    drawn: &[Outcome],
) -> Gaps {
    let (rows, fields) = (&bound.extension.rows, &bound.gaps);
    fields.iter().flatten().next()?;
    let mut known: HashMap<TermId, Gaps> = HashMap::default();
    let at_hand = |op: &Op| !matches!(op, Op::SumRows(..) | Op::PerLevel(..));
    for id in program.reach(roots.iter().copied(), |term| at_hand(&term.op)) {
        let term = program.term(id);
        let of = |id: &TermId| known.get(id).cloned().flatten();
        let moved = |source: &TermId, from: &dyn Fn(usize) -> Option<usize>| {
            of(source)
                .map(|gaps| (0..rows.len).map(|row| from(row).is_some_and(|it| gaps[it])).collect())
        };
        let all = || term.op.operands().iter().map(of).fold(None, either);
        let gaps = match &term.op {
            Op::Field(field) => fields[field.0].clone(),
            Op::Lag(source, back, _) => moved(source, &|row| row.checked_sub(*back)),
            Op::LagWithin(source, earlier, _) => {
                let Op::Field(field) = program.term(*earlier).op else { continue };
                let from = |row: usize| Some(rows.fields[field.0][0][row]).filter(|&it| it >= 0.0);
                either(moved(source, &|row| from(row).map(|it| it as usize)), of(earlier))
            }
            op if let Some(earlier) = op.chain() => all().map(|gaps| {
                let Op::Field(field) = program.term(earlier).op else { return gaps };
                let (mut spread, mut is_spoilt) = (gaps.to_vec(), false);
                for (row, place) in in_series(&rows.fields[field.0][0]) {
                    is_spoilt = gaps[row] || (is_spoilt && place > 0);
                    spread[row] = is_spoilt;
                }
                spread.into()
            }),
            _ if term.is_serial() => all().map(|gaps| {
                let first = gaps.iter().position(|&gap| gap).unwrap_or(rows.len);
                (0..rows.len).map(|row| row >= first).collect()
            }),
            _ => all(),
        };
        let gaps = match drawn.iter().find(|it| it.terms.iter().any(|term| term.0 == id)) {
            Some(drawn) => {
                gaps.map(|it| it.iter().zip(&*drawn.rows).map(|(a, b)| a & !b).collect())
            }
            None => gaps,
        };
        known.insert(id, gaps);
    }
    roots.iter().map(|root| known.get(root).cloned().flatten()).fold(None, either)
}
