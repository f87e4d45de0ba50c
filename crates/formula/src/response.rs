//! A response, with what the table says of it: its family, its classes and its censored rows.

use mixwell_language::design::{Expression, Node, Operator, Training, Type};
use mixwell_language::{ModelError, listed};

use crate::Result;
use crate::censoring::Censoring;
use crate::families::{Family, Support};
use crate::left::Left;
use crate::link::Link;
use crate::predictor::Predictor;
use crate::scales::is_dummy;
use crate::terms::{Offset, Term};

/// The most classes of a response.
const MOST_CLASSES: usize = 1_000;

#[derive(Debug, Clone)]
pub(crate) struct Response {
    pub left: Left,
    pub family: Family,
    pub link: Link,
    /// Why, if the family was not asked for.
    reason: Option<&'static str>,
    /// The classes in order, if the family has any.
    pub classes: Vec<String>,
    /// Conditions for a row to be censored on the left and on the right.
    pub censored: [Option<Node>; 2],
    /// The location's, then those of any other parameters that are not constants.
    pub predictors: Vec<Predictor>,
}

impl Response {
    /// Settles the family, from the data if none is `asked` for, and checks the response against it.
    pub fn settle(
        left: Left,
        predictors: Vec<Predictor>,
        asked: Option<(Family, Link)>,
        training: &Training,
    ) -> Result<Self> {
        let observed = training.expression(&left.classified)?;
        let (family, reason) = family_for(&left, &observed, asked.map(|it| it.0), training)?;
        let link = asked.map_or(family.definition().links[0], |it| it.1);
        let censored =
            left.censoring.as_ref().map_or(Ok([None, None]), |it| it.conditions(training))?;
        let mut response =
            Self { left, family, link, reason, classes: Vec::new(), censored, predictors };
        if response.support() == Support::Successes && response.left.trials.is_none() {
            response.count_successes(training)?;
        }
        response.check_additions(training)?;
        response.check_predictors()?;
        match response.support().has_classes() {
            true => response.classes = response.classes_of(&observed, training)?,
            false => response.check_values(training)?,
        }
        let exposure = response.left.exposure.as_ref().map(|it| Offset(it.inside("log")));
        response.predictors[0].terms.extend(exposure.map(Term::Offset));
        Ok(response)
    }

    pub fn support(&self) -> Support {
        self.family.definition().support
    }

    /// Says what was decided for the user: the family and why, the event or the baseline.
    pub fn description(&self) -> String {
        let (name, classes) = (self.left.value.plain_name(), &self.classes);
        let reason = self.reason.map(|it| format!(", because `{name}` {it}")).unwrap_or_default();
        let classes = match self.support() {
            Support::TwoClasses => format!("; the event is {name} = `{}`", classes[1]),
            Support::Classes => format!("; the baseline is `{}`", classes[0]),
            Support::OrderedClasses => format!("; the order is {}", listed(classes)),
            _ => String::new(),
        };
        format!("family: {}, {} link{reason}{classes}", self.family, self.link.name())
    }

    /// As in R's `glm`, a proportion's weights are its trials.
    fn count_successes(&mut self, training: &Training) -> Result<()> {
        let value = &self.left.value;
        let help = format!("write `{value} | trials(n)` or `cbind(successes, failures)`");
        let is_share = training.numbers(value)?.iter().all(|p| (0.0..=1.0).contains(p));
        let Some(trials) = self.left.weights.take().filter(|_| is_share) else {
            return Err(value.error("the binomial family needs the number of trials").help(help));
        };
        let successes = value.combine(Operator::Times, &trials);
        let counts = training.numbers(&successes)?;
        if let Some(row) = counts.iter().position(|count| (count - count.round()).abs() > 1e-3) {
            let problem =
                format!("`{successes}` is {}, which is not a count of successes", counts[row]);
            let help = format!("if it was rounded, write `round({successes}) | trials({trials})`");
            return Err(training
                .expression(&successes)?
                .error(training.kept, row, problem)
                .help(help));
        }
        (self.left.value, self.left.trials) = (successes.inside("round"), Some(trials));
        Ok(())
    }

    fn check_additions(&self, training: &Training) -> Result<()> {
        let (left, support) = (&self.left, self.support());
        let censoring =
            left.censoring.as_ref().map(|(Censoring::Side(it) | Censoring::Event(it))| it);
        for node in left.trials.iter().chain(&left.weights).chain(left.error.iter().map(|it| &it.0))
        {
            training.numbers(node)?;
        }
        let additions = [
            (left.trials.as_ref(), "trials", support == Support::Successes),
            (left.error.as_ref().map(|(node, _)| node), "se()", support == Support::Real),
            (left.exposure.as_ref(), "rate()", support == Support::Counts),
            (censoring, "censoring", !support.has_classes()),
            (left.bounds.iter().flatten().next(), "truncation", !support.has_classes()),
        ];
        match additions.into_iter().find(|(node, _, suits)| node.is_some() && !suits) {
            Some((Some(node), what, _)) => Err(node
                .error(format!("the {} family does not take {what}", self.family))
                .help("choose another with --family")),
            _ => Ok(()),
        }
    }

    fn check_predictors(&self) -> Result<()> {
        for (place, predictor) in self.predictors.iter().enumerate() {
            let name = predictor.parameter;
            let refuse = |problem: String| Err(ModelError::at(predictor.left, problem));
            if place > 0 && self.family.definition().parameters.iter().all(|it| it.name != name) {
                return refuse(format!("the {} family has no `{name}`", self.family));
            }
            if self.predictors[..place].iter().any(|earlier| earlier.parameter == name) {
                return refuse(format!("`{name}` has a formula already"));
            }
            if name == "sigma" && matches!(self.left.error, Some((_, false))) {
                return refuse(
                    "`se` takes the place of `sigma`, unless it has `sigma = TRUE`".into(),
                );
            }
            let is_response = |node: &&Node| node.to_string() == self.left.value.to_string();
            if let Some(node) = predictor.population().iter().find(is_response) {
                return Err(node.error("the response cannot also be a predictor"));
            }
        }
        Ok(())
    }

    fn check_values(&mut self, training: &Training) -> Result<()> {
        let (family, support) = (self.family, self.support());
        // Arithmetic such as `p * n` can miss a whole number by a rounding error.
        let counts = [&mut self.left.value].into_iter().chain(&mut self.left.trials);
        for node in counts.filter(|node| support.is_whole() && node.name().is_none()) {
            let miss = |x: &f64| (x - x.round()).abs() / x.abs().max(1.0);
            let worst = training.numbers(node)?.iter().map(miss).fold(0.0, f64::max);
            if worst > 0.0 && worst < 1e-7 {
                *node = node.inside("round");
            }
        }
        let value = &self.left.value;
        let flags = self
            .censored
            .each_ref()
            .map(|it| it.as_ref().map(|it| training.numbers(it)).transpose());
        let ([left, right], values) = (flags, training.numbers(value)?);
        let flags = [left?, right?];
        // A row that is censored at an end of the support says nothing, and does no harm.
        let is_at_end = |row: usize| {
            let is_censored = |side: usize| flags[side].as_ref().is_some_and(|it| it[row] == 1.0);
            (values[row] == 1.0 && is_censored(0)) || (values[row] == 0.0 && is_censored(1))
        };
        let refusal = |(row, &y)| Some((row, y, support.refuses(y).filter(|_| !is_at_end(row))?));
        let Some((row, y, must)) = values.iter().enumerate().find_map(refusal) else {
            return Ok(());
        };
        let (file, row, name) =
            (training.kept.source(), training.kept.row_number(row), value.plain_name());
        Err(value.error(format!(
            "{file}, row {row}: `{name}` is {y}, and the {family} family needs it to be {must}"
        )))
    }

    /// The classes, of which there must be enough and in a known order. Where all rows are 0, or
    /// all 1, the other class is added.
    fn classes_of(&self, observed: &Expression, training: &Training) -> Result<Vec<String>> {
        let (value, support) = (&self.left.value, self.support());
        if !observed.is_labelled() {
            observed.numbers(training.kept)?;
        }
        let mut labels = classes(observed, training)?;
        let pairs = [["0", "1"], ["FALSE", "TRUE"], ["False", "True"], ["false", "true"]];
        let pair = match &labels[..] {
            _ if *observed.kind() == Type::Truth => Some(&pairs[0]),
            [only] => pairs.iter().find(|pair| pair.contains(&only.as_str())),
            _ => None,
        };
        if let Some(pair) = pair.filter(|_| support == Support::TwoClasses) {
            labels = pair.map(String::from).to_vec();
        }
        let is_sorted_text = match value.name().and_then(|name| training.kept.get(name)) {
            Some(column) => column.kind() == mixwell_data::Kind::Text,
            None => *observed.kind() == Type::Text,
        };
        let has_order =
            !is_sorted_text || matches!(observed.kind(), Type::Factor { stated: true, .. });
        let state =
            |example| format!("state the classes in order: factor({value}, levels = c({example}))");
        let error =
            |problem| self.left.classified.error(format!("`{}` {problem}", value.plain_name()));
        match (support, labels.len(), listed(&labels)) {
            (_, 1, only) => Err(error(format!("is always {only}")).help(state("\"no\", \"yes\""))),
            (_, count, _) if count > MOST_CLASSES => {
                Err(error(format!("has {count} classes, and the most is {MOST_CLASSES}")))
            }
            (Support::TwoClasses, count @ 3.., all) => {
                Err(error(format!("has {count} classes: {all}"))
                    .help("use --family categorical or ordinal"))
            }
            (Support::OrderedClasses, _, all) if !has_order => {
                Err(error(format!("holds words, whose order is not known: {all}"))
                    .help(state("\"low\", \"mid\", \"high\"")))
            }
            _ => Ok(labels),
        }
    }
}

/// The labels that rows have, or all that were stated.
fn classes(observed: &Expression, training: &Training) -> Result<Vec<String>> {
    let found = observed.levels(training.kept)?;
    Ok(match observed.kind() {
        Type::Factor { levels, stated: true, .. } => levels.to_vec(),
        _ => found.labels().into(),
    })
}

/// The family, and why if it is not the one `asked` for.
fn family_for(
    left: &Left,
    observed: &Expression,
    asked: Option<Family>,
    training: &Training,
) -> Result<(Family, Option<&'static str>)> {
    let labelled = observed.is_labelled();
    let binary = match labelled {
        true => classes(observed, training)?.len() <= 2,
        false => is_dummy(&observed.numbers(training.kept)?),
    };
    let (family, reason) = match asked {
        Some(Family::Binomial) if left.trials.is_none() && binary => {
            (Family::Bernoulli, "has no trials")
        }
        Some(family) => return Ok((family, None)),
        None if left.trials.is_some() => (Family::Binomial, "has trials"),
        None if matches!(left.censoring, Some(Censoring::Event(_))) => {
            (Family::Weibull, "is a survival time")
        }
        None if matches!(observed.kind(), Type::Factor { ordered: true, .. }) => {
            (Family::Ordinal, "is ordered")
        }
        None if binary && labelled => (Family::Bernoulli, "has two classes"),
        None if binary => (Family::Bernoulli, "is 0 or 1"),
        None if labelled => (Family::Categorical, "has more than two classes"),
        None => (Family::Gaussian, "is numeric"),
    };
    Ok((family, Some(reason)))
}
