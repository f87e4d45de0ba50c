//! The left side of a formula as it was written: the response, and what qualifies it.

use mixwell_data::Table;
use mixwell_language::design::{Node, Operator};
use mixwell_language::syntax::Span;

use crate::Result;
use crate::censoring::Censoring;

#[derive(Debug, Clone)]
pub(crate) struct Left {
    pub span: Span,
    /// The value observed.
    pub value: Node,
    /// The same, with any call such as `factor` that gives its classes.
    pub classified: Node,
    pub trials: Option<Node>,
    pub weights: Option<Node>,
    /// The known standard error of each row, and whether there is a residual as well.
    pub error: Option<(Node, bool)>,
    /// The `t` of `rate(t)`.
    pub exposure: Option<Node>,
    /// Lower and upper bounds of truncation.
    pub bounds: [Option<Node>; 2],
    pub censoring: Option<Censoring>,
}

/// The column whose own labels `node` gives, as `factor(g)` and `relevel(g, "b")` give those of `g`.
pub(crate) fn labelled_column(node: &Node) -> Option<&Node> {
    let inner = match node.bare().function() {
        Some("factor" | "as.factor" | "ordered" | "as.ordered" | "C") => {
            match node.bare().arguments(["x", "levels", "labels", "ordered"]).ok()? {
                (x, [_, _, None, _]) => x,
                _ => return None,
            }
        }
        Some("relevel") => node.bare().arguments(["x", "ref"]).ok()?.0,
        _ => return node.name().map(|_| node.bare()),
    };
    labelled_column(inner)
}

impl Left {
    pub fn parse(whole: &Node, table: &Table) -> Result<Self> {
        let (written, additions) =
            whole.split(Operator::Bar).map_or((whole, None), |(a, b)| (a, Some(b)));
        let (mut observed, mut trials, mut censoring) = (written, None, None);
        match written.function() {
            Some("cbind") => {
                let [successes, failures] = written.all_arguments(["successes", "failures"])?;
                observed = successes;
                // In `cbind(s, n - s)` the trials are `n`, which new data can give without `s`.
                trials = Some(match failures.split(Operator::Minus) {
                    Some((all, less)) if less.to_string() == successes.to_string() => all.clone(),
                    _ => Node { span: written.span, ..successes.combine(Operator::Plus, failures) },
                });
            }
            Some("Surv") => {
                let [time, event] = written.all_arguments(["time", "event"])?;
                (observed, censoring) = (time, Some(Censoring::Event(event.clone())));
            }
            _ => {}
        }
        if observed.columns(table)?.is_empty() {
            let help = "name it, in backticks if need be";
            return Err(written.error("the response must be a column").help(help));
        }
        let mut left = Self {
            span: whole.span,
            value: labelled_column(observed).unwrap_or(observed).clone(),
            classified: observed.clone(),
            trials,
            weights: None,
            error: None,
            exposure: None,
            bounds: [None, None],
            censoring,
        };
        let mut additions = additions.into_iter().flat_map(|node| node.parts(Operator::Plus));
        additions.try_for_each(|addition| left.add(addition))?;
        Ok(left)
    }

    fn add(&mut self, addition: &Node) -> Result<()> {
        let only = || addition.argument().cloned();
        let repeated = match addition.function() {
            Some("trials") => self.trials.replace(only()?).is_some(),
            Some("weights") => self.weights.replace(only()?).is_some(),
            Some("rate") => self.exposure.replace(only()?).is_some(),
            Some("cens") => self.censoring.replace(Censoring::Side(only()?)).is_some(),
            Some("se") => {
                let (error, [_, residual]) = addition.arguments(["x", "sigma"])?;
                let residual = residual.map_or(Ok(false), Node::truth)?;
                self.error.replace((error.clone(), residual)).is_some()
            }
            Some("trunc") => {
                let bounds =
                    addition.optional_arguments(["lb", "ub"])?.map(Option::<&Node>::cloned);
                std::mem::replace(&mut self.bounds, bounds).iter().any(Option::is_some)
            }
            _ => {
                let help = "write trials(n), weights(w), cens(c), trunc(lb = 0), se(s) or rate(t)";
                return Err(addition.error("this cannot qualify a response").help(help));
            }
        };
        if repeated { Err(addition.error("the response has this already")) } else { Ok(()) }
    }
}
