//! The left side of a formula as it was written: the response, and what qualifies it.

use mixwell_data::Table;
use mixwell_language::design::{Node, Operator};
use mixwell_language::syntax::Span;

use crate::censoring::Censoring;
use crate::{Result, lacking};

#[derive(Debug, Clone)]
pub(crate) struct Left {
    pub span: Span,
    /// The value observed.
    pub value: Node,
    /// The same, with any call such as `factor` that gives its classes.
    pub classified: Node,
    pub trials: Option<Node>,
    pub weights: Option<Node>,
    /// Whether the weights are divided by their mean.
    pub scales_weights: bool,
    /// The columns of `cbind`, which are successes and failures unless the family has one for each class.
    pub columns: Vec<Node>,
    /// Whether blank cells are unknowns.
    pub imputes: bool,
    /// The known standard deviation of the error with which the response was measured.
    pub noise: Option<Node>,
    /// The upper end of each row that is censored to an interval.
    pub upto: Option<Node>,
    /// The number of splines in a baseline hazard.
    pub splines: Option<Node>,
    /// The number of an ordinal model's thresholds.
    pub thresholds: Option<Node>,
    /// The factor whose levels each have their own thresholds, or their own baseline hazard.
    pub strata: Option<Node>,
    /// The known standard error of each row, and whether there is a residual as well.
    pub error: Option<(Node, bool)>,
    /// The `t` of `rate(t)`.
    pub exposure: Option<Node>,
    /// Whether each row counts for this response.
    pub subset: Option<Node>,
    /// Which boundary a diffusion reached.
    pub decision: Option<Node>,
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
        let (mut observed, mut columns, mut censoring, mut entry) =
            (written, Vec::new(), None, None);
        match written.function() {
            Some("cbind") => columns = written.children().into_iter().cloned().collect(),
            Some("Surv") => {
                let (time, [_, second, event, kind]) =
                    written.arguments(["time", "time2", "event", "type"])?;
                if let Some(kind) =
                    kind.filter(|it| !["\"right\"", "\"counting\""].contains(&&*it.to_string()))
                {
                    let help = "write `from | cens(kind, to)`, where `kind` is left, none, right or interval";
                    return Err(kind.error("`Surv` is for right censoring here").help(help));
                }
                (observed, entry) =
                    second.zip(event).map_or((time, None), |(stop, _)| (stop, Some(time.clone())));
                censoring = event.or(second).cloned().map(Censoring::Event);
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
            trials: None,
            weights: None,
            scales_weights: false,
            columns,
            imputes: false,
            noise: None,
            upto: None,
            splines: None,
            thresholds: None,
            strata: None,
            error: None,
            exposure: None,
            subset: None,
            decision: None,
            bounds: [entry, None],
            censoring,
        };
        let mut additions = additions.into_iter().flat_map(|node| node.parts(Operator::Plus));
        additions.try_for_each(|addition| left.add(addition))?;
        Ok(left)
    }

    /// Reads `cbind(successes, failures)` as successes and trials.
    pub fn count_trials(&mut self) -> Result<()> {
        let written = self.value.clone();
        let ([successes, failures], None) = (&std::mem::take(&mut self.columns)[..], &self.trials)
        else {
            let help = "for counts of several classes, choose the multinomial family";
            return Err(written
                .error("expected cbind(successes, failures), without `trials`")
                .help(help));
        };
        // In `cbind(s, n - s)` the trials are `n`, which new data can give without `s`.
        self.trials = Some(match failures.split(Operator::Minus) {
            Some((all, less)) if less.to_string() == successes.to_string() => all.clone(),
            _ => Node { span: written.span, ..successes.combine(Operator::Plus, failures) },
        });
        (self.value, self.classified) = (successes.clone(), successes.clone());
        Ok(())
    }

    /// The columns whose blank cells do not make a row incomplete.
    pub fn may_be_blank(&self) -> impl Iterator<Item = &str> {
        self.gapped().into_iter().chain(self.upto.iter().filter_map(Node::name))
    }

    /// The response's column, if its blank rows are skipped.
    pub fn gapped(&self) -> Option<&str> {
        self.value.name().filter(|_| self.imputes || self.subset.is_some())
    }

    /// What the response is called in the names of variables.
    pub fn name(&self) -> String {
        self.value.plain_name()
    }

    fn add(&mut self, addition: &Node) -> Result<()> {
        let only = || addition.argument().cloned();
        let name = addition.function().map(|name| name.trim_start_matches("resp_"));
        let repeated = match name {
            Some("trials") => self.trials.replace(only()?).is_some(),
            Some("rate") => self.exposure.replace(only()?).is_some(),
            Some("subset") => self.subset.replace(only()?).is_some(),
            Some("dec") => self.decision.replace(only()?).is_some(),
            Some("weights") => {
                let (weights, [_, scale]) = addition.arguments(["x", "scale"])?;
                self.scales_weights = scale.map_or(Ok(false), Node::truth)?;
                self.weights.replace(weights.clone()).is_some()
            }
            Some("cens") => {
                let (side, [_, upto]) = addition.arguments(["x", "y2"])?;
                self.upto = upto.cloned();
                self.censoring.replace(Censoring::Side(side.clone())).is_some()
            }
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
            Some("mi") if self.value.name().is_none() => {
                return Err(self.value.error("only a column itself can be imputed"));
            }
            Some("mi") => {
                self.noise = addition.optional_arguments(["sdy"])?[0].cloned();
                std::mem::replace(&mut self.imputes, true)
            }
            Some("bhaz") => {
                let [strata, df] =
                    addition.optional_arguments(["gr", "df"])?.map(Option::<&Node>::cloned);
                std::mem::replace(&mut self.splines, df)
                    .or(std::mem::replace(&mut self.strata, strata))
                    .is_some()
            }
            Some("thres") => {
                let [count, strata] =
                    addition.optional_arguments(["x", "gr"])?.map(Option::<&Node>::cloned);
                if let Some(count) = count.as_ref().filter(|it| !it.names().is_empty()) {
                    return Err(lacking(count, "a number of thresholds that varies"));
                }
                std::mem::replace(&mut self.thresholds, count)
                    .or(std::mem::replace(&mut self.strata, strata))
                    .is_some()
            }
            Some(name @ ("cat" | "index" | "vreal" | "vint")) => {
                return Err(lacking(addition, &format!("`{name}()`")));
            }
            _ => {
                let help = "write trials(n), weights(w), cens(c), trunc(lb = 0), se(s), rate(t), subset(s) or mi()";
                return Err(addition.error("this cannot qualify a response").help(help));
            }
        };
        if repeated { Err(addition.error("the response has this already")) } else { Ok(()) }
    }
}
