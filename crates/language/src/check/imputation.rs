//! Makes unknowns of the blank cells in a column that has a line of its own, and that the model also
//! reads. It writes the statements that a user could, with `blanks` and `fill_blanks`.

use foldhash::HashSet;
use mixwell_data::Table;
use mixwell_distributions::{Distribution, Outcome, Shape, family};
use mixwell_graph::Graph;

use crate::syntax::{Argument, Form, Statement, Syntax};

/// The functions whose value in a row cannot be had from that row's cells alone.
const SERIAL: [&str; 7] = ["lag", "filter", "convolve", "cumsum", "cumulative_sum", "recur", "ode"];

/// The statements, with each such column standing for its filled values.
pub(crate) fn with_unknown_cells(mut statements: Vec<Statement>, table: &Table) -> Vec<Statement> {
    let observed = |statement: &Statement| match statement {
        Statement::Tilde { left, param: false, .. } => left.name().map(String::from),
        _ => None,
    };
    for name in Vec::from_iter(statements.iter().filter_map(observed)) {
        let is_gappy = table.get(&name).is_some_and(|column| {
            column.first_missing().is_some() && !column.is_text() && column.numbers().is_ok()
        });
        let is_own = |it: &Statement| names_on_left(it).any(|own| own == name);
        let mut own = (0..statements.len()).filter(|&at| is_own(&statements[at]));
        let (true, Some(at), None) = (is_gappy, own.next(), own.next()) else { continue };
        let is_handled = statements.iter().any(|it| handles(it.sides().1, &name));
        if !is_handled && statements.iter().any(|it| it.sides().1.mentions(&name)) {
            impute(&mut statements, at, &name);
        }
    }
    statements
}

fn names_on_left(statement: &Statement) -> impl Iterator<Item = &str> {
    let items = statement.sides().0.into_iter().flat_map(Syntax::items);
    items.filter_map(|it| Some(it.indexed_name()?.0))
}

/// Whether the model says itself what becomes of the blanks in this column.
fn handles(syntax: &Syntax, name: &str) -> bool {
    let is_about = ["blanks", "is_blank", "fill_blanks"].iter().any(|it| syntax.is_call(it));
    let children = syntax.children();
    (is_about && children.first().is_some_and(|it| it.mentions(name)))
        || children.iter().any(|child| handles(child, name))
}

/// Whether the right of the last statement reads other rows, or an unknown in each row.
fn reaches_beyond_cells(statements: &[Statement]) -> bool {
    fn reads(syntax: &Syntax, names: &HashSet<&str>) -> bool {
        SERIAL.iter().any(|it| syntax.is_call(it))
            || syntax.name().is_some_and(|name| names.contains(name))
            || syntax.children().iter().any(|child| reads(child, names))
    }
    let (mut names, mut is_beyond) = (HashSet::default(), false);
    for statement in statements {
        let (left, right) = statement.sides();
        is_beyond = reads(right, &names) || left.is_some_and(|it| it.mentions("row"));
        let is_observed =
            matches!(statement, Statement::Tilde { left, .. } if left.name().is_some());
        names.extend(names_on_left(statement).filter(|_| is_beyond && !is_observed));
    }
    is_beyond
}

/// The constant density on the support of a continuous family, if its arguments do not move that.
fn flat_over(name: &str) -> Option<Syntax> {
    let family = family(name).filter(|it| it.outcome() == Outcome::Real)?;
    family.arguments.iter().all(|it| it.shape == Shape::Scalar).then_some(())?;
    let graph = Graph::new();
    let law = Distribution::new(
        &graph,
        family,
        family.arguments.iter().map(|_| graph.input(1)).collect(),
    );
    let ends = law.ends_within([None; 2]).map(|end| end.map(|it| it.number()));
    match ends {
        [None, None] => Some(Syntax::call("flat", [])),
        [Some(Some(0.0)), None] => Some(Syntax::call("half_flat", [])),
        [Some(Some(lower)), Some(Some(upper))] if upper - lower == 1.0 => {
            Some(Syntax::call("uniform", [lower.into(), upper.into()]))
        }
        _ => None,
    }
}

/// The line at `at` is the blank cells' prior if it can be. Otherwise they have a flat one, and the
/// line's density of them is a term of the likelihood.
fn impute(statements: &mut Vec<Statement>, at: usize, name: &str) {
    let Statement::Tilde { left, right: law, .. } = statements[at].clone() else { return };
    let placed = |mut syntax: Syntax| {
        fn place(syntax: &mut Syntax, span: crate::syntax::Span) {
            syntax.move_to(span);
            syntax.children_mut().into_iter().for_each(|child| place(child, span));
        }
        place(&mut syntax, left.span);
        syntax
    };
    let column = placed(Syntax::call("column", [Syntax::text(name)]));
    let of_column = |function: &str| Syntax::call(function, [column.clone()]);
    let cells = placed(Syntax::named(&format!("{name}_missing")).indexed([of_column("blanks")]));
    let filled = placed(Syntax::call("fill_blanks", [column.clone(), cells.clone()]));
    let prior = |right| Statement::Tilde { left: cells.clone(), right, param: true };
    let fill = Statement::Define { left: left.clone(), right: filled, local: true };
    let observe = Statement::Tilde { left: column.clone(), right: law.clone(), param: false };

    let first_use = statements[..=at].iter().position(|it| it.sides().1.mentions(name));
    if first_use.is_none() && !reaches_beyond_cells(&statements[..=at]) {
        statements.splice(at..=at, [prior(law), observe, fill]);
    } else if let Form::Call(called, span, arguments) = &law.form
        && let Some(flat) = flat_over(called)
    {
        let value = Argument { name: None, value: left.clone() };
        let arguments = [value].into_iter().chain(arguments.iter().cloned()).collect();
        let density = Syntax::from(Form::Call(format!("{called}_lpdf"), *span, arguments));
        let cases = [placed(of_column("is_blank")), density.at(law.span), placed(0.0.into())];
        let term = Statement::Target(Syntax::call("if_else", cases).at(law.span));
        statements.splice(at..=at, [observe, term]);
        let start = first_use.unwrap_or(at);
        statements.splice(start..start, [prior(placed(flat)), fill]);
    }
}
