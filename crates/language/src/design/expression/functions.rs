//! R's functions of single values, and those that write out a vector.

use std::f64::consts::SQRT_2;

use mixwell_data::{Column, LabelIndex};
use mixwell_system::Shared;

use super::operators::by_level;
use super::training::{LONGEST_VECTOR, too_long};
use super::{Binary, Expression, Source, Training, Type, numeric, recycled};
use crate::design::syntax::Node;
use crate::error::Result;

fn unary(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name {
        "log2" => f64::log2,
        "log10" => f64::log10,
        "log1p" => f64::ln_1p,
        "exp" => f64::exp,
        "expm1" => f64::exp_m1,
        "sqrt" => f64::sqrt,
        "abs" => f64::abs,
        "sign" => |x| if x == 0.0 { 0.0 } else { x.signum() },
        "floor" => f64::floor,
        "ceiling" => f64::ceil,
        "trunc" => f64::trunc,
        "sin" => f64::sin,
        "cos" => f64::cos,
        "tan" => f64::tan,
        "asin" => f64::asin,
        "acos" => f64::acos,
        "atan" => f64::atan,
        "sinh" => f64::sinh,
        "cosh" => f64::cosh,
        "tanh" => f64::tanh,
        "asinh" => f64::asinh,
        "atanh" => f64::atanh,
        "lgamma" => libm::lgamma,
        "plogis" => |x| 1.0 / (1.0 + (-x).exp()),
        "qlogis" => |p| (p / (1.0 - p)).ln(),
        "pnorm" => |x| 0.5 * libm::erfc(-x / SQRT_2),
        _ => return None,
    })
}

/// The nearer of the two neighbours that have `digits` decimals, and the even one in a tie.
fn round(x: f64, digits: f64) -> f64 {
    let unit = 10f64.powf(digits);
    let (below, above) = ((x * unit).floor(), (x * unit).ceil());
    match (x - below / unit).partial_cmp(&(above / unit - x)) {
        None => x,
        Some(nearer) if nearer.is_lt() || (nearer.is_eq() && below % 2.0 == 0.0) => below / unit,
        Some(_) => above / unit,
    }
}

fn signif(x: f64, digits: f64) -> f64 {
    let decimals = digits.max(1.0) - 1.0 - x.abs().log10().floor();
    match 10f64.powf(decimals.abs()) {
        unit if !unit.is_finite() => x,
        unit if decimals >= 0.0 => (x * unit).round_ties_even() / unit,
        unit => (x / unit).round_ties_even() * unit,
    }
}

impl Training<'_> {
    pub(super) fn function(&self, name: &str, call: &Node) -> Result<Option<Expression>> {
        let compiled = match name {
            "I" => self.expression(call.argument()?),
            "as.numeric" | "as.double" => self.as_numeric(call, |x| x),
            "as.integer" => self.as_numeric(call, f64::trunc),
            "as.logical" => self.map(call, Type::Truth, call.argument()?, |x| {
                1.0 - super::operators::equal(x, 0.0)
            }),
            "log" => {
                let (x, [_, base]) = call.arguments(["x", "base"])?;
                let base = base.map(|base| self.number(base)).transpose()?;
                self.map(call, Type::Number, x, move |x| match base {
                    None => x.ln(),
                    Some(2.0) => x.log2(),
                    Some(10.0) => x.log10(),
                    Some(base) => x.ln() / base.ln(),
                })
            }
            "round" | "signif" => {
                let (x, [_, digits]) = call.arguments(["x", "digits"])?;
                let (function, usual): (Binary, _) =
                    if name == "round" { (round, 0.0) } else { (signif, 6.0) };
                let digits = digits.map_or(Ok(usual), |digits| self.number(digits))?.round();
                self.map(call, Type::Number, x, move |x| function(x, digits))
            }
            "pmin" | "pmax" => {
                let (mut operands, [x, y, _]) = call.variadic(["x", "y", "na.rm"])?;
                operands.extend(x.into_iter().chain(y));
                // Unlike `f64::min`, these keep a NaN.
                let pick: Binary = match name {
                    "pmin" => |a, b| if a < b || a.is_nan() { a } else { b },
                    _ => |a, b| if a > b || a.is_nan() { a } else { b },
                };
                self.fold(
                    call,
                    Type::Number,
                    self.expressions(&operands)?,
                    vec![pick; operands.len()],
                )
            }
            "ifelse" => self.choice(call),
            "c" => self.concatenation(call),
            "seq" => {
                let names = ["from", "to", "by", "length.out"];
                let [Some(from), Some(to), by, length] = call.optional_arguments(names)? else {
                    return Err(call.error("expected seq(from, to, by)"));
                };
                let (from, to) = (self.number(from)?, self.number(to)?);
                let step = match (by, length) {
                    (Some(by), _) => self.number(by)?,
                    (_, Some(length)) => {
                        (to - from) / (self.count(length, LONGEST_VECTOR)? - 1) as f64
                    }
                    _ => (to - from).signum(),
                };
                self.sequence(call, from, to, step)
            }
            "is.na" => Err(call
                .error("a row with a missing cell is never fitted, so `is.na` could not be true")
                .help("fill in the column, and add one that marks the filled rows")),
            _ => match unary(name) {
                Some(function) => self.map(call, Type::Number, call.argument()?, function),
                None => return Ok(None),
            },
        };
        compiled.map(Some)
    }

    /// A factor gives the places of its levels, and text the numbers that it spells.
    fn as_numeric(&self, call: &Node, then: fn(f64) -> f64) -> Result<Expression> {
        let x = self.expression(call.argument()?)?;
        let is_categorical = x.values(self.kept)?.kind() == mixwell_data::Kind::Categorical;
        let by_place = match x.kind {
            Type::Factor { .. } => true,
            _ => matches!(x.source, Source::Column) && is_categorical && self.has_words(&x),
        };
        let levels = by_place.then(|| self.levels(&x)).transpose()?;
        self.derived(call, Type::Number, vec![x], move |x, table| {
            let values = match (&levels, &x[0].source) {
                (Some(levels), _) => {
                    let index = LabelIndex::new(levels);
                    let place = |it: &str| index.find(it).map_or(f64::NAN, |at| f64::from(at + 1));
                    by_level(&x[0].raw_levels(table)?, place)
                }
                (None, Source::Rows(_) | Source::Constant(_)) if x[0].is_labelled() => {
                    by_level(&x[0].raw_levels(table)?, |label| label.parse().unwrap_or(f64::NAN))
                }
                _ => x[0].raw_numbers(table)?,
            };
            Ok(numeric(values.iter().map(|&x| then(x)).collect::<Shared<f64>>()))
        })
    }

    /// The type that holds all of `parts`: text if any has words, and a truth only if all are.
    fn common_type(&self, parts: &[Expression]) -> Type {
        match parts.iter().all(|part| part.kind == Type::Truth) {
            _ if parts.iter().any(|part| self.has_words(part)) => Type::Text,
            true => Type::Truth,
            false => Type::Number,
        }
    }

    fn choice(&self, call: &Node) -> Result<Expression> {
        let operands = self.expressions(&call.all_arguments(["test", "yes", "no"])?)?;
        let kind = self.common_type(&operands[1..]);
        let is_text = kind == Type::Text;
        self.derived(call, kind, operands, move |x, table| {
            let test = x[0].raw_numbers(table)?;
            let rows =
                0..if x.iter().all(|it| it.columns.is_empty()) { test.len() } else { table.rows() };
            let branch = |row| {
                Some(recycled(&test, row))
                    .filter(|it| !it.is_nan())
                    .map(|it| usize::from(it == 0.0))
            };
            if is_text {
                let branches = [x[1].raw_levels(table)?, x[2].raw_levels(table)?];
                let label = |row| {
                    let levels = &branches[branch(row)?];
                    levels.label(row % levels.codes().len())
                };
                return Ok(Column::from_optional_text("", rows.map(label)));
            }
            let branches = [x[1].raw_numbers(table)?, x[2].raw_numbers(table)?];
            let value = |row| branch(row).map_or(f64::NAN, |it| recycled(&branches[it], row));
            Ok(numeric(rows.map(value).collect::<Shared<f64>>()))
        })
    }

    fn concatenation(&self, call: &Node) -> Result<Expression> {
        let parts = self.expressions(&call.children())?;
        if parts.is_empty() || parts.iter().any(|part| !part.columns.is_empty()) {
            return Err(call.error("`c` takes one or more fixed values"));
        }
        let kind = self.common_type(&parts);
        let values = if kind == Type::Text {
            let labels = parts.iter().map(|part| self.labels_of(part));
            Column::from_text("", labels.collect::<Result<Vec<_>>>()?.concat())
        } else {
            let numbers = parts.iter().map(|part| Ok(part.raw_numbers(self.all)?.to_vec()));
            numeric(numbers.collect::<Result<Vec<_>>>()?.concat())
        };
        Ok(Expression::constant(call, kind, values))
    }

    /// The numbers from `from` in steps of `step`, as far as `to`.
    pub(super) fn sequence(
        &self,
        node: &Node,
        from: f64,
        to: f64,
        step: f64,
    ) -> Result<Expression> {
        // The slack keeps the end of `seq(0, 0.3, 0.1)`.
        let steps = ((to - from) / step + 1e-10).floor();
        if !step.is_finite() || !(0.0..LONGEST_VECTOR as f64).contains(&steps) {
            return Err(too_long(node));
        }
        let value = |i| (from + i as f64 * step).clamp(from.min(to), from.max(to));
        let values: Vec<f64> = (0..=steps as usize).map(value).collect();
        Ok(Expression::constant(node, Type::Number, numeric(values)))
    }
}
