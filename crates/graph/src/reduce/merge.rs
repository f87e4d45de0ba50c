//! Rows that a term cannot tell apart, merged into one with a weight.

use super::rows::{Classes, restrict};
use super::terms::Term;
use crate::expr::Expr;
use crate::graph::Graph;

/// The sum of terms over `len` rows.
pub(super) fn sum<'g>(graph: &'g Graph, terms: &[Term<'g>], len: usize) -> Expr<'g> {
    // Weights cost something, so merging must save a good part of the rows.
    let together = Classes::of(&atoms(terms), len, len * 2 / 3);
    let remaining = together.as_ref().map_or(len, |classes| classes.leaders.len());

    // Terms share their work if they stay on the same rows. One leaves only for far fewer.
    let (mut total, mut rest) = (graph.scalar(0.0), Vec::new());
    for &term in terms {
        let alone = (terms.len() > 1).then(|| Classes::of(&atoms(&[term]), len, remaining / 4));
        match alone.flatten() {
            Some(classes) => total = total + merged(graph, &[term], &classes),
            None => rest.push(term),
        }
    }
    total
        + match together {
            Some(classes) => merged(graph, &rest, &classes),
            None => Term::sum_all(graph, &rest),
        }
}

fn atoms<'g>(terms: &[Term<'g>]) -> Vec<Expr<'g>> {
    terms.iter().filter_map(|term| term.atom).collect()
}

fn merged<'g>(graph: &'g Graph, terms: &[Term<'g>], classes: &Classes) -> Expr<'g> {
    let term = |(term, atom): (&Term<'g>, Expr<'g>)| Term {
        factor: term.factor,
        column: term.column.scatter(&classes.of_row, classes.leaders.len()),
        atom: Some(atom),
    };
    let kept = restrict(&atoms(terms), &classes.leaders);
    Term::sum_all(graph, &terms.iter().zip(kept).map(term).collect::<Vec<_>>())
}
