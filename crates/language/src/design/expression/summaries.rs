//! R's summaries of whole columns. Each is taken once, from the training rows that have a value.

use super::{Expression, Training, Type, numeric};
use crate::design::moments::{mean, quantile, sd, sorted};
use crate::design::syntax::Node;
use crate::error::Result;

fn least(x: &[f64]) -> f64 {
    x.iter().copied().fold(f64::INFINITY, f64::min)
}

fn greatest(x: &[f64]) -> f64 {
    x.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

impl Training<'_> {
    pub(super) fn summary(&self, name: &str, call: &Node) -> Result<Option<Expression>> {
        let sample = |x: &Node| self.sample(&self.expression(x)?);
        let summarise: fn(&[f64]) -> Vec<f64> = match name {
            "mean" => |x| vec![mean(x)],
            "sd" => |x| vec![sd(x)],
            "var" => |x| vec![sd(x).powi(2)],
            "sum" => |x| vec![x.iter().sum()],
            "min" => |x| vec![least(x)],
            "max" => |x| vec![greatest(x)],
            "range" => |x| vec![least(x), greatest(x)],
            "median" => |x| vec![quantile(&sorted(x), 0.5)],
            "IQR" => |x| vec![quantile(&sorted(x), 0.75) - quantile(&sorted(x), 0.25)],
            "quantile" => {
                let (x, [_, shares, _]) = call.arguments(["x", "probs", "na.rm"])?;
                let quartiles = || Ok([0.0, 0.25, 0.5, 0.75, 1.0].into());
                let shares = shares.map_or_else(quartiles, |shares| self.vector(shares))?;
                if shares.iter().any(|p| !(0.0..=1.0).contains(p)) {
                    return Err(call.error("`probs` must be from 0 to 1"));
                }
                let ordered = sorted(&sample(x)?);
                let values: Vec<f64> = shares.iter().map(|&p| quantile(&ordered, p)).collect();
                return Ok(Some(Expression::constant(call, Type::Number, numeric(values))));
            }
            "center" => {
                let x = self.expression(call.argument()?)?;
                let centre = mean(&self.sample(&x)?);
                return self.standardised(call, x, centre, 1.0).map(Some);
            }
            "scale" => return self.scale(call).map(Some),
            _ => return Ok(None),
        };
        let (x, [_, flag]) = call.arguments(["x", "na.rm"])?;
        flag.map(Node::truth).transpose()?;
        Ok(Some(Expression::constant(call, Type::Number, numeric(summarise(&sample(x)?)))))
    }

    fn scale(&self, call: &Node) -> Result<Expression> {
        let (x, [_, centre, scale]) = call.arguments(["x", "center", "scale"])?;
        // Each is TRUE for the column's own figure, FALSE for none, or a number.
        let choose = |given: Option<&Node>, own, none| match given.map(|it| (it, it.truth())) {
            None | Some((_, Ok(true))) => Ok(own),
            Some((_, Ok(false))) => Ok(none),
            Some((given, Err(_))) => self.number(given),
        };
        let operand = self.expression(x)?;
        let values = self.sample(&operand)?;
        let centre = choose(centre, mean(&values), 0.0)?;
        let squares: f64 = values.iter().map(|x| (x - centre).powi(2)).sum();
        let scale = choose(scale, (squares / (values.len() - 1) as f64).sqrt(), 1.0)?;
        if !scale.is_normal() {
            return Err(call.error(format!("`{x}` does not vary, so it cannot be scaled")));
        }
        self.standardised(call, operand, centre, scale)
    }

    fn standardised(
        &self,
        call: &Node,
        x: Expression,
        centre: f64,
        scale: f64,
    ) -> Result<Expression> {
        let operands = vec![x, Expression::number(call, centre), Expression::number(call, scale)];
        self.fold(call, Type::Number, operands, vec![|a, b| a - b, |a, b| a / b])
    }
}
