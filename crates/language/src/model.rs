//! A model: its text, checked against its table.

use std::sync::Arc;

use mixwell_data::Table;
use mixwell_graph::{Expr, Graph};
use serde::{Deserialize, Serialize};

use crate::check::{self, Functions, Scope, Usage};
use crate::error::{ModelError, Result, counted, listed};
use crate::inspect::Inspector;
use crate::lower::{Coordinates, Lowered, Lowerer, check_sums};
use crate::program::Program;
use crate::syntax::{Statement, parse, parse_expression};
use crate::variables::{Namer, Observed, Variable, variables};
use mixwell_distributions::Distribution;

/// Choices that change what a model's text means.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelOptions {
    /// Leaves out the likelihood.
    pub prior_only: bool,
    /// Drops the rows that have a blank in a used column, which is otherwise an error unless that
    /// column is observed.
    pub drop_missing: bool,
    /// Makes it an error in an observed column too, unless the text allows for it.
    pub refuse_blanks: bool,
    /// Rows of [`Model::table`] that the likelihood leaves out. They still give levels and means.
    pub held_out: Vec<u32>,
    /// Weighted rows that lose some of their cases, each with the share that still counts.
    pub thinned: Vec<(u32, f64)>,
    /// A row whose observations count in part, whether or not it is held out.
    pub tempered: Option<TemperedRow>,
}

impl ModelOptions {
    fn keeps_blanks(&self) -> bool {
        !self.drop_missing && !self.refuse_blanks
    }

    /// The rows that do not count in full, each with its share. A tempered row is counted apart.
    pub(crate) fn shares(&self) -> impl Iterator<Item = (u32, f64)> {
        let left_out = self.held_out.iter().copied().chain(self.tempered.map(|it| it.row));
        self.thinned.iter().copied().chain(left_out.map(|row| (row, 0.0)))
    }
}

/// A row on the way from being left out to counting in full.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TemperedRow {
    /// Its place in [`Model::table`].
    pub row: u32,
    /// The power to which its likelihood is raised.
    pub power: f64,
    /// How far it may be outside a support whose ends depend on parameters. With a power of 0, an
    /// infinite leeway leaves the row out.
    pub leeway: f64,
}

/// A checked model. It holds the columns that it uses and all that was frozen from them, and is
/// cheap to clone.
#[derive(Clone)]
pub struct Model(Arc<Checked>);

#[derive(Clone)]
struct Checked {
    text: String,
    options: ModelOptions,
    data: Option<Data>,
    program: Program,
    scope: Scope,
    variables: Vec<Variable>,
    observed: Vec<Observed>,
}

/// The used columns, as they were given and as they are fitted.
#[derive(Clone)]
struct Data {
    source: Table,
    fitted: Table,
    kept: Option<Vec<usize>>,
    /// The columns whose blank cells are unknowns.
    gapped: Vec<String>,
}

impl Data {
    fn new(table: &Table, statements: &[Statement], options: &ModelOptions) -> Result<Self> {
        let Usage { columns, gapped, companions } =
            Usage::of(statements, table, options.keeps_blanks())?;
        let source =
            table.select(columns.keys().map(|&position| table.columns()[position].name()))?;
        let source = source.keeping_companions(|name| companions.contains(name));
        let needed = || {
            source
                .columns()
                .iter()
                .zip(columns.values())
                .filter_map(|(it, span)| Some((it, (*span)?)))
        };
        let blank =
            needed().filter_map(|(column, span)| Some((column.first_missing()?, column, span)));
        let complete = source.select(needed().map(|(column, _)| column.name()))?;
        let kept = match blank.min_by_key(|blank| blank.0) {
            None => None,
            Some(_) if options.drop_missing => Some(complete.complete_rows()),
            Some((row, column, span)) => {
                let error =
                    ModelError::from(column.error(row, "the cell is blank or marked as missing"));
                return Err(error
                    .or_at(span)
                    .help("fill it in, or drop such rows with `--drop-missing`"));
            }
        };
        let fitted = kept.as_ref().map_or_else(|| source.clone(), |kept| source.take_rows(kept));
        if fitted.rows() == 0 {
            return Err(complete.lacks_complete_rows().into());
        }
        Ok(Self { source, fitted, kept, gapped })
    }
}

impl Model {
    /// Parses `text` and checks it against `table`.
    pub fn new(text: &str, table: Option<&Table>, options: &ModelOptions) -> Result<Self> {
        Self::checked(text, table, options).map_err(|error| error.shown_in(text))
    }

    fn checked(text: &str, table: Option<&Table>, options: &ModelOptions) -> Result<Self> {
        let (functions, statements) = Functions::inline(parse(text)?)?;
        let statements = match table.filter(|_| options.keeps_blanks()) {
            Some(table) => check::with_unknown_cells(statements, table),
            None => statements,
        };
        let data = table.map(|it| Data::new(it, &statements, options)).transpose()?;
        let kept = data.as_ref().and_then(|data| data.kept.as_ref());
        let shorter = table.zip(kept).map(|(table, kept)| table.take_rows(kept));
        let gapped = data.as_ref().map_or(&[][..], |data| &data.gapped);
        let (program, mut scope) =
            check::check(text, &statements, shorter.as_ref().or(table), table, gapped)?;
        scope.functions = functions;
        verify(&program, table, options, kept.is_some())?;
        let (variables, observed) = (variables(&program), program.observed());
        let (text, options) = (text.to_owned(), options.clone());
        Ok(Self(Arc::new(Checked { text, options, data, program, scope, variables, observed })))
    }

    pub(crate) fn program(&self) -> &Program {
        &self.0.program
    }

    /// The model with another program over the same parameters.
    pub(crate) fn with_program(&self, program: Program) -> Self {
        Self(Arc::new(Checked { observed: program.observed(), program, ..(*self.0).clone() }))
    }

    /// What an expression of the model's names is checked against.
    pub(crate) fn known(&self) -> (Program, Scope) {
        (self.0.program.clone(), self.0.scope.clone())
    }

    /// The text, as it was given.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The options, as they were given.
    pub fn options(&self) -> &ModelOptions {
        &self.0.options
    }

    /// The used columns, before any row was dropped. With the text and the options, they give this
    /// model again.
    pub fn source_table(&self) -> Option<&Table> {
        self.0.data.as_ref().map(|data| &data.source)
    }

    /// The used columns, in the rows that are fitted.
    pub fn table(&self) -> Option<&Table> {
        self.0.data.as_ref().map(|data| &data.fitted)
    }

    /// The rows of [`source_table`](Self::source_table) that are fitted, if some were dropped.
    pub fn kept_rows(&self) -> Option<&[usize]> {
        self.0.data.as_ref()?.kept.as_deref()
    }

    /// The parameters, then the saved values. A draw is all their elements, end to end.
    pub fn variables(&self) -> &[Variable] {
        &self.0.variables
    }

    /// The name of each element of a draw.
    pub fn names(&self) -> Vec<String> {
        self.variables().iter().flat_map(Variable::names).collect()
    }

    /// How many elements at the start of a draw are parameters.
    pub fn parameter_len(&self) -> usize {
        self.variables()[self.program().parameters.len() - 1].range().end
    }

    /// The number of unconstrained coordinates.
    pub fn dim(&self) -> usize {
        self.program().parameters.iter().map(|parameter| parameter.free_len).sum()
    }

    /// The observed lines, in order.
    pub fn observed(&self) -> &[Observed] {
        &self.0.observed
    }

    /// The first parameter whose prior is improper.
    pub fn improper(&self) -> Option<&str> {
        self.program().improper().map(|(parameter, _)| parameter.name.as_str())
    }

    /// Whether the likelihood has terms besides the observed lines.
    pub fn has_target(&self) -> bool {
        !self.program().targets.is_empty()
    }

    /// Whether parameters set where the support of an observed line ends, so that the data bound them.
    pub fn has_moving_support(&self) -> bool {
        self.program().has_moving_support()
    }

    /// A few lines that say what is observed and what is sampled.
    pub fn description(&self) -> String {
        const SHOWN: usize = 12;
        let (program, rows) = (self.program(), self.program().rows.len);
        let observed = program.observations.iter().map(|line| {
            let Observed { name, first_row, by_row, .. } = &line.about;
            let mut about = match first_row {
                _ if !by_row => counted(program.size(&line.law.shape.dims), "value"),
                0 => counted(rows, "row"),
                _ => format!("rows {} to {rows}, given those before", first_row + 1),
            };
            let blank = line.skipped.iter().map(|all| all.iter().filter(|&&it| it).count());
            about.extend(blank.map(|count| format!(", less {count} blank")));
            about.extend(line.success.iter().map(|level| format!("; `{level}` is a success")));
            format!("{name} ({about})")
        });
        let mut observed: Vec<String> = observed.collect();
        observed.extend(self.has_target().then(|| "the terms added to target".into()));
        let observed = match observed.join(", ") {
            none if none.is_empty() => "nothing".into(),
            all if self.options().prior_only => {
                format!("nothing; the prior alone is sampled, without {all}")
            }
            all => all,
        };
        let sampled = program.parameters.iter().take(SHOWN).map(|parameter| {
            let dims: Vec<&str> =
                parameter.dims.iter().map(|&it| program.dim(it).name.as_str()).collect();
            if dims.is_empty() {
                parameter.name.clone()
            } else {
                format!("{}[{}]", parameter.name, dims.join(", "))
            }
        });
        let more = if program.parameters.len() > SHOWN { ", …" } else { "" };
        let (sampled, count) =
            (sampled.collect::<Vec<_>>().join(", "), counted(self.parameter_len(), "parameter"));
        let mut text = format!("observed: {observed}\nsampled: {sampled}{more} ({count})");
        if let Some(all) = self.source_table().map(Table::rows).filter(|&all| all > rows) {
            text += &format!("\ndropped: {} of {all} rows, for missing values", all - rows);
        }
        text
    }

    /// Adds the posterior to `graph`, whose next inputs become the unconstrained coordinates.
    pub fn lower<'g>(&self, graph: &'g Graph, coordinates: Coordinates) -> Lowered<'g> {
        Lowerer::posterior(graph, self.program(), coordinates, self.options()).1
    }

    /// Adds a function of the model's names to `graph`, whose next inputs become the parameters of
    /// one draw. The variable is named by the text, and has an offset of 0.
    pub fn lower_expression<'g>(
        &self,
        graph: &'g Graph,
        text: &str,
    ) -> Result<(Variable, Expr<'g>)> {
        let known = self.known();
        let checked = parse_expression(text)
            .and_then(|it| check::check_expression(text, &it, self.table(), known));
        let (program, term) = checked.map_err(|error| error.shown_in(text))?;
        let variable =
            Namer::default().variable(&program, text.trim(), &program.shape(term).dims, 0);
        Ok((variable, Lowerer::of_draws(graph, &program, None).flat(term)))
    }

    /// Why there is no density at a point in [plain](Coordinates::Plain) coordinates: the line, the
    /// row and the argument. `None` if nothing is wrong with the density itself.
    pub fn explain(&self, point: &[f64]) -> Option<ModelError> {
        let graph = Graph::new();
        let (lowerer, lowered) =
            Lowerer::posterior(&graph, self.program(), Coordinates::Plain, self.options());
        let mut inspector =
            Inspector { lowerer, table: self.table(), text: self.text(), point: Some(point) };
        inspector
            .everything(self.options().prior_only)
            .and_then(|()| inspector.sum(lowered.log_prior + lowered.log_likelihood))
            .err()
            .map(|error| error.shown_in(self.text()))
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Model").field(&self.text()).finish()
    }
}

/// The guards that need the whole model.
fn verify(
    program: &Program,
    table: Option<&Table>,
    options: &ModelOptions,
    dropped: bool,
) -> Result<()> {
    let Some(last) = program.parameters.iter().rfind(|it| it.free_len > 0) else {
        let help = "declare one with its prior, as in `mu ~ normal(0, 1)`";
        let kind = if program.has_discrete() { "continuous " } else { "" };
        return Err(ModelError::new(format!("the model has no {kind}parameters")).help(help));
    };
    let is_silent = program.observations.is_empty() && program.targets.is_empty();
    if let Some(table) = table.filter(|_| is_silent && !options.prior_only) {
        let message =
            format!("nothing is observed: no line has a column of {} on its left", table.source());
        let advice = format!(
            "it has {}; to sample just the prior, add `--prior-only`",
            listed(table.names())
        );
        return Err(ModelError::at(last.span, message).suggest(&last.name, table.names(), advice));
    }
    if options.prior_only {
        program.require_proper()?;
    }
    if let Some(term) = program.terms.iter().find(|term| dropped && program.assumes_order(term)) {
        return Err(ModelError::at(
            term.span,
            "dropping rows would change which row comes before which",
        )
        .help(
            "fill in the blank cells, or remove those rows from the file if the gaps do not matter",
        ));
    }
    match options.shares().find(|&(row, _)| row as usize >= program.rows.len) {
        Some((row, _)) => {
            Err(ModelError::new(format!("there is no row {} to hold out", u64::from(row) + 1)))
        }
        None => check_sums(program, options),
    }
}

/// The univariate distribution that `text` spells with constant arguments, such as `laplace(0, 2)`.
pub fn distribution<'g>(graph: &'g Graph, text: &str) -> Result<Distribution<'g>> {
    let checked =
        parse_expression(text).and_then(|syntax| check::check_distribution(graph, text, &syntax));
    checked.map_err(|error| error.shown_in(text))
}
