//! `mixwell fit FORMULA DATA`

use std::path::{Path, PathBuf};

use mixwell::regression::{Choices, Groups, Regression};
use mixwell::{Error, Frame, Output, Result, Warning, parallel};

use crate::reading::ReadingArgs;
use crate::sampling::SamplingArgs;
use crate::{Exit, signals, terminal};

/// The most priors that are listed before a run.
const PRIORS_SHOWN: usize = 30;

#[derive(clap::Args)]
#[command(after_help = "\
Formulas and families are brms's: gaussian, student, bernoulli, binomial, categorical, cumulative, poisson, \
negbinomial, gamma, beta, lognormal, weibull, cox, the zero_inflated_ and hurdle_ kinds, mixture(…) and more.

Examples:
  mixwell fit \"Species ~ .\" iris.csv --prior \"b ~ laplace(0, 1)\"
  mixwell fit \"Reaction ~ Days + (Days | Subject)\" sleep.csv
  mixwell fit \"claims ~ age * region + offset(log(years))\" policies.csv --family poisson")]
pub struct Args {
    /// The formula, as in R and in quotes: "y ~ x + (1 | g)"
    formula: String,
    /// The table: CSV or the like, xlsx or Parquet, or - for standard input
    data: PathBuf,
    /// The response's distribution [default: bernoulli or categorical for text and 0/1, else gaussian]
    #[arg(long, value_name = "NAME")]
    family: Option<String>,
    /// A prior in place of a default, such as "b ~ horseshoe()" or "b[dose] ~ normal(0, 1)"; repeatable
    #[arg(long, value_name = "STATEMENT")]
    prior: Vec<String>,
    /// Print the model that the formula stands for, and stop
    #[arg(long, conflicts_with = "by")]
    show_model: bool,
    /// Fit each level of this column apart, into one table; --out then names a folder for the runs
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
    #[command(flatten)]
    reading: ReadingArgs,
    #[command(flatten)]
    sampling: SamplingArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        self.sampling.options()?;
        if !self.formula.contains('~')
            && self.data.to_string_lossy().contains('~')
            && Path::new(&self.formula).exists()
        {
            return Err(Error::invalid("the formula comes first, then the table"));
        }
        let texts = [&self.formula].into_iter().chain(&self.prior).chain(&self.by);
        let table = self.reading.read(&self.data, texts)?;
        let mixwell::ModelOptions { prior_only, drop_missing, .. } = self.sampling.model_options();
        let choices = Choices {
            family: self.family.clone(),
            priors: self.prior.clone(),
            prior_only,
            drop_missing,
        };
        if let Some(column) = &self.by {
            let groups = Groups::new(&self.formula, &table, &choices, column)?;
            return self.by_group(&groups.interval(self.sampling.session.interval.get()));
        }
        let regression = Regression::new(&self.formula, &table, &choices)?;
        let model = regression.model()?;
        terminal::note(regression.description());
        regression.warnings().iter().for_each(terminal::warn);
        if self.show_model {
            Warning::of_table(model.table()).iter().for_each(terminal::warn);
            terminal::print(|out| out.write_all(regression.text().as_bytes()))?;
            return Ok(Exit::Success);
        }
        let output = self.sampling.output(&self.reading.inputs([&self.data]))?;
        terminal::note(list_priors(regression.priors()));
        let notes = regression.notes();
        drop((regression, table));
        self.sampling.sample(
            model,
            &notes.each_ref().map(|(name, text)| (*name, text.as_str())),
            output,
        )
    }

    fn by_group(&self, groups: &Groups) -> Result<Exit> {
        let options = self.sampling.options()?.seeded();
        let (labels, session) = (Vec::from_iter(groups.labels()), self.sampling.session);
        let outputs =
            self.sampling.out.as_deref().map(|folder| self.outputs(folder, &labels)).transpose()?;
        groups.warnings().iter().for_each(terminal::warn);
        let seed = options.seed.unwrap_or_default();
        terminal::note(format_args!(
            "{}\ngroups: {}\nseed: {seed}",
            groups.description(),
            labels.len()
        ));

        let threads = session.threads.map_or_else(parallel::cores, usize::from);
        let fits = groups.fit(&options, threads, |group, sampler| match &outputs {
            Some(outputs) => signals::run_saving(sampler.save_to(outputs[group].clone())),
            None => sampler.run(),
        });
        signals::check()?;
        // A mistake that every group shares, such as a misspelt prior, is the request's.
        if let Some(failure) = fits.first().and_then(|first| first.failure.as_ref())
            && fits.iter().all(|fit| fit.failure.as_ref() == Some(failure))
        {
            return Err(Error::invalid(failure));
        }
        let (mut table, mut failed, mut unconverged) = (Frame::new(), 0, 0);
        for (fit, label) in fits.into_iter().zip(&labels) {
            fit.failure.iter().for_each(|failure| {
                terminal::warn(format_args!("group `{label}` failed: {failure}"))
            });
            fit.warnings
                .iter()
                .for_each(|it| terminal::warn(format_args!("group `{label}`: {it}")));
            failed += usize::from(fit.failure.is_some());
            unconverged += usize::from(fit.failure.is_none() && !fit.converged);
            table.append(fit.table);
        }
        session.format.print(&table)?;
        let converged = labels.len() - failed - unconverged;
        session.format.remark(format_args!(
            "Groups: {converged} converged, {unconverged} unconverged, {failed} failed."
        ))?;
        Ok(match (failed, unconverged) {
            (1.., _) => Exit::Failure,
            (_, 1..) if options.draws.is_none() => Exit::Unconverged,
            _ => Exit::Success,
        })
    }

    /// A file in `folder` for each group. The number keeps apart labels that a file system would not.
    fn outputs(&self, folder: &Path, labels: &[&str]) -> Result<Vec<Output>> {
        std::fs::create_dir_all(folder).map_err(Error::io("make the folder", folder))?;
        let width = labels.len().to_string().len();
        let output = |(label, number): (&&str, usize)| {
            let plain: String =
                label.chars().take(40).map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
            Output::new(
                folder.join(format!("{number:0width$}-{plain}.run")),
                self.sampling.force,
                &self.reading.inputs([&self.data]),
            )
        };
        labels.iter().zip(1..).map(output).collect()
    }
}

fn list_priors(priors: &[(String, String)]) -> String {
    // The last ones are kept too, since they are the parameters other than `b`.
    let hidden = PRIORS_SHOWN / 2..priors.len().saturating_sub(PRIORS_SHOWN / 2);
    let hidden = if hidden.len() > 1 { hidden } else { 0..0 };
    let shown = || priors.iter().enumerate().filter(|(place, _)| !hidden.contains(place));
    let width = shown().map(|(_, (name, _))| name.chars().count()).max().unwrap_or(0);
    let mut text = String::from("priors:");
    for (place, (name, prior)) in shown() {
        if !hidden.is_empty() && place == hidden.end {
            text += &format!("\n  ({} more, which --show-model prints)", hidden.len());
        }
        text += &format!("\n  {name:width$} ~ {prior}");
    }
    text
}
