//! The left side of a formula: the response, what qualifies it, and the family that suits it.

use mixwell_data::{LabelIndex, Table};

use super::family::Family;
use super::scales::is_dummy;
use crate::regression::design::{FactorCall, listing, values};
use crate::regression::error::Result;
use crate::regression::syntax::{Kind, Node, Operator};

/// The most classes of a response.
const MOST_CLASSES: usize = 1_000;

/// A left side as it was written.
#[derive(Debug, Clone)]
pub(super) struct Response {
    /// The value observed, outside any call such as `factor`.
    pub value: Node,
    written: Node,
    pub trials: Option<Node>,
    pub weights: Option<Node>,
    /// The known standard error of each row, and whether there is a residual as well.
    pub error: Option<(Node, bool)>,
    /// The offset that `rate(t)` stands for.
    pub exposure: Option<Node>,
    /// Lower and upper bounds of truncation.
    pub bounds: [Option<Node>; 2],
    censoring: Option<Censoring>,
}

#[derive(Debug, Clone)]
enum Censoring {
    /// `cens(c)`: which rows are censored, and on which side.
    Side(Node),
    /// `Surv(time, event)`: which rows are not.
    Event(Node),
}

/// What the table says of a response.
#[derive(Debug, Clone)]
pub(super) struct Outcome {
    pub family: Family,
    pub link: &'static str,
    /// Why, if the family was not asked for.
    pub reason: Option<String>,
    /// The classes in order, if the family has any.
    pub classes: Vec<String>,
    /// Conditions for a row to be censored on the left and on the right.
    pub censored: [Option<Node>; 2],
}

impl Response {
    pub fn parse(left: &Node) -> Result<Self> {
        let (written, additions) =
            left.split(Operator::Bar).map_or((left, None), |(a, b)| (a, Some(b)));
        let mut response = Self {
            value: FactorCall::read(written)?.map_or(written, |factor| factor.source).clone(),
            written: written.clone(),
            trials: None,
            weights: None,
            error: None,
            exposure: None,
            bounds: [None, None],
            censoring: None,
        };
        match written.function() {
            Some("cbind") => {
                let [successes, failures] = written.all_arguments(["successes", "failures"])?;
                response.value = successes.clone();
                // In `cbind(s, n - s)` the trials are `n`, which new data can give without `s`.
                response.trials = Some(match failures.split(Operator::Minus) {
                    Some((trials, less)) if less.to_string() == successes.to_string() => {
                        trials.clone()
                    }
                    _ => successes.combine(Operator::Plus, failures.clone()),
                });
            }
            Some("Surv") => {
                let [time, event] = written.all_arguments(["time", "event"])?;
                (response.value, response.censoring) =
                    (time.clone(), Some(Censoring::Event(event.clone())));
            }
            _ => {}
        }
        let additions = additions.map_or(Vec::new(), |node| match &node.kind {
            Kind::Chain(_, rest)
                if rest.iter().all(|(operator, _)| *operator == Operator::Plus) =>
            {
                node.children()
            }
            _ => vec![node],
        });
        additions.into_iter().try_for_each(|addition| response.add(addition))?;
        if response.value.columns().is_empty() {
            return Err(written
                .error("the response must be a column")
                .help("name it, in backticks if need be"));
        }
        Ok(response)
    }

    fn add(&mut self, addition: &Node) -> Result<()> {
        let only = || addition.argument().cloned();
        let repeated = match addition.function() {
            Some("trials") => self.trials.replace(only()?).is_some(),
            Some("weights") => self.weights.replace(only()?).is_some(),
            Some("rate") => self.exposure.replace(only()?.inside("log")).is_some(),
            Some("cens") => self.censoring.replace(Censoring::Side(only()?)).is_some(),
            Some("se") => {
                let (error, [_, residual]) = addition.arguments(["x", "sigma"])?;
                self.error
                    .replace((error.clone(), residual.map_or(Ok(false), Node::truth)?))
                    .is_some()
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

    /// Settles the family, from `table` if none is `asked` for, and checks the response against it.
    pub fn outcome(&self, asked: Option<(Family, &'static str)>, table: &Table) -> Result<Outcome> {
        let factor = FactorCall::read(&self.written)?;
        let column = values::column(&values::frozen(&self.value, table)?, table)?;
        let numbers = || column.numbers().map_err(|error| self.value.error(error));
        let labelled = column.is_text() || factor.is_some();
        let classes = || match &factor {
            Some(factor) => factor.labels(table, true),
            None => Ok(column.levels().labels().to_vec()),
        };
        let binary = if labelled { classes()?.len() <= 2 } else { is_dummy(&numbers()?) };
        let name = self.value.plain_name();
        let (family, reason) = match asked.map(|(family, _)| family) {
            Some(Family::Binomial) if self.trials.is_none() && binary => {
                (Family::Bernoulli, Some("has no trials"))
            }
            Some(family) => (family, None),
            None if self.trials.is_some() => (Family::Binomial, Some("has trials")),
            None if matches!(self.censoring, Some(Censoring::Event(_))) => {
                (Family::Weibull, Some("is a survival time"))
            }
            None if factor.as_ref().is_some_and(|factor| factor.ordered) => {
                (Family::Ordinal, Some("is ordered"))
            }
            None if binary && labelled => (Family::Bernoulli, Some("has two classes")),
            None if binary => (Family::Bernoulli, Some("is 0 or 1")),
            None if labelled => (Family::Categorical, Some("has more than two classes")),
            None => (Family::Gaussian, Some("is numeric")),
        };
        self.check_additions(family)?;

        let mut labels = Vec::new();
        if family.has_classes() {
            if !labelled {
                numbers()?;
            }
            labels = classes()?;
            let ordered = column.kind() != mixwell_data::Kind::Text
                || factor.is_some_and(|f| f.states_order());
            self.complete_classes(family, &mut labels, ordered)?;
        } else if let Some((row, must)) =
            numbers()?.iter().enumerate().find_map(|(row, &y)| Some((row, family.refuses(y)?)))
        {
            let (file, number, value) = (table.source(), table.row_number(row), numbers()?[row]);
            let problem =
                format!("`{name}` is {value}, and the {family} family needs it to be {must}");
            return Err(self.value.error(format!("{file}, row {number}: {problem}")));
        }
        let reason = reason.map(|reason| format!("`{name}` {reason}"));
        let link = asked.map_or(family.link(), |(_, link)| link);
        Ok(Outcome { family, link, reason, classes: labels, censored: self.censored(table)? })
    }

    fn check_additions(&self, family: Family) -> Result<()> {
        let censoring =
            self.censoring.as_ref().map(|(Censoring::Side(node) | Censoring::Event(node))| node);
        let unsuited = [
            (self.trials.as_ref(), "trials", family == Family::Binomial),
            (
                self.error.as_ref().map(|(node, _)| node),
                "se()",
                matches!(family, Family::Gaussian | Family::Student),
            ),
            (self.exposure.as_ref(), "rate()", family.has_counts()),
            (censoring, "censoring", !family.has_classes()),
            (self.bounds.iter().flatten().next(), "truncation", !family.has_classes()),
        ];
        if let Some((Some(node), what, _)) =
            unsuited.into_iter().find(|(node, _, suits)| node.is_some() && !suits)
        {
            return Err(node
                .error(format!("the {family} family does not take {what}"))
                .help("choose another with --family"));
        }
        if family == Family::Binomial && self.trials.is_none() {
            let help =
                format!("write `{} | trials(n)` or `cbind(successes, failures)`", self.value);
            return Err(self
                .value
                .error("the binomial family needs the number of trials")
                .help(help));
        }
        Ok(())
    }

    /// Checks that there are enough classes and in a known order. Where all rows are 0, or all 1,
    /// the other class is added.
    fn complete_classes(
        &self,
        family: Family,
        labels: &mut Vec<String>,
        ordered: bool,
    ) -> Result<()> {
        if family == Family::Bernoulli && labels.len() == 1 {
            let pairs = [["0", "1"], ["FALSE", "TRUE"], ["False", "True"], ["false", "true"]];
            if let Some(pair) = pairs.iter().find(|pair| pair.contains(&&*labels[0])) {
                *labels = pair.map(String::from).to_vec();
            }
        }
        let (value, count) = (&self.value, labels.len());
        let state = |example: &str| {
            format!("state the classes in order: factor({value}, levels = c({example}))")
        };
        let error =
            |problem: String| self.written.error(format!("`{}` {problem}", value.plain_name()));
        match family {
            _ if count < 2 => {
                Err(error(format!("is always {}", listing(labels))).help(state("\"no\", \"yes\"")))
            }
            _ if count > MOST_CLASSES => {
                Err(error(format!("has {count} classes, and the most is {MOST_CLASSES}")))
            }
            Family::Bernoulli if count > 2 => {
                Err(error(format!("has {count} classes: {}", listing(labels)))
                    .help("use --family categorical or ordinal"))
            }
            Family::Ordinal if !ordered => {
                Err(error(format!("holds words, whose order is not known: {}", listing(labels)))
                    .help(state("\"low\", \"mid\", \"high\"")))
            }
            _ => Ok(()),
        }
    }

    fn censored(&self, table: &Table) -> Result<[Option<Node>; 2]> {
        let Some(censoring @ (Censoring::Side(node) | Censoring::Event(node))) = &self.censoring
        else {
            return Ok([None, None]);
        };
        let levels = values::column(&values::frozen(node, table)?, table)?.levels();
        // Each coding lists the label of the left side, that of the right side, then the others.
        let (codings, help): (&[&[&str]], _) = match censoring {
            Censoring::Side(_) => (
                &[&["-1", "1", "0"], &["", "TRUE", "FALSE"], &["left", "right", "none"]],
                "cens() takes 1 or `right` for a censored row, 0 or `none` for an observed one, and -1 or \
                 `left`; a comparison will do, as in cens(status == 1)",
            ),
            Censoring::Event(_) => (
                &[&["", "0", "1"], &["", "FALSE", "TRUE"], &["", "1", "2"]],
                "an event is 1 against 0, TRUE against FALSE, or 2 against 1; a comparison will do, as in \
                 Surv(time, status == \"dead\")",
            ),
        };
        let fits = |coding: &&&[&str]| {
            let known: Vec<String> = coding.iter().map(|&label| label.into()).collect();
            levels.positions_in(&known).iter().all(Option::is_some)
        };
        let problem =
            || node.error(format!("`{node}` holds {}", listing(levels.labels()))).help(help);
        let coding = codings.iter().find(fits).ok_or_else(problem)?;
        let index = LabelIndex::new(levels.labels());
        let is_test = matches!(censoring, Censoring::Side(_)) && node.is_comparison();
        let condition = |label: &str| {
            let found = &levels.labels()[index.find(label)? as usize];
            let level = found.parse().map_or_else(|_| Kind::Text(found.clone()), Kind::Number);
            Some(if is_test {
                node.clone()
            } else {
                node.combine(Operator::Equal, node.with(level)).bare().clone()
            })
        };
        Ok([condition(coding[0]), condition(coding[1])])
    }
}
