//! Computes R's arithmetic on columns, as in `log(x)` or `I(age > 65)`.

use mixwell_data::{Column, LabelIndex, Table};
use mixwell_numerics::first_where;
use mixwell_system::Shared;

use super::moments::{mean, quantile, sd, sorted};
use crate::regression::error::Result;
use crate::regression::syntax::{Kind, Node, Operator};

/// One value for each row, or one for all of them.
type Values = Shared<f64>;

const FUNCTIONS: &str = "log, log2, log10, log1p, exp, sqrt, abs, sin, cos, floor, ceiling, \
    ifelse, pmin, pmax, I, scale, center, mean, sd, median, min, max; and, as whole terms, factor, \
    relevel, poly, bs, ns and s";

/// The column that `node` names, which must be complete, or else its computed values.
pub(in crate::regression) fn column(node: &Node, table: &Table) -> Result<Column> {
    let Kind::Name(name) = &node.bare().kind else {
        return Ok(Column::from_numbers(node.to_string(), numbers(node, table)?));
    };
    let column = table.column(name).map_err(|error| node.error(error))?;
    match column.first_missing() {
        Some(row) => Err(node.error(column.error(row, "the value is missing"))),
        None => Ok(column.clone()),
    }
}

/// The value of a frozen `node` in each row, all finite.
pub(in crate::regression) fn numbers(node: &Node, table: &Table) -> Result<Values> {
    let values = evaluate(node, table)?;
    // A column has been checked by now.
    if !matches!(node.kind, Kind::Name(_))
        && let Some(row) =
            first_where(&values, |value| !value.is_finite()).filter(|&row| row < table.rows())
    {
        let what = if values[row].is_nan() { "undefined" } else { "infinite" };
        let (file, row) = (table.source(), table.row_number(row));
        return Err(node.error(format!("{file}, row {row}: `{node}` is {what}")));
    }
    Ok(if values.len() == table.rows() { values } else { vec![values[0]; table.rows()].into() })
}

/// `node` with every summary of a whole column replaced by its value in `table`, so that what is
/// left treats each row alone.
pub(in crate::regression) fn frozen(node: &Node, table: &Table) -> Result<Node> {
    let mut node = node.clone();
    freeze(&mut node, table)?;
    Ok(node)
}

fn freeze(node: &mut Node, table: &Table) -> Result<()> {
    node.children_mut().into_iter().try_for_each(|child| freeze(child, table))?;
    let number = |value| node.with(Kind::Number(value));
    let summary = |of: fn(&[f64]) -> f64| Ok(number(of(&numbers(node.argument()?, table)?)));
    *node = match node.function() {
        Some("mean") => summary(mean)?,
        Some("sd") => summary(sd)?,
        Some("median") => summary(|x| quantile(&sorted(x), 0.5))?,
        Some("min") => summary(|x| x.iter().copied().fold(f64::INFINITY, f64::min))?,
        Some("max") => summary(|x| x.iter().copied().fold(f64::NEG_INFINITY, f64::max))?,
        Some("center") => node.argument()?.inside("I").combine(Operator::Minus, summary(mean)?),
        Some("scale") => {
            let (x, [_, centre, scale]) = node.arguments(["x", "center", "scale"])?;
            // Each is TRUE for the column's own figure, FALSE for none, or a number.
            let choose = |given: Option<&Node>, own: f64, none: f64| match given
                .map(|it| (it, it.truth()))
            {
                None | Some((_, Ok(true))) => Ok(own),
                Some((_, Ok(false))) => Ok(none),
                Some((given, Err(_))) => given.number(),
            };
            let values = numbers(x, table)?;
            let centre = choose(centre, mean(&values), 0.0)?;
            let squares: f64 = values.iter().map(|x| (x - centre).powi(2)).sum();
            let scale = choose(scale, (squares / (values.len() - 1) as f64).sqrt(), 1.0)?;
            if !scale.is_normal() {
                return Err(node.error(format!("`{x}` does not vary, so it cannot be scaled")));
            }
            x.inside("I")
                .combine(Operator::Minus, number(centre))
                .combine(Operator::Divide, number(scale))
        }
        _ => return Ok(()),
    };
    Ok(())
}

fn evaluate(node: &Node, table: &Table) -> Result<Values> {
    match &node.kind {
        Kind::Number(value) => Ok([*value].into()),
        Kind::Truth(truth) => Ok([f64::from(*truth)].into()),
        Kind::Name(name) if name == "pi" && table.get(name).is_none() => {
            Ok([std::f64::consts::PI].into())
        }
        Kind::Name(_) => column(node, table)?.numbers().map_err(|error| node.error(error)),
        Kind::Brackets(inner) => evaluate(inner, table),
        Kind::Negate(inner) => Ok(map(&evaluate(inner, table)?, |x| -x)),
        Kind::Not(inner) => Ok(map(&evaluate(inner, table)?, |x| truth(x == 0.0, x))),
        Kind::Chain(first, rest) => match &rest[..] {
            [(Operator::In, levels)] => membership(first, &levels.elements(), true, table),
            [
                (
                    operator @ (Operator::Equal | Operator::NotEqual),
                    level @ Node { kind: Kind::Text(_), .. },
                ),
            ] => membership(first, &[level], *operator == Operator::Equal, table),
            _ => rest.iter().try_fold(evaluate(first, table)?, |left, (operator, right)| {
                let apply = arithmetic(*operator).ok_or_else(|| {
                    node.error(format!("`{}` is not arithmetic", operator.symbol()))
                })?;
                Ok(zip(&left, &evaluate(right, table)?, apply))
            }),
        },
        Kind::Call(function, _) => call(function, node, table),
        Kind::Text(_) => Err(node
            .error("expected numbers, not text")
            .help("text is for comparing, as in arm == \"a\"")),
        Kind::Dot => Err(node.error("`.` cannot stand here").help("name the columns")),
    }
}

fn call(function: &str, node: &Node, table: &Table) -> Result<Values> {
    let unary: fn(f64) -> f64 = match function {
        "I" | "as.numeric" => return evaluate(node.argument()?, table),
        "log" => {
            let (x, [_, base]) = node.arguments(["x", "base"])?;
            let divisor = base.map_or(Ok(1.0), |base| base.number().map(f64::ln))?;
            return Ok(map(&evaluate(x, table)?, |x| x.ln() / divisor));
        }
        "pmin" | "pmax" => {
            let [x, y] = node.all_arguments(["x", "y"])?;
            let pick = if function == "pmin" { f64::min } else { f64::max };
            let keep_nan =
                |a: f64, b: f64| if a.is_nan() || b.is_nan() { f64::NAN } else { pick(a, b) };
            return Ok(zip(&evaluate(x, table)?, &evaluate(y, table)?, keep_nan));
        }
        "ifelse" => {
            let [test, yes, no] = node.all_arguments(["test", "yes", "no"])?;
            let (test, yes, no) =
                (numbers(test, table)?, evaluate(yes, table)?, evaluate(no, table)?);
            let branch = |row: usize| if test[row] == 0.0 { &no } else { &yes };
            return Ok((0..test.len()).map(|row| branch(row)[row % branch(row).len()]).collect());
        }
        "log2" => f64::log2,
        "log10" => f64::log10,
        "log1p" => f64::ln_1p,
        "exp" => f64::exp,
        "sqrt" => f64::sqrt,
        "abs" => f64::abs,
        "sin" => f64::sin,
        "cos" => f64::cos,
        "floor" => f64::floor,
        "ceiling" => f64::ceil,
        _ => {
            let error = node.error(format!("`{function}` is not a function that can stand here"));
            return Err(error.help(format!("formulas have {FUNCTIONS}")));
        }
    };
    Ok(map(&evaluate(node.argument()?, table)?, unary))
}

fn arithmetic(operator: Operator) -> Option<fn(f64, f64) -> f64> {
    Some(match operator {
        Operator::Plus => |a, b| a + b,
        Operator::Minus => |a, b| a - b,
        Operator::Times => |a, b| a * b,
        Operator::Divide => |a, b| a / b,
        Operator::Power => f64::powf,
        Operator::Equal => |a, b| truth(a == b, a + b),
        Operator::NotEqual => |a, b| truth(a != b, a + b),
        Operator::Less => |a, b| truth(a < b, a + b),
        Operator::LessOrEqual => |a, b| truth(a <= b, a + b),
        Operator::Greater => |a, b| truth(a > b, a + b),
        Operator::GreaterOrEqual => |a, b| truth(a >= b, a + b),
        Operator::And => |a, b| truth(a != 0.0 && b != 0.0, a + b),
        Operator::Bar | Operator::DoubleBar => |a, b| truth(a != 0.0 || b != 0.0, a + b),
        Operator::Tilde | Operator::In | Operator::Colon => return None,
    })
}

/// 1 or 0, unless the `operands` were undefined: a comparison must not hide that.
fn truth(holds: bool, operands: f64) -> f64 {
    if operands.is_nan() { f64::NAN } else { f64::from(holds) }
}

/// Whether each row's label is (or, if not `wanted`, is not) one of `levels`.
fn membership(of: &Node, levels: &[&Node], wanted: bool, table: &Table) -> Result<Values> {
    let labels = levels.iter().map(|level| level.label()).collect::<Result<Vec<_>>>()?;
    let found = column(of, table)?.levels();
    let positions = found.positions_in(&labels);
    Ok(found
        .codes()
        .iter()
        .map(|&code| f64::from(positions[code as usize].is_some() == wanted))
        .collect())
}

/// Refuses a comparison with a level that the training table lacks, which is a misspelling.
pub(in crate::regression) fn check_compared_levels(node: &Node, table: &Table) -> Result<()> {
    let compared =
        [Operator::Equal, Operator::NotEqual, Operator::In].into_iter().find_map(|o| node.split(o));
    let Some((of, levels)) = compared.filter(|(of, _)| matches!(of.kind, Kind::Name(_))) else {
        return node
            .children()
            .into_iter()
            .try_for_each(|child| check_compared_levels(child, table));
    };
    for level in levels.elements() {
        if let Kind::Text(label) = &level.kind {
            let known = column(of, table)?.levels();
            if LabelIndex::new(known.labels()).find(label).is_none() {
                let help = format!("its levels are {}", super::listing(known.labels()));
                return Err(level.error(format!("`{of}` has no level `{label}`")).help(help));
            }
        }
    }
    Ok(())
}

pub(in crate::regression) fn map(values: &[f64], f: impl Fn(f64) -> f64) -> Values {
    values.iter().map(|&x| f(x)).collect()
}

pub(in crate::regression) fn zip(
    left: &[f64],
    right: &[f64],
    f: impl Fn(f64, f64) -> f64,
) -> Values {
    match (left, right) {
        (&[a], _) => map(right, |b| f(a, b)),
        (_, &[b]) => map(left, |a| f(a, b)),
        _ => left.iter().zip(right).map(|(&a, &b)| f(a, b)).collect(),
    }
}
