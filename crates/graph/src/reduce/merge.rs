//! Rows that a term cannot tell apart, merged into one with a weight.

use super::rows::{Classes, order_by_group, restrict};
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
            None => sorted(graph, &rest),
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

/// The sum with the rows of each group together, if that makes gathers and scatters quicker.
fn sorted<'g>(graph: &'g Graph, terms: &[Term<'g>]) -> Expr<'g> {
    let Some(order) = order_by_group(&atoms(terms)) else { return Term::sum_all(graph, terms) };
    let moved = restrict(
        &terms.iter().flat_map(|term| [Some(term.column), term.atom]).flatten().collect::<Vec<_>>(),
        &order,
    );
    let term = |(term, moved): (&Term<'g>, &[Expr<'g>])| Term {
        factor: term.factor,
        column: moved[0],
        atom: Some(moved[1]),
    };
    Term::sum_all(graph, &terms.iter().zip(moved.chunks(2)).map(term).collect::<Vec<_>>())
}
