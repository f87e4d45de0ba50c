//! R's operators: arithmetic, comparisons, `%in%` and `1:3`.

use mixwell_data::{LabelIndex, Levels, Table};
use mixwell_system::Shared;

use super::{Binary, Expression, Source, Training, Type, numeric, recycled};
use crate::design::syntax::{Kind, Node, Operator};
use crate::error::{Result, listed};

/// 1 or 0, unless an operand is undefined: a comparison must not hide that.
fn truth(holds: bool, a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { f64::from(holds) }
}

pub(super) fn equal(a: f64, b: f64) -> f64 {
    truth(a == b, a, b)
}

/// The remainder with the sign of the divisor.
fn modulo(a: f64, b: f64) -> f64 {
    match a % b {
        rest if rest != 0.0 && (rest < 0.0) != (b < 0.0) => rest + b,
        rest => rest,
    }
}

/// The function of an operator on numbers, and what it gives.
fn arithmetic(operator: Operator) -> Option<(Binary, Type)> {
    use Type::{Number, Truth};
    Some(match operator {
        Operator::Plus => (|a, b| a + b, Number),
        Operator::Minus => (|a, b| a - b, Number),
        Operator::Times => (|a, b| a * b, Number),
        Operator::Divide => (|a, b| a / b, Number),
        Operator::Power => (f64::powf, Number),
        Operator::Modulo => (modulo, Number),
        Operator::Quotient => (|a, b| ((a - modulo(a, b)) / b).round(), Number),
        Operator::Equal => (equal, Truth),
        Operator::NotEqual => (|a, b| truth(a != b, a, b), Truth),
        Operator::Less => (|a, b| truth(a < b, a, b), Truth),
        Operator::LessOrEqual => (|a, b| truth(a <= b, a, b), Truth),
        Operator::Greater => (|a, b| truth(a > b, a, b), Truth),
        Operator::GreaterOrEqual => (|a, b| truth(a >= b, a, b), Truth),
        Operator::And => (|a, b| truth(a != 0.0 && b != 0.0, a, b), Truth),
        Operator::Bar | Operator::DoubleBar => (|a, b| truth(a != 0.0 || b != 0.0, a, b), Truth),
        Operator::Semicolon | Operator::Tilde | Operator::In | Operator::Colon => return None,
    })
}

/// For each row, `value` of its level; NaN if it has none.
pub(super) fn by_level(levels: &Levels, value: impl Fn(&str) -> f64) -> Shared<f64> {
    let values: Vec<f64> = levels.labels().iter().map(|label| value(label)).collect();
    levels.codes().iter().map(|&code| *values.get(code as usize).unwrap_or(&f64::NAN)).collect()
}

impl Training<'_> {
    pub(super) fn chain(
        &self,
        node: &Node,
        first: &Node,
        rest: &[(Operator, Node)],
    ) -> Result<Expression> {
        match rest {
            [(Operator::Colon, last)] => {
                let (from, to) = (self.number(first)?, self.number(last)?);
                return self.sequence(node, from, to, (to - from).signum());
            }
            [(Operator::In, set)] => return self.membership(node, first, set),
            [before @ .., (Operator::In, set)] if before.iter().all(|it| it.0 != Operator::In) => {
                let left = node.with(Kind::Chain(first.clone().into(), before.into()));
                return self.membership(node, &left, set);
            }
            _ => {}
        }
        let function = |&(operator, _): &(Operator, Node)| {
            let problem = || node.error(format!("`{}` cannot stand here", operator.symbol()));
            arithmetic(operator).ok_or_else(problem)
        };
        let (functions, kinds): (Vec<_>, Vec<_>) =
            rest.iter().map(function).collect::<Result<_>>()?;
        let operands = self.expressions(&node.children())?;
        match rest {
            [(operator, _)]
                if operator.compares() && operands.iter().any(|it| self.has_words(it)) =>
            {
                self.compare_labels(node, *operator, operands)
            }
            _ => self.fold(node, kinds[0].clone(), operands, functions),
        }
    }

    /// Whether its labels cannot be taken as numbers, as those of a column of `TRUE` and `FALSE` can.
    pub(super) fn has_words(&self, x: &Expression) -> bool {
        x.is_labelled() && x.raw_numbers(self.kept).is_err()
    }

    fn compare_labels(
        &self,
        node: &Node,
        operator: Operator,
        sides: Vec<Expression>,
    ) -> Result<Expression> {
        self.refuse_unknown_level(&sides[0], &sides[1])?;
        self.refuse_unknown_level(&sides[1], &sides[0])?;
        let order = sides.iter().find_map(|side| match &side.kind {
            Type::Factor { levels, ordered: true, .. } => Some(levels.clone()),
            _ => None,
        });
        let order = order.filter(|_| !matches!(operator, Operator::Equal | Operator::NotEqual));
        if order.is_none() && !matches!(operator, Operator::Equal | Operator::NotEqual) {
            let help = "state it, as in ordered(size, c(\"small\", \"large\")) > \"small\"";
            return Err(node.error("these labels have no order to compare by").help(help));
        }
        let (function, kind) = arithmetic(operator).expect("a comparison is arithmetic");
        self.derived(node, kind, sides, move |sides, table| {
            let (left, right) = (sides[0].raw_levels(table)?, sides[1].raw_levels(table)?);
            // Equal labels get equal places, and without an order all others need only differ.
            let (known, absent) =
                order.as_ref().map_or((right.labels(), -1.0), |it| (it, f64::NAN));
            let index = LabelIndex::new(known);
            let place = |label: &str| index.find(label).map_or(absent, f64::from);
            let (a, b) = (by_level(&left, place), by_level(&right, place));
            let compared = |row| function(recycled(&a, row), recycled(&b, row));
            Ok(numeric((0..a.len().max(b.len())).map(compared).collect::<Shared<f64>>()))
        })
    }

    fn membership(&self, node: &Node, x: &Node, set: &Node) -> Result<Expression> {
        let (mut x, mut members) = (self.expression(x)?, self.fixed(set)?);
        self.refuse_unknown_level(&x, &members)?;
        // Among numbers, a truth is 1 or 0.
        if !x.is_labelled() && !members.is_labelled() {
            (x.kind, members.kind) = (Type::Number, Type::Number);
        }
        let members = members.raw_levels(self.all)?;
        self.derived(node, Type::Truth, vec![x], move |x, table: &Table| {
            let index = LabelIndex::new(members.labels());
            Ok(numeric(by_level(&x[0].raw_levels(table)?, |it| index.find(it).is_some().into())))
        })
    }

    /// Text that no row of a column has is a misspelling.
    fn refuse_unknown_level(&self, x: &Expression, text: &Expression) -> Result<()> {
        let (Source::Constant(values), Type::Text) = (&text.source, &text.kind) else {
            return Ok(());
        };
        if !matches!((&x.source, &x.kind), (Source::Column, _) | (_, Type::Factor { .. })) {
            return Ok(());
        }
        let known = self.levels(x)?;
        let index = LabelIndex::new(&known);
        match values.levels().labels().iter().find(|label| index.find(label).is_none()) {
            Some(label) => Err(text
                .blame(format_args!("`{}` has no level `{label}`", x.written))
                .help(format!("its levels are {}", listed(known.iter())))),
            None => Ok(()),
        }
    }
}
