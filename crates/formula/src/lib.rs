//! Regression formulas, and the models that they stand for.
//!
//! A [`Regression`] has responses. A response has a family, and each parameter of the family has a
//! predictor or is a constant. A predictor has terms. Each kind of term (`terms`) adds its statements
//! to the model's syntax tree and gives each variable a [`Role`], and each family (`families`) gives
//! its likelihood. The tree's spans are in what the user typed, so that is where errors point.

mod censoring;
mod families;
mod left;
mod likelihood;
mod link;
mod predictor;
mod priors;
mod response;
mod roles;
mod scales;
mod source;
mod terms;
mod writer;

use mixwell_data::Table;
use mixwell_language::design::{Design, Node, Operator, Training};
use mixwell_language::syntax::Listing;
use mixwell_language::{Model, ModelError, ModelOptions, listed};

pub use families::Family;
use left::Left;
use predictor::Predictor;
use priors::{Prior, Priors};
use response::Response;
pub use roles::{Part, Role};
use source::Source;
use terms::Term;
use writer::Writer;

type Result<T> = std::result::Result<T, ModelError>;

/// The most formulas that `;` may join.
const MOST_FORMULAS: usize = 100;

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
    responses: Vec<Response>,
    priors: Vec<Prior>,
    choices: Choices,
    columns: Vec<String>,
    /// The columns that `.` passed over because they are empty.
    blank: Vec<String>,
}

/// The model that a formula stands for.
#[derive(Debug, Clone, PartialEq)]
pub struct Expansion {
    listing: Listing,
    /// What each variable is for, in the order of the text.
    pub roles: Vec<Part>,
    /// Each prior with its numbers, as a parameter and a distribution.
    pub priors: Vec<(String, String)>,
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
        let family = source.family().map(|(text, at)| Family::parse(text, at)).transpose()?;
        let priors = Prior::parse_all(source, table)?;
        let whole = Node::parse(source.formula(), 0)?;
        let formulas = sides(&whole)?;

        // After the first formula, a parameter's name on the left asks for its predictor.
        let parameter = |place: usize| formulas[place].0.name().and_then(Family::any_parameter);
        let parameters: Vec<_> =
            (0..formulas.len()).map(|it| parameter(it).filter(|_| it > 0)).collect();
        let observed = formulas.iter().zip(&parameters).filter(|(_, it)| it.is_none());
        let observed: Vec<&Node> = observed.map(|((left, _), _)| *left).collect();
        let (mut columns, mut blank, mut parsed) = (Vec::new(), Vec::new(), Vec::new());
        for (&(left, right), parameter) in formulas.iter().zip(parameters) {
            if parameter.is_none() {
                let own = Left::parse(left, table)?;
                let is_same = |(it, _): &(Left, _)| it.value.to_string() == own.value.to_string();
                if parsed.iter().any(is_same) {
                    return Err(own.value.error("this response has a formula already"));
                }
                parsed.push((own, Vec::new()));
                columns.extend(left.columns(table)?.into_iter().map(String::from));
            }
            let predictor = Predictor::parse(parameter, (left, right), &observed, table)?;
            columns.extend_from_slice(&predictor.columns);
            blank.extend_from_slice(&predictor.blank);
            parsed.last_mut().expect("the first formula has a response").1.push(predictor);
        }

        let (all, kept) = usable_rows(&columns, table, choices.drop_missing)?;
        let training = Training { all: &all, kept: &kept };
        let settle = |(left, predictors)| Response::settle(left, predictors, family, &training);
        let responses = parsed.into_iter().map(settle).collect::<Result<_>>()?;
        Ok(Self {
            source: source.clone(),
            responses,
            priors,
            choices: choices.clone(),
            columns,
            blank,
        })
    }

    /// The formula, as it was written.
    pub fn source(&self) -> &str {
        self.source.formula()
    }

    /// The family of each response, whether it was asked for or not.
    pub fn families(&self) -> String {
        let names: Vec<String> = self.responses.iter().map(|it| it.family.to_string()).collect();
        names.join(", ")
    }

    /// Says what was decided for the user: the family and why, the event or the baseline.
    pub fn description(&self) -> String {
        let mut lines: Vec<String> = self.responses.iter().map(Response::description).collect();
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
            for term in self.responses.iter().flat_map(|it| &it.predictors).flat_map(|it| &it.terms)
            {
                if let Term::Population(population) = term {
                    baselines.extend(Design::new(&population.terms, training)?.baselines());
                }
            }
            Ok(baselines)
        })
    }

    /// Writes the model, with default priors scaled to `table`: the one that the formula was
    /// checked against, or some of its rows.
    pub fn expand(&self, table: &Table) -> Result<Expansion> {
        self.trained_on(table, |training| {
            let title = format!("{}, family {}", self.source(), self.families());
            let mut writer = Writer::new(&title, table, *training, Priors::new(&self.priors));
            (0..self.responses.len())
                .try_for_each(|it| likelihood::write(&mut writer, &self.responses, it))?;
            writer.finish()
        })
    }

    /// Checks an expansion against the table that it was written for. It goes through the printed
    /// text, so the model is the very one that a stored run, or `sample`, reads.
    pub fn model(&self, expansion: &Expansion, table: &Table) -> Result<Model> {
        let Choices { prior_only, drop_missing, .. } = self.choices;
        let options = ModelOptions { prior_only, drop_missing, ..ModelOptions::default() };
        Model::new(expansion.text(), Some(table), &options).map_err(|error| {
            match error.span().and_then(|span| expansion.listing.origin(span)) {
                Some(span) => self.source.show_at(error, span),
                None => error,
            }
        })
    }

    fn trained_on<T>(&self, table: &Table, work: impl FnOnce(&Training) -> Result<T>) -> Result<T> {
        let (all, kept) = usable_rows(&self.columns, table, self.choices.drop_missing)?;
        work(&Training { all: &all, kept: &kept }).map_err(|error| self.source.show(error))
    }
}

/// The left and the right of each formula.
fn sides(whole: &Node) -> Result<Vec<(&Node, &Node)>> {
    let formulas = whole.parts(Operator::Semicolon);
    if let Some(extra) = formulas.get(MOST_FORMULAS) {
        return Err(extra.error(format!("at most {MOST_FORMULAS} formulas can be joined")));
    }
    let refuse = |formula: &Node| {
        let error = formula.error("a formula has a response, one `~`, and its terms");
        error.help("write it as \"y ~ x + z\"")
    };
    formulas.into_iter().map(|it| it.split(Operator::Tilde).ok_or_else(|| refuse(it))).collect()
}

/// The table's `columns`, in all its rows and in those that are complete.
fn usable_rows(columns: &[String], table: &Table, drop_missing: bool) -> Result<(Table, Table)> {
    let used = table.select(columns)?;
    let gap = used
        .columns()
        .iter()
        .filter_map(|column| Some((column.first_missing()?, column)))
        .min_by_key(|gap| gap.0);
    let rows = match gap {
        None => used.clone(),
        Some(_) if drop_missing => used.take_rows(&used.complete_rows()),
        Some((row, column)) => {
            let problem =
                "the value is missing; fill it in, or leave such rows out with --drop-missing";
            return Err(column.error(row, problem).into());
        }
    };
    if rows.rows() > 0 {
        return Ok((used, rows));
    }
    Err(used.lacks_complete_rows().into())
}
