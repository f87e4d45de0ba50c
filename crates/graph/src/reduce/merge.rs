//! Rows that a term cannot tell apart, merged into one with a weight.

use super::rows::{Classes, order_by_group, restrict};
use super::terms::Term;
use crate::expr::Expr;
use crate::shared::Index;

/// The sum of each term over `len` rows.
pub(super) fn sums<'g>(terms: &[Term<'g>], len: usize) -> Vec<Expr<'g>> {
    // Weights cost something, so merging must save a good part of the rows.
    let together = Classes::of(&atoms(terms), len, len * 2 / 3);
    let remaining = together.as_ref().map_or(len, |classes| classes.leaders.len());

    // Terms share their work if they stay on the same rows. One leaves only for far fewer.
    let (mut sums, mut rest) = (Vec::new(), Vec::new());
    for &term in terms {
        let alone = (terms.len() > 1).then(|| Classes::of(&atoms(&[term]), len, remaining / 4));
        match alone.flatten() {
            Some(classes) => sums.extend(merged(&[term], &classes)),
            None => rest.push(term),
        }
    }
    sums.extend(match together {
        Some(classes) => merged(&rest, &classes),
        None => sorted(&rest),
    });
    sums
}

/// The sum of `rows` within each group, if a good part of them are like others in their groups.
pub(super) fn by_group<'g>(rows: Expr<'g>, groups: &Index) -> Option<Expr<'g>> {
    let limit = rows.len() * 2 / 3;
    let mut classes = Classes::of(&[rows], rows.len(), limit)?;
    classes.refine(|row| groups[row].into(), limit)?;
    let Classes { of_row, leaders } = classes;
    let counts = rows.graph().scalar(1.0).scatter(&of_row, leaders.len());
    let own = Vec::from_iter(leaders.iter().map(|&row| groups[row as usize]));
    Some((restrict(&[rows], &leaders)[0] * counts).scatter(&own, groups.bins))
}

fn atoms<'g>(terms: &[Term<'g>]) -> Vec<Expr<'g>> {
    terms.iter().filter_map(|term| term.atom).collect()
}

fn merged<'g>(terms: &[Term<'g>], classes: &Classes) -> Vec<Expr<'g>> {
    let term = |(term, atom): (&Term<'g>, Expr<'g>)| Term {
        factor: term.factor,
        column: term.column.scatter(&classes.of_row, classes.leaders.len()),
        atom: Some(atom),
    };
    let kept = restrict(&atoms(terms), &classes.leaders);
    Term::sums(&terms.iter().zip(kept).map(term).collect::<Vec<_>>())
}

/// The sums with the rows of each group together, if that makes gathers and scatters quicker.
fn sorted<'g>(terms: &[Term<'g>]) -> Vec<Expr<'g>> {
    let Some(order) = order_by_group(&atoms(terms)) else { return Term::sums(terms) };
    let moved = restrict(
        &terms.iter().flat_map(|term| [Some(term.column), term.atom]).flatten().collect::<Vec<_>>(),
        &order,
    );
    let term = |(term, moved): (&Term<'g>, &[Expr<'g>])| Term {
        factor: term.factor,
        column: moved[0],
        atom: Some(moved[1]),
    };
    Term::sums(&terms.iter().zip(moved.chunks(2)).map(term).collect::<Vec<_>>())
}
