//! The same regression in each group of rows. Groups share nothing, so each can be fitted anywhere.

use mixwell_data::Table;
use mixwell_run::{Error, Fit, Frame, Interval, Options, Result, Style, Warning, tabulate_within};
use mixwell_system::parallel;

use super::{Choices, Regression, Role};

/// A formula, and a table that is split by the levels of one column.
#[derive(Debug)]
pub struct Groups {
    interval: Interval,
    column: String,
    /// Without the column that splits it.
    table: Table,
    groups: Vec<(String, Vec<usize>)>,
    formula: mixwell_formula::Regression,
    /// Each factor and its baseline, which every group must have if `b` is to mean one thing.
    baselines: Vec<(String, String)>,
}

/// How one group ended.
#[derive(Clone, Debug)]
pub struct GroupFit {
    /// The group's lines of the joint table: its label, the summary and the `verdict`.
    pub table: Frame,
    /// Why there is no fit, if there is none.
    pub failure: Option<String>,
    /// Whether the draws passed their checks.
    pub converged: bool,
    /// What the group's data leave to the priors, and the priors that they dispute.
    pub warnings: Vec<Warning>,
}

impl Groups {
    /// Splits `table` by `column`. The family, the classes and the meaning of `.` are settled once,
    /// for all groups; default priors follow each group's own data.
    pub fn new(formula: &str, table: &Table, choices: &Choices, column: &str) -> Result<Self> {
        let by = table.column(column)?;
        if let Some(row) = by.first_missing().filter(|_| !choices.drop_missing) {
            let problem =
                "the group is missing; fill it in, or leave such rows out with --drop-missing";
            return Err(by.error(row, problem).into());
        }
        let levels = by.levels();
        let mut groups: Vec<_> =
            levels.labels().iter().map(|label| (label.clone(), Vec::new())).collect();
        for (row, &code) in levels.codes().iter().enumerate() {
            groups.get_mut(code as usize).into_iter().for_each(|(_, rows)| rows.push(row));
        }
        let others = table.select(table.names().filter(|name| *name != column))?;
        let settle = |table: &Table| {
            let formula = mixwell_formula::Regression::new(formula, table, choices)?;
            Ok::<_, Error>((formula.baselines(table)?, formula))
        };
        let (baselines, formula) = settle(&others).or_else(|error| {
            if settle(table).is_ok() {
                return Err(Error::invalid(format!(
                    "`{column}` is constant in each group, so the formula cannot use it"
                )));
            }
            // A bad cell is its own group's failure.
            let sound = groups
                .iter()
                .map(|(_, rows)| rows)
                .filter(|rows| settle(&others.take_rows(rows)).is_ok());
            settle(&others.take_rows(&sound.flatten().copied().collect::<Vec<_>>()))
                .map_err(|_| error)
        })?;
        let table = others.select(formula.columns())?;
        Ok(Self {
            interval: Interval::default(),
            column: column.into(),
            table,
            groups,
            formula,
            baselines,
        })
    }

    /// Sets the interval of the joint table.
    pub fn interval(self, interval: Interval) -> Self {
        Self { interval, ..self }
    }

    /// The groups' labels, in order.
    pub fn labels(&self) -> impl ExactSizeIterator<Item = &str> {
        self.groups.iter().map(|(label, _)| label.as_str())
    }

    /// Says which family is used and why.
    pub fn description(&self) -> String {
        self.formula.description()
    }

    /// Warnings about the table.
    pub fn warnings(&self) -> Vec<Warning> {
        Warning::of_table(Some(&self.table))
    }

    /// The rows of one group, in the columns that the formula reads.
    pub fn table(&self, group: usize) -> Table {
        self.table.take_rows(&self.groups[group].1)
    }

    /// The regression of one group.
    pub fn regression(&self, group: usize) -> Result<Regression> {
        let table = self.table(group);
        if !self.baselines.is_empty() {
            let own = self.formula.baselines(&table)?;
            if let Some((factor, level)) =
                self.baselines.iter().find(|baseline| !own.contains(baseline))
            {
                return Err(Error::invalid(format!(
                    "no row has `{level}`, the baseline of `{factor}`, so its coefficients would not mean \
                     what the other groups' do"
                )));
            }
        }
        Regression::on(self.formula.clone(), table)
    }

    /// Turns one group's run, or the reason that it has none, into its lines of the joint table.
    pub fn outcome(&self, group: usize, fit: std::result::Result<&Fit, String>) -> GroupFit {
        let converged = fit.as_ref().is_ok_and(|fit| fit.verdict().converged());
        let (summary, verdict) = match &fit {
            Ok(fit) => {
                let effects = fit.with_roles(|role| {
                    matches!(role, Role::GroupEffects | Role::SmoothCoefficients)
                });
                let mut columns = fit.headline().unwrap_or_default();
                columns.extend(effects.into_iter().flatten().flat_map(|(.., columns)| columns));
                let style = Style { interval: self.interval, ..Style::default() };
                (
                    fit.summary_in(&columns, style),
                    if converged { "converged" } else { "unconverged" },
                )
            }
            Err(_) => (
                tabulate_within(
                    vec![String::new()],
                    &[mixwell_stats::Summariser::new().summarise(&[])],
                    self.interval,
                ),
                "failed",
            ),
        };
        let rows = summary.rows();
        let is_taken = self.column == "verdict" || summary.column(&self.column).is_some();
        let name = format!("{}{}", if is_taken { "." } else { "" }, self.column);
        GroupFit {
            table: summary.under(&name, &self.groups[group].0).text("verdict", vec![verdict; rows]),
            warnings: fit.iter().flat_map(|fit| fit.prior_warnings()).collect(),
            failure: fit.err(),
            converged,
        }
    }

    /// Fits every group with one seed, on up to `threads` threads. `finish` runs each sampler: it
    /// may add a file or a watcher first.
    pub fn fit(
        &self,
        options: &Options,
        threads: usize,
        finish: impl Fn(usize, crate::Sampler) -> Result<Fit> + Sync,
    ) -> Vec<GroupFit> {
        let each = threads / self.groups.len().max(1);
        parallel::map(threads, 0..self.groups.len(), |group| {
            let regression = self.regression(group);
            let cautions: Vec<_> = regression.iter().flat_map(Regression::warnings).collect();
            let sampler = regression.and_then(|own| own.sampler(options.clone()));
            let fit = sampler.and_then(|sampler| finish(group, sampler.threads(each)));
            let mut outcome = self.outcome(group, fit.as_ref().map_err(Error::to_string));
            outcome.warnings.splice(..0, cautions);
            outcome
        })
    }
}
