//! A response, with what the table says of it: its family, its classes and its censored rows.

use mixwell_language::design::{Expression, Kind, Node, Operator, Training, Type};
use mixwell_language::listed;
use mixwell_system::Shared;

use crate::censoring::Censoring;
use crate::defaults::is_dummy;
use crate::families::{Choice, Family, Slot, Support};
use crate::left::Left;
use crate::link::Link;
use crate::predictor::{self, Predictor};
use crate::priors::Prior;
use crate::terms::{Offset, Term};
use crate::{Result, lacking};

/// The most classes of a response.
const MOST_CLASSES: usize = 1_000;

#[derive(Debug, Clone)]
pub(crate) struct Response {
    pub left: Left,
    pub choice: Choice,
    /// Why, if the family was not asked for.
    reason: Option<&'static str>,
    /// The classes in order, if the family has any.
    pub classes: Vec<String>,
    /// Conditions for a row to be censored on the left, on the right and to an interval.
    pub censored: [Option<Node>; 3],
    /// Each after the non-linear parameters that it uses.
    pub predictors: Vec<Predictor>,
    /// Parameters with fixed values.
    pub constants: Vec<(String, Node)>,
}

impl Response {
    /// Settles the family, from the data if none is `asked` for, and checks the response against it.
    pub fn settle(
        mut left: Left,
        predictors: Vec<Predictor>,
        constants: Vec<(String, Node)>,
        asked: Option<&Choice>,
        priors: &[Prior],
        training: &Training,
    ) -> Result<Self> {
        let family = asked.map(|it| it.components[0].family);
        let is_vector = family.is_some_and(|it| it.definition().support.is_vector());
        if !left.columns.is_empty() && !is_vector {
            left.count_trials()?;
        }
        let (family, reason) = family_for(&left, family, training)?;
        let mut choice = asked.cloned().unwrap_or_else(|| Choice::of(family));
        choice.components[0].family = family;
        let censored =
            left.censoring.as_ref().map(|it| it.conditions(&left.value, training)).transpose()?;
        let (censored, classes) = (censored.unwrap_or_default(), Vec::new());
        let mut response = Self { left, choice, reason, classes, censored, predictors, constants };
        if response.support() == Support::Successes && response.left.trials.is_none() {
            response.count_successes(training)?;
        }
        response.check_additions(training)?;
        match response.support() {
            support if support.has_classes() => response.classes = response.classes_of(training)?,
            support if support.is_vector() => {
                response.classes = response.class_columns(training)?
            }
            _ => response.check_values(training)?,
        }
        if response.support().has_baseline() {
            response.settle_classes(priors, training)?;
        }
        response.predictors = predictor::arranged(&response)?;
        if let Some(exposure) = &response.left.exposure {
            let offset = Term::Offset(Offset(exposure.inside("log")));
            let locations = response.choice.slots().into_iter().filter(|it| it.parameter.is_none());
            for slot in locations {
                let own = response.predictors.iter_mut().filter(|it| it.parameter == slot.name);
                own.for_each(|it| it.terms.push(offset.clone()));
            }
        }
        Ok(response)
    }

    /// The family, or that of the first component of a mixture.
    pub fn family(&self) -> Family {
        self.choice.components[0].family
    }

    pub fn link(&self) -> Link {
        self.choice.components[0].link
    }

    pub fn support(&self) -> Support {
        self.family().definition().support
    }

    /// The number of cutpoints between its classes, which a hurdle has none before.
    pub fn steps(&self) -> usize {
        self.classes.len() - 1 - usize::from(self.family() == Family::HurdleOrdinal)
    }

    /// The terms of all its predictors.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.predictors.iter().flat_map(|it| &it.terms)
    }

    /// Whether some of its predictors, or it itself, were measured with error or not at all.
    pub fn has_latent_values(&self) -> bool {
        let mut populations = self.predictors.iter().filter_map(Predictor::population);
        self.left.noise.is_some() || populations.any(|it| it.has_latent_values())
    }

    /// Whether it is non-linear, with a prior of the user's on every parameter of its curve.
    pub fn has_stated_curve(&self, priors: &crate::priors::Priors) -> bool {
        let mut used = self.predictors.iter().flat_map(Predictor::uses).peekable();
        used.peek().is_some() && used.all(|name| priors.whole(&[name]).is_some())
    }

    /// Whether it has `mi(x)` for a predictor, where `x` is the `other` response.
    pub fn imputes(&self, other: &Self) -> bool {
        let populations = self.predictors.iter().filter_map(Predictor::population);
        populations
            .flat_map(|it| it.imputed())
            .any(|x| x.to_string() == other.left.value.to_string())
    }

    /// Its value in each fitted row, if that is one number; NaN where it is blank.
    pub fn values(&self, training: &Training) -> Result<Shared<f64>> {
        match self.left.gapped() {
            Some(name) => Ok(training.kept.column(name)?.numbers()?),
            None => training.numbers(&self.left.value),
        }
    }

    /// Says what was decided for the user: the family and why, the event or the baseline.
    pub fn description(&self) -> String {
        let (name, classes) = (self.left.name(), &self.classes);
        let reason = self.reason.map(|it| format!(", because `{name}` {it}")).unwrap_or_default();
        let classes = match self.support() {
            Support::TwoClasses => format!("; the event is {name} = `{}`", classes[1]),
            Support::OrderedClasses => format!("; the order is {}", listed(classes)),
            _ if !classes.is_empty() => format!("; the baseline is `{}`", classes[0]),
            _ => String::new(),
        };
        format!("family: {}, {} link{reason}{classes}", self.choice, self.link().name())
    }

    /// As in R's `glm`, a proportion's weights are its trials.
    fn count_successes(&mut self, training: &Training) -> Result<()> {
        let value = &self.left.value;
        let counted = match &value.bare().kind {
            Kind::Chain(top, rest) if let [(Operator::Divide, bottom)] = &rest[..] => {
                format!("{top} | trials({bottom})")
            }
            _ => format!("{value} | trials(n)"),
        };
        let help = format!("write `{counted}` or `cbind(successes, failures)`");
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
        if self.family() == Family::Wiener && left.decision.is_none() {
            let help = format!("write `{} | dec(choice)`", left.value);
            return Err(left.value.error("the wiener family needs each row's decision").help(help));
        }
        let is_number = !support.has_classes() && !support.is_vector() && left.decision.is_none();
        let imputed = Some(&left.value).filter(|_| left.imputes);
        let additions = [
            (
                left.trials.as_ref(),
                "trials",
                matches!(support, Support::Successes | Support::ClassCounts),
            ),
            (left.error.as_ref().map(|(node, _)| node), "se()", support == Support::Real),
            (
                left.exposure.as_ref(),
                "rate()",
                support == Support::Counts && self.link() == Link::Log,
            ),
            (censoring, "censoring", is_number),
            (left.bounds.iter().flatten().next(), "truncation", is_number),
            (imputed, "mi()", support.is_continuous() && !self.family().is_delayed()),
            (left.decision.as_ref(), "dec()", self.family() == Family::Wiener),
            (left.splines.as_ref(), "bhaz()", self.family() == Family::Cox),
            (left.thresholds.as_ref(), "thres()", support == Support::OrderedClasses),
            (
                left.strata.as_ref(),
                "strata",
                support == Support::OrderedClasses || self.family() == Family::Cox,
            ),
        ];
        if let Some((Some(node), what, _)) =
            additions.into_iter().find(|(node, _, suits)| node.is_some() && !suits)
        {
            let error = node.error(format!("the {} family does not take {what}", self.choice));
            return Err(error.help("choose another with --family"));
        }
        let is_inflated =
            |it: &Slot| it.parameter.is_some_and(|it| ["hu", "zi", "zoi"].contains(&it.name));
        let has_mass = support.is_continuous() && self.choice.slots().iter().any(is_inflated);
        if let Some(bound) = left.bounds.iter().flatten().next().filter(|_| has_mass) {
            return Err(lacking(bound, &format!("truncation in the {} family", self.choice)));
        }
        if let Some(subset) = left.subset.as_ref().filter(|_| support.is_vector()) {
            return Err(lacking(subset, &format!("a subset in the {} family", self.choice)));
        }
        match (&self.censored[2], &left.upto, &left.weights) {
            (Some(flags), None, _) => {
                Err(flags.error("an interval needs its upper end").help("write cens(kind, to)"))
            }
            (.., Some(weights)) if support.is_vector() => {
                Err(lacking(weights, &format!("weights in the {} family", self.choice)))
            }
            _ => Ok(()),
        }
    }

    /// The names of the columns of `cbind`, each of which must hold counts, or shares.
    fn class_columns(&self, training: &Training) -> Result<Vec<String>> {
        let Left { value, columns, .. } = &self.left;
        if !(2..=MOST_CLASSES).contains(&columns.len()) {
            let problem = format!("the {} family needs a column for each class", self.choice);
            return Err(value.error(problem).help("write cbind(a, b, c)"));
        }
        for column in columns {
            self.check_support(column, &training.numbers(column)?, |_| false, training)?;
        }
        Ok(columns.iter().map(Node::plain_name).collect())
    }

    fn check_values(&mut self, training: &Training) -> Result<()> {
        let support = self.support();
        // Arithmetic such as `p * n` can miss a whole number by a rounding error.
        let counts = [&mut self.left.value].into_iter().chain(&mut self.left.trials);
        for node in counts.filter(|node| support.is_whole() && node.name().is_none()) {
            let miss = |x: &f64| (x - x.round()).abs() / x.abs().max(1.0);
            let worst = training.numbers(node)?.iter().map(miss).fold(0.0, f64::max);
            if worst > 0.0 && worst < 1e-7 {
                *node = node.inside("round");
            }
        }
        let flags =
            self.censored.iter().map(|it| it.as_ref().map(|it| training.numbers(it)).transpose());
        let (flags, values) = (flags.collect::<Result<Vec<_>>>()?, self.values(training)?);
        // A limit may be at an end of the support. So may a blank, or a value with an error.
        let is_exempt = |row: usize| {
            let is_censored = |side: usize| flags[side].as_ref().is_some_and(|it| it[row] == 1.0);
            (values[row] == 1.0 && is_censored(0))
                || (values[row] == 0.0 && (is_censored(1) || is_censored(2)))
                || values[row].is_nan()
                || self.left.noise.is_some()
        };
        self.check_support(&self.left.value, &values, is_exempt, training)
    }

    fn check_support(
        &self,
        node: &Node,
        values: &[f64],
        is_exempt: impl Fn(usize) -> bool,
        training: &Training,
    ) -> Result<()> {
        let supports =
            Vec::from_iter(self.choice.components.iter().map(|it| it.family.definition().support));
        let refusal = |(row, &y)| {
            let must = supports[0].refuses(y)?;
            (supports.iter().all(|it| it.refuses(y).is_some()) && !is_exempt(row))
                .then_some((row, y, must))
        };
        let Some((row, y, must)) = values.iter().enumerate().find_map(refusal) else {
            return Ok(());
        };
        let (file, row, name) =
            (training.kept.source(), training.kept.row_number(row), node.plain_name());
        let error = node.error(format!(
            "{file}, row {row}: `{name}` is {y}, and the {} family needs it to be {must}",
            self.choice
        ));
        Err(match self.reason {
            Some(_) if self.support() == Support::Successes => error.help(
                "`cbind` holds successes and failures; for several responses, write mvbind(y, z)",
            ),
            _ => error,
        })
    }

    /// The classes, of which there must be enough and in a known order. Where all rows are 0, or
    /// all 1, the other class is added.
    fn classes_of(&self, training: &Training) -> Result<Vec<String>> {
        let observed = &training.expression(&self.left.classified)?;
        let (value, support) = (&self.left.value, self.support());
        if !observed.is_labelled() {
            observed.numbers(training.kept)?;
        }
        let mut labels = classes(observed, training)?;
        let first = usize::from(self.family() != Family::HurdleOrdinal);
        if let Some(node) = &self.left.thresholds {
            let count = training.count(node, MOST_CLASSES - 2)? + 1;
            let numbered = Vec::from_iter((first..=count).map(|it| it.to_string()));
            if labels.iter().all(|it| numbered.contains(it)) {
                labels = numbered;
            } else if labels.len() != numbered.len() {
                let problem = format!(
                    "these thresholds are for the classes {first} to {count}, and the response has {}",
                    listed(&labels)
                );
                return Err(node.error(problem));
            }
        }
        if first == 0 && (labels.len() < 3 || (!observed.is_labelled() && labels[0] != "0")) {
            let problem = format!("the {} family needs the class 0, and two above it", self.choice);
            return Err(value.error(problem));
        }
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
    asked: Option<Family>,
    training: &Training,
) -> Result<(Family, Option<&'static str>)> {
    match asked {
        Some(Family::Multinomial) if left.columns.is_empty() => {
            return Ok((Family::Categorical, Some("is one column")));
        }
        Some(family) if family != Family::Binomial => return Ok((family, None)),
        None if left.imputes => return Ok((Family::Gaussian, Some("is numeric"))),
        _ => {}
    }
    let observed = &training.expression(&left.classified)?;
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
