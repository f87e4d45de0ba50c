//! Regression formulas, and the models that they stand for.
//!
//! A [`Regression`] has responses. A response has a family, and each parameter of the family has a
//! predictor or is a constant. A predictor has terms. Each kind of term (`terms`) adds its statements
//! to the model's syntax tree and gives each variable a [`Role`], and each family (`families`) gives
//! its likelihood. The tree's spans are in what the user typed, so that is where errors point.

mod caution;
mod censoring;
mod classes;
mod constants;
mod defaults;
mod families;
mod left;
mod likelihood;
mod linears;
mod link;
mod observation;
mod predictor;
mod priors;
mod residuals;
mod response;
mod roles;
mod source;
mod statements;
mod subset;
mod terms;
mod writer;

use mixwell_data::Table;
use mixwell_language::design::{Design, Node, Training};
use mixwell_language::syntax::Listing;
use mixwell_language::{Model, ModelError, ModelOptions, listed};

pub use caution::Caution;
use defaults::Widening;
use families::Choice;
pub use families::Family;
use left::Left;
use predictor::Predictor;
use priors::{Prior, Priors};
use response::Response;
pub use roles::{Parameter, Part, Role};
use source::Source;
use statements::Statements;
use terms::{Measured, Term};
use writer::Writer;

type Result<T> = std::result::Result<T, ModelError>;

const MISSING: &str =
    "the value is missing; fill it in, or leave such rows out with --drop-missing";

/// What may be chosen besides the formula.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Choices {
    /// A name such as `poisson`. With `None`, the response decides.
    pub family: Option<String>,
    /// Statements such as `b ~ laplace(0, 0.35)`, each in place of a default.
    pub priors: Vec<String>,
    /// Whether to sample the prior alone.
    pub prior_only: bool,
    /// Whether to leave out rows with a missing cell, which are otherwise an error.
    pub drop_missing: bool,
}

/// A formula that has been checked against a table, with its families and classes settled.
#[derive(Debug, Clone)]
pub struct Regression {
    source: Source,
    /// Each after any that it imputes.
    responses: Vec<Response>,
    /// Where it is said that their residuals are correlated, if they are.
    rescor: Option<Node>,
    /// Whether the true values behind several `me` terms are.
    mecor: bool,
    priors: Vec<Prior>,
    choices: Choices,
    columns: Vec<String>,
    /// Those of them that must have no blank cell.
    required: Vec<String>,
    /// The columns that `.` passed over because they are empty.
    blank: Vec<String>,
}

/// The model that a formula stands for.
#[derive(Debug, Clone)]
pub struct Expansion {
    listing: Listing,
    /// The model, if the pilot's was already that.
    model: Option<Model>,
    /// What each variable is for, in the order of the text.
    pub roles: Vec<Part>,
    /// Each prior with its numbers, as a parameter and a distribution.
    pub priors: Vec<(String, String)>,
    /// The parameters that can be predicted.
    pub parameters: Vec<Parameter>,
    /// What the data leave to the priors.
    pub cautions: Vec<Caution>,
}

impl Expansion {
    /// The model, with the numbers of every prior.
    pub fn text(&self) -> &str {
        self.listing.text()
    }
}

impl Regression {
    /// Reads `formula`. Errors show it, and point at the place.
    pub fn new(formula: &str, table: &Table, choices: &Choices) -> Result<Self> {
        let source = Source::new(formula, choices);
        Self::read(&source, table, choices).map_err(|error| source.show(error))
    }

    fn read(source: &Source, table: &Table, choices: &Choices) -> Result<Self> {
        let asked =
            source.family().map_or(Ok(Vec::new()), |(text, at)| Choice::parse_all(text, at))?;
        let priors = Prior::parse_all(source, table)?;
        let Statements { responses: stated, rescor, is_brms, mecor } =
            Statements::parse(source.formula(), table, &asked)?;
        if asked.len() > 1 && asked.len() != stated.len() {
            return Err(ModelError::new(format!(
                "there are {} families for {} responses",
                asked.len(),
                stated.len()
            )));
        }
        let observed: Vec<&Node> = stated.iter().map(|it| &it.left).collect();
        let (mut columns, mut blank, mut parsed) = (Vec::new(), Vec::new(), Vec::new());
        for own in &stated {
            let left = Left::parse(&own.left, table)?;
            if parsed
                .iter()
                .any(|(it, _): &(Left, _)| it.value.to_string() == left.value.to_string())
            {
                return Err(left.value.error("this response has a formula already"));
            }
            let predictors = Predictor::parse_all(&own.formulas, &observed, table)?;
            let mut read = Vec::new();
            for node in [&own.left]
                .into_iter()
                .chain(predictors.iter().flat_map(|it| &it.terms).flat_map(Term::inputs))
            {
                read.extend(node.columns(table)?.into_iter().map(String::from));
            }
            columns.push(read);
            blank.extend(predictors.iter().flat_map(|it| it.blank.clone()));
            parsed.push((left, predictors));
        }
        let may_be_blank =
            |name: &String| parsed.iter().flat_map(|it| it.0.may_be_blank()).any(|it| it == name);
        let readers =
            Vec::from_iter(parsed.iter().zip(&columns).map(|(it, read)| (&it.0, &read[..])));
        let columns = columns.concat();
        let required = Vec::from_iter(columns.iter().filter(|it| !may_be_blank(it)).cloned());
        if parsed.iter().any(|it| it.0.subset.is_some()) {
            subset::refuse_idle_blanks(&readers, &required, table)?;
        }

        let (all, kept) = usable_rows(&columns, &required, table, choices.drop_missing)?;
        let training = Training { all: &all, kept: &kept };
        let mut responses = Vec::new();
        for (place, ((left, predictors), own)) in parsed.into_iter().zip(&stated).enumerate() {
            let family = own.family.as_ref().or(asked.get(place)).or(asked.first());
            let rows = left.own_rows(&training, choices.drop_missing)?;
            let training = Training { kept: rows.as_ref().unwrap_or(&kept), ..training };
            responses.push(Response::settle(
                left,
                predictors,
                own.constants.clone(),
                family,
                &priors,
                &training,
            )?);
        }
        let responses = in_order(responses, Response::imputes).map_err(|it| {
            it.left.value.error(format!("`{}` is imputed from itself", it.left.name()))
        })?;
        // As in brms, residuals that can be correlated are, unless the formula says otherwise.
        let is_like = |it: &Response| {
            it.family() == responses[0].family()
                && it.family().has_residuals()
                && !it.choice.is_mixture()
                && it.left.censoring.is_none()
                && it.left.bounds.iter().all(Option::is_none)
        };
        let usual = (
            is_brms && responses.len() > 1 && responses.iter().all(is_like),
            stated[0].left.clone(),
        );
        let rescor = Some(rescor.unwrap_or(usual)).filter(|it| it.0).map(|it| it.1);
        Ok(Self {
            source: source.clone(),
            responses,
            rescor,
            mecor,
            priors,
            choices: choices.clone(),
            columns,
            required,
            blank,
        })
    }

    /// The formula, as it was written.
    pub fn source(&self) -> &str {
        self.source.formula()
    }

    /// The family of each response, whether it was asked for or not.
    pub fn families(&self) -> String {
        let names: Vec<String> = self.responses.iter().map(|it| it.choice.to_string()).collect();
        names.join(", ")
    }

    /// The link of each response's location.
    pub fn links(&self) -> String {
        Vec::from_iter(self.responses.iter().map(|it| it.link().name())).join(", ")
    }

    /// Says what was decided for the user: the family and why, the event or the baseline.
    pub fn description(&self) -> String {
        let mut lines: Vec<String> = self.responses.iter().map(Response::description).collect();
        lines.extend(self.rescor.iter().map(|_| "the responses' residuals are correlated".into()));
        if !self.blank.is_empty() {
            lines.push(format!("left out of `.` for being empty: {}", listed(&self.blank)));
        }
        lines.join("\n")
    }

    /// The columns that the formula reads; a name may be repeated.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The baseline level of each factor among the population terms, in `table`.
    pub fn baselines(&self, table: &Table) -> Result<Vec<(String, String)>> {
        self.trained_on(table, |training| {
            let mut baselines = Vec::new();
            let predictors = self.responses.iter().flat_map(|it| &it.predictors);
            for population in predictors.filter_map(Predictor::population) {
                baselines.extend(Design::new(&population.terms, training)?.baselines());
            }
            Ok(baselines)
        })
    }

    /// Writes the model, with default priors scaled to `table`: the one that the formula was
    /// checked against, or some of its rows.
    pub fn expand(&self, table: &Table) -> Result<Expansion> {
        self.trained_on(table, |training| {
            let title = format!("{}, family {}", self.source(), self.families());
            let write = |priors, widening: &Widening, observes: bool, is_pilot: bool| {
                let mut writer =
                    Writer::new(&title, table, *training, Priors::new(priors), widening);
                (writer.observes, writer.takes_measurements) = (observes, is_pilot);
                if self.mecor && !is_pilot {
                    writer.measured = Measured::sets(&self.responses);
                }
                likelihood::write(&mut writer, &self.responses, self.rescor.as_ref())?;
                let (unknowns, aliased) = (std::mem::take(&mut writer.unknowns), writer.aliased);
                Ok::<_, ModelError>((writer.finish()?, unknowns, aliased))
            };
            // The pilot is of the defaults, so a prior of the user's changes no other.
            let observes = !self.choices.prior_only;
            let may_be_final = observes
                && self.priors.is_empty()
                && !self.responses.iter().any(Response::has_latent_values);
            let (mut expansion, mut unknowns, aliased) =
                write(&[], &Widening::default(), may_be_final, true)?;
            if self.responses.iter().all(|it| it.has_stated_curve(&Priors::new(&self.priors))) {
                unknowns.clear();
            }
            let mut model = None;
            let piloted = || {
                model = self.check(&expansion, table, false).ok();
                model.clone()
            };
            let widening = Widening::find(piloted, &unknowns, aliased);
            match may_be_final && !widening.changes_anything() {
                true => expansion.model = model,
                false => expansion = write(&self.priors, &widening, observes, false)?.0,
            }
            if self.priors.iter().any(|it| constants::constant(&it.distribution).is_some()) {
                // What is constant is not among the draws.
                let model = self.check(&expansion, table, !observes);
                if let Ok(model) = &model {
                    let is_drawn = |name: &str| model.variables().iter().any(|it| it.name == name);
                    expansion.roles.retain(|it| is_drawn(&it.variable));
                }
                expansion.model = model.ok();
            }
            expansion.cautions.extend(Caution::unbounded(widening.unbounded, &expansion.cautions));
            expansion.cautions.retain(|_| observes);
            Ok(expansion)
        })
    }

    /// Checks an expansion against the table that it was written for. It goes through the printed
    /// text, so the model is the very one that a stored run, or `sample`, reads.
    pub fn model(&self, expansion: &Expansion, table: &Table) -> Result<Model> {
        expansion
            .model
            .clone()
            .map_or_else(|| self.check(expansion, table, self.choices.prior_only), Ok)
    }

    fn check(&self, expansion: &Expansion, table: &Table, prior_only: bool) -> Result<Model> {
        let options = ModelOptions {
            prior_only,
            drop_missing: self.choices.drop_missing,
            refuse_blanks: true,
            ..ModelOptions::default()
        };
        Model::new(expansion.text(), Some(table), &options).map_err(|error| {
            match error.span().and_then(|span| expansion.listing.origin(span)) {
                Some(span) => self.source.show_at(error, span),
                None => error,
            }
        })
    }

    fn trained_on<T>(&self, table: &Table, work: impl FnOnce(&Training) -> Result<T>) -> Result<T> {
        let (all, kept) =
            usable_rows(&self.columns, &self.required, table, self.choices.drop_missing)?;
        work(&Training { all: &all, kept: &kept }).map_err(|error| self.source.show(error))
    }
}

/// The error for a feature of brms that is not here, which `what` names.
fn lacking(place: &Node, what: &str) -> ModelError {
    let help = "print the model without it by --show-model, add it to that text, and run that with `mixwell sample`";
    place.error(format!("mixwell's formulas do not have {what}")).help(help)
}

/// `waiting`, with each after those that it `needs`; or else one that needs itself.
fn in_order<T>(
    mut waiting: Vec<T>,
    needs: impl Fn(&T, &T) -> bool,
) -> std::result::Result<Vec<T>, Box<T>> {
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        match waiting.iter().position(|own| !waiting.iter().any(|other| needs(own, other))) {
            Some(place) => ordered.push(waiting.remove(place)),
            None => return Err(waiting.remove(0).into()),
        }
    }
    Ok(ordered)
}

/// The table's `columns`, in all its rows and in those that have every `required` one.
fn usable_rows(
    columns: &[String],
    required: &[String],
    table: &Table,
    drop_missing: bool,
) -> Result<(Table, Table)> {
    let used = table.select(columns)?;
    let required = table.select(required)?;
    let gap = required
        .columns()
        .iter()
        .filter_map(|column| Some((column.first_missing()?, column)))
        .min_by_key(|gap| gap.0);
    let rows = match gap {
        None => used.clone(),
        Some(_) if drop_missing => used.take_rows(&required.complete_rows()),
        Some((row, column)) => {
            return Err(column.error(row, MISSING).into());
        }
    };
    if rows.rows() > 0 {
        return Ok((used, rows));
    }
    Err(required.lacks_complete_rows().into())
}
